"""How goods reach the customer: the location that supplies each series, and the parts that each kit is made of."""

from collections.abc import Mapping
from graphlib import CycleError, TopologicalSorter

import numpy as np
import pandas as pd

from restock.core.arrays import Flags
from restock.core.errors import InputError
from restock.core.keys import KEYS, is_among, locate, look_up
from restock.core.limits import MAX_TIERS
from restock.core.spelling import listing, suggestion

DIRECT = "supplier"  # as `supplied_from`: no warehouse comes between


def refuse_loop(links: pd.DataFrame, verb: str, message: str) -> None:
    """`links` has two columns of names, and `message` a place for a loop among them."""
    graph: dict[str, list[str]] = {}
    for name, other in links.itertuples(index=False):
        graph.setdefault(name, []).append(other)
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        raise InputError(message.format(f" {verb} ".join(error.args[1][::-1]))) from None


def check_components(components: pd.DataFrame) -> None:
    if len(repeats := components[components.duplicated([*KEYS, "component_id"])]):
        kit, part = repeats.iloc[0][["item_id", "component_id"]]
        raise InputError(f"components: {kit} lists {part} more than once; keep one row, with the whole quantity")
    refuse_loop(components[["item_id", "component_id"]], "contains", "components: {}; no kit can be a part of itself")


def check_sources(tables: Mapping[str, pd.DataFrame]) -> None:
    """Each `supplied_from` names a known location, and none is supplied from itself by way of others."""
    named = {name: _named(tables[name]) for name in ("locations", "items")}
    for name, rows in named.items():
        lists = [tables[other].location_id for other in ("locations", "sales", "inventory") if other in tables]
        known = [place for place in pd.concat(lists).unique() if place] if len(rows) else []
        if len(wrong := rows[~rows.supplied_from.isin(known)]):
            subject, source = wrong.iloc[0][["item_id" if name == "items" else "location_id", "supplied_from"]]
            raise InputError(
                f"{name}: {subject} is supplied_from {source!r}, which is no location{suggestion(source, known)}; "
                f"give one of {listing(known, 6)}, list it in locations, or write {DIRECT} for direct delivery"
            )
    links = named["locations"][["location_id", "supplied_from"]]
    refuse_loop(links, "is supplied from", "locations: {}; clear supplied_from on the one that buys")


def find_sources(keys: pd.DataFrame, items: pd.DataFrame, locations: pd.DataFrame) -> pd.Series:
    """The location that supplies each series, or the empty string where it buys."""
    usual = _named(locations).set_index("location_id").supplied_from
    source = usual.reindex(keys.location_id, fill_value="").set_axis(keys.index)
    if (items.supplied_from == "").all():
        return source
    stated = look_up(keys, items[[*KEYS, "supplied_from"]], "item_id").supplied_from
    # A row for every location does not turn round the warehouse that it names, nor those that supply that one.
    is_own, above = locate(items[items.supplied_from != ""], keys) >= 0, stated
    while (above != "").any():
        stated = stated.mask((above == keys.location_id) & ~is_own, "")
        above = usual.reindex(above, fill_value="").set_axis(keys.index)
    return source.mask(stated != "", stated).mask(_is_direct(stated), "")


def with_parts_and_sources(
    keys: pd.DataFrame, components: pd.DataFrame, items: pd.DataFrame, locations: pd.DataFrame
) -> pd.DataFrame:
    """These series, the parts of the kits among them, and the same items at every location that supplies them."""
    parts = explode(keys, components)
    tiers = [pd.concat([keys[~is_kit(keys, components)], parts[KEYS]]).drop_duplicates(ignore_index=True)]
    while (is_supplied := (source := find_sources(tiers[-1], items, locations)) != "").any():
        tiers.append(tiers[-1].assign(location_id=source)[is_supplied].drop_duplicates(ignore_index=True))
        if len(tiers) > MAX_TIERS:
            item = tiers[-1].item_id.iat[0]
            links = pd.concat(tiers).query("item_id == @item").drop_duplicates(ignore_index=True)
            links = links.assign(source=find_sources(links, items, locations))[["location_id", "source"]]
            name = item.replace("{", "{{").replace("}", "}}")
            refuse_loop(links, "is supplied from", f"items: for {name}, {{}}; correct supplied_from")
            raise InputError(f"locations: {item} passes through more than {MAX_TIERS} locations; correct supplied_from")
    return pd.concat([keys, *tiers]).drop_duplicates(ignore_index=True) if len(parts) or len(tiers) > 1 else keys


def is_kit(keys: pd.DataFrame, components: pd.DataFrame) -> Flags:
    flags = np.zeros(len(keys), bool)
    flags[_parts(keys, components).row] = True
    return flags


def explode(keys: pd.DataFrame, components: pd.DataFrame) -> pd.DataFrame:
    """For each kit among the series, by its `row`: the keys and the `quantity` of each part that is itself no kit."""
    parts = _parts(keys, components)
    while len(inner := _parts(parts, components)):
        outer = parts.iloc[inner.row]
        inner = inner.assign(row=outer.row.to_numpy(), quantity=inner.quantity * outer.quantity.to_numpy())
        parts = pd.concat([parts[~parts.index.isin(outer.index)], inner])
        parts = parts.groupby(["row", *KEYS], as_index=False).quantity.sum()
    return parts


def _parts(keys: pd.DataFrame, components: pd.DataFrame) -> pd.DataFrame:
    """One step down. A location's own recipe replaces the general one."""
    if components.empty:
        return components.assign(row=np.zeros(0, np.int64))[["row", *KEYS, "quantity"]]
    kits = keys[KEYS].astype("str").assign(row=np.arange(len(keys)))[is_among(keys.item_id, components.item_id)]
    is_general = components.location_id == ""
    local = kits.merge(components[~is_general], on=KEYS)
    general = kits[~kits.row.isin(local.row)].merge(components[is_general].drop(columns="location_id"), on="item_id")
    parts = pd.concat([local, general], ignore_index=True)
    return parts.assign(item_id=parts.component_id)[["row", *KEYS, "quantity"]]


def _named(rows: pd.DataFrame) -> pd.DataFrame:
    return rows[(rows.supplied_from != "") & ~_is_direct(rows.supplied_from)]


def _is_direct(sources: pd.Series) -> pd.Series:
    return sources.str.lower() == DIRECT
