"""Many rows into a table or out of one, by each database's quick way.

Forecasts are being computed on other threads meanwhile, so Arrow and the databases do the work, outside the GIL.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from sqlalchemy import Boolean, Connection, Date, Double, Integer, Row, Select, String, Table, type_coerce

from restock.core.grids import slices

SQLITE_VALUES = 32_000  # in one statement; SQLite allows 32,766
MYSQL_BYTES = 1_000_000  # in one statement; well within the smallest default of max_allowed_packet
ROWS_A_FETCH = 50_000


def read(connection: Connection | None, query: Select[Any]) -> pd.DataFrame:
    """In parts, since rows as Python objects take ten times the room of a frame. No rows without a connection."""
    # Dates stay as the driver gives them: pandas converts a column far quicker than SQLAlchemy does each value.
    columns = (type_coerce(each, String) if isinstance(each.type, Date) else each for each in query.selected_columns)
    stored = query.with_only_columns(*columns).execution_options(yield_per=ROWS_A_FETCH)
    parts = connection.execute(stored).partitions() if connection else []
    return pd.concat([_frame(query, rows) for rows in parts] or [_frame(query, [])], ignore_index=True)


def _frame(query: Select[Any], rows: Sequence[Row[Any]]) -> pd.DataFrame:
    columns = {}
    for place, (name, column) in enumerate(query.selected_columns.items()):
        values = np.array([row[place] for row in rows], object)
        if isinstance(column.type, Date):
            codes, days = pd.factorize(values)
            columns[name] = pd.Series(np.array([*days, "NaT"], "datetime64[s]")[codes])
        else:
            columns[name] = pd.Series(values).astype(column.type.python_type)
    return pd.DataFrame(columns)


def insert(connection: Connection, table: Table, frame: pd.DataFrame) -> None:
    """Of the columns that the table and the frame share. NaN, infinity and NaT become NULL."""
    if frame.empty:
        return
    rows = pa.table({name: _typed(frame[name], column.type) for name, column in table.c.items() if name in frame})
    quote = connection.dialect.identifier_preparer.quote
    target = f"{quote(table.name)} ({', '.join(map(quote, rows.column_names))})"
    if connection.dialect.name == "sqlite":
        _bind_many_rows(connection, target, rows)
    elif connection.dialect.driver == "psycopg":
        _copy(connection, target, rows)
    elif connection.dialect.driver == "pymysql":
        _send_literals(connection, target, rows)
    else:
        connection.execute(table.insert(), rows.to_pylist())


def _typed(values: pd.Series, kind: object) -> pa.Array:
    """Numbers as they are; text and dates, which repeat, as a dictionary of text."""
    if isinstance(kind, Double | Integer | Boolean):
        numbers = values.to_numpy(np.float64, na_value=np.nan)
        return pa.array(numbers, mask=~np.isfinite(numbers)).cast("double" if isinstance(kind, Double) else "int64")
    codes, distinct = pd.factorize(values)
    texts = (
        np.asarray(distinct, "datetime64[D]").astype(str) if isinstance(kind, Date) else np.asarray(distinct, object)
    )
    return pa.DictionaryArray.from_arrays(pa.array(codes, mask=codes < 0), pa.array(texts, pa.string()))


def _bind_many_rows(connection: Connection, target: str, rows: pa.Table) -> None:
    row = f"({','.join('?' * rows.num_columns)})"
    values = np.empty(rows.shape, object)
    for position, column in enumerate(rows.columns):
        values[:, position] = _python_values(column.chunk(0))
    for part in slices(len(values), SQLITE_VALUES // rows.num_columns):
        statement = f"INSERT INTO {target} VALUES {','.join([row] * (part.stop - part.start))}"
        connection.exec_driver_sql(statement, tuple(values[part].ravel().tolist()))


def _python_values(column: pa.Array) -> Any:
    if isinstance(column, pa.DictionaryArray):
        return np.array([*column.dictionary.to_pylist(), None], object)[column.indices.fill_null(-1).to_numpy()]
    return column.to_numpy(zero_copy_only=False)  # NULL becomes NaN, which SQLite stores as NULL


def _copy(connection: Connection, target: str, rows: pa.Table) -> None:
    from pyarrow import csv

    text = pa.BufferOutputStream()
    csv.write_csv(rows, text, csv.WriteOptions(include_header=False))  # quotes all text, so "" stays apart from NULL
    cursor: Any = connection.connection.cursor()
    with cursor.copy(f"COPY {target} FROM STDIN (FORMAT csv, ENCODING 'UTF8')") as copy:
        copy.write(memoryview(text.getvalue()))


def _send_literals(connection: Connection, target: str, rows: pa.Table) -> None:
    """PyMySQL would escape every value in Python; here it escapes each distinct text once."""
    cursor: Any = connection.connection.cursor()

    def literals(column: pa.Array) -> pa.Array:
        if isinstance(column, pa.DictionaryArray):
            escaped = [cursor.mogrify("%s", [text]) for text in column.dictionary.to_pylist()]
            return pa.array(escaped, pa.string()).take(column.indices).fill_null("NULL")
        return column.cast(pa.string()).fill_null("NULL")

    lines = pc.binary_join_element_wise(*(literals(column.chunk(0)) for column in rows.columns), ",")
    for part in slices(len(lines), max(MYSQL_BYTES // pc.max(pc.binary_length(lines)).as_py(), 1)):
        values = pc.binary_join(pa.ListArray.from_arrays([part.start, part.stop], lines), "),(")[0].as_py()
        cursor.execute(f"INSERT INTO {target} VALUES ({values})")
