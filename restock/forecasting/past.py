"""Series as they stood at their origins: smoothed levels, sizes of sales, silences and slopes."""

import numpy as np

from restock.core.arrays import Floats, Ints
from restock.forecasting.panel import LONG, LONGEST, MEDIUM, SHORT, TINY, Memory, Panel
from restock.forecasting.trend import LEAST_GAP_YEARS, slope

LEVELS = [*(f"{memory.name.lower()}_level" for memory in Memory), "sure_level"]
SHIFT_EVIDENCE, JUMP_EVIDENCE = 8, 20  # squared standard scores: a change is half believed; it starts to be certain
LONG_SILENCE = 15  # in sales missed
LEAST_NOISE = 0.03  # of the level: even a standing order may change
STEEPEST_DRIFT = 0.5  # in log a year
LARGEST_SIZE_SPREAD = 50  # the relative variance of the sizes of sales
PRIOR_SALES = 2  # of the long-run size, in the recent size
UNSOLD_SHARE = 0.05  # of a sale, spread over its age: the rate of a series that has not sold
# The weight of the relatives' rate, and its reach in log. A series begins on a day with a sale, which flatters it.
BORROWING_PERIODS, LARGEST_PULL = {"day": 1.2, "week": 0.3, "month": 0.3}, 2.5
SLOWER_WEIGHT = 0.02  # in periods: after a long stock-out, a level falls back on the slower one
YOUNG_YEARS, OLD_SHARE, NOT_NEW = 1.2, 0.1, 9999  # a series that began in the first tenth of the history is not new
# Prior weights, in sales, against a series' own weekday pattern, response to offers and slope on the shop's lift.
WEEKDAY_PRIOR, OFFER_PRIOR, LIFT_PRIOR = 12, 3, 10
WEEK_STEP_SHARE = 0.6  # a squared step between weeks holds two days' variance; a little over half is taken
LEAST_LUMPINESS, EPSILON = 0.05, 0.01

Features = dict[str, Floats]


