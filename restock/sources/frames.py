"""Input tables from DataFrames."""

from collections.abc import Mapping
from datetime import date
from typing import Any

import pandas as pd
import pyarrow as pa

from restock.core.errors import InputError
from restock.core.spelling import listing, suggestion
from restock.core.tables import TABLES
from restock.sources.conversion import Converter
from restock.sources.headers import match_columns, require_columns
from restock.sources.inputs import Inputs
from restock.sources.rules import assemble, tidy
from restock.sources.sales import Sales


def from_frames(tables: Mapping[str, pd.DataFrame], timezone: str = "UTC", as_of: date | None = None) -> Inputs:
    """Type and check the tables as if they came from a database. An empty `open_orders` means nothing is on order."""
    if "sales" not in tables:
        raise InputError(f"there is no table sales among those given ({listing(tables)}); it is required")
    typed, converters, found = {}, [], {}
    for name, frame in tables.items():
        if name not in TABLES:
            raise InputError(f"{name} is not an input table{suggestion(name, TABLES) or f'; give {listing(TABLES)}'}")
        raw = pd.DataFrame(find_columns(name, frame.reset_index(drop=True)), copy=False)
        found[name] = list(raw.columns)
        converters.append(Converter(name, timezone))
        typed[name] = tidy(name, converters[-1].convert(raw), as_of)
    return assemble(typed, Sales(as_of).add(typed.pop("sales")), converters, found, as_of or date.today())


def find_columns(name: str, frame: pd.DataFrame) -> dict[str, pd.Series]:
    """The frame's columns under the table's own names; none for a frame without rows."""
    if not len(frame):
        return {}
    frame = frame.rename(columns=str)
    headers = list(frame.columns)
    # A column such as `store` must not be passed over, or the stores would be added up.
    given = {"location_id": match_columns(name, headers, {}, guess=True).get("location_id", "none")}
    columns = require_columns(name, headers, given, place="the DataFrame", way_out="add or rename it")
    return {ours: frame[theirs] for ours, theirs in columns.items()}


def as_frame(name: str, table: Any) -> pd.DataFrame:
    """From pandas, Polars, or whatever else has Arrow's stream interface."""
    if isinstance(table, pd.DataFrame):
        return table
    if isinstance(table, pd.Series) or not (hasattr(table, "to_arrow") or hasattr(table, "__arrow_c_stream__")):
        raise InputError(f"{name} is a {type(table).__name__}; give a pandas or Polars DataFrame, or an Arrow table")
    try:
        rows = pa.table(table.to_arrow() if hasattr(table, "to_arrow") else table)
    except (pa.ArrowException, TypeError, ValueError) as error:
        raise InputError(f"{name} is a {type(table).__name__} that cannot be read as a table: {error}") from None
    # Polars numbers its categories without a sign, which pandas cannot. A long id with gaps must not become a float.
    fields = [
        each.with_type(pa.dictionary(pa.int32(), each.type.value_type)) if pa.types.is_dictionary(each.type) else each
        for each in rows.schema
    ]
    return rows.cast(pa.schema(fields)).to_pandas(date_as_object=False, integer_object_nulls=True)
