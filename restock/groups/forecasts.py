"""The rows of `restock_group_forecasts`, from the series' forecasts as they go by, a partition at a time."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy import sparse

from restock.core.arrays import QUANTILE_COLUMNS, Floats, Ints
from restock.core.limits import MAX_ID_LENGTH
from restock.demand.history import History
from restock.demand.totals import MAX_DECIMALS, grain_of
from restock.groups.bands import Bands
from restock.groups.sums import Sums
from restock.sources.sales import Sales

LEVELS = {"location": "location_id", "category": "category", "item": "item_id"}
MONTHS = 2  # this one and the next
NO_GROUP = -1


@dataclass
class Tally:
    """Adds series up into groups, and gives each group up once its last series has passed."""

    last_row: Ints  # of each group
    open_groups: Ints = field(default_factory=lambda: np.zeros(0, np.int64))
    open_sums: Sums | None = None

    def add(self, groups: Ints, series: Sums, end: int) -> tuple[Ints, Sums]:
        """`groups` is (levels, series), and `end` is the row after these series."""
        is_member, known = groups != NO_GROUP, len(self.open_groups)
        ids, group = np.unique(np.r_[self.open_groups, groups[is_member]], return_inverse=True)
        rows = Sums.concat([self.open_sums, series]) if self.open_sums else series
        cells = group, np.r_[np.arange(known), known + np.nonzero(is_member)[1]]
        sums = rows.added_up(sparse.csr_array((np.ones(len(group), np.float32), cells), (len(ids), len(rows))))
        is_open = self.last_row[ids] >= end
        self.open_groups, self.open_sums = ids[is_open], sums.take(np.flatnonzero(is_open))
        return ids[~is_open], sums.take(np.flatnonzero(~is_open))


class GroupForecasts:
    def __init__(self, history: History, sales: Sales, price: Floats) -> None:
        self.history, self.calendar, self.price = history, history.calendar, price
        self._groups, self._labels = _number_groups(history.series)
        last_row = np.zeros(len(self._labels), np.int64)
        for groups in self._groups:
            np.maximum.at(last_row, groups, np.arange(len(groups)))
        self._quantity, self._value = Tally(last_row), None if np.isnan(price).all() else Tally(last_row)
        self._months = (self.calendar.as_of.astype("datetime64[M]") + np.arange(MONTHS + 1)).astype("datetime64[D]")
        self._sold = _sold_since(self._months[0], sales, history)

    def add(self, rows: slice, forecasts: pd.DataFrame, means: Floats) -> pd.DataFrame:
        """Takes the next series' rows of `restock_forecasts`, and gives the rows of the groups that they complete."""
        history, calendar, groups, price = self.history, self.calendar, self._groups[:, rows], self.price[rows]
        quantiles = forecasts[list(QUANTILE_COLUMNS)].to_numpy().reshape(len(means), -1, len(QUANTILE_COLUMNS))
        ahead = max(quantiles.shape[1], int(np.searchsorted(calendar.edges, self._months[-1])) - calendar.now)
        past = history.own(rows), history.decimals[rows] == 0, self._sold[rows]
        series = Sums.of_series(quantiles, means[:, :ahead].round(4).astype(np.float64), *past, calendar)
        complete = {"quantity": self._quantity.add(groups, series, rows.stop)}
        if self._value:
            priced = np.where(np.isnan(price), NO_GROUP, groups), series.in_money(np.nan_to_num(price))
            complete["value"] = self._value.add(*priced, rows.stop)
        ids, sums = zip(*complete.values(), strict=True)
        labels = self._labels.take(np.concatenate(ids)).assign(measure=np.repeat(list(complete), list(map(len, ids))))
        return self._rows(labels, Sums.concat(sums))

    def _rows(self, labels: pd.DataFrame, sums: Sums) -> pd.DataFrame:
        calendar, bands, horizon = self.calendar, Bands.of(sums, self.calendar), sums.variance.shape[1]
        edges, months = calendar.edges[calendar.now :][: sums.mean.shape[1] + 1], self._months
        days = np.minimum(edges[1:, None], months[1:]) - np.maximum(edges[:-1, None], months[:-1])
        shares = days.astype(np.int64).clip(min=0) / np.diff(edges).astype(np.int64)[:, None]
        by_period = bands.periods(max(horizon, MONTHS))
        by_month = by_period[:, :MONTHS] if calendar.frequency == "month" else bands.totals(shares)
        # In the order of the table's key, in which months come before periods.
        sold = sums.sold[:, None] * (np.arange(MONTHS + horizon) == 0)
        quantiles = np.hstack([by_month, by_period[:, :horizon]]) + sold[..., None]
        figures = dict(zip(QUANTILE_COLUMNS, quantiles.round(MAX_DECIMALS).transpose(2, 0, 1), strict=True))
        figures["mean"] = (np.hstack([sums.mean @ shares, sums.mean[:, :horizon]]) + sold).round(4)
        figures["sold"] = sold.round(MAX_DECIMALS)
        spans = {
            "span": pd.Categorical(["month"] * MONTHS + ["period"] * horizon),
            "horizon": np.r_[1 : MONTHS + 1, 1 : horizon + 1],
            "period_start": np.r_[months[:-1], edges[:horizon]].astype("datetime64[s]"),
            "period_end": (np.r_[months[1:], edges[1 : horizon + 1]] - 1).astype("datetime64[s]"),
        }
        # With one location, an item's periods are its rows of `restock_forecasts`.
        is_series = (labels.level == "item").to_numpy() & (len(self.history.locations) == 1)
        group, span = np.nonzero(~(is_series[:, None] & (spans["span"] == "period")))
        columns = {name: pd.Categorical(labels[name]).take(group) for name in labels}
        columns |= {name: values[span] for name, values in spans.items()}
        return pd.DataFrame(columns | {name: values[group, span] for name, values in figures.items()}, copy=False)


def _number_groups(series: pd.DataFrame) -> tuple[Ints, pd.DataFrame]:
    """Each series' group at each level that the shop has, and each group's level and id."""
    groups, labels = [np.zeros(len(series), np.int32)], [pd.DataFrame({"level": ["all"], "group_id": [""]})]
    for level, column in LEVELS.items():
        codes, names = pd.factorize(series[column].str.slice(stop=MAX_ID_LENGTH), sort=True)
        if (names != "").any():
            groups.append((sum(map(len, labels)) + codes).astype(np.int32))
            labels.append(pd.DataFrame({"level": level, "group_id": names}))
    return np.array(groups), pd.concat(labels, ignore_index=True)


def _sold_since(day: np.datetime64, sales: Sales, history: History) -> Floats:
    """Up to the first period that is forecast. A week's total that the day splits counts by its share of days."""
    calendar, series = history.calendar, history.series
    end = calendar.edges[calendar.now]

    def sold_from(first: np.datetime64) -> Floats:
        return sales.sold(series, np.full(len(series), first), end).clip(min=0)

    if calendar.frequency != "week" or grain_of(sales.days, "week") == "day":
        return sold_from(day)
    following = calendar.next_start(day - 1)
    share = (following - day).astype(np.int64) / 7
    return (1 - share) * sold_from(following) + share * sold_from(following - 7) * (following <= end)
