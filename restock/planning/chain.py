"""The demand that a warehouse's stock has to meet, as a forecast like any other.

What is in the warehouse before a day has to last each store until its next transfer from that day on arrives. Up to
the store's last cover the risk is pooled, since stock that one store does not need can still go to another. Within
that cover it is not: each store has its own stock, cut at the same quantile and never above its own level. The
newsvendor's quantile of the sum is the echelon stock level of Clark and Scarf, in the form given by Diks and de Kok.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from restock.core.arrays import Flags, Floats, Ints
from restock.core.grids import ratio, sum_by
from restock.core.records import Entries
from restock.forecasting.interface import Precedent
from restock.planning.paths import GOLDEN, even_levels
from restock.planning.sketch import SCORES, Sketch, gamma_curves, in_steps, read_curves, variance_of
from restock.planning.terms import Terms

PATHS = 1024  # on which the pooled demand and the stores' last covers are added up
MASS = np.diff(ndtr(np.r_[-np.inf, (SCORES[1:] + SCORES[:-1]) / 2, np.inf]))  # that each score stands for
COARSE = SCORES[12::4]  # the scores at which each store's cover is read


@dataclass(frozen=True)
class Branches(Entries):
    """The line in `row` supplies these."""

    line: Ints  # by its row
    weight: Floats  # on its demand


@dataclass(frozen=True)
class Chain:
    """Arrays have a value for each line of the shop."""

    own: Sketch
    terms: Terms
    branches: Branches
    service_level: Floats
    step: Ints
    idle: Floats  # what packs and minimum stocks will add to the stock of a supplied line, beyond its needs

    def total(self, start: Ints, end: Ints, rows: Ints) -> "Draw":
        return Draw(self, rows, start, end, from_supply=True)

    def expected(self, start: Ints, end: Ints, rows: Ints) -> Floats:
        return self.moments(rows, start, end, from_supply=True)[:, 0]

    def precedent(self, days: Ints, rows: Ints) -> Precedent:
        reach = np.maximum(days, self.terms.route.reach[rows])
        most, uplift = self.own.best_pace[rows] * np.sqrt(days * reach), self.own.uplift[rows].copy()
        if len(below := self.branches.take(rows)):
            theirs = self.precedent(self.last_day(below, days), below.line)
            most = most + np.bincount(below.row, theirs.most_sold * below.weight, len(rows))
            np.maximum.at(uplift, below.row, theirs.uplift)
        return Precedent(most, uplift)

    def last_day(self, below: Branches, day: Ints) -> Ints:
        """When goods that reach each source on that day can be at the lines that it supplies."""
        timing, day = self.terms.timing.take(below.line), day[below.row]
        return timing.arrival_from(day + self.terms.route.put_away_days) * (day > 0)

    def moments(self, rows: Ints, start: Ints, end: Ints, from_supply: bool) -> Floats:
        """As in a `Sketch`. The window ends with a delivery, and may start `from_supply` too."""
        total = self.own.moments(rows, start, end)
        if len(below := self.branches.take(rows)):
            first = self.last_day(below, start) if from_supply else start[below.row]
            theirs = self.moments(below.line, first, self.last_day(below, end), from_supply)
            total += _added_up(below, theirs, len(rows))
        return total

    def last_covers(self, below: Branches, first: Ints, end: Ints) -> "Draw":
        """Of the supplied lines, in windows from their `first` day to a delivery at the source."""
        last = self.last_day(below, end)
        return Draw(self, below.line, np.maximum(last - self.terms.timing.cover[below.line], first), last, False)


@dataclass
class Draw:
    """One distribution for each window. Its quantiles are worked out when they are first asked for."""

    chain: Chain
    rows: Ints
    start: Ints
    end: Ints
    from_supply: bool
    _curves: Floats | None = None

    def __post_init__(self) -> None:
        self.moments = self.chain.moments(self.rows, self.start, self.end, self.from_supply)
        self.mean, self.variance = self.moments[:, 0], variance_of(self.moments)

    @property
    def extrapolated(self) -> Flags:
        return np.zeros(len(self.rows), bool)

    def quantile(self, levels: Floats) -> Floats:
        return in_steps(read_curves(self.curves, np.asarray(levels)), self.chain.step[self.rows])

    @property
    def curves(self) -> Floats:
        if self._curves is None:
            self._curves = self._work_out_curves()
        return self._curves

    def _work_out_curves(self) -> Floats:
        chain, count = self.chain, len(self.rows)
        if not len(below := chain.branches.take(self.rows)):
            return gamma_curves(self.mean, self.variance)
        first = chain.last_day(below, self.start) if self.from_supply else self.start[below.row]
        covers = chain.last_covers(below, first, self.end)
        each = covers.quantile(ndtr(COARSE) * chain.service_level[below.line, None]) * below.weight[:, None]
        kept = sum_by(below.row, each + (chain.idle[below.line] * (covers.end > covers.start))[:, None], count)
        last = _added_up(below, covers.moments, count)
        # Past a middle tier, the last covers may begin before a window that starts with a delivery.
        kept *= np.minimum(ratio(self.mean, last[:, 0], otherwise=1), 1)[:, None]
        # What the last covers have in common with the days before them stays in the pooled part.
        pooled = (self.mean - last[:, 0]).clip(min=0), (self.variance - variance_of(last)).clip(min=0)
        pooled_curves = gamma_curves(*(self._as_sold(below, first, covers) * pooled))
        paths = np.sort(pooled_curves @ _onto_paths(SCORES, 1 / PATHS) + kept @ _onto_paths(COARSE, GOLDEN), axis=1)
        return (paths @ _between(ndtr(SCORES), (np.arange(PATHS) + 0.5) / PATHS)).clip(min=0)

    def _as_sold(self, below: Branches, first: Ints, covers: "Draw") -> Floats:
        """The factors on the pooled mean and variance. Sales that a store loses never reach its warehouse."""
        chain, count = self.chain, len(self.rows)
        whole = chain.moments(below.line, first, covers.end, self.from_supply)
        own = chain.own.moments(self.rows, self.start, self.end)
        theirs = np.c_[whole[:, 0] * below.weight, variance_of(whole) * below.weight**2]
        total = sum_by(below.row, theirs, count) + np.c_[own[:, 0], variance_of(own)]
        return 1 - ratio(sum_by(below.row, theirs * covers.shares_lost(), count), total).T.clip(0, 1)

    def shares_lost(self) -> Floats:
        """(windows, 2): of the mean and the variance of demand, if each window is a cover that starts at its level."""
        terms, demand = self.chain.terms, self.curves
        sold = np.minimum(demand, self.quantile(self.chain.service_level[self.rows, None]))
        mean, mean_sold = demand @ MASS, sold @ MASS
        kept = ratio(sold**2 @ MASS - mean_sold**2, demand**2 @ MASS - mean**2, otherwise=1)
        # A cover's shortage falls in its last review period; that share levels off where it is large.
        short, reviews = ratio(mean - mean_sold, mean), (self.end - self.start) / terms.timing.review[self.rows]
        lost = np.minimum(short * reviews.clip(min=1), np.sqrt(short.clip(min=0)))
        return np.c_[lost, 1 - kept] * ~terms.objective.backordered[self.rows, None]


def _added_up(below: Branches, moments: Floats, count: int) -> Floats:
    return sum_by(below.row, moments * below.weight[:, None] ** [1, 2, 1], count)


def _onto_paths(scores: Floats, stride: float) -> Floats:
    return _between(ndtri(even_levels(PATHS, stride)), scores)


def _between(wanted: Floats, known: Floats) -> Floats:
    """The matrix that interpolates values at the `known` points to the `wanted` ones."""
    place = np.interp(wanted, known, np.arange(len(known)))
    return (1 - np.abs(np.arange(len(known))[:, None] - place)).clip(min=0)
