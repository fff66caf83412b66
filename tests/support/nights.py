"""A small shop in a real database, to run the job on night after night."""

import pickle
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
import pandas as pd
import sqlalchemy as sa

from restock.config.loading import load_settings
from restock.core.database import connect
from restock.job.nightly import run_job
from restock.job.pipeline import plan
from tests.support.shops import execute, restock, write_config, write_tables

FIRST_NIGHT = date(2024, 6, 3)
ITEMS, LOCATIONS, HORIZON = ["bread", "milk", "tea"], ["north", "south"], 7
SERIES = len(ITEMS) * len(LOCATIONS)


def night(number):
    return FIRST_NIGHT + timedelta(days=number)


def shop_tables(items=ITEMS, days_before=70, days_after=50, first_night=FIRST_NIGHT):
    """Sales go on past the first night; a run ignores what lies on or after its date."""
    series = pd.MultiIndex.from_product([items, LOCATIONS], names=["item_id", "location_id"]).to_frame(index=False)
    days = pd.DataFrame({"date": [first_night + timedelta(days=day) for day in range(-days_before, days_after)]})
    sales = series.assign(rate=np.linspace(20, 1, len(series))).merge(days, how="cross")
    sales["quantity"] = np.random.default_rng(0).poisson(sales.pop("rate"))
    return {
        "sales": sales[sales.quantity > 0],
        "items": pd.DataFrame(
            {"item_id": items, "category": np.resize(["fresh", "fresh", "dry"], len(items)), "unit_cost": 2, "price": 3}
        ),
        "inventory": series.assign(on_hand=120, on_order=0),
    }


@dataclass
class FinishedPlan:
    holdout: object
    finished: list

    def batches(self):
        return iter(self.finished)


PLANS = {}


def plan_once(basis, settings, with_holdout=True):
    """The real plan, worked out once for each set of inputs. Most tests here are about what happens after it."""
    tables = [table.to_csv() for table in vars(basis.inputs).values() if isinstance(table, pd.DataFrame)]
    grids = basis.history.demand[:].tobytes(), basis.stock.available.tobytes(), basis.history.series.to_csv()
    key = (*tables, *grids, basis.terms.as_of, settings.forecast, settings.policy, with_holdout)
    if key not in PLANS:
        made = plan(basis, settings, with_holdout=with_holdout)
        PLANS[key] = pickle.dumps(FinishedPlan(made.holdout, list(made.batches())))
    return pickle.loads(PLANS[key])


class Shop:
    def __init__(self, folder, url, tables=None, **sections):
        self.folder, self.url = folder, url
        folder.mkdir(exist_ok=True)
        write_tables(url, tables or shop_tables())
        self.configure(**sections)

    def configure(self, **sections):
        forecast = {"horizon": HORIZON} | sections.pop("forecast", {})
        sections = {"compute": {"workers": 1}} | sections
        self.config = write_config(self.folder, sections.pop("database", self.url), forecast=forecast, **sections)
        self.settings = load_settings(self.config)

    def run(self, number=0, **options):
        return run_job(self.settings, night(number), **options)

    def trade_and_run(self, number):
        """With stock that has followed the sales up to that night, and a delivery for each 60 units sold."""
        between = f"date >= '{FIRST_NIGHT}' AND date < '{night(number)}'"
        own = "sales.item_id = inventory.item_id AND sales.location_id = inventory.location_id"
        sold = f"SELECT coalesce(sum(quantity), 0) FROM sales WHERE {own} AND {between}"
        execute(self.url, f"UPDATE inventory SET on_hand = 120 - ({sold}) % 60")
        return self.run(number)

    def command(self, *arguments):
        return restock(*arguments, "--config", self.config)

    def run_command(self, number=0, *arguments):
        return self.command("run", "--as-of", str(night(number)), *arguments)

    def query(self, sql):
        with connect(self.settings.output_url).connect() as connection:
            return pd.read_sql(sa.text(sql), connection)

    def value(self, sql):
        return self.query(sql).iloc[0, 0]

    def statuses(self):
        return list(self.query("SELECT status FROM restock_runs ORDER BY run_id").status)

    def view(self, name):
        """Without what differs between two runs of the same inputs."""
        rows = self.query(f"SELECT * FROM restock_current_{name}").drop(columns="run_id")
        return rows.sort_values(list(rows.columns[:3]), ignore_index=True)

    def shown_run(self):
        """The number of the run in the views, or None. One statement reads them, and fails unless the run is whole."""
        with connect(self.settings.output_url).connect() as connection:
            forecasts, recommendations, metrics = connection.exec_driver_sql(
                " UNION ALL ".join(
                    f"SELECT {place} AS place, min(run_id), max(run_id), count(*) FROM restock_current_{name}"
                    for place, name in enumerate(["forecasts", "recommendations", "metrics"])
                )
                + " ORDER BY place"
            )
        (run_id,) = {*forecasts[1:3], *recommendations[1:3], *metrics[1:3]}
        assert run_id is None or (forecasts[3], recommendations[3]) == (SERIES * HORIZON, SERIES)
        return run_id
