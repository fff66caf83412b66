"""The order total does not leap without a cause."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from restock.core.arrays import Floats, Ints
from restock.core.calendar import DAYS_A_PERIOD
from restock.core.grids import ratio
from restock.demand.history import History
from restock.evaluation.guards.profile import Change, Figure, Figures
from restock.planning.decision import Decision

# Without a cause, tonight may want the last order again, some days' sales for each day since, and part of the levels.
TIMES_THE_LAST, TIMES_THE_SALES, SHARE_OF_LEVELS = 1.25, 2.5, 0.25
LEAP = 2  # times the last total, at least
TIMES_THE_LOTS = 2  # rounding up is a cause while packs and minimums are no more than so many times what they were
LARGEST_LINES, FEWEST_LINES = 2, 5  # the largest few lines are left to the check on each line
RECENT = {"day": 28, "week": 4, "month": 2}  # periods that give the usual sales, and within which a series is new
UNITS = {"units": "units", "value": "at cost"}


class Sums(NamedTuple):
    """What is kept of a location's lines, in one of the `UNITS`."""

    ordered: float
    levels: float
    daily_sales: float
    mean_lot: float

    def allowance(self, days: int) -> float:
        """What may be ordered so many days later without a cause."""
        return TIMES_THE_LAST * self.ordered + TIMES_THE_SALES * self.daily_sales * days + SHARE_OF_LEVELS * self.levels


@dataclass(frozen=True)
class Comparison:
    """A location's total, and that of the last good run."""

    location: str
    unit: str
    before: float
    after: float
    unexplained: float
    allowed: float

    @property
    def share_of_limit(self) -> float:
        """Above 1, the total has leapt, and further than its causes go."""
        return min(self.after / (LEAP * self.before) if self.before else np.inf, self.unexplained / self.allowed)


class Totals:
    """Of what each location's lines would get today on their own, so that no cycle or limit moves them."""

    def __init__(self, decision: Decision, history: History) -> None:
        self.decision, self.history = decision, history
        self.quantity = decision.requirements.sizes.quantity
        recent, supply = RECENT[history.calendar.frequency], decision.terms.supply
        parts = [_recent_record(history.own(rows), recent) for rows in history.partitions]
        (rate, age), route = np.concatenate(parts, axis=1), decision.terms.route
        drawn, aged = route.echelon(route.used(np.array([rate, rate * age])))
        self.rate = drawn / DAYS_A_PERIOD[history.calendar.frequency]
        self.age = np.where(route.is_derived, ratio(aged, drawn), age)
        self.lot = np.nan_to_num(np.fmax(supply.pack_size, supply.min_order_quantity), nan=1)
        self.weights = {"units": np.ones(len(decision)), "value": np.nan_to_num(decision.terms.objective.unit_cost)}
        counted = np.flatnonzero(decision.stock.is_known & (decision.hold == ""))
        places = pd.Series(counted).groupby(history.location[counted])
        self.lines = {history.locations[place]: rows.to_numpy() for place, rows in places}

    def figures(self) -> Figures:
        return {
            (_measure(name, unit), location): Figure(total, None, self.decision.terms.as_of)
            for location, rows in self.lines.items()
            for unit in UNITS
            for name, total in self._sums(rows, unit)._asdict().items()
        }

    def changes(self, last: Figures) -> Iterator[Change]:
        for total in self.against(last):
            if total.share_of_limit > 1:
                figures = f"{total.after:,.0f} {UNITS[total.unit]}, and came to {total.before:,.0f}"
                yield Change("orders", total.location, f"orders: they come to {figures}; no sale or plan explains that")

    def against(self, last: Figures) -> Iterator[Comparison]:
        """Wherever both runs have enough lines to tell."""
        decision, need = self.decision, self.decision.requirements.sizes.need
        rounding = (self.quantity - need).clip(min=0)
        without_cause = (self.quantity - rounding - self._causes(last)).clip(min=0)
        for location, rows in self.lines.items():
            for unit, weight in self.weights.items():
                if not (figure := last.get((_measure("ordered", unit), location))) or not figure.last_day:
                    continue
                before = Sums(*(last[_measure(name, unit), location].value for name in Sums._fields))
                if not before.levels or np.count_nonzero(self.quantity[rows] * weight[rows]) < FEWEST_LINES:
                    continue
                now = self._sums(rows, unit)
                for_larger_lots = rounding[rows] * max(1 - TIMES_THE_LOTS * before.mean_lot / now.mean_lot, 0)
                unexplained = np.sort((without_cause[rows] + for_larger_lots) * weight[rows])[:-LARGEST_LINES].sum()
                allowed = before.allowance((decision.terms.as_of - figure.last_day).days)
                yield Comparison(location, unit, before.ordered, now.ordered, unexplained, allowed)

    def _sums(self, rows: Ints, unit: str) -> Sums:
        each = self.quantity, self.decision.requirements.levels.order_up_to, self.rate, self.lot
        ordered, levels, sales, lots = (float(np.nansum(values[rows] * self.weights[unit][rows])) for values in each)
        return Sums(ordered, levels, sales, lots / len(rows))

    def _causes(self, last: Figures) -> Floats:
        """For each line, the units that may be wanted tonight for a reason that the inputs give."""
        decision, stock, required = self.decision, self.decision.stock, self.decision.requirements
        timing, as_of = decision.terms.timing, decision.terms.as_of
        since = min(
            (figure.last_day for key, figure in last.items() if key[0] == "ordered, units" and figure.last_day),
            default=as_of,
        )
        frequency = self.history.calendar.frequency
        is_new = self.age < RECENT[frequency] + (as_of - since).days / DAYS_A_PERIOD[frequency]
        planned = required.levels.order_up_to * np.where(is_new, 1, 1 - 1 / required.precedent.uplift)
        # The night after a supplier's order day, the cover reaches to the delivery after next; so too a store's.
        has_days = timing.has_order_days | (decision.terms.route.tier > 0)
        next_cycle = has_days * required.levels.order_up_to * timing.review / timing.cover
        set_aside = stock.reserved + stock.unavailable + required.projection.expiring
        is_rare = (set_aside >= stock.on_hand).sum() < stock.is_known.sum() / 2  # else a column may hold the stock
        return (
            planned
            + next_cycle
            + decision.terms.deliveries.added_days.clip(min=0) * required.levels.order_up_to / timing.cover
            + set_aside * is_rare
            + stock.given_up
            + required.sizes.need
            - required.sizes.for_demand
        )


def _measure(name: str, unit: str) -> str:
    return f"{name.replace('_', ' ')}, {unit}"


def _recent_record(demand: Floats, periods: int) -> Floats:
    """Each series' mean over its latest known periods, and how many periods it has."""
    known = demand >= 0
    is_recent = known & (known[:, ::-1].cumsum(axis=1, dtype=np.int16)[:, ::-1] <= periods)
    return np.array([ratio(demand.sum(axis=1, where=is_recent), is_recent.sum(axis=1)), known.sum(axis=1)])
