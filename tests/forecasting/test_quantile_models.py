import lightgbm
import numpy as np
from numpy.testing import assert_allclose
from scipy.special import ndtri

from restock.core.arrays import QUANTILES
from restock.forecasting.quantile_models import Recipe, fit_and_predict, fit_first_trees

LEVELS = np.array(QUANTILES)


def noisy_curve(count, seed):
    random = np.random.default_rng(seed)
    x = random.uniform(0, 10, count)
    return x[:, None], x * np.sin(x) + np.sin(2 * x) + random.normal(0, 1, count)


def test_when_fitted_to_a_noisy_curve_then_each_model_wins_at_its_own_quantile_and_the_band_holds_90_percent():
    (x, y), (unseen, truth) = noisy_curve(5000, seed=0), noisy_curve(5000, seed=1)
    start = np.quantile(y, LEVELS)
    recipe = Recipe(rounds=150, most_rounds=150, evidence=0, leaves=8, learning_rate=0.1, fewest_in_leaf=30)
    predicted = start + fit_and_predict(x, y, np.repeat(start[:, None], len(y), axis=1), unseen, recipe)
    error = truth[:, None] - predicted
    assert [np.maximum(level * error, (level - 1) * error).mean(axis=0).argmin() for level in LEVELS] == [0, 1, 2]
    assert 0.88 < ((predicted[:, 0] <= truth) & (truth <= predicted[:, 2])).mean() < 0.92


def test_when_fitted_through_the_c_interface_then_the_models_equal_those_of_lightgbm_train():
    x, y = (values.astype(np.float32) for values in noisy_curve(200, seed=2))
    start = np.repeat(ndtri(LEVELS)[:, None], len(y), axis=1)
    ours = fit_and_predict(
        x, y, start, x, Recipe(rounds=4, most_rounds=4, evidence=0, leaves=3, learning_rate=0.1, fewest_in_leaf=10)
    )
    for level, scores, added in zip(LEVELS, start, ours.T, strict=True):
        settings = {"objective": "quantile", "alpha": level, "num_leaves": 3, "min_data_in_leaf": 10, "max_bin": 31}
        model = lightgbm.train(settings | {"verbosity": -1}, lightgbm.Dataset(x, y, init_score=scores), 4)
        assert np.abs(added).max() > 0.1
        assert_allclose(added, model.predict(x), atol=1e-6)


def test_when_series_share_a_booster_then_each_has_the_trees_of_its_own_counted_rows():
    random, side = np.random.default_rng(3), np.arange(40) % 2
    pulls, counted = random.normal(size=(5, 3, 40)).astype(np.float32), random.random((5, 40)) < 0.8
    counted[2] = False
    steps = fit_first_trees(side[:, None], pulls, counted, leaves=2, penalty=0.01)
    for leaf in (side == 0, side == 1):
        own = (counted & leaf)[:, None]
        newton = -(pulls * own).sum(axis=2, keepdims=True) / (own.sum(axis=2, keepdims=True) + 0.01)
        assert_allclose(steps[..., leaf], newton.repeat(20, axis=2), atol=1e-5)
