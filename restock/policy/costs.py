"""The service level at which an order has the least expected cost."""

import numpy as np

from restock.arrays import Floats
from restock.forecast.outlook import Outlook
from restock.grids import ratio
from restock.policy.terms import Terms

DAYS_A_YEAR = 365
LOWEST, HIGHEST = 0.001, 0.999


def service_levels(outlook: Outlook, terms: Terms) -> Floats:
    """Each series' own level, or under the cost objective the one that its costs call for."""
    holding = terms["holding_cost"] * (terms["cover"] - terms["arrival"]) / DAYS_A_YEAR
    critical = ratio(terms["shortage_cost"], terms["shortage_cost"] + holding)
    return np.where(terms["by_cost"], critical.clip(LOWEST, HIGHEST), terms["service_level"])
