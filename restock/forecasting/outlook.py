"""One partition's forecast. Periods and totals are spread around the same mean curve, so they tell one story."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np
from scipy.special import ndtr, ndtri

from restock.config.settings import ForecastSettings
from restock.core.arrays import QUANTILES, Flags, Floats, Ints
from restock.core.grids import ratio
from restock.forecasting.ceiling import find_ceiling
from restock.forecasting.curve import Curve
from restock.forecasting.distribution import Demand
from restock.forecasting.features import Windows, describe
from restock.forecasting.panel import Panel
from restock.forecasting.per_item import POOLED_SCORES, has_own_models, mean_factor, own_shifts
from restock.forecasting.spread import SpreadModel
from restock.forecasting.training import PooledModels

AN_OFFER = 0.005  # the least mean intensity that counts as one
SURE_SHARE, SUREST_LIFT = 0.5, 1.5  # every item gets this share of the shop's log lift, up to that lift
UNLIKENESS, OWN_SALES = 0.5, 10  # the upside of a grafted history, and the periods with a sale that halve it
TREND_DOUBT = 0.12  # the upside, as a share of what a trend adds or takes
FAILED = "pooled_fallback"


class Outlook:
    """Whatever the models have learnt, a window with an offer gets more than it would without."""

    def __init__(self, panel: Panel, models: PooledModels, settings: ForecastSettings) -> None:
        self.panel, self.models, self.horizon = panel, models, settings.horizon
        count, now = len(panel.demand), panel.calendar.now
        self.curve, windows = Curve.predict(panel, models.mean, np.arange(count), self.horizon, plain=False)
        self.plain = self._floor_offers() if panel.has_offers else self.curve
        is_own = np.arange(now) >= panel.partition.grafted[:, None]
        self._unlikeness = (
            (panel.partition.grafted > 0) * UNLIKENESS / (1 + (panel.selling & is_own).sum(axis=1) / OWN_SALES)
        )
        series, start = np.repeat(np.arange(count), self.horizon), np.tile(now + np.arange(self.horizon), count)
        self._periods = self._spread(models.periods, windows, series, start, start + 1)
        self._shifts = np.zeros((count, self.horizon, len(QUANTILES)))
        self.names = np.full(count, "pooled" if models.mean.is_trained else "smoothed", object)
        self.names[(panel.age[:, -1] == 0) | (self._unlikeness > UNLIKENESS / 2)] = "borrowed"
        if settings.per_item and len(chosen := np.flatnonzero(has_own_models(panel, is_own))):
            self._add_own_models(windows, chosen)

    def quantiles(self, levels: Sequence[float]) -> Floats:
        """(series, horizon, levels). Between the three that its own models learn, a series' shift is interpolated."""
        scores, shifts = ndtri(levels), np.sort(POOLED_SCORES + self._shifts, axis=2) - POOLED_SCORES
        shares = np.array([np.interp(scores, POOLED_SCORES, each) for each in np.eye(len(QUANTILES))])
        shifted = ndtr(scores + shifts.reshape(-1, len(QUANTILES)) @ shares)
        return self._periods.quantile(shifted).reshape(-1, self.horizon, len(levels))

    def total(self, series: Ints, start: Floats, end: Floats) -> "Total":
        """Between positions on the calendar."""
        mean = self.curve.total(series, start - self.panel.calendar.now, end - self.panel.calendar.now)
        return Total(mean, cache(partial(self._spread_total, series, start, end)))

    def _spread_total(self, series: Ints, start: Floats, end: Floats) -> Demand:
        windows = describe(self.panel, series, np.full(len(series), self.panel.calendar.now), start, end)
        return self._spread(self.models.totals, windows, series, start, end)

    def _spread(
        self, model: SpreadModel, windows: Windows, series: Ints, start: Floats | Ints, end: Floats | Ints
    ) -> Demand:
        panel, now = self.panel, self.panel.calendar.now
        upside = ratio(panel.total("upside", series, start, end), windows.exposure) + self._unlikeness[series]
        upside += TREND_DOUBT * np.abs(windows["shop_trend"] + windows["own_trend"])
        demand = model.predict(windows, self.curve.total(series, start - now, end - now), upside)
        if model is self.models.totals:
            demand = replace(demand, ceiling=find_ceiling(panel, windows, series, demand.mean))
        if not panel.has_offers or not len(rows := np.flatnonzero(windows["offer"] > AN_OFFER)):
            return demand
        series, start, end = series[rows], start[rows], end[rows]
        plain = describe(panel, series, np.full(len(rows), now), start, end, plain=True)
        least = model.predict(plain, self.plain.total(series, start - now, end - now), upside[rows])
        return demand.at_least(rows, least, _sure_lift(windows.exposure[rows], plain.exposure))

    def _floor_offers(self) -> Curve:
        """Raise the curve on the days of offers where it needs it, and give the curve without any."""
        grids, now, plain = self.panel.grids, self.panel.calendar.now, Curve(self.curve.means.copy())
        on_offer = grids["offer"][:, now:] > 0
        if len(rows := np.flatnonzero(on_offer.any(axis=1))):
            plain.means[rows] = Curve.predict(self.panel, self.models.mean, rows, self.horizon, plain=True)[0].means
            least = plain.means[:, :-1] * _sure_lift(grids["exposure"][:, now:], grids["plain_exposure"][:, now:])
            np.maximum(self.curve.means[:, :-1], least * on_offer, out=self.curve.means[:, :-1])
        return plain

    def _add_own_models(self, windows: Windows, chosen: Ints) -> None:
        shifts = own_shifts(self.panel, self.models, windows, chosen, self.horizon)
        worked = np.isfinite(shifts).all(axis=(1, 2))
        self.names[chosen], self._shifts[chosen[worked]] = np.where(worked, "item", FAILED), shifts[worked]
        factor = mean_factor(self._periods, self._shifts.reshape(-1, len(QUANTILES))).reshape(-1, self.horizon)
        for curve in [self.curve] if self.plain is self.curve else [self.curve, self.plain]:
            curve.means[:, : self.horizon] *= factor


@dataclass(frozen=True)
class Total:
    """Demand over some windows. Many callers want only the mean, so the spread is predicted when first asked for."""

    mean: Floats
    _demand: Callable[[], Demand]

    def take(self, rows: Ints) -> "Total":
        return Total(self.mean[rows], cache(lambda: self._demand().take(rows)))

    @property
    def variance(self) -> Floats:
        return self._demand().variance

    @property
    def extrapolated(self) -> Flags:
        return self._demand().extrapolated

    def quantile(self, levels: Floats) -> Floats:
        return self._demand().quantile(levels)


def _sure_lift(exposure: Floats, plain: Floats) -> Floats:
    return ratio(exposure, plain, 1).clip(1, SUREST_LIFT) ** SURE_SHARE
