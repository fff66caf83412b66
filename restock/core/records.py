"""Typed records of arrays. All the fields of one are in the same order of series, and are cut and joined together."""

from collections import namedtuple
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from functools import cache
from itertools import repeat
from typing import Any, Self

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from restock.core.arrays import Flags, Floats, Ints, Rows

Texts = ExtensionArray  # Arrow's strings take a tenth of the room of Python's


@dataclass(frozen=True)
class Entries:
    """Any number of entries for each series, in the order of `row`."""

    row: Ints

    def __len__(self) -> int:
        return len(self.row)

    @classmethod
    def none(cls) -> Self:
        return cls(*(np.zeros(0, np.int64 if field.type is Ints else float) for field in fields(cls)))

    def where(self, keep: Flags | Rows) -> Self:
        return type(self)(*(getattr(self, field.name)[keep] for field in fields(self)))

    def take(self, rows: Ints) -> Self:
        """The entries of these series, which may repeat, numbered anew."""
        if not len(self):
            return self
        first, after = np.searchsorted(self.row, rows, "left"), np.searchsorted(self.row, rows, "right")
        row = np.repeat(np.arange(len(rows)), after - first)
        return replace(self.where(first[row] + np.arange(len(row)) - np.searchsorted(row, row)), row=row)

    @classmethod
    def concat(cls, parts: Sequence[Self], counts: Sequence[int]) -> Self:
        """`counts` are the parts' numbers of series."""
        moved = [
            replace(part, row=part.row + first) for part, first in zip(parts, np.cumsum([0, *counts]), strict=False)
        ]
        return cls(*(np.concatenate([getattr(part, field.name) for part in moved]) for field in fields(cls)))


@dataclass(frozen=True)
class Dated(Entries):
    """Quantities by series and then by day, where the as-of date is day 0."""

    day: Ints
    quantity: Floats

    @classmethod
    def added_up(cls, row: Ints, day: Ints, quantity: Floats) -> Self:
        """From entries in any order."""
        sums = pd.Series(quantity, dtype=float).groupby([row, day]).sum()
        row, day = (sums.index.get_level_values(level).to_numpy(np.int64) for level in (0, 1))
        return cls(row, day, sums.to_numpy())

    def totals(self, count: int, keep: Flags | bool = True) -> Floats:
        return np.bincount(self.row, self.quantity * keep, count).astype(float)


@dataclass(frozen=True)
class Record:
    """A field is an array with a value for each series, a `Record`, or `Entries`. Any other is the same for all."""

    def __len__(self) -> int:
        return len(getattr(self, fields(self)[0].name))

    @classmethod
    def unknown(cls, count: int) -> Self:
        """NaN, false, and no entries."""
        blanks = {Floats: np.full(count, np.nan), Flags: np.zeros(count, bool)}
        kinds: list[Any] = [field.type for field in fields(cls)]
        return cls(*(blanks[kind] if kind in blanks else kind.none() for kind in kinds))

    def take(self, rows: Rows) -> Self:
        """Some of the series, which may repeat."""
        positions = np.arange(*rows.indices(len(self))) if isinstance(rows, slice) else rows

        def taken(value: Any) -> Any:
            if isinstance(value, Entries):
                return value.take(positions)
            if isinstance(value, Record):
                return value.take(rows)
            return value[rows] if isinstance(value, np.ndarray | Texts) else value

        return type(self)(*(taken(getattr(self, field.name)) for field in fields(self)))

    @classmethod
    def concat(cls, parts: Sequence[Self]) -> Self:
        """Of records without text."""

        def joined(values: list[Any]) -> Any:
            if values[0] is None:
                return None
            if isinstance(values[0], Entries):
                return values[0].concat(values, [len(part) for part in parts])
            return values[0].concat(values) if isinstance(values[0], Record) else np.concatenate(values)

        return cls(*(joined([getattr(part, field.name) for part in parts]) for field in fields(cls)))

    def lines(self) -> Iterator[Any]:
        """Each series as nested named tuples of plain values, which Python reads far quicker than arrays."""
        columns = {}
        for field in fields(self):
            value = getattr(self, field.name)
            if isinstance(value, Record):
                columns[field.name] = value.lines()
            elif isinstance(value, Texts) or (isinstance(value, np.ndarray) and value.ndim == 1):
                columns[field.name] = iter(np.asarray(value).tolist())
        if not columns:
            return repeat((), len(self))
        return map(_line_type(tuple(columns))._make, zip(*columns.values(), strict=True))


@cache
def _line_type(names: tuple[str, ...]) -> Any:
    return namedtuple("Line", names)
