"""Stock projected along paths of demand, from the as-of day to the cover's end.

The deficit at the end of a span is the demand so far and what has expired unsold, less the stock and receipts so far.
Before the arrival, the largest deficit is the demand that goes unmet. From the arrival on, the largest deficit, less
whatever was lost before, is the path's need.
"""

from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np

from restock.core.arrays import Flags, Floats, Ints
from restock.core.grids import ratio
from restock.core.records import Entries, Record
from restock.forecasting.interface import Distribution
from restock.planning.bridge import sold_by
from restock.planning.paths import COUNTS, ROUGH_COUNT, Sampler
from restock.planning.quantities import FINEST
from restock.planning.spans import Spans, cut_spans
from restock.planning.stock import Stock
from restock.planning.terms import Terms

EARLY, LATE = 0, 1  # the windows up to the arrival, and from it to the cover's end
Wanted = Literal["losses", "needs", "course"]  # losses: the shortage before the arrival, and what expires


@dataclass(frozen=True)
class Course(Entries):
    """Expected stock in each span, without today's order. Below zero, units are owed."""

    end: Ints
    opening: Floats
    closing: Floats
    wanted: Floats  # what would leave the shelf in the span, were there enough
    unmet: Floats  # the sales lost from the arrival to the end


@dataclass(frozen=True)
class Projection(Record):
    need: Floats  # at the service level: the least order that avoids running out; negative with stock to spare
    need_if_owed: Floats  # the same, were the sales that are lost before the arrival owed instead
    mean_need: Floats
    owed: Floats  # to customers, beyond the stock and the open orders
    stock_at_arrival: Floats  # expected, with the open orders due that day and without this one; negative if owed
    expiring: Floats  # expected to expire unsold within the cover
    expiring_later: Floats  # the part of that which is still in stock at the arrival
    risk_before_arrival: Floats
    expected_shortage: Floats  # over the whole cover, if nothing is ordered
    course: Course


@dataclass(frozen=True)
class _Window:
    """Each path's demand on one side of the arrival."""

    demand: Floats  # (series, paths)
    punctual: Floats  # the same, were every delivery on time
    mean: Floats
    purchase_size: Floats  # the variance that is not doubt about the rate, over the mean


@dataclass(frozen=True)
class _Walk:
    before: Floats  # (series, paths): the largest deficit up to the arrival
    after: Floats  # and from then on
    expired_early: Floats  # expected, by the arrival
    expired: Floats  # and by the cover's end
    deficit: Floats  # expected, at the end of each span
    shortfall: Floats  # the expected largest deficit by then, or zero
    waste: Floats  # expected to have expired by then


def project(sampler: Sampler, terms: Terms, stock: Stock, cover: Distribution) -> tuple[Projection, Floats]:
    """Also gives each path's need: (series, paths), sorted."""
    projection, needs = _project(sampler, terms, stock, cover)
    # The paths differ a little with the service level. What a cap or a floor makes of them must not.
    is_capped = ~np.isnan(terms.overrides.max_stock) | ~np.isnan(terms.supply.shelf_life_days)
    is_capped |= ~np.isnan(terms.season.end)
    if len(bound := np.flatnonzero((is_capped & (projection.need > 0)) | ~np.isnan(terms.overrides.min_stock))):
        neutral = replace(
            sampler.take(bound), count=min(int(COUNTS[0]), sampler.count), service_level=np.full(len(bound), 0.5)
        )
        steady, _ = _project(
            neutral, terms.take(bound), stock.take(bound), neutral.forecast.until(neutral.timing.cover)
        )
        for name in ("mean_need", "stock_at_arrival", "expiring", "expiring_later"):
            getattr(projection, name)[bound] = getattr(steady, name)
    return projection, needs


