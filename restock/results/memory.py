"""What a run learns from the runs before it, and leaves for those after it."""

from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
import pandas as pd
from sqlalchemy import (
    Connection,
    delete,
    func,
    select,
)

from restock.config.settings import ForecastSettings
from restock.core.calendar import Calendar
from restock.core.keys import KEYS, locate
from restock.core.limits import HISTORY_PERIODS
from restock.evaluation.guards.profile import Figure, Profile
from restock.evaluation.live import SCORED_PERIODS
from restock.planning.decision import Decision
from restock.results.bulk import insert, read
from restock.results.schema import (
    empty_spells,
    profiles,
    recommendations,
    runs,
    stock_samples,
    tracked_forecasts,
    tracked_levels,
)
from restock.sources.inputs import LastRun
from restock.sources.stock import usable

ORDER_COLUMNS = (*KEYS, "status", "order_quantity", "on_hand", "on_order", "last_order_date")


@dataclass(frozen=True)
class Memory:
    as_of: date
    spells: pd.DataFrame  # the rows of `empty_spells` that began before the as-of date
    issued: pd.DataFrame  # the rows of `tracked_forecasts` to score
    levels: pd.DataFrame  # likewise, of `tracked_levels`
    history_from: date  # no model looks further back
    scored_from: date
    same_frequency: bool  # as the last run to publish, and so as all the tracked forecasts
    opens_period: bool  # no earlier run was made within the same week or month, from the same history
    is_latest: bool  # no run has succeeded for a later date
    has_orders: bool  # a run that knew the stock has succeeded for this very date
    profile: Profile  # of the run that the views show
    last_run: LastRun | None = None


def recall(connection: Connection | None, settings: ForecastSettings, as_of: date) -> Memory:
    """Without a connection, the memory of a first run."""

    def period_start(day: date, back: int = 0) -> date:
        return Calendar.around(day, settings.frequency, settings.week_start, back, 0).edges[0].item()

    succeeded = runs.c.status == "succeeded"
    alike = succeeded & (runs.c.frequency == settings.frequency)
    latest = previous = frequency = orders = None
    if connection:
        latest = connection.scalar(select(func.max(runs.c.as_of)).where(succeeded))
        frequency = connection.scalar(select(runs.c.frequency).where(succeeded).order_by(runs.c.run_id.desc()).limit(1))
        previous = connection.scalar(select(func.max(runs.c.as_of)).where(alike, runs.c.as_of < as_of))
        orders = connection.scalar(select(runs.c.orders).where(succeeded, runs.c.as_of == as_of))
    # After a pause the window reaches back to the previous run, so that no forecast goes unscored.
    scored_from = min(period_start(as_of, SCORED_PERIODS), period_start(previous or as_of))
    same_frequency, start = frequency == settings.frequency, tracked_forecasts.c.period_start
    issued = select(tracked_forecasts).where(start >= scored_from, start < period_start(as_of))
    issued = issued.order_by(*tracked_forecasts.columns[:4])
    levels = select(tracked_levels).where(tracked_levels.c.last_day < as_of, tracked_levels.c.scored_until >= as_of)
    return Memory(
        as_of,
        spells=read(connection, select(empty_spells).where(empty_spells.c.first_day < as_of)),
        issued=read(connection if same_frequency else None, issued),
        levels=read(connection if same_frequency else None, levels.order_by(*tracked_levels.primary_key)),
        history_from=period_start(as_of, HISTORY_PERIODS[settings.frequency]),
        scored_from=scored_from,
        same_frequency=same_frequency,
        opens_period=not same_frequency or previous is None or previous < period_start(as_of),
        is_latest=latest is None or latest <= as_of,
        has_orders=orders is not None,
        profile=_recall_profile(connection),
        last_run=_recall_orders(connection) if connection else None,
    )


def _recall_orders(connection: Connection) -> LastRun | None:
    with_stock = select(runs).where(runs.c.status == "succeeded", runs.c.orders.is_not(None), ~runs.c.trimmed)
    if (run := connection.execute(with_stock.order_by(runs.c.as_of.desc()).limit(1)).first()) is None:
        return None
    line = recommendations.c
    query = select(*line[ORDER_COLUMNS]).where(
        line.run_id == run.run_id, (line.on_order > 0) | (line.order_quantity > 0)
    )
    return LastRun(run.as_of, read(connection, query))


