"""Periods without stock, whose demand is unknown."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from restock.core.arrays import Days, Flags, Floats, Ints
from restock.core.calendar import DAYS_A_PERIOD, Calendar, as_days
from restock.core.grids import ratio, run_bounds, running_total
from restock.core.keys import KEYS, locate, spread
from restock.core.records import Entries
from restock.sources.inputs import Inputs
from restock.sources.sales import Lines
from restock.sources.stock import usable

IMPROBABLE = np.log(100)  # an empty shelf is evidence already, so the zeros need not be very unlikely
LONGEST_INFERRED_DAYS = 120  # an item that nobody has reordered for so long is taken to be delisted
TIMES_ITS_RECORD = 3  # so is one that has been gone far longer than it was on sale
RATE_PERIODS = {"day": 91, "week": 26, "month": 12}


SeriesDays = tuple[Ints, Days]


@dataclass(frozen=True)
class Spells(Entries):
    """Unbroken days, both ends included."""

    first: Days
    last: Days

    @classmethod
    def within(cls, row: Ints, first: Days, last: Days, calendar: Calendar) -> Self:
        """Cut to the history, and put in order."""
        spells = cls(row, np.maximum(first, calendar.edges[0]), np.minimum(last, calendar.edges[calendar.now] - 1))
        spells = spells.where((row >= 0) & (spells.first <= spells.last))
        return spells.where(np.argsort(spells.row, kind="stable"))

    @classmethod
    def listed(cls, stockouts: pd.DataFrame, series: pd.DataFrame, calendar: Calendar) -> Self:
        lines, positions = spread(series, stockouts)
        days = as_days(stockouts.date)[lines]
        return cls.within(positions, days, days, calendar)

    @classmethod
    def seen(cls, spells: pd.DataFrame, series: pd.DataFrame, calendar: Calendar) -> Self:
        """From rows of `restock_empty_spells`."""
        first, last = (np.array(spells[name], "datetime64[D]") for name in ("first_day", "last_day"))
        return cls.within(locate(series, spells), first, last, calendar)

    def days(self, rows: slice) -> SeriesDays:
        """The distinct days of these series, which are numbered from the first."""
        own = self.take(np.arange(rows.start, rows.stop))
        spell = np.repeat(np.arange(len(own)), (own.last - own.first).astype(np.int64) + 1)
        keys = pd.unique(
            _keys(own.row[spell], own.first[spell] + (np.arange(len(spell)) - np.searchsorted(spell, spell)))
        )
        return keys % 2**32, (keys >> 32).view("datetime64[D]")


@dataclass(frozen=True)
class Stockouts:
    """A shop's stock-outs. The methods work on one partition."""

    listed: Spells
    seen: Spells  # by earlier runs, in the morning
    is_empty_now: Flags
    calendar: Calendar
    is_daily: bool  # the sales are, whatever the calendar's periods

    @classmethod
    def of(cls, inputs: Inputs, series: pd.DataFrame, calendar: Calendar, is_daily: bool) -> Self:
        is_empty = np.zeros(len(series), bool)
        if inputs.inventory is not None:
            is_empty[locate(series, inputs.inventory.loc[usable(inputs.inventory) <= 0, KEYS])] = True
        listed, seen = (
            Spells.listed(inputs.stockouts, series, calendar),
            Spells.seen(inputs.empty_spells, series, calendar),
        )
        return cls(listed, seen, is_empty & ~series.is_kit.to_numpy(), calendar, is_daily)

    def days_out(self, rows: slice, lines: Lines) -> SeriesDays:
        """A shelf that was empty in the morning and sold that day had a delivery."""
        listed, seen = self.listed.days(rows), self.seen.days(rows)
        if not (self.is_daily and len(seen[0])):
            return listed
        near = lines.where(np.isin(lines.series, seen[0]) & (lines.day >= seen[1].min()) & (lines.quantity > 0))
        new = ~_among(*seen, (near.series, near.day)) & ~_among(*seen, listed)
        return np.r_[listed[0], seen[0][new]], np.r_[listed[1], seen[1][new]]

    def in_stock(self, lines: Lines, out: SeriesDays) -> Lines:
        return lines.where(~_among(lines.series, lines.day, out)) if self._is_by_share and len(out[0]) else lines

    def mask_known(self, demand: Floats, out: SeriesDays) -> None:
        """A week or month is scaled up for the days that it lacks. With over half of them missing it is unknown."""
        calendar = self.calendar
        cells, days_out = np.unique(out[0] * calendar.now + calendar.period_of(out[1]), return_counts=True)
        rows, periods = np.divmod(cells, calendar.now)
        in_stock = (1 - days_out / calendar.lengths[periods]) * self._is_by_share
        demand[rows, periods] /= np.where(in_stock >= 0.5, in_stock, np.nan)

    def mask_inferred(self, demand: Floats, rows: slice) -> None:
        """Mark unknown each improbable run of zeros in which, or right after which, the shelf was seen empty."""
        seen, (series, days) = np.zeros(demand.shape, bool), self.seen.days(rows)
        seen[series, self.calendar.period_of(days)] = True
        seen[:, -1] |= self.is_empty_now[rows]
        suspects = np.flatnonzero(seen.any(axis=1))
        values = demand[suspects]
        demand[suspects] = np.where(improbable_zeros(values, seen[suspects], self.calendar), np.nan, values)

    @property
    def _is_by_share(self) -> bool:
        return self.is_daily and self.calendar.frequency != "day"


def silence_surprise(sales: Floats | Ints, watched: Floats | Ints, length: Ints) -> Floats:
    """Minus the log of the chance of no sale in `length` periods, from `sales` in `watched` ones (gamma-Poisson)."""
    return np.multiply(sales, np.log1p(ratio(-np.log1p(-ratio(sales, watched)) * length, sales)))


def improbable_zeros(demand: Floats, seen: Flags, calendar: Calendar) -> Flags:
    """The runs of zeros that the sales before them make improbable, and that hold a period which is `seen`."""
    sold = demand > 0
    first, after = run_bounds(~sold)
    sales, known, sightings = (running_total(flags) for flags in (sold, ~np.isnan(demand), seen))

    def count(totals: Floats, start: Ints, end: Ints) -> Floats:
        start, end = start.clip(0, calendar.now), end.clip(0, calendar.now)
        return np.take_along_axis(totals, end, 1) - np.take_along_axis(totals, start, 1)

    earlier = first - RATE_PERIODS[calendar.frequency]
    # The sale just before the run is there by definition, so it is no evidence of the rate.
    evidence, watched = (count(sales, earlier, first) - 1).clip(min=0), count(known, earlier, first)
    share, length = ratio(evidence, watched), after - first
    last_year = first - calendar.year, after - calendar.year
    # A seasonal item that was as quiet a year ago is out of season, not out of stock.
    out_of_season = (count(known, *last_year) > length / 2) & (count(sales, *last_year) < share * length / 4)
    is_short = length <= np.minimum(
        LONGEST_INFERRED_DAYS / DAYS_A_PERIOD[calendar.frequency], TIMES_ITS_RECORD * watched
    )
    is_improbable = silence_surprise(evidence, watched, length) > IMPROBABLE
    return ~sold & is_improbable & is_short & ~out_of_season & (count(sightings, first, after) > 0)


def _among(positions: Ints, days: Days, others: SeriesDays) -> Flags:
    return pd.Index(_keys(positions, days)).isin(_keys(*others))


def _keys(positions: Ints, days: Days) -> Ints:
    return (days.view(np.int64) << 32) + positions