class Past:
    """Each array has a value for each pair of series and origin."""

    def __init__(self, panel: Panel, series: Ints, origin: Ints) -> None:
        self.panel, self.series, self.origin = panel, series, origin
        self.sums = sums = panel.sums_before(series, origin)
        self.age, self.last_sale = panel.age[series, origin - 1].astype(np.float32), panel.last_sale[series, origin - 1]
        self.borrowed = panel.partition.borrowed_rate[series].astype(np.float32)
        unseen_size = np.maximum(self.borrowed, panel.partition.whole[series])
        self.long_size = np.where(self.last_sale >= 0, sums["amount", LONGEST] / sums["sales", LONGEST], unseen_size)
        spread = sums["square", LONGEST] / sums["sales", LONGEST] / self.long_size**2 - 1
        self.size_spread = spread.clip(0, LARGEST_SIZE_SPREAD)
        self.lumpiness = self.size_spread + 1 - self.mean("sales", LONGEST)  # a period's variance over mean and size
        self.levels = self._levels()
        self.usual = (self.levels[MEDIUM] + self.levels[LONG]) / 2
        self.noise = self.mean("step_square", LONG) / 2 + (LEAST_NOISE * self.usual) ** 2  # von Neumann's estimator

    def mean(self, name: str, memory: Memory) -> Floats:
        return self.sums[name, memory] / self.sums["weight", memory]

    def features(self) -> Features:
        panel, series, sums, usual, has_sold = self.panel, self.series, self.sums, self.usual, self.last_sale >= 0
        sale_size = (sums["amount", MEDIUM] + PRIOR_SALES * self.long_size) / (sums["sales", MEDIUM] + PRIOR_SALES)
        quiet = self.age - np.where(has_sold, panel.age[series, self.last_sale], 0)
        missed = quiet * self.mean("sales", LONGEST)
        return {
            **{name: level / usual for name, level in zip(LEVELS, [*self.levels, self._sure_level()], strict=True)},
            **{f"{memory.name.lower()}_share": self.mean("sales", memory) for memory in list(Memory)[SHORT:]},
            "level": usual,
            "noise": self.noise / usual**2,
            "sale_size": sale_size,
            "size_trend": sale_size / self.long_size,
            "size_spread": self.size_spread,
            "recent_spread": sums["square", MEDIUM] * sums["sales", MEDIUM] / (sums["amount", MEDIUM] ** 2 + TINY),
            "short_root": self.mean("root", SHORT) ** 2 / usual,
            "long_root": self.mean("root", LONG) ** 2 / usual,
            "roughness": self.mean("step", LONG) / usual,
            "last": panel.rate[series, panel.last_known[series, self.origin - 1]] / usual,
            "last_size": panel.rate[series, self.last_sale] * has_sold / sale_size,
            "quiet": quiet,
            "sales_missed": missed,
            "jump": (self._evidence(SHORT, self.levels[LONG]) / JUMP_EVIDENCE - 1).clip(0, 1),
            "silence": np.log1p((missed / LONG_SILENCE) ** 2) / 2,
            "age": np.minimum(self.age, YOUNG_YEARS * panel.calendar.year),
            "youth": np.where(panel.launch[series] > OLD_SHARE * panel.calendar.now, self.age, NOT_NEW),
            "sales_seen": sums["sales", LONGEST],
        }

    def slopes(self) -> tuple[Floats, Floats]:
        """The shop's log growth a period, and what the series' own adds to it."""
        times = [self.mean("time", memory) for memory in (MEDIUM, LONG, LONGEST)]
        noise = self.noise / self.usual**2 / (2 * self.sums["weight", LONG])
        shop = self.panel.partition.shop_slope[self.origin]
        own = slope(self.levels[MEDIUM:], times, noise, self.panel.calendar)
        return shop, own - own.clip(np.minimum(shop, 0), np.maximum(shop, 0))

    def drift(self) -> Floats:
        """The log growth a period over the last years, untested, as the theta method takes it."""
        year, rise = self.panel.calendar.year, np.log(self.levels[LONG] / self.levels[LONGEST])
        gap = np.maximum(self.mean("time", LONG) - self.mean("time", LONGEST), LEAST_GAP_YEARS * year)
        return (rise / gap).clip(-STEEPEST_DRIFT / year, STEEPEST_DRIFT / year)

    def weekday_prior(self) -> Floats:
        """In units sold. What comes back every week is the pattern, and no part of the noise."""
        sums, size = self.sums, self.long_size
        weekly = WEEK_STEP_SHARE * sums["week_step", LONGEST] / sums["amount", LONGEST] + size / (
            sums["sales", LONGEST] + 1
        )
        return WEEKDAY_PRIOR * (np.minimum(size * self.lumpiness, weekly) + EPSILON * size)

    def response_to_offers(self) -> Floats:
        """How much more than the shop's usual response the series sold on offer, in log (gamma-Poisson)."""
        offer, sold, amount, weight = (
            self.sums[name, LONGEST] for name in ("offer", "offer_amount", "amount", "weight")
        )
        expected = offer * (amount - sold + EPSILON * self.long_size) / (weight - offer + EPSILON)
        prior = OFFER_PRIOR * self.long_size * (self.lumpiness + LEAST_LUMPINESS)
        return np.log((sold.clip(min=0) + prior) / (expected.clip(min=0) + prior))

    def response_to_lift(self) -> Floats:
        """The ridge slope of the log rate on the shop's log lift; the square root keeps one big sale from ruling."""
        lift = self.mean("lift", LONGEST)
        covariance = self.mean("lift_root", LONGEST) / (self.mean("root", LONGEST) + TINY) - lift
        variance = (self.mean("lift_square", LONGEST) - lift**2).clip(min=0)
        penalty = LIFT_PRIOR * (self.lumpiness + LEAST_LUMPINESS) / (self.sums["sales", LONGEST] + 10 * EPSILON)
        return (2 * covariance / (variance + penalty)).clip(-1, 1)

    def _levels(self) -> list[Floats]:
        """The mean rate with each memory, drawn toward that of similar series in the first few periods."""
        floor = UNSOLD_SHARE * self.long_size / (self.age + 1)
        level = np.where(self.age > 0, self.mean("amount", LONGEST), self.borrowed)
        prior = BORROWING_PERIODS[self.panel.calendar.frequency]
        borrowed_share = (prior / (self.age + prior)) ** 1.5
        pull = np.exp(borrowed_share * np.log(self.borrowed / (level + floor)).clip(-LARGEST_PULL, LARGEST_PULL))
        levels = []
        for memory in reversed(Memory):
            level = (self.sums["amount", memory] + SLOWER_WEIGHT * level) / (
                self.sums["weight", memory] + SLOWER_WEIGHT
            )
            levels.append((level + floor * (self.age > 0)) * pull)
        return levels[::-1]

    def _sure_level(self) -> Floats:
        """The slowest level, moved toward each faster one as far as their gap stands out from the noise."""
        sure = self.levels[LONGEST]
        for memory in reversed(list(Memory)[:LONGEST]):
            evidence = self._evidence(memory, sure)
            sure = sure + (self.levels[memory] - sure) * evidence / (evidence + SHIFT_EVIDENCE)
        return sure

    def _evidence(self, memory: Memory, slower: Floats) -> Floats:
        """The squared standard score of the gap between a level and a slower one."""
        rise = np.maximum(self.levels[memory] / self.usual, 1)
        gap = self.levels[memory] - slower
        if memory <= SHORT:  # a rise that rests on one bulk order is gone the day after
            gap = np.minimum(gap, gap * self.mean("sales", SHORT))
        return gap**2 * 2 * self.sums["weight", memory] / (self.noise * rise)
