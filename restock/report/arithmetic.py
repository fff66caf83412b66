"""The published steps from demand to an order, set out so that a buyer can check them with a pencil."""

import json
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

from restock.planning.steps import TOTALS
from restock.report.wording import amount, counted, decimals_worth, known, percent, short_date

LABELS = {
    "demand": "Expected demand in the {cover} to {last_day}{onward}",
    "safety_stock": "{margin} {service}{aim}",
    "order_up_to": "Stock level to order up to",
    "on_hand": "On hand",
    "below_zero": "Stock below zero counts as none",
    "unavailable": "Unavailable or expired",
    "reserved": "Reserved for customers",
    "expiring": "Expected to expire unsold",
    "on_order": "On order, and due in those days",
    "downstream": "In the stores that it supplies, or on the way there",
    "stranded": "Of that, more than its store needs",
    "discontinued": "Discontinued, so nothing is needed",
    "late_deliveries": "To bridge the days until the open orders arrive",
    "early_shortfall": "Possible shortfall before {arrival}, too soon for this order",
    "spare": "Stock to spare",
    "timing": "Rounding, and the timing of demand",
    "min_stock": "To keep the minimum stock",
    "need": "Need",
    "min_order_quantity": "Up to the minimum order of {minimum}",
    "packs": "Up to whole {packs}",
    "shelf_life": "Cut by the shelf life",
    "season": "Cut to what the season will sell",
    "max_stock": "Cut by the maximum stock",
    "smallest_order": "The smallest order, which saves more than it wastes",
    "owed": "Owed to customers, whatever the cap",
    "held": "Held for a person to check",
    "urgent": "Can wait for the regular order",
    "min_order_value": "{verdict} the supplier’s minimum value",
    "max_order_volume": "Cut by the order’s maximum volume",
    "max_order_weight": "Cut by the order’s maximum weight",
    "budget": "Cut by the budget",
    "source_stock": "Cut, as the warehouse is short",
    "next_order": "Expected change by the order on {order_date}",
    "order": "Order",
    "stock": "Stock, open orders and their timing",
    "terms": "Minimums, packs and caps",
}


@dataclass(frozen=True)
class Step:
    name: str
    label: str
    value: float
    is_total: bool = False

    @property
    def figure(self) -> str:
        if self.is_total:
            return amount(self.value).replace("-", "−")
        return f"{'−' if self.value < 0 else '+'} {amount(abs(self.value))}"


def work_through(line: Any, as_of: date) -> list[Step]:
    """For a row of the recommendations. Each total is the one before it, plus the steps between them."""
    reaches = json.loads(line.steps) if line.steps else _totals_alone(line)
    reaches["demand"] = round(line.demand_mean, decimals_worth(line.demand_mean))
    terms, steps, reached = _terms_in_words(line, as_of, reaches), [], 0.0
    for name, value in reaches.items():
        if name in TOTALS:
            steps.append(Step(name, LABELS[name].format_map(terms), value, is_total=True))
        elif change := round(value - reached, 3):
            steps.append(Step(name, LABELS[name].format_map(terms), change))
        reached = value
    return steps


def _totals_alone(line: Any) -> dict[str, float]:
    """Of a row without steps: its stock is not known, or version 0.1 wrote it."""
    reaches = {"demand": line.demand_mean, "safety_stock": line.order_up_to, "order_up_to": line.order_up_to}
    if known(quantity := line.order_quantity):
        reaches |= {"stock": line.need, "need": line.need, "terms": quantity, "order": quantity}
    return reaches


def _terms_in_words(line: Any, as_of: date, reaches: dict[str, float]) -> dict[str, str]:
    return {
        "onward": ", and until the next delivery can reach the stores" if "downstream" in reaches else "",
        "cover": counted(line.cover_days, "day"),
        "last_day": short_date(as_of + timedelta(line.cover_days - 1)),
        "margin": "Safety stock for" if line.order_up_to >= line.demand_mean else "Sales too rare to stock for at",
        "service": f"{percent(line.fill_rate, 1)} of units served"
        if known(line.fill_rate)
        else f"{percent(line.service_level, 1)} service",
        "verdict": "Put off, as the order is under" if reaches.get("min_order_value") == 0 else "Raised to reach",
        "order_date": short_date(line.order_date),
        "aim": ", the level of least cost" if line.objective == "cost" else "",
        "arrival": short_date(as_of + timedelta(line.lead_time_days) if "next_order" in reaches else line.arrival_date),
        "minimum": amount(line.min_order_quantity),
        "packs": f"packs of {amount(line.pack_size)}" if line.pack_size > 0 and line.pack_size != 1 else "units",
    }
