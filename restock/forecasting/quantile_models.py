"""Three small LightGBM quantile models, fitted and read through the library's C interface.

For a hundred rows, LightGBM's Python layer costs several times the training itself and holds the interpreter's lock,
which keeps other threads waiting.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import byref, c_double, c_int, c_int64, c_void_p
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from lightgbm.basic import _LIB, _safe_call

from restock.core.arrays import QUANTILES, Flags, Floats

# Each model trains on one thread, beside the others: that is faster on small data, and the same on any machine.
REPEATABLE = {"num_threads": 1, "deterministic": True, "force_row_wise": True, "verbosity": -1}
FLOAT32, FLOAT64, ROW_MAJOR, RAW_SCORE, ALL_TREES, GAIN, TRAINING_DATA = 0, 1, 1, 1, -1, 1, 0  # from c_api.h
FEWEST_ROWS = 4  # in a leaf of a first tree


@dataclass(frozen=True)
class Recipe:
    rounds: int  # always grown
    most_rounds: int
    evidence: float  # the chi-square that a tree's splits must reach for boosting to go on past `rounds`
    leaves: int
    learning_rate: float
    fewest_in_leaf: int

    @cached_property
    def for_data(self) -> bytes:
        return _parameters(
            max_bin=31, min_data_in_leaf=self.fewest_in_leaf, enable_bundle=False, is_enable_sparse=False
        )

    @cached_property
    def for_models(self) -> list[bytes]:
        return [
            _parameters(
                objective="quantile",
                alpha=level,
                metric="none",
                num_leaves=self.leaves,
                learning_rate=self.learning_rate,
                min_data_in_leaf=self.fewest_in_leaf,
            )
            for level in QUANTILES
        ]


def fit_and_predict(features: Floats, target: Floats, start: Floats, unseen: Floats, recipe: Recipe) -> Floats:
    """Boost each quantile on from its row of `start`; return what the three models add for each row of `unseen`."""
    features, unseen, target = (np.ascontiguousarray(values, np.float32) for values in (features, unseen, target))
    start, added = np.ascontiguousarray(start, np.float64), np.zeros((len(QUANTILES), len(unseen)))
    matrix = _address(features), FLOAT32, *features.shape, ROW_MAJOR
    with _handle(_LIB.LGBM_DatasetCreateFromMat, _LIB.LGBM_DatasetFree, *matrix, recipe.for_data, None) as data:
        _safe_call(_LIB.LGBM_DatasetSetField(data, b"label", _address(target), len(target), FLOAT32))
        for level, scores, parameters, result in zip(QUANTILES, start, recipe.for_models, added, strict=True):
            _safe_call(_LIB.LGBM_DatasetSetField(data, b"init_score", _address(scores), len(scores), FLOAT64))
            with _handle(_LIB.LGBM_BoosterCreate, _LIB.LGBM_BoosterFree, data, parameters) as model:
                if _boost(model, recipe, level, features.shape[1]):
                    rows = _address(unseen), FLOAT32, *unseen.shape, ROW_MAJOR
                    output = byref(c_int64()), _address(result)
                    _safe_call(
                        _LIB.LGBM_BoosterPredictForMat(model, *rows, RAW_SCORE, 0, ALL_TREES, b"num_threads=1", *output)
                    )
    return added.T


def fit_first_trees(features: Floats, pulls: Floats, counted: Flags, leaves: int, penalty: float) -> Floats:
    """One tree for each series and quantile, where all series have the same rows of features: (series, 3, rows).

    `pulls`, of that shape, are the gradients of the pinball loss, and `counted` (series, rows) the rows to learn from.
    Setting LightGBM up costs far more than a tree, so one booster grows them all, a series in each round.
    """
    features, pulls = (np.ascontiguousarray(each, np.float32) for each in (features, pulls * counted[:, None]))
    weights, sums = np.repeat(counted[:, None], len(QUANTILES), axis=1).astype(np.float32), np.zeros(pulls.shape)
    sizes = {"min_data_in_leaf": 0, "min_data_in_bin": 1, "max_bin": 7, "enable_bundle": False}
    growth = {"num_leaves": leaves, "lambda_l2": penalty, "learning_rate": 1, "min_sum_hessian_in_leaf": FEWEST_ROWS}
    parameters = _parameters(objective="custom", num_class=len(QUANTILES), metric="none", **sizes, **growth)
    matrix, finished, length = (
        (_address(features), FLOAT32, *features.shape, ROW_MAJOR),
        byref(c_int()),
        byref(c_int64()),
    )
    starts = [(each.ctypes.data + each.strides[0] * np.arange(len(each))).tolist() for each in (pulls, weights, sums)]
    with (
        _handle(_LIB.LGBM_DatasetCreateFromMat, _LIB.LGBM_DatasetFree, *matrix, parameters, None) as data,
        _handle(_LIB.LGBM_BoosterCreate, _LIB.LGBM_BoosterFree, data, parameters) as model,
    ):
        for pull, weight, so_far in zip(*starts, strict=True):
            _safe_call(_LIB.LGBM_BoosterUpdateOneIterCustom(model, c_void_p(pull), c_void_p(weight), finished))
            _safe_call(_LIB.LGBM_BoosterGetPredict(model, TRAINING_DATA, length, c_void_p(so_far)))
    return np.diff(sums, axis=0, prepend=0).round(6)  # so that the series before leave no trace


def _boost(model: c_void_p, recipe: Recipe, level: float, features: int) -> int:
    """The number of trees grown."""
    finished, gains, gain_before = c_int(), (c_double * features)(), 0.0
    for grown in range(recipe.most_rounds):
        _safe_call(_LIB.LGBM_BoosterUpdateOneIter(model, byref(finished)))
        if finished.value:
            return grown
        _safe_call(_LIB.LGBM_BoosterFeatureImportance(model, ALL_TREES, GAIN, gains))
        chi_square = (sum(gains) - gain_before) / (level * (1 - level))  # a gradient's variance at the true quantile
        if grown + 1 >= recipe.rounds and chi_square < recipe.evidence:
            return grown + 1
        gain_before = sum(gains)
    return recipe.most_rounds


@contextmanager
def _handle(create: Any, free: Any, *arguments: object) -> Iterator[c_void_p]:
    handle = c_void_p()
    _safe_call(create(*arguments, byref(handle)))
    try:
        yield handle
    finally:
        free(handle)


def _address(values: Floats) -> c_void_p:
    return c_void_p(values.ctypes.data)


def _parameters(**values: object) -> bytes:
    return " ".join(f"{name}={value}".lower() for name, value in (REPEATABLE | values).items()).encode()
