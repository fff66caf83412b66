"""Rows out of a database in batches, by the fastest way that it has.

A driver spends far longer making a Python object of each value than a server does finding it. So PostgreSQL sends
CSV, SQLite and MySQL join each column's values into long strings, and Arrow takes these apart.
"""

from collections.abc import Generator, Sequence
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import sqlalchemy as sa

from restock.inputs.schema import TABLES
from restock.inputs.sources import Relation

Batches = Generator[pd.DataFrame]

BATCH_ROWS = 1_000_000
PLAIN_BATCH_ROWS = 200_000
SEPARATOR = "\x1f"
MYSQL_GROUPS = 1024  # keeps each string of a table of 500 million rows within the usual packet of 16 MB
MYSQL_FRACTIONS, MYSQL_TIMESTAMP = {0, 4, 5, 246}, 7  # the protocol's type codes
POSTGRESQL_FRACTIONS, POSTGRESQL_PADDED = {700, 701, 1700}, 1042  # type OIDs


class CannotPack(Exception):
    """The values would not come back as they are: read them again with `pack` off."""


def fetch(connection: sa.Connection, relation: Relation, where: Sequence[Any], *, pack: bool) -> Batches:
    """The relation's rows, untyped, under our column names."""
    dialect = connection.dialect.name
    query = sa.select(*(_selected(relation, name, dialect).label(name) for name in relation.columns))
    query = query.select_from(relation.rows).where(*where)
    pack = pack and TABLES[relation.table].large
    if connection.dialect.driver == "psycopg":
        return _copied(connection, query)
    if pack and dialect == "mysql":
        return _packed_by_hash(connection, query)
    if pack and dialect == "sqlite" and _has_rowid(connection, relation):
        return _packed_by_rowid(connection, query)
    return _plain(connection, query)


def _selected(relation: Relation, name: str, dialect: str) -> sa.ColumnElement[Any]:
    """The column in a form that reads alike whichever way it is fetched."""
    column, type_code = relation.column(name), relation.type_codes[relation.columns[name]]
    if dialect == "mysql" and type_code == MYSQL_TIMESTAMP:
        # An instant, which would otherwise come in the session's zone and without an offset.
        seconds = sa.func.nullif(sa.func.floor(sa.func.unix_timestamp(column)), 0)
        return sa.func.concat(sa.func.timestampadd(sa.text("SECOND"), seconds, "1970-01-01 00:00:00"), "Z")
    if dialect == "mysql" and type_code not in MYSQL_FRACTIONS:
        return sa.func.concat(column)  # unlike a cast, this keeps binary ids whole
    if dialect == "postgresql" and type_code == POSTGRESQL_PADDED:
        return sa.cast(column, sa.Text)
    if dialect == "postgresql" and type_code in POSTGRESQL_FRACTIONS and name.endswith(("_id", "replaces")):
        return sa.func.trim_scale(sa.cast(sa.cast(column, sa.Text), sa.Numeric))
    return column


def _plain(connection: sa.Connection, query: sa.Select) -> Batches:
    with connection.execute(query.execution_options(stream_results=True)) as result:
        for rows in result.partitions(PLAIN_BATCH_ROWS):
            yield pd.DataFrame(list(map(tuple, rows)), columns=list(result.keys()), dtype=object)


def _copied(connection: sa.Connection, query: sa.Select) -> Batches:
    from pyarrow import csv

    names = query.selected_columns.keys()
    options = (
        csv.ReadOptions(column_names=names, use_threads=False, block_size=1 << 24),
        csv.ParseOptions(newlines_in_values=True),
        csv.ConvertOptions(column_types=dict.fromkeys(names, pa.dictionary(pa.int32(), pa.string()))),
    )
    statement = query.compile(connection, compile_kwargs={"render_postcompile": True})
    cursor: Any = connection.connection.cursor()
    with cursor, cursor.copy(f"COPY ({statement}) TO STDOUT (FORMAT csv)", statement.params) as copy:
        rows = iter(copy)  # the protocol sends one row a message
        while True:
            text = bytearray()
            for _, row in zip(range(BATCH_ROWS), rows, strict=False):
                text += row
            if not text:
                return
            yield csv.read_csv(pa.py_buffer(text), *options).to_pandas()


