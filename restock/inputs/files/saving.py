"""An export into its table: all or nothing, and only where the table is one that an import made."""

import re
from contextlib import suppress
from datetime import date
from typing import Any

import pandas as pd
import sqlalchemy as sa

from restock.config.settings import Settings, Source
from restock.config.spelling import counted
from restock.database import connect, database_errors, describe, is_missing_file, with_retries
from restock.errors import ConfigError, InputError
from restock.grids import slices
from restock.inputs.files.clearing import clear_all, clear_arrived, clear_days, doubt_arrivals
from restock.inputs.files.export import Export
from restock.inputs.headers import find_name
from restock.inputs.reading import Scope, read_tables
from restock.inputs.rules import KEYS, label
from restock.inputs.schema import TABLES
from restock.inputs.sources import list_tables
from restock.limits import MAX_ID_LENGTH
from restock.store.bulk import insert

BATCH_ROWS = 200_000
MYSQL_OPTIONS: dict[str, Any] = {"mysql_engine": "InnoDB", "mysql_charset": "utf8mb4", "mysql_collate": "utf8mb4_bin"}
TYPES: dict[str, Any] = {
    "id": sa.String(MAX_ID_LENGTH),
    "number": sa.Double,
    "date": sa.Date,
    "moment": sa.Date,
    "flag": sa.Integer,
}


def save(
    export: Export,
    settings: Settings,
    *,
    add: bool = False,
    replace: bool = False,
    read_on: date | None = None,
    arrived_by: date | None = None,
) -> list[str]:
    """Returns what was done, in words. `add` is for open orders, and `read_on` and `arrived_by` for an inventory."""
    table, rows = _define(export.table, settings), export.rows
    if rows.empty and export.table != "open_orders" and not len(export.days):
        raise InputError(f"{export.file} has no rows for {export.table}; nothing was changed")
    if export.table == "inventory":
        stamp = pd.Timestamp(read_on or settings.today())
        rows = rows.assign(date=stamp if read_on else rows.date.fillna(stamp))
        if arrived_by and pd.Timestamp(arrived_by) > rows.date.max():
            raise ConfigError(
                f"--arrived-by is {arrived_by}, but stock read on {rows.date.max():%F} lacks what came later; "
                "give that day or an earlier one"
            )
    if add:
        _refuse_hidden_orders(rows, settings)
    engine = connect(settings.database)

    def write() -> list[str]:
        with engine.connect() as connection:
            is_new = _claim(connection, table, export.table)
            try:
                if export.table == "sales":
                    notes = clear_days(connection, table, export, is_meant=replace)
                elif add:
                    notes = _refuse_repeats(connection, table, export)
                else:
                    notes = clear_all(connection, table, export, is_meant=replace)
                if export.table == "inventory":
                    notes += _settle_arrivals(connection, settings, rows.date.max().date(), arrived_by)
                for part in slices(len(rows), BATCH_ROWS):
                    insert(connection, table, rows[part])
                connection.commit()
            except BaseException:
                if is_new and connection.dialect.name == "mysql" and not connection.invalidated:
                    connection.rollback()
                    table.drop(connection)  # MySQL has already committed its creation
                raise
        return [f"Wrote {counted(len(rows), 'row')} to {table.name} in {describe(settings.database)}.", *notes]

    with database_errors(f"write to {describe(settings.database)}"):
        return with_retries(write)


def _define(name: str, settings: Settings) -> sa.Table:
    source = settings.inputs.get(name, Source())
    if (
        source == "none"
        or source.query
        or not re.fullmatch(r"[a-z][a-z0-9_]{0,45}", source.table or name)
        or any(theirs.lower() not in (ours, "none") for ours, theirs in source.columns.items())
    ):
        raise ConfigError(
            f"inputs.{name} is set in the configuration, so a run would not read what is imported; "
            "remove that setting to use files for this table"
        )
    columns = [sa.Column(each, TYPES.get(column.kind, sa.Text)) for each, column in TABLES[name].columns.items()]
    # The mark of ownership is part of the table, so it cannot outlive it and vouch for another of the same name.
    mark = sa.CheckConstraint("1 = 1", name=f"restock_import_{source.table or name}")
    return sa.Table(source.table or name, sa.MetaData(), *columns, mark, **MYSQL_OPTIONS)


def _claim(connection: sa.Connection, table: sa.Table, name: str) -> bool:
    """Lock the table against other imports, after creating it if need be. Returns whether it is new."""
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql("BEGIN IMMEDIATE")
    found = find_name(table.name, list_tables(connection), "the database")
    if found is None:
        table.create(connection)
        return True
    if not _is_imported(connection, table, found):
        raise InputError(
            f"the table {found} was not made by `restock import`, so it is left alone; to import beside it, "
            f"set inputs.{name}.table to a new name, such as imported_{name}"
        )
    if connection.dialect.name == "postgresql":
        connection.exec_driver_sql(f"LOCK TABLE {table.name} IN EXCLUSIVE MODE")
    return False


def _is_imported(connection: sa.Connection, table: sa.Table, found: str | None) -> bool:
    marks = sa.inspect(connection).get_check_constraints(found) if found == table.name else []
    return f"restock_import_{table.name}" in [mark["name"] for mark in marks]


def _settle_arrivals(connection: sa.Connection, settings: Settings, read_on: date, day: date | None) -> list[str]:
    with suppress(ConfigError):  # the open orders come from elsewhere
        orders = _define("open_orders", settings)
        if _is_imported(connection, orders, find_name(orders.name, list_tables(connection), "the database")):
            return [clear_arrived(connection, orders, day)] if day else doubt_arrivals(connection, orders, read_on)
    if day:
        raise InputError("--arrived-by clears open orders that were imported, and there are none; leave it out")
    return []


def _refuse_repeats(connection: sa.Connection, table: sa.Table, export: Export) -> list[str]:
    """By its lines, so that a file is known again after it is renamed, saved in another format or edited in part."""
    held = connection.execute(table.select().with_for_update()).all()
    known = {(item, place, round(quantity, 6), due and f"{due:%F}") for item, place, quantity, due in held}
    for _, line in export.rows.iterrows():
        due = None if pd.isna(line.due_date) else f"{line.due_date:%F}"
        if (line.item_id, line.location_id, round(line.quantity, 6), due) in known:
            raise InputError(
                f"{export.file}: {line.quantity:g} of {label(line)}{f', due {due},' if due else ''} is already among "
                "the open orders, so nothing was added; take the lines that were added before out of the file"
            )
    return [f"They join the {len(held):,} that it held."]


def _refuse_hidden_orders(rows: pd.DataFrame, settings: Settings) -> None:
    """Open orders are taken to itemise the inventory's on_order, so a new one would hide an unlisted earlier one."""
    if is_missing_file(settings.database):
        return
    tables = read_tables(settings, Scope(settings.today()), ["inventory", "open_orders"]).tables
    if "inventory" not in tables:
        return
    listed = tables.get("open_orders", rows[:0]).groupby(KEYS, as_index=False).quantity.sum()
    stock = tables["inventory"].merge(rows[KEYS]).merge(listed, how="left")
    if len(hidden := stock[stock.on_order > stock.quantity.fillna(0) + 1e-9]):
        raise InputError(
            f"inventory has {hidden.on_order.iloc[0]:g} of {label(hidden.iloc[0])} on order that open_orders does not "
            "list, and a new line would be taken for the same goods; import the earlier orders into open_orders "
            "first, or count the new ones in the inventory's on_order instead"
        )
