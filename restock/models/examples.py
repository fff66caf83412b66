"""The bounded sample of past windows on which the pooled models train."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from restock.arrays import Floats, Ints
from restock.grids import ratio
from restock.models.features import Windows, describe
from restock.models.panel import Panel

HALF_LIFE_YEARS = 1.2
WARM_UP = 0.25  # of the first year; origins within it have less history behind them than any real forecast
KNOWN_SHARE = 0.75  # of a window's open periods; the rest are left out of its exposure


@dataclass(frozen=True)
class Examples:
    windows: Windows
    demand: Floats
    start: Ints

    @classmethod
    def join(cls, parts: list[Self]) -> Self:
        demand, start = (np.concatenate([getattr(part, name) for part in parts]) for name in ("demand", "start"))
        return cls(Windows.join([part.windows for part in parts]), demand, start)


def draw_periods(panel: Panel, appeal: Floats, count: int, horizon: int, random: np.random.Generator) -> Examples:
    """Single periods, each seen from up to a horizon before."""
    series, start = _draw_cells(panel, appeal, count, random, repeats=min(horizon, 3))
    return _examples(panel, series, start, np.ones_like(start), random.integers(0, horizon, len(series)), random)


def draw_totals(panel: Panel, appeal: Floats, count: int, longest: int, random: np.random.Generator) -> Examples:
    """Windows of any length up to the longest: most begin at their origin, as a cover does, and some later."""
    series, start = _draw_cells(panel, appeal, count, random, repeats=2)
    length = np.ceil(longest * random.random(len(series)) ** 0.7).astype(np.int64).clip(min=1)
    is_later = random.random(len(series)) < 0.25
    length = np.where(is_later, random.integers(1, length + 1), length)
    offset = is_later * random.integers(0, longest - length + 1)
    return _examples(panel, series, start - length + 1, length, offset, random)


def _draw_cells(
    panel: Panel, appeal: Floats, count: int, random: np.random.Generator, repeats: int
) -> tuple[Ints, Ints]:
    """Known periods, evenly spread by systematic sampling, with more of the recent ones."""
    calendar = panel.chunk.calendar
    recency = 0.5 ** (np.arange(calendar.now)[::-1] / (HALF_LIFE_YEARS * calendar.year))
    usable = panel.known & (panel.age > 1)
    count = min(count, repeats * int(usable.sum()))
    chances = np.cumsum(usable * appeal[:, None] * recency)
    cells = np.searchsorted(chances, (np.arange(count) + random.random(count)) * (chances[-1] / max(count, 1)))
    return np.divmod(cells, calendar.now)


def _examples(
    panel: Panel, series: Ints, start: Ints, length: Ints, offset: Ints, random: np.random.Generator
) -> Examples:
    room = start - 1 - panel.launch[series]
    offset = np.where(offset > room, random.integers(0, room.clip(min=0) + 1), offset)
    calendar = panel.chunk.calendar
    usable = (room >= 0) & (start - offset >= WARM_UP * min(calendar.now, calendar.year))
    series, start, end, origin = (values[usable] for values in (series, start, start + length, start - offset))
    known = ratio(panel.total("counted", series, start, end), panel.total("opening", series, start, end))
    series, start, end, origin = (values[known >= KNOWN_SHARE] for values in (series, start, end, origin))
    return Examples(describe(panel, series, origin, start, end), panel.total("demand", series, start, end), start)
