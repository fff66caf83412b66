"""Stock-outs that nobody listed: a regular seller stops dead, and later goes on as before."""

import numpy as np
import pandas as pd

from restock.config.settings import ComputeSettings
from restock.core.arrays import Flags, Floats, Ints
from restock.core.calendar import Calendar
from restock.core.grids import centred_sum, ratio, run_bounds, running_total
from restock.core.parallel import map_in_order
from restock.demand.history import Grid
from restock.demand.selling_seasons import in_season

# In periods. A shorter silence is an ordinary lull, and a longer one is a season or a delisting.
SHORTEST, LONGEST = {"day": 3, "week": 2, "month": 2}, {"day": 42, "week": 8, "month": 2}
AROUND = {"day": 56, "week": 26, "month": 12}  # the periods on each side that show how the series sells
EDGE = {"day": 7, "week": 3, "month": 2}  # those next to the silence, which show whether it stopped dead or faded
LEAST_AT_EDGE = 0.5  # of the rate around
MOST_STRAY_ZEROS = 0.05  # the share of a regular seller's periods without a sale, apart from such silences
MOST_SILENT = 0.4  # with more of its periods in silences, selling in bursts is its way
IMPROBABLE = np.log(10_000)  # high, since every run of zeros in a shop is put to the test
OFTEN, OFTEN_A_YEAR = 3, 1.5  # stock-outs, in all and for each year of history
UNLIKELY = np.log(100)  # after so many, the next is no surprise
TIMES_THE_LONGEST = 1.5  # of its stock-outs; a series that is silent for longer may have died
WEEKS_AROUND, LEAST_ON_A_WEEKDAY = 13, 0.5  # of the share of all days with a sale, for a weekday on which it sells


def mask_unlisted(demand: Grid, series: pd.DataFrame, calendar: Calendar, workers: int = 1) -> None:
    def masked(part: tuple[slice, Floats]) -> tuple[slice, Floats]:
        (rows, values), own = part, series[part[0]]
        on_sale = np.where(in_season(own, calendar)[:, : calendar.now] == 1, values, np.nan)
        suspects = np.flatnonzero(_has_silence(on_sale, calendar))
        is_out = unlisted_stockouts(on_sale[suspects], own.discontinued.to_numpy()[suspects], calendar)
        values[suspects] = np.where(is_out, np.nan, values[suspects])
        return rows, values

    for rows, values in map_in_order(masked, demand.parts(), ComputeSettings(workers=workers)):
        demand[rows] = values


def _has_silence(demand: Floats, calendar: Calendar) -> Flags:
    """A cheap first look: enough zeros, and mostly sales on either side of a sale."""
    sold, is_zero = demand > 0, demand == 0
    stops = (sold[:, :-1] & is_zero[:, 1:]).sum(axis=1)
    return (is_zero.sum(axis=1) >= SHORTEST[calendar.frequency]) & (sold.sum(axis=1) > 2 * stops)


def unlisted_stockouts(demand: Floats, is_discontinued: Flags, calendar: Calendar) -> Flags:
    """The zeros that are taken for stock-outs."""
    frequency = calendar.frequency
    if frequency == "day":
        demand = np.where(_on_idle_weekday(demand), np.nan, demand)
    first, after = run_bounds(~(demand > 0))
    zeros = running_total(demand == 0)
    length = np.take_along_axis(zeros, after, 1) - np.take_along_axis(zeros, np.minimum(first, after), 1)
    is_silent = (demand == 0) & ((length >= SHORTEST[frequency]) | (after == calendar.now))
    row, period = np.nonzero(is_silent)
    _, head, silence = np.unique(row * calendar.now + first[row, period], return_index=True, return_inverse=True)
    cells = row[head], period[head]
    silences = _Silences(demand, is_silent, cells[0], first[cells], after[cells], calendar)
    length, is_open = length[cells], after[cells] == calendar.now

    is_possible = (after[cells] - first[cells] <= LONGEST[frequency]) & silences.is_exception()
    surprise = length * silences.surprise_a_period(is_open) * is_possible
    is_out = (surprise > IMPROBABLE) & ~is_open & ~silences.recurs_yearly()

    # Where a series often runs out, less evidence will do, and a silence that has not ended need not be its end.
    longest, years = np.zeros(len(demand)), (demand >= 0).sum(axis=1) / calendar.year
    np.maximum.at(longest, cells[0][is_out], length[is_out])
    is_prone = np.bincount(cells[0], is_out, len(demand)) >= np.maximum(OFTEN, OFTEN_A_YEAR * years)
    may_end = (length <= TIMES_THE_LONGEST * longest[cells[0]]) & ~is_discontinued[cells[0]]
    is_out |= is_prone[cells[0]] & (surprise > UNLIKELY) & (~is_open | may_end)
    is_silent[row, period] = is_out[silence]
    return is_silent


