"""The buyer's order list, on screen and as a file."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import sqlalchemy as sa

from restock.config.settings import Settings
from restock.core.alerts import Alert
from restock.core.spelling import listing
from restock.evaluation.ranking import alert_line
from restock.planning.purchases import KEY, minimum_alerts
from restock.report.limits import CEILINGS, is_for_later, limit_remarks, order_remarks
from restock.report.placed import is_placed
from restock.report.published import IS_BOUGHT, Published, line, read_results
from restock.report.spreadsheets import write_csv, write_excel
from restock.report.terminal import STYLES, Screen
from restock.report.wording import (
    Caution,
    alert_text,
    amount,
    counted,
    long_date,
    money,
    rough,
    short_date,
    supplier_label,
    warning_text,
)
from restock.results.schema import alerts

HELD_SHOWN, CAPPED_SHOWN = 20, 10
CAPS = "a shelf life, a season or a maximum stock"
MINIMUM, CAPPED = "supplier_minimum", "capped_order"
ABOUT_ORDERS = (
    "later_inventory",
    "unmatched_order",
    "overdue_order",
    CAPPED,
    "unseen_season",
    "unmeasured_lines",
    MINIMUM,
)
NO_INVENTORY = (
    "Without an inventory, the run cannot say how much to order. These are the levels to keep: bring stock on hand and "
    "on order up to “Stock up to”. For quantities, load your stock with `restock import inventory FILE`, or name "
    "its table under inputs.inventory, and run again."
)
ORDER_COLUMNS = """
    supplier_id item_id location_id name quantity packs order_value order_date due_date supplier_name pack_size
    unit_cost on_hand on_order money_at_risk reason
""".split()  # noqa: SIM905
LEVEL_COLUMNS = """
    supplier_id item_id location_id name order_up_to reorder_point safety_stock demand_mean cover_days service_level
""".split()  # noqa: SIM905
PICK_COLUMNS = """
    source_location_id location_id item_id name quantity packs pack_size order_date due_date
