"""From a need to a quantity that can be ordered: minimums and packs round it up, and caps round it down."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from restock.core.arrays import Flags, Floats
from restock.core.grids import ratio
from restock.core.limits import MAX_DAYS_AHEAD
from restock.core.records import Record
from restock.planning.paths import Sampler, to_precision
from restock.planning.projection import Projection
from restock.planning.quantities import exact, round_down, round_up
from restock.planning.seasons import YEAR
from restock.planning.stock import Stock
from restock.planning.terms import Supply, Terms

FINEST_ORDER = 0.001  # for goods sold by weight, without a pack
LIFE_LEVELS = (np.arange(33) + 0.5) / 33  # equally likely demands within a shelf life; the middle one is the median
LEFTOVER_LOSS = 0.5  # of its cost, for a unit that is marked down or kept until next season, without a holding_cost


@dataclass(frozen=True)
class LotSizes:
    """The quantities in which each series can be bought."""

    unit: Floats
    pack: Floats
    minimum: Floats

    @classmethod
    def of(cls, supply: Supply) -> Self:
        pack = supply.pack_size
        unit = np.where((supply.decimals == 0) & ~(pack % 1 > 0), 1, FINEST_ORDER)
        return cls(unit, np.where(pack > 0, pack, unit), exact(np.nan_to_num(supply.min_order_quantity)))

    @property
    def smallest(self) -> Floats:
        return self.in_packs(np.maximum(self.pack, self.minimum))

    def at_minimum(self, need: Floats) -> Floats:
        return np.where(need > 0, np.maximum(need, self.minimum), 0)

    def in_packs(self, quantity: Floats) -> Floats:
        return round_up(quantity, self.pack)


@dataclass(frozen=True)
class Sizes(Record):
    """The quantity after each step, in their order."""

    for_demand: Floats
    need: Floats  # with the minimum stock
    at_minimum: Floats
    in_packs: Floats
    capped: Floats
    quantity: Floats  # with what is owed to customers, which no cap cuts
    cap: Floats
    capped_by_shelf_life: Flags
    capped_by_season: Flags
    despite_waste: Flags  # the smallest order saves more than it wastes


def size_orders(sampler: Sampler, terms: Terms, stock: Stock, projection: Projection) -> Sizes:
    lots, wanted = LotSizes.of(terms.supply), ~terms.supply.discontinued
    owed = round_up(projection.owed, lots.unit) * wanted
    for_demand = round_up(np.maximum(projection.need, owed), lots.unit) * wanted
    need = np.fmax(for_demand, round_up(terms.overrides.min_stock + projection.mean_need, lots.unit) * wanted)
    at_minimum = lots.at_minimum(need)
    in_packs = lots.in_packs(at_minimum)

    room = terms.overrides.room(projection.stock_at_arrival)
    may_be_bought = (in_packs > 0) | ~np.isnan(terms.limits.min_order_value)
    in_season = _sells_in_season(sampler, terms, stock, projection, lots)
    by_season = ~np.isnan(in_season) & ~(room <= in_season)
    room = np.fmin(room, in_season)
    fresh, worth_one = _sells_in_time(sampler, terms, projection, lots, may_be_bought)
    cap = round_down(np.fmin(room, fresh).clip(min=0), lots.pack)
    capped = np.fmin(in_packs, cap)
    capped = np.where(capped >= lots.minimum, capped, 0)
    despite_waste = worth_one & (in_packs > 0) & (capped == 0) & ~(exact(room) < lots.smallest)
    capped = np.where(despite_waste, lots.smallest, capped)
    quantity = np.maximum(capped, lots.in_packs(lots.at_minimum(owed)))
    by_shelf_life = (~np.isnan(fresh) & ~(room <= fresh)) | despite_waste
    causes = by_shelf_life, by_season & ~by_shelf_life, despite_waste
    return Sizes(for_demand, need, at_minimum, in_packs, capped, quantity, cap, *causes)


def _sells_in_season(sampler: Sampler, terms: Terms, stock: Stock, projection: Projection, lots: LotSizes) -> Floats:
    """The newsvendor's quantity for the rest of the season, to the nearest pack. NaN while its end is far off."""
    timing, season, objective = terms.timing, terms.season, terms.objective
    most = np.where(season.is_off(timing.arrival, timing.cover), 0, np.nan)
    # Safety stock that another cover can sell is no leftover.
    is_near = (season.end <= 2 * timing.cover) & (timing.cover <= season.start + YEAR)
    if len(rows := np.flatnonzero(is_near & np.isnan(most))):
        cost = objective.unit_cost
        lost = np.where(objective.shortage_cost > 0, objective.shortage_cost, objective.price - cost)
        kept = np.where(
            objective.holding_cost > 0, objective.holding_cost * season.days_off / YEAR, LEFTOVER_LOSS * cost
        )
        left_over = np.where(terms.supply.shelf_life_days < season.days_off, cost, kept)
        level = np.where((lost > 0) & (left_over > 0), ratio(lost, lost + left_over), 0.5)[rows].clip(0.001, 0.999)
        demand = sampler.forecast.take(rows).between(timing.arrival[rows], season.end[rows].astype(np.int64))
        receipts = stock.receipts
        is_coming = (receipts.day > timing.arrival[receipts.row]) & (receipts.day < season.end[receipts.row])
        older = projection.stock_at_arrival - projection.expiring_later + receipts.totals(len(terms), is_coming)
        most[rows] = demand.quantile(level[:, None])[:, 0] - older[rows] + lots.pack[rows] / 2
    return most


def _sells_in_time(
    sampler: Sampler, terms: Terms, projection: Projection, lots: LotSizes, is_needed: Flags
) -> tuple[Floats, Flags]:
    """The median demand within the shelf life that older stock leaves, and whether the smallest order pays.

    NaN and false where nothing that spoils is needed.
    """
    median, pays = np.full(len(terms), np.nan), np.zeros(len(terms), bool)
    if (spoils := (terms.supply.shelf_life_days <= MAX_DAYS_AHEAD) & is_needed).any():
        arrival, life = terms.timing.arrival[spoils], terms.supply.shelf_life_days[spoils].astype(np.int64)
        demand = sampler.forecast.take(spoils).between(arrival, arrival + life)
        older = (projection.stock_at_arrival - projection.expiring_later)[spoils]
        left = to_precision(demand.quantile(LIFE_LEVELS), sampler.decimals[spoils]) - older[:, None]
        median[spoils], smallest = left[:, len(LIFE_LEVELS) // 2], lots.smallest[spoils]
        sold = left.clip(0, smallest[:, None]).mean(axis=1)
        price, cost = terms.objective.price[spoils], terms.objective.unit_cost[spoils]
        # Without prices, a unit sold makes up for a unit wasted.
        break_even = np.divide(cost, price, out=np.full(len(cost), 0.5), where=(cost > 0) & (price > 0))
        # Stock that already meets the median is not topped up, or each run would add to the order before.
        has_room = (median[spoils] >= lots.unit[spoils]) | (older < lots.unit[spoils])
        pays[spoils] = (sold > break_even * smallest) & has_room & (smallest > FINEST_ORDER)
    return median, pays
