"""The distribution around the mean: a compound Poisson one, and three networks that correct it.

They train on the mean's held-out forecasts, so the spread that they learn is that of real forecast errors.
"""

from dataclasses import dataclass
from math import exp
from typing import Self

import numpy as np
from scipy.special import expit, logit, ndtri

from restock.core.arrays import QUANTILES, Floats
from restock.core.calendar import DAYS_A_PERIOD, Calendar
from restock.core.grids import ratio
from restock.forecasting.distribution import Demand, kind_of, measure_shapes
from restock.forecasting.examples import Examples
from restock.forecasting.features import Windows
from restock.forecasting.mean import LEAST_MEAN, OUTLYING_SCORE, MeanModel
from restock.forecasting.network import GAMMA, LOGISTIC, SQUARED, Network, Scaler, Table, Target, corrections

PERIODS_PENALTY, TOTALS_PENALTY = 300.0, 100.0  # a single period is the noisier label
DATING = ("age", "sales_seen", "shop_trend")  # a network would recognise a date by these
NOISELESS = 0.005  # series below this, such as standing orders, would narrow the shape for all the others
# A short history has seen few of the shifts that demand makes. This is their relative size, and how fast it is learnt.
UNSEEN_SHIFT, DAYS_TO_SEE = 0.2, 90
EXTRAPOLATION_DRIFT = 0.15  # the rate's added relative error for each e-fold past the longest window learnt
LEVEL_DRIFT = 0.03  # the relative variance of a level that no amount of history removes
ALWAYS_POWER = 20  # of the share of periods with a sale: it is near 1 only where nearly all have one
PRIOR_SIZE_SPREAD = 0.5  # the relative variance of the sizes of sales, with the weight of one sale
SUREST_WEEKDAY = 0.98
MEAN_ABSOLUTE_NORMAL = 0.8
LEAST_SCALE, LEAST_CENTRE, LEAST_CHANCE = 0.03, 0.1, 1e-5
TOP_SCORE = float(ndtri(QUANTILES[-1]))


@dataclass(frozen=True)
class SpreadModel:
    scaler: Scaler
    networks: list[Network | None]  # of the chance, the centre and the scale
    shapes: Floats
    unseen_variance: float
    reach: int  # the furthest end of a window in training, in periods from its origin

    @classmethod
    def fit(cls, examples: Examples, mean: MeanModel, calendar: Calendar, reach: int, penalty: float) -> Self:
        windows, demand, weight = examples.windows, examples.demand, examples.weight
        features, chance, size, variance = _around(windows, mean.held_out(windows, examples.half))
        table, sold = Table(features, examples.half, examples.batch), demand > 0
        chance_model, _ = Network.fit(table, Target(LOGISTIC, sold.astype(np.float32), logit(chance), weight, penalty))

        root, weight = np.cbrt((demand + windows.whole * examples.jitter) / size), weight * sold
        centre, scale = _gamma_root(variance)
        label = np.minimum(root, centre + OUTLYING_SCORE * (scale + LEAST_SCALE))  # the shape alone keeps the far tail
        centre_model, shift = Network.fit(
            table, Target(SQUARED, label, centre, weight / (scale + LEAST_SCALE), penalty)
        )
        centre = np.maximum(centre + shift, LEAST_CENTRE)
        error = Target(GAMMA, np.abs(label - centre) + 1e-4, np.log(scale * MEAN_ABSOLUTE_NORMAL), weight, penalty)
        scale_model, stretch = Network.fit(table, error)
        scale = scale * np.exp(stretch)

        kind = kind_of(centre * np.cbrt(size), scale * np.cbrt(size), windows.whole)
        weight = weight * (windows["noise"] / NOISELESS).clip(max=1) ** 3
        shapes = measure_shapes(((root - centre) / scale)[sold], kind[sold], weight[sold])
        unseen = UNSEEN_SHIFT**2 * exp(-calendar.now * DAYS_A_PERIOD[calendar.frequency] / DAYS_TO_SEE)
        return cls(table.scaler, [chance_model, centre_model, scale_model], shapes, unseen, reach)

    def predict(self, windows: Windows, mean: Floats, upside: Floats | float = 0.0) -> Demand:
        """`upside` is the share by which the top quantile is raised, for what may come in full or not at all."""
        features, chance, size, variance = _around(windows, np.maximum(mean, LEAST_MEAN))
        odds, shift, stretch = corrections(self.scaler, self.networks, features)
        chance = expit(logit(chance) + odds) * (windows.exposure > 0)
        centre, scale = _gamma_root(variance)
        centre = np.maximum(centre + shift, LEAST_CENTRE)
        scale *= np.exp(stretch)
        beyond = np.log(np.maximum((windows["lead"] + windows["length"] / 2) / self.reach, 1))
        # A relative error in a total is a third as large in its cube root. A series without noise shows no sign of one.
        unseen = np.minimum(self.unseen_variance * centre**2 / 9, 3 * scale**2)
        scale = np.sqrt(scale**2 + unseen + beyond * EXTRAPOLATION_DRIFT**2 / 9)
        scale += (np.cbrt(1 + upside) - 1) * (centre / TOP_SCORE + scale)
        root = np.cbrt(size)
        unbounded = np.full(len(mean), np.inf)
        return Demand(mean, chance, centre * root, scale * root, windows.whole, self.shapes, beyond > 0.01, unbounded)


