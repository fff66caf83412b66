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
FEWEST_EXAMPLES = 600  # in each half: enough for two leaves


class Table:
    """Examples' features, binned once for all the models that learn from them."""

    def __init__(self, features: Floats, half: Flags) -> None:
        self.features, self.half = features, half
        self.binned = lightgbm.Dataset(features, np.zeros(len(half)), params=SHARED)


@dataclass(frozen=True)
class Target:
    """What a model learns: a correction to `start`, which is on the scale of the objective's link."""

    label: Floats | Flags
    start: Floats
    weight: Floats  # 0 leaves an example out


@dataclass(frozen=True)
class Trees:
    halves: list[lightgbm.Booster]
    trust: float = 0.0  # the share of the correction that did best on the held-out halves

    @classmethod
    def fit(cls, table: Table, target: Target, settings: dict[str, Any]) -> tuple[Self, Floats]:
        """The model, and each example's correction from the half that did not see it."""
        held_out, counts = np.zeros(len(table.half), np.float32), target.weight > 0
        sides = [np.flatnonzero(side & counts) for side in (table.half, ~table.half)]
        if min(map(len, sides)) < FEWEST_EXAMPLES:
            return cls([]), held_out
        halves = []
        for seen, unseen in (sides, sides[::-1]):
            examples = table.binned.subset(seen.tolist()).construct()
            examples.set_label(target.label[seen]).set_init_score(target.start[seen])
            examples.set_weight(target.weight[seen] / target.weight[counts].mean())
            halves.append(lightgbm.train(SHARED | settings, examples))
            held_out[unseen] = _predict(halves[-1], table.features[unseen])
        loss = LOSSES[settings["objective"]]
        losses = [(target.weight * loss(target.label, target.start + share * held_out)).sum() for share in TRUSTS]
        trust = TRUSTS[np.argmin(losses)]
        return cls(halves, trust), trust * held_out

    def correction(self, features: Floats) -> Floats:
        total = np.zeros(len(features), np.float32)
        for booster in self.halves if self.trust else []:
            total += _predict(booster, features) * (self.trust / len(self.halves))
        return total


def _predict(booster: lightgbm.Booster, features: Floats) -> Floats:
    return np.asarray(booster.predict(features, raw_score=True, num_threads=1))
