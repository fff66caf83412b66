"""How the shop's demand as a whole responds to prices and promotions."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from restock.core.arrays import Floats
from restock.core.calendar import Calendar
from restock.core.grids import ratio
from restock.demand.offers import Offers
from restock.forecasting.regression import Prior, fit_poisson

REGULAR_PRICE_DRIFT = 0.5  # in log price a year: how fast a lasting cut becomes the regular price
DEEP_DISCOUNT = 0.25
A_QUARTER = {"day": 91, "week": 13, "month": 12}
AFTERMATH = {"day": 5, "week": 1, "month": 1}
FITTED_CELLS = 150_000
# Elasticities, and then log lifts. An offer always raises its own days' demand, and may borrow from those around it.
PRIORS = {
    "discount": Prior(1.0, 0.3, 6.0),
    "deep discount": Prior(1.0, 0.0, 6.0),
    "regular price": Prior(0.0, 0.0, 4.0),
    "aftermath": Prior(0.0, -0.7, 0.7),
    "fatigue": Prior(0.0, -0.7, 0.7),
    "run-up": Prior(0.0, -0.7, 0.7),
}
PROMOTION = Prior(0.2, 0.03, 3.0)
RIDGE_PENALTY = 0.3
LEAST_SHARE = 0.3  # of an offer's direct lift, which fatigue cannot take away
# An offer counts up to a little past the third deepest of the history, or as far as the priors are good for.
WITNESSES, MARGIN = 3, 0.1
PRIOR_DISCOUNT, PRIOR_LOG_LIFT, LOWEST_LOG_LIFT = 0.4, 0.7, -1.5


@dataclass(frozen=True)
class Pricing:
    """Offers by series and period. Prices are logs."""

    regular: Floats  # relative to the series' first price
    discount: Floats  # below the regular price
    promoted: list[Floats]  # for each kind, the share of the period
    has_prices: bool

    @classmethod
    def of(cls, offers: Offers, calendar: Calendar, deepest: float = np.inf) -> Self:
        log_price = offers.log_price()
        drift = np.arange(len(calendar), dtype=np.float32) * np.float32(REGULAR_PRICE_DRIFT / calendar.year)
        discount = np.maximum.accumulate(log_price + drift, axis=1) - (log_price + drift)
        regular = log_price + discount
        highest = regular[:, : calendar.now].max(axis=1, keepdims=True) + np.float32(deepest)
        return cls(np.minimum(regular, highest), discount.clip(max=deepest), offers.promoted(), offers.has_prices)

    @property
    def intensity(self) -> Floats:
        """0 without any offer, 1 for a deep one."""
        promoted = sum(self.promoted)
        return (2 * self.discount + 0.5 * promoted if self.has_prices else self.discount + promoted).clip(0, 1)

    def during(self, periods: slice) -> Self:
        promoted = [each[:, periods] for each in self.promoted]
        return type(self)(self.regular[:, periods], self.discount[:, periods], promoted, self.has_prices)

    def until(self, period: int) -> Self:
        """As if no offer ran from that period on."""
        is_past = np.arange(self.discount.shape[1]) < period
        return replace(self, discount=self.discount * is_past, promoted=[each * is_past for each in self.promoted])

    def regressors(self, calendar: Calendar) -> list[Floats]:
        """In the order of `PRIORS`, and then each kind of promotion."""
        lags, intensity = AFTERMATH[calendar.frequency], self.intensity
        aftermath, run_up = np.zeros_like(intensity), np.zeros_like(intensity)
        share, rest = intensity / lags, 1 - intensity
        for lag in range(1, lags + 1):
            aftermath[:, lag:] += share[:, :-lag]
        run_up[:, :-1] = intensity[:, 1:]
        mild = self.discount.clip(max=DEEP_DISCOUNT)
        shifts = [aftermath * rest, aftermath * intensity, run_up * rest]
        return [mild, self.discount - mild, -self.regular, *shifts, *self.promoted]


@dataclass(frozen=True)
class Response:
    coefficients: Floats
    deepest: float  # the discount past which a lower price adds nothing
    largest: float = np.inf  # log lift

    @classmethod
    def fit(cls, demand: Floats, offers: Offers, calendar: Calendar) -> Self:
        """Each series is compared with itself within a quarter, so that level and trend do not pass for response."""
        size = min(A_QUARTER[calendar.frequency], calendar.now)
        quarters = calendar.now // size

        def by_quarter(values: Floats) -> Floats:
            return values[:, calendar.now - quarters * size : calendar.now].reshape(-1, size)

        def most_shown(values: Floats, least: float) -> float:
            peaks = np.sort((values[:, : calendar.now] * (demand > 0)).max(axis=1))
            return max(float(peaks[-min(WITNESSES, len(peaks))]) + MARGIN, least)

        deepest = most_shown(Pricing.of(offers, calendar).discount, PRIOR_DISCOUNT)
        pricing = Pricing.of(offers, calendar, deepest)
        regressors = [by_quarter(values) for values in pricing.regressors(calendar)]
        known, sold = ~np.isnan(by_quarter(demand)), np.nan_to_num(by_quarter(demand))
        varies = np.any([np.ptp(values, axis=1) > 0.01 for values in regressors], axis=0)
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
        priors = [*PRIORS.values(), *[PROMOTION] * len(offers.promotion_changes)]
        response = cls(fit_poisson(model, sold.ravel(), weight.ravel(), priors, RIDGE_PENALTY), deepest)
        offered = response.log_lift(pricing, calendar) - response.log_lift(pricing.until(0), calendar)
        return replace(response, largest=most_shown(offered, PRIOR_LOG_LIFT))

    def pricing(self, offers: Offers, calendar: Calendar) -> Pricing:
        return Pricing.of(offers, calendar, self.deepest)

    def log_lift(self, pricing: Pricing, calendar: Calendar) -> Floats:
        terms = [c * values for c, values in zip(self.coefficients, pricing.regressors(calendar), strict=True)]
        mild, deep, regular, aftermath, fatigue, run_up, *promotions = terms
        direct = mild + deep + sum(promotions)
        offered = direct + np.maximum(fatigue, (LEAST_SHARE - 1) * direct) + aftermath + run_up
        return regular.clip(LOWEST_LOG_LIFT, -LOWEST_LOG_LIFT) + offered.clip(LOWEST_LOG_LIFT, self.largest)
