"""Why each order is what it is, in a buyer's words. A `line` is one series of a `Decision`."""

from collections.abc import Iterator
from datetime import date, timedelta
from typing import TYPE_CHECKING, Any

import numpy as np

from restock.core.alerts import Alert
from restock.core.spelling import counted
from restock.planning.limits import BUDGET, MINIMUM, SOURCE, VOLUME
from restock.planning.quantities import days_in_words as days
from restock.planning.quantities import in_words as units
from restock.planning.unseen import unseen_notes

if TYPE_CHECKING:
    from restock.planning.decision import Decision

LONGEST_OUTLOOK_DAYS = 730  # beyond it, a count of days is false precision
LIKELY = 0.5  # a risk from which a shortage is announced


def reasons(decision: "Decision") -> list[str]:
    as_of, unseen = decision.terms.as_of, decision.terms.unseen_days
    return [
        " ".join(
            [*_verdict(line), *_steps(line), *_buying(line, as_of), *_notes(line), *unseen_notes(line, unseen, as_of)]
        )
        for line in decision.lines()
    ]


def order_alerts(decision: "Decision") -> list[Alert]:
    """For each line that is held, and for each need that a cap leaves unmet."""
    sizes, alerts = decision.requirements.sizes, []
    for line in decision.take(np.flatnonzero((decision.hold != "") | (sizes.quantity < sizes.need))).lines():
        own, key = line.requirements.sizes, (line.terms.labels.item_id, line.terms.labels.location_id)
        cost = line.terms.objective.unit_cost if line.terms.objective.unit_cost >= 0 else 1
        if line.hold:
            alerts.append(Alert("warning", "held_order", _held(line), *key, own.quantity * cost))
        else:
            message = f"{units(own.need)} are needed, but the order is cut to {units(own.quantity)} by {_cap(line)}"
            alerts.append(Alert("warning", "capped_order", message, *key, (own.need - own.quantity) * cost))
    return alerts


def _held(line: Any) -> str:
    quantity = line.requirements.sizes.quantity
    return f"{f'An order of {units(quantity)}' if quantity else 'The line'} is held for a person to check: {line.hold}."


def _verdict(line: Any) -> Iterator[str]:
    stock, levels = line.stock, line.requirements.levels
    span = f"{days(line.terms.timing.cover)} at {100 * levels.service_level:.3g}% service"
    if line.terms.objective.by_fill_rate:
        span = f"{days(line.terms.timing.cover)} with {100 * line.terms.objective.service_level:.3g}% of units served"
    elif line.terms.objective.by_cost:
        span += ", the level of least cost"
    if line.status == "discontinued":
        yield "Discontinued, so nothing is ordered."
    elif line.status == "kit":
        parts = line.terms.route.relatives
        yield f"A kit is made when it is sold, so its demand goes to {parts}, and its stock is not counted."
    elif line.status == "no_inventory":
        cause = "Its inventory is missing, out of date or in doubt" if stock.untrusted else "Stock is not known"
        yield f"{cause}; {units(levels.order_up_to)} in stock and on order would cover {span}."
    else:
        yield from [_held(line)] if line.hold else []
        yield _position(line, span)
    yield from _dependent_notes(line)


def _dependent_notes(line: Any) -> Iterator[str]:
    dependent = line.dependent
    if dependent.supplies > 0 and line.requirements.levels.demand_mean > 0:
        yield (
            f"It is for the {counted(dependent.supplies, 'location')} supplied from here, and has to last about "
            f"{days(round(line.terms.timing.cover + dependent.days_on))}, until the next delivery can reach them."
        )
    if (stranded := _rough(dependent.stranded)) > 0:
        yield f"About {units(stranded)} of their stock is more than its location needs, and does not count."
    if (for_kits := _rough(dependent.for_kits)) > 0:
        yield f"About {units(for_kits)} of the demand is for kits sold here: {line.terms.route.relatives}."


def _rough(quantity: float) -> float:
    return round(quantity, 0 if quantity >= 1 else 1)


