"""All that a group's band needs to know of its series. Each figure adds up, so no group ever holds its series."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np
from scipy import sparse

from restock.core.arrays import Flags, Floats
from restock.core.calendar import Calendar
from restock.core.records import Record
from restock.forecasting.per_item import PEARSON_TUKEY

# Past errors are those of the naive forecast from so many periods before, for so many times that span.
NAIVE_LAG = {"day": 21, "week": 3, "month": 1}
SPANS = {"day": 8, "week": 24, "month": 36}
# The power of the price in each figure, where it is not 1.
POWERS = {"count": 0, "fractional": 0, "units": 0, "variance": 2, "past_variance": 2, "shift_squares": 2}


@dataclass(frozen=True)
class Sums(Record):
    count: Floats  # of series
    fractional: Floats  # those that are not sold in whole units
    units: Floats  # expected in all the periods ahead
    sold: Floats  # this month, before the first period that is forecast
    mean: Floats  # (groups, periods ahead), which may pass the horizon
    quantiles: Floats  # (groups, horizon × 3)
    deviation: Floats  # (groups, horizon): the series' standard deviations
    variance: Floats
    errors: Floats  # (groups, past periods)
    past_deviation: Floats  # of each series' errors
    past_variance: Floats
    past_mean: Floats  # of demand in those periods
    shift_squares: Floats  # the mean square of each series' mean error over a span
    history: Floats  # (groups, all past periods) for months; else it has no periods

    @classmethod
    def of_series(
        cls, quantiles: Floats, mean: Floats, demand: Floats, is_whole: Flags, sold: Floats, calendar: Calendar
    ) -> Self:
        """Each series as a group of its own. `demand` is NaN where unknown."""
        near = mean[:, : quantiles.shape[1]]
        # A slow mover's three quantiles may all be zero, yet whole units vary at least as a coin does.
        least = is_whole[:, None] * near * (1 - near)
        variance = np.maximum((quantiles - near[..., None]) ** 2 @ PEARSON_TUKEY, least)
        lag = naive_lag(calendar)
        spans = min(SPANS[calendar.frequency], calendar.now // lag - 1)
        recent = demand[:, -(spans + 1) * lag :]
        errors = recent[:, lag:] - recent[:, :-lag] if spans else np.full_like(recent, np.nan)
        errors[np.isnan(errors)] = 0
        past_variance = mean_square(errors)
        return cls(
            count=np.ones(len(mean)),
            fractional=(~is_whole).astype(float),
            units=mean.sum(axis=1),
            sold=sold,
            mean=mean,
            quantiles=quantiles.reshape(len(mean), -1),
            deviation=np.sqrt(variance),
            variance=variance,
            errors=errors,
            past_deviation=np.sqrt(past_variance),
            past_variance=past_variance,
            past_mean=np.fmax(recent, 0).mean(axis=1),
            shift_squares=shift_squares(errors, lag),
            history=np.fmax(demand, 0) if calendar.frequency == "month" else demand[:, :0],
        )

    def added_up(self, members: sparse.csr_array) -> Self:
        """`members` is (groups, rows of these sums)."""
        return type(self)(*(members @ getattr(self, field.name) for field in fields(self)))

    def in_money(self, price: Floats) -> Self:
        """Of single series."""
        names = [field.name for field in fields(self)]
        return type(self)(*((getattr(self, name).T * price ** POWERS.get(name, 1)).T for name in names))


def naive_lag(calendar: Calendar) -> int:
    """A short history still keeps the weekday, while it can."""
    return next((lag for lag in (NAIVE_LAG[calendar.frequency], 7) if 3 * lag <= calendar.now), 1)


def mean_square(values: Floats) -> Floats:
    return np.einsum("ij,ij->i", values, values) / values.shape[1]


def shift_squares(errors: Floats, lag: int) -> Floats:
    return mean_square(errors.reshape(len(errors), errors.shape[1] // lag, lag).mean(axis=2))
