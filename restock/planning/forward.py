"""The forward plan: the orders after today's, if demand comes as expected and every order is placed as planned."""

from dataclasses import dataclass

import numpy as np

from restock.core.arrays import Flags, Floats, Ints
from restock.core.grids import ratio
from restock.core.limits import MAX_DAYS_AHEAD
from restock.core.records import Dated, Record
from restock.planning.ahead import Ahead
from restock.planning.limits import Limits
from restock.planning.pro_rata import pro_rata
from restock.planning.quantities import round_down
from restock.planning.requirements import Requirements
from restock.planning.seasons import Season
from restock.planning.sizing import LotSizes
from restock.planning.stock import Stock
from restock.planning.terms import Supply, Terms
from restock.planning.timing import Timing


@dataclass(frozen=True)
class _Lines(Record):
    timing: Timing
    supply: Supply
    season: Season
    limits: Limits
    ahead: Ahead
    receipts: Dated  # due after the arrival of today's order
    in_cover: Floats  # the demand from today's order to its cover's end
    safety_stock: Floats
    min_stock: Floats
    max_stock: Floats
    backordered: Flags


def plan_ahead(
    requirements: Requirements, terms: Terms, stock: Stock, in_stores: Floats, bought: Floats, next_day: Ints, end: Ints
) -> Dated:
    """Orders by their day, from each line's `next_day` to before its `end`. `bought` comes first.

    A warehouse's stock is that of its echelon, of which `in_stores` does not count toward its minimum and maximum.
    """
    timing, projection, receipts = terms.timing, requirements.projection, stock.receipts
    lines = _Lines(
        *(timing, terms.supply, terms.season, terms.limits, requirements.ahead),
        receipts.where(receipts.day > timing.arrival[receipts.row]),
        requirements.ahead.by(timing.cover) - requirements.ahead.by(timing.order_day),
        _safety_stock(requirements, terms, stock),
        *(terms.overrides.min_stock + in_stores, terms.overrides.max_stock + in_stores),
        terms.objective.backordered,
    )
    # Each line's stock just after its latest delivery, and the day of that.
    level, since = projection.stock_at_arrival - projection.expiring_later + bought, timing.arrival.copy()
    unmet = np.where(next_day == timing.due, requirements.sizes.need - bought, 0) * (timing.due > timing.order_day)
    next_day, parts = next_day.copy(), [Dated.none()]
    while (is_open := next_day < end).any():
        day = int(next_day[is_open].min())
        rows = np.flatnonzero(is_open & (next_day == day))
        own, arrival = lines.take(rows), day + timing.lead_time[rows]
        left = _left_at(own, level[rows], since[rows], arrival)
        next_day[rows] = own.timing.next_order(np.full(len(rows), day))
        quantity = _order(own, left, unmet[rows], day, next_day[rows] + own.timing.lead_time)
        level[rows], since[rows], unmet[rows] = left + quantity, arrival, 0
        parts.append(Dated(rows, np.full(len(rows), day), quantity).where(quantity > 0))
    plan = Dated.concat(parts, [0] * len(parts))
    return plan.where(np.argsort(plan.row, kind="stable"))


def _safety_stock(requirements: Requirements, terms: Terms, stock: Stock) -> Floats:
    """What today's order means to leave at the cover's end. Where sales are lost, that is less than the level's."""
    timing, projection, ahead, receipts = terms.timing, requirements.projection, requirements.ahead, stock.receipts
    is_coming = (receipts.day > timing.arrival[receipts.row]) & (receipts.day < timing.cover[receipts.row])
    supply = projection.stock_at_arrival - projection.expiring_later + receipts.totals(len(terms), is_coming)
    left = supply + projection.need - (ahead.by(timing.cover) - ahead.by(timing.arrival))
    return np.minimum(left, requirements.levels.safety_stock)


def _received(lines: _Lines, after: Ints, until: Ints) -> Floats:
    receipts = lines.receipts
    return receipts.totals(len(after), (receipts.day > after[receipts.row]) & (receipts.day <= until[receipts.row]))


def _left_at(lines: _Lines, level: Floats, since: Ints, arrival: Ints) -> Floats:
    left = level + _received(lines, since, arrival) - (lines.ahead.by(arrival) - lines.ahead.by(since))
    left = np.where(lines.supply.shelf_life_days <= arrival - since, left.clip(max=0), left)
    return np.where(lines.backordered, left, np.maximum(left, level.clip(max=0)))


def _order(lines: _Lines, left: Floats, at_least: Floats, day: int, cover: Ints) -> Floats:
    """Up to the demand until the next delivery, plus a safety stock that grows with the root of the demand."""
    ahead, arrival, lots = lines.ahead, day + lines.timing.lead_time, LotSizes.of(lines.supply)
    before, by_end = ahead.by(arrival), ahead.by(cover)
    growth = ratio(by_end - ahead.by(0 * cover + day), lines.in_cover)
    safety = np.fmax(lines.safety_stock * np.sqrt(growth.clip(min=0)), lines.min_stock)
    need = by_end - before + safety - left - _received(lines, arrival, cover - 1)
    # To the nearest unit: rounding up would buy one of every slow mover at once.
    need = np.maximum(round_down(need + lots.unit / 2, lots.unit), at_least)
    most = lines.max_stock
    if (spoils := lines.supply.shelf_life_days < MAX_DAYS_AHEAD).any():
        life = np.where(spoils, lines.supply.shelf_life_days, 0).astype(np.int64)
        most = np.fmin(most, np.where(spoils, ahead.by(arrival + life) - before, np.nan))
    if (ends := lines.season.ends_by(cover + lines.timing.review) & (lines.season.end > arrival)).any():
        last_day = np.where(ends, lines.season.end, arrival).astype(np.int64)
        most = np.fmin(most, np.where(ends, ahead.by(last_day) - before, np.nan))
    most = (most - left).clip(min=0)
    most = np.where(lines.season.is_off(arrival, cover), 0, most)
    wish = np.fmin(lots.in_packs(lots.at_minimum(need)), round_down(most, lots.pack))
    return pro_rata(wish * (wish >= lots.smallest), most, lots, lines.limits, day)
