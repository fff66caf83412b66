"""One-off bulk orders, which say nothing about the days to come."""

import numpy as np
import pandas as pd
from scipy import sparse

from restock.alerts import Alert
from restock.arrays import Flags, Floats, Ints
from restock.demand.offers import Offers
from restock.demand.periods import Calendar
from restock.grids import slices

RECURRING = 3  # so many spikes are the item's way of selling
TIMES_THE_USUAL_PEAK = 5
REGULAR_SHARE = 0.35
REGULAR_PERIODS = 10
A_PRICE_CUT = 0.1


def find_spikes(
    demand: Floats, offers: Offers, has_event: Flags, location: Ints, calendar: Calendar
) -> sparse.csr_array:
    """The value to which each spike is capped: the highest of the series' ordinary periods."""
    found: list[tuple[int, int, float]] = []
    if calendar.now < REGULAR_PERIODS:
        return sparse.csr_array(demand.shape, dtype=np.float32)
    for part in slices(len(demand), 5000):
        values = np.nan_to_num(demand[part])
        selling = (values > 0).sum(axis=1)
        is_regular = (selling >= REGULAR_PERIODS) & (selling >= REGULAR_SHARE * (demand[part] >= 0).sum(axis=1))
        peak = np.sort(values, axis=1)[:, -RECURRING]
        rows, periods = np.nonzero((values > TIMES_THE_USUAL_PEAK * peak[:, None]) & is_regular[:, None])
        positions = rows + part.start
        explained = has_event[location[positions], periods] | _on_offer(offers.take(positions), periods)
        found += [
            (row + part.start, period, peak[row])
            for row, period in zip(rows[~explained], periods[~explained], strict=True)
            if not _returns_yearly(values[row], period, calendar)
        ]
    positions, periods, caps = np.array(found).reshape(-1, 3).T
    return sparse.csr_array((caps, (positions.astype(int), periods.astype(int))), demand.shape, np.float32)


def spike_alerts(spikes: sparse.csr_array, demand: Floats, series: pd.DataFrame, calendar: Calendar) -> list[Alert]:
    cells = spikes.tocoo()
    return [
        Alert(
            "info",
            "outlier",
            f"A sale of {demand[row, period]:,.10g} in the {calendar.frequency} of {calendar.starts[period]} is taken "
            f"as a one-off, and counts as {cap:,.6g}; set forecast.outliers to keep if such sales will recur.",
            series.item_id.iat[row],
            series.location_id.iat[row],
            float(demand[row, period] - cap),
        )
        for row, period, cap in zip(*cells.coords, cells.data, strict=True)
        if period >= calendar.now - calendar.year
    ]


def _on_offer(offers: Offers, periods: Ints) -> Flags:
    cells = np.arange(len(periods)), periods
    price = offers.log_price()
    is_cut = np.maximum.accumulate(price, axis=1)[cells] - price[cells] > A_PRICE_CUT
    return np.any([is_cut, *(promoted[cells] > 0 for promoted in offers.promoted())], axis=0)


def _returns_yearly(values: Floats, period: int, calendar: Calendar) -> bool:
    apart = np.abs(np.flatnonzero(values > values[period] / 3) - period)
    return bool((np.abs(apart - calendar.year) <= calendar.year // 40).any())
