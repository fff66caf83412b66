"""The nightly job: read, forecast, decide, review, publish."""

import logging
import time
from datetime import date
from functools import partial

import numpy as np

from restock.config.settings import Settings
from restock.core.arrays import Floats
from restock.core.errors import ConfigError, LockedError
from restock.core.logs import cause_of
from restock.core.progress import progress
from restock.evaluation.actuals import Actuals
from restock.evaluation.guards.guard import Guard
from restock.groups.forecasts import GroupForecasts
from restock.job.announce import announce_failure, announce_success
from restock.job.pipeline import Basis, plan, prepare
from restock.job.review import Review
from restock.job.standing import Standing
from restock.job.summary import RunSummary, log_summary
from restock.planning.decision import Decision
from restock.results.memory import empty_shelves
from restock.results.publishing import Handover, open_run
from restock.sources.reading import read_inputs

log = logging.getLogger(__name__)


def run_job(
    settings: Settings, as_of: date | None = None, dry_run: bool = False, accept_changes: bool = False
) -> RunSummary:
    today = settings.today()
    as_of = as_of or today
    if as_of > today:
        raise ConfigError(f"the as-of date {as_of} is in the future; give {today} or an earlier day")
    try:
        summary = _run(settings, as_of, dry_run, accept_changes)
    except BaseException as error:
        if not dry_run and not isinstance(error, LockedError):
            announce_failure(settings, as_of, cause_of(error))
        raise
    log_summary(summary)
    if not dry_run:
        announce_success(settings, summary)
    return summary


def _run(settings: Settings, as_of: date, dry_run: bool, accept_changes: bool) -> RunSummary:
    started = time.monotonic()
    with open_run(settings, as_of, dry_run) as run:
        log.info("%s as of %s", "Dry run" if dry_run else f"Run {run.run_id}", as_of)
        standing = Standing.of(read_inputs(settings, as_of), run.memory, settings, accept_changes)
        basis, guard = prepare(standing.inputs, settings, as_of, standing.guard), standing.guard
        planned, series = plan(basis, settings), len(basis.terms)

        review = Review(basis, guard, planned.holdout)
        groups = GroupForecasts(basis.history, basis.inputs.sales, basis.terms.objective.price)
        with progress("Forecasting series", series) as advance:
            for batch in planned.batches():
                complete = groups.add(batch.rows, batch.forecasts, batch.means)
                run.write_forecasts(batch.forecasts, complete, len(batch.requirements))
                review.add(batch)
                advance(len(batch.requirements))

        decision = review.decide()
        run.write_recommendations(decision)
        findings = review.findings(decision, run.memory)
        run.publish(findings, _handover(basis, guard, decision) if standing.is_current else None, standing.is_on_record)
    return RunSummary(
        run_id=run.run_id,
        as_of=as_of,
        series=series,
        orders=findings.orders,
        order_value=findings.order_value,
        metrics=findings.metrics,
        alerts=findings.alerts,
        is_current=standing.is_current,
        is_on_record=standing.is_on_record,
        held=int((decision.status == "held").sum()),
        seconds=time.monotonic() - started,
        urgent=int((decision.status == "urgent").sum()),
        expected_lost=_total(decision.expected_lost.round(3)),
        expected_lost_value=_total(decision.expected_lost_value),
    )


def _handover(basis: Basis, guard: Guard, decision: Decision) -> Handover:
    inputs, history = basis.inputs, basis.history
    actuals_since = partial(Actuals.since, inputs=inputs, history=history, price=basis.terms.objective.price)
    profile, empty = guard.profile(inputs, history, decision), empty_shelves(inputs.inventory, decision)
    return Handover(profile, empty, history.calendar, actuals_since)


def _total(values: Floats) -> float | None:
    return None if np.isnan(values).all() else float(np.nansum(values))
