"""Holt-Winters smoothing of monthly totals, in logs, with a damped trend and an effect of working days."""

from itertools import product

import numpy as np

from restock.core.arrays import Floats
from restock.core.calendar import Calendar
from restock.core.grids import ratio

YEAR, FEWEST_MONTHS, STARTING_YEARS = 12, 36, 3
# Each combination of the level's, the season's and the trend's smoothing is run, and weighted by its likelihood.
SMOOTHING = np.array(list(product((0.05, 0.1, 0.2, 0.4, 0.7), (0.1, 0.3), (0, 0.02)))).T[..., None]
TEMPERING = 0.5  # of the likelihood, since the combinations were tried on the same months
DAMPING = 0.98  # of the trend, a month
ERROR_MEMORY = 0.98  # a month: errors count half after three years
OFFSET = 0.02  # of the mean: it gives a month without sales a logarithm


def holt_winters(history: Floats, calendar: Calendar, ahead: int) -> tuple[Floats, Floats]:
    """Forecasts (groups, ahead), and the relative variance of each group's errors one month ahead."""
    offset = OFFSET * history.mean(axis=1, keepdims=True) + 1e-9
    logs, now = np.log(history + offset), calendar.now
    working = _working_day_effect(logs, calendar)
    logs = logs - working[:, :now]
    years = logs[:, : STARTING_YEARS * YEAR].reshape(len(logs), -1, YEAR)
    alpha, gamma, beta = SMOOTHING
    season = np.tile((years - years.mean(axis=2, keepdims=True)).mean(axis=1).T[:, None], (1, len(alpha), 1))
    level = np.tile(years[:, 0].mean(axis=1), (len(alpha), 1))
    trend, squares = np.zeros_like(level), np.full_like(level, 1e-12)
    for month in range(now):
        error = logs[:, month] - level - trend - season[month % YEAR]
        level, trend = level + trend + alpha * error, DAMPING * trend + beta * error
        season[month % YEAR] += gamma * (1 - alpha) * error
        squares = ERROR_MEMORY * squares + error**2
    months, least = (ERROR_MEMORY ** np.arange(now)).sum(), squares.min(axis=0)
    weight = (least / squares) ** (TEMPERING * months / 2)
    level, trend, season = ((each * weight).sum(axis=-2) / weight.sum(axis=0) for each in (level, trend, season))
    leads = np.arange(ahead)
    path = level[:, None] + trend[:, None] * (DAMPING**leads).cumsum() + season[(now + leads) % YEAR].T
    return (np.exp(path + working[:, now : now + ahead]) - offset).clip(min=0), least / months


def _working_day_effect(logs: Floats, calendar: Calendar) -> Floats:
    """By least squares on seasonal and first differences, shrunk by the slope's own standard error."""
    share = np.log(np.busday_count(calendar.starts, calendar.edges[1:]) / calendar.lengths)
    share -= share.mean()
    x, y = (np.diff(each[..., YEAR:] - each[..., :-YEAR]) for each in (share[: calendar.now], logs))
    slope = y @ x / (x @ x)
    doubt = (y - slope[:, None] * x).var(axis=1) / (x @ x)
    return (slope * ratio(slope**2, slope**2 + doubt)).clip(-1, 1)[:, None] * share
