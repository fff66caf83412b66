"""One item's recommendation, with the evidence for it, on a terminal."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

import numpy as np
import pandas as pd
import sqlalchemy as sa

from restock.config.settings import Settings
from restock.core.arrays import Floats
from restock.core.calendar import Calendar
from restock.core.errors import ConfigError, RestockError
from restock.core.spelling import listing
from restock.report.arithmetic import work_through
from restock.report.background import Background, calendar_of, read_background
from restock.report.changes import COMPARED, Version, changed_figures, why_it_moved
from restock.report.factors import factor_rows
from restock.report.published import Published, Results, is_on_sale, line, read_results
from restock.report.terminal import Screen
from restock.report.wording import (
    Caution,
    amount,
    chance,
    counted,
    known,
    long_date,
    model_label,
    money,
    rough,
    short_date,
    status_label,
    supplier_label,
)
from restock.results.queries import Run
from restock.results.schema import alerts

PAST_PERIODS = {"day": 14, "week": 8, "month": 6}  # shown one by one
TOTALLED_PERIODS = {"day": (28, 91, 364), "week": (13, 26, 52), "month": (6, 12, 24)}
FEWEST_AHEAD, MOST_AHEAD = 4, 14  # periods; between these, the forecast is shown to the end of the cover
MOST_IN_FULL = 3  # locations
BAR_WIDTH = 24
TRIMMED = "Of this run only the lines that ordered are kept, without their forecasts; see retention.runs."


@dataclass(frozen=True)
class Evidence:
    """What the output database holds about one item, at some or all of its locations."""

    run: Run
    lines: pd.DataFrame
    forecasts: pd.DataFrame
    spells: pd.DataFrame
    alerts: pd.DataFrame
    previous_run: Run | None
    previous_lines: pd.DataFrame


def explain_item(screen: Screen, settings: Settings, item: str, location: str | None, as_of: date | None) -> None:
    if as_of and as_of > settings.today():
        raise ConfigError(f"--as-of: {as_of} is in the future; give {settings.today()} or an earlier day")
    results = read_results(settings, lambda current: _gather(current, item, location, as_of))
    evidence = results.require()
    run, lines, cautions = evidence.run, evidence.lines, _cautions(results, evidence.run)
    screen.say(f"Run {run.run_id}, as of {long_date(run.as_of)}" + " (synthetic shop)" * results.synthetic)
    if as_of and as_of != run.as_of:
        screen.say(f"No run is on record for {long_date(as_of)}; this is the last before it.")
    screen.caution(cautions)
    if run.trimmed:
        screen.say(TRIMMED)
    if lines.empty:
        screen.say(f"It ordered none of {item}{f' at {location}' if location else ''}.", "bold")
        return
    if len(lines) > 1:
        _show_locations(screen, lines)
    if len(lines) > MOST_IN_FULL:
        screen.say(f"Below is {lines.location_id[0]}, the most pressing; choose another with --location.")
        lines = lines[:1]
    past = None if evidence.forecasts.empty else _read_past(screen, settings, lines, evidence)
    for row in lines.itertuples():
        forecast = _at(evidence.forecasts, row)
        screen.heading(f"{_title(row)}{f' at {row.location_id}' if row.location_id else ''}: {status_label(row)}")
        screen.say(row.reason)
        for alert in _at(evidence.alerts, row).itertuples():
            screen.say(f"Alert: {alert.message}", "yellow")
        if past and len(forecast) and is_on_sale(forecast.model.iloc[0], forecast["mean"]):
            in_cover = (forecast.period_start < run.as_of + timedelta(row.cover_days)).sum()
            _show_periods(screen, row.Index, forecast[: np.clip(in_cover, FEWEST_AHEAD, MOST_AHEAD)], *past)
        _show_factors(screen, row)
        if row.status != "kit":
            _show_sum(screen, row, run.as_of)
            _show_changes(screen, row, evidence)
    screen.caution(cautions)


def _cautions(results: Results[Evidence], run: Run) -> list[Caution]:
    if results.run is None or results.run.run_id == run.run_id:
        return results.cautions
    return [Caution("warning", "This is a past run", f"The current one is for {long_date(results.run.as_of)}.")]


def _read_past(
    screen: Screen, settings: Settings, lines: pd.DataFrame, evidence: Evidence
) -> tuple[Background | None, Calendar]:
    calendar = calendar_of(evidence.run, evidence.forecasts, TOTALLED_PERIODS[evidence.run.frequency][-1])
    try:
        return read_background(settings, lines, evidence.spells, calendar), calendar
    except RestockError as error:
        screen.say(f"Recent sales are left out: {error}", "yellow")
        return None, calendar


def _gather(current: Published, item: str, location: str | None, as_of: date | None) -> Evidence:
    published = current.standing_on(as_of) if as_of else current
    try:
        item, places = _series_meant(published, item, location)
    except ConfigError:
        if not published.run.trimmed:
            raise
        item, places = _series_meant(current, item, location)  # it may only have had no order then
    lines = published.recommendations(line.item_id == item, *places)
    previous = published.previous()
    return Evidence(
        published.run,
        lines,
        published.forecasts(lines[:MOST_IN_FULL]) if len(lines) else lines,
        published.empty_spells(lines),
        published.alerts(alerts.c.item_id == item),
        previous_run=previous.run if previous else None,
        previous_lines=previous.recommendations(line.item_id == item) if previous else lines[:0],
    )


def _series_meant(published: Published, text: str, location: str | None) -> tuple[str, list[Any]]:
    """The item's id, and the conditions on its location."""
    item = text if published.count(line.item_id == text) else _item_meant(published, text)
    if location is None:
        return item, []
    is_there = line.location_id.in_(published.find([location], line.location_id))
    if not published.count(line.item_id == item, is_there):
        places = published.recommendations(line.item_id == item).location_id
        raise ConfigError(f"--location: {item} is not kept at {location!r}; give one of {listing(places)}")
    return item, [is_there]


