"""The sales rows, which are spilled to disk as they stream in."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date
from typing import Self

import numpy as np
import pandas as pd

from restock.core.arrays import Days, Flags, Floats, Ints
from restock.core.calendar import as_days
from restock.core.grids import slices
from restock.core.keys import KEYS, locate
from restock.core.spill import DiskArray

ROW = np.dtype([("series", np.int32), ("day", np.int32), ("quantity", np.float64)])
ROWS_A_PASS = 1_000_000


@dataclass(frozen=True)
class Lines:
    """Sales rows as arrays."""

    series: Ints
    day: Days
    quantity: Floats

    def where(self, keep: Flags | slice) -> Self:
        return type(self)(self.series[keep], self.day[keep], self.quantity[keep])

    def net_by_day(self) -> Self:
        """One row for each series and day, with returns taken off and never below zero."""
        if not (self.quantity < 0).any():
            return self
        net = pd.Series(self.quantity).groupby([self.series, self.day.view(np.int64)], sort=False).sum()
        series, day = (net.index.get_level_values(level).to_numpy() for level in (0, 1))
        return type(self)(series, day.view("datetime64[D]"), net.to_numpy().clip(min=0))


class Sales:
    """The rows before the as-of date, in any order. Only the ids and a few totals stay in memory."""

    def __init__(self, as_of: date | None = None) -> None:
        self._as_of, self._rows = np.datetime64(as_of or date.max, "D"), DiskArray(ROW)
        self._ids: list[dict[str, int]] = [{} for _ in KEYS]
        self._pairs = pd.Index([], np.int64)  # each series' item code, and its location code in the low 32 bits
        self._by_day = pd.DataFrame({"rows": [], "sales": []}, pd.Index([], np.int64))
        self._keys: pd.DataFrame | None = None
        self.largest = 0.0  # of any row, sale or return

    def __len__(self) -> int:
        return len(self._rows)

    def add(self, typed: pd.DataFrame) -> Self:
        days, quantity = as_days(typed.date), typed.quantity.to_numpy()
        day, distinct = pd.factorize(days.view(np.int64))
        counts = {"rows": np.bincount(day), "sales": np.bincount(day, quantity > 0)}
        self._by_day = self._by_day.add(pd.DataFrame(counts, distinct), fill_value=0)
        if not (is_past := days < self._as_of).all():
            typed, days, quantity = typed[is_past], days[is_past], quantity[is_past]
        rows = np.empty(len(typed), ROW)
        rows["series"], rows["day"], rows["quantity"] = self._encode(typed), days.view(np.int64), quantity
        self._rows.append(rows)
        self.largest = max(self.largest, np.abs(quantity).max(initial=0))
        return self

    @property
    def keys(self) -> pd.DataFrame:
        """Each series that has a row."""
        if self._keys is None:
            codes = np.divmod(self._pairs.to_numpy(), 2**32)
            ids = [pd.array(list(each), "str").take(code) for each, code in zip(self._ids, codes, strict=True)]
            self._keys = pd.DataFrame(dict(zip(KEYS, ids, strict=True)))
        return self._keys

    @property
    def days(self) -> Days:
        """Those on which anything sold, in order."""
        days = np.sort(self._by_day.index[self._by_day.sales > 0].to_numpy()).view("datetime64[D]")
        return days[days < self._as_of]

    def rows_from(self, day: date) -> pd.Series:
        """How many rows each date has from this day on, those on or after the as-of date included."""
        rows = self._by_day.rows.set_axis(self._by_day.index.to_numpy().view("datetime64[D]"))
        return rows[rows.index >= pd.Timestamp(day)].astype(np.int64)

    def lines(self, series: pd.DataFrame | None = None) -> Iterator[Lines]:
        """The rows of these series, numbered by their position, in parts. By default, those of `keys`."""
        position = np.arange(len(self._pairs)) if series is None else locate(series, self.keys)
        for part in slices(len(self), ROWS_A_PASS) or [slice(0)]:
            lines = _as_lines(self._rows[part], position)
            yield lines if position.min(initial=0) >= 0 else lines.where(lines.series >= 0)

    def of(self, series: pd.DataFrame, since: np.datetime64 | None = None) -> Lines:
        """The rows of a few series."""
        parts = [part if since is None else part.where(part.day >= since) for part in self.lines(series)]
        return Lines(*(np.concatenate([getattr(part, name) for part in parts]) for name in ROW.names or ()))

    def sold(self, series: pd.DataFrame, first_day: Days, end: np.datetime64) -> Floats:
        """Each series' net sales from its own first day to before `end`."""
        total = np.zeros(len(series))
        for lines in self.lines(series) if (first_day < end).any() else []:
            within = lines.where((lines.day >= first_day[lines.series]) & (lines.day < end))
            total += np.bincount(within.series, within.quantity, len(series))
        return total

    def filtered(self, keep: Callable[[Lines], Flags]) -> Self:
        """`keep` is given the rows in parts, numbered as in `keys`."""
        kept, ids = type(self)(self._as_of.item()), self.keys.astype("category")
        for lines in self.lines():
            kept.add(_as_frame(lines.where(keep(lines)), ids))
        kept._by_day = pd.concat([kept._by_day, self._by_day[self._by_day.index >= self._as_of.astype(np.int64)]])
        return kept

    def frame(self) -> pd.DataFrame:
        """All the rows, where they are known to be few."""
        return _as_frame(self.of(self.keys), self.keys)

    def by_partition(
        self, series: pd.DataFrame, partitions: list[slice], since: np.datetime64 | None = None
    ) -> Callable[[slice], Lines]:
        """Sort each part of the rows by partition, and give a way to read one, numbered from its first series."""
        starts, position = np.array([part.start for part in partitions]), locate(series, self.keys)
        # NumPy sorts 16-bit numbers in linear time.
        partition = (np.searchsorted(starts, position, "right") - 1).astype(np.min_scalar_type(len(starts)))
        ordered, offsets = DiskArray(ROW), []
        for part in slices(len(self), ROWS_A_PASS):
            rows = self._rows[part]
            rows = rows if since is None else rows[rows["day"] >= since.astype(np.int64)]
            own = partition[rows["series"]]
            offsets.append(len(ordered) + np.r_[0, np.bincount(own, minlength=len(starts)).cumsum()])
            ordered.append(rows[np.argsort(own, kind="stable")])

        def read(part: slice) -> Lines:
            number = int(np.searchsorted(starts, part.start))
            runs = [np.arange(*run[number : number + 2]) for run in offsets]
            return _as_lines(ordered[np.concatenate(runs)], position, first=part.start)

        return read

    def _encode(self, typed: pd.DataFrame) -> Ints:
        """Each row's position in `keys`, which grows by the series that are new."""
        pair = np.zeros(len(typed), np.int64)
        for key, known in zip(KEYS, self._ids, strict=True):
            ids = typed[key].astype("category").cat
            codes = np.array([known.setdefault(name, len(known)) for name in ids.categories.tolist()], np.int64)
            pair = (pair << 32) + codes[ids.codes.to_numpy()]
        series = self._pairs.get_indexer(pair)
        if (is_new := series < 0).any():
            number, new = pd.factorize(pair[is_new])
            series[is_new] = len(self._pairs) + number
            self._pairs, self._keys = self._pairs.append(pd.Index(new)), None
        return series


def _as_lines(rows: np.ndarray, position: Ints, first: int = 0) -> Lines:
    return Lines(position[rows["series"]] - first, rows["day"].astype("datetime64[D]"), rows["quantity"].copy())


def _as_frame(lines: Lines, keys: pd.DataFrame) -> pd.DataFrame:
    ids = {key: keys[key].array.take(lines.series) for key in KEYS}
    return pd.DataFrame({"date": lines.day.astype("datetime64[s]"), **ids, "quantity": lines.quantity})
