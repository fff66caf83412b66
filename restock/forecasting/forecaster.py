"""Train on a shop's history; then forecast any partition of its series."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil

import numpy as np

from restock.config.settings import ForecastSettings
from restock.core.arrays import QUANTILES, Floats, Ints, Rows
from restock.core.calendar import Calendar
from restock.core.parallel import thread_pool
from restock.demand.history import History
from restock.forecasting.factors import find_factors
from restock.forecasting.interface import Factors, Precedent
from restock.forecasting.outlook import Outlook, Total
from restock.forecasting.panel import Panel
from restock.forecasting.precedent import find_precedent
from restock.forecasting.shop import Partition, Shop
from restock.forecasting.training import PooledModels


@dataclass
class PartitionForecast:
    """The future of a partition. Nothing is computed until it is asked for, so it is cheap to send."""

    partition: Partition
    models: PooledModels
    settings: ForecastSettings
    _outlook: Outlook | None = None

    @property
    def outlook(self) -> Outlook:
        # Before Python 3.12, cached_property would make all threads take turns here.
        self._outlook = self._outlook or Outlook(Panel(self.partition), self.models, self.settings)
        return self._outlook

    @property
    def calendar(self) -> Calendar:
        return self.partition.calendar

    def periods(self, levels: Sequence[float] = QUANTILES) -> tuple[Floats, Floats, np.ndarray]:
        """The quantiles (series, horizon, levels), the mean (series, horizon), and what made each series' forecast."""
        return (
            self.outlook.quantiles(levels),
            self.outlook.curve.means[:, : self.settings.horizon].round(4),
            self.outlook.names,
        )

    def total(self, start: Ints, end: Ints, rows: Ints) -> Total:
        return self.outlook.total(rows, self.calendar.position(start), self.calendar.position(end))

    def expected(self, start: Ints, end: Ints, rows: Ints) -> Floats:
        return self.outlook.curve.total(
            rows, *(self.calendar.position(day) - self.calendar.now for day in (start, end))
        )

    def precedent(self, days: Ints, rows: Ints) -> Precedent:
        return find_precedent(self.outlook.panel, days, rows)

    def factors(self, days: Ints, rows: Ints) -> Factors:
        return find_factors(self.outlook, days, rows)


@dataclass(frozen=True)
class Forecaster:
    shop: Shop
    models: PooledModels
    settings: ForecastSettings

    def forecast(self, rows: Rows) -> PartitionForecast:
        return PartitionForecast(self.shop.partition(rows), self.models, self.settings)


def train(
    history: History, settings: ForecastSettings, longest_cover_days: int, workers: int, effort: float = 1.0
) -> Forecaster:
    shop, calendar = Shop.fit(history, settings.per_item), history.calendar
    cover = ceil(calendar.position(np.array(longest_cover_days)) - calendar.now - 1e-6) * (longest_cover_days > 0)
    with thread_pool(workers) as pool:
        return Forecaster(shop, PooledModels.fit(shop, settings.horizon, cover, effort, pool), settings)
