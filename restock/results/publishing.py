"""A run's way through the output database: rows under its own number, then one commit that makes them current."""

import hashlib
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from datetime import UTC, date, datetime
from functools import partial

import pandas as pd
from sqlalchemy import Connection, select, update

from restock import __version__
from restock.config.settings import ComputeSettings, Settings
from restock.core.calendar import Calendar
from restock.core.database import connect
from restock.core.errors import RestockError
from restock.core.grids import slices
from restock.core.logs import cause_of
from restock.core.parallel import map_in_order
from restock.evaluation.actuals import Actuals
from restock.evaluation.findings import Findings
from restock.evaluation.guards.profile import Profile
from restock.planning.cash import plan_rows
from restock.planning.decision import Decision
from restock.results import schema
from restock.results.bulk import insert
from restock.results.memory import recall, remember_empty, remember_forecasts, remember_levels, remember_profile
from restock.results.migrations import migrate
from restock.results.outcomes import keep_outcomes
from restock.results.queries import read_output
from restock.results.recommendations import COLUMNS
from restock.results.retention import apply_retention, clear_dead_runs
from restock.results.schema import runs
from restock.results.session import Session

log = logging.getLogger(__name__)

LINES_A_TRANSACTION = 5_000


@dataclass(frozen=True)
class Handover:
    """What the current run leaves for the next."""

    profile: Profile
    empty: pd.DataFrame  # the series that have no stock this morning
    calendar: Calendar
    actuals_since: Callable[[int], Actuals]  # a period of that calendar


def recommendation_rows(decision: Decision) -> pd.DataFrame:
    return pd.DataFrame({name: values(decision) for name, (_, values) in COLUMNS.items()})


class DryRun:
    """Reads what earlier runs left, takes no lock and writes nothing."""

    run_id = None

    def __init__(self, settings: Settings, as_of: date) -> None:
        remembered = read_output(settings, lambda connection: recall(connection, settings.forecast, as_of))
        self.memory = remembered or recall(None, settings.forecast, as_of)

    def write_forecasts(self, forecasts: pd.DataFrame, groups: pd.DataFrame, series: int) -> None:
        pass

    def write_recommendations(self, decision: Decision) -> None:
        pass

    def publish(self, findings: Findings, handover: Handover | None, is_on_record: bool) -> None:
        pass


