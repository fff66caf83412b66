"""The history that a new series borrows from its *model*: the series that it is `like`.

The model's past is grafted onto the periods before the launch, scaled to what the new series has sold so far. So it
starts with a rate and a season, and its own sales take over as they come.
"""

from collections.abc import Iterator
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter

import numpy as np
import pandas as pd

from restock.core.alerts import Alert
from restock.core.arrays import Flags, Floats, Ints
from restock.core.errors import InputError
from restock.core.grids import ratio, slices
from restock.core.keys import locate
from restock.demand.history import Grafts, Grid, History
from restock.demand.series import partition_size

YEARS_TO_OUTGROW = 2  # a series that has seen each season twice needs no other's
PRIOR_SALES = 3  # the weight of the buyer's guess, as a count of sales: it is often out by half
NOISE_A_PERIOD = 0.5  # the relative variance of a period at a launch, however much is sold
NO_MODEL = -1


def find_models(series: pd.DataFrame, demand: Grid) -> tuple[Ints, list[Alert]]:
    """Each series' model: the like item here or this item at the like location, whichever has the longer history."""
    if not ((series.like != "") | (series.like_location != "")).any():
        return np.full(len(series), NO_MODEL), []
    length = demand.per_series(lambda values: (values >= 0).sum(axis=1))
    # What an established location has never sold, it does not sell, whatever its model does.
    is_ranged = (length > 0) | series.at_new_location | series.start_date.notna() | (series.like != "")
    has_item, has_place = (
        (flags & series.on_sale).to_numpy() for flags in (series.like != "", (series.like_location != "") & is_ranged)
    )

    def find(item: pd.Series, place: pd.Series, wanted: Flags) -> Ints:
        return np.where(wanted, locate(series, pd.DataFrame({"item_id": item, "location_id": place})), NO_MODEL)

    by_item = find(series.like, series.location_id, has_item)
    by_place = find(series.item_id, series.like_location, has_place)
    by_both = find(series.like, series.like_location, has_item & has_place)
    length = np.r_[length, -1]
    model = np.where(length[by_place] > length[by_item], by_place, by_item)
    model = np.where(model == NO_MODEL, by_both, model)
    message = "It is like {}, which is not sold {}, so it borrows nothing from that; correct like in items."
    lost = series[has_item & (model == NO_MODEL)]
    is_elsewhere = lost.like.isin(series.item_id.unique())
    keys = lost.assign(location_id=lost.location_id.where(is_elsewhere, ""))[["like", "item_id", "location_id"]]
    return model, [
        Alert("warning", "unknown_like", message.format(like, "here" if place else "anywhere"), item, place)
        for like, item, place in keys.drop_duplicates().itertuples(index=False)
    ]


def graft(history: History, model: Ints) -> History:
    """Models come before those that are like them, so that a chain hands on what it has borrowed."""
    if (model == NO_MODEL).all():
        return history
    grafts = Grafts.blank(model != NO_MODEL, history.calendar.now)
    history = replace(history, grafts=grafts)
    for generation in _generations(model, history.series):
        parts = [generation[part] for part in slices(len(generation), partition_size(history.calendar))]
        sold, expected, periods = np.hstack([_overlap(history, rows, model[rows]) for rows in parts])
        # A location's size shows in all its items together long before it does in any one.
        place = history.location[generation]
        is_by_place = place != history.location[model[generation]]
        together = (np.bincount(place, each * is_by_place).astype(float) for each in (sold, expected, periods))
        prior = np.where(is_by_place, _scale(*together, prior=1.0)[place], 1)
        scale = _scale(sold, expected, periods, prior=prior)
        for rows in parts:
            _graft_rows(history, rows, model[rows], scale[np.searchsorted(generation, rows)])
    return history


def _generations(model: Ints, series: pd.DataFrame) -> Iterator[Ints]:
    order = TopologicalSorter({row: [int(model[row])] for row in np.flatnonzero(model != NO_MODEL).tolist()})
    try:
        order.prepare()
    except CycleError as error:
        circle = " is like ".join(series.item_id.iloc[error.args[1][::-1]])
        raise InputError(f"items: {circle}; clear like on the oldest of these items") from None
    order.done(*order.get_ready())  # those that are like no other
    while ready := order.get_ready():
        yield np.sort(ready)
        order.done(*ready)


def _overlap(history: History, rows: Ints, models: Ints) -> Floats:
    """What each series sold, what its model sold, and in how many periods, of those that are known for both."""
    own, theirs = history.own(rows), _lent(history, rows, models)
    # After its last sale a model may have gone off sale, and any ratio to it would be huge.
    is_shared = (own >= 0) & (theirs >= 0) & _until_last_sale(theirs)
    return np.array([own.sum(axis=1, where=is_shared), theirs.sum(axis=1, where=is_shared), is_shared.sum(axis=1)])


def _scale(sold: Floats, expected: Floats, periods: Floats, *, prior: Floats | float) -> Floats:
    """Sold over expected, drawn toward the prior. Many units in few periods count for less than their number."""
    worth = 1 / (1 + NOISE_A_PERIOD * ratio(expected * prior, periods))
    return prior * (PRIOR_SALES + worth * sold) / (PRIOR_SALES + worth * expected * prior)


def _lent(history: History, rows: Ints, models: Ints) -> Floats:
    """The models' demand, less what says nothing of these series: their own promotions, and their end."""
    demand, now = history.capped(models), history.calendar.now
    for own, theirs in zip(*(history.offers.take(each).promoted() for each in (rows, models)), strict=True):
        demand[theirs[:, :now] > own[:, :now]] = np.nan
    demand[history.series.discontinued.to_numpy()[models, None] & ~_until_last_sale(demand)] = np.nan
    return demand


def _until_last_sale(demand: Floats) -> Flags:
    return np.logical_or.accumulate(demand[:, ::-1] > 0, axis=1)[:, ::-1]


def _graft_rows(history: History, rows: Ints, models: Ints, scale: Floats) -> None:
    calendar, lent = history.calendar, _lent(history, rows, models)
    before_launch = np.logical_and.accumulate(np.isnan(history.demand[rows]), axis=1)
    is_young = (~before_launch).sum(axis=1) < YEARS_TO_OUTGROW * calendar.year
    is_lent = before_launch & (lent >= 0) & is_young[:, None]
    has_graft = is_lent.any(axis=1)
    history.decimals[rows] = np.maximum(history.decimals[rows], history.decimals[models] * has_graft)
    # Rounding the running total keeps whole units whole, and loses none of a slow seller's rate.
    unit = 10.0 ** -history.decimals[rows, None]
    total = np.round(np.where(is_lent, lent * scale[:, None], 0)[:, ::-1].cumsum(axis=1) / unit)
    values = np.diff(total, axis=1, prepend=0)[:, ::-1] * unit
    history.grafts.put(rows, before_launch.sum(axis=1) * has_graft, np.where(is_lent, values, np.nan))
