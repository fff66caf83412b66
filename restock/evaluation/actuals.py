"""What each series sold in the latest periods, as recorded, and the days on which it had no stock."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from restock.core.arrays import Flags, Floats, Ints, Rows
from restock.core.calendar import Calendar
from restock.core.grids import run_bounds, running_total
from restock.core.spill import DiskArray
from restock.demand.history import History
from restock.demand.stockouts import Stockouts
from restock.demand.totals import MAX_DECIMALS, add_up, grain_of
from restock.forecasting.draws import derive, series_keys
from restock.sources.inputs import Inputs
from restock.sources.sales import Lines

CELL = np.dtype([("sold", np.float32), ("sold_while_out", np.float32), ("days_out", np.uint8)])
CHECKSUM = np.dtype("<u4")


@dataclass(frozen=True)
class Actuals:
    series: pd.DataFrame
    price: Floats
    calendar: Calendar  # which starts with the first of these periods
    cells: DiskArray  # (periods, series)

    @classmethod
    def since(cls, first: int, inputs: Inputs, history: History, price: Floats) -> Self:
        """From that period of the history on."""
        calendar, days = history.calendar.starting_at(first), inputs.sales.days
        is_daily = grain_of(days[days >= history.calendar.edges[0]], calendar.frequency) == "day"
        stockouts = Stockouts.of(inputs, history.series, calendar, is_daily)
        read = inputs.sales.by_partition(history.series, history.partitions, since=calendar.edges[0])
        cells = DiskArray(CELL, len(history.series))
        for _ in range(calendar.now):
            cells.append(np.zeros((1, len(history.series)), CELL))
        for rows in history.partitions:
            is_open = history.opening[history.location[rows], first : history.calendar.now] > 0
            own = _cells(read(rows), stockouts, rows, np.isnan(history.demand[rows, first:]) & is_open)
            own["days_out"][~history.series.on_sale.to_numpy()[rows]] = 0  # no customer has missed it
            cells[:, rows] = own.T
        return cls(history.series, price, calendar, cells)

    def beside(self, period: int, rows: Ints, mean: Floats) -> dict[str, np.ndarray]:
        """The columns of `restock_outcomes` that follow the sales, for these series and their forecast means."""
        cells = self.cells[period][rows]
        expected = mean * cells["days_out"] / self.calendar.lengths[period]
        lost = (expected - cells["sold_while_out"]).clip(min=0) * ~self.series.discontinued.to_numpy()[rows]
        sold = cells["sold"].astype(np.float64).round(MAX_DECIMALS)
        return {"sold": sold, "in_stock": cells["days_out"] == 0, "lost": lost.round(MAX_DECIMALS)}

    def buckets(self, count: int, rows: Rows = slice(None)) -> Ints:
        """Each series' bucket among so many. It is the same on any night, and at all locations."""
        return (self._keys[1][rows] % np.uint64(count)).astype(np.int64)

    def checksums(self, period: int, count: int) -> Ints:
        """For each bucket. A series that sold nothing from a full shelf adds nothing, so series may come and go."""
        cells = self.cells[period]
        rows = np.flatnonzero((cells["sold"] > 0) | (cells["days_out"] > 0))
        figures = (cells["sold"][rows].view(np.uint32).astype(np.uint64) << np.uint64(8)) + cells["days_out"][rows]
        sums = np.zeros(count, CHECKSUM)
        np.add.at(sums, self.buckets(count, rows), derive(self._keys[0][rows], figures).astype(CHECKSUM))
        return sums

    @cached_property
    def _keys(self) -> tuple[Ints, Ints]:
        """Of each series, and of its item."""
        return series_keys(self.series), series_keys(self.series[["item_id"]].assign(location_id=""))


def _cells(lines: Lines, stockouts: Stockouts, rows: slice, is_unknown: Flags) -> np.ndarray:
    calendar, cells = stockouts.calendar, np.zeros(is_unknown.shape, CELL)
    sold, out = add_up(lines, len(cells), calendar)[0], stockouts.days_out(rows, lines)
    days_out = np.zeros(sold.shape, np.int64)
    np.add.at(days_out, (out[0], calendar.period_of(out[1])), 1)
    lengths = calendar.lengths[: calendar.now]
    if not stockouts.is_daily:  # a total does not say on which days it was sold
        days_out = (days_out > 0) * lengths
    is_empty = days_out > 0
    is_empty[:, -1] |= stockouts.is_empty_now[rows]
    days_out = np.where(is_unknown & _is_silent_around(sold, is_empty), lengths, days_out)
    cells["sold"], cells["days_out"] = sold, days_out
    cells["sold_while_out"] = np.where(days_out == lengths, sold, 0)
    if len(others := np.flatnonzero(((days_out > 0) & (days_out < lengths)).any(axis=1))):
        in_stock = add_up(stockouts.in_stock(lines, out), len(cells), calendar)[0]
        cells["sold_while_out"][others] = (sold - in_stock)[others]
    return cells


def _is_silent_around(sold: Floats, is_empty: Flags) -> Flags:
    """The runs without a sale in which the shelf was seen empty. A missed night does not end a stock-out."""
    silent, rows = np.zeros(sold.shape, bool), np.flatnonzero(is_empty.any(axis=1))
    sightings, (first, after) = running_total(is_empty[rows]), run_bounds(sold[rows] == 0)
    seen = np.take_along_axis(sightings, after, 1) > np.take_along_axis(sightings, first, 1)
    silent[rows] = seen & (sold[rows] == 0)
    return silent
