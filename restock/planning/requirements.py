"""What each series needs, taken on its own. This is all that the map over partitions hands on."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from restock.core.arrays import Floats, Ints
from restock.core.grids import slices
from restock.core.records import Record
from restock.forecasting.interface import Forecast, Precedent, Selection
from restock.planning.ahead import Ahead
from restock.planning.costs import service_levels
from restock.planning.curves import CURVE_LEVELS, chance_of_needing_more, curve_of
from restock.planning.levels import Levels, stock_levels
from restock.planning.overrides import Overridden
from restock.planning.paths import Sampler, path_counts
from restock.planning.projection import Projection, project
from restock.planning.quantities import FINEST
from restock.planning.sizing import Sizes, size_orders
from restock.planning.sketch import Sketch
from restock.planning.stock import Stock
from restock.planning.terms import Terms

BLOCK_VALUES = 2**20  # series times paths held at once
PROBABLE = 0.5  # the chance of running out from which a waiting line is urgent


@dataclass(frozen=True)
class Requirements(Record):
    """All that depends on stock is NaN where the stock is not known."""

    levels: Levels
    projection: Projection
    sizes: Sizes
    precedent: Precedent
    stockout_risk: Floats  # with the quantity of `sizes`
    units_saved: Floats  # by that quantity, of those that would be short
    curve: Floats  # (series, CURVE_LEVELS): quantiles of the need; for an urgent line, until the regular delivery
    urgent: Floats  # the quantity that a line needs before its supplier is due
    ahead: Ahead
    sketch: Sketch | None = None  # where lines depend on each other


def work_out_requirements(forecast: Forecast, terms: Terms, stock: Stock) -> Requirements:
    """The three are for the same series, in the same order. Each is taken with its own sales alone."""
    if len(terms.overrides.factors):
        forecast = Overridden(forecast, terms.overrides.factors, terms.supply.decimals)
    selection = Selection(forecast, np.arange(len(terms)))
    requirements = requirements_of(selection, terms, stock)
    return replace(requirements, sketch=Sketch.of(selection, terms)) if terms.route.is_linked else requirements


def requirements_of(selection: Selection, terms: Terms, stock: Stock) -> Requirements:
    level = service_levels(selection, terms)
    blocks, order = [], []
    for count, rows in _blocks(path_counts(level, terms.is_rough), stock):
        own = terms.take(rows)
        sampler = Sampler(selection.take(rows), own.timing, own.supply.decimals, level[rows], count)
        blocks.append(_work_out_block(sampler, own, stock.take(rows)))
        order.append(rows)
    return Requirements.concat(blocks).take(np.argsort(np.concatenate(order)))


def _blocks(counts: Ints, stock: Stock) -> Iterator[tuple[int, Ints]]:
    """Series that take the same number of paths, and whose stock is known or not alike."""
    kinds = np.where(stock.is_known, counts, -counts)
    for kind in np.unique(kinds).tolist():
        rows = np.flatnonzero(kinds == kind)
        for block in slices(len(rows), BLOCK_VALUES // abs(kind)):
            yield abs(kind), rows[block]


def _work_out_block(sampler: Sampler, terms: Terms, stock: Stock) -> Requirements:
    cover, count = sampler.forecast.until(terms.timing.cover), len(terms)
    levels = stock_levels(sampler, cover)
    if not stock.is_known[0]:
        curve = np.full((count, len(CURVE_LEVELS)), np.nan, np.float32)
        unknown = Projection.unknown(count), Sizes.unknown(count), Precedent.unknown(count)
        blank = np.full(count, np.nan)
        return Requirements(levels, *unknown, blank, blank, curve, np.zeros(count), Ahead.unknown(count))
    projection, needs = project(sampler, terms, stock, cover)
    sizes = size_orders(sampler, terms, stock, projection)
    risk = (needs > sizes.quantity[:, None] + FINEST / 2).mean(axis=1)
    saved = needs.clip(0, sizes.quantity[:, None]).mean(axis=1)
    curve, urgent = curve_of(needs), np.zeros(count)
    may_run_out = chance_of_needing_more(curve, np.zeros(count)) >= PROBABLE / 2  # the curve is coarse
    if len(rows := np.flatnonzero(terms.timing.is_waiting & may_run_out & (sizes.quantity > 0))):
        urgent[rows], bridging = _bridge(sampler.take(rows), terms.take(rows), stock.take(rows))
        is_bought = (urgent[rows] > 0) & ~terms.route.is_supplied[rows]
        curve[rows[is_bought]] = bridging[is_bought]
    precedent, ahead = (
        sampler.forecast.precedent(terms.timing.cover),
        Ahead.predict(sampler.forecast, terms, levels.demand_mean),
    )
    return Requirements(levels, projection, sizes, precedent, risk, saved, curve, urgent, ahead)


def _bridge(sampler: Sampler, terms: Terms, stock: Stock) -> tuple[Floats, Floats]:
    """The order that lasts until the next regular delivery, where stock would probably not; and its need's curve."""
    timing = replace(terms.timing, cover=np.minimum(terms.timing.due + terms.timing.lead_time, terms.timing.cover))
    no_floor = replace(terms.overrides, min_stock=np.full(len(terms), np.nan))  # that can wait for the regular order
    sampler, terms = replace(sampler, timing=timing), replace(terms, timing=timing, overrides=no_floor)
    projection, needs = project(sampler, terms, stock, sampler.forecast.until(timing.cover))
    is_urgent = (needs > FINEST / 2).mean(axis=1) > PROBABLE
    return size_orders(sampler, terms, stock, projection).quantity * is_urgent, curve_of(needs)
