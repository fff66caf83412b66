"""Rows out of a database, in batches."""

from collections.abc import Iterator

import pandas as pd
import sqlalchemy as sa

BATCH_ROWS = 500_000


def fetch(connection: sa.Connection, query: sa.Select) -> Iterator[pd.DataFrame]:
    result = connection.execute(query.execution_options(stream_results=True))
    for rows in result.partitions(BATCH_ROWS):
        yield pd.DataFrame(rows, columns=list(result.keys()), dtype=object)
