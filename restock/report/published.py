"""One whole run, read from the output database."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any, Generic, TypeVar

import pandas as pd
import sqlalchemy as sa

from restock.config.settings import Settings
from restock.core.errors import ConfigError, RestockError
from restock.core.spelling import listing
from restock.planning.reasons import LIKELY
from restock.report.wording import Caution, long_date
from restock.results.queries import Run, current_run, freshness, has_synthetic_mark, read_output, recent_runs
from restock.results.schema import alerts, empty_spells, forecasts, metrics, purchase_orders, recommendations, runs

RECENT_RUNS = 7

Found = TypeVar("Found")

line = recommendations.c
IS_BOUGHT = sa.func.coalesce(line.source_location_id, "") == ""  # and not drawn from a warehouse
IS_RUNNING_OUT = (line.risk_before_arrival >= LIKELY) & (line.status != "discontinued")
MOST_AT_RISK_FIRST = [
    sa.func.coalesce(column, -1).desc() for column in (line.money_at_risk, line.expected_shortage, line.demand_mean)
]


@dataclass(frozen=True)
class Published:
    """The rows of one run."""

    connection: sa.Connection
    run: Run

    def recommendations(
        self, *conditions: Any, first: Any = None, limit: int | None = None, columns: Sequence[Any] = ()
    ) -> pd.DataFrame:
        """In the order of `first`, and then with the most money at risk first."""
        order = [*([] if first is None else [first]), *MOST_AT_RISK_FIRST, line.item_id, line.location_id]
        return self.frame(self._of(recommendations, *columns).where(*conditions).order_by(*order).limit(limit))

    def count(self, *conditions: Any) -> int:
        return self.connection.scalar(self._of(recommendations, sa.func.count()).where(*conditions)) or 0

    def total(self, column: Any) -> float | None:
        """None where no line has a value."""
        return self.connection.scalar(self._of(recommendations, sa.func.sum(column)))

    def order_sizes(self, statuses: Collection[str]) -> pd.Series:
        """The number of lines, by status, supplier and location."""
        key = line.status, line.supplier_id, line.location_id
        query = self._of(recommendations, *key, sa.func.count().label("size")).where(line.status.in_(statuses))
        return self.frame(query.group_by(*key)).set_index([column.name for column in key])["size"]

    def item_ids(self, *conditions: Any) -> sa.Select[Any]:
        """A subquery."""
        return self._of(recommendations, line.item_id).where(*conditions)

    def find(self, wanted: Collection[str], *columns: Any) -> list[str]:
        """The ids in the first column that go by these names: exactly, or else in any column and any case."""
        names = self.frame(self._of(recommendations, *columns).distinct().order_by(*columns))
        ids, folded, found = names.iloc[:, 0], names.map(str.casefold), []
        for name in wanted:
            matches = ids[ids == name] if (ids == name).any() else ids[folded.eq(name.casefold()).any(axis=1)]
            if matches.empty:
                kind, choices = columns[0].name.removesuffix("_id"), ids[ids != ""].unique()
                way_out = f"give one of {listing(choices)}" if len(choices) else f"this shop names no {kind}s"
                raise ConfigError(f"--{kind}: there is no {kind} {name!r}; {way_out}")
            found += matches.tolist()
        return found

    def supplier_totals(self) -> pd.DataFrame:
        """Today's orders, the dearest supplier first."""
        sums = (
            sa.func.max(line.supplier_name).label("supplier_name"),
            sa.func.count().label("line_count"),
            sa.func.count(line.order_value).label("costed"),
            sa.func.sum(line.order_value).label("order_value"),
        )
        query = self._of(recommendations, line.supplier_id, *sums).where(line.status == "order")
        totals = self.frame(query.group_by(line.supplier_id))
        return totals.sort_values(["order_value", "line_count", "supplier_id"], ascending=[False, False, True])

    def purchase_orders(self) -> pd.DataFrame:
        return self.frame(self._of(purchase_orders).order_by(*purchase_orders.primary_key))

    def forecasts(self, series: pd.DataFrame) -> pd.DataFrame:
        """A query for each location, since not every database looks up pairs of ids in its index."""
        queries = (
            self._of(forecasts).where(forecasts.c.location_id == location, forecasts.c.item_id.in_(items.tolist()))
            for location, items in series.groupby("location_id").item_id
        )
        return pd.concat(map(self.frame, queries)).sort_values("horizon", ignore_index=True)

    def empty_spells(self, series: pd.DataFrame) -> pd.DataFrame:
        return self.frame(sa.select(empty_spells).where(empty_spells.c.item_id.in_(series.item_id.unique().tolist())))

    def metrics(self) -> pd.DataFrame:
        return self.frame(self._of(metrics))

    def loss_history(self) -> pd.DataFrame:
        """The whole shop's mean loss, and the baseline's, for this run and the earlier ones of its frequency."""
        score = metrics.c
        query = sa.select(runs.c.as_of, score.kind, score.metric, score.value).join_from(
            runs, metrics, score.run_id == runs.c.run_id
        )
        return self.frame(
            query.where(runs.c.status == "succeeded", runs.c.frequency == self.run.frequency)
            .where(score.segment == "all", score.horizon.is_(None), score["quantile"].is_(None))
            .where(score.metric.in_(["pinball_loss", "baseline_pinball_loss"]))
        )

    def alerts(self, *conditions: Any) -> pd.DataFrame:
        return self.frame(self._of(alerts).where(*conditions).order_by(alerts.c.priority))

    def previous(self) -> "Published | None":
        """The run that the views showed before this one."""
        query = sa.select(runs).where(
            (runs.c.status == "succeeded") | ((runs.c.status == "superseded") & ~runs.c.trimmed),
            (runs.c.as_of < self.run.as_of) | ((runs.c.as_of == self.run.as_of) & (runs.c.run_id < self.run.run_id)),
        )
        return self._latest(query)

    def standing_on(self, day: date) -> "Published":
        """The run on record for that day, or else for the last day before it that has one."""
        on_record = runs.c.status == "succeeded"
        if found := self._latest(sa.select(runs).where(on_record, runs.c.as_of <= day)):
            return found
        first = self.connection.scalar(sa.select(sa.func.min(runs.c.as_of)).where(on_record))
        raise ConfigError(f"--as-of: no run is kept from {day} or before (see retention.days); give {first} or later")

    def _latest(self, query: sa.Select[Any]) -> "Published | None":
        """Of one date's runs, that on record comes before a back-dated one that did not replace it."""
        order = runs.c.as_of.desc(), sa.case((runs.c.status == "succeeded", 0), else_=1), runs.c.run_id.desc()
        run = self.connection.execute(query.order_by(*order).limit(1)).first()
        return None if run is None else Published(self.connection, run)

    def frame(self, query: sa.Select[Any]) -> pd.DataFrame:
        """NULL becomes NaN among numbers and the empty string in text."""
        values = list(map(tuple, self.connection.execute(query).all()))
        rows = pd.DataFrame(values, columns=query.selected_columns.keys(), dtype=object)
        for name, column in query.selected_columns.items():
            if isinstance(column.type, sa.String):
                rows[name] = rows[name].fillna("").astype("str")
            elif isinstance(column.type, sa.Float | sa.Integer):
                rows[name] = rows[name].astype(float if isinstance(column.type, sa.Float) else "Int64")
        return rows

    def _of(self, table: sa.Table, *columns: Any) -> sa.Select[Any]:
        return sa.select(*(columns or [table])).where(table.c.run_id == self.run.run_id)


