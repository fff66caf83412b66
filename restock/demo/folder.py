"""The demo's folder. A file in it is replaced only if an earlier demo wrote it, and nobody has changed it since."""

import hashlib
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd

from restock.config.loading import load_settings
from restock.config.settings import Settings
from restock.config.template import render_config
from restock.core.errors import ConfigError
from restock.core.urls import normalise_url
from restock.demo.depot import with_depot, with_hamper
from restock.demo.shop import sample_shop
from restock.onboarding.files.export import Export
from restock.onboarding.files.saving import save
from restock.report.files import replacing
from restock.results.queries import SYNTHETIC_MARK

CONFIG, DATABASE, REPORT = "config.yaml", "shop.db", "report.html"


def set_up(folder: Path) -> Settings:
    """Writes the configuration, and a shop whose sales end yesterday."""
    config = render_config(database=f"sqlite:///{DATABASE}", lead_time_days=7).encode()
    is_ours = {
        CONFIG: lambda path: path.read_bytes() == config,
        DATABASE: _is_untouched_shop,
        REPORT: lambda path: b"(synthetic shop)</title>" in path.read_bytes(),
    }
    for name, test in is_ours.items():
        if (path := folder / name).exists() and not (path.is_file() and test(path)):
            raise ConfigError(
                f"{path} is not as a demo left it, so it is not overwritten; "
                "name another folder, as in `restock demo another-demo`"
            )
    with replacing(folder / CONFIG) as draft:
        draft.write_bytes(config)
    settings = load_settings(folder / CONFIG)
    with replacing(folder / DATABASE) as draft:
        _write_shop(with_hamper(with_depot(sample_shop(settings.today()), settings.today())), draft, settings)
    return settings


def _write_shop(tables: dict[str, pd.DataFrame], path: Path, settings: Settings) -> None:
    # As an import would, so that the demo's orders can be added to them.
    open_orders = Export("open_orders", "the demo", tables.pop("open_orders"), [], np.array([]))
    save(
        open_orders,
        settings.model_copy(update={"database": normalise_url(f"sqlite:///{path.name}", path.parent.resolve())}),
    )
    with closing(sqlite3.connect(path)) as database:
        for name, rows in tables.items():
            days = {column: rows[column].dt.strftime("%Y-%m-%d") for column in rows.select_dtypes("datetime")}
            rows.assign(**days).to_sql(name, database, index=False)
        mark = {"note": "Everything in this database is invented.", "fingerprint": _fingerprint(database)}
        pd.DataFrame([mark]).to_sql(SYNTHETIC_MARK, database, index=False)


def _is_untouched_shop(path: Path) -> bool:
    with closing(sqlite3.connect(path)) as database:
        try:
            marks = database.execute(f"SELECT fingerprint FROM {SYNTHETIC_MARK}").fetchall()
            return marks == [(_fingerprint(database),)]
        except sqlite3.DatabaseError:
            return False


def _fingerprint(database: sqlite3.Connection) -> str:
    """Of all that the database holds, but for what runs write."""
    digest = hashlib.sha256()
    objects = (
        "SELECT name, type, sql FROM sqlite_master WHERE tbl_name NOT GLOB 'restock_*' AND name <> ? ORDER BY name"
    )
    for name, kind, definition in database.execute(objects, [SYNTHETIC_MARK]).fetchall():
        quoted = name.replace('"', '""')
        rows = database.execute(f'SELECT * FROM "{quoted}"').fetchall() if kind == "table" else []
        digest.update(repr((definition, rows)).encode())
    return digest.hexdigest()
