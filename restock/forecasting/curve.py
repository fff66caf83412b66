"""Each series' mean demand in every period to come. The mean of any window is a sum along this curve."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from restock.core.arrays import Floats, Ints
from restock.core.calendar import Calendar
from restock.core.grids import ratio, running_total
from restock.forecasting.drivers.base import CYCLE
from restock.forecasting.features import Windows, describe
from restock.forecasting.mean import MeanModel
from restock.forecasting.panel import Panel, sum_between

SINGLE_PERIODS = {"day": 28, "week": 8, "month": 6}  # at least so many are forecast one by one
BLOCK_SHARE = 1 / 4  # of its lead: the length of each block after those, in whole weeks for days


@dataclass(frozen=True)
class Curve:
    means: Floats  # (series, future periods + 1); the last stands for every period past the calendar

    @classmethod
    def predict(cls, panel: Panel, model: MeanModel, rows: Ints, horizon: int, plain: bool) -> tuple[Self, Windows]:
        """Also gives the horizon's periods as described, series by series."""
        calendar, now = panel.calendar, panel.calendar.now
        singles, edges = _blocks(calendar, horizon)

        def described(edges: Ints) -> Windows:
            series = np.repeat(rows, len(edges) - 1)
            start, end = (now + np.tile(each, len(rows)) for each in (edges[:-1], edges[1:]))
            return describe(panel, series, np.full(len(series), now), start, end, plain=plain)

        near, far = described(np.arange(singles + 1)), described(edges)
        rate = ratio(model.predict(far), far.exposure).reshape(len(rows), -1)
        exposure = panel.grids["plain_exposure" if plain else "exposure"][rows, now:]
        exposure = np.column_stack([exposure[:, singles:], exposure.mean(axis=1)])
        block = np.searchsorted(edges, singles + np.arange(exposure.shape[1]), "right") - 1
        means = np.hstack([model.predict(near).reshape(len(rows), -1), rate[:, block] * exposure])
        return cls(means), near if singles == horizon else near.take(np.arange(len(near.whole)) % singles < horizon)

    def total(self, rows: Ints, start: Floats | Ints, end: Floats | Ints) -> Floats:
        """Between two leads, in periods and parts of one."""
        totals = running_total(self.means[:, : int(np.maximum(start, end).max(initial=0))])
        return sum_between(self.means, totals, rows, start, end).clip(min=0)


def _blocks(calendar: Calendar, horizon: int) -> tuple[int, Ints]:
    """The number of single periods, and the edges of the blocks that follow. The last block lies past the calendar."""
    cycle, ahead = CYCLE[calendar.frequency], len(calendar) - calendar.now
    edges = [singles := max(horizon, SINGLE_PERIODS[calendar.frequency])]
    while len(edges) < 2 or edges[-2] < ahead:
        edges.append(edges[-1] + cycle * max(int(edges[-1] * BLOCK_SHARE / cycle), 1))
    return singles, np.array(edges)
