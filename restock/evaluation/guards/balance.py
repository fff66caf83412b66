"""Stock follows from the last stock, the sales and the deliveries.

Any one series may be miscounted, spoilt or stolen, so each test asks how many of a sample have changed past belief.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from restock.core.arrays import Flags, Floats

FEWEST, A_PAIR = 3, 2  # series that must agree, where the location has so many; and wherever it is
MANY, MOST = 0.3, 0.5  # shares of the series that can tell; a stocktake finds far fewer wrong
MANY_ROWS = 0.15  # a row for stock that has not sold out has no reason at all to go
MARGIN = 1 / 4  # of the last stock: a smaller balance, or a smaller difference, tells nothing
LEFT_AFTER_A_LOSS = 1 / 3  # of what should be there
LEFT_AFTER_A_COLLAPSE = 1 / 5  # of what was there
TIMES_THE_MOST, TIMES_FOR_ORDERS = 2, 10  # of all that could have come; a season may be ordered at once
SIZEABLE = 10  # fewer series may really run out together


class Symptom(NamedTuple):
    words: str  # with a place for the series
    shows: Flags
    tells: Flags  # the series in which it could show
    share: float  # of those, that makes a fault
    before: Floats
    after: Floats
    fewest: int = FEWEST


@dataclass(frozen=True)
class Balance:
    """For each sampled series, from the last good run to tonight."""

    item_id: np.ndarray
    before: Floats
    after: Floats
    has_row: Flags
    on_order_before: Floats
    on_order_after: Floats
    used: Floats  # sold, or perhaps sold and not yet loaded
    shipped: Floats  # the most that may have gone to other locations
    ceiling: Floats  # the stock, had all come that was on order or could have been ordered
    keeps: Flags

    @classmethod
    def of(cls, rows: pd.DataFrame) -> Self:
        """From the rows of `Movements`."""
        used = rows.sold + rows.unseen
        columns = {
            "item_id": rows.item_id,
            "before": rows.on_hand,
            "after": rows.now.fillna(0),
            "has_row": rows.now.notna(),
            "on_order_before": rows.on_order,
            "on_order_after": rows.now_on_order,
            "used": used,
            "shipped": rows.shipped,
            "ceiling": rows.on_hand.clip(lower=0) + rows.on_order + rows.order_up_to + rows.lot + used,
            "keeps": ~rows.spoils,
        }
        return cls(**{name: column.to_numpy() for name, column in columns.items()})

    def faults(self) -> Iterator[str]:
        for words, shows, tells, share, before, after, fewest in (*self._of_stock(), *self._of_open_orders()):
            if (failing := shows & tells).sum() >= max(share * tells.sum(), min(fewest, len(before)), A_PAIR):
                subject = f"{failing.sum():,} of {tells.sum():,} series sampled, such as {self.item_id[failing][0]},"
                yield f"{words.format(subject)}: from {before[failing].sum():,.0f} units to {after[failing].sum():,.0f}"

    def _of_stock(self) -> Iterator[Symptom]:
        figures = before, after = self.before, self.after
        left = before - self.used - np.minimum(self.shipped, before - self.used).clip(min=0)
        has_stock = self.keeps & (left >= np.maximum(MARGIN * before, 1))
        yield Symptom("inventory: {} have lost their rows", ~self.has_row, has_stock, MANY_ROWS, *figures, A_PAIR)
        is_lost = after < LEFT_AFTER_A_LOSS * left
        yield Symptom("inventory: {} have lost stock that did not sell", is_lost, has_stock, MANY, *figures)
        is_gained = after > TIMES_THE_MOST * self.ceiling
        yield Symptom("inventory: {} have gained more than was ordered", is_gained, before > 0, MANY, *figures)
        # After some nights without a good run, sales may exceed each fall. A true fall is one that they match.
        if (before > 0).sum() >= SIZEABLE:
            has_collapsed = (after < LEFT_AFTER_A_COLLAPSE * before) & (np.abs(after - left) > MARGIN * before)
            yield Symptom("inventory: {} have next to no stock left", has_collapsed, before > 0, MOST, *figures)

    def _of_open_orders(self) -> Iterator[Symptom]:
        figures = before, after = self.on_order_before, self.on_order_after
        delivered = (self.after - self.before + self.used + self.shipped).clip(min=0)
        has_gone, was_ordered = after + delivered < before / 2, self.keeps & (before > 0)
        yield Symptom("open orders: those of {} have gone, and are not in stock", has_gone, was_ordered, MOST, *figures)
        has_leapt = after > TIMES_FOR_ORDERS * self.ceiling
        yield Symptom("open orders: those of {} have leapt", has_leapt, after > 0, MOST, *figures)
