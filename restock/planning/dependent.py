"""The requirements of parts and of warehouses, whose demand depends on that of other lines. Tier by tier, upwards."""

from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Self

import numpy as np

from restock.core.arrays import Floats, Ints
from restock.core.grids import ratio, slices, sum_by
from restock.core.parallel import thread_pool
from restock.core.records import Record
from restock.forecasting.interface import Selection
from restock.planning.chain import Branches, Chain
from restock.planning.costs import HIGHEST
from restock.planning.holds import causes_to_hold
from restock.planning.overrides import mean_factor
from restock.planning.quantities import exact
from restock.planning.requirements import Requirements, requirements_of
from restock.planning.sizing import LotSizes
from restock.planning.sketch import gamma_curves, in_steps, read_curves
from restock.planning.stock import Stock
from restock.planning.terms import Terms

SOURCE_RISK = 1 / 4  # of the stores' risk of running out: what a short warehouse may add to it
LEVELS = (np.arange(16) + 0.5) / 16  # equally likely demands at a store before its last cover
BLOCK = 400  # lines, each with all that it supplies


@dataclass(frozen=True)
class Dependent(Record):
    """What other lines mean for each line. All are zero for one that stands alone."""

    for_kits: Floats  # expected to go into kits within the cover
    supplies: Floats  # how many lines
    downstream: Floats  # their stock and open orders
    stranded: Floats  # the part of that which they will not need, and which cannot come back
    in_stores: Floats  # their safety stocks
    own_share: Floats  # of a warehouse's demand, its own sales and kits
    days_on: Floats  # from the cover's end until the lines that it supplies have their next deliveries

    @classmethod
    def none(cls, count: int) -> Self:
        return cls(*(np.broadcast_to(0.0, count) for _ in fields(cls)))


def add_dependent_demand(
    requirements: Requirements, terms: Terms, stock: Stock, workers: int
) -> tuple[Requirements, Dependent]:
    """The lines must come with all the kits and all the lines that draw on them."""
    route, count, cover = terms.route, len(terms), terms.timing.cover
    if (sold := requirements.sketch) is None:
        return requirements, Dependent.none(count)
    every, source, kits = np.arange(count), route.rows_of(route.source), route.rows_of(route.uses.kit)
    own = sold.with_kits(terms, _weights(terms, route.uses.row, kits))
    requirements = replace(requirements, sketch=None)
    dependent = Dependent(own.by(every, cover) - sold.by(every, cover), *np.zeros((len(fields(Dependent)) - 1, count)))
    chain = Chain(own, terms, Branches.none(), np.zeros(count), route.echelon(own.step, np.gcd), np.zeros(count))
    for tier in np.unique(route.tier[route.is_derived]).tolist():
        # What is held back for a person to check must not reach a purchase by way of the warehouse.
        lines = np.flatnonzero((source >= 0) & (causes_to_hold(requirements, terms, stock) == ""))
        lines = lines[np.argsort(source[lines], kind="stable")]
        branches = Branches(source[lines], lines, _weights(terms, source[lines], lines))
        chain = replace(chain, branches=branches, service_level=requirements.levels.service_level)
        rows = np.flatnonzero(route.is_derived & (route.tier == tier))
        position = _position(requirements, stock, dependent)
        work = partial(_work_out, chain, stock=stock, position=position, dependent=dependent)
        with thread_pool(workers) as threads:
            parts = list(threads.map(work, (rows[part] for part in slices(len(rows), BLOCK))))
        order = every.copy()
        order[rows] = count + np.arange(len(rows))
        requirements = Requirements.concat([requirements, *parts]).take(order)
    return replace(requirements, sketch=own), dependent


def _weights(terms: Terms, rows: Ints, lines: Ints) -> Floats:
    """On the demand that `lines` bring to `rows`. An override holds for those without their own, so it counts once."""
    factors, cover = terms.overrides.factors, terms.timing.cover[rows]
    factor = np.where(np.isin(lines, factors.row), 1, mean_factor(factors, 0 * cover, cover, rows))
    return factor * ~(terms.supply.discontinued | ((terms.overrides.max_stock == 0) & terms.route.is_supplied))[lines]


