"""Orders brought within their limits in proportion: for the forward plan, and for the backtest's simpler rules."""

import numpy as np

from restock.core.arrays import Floats
from restock.core.grids import ratio
from restock.planning.limits import MINIMUM, Constraint, Limits, fit_in_turn
from restock.planning.quantities import exact, round_down
from restock.planning.sizing import LotSizes

WORTH_RAISING = 0.5  # of the minimum; a smaller order is put off


def pro_rata(wish: Floats, most: Floats, lots: LotSizes, limits: Limits, day: int) -> Floats:
    """Of orders that are placed on one day. `most` is NaN where a line has no cap."""
    if not limits.is_limited.any():
        return wish
    ceilings = limits.constraints(np.full(len(wish), day))
    floor = ceilings.pop(MINIMUM)
    floor.bound[floor.group[np.isnan(limits.value) & (wish > 0)]] = np.inf
    share = ratio(-floor.used(wish), -floor.bound, otherwise=1)[floor.group].clip(max=1)
    raised = np.fmin(lots.in_packs(wish / share.clip(min=WORTH_RAISING)), np.maximum(round_down(most, lots.pack), wish))
    quantity = raised * (floor.slack(raised) >= 0)[floor.group] * (share >= WORTH_RAISING)
    for ceiling in ceilings.values():
        quantity = scaled_down(quantity, lots, ceiling)
    return quantity * (floor.slack(quantity) >= 0)[floor.group]


def scaled_down(quantity: Floats, lots: LotSizes, ceiling: Constraint) -> Floats:
    """In whole packs, by the largest remainders."""
    if not (is_over := ceiling.slack(quantity) < 0).any():
        return quantity
    share = ratio(ceiling.bound, ceiling.used(quantity))[ceiling.group]
    fair = np.where(is_over[ceiling.group] & (ceiling.use > 0), quantity * share.clip(max=1), quantity)
    whole = round_down(fair, lots.pack)
    whole *= whole >= lots.smallest
    step = np.minimum(np.maximum(whole + lots.pack, lots.smallest), quantity) - whole
    return exact(fit_in_turn(whole, step, ratio(fair - whole, step), [ceiling]))
