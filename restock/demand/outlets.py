"""Which series are offered to customers. Stock that is only passed on, built in or stored has no sales to forecast."""

import numpy as np
import pandas as pd

from restock.core.alerts import Alert
from restock.core.arrays import Flags, Ints
from restock.core.keys import is_among, locate
from restock.sources.inputs import Inputs


def find_on_sale(series: pd.DataFrame, has_history: Flags, location: Ints, inputs: Inputs) -> tuple[Flags, list[Alert]]:
    """Of the series without a history, those that are about to sell. Also asks about each location that never does."""
    is_shop = (np.bincount(location, has_history) > 0)[location]
    is_warehouse = series.location_id.isin(series.source_location_id.unique()) & (series.location_id != "")
    # The date of an item's launch says nothing of the locations that will sell it.
    is_dated_here = locate(inputs.items[inputs.items.start_date.notna()], series) >= 0
    opens = (series.at_new_location & (~is_warehouse | (series.like_location != ""))) | is_dated_here
    is_announced = (series.like != "") | opens
    is_part = is_among(series.item_id, inputs.components.component_id) & ~series.is_kit
    sells_alone = is_among(series.item_id, series.item_id[has_history]) | (series.like != "") | is_dated_here
    on_sale = has_history | (
        (is_shop | opens)
        & (~is_warehouse | is_announced | series.start_date.notna())
        & (~is_part | (is_announced & sells_alone))
    )
    message = (
        "{} has never sold and supplies no other location, so nothing is ordered for it. If it is a warehouse, name it "
        "in its stores' supplied_from in locations; if it is a new store, give it a start_date or like there."
    )
    idle = series.location_id[(np.bincount(location, on_sale | is_warehouse) == 0)[location]].unique()
    return on_sale.to_numpy(), [Alert("warning", "idle_location", message.format(at), "", at) for at in idle]