def _on_idle_weekday(demand: Floats) -> Flags:
    """The zeros of an item that is seldom sold on that day of the week."""
    sold, known = demand > 0, demand >= 0
    usual = ratio(centred_sum(sold, 7 * WEEKS_AROUND), centred_sum(known, 7 * WEEKS_AROUND))
    is_idle = np.zeros(demand.shape, bool)
    for days in (np.s_[:, weekday::7] for weekday in range(7)):
        share = ratio(centred_sum(sold[days], WEEKS_AROUND), centred_sum(known[days], WEEKS_AROUND))
        is_idle[days] = share < LEAST_ON_A_WEEKDAY * usual[days]
    return is_idle & ~sold


class _Silences:
    """Runs of zeros, each from `first` to before `after` in its `row`, and how their series sold outside them."""

    def __init__(
        self, demand: Floats, is_silent: Flags, row: Ints, first: Ints, after: Ints, calendar: Calendar
    ) -> None:
        self.row, self.first, self.after, self.calendar = row, first, after, calendar
        units = np.nan_to_num(demand)
        self.units, self.squares = running_total(units), running_total(units**2)
        self.sales, self.silent = running_total(demand > 0), running_total(is_silent)
        self.trading = running_total((demand >= 0) & ~is_silent)

    def surprise_a_period(self, is_open: Flags) -> Floats:
        """Minus the log of the chance of a zero, by the side that makes it likelier; 0 unless both are regular."""
        before, after = self._side(self.first, -1), self._side(self.after, 1)
        return np.where(is_open, before, np.minimum(before, after))

    def is_exception(self) -> Flags:
        """Whether silences are a small part of the series' year before and year after."""
        span = self.first - self.calendar.year, self.after + self.calendar.year
        silent = self._sum(self.silent, *span)
        return silent <= MOST_SILENT * (silent + self._sum(self.trading, *span))

    def recurs_yearly(self) -> Flags:
        """Whether the series was as quiet at that time of each neighbouring year that is known."""
        years = quiet = np.zeros(len(self.row))
        for shift in (-self.calendar.year, self.calendar.year):
            span = self.first + shift, self.after + shift
            known = self._sum(self.silent, *span) + self._sum(self.trading, *span)
            is_seen = known >= (self.after - self.first) / 2
            years, quiet = years + is_seen, quiet + (is_seen & (self._sum(self.sales, *span) <= known / 2))
        return (years > 0) & (quiet == years)

    def _side(self, edge: Ints, direction: int) -> Floats:
        frequency = self.calendar.frequency
        around, near = (np.sort([edge, edge + direction * span[frequency]], axis=0) for span in (AROUND, EDGE))
        periods = self._sum(self.trading, *around)
        mean = ratio(self._sum(self.units, *around), periods)
        stray = 1 - ratio(self._sum(self.sales, *around), periods)
        is_abrupt = self._sum(self.units, *near) >= LEAST_AT_EDGE * mean * self._sum(self.trading, *near)
        # The chance of a zero in a negative binomial of that mean and variance.
        excess = (ratio(ratio(self._sum(self.squares, *around), periods), mean) - mean - 1).clip(min=1e-6)
        surprise = np.minimum(mean * np.log1p(excess) / excess, -np.log(stray.clip(min=1e-9)))
        return surprise * (is_abrupt & (stray <= MOST_STRAY_ZEROS))

    def _sum(self, totals: Floats, start: Ints, end: Ints) -> Floats:
        start, end = (each.clip(0, self.calendar.now) for each in (start, end))
        return totals[self.row, end] - totals[self.row, start]
