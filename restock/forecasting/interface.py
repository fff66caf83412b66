"""What planning may ask of a forecast."""

from dataclasses import dataclass, replace
from typing import Protocol, Self

from restock.core.arrays import Flags, Floats, Ints
from restock.core.records import Record


class Distribution(Protocol):
    """The predictive distribution of total demand over one window for each of `n` series."""

    @property
    def mean(self) -> Floats: ...

    @property
    def variance(self) -> Floats: ...

    @property
    def extrapolated(self) -> Flags:
        """Where the window is longer than any that the history could teach."""

    def quantile(self, levels: Floats) -> Floats:
        """Quantiles of shape (n, k) for levels of shape (k,) or (n, k); whole for items that sell in whole units."""


@dataclass(frozen=True)
class Precedent(Record):
    """What the records alone say of some days to come, whatever the models make of them."""

    most_sold: Floats  # in so many days of the history
    uplift: Floats  # at least 1: what offers, events and seasons add to those days, against the last weeks


@dataclass(frozen=True)
class Factors(Record):
    """Their product is the mean demand of a window."""

    usual: Floats  # the demand at the usual rate
    season: Floats  # the time of the year, the month and the week
    event: Floats
    promotion: Floats  # prices too
    driver: Floats
    trend: Floats  # the latest sales, and where they are heading


class Forecast(Protocol):
    """The future of some series. The as-of date is day 0, and `rows` are positions, which may repeat."""

    def total(self, start: Ints, end: Ints, rows: Ints) -> Distribution:
        """Demand from the start of day `start` to the start of day `end`."""

    def expected(self, start: Ints, end: Ints, rows: Ints) -> Floats:
        """The mean of `total`, at far less cost."""

    def precedent(self, days: Ints, rows: Ints) -> Precedent:
        """For the next so many days."""


@dataclass(frozen=True)
class Selection:
    """Some series of a forecast, so that it is cut along with their records."""

    forecast: Forecast
    rows: Ints

    def take(self, rows: Ints | Flags) -> Self:
        return replace(self, rows=self.rows[rows])

    def between(self, start: Ints, end: Ints) -> Distribution:
        return self.forecast.total(start, end, self.rows)

    def until(self, end: Ints) -> Distribution:
        return self.between(0 * end, end)

    def expected(self, start: Ints, end: Ints) -> Floats:
        return self.forecast.expected(start, end, self.rows)

    def precedent(self, days: Ints) -> Precedent:
        return self.forecast.precedent(days, self.rows)
