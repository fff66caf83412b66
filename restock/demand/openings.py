"""New locations: the series that they start with, and the days on which they do not sell yet."""

import numpy as np
import pandas as pd

from restock.core.alerts import Alert
from restock.core.arrays import Flags, Floats
from restock.core.calendar import Calendar, weekday_of
from restock.core.keys import KEYS
from restock.sources.inputs import Inputs
from restock.sources.sales import Sales

# So long after it opens, an item that a location has not sold may yet sell there. Later it is taken not to stock it.
NEW_FOR = pd.Timedelta(days=91)
WEEKS_TO_TELL_CLOSED = 4  # more than any holiday shuts


def new_locations(inputs: Inputs) -> pd.DataFrame:
    """The `like` and `start_date` of the listed locations that have sold for under a quarter, or not at all.

    One without a date started with its first sale.
    """
    listed = inputs.locations.set_index("location_id")[["like", "start_date"]]
    if not len(days := inputs.sales.days):
        return listed[:0]
    lately = pd.Timestamp(days[-1]) - NEW_FOR
    listed = listed[(listed.start_date > lately) | (listed.start_date.isna() & (listed.like != ""))]
    first_sale = _first_sales(inputs.sales, listed.index)
    listed = listed.assign(start_date=listed.start_date.fillna(first_sale))
    return listed[~(first_sale < listed.start_date - NEW_FOR) & ~(listed.start_date <= lately)]


def _first_sales(sales: Sales, places: pd.Index) -> pd.Series:
    keys = sales.keys[sales.keys.location_id.isin(places)]
    place, first = places.get_indexer(keys.location_id), np.full(len(places), np.datetime64("NaT", "D"))
    for lines in sales.lines(keys) if len(keys) else []:
        sold = lines.where(lines.quantity > 0)
        np.fmin.at(first, place[sold.series], sold.day)
    return pd.Series(first.astype("datetime64[s]"), places)


def with_usual_models(new: pd.DataFrame, series: pd.DataFrame, inputs: Inputs) -> pd.DataFrame:
    """A new store with neither items nor a `like` is like the store whose range is of the middle size."""
    is_bare = (new.like == "") & ~new.index.isin([*series.location_id.unique(), *inputs.locations.supplied_from])
    ranges = inputs.sales.keys.groupby("location_id").size().drop(new.index, errors="ignore")
    if ranges.empty:
        return new
    return new.assign(like=new.like.mask(is_bare, ranges.sort_values(kind="stable").index[(len(ranges) - 1) // 2]))


def with_assortments(series: pd.DataFrame, new: pd.DataFrame) -> pd.DataFrame:
    """Each new location gains the items of the one that it is like, which may itself be new."""
    models = new.like[new.like != ""].rename_axis("new").rename("location_id").reset_index()
    gained = series
    while len(models) and len(gained := gained.merge(models)):  # it ends, as a circle of likes is refused
        gained = gained.assign(location_id=gained.new)[KEYS]
        series = pd.concat([series, gained]).drop_duplicates()
    return series


def with_openings(series: pd.DataFrame, locations: pd.DataFrame, new: pd.DataFrame) -> pd.DataFrame:
    """Adds `like_location` and `at_new_location`. No series starts before its new location."""
    like = new.like.combine_first(locations.set_index("location_id").like).reindex(series.location_id, fill_value="")
    opens = new.start_date.reindex(series.location_id).to_numpy()
    return series.assign(
        like_location=like.array,
        at_new_location=series.location_id.isin(new.index),
        start_date=np.fmax(series.start_date.to_numpy(), opens),
    )


def opening_alerts(series: pd.DataFrame, locations: pd.DataFrame, calendar: Calendar) -> list[Alert]:
    places = series.location_id.unique()
    is_unknown = (locations.like != "") & ~locations.like.isin(places)
    message = "The location {} is like {}, which has no items, so it borrows nothing; correct like in locations."
    alerts = [
        Alert("warning", "unknown_like", message.format(row.location_id, row.like), "", row.location_id)
        for row in locations[is_unknown].itertuples()
    ]
    is_old = locations.location_id.isin(series.location_id[~series.at_new_location].unique())
    message = "{} sold for months before its start_date of {:%F}, so that date is not used; correct it in locations."
    return alerts + [
        Alert("warning", "wrong_start_date", message.format(row.location_id, row.start_date), "", row.location_id)
        for row in locations[is_old & (locations.start_date >= calendar.as_of)].itertuples()
    ]


def borrow_closed_weekdays(
    opening: Floats, has_sold: Flags, series: pd.DataFrame, locations: pd.Index, calendar: Calendar
) -> None:
    """A new location is shut on the weekdays on which its model is, until it `has_sold` on one."""
    if calendar.frequency != "day":
        return
    pairs = series.loc[series.at_new_location, ["location_id", "like_location"]].drop_duplicates()
    places, models = (locations.get_indexer(pairs[name]) for name in pairs)
    places, models, weekdays = places[models >= 0], models[models >= 0], weekday_of(calendar.starts)
    for days in (np.flatnonzero(weekdays == weekday) for weekday in range(7)):
        is_untried = ~has_sold[np.ix_(places, days[days < calendar.now])].any(axis=1)
        for _ in places:  # a chain is no longer than this
            is_shut = is_untried & ~opening[np.ix_(models, days[-WEEKS_TO_TELL_CLOSED:])].any(axis=1)
            if not opening[cells := np.ix_(places[is_shut], days)].any():
                break
            opening[cells] = 0
