"""Stock projected along paths of demand, from the as-of day to the cover's end.

Stock is lowest just before a delivery, so the cover is cut into spans at the deliveries, and only the deficit at the
end of each span matters: demand so far, less the stock and receipts so far. Before the arrival, the largest deficit is
the demand that goes unmet. From the arrival on, the largest deficit, less whatever was lost before, is the path's need.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from restock.arrays import Floats, Ints
from restock.grids import ratio
from restock.models.outlook import Distribution
from restock.policy.paths import Sampler
from restock.policy.quantities import FINEST
from restock.policy.terms import Terms

MOST_CUTS = 5  # at open orders, on either side of the arrival


@dataclass(frozen=True)
class Projection:
    needs: Floats  # (series, paths), sorted: the least order that avoids running out; negative with stock to spare
    stock_at_arrival: Floats  # expected, with the open orders due that day and without this one
    risk_before_arrival: Floats
    expected_shortage: Floats  # over the whole cover, if nothing is ordered

    def risk(self, quantity: Floats) -> Floats:
        return (self.needs > quantity[:, None] + FINEST / 2).mean(axis=1)


def project(sampler: Sampler, terms: Terms, rows: Ints, cover: Distribution) -> Projection:
    """`terms` and `cover` are those of the sampler's `rows`."""
    spans = cut_spans(terms, cover.mean)
    total = _with_delays(sampler, sampler.draw(cover, rows), 0 * rows, terms["cover"], rows, terms["lead_time_sd"])
    demand, before, after = _walk(sampler, terms, rows, spans, cover)

    # The spans are predicted one by one, and their sum strays from the total that is predicted as a whole. Paths keep
    # their order, and take the total's values; the difference is put down to the time before the arrival.
    matched = np.empty_like(total)
    matched.put(np.argsort(demand, axis=1) + sampler.count * np.arange(len(rows))[:, None], total)
    excess = demand - matched
    is_lost = ~terms["backordered"] & (terms["arrival"] > 0)
    needs = after - np.where(is_lost[:, None], np.maximum(before, excess), excess)
    needs.sort(axis=1)

    unmet = before.clip(min=0).mean(axis=1) * (terms["arrival"] > 0)
    early = spans[spans.is_early]
    receipts = terms.receipts[terms.receipts.day <= terms["arrival"][terms.receipts.row]]
    supply = terms["available"] + np.bincount(receipts.row, receipts.quantity, len(rows))
    at_arrival = supply - np.bincount(early.row, early.drawn, len(rows)) + unmet * is_lost
    shortage = needs.clip(min=0).mean(axis=1)
    return Projection(
        needs,
        stock_at_arrival=np.where(terms["backordered"], at_arrival, at_arrival.clip(min=0)),
        risk_before_arrival=(before > FINEST / 2).mean(axis=1),
        # What is owed at the arrival is in the need already, unless an open order has made it good.
        expected_shortage=np.where(is_lost, shortage + unmet, np.maximum(shortage, unmet)),
    )


def cut_spans(terms: Terms, mean_demand: Floats) -> pd.DataFrame:
    """Each series' spans in order: row, start, end, is_early (it ends by the arrival) and the supply during it."""
    arrival, cover, count = terms["arrival"], terms["cover"], len(terms)
    receipts = terms.receipts[terms.receipts.day < cover[terms.receipts.row]]
    marks = pd.DataFrame({"row": np.tile(np.arange(count), 2), "day": np.r_[arrival, cover], "quantity": 0.0})
    cuts = pd.concat([marks, receipts]).groupby(["row", "day"], as_index=False).quantity.sum()
    row, end = cuts.row.to_numpy(), cuts.day.to_numpy()
    supply = terms["available"][row] + cuts.groupby("row").quantity.cumsum() - cuts.quantity
    spans = pd.DataFrame({"row": row, "end": end, "supply": supply, "is_early": end <= arrival[row]})[end > 0]
    is_mark = ((end == arrival[row]) | (end == cover[row]))[end > 0]
    spans = pd.concat([spans[is_mark], _tightest(spans[~is_mark], mean_demand / cover)]).sort_index()
    return spans.assign(start=spans.groupby("row").end.shift(fill_value=0)).reset_index(drop=True)


def _tightest(spans: pd.DataFrame, rate: Floats) -> pd.DataFrame:
    """Of many deliveries, keep the one with the least stock before it in each stretch. Supply still counts them all."""
    sides = spans.groupby(["row", "is_early"])
    stretch = sides.cumcount() * MOST_CUTS // sides.end.transform("size")
    stock = spans.supply - rate[spans.row] * spans.end
    return spans.loc[stock.groupby([spans.row, spans.is_early, stretch]).idxmin()]


def _walk(
    sampler: Sampler, terms: Terms, rows: Ints, spans: pd.DataFrame, cover: Distribution
) -> tuple[Floats, Floats, Floats]:
    """Each path's total demand, and its largest deficits before and after the arrival."""
    row, start, end, supply, is_early = (
        spans[name].to_numpy() for name in ("row", "start", "end", "supply", "is_early")
    )
    windows = sampler.outlook.total(start, end, rows[row])
    # With nothing due in between, the last span runs from one uncertain delivery to another.
    spread = terms["lead_time_sd"][row] * np.select(
        [end < terms["cover"][row], start == terms["arrival"][row]], [0, 2**0.5], 1
    )
    values = _with_delays(sampler, sampler.draw(windows, rows[row]), start, end, rows[row], spread)
    spans["drawn"] = values.mean(axis=1)
    loading, slot = _loadings(row, windows, cover), spans.groupby("row").cumcount().to_numpy()

    demand = np.zeros((len(rows), sampler.count))
    before, after = np.full((2, *demand.shape), -np.inf)
    for step in range(slot.max() + 1):
        now = np.flatnonzero(slot == step)
        demand[row[now]] += sampler.shuffle(values[now], step, loading[now])
        for peak, side in ((before, now[is_early[now]]), (after, now[~is_early[now]])):
            peak[row[side]] = np.maximum(peak[row[side]], demand[row[side]] - supply[side, None])
    return demand, before, after


def _loadings(row: Ints, windows: Distribution, cover: Distribution) -> Floats:
    """The variance of the cover beyond that of its spans comes from doubt about the rate, which they all share."""
    mean, variance = windows.mean.astype(float), windows.variance.astype(float)
    pairs = np.bincount(row, mean) ** 2 - np.bincount(row, mean**2)
    doubt = ratio(cover.variance - np.bincount(row, variance), pairs).clip(min=0)
    return np.sqrt(ratio(doubt[row] * mean**2, variance))


def _with_delays(sampler: Sampler, values: Floats, start: Ints, end: Ints, rows: Ints, spread: Floats) -> Floats:
    if (some := spread > 0).any():
        values[some] = sampler.delayed(values[some], start[some], end[some], rows[some], spread[some])
    return values
