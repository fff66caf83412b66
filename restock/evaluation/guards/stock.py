"""A sample of the stock, followed from one run to the next."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date
from typing import Self

import numpy as np
import pandas as pd

from restock.core.arrays import Days, Floats
from restock.core.calendar import Calendar, as_days
from restock.core.keys import KEYS, locate
from restock.demand.history import History
from restock.demand.totals import grain_of
from restock.evaluation.guards.balance import FEWEST, SIZEABLE, Balance
from restock.evaluation.guards.profile import Change
from restock.forecasting.draws import series_keys
from restock.planning.decision import Decision
from restock.planning.receipts import received_since
from restock.planning.stock import FRESH_DAYS
from restock.sources.inputs import Inputs
from restock.sources.network import explode
from restock.sources.sales import Lines
from restock.sources.stock import first_day_unread

SAMPLED = 200  # selling series at a location, and as many with open orders: a share is then good to 7 points
NEARLY_ALL = 0.9  # of the series that have sold, whose stock has not moved
RATE_DAYS = {"day": 28, "week": 28, "month": 92}
UNSEEN_SALES = 1.5  # sales that are not loaded yet may be so many times those of these days
SHORT_LIFE_DAYS = 7  # such goods are thrown away as a matter of course


def read_stock(inputs: Inputs, series: pd.DataFrame, as_of: date) -> pd.DataFrame:
    """As the inventory gives it: `on_hand` is NaN without a row, and `on_order` takes in all that it lacks."""
    assert inputs.inventory is not None
    rows = series[KEYS].merge(inputs.inventory, how="left", on=KEYS)
    listed: np.ndarray = np.zeros(len(rows))
    if (orders := inputs.open_orders) is not None:
        listed = np.bincount(locate(series, orders) + 1, orders.quantity, len(rows) + 1)[1:]
    listed = listed + received_since(series, inputs.inventory, inputs.receipts, orders, as_of)
    read_on = np.fmin(first_day_unread(rows.date), np.datetime64(as_of))
    return rows[[*KEYS, "on_hand"]].assign(read_on=read_on, on_order=np.fmax(rows.on_order, listed))


def sample_stock(inputs: Inputs, history: History, decision: Decision) -> pd.DataFrame:
    """By a hash of the ids, so that the sample stays much the same from night to night."""
    stock, series = decision.stock, history.series
    order = np.argsort(series_keys(series))
    is_usable, chosen = stock.is_known & ~decision.terms.supply.discontinued, []
    for kind in (history.selling, stock.on_order > 0):
        rows = order[(is_usable & kind)[order]]
        chosen.append(rows[pd.Series(rows).groupby(history.location[rows]).cumcount() < SAMPLED])
    rows = np.union1d(*chosen)
    level = np.maximum(decision.requirements.levels.order_up_to, decision.quantity)[rows]
    sample = read_stock(inputs, series.iloc[rows], decision.terms.as_of)
    awaited = (stock.on_order + stock.received_since)[rows]  # by the reading
    return sample.assign(on_hand=sample.on_hand.fillna(0), on_order=awaited, order_up_to=level)


@dataclass(frozen=True)
class Movements:
    """The last sample, with what has become of each series since."""

    rows: pd.DataFrame
    as_of: date

    @classmethod
    def trace(cls, sample: pd.DataFrame, inputs: Inputs, history: History, as_of: date) -> Self:
        items = history.series.iloc[(position := locate(history.series, sample)).clip(min=0)].reset_index(drop=True)
        is_kept = (position >= 0) & ~items.discontinued.to_numpy()
        last, items = sample[is_kept].reset_index(drop=True), items[is_kept].reset_index(drop=True)
        now, today, since = read_stock(inputs, last, as_of), np.datetime64(as_of), as_days(last.read_on)
        rate_days, days = RATE_DAYS[history.calendar.frequency], (today - since).astype(np.int64)
        lines = _uses(inputs, last, history.series, np.append(since, today - rate_days).min())
        between = lines.where((lines.day >= since[lines.series]) & (lines.day < as_days(now.read_on)[lines.series]))
        recent, sales = lines.where(lines.day >= today - rate_days), between.where(between.quantity > 0)
        seen_days = _days_with_sales(since, _latest_sale(recent, last.location_id), inputs, history.calendar)
        unseen_days = (days - seen_days).clip(min=0) + 1  # a reading may fall at any hour
        rows = last.assign(
            now=now.on_hand,
            now_on_order=now.on_order,
            sold=_net(between, len(last)),
            first_sale=pd.Series(sales.day).groupby(sales.series).min(),
            unseen=UNSEEN_SALES * _net(recent, len(last)) / rate_days * unseen_days,
            shipped=_most_shipped(last, history.series, inputs),
            lot=items[["pack_size", "min_order_quantity"]].max(axis=1).fillna(1),
            spoils=items.shelf_life_days <= days + SHORT_LIFE_DAYS,
        )
        return cls(rows, as_of)

    def changes(self) -> Iterator[Change]:
        """For each location; and for the rest together, as each may be too small to tell alone."""
        failed = []
        for name, rows in self.rows.groupby("location_id"):
            if text := self._first_fault(rows):
                failed.append(name)
                yield Change("stock", str(name), text)
        rest = self.rows[self.rows.groupby("location_id").location_id.transform("size") < SIZEABLE]
        if not failed and rest.location_id.nunique() > 1 and (text := self._first_fault(rest)):
            yield Change("stock", None, text)

    def frozen_since(self) -> dict[str, date]:
        """The locations whose stock has not moved although it has sold, each with the day of the first such sale."""
        return {str(name): day for name, rows in self.rows.groupby("location_id") if (day := _frozen_since(rows))}

    def with_true_dates(self, sample: pd.DataFrame) -> pd.DataFrame:
        """Tonight's sample, where stock that has not moved keeps the date on which it was first read."""
        rows = self.rows
        has_moved = (rows.now.fillna(0) != rows.on_hand).groupby(rows.location_id).transform("any")
        still = rows[~has_moved | rows.location_id.isin(list(self.frozen_since()))]
        earlier = still.groupby("location_id").read_on.max().reindex(sample.location_id)
        return sample.assign(read_on=np.fmin(as_days(sample.read_on), as_days(earlier)))

    def _first_fault(self, rows: pd.DataFrame) -> str | None:
        if (day := _frozen_since(rows)) and (self.as_of - day).days > FRESH_DAYS:
            return (
                f"inventory: it is stale: the stock of {len(rows):,} series sampled has stood at about "
                f"{rows.on_hand.sum():,.0f} since {day}, while {rows.sold.sum():,.0f} of them have sold"
            )
        return next(Balance.of(rows).faults(), None)


