"""The forecast origins of the replay: the history before each date, and the forecasts made from it."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

import pandas as pd

from restock.config.settings import ComputeSettings, Settings
from restock.core.arrays import Floats, Ints
from restock.core.calendar import Calendar
from restock.core.errors import InputError
from restock.core.keys import locate
from restock.core.parallel import map_in_order
from restock.demand.building import build_history
from restock.evaluation.backtest.rules import RecentDemand
from restock.forecasting.forecaster import PartitionForecast, train
from restock.sources.inputs import Inputs

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ForecastOrigin:
    """What every policy knows on a forecast date, for each series of the replay."""

    date: date
    forecast: PartitionForecast
    past: Floats
    recent: RecentDemand
    decimals: Ints


def forecast_dates(calendar: Calendar, most: int) -> list[date]:
    """Evenly spaced starts of the calendar's past periods."""
    step = -(-calendar.now // most)
    if calendar.frequency == "day" and step > 3:
        step += -step % 7  # whole weeks, to stay in step with weekly orders
    return calendar.edges[: calendar.now : step].tolist()


def follow(
    inputs: Inputs, settings: Settings, series: pd.DataFrame, dates: list[date], longest_cover_days: int
) -> Iterator[ForecastOrigin | None]:
    """The nightly job's training on each date, ahead of the replay. None stands for a night that it would refuse."""

    def learn(as_of: date) -> ForecastOrigin | None:
        try:
            history = build_history(inputs, settings.forecast, as_of)
        except InputError as refusal:
            if as_of == dates[0]:
                raise InputError(f"backtest: it cannot start on {as_of}, so give other --days. {refusal}") from None
            log.warning("No new forecast on %s, so the last one stays in use: %s", as_of, refusal)
            return None
        rows = locate(history.series, series)
        forecast = train(history, settings.forecast, longest_cover_days, workers=1).forecast(rows)
        forecast.periods()  # so that the forecast is worked out on this thread, and not on the replay's
        recent = RecentDemand.measure(history, rows)
        return ForecastOrigin(as_of, forecast, history.demand[rows], recent, history.decimals[rows])

    return map_in_order(learn, dates, ComputeSettings(workers=settings.compute.workers))
