"""Forecasts whose distributions are known exactly, and a short way from tables to recommendations."""

from dataclasses import dataclass, replace
from datetime import date

import numpy as np
import pandas as pd
from scipy import stats

from restock.config.settings import PolicySettings
from restock.core.records import Dated
from restock.demand.series import list_series
from restock.forecasting.interface import Precedent
from restock.planning.cycle import follow_cycles
from restock.planning.decision import decide
from restock.planning.purchases import limit_alerts, minimum_alerts, purchase_orders
from restock.planning.reasons import order_alerts
from restock.planning.requirements import work_out_requirements
from restock.planning.stock import Stock, count_stock
from restock.planning.terms import cost_alerts, resolve_terms
from restock.results.publishing import recommendation_rows
from restock.sources.frames import from_frames

MONDAY = date(2024, 6, 3)


def day(offset):
    return pd.Timestamp(MONDAY) + pd.Timedelta(days=offset)


@dataclass
class Known:
    mean: np.ndarray
    variance: np.ndarray
    family: str

    @property
    def extrapolated(self):
        return np.zeros(len(self.mean), bool)

    def quantile(self, levels):
        levels = np.broadcast_to(levels, (len(self.mean), np.shape(levels)[-1]))
        values = np.zeros(levels.shape)
        for mean in np.unique(self.mean[self.mean > 0]):
            alike = self.mean == mean
            values[alike] = self._quantiles(mean, self.variance[alike][0], levels[alike])
        return values

    def _quantiles(self, mean, variance, levels):
        if variance == 0:
            return mean
        if self.family == "gamma":
            return stats.gamma.ppf(levels, mean**2 / variance, scale=variance / mean)
        units = np.arange(int(mean + 12 * variance**0.5 + 20))
        if variance <= mean * (1 + 1e-9):
            return np.searchsorted(stats.poisson.cdf(units, mean), levels)
        return np.searchsorted(stats.nbinom.cdf(units, mean**2 / (variance - mean), mean / variance), levels)


@dataclass
class Steady:
    """Demand at a daily `rate`: Poisson by default, with `noise` as a day's variance over its mean.

    `doubt` is the squared coefficient of variation of the rate itself, which all days share.
    """

    rate: object
    noise: float = 1.0
    doubt: float = 0.0
    family: str = "count"

    def precedent(self, days, rows):
        return Precedent(self.total(0 * days, days, rows).quantile([0.999])[:, 0] * 1.0, np.ones(len(days)))

    def expected(self, start, end, rows):
        return self.total(start, end, rows).mean

    def total(self, start, end, rows):
        rate = self.rate if np.isscalar(self.rate) else np.asarray(self.rate)[rows]
        mean = rate * (end - start).astype(float)
        return Known(mean, self.noise * mean + self.doubt * mean**2, self.family)


def basis_for(tables, as_of=MONDAY, decimals=0, last_run=None, frequency="day", **policy):
    """Tables are DataFrames or what makes one. Sales and open orders may be left out; None is an absent table."""
    tables = {"open_orders": [], **tables}
    frames = {name: pd.DataFrame(rows) for name, rows in tables.items() if rows is not None}
    if "sales" not in frames:
        listed = frames.get("inventory", frames.get("items"))
        frames["sales"] = listed.filter(["item_id", "location_id"]).assign(date=day(-30), quantity=1)
    inputs = from_frames(frames, as_of=as_of)
    series = list_series(inputs)
    settings = PolicySettings(**{"lead_time_days": 7, **policy})
    terms = resolve_terms(series, np.broadcast_to(decimals, len(series)), inputs, settings, as_of, frequency)
    selling = np.ones(len(series), bool)
    stock, alerts = count_stock(series, selling, terms, inputs, ~selling)
    inputs = replace(inputs, last_run=last_run)
    return follow_cycles(terms, stock, series, selling, inputs), stock, cost_alerts(terms, selling) + alerts


def terms_for(tables, **options):
    return basis_for(tables, **options)[0]


def decision_for(forecast, terms, stock):
    return decide(work_out_requirements(forecast, terms, stock), terms, stock)


def recommend_all(forecast, tables, **options):
    terms, stock, alerts = basis_for(tables, **options)
    decision = decision_for(forecast, terms, stock)
    alerts += order_alerts(decision) + limit_alerts(decision)
    return recommendation_rows(decision), alerts + minimum_alerts(purchase_orders(decision))


def order_from(forecast, terms, on_hand, due):
    """The orders of whole-unit series with other stock. `due` gives each series' open order for a day."""
    rows, days = np.tile(np.arange(len(terms)), len(due)), np.repeat(list(due), len(terms))
    receipts = Dated.added_up(rows, days, np.concatenate(list(due.values())))
    return decision_for(forecast, terms, Stock.of(on_hand * 1.0, receipts.where(receipts.quantity > 0))).quantity


def recommend_one(forecast, on_hand=0, item=None, due=(), stock=None, override=None, supplier=None, **policy):
    """One item's recommendation, with its alerts as `.alerts`. `due` holds pairs of a day and a quantity."""
    tables = {
        "items": [{"item_id": "A", "supplier_id": "S", **(item or {})}],
        "inventory": None if on_hand is None else [{"item_id": "A", "on_hand": on_hand, **(stock or {})}],
        "open_orders": [{"item_id": "A", "quantity": n, "due_date": None if at is None else day(at)} for at, n in due],
        "overrides": [
            {"item_id": "A", **line} for line in ([override] if isinstance(override, dict) else override or [])
        ],
        "suppliers": [{"supplier_id": "S", **(supplier or {})}],
    }
    rows, alerts = recommend_all(forecast, tables, **policy)
    return pd.Series({**rows.iloc[0], "alerts": alerts})
