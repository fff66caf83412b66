"""The calendar's effect on demand: weekdays, days of the month, events with their run-up and aftermath, and seasons.

The unit is a *shelf*, one category at one location. Sums over a shelf show these effects far more clearly than any
one series does. Each effect is measured for the shop, then for each category and location, and kept as far as it
stands out from the noise.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from restock.arrays import Flags, Floats, Ints
from restock.demand.events import EVERYWHERE
from restock.demand.periods import Calendar, weekday_of
from restock.grids import centred_sum, ratio, sum_by

TREND_WIDTH = {"day": 35, "week": 9, "month": 7}
EVENT_LAGS = {"day": (0, -1, 1, -2, 2, -3), "week": (0, -1, 1), "month": (0,)}
SEASON_WIDTH = {"day": 7, "week": 1, "month": 1}
HALF_LIFE_YEARS = 1.5
MOST_EVENT_NAMES = 100
EVIDENCE = 1.5  # an effect counts once its square passes so many times its variance
UNTESTED_SEASON = 0.6  # the trust in a season that has been seen only once


@dataclass(frozen=True)
class Shelves:
    category: Ints
    location: Ints
    sold: Floats  # (shelves, past periods)
    usual: Floats  # what the series then on sale would sell at their mean rates

    @property
    def groupings(self) -> list[Ints]:
        finer = [groups for groups in (self.category, self.location) if groups.any()]
        return [np.zeros_like(self.category), *finer]


def calendar_effect(shelves: Shelves, events: pd.DataFrame, calendar: Calendar) -> Floats:
    """A factor for each shelf and period, past and future."""
    effect = _marked_effect(shelves, events, calendar)
    if calendar.now > calendar.year:
        for groups in shelves.groupings[: 1 + shelves.category.any()]:
            usual = shelves.usual * effect[:, : calendar.now]
            effect *= _season(sum_by(groups, shelves.sold), sum_by(groups, usual), calendar)[groups]
    return effect


def _marked_effect(shelves: Shelves, events: pd.DataFrame, calendar: Calendar) -> Floats:
    now, width = calendar.now, TREND_WIDTH[calendar.frequency]
    effect = np.ones((len(shelves.sold), len(calendar)), np.float32)
    marks = list(_marks(shelves, events, calendar))
    recency = (0.5 ** (np.arange(now)[::-1] / (HALF_LIFE_YEARS * calendar.year))).astype(np.float32)
    for groups in shelves.groupings if marks else []:
        count = groups.max() + 1
        expected = shelves.usual * effect[:, :now]
        expected *= ratio(centred_sum(shelves.sold, width), centred_sum(expected, width))
        noise = _noise(sum_by(groups, shelves.sold), sum_by(groups, expected), calendar)
        for periods, marked in marks:
            past = periods[periods < now]
            weight = marked[:, : len(past)] * recency[past]
            sold = np.bincount(groups, (shelves.sold[:, past] * weight).sum(axis=1), count)
            usual = np.bincount(groups, (expected[:, past] * weight).sum(axis=1), count)
            spread = noise * np.bincount(groups, (expected[:, past] * weight**2).sum(axis=1), count)
            change = ratio(sold, usual, 1) - 1
            trust = (1 - EVIDENCE * ratio(spread, (sold - usual) ** 2, 1)).clip(min=0)
            factor = np.where(marked, (1 + trust * change).clip(0.03, 30)[groups, None], 1).astype(np.float32)
            effect[:, periods] *= factor
            expected[:, past] *= factor[:, : len(past)]
    return effect


def _marks(shelves: Shelves, events: pd.DataFrame, calendar: Calendar) -> Iterator[tuple[Ints, Flags]]:
    """Each thing that may have an effect: its periods, and the shelves that it touches in each."""
    if calendar.frequency == "day":
        day_of_month = (calendar.starts - calendar.starts.astype("datetime64[M]")).astype(np.int64)
        cycles = [weekday_of(calendar.starts)] if calendar.now >= 14 else []
        cycles += [np.minimum(day_of_month // 4, 7)] if calendar.now >= 150 else []
        for cycle in cycles:
            for periods in (np.flatnonzero(cycle == step) for step in np.unique(cycle)):
                yield periods, np.ones((1, len(periods)), bool)
    names = events[events.period < calendar.now].name.value_counts().sort_index().nlargest(MOST_EVENT_NAMES)
    by_name = dict(list(events.groupby("name")))
    for name in names.index:
        happens = np.zeros((shelves.location.max() + 2, len(calendar) + 6), bool)
        rows = by_name[name][by_name[name].location <= shelves.location.max()]
        happens[rows.location.to_numpy(), rows.period.to_numpy() + 3] = True
        happens = happens[:EVERYWHERE] | happens[EVERYWHERE]
        for lag in EVENT_LAGS[calendar.frequency]:
            marked = (np.roll(happens, lag, axis=1) & ~(happens & (lag != 0)))[:, 3:-3]
            periods = np.flatnonzero(marked.any(axis=0))
            yield periods, marked[:, periods][shelves.location]


def _noise(sold: Floats, expected: Floats, calendar: Calendar) -> Floats:
    """Each group's variance for a unit expected, from differences that a weekly pattern cannot reach."""
    step = 7 if calendar.frequency == "day" else 1
    both = (expected[:, step:] > 0) & (expected[:, :-step] > 0)
    residual = sold - expected
    squares = (both * (residual[:, step:] - residual[:, :-step]) ** 2).sum(axis=1)
    return ratio(squares, (both * (expected[:, step:] + expected[:, :-step])).sum(axis=1), 1e9)


