"""Which open orders a new reading of the stock includes: what came is the rise in stock, plus the sales since."""

from dataclasses import dataclass
from datetime import date, timedelta

import pandas as pd

from restock.config.settings import Settings
from restock.core.keys import KEYS
from restock.core.spelling import counted
from restock.onboarding.files.order_book import in_words, listed
from restock.sources.network import explode
from restock.sources.reading import Scope, read_tables
from restock.sources.rules import empty, has_values
from restock.sources.slips import screen_sales
from restock.sources.stock import first_day_unread, read_at

SLACK = 0.2  # of a line: so much is put down to breakage, returns and the hour of the count
USUAL_WEEKS = 4  # of sales, which stand in for days that are not imported yet
PERISHABLE_DAYS = 90  # goods that keep no longer may be thrown away between two readings


@dataclass(frozen=True)
class Movement:
    """Of one series, from its earlier stock to the new one."""

    before: float
    now: float
    sold: float  # in kits too, and shipped to other locations
    unrecorded: float  # the usual sales of the days that are not imported; NaN if those are not known
    perishes: bool

    @property
    def came(self) -> float:
        """At least: unrecorded sales and waste would add to it."""
        return round(self.now - self.before + self.sold, 6)

    def is_clear(self, quantity: float) -> bool:
        return self.unrecorded <= SLACK * quantity / 2

    def delivered(self, quantity: float, taken: float) -> float:
        """Of a line, after others have `taken` their share. In doubt, a delivery is whole or has not come."""
        came, slack = self.came - taken, SLACK * quantity
        if self.is_clear(quantity) and not self.perishes:
            return 0 if came <= slack else quantity if came >= quantity - slack else came
        old = max(self.before - self.sold, 0)  # the most that can have left unseen, had nothing come
        if self.is_clear(quantity):
            unseen = old if came < -slack else 0  # a balance that is off shows that goods were thrown away
        else:
            unseen = min(old, self.unrecorded) if self.unrecorded >= 0 else 0
        return quantity if came > slack or came + unseen >= quantity / 2 else 0


def morning_of(stock: pd.DataFrame, today: date) -> pd.Timestamp:
    """The day at whose start this was the stock."""
    return min(pd.Series(first_day_unread(read_at(stock))).max(), pd.Timestamp(today))


def with_baselines(lines: pd.DataFrame, earlier: pd.DataFrame, read_on: date) -> pd.DataFrame:
    """A series keeps the baseline that it has; else it takes the stock that is being replaced, if that is older."""
    if len(earlier) and (day := morning_of(earlier, read_on)) < pd.Timestamp(read_on):
        stock = pd.Series(_of_series(lines, earlier, "on_hand"), lines.index, float)
        lines = lines.fillna({"stock_before": stock, "stock_read_on": day})
    oldest = lines.sort_values("stock_read_on").groupby(KEYS)[["stock_before", "stock_read_on"]].transform("first")
    return lines.assign(**oldest)


def doubt_arrivals(lines: pd.DataFrame, read_on: date) -> list[str]:
    count = (lines.due_date < pd.Timestamp(read_on)).sum()
    doubt = (
        f"The open orders have {counted(count, 'line')} due before {read_on}. If those goods are in this stock, "
        f"they now count twice: import it again with --arrived-by {read_on}, or import the orders that are still open."
    )
    return [doubt] if count else []


def close_arrived(
    lines: pd.DataFrame, stock: pd.DataFrame, day: date, settings: Settings, *, on_trust: bool
) -> tuple[pd.DataFrame, list[str]]:
    """The lines that stay open, with their new baselines, and what became of those due by `day`."""
    read_on, is_due = morning_of(stock, settings.today()), lines.due_date <= pd.Timestamp(day)
    shipments = lines[(lines.source_location_id != "") & (lines.order_date < read_on)]
    shipments = shipments.assign(location_id=shipments.source_location_id)
    moves = {} if on_trust else _movements(lines[lines.stock_read_on <= read_on], stock, shipments, read_on, settings)
    delivered = lines.quantity.where(is_due, 0)
    after = lines.assign(stock_before=_of_series(lines, stock, "on_hand"), stock_read_on=read_on)
    for key, own in lines.groupby(KEYS):
        if (move := moves.get(key)) is None:
            continue
        due, taken = own.quantity[is_due], 0.0
        # By their dates, but a line of just the quantity that came is the one.
        for line in ((due - move.came).abs() > SLACK * due / 2).sort_values(kind="stable").index:
            delivered[line] = move.delivered(due[line], taken)
            taken += delivered[line]
        is_awaited, smallest = (delivered[due.index] < due).any(), own.quantity.min()
        if is_awaited or (due.empty and not move.is_clear(smallest)):
            after.loc[own.index, ["stock_before", "stock_read_on"]] = [move.before + taken, own.stock_read_on.iloc[0]]
        elif move.came - taken > SLACK * smallest:  # a later line has come early
            after.loc[own.index, "stock_before"] -= move.came - taken
    is_closed = is_due & (delivered >= lines.quantity)
    # A warehouse that keeps its baseline will no longer see the transfers that are closed now.
    for start, kept in after[after.stock_read_on < read_on].groupby("stock_read_on"):
        gone = shipments[is_closed[shipments.index] & (shipments.order_date >= start)]
        after.loc[kept.index, "stock_before"] -= _of_series(kept, gone, "quantity")
    notes = _report(lines[is_closed], lines.assign(delivered=delivered)[is_due & ~is_closed], moves, on_trust)
    after = after.assign(quantity=(lines.quantity - delivered).round(6))[~is_closed]
    total = f"Took {counted(is_closed.sum(), 'line')} due by {day} off the open orders, which leaves {len(after):,}."
    return after, [total, *notes]


