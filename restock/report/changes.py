"""What moved an order between two runs. The changes in the steps of the two sums add up to the order's change."""

import json
from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from math import log
from typing import Any, NamedTuple

from restock.report.arithmetic import Step, work_through
from restock.report.factors import LABELS as FACTORS
from restock.report.wording import amount, rough

COMPARED = {
    "demand_mean": "Expected demand",
    "cover_days": "Days of cover",
    "lead_time_days": "Lead time in days",
    "service_level": "Service level",
    "order_up_to": "Stock level",
    "on_hand": "On hand",
    "unavailable": "Unavailable",
    "reserved": "Reserved",
    "on_order": "On order",
    "min_order_quantity": "Minimum order",
    "pack_size": "Pack size",
    "order_quantity": "Order",
}
COVER = ["lead_time_days", "cover_days"]
# For each step, the figures that can move it. The first that has changed is taken for the cause.
INPUTS = {
    "demand": [*COVER, "demand_mean"],
    "safety_stock": ["service_level", *COVER, "demand_mean"],
    "on_hand": ["on_hand"],
    "below_zero": ["on_hand"],
    "unavailable": ["unavailable"],
    "reserved": ["reserved"],
    "on_order": ["on_order", *COVER],
    "early_shortfall": [*COVER, "on_hand", "on_order", "service_level", "demand_mean"],
    "min_order_quantity": ["min_order_quantity"],
    "packs": ["pack_size"],
    "stock": ["on_hand", "on_order", "reserved"],
    "terms": ["min_order_quantity", "pack_size"],
}
# These only make up a difference, so they are named where nothing else explains the change.
FOLLOWERS = {"spare", "timing", "early_shortfall", "min_order_quantity", "packs", "next_order", "terms"}
STOCKS = {"expiring", "downstream", "late_deliveries"}  # steps that are inputs themselves, with no figure compared
TINY = 1e-6  # stands in for a factor of zero, which has no logarithm
MOST_CAUSES, LEAST_SHARE = 3, 0.25  # of the largest cause


class Version(NamedTuple):
    line: Any  # a row of the recommendations
    as_of: date


def changed_figures(before: Any, now: Any) -> dict[str, tuple[str, str]]:
    """By column, as they are written. Version 0.1 did not write what is unavailable."""
    figures = {}
    for column in COMPARED:
        write, blank = rough if column == "demand_mean" else amount, "0" if column == "unavailable" else "none"
        old, new = (write(getattr(version, column)) or blank for version in (before, now))
        if old != new:
            figures[column] = old, new
    return figures


def why_it_moved(before: Version, now: Version) -> str:
    """A sentence; empty where the order is the same, or either run had no stock."""
    old, new = before.line.order_quantity, now.line.order_quantity
    if not abs(new - old) > 0:
        return ""
    causes: dict[tuple[bool, str], float] = defaultdict(float)
    for is_input, words, units in _effects(before, now):
        causes[is_input, words] += units if new > old else -units
    pushing = sorted(((*key, units) for key, units in causes.items() if units > 0), key=lambda c: (not c[0], -c[2]))
    named = [
        words
        for is_input, words, units in pushing[:MOST_CAUSES]
        if is_input == pushing[0][0] and units >= LEAST_SHARE * pushing[0][2]
    ]
    subject = "transfer" if now.line.source_location_id else "order"
    change = f"The {subject} {'rose' if new > old else 'fell'} from {amount(old)} to {amount(new)}."
    return f"{change} What moved it: {'; '.join(named)}." if named else change


def _effects(before: Version, now: Version) -> Iterator[tuple[bool, str, float]]:
    """For each step: whether an input or a rule is behind its change, that in words, and the units it adds."""
    figures, has_steps = changed_figures(before.line, now.line), bool(before.line.steps and now.line.steps)
    old, new = _steps(before, has_steps), _steps(now, has_steps)
    for name, step in (old | new).items():
        values = [steps[name].value if name in steps else 0 for steps in (old, new)]
        units = values[1] - values[0]
        column = next((column for column in INPUTS.get(name, []) if column in figures), None)
        if name == "demand" and column in COVER:  # only in step with the days; the rest is the forecast's
            longer = values[0] * (now.line.cover_days / before.line.cover_days - 1)
            yield True, _in_words("demand_mean", figures, before, now), units - longer
            units = longer
        if column:
            yield True, _in_words(column, figures, before, now), units
        else:
            then, at_present = (steps[name].figure if name in steps else "none" for steps in (old, new))
            is_cause = name not in FOLLOWERS and (name in INPUTS or name in STOCKS or (name in old) != (name in new))
            yield is_cause, f"“{step.label}”, from {then} to {at_present}", units


def _steps(version: Version, has_steps: bool) -> dict[str, Step]:
    """Beside a line of version 0.1, both sums are set out by their totals alone."""
    line = version.line if has_steps else version.line._replace(steps="")
    return {step.name: step for step in work_through(line, version.as_of) if step.name == "demand" or not step.is_total}


def _in_words(column: str, figures: dict[str, tuple[str, str]], before: Version, now: Version) -> str:
    words = COMPARED[column].lower() + (", from {} to {}".format(*figures[column]) if column in figures else "")
    if column == "demand_mean" and (factor := _main_factor(before.line, now.line)):
        return f"{words} ({factor[0].lower()}{factor[1:]})"
    return words


def _main_factor(before: Any, now: Any) -> str:
    """The factor of the forecast that moved most in the direction of its daily rate."""
    if not (before.factors and now.factors):
        return ""
    old, new = (json.loads(line.factors) for line in (before, now))
    old["usual"], new["usual"] = old["usual"] / before.cover_days, new["usual"] / now.cover_days
    shifts = {name: log(max(new.get(name, 1), TINY) / max(old.get(name, 1), TINY)) for name in old | new}
    name = (max if sum(shifts.values()) > 0 else min)(shifts, key=shifts.__getitem__)
    return FACTORS.get(name, "The usual rate")
