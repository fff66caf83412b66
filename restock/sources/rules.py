"""What must hold across the rows of a table and between tables, where a slip would end in a wrong order."""

from collections.abc import Mapping
from datetime import date
from functools import cache
from itertools import permutations
from typing import Any

import numpy as np
import pandas as pd

from restock.core.alerts import Alert
from restock.core.errors import InputError
from restock.core.keys import KEYS, TEXT, is_among
from restock.core.spelling import listing, suggestion
from restock.core.tables import TABLES
from restock.sources.conversion import Converter
from restock.sources.inputs import Inputs, label
from restock.sources.network import check_components, check_sources, refuse_loop
from restock.sources.sales import Sales
from restock.sources.slips import screen_prices, screen_sales
from restock.sources.stock import add_up, by_series, dated_lots, tidy_stock
from restock.sources.vendors import choose_suppliers, spread_general_rows

STOCK_TABLES = ("inventory", "open_orders")


def tidy(name: str, rows: pd.DataFrame, as_of: date | None) -> pd.DataFrame:
    """The typed rows of one table, checked against each other, and with one row a key where that is promised."""
    if name == "stockouts" and as_of:
        is_past = rows.date.to_numpy() < np.datetime64(as_of, "s")
        rows = rows if is_past.all() else rows[is_past]
    elif name == "items":
        rows = _merge_repeats(name, spread_general_rows(rows), [*KEYS, "supplier_id"])
        _check_seasons(rows)
    elif name == "locations":
        rows = _merge_repeats(name, rows, ["location_id"])
        message = "locations: {}; clear like on the oldest of these locations"
        refuse_loop(rows[["location_id", "like"]], "is like", message)
    elif name == "components":
        check_components(rows)
    elif name == "suppliers":
        rows = _merge_repeats(name, rows, ["supplier_id", "location_id"])
    elif name == "inventory":
        rows = tidy_stock(rows, as_of)
    elif name in ("promotions", "overrides"):
        rows = _with_a_subject(rows) if name == "overrides" else rows
        _check_order(name, rows, "start_date", "end_date")
    if name == "overrides":
        _check_order(name, rows, "min_stock", "max_stock")
    return rows.reset_index(drop=True)


def assemble(
    tables: Mapping[str, pd.DataFrame],
    sales: Sales,
    converters: list[Converter],
    found: dict[str, list[str]],
    as_of: date,
) -> Inputs:
    """The tidied tables as one whole, with an empty one for each that the shop may do without."""
    sales, slips = screen_sales(sales)
    tables = {**tables, "sales": sales.keys}  # the rules between tables need only the ids
    whole = {name: empty(name) for name in TABLES if name not in tables and name not in STOCK_TABLES} | dict(tables)
    for converter in converters:
        converter.losses.refuse_bulk(converter.table)
    _align_locations(whole)
    whole["items"], alerts = choose_suppliers(whole["items"])
    for name in STOCK_TABLES:
        if name in whole:
            _refuse_misspelt_ids(name, whole)
    alerts += _check_component_ids(whole)
    check_sources(whole)
    if (lots := whole.get("inventory")) is not None:
        whole |= {"inventory": by_series(lots), "lots": dated_lots(lots)}
    alerts += [
        Alert("warning", "skipped_rows", f"{converter.table}: {remark}")
        for converter in converters
        for remark in converter.losses.remarks()
    ]
    whole["prices"], mispriced = screen_prices(whole["prices"], pd.Timestamp(as_of))
    parts: dict[str, Any] = dict.fromkeys(STOCK_TABLES) | whole | {"sales": sales}
    return Inputs(**parts, alerts=alerts + slips + mispriced, found=found)


def empty(name: str) -> pd.DataFrame:
    return _without_rows(name).copy()


@cache
def _without_rows(name: str) -> pd.DataFrame:
    return Converter(name).convert(pd.DataFrame())


def used(ids: pd.Series) -> pd.Index:
    """The distinct ids that rows have."""
    return pd.Index(ids.unique(), dtype="str")


def has_values(column: pd.Series) -> bool:
    if column.dtype.kind == "O":
        return bool((column != "").any())
    return bool((column if column.dtype == bool else column.notna()).any())


def lookalike(ids: pd.Index) -> pd.Index:
    """Ids without what a spreadsheet or a typist changes: case, odd spaces, leading zeros and a final .0."""
    return ids.str.replace("\xa0", " ").str.strip().str.lower().str.lstrip("'0").str.removesuffix(".0")


def _with_a_subject(overrides: pd.DataFrame) -> pd.DataFrame:
    """A row that names nothing is a note or a total, unless no row names anything."""
    is_named = (overrides[["item_id", "category", "supplier_id"]] != "").any(axis=1)
    if len(overrides) and not is_named.any():
        raise InputError(
            "overrides: no row has an item_id, a category or a supplier_id; map one under inputs.overrides.columns"
        )
    return overrides[is_named]


def _check_order(name: str, rows: pd.DataFrame, first: str, last: str) -> None:
    if len(wrong := rows[rows[first] > rows[last]]):
        row = wrong.iloc[0]
        low, high = (str(row[column]).removesuffix(" 00:00:00") for column in (first, last))
        raise InputError(f"{name}: {label(row)} has {first} {low} and {last} {high}; {last} must not be the lesser")


