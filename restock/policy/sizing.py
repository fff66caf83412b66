"""From a need to a quantity that can be ordered: minimums and packs round it up, and caps round it down."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from restock.arrays import Floats, Ints
from restock.limits import MAX_DAYS_AHEAD
from restock.policy.paths import Sampler, to_precision
from restock.policy.projection import Projection
from restock.policy.quantities import exact, round_down, round_up
from restock.policy.terms import Terms

FINEST_ORDER = 0.001  # for goods sold by weight, without a pack


@dataclass(frozen=True)
class Lots:
    """The quantities in which each series can be bought."""

    unit: Floats
    pack: Floats
    minimum: Floats

    @classmethod
    def of(cls, terms: Terms, decimals: Ints) -> Self:
        pack = terms["pack_size"]
        unit = np.where((decimals == 0) & ~(pack % 1 > 0), 1, FINEST_ORDER)
        return cls(unit, np.where(pack > 0, pack, unit), exact(np.nan_to_num(terms["min_order_quantity"])))

    def at_minimum(self, need: Floats) -> Floats:
        return np.where(need > 0, np.maximum(need, self.minimum), 0)

    def in_packs(self, quantity: Floats) -> Floats:
        return round_up(quantity, self.pack)


def size_orders(sampler: Sampler, terms: Terms, rows: Ints, projection: Projection) -> dict[str, np.ndarray]:
    """The quantity after each step. `terms` and `projection` are those of the sampler's `rows`."""
    lots = Lots.of(terms, sampler.decimals[rows])
    wanted = ~terms["discontinued"]
    for_demand = round_up(sampler.at_service_level(projection.needs, rows).clip(min=0), lots.unit) * wanted
    for_floor = round_up(terms["min_stock"] + projection.needs.mean(axis=1), lots.unit) * wanted
    need = np.fmax(for_demand, for_floor)
    at_minimum = lots.at_minimum(need)
    in_packs = lots.in_packs(at_minimum)

    room = terms["max_stock"] - projection.stock_at_arrival
    fresh = _sells_in_time(sampler, terms, rows, in_packs) - projection.stock_at_arrival
    cap = round_down(np.fmin(room, fresh).clip(min=0), lots.pack)
    quantity = np.fmin(in_packs, cap)
    quantity = np.where(quantity >= lots.minimum, quantity, 0)
    return {
        "for_demand": for_demand,
        "need": need,
        "at_minimum": at_minimum,
        "in_packs": in_packs,
        "cap": cap,
        "capped_by_shelf_life": ~np.isnan(fresh) & ~(room <= fresh),
        "order_quantity": quantity,
    }


def _sells_in_time(sampler: Sampler, terms: Terms, rows: Ints, quantity: Floats) -> Floats:
    """The median demand within the shelf life of the arrival; NaN where nothing that spoils is ordered."""
    median = np.full(len(rows), np.nan)
    if (spoils := (terms["shelf_life_days"] <= MAX_DAYS_AHEAD) & (quantity > 0)).any():
        arrival, life = terms["arrival"][spoils], terms["shelf_life_days"][spoils].astype(np.int64)
        demand = sampler.outlook.total(arrival, arrival + life, rows[spoils])
        median[spoils] = to_precision(demand.quantile(np.array([0.5])), sampler.decimals[rows[spoils]])[:, 0]
    return median
