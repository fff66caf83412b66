"""From a need to a quantity that can be ordered: minimums and packs round it up, and caps round it down."""

import numpy as np

from restock.arrays import Floats, Ints
from restock.limits import MAX_DAYS_AHEAD
from restock.policy.paths import Sampler, to_precision
from restock.policy.projection import Projection
from restock.policy.quantities import exact, round_down, round_up
from restock.policy.terms import Terms

FINEST_ORDER = 0.001  # for goods sold by weight, without a pack


def size_orders(sampler: Sampler, terms: Terms, rows: Ints, projection: Projection) -> dict[str, np.ndarray]:
    """The quantity after each step. `terms` and `projection` are those of the sampler's `rows`."""
    has_pack = terms["pack_size"] > 0
    is_whole = (sampler.decimals[rows] == 0) & ~(terms["pack_size"] % 1 > 0)
    unit = np.where(is_whole, 1, FINEST_ORDER)
    pack = np.where(has_pack, terms["pack_size"], unit)
    minimum = np.nan_to_num(terms["min_order_quantity"])

    wanted = ~terms["discontinued"]
    for_demand = round_up(sampler.at_service_level(projection.needs, rows).clip(min=0), unit) * wanted
    for_floor = round_up(terms["min_stock"] + projection.needs.mean(axis=1), unit) * wanted
    need = np.fmax(for_demand, for_floor)
    at_minimum = np.where(need > 0, np.maximum(need, minimum), 0)
    in_packs = round_up(at_minimum, pack)

    room = terms["max_stock"] - projection.stock_at_arrival
    fresh = _sells_in_time(sampler, terms, rows, in_packs) - projection.stock_at_arrival
    cap = round_down(np.fmin(room, fresh).clip(min=0), pack)
    quantity = np.fmin(in_packs, cap)
    quantity = np.where(quantity >= exact(minimum), quantity, 0)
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
