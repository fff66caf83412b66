"""The one model of mean demand: a statistical baseline, and a network that corrects it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from restock.core.arrays import Flags, Floats
from restock.forecasting.examples import Examples
from restock.forecasting.features import Windows
from restock.forecasting.network import POISSON, Network, Scaler, Table, Target, corrections, held_out_correction
from restock.forecasting.past import LEVELS
from restock.forecasting.regression import fit_non_negative, fit_poisson

PRIOR_BLEND = np.array([0.02, 0.05, 0.13, 0.25, 0.2, 0.35])  # of LEVELS
BASELINE_PENALTY, NETWORK_PENALTY = 20.0, 300.0  # of ridge regression, in examples
LARGEST_LOG_FACTOR, LARGEST_LOG_JUMP = 3, 2
LEAST_MEAN = 1e-9
LEVEL_VARIANCE = 0.15  # relative: the error that stays however many sales a window holds
LEVEL_SHARE = 0.3  # of a period's relative noise: what takes its place in a smooth series
# Above the highest level: standard deviations, sales of an intermittent series, and times the level on a deep offer.
OUTLYING_SCORE, OUTLYING_SALES, OFFER_ROOM = 4, 12, 2
LARGEST_LUMPINESS, STEADY_SHARE = 3, 0.8  # a series that always sells has a fifth of a Poisson's variance in sales
# A network would recognise a date by the first three, and learn its surprise as if it were foreseen.
# A mean must add up over windows, so it may not depend on the length.
UNSEEN = ("age", "sales_seen", "shop_trend", "length")


@dataclass(frozen=True)
class Baseline:
    """A blend of the fast and slow levels, times exposure, times a factor for each covariate (Poisson regression)."""

    blend: Floats
    coefficients: dict[str, float]

    @classmethod
    def fit(cls, windows: Windows, demand: Floats, weight: Floats) -> Self:
        levels, usual = windows.select(LEVELS), windows["level"] * windows.exposure
        relative = demand / np.maximum(usual, LEAST_MEAN)
        blend = fit_non_negative(levels, relative, weight * usual, PRIOR_BLEND, BASELINE_PENALTY)
        blend /= blend.sum()
        level, design = _level_and_covariates(windows, blend)
        priors = list(windows.priors.values())
        fitted = fit_poisson(
            lambda c: (level * np.exp(_combine(c, design)), design), demand, weight, priors, BASELINE_PENALTY
        )
        return cls(blend, dict(zip(windows.priors, fitted.tolist(), strict=True)))

    def mean(self, windows: Windows) -> Floats:
        level, design = _level_and_covariates(windows, self.blend)
        log_factor = _combine(np.array(list(self.coefficients.values())), design)
        return np.maximum(level * np.exp(log_factor.clip(-LARGEST_LOG_FACTOR, LARGEST_LOG_FACTOR)), LEAST_MEAN)


@dataclass(frozen=True)
class MeanModel:
    """Alone, the baseline is what a shop with a few days of history gets."""

    baseline: Baseline
    scaler: Scaler
    network: Network | None

    @classmethod
    def fit(cls, examples: Examples) -> Self:
        windows, precision = examples.windows, _precision(examples.windows)
        demand, weight = np.minimum(examples.demand, _most_foreseeable(windows, precision)), examples.weight * precision
        baseline = Baseline.fit(windows, demand, weight)
        mean = baseline.mean(windows)
        surprise = Target(POISSON, demand / mean, np.zeros_like(mean), weight * mean, NETWORK_PENALTY)
        table = Table(_inputs(windows), examples.half, examples.batch)
        return cls(baseline, table.scaler, Network.fit(table, surprise)[0])

    @property
    def is_trained(self) -> bool:
        return self.network is not None

    def predict(self, windows: Windows) -> Floats:
        correction = corrections(self.scaler, [self.network], _inputs(windows))[0]
        correction *= windows["age"] > 0  # no example is without a past
        return self.baseline.mean(windows) * np.exp(correction) * (windows.exposure > 0)

    def held_out(self, windows: Windows, half: Flags) -> Floats:
        """For past windows, each from the half of the network that did not train on its stretch of time."""
        correction = held_out_correction(self.scaler, self.network, _inputs(windows), half)
        return self.baseline.mean(windows) * np.exp(correction)


def _inputs(windows: Windows) -> list[Floats]:
    return [values for name, values in windows.features.items() if name not in UNSEEN]


def _level_and_covariates(windows: Windows, blend: Floats) -> tuple[Floats, Floats]:
    names = list(windows.priors)
    blended, design = _combine(blend, windows.select(LEVELS)), windows.select(names)
    # A shop that has seen no jumps learns a slow blend; an unmistakable one still moves it toward the fast level.
    jump = np.log(windows["jump_level"] / blended ** windows["jump"])
    design[names.index("jump")] = jump.clip(-LARGEST_LOG_JUMP, LARGEST_LOG_JUMP)
    return windows["level"] * windows.exposure * blended, design


def _precision(windows: Windows) -> Floats:
    """Roughly the mean of a window's demand over its variance."""
    lumps = windows["sale_size"] * (1 + windows["size_spread"].clip(0, LARGEST_LUMPINESS))
    level_variance = np.minimum(LEVEL_VARIANCE, LEVEL_SHARE * np.sqrt(windows["noise"]))
    return 1 / (
        lumps * (1 - STEADY_SHARE * windows["long_share"]) + level_variance * windows["level"] * windows.exposure
    )


def _most_foreseeable(windows: Windows, precision: Floats) -> Floats:
    """Labels are winsorised here, or a few series that woke from nothing would decide the fit for all the others."""
    level = windows.select(LEVELS).max(axis=0) * windows["level"] * windows.exposure
    level *= 1 + OFFER_ROOM * windows.features.get("offer", 0)
    lumps = OUTLYING_SALES * windows["sale_size"] * (1 - windows["long_share"])
    return level + OUTLYING_SCORE * np.sqrt(level / precision) + lumps


def _combine(coefficients: Floats, rows: Floats) -> Floats:
    return np.einsum("k,kn->n", coefficients.astype(np.float32), rows)
