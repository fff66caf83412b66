"""What the models see. One row is (series, origin, window): total demand over the window, from what preceded the origin.

Training and prediction both call `Panel.describe`. Each feature is read from a running sum, so a row costs the same
however long the history or the window.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from restock.arrays import Flags, Floats, Ints
from restock.demand.periods import weekday_of
from restock.grids import fade, latest_before, running_total
from restock.models.response import Pricing
from restock.models.seasons import echo
from restock.models.shop import Chunk

HALF_LIVES = {"day": (2, 6, 18, 55, 220), "week": (1, 2.5, 6, 16, 52), "month": (1, 2, 4.5, 11, 30)}
WEEKDAY_HALF_LIFE_WEEKS = 26
TINY = np.float32(1e-12)


@dataclass(frozen=True)
class Windows:
    """Described rows."""

    names: list[str]
    values: Floats  # (features, rows)
    exposure: Floats  # open periods in the window, each weighted by the calendar's and the offers' effect
    whole: Flags

    @classmethod
    def join(cls, parts: list[Self]) -> Self:
        arrays = (
            np.concatenate([getattr(part, name) for part in parts], axis=-1) for name in ("values", "exposure", "whole")
        )
        return cls(parts[0].names, *arrays)

    def __getitem__(self, name: str) -> Floats:
        return self.values[self.names.index(name)]

    def select(self, names: list[str]) -> Floats:
        return self.values[[self.names.index(name) for name in names]]

    def table(self) -> Floats:
        return np.ascontiguousarray(self.values.T)


class Panel:
    """A chunk's running sums."""

    def __init__(self, chunk: Chunk) -> None:
        self.chunk, calendar = chunk, chunk.calendar
        now = calendar.now
        self.known = ~np.isnan(chunk.demand) & (chunk.opening[:, :now] > 0)
        self.demand = np.where(self.known, chunk.demand, 0)
        self.opening, self.counted = chunk.opening, chunk.opening.copy()
        self.counted[:, :now] *= self.known
        drivers = {"day_effect": chunk.day_effect.for_each(), "season": chunk.season.for_each()}
        self.exposure = self.counted * drivers["day_effect"] * drivers["season"]
        if chunk.response:
            pricing = Pricing.of(chunk.offers, calendar)
            lift = chunk.response.log_lift(pricing, calendar)
            self.exposure *= np.exp(lift)
            drivers |= {"lift": lift, "offer": pricing.intensity, "discount": pricing.discount}
            drivers["rival_offers"] = chunk.shelf_offers.for_each()
        if now > calendar.year:
            drivers["echo"] = echo(self.demand, self.exposure[:, :now], calendar)
            if chunk.item_echo:
                drivers["item_echo"] = chunk.item_echo.for_each()
        self.drivers = drivers
        self.rate = self.demand / np.maximum(self.exposure[:, :now], TINY)
        self.last_sale, self.last_known = latest_before(self.demand > 0), latest_before(self.known)
        self.age = self.known.cumsum(axis=1, dtype=np.int16)
        self._fade_statistics()
        self.weekday_sums = self._weekday_sums() if calendar.frequency == "day" else None
        self._totals: dict[str, Floats] = {}

    def _fade_statistics(self) -> None:
        now = self.chunk.calendar.now
        rate = np.ascontiguousarray(self.rate.T)
        weight = np.ascontiguousarray(np.sqrt(self.exposure[:, :now]).T)
        amount = weight * rate
        step = np.zeros_like(rate)
        step[1:] = weight[1:] * (weight[:-1] > 0) * np.abs(rate[1:] - rate[:-1])
        statistics = {
            "weight": (weight, range(5)),
            "amount": (amount, range(5)),
            "sales": (weight * (rate > 0), range(1, 5)),
            "square": (amount * rate, (2, 4)),
            "root": (weight * np.sqrt(rate), (1, 3)),
            "step": (step, (3,)),
        }
        for name in self.drivers.keys() & {"lift", "offer", "echo", "item_echo", "rival_offers"}:
            statistics[name] = (weight * self.drivers[name][:, :now].T, (2, 4) if name == "offer" else (2,))
        if "offer" in statistics:
            statistics["offer_amount"] = (statistics["offer"][0] * rate, (4,))
        slots = [(name, speed) for name, (_, speeds) in statistics.items() for speed in speeds]
        self.slot = {slot: position for position, slot in enumerate(slots)}
        sums = np.empty((now + 1, len(slots), len(self.rate)), np.float32)
        sums[0] = 0
        for position, (name, _) in enumerate(slots):
            sums[1:, position] = statistics[name][0]
        half_lives = HALF_LIVES[self.chunk.calendar.frequency]
        self.sums = fade(sums, np.array([half_lives[speed] for _, speed in slots]))

    def _weekday_sums(self) -> Floats:
        """Row `t + 7` holds the sums over day `t` and the same weekday before it: sold, and expected at the level then."""
        now, count = self.chunk.calendar.now, len(self.rate)
        level = self.sums[1:, self.slot["amount", 2]] / self.sums[1:, self.slot["weight", 2]]
        sums = np.zeros((-(-now // 7) * 7 + 7, 2, count), np.float32)
        sums[7 : now + 7, 0], sums[7 : now + 7, 1] = self.demand.T, self.exposure[:, :now].T * level
        fade(sums.reshape(-1, 1, 14 * count), np.array([WEEKDAY_HALF_LIFE_WEEKS]))
        return sums

    def total(self, name: str, series: Ints, start: Floats | Ints, end: Floats | Ints) -> Floats:
        """The sum over each window of demand, exposure, counted periods or a driver; a part of a period gives its share."""
        values = self.drivers[name] if name in self.drivers else getattr(self, name)
        if start.dtype.kind == "i" and (end - start == 1).all():
            return values[series, start]
        if name not in self._totals:
            self._totals[name] = running_total(values)

        totals, last, now = self._totals[name], values.shape[1], self.chunk.calendar.now

        def up_to(position: Floats | Ints) -> Floats:
            period = np.minimum(position.astype(np.int64), last - 1)
            inside = totals[series, period] + np.minimum(position - period, 1) * values[series, period]
            if not (position > last).any():
                return inside
            # Past the calendar's end, each period is like the mean of those to come.
            return inside + np.maximum(position - last, 0) * (totals[series, last] - totals[series, now]) / (last - now)

        return (up_to(end) - up_to(start)).astype(np.float32)

    def describe(self, series: Ints, origin: Ints, start: Floats | Ints, end: Floats | Ints) -> Windows:
        calendar = self.chunk.calendar
        flat = (origin * len(self.slot)) * len(self.rate) + series
        sums = {slot: self.sums.ravel().take(flat + position * len(self.rate)) for slot, position in self.slot.items()}

        def mean(name: str, speed: int) -> Floats:
            return sums[name, speed] / sums["weight", speed]

        before = origin - 1
        age, last_sale = self.age[series, before].astype(np.float32), self.last_sale[series, before]
        sales_seen, borrowed = sums["sales", 4], self.chunk.borrowed_rate[series].astype(np.float32)
        has_sold = last_sale >= 0
        long_size = np.where(has_sold, sums["amount", 4] / sales_seen, np.maximum(borrowed, self.chunk.whole[series]))
        sale_size = (sums["amount", 2] + 2 * long_size) / (sums["sales", 2] + 2)
        floor = 0.05 * long_size / (age + 1)
        levels = np.empty((5, len(series)), np.float32)
        level = np.where(age > 0, mean("amount", 4), borrowed)
        young = 0.3 / (age + 0.3) ** 1.5 * 0.3**0.5
        pull = np.exp(young * np.log(borrowed / (level + floor)).clip(-2, 2))
        for speed in reversed(range(5)):  # after a long stock-out, a fast level falls back on the slower one
            level = (sums["amount", speed] + 0.02 * level) / (sums["weight", speed] + 0.02)
            levels[speed] = (level + floor * (age > 0)) * pull
        usual = (levels[2] + levels[3]) / 2
        share = {speed: mean("sales", speed) for speed in range(1, 5)}
        quiet = age - np.where(has_sold, self.age[series, last_sale], 0)
        spread = (sums["square", 4] / sales_seen / long_size**2 - 1).clip(0, 50)
        length, span = self.total("counted", series, start, end), np.maximum(end - start, TINY).astype(np.float32)
        window = {name: self.total(name, series, start, end) / span for name in self.drivers}

        features = {
            **{f"level_{speed}": levels[speed] / usual for speed in range(5)},
            **{f"share_{speed}": value for speed, value in share.items()},
            "level": usual,
            "sale_size": sale_size,
            "size_trend": sale_size / long_size,
            "size_spread": spread,
            "recent_spread": sums["square", 2] * sums["sales", 2] / (sums["amount", 2] ** 2 + TINY),
            "root_1": mean("root", 1) ** 2 / usual,
            "root_3": mean("root", 3) ** 2 / usual,
            "roughness": mean("step", 3) / usual,
            "last": self.rate[series, self.last_known[series, before]] / usual,
            "last_size": self.rate[series, last_sale] * has_sold / sale_size,
            "quiet": quiet,
            "quiet_surprise": quiet * share[4],
            "age": np.minimum(age, 1.2 * calendar.year),
            "sales_seen": sales_seen,
            "in_stock": sums["weight", 1],
            "offset": start - origin,
            "length": length,
            "day_effect": window["day_effect"],
            "season": window["season"],
        }
        tilts: dict[str, Floats] = {}
        for number, movement in enumerate(self.chunk.movements):
            fast, slow = movement.values[movement.group[series], origin].T
            features |= {f"fast_movement_{number}": fast, f"slow_movement_{number}": slow}
        for name in window.keys() & {"echo", "item_echo", "rival_offers"}:
            tilts[name] = window[name] - mean(name, 2)
        if "offer" in window:
            expected = sums["offer", 4] * (sums["amount", 4] - sums["offer_amount", 4] + long_size * 0.01)
            expected /= sums["weight", 4] - sums["offer", 4] + 0.01
            doubt = 3 * long_size * (spread + 1 - share[4] + 0.05)
            own_response = np.log((sums["offer_amount", 4].clip(min=0) + doubt) / (expected.clip(min=0) + doubt))
            tilts["own_response"] = own_response * (window["offer"] - mean("offer", 2))
            tilts["lift"] = window["lift"] - mean("lift", 2)
            features |= {"offer": window["offer"], "discount": window["discount"], "recent_offer": mean("offer", 2)}
        if self.weekday_sums is not None:
            first = start.astype(np.int64)
            sold, expected = self.weekday_sums[origin + (first - origin) % 7, :, series].T
            doubt = 12 * long_size * (spread + 1 - share[4] + 0.01)
            tilts["own_weekday"] = np.log((sold + doubt) / (expected + doubt)) * (span <= 1)
            features["weekday"] = (first + weekday_of(calendar.edges[0])) % 7
        features |= dict(sorted(tilts.items()))
        exposure = self.total("exposure", series, start, end)
        return Windows(
            list(features), np.array(list(features.values()), np.float32), exposure, self.chunk.whole[series]
        )
