"""From every series' requirements to what is ordered. The job, the backtest and the API all decide here."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from restock.core.arrays import Days, Flags, Floats, Ints
from restock.core.grids import ratio
from restock.core.records import Dated, Record
from restock.planning.allocation import allocate
from restock.planning.buying import Bought, buy
from restock.planning.curves import chance_of_needing_more, units_saved
from restock.planning.dependent import Dependent, add_dependent_demand
from restock.planning.factors import demand_factors
from restock.planning.forward import plan_ahead
from restock.planning.health import at_cost, excess
from restock.planning.holds import causes_to_hold
from restock.planning.limits import SOURCE, number
from restock.planning.quantities import FINEST, exact
from restock.planning.reasons import reasons
from restock.planning.requirements import Requirements
from restock.planning.steps import arithmetic, projected_stock
from restock.planning.stock import Stock
from restock.planning.terms import Terms
from restock.planning.worth import Worth


@dataclass(frozen=True)
class Decision(Record):
    """Quantities are NaN where the stock is not known."""

    terms: Terms
    stock: Stock
    requirements: Requirements
    dependent: Dependent
    status: np.ndarray
    wish: Floats  # what the line would get on its own, before any limit
    bought: Floats  # within the limits, on the supplier's first order day
    limited_by: np.ndarray  # the limit that changed it, or the empty string
    quantity: Floats  # that; or for a line that waits for a later order, what it is expected to get then
    order_day: Ints
    plan: Dated  # by the day of the order, with today's
    hold: np.ndarray  # why the line is held back, or the empty string
    stockout_risk: Floats
    due_later: Floats  # on order, and expected after the cover
    days_of_stock: Floats

    def held(self, causes: np.ndarray) -> Self:
        """With nothing ordered or planned for each line that has a cause."""
        is_held = (causes != "") & (self.hold == "")
        risk, rows = self.stockout_risk.copy(), np.flatnonzero(is_held)
        risk[rows] = chance_of_needing_more(self.requirements.curve[rows], np.zeros(len(rows)))
        return replace(
            self,
            wish=np.where(is_held, 0, self.wish),
            bought=np.where(is_held, 0, self.bought),
            quantity=np.where(is_held, 0, self.quantity),
            status=np.where(is_held, "held", self.status),
            limited_by=np.where(is_held, "", self.limited_by),
            plan=self.plan.where(~is_held[self.plan.row]) if len(rows) else self.plan,
            hold=np.where(is_held, causes, self.hold),
            stockout_risk=risk,
        )

    @property
    def arrival(self) -> Ints:
        return self.order_day + self.terms.timing.lead_time

    @property
    def expected_lost(self) -> Floats:
        """The units short over the cover, with the order. A line that waits is taken to get what it needs."""
        required = self.requirements
        cut = units_saved(required.curve, self.wish) - units_saved(required.curve, self.bought)
        return (required.projection.expected_shortage - required.units_saved * (self.hold == "") + cut).clip(min=0)

    @property
    def is_ordered(self) -> Flags:
        """Today, or on the supplier's next order day."""
        return self.quantity > 0

    @property
    def value(self) -> Floats:
        return exact(self.quantity * self.purchase_cost)

    @property
    def purchase_cost(self) -> Floats:
        """Of a unit; NaN for a line that buys nothing."""
        route = self.terms.route
        return np.where(route.is_supplied | route.is_kit, np.nan, self.terms.objective.unit_cost)

    @property
    def held_quantity(self) -> Floats:
        return np.where(self.hold != "", self.requirements.sizes.quantity, np.nan)

    @property
    def money_at_risk(self) -> Floats:
        return (self.requirements.projection.expected_shortage.round(3) * self.terms.objective.unit_worth).round(2)

    @property
    def expected_lost_value(self) -> Floats:
        return (self.expected_lost.round(3) * self.terms.objective.unit_worth).round(2)

    @property
    def stock_value(self) -> Floats:
        return at_cost(self.stock.on_hand, self.terms)

    @property
    def excess_value(self) -> Floats:
        return at_cost(excess(self.requirements, self.terms, self.stock), self.terms)

    def reasons(self) -> list[str]:
        return reasons(self)

    def steps(self) -> list[str | None]:
        return arithmetic(self)

    def factors(self) -> list[str | None]:
        return demand_factors(self)

    def projected_stock(self) -> list[str | None]:
        return projected_stock(self)

    def date(self, day: Ints | Floats) -> Days:
        return (np.datetime64(self.terms.as_of, "D") + day.astype("timedelta64[D]")).astype("datetime64[s]")