def _position(line: Any, span: str) -> str:
    available, overrides = line.stock.available, line.terms.overrides
    stock = f"{units(available)} available" if available >= 0 else f"{units(-available)} owed"
    if (coming := round(line.stock.on_order - line.due_later, 6)) > 0:
        stock += f" and {units(coming)} on order"
    if (downstream := line.dependent.downstream) > 0:
        stock += f", and {units(downstream)} in the stores or on the way there"
    if (for_demand := line.requirements.sizes.for_demand) > 0:
        return f"With {stock}, {units(for_demand)} more will cover {span}."
    if line.status == "overstock":
        if available > overrides.max_stock:
            limit = f"{units(overrides.max_stock)}{_why(overrides.max_stock_reason)}"
            return f"With {stock}, stock is above the maximum of {limit}."
        return f"With {stock}, {_lasting(line.days_of_stock)}."
    if line.requirements.levels.order_up_to == 0 and available == 0:
        return f"Too little demand is expected to need stock for {span}."
    return f"With {stock}, there is enough for {span}."


def _lasting(days_of_stock: float) -> str:
    if days_of_stock > LONGEST_OUTLOOK_DAYS:
        return "stock will last for years"
    return f"stock will last about {days(round(days_of_stock))}" if days_of_stock > 0 else "no demand is expected"


def _steps(line: Any) -> Iterator[str]:
    sizes, overrides, pack_size = line.requirements.sizes, line.terms.overrides, line.terms.supply.pack_size
    if not sizes.need > 0:
        return
    steps = []
    if sizes.need > sizes.for_demand:
        floor = f"the minimum stock of {units(overrides.min_stock)}{_why(overrides.min_stock_reason)}"
        steps.append(f"raised to {units(sizes.need)} to keep {floor}")
    if sizes.at_minimum > sizes.need:
        steps.append(f"raised to the minimum order of {units(sizes.at_minimum)}")
    if sizes.in_packs > sizes.at_minimum:
        pack = f"packs of {units(pack_size)}" if pack_size > 0 and pack_size != 1 else "whole units"
        steps.append(f"rounded up to {units(sizes.in_packs)} for {pack}")
    if sizes.quantity < sizes.in_packs:
        steps.append(f"cut to {units(sizes.quantity)} by {_cap(line)}")
    if steps:
        yield f"The order is {', then '.join(steps)}."
    if sizes.quantity > sizes.capped:
        yield f"It goes beyond {_limit(line)}, as {units(line.requirements.projection.owed)} are owed to customers."
    elif sizes.despite_waste:
        yield f"Some may outlast {_limit(line)}, but the sales that it saves outweigh the waste."


def _buying(line: Any, as_of: date) -> Iterator[str]:
    """What the cycle and the limits make of the line's own quantity."""
    timing, source = line.terms.timing, line.terms.route.source_location_id
    urgent = line.requirements.urgent if source else line.wish
    if timing.due > timing.order_day and (urgent > 0 or line.status == "wait"):
        last, due = (_day(as_of, day) for day in (timing.last_order, timing.due))
        yield f"The last {'transfer' if source else 'order'} was on {last}, and the next is due on {due}."
        if urgent > 0:
            yield f"It would probably run out before that one arrives; {units(urgent)} would last until then."
    if line.limited_by:
        yield _limited(line)
    if line.order_day > timing.order_day and line.quantity > 0:
        verb = f"sent from {source}" if source else "ordered"
        yield f"About {units(line.quantity)} will be {verb} on {_day(as_of, line.order_day)}."
    elif line.status == "wait" and line.quantity > 0:
        day = f"{as_of + timedelta(line.order_day):%A}"
        yield f"The next transfer from {source} is on {day}." if source else f"The supplier's next order day is {day}."
    elif line.status == "transfer" and not line.limited_by:
        yield f"It comes from {source}."


def _limited(line: Any) -> str:
    if line.limited_by == SOURCE:
        source = line.terms.route.source_location_id
        return (
            f"It is cut to {units(line.bought)}, as {source} is short, and each pack goes where it most likely sells."
        )
    figure = getattr(line.terms.limits, line.limited_by)
    if line.limited_by == MINIMUM and line.bought > line.wish:
        return f"It is raised to {units(line.bought)} to reach the supplier's minimum of {figure:,.2f}."
    if line.limited_by == MINIMUM:
        return f"It is put off, as the order is too far under the supplier's minimum of {figure:,.2f}."
    if line.limited_by == BUDGET:
        limit = f"the budget of {figure:,.2f}"
    else:
        limit = f"the order's maximum {'volume' if line.limited_by == VOLUME else 'weight'} of {units(figure)}"
    return f"It is cut to {units(line.bought)} by {limit}, which goes to the packs that save the most."


