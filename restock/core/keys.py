"""A series is an item at a location. These find the rows of a table that speak of each."""

import numpy as np
import pandas as pd

from restock.core.arrays import Flags, Ints

TEXT = pd.StringDtype(na_value=np.nan)  # "str" in pandas 3; before it, "str" turns a missing value into "nan"
KEYS = ["item_id", "location_id"]


def is_among(ids: pd.Series | pd.Index, others: pd.Series | pd.Index) -> Flags:
    """As `isin`, which goes through the others one by one in Python where they are Arrow's strings."""
    return pd.Index(others.unique()).get_indexer(ids) >= 0


def look_up(series: pd.DataFrame, table: pd.DataFrame, key: str) -> pd.DataFrame:
    """Each series' values of the table's other columns: from the row for its location, else from the general row."""
    keys, is_general = [key, "location_id"], (table.location_id == "").to_numpy()
    lines = table[keys].assign(line=np.arange(len(table)))
    places = [
        series[on].merge(lines.loc[kind, [*on, "line"]], how="left", on=on).line.fillna(-1).to_numpy(np.int64)
        for on, kind in [(keys, ~is_general), ([key], is_general)]
        if kind.any()
    ] or [np.full(len(series), -1)]
    values = {}
    for name in table.columns.drop(keys):
        column, is_flag = table[name], pd.api.types.is_bool_dtype(table[name])
        blank = False if is_flag else "" if pd.api.types.is_string_dtype(column) else None
        given = column.astype(TEXT).fillna("").array if blank == "" else column.array
        found, *anywhere = (pd.Series(given.take(at, allow_fill=True, fill_value=blank), series.index) for at in places)
        values[name] = found.mask(found.isna() if blank is None else found == blank, *anywhere) if anywhere else found
    return pd.DataFrame(values, copy=False)


def locate(series: pd.DataFrame, table: pd.DataFrame) -> Ints:
    """The position in `series` of each row's item and location, or -1."""
    wanted, own = np.zeros(len(table), np.int64), np.zeros(len(series), np.int64)
    for key in KEYS:
        codes, names = pd.factorize(series[key])
        column = table[key].astype("category").cat
        wanted *= len(names) + 1
        wanted += (names.get_indexer(column.categories) + 1)[column.codes.to_numpy()]
        own = own * (len(names) + 1) + codes + 1
    return pd.Index(own).get_indexer(wanted).astype(np.int32)


def spread(series: pd.DataFrame, table: pd.DataFrame) -> tuple[Ints, Ints]:
    """Pairs of (row of the table, position in `series`); a row without a location pairs with every location."""
    is_general = (table.location_id == "").to_numpy()
    own = np.where(is_general, -1, locate(series, table))
    general = pd.DataFrame({"item_id": table.item_id[is_general].astype("str"), "row": np.flatnonzero(is_general)})
    pairs = general.merge(series[["item_id"]].assign(position=np.arange(len(series))), on="item_id")
    return np.r_[pairs.row.to_numpy(), np.flatnonzero(own >= 0)], np.r_[pairs.position.to_numpy(), own[own >= 0]]


def distinct_keys(table: pd.DataFrame) -> pd.DataFrame:
    items, locations = (table[key].astype("category").cat for key in KEYS)
    width = max(len(locations.categories), 1)
    pairs = pd.unique(items.codes.to_numpy().astype(np.int64) * width + locations.codes.to_numpy())
    keys = {"item_id": items.categories[pairs // width], "location_id": locations.categories[pairs % width]}
    return pd.DataFrame(keys).astype("str")
