"""Where each series' history begins, and the history that a new item takes over from an old one."""

from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from typing import Self

import numpy as np
import pandas as pd

from restock.core.alerts import Alert
from restock.core.arrays import Flags, Floats, Ints
from restock.core.calendar import Calendar, as_days
from restock.core.errors import InputError
from restock.core.keys import KEYS, locate
from restock.core.records import Record
from restock.demand.history import Grid
from restock.demand.stockouts import silence_surprise

MOST_NEW, MOST_NEW_SHARE = 5, 0.05  # undated new items that a location may have at once
LONG_SILENCE = {"day": 28, "week": 8, "month": 6}
IMPROBABLE = np.log(100_000)  # high, since every series of a shop is put to the test
ESTABLISHED_SALES = 3  # periods with a sale in the year before a start date, and the first of them a quarter before it


@dataclass(frozen=True)
class Launches(Record):
    """A series starts on its `start_date`, else with its first sale, and never before its location's first sale."""

    period: Ints
    first_sale: Ints  # one that has had only returns is no new item: it starts with the first of them
    has_wrong_date: Flags  # its sales refute its `start_date`, which would take all history from it

    @classmethod
    def find(
        cls, demand: Floats, sold_earlier: Flags, first_return: Ints, series: pd.DataFrame, calendar: Calendar
    ) -> Self:
        sold, stated = demand > 0, as_days(series.start_date)
        first_sale = np.where(sold_earlier, 0, np.where(sold.any(axis=1), sold.argmax(axis=1), first_return))
        start = np.searchsorted(calendar.starts, stated)  # the first whole period
        dated, is_wrong = np.flatnonzero(~np.isnat(stated)), np.zeros(len(sold), bool)
        back = start[dated, None].clip(max=calendar.now) - np.arange(calendar.now)
        before = sold[dated] & (back > 0) & (back <= calendar.year)
        is_wrong[dated] = (before.sum(axis=1) >= ESTABLISHED_SALES) & (before & (back > calendar.year / 4)).any(axis=1)
        is_undated = np.isnat(stated) | is_wrong
        launch = np.where(is_undated, first_sale, start)
        launch = np.where(sold_earlier & is_undated, launch, _past_false_start(sold, launch, calendar))
        return cls(launch, first_sale, is_wrong)

    def settle(self, series: pd.DataFrame, location: Ints) -> tuple[Ints, list[Alert]]:
        """The whole shop's first periods. Wrong start dates are cleared in `series`."""
        message = "It sold for months before its start_date of {:%F}, so that date is not used; correct it in items."
        alerts = [
            Alert("warning", "wrong_start_date", message.format(row.start_date), row.item_id, row.location_id)
            for row in series[self.has_wrong_date].itertuples()
        ]
        series.loc[self.has_wrong_date, "start_date"] = pd.NaT
        return np.maximum(self.period, pd.Series(self.first_sale).groupby(location).transform("min").to_numpy()), alerts


def _past_false_start(sold: Flags, launch: Ints, calendar: Calendar) -> Ints:
    """A launch that is followed by a silence which the later sales make improbable was a sample or a wrong date."""
    later = sold & (np.arange(calendar.now) > launch[:, None])
    resumed, sales = later.argmax(axis=1), later.sum(axis=1)
    silence = resumed - launch - 1
    surprise = silence_surprise((sales - 1).clip(min=0), calendar.now - resumed, silence.clip(min=0))
    return np.where((silence >= LONG_SILENCE[calendar.frequency]) & (surprise > IMPROBABLE), resumed, launch)


def settle_unsold(
    demand: Grid, series: pd.DataFrame, location: Ints, has_traded: Flags, has_history: Flags, has_model: Flags
) -> list[Alert]:
    """Series without any history are new, unless a location has so many that they are the dead weight of a catalogue.

    Those become zero in the periods in which their location `has_traded`.
    """
    unsold = ~has_history & ~has_model & series.start_date.isna().to_numpy() & ~series.discontinued.to_numpy()
    unsold &= series.on_sale.to_numpy()
    established, count = np.bincount(location, has_history), np.bincount(location, unsold)
    is_dead = unsold & ((established > 0) & (count > np.maximum(MOST_NEW, MOST_NEW_SHARE * established)))[location]
    for rows, values in demand.edited() if is_dead.any() else []:
        values[is_dead[rows, None] & has_traded[location[rows]]] = 0
    alerts = []
    for place, items in series[is_dead].groupby("location_id").item_id:
        message = (
            f"{len(items):,} listed items, such as {items.iat[0]}, have never sold. They are too many to "
            "be new, so they are forecast as not selling; give those that are new a start_date in items."
        )
        alerts.append(Alert("info", "never_sold", message, "", str(place), len(items)))
    message = (
        "It has no sales yet, so its forecast is borrowed from similar items; "
        "if it is not new, give it a start_date or mark it discontinued in items."
    )
    new = series.loc[unsold & ~is_dead, KEYS]
    return alerts + [Alert("info", "never_sold", message, *key) for key in new.itertuples(index=False)]


def inherit(demand: Grid, decimals: Ints, series: pd.DataFrame) -> None:
    """Add to each item's demand that of the item which it replaces, oldest first."""
    heirs = series.loc[series.replaces != "", [*KEYS, "replaces"]]
    forebears = locate(series, heirs.assign(item_id=heirs.replaces))
    forebear_of = {heir: old for heir, old in zip(heirs.index, forebears, strict=True) if old >= 0}
    try:
        order = list(TopologicalSorter({heir: [old] for heir, old in forebear_of.items()}).static_order())
    except CycleError as error:
        circle = " replaces ".join(series.item_id.iloc[error.args[1][::-1]])
        raise InputError(f"items: {circle}; clear replaces on the oldest of these items") from None
    for heir in filter(forebear_of.__contains__, order):
        own, old = demand[[heir, forebear_of[heir]]]
        before_launch = np.logical_and.accumulate(np.isnan(own))
        demand[heir] = np.where(before_launch, old, own + np.nan_to_num(old))
        decimals[heir] = max(decimals[heir], decimals[forebear_of[heir]])
