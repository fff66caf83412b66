"""A partition's running sums. From them, any origin and window is read at the same cost, however long the history."""

from enum import IntEnum

import numpy as np

from restock.core.arrays import Floats, Ints
from restock.core.grids import discount_sums, latest_before, running_total
from restock.forecasting.drivers.base import ByGroup, Driver, Effect, Evidence, Role
from restock.forecasting.shop import Partition
from restock.forecasting.trend import movement


class Memory(IntEnum):
    """How long an exponentially smoothed statistic remembers: a position in `HALF_LIVES`."""

    SHORTEST, SHORT, MEDIUM, LONG, LONGEST = range(5)


SHORTEST, SHORT, MEDIUM, LONG, LONGEST = Memory
HALF_LIVES = {"day": (2, 6, 18, 55, 220), "week": (1, 2.5, 6, 16, 52), "month": (1, 2, 4.5, 11, 30)}
WEEKDAY_HALF_LIFE_WEEKS = 26
AN_OFFER = 0.25  # the intensity from which a period's sales are not regular ones
TINY = np.float32(1e-12)

Slot = tuple[str, Memory]


class Panel:
    """*Exposure* is how many ordinary periods a period is worth, and *rate* is demand over exposure.

    Grids are (series, past periods), or run on to the calendar's end where they can be known ahead.
    """

    def __init__(self, partition: Partition) -> None:
        self.partition, self.calendar, now = partition, partition.calendar, partition.calendar.now
        self.known = ~np.isnan(partition.demand) & (partition.opening[:, :now] > 0)
        self.demand, self.counted = np.where(self.known, partition.demand, 0), partition.opening.astype(np.float32)
        self.counted[:, :now] *= self.known
        self.selling = self.demand > 0  # before any period is set aside as uninformative
        self.exposure, self.upside = self.counted.copy(), np.zeros_like(self.counted)
        self.factors: dict[Role, Floats] = {}  # (series, future periods)
        self.covariates: dict[str, Driver] = {}
        self.grids: dict[str, np.ndarray] = {"demand": self.demand, "counted": self.counted, "exposure": self.exposure}
        self._apply_drivers()
        self.grids |= {"opening": partition.opening, "upside": self.upside * self.exposure, "sales": self.demand > 0}
        self.rate = self.demand / np.maximum(self.exposure[:, :now], TINY)
        self.last_sale, self.last_known = latest_before(self.demand > 0), latest_before(self.known)
        self.age, self.launch = self.known.cumsum(axis=1, dtype=np.int16), self.known.argmax(axis=1)
        self.movements = self._relative_movements()
        self._slots, self._sums = self._smooth_statistics()
        if self.calendar.frequency == "day":
            self._weekday_sums = self._smooth_weekdays()
        self._totals: dict[tuple[str, int], tuple[Floats, Floats]] = {}

    @property
    def has_offers(self) -> bool:
        return "offer" in self.grids

    def sums_before(self, series: Ints, origin: Ints) -> dict[Slot, Floats]:
        """Each statistic with each of its memories, over the periods before the origin."""
        cells = (origin * len(self._slots)) * len(self.rate) + series
        return {slot: self._sums.ravel()[k * len(self.rate) :].take(cells) for k, slot in enumerate(self._slots)}

    def weekday_sums_before(self, series: Ints, origin: Ints, day: Ints) -> Floats:
        """What sold on the weekday of `day`, and what the level at the time led one to expect."""
        return self._weekday_sums[origin + (day - origin) % 7, :, series].T

    def total(self, name: str, series: Ints, start: Floats | Ints, end: Floats | Ints) -> Floats:
        """The sum of a grid over each window, which may split periods."""
        values = self.grids[name]
        last, now = values.shape[1], self.calendar.now
        if start.dtype.kind == "i" and (end - start == 1).all() and (end <= last).all():
            return values.ravel().take(series * last + start)
        first = now * bool(last > now and (start >= now).all())  # a forecast has no use for the past's totals
        if (name, first) not in self._totals:
            # Past the calendar's end, each period is like the mean of those to come.
            periods = np.column_stack([values[:, first:], values[:, now:].mean(axis=1)]) if last > now else values
            self._totals[name, first] = periods, running_total(periods)
        return sum_between(*self._totals[name, first], series, start - first, end - first).astype(np.float32)

    def _apply_drivers(self) -> None:
        on_offer = np.zeros(self.known.shape, bool)
        for driver in self.partition.drivers:
            effect = driver.effect(
                Evidence(self.calendar, self.demand, self.exposure, on_offer, self.partition.item_sales)
            )
            self._apply(driver, effect)
            if "offer" in effect.grids:
                on_offer = effect.grids["offer"][:, : self.calendar.now] >= AN_OFFER
        if self.has_offers:
            self.grids["plain_exposure"] = self.exposure * np.exp(self.grids["plain_lift"] - self.grids["lift"])

    def _apply(self, driver: Driver, effect: Effect) -> None:
        rows, now = effect.rows, self.calendar.now
        self.grids |= effect.grids
        if effect.factor is not None:
            self.exposure[rows] *= effect.factor
            ahead = self.factors.setdefault(driver.role, np.ones_like(self.exposure[:, now:]))
            ahead[rows] *= effect.factor[:, now:]
        if effect.covariate is not None:
            self.covariates[driver.name], self.grids[driver.name] = driver, np.zeros_like(self.exposure)
            self.grids[driver.name][rows] = effect.covariate
        if effect.upside is not None:
            self.upside[rows, now:] = np.maximum(self.upside[rows, now:], effect.upside[:, now:])
        if effect.uninformative is not None:
            for values in (self.known, self.demand, self.counted, self.exposure):
                values[rows, :now] *= ~effect.uninformative

    def _relative_movements(self) -> list[ByGroup]:
        """The whole shop's movement is one number a day: too few to learn from, and enough to recognise a date by."""
        movements, items = list(self.partition.movements), self.partition.item_sales
        if items:
            movements.append(ByGroup(items.group, movement(items.values[:, 0], items.values[:, 1], self.calendar)))
        return [ByGroup(each.group, each.values - self.partition.shop_movement) for each in movements]

    def _smooth_statistics(self) -> tuple[list[Slot], Floats]:
        now = self.calendar.now
        rate = np.ascontiguousarray(self.rate.T)
        weight = np.ascontiguousarray(np.sqrt(self.exposure[:, :now]).T)
        amount, root, step = weight * rate, np.sqrt(rate), _steps(rate, weight, lag=1)
        statistics = {
            "weight": (weight, list(Memory)),
            "amount": (amount, list(Memory)),
            "time": (weight * np.arange(now, dtype=np.float32)[:, None], [MEDIUM, LONG, LONGEST]),
            "sales": (weight * (rate > 0), [SHORT, MEDIUM, LONG, LONGEST]),
            "square": (amount * rate, [MEDIUM, LONGEST]),
            "root": (weight * root, [SHORT, LONG, LONGEST]),
            "step": (weight * step, [LONG]),
            "step_square": (weight * step * step, [LONG]),
        }
        if self.calendar.frequency == "day":
            statistics["week_step"] = (weight * _steps(rate, weight, lag=7) ** 2, [LONGEST])
        for name in self.covariates:
            statistics[name] = (weight * self.grids[name][:, :now].T, [MEDIUM])
        if self.has_offers:
            offer, lift = weight * self.grids["offer"][:, :now].T, statistics["lift"][0]
            statistics |= {
                "offer": (offer, [MEDIUM, LONGEST]),
                "offer_amount": (offer * rate, [LONGEST]),
                "lift": (lift, [MEDIUM, LONGEST]),
                "lift_square": (lift * self.grids["lift"][:, :now].T, [LONGEST]),
                "lift_root": (lift * root, [LONGEST]),
            }
        slots = [(name, memory) for name, (_, memories) in statistics.items() for memory in memories]
        sums = np.empty((now + 1, len(slots), len(self.rate)), np.float32)
        sums[0] = 0
        for position, (name, _) in enumerate(slots):
            sums[1:, position] = statistics[name][0]
        half_lives = HALF_LIVES[self.calendar.frequency]
        return slots, discount_sums(sums, np.array([half_lives[memory] for _, memory in slots]))

    def _smooth_weekdays(self) -> Floats:
        """Row `t + 7` holds the sums over day `t` and the same weekday before it."""
        now, count = self.calendar.now, len(self.rate)
        amount, weight = (self._sums[1:, self._slots.index((name, MEDIUM))] for name in ("amount", "weight"))
        sums = np.zeros((-(-now // 7) * 7 + 7, 2, count), np.float32)
        sums[7 : now + 7, 0], sums[7 : now + 7, 1] = self.demand.T, self.exposure[:, :now].T * amount / weight
        discount_sums(sums.reshape(-1, 1, 14 * count), np.array([WEEKDAY_HALF_LIFE_WEEKS]))
        return sums


def sum_between(values: Floats, totals: Floats, rows: Ints, start: Floats | Ints, end: Floats | Ints) -> Floats:
    """Between two positions along rows of `values`, whose last column repeats for ever, given their totals."""

    def up_to(position: Floats | Ints) -> Floats:
        period = position.astype(np.int64).clip(0, values.shape[1] - 1)
        whole, rest = totals.ravel().take(rows * totals.shape[1] + period), position - period
        return whole + rest * values[rows, period] if rest.any() else whole

    return up_to(end) - up_to(start)


def _steps(rate: Floats, weight: Floats, lag: int) -> Floats:
    """How far each period's rate is from that of `lag` periods before, where that one is known."""
    steps = np.zeros_like(rate)
    steps[lag:] = (weight[:-lag] > 0) * np.abs(rate[lag:] - rate[:-lag])
    return steps
