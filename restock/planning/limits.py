"""What binds a supplier's whole order, and a day's purchases: a minimum value, a volume, a weight and a budget."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from restock.core.arrays import Flags, Floats, Ints
from restock.core.records import Record

LIMITS = MINIMUM, VOLUME, WEIGHT, BUDGET = "min_order_value", "max_order_volume", "max_order_weight", "budget"
SOURCE = "source_stock"  # the limit on a transfer
TOLERANCE = 1e-10  # of a limit: the noise in a sum of binary fractions


@dataclass(frozen=True)
class Limits(Record):
    """Each line has those of its order, and NaN where there is none."""

    account: Ints  # the same for the lines that one location gets from one supplier or warehouse
    purse: Ints  # the same for the lines that share a budget: all, unless the backtest plays several shops
    min_order_value: Floats
    max_order_volume: Floats
    max_order_weight: Floats
    budget: Floats
    spent_today: Floats  # of the budget, on orders that are recorded already
    value: Floats  # this and the next two are of one unit
    volume: Floats
    weight: Floats

    @property
    def is_limited(self) -> Flags:
        return ~np.isnan(np.fmax.reduce([getattr(self, name) for name in LIMITS]))

    def for_shops(self, count: int) -> Self:
        """Where the lines are those of so many shops, one after another, that share no order and no budget."""
        shop = np.arange(len(self)) // (len(self) // count)
        return replace(self, account=number(self.account, shop), purse=shop)

    def constraints(self, day: Ints) -> dict[str, "Constraint"]:
        """For lines that are ordered on those days. A figure that is not known counts as zero."""
        order, purse = number(self.account, day), number(self.purse, day)
        left = (self.budget - self.spent_today * (day == 0)).clip(min=0)
        return {
            MINIMUM: _constraint(order, -self.value, -self.min_order_value),
            VOLUME: _constraint(order, self.volume, self.max_order_volume),
            WEIGHT: _constraint(order, self.weight, self.max_order_weight),
            BUDGET: _constraint(purse, self.value, left),
        }


class Constraint(NamedTuple):
    """In each group, the sum of `use` times the quantity is at most `bound`. Both are negative for a minimum."""

    group: Ints
    use: Floats
    bound: Floats  # for each group; infinite where there is none

    def used(self, quantity: Floats) -> Floats:
        return np.bincount(self.group, self.use * quantity, len(self.bound)).astype(float)

    def slack(self, quantity: Floats) -> Floats:
        return self.bound + TOLERANCE * np.abs(self.bound) - self.used(quantity)

    def take(self, rows: Ints) -> "Constraint":
        groups, group = np.unique(self.group[rows], return_inverse=True)
        return Constraint(group, self.use[rows], self.bound[groups])


def resolve_limits(series: pd.DataFrame, supplier: pd.DataFrame, budget: float | None) -> Limits:
    """Many systems hold zero for a limit never entered."""
    count, buys = len(series), series.source_location_id == ""
    stated = {name: supplier[name].where(supplier[name] > 0).to_numpy() for name in (MINIMUM, VOLUME, WEIGHT)}
    return Limits(
        series.groupby([series.supplier_id.where(buys, ""), "source_location_id", "location_id"]).ngroup().to_numpy(),
        np.broadcast_to(np.int64(0), count),
        **stated,
        budget=np.where(buys, np.nan if budget is None else budget, np.nan),
        spent_today=np.broadcast_to(0.0, count),
        value=series.unit_cost.where(buys, 0).to_numpy(),
        volume=series.volume.to_numpy(),
        weight=series.weight.to_numpy(),
    )


def number(first: Ints, second: Ints) -> Ints:
    """From zero, the same for equal pairs of whole numbers, neither of them negative."""
    return pd.factorize(first * (second.max(initial=0) + 1) + second)[0]


def fit_in_turn(quantity: Floats, step: Floats, priority: Floats, ceilings: list[Constraint]) -> Floats:
    """The quantities with their steps added, the highest priority first, until a group's next step does not fit."""
    slacks = [each.slack(quantity)[each.group] for each in ceilings]
    fits = np.all([step > 0, *(each.use * step <= left for each, left in zip(ceilings, slacks, strict=True))], axis=0)
    rows = np.flatnonzero(fits)
    rows = rows[np.argsort(-priority[rows], kind="stable")]
    for each, left in zip(ceilings, slacks, strict=True):
        so_far = pd.Series(each.use[rows] * step[rows]).groupby(each.group[rows]).cumsum().to_numpy()
        rows = rows[so_far <= left[rows]]
    raised = quantity.copy()
    raised[rows] += step[rows]
    return raised


def _constraint(group: Ints, use: Floats, bound: Floats) -> Constraint:
    bounds = np.full(group.max(initial=-1) + 1, np.inf)
    np.fmin.at(bounds, group, bound)
    return Constraint(group, np.nan_to_num(use), bounds)
