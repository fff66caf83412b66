"""The terms on which each series is bought. They do not depend on its stock or on its forecast."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from restock.config.settings import PolicySettings
from restock.core.alerts import Alert
from restock.core.arrays import Flags, Floats, Ints
from restock.core.grids import ratio
from restock.core.keys import KEYS, look_up
from restock.core.records import Record, Texts
from restock.planning.lead_times import Deliveries, with_real_lead_times
from restock.planning.limits import Limits, resolve_limits
from restock.planning.overrides import Overrides, place_overrides
from restock.planning.route import Route, on_transfer_terms, resolve_route
from restock.planning.seasons import Season, place_seasons
from restock.planning.timing import Timing, order_timing
from restock.sources.inputs import Inputs


@dataclass(frozen=True)
class Labels(Record):
    item_id: Texts
    location_id: Texts
    item_name: Texts
    category: Texts
    supplier_id: Texts
    supplier_name: Texts


@dataclass(frozen=True)
class Supply(Record):
    """NaN where a term is not given."""

    decimals: Ints  # how finely it is sold: 0 for whole units
    pack_size: Floats
    min_order_quantity: Floats
    payment_days: Ints  # after the delivery
    shelf_life_days: Floats
    discontinued: Flags


@dataclass(frozen=True)
class Objective(Record):
    service_level: Floats
    by_fill_rate: Flags  # the service level is the share of units served
    backordered: Flags
    by_cost: Flags  # the costs set the service level
    lacks_costs: Flags  # they were meant to
    unit_cost: Floats
    price: Floats
    holding_cost: Floats  # of a unit for a year
    shortage_cost: Floats
    source_holding_cost: Floats  # its source's, shared among all the lines that draw on that one

    @property
    def names(self) -> np.ndarray:
        return np.select([self.by_cost, self.by_fill_rate], ["cost", "fill_rate"], "service").astype(object)

    @property
    def fill_rate(self) -> Floats:
        return np.where(self.by_fill_rate, self.service_level, np.nan)

    @property
    def unit_worth(self) -> Floats:
        """What a unit short loses, as far as that is known."""
        price = np.where(np.isnan(self.price), self.unit_cost, self.price)
        return np.where(np.isnan(self.shortage_cost), price, self.shortage_cost)


@dataclass(frozen=True)
class Terms(Record):
    labels: Labels
    timing: Timing
    supply: Supply
    objective: Objective
    overrides: Overrides
    limits: Limits
    season: Season
    route: Route
    deliveries: Deliveries
    as_of: date
    plan_days: int
    follows_cycle: bool
    is_rough: Flags | bool = False  # projected on few paths, and only as far as the order needs it
    unseen_days: int = 0  # so many days from `as_of` are at a time of year that the history lacks


def resolve_terms(
    series: pd.DataFrame, decimals: Ints, inputs: Inputs, policy: PolicySettings, as_of: date, frequency: str = "day"
) -> Terms:
    """`series` is as from `list_series`."""
    series = series.reset_index(drop=True)
    supplier = look_up(series, inputs.suppliers, "supplier_id")
    series, supplier = on_transfer_terms(series, supplier, inputs.locations)
    stated = order_timing(series, supplier, policy, as_of)
    timing, deliveries = with_real_lead_times(stated, series, supplier, inputs.receipts, as_of)
    columns = [*(series[name] for name in (*KEYS, "name", "category", "supplier_id")), supplier["name"]]
    labels = Labels(*(column.array for column in columns))
    route = resolve_route(series, inputs.components, timing, frequency)
    finest = route.finest(decimals)
    supply = Supply(
        decimals=finest,
        # A recipe may take an eighth of a lemon, but lemons are bought whole.
        pack_size=series.pack_size.mask(
            series.pack_size.isna() & (finest > 0) & ~_is_weighed(route, decimals), 1
        ).to_numpy(),
        min_order_quantity=series.min_order_quantity.to_numpy(),
        payment_days=np.ceil(supplier.payment_days.fillna(0).to_numpy()).astype(np.int16),
        shelf_life_days=series.shelf_life_days.to_numpy(),
        discontinued=series.discontinued.to_numpy(),
    )
    objective = _objective(series, prices_of(series, inputs.prices, as_of), policy, route)
    return Terms(
        *(labels, timing, supply, objective),
        overrides=place_overrides(series, timing, inputs.overrides, as_of),
        limits=resolve_limits(series, supplier, policy.budget),
        season=place_seasons(series, timing.arrival, as_of),
        route=route,
        deliveries=deliveries,
        as_of=as_of,
        plan_days=policy.plan_days,
        follows_cycle=policy.cycle == "follow",
    )


def cost_alerts(terms: Terms, selling: Flags) -> list[Alert]:
    if not len(lacking := np.flatnonzero(terms.objective.lacks_costs & selling & ~terms.route.is_kit)):
        return []
    message = (
        f"policy.objective is cost, but {len(lacking):,} selling series, such as {terms.labels.item_id[lacking[0]]}, "
        "lack holding_cost or shortage_cost in items; they are ordered to their service level instead"
    )
    return [Alert("warning", "missing_costs", message, weight=len(lacking))]


def _is_weighed(route: Route, decimals: Ints) -> Flags:
    return route.echelon(decimals, np.maximum) > 0


def _objective(series: pd.DataFrame, price: Floats, policy: PolicySettings, route: Route) -> Objective:
    if route.is_supplied.any():
        # A warehouse's shortage is its stores' shortage, and the stores of one chain are much alike.
        is_in_chain = route.is_supplied | (route.tier > 0)
        costs = series[["holding_cost", "shortage_cost"]]
        usual = costs[route.is_supplied].groupby(series.item_id).median().reindex(series.item_id).set_axis(series.index)
        series = series.assign(**costs.fillna(usual[is_in_chain]))
    # Many systems hold zeros for costs never entered.
    has_costs = (series.holding_cost + series.shortage_cost > 0).to_numpy()
    sharing = np.bincount(route.source + 1)[route.source + 1]
    return Objective(
        service_level=series.service_level.fillna(policy.service_level).to_numpy(),
        by_fill_rate=np.full(len(series), policy.objective == "fill_rate"),
        backordered=(series.shortage.replace("", policy.shortage) == "backordered").to_numpy(),
        by_cost=has_costs & (policy.objective == "cost"),
        lacks_costs=~has_costs & (policy.objective == "cost"),
        unit_cost=series.unit_cost.to_numpy(),
        price=price,
        holding_cost=series.holding_cost.to_numpy(),
        shortage_cost=series.shortage_cost.to_numpy(),
        source_holding_cost=ratio(series.holding_cost.fillna(0).to_numpy()[route.source], sharing * route.is_supplied),
    )


def prices_of(series: pd.DataFrame, prices: pd.DataFrame, as_of: date) -> Floats:
    """From `items`, or else the one in force."""
    past = prices[prices.date <= pd.Timestamp(as_of)].sort_values(["date", "price"])
    latest = past.drop_duplicates(KEYS, keep="last")[[*KEYS, "price"]].astype(dict.fromkeys(KEYS, "str"))
    return series.price.fillna(look_up(series, latest, "item_id").price).to_numpy()