def _report(closed: pd.DataFrame, kept: pd.DataFrame, moves: dict[tuple, Movement], on_trust: bool) -> list[str]:
    shown: list[str] = []
    unchecked: list[str] = []
    for line in closed.itertuples():
        (shown if on_trust or (line.item_id, line.location_id) in moves else unchecked).append(in_words(line))
    late, unsure = [], []
    for line in kept.itertuples():
        move = moves[line.item_id, line.location_id]
        if not move.is_clear(line.quantity):
            unsure.append(in_words(line))
        elif line.delivered:
            late.append(f"{in_words(line)}: {line.delivered:,.10g} came, and the rest stays open")
        else:
            late.append(in_words(line))
    return [
        *listed("Closed {}:", shown, None),
        *listed("Closed {} unchecked, with no earlier stock to compare; add again any that is late:", unchecked, None),
        *listed("Kept {} open, as the stock and the sales show that the goods have not all come:", late, None),
        *listed(
            "Kept {} open that the stock does not show. The sales since the earlier stock are not all there: "
            "import them, and then this file again.",
            unsure,
            None,
        ),
        *["If they have come after all, import this file again, with --all-arrived too."] * (len(kept) > 0),
    ]


def _movements(
    lines: pd.DataFrame, stock: pd.DataFrame, shipments: pd.DataFrame, read_on: pd.Timestamp, settings: Settings
) -> dict[tuple, Movement]:
    """Stock is that at the start of the day on which it was read."""
    if lines.empty:
        return {}
    series = lines.drop_duplicates(KEYS)
    since = series.stock_read_on.min().date() - timedelta(weeks=USUAL_WEEKS)
    reading = read_tables(settings, Scope(read_on.date(), since=since), ["sales", "items", "components"])
    sales, items = (
        empty("sales") if reading.sales is None else screen_sales(reading.sales)[0].frame(),
        reading.tables.get("items", empty("items")),
    )
    parts = explode(sales, reading.tables.get("components", empty("components")))
    kits = sales.iloc[parts.row].reset_index(drop=True)
    sales = pd.concat([sales, parts.assign(date=kits.date, quantity=parts.quantity * kits.quantity)[sales.columns]])
    soon = stock.expiry_date < read_on + pd.Timedelta(days=PERISHABLE_DAYS)
    perishable = {*items.item_id[items.shelf_life_days <= PERISHABLE_DAYS], *stock.item_id[soon]}
    moves = {}
    for start, part in series.groupby("stock_read_on"):
        left = pd.concat([sales[sales.date >= start], shipments[shipments.order_date >= start]])
        figures = zip(
            part.itertuples(),
            _of_series(part, stock, "on_hand"),
            _of_series(part, left, "quantity"),
            _unrecorded(part, sales, start, read_on),
            strict=True,
        )
        for line, now, sold, unrecorded in figures:
            move = Movement(line.stock_before, now, sold, unrecorded, line.item_id in perishable)
            moves[line.item_id, line.location_id] = move
    if not has_values(sales.location_id.astype("str")) and len(sales):
        # The sales of an item that is kept in several places cannot be put down to one of them.
        places = stock.groupby("item_id").location_id.nunique()
        moves = {key: move for key, move in moves.items() if not key[1] or places.get(key[0], 1) == 1}
    return moves


def _unrecorded(series: pd.DataFrame, sales: pd.DataFrame, start: pd.Timestamp, end: pd.Timestamp) -> list[float]:
    """What usually sells on the weekdays between the last sale on record and the new reading."""
    if sales.empty:
        return [0.0 if start == end else float("nan")] * len(series)
    last = sales.date.max()
    missing = pd.date_range(max(start, last + pd.Timedelta(days=1)), end).drop(end, errors="ignore")
    recent = sales[sales.date > last - pd.Timedelta(weeks=USUAL_WEEKS)]
    weeks = (last - recent.date.min()).days // 7 + 1
    times = recent.date.dt.day_of_week.map(missing.day_of_week.value_counts()).fillna(0)
    return _of_series(series, recent.assign(quantity=recent.quantity * times / weeks), "quantity")


def _of_series(lines: pd.DataFrame, rows: pd.DataFrame, figure: str) -> list[float]:
    """For each line, the sum at its location; or over all of them, where the line or the rows name none."""
    by_item, by_series = (rows.groupby(keys)[figure].sum().to_dict() for keys in ("item_id", KEYS))
    is_placed = any(place for _, place in by_series)
    return [
        by_series.get((item, place), 0.0) if place and is_placed else by_item.get(item, 0.0)
        for item, place in zip(lines.item_id, lines.location_id, strict=True)
    ]
