"""The pass over the whole shop. It keeps totals, and nothing of any series' history."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from restock.core.arrays import Floats, Ints, Rows
from restock.core.calendar import as_days
from restock.core.grids import ratio, sum_by
from restock.core.spill import DiskArray
from restock.demand.history import History
from restock.demand.selling_seasons import in_season
from restock.demand.series import partition_size
from restock.forecasting.draws import series_keys
from restock.forecasting.drivers.base import ByGroup
from restock.forecasting.drivers.response import Response

CHAIN_SHARE = 0.8  # with fewer items than this share of the series, items have other locations to learn from


@dataclass(frozen=True)
class Totals:
    """Sales are net of offers, and in typical sales, so that a thousand small orders outvote one large one."""

    rate: Floats  # each series' mean demand a period
    sold: Floats  # (groups, past periods)
    usual: Floats  # what the series then on sale would sell at their mean rates
    offers: Floats  # (groups, periods): the mean intensity of the offers
    by_item: DiskArray | None  # (items, 2, past periods): sold and usual


class Survey:
    """A *group* is one category at one location. Its sums show the calendar far more clearly than any one series."""

    def __init__(self, history: History) -> None:
        self.history, self.calendar, series = history, history.calendar, history.series
        self.keys = series_keys(series)
        self.item, self.category = pd.factorize(series.item_id)[0], pd.factorize(series.category, sort=True)[0]
        self.group, pairs = pd.factorize(self.category * len(history.locations) + history.location, sort=True)
        self.group_category, self.group_location = np.divmod(pairs, len(history.locations))
        self.effect = np.ones((len(pairs), len(self.calendar)), np.float32)  # of the group drivers so far

    @property
    def groupings(self) -> list[Ints]:
        """Each group's place in the shop as a whole, by category and by location."""
        finer = [groups for groups in (self.group_category, self.group_location) if groups.any()]
        return [np.zeros_like(self.group_category), *finer]

    @property
    def expected(self) -> Floats:
        """(groups, past periods)"""
        return self.totals.usual * self.effect[:, : self.calendar.now]

    def explain(self, factor: Floats) -> ByGroup:
        """Take a driver's factor for each group into account."""
        self.effect *= factor
        return ByGroup(self.group, np.broadcast_to(factor, self.effect.shape).astype(np.float32))

    def sample(self, rows: Ints) -> Ints:
        """As many of these series as a partition holds, by a hash of their ids."""
        return np.sort(rows[np.argsort(self.keys[rows])[: partition_size(self.calendar)]])

    def opening(self, rows: Rows) -> Floats:
        """(series, periods): the share of each period in which the series can sell."""
        series = self.history.series.iloc[rows]
        has_started = ~(self.calendar.ends < as_days(series.start_date)[:, None])
        has_started |= np.arange(len(self.calendar)) < self.history.grafted[rows, None]
        has_started &= series.on_sale.to_numpy()[:, None]
        return self.history.opening[self.history.location[rows]] * has_started * in_season(series, self.calendar)

    @cached_property
    def response(self) -> Response | None:
        offers = self.history.offers
        changes = sum(np.diff(table.indptr) for table in (offers.price_changes, *offers.promotion_changes))
        if not len(rows := self.sample(np.flatnonzero(changes))):
            return None
        return Response.fit(self.history.capped(rows), offers.take(rows), self.calendar)

    @cached_property
    def totals(self) -> Totals:
        history, calendar, now = self.history, self.calendar, self.calendar.now
        rate, by_group = np.zeros(len(self.group)), np.zeros((2, len(self.effect), now), np.float32)
        by_item = DiskArray(np.float32, 2, now) if self.item.max() + 1 < CHAIN_SHARE * len(self.item) else None
        offers, is_all_year = np.zeros(self.effect.shape, np.float32), (history.series.season_start == "").to_numpy()
        for rows in history.partitions:
            demand = history.capped(rows)
            exposure = ~np.isnan(demand) * self.opening(rows)[:, :now]
            sold = np.where(exposure > 0, demand, 0)
            if self.response:
                pricing = self.response.pricing(history.offers.take(rows), calendar)
                sold /= np.exp(self.response.log_lift(pricing.during(slice(now + 1)), calendar)[:, :now])
                _add_to(offers, self.group[rows], pricing.intensity)
            total = sold.sum(axis=1)
            rate[rows] = ratio(total, exposure.sum(axis=1))
            vote = (ratio(total, np.einsum("ij,ij->i", sold, sold)) * is_all_year[rows]).astype(np.float32)[:, None]
            sides = [sold * vote, exposure * (rate[rows, None].astype(np.float32) * vote)]
            for totals, values in zip(by_group, sides, strict=True):
                _add_to(totals, self.group[rows], values)
            if by_item is not None:
                by_item.append(np.stack([sum_by(self.item[rows] - self.item[rows.start], each) for each in sides], 1))
        return Totals(
            rate, by_group[0], by_group[1], ratio(offers, np.bincount(self.group)[:, None].astype(np.float32)), by_item
        )

    def item_sales(self, rows: Rows) -> ByGroup | None:
        """For the series' items at all their locations: (items, 2, past periods), as sold and as expected."""
        if self.totals.by_item is None:
            return None
        items, item = np.unique(self.item[rows], return_inverse=True)
        first, after = np.searchsorted(self.item, items), np.searchsorted(self.item, items, "right")
        owner = np.repeat(np.arange(len(items)), after - first)
        series = first[owner] + np.arange(len(owner)) - np.searchsorted(owner, owner)
        shares = sparse.csr_array(
            ((1 / (after - first))[owner], (owner, self.group[series])), (len(items), len(self.effect))
        )
        sales = self.totals.by_item[items]
        sales[:, 1] *= shares.astype(np.float32) @ self.effect[:, : self.calendar.now]
        return ByGroup(item, sales)


def _add_to(totals: Floats, groups: Ints, values: Floats) -> None:
    used, group = np.unique(groups, return_inverse=True)
    totals[used] += sum_by(group, values)
