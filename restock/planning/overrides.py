"""A buyer's overrides: limits on the stock, and factors on the demand."""

from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np
import pandas as pd

from restock.core.alerts import Alert
from restock.core.arrays import Flags, Floats, Ints
from restock.core.grids import ratio, running_total
from restock.core.keys import spread
from restock.core.limits import MAX_DAYS_AHEAD
from restock.core.records import Entries, Record, Texts
from restock.forecasting.interface import Distribution, Forecast, Precedent
from restock.planning.timing import Timing

FOR_EVER = 10 * MAX_DAYS_AHEAD
VALUES = ["demand_factor", "min_stock", "max_stock"]


@dataclass(frozen=True)
class Factors(Entries):
    """On the demand from day `start` to before day `end`. A series' later entry wins over an earlier one."""

    start: Ints
    end: Ints
    factor: Floats


@dataclass(frozen=True)
class Overrides(Record):
    """Those that bear on today's order; NaN where there is none."""

    demand_factor: Floats
    demand_factor_reason: Texts
    min_stock: Floats
    min_stock_reason: Texts
    max_stock: Floats
    max_stock_reason: Texts
    factors: Factors
    kept_below: Floats  # of an echelon's stock, what lies in the stores, where a warehouse's maximum does not count it

    def room(self, stock: Floats) -> Floats:
        """Under the maximum."""
        return self.max_stock - stock + stock.clip(0, self.kept_below)


def place_overrides(series: pd.DataFrame, timing: Timing, overrides: pd.DataFrame, as_of: date) -> Overrides:
    """Where overrides meet, an item's wins over a category's, and that over a supplier's; then the one for the
    location over the general one, and then the one that starts later.
    """
    lines, rows = _reach(series, overrides)
    placed = overrides.iloc[lines]
    today = pd.Timestamp(as_of)
    placed = placed[[*VALUES, "reason"]].assign(
        row=rows,
        is_own=placed.item_id != "",
        is_for_category=(placed.item_id == "") & (placed.category != ""),
        is_local=placed.location_id != "",
        start=(placed.start_date - today).dt.days.fillna(-np.inf),
        end=(placed.end_date - today).dt.days.fillna(np.inf) + 1,
    )
    weakest_first = ["is_own", "is_for_category", "is_local", "start", "end", *VALUES, "reason"]
    placed = placed.sort_values(weakest_first, ascending=[name != "end" for name in weakest_first])
    arrival, cover = timing.arrival[placed.row], timing.cover[placed.row]
    winners: dict[str, Any] = {}
    for name in VALUES:
        # Today's order can do nothing about a limit that ends before it arrives.
        applies = placed[name].notna() & (placed.start < cover) & (placed.end > (name != "demand_factor") * arrival)
        winner = placed[applies].drop_duplicates("row", keep="last").set_index("row").reindex(range(len(series)))
        winners |= {name: winner[name].to_numpy(), f"{name}_reason": winner.reason.fillna("").array}
    ahead = placed[placed.demand_factor.notna() & (placed.end > 0)].sort_values("row", kind="stable")
    start, end = ahead[["start", "end"]].clip(0, FOR_EVER).to_numpy(np.int64).T
    factors = Factors(ahead.row.to_numpy(), start, end, ahead.demand_factor.to_numpy())
    return Overrides(**winners, factors=factors, kept_below=np.broadcast_to(0.0, len(series)))


def _reach(series: pd.DataFrame, overrides: pd.DataFrame) -> tuple[Ints, Ints]:
    """Pairs of an override and a series. One that names no item holds for the series that match all that it names."""
    lines, rows = ([part] for part in spread(series, overrides))
    general = overrides[["category", "supplier_id", "location_id"]].reset_index(drop=True)
    general = general[(overrides.item_id == "").to_numpy()]
    for _, alike in general.groupby([general[name] != "" for name in general]):
        keys = [name for name in alike if alike[name].iat[0]]
        pairs = alike[keys].assign(line=alike.index).merge(series[keys].assign(row=np.arange(len(series))))
        lines, rows = [*lines, pairs.line.to_numpy()], [*rows, pairs.row.to_numpy()]
    return np.concatenate(lines), np.concatenate(rows)


def override_alerts(series: pd.DataFrame, overrides: pd.DataFrame) -> list[Alert]:
    general = overrides[overrides.item_id == ""]
    return [
        Alert("warning", "unmatched_override", f"overrides: no item has the {name} {value!r}; spell it as in items")
        for name in ("category", "supplier_id")
        for value in general[name][(general[name] != "") & ~general[name].isin(series[name].unique())].unique()
    ]


@dataclass(frozen=True)
class Overridden:
    """A forecast whose windows are scaled by the mean demand factor of their days."""

    forecast: Forecast
    factors: Factors
    decimals: Ints

    def total(self, start: Ints, end: Ints, rows: Ints) -> Distribution:
        demand = self.forecast.total(start, end, rows)
        return _Scaled(demand, mean_factor(self.factors, start, end, rows), self.decimals[rows] == 0)

    def expected(self, start: Ints, end: Ints, rows: Ints) -> Floats:
        return self.forecast.expected(start, end, rows) * mean_factor(self.factors, start, end, rows)

    def precedent(self, days: Ints, rows: Ints) -> Precedent:
        precedent, factor = self.forecast.precedent(days, rows), mean_factor(self.factors, 0 * days, days, rows)
        return Precedent(precedent.most_sold, precedent.uplift * np.maximum(factor, 1))


def mean_factor(factors: Factors, start: Ints, end: Ints, rows: Ints) -> Floats:
    overridden, slot = np.unique(factors.row, return_inverse=True)
    daily = np.ones((len(overridden), int(end.max(initial=0))))
    for position, first, after, value in zip(slot, factors.start, factors.end, factors.factor, strict=True):
        daily[position, first:after] = value
    totals, mine, factor = running_total(daily), np.isin(rows, overridden), np.ones(len(rows))
    own, start, end = np.searchsorted(overridden, rows[mine]), start[mine], end[mine]
    factor[mine] = ratio(totals[own, end] - totals[own, start], end - start, otherwise=1)
    return factor


@dataclass(frozen=True)
class _Scaled:
    demand: Distribution
    factor: Floats
    is_whole: Flags

    @property
    def mean(self) -> Floats:
        return self.demand.mean * self.factor

    @property
    def variance(self) -> Floats:
        return self.demand.variance * self.factor**2

    @property
    def extrapolated(self) -> Flags:
        return self.demand.extrapolated

    def quantile(self, levels: Floats) -> Floats:
        scaled = self.demand.quantile(levels) * self.factor[:, None]
        scaled[self.is_whole] = np.floor(scaled[self.is_whole] + 0.5)
        return scaled
