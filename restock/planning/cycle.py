"""When each supplier was last ordered from, and so when its next order is due."""

from dataclasses import replace

import numpy as np
import pandas as pd

from restock.core.arrays import Flags, Floats, Ints
from restock.core.grids import ratio
from restock.core.keys import KEYS, locate, look_up
from restock.planning.limits import number
from restock.planning.quantities import exact
from restock.planning.stock import Stock
from restock.planning.terms import Terms
from restock.sources.inputs import Inputs

# An order starts a cycle if it has half of what a run listed, by lines and by value on average. Without such a list,
# it needs half the lines of the largest order on record, and this share of the supplier's selling lines.
MOST_OF_IT, SHARE_OF_RANGE = 0.5, 0.1
OWN_LIST, FEWEST_OWN_LINES = 0.5, 3  # a buyer's own choice of so much of the range is an order too
LONGEST_UNRECORDED = 5  # days that a placed order may wait to be recorded


def follow_cycles(terms: Terms, stock: Stock, series: pd.DataFrame, selling: Flags, inputs: Inputs) -> Terms:
    """The terms with each line's last and next order day, and with what today's orders have taken of the budget."""
    if not terms.follows_cycle or not stock.is_known.any():
        return terms
    cycle, today = _cycles(terms), pd.Timestamp(terms.as_of)
    dated = _dated_lines(series, inputs, today)
    stated = (look_up(series, inputs.suppliers, "supplier_id").last_order_date - today).dt.days.to_numpy(float)
    stated = np.where(terms.route.is_supplied, np.nan, stated)
    placed_today = np.bincount(dated.row, dated.quantity * (dated.day == 0), len(terms))
    if inputs.last_run is None:
        known = _on_record(dated, cycle, selling)
    else:
        since = (inputs.last_run.as_of - terms.as_of).days
        last = series[KEYS].merge(inputs.last_run.lines, how="left", on=KEYS)
        rise = newly_ordered(last, stock.on_hand, stock.on_order, terms.timing.lead_time <= -since)
        remembered = _latest(cycle, (last.last_order_date - today).dt.days.to_numpy(float))
        is_cancelled = _is_cancelled(last, stock, cycle) & (remembered + terms.timing.lead_time > 0)
        day = _latest(cycle, _latest_of(dated, len(terms), rise > 0, since))
        seen = np.where(_is_regular(last, rise, cycle, selling, terms), np.nan_to_num(day, nan=since), np.nan)
        # What the last run knew of is settled: it could tell urgent lines from the rest.
        unjudged = np.isnan(remembered) & (np.bincount(cycle, rise > 0) == 0)[cycle]
        earlier = np.where(unjudged, _on_record(dated[dated.day < since], cycle, selling), np.nan)
        known = np.fmax(seen, np.where(is_cancelled, np.nan, np.fmax(remembered, earlier)))
        placed_today = np.maximum(placed_today, rise * (since == 0))
    limits = replace(terms.limits, spent_today=np.full(len(terms), np.nansum(placed_today * terms.limits.value)))
    last_order = np.fmax(known, np.where(stated <= 0, stated, np.nan))
    return replace(terms, timing=terms.timing.after_order(last_order), limits=limits)


def newly_ordered(last: pd.DataFrame, on_hand: Floats, on_order: Floats, could_have_come: Flags) -> Floats:
    """Since a run whose recommendations are `last`: the rise in what is on order, with what has been delivered."""
    before, came = last.on_order.fillna(0).to_numpy(), np.nan_to_num(on_hand - last.on_hand.to_numpy()).clip(min=0)
    was_asked = could_have_come & (last.order_quantity > 0).to_numpy() & (last.status != "wait").to_numpy()
    # A return or a recount is no delivery: an order that nobody recorded has to have brought half of what was asked.
    unrecorded = was_asked & (came - before >= last.order_quantity.to_numpy() / 2)
    delivered = np.where(unrecorded, came, np.minimum(came, before) * (on_order > 0))
    is_unchanged = (on_order == before) & (came < before / 2)
    return exact((on_order - before + delivered).clip(min=0) * ~is_unchanged)


def _cycles(terms: Terms) -> Ints:
    """A supplier's lines at a location share a cycle, apart from those that are ordered more often than most."""
    account, period = terms.limits.account, terms.timing.period
    usual = pd.Series(period).groupby(account).transform("median").to_numpy()
    return number(account, np.where(period < usual, period, 0))


def _latest(cycle: Ints, day: Floats) -> Floats:
    return pd.Series(day).groupby(cycle).transform("max").to_numpy()


def _dated_lines(series: pd.DataFrame, inputs: Inputs, today: pd.Timestamp) -> pd.DataFrame:
    """The open and the delivered lines that say when they were ordered, but for goods borrowed from another store."""
    tables = [
        table for table in (inputs.open_orders, inputs.receipts.assign(source_location_id="")) if table is not None
    ]
    lines = pd.concat([table[table.order_date <= today] for table in tables])
    rows = locate(series, lines) if len(lines) else np.zeros(0, np.int64)
    lines = lines.assign(row=rows, day=(lines.order_date - today).dt.days)
    is_borrowed = (lines.source_location_id != "") & (lines.source_location_id != series.source_location_id.array[rows])
    return lines.loc[(lines.row >= 0) & (lines.quantity > 0) & ~is_borrowed, ["row", "day", "quantity"]]


def _latest_of(dated: pd.DataFrame, count: int, has_risen: Flags, since: int) -> Floats:
    """The day of each line's new order. One that was recorded late keeps its date, unless that is an older order's."""
    day = dated.groupby("row").day.max().reindex(range(count)).to_numpy(float)
    return np.where(has_risen & (day > since - LONGEST_UNRECORDED), day, np.nan)


def _on_record(dated: pd.DataFrame, cycle: Ints, selling: Flags) -> Floats:
    orders = dated.assign(cycle=cycle[dated.row]).groupby(["cycle", "day"], as_index=False).row.nunique()
    sellers = np.bincount(cycle, selling)[orders.cycle]
    least = np.maximum(MOST_OF_IT * orders.groupby("cycle").row.transform("max"), SHARE_OF_RANGE * sellers)
    regular = orders[(orders.row >= least) & ((orders.row > 1) | (sellers <= 2))]
    return regular.groupby("cycle").day.max().reindex(cycle).to_numpy(float)


def _is_regular(last: pd.DataFrame, rise: Floats, cycle: Ints, selling: Flags, terms: Terms) -> Flags:
    """For each line, whether what has been ordered in its cycle is the regular order."""
    listed = last.order_quantity.where(last.status.isin(["order", "transfer", "wait"]), 0).to_numpy()
    is_placed = (rise > 0) & (last.status != "urgent").to_numpy()
    value = listed * np.where(terms.limits.value > 0, terms.limits.value, 1)
    shares = [ratio(np.bincount(cycle, each * is_placed), np.bincount(cycle, each)) for each in (listed > 0, value)]
    own_list = np.maximum(OWN_LIST * np.bincount(cycle, selling), FEWEST_OWN_LINES)
    return ((np.mean(shares, axis=0) >= MOST_OF_IT) | (np.bincount(cycle, is_placed) >= own_list))[cycle]


def _is_cancelled(last: pd.DataFrame, stock: Stock, cycle: Ints) -> Flags:
    """All that was on order has gone, and none of it has come."""
    had = (last.on_order > 0).to_numpy()
    remains = (stock.on_order > 0) | (had & ~(stock.on_hand <= last.on_hand.to_numpy()))
    return ((np.bincount(cycle, had) > 0) & (np.bincount(cycle, remains) == 0))[cycle]
