"""Where each series' history begins, and the history that a new item takes over from an old one."""

from graphlib import CycleError, TopologicalSorter

import numpy as np
import pandas as pd

from restock.alerts import Alert
from restock.arrays import Flags, Floats, Ints
from restock.demand.periods import Calendar, as_days
from restock.demand.series import KEYS, locate
from restock.errors import InputError

MOST_NEW, MOST_NEW_SHARE = 5, 0.05  # undated new items that a location may have at once


def mask_before_launch(
    demand: Floats, sold_earlier: Flags, first_return: Ints, series: pd.DataFrame, location: Ints, calendar: Calendar
) -> None:
    """A series starts on its `start_date`, else with its first sale, and never before its location's first sale.

    One that has had only returns is no new item: it starts with the first of them.
    """
    sold = demand > 0
    first_sale = np.where(sold_earlier, 0, np.where(sold.any(axis=1), sold.argmax(axis=1), first_return))
    location_opened = pd.Series(first_sale).groupby(location).transform("min").to_numpy()
    stated = as_days(series.start_date)
    first_whole_period = np.searchsorted(calendar.starts, stated)
    launch = np.where(np.isnat(stated), first_sale, np.maximum(first_whole_period, location_opened))
    demand[np.arange(calendar.now) < launch[:, None]] = np.nan


def settle_unsold(demand: Floats, series: pd.DataFrame, location: Ints) -> list[Alert]:
    """Series without any history are new, unless a location has so many that they are the dead weight of a catalogue.

    Those become zero for as long as the location has traded.
    """
    is_known = ~np.isnan(demand)
    has_history = is_known.any(axis=1)
    unsold = ~has_history & series.start_date.isna().to_numpy() & ~series.discontinued.to_numpy()
    established, count = np.bincount(location, has_history), np.bincount(location, unsold)
    is_crowded = (established > 0) & (count > np.maximum(MOST_NEW, MOST_NEW_SHARE * established))
    alerts = []
    for place in np.flatnonzero(is_crowded):
        rows = np.flatnonzero(unsold & (location == place))
        demand[np.ix_(rows, is_known[location == place].any(axis=0))] = 0
        message = (
            f"{len(rows):,} listed items, such as {series.item_id.iat[rows[0]]}, have never sold. They are too many to "
            "be new, so they are forecast as not selling; give those that are new a start_date in items."
        )
        alerts.append(Alert("info", "never_sold", message, "", series.location_id.iat[rows[0]], len(rows)))
    message = (
        "It has no sales yet, so its forecast is borrowed from similar items; "
        "if it is not new, give it a start_date or mark it discontinued in items."
    )
    new = series.loc[unsold & ~is_crowded[location], KEYS]
    return alerts + [Alert("info", "never_sold", message, *key) for key in new.itertuples(index=False)]


def inherit(demand: Floats, decimals: Ints, series: pd.DataFrame) -> None:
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
        own, old = demand[heir], demand[forebear_of[heir]]
        before_launch = np.logical_and.accumulate(np.isnan(own))
        demand[heir] = np.where(before_launch, old, own + np.nan_to_num(old))
        decimals[heir] = max(decimals[heir], decimals[forebear_of[heir]])
