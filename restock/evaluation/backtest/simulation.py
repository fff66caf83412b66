"""The stock that each policy would have held, day by day. Arrays are policies by series."""

from collections import defaultdict

import numpy as np

from restock.core.arrays import Floats, Ints
from restock.core.records import Dated
from restock.planning.quantities import FINEST, exact
from restock.planning.terms import Terms

Bookings = defaultdict[int, list[tuple[Ints, Floats]]]  # for each day: series, and every policy's quantities of them
TALLIES = ["days", "demand", "short", "stock_days", "waste", "orders", "cycles", "cycles_short"]


class SimulatedStock:
    """A series is scored from its first delivery day, since no order can change what happens before."""

    def __init__(self, opening: Floats, terms: Terms) -> None:
        self.on_hand, self.on_order = np.zeros((2, *opening.shape))
        self.tallies: dict[str, Floats] = {name: np.zeros(opening.shape) for name in TALLIES}
        self._backordered, self._first_delivery = terms.objective.backordered, terms.timing.arrival
        self._source = terms.route.rows_of(terms.route.source)
        self._has_customers = (terms.route.tier == 0) & ~terms.route.is_kit
        self._shelf_life = terms.supply.shelf_life_days
        self._fresh = np.zeros(opening.shape)  # all that was received within the shelf life
        self._ran_out = np.zeros(opening.shape, bool)
        self._deliveries: Bookings = defaultdict(list)
        self._expiries: Bookings = defaultdict(list)
        self._shelve(0, np.arange(len(terms)), opening)

    def order(self, rows: Ints, quantities: Floats, arrival: Ints) -> None:
        """Every order day starts a cycle at its arrival, even with nothing ordered."""
        self.on_order[:, rows] += quantities
        is_transfer = self._source[rows] >= 0
        np.subtract.at(self.on_hand.T, self._source[rows[is_transfer]], quantities.T[is_transfer])
        self.tallies["orders"][:, rows] += quantities > 0
        _book(self._deliveries, arrival, rows, quantities)

    def open_orders(self, rows: Ints, policies: int, today: int) -> Dated:
        """The first policies' receipts for these series, with one policy's rows after another's."""
        position = np.full(self.on_hand.shape[1], -1)
        position[rows] = np.arange(len(rows))
        parts = [np.zeros((3, 0))]
        for day, lots in self._deliveries.items():
            for own, quantities in lots:
                policy, line = np.nonzero((quantities[:policies] > 0) & (position[own] >= 0))
                row = policy * len(rows) + position[own[line]]
                parts.append(np.stack([row, np.full(len(row), day - today), quantities[policy, line]]))
        row, days, units = np.hstack(parts)
        return Dated.added_up(row.astype(np.int64), days.astype(np.int64), units)

    def discard(self, day: int) -> None:
        """The oldest stock sells first, so whatever exceeds the receipts within the shelf life has expired."""
        for rows, quantities in self._expiries.pop(day, []):
            self._fresh[:, rows] -= quantities
            waste = exact(self.on_hand[:, rows] - self._fresh[:, rows]).clip(min=0)
            self.on_hand[:, rows] -= waste
            self.tallies["waste"][:, rows] += waste * (day > self._first_delivery[rows])

    def receive(self, day: int) -> None:
        for rows, quantities in self._deliveries.pop(day, []):
            self.on_order[:, rows] -= quantities
            self._shelve(day, rows, quantities)
            self.tallies["cycles"][:, rows] += (day > self._first_delivery[rows]) & self._has_customers[rows]
            self.tallies["cycles_short"][:, rows] += self._ran_out[:, rows]
            self._ran_out[:, rows] = False

    def sell(self, day: int, demand: Floats) -> None:
        is_scored = day >= self._first_delivery
        short = (demand - self.on_hand.clip(min=0)).clip(min=0)
        self.on_hand -= np.where(self._backordered, demand, demand - short)
        self._ran_out |= is_scored & self._has_customers & (short > FINEST)
        for name, amount in {"days": 1, "demand": demand, "short": short, "stock_days": self.on_hand.clip(0)}.items():
            self.tallies[name] += amount * is_scored

    def _shelve(self, day: int, rows: Ints, quantities: Floats) -> None:
        self.on_hand[:, rows] += quantities
        self._fresh[:, rows] += quantities
        spoils = ~np.isnan(self._shelf_life[rows])
        _book(self._expiries, day + self._shelf_life[rows[spoils]], rows[spoils], quantities[:, spoils])


def _book(lots: Bookings, days: Ints | Floats, rows: Ints, quantities: Floats) -> None:
    whole_days = days.astype(np.int64)
    for day in np.unique(whole_days).tolist():
        lots[day].append((rows[whole_days == day], quantities[:, whole_days == day]))
