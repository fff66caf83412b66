"""Input tables from the configured database."""

from collections.abc import Collection
from datetime import date, timedelta

import pandas as pd
import sqlalchemy as sa
from pandas.api.types import union_categoricals

from restock.config.settings import Settings, Source
from restock.database import connect, database_errors, describe, with_retries
from restock.errors import InputError
from restock.inputs.conversion import Converter
from restock.inputs.fetching import fetch
from restock.inputs.rules import assemble, empty, tidy
from restock.inputs.schema import TABLES
from restock.inputs.sources import Relation, list_tables, locate, quoted
from restock.inputs.tables import Inputs


def read_inputs(
    settings: Settings, as_of: date, *, item_ids: Collection[str] | None = None, since: date | None = None
) -> Inputs:
    """Every input table, from one snapshot. `sales` and `stockouts` hold the days from `since` to before `as_of`."""
    engine = connect(settings.database, read_only=True)

    def read() -> Inputs:
        with engine.connect() as connection:
            return _read_tables(connection, settings, as_of, item_ids, since)

    with database_errors(f"read {describe(settings.database)}"):
        return with_retries(read)


def _read_tables(connection, settings, as_of, item_ids, since):
    present = list_tables(connection)
    tables, converters, faults = {}, [], []
    for name in TABLES:
        source = settings.inputs.get(name)
        if source == "none":
            if name == "open_orders":
                tables[name] = empty(name)
            continue
        try:
            if relation := locate(connection, name, source, present):
                source = source or Source()
                converter = Converter(name, settings.timezone, source.date_order, source.decimal)
                query = sa.select(*(sa.column(quoted(b)).label(a) for a, b in relation.columns.items())).select_from(
                    relation.rows
                )
                rows = _concatenate([converter.convert(raw) for raw in fetch(connection, query)] or [empty(name)])
                if item_ids is not None and "item_id" in rows:
                    rows = rows[rows.item_id.isin(list(item_ids))]
                if since and name in ("sales", "stockouts"):
                    rows = rows[rows.date >= pd.Timestamp(since)]
                tables[name] = tidy(name, rows, as_of)
                converters.append(converter)
        except InputError as error:
            faults.append(str(error))
    if faults:
        raise InputError("\n".join(faults))
    return assemble(tables, converters)


def _concatenate(batches: list[pd.DataFrame]) -> pd.DataFrame:
    """A column at a time, so that the table is never held twice."""
    columns = {}
    for name in list(batches[0].columns):
        parts = [batch.pop(name) for batch in batches]
        is_text = isinstance(parts[0].dtype, pd.CategoricalDtype)
        columns[name] = union_categoricals(parts) if is_text else pd.concat(parts, ignore_index=True)
    return pd.DataFrame(columns, copy=False)
