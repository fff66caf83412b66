"""When an order is placed, when it arrives, and when the one after it does. The as-of date is day 0."""

from dataclasses import dataclass, replace
from datetime import date
from typing import Self

import numpy as np
import pandas as pd

from restock.config.settings import PolicySettings
from restock.core.arrays import Flags, Floats, Ints
from restock.core.calendar import WEEKDAYS
from restock.core.records import Record


@dataclass(frozen=True)
class Timing(Record):
    """Of an order on the supplier's first order day. Levels keep to this, so that they do not swing with the cycle."""

    lead_time: Ints
    lead_time_sd: Floats
    order_day: Ints
    arrival: Ints
    cover: Ints  # until the order after this one arrives
    has_order_days: Flags
    period: Ints  # the fewest days from one regular order to the next
    waits: Ints  # (series, 7): from each day of the coming week to an order day
    last_order: Floats  # the day of the latest regular order, if one is known
    due: Ints  # the day of the next

    @property
    def review(self) -> Ints:
        return self.cover - self.arrival

    @property
    def is_waiting(self) -> Flags:
        return self.due > self.order_day

    def next_order(self, day: Ints) -> Ints:
        """After a regular order on that day."""
        earliest = (day + self.period).clip(min=0)
        return earliest + self.waits[np.arange(len(day)), earliest % 7]

    def arrival_from(self, day: Ints) -> Ints:
        """Of the first regular order on or after that day."""
        earliest = self.due - (self.due - day).clip(max=0) // self.period * self.period
        return earliest + self.waits[np.arange(len(day)), earliest % 7] + self.lead_time

    def after_order(self, last_order: Floats) -> Self:
        due = self.next_order(np.nan_to_num(last_order).astype(np.int64))
        return replace(self, last_order=last_order, due=np.where(np.isnan(last_order), self.order_day, due))


def order_timing(series: pd.DataFrame, supplier: pd.DataFrame, policy: PolicySettings, as_of: date) -> Timing:
    """`supplier` holds each series' row of the suppliers table."""
    lead_time = _whole_days(series.lead_time_days.fillna(supplier.lead_time_days).fillna(policy.lead_time_days))
    working = series.lead_time_working_days.fillna(supplier.lead_time_working_days.where(series.lead_time_days.isna()))
    stated_review = series.review_days.fillna(supplier.review_days)
    review = _whole_days(stated_review.fillna(policy.review_days))

    codes, spellings = pd.factorize(supplier.order_days)
    named = np.array([[day[:3] in days for day in WEEKDAYS] for days in spellings], bool).reshape(-1, 7)
    waits = _days_until(np.roll(named, -as_of.weekday(), axis=1))
    order_day = waits[codes, 0]
    # Order days set the rhythm, unless the item or its supplier is ordered less often than weekly.
    rest = np.where((stated_review > 7) | (supplier.order_days == ""), review, 1)
    next_order_day = order_day + rest + waits[codes, (order_day + rest) % 7]
    arrival, next_arrival = (_arrival(day, lead_time, working, as_of) for day in (order_day, next_order_day))
    return Timing(
        lead_time=arrival - order_day,
        lead_time_sd=series.lead_time_sd_days.fillna(0).to_numpy(),
        order_day=order_day,
        arrival=arrival,
        cover=np.maximum(next_arrival, arrival + 1),  # orders of one weekend arrive together
        has_order_days=(supplier.order_days != "").to_numpy(),
        period=rest,
        waits=waits.astype(np.int8)[codes],
        last_order=np.full(len(series), np.nan),
        due=order_day,
    )


def _arrival(order_day: Ints, lead_time: Ints, working_days: pd.Series, as_of: date) -> Ints:
    """Monday is the first working day after an order on Friday, and after one at the weekend."""
    today = np.datetime64(as_of, "D")
    due = np.busday_offset(today + order_day, _whole_days(working_days.fillna(0)), roll="backward")
    return np.where(working_days.notna(), np.maximum((due - today).astype(np.int64), order_day), order_day + lead_time)


def _whole_days(days: pd.Series) -> Ints:
    return np.ceil(days.to_numpy(float)).astype(np.int64)


def _days_until(is_order_day: Flags) -> Ints:
    """For each day of a week, the days until an order day; zero throughout where there is none."""
    return np.stack([np.roll(is_order_day, -day, axis=1).argmax(axis=1) for day in range(7)], axis=1)
