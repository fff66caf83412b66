"""The Python API: the job's steps on DataFrames, and the whole job from a configuration file.

In `**shop` go the other input tables and the `forecast` and `policy` settings, each under its own name, and `timezone`
and `workers`. A table is a pandas, Arrow or Polars one. `as_of` defaults to the end of the data, and at most today.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import pandas as pd

from restock.api.request import Request, count_of, day_of, levels_of
from restock.config.loading import load_settings
from restock.core.alerts import Alert
from restock.core.arrays import QUANTILES, Floats, quantile_column
from restock.core.errors import ConfigError
from restock.core.keys import KEYS
from restock.core.limits import BACKTEST_DATES, BACKTEST_SERIES, MAX_DAYS_AHEAD
from restock.core.parallel import map_in_order, worker_count
from restock.demand.building import build_history, end_of_data
from restock.demand.history import History
from restock.evaluation.guards.guard import Guard
from restock.evaluation.guards.profile import Profile
from restock.forecasting.forecaster import PartitionForecast, train
from restock.groups.forecasts import LEVELS, GroupForecasts
from restock.job.pipeline import forecast_rows, plan, prepare
from restock.planning.cash import plan_rows
from restock.planning.terms import prices_of

if TYPE_CHECKING:
    from restock.evaluation.backtest.results import Backtest
    from restock.job.summary import RunSummary

Day = date | str | None
Part = TypeVar("Part")


@dataclass(frozen=True)
class Recommendations:
    """Each table has the columns of the output table that it stands for, less `run_id`."""

    lines: pd.DataFrame  # restock_recommendations
    purchase_orders: pd.DataFrame
    plan: pd.DataFrame
    plan_months: pd.DataFrame
    alerts: list[Alert]  # the most pressing first


def forecast(sales: Any, *, as_of: Day = None, quantiles: Sequence[float] = QUANTILES, **shop: Any) -> pd.DataFrame:
    """The rows of `restock_forecasts` for `sales` (date, item_id, quantity and optionally location_id)."""
    levels, request = levels_of(quantiles), Request.of(sales, as_of, shop)
    history = _history(request)
    parts = _map(request, history, lambda rows, part: forecast_rows(part, history.series[KEYS][rows], levels))
    return _by_series(request, parts).astype({"model": "str"})


def forecast_totals(
    sales: Any, *, days: int, start: Day = None, as_of: Day = None, quantiles: Sequence[float] = QUANTILES, **shop: Any
) -> pd.DataFrame:
    """Each series' total demand over so many days, from `start` or else from the as-of date."""
    days, levels, request = count_of("days", days), levels_of(quantiles), Request.of(sales, as_of, shop)
    first = day_of("start", start) or request.as_of
    lead = (first - request.as_of).days
    if lead < 0 or lead + days > MAX_DAYS_AHEAD:
        raise ConfigError(f"{days:,} days from {first} are not all within {MAX_DAYS_AHEAD:,} days from {request.as_of}")
    history = _history(request)
    window = {"period_start": np.datetime64(first, "s"), "period_end": np.datetime64(first + timedelta(days - 1), "s")}

    def totals(rows: slice, part: PartitionForecast) -> pd.DataFrame:
        keys = history.series[KEYS][rows]
        total = part.total(np.full(len(keys), lead), np.full(len(keys), lead + days), np.arange(len(keys)))
        columns = dict(zip(map(quantile_column, levels), total.quantile(np.array(levels)).T, strict=True))
        return keys.assign(**window, **columns, mean=total.mean.astype(np.float64).round(4))

    return _by_series(request, _map(request, history, totals, lead + days))


def forecast_groups(sales: Any, *, as_of: Day = None, **shop: Any) -> pd.DataFrame:
    """The rows of `restock_group_forecasts`, with each group's id also in `location_id`, `category` or `item_id`."""
    request = Request.of(sales, as_of, shop)
    history, inputs = _history(request), request.inputs

    def of_series(rows: slice, part: PartitionForecast) -> tuple[slice, pd.DataFrame, Floats]:
        return rows, forecast_rows(part, history.series[KEYS][rows]), part.outlook.curve.means

    groups = GroupForecasts(history, inputs.sales, prices_of(history.series, inputs.prices, request.as_of))
    table = pd.concat([groups.add(*part) for part in _map(request, history, of_series)], ignore_index=True)
    key = ["level", "group_id", "measure", "span"]
    table = table.astype(dict.fromkeys(key, "str")).sort_values(key, kind="stable")
    ids = {column: table.group_id.where(table.level == level, "") for level, column in LEVELS.items()}
    return request.ids.restore(table.assign(**ids))


def recommend(sales: Any, *, as_of: Day = None, **shop: Any) -> Recommendations:
    """Stock levels, and orders where there is an `inventory`, as in a first run. Needs `lead_time_days`."""
    from restock.job.review import Review  # the forecasts have no use for the database layer
    from restock.results.memory import recall
    from restock.results.publishing import recommendation_rows

    request = Request.of(sales, as_of, shop, orders=True)
    settings, guard = request.settings, Guard(Profile(), request.settings, request.as_of)
    basis = prepare(request.inputs, settings, request.as_of, guard)
    review = Review(basis, guard, None)
    for batch in plan(basis, settings, with_holdout=False).batches():
        review.add(batch)
    decision = review.decide()
    findings = review.findings(decision, recall(None, settings.forecast, request.as_of))
    tables = recommendation_rows(decision), findings.purchases, plan_rows(decision), findings.months
    lines, purchases, planned, months = map(request.ids.restore, tables)
    return Recommendations(lines, purchases, planned, months, findings.alerts)


def backtest(
    sales: Any,
    *,
    as_of: Day = None,
    days: int | None = None,
    dates: int = BACKTEST_DATES,
    series: int = BACKTEST_SERIES,
    **shop: Any,
) -> "Backtest":
    """Do what `restock backtest` does. Needs `lead_time_days`."""
    from restock.evaluation.backtest import replay

    span = None if days is None else count_of("days", days)
    extent = replay.Extent(span, count_of("series", series), count_of("dates", dates))
    request = Request.of(sales, as_of, shop, orders=True)
    end = end_of_data(request.inputs.sales, request.settings.forecast, request.as_of)
    return replay.backtest(request.inputs, request.settings, end, extent)


def run(
    config: str | Path = "config.yaml", *, as_of: Day = None, dry_run: bool = False, accept_changes: bool = False
) -> "RunSummary":
    """Do what `restock run` does. A fault raises a `RestockError`, whose `exit_code` is the command's."""
    from restock.job.nightly import run_job

    return run_job(load_settings(config), day_of("as_of", as_of), dry_run, accept_changes)


def _history(request: Request) -> History:
    settings = request.settings
    return build_history(request.inputs, settings.forecast, request.as_of, workers=worker_count(settings.compute))


def _map(
    request: Request, history: History, work: Callable[[slice, PartitionForecast], Part], window_days: int = 0
) -> Iterator[Part]:
    """The models of totals are trained only for a window."""
    settings = request.settings
    forecaster = train(history, settings.forecast, window_days, worker_count(settings.compute))
    return map_in_order(lambda rows: work(rows, forecaster.forecast(rows)), history.partitions, settings.compute)


def _by_series(request: Request, parts: Iterator[pd.DataFrame]) -> pd.DataFrame:
    rows = pd.concat(parts, ignore_index=True).astype(dict.fromkeys(KEYS, "str"))
    is_sorted = rows.item_id.is_monotonic_increasing  # unless a family has drawn its items together
    return request.ids.restore(rows if is_sorted else rows.sort_values(KEYS, kind="stable"))
