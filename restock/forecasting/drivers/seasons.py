"""The yearly season of a group or a series, read from its other years by classical decomposition."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from restock.core.arrays import Flags, Floats, Ints, Rows
from restock.core.calendar import DAYS_A_PERIOD, Calendar
from restock.core.grids import centred_sum, ratio, sum_by
from restock.forecasting.drivers.base import ByGroup, Driver, Effect, Evidence, Stage, ramp
from restock.forecasting.regression import Prior
from restock.forecasting.survey import Survey

SEASON_WIDTH = {"day": 7, "week": 1, "month": 1}  # periods that are smoothed together
BROAD_WIDTH = {"day": 29, "week": 5, "month": 3}  # the same, where one series' single year must tell
DECLARED_WIDTH = {"day": 11, "week": 1, "month": 1}
DECLARED_DOUBT = 0.15  # of one period's sampling variance, since a cover holds many
YEARLY_DECAY, LAG_DECAY = 0.65, 0.7  # the weight of a year, against the one after it
OFF_SEASON, OFF_SEASON_SALES = 0.25, 3  # of an ordinary period; times the expected sales that show that it is not
FAINT_SEASON = 0.35  # a series that repeats less of its other years than this has no season of its own
UNTESTED_SEASON = 0.6  # the share believed of a group's season that has been seen only once
TESTED_YEARS = 1 / 3  # the weight of that belief, in years seen twice
STEADY_SHARE, FEWEST_SALES = 0.75, 8  # steady: most periods with a sale follow another
PRIOR_SALES = 2  # typical sales that stand for "no season" in a series' own ratio
LOADING_SPREAD, LARGEST_LOADING = 0.4, 2.0  # of the power in which a series follows the season of its group
LEAST_FACTOR, LARGEST_FACTOR = 0.05, 20


@dataclass(frozen=True)
class GroupSeason(Driver):
    name, role, stage = "group_season", "season", Stage.SHOP_SEASON

    factor: ByGroup
    upside: ByGroup

    @classmethod
    def fit(cls, survey: Survey) -> Self | None:
        calendar = survey.calendar
        if calendar.now <= calendar.year:
            return None
        factor, full = np.ones((2, *survey.effect.shape), np.float32)
        for groups in survey.groupings[: 1 + survey.group_category.any()]:
            expected = survey.expected * factor[:, : calendar.now]
            believed, upside = group_season(sum_by(groups, survey.totals.sold), sum_by(groups, expected), calendar)
            factor *= believed[groups]
            full = np.maximum(full, factor * (1 + upside[groups]))
        return cls(survey.explain(factor), ByGroup(survey.group, (full / factor - 1) * (factor > 1)))

    def take(self, rows: Rows) -> Self:
        return type(self)(self.factor.take(rows), self.upside.take(rows))

    def effect(self, evidence: Evidence) -> Effect:
        season = np.log(self.factor.for_each())
        loading = _loading(evidence.sold, evidence.usual, season[:, : evidence.calendar.now], evidence.calendar)
        return Effect(slice(None), np.exp(loading * season), upside=self.upside.for_each() * loading.clip(0, 1))


class OwnSeason(Driver):
    """From steady sales at regular prices: two large orders or offers a year apart would pass for a season.

    Its covariate is the seasonal lag: how the series' past years stood at that time, as far as no season explains it.
    """

    name, role, stage, prior = "seasonal_lag", "season", Stage.OWN_SEASON, Prior(0.3, 0, 1.5)

    @classmethod
    def fit(cls, survey: Survey) -> Self | None:
        return cls() if survey.calendar.now > survey.calendar.year else None

    def effect(self, evidence: Evidence) -> Effect:
        calendar, usual = evidence.calendar, evidence.usual
        plain = (usual > 0) & ~evidence.on_offer
        sold = plain & (evidence.sold > 0)
        selling, running = sold.sum(axis=1), (sold[:, 1:] & (sold | ~plain)[:, :-1]).sum(axis=1)
        is_steady = (running > STEADY_SHARE * selling) & (selling > max(calendar.year / 8, FEWEST_SALES))
        rows = np.flatnonzero(is_steady & (plain.sum(axis=1) > calendar.year))
        factor, lag = np.ones(evidence.exposure.shape, np.float32), seasonal_lag(evidence.sold, usual, calendar)
        factor[rows], believed = own_season(evidence.sold[rows] * plain[rows], usual[rows] * plain[rows], calendar)
        lag[rows] *= 1 - believed[:, None]
        is_off = np.zeros(usual.shape, bool)
        is_off[rows] = off_season(evidence.sold[rows], usual[rows] * factor[rows, : calendar.now], calendar)
        return Effect(slice(None), factor, covariate=lag, uninformative=is_off)


class ItemSeasonalLag(Driver):
    """The seasonal lag of the item at all its locations."""

    name, role, stage, prior = "item_seasonal_lag", "season", Stage.OWN_SEASON, Prior(0.2, 0, 1.5)

    @classmethod
    def fit(cls, survey: Survey) -> Self | None:
        return cls() if survey.calendar.now > survey.calendar.year and survey.totals.by_item is not None else None

    def effect(self, evidence: Evidence) -> Effect:
        items = evidence.item_sales
        assert items is not None
        sold, usual = items.values.swapaxes(0, 1)
        return Effect(slice(None), covariate=seasonal_lag(sold, usual, evidence.calendar)[items.group])


@dataclass(frozen=True)
class DeclaredSeason(Driver):
    """The buyer has said that the item comes back, so the shape of even one season is believed."""

    name, role, stage = "declared_season", "season", Stage.SEASONAL_LAG

    is_seasonal: Flags

    @classmethod
    def fit(cls, survey: Survey) -> Self | None:
        is_seasonal = (survey.history.series.season_start != "").to_numpy()
        return cls(is_seasonal) if is_seasonal.any() else None

    def take(self, rows: Rows) -> Self:
        return replace(self, is_seasonal=self.is_seasonal[rows])

    def effect(self, evidence: Evidence) -> Effect:
        calendar, own = evidence.calendar, evidence.take(rows := np.flatnonzero(self.is_seasonal))
        # The season that is under way is the level; it is the earlier ones that have a shape.
        is_earlier = np.arange(calendar.now) < calendar.now - calendar.year // 2
        sold, usual = own.sold * is_earlier, own.usual * is_earlier
        usual = usual * ratio(sold.sum(axis=1), usual.sum(axis=1))[:, None]
        top, bottom = _same_times(sold, usual, DECLARED_WIDTH[calendar.frequency], 0, calendar)
        prior = typical_sale(sold) / PRIOR_SALES
        factor = ((top + prior) / (bottom + prior)).clip(LEAST_FACTOR, LARGEST_FACTOR)
        is_edge = off_season(own.sold, own.usual * factor[:, : calendar.now], calendar)
        return Effect(
            rows,
            factor,
            uninformative=is_edge,
            upside=np.sqrt(DECLARED_DOUBT * prior / (top + prior)).clip(max=1) * (bottom > 0),
        )


def group_season(sold: Floats, usual: Floats, calendar: Calendar) -> tuple[Floats, Floats]:
    """A factor for each period, believed as far as the years agree; and the upside of what has been seen only once."""
    own, others, years = _indices(sold, usual, calendar)
    past, lag = others[:, : calendar.now], SEASON_WIDTH[calendar.frequency]
    paired = past * (usual > 0)
    # Until a good part of a year has come twice, agreement is judged by how smooth the one year is.
    smooth = ratio((own[:, lag:] * own[:, :-lag]).sum(axis=1), (own**2).sum(axis=1)).clip(0, 1)
    untested, tested = (own**2).mean(axis=1) * calendar.year * TESTED_YEARS, (paired**2).sum(axis=1)
    believed = ratio((paired * own).sum(axis=1) + untested * smooth * UNTESTED_SEASON, tested + untested).clip(0, 1)
    np.copyto(past, own, where=years[:, : calendar.now] == 0)
    factor, in_full = _factor(others, believed), _factor(others, np.maximum(believed, smooth))
    # What came once is taken out of the past in full, or the rest of a peak would pass for a level and then a trend.
    np.copyto(factor, in_full, where=years == 0)
    rest = in_full / factor
    rest /= rest[:, calendar.now - BROAD_WIDTH[calendar.frequency] : calendar.now].mean(axis=1, keepdims=True)
    return factor, (rest - 1).clip(min=0) * (years == 1) * ratio(untested, tested + untested)[:, None]


def _loading(sold: Floats, usual: Floats, season: Floats, calendar: Calendar) -> Floats:
    """(rows, 1): each series' slope on its group's log season, drawn toward 1, by quasi-Poisson regression."""
    width = BROAD_WIDTH[calendar.frequency]
    blocks = np.arange(calendar.now % width, calendar.now, width)  # sums, since neighbouring periods err together
    exposure = usual * np.exp(season)
    expected = _at_yearly_level(sold, exposure, calendar)
    sold, weighted, expected = (np.add.reduceat(each, blocks, axis=1) for each in (sold, expected * season, expected))
    regressor = ratio(weighted, expected) - ratio(weighted.sum(axis=1), expected.sum(axis=1))[:, None]
    pull, information = ((sold - expected) * regressor).sum(axis=1), (expected * regressor**2).sum(axis=1)
    squares = ratio((sold - expected) ** 2, expected).sum(axis=1) - ratio(pull**2, information)
    noise = ratio(squares.clip(min=0) + typical_sale(sold)[:, 0] / width, (expected > 0).sum(axis=1))
    loading = 1 + ratio(pull, information + noise / LOADING_SPREAD**2)
    return loading.clip(-1, LARGEST_LOADING).astype(np.float32)[:, None]


def own_season(sold: Floats, usual: Floats, calendar: Calendar) -> tuple[Floats, Floats]:
    """A factor for each period, and the share believed. One series is noisy, so its years must agree beyond chance."""
    own, others, _ = _indices(sold, usual, calendar)
    paired = others[:, : calendar.now] * (usual > 0)
    agreement = (paired * own).sum(axis=1)
    # Each pair of periods is counted twice, and once more for each day of the smoothing.
    evidence = ratio(agreement**2, ((paired * own) ** 2).sum(axis=1)) / (2 * SEASON_WIDTH[calendar.frequency])
    beyond_chance, repeated = (evidence - 1).clip(min=0), ratio(agreement, (paired**2).sum(axis=1)).clip(0, 1)
    believed = repeated * ramp(repeated, FAINT_SEASON, 2 * FAINT_SEASON) * beyond_chance / (beyond_chance + 0.5)
    return _factor(others, believed), believed


def off_season(sold: Floats, exposure: Floats, calendar: Calendar) -> Flags:
    """The periods whose zeros say nothing of the level in season, unless the series has lately sold in them."""
    width, lately = SEASON_WIDTH[calendar.frequency], slice(-calendar.year // 4, None)
    is_off = centred_sum(exposure, width) < OFF_SEASON * centred_sum(exposure > 0, width)
    expected = ratio(sold.sum(axis=1), exposure.sum(axis=1)) * (exposure * is_off)[:, lately].sum(axis=1)
    return is_off & ((sold * is_off)[:, lately].sum(axis=1) <= OFF_SEASON_SALES * expected)[:, None]


def seasonal_lag(sold: Floats, usual: Floats, calendar: Calendar) -> Floats:
    """For each period, the log of how a row's past years stood around that time, against the rest of those years."""
    top, bottom = _same_times(
        sold, _at_yearly_level(sold, usual, calendar), BROAD_WIDTH[calendar.frequency], 1, calendar
    )
    prior = PRIOR_SALES * typical_sale(sold)
    return np.log((top + prior) / (bottom + prior))


