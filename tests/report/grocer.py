"""A small shop with every kind of order and awkward text, run last night and tonight."""

import csv
import shutil
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from restock.job.nightly import run_job
from tests.support.nights import Shop

# Where it is about noon, so that the day cannot change during the tests. These zones' signs are inverted.
TIMEZONE = f"Etc/GMT{datetime.now(UTC).hour - 12:+d}"
TODAY = datetime.now(ZoneInfo(TIMEZONE)).date()
SETTINGS = {"timezone": TIMEZONE, "forecast": {"horizon": 14, "per_item": False}, "policy": {"lead_time_days": 4}}

MARKUP = '</script><img src=x onerror="window.broken=1"> & [bold]{{7*7}}'
FORMULA = '=CONCAT("a","b")'
LOCATIONS = ["north", "<b>south</b>"]
SMALL_SUPPLIERS = ["S1", "S2", "S3", "S4"]  # with two locations, more orders under a minimum than a run keeps alerts
ITEMS = pd.DataFrame(
    [
        ("0042", "Crème fraîche 牛乳", "DAIRY", 10, 12, {"pack_size": 6}),
        ("42", FORMULA, "DAIRY", 4, 5, {"min_order_quantity": 130, "pack_size": 12}),
        ("3E2", MARKUP, "DAIRY", 6, 0, {"shortage": "backordered"}),
        ("-7", "<r>Rye</r>", "MILL", 8, -3, {}),
        ("NA", "Oats\x1b[31m red", "MILL", 3, 900, {}),
        ("ab1", "Loose tea", "MILL", 2.5, 4, {"pack_size": 0.25}),
        ("AB1", "Fresh yeast", "MILL", 9, 30, {"shelf_life_days": 3}),
        ("old", "Old stock", "MILL", 2, 1, {"discontinued": 1}),
        ("pan", "Iron pan", "LATER", 1, 1, {}),
        *((f"spice{name}", f"Spice {name}", name, 1, 2, {}) for name in SMALL_SUPPLIERS),
    ],
    columns=["item_id", "name", "supplier_id", "rate", "on_hand", "terms"],
)


def day(offset):
    return TODAY + timedelta(offset)


def grocer_tables():
    series = ITEMS.merge(pd.DataFrame({"location_id": LOCATIONS}), how="cross")
    sales = series.merge(pd.DataFrame({"date": [day(offset) for offset in range(-120, 0)]}), how="cross")
    sales["quantity"] = np.random.default_rng(0).poisson(sales.rate) * np.where(sales.item_id == "ab1", 0.37, 1)
    stockouts = pd.DataFrame({"date": [day(-6), day(-5)], "item_id": "0042", "location_id": "north"})
    sales = sales[~((sales.item_id == "0042") & (sales.location_id == "north") & sales.date.isin(stockouts.date))]
    items = ITEMS[["item_id", "name", "supplier_id"]].join(pd.DataFrame(ITEMS.terms.tolist()))
    suppliers = [
        {"supplier_id": "DAIRY", "name": "Dale & <i>Sons</i>"},
        {"supplier_id": "MILL", "name": "Old Mill"},
        {"supplier_id": "LATER", "name": "Ironworks", "order_days": f"{day(2):%a}".lower()},
        *({"supplier_id": name, "name": f"Trader {name}", "min_order_value": 5000} for name in SMALL_SUPPLIERS),
    ]
    return {
        "sales": sales[["date", "item_id", "location_id", "quantity"]],
        "items": items.assign(unit_cost=1.2 + items.index, price=3.0 + 2 * items.index, category=MARKUP),
        "inventory": series[["item_id", "location_id", "on_hand"]].assign(reserved=2 * (series.item_id == "0042")),
        "suppliers": pd.DataFrame(suppliers),
        "stockouts": stockouts,
        "promotions": pd.DataFrame([{"start_date": day(-3), "end_date": day(-2), "item_id": "0042", "name": MARKUP}]),
        "overrides": pd.DataFrame([{"item_id": "42", "min_stock": 60, "reason": MARKUP}]),
    }


def open_grocer(folder, url):
    shop = Shop(folder, url, grocer_tables(), **SETTINGS)
    (folder / "open.csv").write_text(f"item_id,location_id,quantity,due_date\n0042,north,18,{day(2)}\n")
    succeed(shop, "import", "open_orders", str(folder / "open.csv"))
    return shop


def copy_of(shop, folder):
    shutil.copy(shop.folder / "shop.db", folder)
    return Shop(folder, f"sqlite:///{folder / 'shop.db'}", grocer_tables(), **SETTINGS)


def written(shop):
    succeed(shop, "report", "--output", shop.folder / "report.html")
    return shop.folder / "report.html"


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def run_on(shop, offset=0):
    return run_job(shop.settings, day(offset))


def succeed(shop, *arguments):
    result = shop.command(*map(str, arguments))
    assert result.exit_code == 0, result.output
    return result.stdout


def recommended(shop, condition="1 = 1"):
    return shop.query(f"SELECT * FROM restock_current_recommendations WHERE {condition}")
