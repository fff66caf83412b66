"""What each quantity of a line is worth, in money, so that lines can be weighed against each other.

Up to the quantity that the line would get on its own, a unit is worth the shortage that it is expected to save. Past
that, it costs holding until it is needed. The worth is therefore concave, and highest at the line's own quantity.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from restock.core.arrays import Floats
from restock.core.records import Record
from restock.planning.costs import DAYS_A_YEAR
from restock.planning.curves import CHANCE_OF_MORE, MASS, units_saved
from restock.planning.quantities import exact, round_down
from restock.planning.requirements import Requirements
from restock.planning.sizing import LotSizes
from restock.planning.terms import Terms

HOLDING_RATE = 0.25  # of the unit cost, a year, where no holding_cost is given: the textbooks' usual figure
USUAL_MARKUP, USUAL_ODDS = 0.4, 0.95 / 0.05  # without a margin, a unit short at 95% service loses that much of its cost
SPARE_WORTH = 1e-6  # of a unit short: a unit that rounding or a minimum stock added is kept while there is room
LONGEST_SUPPLY_DAYS = 365  # no minimum is filled with what would take longer to sell


@dataclass(frozen=True)
class Worth(Record):
    wish: Floats  # the line's own quantity
    most: Floats
    pack: Floats
    smallest: Floats
    curve: Floats
    shortage_cost: Floats  # of a unit
    holding_cost: Floats  # of a unit for a day
    rate: Floats  # units a day
    needed: Floats  # the mean need, which is negative with stock to spare
    review: Floats

    @classmethod
    def of(cls, wish: Floats, requirements: Requirements, terms: Terms) -> Self:
        lots, curve, review = LotSizes.of(terms.supply), requirements.curve.astype(float), terms.timing.review
        ahead, needed = requirements.ahead, curve @ MASS
        rate = np.minimum(ahead.rate_after_cover(terms), requirements.levels.demand_mean / terms.timing.cover)
        most = round_down(np.fmin(requirements.sizes.cap, needed + rate * LONGEST_SUPPLY_DAYS), lots.pack)
        can_rise = (most >= lots.smallest) & (rate > 0) & (terms.objective.unit_cost > 0)
        most = np.maximum(wish, np.where(can_rise & ~np.isnan(terms.limits.min_order_value), most, 0))
        costs = shortage_cost(terms), _holding_cost(terms) / DAYS_A_YEAR
        return cls(wish, most, lots.pack, lots.smallest, curve, *costs, rate.clip(min=1e-9), needed, review * 1.0)

    @classmethod
    def in_units(cls, wish: Floats, pack: Floats, curve: Floats) -> Self:
        """Where a unit is worth its chance of selling, and no line may get more than its wish."""
        one = np.ones(len(wish))
        return cls(wish, wish, pack, pack, curve.astype(float), one, one, one, 0 * one, one)

    def at(self, quantity: Floats) -> Floats:
        """Of quantities of shape (lines, k)."""
        wish = self.wish[:, None]
        kept = np.minimum(quantity, wish)
        saved = np.stack([units_saved(self.curve, each) for each in kept.T], axis=1) + SPARE_WORTH * kept
        held = self._unit_days(np.maximum(quantity, wish)) - self._unit_days(wish)
        return self.shortage_cost[:, None] * saved - self.holding_cost[:, None] * held

    def best(self, price: Floats) -> Floats:
        """The quantity with the most worth, less `price` for each unit. A negative price pays for more."""
        pays = (self.shortage_cost[:, None] * (CHANCE_OF_MORE + SPARE_WORTH) > price[:, None]).sum(axis=1)
        knots = np.c_[0 * price, self.curve, self.wish]
        cut = knots[np.arange(len(price)), pays].clip(0, self.wish)
        raised = np.maximum(self.needed + self.rate * (-price / self.holding_cost - self.review).clip(0), self.wish)
        below = round_down(np.where(price < 0, np.minimum(raised, self.most), cut), self.pack)
        options = self.allowed(np.c_[0 * below, np.maximum(below, self.smallest), below + self.pack])
        best = options[np.arange(len(price)), (self.at(options) - price[:, None] * options).argmax(axis=1)]
        return np.where(price == 0, self.wish, best)

    def allowed(self, quantity: Floats) -> Floats:
        """Whole packs of shape (lines, k), brought within the line's own least and most."""
        within = np.minimum(np.maximum(quantity, self.smallest[:, None]), self.most[:, None])
        return exact(np.where(quantity > 0, within, 0))

    def _unit_days(self, quantity: Floats) -> Floats:
        """What is not needed waits for the review period, and is then worked off at the rate of sale."""
        spare = (quantity - self.needed[:, None]).clip(min=0)
        return spare * (self.review[:, None] + spare / (2 * self.rate[:, None]))


def shortage_cost(terms: Terms) -> Floats:
    """Of a unit: as stated, else its margin, else what its service level implies, by the newsvendor's odds."""
    objective = terms.objective
    margin, level = objective.price - objective.unit_cost, objective.service_level
    implied = _unit_cost(terms) * USUAL_MARKUP * level / (1 - level) / USUAL_ODDS
    return np.select([objective.shortage_cost > 0, margin > 0], [objective.shortage_cost, margin], implied)


def _holding_cost(terms: Terms) -> Floats:
    return np.where(terms.objective.holding_cost > 0, terms.objective.holding_cost, HOLDING_RATE * _unit_cost(terms))


def _unit_cost(terms: Terms) -> Floats:
    """An item without one is taken for a typical item."""
    cost = terms.objective.unit_cost
    return np.where(cost > 0, cost, np.median(cost[cost > 0]) if (cost > 0).any() else 1.0)
