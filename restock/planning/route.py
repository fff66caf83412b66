"""Each line's place in the supply chain: the line that it draws on, and the kits that use it up."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from restock.core.arrays import Flags, Floats, Ints
from restock.core.grids import linked_groups
from restock.core.keys import locate
from restock.core.records import Entries, Record, Texts
from restock.core.spelling import listing
from restock.demand.totals import MAX_DECIMALS
from restock.planning.timing import Timing
from restock.sources.network import explode

NO_SOURCE = -1
RELATIVES = 4  # that are named
TRANSFER_DAYS = 1  # where none is stated: picked today, and on the shelf tomorrow


@dataclass(frozen=True)
class Uses(Entries):
    """So much of the part in `row` goes into one of a kit."""

    kit: Ints  # its `line`
    quantity: Floats


@dataclass(frozen=True)
class Route(Record):
    line: Ints  # a number that stays with each line when the record is cut
    source: Ints  # the `line` of the same item at the location that supplies it
    source_location_id: Texts
    tier: Ints  # 0 for a line that supplies no other; else one more than the highest that it supplies
    is_kit: Flags
    is_new: Flags  # its location is, and so may have no stock yet
    uses: Uses
    relatives: Texts  # some of a kit's parts, or of a part's kits, in words
    reach: Ints  # days: how far ahead the purchases that rest on this line's demand look
    is_linked: bool  # anywhere in the shop
    put_away_days: int  # from a delivery to the first run that can ship it

    @property
    def is_supplied(self) -> Flags:
        return self.source != NO_SOURCE

    @property
    def is_part(self) -> Flags:
        return np.bincount(self.uses.row, minlength=len(self)) > 0

    @property
    def is_derived(self) -> Flags:
        """Its demand depends on that of other lines."""
        return self.is_part | (self.tier > 0)

    def rows_of(self, lines: Ints) -> Ints:
        """-1 for a line that is not here."""
        return pd.Index(self.line).get_indexer(lines)

    def for_shops(self, count: int) -> Self:
        """Where the lines are those of so many shops, one after another."""
        shift = np.arange(len(self)) // (len(self) // count) * (self.line.max() + 1)
        source = np.where(self.is_supplied, self.source + shift, NO_SOURCE)
        uses = replace(self.uses, kit=self.uses.kit + shift[self.uses.row])
        return replace(self, line=self.line + shift, source=source, uses=uses)

    def networks(self) -> Ints:
        """The same number for lines that depend on each other, however remotely."""
        supplied = np.flatnonzero(self.is_supplied)
        links = np.r_[supplied, self.uses.row], self.rows_of(np.r_[self.source[supplied], self.uses.kit])
        return linked_groups(*links, len(self))

    def used(self, sold: Floats) -> Floats:
        """What sales take from each line's stock, with kits as their parts. The last axis is the lines."""
        used = sold * ~self.is_kit
        np.add.at(used.T, self.uses.row, (sold[..., self.rows_of(self.uses.kit)] * self.uses.quantity).T)
        return used

    def echelon(self, figures: np.ndarray, combine: np.ufunc = np.add) -> np.ndarray:
        """Each line's figure together with those of all the lines below it. The last axis is the lines."""
        totals, source = figures.copy(), self.rows_of(self.source)
        for tier in range(self.tier.max(initial=0)):
            rows = np.flatnonzero((self.tier == tier) & (source >= 0))
            combine.at(totals.T, source[rows], totals.T[rows])
        return totals

    def finest(self, decimals: Ints) -> Ints:
        """How finely each line's stock is used up, given how finely each is sold."""
        scaled = self.uses.quantity[:, None] * 10.0 ** np.arange(MAX_DECIMALS)
        needed = (~np.isclose(scaled, scaled.round())).sum(axis=1) + decimals[self.rows_of(self.uses.kit)]
        decimals = decimals.copy()
        np.maximum.at(decimals, self.uses.row, needed.clip(max=MAX_DECIMALS).astype(decimals.dtype))
        return self.echelon(decimals, np.maximum)


def resolve_route(series: pd.DataFrame, components: pd.DataFrame, timing: Timing, frequency: str) -> Route:
    count, supplied = len(series), np.flatnonzero(series.source_location_id != "")
    source, tier = np.full(count, NO_SOURCE, np.int32), np.zeros(count, np.int8)
    source[supplied] = locate(series, series.iloc[supplied].assign(location_id=lambda own: own.source_location_id))
    parts = explode(series, components)
    parts = parts.assign(part=locate(series, parts)).sort_values(["part", "row"])
    uses = Uses(parts.part.to_numpy(np.int64), parts.row.to_numpy(np.int64), parts.quantity.to_numpy(float))
    rows = supplied
    while len(rows):
        np.maximum.at(tier, source[rows], tier[rows] + 1)
        rows = np.intersect1d(source[rows], supplied)
    reach = timing.cover.astype(np.int16)
    for height in reversed(range(tier.max(initial=0))):
        rows = supplied[tier[supplied] == height]
        reach[rows] = np.maximum(reach[source[rows]] + timing.lead_time[rows], timing.cover[rows])
    reach[uses.kit] = 0
    np.maximum.at(reach, uses.kit, reach[uses.row])
    # A nightly run comes before the day's deliveries. Weeks and months are not planned to the day.
    whole_shop = bool(len(supplied) or len(uses)), int(frequency == "day")
    line, labels = np.arange(count, dtype=np.int32), series.source_location_id.array
    flags = series.is_kit.to_numpy(), series.at_new_location.to_numpy()
    return Route(line, source, labels, tier, *flags, uses, _relatives(series.item_id, uses), reach, *whole_shop)


def _relatives(item_ids: pd.Series, uses: Uses) -> Texts:
    rows, others = np.r_[uses.row, uses.kit], np.r_[uses.kit, uses.row]
    names = pd.Series(item_ids.to_numpy()[others] if len(rows) else [], rows, object).groupby(level=0)
    return (
        names.agg(lambda ids: listing(ids, RELATIVES)).reindex(range(len(item_ids)), fill_value="").astype("str").array
    )


def on_transfer_terms(
    series: pd.DataFrame, supplier: pd.DataFrame, locations: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The series and their suppliers' rows, with a supplied location's own terms in place of the supplier's."""
    if not (is_supplied := series.source_location_id != "").any():
        return series, supplier
    place = locations.set_index("location_id").reindex(series.location_id).set_axis(series.index)
    terms = supplier.select_dtypes(["number", "datetime"]).columns
    supplier = supplier.assign(**{name: supplier[name].mask(is_supplied) for name in terms})
    supplier["order_days"] = supplier.order_days.mask(is_supplied, place.order_days.fillna(""))
    own = dict.fromkeys(["lead_time_sd_days", "min_order_quantity"], np.nan) | {
        "lead_time_days": place.lead_time_days.fillna(TRANSFER_DAYS),
        "lead_time_working_days": place.lead_time_working_days,
        "review_days": place.review_days,
        "pack_size": series.transfer_pack_size,
    }
    # A warehouse that bought less than a transfer pack could never ship it.
    pack = series.transfer_pack_size.where(is_supplied).groupby(series.item_id).transform("max")
    is_source = series.location_id.isin(series.source_location_id[is_supplied].unique())
    series = series.assign(pack_size=series.pack_size.fillna(pack.where(is_source)))
    return series.assign(**{name: series[name].mask(is_supplied, value) for name, value in own.items()}), supplier