""".split()  # noqa: SIM905
PICK_ORDER = ["order_date", "location_id", "source_location_id", "item_id"]
FILE_NAMES = {"item_name": "name", "order_quantity": "quantity", "arrival_date": "due_date"}


@dataclass(frozen=True)
class OrderList:
    as_of: date
    lines: pd.DataFrame  # by supplier, and within each with the most money at risk first
    has_stock: bool  # without it, the lines are every series' stock levels
    waiting: int  # lines for later order days that are left out
    capped: pd.DataFrame  # the lines whose need a cap or a limit leaves with no order
    held: pd.DataFrame  # for a person to check
    notes: list[Alert]
    urgent: pd.DataFrame  # that cannot wait for their supplier's next order
    transfers: pd.DataFrame  # from warehouses, in the order of the pick lists; they are in no total
    purchases: pd.DataFrame
    changed: pd.DataFrame  # the lines that a supplier's limit or the budget has changed
    is_picking: bool = False  # only the transfers were asked for
    placed: int = 0  # lines that are left out, as they have been recorded since the run
    cautions: Sequence[Caution] = ()
    synthetic: bool = False


def read_orders(
    settings: Settings, suppliers: Sequence[str] = (), locations: Sequence[str] = (), later_too: bool = False
) -> OrderList:
    results = read_results(settings, lambda published: _gather(published, suppliers, locations, later_too))
    orders = replace(results.require(), cautions=results.cautions, synthetic=results.synthetic)
    parts = {name: getattr(orders, name) for name in ("lines", "urgent", "transfers")}
    asked = pd.concat(parts.values(), ignore_index=True)
    if not orders.has_stock or asked.empty:
        return orders
    placed = is_placed(asked, orders.as_of, settings)
    flags = np.split(placed, np.cumsum([len(part) for part in parts.values()])[:-1])
    left = {name: part[~own] for (name, part), own in zip(parts.items(), flags, strict=True)}
    return replace(orders, **left, placed=int(placed.sum()))


def only_urgent(orders: OrderList) -> OrderList:
    if not orders.has_stock:
        return orders
    return replace(orders, lines=orders.urgent, urgent=orders.urgent[:0], transfers=orders.transfers[:0], waiting=0)


def only_transfers(orders: OrderList) -> OrderList:
    drawn = {name: getattr(orders, name).query("source_location_id != ''") for name in ("capped", "held", "changed")}
    notes = [note for note in orders.notes if note.severity == "critical"]
    none = orders.lines[:0]
    return replace(orders, **drawn, lines=none, urgent=none, waiting=0, notes=notes, is_picking=True)


def _gather(published: Published, suppliers: Sequence[str], locations: Sequence[str], later_too: bool) -> OrderList:
    filters: list[sa.ColumnElement[bool]] = []
    about: list[sa.ColumnElement[bool]] = [alerts.c.kind.in_(ABOUT_ORDERS) | (alerts.c.severity == "critical")]
    if suppliers:
        filters.append(line.supplier_id.in_(published.find(suppliers, line.supplier_id, line.supplier_name)))
        filters.append(IS_BOUGHT)
        about.append((alerts.c.item_id == "") | alerts.c.item_id.in_(published.item_ids(*filters)))
    if locations:
        chosen = published.find(locations, line.location_id)
        is_shipped = line.source_location_id.in_(chosen) & line.status.in_(["transfer", "wait"])
        filters.append(line.location_id.in_(chosen) | is_shipped)
        about.append(alerts.c.location_id.in_([*chosen, ""]))
    has_stock = published.count(line.on_hand.is_not(None)) > 0
    statuses = ["no_inventory"] if not has_stock else ["order", "transfer", *["wait"] * later_too]
    found = published.alerts(*about)[["severity", "kind", "message", "item_id", "location_id"]]
    notes = [Alert(*alert) for alert in found.itertuples(index=False)]
    has_quantity = sa.func.coalesce(line.order_quantity, 1) > 0
    lines = published.recommendations(line.status.in_(statuses), has_quantity, *filters)
    is_transfer = (lines.source_location_id != "") & has_stock
    lines, transfers = lines[~is_transfer], lines[is_transfer]
    # A run keeps only a few alerts of a kind, and the buyer must hear of each order on this list that is too small.
    if len(purchases := published.purchase_orders()):
        listed = purchases.merge(lines[KEY].drop_duplicates())
        notes = [note for note in notes if note.kind != MINIMUM] + minimum_alerts(listed)
    as_of = published.run.as_of
    capped = published.recommendations(line.status == "capped", *filters)
    changed = published.recommendations(line.limited_by != "", *filters)
    if not later_too:
        cut = [note.item_id for note in notes if note.kind == CAPPED]
        later = published.recommendations(line.item_id.in_(cut), line.order_date > as_of)
        keys = set(zip(later.item_id, later.location_id, strict=True))
        notes = [note for note in notes if note.kind != CAPPED or (note.item_id, note.location_id) not in keys]
        capped, changed = (rows[~is_for_later(rows, as_of) | (rows.status == "urgent")] for rows in (capped, changed))
    return OrderList(
        as_of=as_of,
        lines=_by_supplier(lines),
        has_stock=has_stock,
        waiting=0 if later_too else published.count(line.status == "wait", has_quantity, IS_BOUGHT, *filters),
        capped=capped,
        held=published.recommendations(line.status == "held", *filters),
        notes=notes,
        urgent=_by_supplier(published.recommendations(line.status == "urgent", *filters)),
        transfers=_ranked(transfers).sort_values(PICK_ORDER),
        purchases=purchases,
        changed=changed,
    )


def _ranked(lines: pd.DataFrame) -> pd.DataFrame:
    return lines.assign(packs=(lines.order_quantity / lines.pack_size).round(6), rank=range(len(lines)))


def _by_supplier(lines: pd.DataFrame) -> pd.DataFrame:
    """Each supplier's lines for one order day form a `group`. The rows come in order of `rank`, and keep it there."""
    day = lines.order_date.where(lines.order_quantity > 0, date.min)
    groups = lines.groupby([day, "supplier_id"], sort=False)
    lines = _ranked(lines).assign(day=day, risk=groups.money_at_risk.transform("sum"), group=groups.ngroup())
    return lines.sort_values(["day", "risk", "group", "rank"], ascending=[True, False, True, True])


def write_orders(orders: OrderList, path: Path) -> None:
    if orders.is_picking:
        write_lines(orders, orders.transfers, PICK_COLUMNS, path)
    else:
        write_lines(orders, orders.lines, ORDER_COLUMNS if orders.has_stock else LEVEL_COLUMNS, path)


def write_lines(orders: OrderList, lines: pd.DataFrame, columns: list[str], path: Path) -> None:
    table = lines.rename(columns=FILE_NAMES)[columns].assign(as_of=orders.as_of)
    if warning := warning_text(orders.cautions, orders.synthetic):
        table["warning"] = warning
    if path.suffix.lower() == ".xlsx":
        title = "Pick list" if columns is PICK_COLUMNS else "Orders" if orders.has_stock else "Stock levels"
        write_excel(table, path, title, money=("order_value", "money_at_risk"))
    else:
        write_csv(table, path)