def remember_profile(connection: Connection, profile: Profile, run_id: int) -> None:
    """In place of the last run's."""
    rows = [(*key, *figure) for key, figure in profile.figures.items()]
    figures = pd.DataFrame(rows, columns=["measure", "location_id", *Figure._fields])
    for table, frame in [(profiles, figures), (stock_samples, profile.stock)]:
        connection.execute(delete(table))
        insert(connection, table, frame.assign(run_id=run_id))


def _recall_profile(connection: Connection | None) -> Profile:
    rows = connection.execute(select(profiles)).all() if connection else []
    figures = {(row.measure, row.location_id): Figure(row.value, row.first_day, row.last_day) for row in rows}
    sample = select(stock_samples).order_by(*stock_samples.primary_key)
    return Profile(figures, read(connection, sample).drop(columns="run_id"))


def remember_forecasts(connection: Connection, memory: Memory, tracked: pd.DataFrame, superseded: list[int]) -> None:
    """Tracked forecasts may outlive their run's row, so a change of frequency removes them all."""
    scored = [tracked_forecasts.c.period_start < memory.scored_from] if memory.same_frequency else []
    connection.execute(delete(tracked_forecasts).where(*scored))
    if superseded:
        connection.execute(delete(tracked_forecasts).where(tracked_forecasts.c.run_id.in_(superseded)))
    if memory.opens_period:
        insert(connection, tracked_forecasts, tracked.sort_values("period_start", kind="stable"))


def remember_levels(connection: Connection, memory: Memory, levels: pd.DataFrame, superseded: list[int]) -> None:
    """A series is followed anew once its last cover has passed, so that no sale is scored twice."""
    level = tracked_levels.c
    done = [(level.scored_until < memory.as_of) | level.run_id.in_(superseded)] if memory.same_frequency else []
    connection.execute(delete(tracked_levels).where(*done))
    running = read(connection, select(tracked_levels).where(level.last_day >= memory.as_of))
    insert(connection, tracked_levels, levels[locate(running[KEYS].drop_duplicates(), levels) < 0])


def empty_shelves(inventory: pd.DataFrame | None, decision: Decision) -> pd.DataFrame:
    """A reading that is in doubt, or from after the as-of date, would hide that day's true sales from later runs."""
    if inventory is None:
        return pd.DataFrame(columns=KEYS)
    terms, stock, uses = decision.terms, decision.stock, decision.terms.route.uses
    series = pd.DataFrame({key: getattr(terms.labels, key) for key in KEYS})
    read_later = inventory.date >= pd.Timestamp(terms.as_of + timedelta(days=1))
    is_empty = np.zeros(len(series), bool)
    is_empty[locate(series, inventory[(usable(inventory) <= 0) & ~read_later])] = True
    is_empty &= ~stock.untrusted & ~terms.route.is_kit
    # A kit is out of stock when a part is. Stock below zero is that of a part which nobody counts.
    is_empty[uses.kit[(is_empty & (stock.on_hand >= 0) & ~terms.supply.discontinued)[uses.row]]] = True
    return series[is_empty]


def remember_empty(connection: Connection, memory: Memory, empty: pd.DataFrame) -> None:
    """Carry yesterday's spells on through today, or open new ones, in place of what an earlier run saw today."""
    today, yesterday = pd.Timestamp(memory.as_of), memory.as_of - timedelta(days=1)
    going = memory.spells.loc[memory.spells.last_day >= pd.Timestamp(yesterday), [*KEYS, "first_day"]]
    spells = going.merge(empty[KEYS].astype("str").assign(last_day=today), on=KEYS, how="outer")
    connection.execute(delete(empty_spells).where(empty_spells.c.last_day >= yesterday))
    connection.execute(delete(empty_spells).where(empty_spells.c.last_day < memory.history_from))
    insert(connection, empty_spells, spells.fillna({"first_day": today, "last_day": pd.Timestamp(yesterday)}))