def _position(requirements: Requirements, stock: Stock, dependent: Dependent) -> Floats:
    """Each line's echelon stock, without its open orders."""
    return stock.available - requirements.projection.expiring + dependent.downstream - dependent.stranded


def _work_out(chain: Chain, rows: Ints, stock: Stock, position: Floats, dependent: Dependent) -> Requirements:
    """Fills in these rows of `dependent`, and `chain.idle` for the lines below them."""
    terms, own_stock = chain.terms.take(rows), stock.take(rows)
    if len(below := chain.branches.take(rows)):
        cover, count = terms.timing.cover, len(rows)
        held, idle, safety = _downstream(chain, below, cover, stock, position)
        stranded = idle.clip(0, held.clip(min=0))
        chain.idle[below.line] = idle - stranded
        last_day, demand = chain.last_day(below, cover), chain.expected(0 * cover, cover, rows)
        theirs = chain.expected(0 * last_day, last_day, below.line) * below.weight
        days_on = last_day - cover[below.row] + dependent.days_on[below.line]
        dependent.supplies[rows] = np.bincount(below.row, below.weight > 0, count)
        dependent.downstream[rows] = exact(np.bincount(below.row, held, count))
        dependent.stranded[rows] = in_steps(sum_by(below.row, stranded[:, None], count), chain.step[rows])[:, 0]
        dependent.own_share[rows] = ratio(chain.own.by(rows, cover), demand)
        dependent.days_on[rows] = ratio(np.bincount(below.row, theirs * days_on, count), demand)
        available = exact(own_stock.available + dependent.downstream[rows] - dependent.stranded[rows])
        own_stock = replace(own_stock, available=available)
        dependent.in_stores[rows] = np.bincount(below.row, safety + idle - stranded, count).clip(min=0)
        terms = _as_echelon(terms, dependent.take(rows))
    return requirements_of(Selection(chain, rows), terms, own_stock)


def _downstream(chain: Chain, below: Branches, cover: Ints, stock: Stock, position: Floats) -> Floats:
    """For each supplied line: what it has, what it will hold beyond its needs at the cover's end, and its safety stock.

    A line whose stock is not known is taken to be at its level.
    """
    terms, step, receipts = chain.terms.take(below.line), chain.step[below.line], stock.receipts.take(below.line)
    last = chain.last_covers(below, 0 * below.row, cover)
    whole = chain.total(0 * last.end, last.end, below.line)
    level = last.quantile(chain.service_level[below.line, None])[:, 0]
    held = position[below.line] + receipts.totals(len(below), receipts.day < last.end[receipts.row])
    held = np.where(np.isnan(held), level, held) * (below.weight > 0)
    before = gamma_curves((whole.mean - last.mean).clip(min=0), (whole.variance - last.variance).clip(min=0))
    short = in_steps(read_curves(before, LEVELS), step) - held[:, None]
    overrides, timing = terms.overrides, terms.timing
    most = overrides.max_stock + last.mean * timing.lead_time / timing.cover
    target = np.fmin(np.fmax(level, overrides.min_stock + last.mean), most)
    wanted = (short + target[:, None]).clip(min=0)
    drawn = np.where(target > 0, LotSizes.of(terms.supply).in_packs(wanted.T), wanted.T).T
    return np.array([held, (drawn - short).mean(axis=1) - level, level - last.mean]) * (below.weight > 0)


def _as_echelon(terms: Terms, dependent: Dependent) -> Terms:
    """A warehouse's terms, as they bear on the stock of its whole chain."""
    objective, overrides, season = terms.objective, terms.overrides, terms.season
    risk = (1 - objective.service_level) * (SOURCE_RISK + (1 - SOURCE_RISK) * dependent.own_share)
    return replace(
        terms,
        objective=replace(objective, service_level=np.minimum(1 - risk, HIGHEST).round(4)),
        overrides=replace(
            overrides, min_stock=overrides.min_stock + dependent.in_stores, kept_below=dependent.in_stores
        ),
        season=replace(season, start=season.start - np.ceil(dependent.days_on)),
    )