def _project(sampler: Sampler, terms: Terms, stock: Stock, cover: Distribution) -> tuple[Projection, Floats]:
    spans, windows = cut_spans(terms, stock), _draw_windows(sampler, cover)
    drawn, elapsed = [window.demand for window in windows], _elapsed(sampler, spans, windows)
    scale, is_lost = 10.0**sampler.decimals, ~terms.objective.backordered
    matched = _match(sampler, cover, drawn)
    walk = partial(_walk, spans, windows, elapsed, scale=scale)
    as_whole = walk(matched, wanted="needs")
    as_drawn, course, is_rough = as_whole, Course.none(), sampler.count == ROUGH_COUNT
    if not is_rough:
        # The quantiles' mean strays a little from the published one, and the course is shown beside that.
        to_mean = ratio(cover.mean, (matched[EARLY] + matched[LATE]).mean(axis=1), otherwise=1)[:, None]
        as_drawn, as_shown = walk(drawn, wanted="losses"), walk([side * to_mean for side in matched], wanted="course")
        course = _course(spans, as_shown, is_lost, as_shown.before.clip(min=0).mean(axis=1))
    needs = as_whole.after - as_whole.before.clip(min=0) * is_lost[:, None]
    needs.sort(axis=1)

    unmet, shortage = as_drawn.before.clip(min=0).mean(axis=1), needs.clip(min=0).mean(axis=1)
    receipts = stock.receipts
    supply = stock.available + receipts.totals(len(stock), receipts.day <= terms.timing.arrival[receipts.row])
    at_arrival = (
        supply - (matched if is_rough else drawn)[EARLY].mean(axis=1) - as_drawn.expired_early + unmet * is_lost
    )
    projection = Projection(
        need=sampler.at_service_level(needs),
        need_if_owed=sampler.at_service_level(np.sort(as_whole.after, axis=1)),
        mean_need=needs.mean(axis=1),
        owed=spans.owed,
        stock_at_arrival=np.where(is_lost, np.maximum(at_arrival, supply.clip(max=0)), at_arrival),
        expiring=as_drawn.expired,
        expiring_later=as_drawn.expired - as_drawn.expired_early,
        risk_before_arrival=(as_drawn.before > FINEST / 2).mean(axis=1),
        # What is owed at the arrival is in the need already, unless an open order has made it good.
        expected_shortage=np.where(is_lost, shortage + unmet, np.maximum(shortage, unmet)),
        course=course,
    )
    return projection, needs


def _course(spans: Spans, walk: _Walk, is_lost: Flags, unmet_early: Floats) -> Course:
    def before(values: Floats) -> Floats:
        return np.where(spans.slot > 0, np.roll(values, 1), 0)

    lost = walk.shortfall * is_lost[spans.row]
    closing = lost - walk.deficit
    opening = before(closing - spans.supply - walk.waste + before(walk.waste)) + spans.supply
    unmet = (lost - unmet_early[spans.row]).clip(min=0) * ~spans.is_early
    return Course(spans.row, spans.end, opening, closing, opening - closing + lost - before(lost), unmet)


def _draw_windows(sampler: Sampler, cover: Distribution) -> list[_Window]:
    timing, count = sampler.timing, len(sampler.timing)
    row = np.r_[np.flatnonzero(timing.arrival > 0), np.arange(count)]
    is_late = np.arange(len(row)) >= len(row) - count
    start, end = timing.arrival[row] * is_late, np.where(is_late, timing.cover[row], timing.arrival[row])
    predicted = sampler.forecast.take(row).between(start, end)
    values = punctual = sampler.take(row).draw(predicted)
    # Open orders keep their dates; today's order and the next one are the uncertain deliveries.
    if (some := timing.lead_time_sd[row] > 0).any():
        values = punctual.copy()
        values[some] = sampler.take(row[some]).delayed(punctual[some], start[some], end[some], is_late[some])
    loading = _loadings(row, predicted, cover)
    size = ratio(predicted.variance * (1 - loading**2).clip(min=0), predicted.mean)

    def window(side: int) -> _Window:
        own = np.flatnonzero(is_late == side)

        def placed(part: Floats) -> Floats:
            if len(own) == count:
                return part
            whole = np.zeros((count, *part.shape[1:]))
            whole[row[own]] = part
            return whole

        demand = placed(sampler.shuffle(values, own, side, loading[own]))
        on_time = demand if values is punctual else placed(sampler.shuffle(punctual, own, side, loading[own]))
        return _Window(demand, on_time, placed(predicted.mean[own]), placed(size[own]))

    return [window(EARLY), window(LATE)]


def _loadings(row: Ints, windows: Distribution, cover: Distribution) -> Floats:
    """The variance of the cover beyond that of its windows comes from doubt about the rate, which they share."""
    mean, variance = windows.mean.astype(float), windows.variance.astype(float)
    pairs = np.bincount(row, mean) ** 2 - np.bincount(row, mean**2)
    doubt = ratio(cover.variance - np.bincount(row, variance), pairs).clip(min=0)
    return np.sqrt(ratio(doubt[row] * mean**2, variance))


