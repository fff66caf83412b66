"""Every configuration key, with its type and default."""

import re
from datetime import date, datetime
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_origin
from zoneinfo import ZoneInfo, available_timezones

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationInfo, field_validator, model_validator

from restock.config.cron import check_cron
from restock.core.choices import DateOrder, DecimalMark, Frequency, WebhookFormat, Weekday
from restock.core.limits import MAX_DAYS_AHEAD, MAX_HORIZON
from restock.core.spelling import suggestion
from restock.core.urls import keep_secret, normalise_url


def _folder(info: ValidationInfo) -> Path:
    """The folder of the configuration file, which its paths are relative to."""
    return (info.context or {}).get("folder") or Path.cwd()


FilePath = Annotated[Path, AfterValidator(lambda path, info: _folder(info) / path.expanduser())]
DatabaseUrl = Annotated[str, AfterValidator(lambda url, info: normalise_url(url, _folder(info)))]


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, defer_build=True, hide_input_in_errors=True, allow_inf_nan=False
    )

    @field_validator("*", mode="before")
    @classmethod
    def _accept_choices_in_any_case(cls, value: Any, info: ValidationInfo) -> Any:
        is_choice = get_origin(cls.model_fields[str(info.field_name)].annotation) is Literal
        return value.lower() if is_choice and isinstance(value, str) else value


class Source(Section):
    table: str | None = None
    query: FilePath | None = None
    columns: dict[str, str] = {}
    date_order: DateOrder | None = None  # for text such as 01/02/2027
    decimal: DecimalMark | None = None  # for text such as 1,234

    @model_validator(mode="after")
    def _check_one_origin(self) -> Self:
        if self.table and self.query:
            raise ValueError("give a table or a query, not both")
        return self


class ForecastSettings(Section):
    frequency: Frequency = "day"
    horizon: int = Field(default=28, ge=1)
    week_start: Weekday = "monday"
    per_item: bool = True
    outliers: Literal["cap", "keep"] = "cap"
    holidays: str | None = None  # a country, or a country and its subdivision: GB, GB-SCT

    @field_validator("horizon")
    @classmethod
    def _check_horizon(cls, horizon: int, info: ValidationInfo) -> int:
        frequency = info.data.get("frequency", "day")
        if horizon > MAX_HORIZON[frequency]:
            raise ValueError(f"give at most {MAX_HORIZON[frequency]}, as it counts {frequency}s")
        return horizon

    @field_validator("holidays")
    @classmethod
    def _check_country(cls, code: str | None) -> str | None:
        if code is None or code.lower() == "none":
            return None
        if not re.fullmatch(r"[A-Za-z]{2,3}(-.+)?", code):
            raise ValueError("give a country's ISO code, with or without a region, such as GB or GB-SCT")
        country, dash, region = code.partition("-")
        return country.upper() + dash + (region.upper() if len(region) <= 3 else region)


class PolicySettings(Section):
    lead_time_days: int = Field(ge=0, le=MAX_DAYS_AHEAD)
    review_days: int = Field(default=7, ge=1, le=MAX_DAYS_AHEAD)
    objective: Literal["service", "fill_rate", "cost"] = "service"
    service_level: float = Field(default=0.95, ge=0.5, le=0.999)
    shortage: Literal["lost", "backordered"] = "lost"
    cycle: Literal["follow", "ignore"] = "follow"  # ignore: every run takes an order to be due
    budget: float | None = Field(default=None, ge=0)  # the most that one day's purchases may cost
    plan_days: int = Field(default=91, ge=0, le=MAX_DAYS_AHEAD)


class ScheduleSettings(Section):
    cron: Annotated[str, AfterValidator(check_cron)] = "0 2 * * *"


class RetentionSettings(Section):
    runs: int = Field(default=3, ge=1)
    days: int = Field(default=400, ge=1)
    outcome_days: int = Field(default=91, ge=0)


class ComputeSettings(Section):
    workers: int | None = Field(default=None, ge=1)  # None: as many as the container's CPU limit allows
    dask_scheduler: str | None = None


class MonitorSettings(Section):
    log_format: Literal["text", "json"] = "text"
    prometheus_file: FilePath | None = None
    webhook_url: str | None = Field(default=None, repr=False)
    webhook_format: WebhookFormat | None = None  # None: told from the address
    stale_after_hours: float | None = Field(default=None, gt=0)  # None: worked out from the schedule

    @field_validator("webhook_url")
    @classmethod
    def _check_webhook(cls, url: str | None) -> str | None:
        if url is not None:
            keep_secret(url)  # whoever knows a webhook's address can post to it
            if not (match := re.fullmatch(r"https?://[^/\s]+(\S*)", url)):
                raise ValueError("give an address that starts with https:// or http://")
            if len(match[1]) > 12:
                keep_secret(match[1])
        return url


class ReportSettings(Section):
    path: FilePath | None = None  # each run refreshes the page here


class Settings(Section):
    database: DatabaseUrl = Field(repr=False)
    output_database: DatabaseUrl | None = Field(default=None, repr=False)
    timezone: str = "UTC"
    inputs: dict[str, Source | Literal["none"]] = {}
    forecast: ForecastSettings = Field(default_factory=ForecastSettings)
    policy: PolicySettings
    schedule: ScheduleSettings = Field(default_factory=ScheduleSettings)
    retention: RetentionSettings = Field(default_factory=RetentionSettings)
    compute: ComputeSettings = Field(default_factory=ComputeSettings)
    monitor: MonitorSettings = Field(default_factory=MonitorSettings)
    report: ReportSettings = Field(default_factory=ReportSettings)

    @field_validator("timezone")
    @classmethod
    def _check_timezone(cls, name: str) -> str:
        try:
            ZoneInfo(name)
        except (KeyError, ValueError, OSError):
            hint = suggestion(name, available_timezones())
            raise ValueError(f"give a name from the tz database, such as Europe/London{hint}") from None
        return name

    @property
    def output_url(self) -> str:
        return self.output_database or self.database

    def today(self) -> date:
        return datetime.now(ZoneInfo(self.timezone)).date()
