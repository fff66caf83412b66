"""What the models see. A row is a series, an origin and a window, described from what preceded the origin.

Training and prediction both call `describe`. A *covariate* is a feature that estimates the log of a factor on demand.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from restock.core.arrays import Flags, Floats, Ints
from restock.core.calendar import weekday_of
from restock.forecasting.panel import HALF_LIVES, MEDIUM, SHORT, SHORTEST, TINY, Panel
from restock.forecasting.past import Features, Past
from restock.forecasting.regression import Prior
from restock.forecasting.trend import damped

# A coefficient of 1 takes a covariate at its word. None may turn its meaning round. The drivers bring their own.
PRIORS = {
    "own_slope": Prior(0.5, 0, 1.5),
    "own_weekday": Prior(0.8, 0, 1.5),
    "strong_weekday": Prior(1.0, 0.9, 1.1),  # what is past doubt holds even in a shop whose other patterns are noise
    "own_response": Prior(1.0, 0, 1.5),
    "silence": Prior(-1.0, -3, 0),
    "jump": Prior(0.8, 0, 1.5),
    "shop_trend": Prior(0.5, 0, 1.3),
    "own_trend": Prior(0.3, 0, 1.3),
    "drift": Prior(0.1, 0, 1),
}
STRONG_WEEKDAY = 0.7  # in log: twice or half an ordinary day
MOVEMENT = Prior(0.0, -1, 1.5)
SAY_HALF_LIVES = 2  # the lead, in a feature's half-lives, at which it keeps half of its say
FADING = [
    ("medium_level", "long_level", MEDIUM),
    ("short_level", "medium_level", SHORT),
    ("shortest_level", "short_level", SHORTEST),
    ("last", "shortest_level", SHORTEST),
    ("medium_share", "long_share", MEDIUM),
    ("short_share", "medium_share", SHORT),
    ("short_root", "long_root", SHORT),
]


@dataclass(frozen=True)
class Windows:
    """Described rows."""

    features: Features
    exposure: Floats
    whole: Flags
    priors: dict[str, Prior]  # of the covariates
    movements: list[str]  # the covariates that tell of related series

    @classmethod
    def join(cls, parts: list[Self]) -> Self:
        features = {name: np.concatenate([part[name] for part in parts]) for name in parts[0].features}
        exposure, whole = (np.concatenate([getattr(part, name) for part in parts]) for name in ("exposure", "whole"))
        return replace(parts[0], features=features, exposure=exposure, whole=whole)

    def __getitem__(self, name: str) -> Floats:
        return self.features[name]

    def take(self, rows: Ints | Flags) -> Self:
        features = {name: values[rows] for name, values in self.features.items()}
        return replace(self, features=features, exposure=self.exposure[rows], whole=self.whole[rows])

    def select(self, names: Sequence[str]) -> Floats:
        """(features, rows)"""
        return np.array([self.features[name] for name in names], np.float32).reshape(len(names), len(self.whole))


def describe(
    panel: Panel, series: Ints, origin: Ints, start: Floats | Ints, end: Floats | Ints, *, plain: bool = False
) -> Windows:
    """`plain` describes windows ahead as they would be without any offer."""
    # Neighbouring rows often share their past, as the periods of a horizon do.
    is_new = np.r_[True, (np.diff(series) != 0) | (np.diff(origin) != 0)][: len(series)]
    past, owner = Past(panel, series[is_new], origin[is_new]), is_new.cumsum() - 1
    movements = _movements(panel, past)
    features = {
        name: each.astype(np.float32, copy=False)[owner] for name, each in (past.features() | movements).items()
    }
    span = np.maximum(end - start, TINY).astype(np.float32)

    def mean(name: str) -> Floats:
        return panel.total(name, series, start, end) / span

    features["lead"] = (start - origin).astype(np.float32) + span / 2
    features["jump_level"] = features["short_level"] ** features["jump"]
    if panel.calendar.frequency == "day":
        _let_fade(features)
    features["length"] = panel.total("counted", series, start, end)
    grown = (
        damped(features["lead"], panel.calendar)
        + (past.origin - past.mean("time", MEDIUM)).clip(0, panel.calendar.year / 4)[owner]
    )
    features["shop_trend"], features["own_trend"] = ((each[owner] * grown).astype(np.float32) for each in past.slopes())
    if panel.calendar.frequency == "month":
        features["drift"] = (past.drift()[owner] * grown).astype(np.float32)
    for name, driver in panel.covariates.items():
        if plain and driver.role == "promotion":
            within = mean("plain_lift") if name == "lift" else 0 * span
        else:
            within = mean(name)
        features[name] = within - past.mean(name, MEDIUM)[owner]
    if panel.has_offers:
        features |= {name: mean(name) * (not plain) for name in ("offer", "discount")}
        features["recent_offer"] = past.mean("offer", MEDIUM)[owner]
        features["own_response"] = past.response_to_offers()[owner] * (features["offer"] - features["recent_offer"])
        features["own_slope"] = past.response_to_lift()[owner] * features["lift"]
    if panel.calendar.frequency == "day":
        features |= _weekdays(panel, series, origin, start.astype(np.int64), span, past.weekday_prior()[owner])
    priors = {name: prior for name, prior in PRIORS.items() if name in features} | dict.fromkeys(movements, MOVEMENT)
    priors |= {name: driver.prior for name, driver in panel.covariates.items() if driver.prior}
    exposure = panel.total("plain_exposure" if plain else "exposure", series, start, end)
    return Windows(features, exposure, panel.partition.whole[series], priors, list(movements))


def _let_fade(features: Features) -> None:
    """The last few days say less and less of days further ahead, and would only shake a long cover from night to night.

    Each such feature is drawn toward its slower kin.
    """
    kept = [1 / (1 + features["lead"] / np.float32(SAY_HALF_LIVES * each)) for each in HALF_LIVES["day"]]
    for name, slower, memory in FADING:
        features[name] = features[slower] + kept[memory] * (features[name] - features[slower])


def _movements(panel: Panel, past: Past) -> Features:
    features: Features = {}
    for number, movement in enumerate(panel.movements):
        fast, slow = movement.values[movement.group[past.series], past.origin].T
        features |= {f"fast_movement_{number}": fast, f"slow_movement_{number}": slow}
    return features


def _weekdays(panel: Panel, series: Ints, origin: Ints, first: Ints, span: Floats, prior: Floats) -> Features:
    odd_days, gain = span % 7, np.zeros(len(series), np.float32)  # over whole weeks, the weekdays cancel
    for step in range(int(odd_days.max(initial=0))):
        rows = np.flatnonzero(step < odd_days)
        sold, expected = panel.weekday_sums_before(series[rows], origin[rows], first[rows] + step)
        gain[rows] += (sold - expected) / (expected + prior[rows])
    weekday = (first + weekday_of(panel.calendar.edges[0])) % 7
    weekday = np.where(span > 1, 3, weekday).astype(np.float32)  # a longer window is given the middle one
    effect = np.log1p(gain / np.maximum(span, 1))
    mild = effect.clip(-STRONG_WEEKDAY, STRONG_WEEKDAY)
    return {"own_weekday": mild, "strong_weekday": effect - mild, "weekday": weekday}
