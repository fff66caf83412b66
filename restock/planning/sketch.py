"""A forecast in a few numbers a series, from which the demand of parts and warehouses is added up after the map."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Self

import numpy as np
from scipy import sparse
from scipy.special import gammaincinv, ndtr, ndtri

from restock.core.arrays import Floats, Ints
from restock.core.grids import ratio
from restock.core.records import Record
from restock.forecasting.interface import Selection
from restock.planning.quantities import FINEST
from restock.planning.terms import Terms

DAYS = np.r_[0:22, 28:92:7, 112, 140, 182, 273, 365, 548]  # far ahead, the day of the week no longer matters
# The correlation between the errors in the rates of two kits, or of one item in two stores. Doubt is about half the
# variance of a month, and stores' whole errors over a month correlate by about 0.15 in the VN2 and Frat data.
SHARED_DOUBT = 0.3
SCORES = np.linspace(-4, 4, 65)
LOG_SHAPES = np.linspace(-8, 10, 145)  # past the last, a gamma variable is as good as normal


@dataclass(frozen=True)
class Sketch(Record):
    """A window with a mean demand of m has the variance noise × m + doubt × m², as in a Poisson–gamma mixture."""

    demand: Floats  # (series, DAYS): expected by then
    noise: Floats
    doubt: Floats
    step: Ints  # in millionths: any total is a multiple of it
    best_pace: Floats  # units a day, over the line's reach
    uplift: Floats

    @classmethod
    def of(cls, forecast: Selection, terms: Terms) -> Self:
        """Its variance is that of the forecast over the line's reach, and over a shorter window."""
        count, reach = len(terms), terms.route.reach.astype(np.int64)
        every, days = forecast.take(np.arange(count).repeat(len(DAYS) - 1)), (DAYS[:-1], DAYS[1:])
        demand = np.c_[np.zeros(count), every.expected(*np.tile(days, count)).reshape(count, -1).cumsum(axis=1)]
        short, long = forecast.until(np.minimum(terms.timing.cover, -(-reach // 2))), forecast.until(reach)
        dispersion = ratio(long.variance, long.mean, otherwise=1)
        doubt = ratio(dispersion - ratio(short.variance, short.mean, otherwise=1), long.mean - short.mean)
        doubt = doubt.clip(0, ratio(dispersion, long.mean))
        step = np.where(demand[:, -1] > 0, np.rint(10.0**-terms.supply.decimals / FINEST), 0).astype(np.int64)
        precedent = forecast.precedent(reach)
        pace = precedent.most_sold / reach * (demand[:, -1] > 0)
        return cls(demand.astype(np.float32), dispersion - doubt * long.mean, doubt, step, pace, precedent.uplift)

    def by(self, rows: Ints, day: Ints) -> Floats:
        """Straight between the points, and past the last at the last pace."""
        after = np.searchsorted(DAYS, day).clip(1, len(DAYS) - 1)
        low, high = self.demand[rows, after - 1].astype(float), self.demand[rows, after]
        return low + (high - low) * (day - DAYS[after - 1]) / (DAYS[after] - DAYS[after - 1])

    def moments(self, rows: Ints, start: Ints, end: Ints) -> Floats:
        """(rows, 3): figures that add up over series. See `variance_of`."""
        mean = (self.by(rows, end) - self.by(rows, start)).clip(min=0)
        doubt = self.doubt[rows] * mean**2
        return np.c_[mean, self.noise[rows] * mean + (1 - SHARED_DOUBT) * doubt, np.sqrt(SHARED_DOUBT * doubt)]

    def with_kits(self, terms: Terms, weight: Floats) -> Self:
        """Each part with the demand of its kits. `weight` is a factor for each use."""
        uses, route, count = terms.route.uses, terms.route, len(self)
        if not len(uses):
            return self
        parts = np.unique(uses.row)
        row, column = np.searchsorted(parts, np.r_[parts, uses.row]), np.r_[parts, route.rows_of(uses.kit)]
        units = np.r_[np.ones(len(parts)), uses.quantity]
        factor = units * np.r_[np.ones(len(parts)), weight]
        mix = sparse.csr_array((factor, (row, column)), (len(parts), count))
        mean = self.by(column, route.reach[parts][row]) * factor
        # Where nothing is expected within the reach, the later demand says which kits count.
        mean = np.where(np.bincount(row, mean)[row] > 0, mean, self.demand[column, -1] * factor)
        share, doubt = ratio(mean, np.bincount(row, mean)[row]), self.doubt[column]
        shared = np.bincount(row, share * np.sqrt(doubt)) ** 2
        step = np.zeros(len(parts), np.int64)
        np.gcd.at(step, row, np.rint(self.step[column] * units * (factor > 0)).astype(np.int64))
        mixed = {
            "demand": mix @ self.demand,
            "noise": np.bincount(row, share * self.noise[column] * units),
            "doubt": SHARED_DOUBT * shared + (1 - SHARED_DOUBT) * np.bincount(row, share**2 * doubt),
            "step": step,
            "best_pace": mix @ self.best_pace,
            "uplift": np.bincount(row, share * self.uplift[column]).clip(min=1),
        }
        whole = replace(self, **{name: getattr(self, name).copy() for name in mixed})
        for name, values in mixed.items():
            getattr(whole, name)[parts] = values
        return whole


def variance_of(moments: Floats) -> Floats:
    """Of a sum of series: their own variances add up, and so do the standard deviations that they share."""
    return moments[:, 1] + moments[:, 2] ** 2


def gamma_curves(mean: Floats, variance: Floats) -> Floats:
    """(n, SCORES): the quantiles of gamma variables with those moments."""
    shape = np.log(ratio(mean**2, variance, otherwise=1).clip(*np.exp(LOG_SHAPES[[0, -1]])))
    place = (shape - LOG_SHAPES[0]) / (LOG_SHAPES[1] - LOG_SHAPES[0])
    below = place.astype(np.int64).clip(0, len(LOG_SHAPES) - 2)
    share, table = (place - below)[:, None], _standard_gammas()
    scores = table[below] * (1 - share) + table[below + 1] * share
    return (mean[:, None] + (np.sqrt(variance) * (mean > 0))[:, None] * scores).clip(min=0)


def read_curves(curves: Floats, levels: Floats) -> Floats:
    """Quantiles for levels of shape (k,) or (n, k), from those at `SCORES`."""
    place = (ndtri(levels).clip(SCORES[0], SCORES[-1]) - SCORES[0]) / (SCORES[1] - SCORES[0])
    below = place.astype(np.int64).clip(max=len(SCORES) - 2)
    cell = below + len(SCORES) * np.arange(len(curves))[:, None]
    low = curves.take(cell)
    return low + (curves.take(cell + 1) - low) * (place - below)


def in_steps(values: Floats, step: Ints) -> Floats:
    """Each row to the nearest multiple of its step."""
    size = np.maximum(step, 1)[:, None]
    return np.rint(values / (size * FINEST)) * size * FINEST


@cache
def _standard_gammas() -> Floats:
    shapes = np.exp(LOG_SHAPES)[:, None]
    return (gammaincinv(shapes, ndtr(SCORES)) - shapes) / np.sqrt(shapes)
