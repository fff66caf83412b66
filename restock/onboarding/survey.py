"""What a run would use, and everything that would stop or mislead it."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime, timedelta
from functools import partial
from itertools import islice

import numpy as np
import pandas as pd

from restock.config.cron import next_starts
from restock.config.settings import Settings
from restock.core.alerts import Alert
from restock.core.calendar import DAYS_A_PERIOD
from restock.core.database import describe
from restock.core.errors import RestockError
from restock.core.keys import look_up
from restock.core.limits import HISTORY_PERIODS
from restock.core.spelling import counted, listing
from restock.core.tables import TABLES
from restock.demand.series import list_series
from restock.job.pipeline import conclude, plan, prepare
from restock.job.standing import Standing
from restock.onboarding.advice import doubt_locations, grain_of_days
from restock.onboarding.chain import describe_chain
from restock.onboarding.files.statuses import hints_at_delivery
from restock.onboarding.readiness import try_output
from restock.planning.reasons import order_alerts
from restock.planning.stock import count_stock
from restock.planning.terms import resolve_terms
from restock.report.wording import alert_text
from restock.results.memory import recall
from restock.results.queries import read_output
from restock.sources.headers import match_columns
from restock.sources.inputs import Inputs
from restock.sources.reading import Reading, Scope, read_tables
from restock.sources.rules import has_values, lookalike, used
from restock.sources.sales import Sales

ALERTS_OF_A_KIND = 3


@dataclass
class Survey:
    facts: list[tuple[str, str]] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)  # a run goes on despite these
    faults: list[RestockError] = field(default_factory=list)

    @contextmanager
    def noting_faults(self) -> Iterator[None]:
        try:
            yield
        except RestockError as error:
            if str(error) not in map(str, self.faults):
                self.faults.append(error)


def survey(settings: Settings, as_of: date) -> Survey:
    """Go through a run's own steps up to the orders, on past each fault as far as that can be done."""
    found = Survey([("database", describe(settings.database)), ("as of", f"{as_of} in {settings.timezone}")])
    reading = None
    with found.noting_faults():
        reading = read_tables(settings, Scope(as_of))
    if reading:
        found.faults += reading.faults
        _describe_tables(reading, found)
        if reading.sales is not None:
            _doubt_later_sales(reading.sales, settings.today(), found)
            with found.noting_faults():
                _survey_inputs(reading, reading.sales, settings, as_of, found)
    if reading or settings.output_database:
        with found.noting_faults():
            try_output(settings)
    starts = list(islice(next_starts(settings.schedule.cron, settings.timezone, datetime.now(UTC)), 3))
    found.facts.append(("next starts", ", ".join(f"{start:%a %Y-%m-%d %H:%M %Z}" for start in starts)))
    found.doubts += _doubt_settings(settings, starts)
    return found


def _doubt_later_sales(sales: Sales, today: date, found: Survey) -> None:
    if len(ahead := sales.rows_from(today + timedelta(days=1))):
        found.doubts.append(
            f"sales: {counted(ahead.sum(), 'row')} dated after today, up to {ahead.index.max():%F}, will not be used"
        )


def _describe_tables(reading: Reading, found: Survey) -> None:
    for name, relation in reading.relations.items():
        if (table := reading.sales if name == "sales" else reading.tables.get(name)) is not None:
            rows = table.keys if isinstance(table, Sales) else table
            filled = [column for column in relation.columns if column not in rows or has_values(rows[column])]
            found.facts.append((name, f"{counted(len(table), 'row')} from {relation.label} ({listing(filled)})"))
        guesses = match_columns(name, list(relation.type_codes), relation.columns | relation.left_out, guess=True)
        found.doubts += [
            f"{name}: the column {theirs} is not read; if it is {ours}, map it under inputs.{name}.columns"
            for ours, theirs in guesses.items()
            if ours not in relation.columns
        ]
    if orders := reading.relations.get("open_orders"):
        found.doubts += [
            f"open_orders: every row counts in full, whatever its {header} says; if some have arrived or are "
            "cancelled, give a query for what is outstanding under inputs.open_orders.query"
            for header in hints_at_delivery(orders.type_codes)
        ]
    if absent := [name for name in TABLES if name not in reading.relations]:
        found.facts.append(("not read", listing(absent)))
    for name in reading.passed_over:
        fact = f"the table {name}, which seems to hold something else; to read it, name it under inputs.{name}.table"
        found.facts.append(("passed over", fact))


