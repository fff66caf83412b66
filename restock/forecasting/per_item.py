"""Each series' own three quantile models, boosted on from the pooled forecast.

They work on normal scores: where each past outcome fell within the distribution that the pooled models gave it. On
that scale the pooled 95th percentile is always 1.645, zeros and whole units need no special care, and a model that
finds nothing leaves the pooled forecast as it is.
"""

import numpy as np
from lightgbm.basic import LightGBMError
from scipy.special import ndtri

from restock.core.arrays import QUANTILES, Flags, Floats, Ints
from restock.core.calendar import Calendar, weekday_of
from restock.core.grids import ratio
from restock.forecasting.distribution import Demand
from restock.forecasting.features import Windows, describe
from restock.forecasting.panel import AN_OFFER, Panel
from restock.forecasting.quantile_models import Recipe, fit_and_predict, fit_first_trees
from restock.forecasting.training import PooledModels

SELLING_PERIODS = 30
LATELY = {"day": 364, "week": 52, "month": 36}
PERIODS_LEARNT = 112
LATEST = {"day": 42, "week": 52, "month": 36}  # periods, from which every series' first trees learn
FIRST_RATE, FIRST_PENALTY = 0.1, 4.0  # the second is that of ridge regression, in periods
SIGN, LARGEST_SCORE = 16.0, 3.0  # the chi-square that is a sign of a pattern, and the most that one outcome counts
POOLED_SCORES = ndtri(QUANTILES)
POOLED_DENSITIES = np.exp(-(POOLED_SCORES**2) / 2) / np.sqrt(2 * np.pi)
RECIPE = Recipe(rounds=3, most_rounds=20, evidence=30, leaves=3, learning_rate=0.04, fewest_in_leaf=15)
SCORE_CORRELATION = 0.8  # of demand with its normal score, which a skewed distribution keeps under 1
PEARSON_TUKEY = np.array([0.185, 0.63, 0.185])  # the weights that give a mean from the three quantiles
CHANCE_SHIFT = 0.1  # the first trees are grown without evidence, and move a score by about this much
LARGEST_LOG_FACTOR = 1.0


def has_own_models(panel: Panel, is_own: Flags) -> Flags:
    return (panel.selling & is_own)[:, -LATELY[panel.calendar.frequency] :].sum(axis=1) >= SELLING_PERIODS


def mean_factor(pooled: Demand, shifts: Floats) -> Floats:
    """What the shifts of the three scores do to the mean, by Stein's lemma."""
    shift = shifts @ PEARSON_TUKEY
    shift -= shift.clip(-CHANCE_SHIFT, CHANCE_SHIFT)
    rows, factor = np.flatnonzero(shift), np.ones(len(shift))
    spread = SCORE_CORRELATION * ratio(np.sqrt(pooled.take(rows).variance), pooled.mean[rows]).clip(max=1)
    factor[rows] = np.exp((spread * shift[rows]).clip(-LARGEST_LOG_FACTOR, LARGEST_LOG_FACTOR))
    return factor


def own_shifts(panel: Panel, pooled: PooledModels, ahead: Windows, chosen: Ints, horizon: int) -> Floats:
    """What is added to the three normal scores, (chosen, horizon, 3); NaN for a series whose models failed.

    Every series gets one tree a quantile. Those that show a sign of a pattern get more rows, features and trees.
    """
    calendar = panel.calendar
    periods = np.arange(max(calendar.now - LATEST[calendar.frequency], 0), calendar.now)
    usable = panel.known[chosen] & (panel.age[chosen] > 1)
    counted, scores = usable[:, periods], np.zeros((len(chosen), len(periods)), np.float32)
    owner, column = np.nonzero(counted)
    scores[counted] = _past_scores(panel, pooled, chosen[owner], periods[column], horizon)[1]
    shifts = _first_shifts(calendar, periods, scores, counted, horizon)
    kinds = [counted]
    if calendar.frequency == "day":
        kinds += [counted & (periods % 7 == day) for day in range(7)]
    if panel.has_offers:
        kinds.append(counted & (panel.grids["offer"][chosen][:, periods] >= AN_OFFER))
    has_no_tree = ~shifts.any(axis=(1, 2))  # as after a long stock-out
    if len(rows := np.flatnonzero((_misfit(scores, np.array(kinds)) > SIGN) | has_no_tree)):
        shifts[rows] = _full_shifts(panel, pooled, ahead, chosen[rows], usable[rows], horizon)
    return shifts


