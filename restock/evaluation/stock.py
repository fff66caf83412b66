"""Alerts for stock that will run out, and for stock that will not sell."""

from collections.abc import Iterator
from math import isnan

import numpy as np

from restock.core.alerts import Alert
from restock.core.arrays import Flags, Floats
from restock.core.calendar import DAYS_A_PERIOD
from restock.planning.decision import Decision
from restock.planning.reasons import LIKELY
from restock.planning.seasons import YEAR

DEAD_AFTER_DAYS = 182


def stock_alerts(decision: Decision, demand: Floats, frequency: str) -> list[Alert]:
    """`demand` is the history of the same series."""
    lately = demand[:, -round(DEAD_AFTER_DAYS / DAYS_A_PERIOD[frequency]) :]
    # Periods before a launch are unknown, so a new item is not taken for a dead one.
    unsold_days = (lately == 0).sum(axis=1) * DAYS_A_PERIOD[frequency]
    is_dead = ~(lately > 0).any(axis=1) & (unsold_days >= DEAD_AFTER_DAYS * 2 / 3) & (decision.stock.on_hand > 0)
    # A season's goods lie still between two seasons.
    last_year = demand[:, -round(YEAR / DAYS_A_PERIOD[frequency]) :]
    has_season = ~np.isnan(decision.terms.season.start) & ~decision.terms.supply.discontinued
    is_dead &= ~(has_season & ((last_year > 0).any(axis=1) | (decision.quantity > 0)))
    is_dead &= ~(decision.terms.route.is_derived & (decision.requirements.levels.demand_mean > 0))
    is_short = (decision.requirements.projection.risk_before_arrival >= LIKELY) & (decision.status != "discontinued")
    is_excess = (decision.status == "overstock") & ~is_dead
    return [
        *_coming_stockouts(decision, is_short),
        *_dead_stock(decision, is_dead),
        *_excess_stock(decision, is_excess),
    ]


def _rows(decision: Decision, which: Flags, *columns: np.ndarray) -> Iterator[tuple]:
    """Each line's item and location, and its plain value of each column."""
    labels = decision.terms.labels
    return zip(
        *(np.asarray(each[which]).tolist() for each in (labels.item_id, labels.location_id, *columns)), strict=True
    )


def _coming_stockouts(decision: Decision, which: Flags) -> Iterator[Alert]:
    stock, projection, money = decision.stock, decision.requirements.projection, decision.money_at_risk
    arrival = decision.date(decision.terms.timing.arrival).astype("datetime64[D]")
    at_stake = np.where(np.isnan(money), projection.expected_shortage, money)
    columns = (stock.on_hand - stock.unavailable).round(6), projection.risk_before_arrival, arrival, at_stake
    for item, place, usable, risk, day, weight in _rows(decision, which, *columns):
        fate = "Out of stock" if usable <= 0 else f"{usable:,.10g} in stock, and likely to run out"
        message = f"{fate}: {risk:.0%} risk of unmet demand before a new order can arrive on {day}. "
        yield Alert("warning", "coming_stockout", f"{message}Hurry a delivery or move stock.", item, place, weight)


def _dead_stock(decision: Decision, which: Flags) -> Iterator[Alert]:
    for item, place, units, cost in _rows(decision, which, decision.stock.on_hand, decision.terms.objective.unit_cost):
        message = f"{units:,.10g} in stock{_worth(units, cost)}, and none sold in six months."
        yield Alert("info", "dead_stock", message, item, place, units * (1 if isnan(cost) else cost))


def _excess_stock(decision: Decision, which: Flags) -> Iterator[Alert]:
    level = decision.requirements.levels.order_up_to
    columns = (
        (decision.stock.available + decision.stock.on_order - level).round(3),
        level,
        decision.terms.objective.unit_cost,
    )
    for item, place, excess, needed, cost in _rows(decision, which, *columns):
        message = f"{excess:,.10g} more in stock or on order{_worth(excess, cost)} than the {needed:,.10g} needed."
        yield Alert("info", "excess_stock", message, item, place, excess * (1 if isnan(cost) else cost))


def _worth(units: float, cost: float) -> str:
    return "" if isnan(cost) else f" ({units * cost:,.2f} at cost)"
