"""Rows out of a database in batches.

A driver spends longer making a Python object of each value than the database does finding it, which would cost a fifth
of a run. So MySQL and SQLite join the values of a large table into long strings, and Arrow takes these apart.
"""

import re
from collections.abc import Callable, Generator, Sequence
from functools import partial
from itertools import chain
from typing import Any
from uuid import UUID

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import sqlalchemy as sa
from pyarrow import csv

from restock.core.tables import TABLES
from restock.sources.relations import Relation

Batches = Generator[Callable[[], pd.DataFrame]]  # each needs no connection, so another thread can take it apart

BATCH_ROWS = 250_000
SEPARATOR = "\x1f"
WHOLE_FRACTION = r"^-?\d+\.0+$|^\d(?:\.\d+)?e\+?[12]\d$"  # the number 42.0 is the id 42, but the text "42.0" is not
PERHAPS_BINARY = r"\p{C}"  # a character that does not print, in the syntax of Arrow's RE2
BINARY_ID = re.compile(r"0x[0-9a-f]+|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")  # as `_spell_binary` writes one
UUID_BYTES = 16
MYSQL_GROUPS = 1024  # keeps each string of a table of 300 million rows within the usual packet of 16 MB
MYSQL_FRACTIONS, MYSQL_TIMESTAMP = {0, 4, 5, 246}, 7  # the protocol's type codes
POSTGRESQL_FRACTIONS = {700, 701, 1700}  # type OIDs


class CannotPack(Exception):
    """The values would not come back as they are: read them again with `pack` off."""


def fetch(connection: sa.Connection, relation: Relation, where: Sequence[Any], *, pack: bool) -> Batches:
    """The relation's rows, untyped, under our column names."""
    query = select_rows(relation, where, connection.dialect.name)
    if pack and TABLES[relation.table].large:
        if connection.dialect.name == "mysql":
            return _packed_by_hash(connection, query)
        if connection.dialect.name == "sqlite" and _has_rowid(connection, relation):
            return _packed_by_rowid(connection, query)
    return _plain(connection, query)


def select_rows(relation: Relation, where: Sequence[Any], dialect: str) -> sa.Select:
    query = sa.select(*(_selected(relation, name, dialect).label(name) for name in relation.columns))
    return query.select_from(relation.rows).where(*where)


def fraction_columns(relation: Relation) -> list[str]:
    """Those of a numeric type, which a server may send as text, but always with a decimal point."""
    codes = MYSQL_FRACTIONS | POSTGRESQL_FRACTIONS
    return [ours for ours, theirs in relation.columns.items() if relation.type_codes[theirs] in codes]


def _selected(relation: Relation, name: str, dialect: str) -> sa.ColumnElement[Any]:
    """The column in a form that reads alike whichever way it is fetched."""
    column, type_code = relation.column(name), relation.type_codes[relation.columns[name]]
    if dialect == "mysql" and type_code == MYSQL_TIMESTAMP:
        # An instant, which would otherwise come in the session's zone and without an offset.
        seconds = sa.func.nullif(sa.func.floor(sa.func.unix_timestamp(column)), 0)
        return sa.func.concat(sa.func.timestampadd(sa.text("SECOND"), seconds, "1970-01-01 00:00:00"), "Z")
    if dialect == "mysql" and type_code not in MYSQL_FRACTIONS:
        return sa.func.concat(column)  # unlike a cast, this keeps binary ids whole
    if dialect == "postgresql" and type_code in POSTGRESQL_FRACTIONS and _is_id(name):
        return sa.cast(sa.func.trim_scale(sa.cast(sa.cast(column, sa.Text), sa.Numeric)), sa.Text)
    if dialect == "postgresql":
        return sa.cast(column, sa.Text)  # drops the padding of CHAR; and Python has no date for 'infinity'
    return column


def _is_id(name: str) -> bool:
    return name.endswith(("_id", "replaces", "like", "supplied_from"))


def _plain(connection: sa.Connection, query: sa.Select) -> Batches:
    is_streamed = connection.dialect.supports_server_side_cursors
    with connection.execute(query.execution_options(stream_results=is_streamed)) as result:
        # SQLAlchemy's rows cost a quarter of the time, but of a stream it has already taken the first.
        source = result if is_streamed else result.cursor
        while rows := source.fetchmany(BATCH_ROWS):
            yield partial(_unpack_rows, rows, list(result.keys()))


def _unpack_rows(rows: Sequence[Sequence[Any]], names: list[str]) -> pd.DataFrame:
    values = np.fromiter(chain.from_iterable(rows), object, len(rows) * len(names)).reshape(len(rows), -1)
    frame = pd.DataFrame(values, columns=names, dtype=object)
    for name in filter(_is_id, names):
        codes, distinct = pd.factorize(frame[name])
        spelt = [_spell_binary(value) if isinstance(value, bytes) else value for value in distinct]
        frame[name] = pd.Series(np.array([*spelt, None], object)[codes], dtype=object)
    return frame


