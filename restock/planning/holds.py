"""The last check on each line: what its sales, terms and plans cannot explain is held for a person to look at."""

from collections.abc import Iterator

import numpy as np
from scipy.special import ndtri

from restock.core.arrays import Flags, Floats
from restock.core.limits import MAX_DAYS_AHEAD
from restock.planning.costs import DAYS_A_YEAR
from restock.planning.quantities import days_in_words, in_words
from restock.planning.requirements import Requirements
from restock.planning.stock import Stock
from restock.planning.terms import Terms

# Demand may pass the series' best so many times at 95% service. A few units are never worth holding.
TIMES_THE_BEST, USUAL_SCORE, FEW_UNITS = 5, 1.645, 10
LARGEST_UPLIFT = 12  # the most that a plan explains: a factor of 50 is a percentage in the wrong column
# A stated quantity may reach so many years of sales at the series' best pace, and any lot that suppliers commonly ask.
MOST_YEARS, COMMON_LOT = 2, 1000
TIMES_FOR_STOCK = 1000  # stock may be far more than that and still be real, and placeholders such as 99999 are common
TIMES_THE_DEAR, DEAR = 1000, 0.9  # a cost may be so many times that quantile of the shop's
TIMES_A_DEAR_LINE = 10  # a lot of so many years may cost so many times that quantile of the stock levels' values
TIMES_THE_KIT = 5  # a part may cost so many times its kit's price
TIMES_THE_USUAL_WAIT = 10  # a lead time or a review period of over a year may be so many times the shop's median
TIMES_THE_LEAD_TIME, COMMON_SPREAD_DAYS = 2, 14  # a lead time's standard deviation may reach either

Check = tuple[Flags, Floats, str]  # the lines that fail, each line's figure, and words with a place for it


def causes_to_hold(requirements: Requirements, terms: Terms, stock: Stock) -> np.ndarray:
    """For each line, the first figure that is beyond belief, in words; else the empty string."""
    causes = np.full(len(terms), "", object)
    is_open = stock.is_known & ~terms.supply.discontinued
    checks = [
        *_quantities(requirements, terms, stock),
        *_terms(requirements, terms, stock),
        _recipes(terms),
        _demand(requirements, stock),
        _location(requirements, terms, stock),
    ]
    for fails, figures, words in reversed(checks):
        for row in np.flatnonzero(fails & is_open):
            most, cover = requirements.precedent.most_sold[row], terms.timing.cover[row]
            record = (
                f"it has sold at most about {in_words(round(most, 0 if most >= 1 else 2))} in {days_in_words(cover)}"
            )
            causes[row] = words.format(in_words(figures[row]), record=record)
    return causes


def _quantities(requirements: Requirements, terms: Terms, stock: Stock) -> Iterator[Check]:
    pace = requirements.precedent.most_sold / terms.timing.cover
    limit = np.maximum(MOST_YEARS * DAYS_A_YEAR * pace, COMMON_LOT)
    is_needed, level = requirements.sizes.need > 0, requirements.levels.order_up_to
    lots = {
        "items.min_order_quantity": terms.supply.min_order_quantity,
        "items.pack_size": terms.supply.pack_size * ~terms.route.is_supplied,
        "items.transfer_pack_size": terms.supply.pack_size * terms.route.is_supplied,
    }
    raising = lots | {"overrides.min_stock": terms.overrides.min_stock, "inventory.reserved": stock.reserved}
    for name, figure in raising.items():
        yield is_needed & (figure > limit), figure, f"{name} is {{}}, and {{record}}"
    # Years of supply are common in screws, and not in anything that costs much.
    cost, years = terms.objective.unit_cost, MOST_YEARS * DAYS_A_YEAR * pace
    dear_line = _dear(level * cost)
    for name, lot in lots.items():
        is_costly = (lot > np.maximum(years, FEW_UNITS)) & (lot * cost > TIMES_A_DEAR_LINE * dear_line)
        yield is_needed & is_costly, lot, f"{name} is {{}}, which costs far more than other lines, and {{record}}"
    account, minimum = terms.limits.account, terms.limits.min_order_value
    is_beyond = minimum > np.bincount(account, limit * terms.limits.value)[account]  # never, with an unknown cost
    yield is_needed & is_beyond, minimum, "suppliers.min_order_value is {}, far above what that supplier's items sell"
    owed = -stock.on_hand * terms.objective.backordered
    yield is_needed & (owed > limit), stock.on_hand, "inventory.on_hand is {}, and {record}"
    # Too much in stock or on order matters where it stands in the way of an order.
    is_vast = (level > 0) & (stock.on_hand > TIMES_FOR_STOCK * limit)
    yield is_vast, stock.on_hand, "inventory.on_hand is {}, and {record}"
    is_vast = (stock.available < level) & (stock.on_order > limit)
    yield is_vast, stock.on_order, "its open orders come to {}, and {record}"


