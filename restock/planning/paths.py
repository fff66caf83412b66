"""Equally likely paths of demand.

Nothing is random. Each window takes its predicted quantiles at evenly spaced levels, and fixed tables say which
quantile falls on which path. A series' order therefore depends on nothing but its own forecast and terms.
"""

from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np
from scipy.special import ndtri

from restock.core.arrays import Flags, Floats, Ints
from restock.forecasting.interface import Distribution, Selection
from restock.planning.timing import Timing

COUNTS = np.array([512, 1024, 2048, 4096])
ROUGH_COUNT = 64  # enough for sums over many orders, since the path at the service level is always exact
HIGHEST_LEVELS = np.array([0.975, 0.99, 0.9975])  # that the first counts serve: each leaves some paths above the level
STRATUM = 0.0625  # paths whose normal scores are this close share one quantile, as quantiles are the costly part
LOADINGS = np.linspace(0, 0.95, 20)  # how closely a window may follow the factor that a series' windows share
LONG_DELAY = 2.5  # in standard deviations of the lead time

# Multiples of these fill the unit cube evenly.
_STRIDES = np.sqrt([2, 3])
GOLDEN = (np.sqrt(5) - 1) / 2


def path_counts(service_level: Floats, is_rough: Flags | bool) -> Ints:
    return np.where(is_rough, ROUGH_COUNT, COUNTS[np.searchsorted(HIGHEST_LEVELS, service_level)])


@dataclass(frozen=True)
class Sampler:
    """Draws `count` paths for each series."""

    forecast: Selection
    timing: Timing
    decimals: Ints
    service_level: Floats
    count: int

    def take(self, rows: Ints) -> Self:
        own = self.forecast.take(rows), self.timing.take(rows), self.decimals[rows], self.service_level[rows]
        return type(self)(*own, self.count)

    @property
    def rank(self) -> Ints:
        """Where the service level lies among sorted paths."""
        return np.maximum(np.ceil(self.service_level * self.count).astype(np.int64) - 1, 0)

    def at_service_level(self, ordered: Floats) -> Floats:
        return ordered[np.arange(len(ordered)), self.rank]

    def draw(self, demand: Distribution) -> Floats:
        """Sorted values, one a path. The one at the service level's rank is that very quantile."""
        middles, stratum = _strata(self.count)
        levels = np.tile(middles, (len(self.decimals), 1))
        levels[np.arange(len(levels)), stratum[self.rank]] = self.service_level
        return to_precision(demand.quantile(levels), self.decimals).take(stratum, axis=1)

    def delayed(self, values: Floats, start: Ints, end: Ints, from_delivery: Flags | bool = False) -> Floats:
        """Sorted values of windows whose end is a delivery, for series whose lead time varies.

        The lead time is lognormal, and a window that starts `from_delivery` is shortened by that one's delay. A path's
        demand is read between the same quantile of three windows: an empty one, the punctual one and a long one.
        """
        spread = self.timing.lead_time_sd
        extra = np.ceil(LONG_DELAY * spread).astype(np.int64)
        long = self.draw(self.forecast.between(start, end + extra))
        lead_time = np.maximum(self.timing.lead_time, spread)[:, None]
        sigma = np.sqrt(np.log1p((spread[:, None] / lead_time) ** 2))
        last, first = (np.expm1(sigma * _normal(self.count, step) - sigma**2 / 2) for step in (GOLDEN, _STRIDES[0]))
        delay = lead_time * (last - np.reshape(from_delivery, (-1, 1)) * first)
        early = values * np.maximum(delay / np.maximum(end - start, 1)[:, None], -1)
        late = np.maximum(long - values, 0) * delay / extra[:, None]
        # Rounding up on a share of the paths keeps the mean of an item that sells a unit now and then.
        scale = 10.0 ** self.decimals[:, None]
        change = np.floor(np.where(delay > 0, late, early) * scale + even_levels(self.count, _STRIDES[1])) / scale
        spread_out = np.sort(to_precision(values + change, self.decimals), axis=1)
        upper: Flags = np.arange(self.count) >= self.count // 2 - 1
        return np.where(upper, np.maximum(spread_out, values), spread_out)  # doubt never lowers a stock level

    def shuffle(self, ordered: Floats, windows: Ints, slot: int, loading: Floats) -> Floats:
        """Deal some windows' sorted values out to the paths. The two slots are related only through their loadings."""
        steps = np.rint(loading / LOADINGS[1]).clip(0, len(LOADINGS) - 1).astype(np.int64)
        return ordered.take(_ranks(self.count, slot)[steps] + self.count * windows[:, None])


def to_precision(values: Floats, decimals: Ints) -> Floats:
    """Rounded to each row's decimals, in double precision."""
    scale = 10.0 ** decimals[:, None]
    return np.rint(values * scale) / scale


@cache
def _strata(count: int) -> tuple[Floats, Ints]:
    """The level in the middle of each stratum, and the stratum of each sorted path."""
    levels = (np.arange(count) + 0.5) / count
    _, stratum, sizes = np.unique(np.floor(ndtri(levels) / STRATUM), return_inverse=True, return_counts=True)
    return np.bincount(stratum, levels) / sizes, stratum


@cache
def even_levels(count: int, stride: float) -> Floats:
    """Evenly spaced levels, one a path, in an order unrelated to that of any other stride."""
    return (np.argsort(np.argsort((np.arange(count) + 0.5) * stride % 1)) + 0.5) / count


@cache
def _normal(count: int, stride: float) -> Floats:
    return ndtri(even_levels(count, stride))


@cache
def _ranks(count: int, slot: int) -> Ints:
    """For each loading, the rank of each path under a one-factor Gaussian copula."""
    own = _normal(count, (1 / count, GOLDEN)[slot])
    mixed = LOADINGS[:, None] * _normal(count, _STRIDES[0]) + np.sqrt(1 - LOADINGS[:, None] ** 2) * own
    return np.argsort(np.argsort(mixed, axis=1), axis=1)
