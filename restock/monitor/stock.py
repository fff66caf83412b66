"""Alerts for stock that will run out, and for stock that will not sell."""

import numpy as np
import pandas as pd

from restock.alerts import Alert
from restock.arrays import Floats
from restock.demand.periods import DAYS_A_PERIOD

LIKELY = 0.5
DEAD_AFTER_DAYS = 182


def stock_alerts(recommendations: pd.DataFrame, demand: Floats, frequency: str) -> list[Alert]:
    """`demand` is the history of the same series, in the same order."""
    rows = recommendations.fillna({"on_order": 0, "reserved": 0}).assign(cost=recommendations.unit_cost.fillna(1.0))
    lately = demand[:, -round(DEAD_AFTER_DAYS / DAYS_A_PERIOD[frequency]) :]
    # Periods before a launch are unknown, so a new item is not taken for a dead one.
    unsold_days = (lately == 0).sum(axis=1) * DAYS_A_PERIOD[frequency]
    is_dead = ~(lately > 0).any(axis=1) & (unsold_days >= DEAD_AFTER_DAYS * 2 / 3) & (rows.on_hand > 0)
    is_short = (rows.risk_before_arrival >= LIKELY) & (rows.status != "discontinued")
    return [
        *map(_coming_stockout, rows[is_short].itertuples()),
        *map(_dead_stock, rows[is_dead].itertuples()),
        *map(_excess_stock, rows[(rows.status == "overstock") & ~is_dead].itertuples()),
    ]


def _coming_stockout(row: pd.Series) -> Alert:
    fate = "Out of stock" if row.on_hand <= 0 else f"{row.on_hand:,.10g} in stock, and likely to run out"
    message = (
        f"{fate}: {row.risk_before_arrival:.0%} risk of unmet demand before a new order can arrive on "
        f"{row.arrival_date:%Y-%m-%d}. Hurry a delivery or move stock."
    )
    at_stake = row.expected_shortage if np.isnan(row.money_at_risk) else row.money_at_risk
    return Alert("warning", "coming_stockout", message, row.item_id, row.location_id, at_stake)


def _dead_stock(row: pd.Series) -> Alert:
    message = f"{row.on_hand:,.10g} in stock{_worth(row.on_hand, row)}, and none sold in six months."
    return Alert("info", "dead_stock", message, row.item_id, row.location_id, row.on_hand * row.cost)


def _excess_stock(row: pd.Series) -> Alert:
    held = row.on_hand + row.on_order - row.reserved
    excess = round(held - row.order_up_to, 3)
    message = f"{excess:,.10g} more in stock or on order{_worth(excess, row)} than the {row.order_up_to:,.10g} needed."
    return Alert("info", "excess_stock", message, row.item_id, row.location_id, excess * row.cost)


def _worth(units: float, row: pd.Series) -> str:
    return "" if np.isnan(row.unit_cost) else f" ({units * row.unit_cost:,.2f} at cost)"
