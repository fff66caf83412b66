"""The forward plan by month and supplier, on screen and as a file."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

import pandas as pd
import sqlalchemy as sa

from restock.config.settings import Settings
from restock.core.errors import RestockError
from restock.planning.cash import FIGURES
from restock.report.published import Published, line, read_results
from restock.report.spreadsheets import write_csv, write_excel
from restock.report.terminal import Screen
from restock.report.wording import Caution, amount, counted, long_date, supplier_label, warning_text
from restock.results.schema import plan, plan_months

HEADERS = ["Month", "Purchases", "Payments", "For open orders", "Closing stock"]
SUPPLIERS_SHOWN = 20


@dataclass(frozen=True)
class ForwardPlan:
    as_of: date
    months: pd.DataFrame  # by month and supplier
    lines: pd.DataFrame | None  # each order and transfer, if they were asked for
    uncosted: int  # planned lines that are in no sum
    cautions: Sequence[Caution] = ()
    synthetic: bool = False

    def tables(self) -> Iterator[tuple[str, list[list[str]]]]:
        """A title and rows under `HEADERS`: for all suppliers, and then for each of the largest."""
        months = self.months
        if len(months):
            yield "All suppliers", _month_rows(months)
        largest = months.groupby("supplier_id").purchases.sum().sort_values(ascending=False, kind="stable").index
        for supplier in largest[: SUPPLIERS_SHOWN * (len(largest) > 1)]:
            own = months[months.supplier_id == supplier]
            yield supplier_label(supplier, own.supplier_name.iloc[0]), _month_rows(own)

    def notes(self) -> Iterator[str]:
        if self.months.supplier_id.nunique() > SUPPLIERS_SHOWN:
            yield f"Only the {SUPPLIERS_SHOWN} largest suppliers are listed; `restock plan --output plan.xlsx` has all."
        if self.uncosted:
            yield f"In no sum, for want of a unit_cost: {counted(self.uncosted, 'planned line')}."
        if len(self.months):
            yield "The first month counts from today, and the last with stock to the plan's end. Payments run on."


def read_plan(
    settings: Settings, suppliers: Sequence[str] = (), locations: Sequence[str] = (), with_lines: bool = False
) -> ForwardPlan:
    results = read_results(settings, lambda published: gather_plan(published, suppliers, locations, with_lines))
    return replace(results.require(), cautions=results.cautions, synthetic=results.synthetic)


def gather_plan(
    published: Published, suppliers: Sequence[str] = (), locations: Sequence[str] = (), with_lines: bool = False
) -> ForwardPlan:
    if published.run.orders is None:
        raise RestockError("the last run knew no stock, so it has no plan; load an inventory, and run again")
    chosen = {"supplier_id": published.find(suppliers, line.supplier_id, line.supplier_name)} if suppliers else {}
    chosen |= {"location_id": published.find(locations, line.location_id)} if locations else {}

    def rows(table: sa.Table, *columns: sa.ColumnElement) -> sa.Select:
        filters = (table.c[name].in_(ids) for name, ids in chosen.items())
        return sa.select(*(columns or [table])).where(table.c.run_id == published.run.run_id, *filters)

    months = published.frame(rows(plan_months)).groupby(["month", "supplier_id"])
    totals = months[["supplier_name"]].max().join(months[FIGURES].sum(min_count=1).round(2)).reset_index()
    is_purchase = plan.c.source_location_id == ""
    in_order = rows(plan).where(is_purchase if suppliers else sa.true())
    in_order = in_order.order_by(plan.c.order_date, plan.c.supplier_id, plan.c.location_id, plan.c.item_id)
    lines = published.frame(in_order).drop(columns="run_id") if with_lines else None
    uncosted = published.connection.scalar(rows(plan, sa.func.count()).where(plan.c.value.is_(None), is_purchase))
    return ForwardPlan(published.run.as_of, totals, lines, uncosted or 0)


def write_plan(forward: ForwardPlan, path: Path) -> None:
    table = forward.months if forward.lines is None else forward.lines
    # Under its own name, the quantity would let the file be imported as orders that were placed.
    table = table.rename(columns={"quantity": "planned"}).assign(as_of=forward.as_of)
    if warning := warning_text(forward.cautions, forward.synthetic):
        table["warning"] = warning
    if path.suffix.lower() == ".xlsx":
        write_excel(table, path, "Plan", money=[*FIGURES, "value"])
    else:
        write_csv(table, path)


def show_plan(screen: Screen, forward: ForwardPlan) -> None:
    screen.say(f"Plan as of {long_date(forward.as_of)}, at cost" + " (synthetic shop)" * forward.synthetic, "bold")
    screen.caution(forward.cautions)
    if forward.months.empty and not forward.uncosted:
        screen.say("Nothing is planned. The plan reaches policy.plan_days ahead.")
    for title, rows in forward.tables():
        screen.heading(title)
        screen.table(HEADERS, rows, texts=1, bold=[row is rows[-1] for row in rows])
    screen.say()
    for note in forward.notes():
        screen.say(note)
    if forward.uncosted:
        screen.say("To list every planned line, add --lines and --output.")


def _month_rows(rows: pd.DataFrame) -> list[list[str]]:
    months = rows.groupby("month")[FIGURES].sum(min_count=1)
    cells = [[f"{month:%b %Y}", *(amount(each, 0) for each in figures)] for month, *figures in months.itertuples()]
    return [*cells, ["In all", *(amount(months[name].sum(), 0) for name in FIGURES[:-1]), ""]]
