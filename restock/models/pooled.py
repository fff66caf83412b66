"""The pooled models: one for the mean, then three for the distribution around it.

The later models train on the mean's held-out scores, so the spread that they learn is that of real forecast errors.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit, logit

from restock.arrays import Floats
from restock.models.baseline import Baseline, compound, precision
from restock.models.boosting import Target, Trees
from restock.models.distribution import Demand, kind_of, measure_shapes
from restock.models.examples import Examples
from restock.models.features import Windows

MEAN = {
    "objective": "poisson",
    "poisson_max_delta_step": 0.1,
    "num_iterations": 30,
    "num_leaves": 16,
    "learning_rate": 0.15,
}
SHAPE = {"num_iterations": 15, "num_leaves": 12, "learning_rate": 0.2}
STRETCHES = 16
SHARED_BY_MANY_SERIES = ("movement", "season", "day_effect")
EXTRAPOLATION_DRIFT = 0.15  # the rate's added relative error for each e-fold past the longest window learnt
MEAN_ABSOLUTE_NORMAL = 0.8


@dataclass(frozen=True)
class PooledModel:
    baseline: Baseline
    mean: Trees
    chance: Trees
    centre: Trees
    scale: Trees
    shapes: Floats
    reach: int  # the furthest end of a window in training, in periods from its origin

    @classmethod
    def fit(cls, examples: Examples, now: int, reach: int, length: int) -> Self:
        windows, demand = examples.windows, examples.demand
        half = (now - 1 - examples.start) // max(now // STRETCHES, length) % 2 == 0
        liveliness = np.sqrt(np.minimum(1 / windows["level_4"], 2))
        weight = liveliness * precision(windows)
        baseline = Baseline.fit(windows, demand, weight)
        mean = baseline.mean(windows)
        mean_trees, correction = Trees.fit(
            windows.table(), Target(demand / mean, np.zeros_like(mean), weight * mean), half, MEAN
        )
        features, chance, size, variance = _around(windows, mean * np.exp(correction))

        sold = demand > 0
        chance_trees, _ = Trees.fit(
            features, Target(sold, logit(chance), liveliness), half, SHAPE | {"objective": "binary"}
        )
        jitter = windows.whole * (np.random.default_rng(0).random(len(demand)) - 0.5)
        root = np.cbrt((demand + jitter) / size)[sold]
        features, half, liveliness, size = features[sold], half[sold], liveliness[sold], size[sold]
        centre, scale = _gamma_root(variance[sold])
        centre_trees, shift = Trees.fit(
            features, Target(root, centre, liveliness / (scale + 0.03)), half, SHAPE | {"objective": "l2"}
        )
        centre = _shifted(centre, shift)
        error = Target(np.abs(root - centre) + 1e-4, np.log(scale * MEAN_ABSOLUTE_NORMAL), liveliness)
        scale_trees, stretch = Trees.fit(features, error, half, SHAPE | {"objective": "gamma"})
        scale = scale * np.exp(stretch)
        kind = kind_of(centre * np.cbrt(size), scale * np.cbrt(size), windows.whole[sold])
        shapes = measure_shapes((root - centre) / scale, kind, liveliness, 1.0)
        return cls(baseline, mean_trees, chance_trees, centre_trees, scale_trees, shapes, reach)

    @property
    def has_trees(self) -> bool:
        return bool(self.mean.halves)

    def predict(self, windows: Windows) -> Demand:
        mean = self.baseline.mean(windows) * np.exp(self.mean.correction(windows.table()))
        features, chance, size, variance = _around(windows, mean)
        chance = expit(logit(chance) + self.chance.correction(features)) * (windows.exposure > 0)
        centre, scale = _gamma_root(variance)
        centre, scale = (
            _shifted(centre, self.centre.correction(features)),
            scale * np.exp(self.scale.correction(features)),
        )
        beyond = np.log(np.maximum((windows["offset"] + windows["length"]) / self.reach, 1))
        scale = np.sqrt(scale**2 + beyond * (EXTRAPOLATION_DRIFT / 3) ** 2)
        return Demand(chance, centre * np.cbrt(size), scale * np.cbrt(size), windows.whole, self.shapes, beyond > 0.01)


def _around(windows: Windows, mean: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """The features of the distribution's models, and the chance, size and variance that they start from."""
    start = compound(windows, mean)
    # What many series share would let these models recognise a date, and learn its surprise as if it were foreseen.
    own = [name for name in windows.names if not any(word in name for word in SHARED_BY_MANY_SERIES)]
    change = mean / np.maximum(windows["level"] * windows.exposure, 1e-9)
    return np.vstack([windows.select(own), change, *start], dtype=np.float32).T.copy(), *start


def _gamma_root(variance: Floats) -> tuple[Floats, Floats]:
    """The mean and spread of the cube root of a gamma variable of mean 1 (Wilson and Hilferty)."""
    return 1 - variance / 9, np.sqrt(variance) / 3


def _shifted(centre: Floats, shift: Floats) -> Floats:
    return np.maximum(centre + shift, 0.1)
