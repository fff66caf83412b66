"""Bounds on a total. Some new or silent series do take off, but no buyer stocks up for that."""

import numpy as np

from restock.core.arrays import Floats, Ints
from restock.core.grids import ratio
from restock.forecasting.drivers.base import ramp
from restock.forecasting.features import Windows
from restock.forecasting.panel import Panel

# In years of known periods without a sale: between them, the bound on a silent series falls from so many times itself.
DORMANT_YEARS, LOOSEST = (0.05, 0.17), 10
TELLING_SILENCE = 7  # the sales missed that halve the bound
FEW_UNITS = 3  # a spare part may be stocked with so many, however long it has been quiet
TIMES_THE_MEAN = 1.5  # no bound comes nearer to the mean
WIDEST, MOST_LUMPS = 3, 12  # times the mean, and so many of the series' larger sales on top
LEAST_RECORD = 0.15  # the share of that room which is left to a series with next to no record


def find_ceiling(panel: Panel, windows: Windows, series: Ints, mean: Floats) -> Floats:
    """A series has the whole of the room above its mean once its record is as long as the window."""
    length = windows["length"]
    lump = windows["sale_size"] * (1 + windows["size_spread"]) * np.maximum(ratio(windows.exposure, length), 1)
    room = (WIDEST - TIMES_THE_MEAN) * mean + np.minimum(MOST_LUMPS, 2 * length + 2) * lump
    record = ratio(windows["age"], length, 1).clip(LEAST_RECORD, 1)
    bound = np.minimum(TIMES_THE_MEAN * mean + record * room, _while_dormant(panel, windows, series))
    return np.maximum(bound, TIMES_THE_MEAN * mean).clip(min=FEW_UNITS)


def _while_dormant(panel: Panel, windows: Windows, series: Ints) -> Floats:
    """A generous share of the last year's sales, or one sale; less for each sale that it has since missed."""
    now, year = np.full(len(series), panel.calendar.now), panel.calendar.year
    start, quiet = (now - year).clip(min=0), windows["quiet"]
    sold, exposure = (panel.total(name, series, start, now) for name in ("demand", "exposure"))
    share = windows.exposure / exposure.clip(min=1)
    justified = np.maximum(sold * np.maximum(share, np.sqrt(share)), windows["sale_size"])
    end = panel.last_sale[series, -1].clip(min=0).astype(np.int64)  # the year before the last sale gives the pace
    sales, periods = (panel.total(name, series, (end - year).clip(min=0), end) for name in ("sales", "counted"))
    missed = quiet * ratio(sales, periods)
    is_due = windows.features.get("seasonal_lag", 0 * quiet) > 0
    justified *= np.where(is_due, LOOSEST, 1 / (1 + (missed / TELLING_SILENCE) ** 2))
    dormancy = ramp(quiet / year, *DORMANT_YEARS)
    return np.where(dormancy > 0, justified * LOOSEST ** (1 - dormancy), np.inf)