def _check_seasons(items: pd.DataFrame) -> None:
    for given, lacking in permutations(["season_start", "season_end"]):
        if len(wrong := items[(items[given] != "") & (items[lacking] == "")]):
            row = wrong.iloc[0]
            raise InputError(
                f"items: {label(row)} has {given} {row[given]} and no {lacking}; "
                "give both, or neither if it sells all year"
            )


def _merge_repeats(name: str, rows: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """Repeated rows may fill each other's blanks, but not disagree."""
    is_repeated = rows.duplicated(keys, keep=False)
    if not is_repeated.any():
        return rows
    texts = rows.select_dtypes(["object", "string"]).columns.drop(keys)
    repeats = rows[is_repeated].astype(dict.fromkeys(texts, TEXT)).replace(dict.fromkeys(texts, ""), np.nan)
    groups = repeats.groupby(keys)
    disagrees = groups.transform("nunique").drop(columns="name") > 1  # a name changes no order
    if disagrees.any(axis=None):
        column = disagrees.any().idxmax()
        row = repeats.loc[disagrees[column].idxmax()]
        values = repeats.loc[(repeats[keys] == row[keys]).all(axis=1), column].dropna().unique()
        raise InputError(
            f"{name}: {label(row)} is listed more than once, with {column} {listing(values, 4)}; keep one row for it"
        )
    merged = groups.min().fillna(dict.fromkeys(texts, "")).reset_index()
    return pd.concat([rows[~is_repeated], merged])


def _align_locations(tables: dict[str, pd.DataFrame]) -> None:
    """Stock and open orders must be kept by the same places as sales, or they would count for no series."""
    if tables["sales"].empty:
        return
    places = used(tables["sales"].location_id)
    if list(places) == [""]:
        # All places are planned as one.
        tables |= {"locations": empty("locations"), "items": tables["items"].assign(supplied_from="")}
    for name, rows in list(tables.items()):
        named = used(rows.location_id).drop("", errors="ignore") if name != "sales" else places
        if list(places) == [""] and name != "sales" and len(named):
            if len(named) > 1 and name not in (*STOCK_TABLES, "receipts"):
                raise InputError(
                    f"{name}: has the locations {listing(named, 4)}, but sales has none; "
                    f"map location_id for sales too, or set inputs.{name}.columns.location_id to none"
                )
            pooled = rows.assign(location_id=pd.Series("", rows.index, "category" if TABLES[name].large else "str"))
            tables[name] = add_up(pooled) if name == "inventory" else tidy(name, pooled, None)
        elif name == "receipts" and len(places) == 1 and not len(named):
            tables[name] = rows.assign(location_id=places[0])
        elif name in STOCK_TABLES and _lacks_locations(rows, named, places):
            if len(places.union(named)) > 1:
                raise InputError(
                    f"{name}: {rows.item_id[rows.location_id == ''].iloc[0]} has no location_id, but sales are kept by "
                    f"location ({listing(filter(None, places), 4)}); give each row its location, or, to plan all "
                    "locations as one, set inputs.sales.columns.location_id to none"
                )
            placed = rows.assign(location_id=places[0])
            tables[name] = add_up(placed) if name == "inventory" else placed


def _lacks_locations(rows: pd.DataFrame, named: pd.Index, places: pd.Index) -> bool:
    """Where some sales have no location, a blank one is a place like any other, but not the only place."""
    return any(places) and (rows.location_id == "").any() and not ("" in places and len(named))


def _refuse_misspelt_ids(name: str, tables: dict[str, pd.DataFrame]) -> None:
    """Stock or an order under `42`, where sales has `0042`, would count for nothing."""
    for key in KEYS:
        lists = [
            used(tables[other][key]) for other in ("sales", "items", "inventory") if other in tables.keys() - {name}
        ]
        own, known = used(tables[name][key]), lists[0].append(lists[1:])
        wanting = known[~is_among(known, own)] if name == "inventory" else known
        _refuse_lookalikes(f"{name}: {key}", own[~is_among(own, known)], wanting, "these goods would be ordered again")


def _check_component_ids(tables: dict[str, pd.DataFrame]) -> list[Alert]:
    """A misspelt part would be bought, and the real one, which never sells, would pass for a new item."""
    if (components := tables["components"]).empty:
        return []
    lists = [used(tables[other].item_id) for other in ("sales", "items", "inventory") if other in tables]
    known, alerts = lists[0].append(lists[1:]).unique(), []
    kits, parts = used(components.item_id), used(components.component_id)
    idle = known.difference(lists[0]).difference(kits).difference(parts)
    for key, strays in [("item_id", kits.difference(parts)), ("component_id", parts.difference(kits))]:
        if len(strays := strays.difference(known)):
            _refuse_lookalikes(f"components: {key}", strays, known, "the parts of this kit would not be ordered")
            if key == "component_id" and (hint := suggestion(strays[0], idle)):
                raise InputError(
                    f"components: the part {strays[0]!r} is in no other table{hint} If not, list it in items"
                )
            message = f"components: {key} {listing(map(repr, strays), 3)} is in no other table; check its spelling"
            alerts.append(Alert("warning", "unknown_component", message))
    return alerts


def _refuse_lookalikes(place: str, strays: pd.Index, wanting: pd.Index, harm: str) -> None:
    if len(strays) and len(misspelt := strays[is_among(lookalike(strays), lookalike(wanting))]):
        meant = wanting[lookalike(wanting) == lookalike(misspelt)[0]][0]
        raise InputError(f"{place} {misspelt[0]!r} is in no other table, but {meant!r} is; spell them alike, or {harm}")