def _item_meant(published: Published, text: str) -> str:
    """The one item whose id or name is this text but for case. Items that only contain it are suggested."""
    names = [sa.func.lower(column, type_=sa.String) for column in (line.item_id, line.item_name)]
    wanted = sa.func.lower(text, type_=sa.String)
    same = published.recommendations(sa.or_(*(name == wanted for name in names))).item_id.unique()
    if len(same) == 1:
        return str(same[0])
    holds_text = (column.icontains(text, autoescape=True) for column in (line.item_id, line.item_name))
    near = published.recommendations(sa.or_(*holds_text), limit=500).drop_duplicates("item_id")
    titles = [_title(row) for row in near.itertuples()]
    way_out = f"did you mean {listing(titles, 5)}?" if titles else "give an item_id as `restock orders` lists it"
    raise ConfigError(f"there is no item {text!r} in run {published.run.run_id}; {way_out}")


def _title(row: Any) -> str:
    return f"{row.item_id} {row.item_name}".rstrip()


def _at(table: pd.DataFrame, row: Any) -> pd.DataFrame:
    return table[table.location_id == row.location_id]


def _show_locations(screen: Screen, lines: pd.DataFrame) -> None:
    screen.heading(f"{_title(lines.iloc[0])}, at {len(lines):,} locations")
    rows = [
        (row.location_id, status_label(row), rough(row.demand_mean), amount(row.on_hand), amount(row.on_order))
        for row in lines.itertuples()
    ]
    screen.table(["Location", "Advice", "Demand", "On hand", "On order"], rows, texts=2)


def _show_periods(
    screen: Screen, row: int, forecast: pd.DataFrame, background: Background | None, calendar: Calendar
) -> None:
    sold: Floats = np.zeros(0) if background is None else background.sold[row, -PAST_PERIODS[calendar.frequency] :]
    scale = BAR_WIDTH / (max(sold.max(initial=0), forecast.p95.max()) or 1)
    rows: list[tuple[str, ...]] = []
    for period, units in enumerate(sold, start=calendar.now - len(sold)):
        bar = "█" * round(units * scale)
        rows.append((*_period(calendar, period, row, background), bar, amount(float(units), 2), "", "", "", ""))
    for period, band in enumerate(forecast.itertuples(), start=calendar.now):
        low, middle, high = (round(value * scale) for value in (band.p05, band.p50, band.p95))
        bar = " " * max(low - 1, 0) + "░" * (middle - max(low, 1)) + "▓" + "░" * (high - max(middle, 1))
        figures = (*(amount(value, 2) for value in (band.p05, band.p50, band.p95)), rough(band.mean))
        rows.append((*_period(calendar, period, row, background), bar, "", *figures))
    screen.heading("Sales, then the forecast band")
    screen.table([calendar.frequency.title(), "Note", "", "Sold", "5%", "Median", "95%", "Mean"], rows, texts=3)
    if background is not None:
        screen.say(f"Sold {', '.join(_totals(background.sold[row], calendar.frequency))}.")
    screen.say(f"Forecast by {model_label(forecast.model.iloc[0])}.")


