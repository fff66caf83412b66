import pandas as pd
import pytest

from restock.report.scorecard import score

HEALTHY = {"skill": 0.12, "coverage": 0.9, "within_band": 0.94, "bias": 0.01}
SERVED = {
    "service_reached": 0.96,
    "service_asked": 0.95,
    "cover_loss": 2.0,
    "baseline_cover_loss": 2.5,
    "cover_skill": 0.2,
    "cover_tested": 1.0,
}


def metrics(kind="holdout", observations=5000, horizons=1, covers=400, **changes):
    return pd.DataFrame(
        (kind, "all", horizon, metric, float("nan"), value, covers if metric in SERVED else observations)
        for metric, value in (HEALTHY | (SERVED if covers else {}) | changes).items()
        for horizon in [None, *range(1, horizons + 1)][: 1 if metric in SERVED else None]
    ).set_axis(["kind", "segment", "horizon", "metric", "quantile", "value", "observations"], axis=1)


def alerts(*kinds):
    return pd.DataFrame({"kind": kinds}, dtype="str")


@pytest.mark.parametrize(
    ("changes", "verdict", "grounds"),
    [
        ({}, "Yes", "held 90% of sales (aim: 90%), with 12% less error"),
        ({"skill": -0.6}, "With care", "60% more error"),
        ({"coverage": 0.6}, "With care", "held 60%"),
        ({"bias": -0.6}, "With care", "60% low"),
        ({"observations": 30}, "Too early to tell", "held 90%"),
        ({"service_reached": 0.88}, "With care", "enough 88% of the time (aim: 95%)"),
        ({"service_reached": 0.9, "covers": 40}, "Yes", "enough 90%"),  # 4 misses in 40 come once in seven tries
        ({"service_reached": 0.93, "covers": 9000}, "Yes", "enough 93%"),
        ({"cover_skill": -0.3}, "With care", "a simple rule’s came closer"),
        ({"covers": 12}, "Too early to tell", "only 12 could be tested"),
        ({"cover_tested": 0.3}, "Too early to tell", "only the start"),
        ({"covers": 0}, "Too early to tell", "not been tested"),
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


@pytest.mark.parametrize(("covers", "kind"), [(0, "holdout"), (10, "holdout"), (30, "live")])
def test_when_enough_covers_have_passed_then_their_service_replaces_the_holdouts(covers, kind):
    assert score(pd.concat([metrics(), metrics("live", horizons=14, covers=covers)]), alerts()).service.kind == kind