def _has_rowid(connection: sa.Connection, relation: Relation) -> bool:
    if not isinstance(relation.rows, sa.TableClause) or "_rowid_" in map(str.lower, relation.type_codes):
        return False
    definition = connection.scalar(
        sa.text("SELECT upper(sql) FROM sqlite_master WHERE type = 'table' AND name = :name"),
        {"name": relation.rows.name},
    )
    return bool(definition) and "ROWID" not in definition and "VIRTUAL" not in definition


def _packed_by_rowid(connection: sa.Connection, query: sa.Select) -> Batches:
    rowid = sa.literal_column("_rowid_", sa.Integer)
    rowids = sa.select(rowid).select_from(*query.get_final_froms()).order_by(rowid).limit(1)
    strings = [
        sa.cast(sa.func.group_concat(sa.func.ifnull(column, ""), SEPARATOR), sa.LargeBinary)
        for column in query.selected_columns
    ]
    packing = query.with_only_columns(sa.func.count(), *strings)
    start = connection.scalar(rowids)
    while start is not None:
        end = connection.scalar(rowids.where(rowid >= start).offset(BATCH_ROWS))
        group = connection.execute(packing.where(rowid >= start, sa.true() if end is None else rowid < end)).one()
        if group[0]:
            yield _unpack([group], query)
        start = end


def _packed_by_hash(connection: sa.Connection, query: sa.Select) -> Batches:
    connection.exec_driver_sql("SET SESSION group_concat_max_len = 1073741824")
    columns = [label.element for label in query.selected_columns]
    separator = sa.literal_column(f"'{SEPARATOR}'")
    strings = [sa.func.group_concat(sa.func.ifnull(column, "").op("SEPARATOR")(separator)) for column in columns]
    packing = query.with_only_columns(sa.func.count(), *strings).prefix_with("SQL_BIG_RESULT")
    # Each table that is packed starts with a date, and has an item.
    spread = sa.func.crc32(sa.func.concat_ws("", columns[0], query.selected_columns.item_id.element)) % MYSQL_GROUPS
    groups, count = [], 0
    with connection.execute(packing.group_by(spread).execution_options(yield_per=16)) as result:
        for group in result:
            groups.append(group)
            count += group[0]
            if count >= BATCH_ROWS:
                yield _unpack(groups, query)
                groups, count = [], 0
    if groups:
        yield _unpack(groups, query)
    if connection.exec_driver_sql("SHOW WARNINGS LIMIT 1").first():
        raise CannotPack  # a string was cut short


def _unpack(groups: Sequence[Sequence[Any]], query: sa.Select) -> pd.DataFrame:
    """Rows from groups that each hold a count, and then one string for each column."""
    counts, *strings = zip(*groups, strict=True)
    columns = {}
    for name, joined in zip(query.selected_columns.keys(), strings, strict=True):
        try:
            values = pc.split_pattern(pa.array([text or "" for text in joined], pa.string()), SEPARATOR)
        except pa.ArrowInvalid:
            raise CannotPack from None  # not text
        columns[name] = values.flatten().dictionary_encode()
        # Text cannot tell the number 42.0, which is the id 42, from the id "42.0".
        is_unsure = (
            name.endswith("_id")
            and pc.any(
                pc.match_substring_regex(columns[name].dictionary, r"^-?\d+\.0+$|^\d(\.\d+)?e\+?[12]\d$")
            ).as_py()
        )
        if is_unsure or pc.list_value_length(values).to_pylist() != list(counts):
            raise CannotPack
    return pa.table(columns).to_pandas()