def _season(sold: Floats, usual: Floats, calendar: Calendar) -> Floats:
    """Each period's index in the other years, trusted as far as the years agree with each other."""
    year, now = calendar.year, calendar.now
    usual = usual * ratio(centred_sum(sold, year), centred_sum(usual, year))
    sold, usual = (centred_sum(values, SEASON_WIDTH[calendar.frequency]) for values in (sold, usual))
    own, known = ratio(sold, usual, 1), usual > 0
    total, weight = np.zeros((2, len(sold), len(calendar)))
    for years in range(-(now // year) - 1, len(calendar) // year + 2):
        source = same_period(calendar, years)
        inside = (source >= 0) & (source < now) & (years != 0)
        seen = known[:, source[inside]] * 0.75 ** abs(years)
        total[:, inside] += seen * own[:, source[inside]]
        weight[:, inside] += seen
    others = ratio(total, weight, 1) - 1
    paired = known * (weight[:, :now] > 0) * others[:, :now]
    agreement, spread = (paired * (own - 1)).sum(axis=1), (paired**2).sum(axis=1)
    # Until a good part of a year has come twice, agreement is judged by how smooth the one year is.
    lag = SEASON_WIDTH[calendar.frequency]
    smooth = ratio(((own[:, lag:] - 1) * (own[:, :-lag] - 1)).sum(axis=1), ((own - 1) ** 2).sum(axis=1)).clip(0, 1)
    doubt = ((own - 1) ** 2).mean(axis=1) * year / 3
    trust = ratio(agreement + doubt * smooth * UNTESTED_SEASON, spread + doubt).clip(0, 1)
    others[:, :now] = np.where(weight[:, :now] > 0, others[:, :now], own - 1)
    return (1 + trust[:, None] * others).clip(0.05, 20).astype(np.float32)


def same_period(calendar: Calendar, years_back: int) -> Ints:
    """For each period, the one at the same time of year so many years earlier."""
    shift = {"day": 365.25, "week": 365.25 / 7, "month": 12}[calendar.frequency]
    return np.arange(len(calendar)) - round(years_back * shift)


def echo(sold: Floats, usual: Floats, calendar: Calendar) -> Floats:
    """For each period, the log of how a series' past years stood around that time, against the rest of those years."""
    width = {"day": 29, "week": 5, "month": 3}[calendar.frequency]
    usual = usual * ratio(centred_sum(sold, calendar.year), centred_sum(usual, calendar.year))
    typical = ratio((sold**2).sum(axis=1), sold.sum(axis=1), 1)[:, None]
    sold, usual = centred_sum(sold, width), centred_sum(usual, width)
    top, bottom = np.zeros((2, len(sold), len(calendar)), np.float32) + 2 * typical.astype(np.float32)
    for years in range(1, len(calendar) // calendar.year + 1):
        source = same_period(calendar, years)
        first, count = -source[0], ((source >= 0) & (source < calendar.now)).sum()
        top[:, first : first + count] += sold[:, :count] * 0.7 ** (years - 1)
        bottom[:, first : first + count] += usual[:, :count] * 0.7 ** (years - 1)
    return np.log(top / bottom)
