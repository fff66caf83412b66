"""The backtest: each day of a past stretch is ordered for, and then sold, as if it were today."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date, timedelta

import numpy as np
import pandas as pd

from restock.config.settings import Settings
from restock.core.arrays import Floats, Ints
from restock.core.calendar import Calendar
from restock.core.errors import InputError
from restock.core.keys import locate
from restock.core.progress import progress
from restock.demand.building import build_history
from restock.demand.history import History
from restock.evaluation.backtest.accuracy import Comparison
from restock.evaluation.backtest.assumptions import list_assumptions
from restock.evaluation.backtest.origins import ForecastOrigin, follow, forecast_dates
from restock.evaluation.backtest.policies import Policies, opening_stock, planned_spend, spend_weights
from restock.evaluation.backtest.results import Backtest, at_equal_service, outcomes
from restock.evaluation.backtest.sample import SampledShares, choose_series, sold_before, with_supply
from restock.evaluation.backtest.simulation import SimulatedStock
from restock.planning.seasons import place_seasons
from restock.planning.terms import Terms, resolve_terms
from restock.sources.inputs import Inputs

USUAL_DAYS, USUAL_COVERS = 182, 3  # the replay spans the longer of these, within the later half of the history
SCORED_DATES = 7  # orders need only totals, and forecasts by period take as long again
PLANS_A_SPAN = 3  # plans are checked about monthly


@dataclass(frozen=True)
class Extent:
    """How much is replayed, which sets how long it takes."""

    days: int | None  # None: the usual span
    series: int  # at most
    dates: int  # with new forecasts, at most


def backtest(inputs: Inputs, settings: Settings, as_of: date, extent: Extent) -> Backtest:
    """Replay the days before `as_of`."""
    history = build_history(inputs, settings.forecast, as_of)
    first = _first_period(history, inputs, settings, extent.days)
    eligible = sold_before(history, first)
    sellers = choose_series(eligible, extent.series)
    chosen = with_supply(sellers, history, inputs)
    actual = history.demand[locate(history.series, chosen), first:]
    calendar, shares = (
        history.calendar.starting_at(first),
        SampledShares.of(chosen, with_supply(eligible, history, inputs)),
    )
    replay = Replay(inputs.past_of(chosen), settings, chosen, calendar, actual, shares)
    simulated, terms = replay.play(extent), replay.terms[0]

    table = outcomes(simulated.tallies, terms, (chosen.current_min + chosen.current_max).notna().to_numpy())
    return Backtest(
        first_day=replay.date(0),
        last_day=replay.date(replay.days - 1),
        series=len(sellers),
        eligible_series=len(eligible),
        forecast_dates=replay.forecast_dates,
        assumptions=list_assumptions(
            actual[locate(chosen, sellers)], terms, replay.calendar, int(simulated.tallies["cycles"][0].sum())
        ),
        accuracy=Comparison.concat(replay.comparisons).table(),
        rules=table[table.setting.isna()].drop(columns="setting").reset_index(drop=True),
        curve=table[table.setting.notna()].reset_index(drop=True),
        equal_service=at_equal_service(table),
        plans=replay.plans(),
    )


def _first_period(history: History, inputs: Inputs, settings: Settings, days: int | None) -> int:
    calendar = history.calendar
    end, known = calendar.edges[calendar.now], int(calendar.lengths[: calendar.now].sum())
    if calendar.now < 2 or (days or 0) > known - calendar.lengths[0]:
        raise InputError(
            f"sales: the history from {calendar.edges[0]} has {known:,} days, too few to learn from some and replay "
            f"{f'{days:,}; give fewer --days' if days else 'the rest; load older sales'}"
        )
    if days is None:
        terms = resolve_terms(history.series, history.decimals, inputs, settings.policy, end.item())
        days = min(max(USUAL_DAYS, USUAL_COVERS * int(np.median(terms.timing.cover))), known // 2)
    return min(int(np.searchsorted(calendar.edges, end - days)), calendar.now - 1)


@dataclass
class Replay:
    """Days count from the first that is replayed. Only the simulated stock and the scores ever see `actual`."""

    inputs: Inputs
    settings: Settings
    series: pd.DataFrame
    calendar: Calendar  # from the first replayed period
    actual: Floats  # series by replayed periods, NaN where unknown
    sampled: SampledShares | None = None

    def __post_init__(self) -> None:
        self.days = int(self.calendar.lengths[: self.calendar.now].sum())
        self.comparisons: list[Comparison] = []
        self.forecast_dates: list[date] = []
        self.planned: dict[int, float] = {}  # by the day on which the plan was made
        self.spend = np.zeros(self.days)
        # Without stock and overrides, the terms depend on nothing but the weekday and the season.
        self.terms = [self._terms(day) for day in range(7)]

    def date(self, day: int) -> date:
        return self.calendar.edges[0].item() + timedelta(days=day)

    def play(self, extent: Extent) -> SimulatedStock:
        opening = self.terms[0]
        if (soonest := opening.timing.arrival.min()) >= self.days:
            raise InputError(
                f"backtest: the first order would arrive after {soonest} days, and only {self.days} are replayed; "
                "give more --days, or load older sales"
            )
        policies = Policies(self.series.current_min.to_numpy(), self.series.current_max.to_numpy(), opening.route)
        next_order, network = opening.timing.order_day.copy(), opening.route.networks()
        with progress("Replaying days", self.days) as advance:
            for day, (origin, demand) in enumerate(zip(self._origins(extent), self._demand(), strict=True)):
                if day == 0:
                    simulated = SimulatedStock(opening_stock(origin, opening), opening)
                simulated.discard(day)
                if origin.date == self.date(day) and self._checks_plan(day):
                    self.planned[day] = planned_spend(origin, day, self._terms_on(day, origin, next_order), simulated)
                if (is_due := next_order == day).any():
                    if opening.route.is_linked and not opening.route.put_away_days:
                        simulated.receive(day)
                    rows = np.flatnonzero(np.isin(network, network[is_due]))
                    terms, due = self._terms_on(day, origin, next_order).take(rows), np.flatnonzero(is_due)
                    quantities = policies.orders(origin, day, rows, terms, simulated)[:, is_due[rows]]
                    timing = terms.timing.take(np.flatnonzero(is_due[rows]))
                    simulated.order(due, quantities, day + timing.arrival)
                    self.spend[day] = quantities[0] @ spend_weights(opening)[due]
                    next_order[due] += timing.next_order(timing.order_day)
                simulated.receive(day)
                simulated.sell(day, opening.route.used(demand))
                advance(1)
        return simulated

    def _terms(self, day: int) -> Terms:
        whole = np.zeros(len(self.series), np.int8)  # until a forecast date's history says otherwise
        terms = resolve_terms(
            self.series, whole, self.inputs, self.settings.policy, self.date(day), self.calendar.frequency
        )
        return replace(terms, limits=self.sampled.of_limits(terms.limits)) if self.sampled else terms

    def _terms_on(self, day: int, origin: ForecastOrigin, next_order: Ints) -> Terms:
        terms, as_of = self.terms[day % 7], self.date(day)
        return replace(
            terms,
            as_of=as_of,
            timing=replace(terms.timing, due=next_order - day),
            supply=replace(terms.supply, decimals=terms.route.finest(origin.decimals)),
            season=place_seasons(self.series, terms.timing.arrival, as_of),
        )

    def _checks_plan(self, day: int) -> bool:
        """A few plans whose days are all replayed."""
        days = self.settings.policy.plan_days
        return 0 < days <= self.days - day and day >= max(self.planned, default=-days) + days / PLANS_A_SPAN

    def plans(self) -> pd.DataFrame:
        days = self.settings.policy.plan_days
        rows = [(self.date(day), spend, self.spend[day : day + days].sum()) for day, spend in self.planned.items()]
        return pd.DataFrame(rows, columns=["date", "planned", "replayed"]).assign(days=days)

    def _demand(self) -> Iterator[Floats]:
        for period, length in enumerate(self.calendar.lengths[: self.calendar.now].tolist()):
            yield from [np.nan_to_num(self.actual[:, period].astype(float).round(3)) / length] * length

    def _origins(self, extent: Extent) -> Iterator[ForecastOrigin]:
        """The latest forecasts on each day."""
        dates = forecast_dates(self.calendar, extent.dates)
        ends = [*dates[1:], self.date(self.days)]
        # An order placed between two dates looks further ahead of its forecast than one cover.
        review = min((terms.timing.review).min() for terms in self.terms)
        reach = max(terms.route.reach.max() for terms in self.terms) + max((ends[0] - dates[0]).days - review, 0)
        trained = follow(self.inputs, self.settings, self.series, dates, int(reach))
        scored = dates[:: -(-len(dates) // SCORED_DATES)]
        for as_of, until, fresh in zip(dates, ends, trained, strict=True):
            if fresh:
                origin = fresh
                self.forecast_dates.append(as_of)
                if as_of in scored:
                    self._score(origin)
            yield from [origin] * (until - as_of).days

    def _score(self, origin: ForecastOrigin) -> None:
        settings = self.settings.forecast
        period = int(np.searchsorted(self.calendar.edges, np.datetime64(origin.date)))
        actual = self.actual[:, period : period + settings.horizon]
        quantiles = origin.forecast.periods()[0]
        self.comparisons.append(Comparison.of(quantiles, origin.past, origin.recent, actual, settings.frequency))
