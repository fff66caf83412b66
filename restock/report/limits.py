"""What the suppliers' limits and the budget made of the orders, in words."""

import json
from collections.abc import Iterator
from datetime import date
from typing import Any, NamedTuple

import pandas as pd

from restock.planning.limits import BUDGET, MINIMUM, SOURCE, VOLUME, WEIGHT
from restock.planning.purchases import minimum_alerts
from restock.report.published import line
from restock.report.wording import alert_text, amount, counted, known, long_date, money, supplier_label

CEILINGS = {
    VOLUME: "the maximum volume",
    WEIGHT: "the maximum weight",
    BUDGET: "the budget",
    SOURCE: "a short warehouse",
}
CHANGES_SHOWN = 12
CHANGE_COLUMNS = [  # what `limit_changes` reads
    *(line.supplier_id, line.supplier_name, line.location_id, line.status, line.order_date),
    *(line.limited_by, line.before_limits, line.unit_cost, line.steps, line.source_location_id),
]


class Remark(NamedTuple):
    supplier_id: str
    location_id: str
    status: str  # of the lines that it is about: order, wait or transfer
    text: str


def order_remarks(purchases: pd.DataFrame) -> Iterator[str]:
    """Of one supplier's purchase orders for a day: how full each is, and how the supplier delivers."""
    for order in purchases.itertuples():
        loads = [
            f"{name} {amount(getattr(order, name), 2)} of {amount(most)}"
            for name, most in {"volume": order.max_order_volume, "weight": order.max_order_weight}.items()
            if known(most) and known(getattr(order, name))
        ]
        if loads:
            yield f"Load{f' for {order.location_id}' if order.location_id else ''}: {', '.join(loads)}."
    if len(purchases) and known(days := purchases.measured_lead_time_days.max()):
        late = purchases.days_late.max()
        against = f", {amount(abs(late))} {'more' if late > 0 else 'fewer'} than stated" if abs(late) > 0 else ""
        yield f"Deliveries have taken {counted(days, 'day')} on average{against}."


def is_for_later(lines: pd.DataFrame, as_of: date) -> pd.Series:
    """Of a later day's order. A line that was put off bears a later date, but is missing from an earlier one."""
    is_put_off = (lines.status == "wait") & (_reached(lines) == 0)
    return (pd.to_datetime(lines.order_date) > pd.Timestamp(as_of)) & ~is_put_off


def _reached(lines: pd.DataFrame) -> pd.Series:
    """The quantity that each line's limit left."""
    rows = lines[["steps", "limited_by", "before_limits"]].to_numpy()
    return pd.Series(
        [json.loads(steps).get(limit, own) if steps else own for steps, limit, own in rows], lines.index, float
    )


def limit_remarks(changed: pd.DataFrame, as_of: date) -> list[str]:
    changes = [change.text for change in limit_changes(changed, as_of)]
    rest = len(changes) - CHANGES_SHOWN
    more = f"Limits changed {counted(rest, 'more order')}; see restock_purchase_orders."
    return changes[:CHANGES_SHOWN] + [more] * (rest > 0)


def limit_changes(changed: pd.DataFrame, as_of: date) -> Iterator[Remark]:
    """From the recommendations that a limit has changed; the largest change first."""
    is_transfer = changed.limited_by == SOURCE
    transfers, changed = changed[is_transfer], changed[~is_transfer]
    change = (_reached(changed) - changed.before_limits) * changed.unit_cost
    changed = changed.assign(change=change, day=changed.order_date.where(is_for_later(changed, as_of), as_of))
    groups = changed.groupby(["supplier_id", "supplier_name", "location_id", "day", "limited_by"])
    totals = groups.change.agg(["sum", "size"]).sort_values("sum", key=abs, ascending=False, kind="stable")
    for (supplier, name, location, day, limit), value, lines in totals.itertuples():
        subject = supplier_label(supplier, name) + (f" at {location}" if location else "")
        subject += f", to order on {long_date(day)}" if day != as_of else ""
        by = f" by {money(abs(value))}" if value else ""
        if limit != MINIMUM:
            change = f"cut{by} to keep within {CEILINGS[limit]}"
        elif value > 0:
            change = f"raised{by} to reach the minimum"
        else:
            change = f"worth {money(-value)} put off, as under the minimum"
        yield Remark(supplier, location, _status(day, as_of), f"{subject}: {counted(lines, 'line')} {change}.")
    for (location, source), lines in transfers.groupby(["location_id", "source_location_id"]).size().items():
        text = f"Transfer to {location}: {counted(lines, 'line')} cut, as {source} is short."
        yield Remark("", location, "transfer", text)


def _status(day: Any, as_of: date) -> str:
    return "order" if day == as_of else "wait"


def short_orders(purchases: pd.DataFrame, as_of: date) -> Iterator[Remark]:
    """The purchase orders that may be under their supplier's minimum."""
    for (supplier, day), own in purchases[purchases.uncosted_lines > 0].groupby(["supplier_id", "order_date"]):
        for alert in minimum_alerts(own):
            yield Remark(str(supplier), alert.location_id, _status(day, as_of), f"{alert_text(alert)}.")
