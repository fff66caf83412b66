"""A shop's demand by series and period, with what is known to drive it."""

from dataclasses import dataclass

import pandas as pd

from restock.alerts import Alert
from restock.arrays import Flags, Floats, Ints
from restock.demand.periods import Calendar


@dataclass(frozen=True)
class History:
    series: pd.DataFrame  # item_id, location_id and the columns of `items`, sorted by the two ids
    calendar: Calendar
    demand: Floats  # (series, calendar.now) float32, as sold: NaN where unknown, spikes not capped
    decimals: Ints  # how finely each series is sold: 0 for whole units, at most 3
    selling: Flags  # the series that sold lately
    alerts: list[Alert]