def _match(sampler: Sampler, cover: Distribution, drawn: list[Floats]) -> list[Floats]:
    """The windows are predicted one by one, and their sum strays from the total that is predicted as a whole.

    Paths keep their order, and take the total's values; the difference is put down to the time before the arrival.
    """
    total, timing = sampler.draw(cover), sampler.timing
    if len(rows := np.flatnonzero(timing.lead_time_sd > 0)):
        total[rows] = sampler.take(rows).delayed(total[rows], 0 * rows, timing.cover[rows])
    matched = np.empty_like(total)
    matched.put(np.argsort(drawn[EARLY] + drawn[LATE], axis=1) + sampler.count * np.arange(len(total))[:, None], total)
    early = (matched - drawn[LATE]).clip(min=0) * (timing.arrival > 0)[:, None]
    return [early, matched - early]


def _elapsed(sampler: Sampler, spans: Spans, windows: list[_Window]) -> Floats:
    """The share of its window's expected demand that lies before the end of each span."""
    elapsed, inner = np.ones(len(spans.row)), np.flatnonzero(spans.is_inner)
    if len(inner):
        row, is_early = spans.row[inner], spans.is_early[inner]
        mean = sampler.forecast.take(row).expected(sampler.timing.arrival[row] * ~is_early, spans.end[inner])
        elapsed[inner] = ratio(mean, np.where(is_early, windows[EARLY].mean[row], windows[LATE].mean[row])).clip(0, 1)
    return elapsed


def _walk(
    spans: Spans, windows: list[_Window], elapsed: Floats, demand: list[Floats], scale: Floats, wanted: Wanted
) -> _Walk:
    """Through the spans, with the `demand` of each window. Only what is `wanted` is worked out."""
    spoils = np.unique(spans.row[spans.perished > 0])
    waste = np.zeros((len(spoils), demand[EARLY].shape[1]))
    peaks, expired = np.full((2, *demand[EARLY].shape), -np.inf), np.zeros((2, len(scale)))
    means = np.zeros((3, len(spans.row)))
    for side, window in enumerate(windows):
        is_in_window = spans.is_early == (side == EARLY)
        if side == LATE and wanted == "losses":
            is_in_window &= np.isin(spans.row, spoils)
        for slot in np.unique(spans.slot[is_in_window]):
            now = np.flatnonzero(is_in_window & (spans.slot == slot))
            row = spans.row[now]
            rows = slice(None) if len(row) == len(scale) else row  # a view spares a copy
            so_far = demand[side][row]
            if (inner := spans.is_inner[now]).any():
                so_far[inner] = _part_of(so_far[inner], window, side, row[inner], elapsed[now[inner]], scale)
            if side == LATE:
                so_far += demand[EARLY][rows]
            some = spans.perished[now] > 0
            unsold = spans.perished[now[some], None] - so_far[some]
            deficit = np.subtract(so_far, spans.supply[now, None], out=so_far)
            if some.any():
                at = np.searchsorted(spoils, row[some])
                deficit[some] += waste[at]
                waste[at] = np.maximum(waste[at], unsold)
                means[2, now[some]] = waste[at].mean(axis=1)
            if wanted == "course":
                means[0, now] = deficit.mean(axis=1)
            peaks[side, rows] = np.maximum(peaks[side, rows], deficit, out=deficit)
            if wanted == "course":
                if side == LATE:
                    np.maximum(deficit, peaks[EARLY, rows], out=deficit)
                means[1, now] = np.maximum(deficit, 0, out=deficit).mean(axis=1)
        expired[side, spoils] = waste.mean(axis=1)
    return _Walk(peaks[EARLY], peaks[LATE], expired[EARLY], expired[LATE], *means)


def _part_of(total: Floats, window: _Window, side: int, row: Ints, elapsed: Floats, scale: Floats) -> Floats:
    """A day within a window is fixed, while a late or early delivery moves the window's end."""
    punctual = total * ratio(window.punctual[row], window.demand[row], otherwise=1)
    purchases = ratio(punctual, window.purchase_size[row, None], otherwise=np.inf)
    return np.minimum(sold_by(punctual, purchases, elapsed, side, scale[row]), total)
