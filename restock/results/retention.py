"""Removes what no reader needs any more: the rows of dead and old runs, and at last the runs themselves."""

from datetime import UTC, datetime, timedelta
from functools import partial

from sqlalchemy import Column, ColumnElement, Connection, delete, func, select, update

from restock.config.settings import RetentionSettings
from restock.results.queries import Run
from restock.results.schema import (
    alerts,
    forecasts,
    group_forecasts,
    metrics,
    plan,
    plan_months,
    purchase_orders,
    recommendations,
    runs,
)
from restock.results.session import Session

ROWS_A_TRANSACTION = 200_000  # bounds the journal, and the time for which readers of a SQLite file wait


def clear_dead_runs(session: Session, cause: str = "the process died before it could finish") -> None:
    """Whoever holds the lock knows that no run marked as running still is."""
    ending = {"status": "failed", "error": cause, "finished_at": datetime.now(UTC)}
    session.transaction(lambda c: c.execute(update(runs).where(runs.c.status == "running").values(ending)))
    failed = select(runs).where(runs.c.status == "failed", ~runs.c.trimmed)
    for run in session.transaction(lambda c: c.execute(failed).all()):
        _trim(session, run)


def apply_retention(session: Session, retention: RetentionSettings) -> None:
    newest_first = session.transaction(lambda c: c.execute(select(runs).order_by(runs.c.run_id.desc())).all())
    published = [run for run in newest_first if run.status in ("succeeded", "superseded")]
    by_date = sorted((run for run in published if run.status == "succeeded"), key=lambda run: run.as_of, reverse=True)
    # By date, so that reruns do not push out yesterday's run; by number, so that a backdated run can be read.
    whole = {run.run_id for run in by_date[: retention.runs] + published[: retention.runs]}
    expiry = by_date[0].as_of - timedelta(days=min(retention.days, by_date[0].as_of.toordinal() - 1))
    for run in newest_first:
        if run.run_id not in whole:
            if not run.trimmed:
                _trim(session, run)
            if run.as_of <= expiry:
                session.transaction(partial(_forget, run=run))


def _trim(session: Session, run: Run) -> None:
    """Only the run that stood for its date keeps its orders, so that adding them up counts none twice."""
    unordered = [func.coalesce(recommendations.c.order_quantity, 0) <= 0] if run.status == "succeeded" else []
    group = group_forecasts.c
    parts = [(forecasts.c.item_id, []), (plan.c.item_id, []), (recommendations.c.item_id, unordered)]
    parts += [(group.group_id, [group.level == "item"]), (group.level, [])]
    for key, conditions in parts:
        which = [key.table.c.run_id == run.run_id, *conditions]
        done: list[ColumnElement[bool]] = []
        # Each turn starts where the last ended, or a server would wade through all the rows deleted so far.
        while (last := session.transaction(partial(_delete_some, key=key, which=which + done))) is not None:
            done = [key > last]
    if run.status == "superseded":
        session.transaction(lambda c: c.execute(delete(purchase_orders).where(purchase_orders.c.run_id == run.run_id)))
    session.transaction(lambda c: c.execute(update(runs).where(runs.c.run_id == run.run_id).values(trimmed=True)))


def _delete_some(connection: Connection, key: Column[str], which: list[ColumnElement[bool]]) -> str | None:
    """Delete from the low end of the key; return the last value deleted, or None if nothing is left."""
    last = connection.scalar(select(key).where(*which).order_by(key).offset(ROWS_A_TRANSACTION).limit(1))
    connection.execute(delete(key.table).where(*which, *([] if last is None else [key <= last])))
    return last


def _forget(connection: Connection, run: Run) -> None:
    for table in (recommendations, purchase_orders, plan_months, metrics, alerts, runs):
        connection.execute(delete(table).where(table.c.run_id == run.run_id))
