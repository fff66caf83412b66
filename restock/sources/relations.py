"""Where in the database each input table is: a table, a view or a query."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from restock.config.settings import Source
from restock.core.database import cause_of, is_transient
from restock.core.errors import ConfigError, InputError
from restock.core.limits import MAX_CONFIG_BYTES
from restock.core.spelling import listing
from restock.core.tables import TABLES
from restock.sources.headers import find_name, require_columns


@dataclass(frozen=True)
class Relation:
    """Something to select from, and its names for our columns."""

    table: str
    label: str
    rows: sa.FromClause | sa.TextClause
    type_codes: dict[str, Any]  # the driver's, for each column that it has
    columns: dict[str, str]
    left_out: dict[str, str]  # the columns that are given as none
    dialect: str

    def column(self, name: str) -> sa.ColumnElement[Any]:
        return sa.column(quoted(self.columns[name]))


def list_tables(connection: sa.Connection, schema: str | None = None) -> list[str]:
    inspector = sa.inspect(connection)
    names = inspector.get_table_names(schema) + inspector.get_view_names(schema)
    if connection.dialect.name == "postgresql":
        names += inspector.get_materialized_view_names(schema)
    return sorted(names)


def locate(connection: sa.Connection, name: str, source: Source | None, tables: list[str]) -> Relation | None:
    """None where an optional table is neither configured nor there under its own name."""
    if source or not TABLES[name].signs:
        return _locate(connection, name, source, tables)
    try:
        relation = _locate(connection, name, None, tables)
    except InputError:
        return None  # it lacks the columns, or this account may not read it: a table of lorry drivers
    return relation if relation and is_ours(name, relation.columns, relation.type_codes) else None


def is_ours(name: str, columns: Collection[str], headers: Collection[str]) -> bool:
    """Whether a table of this name, in which these of our columns were found, holds what we mean by it."""
    return not set(columns).isdisjoint(TABLES[name].signs) or len(columns) == len(headers)


def _locate(connection: sa.Connection, name: str, source: Source | None, tables: list[str]) -> Relation | None:
    rows: sa.FromClause | sa.TextClause | None
    if source and source.query:
        label, rows = f"query {source.query.name}", _query(name, source.query)
        if connection.dialect.name == "duckdb":
            # Where it looks for the files that a query names.
            connection.execute(sa.text("SET file_search_path = :folder"), {"folder": str(source.query.parent)})
    else:
        wanted = (source and source.table) or name
        rows = _table(connection, wanted, tables)
        if rows is None:
            if source is None and name != "sales":
                return None
            theirs = listing(table for table in tables if not table.startswith("restock_"))
            raise InputError(
                f'{name}: no table "{wanted}" in the database (it has: {theirs}); '
                f"name it under inputs.{name}.table, or load a file with `restock import {name} FILE`"
            )
        label = f"table {rows.fullname}"
    type_codes = _type_codes(connection, rows, f"{name}: cannot read {label}")
    way_out = f"map it under inputs.{name}.columns"
    if source is None and name != "sales":
        way_out += f", or set inputs.{name} to none if that table holds something else"
    given = source.columns if source else {}
    columns = require_columns(name, list(type_codes), given, place=label, way_out=way_out)
    left_out = {ours: "none" for ours in given if ours not in columns}
    return Relation(name, label, rows, type_codes, columns, left_out, connection.dialect.name)


def _type_codes(connection: sa.Connection, rows: sa.FromClause | sa.TextClause, failure: str) -> dict[str, Any]:
    never = sa.literal(0) == 1  # with a parameter, PostgreSQL too refuses a text of several statements
    try:
        with connection.execute(sa.select(sa.text("*")).select_from(rows).where(never).limit(0)) as result:
            return {column[0]: column[1] for column in result.cursor.description or ()}
    except sa.exc.DBAPIError as error:
        if is_transient(error):
            raise
        connection.rollback()
        raise InputError(f"{failure}: {cause_of(error)}") from None


def quoted(name: str) -> sa.quoted_name:
    return sa.quoted_name(name, quote=True)


def _table(connection: sa.Connection, wanted: str, tables: list[str]) -> sa.TableClause | None:
    if found := find_name(wanted, tables, "the database") if wanted in tables or "." not in wanted else None:
        return sa.table(quoted(found))
    schema_name, _, table = wanted.rpartition(".")
    schemas = sa.inspect(connection).get_schema_names()
    if connection.dialect.name == "duckdb":
        schemas = sorted({name.rpartition(".")[2] for name in schemas})  # it puts the database's name before each
    schema = schema_name and find_name(schema_name, schemas, "the database")
    if schema and (found := find_name(table, list_tables(connection, schema), f"schema {schema}")):
        return sa.table(quoted(found), schema=quoted(schema))
    # PostgreSQL lists no foreign tables.
    if sa.inspect(connection).has_table(table, schema or None) and bool(schema) == bool(schema_name):
        return sa.table(quoted(table), schema=quoted(schema) if schema else None)
    return None


def _query(name: str, path: Path) -> sa.TextClause:
    try:
        if path.stat().st_size > MAX_CONFIG_BYTES:
            raise ConfigError(f"inputs.{name}.query: {path} is larger than {MAX_CONFIG_BYTES:,} bytes; is it a query?")
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise ConfigError(f"inputs.{name}.query: {path}: {error.strerror}; give the path of a .sql file") from None
    except UnicodeDecodeError:
        raise ConfigError(f"inputs.{name}.query: {path} is not UTF-8 text; save it as UTF-8") from None
    text = re.sub(r";(?:\s|--[^\n']*+$|--[^\n]*+\n|/\*(?:(?!\*/).)*+\*/)*+\Z", "", text, flags=re.DOTALL)
    if not text.strip():
        raise ConfigError(f"inputs.{name}.query: {path} is empty; write one SELECT statement in it")
    # A colon in the user's SQL is never a parameter of ours.
    return sa.text("(\n" + text.replace(":", "\\:") + "\n) AS source")
