"""Alerts for forecasts that have gone wrong by more than chance.

Series share their good and bad days: rain lowers them all. Thousands of errors on one day are therefore little more
evidence than one. So each period gives a single figure, and a t-test asks whether the latest periods agree, given how
much they differ among themselves. A drift must also be large enough to matter.
"""

import numpy as np
from scipy.special import expit, logit, stdtrit

from restock.alerts import Alert
from restock.arrays import Floats
from restock.demand.periods import Calendar
from restock.monitor.live import SCORED_PERIODS
from restock.monitor.metrics import score_groups
from restock.monitor.outcomes import Outcomes

FEWEST_PERIODS = 5
CHANCE = 0.001  # of a false alarm, for each test on each night
LONGEST_HORIZON = 7  # older forecasts would keep an alert alive for weeks after the models have caught up
LEVEL_FACTOR = 1.2  # sales against the forecast, either way
LOSS_FACTOR = 1.1  # loss against the baseline's
MEANT_TO_MISS, MOST_MISSED = 0.1, 0.2  # shares of outcomes outside the band


def drift_alerts(outcomes: Outcomes, calendar: Calendar) -> list[Alert]:
    recent = outcomes.where((outcomes.period >= calendar.now - SCORED_PERIODS) & (outcomes.horizon <= LONGEST_HORIZON))
    periods, groups = np.unique(recent.period, return_inverse=True)
    scores = {name: values for (name, level), values in score_groups(recent, groups, len(periods)).items() if not level}
    span = f"Over the last {SCORED_PERIODS} {calendar.frequency}s"
    with np.errstate(divide="ignore", invalid="ignore"):
        level, loss = -np.log1p(scores["bias"]), np.log1p(-scores["skill"])
    missed = logit(np.clip(1 - scores["coverage"], 0.01, 0.99)) - logit(MEANT_TO_MISS)

    alerts = []
    if abs(shift := _sure_mean(level)) > np.log(LEVEL_FACTOR):
        message = (
            f"{span} sales were {abs(np.expm1(shift)):.0%} {'above' if shift > 0 else 'below'} the forecast. "
            "Check the feed for doubled or missing rows, and look over today's orders."
        )
        alerts.append(Alert("critical", "bias_drift", message))
    if (share := expit(_sure_mean(missed) + logit(MEANT_TO_MISS))) > MOST_MISSED:
        message = (
            f"{span} the 5-95 band held {1 - share:.0%} of sales, where 90% is meant. "
            "Stock levels may not give the service asked for."
        )
        alerts.append(Alert("critical", "coverage_drift", message))
    if (excess := _sure_mean(loss)) > np.log(LOSS_FACTOR):
        message = (
            f"{span} the pinball loss was {np.expm1(excess):.0%} above the simple baseline's. "
            "Check that prices, promotions and events are up to date."
        )
        alerts.append(Alert("warning", "loss_drift", message))
    return alerts


def _sure_mean(values: Floats) -> float:
    """The mean where chance cannot explain its distance from zero, else zero."""
    values = values[np.isfinite(values)]
    if len(values) < FEWEST_PERIODS:
        return 0.0
    margin = stdtrit(len(values) - 1, 1 - CHANCE) * values.std(ddof=1) / np.sqrt(len(values))
    return float(values.mean()) if abs(values.mean()) > margin else 0.0
