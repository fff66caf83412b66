"""The tables that a backtest gives."""

from dataclasses import dataclass, field
from datetime import date

import numpy as np
import pandas as pd
from scipy.special import logit

from restock.core.arrays import Flags, Floats
from restock.evaluation.backtest.policies import MIN_MAX, POLICIES, RESTOCK
from restock.planning.costs import DAYS_A_YEAR
from restock.planning.terms import Terms

FILL_RATES = (0.8, 0.9, 0.95, 0.98, 0.99)
SAVINGS = {"stock_saved": "mean_stock", "value_saved": "stock_value"}
ALL, WITH_MIN_MAX = "all", "with min/max"


@dataclass(frozen=True)
class Backtest:
    first_day: date
    last_day: date
    series: int  # that were replayed
    eligible_series: int  # that sold in the year before the first day
    forecast_dates: list[date]
    assumptions: list[str]
    accuracy: pd.DataFrame  # method, horizon, quantile, pinball_loss, coverage, below, at_or_below, observations
    rules: pd.DataFrame  # segment, rule and the outcomes, for the shop as it is configured
    curve: pd.DataFrame  # segment, rule, setting and the outcomes
    equal_service: pd.DataFrame  # segment, fill_rate, rule, mean_stock, stock_value, and restock's saving on both
    plans: pd.DataFrame = field(default_factory=pd.DataFrame)  # date, days, and the planned and the replayed spend


def outcomes(tallies: dict[str, Floats], terms: Terms, has_min_max: Flags) -> pd.DataFrame:
    """Each policy's service, stock and money. The shop's own rule is compared only on the series that have one."""
    segments = [_outcomes_of(tallies, terms, np.ones(len(terms), bool)).assign(segment=ALL)]
    if not has_min_max.all():
        segments[0] = segments[0][POLICIES.rule != MIN_MAX]
        if has_min_max.any():
            segments.append(_outcomes_of(tallies, terms, has_min_max).assign(segment=WITH_MIN_MAX))
    table = pd.concat(segments, ignore_index=True)
    return table[["segment", *table.columns.drop("segment")]]


def _outcomes_of(tallies: dict[str, Floats], terms: Terms, kept: Flags) -> pd.DataFrame:
    def total(values: Floats, weight: Floats | float = 1.0) -> pd.Series:
        """Over the series whose weight is known."""
        return pd.DataFrame((values * weight)[:, kept]).sum(axis=1, min_count=1)

    stock = tallies["stock_days"] / np.maximum(tallies["days"], 1)
    has_costs = np.where(np.isnan(terms.objective.holding_cost + terms.objective.shortage_cost), np.nan, 1)
    costs = {
        "holding_cost": total(tallies["stock_days"], has_costs * terms.objective.holding_cost / DAYS_A_YEAR),
        "shortage_cost": total(tallies["short"], has_costs * terms.objective.shortage_cost),
        "waste_cost": total(tallies["waste"], has_costs * np.nan_to_num(terms.objective.unit_cost)),
    }
    return POLICIES.assign(
        series=kept.sum(),
        fill_rate=1 - total(tallies["short"]) / total(tallies["demand"]),
        cycle_service=1 - total(tallies["cycles_short"]) / total(tallies["cycles"]),
        mean_stock=total(stock),
        units_short=total(tallies["short"]),
        units_wasted=total(tallies["waste"]),
        orders=total(tallies["orders"]).astype(np.int64),
        stock_value=total(stock, terms.objective.unit_cost),
        sales_missed=total(tallies["short"], terms.objective.price),
        **costs,
        total_cost=sum(costs.values()),
    )


def at_equal_service(table: pd.DataFrame) -> pd.DataFrame:
    """The stock that each rule needs for the same fill rates, among them restock's and that of the shop's own rule."""
    parts = []
    for segment, policies in table.groupby("segment"):
        own = policies.loc[policies.rule == MIN_MAX, ["rule", "fill_rate", "mean_stock", "stock_value"]]
        configured = policies[policies.rule.isin([RESTOCK, MIN_MAX]) & policies.setting.isna()]
        rates = np.unique([*FILL_RATES, *configured.fill_rate.dropna()])
        curves = policies[policies.setting.notna()].groupby("rule", sort=False)
        needs = pd.concat(
            [*(_read_curve(curve, rates).assign(rule=rule) for rule, curve in curves), own], ignore_index=True
        )
        ours = needs[needs.rule == RESTOCK].set_index("fill_rate")
        for name, stock in SAVINGS.items():
            theirs = needs[stock].where((needs.rule != RESTOCK) & (needs[stock] > 0))
            needs[name] = 1 - needs.fill_rate.map(ours[stock]) / theirs
        parts.append(needs.assign(segment=segment).sort_values("fill_rate", kind="stable"))
    columns = ["segment", "fill_rate", "rule", *SAVINGS.values(), *SAVINGS]
    return pd.concat(parts, ignore_index=True)[columns]


def _read_curve(curve: pd.DataFrame, rates: Floats) -> pd.DataFrame:
    """NaN for a fill rate outside the curve. Against the log-odds of the fill rate, log stock is nearly straight."""
    curve = curve[curve.fill_rate > curve.fill_rate.cummax().shift(fill_value=0)]
    table = pd.DataFrame({"fill_rate": rates, "mean_stock": np.nan, "stock_value": np.nan})
    if len(curve):
        odds, wanted = (logit(np.minimum(share, 0.9999)) for share in (curve.fill_rate.to_numpy(), rates))
        for name in ("mean_stock", "stock_value"):
            least = curve[name][::-1].cummin()[::-1]  # a setting that serves more with less stock will do as well
            table[name] = np.expm1(np.interp(wanted, odds, np.log1p(least), left=np.nan, right=np.nan))
    return table