def _totals(sold: Floats, frequency: str) -> Iterator[str]:
    for count in TOTALLED_PERIODS[frequency]:
        yield f"{amount(sold[-count:].sum(dtype=float), 2)} in the last {counted(count, frequency)}"


def _period(calendar: Calendar, period: int, row: int, background: Background | None) -> tuple[str, str]:
    """A period's name, and what was special about it."""
    day: date = calendar.starts[period].item()
    name = f"{day:%b %Y}" if calendar.frequency == "month" else f"{day:%a} {short_date(day)}"
    if background is None:
        return name, ""
    start, end = (calendar.edges[period : period + 2] - calendar.as_of).astype(int)
    offers = background.promotions
    notes = [
        name or "promotion" for name in offers[(offers.row == row) & (offers.start < end) & (offers.end > start)].name
    ]
    is_out = period < calendar.now and background.out_of_stock[row, period]
    return name, ", ".join(["out of stock"] * int(is_out) + sorted(set(notes)))


def _show_factors(screen: Screen, row: Any) -> None:
    if rows := factor_rows(row):
        screen.heading("Why this forecast")
        screen.table(["", ""], [each[:2] for each in rows], texts=1, bold=[is_total for *_, is_total in rows])


def _show_sum(screen: Screen, row: Any, as_of: date) -> None:
    steps = work_through(row, as_of)
    screen.heading("The sum")
    screen.table(
        ["", ""], [(step.label, step.figure) for step in steps], texts=1, bold=[step.is_total for step in steps]
    )
    screen.say()
    for sentence in _consequences(row):
        screen.say(sentence)


def _consequences(row: Any) -> Iterator[str]:
    yield (
        "The cover lasts until the order after this one arrives. "
        f"Nine times in ten, demand over it is {amount(row.demand_p05)} to {amount(row.demand_p95)}."
    )
    if row.order_quantity > 0 and row.source_location_id:
        yield (
            f"Shipped from {row.source_location_id} on {short_date(row.order_date)}, "
            f"it arrives on {short_date(row.arrival_date)}."
        )
    elif row.order_quantity > 0:
        supplier = f" from {supplier_label(row.supplier_id, row.supplier_name)}" if row.supplier_id else ""
        cost = f", and costs {money(row.order_value)}" if known(row.order_value) else ""
        yield (
            f"Ordered{supplier} on {short_date(row.order_date)}, it arrives on {short_date(row.arrival_date)}, "
            f"after {counted(row.lead_time_days, 'day')}{cost}."
        )
    if known(row.stockout_risk):
        yield (
            f"The chance of running out is {chance(row.risk_before_arrival)} before {short_date(row.arrival_date)}, "
            f"which no order can change, and {chance(row.stockout_risk)} from then on."
        )


def _show_changes(screen: Screen, row: Any, evidence: Evidence) -> None:
    run, earlier = evidence.previous_run, _at(evidence.previous_lines, row)
    screen.heading("Since the previous run" + (f" (run {run.run_id}, as of {long_date(run.as_of)})" if run else ""))
    if run is None:
        screen.say("There is no earlier run.")
    elif earlier.empty:
        screen.say(
            "It ordered none, and its other figures are no longer kept." if run.trimmed else "The series is new."
        )
    elif figures := changed_figures(before := next(earlier.itertuples()), row):
        screen.table(["", "Then", "Now"], [(COMPARED[column], *pair) for column, pair in figures.items()], texts=1)
        if sentence := why_it_moved(Version(before, run.as_of), Version(row, evidence.run.as_of)):
            screen.say(sentence)
    else:
        screen.say("Nothing has changed.")
