"""How the shop's demand as a whole responds to prices and promotions."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from restock.arrays import Floats
from restock.demand.offers import Offers
from restock.demand.periods import Calendar
from restock.grids import ratio
from restock.models.regression import fit_poisson

REGULAR_PRICE_DRIFT = 0.5  # in log price a year: how fast a lasting cut becomes the regular price
DEEP_DISCOUNT = 0.25
A_QUARTER = {"day": 91, "week": 13, "month": 12}
AFTERMATH = {"day": 5, "week": 1, "month": 1}
FITTED_CELLS = 150_000
PRIOR_DISCOUNT, PRIOR_PROMOTION, FIRMNESS = 1.0, 0.2, 3.0
LARGEST_LOG_LIFT = 4.0


@dataclass(frozen=True)
class Pricing:
    """Offers by series and period."""

    log_price: Floats
    discount: Floats  # in log price, below the regular one
    promoted: list[Floats]
    intensity: Floats  # 0 without any offer, 1 for a deep one

    @classmethod
    def of(cls, offers: Offers, calendar: Calendar) -> Self:
        log_price, promoted = offers.log_price(), offers.promoted()
        drift = np.arange(len(calendar), dtype=np.float32) * np.float32(REGULAR_PRICE_DRIFT / calendar.year)
        discount = np.maximum.accumulate(log_price + drift, axis=1) - (log_price + drift)
        intensity = (2 * discount + 0.5 * sum(promoted)).clip(0, 1) if log_price.any() else discount + sum(promoted)
        return cls(log_price, discount, promoted, intensity.clip(0, 1))

    def regressors(self, calendar: Calendar) -> list[Floats]:
        lags = AFTERMATH[calendar.frequency]
        aftermath, run_up = np.zeros_like(self.intensity), np.zeros_like(self.intensity)
        for lag in range(1, lags + 1):
            aftermath[:, lag:] += self.intensity[:, :-lag] / lags
        run_up[:, :-1] = self.intensity[:, 1:]
        calm = 1 - self.intensity
        deep = (self.discount - DEEP_DISCOUNT).clip(min=0)
        shifts = [aftermath * calm, aftermath * self.intensity, run_up * calm]
        return [self.discount, deep, -self.log_price, *shifts, *self.promoted]


@dataclass(frozen=True)
class Response:
    coefficients: Floats

    @classmethod
    def fit(cls, demand: Floats, offers: Offers, calendar: Calendar) -> Self:
        """Each series is compared with itself within a quarter, so that level and trend do not pass for response."""
        size = min(A_QUARTER[calendar.frequency], calendar.now)
        quarters = calendar.now // size

        def by_quarter(values: Floats) -> Floats:
            return values[:, calendar.now - quarters * size : calendar.now].reshape(-1, size)

        regressors = [by_quarter(values) for values in Pricing.of(offers, calendar).regressors(calendar)]
        known, sold = ~np.isnan(by_quarter(demand)), np.nan_to_num(by_quarter(demand))
        varies = np.any([np.ptp(values, axis=1) > 0.01 for values in regressors[2:]], axis=0)
        useful = np.flatnonzero(varies & sold.any(axis=1))
        useful = useful[:: len(useful) * size // FITTED_CELLS + 1]
        known, sold, design = known[useful], sold[useful], np.stack([values[useful] for values in regressors])
        total = sold.sum(axis=1, keepdims=True)

        def model(coefficients: Floats) -> tuple[Floats, Floats]:
            share = known * np.exp(np.einsum("k,kqt->qt", coefficients, design).clip(-20, 20))
            share /= share.sum(axis=1, keepdims=True)
            centred = design - np.einsum("kqt,qt->kq", design, share)[..., None]
            return (share * total).ravel(), centred.reshape(len(design), -1)

        weight = np.broadcast_to(ratio(total, (sold**2).sum(axis=1, keepdims=True)), sold.shape)
        prior = np.array([PRIOR_DISCOUNT, 0, 0, 0, 0, 0] + [PRIOR_PROMOTION] * len(offers.promotion_changes))
        return cls(fit_poisson(model, sold.ravel(), weight.ravel(), prior, FIRMNESS / 10))

    def log_lift(self, pricing: Pricing, calendar: Calendar) -> Floats:
        lift = np.zeros_like(pricing.discount)
        for coefficient, values in zip(self.coefficients, pricing.regressors(calendar), strict=True):
            lift += coefficient * values
        return lift.clip(-LARGEST_LOG_LIFT, LARGEST_LOG_LIFT)
