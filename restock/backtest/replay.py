"""The backtest: each day of a past stretch is ordered for, and then sold, as if it were today."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date, timedelta

import numpy as np
import pandas as pd

from restock.arrays import Floats, Ints
from restock.backtest.accuracy import Scorecard
from restock.backtest.assumptions import list_assumptions
from restock.backtest.players import Knowledge, Players
from restock.backtest.results import Backtest, at_equal_service, outcomes
from restock.backtest.rules import RecentDemand
from restock.backtest.sample import choose_series, narrow, sold_before
from restock.backtest.shelves import Shelves
from restock.config.settings import Settings
from restock.demand.building import build_history
from restock.demand.history import History
from restock.demand.periods import Calendar
from restock.demand.series import locate
from restock.errors import InputError
from restock.inputs.tables import Inputs
from restock.models.forecaster import train
from restock.parallel import worker_count
from restock.policy.terms import Terms, resolve_terms
from restock.progress import progress

log = logging.getLogger(__name__)

USUAL_DAYS, USUAL_COVERS = 182, 3  # the replay spans the longer of these, within the later half of the history


def backtest(
    inputs: Inputs, settings: Settings, as_of: date, *, days: int | None = None, dates: int = 26, series: int = 1000
) -> Backtest:
    """Replay the last `days` before `as_of` for at most so many `series`, with new forecasts on at most `dates`."""
    shop = build_history(inputs, settings.forecast, as_of)
    first = _first_period(shop, inputs, settings, days)
    eligible = sold_before(shop, first)
    chosen = choose_series(eligible, series)
    actual = shop.demand[locate(shop.series, chosen), first:]
    replay = Replay(narrow(inputs, chosen), settings, chosen, shop.calendar.starting_at(first), actual)
    terms, shelves = replay.play(dates)

    table = outcomes(shelves.tallies, terms, (chosen.current_min + chosen.current_max).notna().to_numpy())
    return Backtest(
        first_day=replay.date(0),
        last_day=replay.date(replay.days - 1),
        series=len(chosen),
        eligible_series=len(eligible),
        forecast_dates=replay.forecast_dates,
        assumptions=list_assumptions(actual, terms, replay.calendar),
        accuracy=replay.scorecard.table(),
        rules=table[table.setting.isna()].drop(columns="setting").reset_index(drop=True),
        curve=table[table.setting.notna()].reset_index(drop=True),
        equal_service=at_equal_service(table),
    )


def _first_period(shop: History, inputs: Inputs, settings: Settings, days: int | None) -> int:
    calendar = shop.calendar
    end, known = calendar.edges[calendar.now], int(calendar.lengths[: calendar.now].sum())
    if calendar.now < 2 or (days or 0) > known - calendar.lengths[0]:
        raise InputError(
            f"sales: the history from {calendar.edges[0]} has {known:,} days, too few to learn from some and replay "
            f"{f'{days:,}; give fewer --days' if days else 'the rest; load older sales'}"
        )
    if days is None:
        terms = resolve_terms(shop.series, shop.selling, narrow(inputs, shop.series[:0]), settings.policy, end.item())
        days = min(max(USUAL_DAYS, USUAL_COVERS * int(np.median(terms["cover"]))), known // 2)
    return min(int(np.searchsorted(calendar.edges, end - days)), calendar.now - 1)


@dataclass
class Replay:
    """Days count from the first that is replayed. Only `_demand` and the scorecard ever see `actual`."""

    inputs: Inputs
    settings: Settings
    series: pd.DataFrame
    calendar: Calendar  # from the first replayed period
    actual: Floats  # series by replayed periods, NaN where unknown
    forecast_dates: list[date] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.days = int(self.calendar.lengths[: self.calendar.now].sum())
        self.scorecard = Scorecard(self.settings.forecast.horizon)

    def date(self, day: int) -> date:
        return self.calendar.edges[0].item() + timedelta(days=day)

    def play(self, most_dates: int) -> tuple[Terms, Shelves]:
        """The terms on the first day, and the shelves after the last."""
        opening_terms = self._terms(0, np.arange(len(self.series)))
        if (soonest := opening_terms["arrival"].min()) >= self.days:
            raise InputError(
                f"backtest: the first order would arrive after {soonest} days, and only {self.days} are replayed; "
                "give more --days, or load older sales"
            )
        forecast_days, longest_cover = self._forecast_days(most_dates), opening_terms.longest_cover_days
        players = Players(self.series.current_min.to_numpy(), self.series.current_max.to_numpy())
        with progress("Replaying days", self.days) as advance:
            known = self._learn(0, longest_cover)
            shelves = Shelves(players.opening_stock(known, opening_terms), opening_terms)
            next_order = opening_terms["order_day"].copy()
            for day, demand in enumerate(self._demand()):
                if day in forecast_days[1:]:
                    known = self._learn_again(known, day, longest_cover)
                shelves.discard(day)
                if len(rows := np.flatnonzero(next_order == day)):
                    terms = self._terms(day, rows)
                    shelves.order(rows, players.orders(known, day, rows, terms, shelves), day + terms["arrival"])
                    next_order[rows] += terms["cover"] - terms["arrival"]
                shelves.receive(day)
                shelves.sell(day, demand)
                advance(1)
        return opening_terms, shelves

    def _forecast_days(self, most: int) -> list[int]:
        step = -(-self.calendar.now // most)
        if self.calendar.frequency == "day" and step > 3:
            step += -step % 7  # whole weeks, to stay in step with weekly orders
        return (self.calendar.edges[: self.calendar.now : step] - self.calendar.edges[0]).astype(int).tolist()

    def _terms(self, day: int, rows: Ints) -> Terms:
        everyone = np.ones(len(rows), bool)
        return resolve_terms(self.series.iloc[rows], everyone, self.inputs, self.settings.policy, self.date(day))

    def _demand(self) -> Iterator[Floats]:
        for period, length in enumerate(self.calendar.lengths[: self.calendar.now].tolist()):
            yield from [np.nan_to_num(self.actual[:, period].astype(float).round(3)) / length] * length

    def _learn(self, day: int, longest_cover: int) -> Knowledge:
        settings = self.settings.forecast
        history = build_history(self.inputs, settings, self.date(day))
        rows = locate(history.series, self.series)
        outlook = train(history, settings, longest_cover, worker_count(self.settings.compute)).outlook(rows)
        recent = RecentDemand.measure(history, rows)
        period = int(np.searchsorted(self.calendar.edges, np.datetime64(self.date(day))))
        actual = self.actual[:, period : period + settings.horizon]
        self.scorecard.add(outlook.periods()[0], history.demand[rows], recent, actual, settings.frequency)
        self.forecast_dates.append(self.date(day))
        return Knowledge(day, outlook, recent, history.decimals[rows])

    def _learn_again(self, known: Knowledge, day: int, longest_cover: int) -> Knowledge:
        """After a night that the job would have refused, such as in a long closure, the last forecast stays in use."""
        try:
            return self._learn(day, longest_cover)
        except InputError as refusal:
            log.warning("No new forecast on %s: %s", self.date(day), refusal)
            return known
