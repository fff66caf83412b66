"""A decision's arithmetic and its projected stock, as data that is published with it."""

import json
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from restock.core.arrays import Floats
from restock.core.grids import ratio
from restock.planning.limits import LIMITS, SOURCE

if TYPE_CHECKING:
    from restock.planning.decision import Decision

TOTALS = ("demand", "order_up_to", "need", "order")  # the steps that restate the sum so far
DECIMALS = 3
ENCODER = json.JSONEncoder(separators=(",", ":"))


def arithmetic(decision: "Decision") -> list[str | None]:
    """For each line with known stock, a JSON object: each step that changes the sum, and the figure it reaches."""
    texts: list[str | None] = [None] * len(decision)
    known = np.flatnonzero(decision.stock.is_known)
    steps = _running_totals(decision.take(known))
    names, values = list(steps), np.array(list(steps.values())).round(DECIMALS).T + 0.0
    is_shown = (np.diff(values, prepend=np.nan) != 0) | np.isin(names, TOTALS)
    is_shown[:, names.index("downstream")] = decision.dependent.supplies[known] > 0  # it marks a warehouse's line
    for row, figures, shown in zip(known.tolist(), values.tolist(), is_shown.tolist(), strict=True):
        texts[row] = ENCODER.encode({name: x for name, x, show in zip(names, figures, shown, strict=True) if show})
    return texts


def projected_stock(decision: "Decision") -> list[str | None]:
    """For each line with known stock, a JSON list of corners: the day, the stock without the order, and with it."""
    course, count = decision.requirements.projection.course, len(decision)
    first = np.searchsorted(course.row, course.row) == np.arange(len(course))
    start = np.where(first, 0, np.roll(course.end, 1))
    added = decision.bought[course.row] * (start >= decision.terms.timing.arrival[course.row])
    # Part of the order goes to demand that would have gone unmet.
    used = np.minimum(course.unmet, decision.requirements.units_saved[course.row]) * (added > 0)
    used_before = np.where(first, 0, np.roll(used, 1))
    opening = np.array([start, course.opening, course.opening + added - used_before])
    closing = np.array([course.end, course.closing, course.closing + added - used])
    # A span is cut on the day on which the stock runs out, or a straight line would have it last to the end.
    rate = ratio(course.wanted, course.end - start)
    lasts = np.ceil(ratio(course.opening, rate).round(DECIMALS))
    is_cut = (lasts > 0) & (start + lasts < course.end)
    cut = np.vstack([start + lasts, np.maximum(opening[1:] - rate * lasts, closing[1:])])
    is_kept = np.column_stack([np.ones_like(is_cut), is_cut, is_cut, np.ones_like(is_cut)])
    points = (np.array([opening, cut, cut, closing]).transpose(2, 0, 1)[is_kept].round(2) + 0.0).tolist()
    bounds = np.searchsorted(np.repeat(course.row, is_kept.sum(axis=1)), np.arange(count + 1)).tolist()
    return [ENCODER.encode(points[a:b]) if b > a else None for a, b in pairwise(bounds)]


def _running_totals(decision: "Decision") -> dict[str, Floats]:
    """From expected demand to the order."""
    stock, required, dependent = decision.stock, decision.requirements, decision.dependent
    levels, projection, sizes = required.levels, required.projection, required.sizes
    counted = np.where(decision.terms.objective.backordered, stock.on_hand, stock.on_hand.clip(min=0))
    level, wanted = levels.order_up_to, ~decision.terms.supply.discontinued
    expiring = np.where(projection.expiring >= 1, projection.expiring.round(), projection.expiring.round(1))
    own_gap = level - stock.available + expiring - (stock.on_order - decision.due_later)
    gap = own_gap - dependent.downstream + dependent.stranded
    bridged = np.where(stock.on_order > decision.due_later, np.maximum(projection.need_if_owed, gap), gap)
    timely = (bridged - (projection.need_if_owed - projection.need) * (bridged > 0)) * wanted
    capped = np.where(sizes.despite_waste, 0, sizes.capped)
    alone = sizes.quantity * (decision.hold == "")
    wish = np.where(decision.wish > 0, decision.wish, alone)
    limits = (*LIMITS, SOURCE)
    return {
        "demand": levels.demand_mean,
        "safety_stock": level,
        "order_up_to": level,
        "on_hand": level - stock.on_hand,
        "below_zero": level - counted,
        "unavailable": level - counted + stock.unavailable,
        "reserved": level - stock.available,
        "expiring": level - stock.available + expiring,
        "on_order": own_gap,
        "downstream": own_gap - dependent.downstream,
        "stranded": gap,
        "discontinued": gap * wanted,
        "late_deliveries": bridged * wanted,
        "early_shortfall": timely,
        "spare": timely.clip(min=0),
        "timing": sizes.for_demand,
        "min_stock": sizes.need,
        "need": sizes.need,
        "min_order_quantity": sizes.at_minimum,
        "packs": sizes.in_packs,
        "shelf_life": np.where(sizes.capped_by_shelf_life, capped, sizes.in_packs),
        "season": np.where(sizes.capped_by_shelf_life | sizes.capped_by_season, capped, sizes.in_packs),
        "max_stock": capped,
        "smallest_order": sizes.capped,
        "owed": sizes.quantity,
        "held": alone,
        "urgent": wish,
        **{
            name: np.where(np.isin(decision.limited_by, limits[: place + 1]), decision.bought, wish)
            for place, name in enumerate(limits)
        },
        "next_order": decision.quantity,
        "order": decision.quantity,
    }
