"""An inventory's rows, which may be snapshots, bins and lots, as the stock of each lot and of each series."""

from datetime import date

import numpy as np
import pandas as pd

from restock.core.arrays import Days
from restock.core.calendar import as_days
from restock.core.errors import InputError
from restock.core.keys import KEYS
from restock.sources.conversion import as_midnights
from restock.sources.inputs import label

LOT = [*KEYS, "lot_id", "expiry_date"]
FIGURES = ["on_hand", "reserved", "unavailable", "expired", "on_order"]
COPIES_PAST_CHANCE = 3  # series whose rows all hold the same figure, when no series' rows differ
# For "never expires", systems put the first day of their calendar: 0001, 1753, 1899, 1900, 1970, 1980 or this one.
LATEST_PLACEHOLDER = pd.Timestamp("2000-01-01")


def tidy_stock(rows: pd.DataFrame, as_of: date | None) -> pd.DataFrame:
    """A row for each lot. `expired` holds its units that were sound, if its date is before `as_of`."""
    rows = _latest_reading(rows.assign(date=read_at(rows)), as_of)
    if (rows.expiry_date.notna() | (rows.lot_id != "")).any():
        rows = _share_among_lots(rows)
    _refuse_copies(rows)
    lots = add_up(rows.assign(expiry_date=rows.expiry_date.where(rows.expiry_date > LATEST_PLACEHOLDER)))
    return lots.assign(expired=_sound(lots).where(lots.expiry_date < pd.Timestamp(as_of or LATEST_PLACEHOLDER), 0))


def read_at(stock: pd.DataFrame) -> pd.Series:
    """A date without a time is the close of that day, so the opening is just after midnight."""
    return stock.date.mask(stock.at_opening.eq(True), stock.date.dt.normalize() + np.timedelta64(1, "s"))


def first_day_unread(read_at: pd.Series) -> Days:
    """The first day whose sales a reading lacks."""
    return as_days(read_at.dt.round("D").mask(read_at == read_at.dt.normalize(), read_at + pd.Timedelta(days=1)))


def add_up(stock: pd.DataFrame, keys: list[str] = LOT) -> pd.DataFrame:
    if not stock.duplicated(keys).any():
        return stock
    groups = stock.groupby(keys, dropna=False)
    totals = groups[stock.columns.intersection(FIGURES)].sum(min_count=1).round(9)
    return totals.assign(date=groups.date.min()).reset_index()


def by_series(lots: pd.DataFrame) -> pd.DataFrame:
    return add_up(lots[[*KEYS, *FIGURES, "date"]], KEYS)


def dated_lots(lots: pd.DataFrame) -> pd.DataFrame:
    lots = lots.assign(quantity=_sound(lots))
    return lots.loc[lots.expiry_date.notna() & (lots.quantity > 0), [*KEYS, "expiry_date", "quantity"]]


def usable(stock: pd.DataFrame) -> pd.Series:
    """What is on hand and can be sold, promised or not."""
    return (stock.on_hand - stock.unavailable.fillna(0) - stock.expired).round(9)


def _sound(lots: pd.DataFrame) -> pd.Series:
    return (lots.on_hand - lots.unavailable.fillna(0)).clip(lower=0)


def _latest_reading(stock: pd.DataFrame, as_of: date | None) -> pd.DataFrame:
    """Of a table that keeps every snapshot, each location's last one up to the as-of day."""
    stock = stock.assign(moment=stock.date, date=as_midnights(stock.date.to_numpy()))
    if _reread(stock).any():
        is_past = stock.date <= pd.Timestamp(as_of or date.max)
        past = stock[is_past] if is_past.any() else stock[stock.date == stock.date.min()]
        age = past.groupby("location_id").date.rank(method="dense", ascending=False)
        latest, before = past[age == 1], past[age == 2]
        # Rows stamped as they change look much the same, but their last day holds few of the series.
        shared = len(latest[KEYS].drop_duplicates().merge(before[KEYS].drop_duplicates()))
        series = len(past.loc[age <= 7, KEYS].drop_duplicates())
        if _reread(latest).any() or (len(before) and shared <= series / 2):
            raise InputError(
                f"inventory: {label(stock[_reread(stock)].iloc[0])} has rows read at different times, and the table "
                "is not a run of whole daily snapshots; give the current stock alone, or, if the rows are bins to "
                "add up, set inputs.inventory.columns.date to none"
            )
        stock = latest
    return stock.assign(date=stock.moment).drop(columns="moment")


def _reread(stock: pd.DataFrame) -> pd.Series:
    return stock.duplicated(LOT) & ~stock.duplicated([*LOT, "moment"])


def _share_among_lots(stock: pd.DataFrame) -> pd.DataFrame:
    """A figure on order that each lot repeats is the series' own, and a lot that lies still is not stale."""
    series = stock.groupby(KEYS)
    is_one_figure = series.on_order.transform("nunique", dropna=False) == 1
    has_lots = (~stock.duplicated(LOT)).groupby([stock[key] for key in KEYS]).transform("sum") > 1
    is_copy = is_one_figure & has_lots & stock.duplicated(KEYS) & (stock.on_order > 0)
    return stock.assign(on_order=stock.on_order.mask(is_copy, 0), date=series.date.transform("max"))


def _refuse_copies(stock: pd.DataFrame) -> None:
    """Bins are added up, but not figures that a second load or a join has merely repeated."""
    for column, keys, at_least in [
        ("on_hand", [*LOT, "unavailable"], COPIES_PAST_CHANCE),
        ("on_order", KEYS, 1),
        ("reserved", KEYS, COPIES_PAST_CHANCE),
    ]:
        repeats = stock[stock.duplicated(keys, keep=False)].groupby(keys, as_index=False, dropna=False)
        figures = repeats[column].agg(["min", "max", "count", "size"]).query("max > 0")
        if len(figures) >= at_least and figures.eval("min == max and count == size").all():
            raise InputError(
                f"inventory: {label(figures.iloc[0])} has {column} {figures['max'].iloc[0]:g} on each of several rows, "
                "which may be one figure repeated; give one row for each item and location, or each row its lot_id"
            )