def _survey_inputs(reading: Reading, sales: Sales, settings: Settings, as_of: date, found: Survey) -> None:
    inputs = None
    with found.noting_faults():
        inputs = reading.assemble(as_of)
    is_whole = inputs is not None and not reading.faults
    inputs = inputs or Reading({}, {}, reading.converters, [], sales).assemble(as_of)
    series, alerts = list_series(inputs), inputs.alerts
    if len(inputs.sales.days):
        _describe_sales(inputs.sales, series, settings, found)
    with found.noting_faults():
        # What could not be read is already a fault; its absence must not be reported as another.
        if not is_whole and {"inventory", "open_orders"} & reading.relations.keys() - reading.tables.keys():
            inputs = replace(inputs, inventory=None)
        alerts = _rehearse(inputs, settings, as_of, found, against_last_run=is_whole)
    if found.faults:  # one in the sales stops the rehearsal before it comes to the stock
        with found.noting_faults():
            _count_stock(inputs, series, settings, as_of)
    if "inventory" not in reading.relations:
        found.facts.append(("orders", "none, as there is no inventory: a run gives stock levels only"))
    buys = (series.source_location_id == "") & ~series.is_kit
    found.facts.append(("lead times", _describe_lead_times(series[buys], inputs, settings)))
    found.facts += describe_chain(series, inputs)
    found.doubts += [*_unmatched_ids(inputs), *doubt_locations(inputs.sales.keys)]
    for kind in dict.fromkeys(alert.kind for alert in alerts):
        of_kind = sorted((alert for alert in alerts if alert.kind == kind), key=lambda alert: -alert.weight)
        for alert in of_kind[:ALERTS_OF_A_KIND]:
            subject = " at ".join(filter(None, [alert.item_id, alert.location_id])) if alert.item_id else ""
            found.doubts.append(f"{subject}: {alert.message}" if subject else alert_text(alert))
        if len(of_kind) > ALERTS_OF_A_KIND:
            found.doubts[-1] += f" (and {len(of_kind) - ALERTS_OF_A_KIND:,} more like it)"


def _rehearse(inputs: Inputs, settings: Settings, as_of: date, found: Survey, *, against_last_run: bool) -> list[Alert]:
    """The alerts of a run's own checks, the lines that it would hold included."""
    memory = None
    with suppress(RestockError):  # the trial of the output database reports that
        memory = (
            read_output(settings, partial(recall, settings=settings.forecast, as_of=as_of))
            if against_last_run
            else None
        )
    standing = Standing.of(inputs, memory or recall(None, settings.forecast, as_of), settings)
    basis = prepare(standing.inputs, settings, as_of, standing.guard)
    history, held = basis.history, []
    fact = f"{history.calendar.now:,} {settings.forecast.frequency}s; {history.selling.sum():,} series sold lately"
    found.facts.append(("history", fact))
    if basis.stock.is_known.any():
        decision = conclude(basis, plan(basis, settings, with_holdout=False).requirements(), standing.guard)
        held = [alert for alert in order_alerts(decision) if alert.kind == "held_order"]
    return standing.guard.alerts + basis.alerts + held


def _count_stock(inputs: Inputs, series: pd.DataFrame, settings: Settings, as_of: date) -> None:
    """For the refusals that need no history."""
    none = np.zeros(len(series), bool)
    terms = resolve_terms(series, np.zeros(len(series), np.int64), inputs, settings.policy, as_of)
    count_stock(series, none, terms, inputs, none)


