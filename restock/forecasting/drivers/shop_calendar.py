"""The calendar's effect on whole groups: the lengths of months, weekdays, parts of the month, and events.

Each is measured for the shop, then for each category and location, and kept as far as it stands out from the noise.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from restock.core.arrays import Flags, Floats, Ints, Rows
from restock.core.calendar import DAYS_A_PERIOD, weekday_of
from restock.core.grids import ratio, sum_by
from restock.demand.events import EVERYWHERE
from restock.forecasting.drivers.base import ByGroup, Driver, Effect, Evidence, Stage, dispersion, local_fit
from restock.forecasting.drivers.recurrence import MOST_NAMES, event_effects, list_occurrences
from restock.forecasting.survey import Survey

DAYS_FOR_WEEKDAYS, DAYS_FOR_MONTH_PARTS, DAYS_A_PART = 14, 150, 4
EVENT_LAGS = {"day": (0, -1, 1, -2, 2, -3), "week": (0, -1, 1), "month": (0,)}
HALF_LIFE_YEARS = 1.5
EVIDENCE = 1.5  # as in the James-Stein estimator, an effect counts once its square passes so many times its variance
LEAST_FACTOR, LARGEST_FACTOR = 0.03, 30  # a sale is divided by its period's factor, so a tiny one would make it a trend
BEYOND_THE_PAST = 1.5  # events that have never met would multiply past all experience

Mark = tuple[Ints, Flags]  # some periods, and the groups that are touched in each


@dataclass(frozen=True)
class _GroupFactor:
    factor: ByGroup

    def take(self, rows: Rows) -> Self:
        return replace(self, factor=self.factor.take(rows))

    def effect(self, evidence: Evidence) -> Effect:
        return Effect(slice(None), self.factor.for_each())


class Cycles(_GroupFactor, Driver):
    name, role, stage = "cycles", "season", Stage.SHOP_CYCLES

    @classmethod
    def fit(cls, survey: Survey) -> Self | None:
        calendar = survey.calendar
        if calendar.frequency == "month":
            return cls(survey.explain(calendar.lengths / np.float32(DAYS_A_PERIOD["month"])))
        if calendar.frequency != "day" or calendar.now < DAYS_FOR_WEEKDAYS:
            return None
        cycles = [weekday_of(calendar.starts)]
        cycles += [calendar.days_of_month // DAYS_A_PART] if calendar.now >= DAYS_FOR_MONTH_PARTS else []
        periods = [np.flatnonzero(cycle == step) for cycle in cycles for step in np.unique(cycle)]
        return cls(survey.explain(_marked_effect(survey, [(each, np.ones((1, len(each)), bool)) for each in periods])))


class Events(_GroupFactor, Driver):
    """A long run-up must have come again and again; the days next to an event count from its first time."""

    name, role, stage = "events", "event", Stage.SHOP_EVENTS

    @classmethod
    def fit(cls, survey: Survey) -> Self | None:
        history, calendar = survey.history, survey.calendar
        if not (history.events.period < calendar.now).any():
            return None
        factor = np.ones(survey.effect.shape, np.float32)
        shared = list_occurrences(history.events[history.events.location == EVERYWHERE], 1, calendar)
        for groups in survey.groupings[: 1 + survey.group_category.any()] if shared else []:
            sold, expected = (
                sum_by(groups, each) for each in (survey.totals.sold, survey.expected * factor[:, : calendar.now])
            )
            exposure = np.pad(expected, ((0, 0), (0, len(calendar) - calendar.now)))
            factor *= event_effects(sold, exposure, np.zeros(len(sold), np.int64), shared, calendar)[0][groups]
        factor = _marked_effect(survey, _event_marks(survey), factor)
        highest = BEYOND_THE_PAST * factor[:, : calendar.now].max(axis=1, keepdims=True).clip(min=1)
        return cls(survey.explain(factor.clip(LEAST_FACTOR, highest)))


def _marked_effect(survey: Survey, marks: Iterable[Mark], start: Floats | None = None) -> Floats:
    """(groups, periods), by backfitting one mark after another."""
    calendar, now, all_sold, marks = survey.calendar, survey.calendar.now, survey.totals.sold, list(marks)
    effect = np.ones(survey.effect.shape, np.float32) if start is None else start.copy()
    recency = (0.5 ** (np.arange(now)[::-1] / (HALF_LIFE_YEARS * calendar.year))).astype(np.float32)
    for groups in survey.groupings:
        count, expected = groups.max() + 1, local_fit(all_sold, survey.expected * effect[:, :now], calendar)
        noise = dispersion(sum_by(groups, all_sold), sum_by(groups, expected), calendar)
        for periods, marked in marks:
            past = periods[periods < now]
            weight = marked[:, : len(past)] * recency[past]
            sold = np.bincount(groups, (all_sold[:, past] * weight).sum(axis=1), count)
            usual = np.bincount(groups, (expected[:, past] * weight).sum(axis=1), count)
            variance = noise * np.bincount(groups, (expected[:, past] * weight**2).sum(axis=1), count)
            shrinkage = (1 - EVIDENCE * ratio(variance, (sold - usual) ** 2, 1)).clip(min=0)
            factor = (1 + shrinkage * (ratio(sold, usual, 1) - 1)).clip(LEAST_FACTOR, LARGEST_FACTOR)
            factor = np.where(marked, factor[groups, None], 1).astype(np.float32)
            effect[:, periods] *= factor
            expected[:, past] *= factor[:, : len(past)]
    return effect.clip(min=LEAST_FACTOR)


def _event_marks(survey: Survey) -> Iterator[Mark]:
    events, calendar = survey.history.events, survey.calendar
    lags = EVENT_LAGS[calendar.frequency]
    names = events[events.period < calendar.now].name.value_counts().sort_index().nlargest(MOST_NAMES)
    by_name, margin = dict(list(events.groupby("name"))), max(map(abs, lags)) + 1
    for name in names.index:
        happens = np.zeros((len(survey.history.locations) + 1, len(calendar) + 2 * margin), bool)
        happens[by_name[name].location.to_numpy(), by_name[name].period.to_numpy() + margin] = True
        happens = happens[:EVERYWHERE] | happens[EVERYWHERE]
        for lag in lags:
            marked = (np.roll(happens, lag, axis=1) & ~(happens & (lag != 0)))[:, margin:-margin]
            periods = np.flatnonzero(marked.any(axis=0))
            yield periods, marked[:, periods][survey.group_location]
