"""Ids in the types that the caller gave them, so that results join with the caller's own tables."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

import pandas as pd

from restock.sources.conversion import as_text
from restock.sources.frames import find_columns

# The input column whose type each column of a result has.
KINDS = {name: name for name in ("item_id", "location_id", "supplier_id", "category")}
KINDS["source_location_id"] = "location_id"


@dataclass(frozen=True)
class Ids:
    given: dict[str, list[pd.Series]]  # of each kind, the distinct values in each table; the first sets the type

    @classmethod
    def of(cls, tables: Mapping[str, pd.DataFrame]) -> "Ids":
        given: dict[str, list[pd.Series]] = {}
        for name, frame in tables.items():
            for ours, values in find_columns(name, frame).items():
                if ours in KINDS:
                    given.setdefault(KINDS[ours], []).append(values.drop_duplicates())
        return cls(given)

    def restore(self, rows: pd.DataFrame) -> pd.DataFrame:
        ids = {name: self._as_given(rows[name], self.given.get(kind)) for name, kind in KINDS.items() if name in rows}
        return rows.assign(**ids).reset_index(drop=True)

    @staticmethod
    def _as_given(texts: pd.Series, given: list[pd.Series] | None) -> pd.Series:
        if not given:
            return texts.astype("str")
        codes, names = pd.factorize(texts)
        originals = {text: value for each in given[::-1] for text, value in zip(as_text(each), each, strict=True)}
        blank = "" if pd.api.types.is_string_dtype(given[0].dropna()) else None
        values = pd.Series([originals.get(name, name or blank) for name in names], dtype=object)
        with suppress(TypeError, ValueError, OverflowError):  # some table has ids that the first one's type cannot hold
            typed = values.astype(_with_room(given[0], values))
            values = typed if as_text(typed).tolist() == names.tolist() else values
        return values.take(codes).set_axis(texts.index)


def _with_room(first: pd.Series, values: pd.Series) -> object:
    """The type of `first`, with more categories or with gaps where the values need them."""
    if isinstance(first.dtype, pd.CategoricalDtype):
        return first.cat.add_categories(values[values.notna() & ~values.isin(first.cat.categories)].tolist()).dtype
    return first.convert_dtypes().dtype if first.dtype.kind in "iu" and values.isna().any() else first.dtype
