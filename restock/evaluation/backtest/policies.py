"""The policies that the replay compares, and what each orders. A policy is a rule at one setting."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import ndtri

from restock.core.arrays import Floats, Ints
from restock.core.records import Dated
from restock.evaluation.backtest import rules
from restock.evaluation.backtest.origins import ForecastOrigin
from restock.evaluation.backtest.simulation import SimulatedStock
from restock.forecasting.forecaster import PartitionForecast
from restock.forecasting.interface import Distribution, Precedent, Selection
from restock.planning.costs import service_levels
from restock.planning.decision import decide
from restock.planning.quantities import exact
from restock.planning.requirements import work_out_requirements
from restock.planning.route import Route
from restock.planning.stock import Stock
from restock.planning.terms import Terms

RESTOCK, TEXTBOOK, DAYS_OF_COVER, MIN_MAX = "restock", "textbook", "days of cover", "current min/max"
USUAL_MULTIPLE = 1.5  # of the cover, for the days-of-cover rule
# A rule's first setting, NaN, stands for the shop as it is configured. The others trace the rule's curve.
SETTINGS = {
    RESTOCK: np.array([np.nan, 0.2, 0.5, 0.8, 0.9, 0.95, 0.975, 0.99, 0.997]),  # service levels
    TEXTBOOK: np.array([np.nan, -0.5, 0, 0.4, 0.8, 1.2, 1.6, 2, 2.5, 3, 4, 5, 7, 10, 15]),  # safety factors
    DAYS_OF_COVER: np.array([np.nan, 0.75, 1, 1.15, 1.3, 1.5, 1.75, 2, 2.5, 3, 4, 6, 9]),  # multiples of the cover
    MIN_MAX: np.array([np.nan]),
}
POLICIES = pd.DataFrame(
    [(rule, setting) for rule in SETTINGS for setting in SETTINGS[rule]], columns=["rule", "setting"]
)
OURS = len(SETTINGS[RESTOCK])  # the first so many policies


def opening_stock(origin: ForecastOrigin, terms: Terms) -> Floats:
    """Mean demand over the cover, for every policy alike: all stock beyond it is stock that the rule itself ordered."""
    recent, route = origin.recent.through(terms.route), terms.route
    levels = recent.cover_levels(np.arange(len(terms)), terms.timing.cover, np.ones((len(POLICIES), 1)))
    return rules.as_sold(levels, route.finest(origin.decimals))


@dataclass(frozen=True)
class Policies:
    current_min: Floats
    current_max: Floats
    route: Route

    def orders(self, origin: ForecastOrigin, day: int, rows: Ints, terms: Terms, simulated: SimulatedStock) -> Floats:
        """Every policy's order for the series `rows`, whose `terms` these are. Those that are not due get none."""
        on_hand, position = exact(simulated.on_hand[:, rows]), exact(simulated.on_hand + simulated.on_order)[:, rows]
        forecast = _Later(origin.forecast, rows, (terms.as_of - origin.date).days)
        configured, is_due = service_levels(Selection(forecast, np.arange(len(rows))), terms), terms.timing.due <= 0
        stacked = _stacked(terms, configured)
        stock = _stock(on_hand[:OURS].ravel(), simulated.open_orders(rows, OURS, day), stacked)
        ours = _decide(replace(forecast, rows=np.tile(rows, OURS)), stacked, stock).reshape(OURS, -1) * is_due

        recent, cover, objective = origin.recent.through(self.route), rules.echelon_cover(terms), terms.objective
        asked = np.where(objective.by_fill_rate | terms.route.is_derived, objective.service_level, configured)
        theirs = [
            recent.textbook_levels(rows, cover, _settings(TEXTBOOK, ndtri(asked))),
            recent.cover_levels(rows, cover, _settings(DAYS_OF_COVER, np.array([USUAL_MULTIPLE]))),
            rules.min_max_levels(self.current_min[rows], self.current_max[rows], position[-1]),
        ]
        up_to = rules.as_sold(np.vstack(theirs), terms.supply.decimals)
        counted = np.vstack([terms.route.echelon(position[OURS:-1]), position[-1]])  # a minimum is of the own stock
        return np.vstack(
            [ours, rules.within_stock(rules.order_up_to(up_to, counted, terms, is_due), on_hand[OURS:], terms)]
        )


