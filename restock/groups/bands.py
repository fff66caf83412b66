"""The band of a sum of series.

Its variance is that of its series' own bands, with one correlation between them all, which is measured on their past
errors; and with a drift of their common level that grows with the lead. Its shape is a gamma distribution's.
"""

from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np
from scipy.special import gammaincinv

from restock.core.arrays import QUANTILES, Floats
from restock.core.calendar import Calendar
from restock.core.grids import ratio
from restock.groups.holt_winters import FEWEST_MONTHS, holt_winters
from restock.groups.sums import Sums, mean_square, naive_lag, shift_squares

# The models foresee some of what moves series together, which the naive forecast does not: these shares are left.
UNFORESEEN_CORRELATION, UNFORESEEN_DRIFT = 0.75, 0.2
PRIOR_CORRELATION, PRIOR_PERIODS = 0.2, 4  # fades by a factor of e with every so many past errors
LEVEL_ERROR = 0.04  # relative, and common to all series however calm their past
# The correlation between two periods' errors: of a series' own, and of those that the series share.
OWN_PERSISTENCE = {"day": 0.12, "week": 0.3, "month": 0.0}
COMMON_PERSISTENCE = {"day": 0.15, "week": 0.3, "month": 0.0}
EVEN_RATIO = 0.6  # of the band's variance to that of the sum's own forecast, at which the two count alike
COMBINATION_GAIN = 0.3  # the share of the variance that a second forecast saves, for its weight
DISAGREEMENT = 3.0  # standard deviations: further off, the series know of a promotion or an opening that the sum cannot
LARGEST_MOVE = 0.1  # of the mean, and at most one standard deviation, so that the mean stays within its band
LOG_SPREADS = np.linspace(-9, 4, 261)  # of the coefficient of variation


