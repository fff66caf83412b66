"""Figures, dates and names as people read them."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any
from zoneinfo import ZoneInfo

from restock.core.alerts import Severity
from restock.core.spelling import counted as counted


@dataclass(frozen=True)
class Caution:
    severity: Severity
    title: str
    detail: str


def warning_text(cautions: Iterable[Caution], synthetic: bool) -> str:
    """For a file, which outlives the screen. It gives no cause, so it can go to an outsider."""
    return ". ".join([caution.title for caution in cautions] + ["Synthetic data"] * synthetic)


def known(value: float | None) -> bool:
    return value is not None and not math.isnan(value)


def amount(value: float | None, decimals: int = 3) -> str:
    """Without trailing zeros; empty where it is unknown."""
    if value is None or not known(value):
        return ""
    text = f"{round(value, decimals) + 0.0:,.{decimals}f}"
    return text.rstrip("0").rstrip(".") if decimals else text


def decimals_worth(estimate: float) -> int:
    return 0 if abs(estimate) >= 100 else 1 if abs(estimate) >= 1 else 2


def rough(estimate: float) -> str:
    return amount(estimate, decimals_worth(estimate))


def money(value: float | None) -> str:
    """Half a cent rounds up, whichever side of it the binary fraction fell on, as in the page's script."""
    return f"{value * (1 + 1e-12):,.2f}" if value is not None and known(value) else ""


def percent(share: float | None, decimals: int = 0) -> str:
    return f"{amount(share * 100, decimals)}%" if share is not None and known(share) else ""


def chance(probability: float) -> str:
    """No forecast is certain, so none is rounded to 0% or 100%."""
    return "<1%" if probability < 0.005 else ">99%" if probability >= 0.995 else percent(probability)


def short_date(day: date) -> str:
    return f"{day.day} {day:%b}"


def long_date(day: date) -> str:
    return f"{day:%a} {day.day} {day:%b %Y}"


def moment(at: datetime, timezone: str) -> str:
    local = at.astimezone(ZoneInfo(timezone))
    return f"{short_date(local)} {local:%Y, %H:%M %Z}"


def supplier_label(supplier_id: str, name: str) -> str:
    return name or supplier_id or "No supplier"


def alert_text(alert: Any) -> str:
    """The message, after its location if nothing else names it."""
    is_placed = alert.item_id or alert.location_id in alert.message
    return alert.message if is_placed else f"{alert.location_id}: {alert.message}"


def model_label(model: str) -> str:
    return {
        "item": "this item’s own models, trained on its history on top of the pooled ones",
        "pooled": "the pooled models, trained on the whole shop",
        "smoothed": "a smoothed average, as the shop has too little history to train models on",
        "borrowed": "the pace of similar items, as this one has little or no history of its own",
        "pooled_fallback": "the pooled models, as this item’s own could not be trained",
    }.get(model, model)


def status_label(line: Any) -> str:
    """What a recommendation comes to, in a few words."""
    if line.status == "order":
        return f"Order {amount(line.order_quantity)}"
    if line.source_location_id and line.status in ("transfer", "wait"):
        units = f" {amount(line.order_quantity)}" if line.order_quantity else ""
        when = f" on {short_date(line.order_date)}" if units else " later"
        return f"Transfer{units} from {line.source_location_id}" + when * (line.status == "wait")
    if line.status == "urgent":
        return f"Urgent: order {amount(line.order_quantity)}"
    if line.status == "wait" and not line.order_quantity:
        return "Waits for a later order"
    if line.status == "wait":
        return f"Order {amount(line.order_quantity)} on {short_date(line.order_date)}"
    if line.status == "held":
        return f"Held: {amount(line.held_quantity)}" if line.held_quantity else "Held"
    if line.status == "capped":
        return f"Needs {amount(line.need)}, but capped"
    if line.status == "no_inventory":
        return f"Stock up to {amount(line.order_up_to)}"
    labels = {"overstock": "Overstocked", "discontinued": "Discontinued", "kit": "A kit, so its parts are ordered"}
    return labels.get(line.status, "Nothing to order")
