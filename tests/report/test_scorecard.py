import pandas as pd
import pytest

from restock.report.scorecard import score

HEALTHY = {"skill": 0.12, "coverage": 0.9, "within_band": 0.94, "bias": 0.01}


def metrics(kind="holdout", observations=5000, horizons=1, **changes):
    return pd.DataFrame(
        (kind, "all", horizon, metric, float("nan"), value, observations)
        for metric, value in (HEALTHY | changes).items()
        for horizon in [None, *range(1, horizons + 1)]
    ).set_axis(["kind", "segment", "horizon", "metric", "quantile", "value", "observations"], axis=1)


def alerts(*kinds):
    return pd.DataFrame({"kind": kinds}, dtype="str")


@pytest.mark.parametrize(
    ("changes", "verdict", "grounds"),
    [
        ({}, "Yes", "held 94% of sales (aim: 90% or more), with 12% less error"),
        ({"skill": -0.6}, "With care", "60% more error"),
        ({"coverage": 0.6, "within_band": 0.6}, "With care", "held 60%"),
        ({"bias": -0.6}, "With care", "60% low"),
        ({"observations": 30}, "Too early to tell", "held 94%"),
    ],
)
def test_when_scores_are_poor_or_few_then_the_forecast_is_not_vouched_for(changes, verdict, grounds):
    card = score(metrics(**changes), alerts("outlier"))
    assert card.verdict[1] == verdict
    assert grounds in card.grounds


def test_when_a_drift_alert_stands_then_it_outweighs_good_scores():
    assert score(metrics(), alerts("bias_drift")).verdict == ("critical", "Drifting")


@pytest.mark.parametrize(("horizons", "kind"), [(1, "holdout"), (14, "live")])
def test_when_enough_periods_have_live_scores_then_those_replace_the_holdout(horizons, kind):
    assert score(pd.concat([metrics(), metrics("live", horizons=horizons)]), alerts()).kind == kind
