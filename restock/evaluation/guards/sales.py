"""The past does not change."""

from collections.abc import Iterator

import numpy as np

from restock.core.arrays import Floats, Ints
from restock.core.grids import sum_by
from restock.demand.history import History
from restock.evaluation.guards.profile import Change, Figure, Figures
from restock.sources.inputs import Inputs

SETTLING = {"day": 7, "week": 1, "month": 1}  # periods in which late rows are usual
LEAST_KEPT, MOST_GROWTH = 0.75, 1.8  # of the units of the same periods; a table that is loaded twice has 2
FEW_UNITS = 20


def sales_by_location(history: History) -> Floats:
    """(locations, past periods), with one-off spikes capped."""
    totals = np.zeros((len(history.locations), history.calendar.now))
    for rows in history.partitions:
        totals += sum_by(history.location[rows], np.nan_to_num(history.own(rows)), len(totals))
    return totals


def stray_locations(inputs: Inputs, history: History, sold: Floats) -> Ints:
    """Those that one row with a mistyped location_id has made. A new store has a range, or is listed."""
    is_listed = history.locations.isin([*inputs.locations.location_id, *history.series.source_location_id.unique()])
    return np.flatnonzero((np.bincount(history.location) == 1) & ~sold.any(axis=1) & ~is_listed)


def measure_sales(history: History, sold: Floats) -> Figures:
    calendar = history.calendar
    if (settled := calendar.now - SETTLING[calendar.frequency]) < 1:
        return {}
    days = calendar.edges[0].item(), calendar.ends[settled - 1].item()
    return {
        (f"sales by {calendar.frequency}", name): Figure(units, *days)
        for name, units in zip(history.locations, sold[:, :settled].sum(axis=1).tolist(), strict=True)
    }


def sales_changes(last: Figures, history: History, sold: Floats) -> Iterator[Change]:
    calendar = history.calendar
    starts = calendar.starts[: calendar.now]
    last_settled = calendar.ends[max(calendar.now - SETTLING[calendar.frequency] - 1, 0)].item()
    for (measure, name), (before, first, final) in last.items():
        if measure != f"sales by {calendar.frequency}" or not (first and final and before > FEW_UNITS):
            continue
        within = (starts >= np.datetime64(first)) & (starts <= np.datetime64(final))
        after = sold[history.locations.get_loc(name), within].sum() if name in history.locations else 0
        # A source that keeps only its last months loses a day for each that it gains.
        rolled_off = max((last_settled - final).days, 0) / ((final - first).days + 1)
        if not (LEAST_KEPT - rolled_off) * before <= after <= MOST_GROWTH * before:
            text = f"sales: those from {first} to {final} come to {after:,.0f} units, and came to {before:,.0f}"
            yield Change("sales", name, text)
