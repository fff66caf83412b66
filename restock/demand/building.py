"""From the input tables to a history of demand, in which what is unknown is not zero."""

from datetime import date

import numpy as np
import pandas as pd
from scipy import sparse

from restock.config.settings import ComputeSettings, ForecastSettings
from restock.core.alerts import Alert
from restock.core.arrays import Days, Flags, Floats, Ints
from restock.core.calendar import Calendar
from restock.core.errors import InputError
from restock.core.limits import HISTORY_PERIODS
from restock.core.parallel import map_in_order
from restock.demand import silence
from restock.demand.events import declared_opening, event_periods, place_events
from restock.demand.feed import Feed
from restock.demand.history import Grafts, Grid, History
from restock.demand.launches import Launches, inherit, settle_unsold
from restock.demand.likes import NO_MODEL, find_models, graft
from restock.demand.offers import Offers
from restock.demand.openings import borrow_closed_weekdays, opening_alerts
from restock.demand.outlets import find_on_sale
from restock.demand.readings import place_readings
from restock.demand.series import cut_partitions, list_series
from restock.demand.spikes import find_spikes, spike_alerts
from restock.demand.stockouts import Stockouts
from restock.demand.totals import add_up, decimals_of, first_day_after, first_returns, grain_of
from restock.demand.unlisted import mask_unlisted
from restock.sources.inputs import Inputs
from restock.sources.sales import Sales

PLANNED_PERIODS = {"day": 182, "week": 53, "month": 18}  # how far ahead plans and seasons shape a cover
LATELY = {"day": 28, "week": 4, "month": 2}
RARE_EVENT = 2  # past occurrences, at most


def build_history(
    inputs: Inputs, settings: ForecastSettings, as_of: date, *, refuse_stale: bool = True, workers: int = 1
) -> History:
    series, dates = list_series(inputs), inputs.sales.days
    dates = dates[dates < np.datetime64(as_of)]
    calendar = _calendar(dates, settings, as_of)
    location, locations = pd.factorize(series.location_id, sort=True)
    events = place_events(inputs.events, settings.holidays, locations, calendar)
    opening = declared_opening(events, len(locations), calendar)

    demand, decimals, alerts = _in_stock_demand(inputs, series, location, dates, calendar, workers)
    feed = Feed(demand, location, locations, event_periods(events, len(locations), calendar), calendar)
    activity, is_known, silent = _mask_silence(feed, opening, dates, inputs.accepted_on, refuse_stale)
    alerts += silent + feed.mask_doubled(decimals)
    alerts += feed.mask_missing_items(activity.selling, series.discontinued.to_numpy())
    selling = demand.per_series(lambda values: (values[:, -LATELY[calendar.frequency] :] > 0).any(axis=1))
    mask_unlisted(demand, series, calendar, workers)
    inherit(demand, decimals, series)
    has_history = demand.per_series(lambda values: (values >= 0).any(axis=1))
    series["on_sale"], idle = find_on_sale(series, has_history, location, inputs)
    model, unknown = find_models(series, demand)
    alerts += idle + unknown + opening_alerts(series, inputs.locations, calendar)
    alerts += settle_unsold(demand, series, location, is_known, has_history, model != NO_MODEL)
    borrow_closed_weekdays(opening, activity.selling > 0, series, locations, calendar)

    offers = Offers.from_tables(series, inputs.prices, inputs.promotions, calendar)
    readings, left_out = place_readings(inputs.drivers, series, calendar)
    alerts += left_out
    open_events, events = (
        each[["name", "location", "period"]].drop_duplicates() for each in (events[~events.closed], events)
    )
    spikes = sparse.csr_array((len(series), calendar.now), dtype=np.float32)
    if settings.outliers == "cap":
        spikes = find_spikes(demand, offers, _has_rare_event(open_events, len(locations), calendar), location, calendar)
        alerts += spike_alerts(spikes, demand, series, calendar)
    history = History(
        series,
        calendar,
        demand,
        spikes,
        Grafts.blank(np.zeros(len(series), bool), calendar.now),
        decimals,
        selling,
        location,
        locations,
        opening,
        events,
        offers,
        readings,
        alerts,
    )
    return graft(history, model)