def _day(as_of: date, day: float) -> str:
    when = as_of + timedelta(day)
    return f"{when.day} {when:%B}"


def _limit(line: Any) -> str:
    if line.requirements.sizes.capped_by_season:
        return "the end of its season" if line.terms.season.start < line.terms.timing.cover else "its season"
    if line.requirements.sizes.capped_by_shelf_life:
        return f"the shelf life of {days(line.terms.supply.shelf_life_days)}"
    return f"the maximum stock of {units(line.terms.overrides.max_stock)}{_why(line.terms.overrides.max_stock_reason)}"


def _cap(line: Any) -> str:
    cap, sizes, supply = _limit(line), line.requirements.sizes, line.terms.supply
    if sizes.cap > sizes.quantity:
        return f"{cap}, which leaves no room for the minimum order of {units(supply.min_order_quantity)}"
    return f"{cap}, which leaves no room for another pack" if supply.pack_size > 1 else cap


def _notes(line: Any) -> Iterator[str]:
    terms, projection = line.terms, line.requirements.projection
    if line.status in ("discontinued", "kit"):
        if projection.owed > 0:
            yield f"{units(projection.owed)} are owed to customers, and neither in stock nor on order."
        return
    if projection.risk_before_arrival >= LIKELY:
        lost = "" if terms.objective.backordered else ", and the sales lost until then are not ordered for"
        yield f"A shortage is likely before an order can arrive{lost}."
    if (factor := terms.overrides.demand_factor) >= 0:
        yield f"An override multiplies demand by {factor:g}{_why(terms.overrides.demand_factor_reason)}."
    yield from _stock_notes(line)
    yield from _delivery_notes(line)
    if terms.objective.lacks_costs:
        yield "Without holding_cost and shortage_cost, the service level applies."
    if line.requirements.levels.extrapolated:
        yield "The cover is too long to learn from the history, so demand is extrapolated."


def _stock_notes(line: Any) -> Iterator[str]:
    stock, expiring = line.stock, line.requirements.projection.expiring
    if stock.not_counted and not stock.received_since:
        yield "It is missing from the inventory, so it counts as out of stock."
    if stock.received_since > 0:
        yield f"Stock includes the {units(stock.received_since)} delivered since the inventory was read."
    if stock.sold_since > 0:
        yield f"Stock is less the {units(stock.sold_since)} sold since the inventory was read."
    if stock.shipped_since > 0:
        yield f"Stock is less the {units(stock.shipped_since)} shipped since the inventory was read."
    if stock.on_hand < 0 and not line.terms.objective.backordered:
        yield f"Stock of {units(stock.on_hand)} counts as zero."
    if stock.unavailable > stock.expired:
        yield f"{units(stock.unavailable - stock.expired)} on hand are unavailable."
    if stock.expired > 0 and stock.unavailable > 0:
        yield f"{units(stock.expired)} on hand have expired."
    if stock.reserved > 0 and stock.available < 0:
        usable = max(stock.on_hand - stock.unavailable, 0)
        yield f"{units(stock.reserved)} are promised to customers, with {units(usable)} in stock for them."
    elif stock.reserved > 0:
        yield f"{units(stock.reserved)} on hand are reserved."
    if (expiring := _rough(expiring)) > 0:
        yield f"About {units(expiring)} of those available will expire unsold."


def _delivery_notes(line: Any) -> Iterator[str]:
    if line.due_later > 0:
        yield f"{units(line.due_later)} on order are due too late to help."
    if line.stock.overdue > 0:
        yield f"{units(line.stock.overdue)} on order are overdue."
    if line.stock.given_up > 0:
        yield f"{units(line.stock.given_up)} on order are long overdue and not counted."
    if (record := line.terms.deliveries).is_used and record.days_late > 0:
        yield f"Deliveries come {days(record.days_late)} late on average, so the lead time is taken as longer."
    elif record.is_used:
        yield f"Deliveries take {days(record.lead_time)} on average, which is taken as the lead time."
    if line.terms.timing.lead_time_sd > 0:
        yield f"This allows for a lead time that varies by {days(line.terms.timing.lead_time_sd)}."


def _why(reason: str) -> str:
    return f" ({reason})" if reason else ""
