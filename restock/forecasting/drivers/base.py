"""What a driver is given, and what it gives."""

from dataclasses import dataclass, field
from enum import IntEnum, auto
from typing import TYPE_CHECKING, ClassVar, Literal, Self

import numpy as np

from restock.core.arrays import Flags, Floats, Ints, Rows
from restock.core.calendar import Calendar
from restock.core.grids import centred_sum, ratio
from restock.forecasting.regression import Prior

if TYPE_CHECKING:
    from restock.forecasting.survey import Survey

Role = Literal["season", "event", "promotion", "driver", "trend"]

LOCAL_PERIODS = {"day": 35, "week": 9, "month": 7}  # over which the level is taken to hold
CYCLE = {"day": 7, "week": 1, "month": 1}


class Stage(IntEnum):
    """Each driver is fitted to what those before it leave unexplained."""

    OFFERS = auto()
    SHOP_CYCLES = auto()
    SHOP_EVENTS = auto()
    SHOP_SEASON = auto()
    OUTSIDE = auto()
    OWN_CALENDAR = auto()
    SEASONAL_LAG = auto()
    OWN_SEASON = auto()
    SHIFTS = auto()


@dataclass(frozen=True)
class Evidence:
    """Some series, as the drivers so far explain them."""

    calendar: Calendar
    sold: Floats  # (series, past periods); zero where unknown
    exposure: Floats  # (series, periods past and future); zero where unknown or closed
    on_offer: Flags  # shaped like `sold`
    item_sales: "ByGroup | None"  # as from `Survey.item_sales`

    @property
    def usual(self) -> Floats:
        return self.exposure[:, : self.calendar.now]

    def take(self, rows: Ints) -> Self:
        items = self.item_sales and ByGroup(self.item_sales.group[rows], self.item_sales.values)
        return type(self)(self.calendar, self.sold[rows], self.exposure[rows], self.on_offer[rows], items)


@dataclass(frozen=True)
class Effect:
    """On the series `rows`. Each array is (rows, periods past and future), unless it says otherwise."""

    rows: Rows
    factor: Floats | None = None  # on the exposure
    covariate: Floats | None = None  # a log factor, of which the baseline learns how much to believe
    upside: Floats | None = None  # the share by which demand may well exceed the factor
    uninformative: Flags | None = None  # (rows, past periods) that say nothing of the level
    grids: dict[str, Floats] = field(default_factory=dict)  # for features, and for all the series


class Driver:
    name: ClassVar[str]
    role: ClassVar[Role]  # under which `restock explain` shows it
    stage: ClassVar[Stage]
    prior: ClassVar[Prior | None] = None  # of its covariate's coefficient, if it gives one
    is_own: ClassVar[bool] = False  # one of each item's own models, which `forecast.per_item` can turn off

    @classmethod
    def fit(cls, survey: "Survey") -> Self | None:
        """In the pass over the whole shop. None where it has nothing to say."""
        return cls()

    def take(self, rows: Rows) -> Self:
        """With no more than these series need, since it may be sent to another machine."""
        return self

    def effect(self, evidence: Evidence) -> Effect:
        raise NotImplementedError


@dataclass(frozen=True)
class ByGroup:
    """Values that the series of a group share."""

    group: Ints
    values: Floats

    def take(self, rows: Rows) -> Self:
        used, group = np.unique(self.group[rows], return_inverse=True)
        return type(self)(group, self.values[used])

    def for_each(self) -> Floats:
        return self.values[self.group]


def local_fit(sold: Floats, usual: Floats, calendar: Calendar) -> Floats:
    """Expected sales, at the level of the periods around each."""
    width = LOCAL_PERIODS[calendar.frequency]
    return usual * ratio(centred_sum(sold, width), centred_sum(usual, width))


def dispersion(sold: Floats, expected: Floats, calendar: Calendar) -> Floats:
    """Each row's variance for a unit expected, from differences that a weekly pattern cannot reach."""
    step = CYCLE[calendar.frequency]
    both = (expected[:, step:] > 0) & (expected[:, :-step] > 0)
    residual = sold - expected
    squares = (both * (residual[:, step:] - residual[:, :-step]) ** 2).sum(axis=1)
    return ratio(squares, (both * (expected[:, step:] + expected[:, :-step])).sum(axis=1), 1e9)


def ramp(values: Floats, low: float, high: float) -> Floats:
    """From 0 at `low` to 1 at `high`: a threshold that one more night's sales cannot trip."""
    return ((values - low) / (high - low)).clip(0, 1)
