"""The simpler rules that shops order by. They see the same cleaned history as the models, and the same lots."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from restock.core.arrays import Flags, Floats, Ints
from restock.core.calendar import DAYS_A_PERIOD
from restock.core.grids import ratio
from restock.demand.history import History
from restock.planning.limits import Constraint
from restock.planning.paths import to_precision
from restock.planning.pro_rata import pro_rata, scaled_down
from restock.planning.quantities import exact
from restock.planning.route import Route
from restock.planning.sizing import LotSizes
from restock.planning.terms import Terms

RECENT_PERIODS = {"day": 91, "week": 52, "month": 24}


@dataclass(frozen=True)
class RecentDemand:
    """Mean and standard deviation for an open period, without stock-outs and with one-off spikes capped."""

    mean: Floats
    sd: Floats
    periods_a_day: Floats  # open periods in a calendar day

    @classmethod
    def measure(cls, history: History, rows: Ints) -> Self:
        calendar = history.calendar
        recent = history.own(rows)[:, -RECENT_PERIODS[calendar.frequency] :].astype(float)
        count = (~np.isnan(recent)).sum(axis=1)
        mean = ratio(np.nansum(recent, axis=1), count)
        sd = np.sqrt(ratio(np.nansum((recent - mean[:, None]) ** 2, axis=1), count - 1))
        open_share = (history.opening[:, max(calendar.now - calendar.year, 0) : calendar.now] > 0).mean(axis=1)
        return cls(mean, sd, open_share[history.location[rows]] / DAYS_A_PERIOD[calendar.frequency])

    def through(self, route: Route) -> Self:
        """By the day, with kits as their parts, and each warehouse with the demand of all that it supplies."""
        if not route.is_linked:
            return self
        squared = replace(route, uses=replace(route.uses, quantity=route.uses.quantity**2))
        variance = route.echelon(squared.used(self.sd**2 * self.periods_a_day))
        return type(self)(route.echelon(route.used(self.mean * self.periods_a_day)), variance**0.5, np.ones(len(route)))

    def textbook_levels(self, rows: Ints, cover: Ints, safety_factors: Floats) -> Floats:
        """Mean demand over the cover, plus so many standard deviations of it, with periods taken as independent."""
        periods = cover * self.periods_a_day[rows]
        return self.mean[rows] * periods + safety_factors * self.sd[rows] * np.sqrt(periods)

    def cover_levels(self, rows: Ints, cover: Ints, multiples: Floats) -> Floats:
        """Mean demand over a multiple of the cover."""
        return self.mean[rows] * cover * self.periods_a_day[rows] * multiples


def echelon_cover(terms: Terms) -> Ints:
    """A warehouse's cover goes on until its next delivery can be in the last of its stores."""
    route, timing = terms.route, terms.timing
    cover, source = timing.cover.copy(), route.rows_of(route.source)
    for tier in range(route.tier.max(initial=0)):
        rows = np.flatnonzero((route.tier == tier) & (source >= 0))
        onward = timing.take(rows).arrival_from(timing.cover[source[rows]] + route.put_away_days)
        np.maximum.at(cover, source[rows], onward + cover[rows] - timing.cover[rows])
    return cover


def within_stock(orders: Floats, on_hand: Floats, terms: Terms) -> Floats:
    """For each policy, with a warehouse's shortage shared in proportion."""
    route, lots = terms.route, LotSizes.of(terms.supply)
    if not route.is_supplied.any():
        return orders
    group = route.rows_of(route.source) + 1  # the first is for the lines that buy
    limits = (Constraint(group, np.ones(len(group)), np.r_[np.inf, stock.clip(min=0)]) for stock in on_hand)
    return np.array([scaled_down(wish, lots, limit) for wish, limit in zip(orders, limits, strict=True)])


def as_sold(levels: Floats, decimals: Ints) -> Floats:
    """Levels of shape (policies, series), to the nearest unit: always rounding up would overstock every slow mover."""
    return to_precision(levels.T, decimals).T.clip(min=0)


def order_up_to(levels: Floats, position: Floats, terms: Terms, is_due: Flags | bool = True) -> Floats:
    """For each policy. Orders keep to the suppliers' limits and the budget in proportion, and to the season."""
    lots, no_cap = LotSizes.of(terms.supply), np.full(len(terms), np.nan)
    wishes = lots.in_packs(lots.at_minimum(exact(levels - position)))
    wishes *= is_due & ~terms.season.is_off(terms.timing.arrival, terms.timing.cover) & ~terms.route.is_kit
    return np.array([pro_rata(wish, no_cap, lots, terms.limits, 0) for wish in np.atleast_2d(wishes)])


def min_max_levels(minimum: Floats, maximum: Floats, position: Floats) -> Floats:
    """Up to the maximum once stock and open orders are down to the minimum. Zero without both."""
    return np.nan_to_num(np.where(exact(position) <= minimum, maximum, 0))
