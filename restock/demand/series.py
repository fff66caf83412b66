"""Which series a shop has, and which rows of a table speak of each."""

import numpy as np
import pandas as pd

from restock.arrays import Ints
from restock.errors import InputError
from restock.inputs.tables import Inputs
from restock.limits import MAX_SERIES

KEYS = ["item_id", "location_id"]


def list_series(inputs: Inputs) -> pd.DataFrame:
    """Every item at every location where it is sold, stocked or listed, in order, with the columns of `items`."""
    listed = inputs.items[KEYS]
    tables = [inputs.sales, listed[listed.location_id != ""], inputs.inventory]
    series = pd.concat([_distinct_keys(table) for table in tables if table is not None]).drop_duplicates()
    unplaced = listed.loc[~listed.item_id.isin(series.item_id), ["item_id"]]
    locations = pd.DataFrame({"location_id": series.location_id.unique() if len(series) else [""]})
    if (count := len(series) + len(unplaced) * len(locations)) > MAX_SERIES:
        raise InputError(
            f"the inputs hold {count:,} series, and a run takes at most {MAX_SERIES:,}; "
            "check that item_id and location_id are mapped to the right columns, or split the shop by location"
        )
    series = pd.concat([series, unplaced.merge(locations, how="cross")]).sort_values(KEYS, ignore_index=True)
    return series.join(look_up(series, inputs.items, "item_id"))


def look_up(series: pd.DataFrame, table: pd.DataFrame, key: str) -> pd.DataFrame:
    """Each series' values of the table's other columns: from the row for its location, else from the general row."""
    keys = [key, "location_id"]
    here = series[keys].merge(table, how="left", on=keys)
    anywhere = series[[key]].merge(table[table.location_id == ""], how="left", on=key)
    values = {}
    for name in table.columns.drop(keys):
        if pd.api.types.is_bool_dtype(table[name]):
            values[name] = here[name].eq(True) | anywhere[name].eq(True)
        elif pd.api.types.is_string_dtype(table[name]):
            values[name] = here[name].replace("", np.nan).fillna(anywhere[name]).fillna("").astype("str")
        else:
            values[name] = here[name].fillna(anywhere[name])
    return pd.DataFrame(values).set_axis(series.index)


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


def _distinct_keys(table: pd.DataFrame) -> pd.DataFrame:
    items, locations = (table[key].astype("category").cat for key in KEYS)
    width = max(len(locations.categories), 1)
    pairs = pd.unique(items.codes.to_numpy().astype(np.int64) * width + locations.codes.to_numpy())
    keys = {"item_id": items.categories[pairs // width], "location_id": locations.categories[pairs % width]}
    return pd.DataFrame(keys).astype("str")
