"""What one location orders from a supplier on one day is one purchase order."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from restock.core.alerts import Alert
from restock.planning.decision import Decision
from restock.planning.limits import BUDGET, LIMITS, MINIMUM, VOLUME, WEIGHT
from restock.planning.quantities import DECIMALS, in_words

KEY = ["supplier_id", "location_id", "order_date"]
TERMS = ["supplier_name", "status", MINIMUM, VOLUME, WEIGHT, "measured_lead_time_days", "days_late"]
SUMS = ["value", "volume", "weight"]
TAKES = {BUDGET: "value", VOLUME: "volume", WEIGHT: "weight"}


def purchase_orders(decision: Decision) -> pd.DataFrame:
    """The rows of `restock_purchase_orders`."""
    buys = ~decision.terms.route.is_supplied
    lines = _lines(decision, np.flatnonzero(buys & (decision.is_ordered | (decision.limited_by != ""))))
    limited_by = lines[lines.limited_by != ""].groupby(KEY).limited_by.min()
    groups = lines[lines.quantity > 0].groupby(KEY)
    orders = groups[TERMS].first().join(groups[SUMS].sum(min_count=1).round(DECIMALS))
    counts = {"lines": groups.size(), "uncosted_lines": groups.size() - groups.value.count()}
    return orders.assign(**counts, limited_by=limited_by.reindex(orders.index).fillna("")).reset_index()


def minimum_alerts(orders: pd.DataFrame) -> list[Alert]:
    """For the purchase orders that may be too small, which only those with lines of unknown cost can be."""
    orders = orders.fillna({"value": 0})
    return [
        Alert(
            "warning",
            "supplier_minimum",
            f"The order to {order.supplier_name or order.supplier_id} on {order.order_date:%Y-%m-%d} comes to "
            f"{order.value:,.2f} without {order.uncosted_lines:,} lines that have no unit_cost, under the minimum of "
            f"{order.min_order_value:,.2f}; add to it, or hold it for the next order",
            location_id=order.location_id,
            weight=order.value,
        )
        for order in orders[(orders.value < orders.min_order_value) & (orders.uncosted_lines > 0)].itertuples()
    ]


def limit_alerts(decision: Decision) -> list[Alert]:
    """For each order that a limit has changed, and for the lines that a limit cannot count."""
    lines = _lines(decision, np.flatnonzero(np.isin(decision.limited_by, LIMITS)))
    alerts = []
    for (_, location, limit), own in lines.groupby(["supplier_id", "location_id", "limited_by"]):
        change, name = own.change.sum(), own.supplier_name.iat[0] or own.supplier_id.iat[0] or "the supplier"
        subject = f"The order to {name} is"
        if limit != MINIMUM:
            cut = f"cut by {-change:,.2f} at cost" if change else "cut"
            message = f"{subject} {cut} on {len(own):,} lines, to keep within {_ceiling(own, str(limit))}"
        elif change > 0:
            message = f"{subject} raised by {change:,.2f}, to reach the minimum of {own[MINIMUM].iat[0]:,.2f}"
        else:
            message = f"{subject} put off: {-change:,.2f} is needed, and the minimum is {own[MINIMUM].iat[0]:,.2f}"
        if change > 0:
            alerts.append(Alert("info", "limited_order", message, "", str(location), change))
        else:
            alerts.append(Alert("warning", "limited_order", message, "", str(location), abs(change)))
    return [*alerts, *_out_of_reach(decision), *_unmeasured(decision)]


def _out_of_reach(decision: Decision) -> Iterator[Alert]:
    """Orders that are not due yet and have needs already, but that the plan expects to miss their minimum."""
    limits, needed = decision.terms.limits, decision.requirements.sizes.quantity
    rows = np.flatnonzero((decision.status == "wait") & (decision.limited_by == "") & (limits.min_order_value > 0))
    lines = _lines(decision, rows).assign(needed=(needed * limits.value)[rows])
    for (supplier, location, _), own in lines[lines.groupby(KEY).quantity.transform("sum") == 0].groupby(KEY):
        if (value := own.needed.sum(skipna=False)) < (minimum := own[MINIMUM].iat[0]):
            message = (
                f"The order to {own.supplier_name.iat[0] or supplier} is put off beyond "
                f"{own.order_date.iat[0]:%Y-%m-%d}: {value:,.2f} is needed so far, and the minimum is {minimum:,.2f}"
            )
            yield Alert("warning", "limited_order", message, "", str(location), value)


def _ceiling(lines: pd.DataFrame, limit: str) -> str:
    figure = lines[limit].iat[0]
    return f"the budget of {figure:,.2f}" if limit == BUDGET else f"a {TAKES[limit]} of {in_words(figure)}"


def _unmeasured(decision: Decision) -> Iterator[Alert]:
    limits = decision.terms.limits
    for limit, measure in TAKES.items():
        rows = np.flatnonzero(
            (decision.bought > 0) & ~np.isnan(getattr(limits, limit)) & np.isnan(getattr(limits, measure))
        )
        if len(rows):
            message = (
                f"{len(rows):,} lines to order, such as {decision.terms.labels.item_id[rows[0]]}, do not count toward "
                f"{limit}; give them a {'unit_cost' if limit == BUDGET else measure} in items"
            )
            yield Alert("warning", "unmeasured_lines", message, weight=len(rows))


def _lines(decision: Decision, rows: np.ndarray) -> pd.DataFrame:
    labels, limits, quantity = decision.terms.labels, decision.terms.limits.take(rows), decision.quantity[rows]
    return pd.DataFrame(
        {
            **{name: getattr(labels, name)[rows] for name in ("supplier_id", "location_id", "supplier_name")},
            "order_date": decision.date(decision.order_day[rows]),
            "status": decision.status[rows],
            "limited_by": pd.array(decision.limited_by[rows], dtype="str"),
            "quantity": quantity,
            "change": (decision.bought - decision.wish)[rows] * limits.value,
            **{name: getattr(limits, name) for name in (MINIMUM, VOLUME, WEIGHT, BUDGET)},
            **{name: np.where(quantity > 0, quantity * getattr(limits, name), np.nan) for name in SUMS},
            "measured_lead_time_days": decision.terms.deliveries.lead_time[rows],
            "days_late": decision.terms.deliveries.days_late[rows],
        }
    )