def _around(windows: Windows, mean: Floats) -> tuple[list[Floats], Floats, Floats, Floats]:
    """The networks' features, and the chance, size and variance that they start from."""
    start = _compound(windows, mean)
    own = [values for name, values in windows.features.items() if name not in (*DATING, *windows.movements)]
    change = mean / np.maximum(windows["level"] * windows.exposure, LEAST_MEAN)
    return [*own, change, *start], *start


def _compound(windows: Windows, mean: Floats) -> tuple[Floats, Floats, Floats]:
    """The chance of any sale, and the mean and relative variance of the total if there is one.

    Sales arrive at random at an uncertain rate (negative binomial), in the sizes that the series has shown.
    """
    seen, length = windows["sales_seen"], np.maximum(windows["length"], 1e-3)
    share = np.minimum(windows["level"] / windows["sale_size"], 1 - 0.5 / (windows["age"] + 1)).clip(min=1e-4)
    spread = (windows["size_spread"] * seen + PRIOR_SIZE_SPREAD) / (seen + 1)
    # Where a series always sells, its zeros cannot tell how many sales make up a period, but its steadiness can.
    always = np.minimum(windows["longest_share"], 1) ** ALWAYS_POWER
    arrivals = np.maximum(-np.log1p(-share), always / spread) * mean / windows["level"]
    # A level varies less than its sales.
    rate_variance = np.minimum(1 / (seen + 1) + LEVEL_DRIFT, (spread + 1 - share) / 2)
    chance = (-np.expm1(-np.log1p(arrivals * rate_variance) / rate_variance)).clip(LEAST_CHANCE, 1 - 10 * LEAST_CHANCE)
    if "strong_weekday" in windows.features:  # a series' one busy weekday brings a sale, not several at random
        regular = ratio(mean, windows["sale_size"] * windows.exposure / length).clip(max=SUREST_WEEKDAY)
        chance = np.maximum(chance, regular * windows["strong_weekday"].clip(0, 1))
    chance = np.where(windows.whole, np.minimum(chance, mean + LEAST_CHANCE), chance)
    size = np.maximum(mean / chance, windows.whole)
    sales = np.maximum(share * length / chance, np.minimum(length, 1))
    several, rounding = (1 - 1 / sales).clip(min=0), windows.whole / (12 * np.maximum(size, 1) ** 2)  # Sheppard
    variance = (spread + several * (1 - share)) / sales + several * rate_variance / 2 + rounding
    return chance, size, variance.clip(1e-3, 4)


def _gamma_root(variance: Floats) -> tuple[Floats, Floats]:
    """The mean and spread of the cube root of a gamma variable of mean 1 (Wilson and Hilferty)."""
    return 1 - variance / 9, np.sqrt(variance) / 3