def end_of_data(sales: Sales, settings: ForecastSettings, today: date) -> date:
    """The as-of date that makes all sales before today history, and adds no empty periods."""
    dates = sales.days[sales.days < np.datetime64(today)]
    calendar = Calendar.around(today, settings.frequency, settings.week_start, past=0, future=1)
    return min(first_day_after(dates, calendar).astype(date), today) if len(dates) else today


def _calendar(dates: Days, settings: ForecastSettings, as_of: date) -> Calendar:
    if not len(dates):
        raise InputError(f"sales: there is no sale before {as_of}; load the sales, or give a later --as-of date")
    frequency = settings.frequency
    future = max(settings.horizon, PLANNED_PERIODS[frequency])
    calendar = Calendar.around(as_of, frequency, settings.week_start, HISTORY_PERIODS[frequency], future)
    periods = calendar.period_of(dates)
    if periods[-1] < 0:
        raise silence.stale_feed(dates, calendar)
    first = int(periods[periods >= 0][0])
    if first >= calendar.now:
        raise InputError(
            f"sales: the first sale is on {dates[periods >= 0][0]}, so no whole {frequency} lies before {as_of}; "
            "load older sales, or set forecast.frequency to day"
        )
    return calendar.starting_at(first)


def _in_stock_demand(
    inputs: Inputs, series: pd.DataFrame, location: Ints, dates: Days, calendar: Calendar, workers: int
) -> tuple[Grid, Ints, list[Alert]]:
    """Demand from each series' launch, less the periods in which it was out of stock; and how finely it is sold."""
    demand = Grid(cut_partitions(series, calendar), calendar.now)
    is_daily = grain_of(dates[dates >= calendar.edges[0]], calendar.frequency) == "day"
    stockouts, read = (
        Stockouts.of(inputs, series, calendar, is_daily),
        inputs.sales.by_partition(series, demand.partitions),
    )

    def add_up_partition(rows: slice) -> tuple[Floats, Ints, Launches]:
        lines, count = read(rows), rows.stop - rows.start
        lines = lines.where(is_past) if not (is_past := lines.day < calendar.as_of).all() else lines
        out = stockouts.days_out(rows, lines)
        sold, sold_earlier = add_up(stockouts.in_stock(lines, out), count, calendar)
        launches = Launches.find(sold, sold_earlier, first_returns(lines, count, calendar), series[rows], calendar)
        stockouts.mask_known(sold, out)
        return sold, decimals_of(lines, count), launches

    decimals, launches = [], []
    for sold, own_decimals, own_launches in map_in_order(
        add_up_partition, demand.partitions, ComputeSettings(workers=workers)
    ):
        demand.append(sold)
        decimals.append(own_decimals)
        launches.append(own_launches)
    launch, alerts = Launches.concat(launches).settle(series, location)
    for rows, values in demand.edited():
        values[np.arange(calendar.now) < launch[rows, None]] = np.nan
        stockouts.mask_inferred(values, rows)
    return demand, np.concatenate(decimals), alerts


def _mask_silence(
    feed: Feed, opening: Floats, dates: Days, accepted_on: date | None, refuse_stale: bool
) -> tuple[silence.Activity, Flags, list[Alert]]:
    """Close the weekdays on which a location never sells, and mark closed periods and gaps in the feed unknown.

    Also gives the periods that are known at each location.
    """
    calendar = feed.calendar
    activity = silence.Activity.measure(feed.demand, feed.location, len(feed.names), dates, calendar)
    if calendar.frequency == "day":
        opening[silence.closed_weekdays(activity.while_open(opening[:, : calendar.now] > 0), calendar)] = 0
    is_open = opening[:, : calendar.now] > 0
    activity = activity.while_open(is_open)
    trickle, cut_short, alerts = feed.low_periods(activity.selling, is_open, accepted_on)
    activity = activity.without(trickle)
    if refuse_stale:
        silence.refuse_stale_feed(activity, is_open, dates, calendar)
    gaps, silent = silence.settle_gaps(activity, is_open, feed.names, calendar)
    feed.mask(is_unknown := gaps | cut_short | ~is_open)
    return activity, ~is_unknown & np.logical_or.accumulate(activity.selling > 0, axis=1), silent + alerts


def _has_rare_event(events: pd.DataFrame, locations: int, calendar: Calendar) -> Flags:
    """Only a rare event explains a rare spike: one that comes every week would have shown its effect before."""
    past = events[events.period < calendar.now]
    return event_periods(past[past.groupby("name").period.transform("nunique") <= RARE_EVENT], locations, calendar)
