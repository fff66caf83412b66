"""An export into its table: all or nothing, and only where the table is one that an import made."""

from collections.abc import Callable
from datetime import date

import pandas as pd
import sqlalchemy as sa

from restock.config.settings import Settings
from restock.core.calendar import as_days
from restock.core.database import connect, database_errors, describe, is_missing_file, with_retries
from restock.core.errors import ConfigError, InputError
from restock.core.grids import slices
from restock.core.keys import KEYS
from restock.core.spelling import counted
from restock.onboarding.files.adding import Meaning, add_lines
from restock.onboarding.files.arrivals import close_arrived, doubt_arrivals, morning_of, with_baselines
from restock.onboarding.files.clearing import clear_all, clear_days
from restock.onboarding.files.export import Export
from restock.onboarding.files.order_book import read_book, read_rows, rewrite_book
from restock.onboarding.files.receiving import new_receipts, receive
from restock.results.bulk import insert
from restock.results.imported import claim, claim_if_imported, define
from restock.sources.inputs import label
from restock.sources.reading import Scope, read_tables
from restock.sources.rules import empty
from restock.sources.stock import by_series, first_day_unread, tidy_stock

BATCH_ROWS = 200_000
NEVER_EMPTY = ("sales", "inventory", "items", "suppliers")  # for any other, a header alone empties the table


def save(
    export: Export,
    settings: Settings,
    *,
    replace: bool = False,
    read_on: date | None = None,
    arrived_by: date | None = None,
    all_arrived: bool = False,
) -> list[str]:
    """Returns what was done, in words. The last three are for an inventory."""
    if export.table == "receipts" and not replace:
        return add_receipts(export, settings)
    table, rows = define(export.table, settings), export.rows
    if rows.empty and export.table in NEVER_EMPTY and not len(export.days):
        raise InputError(f"{export.file} has no rows for {export.table}; nothing was changed")
    if export.table == "inventory":
        morning = pd.Timestamp(read_on or settings.today()) + pd.Timedelta(seconds=1)
        moment = pd.Series(morning, rows.index, "datetime64[s]") if read_on else rows.date.fillna(morning)
        day = moment.dt.normalize()
        rows = rows.assign(date=day, at_opening=first_day_unread(moment) == as_days(day))
        if arrived_by and pd.Timestamp(arrived_by) > rows.date.max():
            raise ConfigError(
                f"--arrived-by is {arrived_by}, but stock read on {rows.date.max():%F} lacks what came later; "
                "give that day or an earlier one"
            )

    def write(connection: sa.Connection) -> list[str]:
        arrivals = []
        if export.table == "inventory":
            arrivals = _settle_arrivals(connection, table, rows, settings, arrived_by, all_arrived)
        notes = (clear_days if export.table == "sales" else clear_all)(connection, table, export, is_meant=replace)
        for part in slices(len(rows), BATCH_ROWS):
            insert(connection, table, rows[part])
        wrote = f"Wrote {counted(len(rows), 'row')} to {table.name} in {describe(settings.database)}."
        return [wrote, *notes, *arrivals]

    return _in_one_transaction(write, table, export.table, settings)


def add_orders(export: Export, settings: Settings, meaning: Meaning | None = None) -> list[str]:
    """Add to the open orders, or correct them. Returns what was done, in words."""
    table, tables = define("open_orders", settings), {}
    if not is_missing_file(settings.database):
        tables = read_tables(settings, Scope(settings.today()), ["inventory", "open_orders"]).tables
    stock = by_series(tables.get("inventory", tidy_stock(empty("inventory"), None)))
    _refuse_hidden_orders(export.rows, stock, tables.get("open_orders", export.rows[:0]))

    def write(connection: sa.Connection) -> list[str]:
        held = read_book(connection, table)
        lines, notes = add_lines(held, export, meaning, settings.today(), stock.date.max())
        rewrite_book(connection, table, lines)
        return [*notes, f"{table.name} in {describe(settings.database)} now has {counted(len(lines), 'line')}."]

    return _in_one_transaction(write, table, "open_orders", settings)


def add_receipts(export: Export, settings: Settings) -> list[str]:
    """Add to the receipts, and take the new ones off the imported open orders. Returns what was done, in words."""
    table = define("receipts", settings)

    def write(connection: sa.Connection) -> list[str]:
        orders = claim_if_imported(connection, "open_orders", settings)
        book = None if orders is None else read_book(connection, orders)
        rows, notes = new_receipts(export.rows, read_rows(connection, table)), list[str]()
        if orders is not None and book is not None and len(rows):
            rows, book, notes = receive(rows, book)
            rewrite_book(connection, orders, book)
        insert(connection, table, rows)
        passed = [f"Passed over {counted(len(export.rows) - len(rows), 'row')} added before."]
        added = f"Added {counted(len(rows), 'row')} to {table.name} in {describe(settings.database)}."
        return [added, *passed * (len(rows) < len(export.rows)), *notes]

    return _in_one_transaction(write, table, "receipts", settings)


def _in_one_transaction(
    write: Callable[[sa.Connection], list[str]], table: sa.Table, name: str, settings: Settings
) -> list[str]:
    engine = connect(settings.database)

    def attempt() -> list[str]:
        with engine.connect() as connection, claim(connection, table, name):
            notes = write(connection)
            connection.commit()
        return notes

    with database_errors(f"write to {describe(settings.database)}"):
        return with_retries(attempt)


def _settle_arrivals(
    connection: sa.Connection,
    table: sa.Table,
    stock: pd.DataFrame,
    settings: Settings,
    day: date | None,
    on_trust: bool,
) -> list[str]:
    """Before `table` gives up the earlier stock for the new `stock`."""
    if (orders := claim_if_imported(connection, "open_orders", settings)) is None:
        if day:
            raise InputError("--arrived-by clears open orders that were imported, and there are none; leave it out")
        return []
    read_on = morning_of(stock, settings.today()).date()
    lines = with_baselines(read_book(connection, orders), read_rows(connection, table), read_on)
    if day:
        lines, notes = close_arrived(lines, stock, day, settings, on_trust=on_trust)
    else:
        notes = doubt_arrivals(lines, read_on)
    rewrite_book(connection, orders, lines)
    return notes


def _refuse_hidden_orders(rows: pd.DataFrame, stock: pd.DataFrame, held: pd.DataFrame) -> None:
    """Open orders are taken to itemise the inventory's on_order, so a new one would hide an unlisted earlier one."""
    listed = held.groupby(KEYS, as_index=False).quantity.sum()
    stock = stock.merge(rows[KEYS]).merge(listed, how="left")
    if len(hidden := stock[stock.on_order > stock.quantity.fillna(0) + 1e-9]):
        raise InputError(
            f"inventory has {hidden.on_order.iloc[0]:g} of {label(hidden.iloc[0])} on order that open_orders does not "
            "list, and a new line would be taken for the same goods; import the earlier orders into open_orders "
            "first, or count the new ones in the inventory's on_order instead"
        )
