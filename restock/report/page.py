"""The report: one HTML file that needs no network."""

import base64
import hashlib
import inspect
import logging
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd
import sqlalchemy as sa

from restock import __version__
from restock.config.settings import Settings
from restock.core.arrays import QUANTILES
from restock.core.errors import RestockError
from restock.planning.reasons import LIKELY
from restock.report import wording
from restock.report.background import calendar_of, read_background
from restock.report.files import replacing
from restock.report.limits import CHANGE_COLUMNS, Remark, limit_changes, short_orders
from restock.report.page_data import detail_rows, list_rows, remark_rows, to_json
from restock.report.placed import is_placed
from restock.report.plan import HEADERS, ForwardPlan, gather_plan
from restock.report.published import IS_BOUGHT, IS_RUNNING_OUT, Published, line, read_results
from restock.report.sales import ShopSales, shop_sales
from restock.report.scorecard import LOSSES, Scorecard, loss_over_time, score
from restock.results.queries import Run

log = logging.getLogger(__name__)

MOST_LISTED, MOST_CHARTED = 40_000, 5_000
TOP = 6  # lines in each of the first screen's lists
PAST_PERIODS = {"day": 84, "week": 65, "month": 36}
POLICY = "default-src 'none'; style-src {style}; script-src {script}; base-uri 'none'; form-action 'none'"
SCRIPTS = ("elements", "chart", "address", "item", "list", "sheet", "sales", "accuracy", "page")
TO_SEND = ["order", "urgent", "transfer"]
MOST_PRESSING_FIRST = sa.case(
    (line.status.in_(TO_SEND), 0), (IS_RUNNING_OUT | (line.status == "held"), 1), (line.status == "wait", 2), else_=3
)
# The view of the list that holds the lines behind each kind of alert, of which a run keeps only the first few.
ALERT_VIEWS = {
    "coming_stockout": "short",
    "excess_stock": "overstock",
    "dead_stock": "overstock",
    "held_order": "held",
    "capped_order": "limited",
    "limited_order": "limited",
    "supplier_minimum": "order",
    "overdue_order": "due",
}


@dataclass(frozen=True)
class Contents:
    """What the page shows of one run. The counts and totals are the whole shop's, however many series it lists."""

    run: Run
    lines: pd.DataFrame
    forecasts: pd.DataFrame
    spells: pd.DataFrame
    suppliers: pd.DataFrame
    running_out: pd.DataFrame
    counts: dict[str, int]
    alerts: pd.DataFrame
    scorecard: Scorecard | None
    loss_history: pd.DataFrame
    order_sizes: pd.Series
    remarks: list[Remark]
    plan: ForwardPlan | None
    sales: ShopSales
    stock_value: float | None
    excess_value: float | None


def write_report(settings: Settings, path: Path) -> None:
    results = read_results(settings, _gather)
    style, script = _asset("page.css"), "\n".join(_asset(f"{name}.js") for name in SCRIPTS)
    page = _template().render(
        results=results,
        contents=results.found,
        **(_series_data(results.found, results.synthetic, settings) if results.found else {}),
        style=style,
        script=script,
        policy=POLICY.format(style=_hash(style), script=_hash(script)),
        written_at=datetime.now(UTC),
        timezone=settings.timezone,
        version=__version__,
        quantiles=QUANTILES,
        top=TOP,
        alert_views=ALERT_VIEWS,
        plan_headers=HEADERS,
    )
    with replacing(path) as draft:
        draft.write_bytes(page.encode())


