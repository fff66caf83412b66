"""What `check` says of warehouses and kits."""

from collections.abc import Iterator

import pandas as pd

from restock.core.spelling import counted, listing
from restock.planning.route import TRANSFER_DAYS
from restock.sources.inputs import Inputs


def describe_chain(series: pd.DataFrame, inputs: Inputs) -> Iterator[tuple[str, str]]:
    lead_times = inputs.locations.set_index("location_id")[["lead_time_days", "lead_time_working_days"]].max(axis=1)
    for source, lines in series[series.source_location_id != ""].groupby("source_location_id"):
        days = lead_times.reindex(lines.location_id.unique())
        fact = f"{source} supplies {len(lines):,} series at {listing(days.index, 4)}"
        if len(undated := days.index[days.isna()]):
            fact += f"; without lead_time_days, {listing(undated, 4)} will get goods in {counted(TRANSFER_DAYS, 'day')}"
        yield "transfers", fact
    if kits := series.item_id[series.is_kit].nunique():
        yield "kits", f"{kits:,}, whose demand goes to their parts"
