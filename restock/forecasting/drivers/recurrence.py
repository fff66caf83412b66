"""Effects that a row of sales shows again and again: around an event, and on a day of the month."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from restock.core.arrays import Flags, Floats, Ints
from restock.core.calendar import Calendar
from restock.core.grids import ratio, running_total
from restock.demand.events import EVERYWHERE
from restock.forecasting.drivers.base import CYCLE, dispersion, local_fit, ramp

# The stretches of an event's run-up and aftermath, by their edges in periods, and the flanks that give the level.
RUN_UP = {"day": (-28, -21, -17, -13, -9, -6, -4, -2, -1, 0), "week": (-4, -3, -2, -1, 0), "month": (-1, 0)}
AFTERMATH = {"day": (0, 1, 3, 7), "week": (0, 1), "month": (0, 1)}
FLANK = {"day": 35, "week": 5, "month": 2}
FREQUENT = 5  # times a year: the run-ups would overlap, so only the event's own periods count
MOST_NAMES, MOST_OCCURRENCES = 100, 60
LEVEL_ERROR = 0.12  # relative, of the expected sales in one stretch
LEVEL_BLOCKS, UNREST = 9, 1.5  # blocks that give a level; the weight of a row's strays, whose tails are heavy
ORDINARY_SHARE, ORDINARY_SQUARE = 0.8, 1.64  # a quantile of the squared errors, and that of chi-square
ONCE_UNREST = 0.2  # a single occurrence counts only for a row whose level strays less
LEAST_LEVEL = 0.5  # of the mean rate: sales that resume after a gap are no event
ANSCOMBE, LEAST_NOISE = 3 / 8, 1e-6
# An effect is believed as its squared standard score rises through the first range, and its agreement the second.
EVIDENCE, AGREEMENT = (12.0, 24.0), (0.4, 0.8)
ONCE_EVIDENCE, ONCE_BELIEVED = (30.0, 60.0), 0.5  # for an event seen once
LEAST_FACTOR, LARGEST_FACTOR = 0.05, 30.0


@dataclass(frozen=True)
class Occurrences:
    """Of one event: unbroken runs of periods."""

    start: Ints
    end: Ints  # the period after the last
    applies: Flags  # (locations, occurrences)


def list_occurrences(events: pd.DataFrame, locations: int, calendar: Calendar) -> list[Occurrences]:
    """Of the commonest events that have been seen, and that come more than once."""
    names = events[events.period < calendar.now].name.value_counts().sort_index().nlargest(MOST_NAMES).index
    found = []
    for _, rows in events[events.name.isin(names)].groupby("name"):
        happens = np.zeros((locations + 1, len(calendar)), np.int8)
        happens[rows.location.to_numpy(), rows.period.to_numpy()] = 1
        place, edges = np.nonzero(np.diff(happens[:EVERYWHERE] | happens[EVERYWHERE], prepend=0, append=0))
        runs, run = np.unique(edges.reshape(-1, 2), axis=0, return_inverse=True)
        applies = np.zeros((locations, len(runs)), bool)
        applies[place[::2], run] = True
        kept = slice(max((runs[:, 0] < calendar.now).sum() - MOST_OCCURRENCES, 0), None)
        found += [Occurrences(runs[kept, 0], runs[kept, 1], applies[:, kept])] if len(runs) > 1 else []
    return found


def event_effects(
    sold: Floats, exposure: Floats, location: Ints, events: list[Occurrences], calendar: Calendar
) -> tuple[Floats, Floats]:
    """The factor and the upside of each row in each period. Each event explains what those before it have left."""
    now = calendar.now
    factor, upside = np.ones(exposure.shape, np.float32), np.zeros(exposure.shape, np.float32)
    noise = dispersion(sold, local_fit(sold, exposure[:, :now], calendar), calendar)
    unrest = level_error(sold, exposure[:, :now], noise, calendar)
    sold_by, usual_by = running_total(sold), running_total(exposure[:, :now])
    for event in events:
        edges, applies = _edges(event, calendar), event.applies[location]
        seen, usual = (
            np.diff(totals.take(edges.clip(0, now), axis=1)).astype(np.float32) * applies[..., None]
            for totals in (sold_by, usual_by)
        )
        flanks = [0, -1]
        level = ratio(
            seen[..., flanks].sum(axis=2) + seen.mean(axis=2) / 4,
            usual[..., flanks].sum(axis=2) + usual.mean(axis=2) / 4,
        )
        least = usual * (LEAST_LEVEL * ratio(sold_by[:, -1:], usual_by[:, -1:]))[..., None]
        expected = np.maximum(usual * level[..., None], np.minimum(least, seen + LEAST_NOISE))
        believed, doubted = recurring_factor(seen[..., 1:-1], expected[..., 1:-1], noise, unrest)
        # Goods sell out before a feast, and that is no dip in demand.
        is_run_up = edges[0, 2:-1] < event.start[0]
        believed = np.where(is_run_up, believed.clip(min=1), believed)
        rows = np.flatnonzero((believed != 1).any(axis=1))
        for number, stretch, periods in _stretches(edges[:, 1:-1].clip(0, len(calendar))) if len(rows) else []:
            own = rows[applies[rows, number]]
            factor[own, periods] *= believed[own, stretch, None]
            upside[own, periods] += doubted[own, stretch, None]
        usual_by[rows] = running_total(exposure[rows, :now] * factor[rows, :now])
    return factor.clip(LEAST_FACTOR, LARGEST_FACTOR), upside


def level_error(sold: Floats, usual: Floats, noise: Floats, calendar: Calendar) -> Floats:
    """How far each row's level strays in ordinary stretches, relatively and beyond its noise.

    A quantile of the errors counts bursts and unlisted stock-outs, but not the few stretches that an event touches.
    """
    blocks = np.arange(0, calendar.now, 2 * CYCLE[calendar.frequency])
    sold, usual = (np.add.reduceat(each, blocks, axis=1) for each in (sold, usual))
    rates = np.pad(ratio(sold, usual), ((0, 0), (middle := LEVEL_BLOCKS // 2, middle)), "symmetric")
    expected = usual * np.sort(sliding_window_view(rates, LEVEL_BLOCKS, axis=1))[..., middle]
    excess = ratio((sold - expected) ** 2 / ORDINARY_SQUARE - noise[:, None] * expected, expected**2)
    ranked, known = np.sort(np.where(usual > 0, excess, np.inf), axis=1), (usual > 0).sum(axis=1)
    typical = ranked[np.arange(len(sold)), (ORDINARY_SHARE * known).astype(np.int64)]
    return LEVEL_ERROR + UNREST * np.sqrt(typical.clip(0, 1))


def recurring_factor(sold: Floats, expected: Floats, noise: Floats, unrest: Floats) -> tuple[Floats, Floats]:
    """From (rows, occurrences, marks) to each row's factor for each mark, and its upside.

    The test is a U-statistic: products of different occurrences' residuals, to which one bulk order adds nothing. The
    residuals are Anscombe's, since a few sales where none was expected are no great surprise.
    """
    unit, count = noise[:, None, None] + LEAST_NOISE, (expected > 0).sum(axis=1)
    roots = [np.sqrt(each.clip(min=0) / unit + ANSCOMBE) for each in (sold, expected)]
    residual = 2 * (roots[0] - roots[1]) * (expected > 0) / np.sqrt(1 + (unrest[:, None, None] * roots[1]) ** 2)
    squares = (residual**2).sum(axis=1)
    shared = ratio(residual.sum(axis=1) ** 2 - squares, count - 1)
    repeated = ramp(shared, *EVIDENCE) * ramp(ratio(shared, squares), *AGREEMENT)
    once = ramp(squares, *ONCE_EVIDENCE) * (count == 1) * (unrest < ONCE_UNREST)[:, None]
    change = ((sold - expected) * (expected > 0)).sum(axis=1) / (expected.sum(axis=1) + unit[:, 0] / 2)
    factor = (1 + (repeated + ONCE_BELIEVED * once) * change).clip(LEAST_FACTOR, LARGEST_FACTOR)
    error = repeated * np.sqrt(ratio(noise[:, None] * factor, expected.sum(axis=1)))
    return factor, (once * (1 - ONCE_BELIEVED) * change + error).clip(0, LARGEST_FACTOR) / factor


def _edges(event: Occurrences, calendar: Calendar) -> Ints:
    """(occurrences, edges): of the flank before, each stretch, and the flank after."""
    before, after, flank = RUN_UP[calendar.frequency], AFTERMATH[calendar.frequency], FLANK[calendar.frequency]
    if len(event.start) > FREQUENT * max(len(calendar) / calendar.year, 1):
        before, after, flank = (0,), (0,), max(flank // FREQUENT, 1)
    offsets = np.array([before[0] - flank, *before]), np.array([*after, after[-1] + flank])
    return np.hstack([event.start[:, None] + offsets[0], event.end[:, None] + offsets[1]])


def _stretches(edges: Ints) -> Iterator[tuple[int, int, slice]]:
    for number, own in enumerate(edges.tolist()):
        for stretch, (start, end) in enumerate(pairwise(own)):
            yield number, stretch, slice(start, end)
