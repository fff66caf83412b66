"""Each series' expected demand over the months of the plan, as a few points on its running total."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from restock.core.arrays import Floats, Ints
from restock.core.grids import ratio
from restock.core.records import Record
from restock.forecasting.interface import Selection
from restock.planning.terms import Terms

WINDOWS = 3  # past the cover


@dataclass(frozen=True)
class Ahead(Record):
    days: np.ndarray  # (series, points): day 0, the arrival, the cover's end, and the end of each window
    demand: Floats  # expected by then

    @classmethod
    def predict(cls, forecast: Selection, terms: Terms, cover_mean: Floats) -> Self:
        timing = terms.timing
        if not terms.plan_days and not (timing.is_waiting | (terms.limits.min_order_value > 0)).any():
            return cls.unknown(len(terms))
        span = np.maximum(np.maximum(timing.due + 1, terms.plan_days) - timing.order_day, timing.review)
        later = timing.cover[:, None] + np.ceil(span[:, None] * np.arange(1, WINDOWS + 1) / WINDOWS).astype(np.int64)
        days = np.c_[0 * span, timing.arrival, timing.cover, later]
        rows, start, end = np.repeat(np.arange(len(terms)), WINDOWS + 1), days[:, 1:-1].ravel(), days[:, 2:].ravel()
        means = forecast.take(rows).expected(start, end)
        means = means.reshape(len(terms), -1)
        early = (cover_mean - means[:, 0]).clip(min=0) * (timing.arrival > 0)
        totals = np.c_[0 * early, early, cover_mean, cover_mean[:, None] + means[:, 1:].cumsum(axis=1)]
        return cls(days.astype(np.int16), totals.astype(np.float32))

    @classmethod
    def unknown(cls, count: int) -> Self:
        return cls(np.zeros((count, WINDOWS + 3), np.int16), np.zeros((count, WINDOWS + 3), np.float32))

    def by(self, day: Ints) -> Floats:
        """Straight between the points, and past the last at the last pace."""
        before = np.arange(0, self.days.size, self.days.shape[1])
        for point in self.days.T[1:-1]:
            before += point < day
        start, low = self.days.take(before), self.demand.take(before).astype(float)
        return low + ratio(self.demand.take(before + 1) - low, self.days.take(before + 1) - start) * (day - start)

    def rate_after_cover(self, terms: Terms) -> Floats:
        """Units a day."""
        return ratio(self.demand[:, -1] - self.demand[:, 2], self.days[:, -1] - terms.timing.cover)