def typical_sale(sold: Floats) -> Floats:
    """(rows, 1): the size of the period in which an average unit was sold."""
    return ratio((sold**2).sum(axis=1), sold.sum(axis=1), 1).astype(np.float32)[:, None]


def _same_times(sold: Floats, usual: Floats, width: int, nearest: int, calendar: Calendar) -> Floats:
    """(2, rows, periods): both summed around the same time of year, from `nearest` years back."""
    sums, totals = centred_sum(np.stack([sold, usual]), width), np.zeros((2, len(sold), len(calendar)), np.float32)
    for years in range(nearest, len(calendar) // calendar.year + 1):
        periods, source = same_periods(calendar, years)
        totals[..., periods] += sums[..., source] * LAG_DECAY ** max(years - 1, 0)
    return totals


def _factor(excess: Floats, believed: Floats) -> Floats:
    return (1 + believed[:, None] * excess).clip(LEAST_FACTOR, LARGEST_FACTOR).astype(np.float32)


def _at_yearly_level(sold: Floats, usual: Floats, calendar: Calendar) -> Floats:
    """`usual` times the centred moving average of a year."""
    return usual * ratio(centred_sum(sold, calendar.year), centred_sum(usual, calendar.year))


def _indices(sold: Floats, usual: Floats, calendar: Calendar) -> tuple[Floats, Floats, Ints]:
    """Each past period's excess over its year; each period's mean excess in the other years; and how many those are."""
    year, now, width = calendar.year, calendar.now, SEASON_WIDTH[calendar.frequency]
    sold, usual = centred_sum(sold, width), centred_sum(_at_yearly_level(sold, usual, calendar), width)
    own, known = ratio(sold, usual, 1) - 1, usual > 0
    (total, weight), count = (
        np.zeros((2, len(sold), len(calendar)), np.float32),
        np.zeros((len(sold), len(calendar)), np.int8),
    )
    for years in {*range(-(now // year) - 1, len(calendar) // year + 2)} - {0}:
        periods, source = same_periods(calendar, years)
        seen = known[:, source] * np.float32(YEARLY_DECAY ** abs(years))
        total[:, periods] += seen * own[:, source]
        weight[:, periods] += seen
        count[:, periods] += known[:, source]
    return own, ratio(total, weight), count


def same_periods(calendar: Calendar, years_back: int) -> tuple[slice, slice]:
    """The periods that have a past one at the same time of year so many years earlier, and those past ones."""
    shift = round(years_back * 365.25 / DAYS_A_PERIOD[calendar.frequency])
    first = max(shift, 0)
    end = max(min(calendar.now + shift, len(calendar)), first)
    return slice(first, end), slice(first - shift, end - shift)