def _past_scores(
    panel: Panel, pooled: PooledModels, series: Ints, period: Ints, horizon: int
) -> tuple[Windows, Floats]:
    """Each period as seen from up to a horizon before, and the normal score of its outcome."""
    origin = np.maximum(period - _lead(panel.calendar, period, horizon), panel.launch[series] + 1)
    past = describe(panel, series, origin, period, period + 1)
    forecast = pooled.periods.predict(past, pooled.mean.predict(past))
    return past, forecast.score(panel.demand[series, period], panel.calendar.ordinals[period] * 2**0.5 % 1)


def _lead(calendar: Calendar, period: Ints, horizon: int) -> Ints:
    """Neighbours share an origin, which saves work, but no weekday has a lead of its own."""
    return calendar.ordinals[period] % (horizon - (horizon % 7 == 0))


def _misfit(scores: Floats, kinds: Flags) -> Floats:
    """The largest chi-square of the scores' mean and variance, over the kinds of period (kinds, series, periods)."""
    scores = scores.clip(-LARGEST_SCORE, LARGEST_SCORE)
    mean, variance = (np.einsum("ksp,sp->ks", kinds.astype(np.float32), each) for each in (scores, scores**2 - 1))
    mean[0] = 0  # an error of the level is shared by all the periods after an origin, and is no pattern
    return ratio(mean**2 + variance**2 / 2, kinds.sum(axis=2)).max(axis=0)


def _first_shifts(calendar: Calendar, periods: Ints, scores: Floats, counted: Flags, horizon: int) -> Floats:
    """A damped Newton step on each pinball loss, from one tree on the calendar alone."""
    leads = np.r_[_lead(calendar, periods, horizon), :horizon]
    periods = np.r_[periods, calendar.now + np.arange(horizon)]
    features = [leads, weekday_of(calendar.starts[periods])][: 1 + (calendar.frequency == "day")]
    scores, counted = np.pad(scores, ((0, 0), (0, horizon))), np.pad(counted, ((0, 0), (0, horizon)))
    pulls = (scores[:, None] < POOLED_SCORES[:, None]) - np.array(QUANTILES, np.float32)[:, None]
    try:
        steps = fit_first_trees(np.column_stack(features), pulls, counted, RECIPE.leaves, FIRST_PENALTY)
    except LightGBMError:
        return np.zeros((len(scores), horizon, len(QUANTILES)))
    return FIRST_RATE * steps[..., -horizon:].mT / POOLED_DENSITIES


def _full_shifts(
    panel: Panel, pooled: PooledModels, ahead: Windows, chosen: Ints, usable: Flags, horizon: int
) -> Floats:
    calendar = panel.calendar
    owner, period = _periods_to_learn(usable)
    past, target = _past_scores(panel, pooled, chosen[owner], period, horizon)
    features = _features(past, period, calendar.now, calendar.year)
    future, series = np.tile(calendar.now + np.arange(horizon), len(chosen)), np.repeat(chosen, horizon)
    variants = [ahead.take(series * horizon + future - calendar.now)]
    if panel.has_offers and variants[0]["offer"].any():  # an offer's days get at least the shifts of plain ones
        variants.append(describe(panel, series, np.full(len(series), calendar.now), future, future + 1, plain=True))
    shape = len(chosen), horizon, -1
    unseen = np.hstack([_features(each, future, calendar.now, calendar.year).reshape(shape) for each in variants])
    start = np.repeat(POOLED_SCORES[:, None], PERIODS_LEARNT, axis=1)
    bounds = np.searchsorted(owner, np.arange(len(chosen) + 1))
    scores = np.full((len(chosen), unseen.shape[1], len(QUANTILES)), np.nan)
    for number in range(len(chosen)):
        own = slice(bounds[number], bounds[number + 1])
        try:
            scores[number] = fit_and_predict(
                features[own], target[own], start[:, : own.stop - own.start], unseen[number], RECIPE
            )
        except LightGBMError:
            continue
    return scores.reshape(len(chosen), len(variants), horizon, -1).max(axis=1)


def _periods_to_learn(usable: Flags) -> tuple[Ints, Ints]:
    """Half are the latest periods, and half are spread over those before, for the seasons."""
    recent = PERIODS_LEARNT // 2
    back = usable[:, ::-1].cumsum(axis=1, dtype=np.int32)[:, ::-1]
    older, all_older = back - recent, np.maximum(back[:, :1] - recent, recent)
    is_chosen = (older <= 0) | (older * recent // all_older > (older - 1) * recent // all_older)
    return np.divmod(np.flatnonzero(usable & is_chosen), usable.shape[1])


def _features(windows: Windows, period: Ints, now: int, year: int) -> Floats:
    names = [name for name in ("weekday", "offer", "discount", "short_level") if name in windows.features]
    time_of_year = [(period - now + year // 2) % year] if now > year else []
    return np.column_stack([*windows.select(names), windows.exposure, *time_of_year]).astype(np.float32)