@dataclass(frozen=True)
class Bands:
    """Each array is (groups, periods ahead)."""

    sums: Sums
    calendar: Calendar
    own: Floats  # the variance if the series were independent
    common: Floats  # what their correlation adds
    drift: Floats  # what the level's error adds

    @classmethod
    def of(cls, sums: Sums, calendar: Calendar) -> Self:
        mean, horizon, lag = sums.mean, sums.variance.shape[1], naive_lag(calendar)

        def extended(variance: Floats, power: int) -> Floats:
            """Past the horizon, in proportion to that power of the mean."""
            rate = ratio(variance.sum(axis=1), (mean[:, :horizon] ** power).sum(axis=1))
            return np.hstack([variance, rate[:, None] * mean[:, horizon:] ** power])

        between_series = (sums.deviation**2 - sums.variance).clip(min=0)
        common = _correlation(sums)[:, None] * between_series
        shifts = (shift_squares(sums.errors, lag) - sums.shift_squares).clip(min=0)
        # From one month to the next, a season would pass for drift.
        rate = UNFORESEEN_DRIFT * ratio(shifts, sums.past_mean**2).clip(max=1) * (calendar.frequency != "month")
        relative = LEVEL_ERROR**2 + rate[:, None] * np.arange(1, mean.shape[1] + 1) / lag
        # A series' own band allows for its own level, and a sum varies no more than if all its series moved as one.
        room = extended(between_series - common, 2)
        drift = np.minimum(relative * mean**2 * ratio(between_series.sum(1), (sums.deviation**2).sum(1))[:, None], room)
        return cls(sums, calendar, extended(sums.variance, 1), extended(common, 2), drift)

    def periods(self, count: int) -> Floats:
        """(groups, count, 3), for at least the horizon."""
        sums, variance = self.sums, (self.own + self.common + self.drift)[:, :count]
        quantiles, horizon = _gamma_quantiles(sums.mean[:, :count], variance), sums.variance.shape[1]
        # Where one series dominates, or all move as one, quantiles do add up, and keep the series' own shapes.
        as_one = ratio(variance[:, :horizon], sums.deviation**2, 1).clip(max=1)[..., None] ** 2
        quantiles[:, :horizon] += as_one * (sums.quantiles.reshape(-1, horizon, 3) - quantiles[:, :horizon])
        if sums.history.shape[1] >= FEWEST_MONTHS:
            quantiles = self._with_own_forecast(quantiles, variance)
        return self._in_whole_units(quantiles)

    def totals(self, shares: Floats) -> Floats:
        """(groups, totals, 3), where `shares` is the part of each period that each total takes."""

        def variance(of_periods: Floats, persistence: float) -> Floats:
            return (1 - persistence) * (of_periods @ shares) + persistence * (np.sqrt(of_periods) @ shares) ** 2

        own, common = OWN_PERSISTENCE[self.calendar.frequency], COMMON_PERSISTENCE[self.calendar.frequency]
        total = variance(self.own, own) + variance(self.common, common) + variance(self.drift, 1)
        return self._in_whole_units(_gamma_quantiles(self.sums.mean @ shares, total))

    def _in_whole_units(self, quantiles: Floats) -> Floats:
        """For the groups that sell them. In money, a unit has the group's mean price."""
        unit = ratio(self.sums.mean.sum(axis=1), self.sums.units)[:, None, None]
        is_whole = (self.sums.fractional == 0)[:, None, None] & (unit > 0)
        return np.where(is_whole, ratio(quantiles, unit).round() * unit, quantiles)

    def _with_own_forecast(self, quantiles: Floats, variance: Floats) -> Floats:
        """Move the band toward a forecast of the sum itself, the further the smaller its errors have been.

        Months give the pooled models few dates to learn from, and a sum shows its season and its trend more clearly.
        """
        mean = self.sums.mean[:, : variance.shape[1]]
        direct, error = holt_winters(self.sums.history, self.calendar, mean.shape[1])
        doubt = ratio(variance, mean**2)
        weight = ratio(doubt**2, doubt**2 + (EVEN_RATIO * error[:, None]) ** 2) * (self.sums.count > 1)[:, None]
        weight *= np.exp(-ratio((direct - mean) ** 2, 2 * DISAGREEMENT**2 * variance))
        gap = ratio(direct, mean, 1) - 1
        weight = np.minimum(weight, ratio(np.sqrt(doubt).clip(max=LARGEST_MOVE), np.abs(gap), 1))
        median, factor = quantiles[..., 1:2], 1 + weight * gap
        return (median + (quantiles - median) * np.sqrt(1 - COMBINATION_GAIN * weight)[..., None]) * factor[..., None]


def _correlation(sums: Sums) -> Floats:
    """The mean correlation between the series' errors, from the variance of their sum."""
    most = sums.past_deviation**2 - sums.past_variance
    is_measured = most > 1e-4 * sums.past_variance
    measured = UNFORESEEN_CORRELATION * ratio(mean_square(sums.errors) - sums.past_variance, most).clip(0, 1)
    trust = is_measured * -np.expm1(-sums.errors.shape[1] / PRIOR_PERIODS)
    return trust * measured + (1 - trust) * PRIOR_CORRELATION


def _gamma_quantiles(mean: Floats, variance: Floats) -> Floats:
    place = np.log(ratio(variance, mean**2) + 1e-12) / 2
    position = ((place - LOG_SPREADS[0]) / (LOG_SPREADS[1] - LOG_SPREADS[0])).clip(0, len(LOG_SPREADS) - 1.001)
    below, table = position.astype(np.int64), _gamma_table()
    return mean[..., None] * (table[below] + (position - below)[..., None] * (table[below + 1] - table[below]))


@cache
def _gamma_table() -> Floats:
    """The quantiles for a mean of 1, at each of `LOG_SPREADS`."""
    shape = np.exp(-2 * LOG_SPREADS)[:, None]
    return gammaincinv(shape, QUANTILES) / shape
