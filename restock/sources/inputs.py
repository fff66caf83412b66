"""The input tables as the rest of the program sees them."""

from dataclasses import dataclass, field, replace
from datetime import date
from typing import NamedTuple, Self

import pandas as pd

from restock.core.alerts import Alert
from restock.core.keys import KEYS, locate, look_up
from restock.sources.network import with_parts_and_sources
from restock.sources.sales import Sales

SPELL = [*KEYS, "first_day", "last_day"]


class LastRun(NamedTuple):
    """The latest run that knew the stock, and its recommendations with something on order or to order."""

    as_of: date
    lines: pd.DataFrame


@dataclass(frozen=True)
class Inputs:
    """Checked and typed tables.

    Each has every column of its kind, whether or not the source had it. Ids and other text are `str` (`category` in
    `stockouts`, `prices`, `promotions` and `drivers`), and empty where absent: an empty `location_id` means "no
    location" in `sales`, `inventory` and `open_orders`, and "every location" elsewhere. Dates are `datetime64[s]`
    midnights of the business day, NaT where absent; only `inventory.date` keeps its local time of day, if it has one.
    Numbers are float64, NaN where absent. Flags are bool.
    `items`, `locations`, `suppliers` and `inventory` have one row for each key.
    `inventory` has no `lot_id` or `expiry_date`, but `expired`: the units past their date, beside those `unavailable`.
    """

    sales: Sales
    items: pd.DataFrame
    inventory: pd.DataFrame | None  # None: the shop has no such table
    open_orders: pd.DataFrame | None  # None: no such table; empty: nothing is on order, or `open_orders: none`
    stockouts: pd.DataFrame
    prices: pd.DataFrame
    promotions: pd.DataFrame
    events: pd.DataFrame
    drivers: pd.DataFrame
    locations: pd.DataFrame
    components: pd.DataFrame
    suppliers: pd.DataFrame
    overrides: pd.DataFrame
    receipts: pd.DataFrame
    alerts: list[Alert] = field(default_factory=list)  # of rows that were left out
    lots: pd.DataFrame | None = None  # of the inventory: the keys, expiry_date, and the quantity not `unavailable`
    found: dict[str, list[str]] = field(default_factory=dict)  # the tables that the source has, with their columns
    # From earlier runs: the spells in which they found a shelf empty, and the last day on which changes were accepted.
    empty_spells: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=SPELL, dtype="str"))
    accepted_on: date | None = None
    last_run: LastRun | None = None

    def past_of(self, series: pd.DataFrame) -> Self:
        """The inputs of these series and of those that they replace or are like, less today's stock and decisions."""
        kept = self._with_forerunners(series[KEYS])
        stocked = with_parts_and_sources(kept, self.components, self.items, self.locations)
        is_kept = locate(kept, self.sales.keys) >= 0

        def of_items(table: pd.DataFrame) -> pd.DataFrame:
            return table[table.item_id.isin(kept.item_id.unique())]

        items = self.items[self.items.item_id.isin(stocked.item_id.unique())]
        return replace(
            self,
            sales=self.sales.filtered(lambda lines: is_kept[lines.series]),
            items=items[(items.location_id == "") | (locate(stocked, items) >= 0)].assign(discontinued=False),
            inventory=None,
            open_orders=None,
            overrides=self.overrides[:0],
            stockouts=of_items(self.stockouts),
            prices=of_items(self.prices),
            promotions=of_items(self.promotions),
            drivers=self.drivers[self.drivers.item_id.isin(["", *kept.item_id.unique()])],
            locations=self.locations[self.locations.location_id.isin(stocked.location_id.unique())],
        )

    def _with_forerunners(self, keys: pd.DataFrame) -> pd.DataFrame:
        """These series, and all whose history they draw on, however long the chain."""
        links = look_up(keys, self.items[[*KEYS, "replaces", "like"]], "item_id")
        places = keys.location_id.map(self.locations.set_index("location_id").like).dropna()
        others = [keys.assign(item_id=links[name])[links[name] != ""] for name in links]
        others.append(keys.assign(location_id=places).loc[places.index[places != ""]].astype("str"))
        more = pd.concat([keys, *others]).drop_duplicates(ignore_index=True)
        return more if len(more) == len(keys) else self._with_forerunners(more)


def label(row: pd.Series) -> str:
    subject = row.get("item_id") or row.get("category") or row.get("supplier_id")
    return " at ".join(filter(None, [subject, row.location_id]))