def _describe_sales(sales: Sales, series: pd.DataFrame, settings: Settings, found: Survey) -> None:
    days = sales.days
    places = used(series.location_id).drop("", errors="ignore")
    at = f" at {counted(len(places), 'location')}" if len(places) else ""
    steps = np.diff(days).astype(int)
    grain = grain_of_days(days)
    returns = np.concatenate([lines.quantity[lines.quantity < 0] for lines in sales.lines()])
    found.facts += [
        ("series", f"{len(series):,}, of {counted(series.item_id.nunique(), 'item')}{at}"),
        ("dates", f"{days[0]} to {days[-1]}"),
        ("grain", "days" if grain == "day" else f"{grain}ly totals"),
        ("returns", f"{counted(len(returns), 'row')}, of {-returns.sum():,.0f} units" if len(returns) else "none"),
    ]
    gaps = np.flatnonzero(steps > 1.5 * DAYS_A_PERIOD[grain])
    if len(gaps):
        first, last = days[steps.argmax()] + 1, days[steps.argmax() + 1] - 1
        gap = f"{counted(len(gaps), 'spell')} without any sale; the longest is from {first} to {last}"
    found.facts.append(("gaps", gap if len(gaps) else "none"))
    frequency = settings.forecast.frequency
    if (days[-1] - days[0]).astype(int) > HISTORY_PERIODS[frequency] * DAYS_A_PERIOD[frequency]:
        found.facts.append(("modelled", f"the last {HISTORY_PERIODS[frequency]:,} {frequency}s"))


def _describe_lead_times(series: pd.DataFrame, inputs: Inputs, settings: Settings) -> str:
    supplier = look_up(series, inputs.suppliers, "supplier_id")
    working = series.lead_time_working_days.fillna(supplier.lead_time_working_days.where(series.lead_time_days.isna()))
    days = series.lead_time_days.fillna(supplier.lead_time_days).where(working.isna())
    parts = [
        f"{own.min():g} to {own.max():g} {unit} for {own.count():,} series"
        for unit, own in {"days": days, "working days": working}.items()
        if own.count()
    ]
    if len(lacking := series.item_id[days.isna() & working.isna()]):
        default = settings.policy.lead_time_days
        parts.append(f"the default of {default} days for {len(lacking):,} series ({listing(lacking.unique(), 3)})")
    return "; ".join(parts) or "none"


def _unmatched_ids(inputs: Inputs) -> Iterator[str]:
    tables = {name: inputs.sales.keys if name == "sales" else getattr(inputs, name) for name in TABLES}
    tables = {name: rows for name, rows in tables.items() if rows is not None and len(rows) and name != "components"}
    listed = inputs.locations
    for key in ("item_id", "location_id", "supplier_id"):
        ids = {name: used(rows[key]).drop("", errors="ignore") for name, rows in tables.items() if key in rows}
        for name, own in ids.items():
            # Only these list every item or place; that a promotion leaves an item out means nothing.
            lists = [
                ids[other] for other in ("sales", "items", "inventory", "suppliers") if other in ids and other != name
            ]
            others = own[:0].append(lists).unique()
            if key == "location_id":  # a new location need be in no other table yet
                own = own.difference(used(listed.location_id[(listed.like != "") | listed.start_date.notna()]))
                own = own.difference(used(listed.supplied_from))  # nor need a warehouse be in the sales
            is_expected = key == "location_id" and name in ("sales", "suppliers") and "inventory" not in ids
            if len(others) and not is_expected and len(strays := own.difference(others)):
                alike = others[lookalike(others).isin(lookalike(strays))]
                hint = f"; other tables have {listing(map(repr, alike), 3)}" if len(alike) else ""
                examples = listing(map(repr, strays), 3)
                yield f"{name}: {len(strays):,} of its {key}s match in no other table ({examples}){hint}"
    if len(
        unknown := used(inputs.items.replaces).drop("", errors="ignore").difference(used(inputs.sales.keys.item_id))
    ):
        yield f"items: replaces names {listing(unknown, 3)}, which never sold, so there is no history to inherit"


def _doubt_settings(settings: Settings, starts: list[datetime]) -> Iterator[str]:
    policy = settings.policy
    if policy.lead_time_days == 0:
        yield "policy.lead_time_days is 0, so an order is taken to arrive on the morning that it is placed"
    for key, days in [("lead_time_days", policy.lead_time_days), ("review_days", policy.review_days)]:
        if days > 180:
            yield f"policy.{key} is {days}, which is more than half a year; it counts days"
    if policy.service_level < 0.7:
        yield f"policy.service_level is {policy.service_level}, so stock will often run out"
    if len(starts) > 1 and (starts[1] - starts[0]).total_seconds() < 3600:
        yield f'schedule.cron "{settings.schedule.cron}" fires more than once an hour; the minute comes first'
    if len(starts) > 1 and (starts[1] - starts[0]).days > policy.review_days:
        yield f"schedule.cron leaves more than policy.review_days ({policy.review_days}) between runs"
