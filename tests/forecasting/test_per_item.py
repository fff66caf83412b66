import numpy as np
import pandas as pd
from lightgbm.basic import LightGBMError
from pandas.testing import assert_frame_equal

from restock.forecasting import per_item
from tests.support.sales import answer_for, day, poisson_shop, sold

SHOP = poisson_shop(20, 364)
POOLED = {"per_item": False}


def test_when_an_item_has_30_selling_days_then_it_has_models_of_its_own():
    answer = answer_for(SHOP, sold("30", [2, 0, 0] * 30), sold("29", [2, 0, 0] * 29))
    assert [answer.forecast(item).model.iloc[0] for item in ("30", "29")] == ["item", "pooled"]


def test_when_an_item_is_erratic_on_fridays_alone_then_its_own_models_widen_that_day():
    random, is_friday = np.random.default_rng(0), np.arange(364) % 7 == 4
    sales = sold("a", np.where(is_friday, random.integers(20, 181, 364), random.poisson(100, 364)))
    crowd = poisson_shop(300, 364, rates=(50, 200))  # in a small shop the pooled trees learn the item themselves
    own, pooled = (answer_for(crowd, sales, forecast=options).forecast("a") for options in ({}, POOLED))
    widening = (own.p95 - own.p05) / (pooled.p95 - pooled.p05)
    fridays = own.period_start.dt.day_of_week == 4
    assert widening[fridays].mean() > 1.1 > 1 > widening[~fridays].mean()


def test_when_there_is_nothing_to_learn_then_own_models_stay_near_the_pooled_forecast():
    own, pooled = (answer_for(SHOP, forecast=options).forecasts for options in ({}, POOLED))
    assert 0 < (own.p95 - pooled.p95).abs().mean() < 0.03 * pooled.p95.mean()


def test_when_an_item_s_models_fail_then_it_keeps_the_pooled_forecast_with_an_alert(monkeypatch):
    def fail(*_):
        raise LightGBMError("no memory")

    monkeypatch.setattr(per_item, "fit_first_trees", fail)
    monkeypatch.setattr(per_item, "fit_and_predict", fail)
    young = poisson_shop(20, 100)  # too young for days of the month, which are learnt apart from the trees
    failed, pooled = answer_for(young), answer_for(young, forecast=POOLED)
    assert set(failed.forecasts.model) == {"pooled_fallback"}
    assert_frame_equal(failed.forecasts.drop(columns="model"), pooled.forecasts.drop(columns="model"))
    assert [alert.kind for alert in failed.alerts] == ["model_fallback"] * 20


def test_when_an_item_s_latest_periods_are_all_unknown_then_its_models_learn_from_the_earlier_ones():
    sales = sold("a", np.r_[np.random.default_rng(0).poisson(400, 304), [0] * 60])
    stockouts = pd.DataFrame({"item_id": "a", "date": [day(-n) for n in range(1, 61)]})
    own, pooled = (answer_for(SHOP, sales, stockouts=stockouts, forecast=each).forecast("a") for each in ({}, POOLED))
    assert set(own.model) == {"item"}
    assert (own[["p05", "p95"]] != pooled[["p05", "p95"]]).any(axis=None)