def dated_when_frozen(inputs: Inputs, frozen: dict[str, date]) -> Inputs:
    """Such stock was read on that morning, whatever its date says, so the sales since are taken off it."""
    if not frozen or (inventory := inputs.inventory) is None:
        return inputs
    read_at = inventory.location_id.map(frozen).astype("datetime64[s]") + pd.Timedelta(seconds=1)
    return replace(inputs, inventory=inventory.assign(date=read_at.fillna(inventory.date)))


def _uses(inputs: Inputs, sample: pd.DataFrame, series: pd.DataFrame, since: np.datetime64) -> Lines:
    """The sample's sales, with those of kits as their parts."""
    own, kits = inputs.sales.of(sample, since), series[series.is_kit]
    if kits.empty:
        return own
    parts, sold = explode(kits, inputs.components), inputs.sales.of(kits, since)
    parts = parts.assign(series=locate(sample, parts)).query("series >= 0")
    used = parts.merge(pd.DataFrame({"row": sold.series, "day": sold.day, "sold": sold.quantity}))
    days = np.r_[own.day, as_days(used.day)]
    return Lines(np.r_[own.series, used.series], days, np.r_[own.quantity, used.sold * used.quantity])


def _most_shipped(sample: pd.DataFrame, series: pd.DataFrame, inputs: Inputs) -> Floats:
    """The transfers that the last run listed, for that day or a later one, and those that are under way."""
    shipped, orders = np.zeros(len(sample) + 1), inputs.open_orders
    lists = [] if orders is None else [orders[orders.source_location_id != ""]]
    if inputs.last_run and (series.source_location_id != "").any():
        lines = inputs.last_run.lines.merge(series[[*KEYS, "source_location_id"]]).query("source_location_id != ''")
        lists.append(lines.assign(quantity=lines.order_quantity.fillna(0)))
    for lines in lists:
        rows = locate(sample, lines.assign(location_id=lines.source_location_id)) + 1
        shipped = np.maximum(shipped, np.bincount(rows, lines.quantity, len(shipped)))
    return shipped[1:]


def _frozen_since(rows: pd.DataFrame) -> date | None:
    sellers = rows[(rows.sold > 0) & (rows.on_hand > 0)]
    # In one or two series, a delivery may well equal the sales.
    is_telling = len(sellers) >= FEWEST and sellers.sold.sum() >= FEWEST
    if is_telling and (sellers.now == sellers.on_hand).mean() >= NEARLY_ALL:
        return sellers.first_sale.min().date()
    return None


def _net(lines: Lines, series: int) -> Floats:
    return np.bincount(lines.series, lines.quantity, series).clip(min=0)


def _latest_sale(lines: Lines, locations: pd.Series) -> Days:
    """For each series, that of its location."""
    return as_days(pd.Series(lines.day).groupby(locations.to_numpy()[lines.series]).max().reindex(locations))


def _days_with_sales(since: Days, latest: Days, inputs: Inputs, calendar: Calendar) -> Floats:
    """The days from `since` on that the loaded sales account for. A period's total tells of no part of it."""
    start, end = since, np.fmax(latest + 1, since)
    dates = inputs.sales.days
    if grain_of(dates[dates >= calendar.edges[0]], calendar.frequency) != "day":
        start, end = (calendar.edges[np.searchsorted(calendar.edges, days)] for days in (start, end))
    return (end - start).astype(float)
