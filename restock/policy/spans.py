"""The cover, cut at each delivery. Stock is lowest just before one, so only the ends of these spans matter."""

from dataclasses import dataclass

import numpy as np

from restock.arrays import Flags, Floats, Ints
from restock.policy.terms import Terms

MOST_CUTS = 5  # at open orders, on either side of the arrival


@dataclass(frozen=True)
class Spans:
    """In the order of series, and then of days."""

    row: Ints
    slot: Ints  # counts from 0 within a series
    start: Ints
    end: Ints
    supply: Floats  # today's stock and all that is received before the end
    is_early: Flags  # it ends by the arrival of today's order


def cut_spans(terms: Terms, daily_demand: Floats) -> Spans:
    arrival, cover, every = terms["arrival"], terms["cover"], np.arange(len(terms))
    owner, due, quantity = (terms.receipts[name].to_numpy() for name in ("row", "day", "quantity"))
    width = max(cover.max(), due.max(initial=0)) + 1
    cuts, place = np.unique(np.r_[owner, every, every] * width + np.r_[due, arrival, cover], return_inverse=True)
    row, end = np.divmod(cuts, width)
    # Summed in whole millionths, so that no series' supply takes rounding errors from the series before it.
    received = np.zeros(len(cuts) + 1, np.int64)
    np.add.at(received, place[: len(owner)] + 1, np.rint(quantity * 1e6).astype(np.int64))
    received = received.cumsum()[:-1]
    supply = terms["available"][row] + (received - received[_first_alike(row)]) / 1e6

    is_early = end <= arrival[row]
    kept = (end > 0) & ((end == arrival[row]) | (end == cover[row]))
    others = np.flatnonzero((end > 0) & (end < cover[row]) & ~kept)
    kept[others[_tightest((2 * row + ~is_early)[others], (supply - daily_demand[row] * end)[others])]] = True
    row, end = row[kept], end[kept]
    slot = np.arange(len(row)) - _first_alike(row)
    return Spans(row, slot, np.where(slot > 0, np.roll(end, 1), 0), end, supply[kept], is_early[kept])


def _tightest(side: Ints, stock: Floats) -> Ints:
    """Of many deliveries, the one with the least stock before it in each stretch. Supply still counts them all."""
    first = _first_alike(side)
    count = np.searchsorted(side, side, "right") - first
    stretch = side * MOST_CUTS + (np.arange(len(side)) - first) * MOST_CUTS // count
    return np.lexsort((stock, stretch))[np.unique(_first_alike(stretch))]


def _first_alike(ordered: Ints) -> Ints:
    return np.searchsorted(ordered, ordered)