def _spell_binary(value: bytes) -> str:
    """As text if it is text, and otherwise as people write such an id."""
    text = value.rstrip(b"\0").decode(errors="surrogateescape")  # BINARY(n) pads with zeros
    if text.isprintable() and (text or not value):
        return text
    return str(UUID(bytes=value)) if len(value) == UUID_BYTES else f"0x{value.hex()}"


def _has_rowid(connection: sa.Connection, relation: Relation) -> bool:
    """A view or a query has nothing to cut it into ranges by."""
    if not isinstance(relation.rows, sa.TableClause) or "_rowid_" in map(str.lower, relation.type_codes):
        return False
    query = "SELECT upper(sql) FROM sqlite_master, pragma_encoding WHERE name = :name AND type = 'table'"
    definition = connection.scalar(sa.text(f"{query} AND encoding = 'UTF-8'"), {"name": relation.rows.name})
    return bool(definition) and "ROWID" not in definition and "VIRTUAL" not in definition


def _packed_by_rowid(connection: sa.Connection, query: sa.Select) -> Batches:
    rowid, columns = sa.literal_column("_rowid_", sa.Integer), query.selected_columns
    rowids = sa.select(rowid).select_from(*query.get_final_froms()).order_by(rowid).limit(1)
    strings = [sa.cast(sa.func.group_concat(_printed(column), SEPARATOR), sa.LargeBinary) for column in columns]
    packing, start = query.with_only_columns(sa.func.count(), *strings), connection.scalar(rowids)
    while start is not None:
        end = connection.scalar(rowids.where(rowid >= start).offset(BATCH_ROWS))
        count, *texts = connection.execute(
            packing.where(rowid >= start, sa.true() if end is None else rowid < end)
        ).one()
        if count:
            yield partial(_unpack_columns, texts, count, columns.keys())
        start = end


def _printed(column: sa.ColumnElement[Any]) -> sa.ColumnElement[Any]:
    """SQLite prints an integer several times as fast as a fraction."""
    whole = sa.cast(column, sa.Integer)
    is_whole = (sa.func.typeof(column) == "real") & (column == whole)
    return sa.func.ifnull(sa.case((is_whole, whole), else_=column) if column.name == "quantity" else column, "")


def _unpack_columns(texts: list[bytes | None], count: int, names: list[str]) -> pd.DataFrame:
    try:
        values = [pc.split_pattern(pa.array([text or ""], pa.string()), SEPARATOR).flatten() for text in texts]
        rows = pa.table([each.dictionary_encode() for each in values], names)
    except pa.ArrowInvalid:
        raise CannotPack from None  # not text, or a value holds the separator
    return _verified(rows, count)


def _packed_by_hash(connection: sa.Connection, query: sa.Select) -> Batches:
    connection.exec_driver_sql("SET SESSION group_concat_max_len = 1073741824")
    line = sa.func.concat_ws(SEPARATOR, *(sa.func.ifnull(column, "") for column in query.selected_columns))
    lines = sa.func.group_concat(line.op("SEPARATOR")("\n"))
    packing = query.with_only_columns(sa.func.count(), lines).prefix_with("SQL_BIG_RESULT")
    # Each table that is packed starts with a date, and has an item.
    day, item = query.selected_columns[0].element, query.selected_columns.item_id.element
    spread = sa.func.crc32(sa.func.concat_ws("", day, item)) % MYSQL_GROUPS
    names, groups, rows = query.selected_columns.keys(), [], 0
    with connection.execute(packing.group_by(spread).execution_options(yield_per=16)) as result:
        for count, text in result:
            if isinstance(text, bytes):
                raise CannotPack  # a column is binary
            groups.append(text.encode())
            rows += count
            if rows >= BATCH_ROWS:
                yield partial(_unpack_lines, groups, rows, names)
                groups, rows = [], 0
    if connection.exec_driver_sql("SHOW WARNINGS LIMIT 1").first():
        raise CannotPack  # a string was cut short
    if groups:
        yield partial(_unpack_lines, groups, rows, names)


def _unpack_lines(lines: list[bytes], count: int, names: list[str]) -> pd.DataFrame:
    text = b"\n".join([*lines, b""])
    if b"\r" in text:
        raise CannotPack  # Arrow takes it for the end of a line
    reading = csv.ReadOptions(column_names=names, use_threads=False, block_size=len(text) + 1)
    dialect = csv.ParseOptions(delimiter=SEPARATOR, quote_char=False, ignore_empty_lines=False)
    types = csv.ConvertOptions(column_types=dict.fromkeys(names, pa.dictionary(pa.int32(), pa.string())))
    try:
        rows = csv.read_csv(pa.py_buffer(text), reading, dialect, types)
    except pa.ArrowInvalid:
        raise CannotPack from None  # a value holds a separator
    return _verified(rows, count)


def _verified(table: pa.Table, count: int) -> pd.DataFrame:
    ids = [chunk.dictionary for name in filter(_is_id, table.column_names) for chunk in table[name].chunks]
    doubtful = f"{WHOLE_FRACTION}|{PERHAPS_BINARY}"
    if len(table) != count or any(pc.any(pc.match_substring_regex(each, doubtful)).as_py() for each in ids):
        raise CannotPack
    return table.to_pandas(use_threads=False)
