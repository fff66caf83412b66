"""Stock projected along paths of demand, from the as-of day to the cover's end.

The deficit at the end of a span is the demand so far, less the stock and receipts so far. Before the arrival, the
largest deficit is the demand that goes unmet. From the arrival on, the largest deficit, less whatever was lost before,
is the path's need.
"""

from dataclasses import dataclass

import numpy as np

from restock.arrays import Floats, Ints
from restock.grids import ratio
from restock.models.outlook import Distribution
from restock.policy.paths import Sampler
from restock.policy.quantities import FINEST
from restock.policy.spans import Spans, cut_spans
from restock.policy.terms import Terms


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
    spans = cut_spans(terms, cover.mean / terms["cover"])
    total = sampler.draw(cover, rows)
    if (some := terms["lead_time_sd"] > 0).any():
        end, spread = terms["cover"][some], terms["lead_time_sd"][some]
        total[some] = sampler.delayed(total[some], 0 * end, end, rows[some], spread)
    values, loading = _draw_spans(sampler, terms, rows, spans, cover)
    demand, before, after = _walk(sampler, spans, values, loading)

    # The spans are predicted one by one, and their sum strays from the total that is predicted as a whole. Paths keep
    # their order, and take the total's values; the difference is put down to the time before the arrival.
    matched = np.empty_like(total)
    matched.put(np.argsort(demand, axis=1) + sampler.count * np.arange(len(rows))[:, None], total)
    excess = demand - matched
    is_lost = ~terms["backordered"] & (terms["arrival"] > 0)
    needs = after - np.where(is_lost[:, None], np.maximum(before, excess), excess)
    needs.sort(axis=1)

    unmet = before.clip(min=0).mean(axis=1) * (terms["arrival"] > 0)
    receipts = terms.receipts[terms.receipts.day <= terms["arrival"][terms.receipts.row]]
    supply = terms["available"] + np.bincount(receipts.row, receipts.quantity, len(rows))
    at_arrival = supply - np.bincount(spans.row, values.mean(axis=1) * spans.is_early) + unmet * is_lost
    shortage = needs.clip(min=0).mean(axis=1)
    return Projection(
        needs,
        stock_at_arrival=np.where(terms["backordered"], at_arrival, at_arrival.clip(min=0)),
        risk_before_arrival=(before > FINEST / 2).mean(axis=1),
        # What is owed at the arrival is in the need already, unless an open order has made it good.
        expected_shortage=np.where(is_lost, shortage + unmet, np.maximum(shortage, unmet)),
    )


def _draw_spans(sampler: Sampler, terms: Terms, rows: Ints, spans: Spans, cover: Distribution) -> tuple[Floats, Floats]:
    """The sorted demand of each span, and how closely it follows the other spans of its series."""
    row, start, end = spans.row, spans.start, spans.end
    windows = sampler.outlook.total(start, end, rows[row])
    values, spread, arrival = sampler.draw(windows, rows[row]), terms["lead_time_sd"][row], terms["arrival"][row]
    # Open orders keep their dates; today's order and the next one are the uncertain deliveries.
    if (some := (spread > 0) & ((end == arrival) | (end == terms["cover"][row]))).any():
        from_delivery = (start == arrival)[some]
        values[some] = sampler.delayed(
            values[some], start[some], end[some], rows[row[some]], spread[some], from_delivery
        )
    return values, _loadings(row, windows, cover)


def _walk(sampler: Sampler, spans: Spans, values: Floats, loading: Floats) -> tuple[Floats, Floats, Floats]:
    """Each path's total demand, and its largest deficits before and after the arrival."""
    demand = np.zeros((spans.row[-1] + 1, sampler.count))
    before, after = np.full((2, *demand.shape), -np.inf)
    for slot in range(spans.slot.max() + 1):
        for peak, is_early in ((before, True), (after, False)):
            now = np.flatnonzero((spans.slot == slot) & (spans.is_early == is_early))
            row = spans.row[now]
            so_far = sampler.shuffle(values, now, slot, loading[now])
            if slot:
                so_far += demand[row]
            demand[row] = so_far
            so_far -= spans.supply[now, None]
            peak[row] = np.maximum(peak[row], so_far, out=so_far) if slot else so_far
    return demand, before, after


def _loadings(row: Ints, windows: Distribution, cover: Distribution) -> Floats:
    """The variance of the cover beyond that of its spans comes from doubt about the rate, which they all share."""
    mean, variance = windows.mean.astype(float), windows.variance.astype(float)
    pairs = np.bincount(row, mean) ** 2 - np.bincount(row, mean**2)
    doubt = ratio(cover.variance - np.bincount(row, variance), pairs).clip(min=0)
    return np.sqrt(ratio(doubt[row] * mean**2, variance))
