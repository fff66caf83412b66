"""What a reader has to know before trusting the figures of a backtest."""

import numpy as np

from restock.core.arrays import Floats
from restock.core.calendar import Calendar
from restock.planning.terms import Terms

FEW_CYCLES = 500  # a share of 95% among fewer is uncertain by two points or more


def list_assumptions(actual: Floats, terms: Terms, calendar: Calendar, cycles: int) -> list[str]:
    period, days = calendar.frequency, calendar.lengths[: calendar.now].sum()
    assumptions = [
        f"Demand is unknown for a {period} out of stock, closed or missing from the feed: "
        f"{np.isnan(actual).mean():.1%} of those replayed. They count as no demand for every rule, and forecasts are "
        "not scored on them.",
        "Every rule learns from the real sales, starts with mean demand over the cover in stock, and is scored from "
        "its first delivery.",
        "Deliveries are on time and in full, and no urgent order is placed. Planned prices, "
        "promotions and events are known ahead.",
        "Today's lead times, packs, minimums and costs hold throughout; overrides and discontinued flags do not.",
    ]
    if terms.limits.is_limited.any():
        assumptions.append(
            "Suppliers' limits and the budget hold for every rule, scaled to the share of lines that is replayed. The "
            "simpler rules meet them in proportion."
        )
    if terms.route.is_supplied.any():
        assumptions.append(
            "A transfer is cut to its warehouse's stock, and a shelf life starts anew in the store. The simpler rules "
            "buy for the whole chain's demand and stock, and share a shortage in proportion."
        )
    if terms.route.is_kit.any():
        assumptions.append("A kit's sales count as its parts' demand, each part whether or not the others are there.")
    if period != "day":
        assumptions.append(f"A {period}'s demand is spread evenly over its days.")
    if late := np.count_nonzero(terms.timing.arrival >= days):
        assumptions.append(f"Stock is not scored for {late:,} series whose first delivery falls after the replay.")
    if cycles < FEW_CYCLES:
        assumptions.append(f"Review periods scored: only {cycles}, so differences between the rules may be chance.")
    priced = {
        "Stock value": terms.objective.unit_cost,
        "Cost": terms.objective.holding_cost + terms.objective.shortage_cost,
    }
    for name, values in priced.items():
        if 0 < (known := np.count_nonzero(~np.isnan(values))) < len(terms):
            assumptions.append(f"{name} is for the {known:,} series whose costs are known.")
    return assumptions
