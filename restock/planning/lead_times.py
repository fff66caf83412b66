"""Each supplier's real lead time, from its deliveries."""

from dataclasses import dataclass, replace
from datetime import date

import numpy as np
import pandas as pd

from restock.core.arrays import Flags, Floats
from restock.core.keys import locate
from restock.core.limits import MAX_DAYS_AHEAD
from restock.core.records import Record
from restock.planning.timing import Timing

RECENT_DAYS, FEWEST_ORDERS = 730, 3
CLEARLY = 2  # standard errors
TIMES_THE_USUAL, DAYS_OF_GRACE = 2, 14  # no order counts as slower than that, since years get mistyped


@dataclass(frozen=True)
class Deliveries(Record):
    """Of each series' supplier; NaN where too few are on record."""

    lead_time: Floats
    days_late: Floats  # on average, against the stated lead time; NaN where none is stated
    added_days: Floats  # to the lead time that would count otherwise
    is_used: Flags


def with_real_lead_times(
    timing: Timing, series: pd.DataFrame, supplier: pd.DataFrame, receipts: pd.DataFrame, as_of: date
) -> tuple[Timing, Deliveries]:
    """They count where no lead time is stated, and where deliveries clearly take longer than the stated one."""
    days = (receipts.date - receipts.order_date).dt.days
    age = (pd.Timestamp(as_of) - receipts.date).dt.days
    receipts = receipts.assign(days=days)[(days >= 0) & age.between(0, RECENT_DAYS) & (receipts.quantity > 0)]
    if receipts.empty:
        return timing, replace(Deliveries.unknown(len(series)), added_days=np.zeros(len(series)))
    stated = _stated(series).fillna(_stated(supplier)).to_numpy()
    buys = (series.source_location_id == "").to_numpy()
    rows = locate(series, receipts)
    rows[~buys[rows]] = -1
    lines = receipts.assign(row=rows, supplier_id=series.supplier_id.array[rows], late=receipts.days - stated[rows])
    taken, late = (
        _summary(lines[rows >= 0], name).reindex(series.supplier_id.where(buys)) for name in ("days", "late")
    )
    mean, delay = taken["mean"].to_numpy(), np.where(np.isnan(stated), np.nan, late["mean"])
    is_late = (delay >= 1) & (delay > CLEARLY * late.error.to_numpy())
    is_used = is_late | (np.isnan(stated) & ~np.isnan(mean))
    real = np.rint(np.select([is_late, is_used], [timing.lead_time + delay, mean], timing.lead_time))
    change = real.clip(max=MAX_DAYS_AHEAD).astype(np.int64) - timing.lead_time
    spread = np.where(is_used & series.lead_time_sd_days.isna(), np.where(is_late, late.sd, taken.sd), np.nan)
    moved = {name: getattr(timing, name) + change for name in ("lead_time", "arrival", "cover")}
    timing = replace(timing, **moved, lead_time_sd=np.where(np.isnan(spread), timing.lead_time_sd, spread.round(1)))
    return timing, Deliveries(mean.round(1), delay.round(1) + 0.0, change * 1.0, is_used)


def _stated(terms: pd.DataFrame) -> pd.Series:
    return (terms.lead_time_working_days * 7 / 5).fillna(terms.lead_time_days)


def _summary(lines: pd.DataFrame, figure: str) -> pd.DataFrame:
    """By supplier. An order counts once, with the mean of its lines; a line's parts count by their quantity."""
    lines = lines.dropna(subset=figure).assign(weighted=lambda own: own[figure] * own.quantity)
    parts = lines.groupby(["supplier_id", "order_date", "row"])[["weighted", "quantity"]].sum()
    orders = (parts.weighted / parts.quantity).groupby(["supplier_id", "order_date"]).mean().droplevel("order_date")
    usual = orders.groupby("supplier_id").transform("median").clip(lower=0)
    groups = orders.clip(upper=(TIMES_THE_USUAL * usual + DAYS_OF_GRACE).to_numpy()).groupby("supplier_id")
    summary = pd.DataFrame({"mean": groups.mean(), "sd": groups.std(), "error": groups.sem()})
    return summary[groups.size() >= FEWEST_ORDERS]
