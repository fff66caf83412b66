"""Alerts for what the supply chain will not bring: a warehouse that is short, and a part that is no longer bought."""

import numpy as np
import pandas as pd

from restock.core.alerts import Alert
from restock.core.spelling import counted
from restock.planning.decision import Decision
from restock.planning.limits import SOURCE
from restock.planning.quantities import in_words


def chain_alerts(decision: Decision) -> list[Alert]:
    return _short_sources(decision) + _late_transfers(decision) + _ended_parts(decision)


def _short_sources(decision: Decision) -> list[Alert]:
    rows, terms = np.flatnonzero(decision.limited_by == SOURCE), decision.terms
    cut = {"item": terms.labels.item_id[rows], "units": (decision.wish - decision.bought)[rows]}
    return [
        Alert(
            "warning",
            "short_warehouse",
            f"{source} is short of {counted(own.item.nunique(), 'item')}, such as {own.item[own.units.idxmax()]}: "
            f"its transfers are {in_words(own.units.sum())} units under what the stores need",
            location_id=str(source),
            weight=own.units.sum(),
        )
        for source, own in pd.DataFrame(cut).groupby(terms.route.source_location_id[rows])
    ]


def _late_transfers(decision: Decision) -> list[Alert]:
    terms, urgent = decision.terms, decision.requirements.urgent
    at_stake = urgent * np.nan_to_num(terms.objective.unit_worth, nan=1)
    message = "It will probably run out before its next regular transfer arrives; {} from {} would last until then"
    return [
        Alert(
            "warning",
            "late_transfer",
            message.format(in_words(urgent[row]), terms.route.source_location_id[row]),
            terms.labels.item_id[row],
            terms.labels.location_id[row],
            at_stake[row],
        )
        for row in np.flatnonzero(terms.route.is_supplied & (urgent > 0))
    ]


def _ended_parts(decision: Decision) -> list[Alert]:
    labels, for_kits = decision.terms.labels, decision.dependent.for_kits
    message = "It is discontinued, but kits that still sell contain it; name its successor in components"
    return [
        Alert("warning", "discontinued_part", message, labels.item_id[row], labels.location_id[row], for_kits[row])
        for row in np.flatnonzero(decision.terms.supply.discontinued & (for_kits >= 1))
    ]