def decide(requirements: Requirements, terms: Terms, stock: Stock, workers: int = 1) -> Decision:
    requirements, dependent = add_dependent_demand(requirements, terms, stock, workers)
    timing, receipts, sizes = terms.timing, stock.receipts, requirements.sizes
    holds = causes_to_hold(requirements, terms, stock)
    is_sound = _is_sound(requirements, terms, stock) & (holds == "")
    urgent = requirements.urgent * ~terms.route.is_supplied  # a transfer keeps to the store's own days
    wish = np.where(holds != "", 0, np.where(timing.is_waiting, urgent, sizes.quantity))
    within_limits, limited_by, is_put_off = _within_limits(wish, is_sound, requirements, terms)
    bought = allocate(within_limits, holds == "", requirements, terms, stock)
    limited_by[bought < within_limits] = SOURCE
    requirements = replace(requirements, sketch=None)
    next_day = np.where(timing.is_waiting, timing.due, timing.next_order(timing.order_day))
    is_later = (timing.is_waiting | is_put_off) & (bought == 0)
    end = np.where(is_sound, np.maximum(terms.plan_days, is_later * (next_day + 1)), 0)
    later = plan_ahead(requirements, terms, stock, dependent.in_stores, np.nan_to_num(bought), next_day, end)
    quantity = np.where(is_later, later.totals(len(terms), later.day == next_day[later.row]), bought)
    will_sell = (stock.available - requirements.projection.expiring).clip(min=0)
    rate = requirements.levels.demand_mean / (timing.cover + dependent.days_on)
    risk, rows = requirements.stockout_risk.copy(), np.flatnonzero((limited_by != "") | (requirements.urgent > 0))
    risk[rows] = chance_of_needing_more(requirements.curve[rows], bought[rows])
    decision = Decision(
        *(terms, stock, requirements, dependent),
        status=_status(requirements, terms, stock, quantity, is_later),
        wish=np.where(stock.is_known, wish, np.nan),
        bought=np.where(stock.is_known, bought, np.nan),
        limited_by=limited_by,
        quantity=np.where(stock.is_known, quantity, np.where(terms.route.is_kit, 0, np.nan)),
        order_day=np.where(is_later, next_day, timing.order_day),
        plan=_whole_plan(bought, later, terms),
        hold=np.full(len(terms), "", object),
        stockout_risk=risk,
        due_later=exact(receipts.totals(len(terms), receipts.day >= timing.cover[receipts.row])),
        days_of_stock=ratio(will_sell, rate, otherwise=np.nan).round(1),
    )
    return decision.held(holds)


def _is_sound(requirements: Requirements, terms: Terms, stock: Stock) -> Flags:
    """The lines that would not be held if they were ordered. No other fills a minimum, or is planned."""
    is_open = stock.is_known & ~terms.supply.discontinued
    if not is_open.any():
        return is_open
    some = {name: np.fmax(getattr(requirements.sizes, name), FINEST) for name in ("need", "quantity")}
    sizes = replace(requirements.sizes, **some)
    return is_open & (causes_to_hold(replace(requirements, sizes=sizes), terms, stock) == "")


def _within_limits(wish: Floats, is_sound: Flags, requirements: Requirements, terms: Terms) -> Bought:
    """An urgent order is raised with urgent lines alone, or it would be the regular order."""
    result = Bought(wish.copy(), np.full(len(terms), "", object), np.zeros(len(terms), bool))
    rows = np.flatnonzero(terms.limits.is_limited & ((wish > 0) | (is_sound & ~terms.timing.is_waiting)))
    if (wish[rows] > 0).any():
        own, required = terms.take(rows), requirements.take(rows)
        cannot_wait = (required.projection.owed > 0) | (required.sizes.need > required.sizes.for_demand)
        parts = buy(Worth.of(wish[rows], required, own), own.limits, own.timing.order_day, cannot_wait)
        for whole, part in zip(result, parts, strict=True):
            whole[rows] = part
    return result


def _whole_plan(bought: Floats, later: Dated, terms: Terms) -> Dated:
    rows = np.flatnonzero(bought > 0)
    plan = Dated.concat([Dated(rows, terms.timing.order_day[rows], bought[rows]), later], [0, 0])
    plan = plan.where(plan.day < terms.plan_days)
    return plan.where(np.argsort(plan.row, kind="stable"))


def _status(requirements: Requirements, terms: Terms, stock: Stock, quantity: Floats, is_later: Flags) -> np.ndarray:
    sizes, supply = requirements.sizes, terms.supply
    # A line that cannot wait joins its supplier's regular order, if there is one that day.
    timing, order = terms.timing, number(terms.limits.account, terms.timing.order_day)
    is_regular = np.bincount(order, (quantity > 0) & ~is_later & ~timing.is_waiting) > 0
    cases = {
        "discontinued": supply.discontinued,
        "kit": terms.route.is_kit,
        "no_inventory": ~stock.is_known,
        "urgent": (quantity > 0) & ~is_later & ~is_regular[order],
        "wait": np.where(is_later, np.maximum(quantity, sizes.quantity) > 0, (quantity > 0) & (timing.order_day > 0)),
        "transfer": (quantity > 0) & terms.route.is_supplied,
        "order": quantity > 0,
        "capped": sizes.need > 0,
        "overstock": excess(requirements, terms, stock) > 0,
    }
    return np.array([*cases, "ok"], object)[np.select(list(cases.values()), range(len(cases)), len(cases))]
