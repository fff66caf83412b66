"""What the stock is worth, and how much of it is too much."""

import numpy as np

from restock.core.arrays import Floats
from restock.planning.requirements import Requirements
from restock.planning.stock import Stock
from restock.planning.terms import Terms

OVERSTOCK_COVERS, OVERSTOCK_DAYS = 3, 60  # stock that outlasts both is too much


def excess(requirements: Requirements, terms: Terms, stock: Stock) -> Floats:
    """The units above `max_stock`, or above all that demand and the policy explain. NaN where stock is not known."""
    levels, supply, overrides = requirements.levels, terms.supply, terms.overrides
    lasting = levels.demand_mean * np.maximum(OVERSTOCK_COVERS, OVERSTOCK_DAYS / terms.timing.cover)
    # One pack or one minimum order on top of the stock level is what the policy itself leads to.
    lot = np.nan_to_num(np.fmax(supply.pack_size, supply.min_order_quantity), nan=1)
    intended = levels.order_up_to + np.nan_to_num(overrides.min_stock) + lot
    kept = stock.available - requirements.projection.expiring
    return np.fmax(kept - np.maximum(lasting, intended), stock.available - overrides.max_stock).clip(min=0)


def at_cost(units: Floats, terms: Terms) -> Floats:
    """Stock below zero is worth nothing."""
    return (units.clip(min=0) * terms.objective.unit_cost).round(2)
