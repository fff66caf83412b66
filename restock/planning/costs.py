"""The service level at which an order has the least expected cost.

The last unit ordered either saves a shortage, or is left at the cover's end and costs holding. The newsvendor ratio
charges it one review period, as if the next order could always be a unit smaller at no risk. Two things make it wait
longer: the next order is placed before anyone knows what will be left, and a slow or dying item has no next order.
"""

import numpy as np
from scipy.special import ndtr

from restock.core.arrays import Floats
from restock.core.grids import ratio
from restock.forecasting.interface import Distribution, Selection
from restock.planning.fill_rate import levels_for_fill_rate
from restock.planning.terms import Terms
from restock.planning.timing import Timing

DAYS_A_YEAR = 365
LOWEST, HIGHEST = 0.001, 0.999
MOST_AT_SOURCE = 0.75  # of a store's holding cost: stock that is shipped can no longer go to another store
OVERLAP = 0.6  # fits the cost-minimal level of a simulated steady seller, for lead times of 1 to 16 review periods
WAITS = 2.0 ** np.arange(8)  # the last unit is sought among those that pay for a wait of so many review periods
LOOKS_AHEAD = 4  # from one review period past the cover to a year past it
_SCORES = np.linspace(-3, 3.6, 67)
_LEVELS, _BETWEEN = ndtr(_SCORES), np.r_[0, ndtr((_SCORES[1:] + _SCORES[:-1]) / 2), 1]


def service_levels(forecast: Selection, terms: Terms) -> Floats:
    """Each series' own level, or the one that its fill rate or its costs call for."""
    objective = terms.objective
    # Clark and Scarf's echelon costs: a unit that is not shipped is still held, at its source. Their proof needs
    # backorders; with lost sales, the plain cost did better on real chains.
    at_source = np.minimum(objective.source_holding_cost, MOST_AT_SOURCE * objective.holding_cost)
    at_source, years = at_source * objective.backordered, terms.timing.review / DAYS_A_YEAR
    holding = (objective.holding_cost - at_source) * years
    shortage = objective.shortage_cost + at_source * years * (objective.shortage_cost > 0)
    level = np.where(objective.by_cost, np.where(shortage > 0, HIGHEST, LOWEST), objective.service_level)
    if len(rows := np.flatnonzero(objective.by_cost & (holding > 0) & (shortage > 0))):
        level[rows] = _least_cost(forecast.take(rows), terms.take(rows), shortage[rows, None] / holding[rows, None])
    if len(rows := np.flatnonzero(objective.by_fill_rate)):
        level[rows] = levels_for_fill_rate(forecast.take(rows), terms.take(rows))
    return level


def _least_cost(forecast: Selection, terms: Terms, worth: Floats) -> Floats:
    """`worth` is the cost of a unit short, in review periods of holding."""
    cover = forecast.until(terms.timing.cover)
    candidates = (worth / (worth + WAITS)).clip(LOWEST, HIGHEST)
    units = cover.quantile(candidates)
    # While a single unit is all the stock, nothing is ordered behind it.
    wait = np.where(units == 1, 1, _blind_wait(terms, worth)) + _idle_wait(forecast, terms.timing, worth, cover, units)
    return np.minimum(candidates, worth / (worth + wait)).max(axis=1).clip(min=LOWEST)


def _blind_wait(terms: Terms, worth: Floats) -> Floats:
    """The review periods that a unit left over costs, because orders already placed arrive on top of it.

    Where shortages are lost, a spare unit stays until the shelf next runs empty, and full shelves come in runs as long
    as the lead time. The wait levels off where the lead time is so long that a constant order does as well as any.
    """
    overlap = ~terms.objective.backordered * terms.timing.lead_time / terms.timing.review
    return np.minimum(np.sqrt(1 + OVERLAP * overlap[:, None]), 1 + np.sqrt(worth))


def _idle_wait(forecast: Selection, timing: Timing, worth: Floats, cover: Distribution, units: Floats) -> Floats:
    """The further periods that each unit, if left over, waits for demand, less what it earns by selling meanwhile.

    The count stops where it is highest, since from then on the unit would have been worth ordering anyway.
    """
    periods = np.rint(np.geomspace(1, np.maximum(DAYS_A_YEAR / timing.review, 1), LOOKS_AHEAD, axis=1))
    steps = np.diff(periods, prepend=0)
    left = _chance_unsold(cover, units)
    unsold, loss, worst = left.copy(), np.zeros(units.shape), np.zeros(units.shape)
    for look in range(LOOKS_AHEAD):
        to_come = (periods[:, -1] - periods[:, look] + steps[:, look])[:, None]
        if not len(open_ := np.flatnonzero((loss + unsold * to_come > worst).any(axis=1))):
            break
        end = timing.cover[open_] + (periods[open_, look] * timing.review[open_]).astype(np.int64)
        before, step = unsold[open_], steps[open_, look, None]
        after = np.minimum(_chance_unsold(forecast.take(open_).until(end), units[open_]), before)
        held = after + (step - 1) * np.sqrt(before * after)
        loss[open_] += (step > 0) * (held - worth[open_] * (before - after))
        unsold[open_] = after
        worst = np.maximum(worst, loss)
    return ratio(worst, left)


def _chance_unsold(demand: Distribution, units: Floats) -> Floats:
    """The chance that demand is less than each number of units."""
    return _BETWEEN[(demand.quantile(_LEVELS)[:, None, :] < units[:, :, None]).sum(axis=2)]
