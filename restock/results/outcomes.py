"""Keeps `restock_outcomes`: adds the periods that have ended, corrects those whose sales have changed, drops the old.

It follows the commit that makes a run current, a period to a transaction, so the next run does what one leaves undone.
Each period has checksums of its sales by bucket of items, so a night reads back only the buckets that have changed.
"""

from base64 import b64decode, b64encode
from collections.abc import Callable
from datetime import date
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sqlalchemy import ColumnElement, Connection, Table, delete, select, update

from restock.core.arrays import QUANTILE_COLUMNS, Ints
from restock.core.calendar import Calendar
from restock.core.grids import slices
from restock.core.keys import KEYS, locate
from restock.evaluation.actuals import CHECKSUM, Actuals
from restock.results.bulk import insert, read
from restock.results.queries import Run
from restock.results.schema import forecasts, outcome_periods, outcomes, pending_forecasts, runs
from restock.results.session import Session

SERIES_A_CHECKSUM = 16  # a changed sale has about so many rows read back, for a third of a byte a row
ITEMS_A_STATEMENT = 1000
ISSUED = [*KEYS, *QUANTILE_COLUMNS, "mean"]

Span = tuple[date, date]  # a period's first and last day


def keep_outcomes(session: Session, calendar: Calendar, actuals_since: Callable[[int], Actuals], days: int) -> None:
    """`calendar` is that of the run that has just become current."""
    as_of: date = calendar.as_of.astype(date)
    spans: list[Span] = list(zip(calendar.starts.tolist(), calendar.ends.tolist(), strict=True))
    settled = session.transaction(_settled)
    kept = [span for span in settled if (as_of - span[1]).days <= days and _is_a_period(span, calendar)]
    for span in sorted({*settled} - {*kept}):
        session.transaction(partial(_remove, span=span))
    sources = session.transaction(partial(_runs_that_were_current, frequency=calendar.frequency))
    done = kept[-1][1] if kept else date.min
    # The history's first period may have been cut short by a source that forgets old sales.
    old = [period for period in range(1, calendar.now) if spans[period] in kept]
    new = [
        period
        for period, (first, last) in enumerate(spans[: calendar.now])
        if first > done and (as_of - last).days <= days and last >= sources[0].as_of
    ]
    if old or new:
        start = min(old + new)
        actuals = actuals_since(start)
        for period in old:
            _correct(session, actuals, period - start, spans[period])
        for period in new:
            session.transaction(partial(_add, actuals=actuals, period=period - start, span=spans[period], by=sources))
    session.transaction(partial(_set_aside, span=spans[calendar.now], by=sources if days else []))


def _settled(connection: Connection) -> list[Span]:
    spans = select(outcome_periods.c.period_start, outcome_periods.c.period_end)
    return sorted((first, last) for first, last in connection.execute(spans))


def _is_a_period(span: Span, calendar: Calendar) -> bool:
    """Not after a change of frequency or of the week's start. The table never holds periods of two kinds."""
    first, last = np.array(span, "datetime64[D]")
    return bool(calendar.next_start(first - 1) == first and calendar.next_start(first) == last + 1)


def _remove(connection: Connection, span: Span) -> None:
    for table in (outcomes, outcome_periods):
        connection.execute(delete(table).where(table.c.period_start == span[0]))


def _runs_that_were_current(connection: Connection, frequency: str) -> list[Run]:
    """Those that still have their forecasts, the earliest first. A back-dated run was not issued before anything."""
    latest, sources = date.min, []
    published = select(runs).where(runs.c.status.in_(["succeeded", "superseded"])).order_by(runs.c.run_id)
    for run in connection.execute(published):
        if run.as_of >= latest:
            latest = run.as_of
            sources += [run] if (run.status, run.frequency, run.trimmed) == ("succeeded", frequency, False) else []
    return sources