def _gather(published: Published) -> Contents:
    lines = published.recommendations(first=MOST_PRESSING_FIRST, limit=MOST_LISTED)
    running_out = published.recommendations(IS_RUNNING_OUT, first=line.risk_before_arrival.desc(), limit=TOP)
    alerts, as_of = published.alerts(), published.run.as_of
    changed = published.recommendations(line.limited_by != "", columns=CHANGE_COLUMNS)
    # What the first screen and the alerts name can be opened, however large the shop.
    named = set(zip(*(pd.concat([running_out[key], alerts[key]]) for key in ("item_id", "location_id")), strict=True))
    is_named = pd.MultiIndex.from_frame(lines[["item_id", "location_id"]]).isin(named)
    lines = lines.assign(rank=range(len(lines)))
    lines = pd.concat([lines[is_named], lines[~is_named]], ignore_index=True)
    charted = lines[:MOST_CHARTED]
    conditions = {
        "running_out": IS_RUNNING_OUT,
        "held": line.status == "held",
        "urgent": line.status == "urgent",
        "transfer": line.status == "transfer",
        "waiting": (line.status == "wait") & IS_BOUGHT,
        "unvalued": (line.on_hand > 0) & line.unit_cost.is_(None),
        "stocked": line.on_hand.is_not(None),
    }
    return Contents(
        published.run,
        lines,
        published.forecasts(charted),
        published.empty_spells(charted),
        published.supplier_totals(),
        running_out,
        counts={name: published.count(condition) for name, condition in conditions.items()},
        alerts=alerts,
        scorecard=score(published.metrics(), alerts),
        loss_history=published.loss_history(),
        order_sizes=published.order_sizes(TO_SEND),
        remarks=[*short_orders(published.purchase_orders(), as_of), *limit_changes(changed, as_of)],
        plan=None if published.run.orders is None else gather_plan(published),
        sales=shop_sales(published),
        stock_value=published.total(line.stock_value),
        excess_value=published.total(line.excess_value),
    )


def _series_data(contents: Contents, synthetic: bool, settings: Settings) -> dict[str, Any]:
    run, card = contents.run, contents.scorecard
    lines = _mark_placed(contents.lines, run, settings)
    (columns, rows), remarks = list_rows(lines, run.as_of), remark_rows(contents.remarks)
    charted = contents.lines[: min(MOST_CHARTED, len(rows))]
    calendar = calendar_of(run, contents.forecasts, PAST_PERIODS[run.frequency])
    try:
        background, source_fault = read_background(settings, charted, contents.spells, calendar), ""
    except RestockError as error:
        log.warning("The report leaves out past sales: %s", error)
        background, source_fault = None, str(error)
    details = detail_rows(charted, contents.forecasts, background, calendar, beside=rows + remarks)
    data = {
        "asOf": run.as_of.isoformat(),
        "timezone": run.timezone,
        "synthetic": synthetic,
        "frequency": run.frequency,
        "edges": (calendar.edges - calendar.as_of).astype(int).tolist(),
        "now": calendar.now,
        "likely": LIKELY,
        "columns": columns,
        "cutOff": _cut_off(contents.lines[: len(rows)], contents.order_sizes),
        "sales": contents.sales.chart(run.as_of),
        "overTime": loss_over_time(contents.loss_history, card.kind, run.as_of) if card else [],
        "byHorizon": card.by_horizon[["horizon", *LOSSES, "coverage"]].to_numpy(float).tolist() if card else [],
    }
    tables = {"rows": rows, "details": details, "remarks": remarks}
    return {"data": to_json(data), **tables, "source_fault": source_fault, "placed": (lines.status == "placed").sum()}


def _mark_placed(lines: pd.DataFrame, run: Run, settings: Settings) -> pd.DataFrame:
    """As in `restock orders`, what has been recorded since the run is not sent again."""
    asked = lines[lines.status.isin(TO_SEND)]
    placed = asked.index[is_placed(asked.reset_index(drop=True), run.as_of, settings)] if len(asked) else []
    return lines.assign(status=lines.status.mask(lines.index.isin(placed), "placed"))


def _cut_off(listed: pd.DataFrame, sizes: pd.Series) -> list[tuple[str, str]]:
    """The orders and pick lists of which the page has room for only a part, by status and whom they are for."""

    def by_party(counts: pd.Series) -> pd.Series:
        status, supplier, location = map(counts.index.get_level_values, range(3))
        return counts.groupby([status, location.where(status == "transfer", supplier)]).sum()

    counts = by_party(listed[listed.status.isin(TO_SEND)].groupby(sizes.index.names).size())
    return counts.index[counts < by_party(sizes).reindex(counts.index)].tolist()


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(_asset), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= dict(inspect.getmembers(wording, inspect.isfunction))
    environment.tests["known"] = wording.known
    return environment.get_template("page.html")


def _asset(name: str) -> str:
    return files(__package__).joinpath("assets", name).read_text(encoding="utf-8")


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
