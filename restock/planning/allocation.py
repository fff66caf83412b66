"""A warehouse's stock, shared out so that each pack goes where it is most likely to sell.

Marginal analysis: a bisection finds the chance of a sale at which the claims just use up the stock. Stores whose day
comes before the warehouse's next delivery have claims too, and so have its own customers. Their shares are held back.
"""

import numpy as np

from restock.core.arrays import Flags, Floats, Ints
from restock.planning.curves import CURVE_LEVELS
from restock.planning.limits import Constraint
from restock.planning.pro_rata import scaled_down
from restock.planning.quantities import exact
from restock.planning.requirements import Requirements
from restock.planning.sizing import LotSizes
from restock.planning.sketch import Sketch, gamma_curves, in_steps, read_curves, variance_of
from restock.planning.stock import Stock
from restock.planning.terms import Terms
from restock.planning.worth import Worth

BISECTIONS = 12  # of a chance; what then still ties is shared in proportion


def allocate(wish: Floats, is_sound: Flags, requirements: Requirements, terms: Terms, stock: Stock) -> Floats:
    """The wishes, with each transfer cut to what its source can ship."""
    route, timing, lots = terms.route, terms.timing, LotSizes.of(terms.supply)
    if requirements.sketch is None:
        return wish
    source, refill = route.rows_of(route.source), _next_delivery(terms, stock)
    claim = np.where(timing.is_waiting, np.nan_to_num(requirements.sizes.quantity), wish)
    rows = np.flatnonzero(is_sound & (source >= 0) & (claim > 0) & (timing.due < np.maximum(refill[source], 1)))
    sources = np.unique(source[rows])
    own_claim, own_curve = _own_sales(requirements.sketch, sources, refill[sources], terms)
    group = np.r_[np.searchsorted(sources, source[rows]), np.arange(len(sources))]
    limit = Constraint(group, np.ones(len(group)), _shippable(sources, rows, source, terms, stock))
    claim, pack = np.r_[claim[rows], own_claim], np.r_[lots.pack[rows], lots.unit[sources]]
    if len(short := np.flatnonzero((limit.slack(claim) < 0)[group])):
        curve = np.r_[requirements.curve[rows], own_curve][short]
        claim[short] = _share_out(Worth.in_units(claim[short], pack[short], curve), limit.take(short))
    allocated = wish.copy()
    allocated[rows] = np.minimum(claim[: len(rows)], wish[rows])
    return allocated


def _next_delivery(terms: Terms, stock: Stock) -> Ints:
    """The first day on which each line can ship goods that it does not have yet."""
    day, receipts = terms.timing.due + terms.timing.lead_time, stock.receipts
    np.minimum.at(day, receipts.row, receipts.day)
    return day + terms.route.put_away_days


def _own_sales(own: Sketch, sources: Ints, days: Ints, terms: Terms) -> tuple[Floats, Floats]:
    """What each source would keep for so many days, and the curve of that need."""
    moments, step = own.moments(sources, 0 * days, days), own.step[sources]
    curves = gamma_curves(moments[:, 0], variance_of(moments))
    level = in_steps(read_curves(curves, terms.objective.service_level[sources, None]), step)[:, 0]
    return exact(level), in_steps(read_curves(curves, CURVE_LEVELS), step)


def _shippable(sources: Ints, rows: Ints, source: Ints, terms: Terms, stock: Stock) -> Floats:
    """What is available, less the lots that would expire on the way. Nothing, where the stock is not known."""
    longest = np.zeros(len(terms), np.int64)
    np.maximum.at(longest, source[rows], terms.timing.lead_time[rows])
    spoilt = stock.lots.totals(len(terms), stock.lots.day <= longest[stock.lots.row])
    return exact(np.nan_to_num(stock.available - spoilt).clip(min=0)[sources])


def _share_out(worth: Worth, limit: Constraint) -> Floats:
    low, high = np.zeros(len(limit.bound)), np.ones(len(limit.bound))
    too_much, fitting = worth.wish, np.zeros(len(worth))
    for _ in range(BISECTIONS):
        chance = (low + high) / 2
        quantity = worth.best(chance[limit.group])
        fits = limit.slack(quantity) >= 0
        low, high = np.where(fits, low, chance), np.where(fits, chance, high)
        fitting = np.where(fits[limit.group], quantity, fitting)
        too_much = np.where(fits[limit.group], too_much, quantity)
    rest = limit._replace(bound=exact(limit.bound - limit.used(fitting)).clip(min=0))
    lots = LotSizes(worth.pack, worth.pack, np.zeros(len(worth)))
    return exact(fitting + scaled_down(exact(too_much - fitting).clip(min=0), lots, rest))
