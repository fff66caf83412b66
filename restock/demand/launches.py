"""Where each series' history begins, and the history that a new item takes over from an old one."""

from graphlib import CycleError, TopologicalSorter

import numpy as np
import pandas as pd

from restock.alerts import Alert
from restock.arrays import Flags, Floats, Ints
from restock.demand.periods import Calendar, as_days
from restock.demand.series import KEYS, locate
from restock.errors import InputError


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


def unsold_alerts(demand: Floats, series: pd.DataFrame) -> list[Alert]:
    new = series[np.isnan(demand).all(axis=1) & ~series.discontinued]
    message = (
        "It has no sales yet, so its forecast is borrowed from similar items; "
        "if it is not new, give it a start_date or mark it discontinued in items."
    )
    return [Alert("info", "never_sold", message, *key) for key in new[KEYS].itertuples(index=False)]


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