def show_orders(screen: Screen, orders: OrderList, limit: int) -> None:
    """Lists the `limit` lines with the most at risk; the totals always count them all."""
    _show_top(screen, orders)
    listed = orders.lines.group[orders.lines["rank"] < limit]
    for _, lines in orders.lines[orders.lines.group.isin(listed)].groupby("group", sort=False):
        shown = lines[lines["rank"] < limit]
        screen.heading(_heading(lines, orders))
        (_order_table if orders.has_stock else _level_table)(screen, shown)
        if len(shown) < len(lines):
            screen.say(f"and {len(lines) - len(shown):,} more", "dim")
        for remark in order_remarks(
            orders.purchases.merge(lines[KEY].drop_duplicates()) if len(orders.purchases) else orders.purchases
        ):
            screen.say(remark, "dim")
    for _, lines in orders.urgent[orders.urgent["rank"] < limit].groupby("group", sort=False):
        screen.heading(f"Urgent, before the next regular order: {_heading(lines, orders)}")
        _order_table(screen, lines)
    _show_pick_lists(screen, orders, limit)
    screen.say()
    _show_end(screen, orders)
    if len(listed) < len(orders.lines):
        screen.say(f"Only the {limit:,} most pressing are listed; add `--output orders.xlsx` to write them all.")
    if (orders.transfers["rank"] >= limit).any():
        screen.say(f"Only the {limit:,} most pressing transfers are listed; `--transfers --output picks.xlsx` has all.")
    if len(listed) or len(orders.transfers):
        screen.caution(orders.cautions)  # again, since the first has scrolled away


def _show_pick_lists(screen: Screen, orders: OrderList, limit: int) -> None:
    for (day, store, source), lines in orders.transfers.groupby(PICK_ORDER[:-1]):
        if len(shown := lines[lines["rank"] < limit]):
            when = "" if day == orders.as_of else f", to ship on {long_date(lines.order_date.iloc[0])}"
            screen.heading(f"Pick list for {store}, from {source}{when}: {counted(len(lines), 'line')}")
            rows = [
                (row.item_id, row.item_name, amount(row.order_quantity), _packs(row), short_date(row.arrival_date))
                for row in shown.itertuples()
            ]
            screen.table(["Item", "Name", "Ship", "Packs", "Arrives"], rows, texts=2)
            if len(shown) < len(lines):
                screen.say(f"and {len(lines) - len(shown):,} more", "dim")


def show_top_orders(screen: Screen, orders: OrderList, count: int) -> None:
    _show_top(screen, orders)
    screen.say(_summary(orders))
    screen.heading(f"The {count} lines with the most money at risk")
    _order_table(screen, orders.lines.nsmallest(count, "rank"))


def show_written(screen: Screen, orders: OrderList, path: Path, files: Sequence[Path], removed: int = 0) -> None:
    """`path` is the one file, or the folder of them all."""
    _show_top(screen, orders)
    _show_end(screen, orders)
    if removed:
        screen.say(f"Removed {counted(removed, 'file')} of an earlier list from {path}.")
    for file in files:
        screen.say(f"Wrote {file}")
    lines = pd.concat([orders.lines, orders.transfers]) if orders.is_picking or path.is_dir() else orders.lines
    if (
        any(file.suffix.lower() == ".csv" for file in files)
        and lines.item_id.str.fullmatch(r"0\d+|\d{12,}|\d+[eE]\d+").any()
    ):
        screen.say("Excel changes ids that look like numbers when it opens a CSV file; for Excel, write an .xlsx file.")
    if orders.has_stock and len(lines):
        if (lines.status == "wait").any():
            screen.say("Take out the lines for later order days before you import it, or they will count as placed.")
        screen.say("Once they are placed, and unless your own system records them:")
        has_others = path.is_dir() and set(path.glob("[!.]*")) != set(files)  # which the folder's import would take in
        screen.say(
            f"  restock import open_orders {shlex.join(map(str, files if has_others else [path]))} --add", whole=True
        )


def _show_top(screen: Screen, orders: OrderList) -> None:
    title = "Transfers" if orders.is_picking else "Orders" if orders.has_stock else "Stock levels"
    screen.say(f"{title} as of {long_date(orders.as_of)}" + " (synthetic shop)" * orders.synthetic, "bold")
    screen.caution(orders.cautions)
    if not orders.has_stock:
        screen.say(NO_INVENTORY)


