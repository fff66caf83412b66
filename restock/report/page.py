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
from restock.report.page_data import detail_rows, list_rows, supplier_names, to_json
from restock.report.published import IS_RUNNING_OUT, Published, line, read_results
from restock.report.scorecard import LOSSES, Scorecard, loss_over_time, score
from restock.results.queries import Run

log = logging.getLogger(__name__)

MOST_LISTED, MOST_CHARTED = 40_000, 5_000
TOP = 6  # lines in each of the first screen's lists
PAST_PERIODS = {"day": 84, "week": 65, "month": 36}
POLICY = "default-src 'none'; style-src {style}; script-src {script}; base-uri 'none'; form-action 'none'"
SCRIPTS = ("elements.js", "chart.js", "item.js", "list.js", "accuracy.js", "page.js")
MOST_PRESSING_FIRST = sa.case(
    (line.status.in_(["order", "urgent"]), 0), (IS_RUNNING_OUT, 1), (line.status == "wait", 2), else_=3
)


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


def write_report(settings: Settings, path: Path) -> None:
    results = read_results(settings, _gather)
    style, script = _asset("page.css"), "\n".join(map(_asset, SCRIPTS))
    page = _template().render(
        results=results,
        contents=results.found,
        **(_series_data(results.found, settings) if results.found else {}),
        style=style,
        script=script,
        policy=POLICY.format(style=_hash(style), script=_hash(script)),
        written_at=datetime.now(UTC),
        timezone=settings.timezone,
        version=__version__,
        quantiles=QUANTILES,
        top=TOP,
    )
    with replacing(path) as draft:
        draft.write_bytes(page.encode())


def _gather(published: Published) -> Contents:
    lines = published.recommendations(first=MOST_PRESSING_FIRST, limit=MOST_LISTED)
    running_out, alerts = published.recommendations(IS_RUNNING_OUT, limit=TOP), published.alerts()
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
        "waiting": line.status == "wait",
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
    )


def _series_data(contents: Contents, settings: Settings) -> dict[str, Any]:
    run, card = contents.run, contents.scorecard
    columns, rows = list_rows(contents.lines, run.as_of)
    charted = contents.lines[: min(MOST_CHARTED, len(rows))]
    calendar = calendar_of(run, contents.forecasts, PAST_PERIODS[run.frequency])
    try:
        background, source_fault = read_background(settings, charted, contents.spells, calendar), ""
    except RestockError as error:
        log.warning("The report leaves out past sales: %s", error)
        background, source_fault = None, str(error)
    details = detail_rows(charted, contents.forecasts, background, calendar, beside=rows)
    data = {
        "asOf": run.as_of.isoformat(),
        "timezone": run.timezone,
        "frequency": run.frequency,
        "edges": (calendar.edges - calendar.as_of).astype(int).tolist(),
        "now": calendar.now,
        "likely": LIKELY,
        "columns": columns,
        "suppliers": supplier_names(contents.lines[: len(rows)]),
        "overTime": loss_over_time(contents.loss_history, card.kind, run.as_of) if card else [],
        "byHorizon": card.by_horizon[["horizon", *LOSSES, "coverage"]].to_numpy(float).tolist() if card else [],
    }
    return {"data": to_json(data), "rows": rows, "details": details, "source_fault": source_fault}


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
