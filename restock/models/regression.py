"""Regressions drawn toward prior coefficients so that thin data gives a sensible answer."""

from collections.abc import Callable

import numpy as np

from restock.arrays import Floats

NEWTON_STEPS = 6

# From coefficients to the expected values and the regressors, each less whatever fixed effects absorb.
Model = Callable[[Floats], tuple[Floats, Floats]]


def fit_poisson(model: Model, actual: Floats, weight: Floats, prior: Floats, firmness: float) -> Floats:
    coefficients = prior.astype(np.float32)
    for _ in range(NEWTON_STEPS):
        expected, regressors = model(coefficients)
        # einsum adds in a fixed order; a threaded BLAS would make the result depend on the number of cores.
        slope = np.einsum("kn,n->k", regressors, weight * (actual - expected)) - firmness * (coefficients - prior)
        curvature = np.einsum("kn,jn->kj", regressors * (weight * expected), regressors)
        step = np.linalg.solve(curvature + firmness * np.eye(len(prior)), slope)
        largest = np.abs(step).max(initial=0)
        coefficients += (step / max(largest, 1)).astype(np.float32)
        if largest < 0.02:
            break
    return coefficients


def fit_non_negative(regressors: Floats, actual: Floats, weight: Floats, prior: Floats, firmness: float) -> Floats:
    """Least squares with no negative coefficient, by coordinate descent."""
    weighted = (regressors * weight).astype(np.float64)
    curvature = np.einsum("kn,jn->kj", weighted, regressors) + firmness * np.eye(len(prior))
    pull, coefficients = np.einsum("kn,n->k", weighted, actual) + firmness * prior, prior.copy()
    for _ in range(200):
        for k, row in enumerate(curvature):
            coefficients[k] = max(coefficients[k] + (pull[k] - (row * coefficients).sum()) / row[k], 0)
    return coefficients
