"""Shopify's exports: that of orders has a row for each line of an order."""

import pandas as pd

from restock.inputs.files.sheets import is_filled
from restock.inputs.headers import find_name

COLUMNS = {"date": "Created at", "item_id": "Lineitem sku", "quantity": "Lineitem quantity"}
# Its Location is that of the till, and empty for orders online: it does not say where stock is kept.
UNUSED = {"location_id": "none"}


def is_orders_export(headers: list[str]) -> bool:
    return all(find_name(name, headers, "the file") for name in [*COLUMNS.values(), "Lineitem name", "Name"])


def name_lines_without_sku(cells: pd.DataFrame) -> tuple[pd.DataFrame, int]:
    sku, name = (_header(cells, header) for header in ("Lineitem sku", "Lineitem name"))
    has_sku = is_filled(cells[sku])
    return cells.assign(**{sku: cells[sku].where(has_sku, cells[name])}), int((~has_sku).sum())


def is_cancelled(cells: pd.DataFrame) -> pd.Series:
    """Only the first row of an order says so."""
    orders, cancelled_at = cells[_header(cells, "Name")], _header(cells, "Cancelled at")
    return orders.isin(orders[is_filled(cells[cancelled_at])] if cancelled_at else [])


def zero_where_not_stocked(inventory: pd.DataFrame) -> pd.DataFrame:
    """The inventory export has these words in place of figures."""
    figures = inventory.filter(["on_hand", "reserved", "on_order"]).select_dtypes(["object", "string"])
    return inventory.assign(**figures.replace("not stocked", "0"))


def _header(cells: pd.DataFrame, name: str) -> str:
    return find_name(name, list(cells.columns), "the file") or ""
