"""What each series has in stock, and the refusals of an inventory that would have goods bought twice."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from restock.core.alerts import Alert
from restock.core.arrays import Flags, Floats
from restock.core.calendar import as_days
from restock.core.errors import InputError
from restock.core.keys import KEYS, locate
from restock.core.records import Dated, Record
from restock.planning.expiry import free_lots, place_lots
from restock.planning.quantities import exact
from restock.planning.receipts import expect_receipts, received_since
from restock.planning.route import Route
from restock.planning.terms import Terms
from restock.sources.inputs import Inputs
from restock.sources.sales import Sales
from restock.sources.stock import first_day_unread

FRESH_DAYS = 3  # Friday's count still serves on Monday
SIZEABLE_LOCATION = 10  # with fewer selling series, most of them may really be sold out


@dataclass(frozen=True)
class Stock(Record):
    """On the morning of the as-of date. Quantities are NaN where the stock is not known, or not trusted."""

    on_hand: Floats
    reserved: Floats
    unavailable: Floats  # damaged, quarantined or expired
    expired: Floats
    available: Floats  # below zero, units are owed
    sold_since: Floats  # the inventory was read, and so taken off `on_hand`
    shipped_since: Floats  # likewise
    received_since: Floats  # and so added to it
    not_counted: Flags  # the inventory lacks it, so it counts as out of stock
    untrusted: Flags
    lots: Dated  # the available stock that will expire
    on_order: Floats  # the open orders that count
    overdue: Floats  # the part of that which is late
    given_up: Floats  # so late that it does not count
    receipts: Dated  # `on_order`, by the day on which it is expected

    @classmethod
    def of(cls, available: Floats, receipts: Dated) -> Self:
        """Sound stock that is promised to nobody, and punctual open orders."""
        count = len(available)
        none = dict.fromkeys(
            [
                "reserved",
                "unavailable",
                "expired",
                "sold_since",
                "shipped_since",
                "received_since",
                "overdue",
                "given_up",
            ],
            np.zeros(count),
        )
        known: dict[str, Any] = none | {
            "on_hand": available,
            "available": available,
            "on_order": receipts.totals(count),
        }
        return replace(cls.unknown(count), **known, receipts=receipts)

    @property
    def is_known(self) -> Flags:
        return ~np.isnan(self.available)


def count_stock(
    series: pd.DataFrame, selling: Flags, terms: Terms, inputs: Inputs, distrusted: Flags
) -> tuple[Stock, list[Alert]]:
    """Raises InputError for an inventory that is stale or incomplete, or that leaves open orders unknown."""
    inventory, sales, as_of = inputs.inventory, inputs.sales, terms.as_of
    if inventory is None:
        return Stock.unknown(len(series)), []
    today = pd.Timestamp(as_of)
    counted = series[KEYS].merge(inventory, how="left", on=KEYS)
    missing, route = counted.on_hand.isna().to_numpy(), terms.route
    selling = (route.used(selling * 1.0) > 0) & ~route.is_kit
    _refuse_incomplete(series, selling, missing, inventory)
    _refuse_old(inventory, today)
    oldest_fresh = today - pd.Timedelta(days=FRESH_DAYS)

    def sold_by(day: pd.Timestamp) -> Floats:
        return _sold_since(series, route, counted.date, sales, day)

    sold, shipped = sold_by(today), shipped_since(series, counted.date, inputs.open_orders)
    # An old date alone proves nothing: many systems stamp a row only when its stock moves.
    stale = (counted.date < oldest_fresh).to_numpy() & (sold > 0)
    if 2 * (stale & selling).sum() > selling.sum():
        raise InputError(
            f"inventory: {(stale & selling).sum():,} of the {selling.sum():,} series now selling were last read more "
            f"than {FRESH_DAYS} days before {as_of}, and have sold since; load current stock for all of them"
        )
    unknown = stale | (missing & _in_absent_location(series, selling, missing))
    unknown = (unknown | _in_unread_warehouse(series, terms, inventory, oldest_fresh)) & ~route.is_kit
    alerts = _untrusted_alerts(series[unknown & ~distrusted]) + _later_alerts(inventory.date.median(), today)
    untrusted, unknown = unknown | distrusted, unknown | distrusted | route.is_kit  # a kit is made when it is sold
    received = np.where(unknown, 0, received_since(series, inventory, inputs.receipts, inputs.open_orders, as_of))
    read = counted.on_hand.fillna(0).to_numpy() + received
    sound = (read - counted.unavailable.fillna(0).to_numpy()).clip(min=0)
    dated = place_lots(series, inputs.lots, as_of)
    expired = np.minimum(_expired_unsold(dated, sold_by, today, len(series)), sound)
    sold = np.where(unknown, 0, np.minimum(sold, sound - expired))
    shipped = np.where(unknown, 0, np.minimum(shipped, sound - expired - sold))
    reserved = counted.reserved.fillna(0).to_numpy()
    reserved = np.maximum(reserved, route.used(reserved * route.is_kit))  # some systems reserve the parts themselves
    on_hand, reserved, unavailable = (
        np.where(unknown, np.nan, exact(units))
        for units in (read - sold - shipped, reserved, read.clip(min=0) - sound + expired)
    )
    # Where sales are lost only promises are owed, and stock below zero is a miscount.
    available = exact(np.where(terms.objective.backordered, on_hand, on_hand.clip(min=0)) - unavailable - reserved)
    free = free_lots(dated, gone=expired + sold + shipped + np.nan_to_num(reserved), most=sound)
    receipts, late, delays = expect_receipts(
        series, terms.timing.lead_time, inventory, inputs.open_orders, received, as_of
    )
    stock = Stock(
        *(on_hand, reserved, unavailable, exact(expired), available, sold, shipped, received),
        *(missing & ~unknown, untrusted, free),
        on_order=exact(receipts.totals(len(series))),
        overdue=late.overdue,
        given_up=late.given_up,
        receipts=receipts,
    )
    return stock, alerts + delays


def _refuse_old(inventory: pd.DataFrame, today: pd.Timestamp) -> None:
    if (age := (today - (newest := inventory.date.dt.normalize().max())).days) > FRESH_DAYS:
        raise InputError(
            f"inventory: its latest date is {newest:%Y-%m-%d}, {age} days before {today:%Y-%m-%d}, so it "
            f"misses the deliveries since; load stock that was read in the last {FRESH_DAYS} days"
        )


def _refuse_incomplete(series: pd.DataFrame, selling: Flags, missing: Flags, inventory: pd.DataFrame) -> None:
    if inventory.empty:
        raise InputError("inventory: the table is empty; load the stock, or set inputs.inventory to none")
    if 2 * (lacking := missing & selling).sum() > selling.sum():
        example = series[lacking].iloc[0]
        where = f" at {example.location_id}" if example.location_id else ""
        raise InputError(
            f"inventory: it lacks {lacking.sum():,} of the {selling.sum():,} series now selling, such as "
            f"{example.item_id}{where}; give each a row, with the same item_id and location_id as in sales"
        )


def _in_absent_location(series: pd.DataFrame, selling: Flags, missing: Flags) -> Flags:
    location = pd.factorize(series.location_id)[0]
    sellers, lacking = np.bincount(location, selling), np.bincount(location, selling & missing)
    return ((sellers >= SIZEABLE_LOCATION) & (2 * lacking > sellers))[location]


def _in_unread_warehouse(series: pd.DataFrame, terms: Terms, inventory: pd.DataFrame, fresh: pd.Timestamp) -> Flags:
    """A warehouse has no sales to show that its reading is old. Its stores have all had a transfer since."""
    route = terms.route
    if not route.is_supplied.any():
        return route.is_supplied
    newest = inventory.groupby("location_id").date.max().reindex(series.location_id).to_numpy()
    return (route.tier > 0) & (newest < fresh - pd.Timedelta(days=terms.timing.review[route.is_supplied].max()))


def shipped_since(series: pd.DataFrame, read_at: pd.Series, open_orders: pd.DataFrame | None) -> Floats:
    """The transfers that have left since each reading. Their goods count where they are going, and so only once."""
    if open_orders is None:
        return np.zeros(len(series))
    lines = open_orders[open_orders.source_location_id != ""]
    rows = locate(series, lines.assign(location_id=lines.source_location_id))
    has_left = (rows >= 0) & (as_days(lines.order_date) >= first_day_unread(read_at)[rows])
    return exact(np.bincount(rows[has_left], lines.quantity[has_left], len(series)))


def _sold_since(series: pd.DataFrame, route: Route, read_at: pd.Series, sales: Sales, end: pd.Timestamp) -> Floats:
    """Net sales from each reading to before `end`, in kits too."""
    first, last, uses = first_day_unread(read_at), np.datetime64(end.date()), route.uses
    sold = sales.sold(series, first, last).clip(min=0)
    if len(uses) and (first[uses.row] < last).any():
        kits, position = np.unique(uses.kit, return_inverse=True)
        oldest = np.datetime64(last - FRESH_DAYS - 1)  # any sale since an older reading makes it stale
        for day in np.unique(starts := np.maximum(first[uses.row], oldest)):
            in_kits = sales.sold(series.iloc[kits], np.full(len(kits), day), last).clip(min=0)[position]
            sold += np.bincount(uses.row, in_kits * uses.quantity * (starts == day), len(series))
    return exact(sold)


def _expired_unsold(lots: Dated, sold_by: Callable[[pd.Timestamp], Floats], today: pd.Timestamp, count: int) -> Floats:
    """A lot that has expired since the reading was the first to sell until then."""
    past = lots.where(lots.day <= 0)
    days = past.day.clip(min=-FRESH_DAYS)  # an older reading is not trusted if the series has sold since
    unsold = np.zeros(count)
    for day in np.unique(days).tolist():
        expired = past.totals(count, days <= day)
        unsold = np.maximum(unsold, expired - sold_by(today + pd.Timedelta(days=day)))
    return unsold


def _untrusted_alerts(series: pd.DataFrame) -> list[Alert]:
    return [
        Alert(
            "critical",
            "stock_unknown",
            f"The inventory is missing or out of date for {count:,} series{f' at {place}' if place else ''}, "
            "so nothing is ordered for them; load their current stock",
            location_id=str(place),
            weight=count,
        )
        for place, count in series.groupby("location_id").size().items()
    ]


def _later_alerts(read_at: pd.Timestamp, today: pd.Timestamp) -> list[Alert]:
    if not read_at >= today + pd.Timedelta(days=2):
        return []
    message = (
        f"The inventory was read on {read_at:%Y-%m-%d}, after the as-of date {today:%Y-%m-%d}: "
        "the orders set that later stock against the demand expected then"
    )
    return [Alert("warning", "later_inventory", message)]
