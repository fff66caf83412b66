"""A lasting step in a series' level, which the smoothed levels would take weeks to follow."""

import numpy as np

from restock.core.arrays import Floats
from restock.core.grids import ratio, running_total
from restock.forecasting.drivers.base import CYCLE, Driver, Effect, Evidence, Stage, dispersion, local_fit, ramp

AGES = {"day": np.arange(4, 43), "week": np.arange(3, 11), "month": np.arange(3, 6)}  # periods since the step
BEFORE = {"day": 56, "week": 10, "month": 9}  # periods that give the level before it
REGULAR_SHARE = 0.5  # of its latest periods with a sale
EVIDENCE = (28.0, 50.0)  # the squared standard scores between which a step comes to be believed
SUSPICION = 20.0  # the one from which a rise widens the band
LARGEST_UPSIDE = 0.1  # a burst of bulk orders looks like a vast step, and must not explode the band
LEAST_SWING = 0.03  # of the level's square root, even where the history has shown none
LARGEST_STEP = 10.0
LEAST_NOISE = 0.25  # of the noise as measured with the step in it


class LevelShift(Driver):
    """A single change point on the square-root scale, tested against the series' noise and its own earlier swings."""

    name, role, stage = "level_shift", "trend", Stage.SHIFTS

    def effect(self, evidence: Evidence) -> Effect:
        calendar, now = evidence.calendar, evidence.calendar.now
        before, ages = BEFORE[calendar.frequency], AGES[calendar.frequency]
        ages = ages[ages + before / 2 <= now]
        share = ratio((evidence.sold[:, -before:] > 0).sum(axis=1), (evidence.usual[:, -before:] > 0).sum(axis=1))
        rows = np.flatnonzero((share >= REGULAR_SHARE) & bool(len(ages)))
        if not len(rows):
            return Effect(rows)
        sold, usual = evidence.sold[rows], evidence.usual[rows]
        totals, step = (running_total(sold), running_total(usual)), now - ages

        def level(start: np.ndarray, end: np.ndarray) -> tuple[Floats, Floats]:
            """The square root of the rate in each window, and the window's exposure."""
            units, exposure = (each[:, end] - each[:, start.clip(min=0)] for each in totals)
            return np.sqrt(ratio(units, exposure)), exposure

        (old, seen), (new, since) = level(step - before, step), level(step, 0 * step + now)
        first, second = (level(*half)[0] - old for half in ((step, now - ages // 2), (now - ages // 2, 0 * step + now)))
        # Both halves of the time since must show it, so that a short burst is no step.
        rise = np.sign(new - old) * np.minimum(
            np.abs(new - old), 1.25 * np.minimum(*(np.sign(new - old) * [first, second]))
        ).clip(min=0)
        noise = dispersion(sold, local_fit(sold, usual, calendar), calendar)[:, None] / 4
        # The step itself is among the differences that measure the noise.
        leap = (new**2 - old**2) * since / ages
        noise = np.maximum(
            noise - CYCLE[calendar.frequency] * ratio(leap**2, 8 * totals[0][:, -1:]), LEAST_NOISE * noise
        )
        earlier = np.arange(before // 2, now - ages[-1] - (span := int(np.median(ages))), max(span // 2, 1))
        (then, known), (later, known_later) = level(earlier - before, earlier), level(earlier, earlier + span)
        is_pair = (known > 0) & (known_later > 0)
        swing = ratio((is_pair * (later - then) ** 2).sum(axis=1), (is_pair * then**2).sum(axis=1))[:, None]
        variance = (
            np.maximum(noise * (1 / seen.clip(min=1e-6) + 1 / since.clip(min=1e-6)), swing * old**2)
            + (LEAST_SWING * old) ** 2
        )
        score = ratio(rise**2, variance) * (seen >= before / 4) * (new > 0)
        best = np.arange(len(rows)), score.argmax(axis=1)
        full = (ratio(new[best], old[best], 1) ** 2).clip(1 / LARGEST_STEP, LARGEST_STEP)
        believed = ramp(score[best], *EVIDENCE)
        size, kept = full**believed, np.flatnonzero(score[best] > SUSPICION)
        # The new level rests on the periods since the step, and a rise that is not yet believed may be real.
        error = 2 * np.sqrt(ratio(noise[best], (since * new**2)[best]))
        upside = believed * error + ramp(score[best], SUSPICION, EVIDENCE[0]) * (full / size - 1).clip(min=0) / 2
        # The past is scaled and the present is not, so that an ordinary period stays one of today's.
        is_before = np.arange(len(calendar)) < step[best[1][kept], None]
        factor = np.where(is_before, 1 / size[kept, None], 1).astype(np.float32)
        return Effect(rows[kept], factor, upside=upside[kept, None].clip(max=LARGEST_UPSIDE) * ~is_before)
