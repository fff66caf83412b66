"""The arguments that all the functions share: input tables and settings, each under its own name."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date, datetime
from numbers import Integral, Real
from typing import Any, Self

from pydantic import ValidationError

from restock.api.ids import Ids
from restock.config.loading import way_out_of
from restock.config.settings import ForecastSettings, PolicySettings, Settings
from restock.core.errors import ConfigError
from restock.core.spelling import suggestion
from restock.core.tables import TABLES
from restock.demand.building import end_of_data
from restock.sources.frames import as_frame, from_frames
from restock.sources.inputs import Inputs

SECTIONS = {"forecast": ForecastSettings.model_fields, "policy": PolicySettings.model_fields, "compute": ["workers"]}
NAMES = [*TABLES, "timezone", *(name for names in SECTIONS.values() for name in names)]
LOWEST_QUANTILE, HIGHEST_QUANTILE = 0.001, 0.999  # the models have seen too little of what lies beyond


@dataclass(frozen=True)
class Request:
    inputs: Inputs
    settings: Settings
    as_of: date
    ids: Ids

    @classmethod
    def of(cls, sales: object, as_of: date | str | None, shop: Mapping[str, Any], *, orders: bool = False) -> Self:
        """Only orders need a lead time."""
        for name in shop.keys() - NAMES:
            hint = suggestion(name, NAMES) or "; give an input table or a forecast or policy setting"
            raise ConfigError(f"there is no argument {name}{hint}")
        shop = {name: value for name, value in shop.items() if value is not None}
        if orders and "lead_time_days" not in shop:
            raise ConfigError("lead_time_days is missing; give the days that a delivery takes where no table says")
        settings, day = _settings({"lead_time_days": 0} | shop), day_of("as_of", as_of)
        given = {"sales": sales} | shop
        tables = {name: as_frame(name, given[name]) for name in TABLES if name in given}
        inputs = from_frames(tables, settings.timezone, day or settings.today())
        if day is None:
            day = end_of_data(inputs.sales, settings.forecast, settings.today())
            if "inventory" in tables and day != settings.today():  # which lots have expired depends on the date
                inputs = from_frames(tables, settings.timezone, day)
        return cls(inputs, settings, day, Ids.of(tables))


def _settings(given: Mapping[str, Any]) -> Settings:
    sections = {section: {name: given[name] for name in names if name in given} for section, names in SECTIONS.items()}
    rest = {"database": "sqlite:///unused.db", "timezone": given.get("timezone", "UTC")}
    try:
        return Settings.model_validate(sections | rest)
    except ValidationError as error:
        fault = error.errors()[0]
        raise ConfigError(f"{fault['loc'][-1]} is {fault['input']!r}; {way_out_of(fault)}") from None


def day_of(name: str, value: date | str | None) -> date | None:
    if value is None or type(value) is date:
        return value
    try:
        return datetime.fromisoformat(str(value)).date()
    except ValueError:
        raise ConfigError(f"{name} is {value!r}; give a date, or text such as 2027-01-31") from None


def count_of(name: str, value: object) -> int:
    if not isinstance(value, Integral) or int(value) < 1:
        raise ConfigError(f"{name} is {value!r}; give a whole number, 1 or more")
    return int(value)


def levels_of(quantiles: object) -> list[float]:
    """In order, and each once."""
    levels: list[Any] = list(quantiles) if isinstance(quantiles, Iterable) else [quantiles]
    if not levels or not all(isinstance(q, Real) and LOWEST_QUANTILE <= float(q) <= HIGHEST_QUANTILE for q in levels):
        raise ConfigError(
            f"quantiles is {quantiles!r}; give shares from {LOWEST_QUANTILE} to {HIGHEST_QUANTILE}, such as [0.5, 0.99]"
        )
    return sorted({round(float(level), 6) for level in levels})
