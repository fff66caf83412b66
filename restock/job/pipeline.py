"""A run's computing steps: read → demand → forecast → requirements, partition by partition, and then one decision."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date

import numpy as np
import pandas as pd

from restock.config.settings import Settings
from restock.core.alerts import Alert
from restock.core.arrays import QUANTILES, Flags, Floats, quantile_column
from restock.core.keys import KEYS
from restock.core.parallel import map_in_order, thread_pool, worker_count
from restock.demand.building import build_history
from restock.demand.history import History
from restock.evaluation.guards.guard import Guard
from restock.evaluation.holdout import Holdout, hold_out
from restock.evaluation.live import Followed, follow_levels, tracked_series
from restock.forecasting.forecaster import Forecaster, PartitionForecast, train
from restock.forecasting.outlook import FAILED
from restock.planning.cycle import follow_cycles
from restock.planning.decision import Decision, decide
from restock.planning.factors import with_factors
from restock.planning.overrides import override_alerts
from restock.planning.requirements import Requirements, work_out_requirements
from restock.planning.stock import Stock, count_stock
from restock.planning.terms import Terms, cost_alerts, resolve_terms
from restock.planning.unseen import unseen_days
from restock.sources.inputs import Inputs


@dataclass(frozen=True)
class Basis:
    """All that a run knows before it forecasts. The history, the terms and the stock have the same series."""

    inputs: Inputs
    history: History
    terms: Terms
    stock: Stock
    alerts: list[Alert]


@dataclass(frozen=True)
class Task:
    """One partition, with nothing of the rest, so that it can be sent to another machine."""

    rows: slice
    forecast: PartitionForecast
    terms: Terms
    stock: Stock
    is_tracked: Flags


@dataclass(frozen=True)
class Batch:
    rows: slice
    forecasts: pd.DataFrame
    means: Floats  # (series, periods), which go on past the horizon
    requirements: Requirements
    followed: Followed
    alerts: list[Alert]


@dataclass(frozen=True)
class Plan:
    """The trained models, ready to be mapped over the partitions."""

    basis: Basis
    settings: Settings
    forecaster: Forecaster
    holdout: Holdout | None = None

    def batches(self) -> Iterator[Batch]:
        return map_in_order(_work_out_batch, self._tasks(), self.settings.compute)

    def requirements(self) -> Requirements:
        """Without the forecasts by period."""
        return Requirements.concat(list(map_in_order(_work_out_requirements, self._tasks(), self.settings.compute)))

    def _tasks(self) -> Iterator[Task]:
        terms, stock = self.basis.terms, self.basis.stock
        is_tracked = tracked_series(self.basis.history.series)
        for rows in self.basis.history.partitions:
            yield Task(rows, self.forecaster.forecast(rows), terms.take(rows), stock.take(rows), is_tracked[rows])


def prepare(inputs: Inputs, settings: Settings, as_of: date, guard: Guard) -> Basis:
    """Raises InputError for inputs that would give wrong orders."""
    inputs = guard.check_tables(inputs)
    history = build_history(inputs, settings.forecast, as_of, workers=worker_count(settings.compute))
    inputs, distrusted = guard.check_history(inputs, history)
    terms = resolve_terms(history.series, history.decimals, inputs, settings.policy, as_of, settings.forecast.frequency)
    terms = replace(terms, unseen_days=unseen_days(history.calendar))
    stock, doubts = count_stock(history.series, history.selling, terms, inputs, distrusted)
    terms = follow_cycles(terms, stock, history.series, history.selling, inputs)
    alerts = [*inputs.alerts, *history.alerts, *cost_alerts(terms, history.selling), *doubts]
    alerts += override_alerts(history.series, inputs.overrides)
    return Basis(inputs, history, terms, stock, alerts)


def plan(basis: Basis, settings: Settings, *, with_holdout: bool = True) -> Plan:
    longest_cover, workers = int(basis.terms.route.reach.max()), worker_count(settings.compute)
    with thread_pool(1) as beside:
        known = basis.inputs, basis.history, basis.terms
        holdout = beside.submit(hold_out, *known, settings.forecast) if with_holdout else None
        forecaster = train(basis.history, settings.forecast, longest_cover, workers)
    return Plan(basis, settings, forecaster, holdout.result() if holdout else None)


def conclude(basis: Basis, requirements: Requirements, guard: Guard) -> Decision:
    decision = decide(requirements, basis.terms, basis.stock, worker_count(guard.settings.compute))
    return guard.check_orders(decision, basis.history)


def forecast_rows(forecast: PartitionForecast, keys: pd.DataFrame, levels: Sequence[float] = QUANTILES) -> pd.DataFrame:
    quantiles, mean, models = forecast.periods(levels)
    calendar, (count, horizon) = forecast.calendar, mean.shape
    series, ahead = np.repeat(np.arange(count), horizon), np.tile(np.arange(horizon), count)
    return pd.DataFrame(
        {
            **{key: pd.Categorical(keys[key]).take(series) for key in KEYS},
            "period_start": calendar.starts.astype("datetime64[s]")[calendar.now + ahead],
            "period_end": calendar.ends.astype("datetime64[s]")[calendar.now + ahead],
            "horizon": ahead + 1,
            **dict(zip(map(quantile_column, levels), quantiles.reshape(len(series), -1).T, strict=True)),
            "mean": mean.ravel(),
            "model": pd.Categorical(models).take(series),
        }
    )


def _work_out_requirements(task: Task) -> Requirements:
    factors = task.forecast.factors(task.terms.timing.cover, np.arange(len(task.terms)))
    return with_factors(work_out_requirements(task.forecast, task.terms, task.stock), factors)


def _work_out_batch(task: Task) -> Batch:
    labels = task.terms.labels
    forecasts = forecast_rows(
        task.forecast, pd.DataFrame({"item_id": labels.item_id, "location_id": labels.location_id})
    )
    failed = forecasts.loc[(forecasts.model == FAILED) & (forecasts.horizon == 1), KEYS]
    message = "The item's own models could not be trained, so it has the pooled forecast."
    alerts = [Alert("warning", "model_fallback", message, *key) for key in failed.itertuples(index=False)]
    requirements = _work_out_requirements(task)
    service_level = requirements.levels.service_level
    followed = follow_levels(task.forecast, task.forecast.calendar, task.terms, service_level, task.is_tracked)
    return Batch(task.rows, forecasts, task.forecast.outlook.curve.means, requirements, followed, alerts)