def _terms(requirements: Requirements, terms: Terms, stock: Stock) -> Iterator[Check]:
    objective, timing, is_ordered = terms.objective, terms.timing, requirements.sizes.quantity > 0
    costs = {
        "unit_cost": (objective.unit_cost, is_ordered),
        "holding_cost": (objective.holding_cost, objective.by_cost),
        "shortage_cost": (objective.shortage_cost, objective.by_cost & is_ordered),
    }
    for name, (cost, matters) in costs.items():
        yield matters & (cost > TIMES_THE_DEAR * _dear(cost)), cost, f"items.{name} is {{}}, far above the other items'"
    for name, days in {"lead time": timing.lead_time, "review period": timing.review}.items():
        limit = max(DAYS_A_YEAR + 1, TIMES_THE_USUAL_WAIT * np.quantile(days, 0.5, method="lower"))
        yield is_ordered & (days > limit), days.astype(float), f"its {name} is {{}} days, far above the other items'"
    spread = timing.lead_time_sd
    is_erratic = spread > np.maximum(TIMES_THE_LEAD_TIME * timing.lead_time, COMMON_SPREAD_DAYS)
    yield is_ordered & is_erratic, spread, "items.lead_time_sd_days is {}, far above its lead time"
    remote = stock.receipts.totals(len(terms), stock.receipts.day > MAX_DAYS_AHEAD)
    yield is_ordered & (remote > 0), remote, "an open order of {} is due in more than three years"
    factor = terms.overrides.demand_factor
    yield is_ordered & (factor > LARGEST_UPLIFT), factor, "overrides.demand_factor is {}"


def _dear(values: Floats) -> float:
    return float(np.quantile(values[values > 0], DEAR, method="lower")) if (values > 0).any() else np.inf


def _recipes(terms: Terms) -> Check:
    """Grams, where the part is kept in kilograms."""
    uses, objective = terms.route.uses, terms.objective
    price, figure = objective.price[terms.route.rows_of(uses.kit)], np.zeros(len(terms))
    is_dear = (price > 0) & (uses.quantity * objective.unit_cost[uses.row] > TIMES_THE_KIT * price)
    figure[uses.row[is_dear]] = uses.quantity[is_dear]
    words = "components.quantity is {}, which costs far more than the kit sells for"
    return figure > 0, figure, words


def _demand(requirements: Requirements, stock: Stock) -> Check:
    precedent, sizes = requirements.precedent, requirements.sizes
    caution = np.maximum(ndtri(requirements.levels.service_level) / USUAL_SCORE, 1) ** 2
    limit = TIMES_THE_BEST * caution * precedent.most_sold * precedent.uplift + FEW_UNITS
    for_sales = np.minimum(sizes.for_demand, sizes.quantity) + stock.available.clip(max=0)
    return for_sales > limit, sizes.for_demand, "the forecast calls for {}, and {record}"


def _location(requirements: Requirements, terms: Terms, stock: Stock) -> Check:
    """A mistyped location_id makes a location of its own, with nothing in stock."""
    location, quantity = terms.labels.location_id.factorize()[0], requirements.sizes.quantity
    is_absent = (np.bincount(location, ~stock.not_counted & ~terms.route.is_kit) == 0)[location] & ~terms.route.is_new
    return is_absent & (quantity > 0), quantity, "no row of the inventory has its location_id"
