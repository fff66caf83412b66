"""The synthetic grocer with a warehouse for the goods that keep, and a hamper that is packed when it is sold."""

from datetime import date

import numpy as np
import pandas as pd

from restock.demo.catalogue import LORRY_SUPPLIER
from restock.sources.network import DIRECT

DEPOT = "Depot"
THROUGH_DEPOT = ("MILL", "LARK", LORRY_SUPPLIER)
LORRY_SHARES = 2  # the depot has a lorry to itself: so many times the room that its stores would have
TRANSFER_DAYS, RECENT_DAYS = 2, 28
HAMPER = {"item_id": "H0001", "name": "Breakfast hamper", "category": "Gifts", "price": 24.0}
CONTENTS = {"ground coffee": 1, "wildflower honey": 1, "porridge oats": 2}
HAMPERS_A_DAY = 0.6


def with_depot(tables: dict[str, pd.DataFrame], as_of: date, seed: int = 0) -> dict[str, pd.DataFrame]:
    """From the tables of `sample_shop`."""
    random, items, suppliers = np.random.default_rng(seed), tables["items"], tables["suppliers"]
    stores, is_kept = tables["inventory"].location_id.unique(), items.supplier_id.isin(THROUGH_DEPOT)
    terms = {"supplied_from": DEPOT, "lead_time_days": TRANSFER_DAYS, "review_days": 7}
    locations = pd.concat([pd.DataFrame({"location_id": stores, **terms}), pd.DataFrame({"location_id": [DEPOT]})])
    half_cases = np.ceil(items.pack_size.where(is_kept) / 2)
    return tables | {
        "items": items.assign(supplied_from=np.where(is_kept, "", DIRECT), transfer_pack_size=half_cases),
        "inventory": pd.concat([tables["inventory"], _depot_stock(tables, items[is_kept], as_of, random)]),
        "open_orders": _as_transfers(tables["open_orders"], items.item_id[is_kept], as_of),
        "suppliers": suppliers.assign(max_order_weight=suppliers.max_order_weight * LORRY_SHARES * len(stores)),
        "locations": locations,
    }


def with_hamper(tables: dict[str, pd.DataFrame], seed: int = 0) -> dict[str, pd.DataFrame]:
    random, sales, items = np.random.default_rng(seed), tables["sales"], tables["items"]
    days = sales[["date", "location_id"]].drop_duplicates()
    sold = days.assign(item_id=HAMPER["item_id"], quantity=random.poisson(HAMPERS_A_DAY, len(days)) * 1.0)
    parts = [
        (HAMPER["item_id"], item, units)
        for name, units in CONTENTS.items()
        for item in items.item_id[items.name.str.contains(name)][:1]
    ]
    return tables | {
        "sales": pd.concat([sales, sold[sold.quantity > 0]], ignore_index=True),
        "items": pd.concat([items, pd.DataFrame([HAMPER])], ignore_index=True),
        "components": pd.DataFrame(parts, columns=["item_id", "component_id", "quantity"]),
    }


def _depot_stock(
    tables: dict[str, pd.DataFrame], items: pd.DataFrame, as_of: date, random: np.random.Generator
) -> pd.DataFrame:
    """About what the stores sell in a lead time and a week."""
    sales = tables["sales"]
    recent = sales[sales.date >= pd.Timestamp(as_of) - pd.Timedelta(days=RECENT_DAYS)].groupby("item_id").quantity.sum()
    days = items.supplier_id.map(tables["suppliers"].set_index("supplier_id").lead_time_days) + 7
    usual = items.item_id.map(recent).fillna(0) / RECENT_DAYS * days
    on_hand = np.ceil(usual * random.lognormal(0.2, 0.4, len(items)) / items.pack_size) * items.pack_size
    return pd.DataFrame({"item_id": items.item_id, "location_id": DEPOT, "on_hand": on_hand})


def _as_transfers(orders: pd.DataFrame, kept: pd.Series, as_of: date) -> pd.DataFrame:
    is_transfer, latest = orders.item_id.isin(kept), pd.Timestamp(as_of) + pd.Timedelta(days=TRANSFER_DAYS - 1)
    due = orders.due_date.mask(is_transfer & (orders.due_date > latest), latest)
    return orders.assign(due_date=due, source_location_id=np.where(is_transfer, DEPOT, ""))