def _stacked(terms: Terms, configured: Floats) -> Terms:
    """As one shop for each of restock's policies. The level that a derived line's costs call for is not known yet."""
    stacked = terms.take(np.tile(np.arange(len(terms)), OURS))
    is_kept, objective = stacked.route.is_derived & (np.arange(len(stacked)) < len(terms)), stacked.objective
    levels = _settings(RESTOCK, configured)
    objective = replace(
        objective,
        service_level=np.where(is_kept, objective.service_level, levels.ravel()),
        by_cost=objective.by_cost & is_kept,
        by_fill_rate=objective.by_fill_rate & is_kept,
    )
    limits, route = stacked.limits.for_shops(OURS), stacked.route.for_shops(OURS)
    return replace(
        stacked, objective=objective, limits=limits, route=route, plan_days=0, is_rough=(levels != configured).ravel()
    )


def _stock(on_hand: Floats, receipts: Dated, terms: Terms) -> Stock:
    return Stock.of(np.where(terms.route.is_kit, np.nan, on_hand), receipts)


def planned_spend(origin: ForecastOrigin, day: int, terms: Terms, simulated: SimulatedStock) -> float:
    """What the forward plan of the shop as it is configured comes to, on a forecast date."""
    rows = np.arange(len(terms))
    stock = _stock(exact(simulated.on_hand[0]), simulated.open_orders(rows, 1, day), terms)
    plan = decide(work_out_requirements(origin.forecast, terms, stock), terms, stock).plan
    return float(plan.quantity @ spend_weights(terms)[plan.row])


def spend_weights(terms: Terms) -> Floats:
    """Unit costs of purchases; a shop without any is measured in units."""
    cost = terms.objective.unit_cost
    return (np.ones(len(cost)) if np.isnan(cost).all() else np.nan_to_num(cost)) * ~terms.route.is_supplied


def _settings(rule: str, configured: Floats) -> Floats:
    """A row for each of a rule's policies."""
    return np.where(np.isnan(SETTINGS[rule][:, None]), configured, SETTINGS[rule][:, None])


def _decide(forecast: "_Later", terms: Terms, stock: Stock) -> Floats:
    """With every open order due by the arrival, a series at its stock level needs nothing, and so no projection."""
    cover = Selection(forecast, np.arange(len(terms))).until(terms.timing.cover)
    level = cover.quantile(terms.objective.service_level[:, None])[:, 0]
    network = terms.route.networks()
    matters_anyway = (terms.limits.min_order_value > 0) | (np.bincount(network)[network] > 1)
    short = np.flatnonzero((exact(stock.available + stock.on_order) < level) | matters_anyway)
    quantities = np.zeros(len(terms))
    if len(short):
        terms, stock = terms.take(short), stock.take(short)
        requirements = work_out_requirements(replace(forecast, rows=forecast.rows[short]), terms, stock)
        quantities[short] = np.nan_to_num(decide(requirements, terms, stock).bought)
    return quantities


@dataclass(frozen=True)
class _Later:
    """Some series of a forecast, seen from `days` after it was made."""

    forecast: PartitionForecast
    rows: Ints
    days: int

    def total(self, start: Ints, end: Ints, rows: Ints) -> Distribution:
        """The policies ask for the same windows, and each is predicted once."""
        windows = np.stack([start + self.days, end + self.days, self.rows[rows]])
        keys = np.ravel_multi_index(tuple(windows), windows.max(axis=1) + 1)
        _, first, same = np.unique(keys, return_index=True, return_inverse=True)
        return self.forecast.total(*windows[:, first]).take(same)

    def expected(self, start: Ints, end: Ints, rows: Ints) -> Floats:
        return self.forecast.expected(start + self.days, end + self.days, self.rows[rows])

    def precedent(self, days: Ints, rows: Ints) -> Precedent:
        distinct, first, same = np.unique(self.rows[rows], return_index=True, return_inverse=True)
        return self.forecast.precedent(days[first], distinct).take(same)