def _show_end(screen: Screen, orders: OrderList) -> None:
    screen.say(_summary(orders), "bold")
    if len(orders.transfers) and not orders.is_picking:
        screen.say(f"Transfers, and not in that total: {_transfer_total(orders.transfers)}; see --transfers.")
    if orders.placed:
        screen.say(f"Left out, as recorded since the run: {counted(orders.placed, 'line')}.")
    if len(orders.urgent):
        screen.say(f"Urgent, and not in that total: {_total(orders.urgent)}; see --urgent.", STYLES["warning"])
    for remark in limit_remarks(orders.changed, orders.as_of):
        screen.say(remark)
    if len(orders.held):
        screen.say(
            f"Held for a person to check, and not in that total: {counted(len(orders.held), 'line')}.",
            STYLES["warning"],
        )
    for row in orders.held[:HELD_SHOWN].itertuples():
        screen.say(f"  {' at '.join(filter(None, [row.item_id, row.location_id]))}: {row.reason}")
    for cause, capped in orders.capped.groupby(orders.capped.limited_by.map(CEILINGS).fillna(CAPS)):
        names = [" at ".join(filter(None, key)) for key in zip(capped.item_id, capped.location_id, strict=True)]
        screen.say(
            f"Needed, but left with no order by {cause}: "
            f"{counted(len(capped), 'line')} ({listing(names, CAPPED_SHOWN)}). See `restock explain ITEM`.",
            STYLES["warning"],
        )
    for note in orders.notes:
        text = alert_line(note) if note.item_id else alert_text(note)
        screen.say(f"{'WARNING' if note.severity == 'critical' else 'Note'}: {text}", STYLES[note.severity])


def _transfer_total(transfers: pd.DataFrame) -> str:
    return f"{counted(len(transfers), 'line')} to {counted(transfers.location_id.nunique(), 'location')}"


def _summary(orders: OrderList) -> str:
    if orders.is_picking:
        return f"To transfer: {_transfer_total(orders.transfers)}." if len(orders.transfers) else "Nothing to transfer."
    if not orders.has_stock:
        return f"Stock levels for {counted(len(orders.lines), 'series')}."
    later = f" {counted(orders.waiting, 'more line')} for later order days: see --all." if orders.waiting else ""
    if orders.lines.empty:
        return f"Nothing to order.{later}"
    named = orders.lines.supplier_id[orders.lines.supplier_id != ""].nunique()
    return f"In all: {_total(orders.lines)}" + (f", from {counted(named, 'supplier')}." if named else ".") + later


def _total(lines: pd.DataFrame) -> str:
    uncosted = lines.order_value.isna().sum()
    text = counted(len(lines), "line")
    if uncosted < len(lines):
        text += f", value {money(lines.order_value.sum())}" + (f" ({uncosted:,} without a cost)" if uncosted else "")
    return text


def _heading(lines: pd.DataFrame, orders: OrderList) -> str:
    first = lines.iloc[0]
    supplier = supplier_label(first.supplier_id, first.supplier_name)
    supplier += f" ({first.supplier_id})" if first.supplier_name else ""
    if not orders.has_stock:
        return f"{supplier}: {counted(len(lines), 'series')}"
    when = "" if first.order_date == orders.as_of else f", to order on {long_date(first.order_date)}"
    return f"{supplier}{when}: {_total(lines)}"


def _packs(row: Any) -> str:
    return f"{amount(row.packs)}×{amount(row.pack_size)}" if row.pack_size > 0 and row.pack_size != 1 else ""


def _order_table(screen: Screen, lines: pd.DataFrame) -> None:
    rows = [
        (
            *(row.item_id, row.item_name, row.location_id, amount(row.order_quantity)),
            _packs(row),
            *(money(row.order_value), short_date(row.arrival_date), money(row.money_at_risk)),
        )
        for row in lines.itertuples()
    ]
    screen.table(["Item", "Name", "Location", "Order", "Packs", "Value", "Arrives", "At risk"], rows, texts=3)


def _level_table(screen: Screen, lines: pd.DataFrame) -> None:
    rows = [
        (
            *(row.item_id, row.item_name, row.location_id, amount(row.order_up_to), amount(row.reorder_point)),
            *(rough(row.demand_mean), amount(row.cover_days)),
        )
        for row in lines.itertuples()
    ]
    screen.table(["Item", "Name", "Location", "Stock up to", "Reorder at", "Demand", "Days covered"], rows, texts=3)