def _issued(connection: Connection, span: Span, sources: list[Run]) -> pd.DataFrame:
    """Each series' last forecast from before the period, or else its first from within it."""

    def rows_of(table: Table, columns: list[str], *conditions: Any) -> pd.DataFrame:
        return read(connection, select(*table.c[*columns]).where(_is_of(table, span), *conditions))

    before = [run for run in sources if run.as_of <= span[0]][-1:]
    parts = [rows_of(pending_forecasts, [*ISSUED, "issued_on"])]
    for run in before + [run for run in sources if span[0] < run.as_of <= span[1]]:
        rows = rows_of(forecasts, ISSUED, forecasts.c.run_id == run.run_id)
        parts.append(rows.assign(issued_on=np.datetime64(run.as_of, "s")))
    issued = pd.concat([part for part in parts if len(part)] or parts[:1], ignore_index=True).drop_duplicates(KEYS)
    return issued.assign(period_start=np.datetime64(span[0], "s"), period_end=np.datetime64(span[1], "s"))


def _set_aside(connection: Connection, span: Span, by: list[Run]) -> None:
    """Save the forecasts of a week or a month that has begun, since retention may remove their run before it ends."""
    connection.execute(delete(pending_forecasts).where(~_is_of(pending_forecasts, span)))
    if by and by[-1].as_of > span[0] and connection.execute(select(pending_forecasts).limit(1)).first() is None:
        insert(connection, pending_forecasts, _issued(connection, span, by))


def _add(connection: Connection, actuals: Actuals, period: int, span: Span, by: list[Run]) -> None:
    if span in _settled(connection):  # the first attempt got through
        return
    issued = _issued(connection, span, by)
    rows = locate(actuals.series, issued)
    issued, rows = issued[rows >= 0], rows[rows >= 0]
    if len(rows):
        insert(connection, outcomes, _with_sales(issued.assign(price=actuals.price[rows]), actuals, period, rows))
        checksums = _as_text(actuals.checksums(period, len(rows) // SERIES_A_CHECKSUM + 1))
        connection.execute(
            outcome_periods.insert().values(period_start=span[0], period_end=span[1], checksums=checksums)
        )


def _correct(session: Session, actuals: Actuals, period: int, span: Span) -> None:
    own = outcome_periods.c.period_start == span[0]

    def correct(connection: Connection) -> None:
        stored = connection.execute(select(outcome_periods.c.checksums).where(own)).scalar_one()
        was = np.frombuffer(b64decode(stored), CHECKSUM)
        now = actuals.checksums(period, len(was))
        if (changed := was != now).any():
            items = sorted(actuals.series.item_id[changed[actuals.buckets(len(was))]].unique())
            _rewrite(connection, actuals, period, span, items)
            connection.execute(update(outcome_periods).where(own).values(checksums=_as_text(now)))

    session.transaction(correct)


def _rewrite(connection: Connection, actuals: Actuals, period: int, span: Span, items: list[str]) -> None:
    """Those of the items whose rows are out of date. A series that has left the inputs keeps what it had."""

    def of_items(names: list[str]) -> list[Any]:
        parts = slices(len(names), ITEMS_A_STATEMENT)
        return [(outcomes.c.period_start == span[0]) & outcomes.c.item_id.in_(names[part]) for part in parts]

    if not items:
        return
    parts = [read(connection, select(outcomes).where(which)) for which in of_items(items)]
    stored = pd.concat(parts, ignore_index=True)
    rows = locate(actuals.series, stored)
    fresh = _with_sales(stored[rows >= 0], actuals, period, rows[rows >= 0])
    figures = ["sold", "in_stock", "lost"]
    wrong = fresh.item_id[(fresh[figures] != stored.loc[rows >= 0, figures]).any(axis=1)].unique()
    for which in of_items(list(wrong)):
        connection.execute(delete(outcomes).where(which))
    fresh = pd.concat([fresh, stored[rows < 0]])
    insert(connection, outcomes, fresh[fresh.item_id.isin(wrong)])


def _with_sales(issued: pd.DataFrame, actuals: Actuals, period: int, rows: Ints) -> pd.DataFrame:
    filled = issued.assign(**actuals.beside(period, rows, issued["mean"].to_numpy()))
    return filled.assign(lost_value=(filled.lost * filled.price).round(2))


def _is_of(table: Table, span: Span) -> ColumnElement[bool]:
    return (table.c.period_start == span[0]) & (table.c.period_end == span[1])


def _as_text(checksums: Ints) -> str:
    return b64encode(checksums.tobytes()).decode()
