"""The part of a shop that is replayed."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from restock.core.arrays import Floats
from restock.core.errors import InputError
from restock.core.keys import KEYS, locate
from restock.demand.history import History
from restock.planning.limits import MINIMUM, VOLUME, WEIGHT, Limits
from restock.sources.inputs import Inputs
from restock.sources.network import with_parts_and_sources

FEWEST_ITEMS = 100  # a chain with many locations is sampled by location too, so that it keeps this many items


def sold_before(history: History, period: int) -> pd.DataFrame:
    """The series that sold in the year before a period. Nothing that came later decides who takes part."""
    year = slice(max(period - history.calendar.year, 0), period)
    sold = history.demand.per_series(lambda demand: (demand[:, year] > 0).any(axis=1))
    if not sold.any():
        raise InputError(f"sales: nothing sold in the year before {history.calendar.edges[period]}; give fewer --days")
    return history.series[sold]


def with_supply(sellers: pd.DataFrame, history: History, inputs: Inputs) -> pd.DataFrame:
    """With their parts and their warehouses, which then serve these series alone."""
    keys = with_parts_and_sources(sellers[KEYS], inputs.components, inputs.items, inputs.locations)
    series = history.series.iloc[np.sort(locate(history.series, keys))].reset_index(drop=True)
    # An item that is discontinued today was still bought then, and the replay's deliveries are punctual.
    return series.assign(discontinued=False, lead_time_sd_days=np.nan)


def choose_series(series: pd.DataFrame, most: int) -> pd.DataFrame:
    """A repeatable sample. An item stays together across locations, since its forecasts borrow from each other."""
    item, location = (pd.util.hash_array(series[key].to_numpy(object)) for key in KEYS)
    batch = np.unique(location, return_inverse=True)[1] // max(most // FEWEST_ITEMS, 1)
    return series.iloc[np.sort(np.lexsort((location, item, batch))[:most])].reset_index(drop=True)


@dataclass(frozen=True)
class SampledShares:
    """How much of the shop, and of each series' supplier at its location, is replayed."""

    shop: float
    supplier: Floats

    @classmethod
    def of(cls, chosen: pd.DataFrame, eligible: pd.DataFrame) -> Self:
        keys = ["supplier_id", "location_id"]
        shares = (chosen.groupby(keys).size() / eligible.groupby(keys).size()).rename("share")
        return cls(len(chosen) / len(eligible), chosen[keys].join(shares, on=keys).share.to_numpy())

    def of_limits(self, limits: Limits) -> Limits:
        scaled = {name: getattr(limits, name) * self.supplier for name in (MINIMUM, VOLUME, WEIGHT)}
        return replace(limits, **scaled, budget=limits.budget * self.shop)
