"""A synthetic shop in a database, written in slices so that its size is not bounded by memory."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from uuid import uuid4

import pandas as pd
import sqlalchemy as sa
import yaml

from restock.core.database import connect
from restock.demo.depot import with_depot
from restock.demo.shop import sample_shop
from restock.results.bulk import insert

AS_OF = date(2026, 6, 15)
LOCATIONS = 10
ITEMS_A_SLICE = 1000
SHARED_TABLES = {"suppliers", "events", "locations"}


@dataclass(frozen=True)
class ShopDatabase:
    url: str
    folder: Path

    @classmethod
    def build(cls, url: str, folder: Path, series: int, days: int, depot: bool = False) -> "ShopDatabase":
        metadata, items = sa.MetaData(), -(-series // LOCATIONS)
        with connect(url).begin() as connection:
            for first in range(0, items, ITEMS_A_SLICE):
                size = min(ITEMS_A_SLICE, items - first)
                tables = sample_shop(AS_OF, items=size, locations=LOCATIONS, days=days, first_item=first)
                for name, rows in (with_depot(tables, AS_OF) if depot else tables).items():
                    if not first:
                        sa.Table(name, metadata, *(_column(rows[column]) for column in rows)).create(connection)
                    if not first or name not in SHARED_TABLES:
                        insert(connection, metadata.tables[name], rows)
        return cls(url, folder)

    def config(self, *, stock: bool = False, per_item: bool = True, dask_scheduler: str | None = None) -> Path:
        """Without `stock`, a run reads no items, suppliers, locations, inventory or open orders."""
        unread = [] if stock else ["items", "suppliers", "inventory", "open_orders", "overrides", "locations"]
        settings = {
            "database": self.url,
            "inputs": dict.fromkeys(unread, "none"),
            "forecast": {"per_item": per_item},
            "compute": {"dask_scheduler": dask_scheduler},
            "policy": {"lead_time_days": 7},
        }
        path = self.folder / "config.yaml"
        path.write_text(yaml.safe_dump(settings))
        return path

    def forget_runs(self) -> None:
        with connect(self.url).begin() as connection:
            found = sa.inspect(connection)
            for kind, names in (("VIEW", found.get_view_names()), ("TABLE", found.get_table_names())):
                for name in (name for name in names if name.startswith("restock_")):
                    connection.exec_driver_sql(f"DROP {kind} {name}")

    def scalar(self, query: str) -> int:
        with connect(self.url).connect() as connection:
            return int(connection.scalar(sa.text(query)))


@contextmanager
def scratch_database(server: str) -> Iterator[str]:
    name = f"restock_benchmark_{uuid4().hex[:8]}"
    with connect(server).connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        connection.exec_driver_sql(f"CREATE DATABASE {name}")
        try:
            yield sa.make_url(server).set(database=name).render_as_string(hide_password=False)
        finally:
            connection.exec_driver_sql(f"DROP DATABASE {name}")


def _column(values: pd.Series) -> sa.Column:
    kinds = {"M": sa.Date(), "f": sa.Double(), "i": sa.Integer(), "b": sa.Integer()}
    return sa.Column(str(values.name), kinds.get(values.dtype.kind, sa.String(100)))