@dataclass(frozen=True)
class Results(Generic[Found]):
    """What the output database held at one moment."""

    run: Run | None = None
    found: Found | None = None
    recent: list[Run] = field(default_factory=list)
    is_stale: bool = False  # a run that was due has not come
    is_old: bool = False  # the run is for a day before today
    synthetic: bool = False

    @property
    def failure(self) -> str:
        """The cause, if the last run to end failed."""
        ended = next((run for run in self.recent if run.status != "running"), None)
        return ended.error if ended is not None and ended.status == "failed" else ""

    @property
    def unfinished(self) -> Run | None:
        """The latest run, if it is under way or was killed. Only the next run can tell which."""
        return next((run for run in self.recent[:1] if run.status == "running"), None)

    @property
    def cautions(self) -> list[Caution]:
        """What anyone about to order must know."""
        cautions = [Caution("critical", "The last run failed", f"The cause: {self.failure}")] if self.failure else []
        if self.run is not None and self.unfinished is not None:
            detail = f"Run {self.unfinished.run_id} is under way, or was killed. Shown is run {self.run.run_id}."
            cautions.append(Caution("warning", "The last run has not finished", detail))
        return [*cautions, self.age_caution] if self.is_stale or self.is_old else cautions

    @property
    def age_caution(self) -> Caution:
        """What is said of the results once their day has passed."""
        assert self.run is not None
        advice = (
            f"They are for {long_date(self.run.as_of)}. Stock may have moved since: get a new run before you order."
        )
        if self.is_stale:
            return Caution("critical", "These results are stale", advice)
        return Caution("warning", "These results are not today’s", advice)

    def require(self) -> Found:
        if self.found is None:
            failure = self.failure and f" (the last one failed: {self.failure})"
            raise RestockError(f"no run has succeeded yet{failure}; start one with `restock run`")
        return self.found


def read_results(settings: Settings, gather: Callable[[Published], Found]) -> Results[Found]:
    """From one snapshot: a run that is published meanwhile, and what its retention removes, change nothing."""

    def read(connection: sa.Connection) -> Results[Found]:
        if connection.dialect.name == "sqlite":
            connection.exec_driver_sql("BEGIN")  # the driver opens a transaction only to write
        run, recent = current_run(connection), recent_runs(connection, RECENT_RUNS)
        synthetic = has_synthetic_mark(connection)
        if run is None:
            return Results(recent=recent, synthetic=synthetic)
        is_stale, is_old = freshness(run, settings).stale, run.as_of < settings.today()
        return Results(run, gather(Published(connection, run)), recent, is_stale, is_old, synthetic)

    return read_output(settings, read) or Results()


def is_on_sale(model: str, means: Iterable[float]) -> bool:
    """A warehouse's line or a part may have neither a history nor a forecast of its own to show."""
    return model != "borrowed" or any(means)
