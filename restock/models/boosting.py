"""Boosted trees that are trained twice, on alternate stretches of time, so that every example has a held-out score."""

from dataclasses import dataclass
from typing import Any, Self

import lightgbm
import numpy as np

from restock.arrays import Flags, Floats

# Each model trains on one thread, beside the others: that is faster on small data, and the same on any machine.
REPEATABLE = {"num_threads": 1, "deterministic": True, "force_row_wise": True, "verbosity": -1}
SHARED = {
    **REPEATABLE,
    "max_bin": 31,
    "bin_construct_sample_cnt": 5000,
    "feature_fraction": 0.4,
    "min_data_in_leaf": 300,
    "lambda_l2": 20,
    "max_delta_step": 1.5,
}
TRUSTS = (0.0, 0.2, 0.4, 0.6, 0.8, 1.0, 1.2)
LOSSES = {
    "poisson": lambda label, score: np.exp(score) - label * score,
    "binary": lambda label, score: np.logaddexp(0, score) - label * score,
    "l2": lambda label, score: (label - score) ** 2,
    "gamma": lambda label, score: label * np.exp(-score) + score,
}
FEWEST_EXAMPLES = 200  # in each half


@dataclass(frozen=True)
class Target:
    """What a model learns: a correction to `start`, which is on the scale of the objective's link."""

    label: Floats | Flags
    start: Floats
    weight: Floats


@dataclass(frozen=True)
class Trees:
    halves: list[lightgbm.Booster]
    trust: float = 0.0  # the share of the correction that did best on the held-out halves

    @classmethod
    def fit(cls, features: Floats, target: Target, half: Flags, settings: dict[str, Any]) -> tuple[Self, Floats]:
        """The model, and each example's correction from the half that did not see it."""
        held_out = np.zeros(len(half), np.float32)
        if min(half.sum(), (~half).sum()) < FEWEST_EXAMPLES:
            return cls([]), held_out
        settings = SHARED | settings
        halves = []
        for seen in (half, ~half):
            weight = target.weight[seen] / target.weight.mean()
            examples = lightgbm.Dataset(
                features[seen], target.label[seen], weight=weight, init_score=target.start[seen], params=settings
            )
            halves.append(lightgbm.train(settings, examples))
            held_out[~seen] = _predict(halves[-1], features[~seen])
        loss = LOSSES[settings["objective"]]
        trust = min(
            TRUSTS, key=lambda share: (target.weight * loss(target.label, target.start + share * held_out)).sum()
        )
        return cls(halves, trust), trust * held_out

    def correction(self, features: Floats) -> Floats:
        total = np.zeros(len(features), np.float32)
        for booster in self.halves if self.trust else []:
            total += _predict(booster, features) * (self.trust / len(self.halves))
        return total


def _predict(booster: lightgbm.Booster, features: Floats) -> Floats:
    return np.asarray(booster.predict(features, raw_score=True, num_threads=1))
