"""Which series a shop has, and how they are cut into partitions."""

import numpy as np
import pandas as pd

from restock.core.arrays import Ints
from restock.core.calendar import Calendar
from restock.core.errors import InputError
from restock.core.grids import linked_groups
from restock.core.keys import KEYS, distinct_keys, is_among, look_up
from restock.core.limits import MAX_SERIES
from restock.demand.openings import new_locations, with_assortments, with_openings, with_usual_models
from restock.sources.inputs import Inputs
from restock.sources.network import find_sources, is_kit, with_parts_and_sources

# A partition's working arrays take about 200 bytes a cell. A small shop is still cut, to keep the workers busy.
CELLS_A_PARTITION, LARGEST_PARTITION = 600_000, 2000
FEWEST_PARTITIONS, SMALLEST_PARTITION = 4, 200


def list_series(inputs: Inputs) -> pd.DataFrame:
    """Every item at every location where it is sold, stocked or listed, with the columns of `items` and its `family`.

    A family is an item at all its locations, with all that it replaces or is replaced by. The order is that of the
    families, and then of the ids. A new location also has the items of the one that it is like, a
    kit's location has its parts, and a warehouse has the items of all that it supplies.
    """
    listed = inputs.items[KEYS]
    tables = [listed[listed.location_id != ""], inputs.inventory]
    series = pd.concat([inputs.sales.keys, *(distinct_keys(table) for table in tables if table is not None)])
    series = series.drop_duplicates()
    new = with_usual_models(new_locations(inputs), series, inputs)
    series = with_assortments(series, new)
    selling = inputs.sales.keys.location_id.unique()
    # An item that has only reached a warehouse so far is meant for the stores.
    warehouses = {*inputs.locations.supplied_from, *inputs.items.supplied_from.unique()} - {""}
    in_stores = series[~series.location_id.isin(warehouses) | series.location_id.isin(selling)]
    is_placed = is_among(listed.item_id, in_stores.item_id) | is_among(listed.item_id, inputs.components.component_id)
    unplaced = listed.loc[~is_placed, ["item_id"]].drop_duplicates()
    locations = pd.DataFrame({"location_id": in_stores.location_id.unique() if len(series) else [""]})
    _refuse_too_many(len(series) + len(unplaced) * len(locations))
    series = pd.concat([series, unplaced.merge(locations, how="cross")]).drop_duplicates(ignore_index=True)
    series = with_parts_and_sources(series, inputs.components, inputs.items, inputs.locations)
    _refuse_too_many(len(series))
    series = series.sort_values(KEYS, ignore_index=True)
    series = series.assign(family=_families(series.item_id, inputs.items)).sort_values("family", kind="stable")
    series = series.reset_index(drop=True)
    kits = is_kit(series, inputs.components)
    sources = find_sources(series, inputs.items, inputs.locations).mask(kits, "")
    series = series.join(look_up(series, inputs.items, "item_id")).assign(is_kit=kits, source_location_id=sources)
    return with_openings(series, inputs.locations, new)


def _refuse_too_many(count: int) -> None:
    if count > MAX_SERIES:
        raise InputError(
            f"the inputs hold {count:,} series, and a run takes at most {MAX_SERIES:,}; "
            "check that item_id and location_id are mapped to the right columns, or split the shop by location"
        )


def partition_size(calendar: Calendar) -> int:
    return min(CELLS_A_PARTITION // len(calendar), LARGEST_PARTITION)


def cut_partitions(series: pd.DataFrame, calendar: Calendar) -> list[slice]:
    """Of whole families."""
    family, count = series.family.to_numpy(), len(series)
    size = min(partition_size(calendar), max(-(-count // FEWEST_PARTITIONS), SMALLEST_PARTITION))
    starts = np.unique(np.searchsorted(family, family[::size])).tolist()
    return [slice(start, end) for start, end in zip(starts, [*starts[1:], count], strict=True)]


def _families(item_ids: pd.Series, items: pd.DataFrame) -> Ints:
    """Numbered in the order of their first items."""
    item, names = pd.factorize(item_ids)
    heirs = items[items.replaces != ""]
    links = np.array([names.get_indexer(heirs.item_id), names.get_indexer(heirs.replaces)])
    first, second = links[:, (links >= 0).all(axis=0)]
    return linked_groups(first, second, len(names))[item]