class RunWriter:
    def __init__(self, session: Session, settings: Settings, as_of: date, run_id: int) -> None:
        self.session, self.as_of, self.run_id = session, as_of, run_id
        self.memory = session.transaction(lambda connection: recall(connection, settings.forecast, as_of))
        self._own_row = runs.c.run_id == run_id
        self._series, self._outcome_days = 0, settings.retention.outcome_days

    def write_forecasts(self, forecasts: pd.DataFrame, groups: pd.DataFrame, series: int) -> None:
        self._series += series

        def write_once(connection: Connection) -> None:
            # The count moves with the rows, so a batch whose commit was never acknowledged is not written twice.
            if self._standing(connection, "running")[1] < self._series:
                insert(connection, schema.forecasts, forecasts.assign(run_id=self.run_id))
                insert(connection, schema.group_forecasts, groups.assign(run_id=self.run_id))
                connection.execute(update(runs).where(self._own_row).values(series=self._series))

        self.session.transaction(write_once)

    def write_recommendations(self, decision: Decision) -> None:
        line = schema.recommendations.c

        def write_once(connection: Connection, rows: pd.DataFrame, plan: pd.DataFrame) -> None:
            self._standing(connection, "running")
            first = (line[key] == rows[key].iat[0] for key in schema.KEYS)
            if not connection.scalar(select(line.run_id).where(line.run_id == self.run_id, *first)):
                insert(connection, schema.recommendations, rows.assign(run_id=self.run_id))
                insert(connection, schema.plan, plan.assign(run_id=self.run_id))

        def in_rows(part: slice) -> tuple[pd.DataFrame, pd.DataFrame]:
            own = decision.take(part)
            return recommendation_rows(own), plan_rows(own)

        # One part is put into words while the one before it is written.
        for rows, plan in map_in_order(in_rows, slices(len(decision), LINES_A_TRANSACTION), ComputeSettings(workers=1)):
            self.session.transaction(partial(write_once, rows=rows, plan=plan))

    def publish(self, findings: Findings, handover: Handover | None, is_on_record: bool) -> None:
        """A run that is not `is_on_record` ends as superseded by the one that its date already has."""
        metrics = findings.metrics.assign(metric_id=range(1, len(findings.metrics) + 1))
        alerts = pd.DataFrame(map(asdict, findings.alerts)).assign(priority=range(1, len(findings.alerts) + 1))
        tables = {schema.metrics: metrics, schema.alerts: alerts, schema.purchase_orders: findings.purchases}
        tables[schema.plan_months] = findings.months
        ending = "succeeded" if is_on_record else "superseded"

        def publish_once(connection: Connection) -> None:
            if self._standing(connection, "running", ending)[0] == ending:
                return
            for table, rows in tables.items():
                insert(connection, table, rows.assign(run_id=self.run_id))
            if is_on_record:
                same_date = (runs.c.as_of == self.as_of) & (runs.c.status == "succeeded")
                superseded = list(connection.scalars(select(runs.c.run_id).where(same_date)))
                remember_forecasts(connection, self.memory, findings.tracked.assign(run_id=self.run_id), superseded)
                remember_levels(connection, self.memory, findings.levels.assign(run_id=self.run_id), superseded)
                connection.execute(update(runs).where(same_date).values(status="superseded"))
            if handover:
                remember_empty(connection, self.memory, handover.empty)
                remember_profile(connection, handover.profile, self.run_id)
            totals = {"orders": findings.orders, "order_value": findings.order_value, "finished_at": datetime.now(UTC)}
            connection.execute(update(runs).where(self._own_row).values(status=ending, **totals))

        self.session.transaction(publish_once)
        if handover:
            with _left_to_next_run("bring the outcomes up to date"):
                keep_outcomes(self.session, handover.calendar, handover.actuals_since, self._outcome_days)

    def _standing(self, connection: Connection, *expected: str) -> tuple[str, int]:
        row = connection.execute(select(runs.c.status, runs.c.series).where(self._own_row)).first()
        if row is None or row.status not in expected:
            raise RestockError(f"run {self.run_id} lost its connection, and another run has taken its place")
        return row.status, row.series


@contextmanager
def open_run(settings: Settings, as_of: date, dry_run: bool = False) -> Iterator[RunWriter | DryRun]:
    """Hold the lock for the block. A failure within it is recorded, and leaves the views as they were."""
    if dry_run:
        yield DryRun(settings, as_of)
        return
    if settings.output_url == settings.database:
        connect(settings.database, read_only=True)  # refuses a mistyped SQLite path, which writing would create
    with Session(settings.output_url) as session:
        session.transaction(migrate)
        clear_dead_runs(session)
        try:
            run_id = session.transaction(partial(_start, settings=settings, as_of=as_of, now=datetime.now(UTC)))
            yield RunWriter(session, settings, as_of, run_id)
        except BaseException as error:
            with _left_to_next_run("record the failure"):
                clear_dead_runs(session, cause_of(error))
            raise
        with _left_to_next_run("remove old rows"):
            apply_retention(session, settings.retention)


def _start(connection: Connection, settings: Settings, as_of: date, now: datetime) -> int:
    if run_id := connection.scalar(select(runs.c.run_id).where(runs.c.status == "running", runs.c.started_at == now)):
        return run_id  # the first attempt got through, and its answer was lost
    decisive = settings.model_dump_json(include={"timezone", "inputs", "forecast", "policy"})
    row = runs.insert().values(
        as_of=as_of,
        frequency=settings.forecast.frequency,
        timezone=settings.timezone,
        status="running",
        started_at=now,
        series=0,
        version=__version__,
        config_hash=hashlib.sha256(decisive.encode()).hexdigest()[:16],
        trimmed=False,
    )
    return connection.execute(row).inserted_primary_key[0]  # type: ignore[index]


@contextmanager
def _left_to_next_run(task: str) -> Iterator[None]:
    try:
        yield
    except RestockError as error:
        log.warning("Could not %s, which the next run will do: %s", task, error)
