"""Who plays the replay, and what each orders. A player is a rule at one setting."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import ndtri

from restock.arrays import Floats, Ints
from restock.backtest import rules
from restock.backtest.forecasts import Knowledge
from restock.backtest.shelves import Shelves
from restock.models.forecaster import ChunkOutlook
from restock.models.outlook import Distribution
from restock.policy.quantities import exact
from restock.policy.recommend import work_out
from restock.policy.terms import Terms

RESTOCK, TEXTBOOK, DAYS_OF_COVER, MIN_MAX = "restock", "textbook", "days of cover", "current min/max"
USUAL_MULTIPLE = 1.5  # of the cover, for the days-of-cover rule
# A rule's first setting, NaN, stands for the shop as it is configured. The others trace the rule's curve.
SETTINGS = {
    RESTOCK: np.array([np.nan, 0.5, 0.7, 0.85, 0.93, 0.975, 0.99, 0.9975]),  # service levels
    TEXTBOOK: np.array([np.nan, -0.5, 0, 0.4, 0.8, 1.2, 1.6, 2, 2.5, 3, 4, 5, 7, 10, 15]),  # safety factors
    DAYS_OF_COVER: np.array([np.nan, 0.75, 1, 1.15, 1.3, 1.5, 1.75, 2, 2.5, 3, 4, 6, 9]),  # multiples of the cover
    MIN_MAX: np.array([np.nan]),
}
PLAYERS = pd.DataFrame(
    [(rule, setting) for rule in SETTINGS for setting in SETTINGS[rule]], columns=["rule", "setting"]
)
OURS = len(SETTINGS[RESTOCK])  # the first so many players


@dataclass(frozen=True)
class Players:
    current_min: Floats
    current_max: Floats

    def opening_stock(self, known: Knowledge, terms: Terms) -> Floats:
        """Each player starts at its own stock level, as if it had been in charge all along."""
        rows = np.arange(len(terms))
        ours = _recommend(known, rows, _for_each_level(terms))
        midway = np.nan_to_num((self.current_min + self.current_max) / 2)
        theirs = _simple_levels(known, rows, terms, ours, midway)
        return np.vstack([ours.order_up_to.to_numpy().reshape(OURS, -1), theirs])

    def orders(self, known: Knowledge, day: int, rows: Ints, terms: Terms, shelves: Shelves) -> Floats:
        """Every player's order for the series `rows`, whose `terms` these are."""
        stacked, on_hand = _for_each_level(terms), exact(shelves.on_hand[:, rows])
        stocked = replace(
            stacked,
            table=stacked.table.assign(available=on_hand[:OURS].ravel()),
            receipts=shelves.open_orders(rows, OURS, day),
        )
        ours = _recommend(known, rows, stocked)
        position = (on_hand + shelves.on_order[:, rows])[OURS:]
        current = rules.min_max_levels(self.current_min[rows], self.current_max[rows], position[-1])
        levels = _simple_levels(known, rows, terms, ours, current)
        theirs = rules.order_up_to(levels, position, terms, known.decimals[rows])
        return np.vstack([ours.order_quantity.to_numpy().reshape(OURS, -1), theirs])


def _for_each_level(terms: Terms) -> Terms:
    stacked = terms.take(np.tile(np.arange(len(terms)), OURS))
    level, table = np.repeat(SETTINGS[RESTOCK], len(terms)), stacked.table
    as_configured = np.isnan(level)
    table = table.assign(
        service_level=table.service_level.where(as_configured, level), by_cost=table.by_cost & as_configured
    )
    return replace(stacked, table=table)


def _recommend(known: Knowledge, rows: Ints, stacked: Terms) -> pd.DataFrame:
    rows = np.tile(rows, OURS)
    return work_out(_Later(known.outlook, rows, (stacked.as_of - known.date).days), stacked, known.decimals[rows])


def _simple_levels(known: Knowledge, rows: Ints, terms: Terms, ours: pd.DataFrame, current: Floats) -> Floats:
    factors, multiples = SETTINGS[TEXTBOOK][:, None], SETTINGS[DAYS_OF_COVER][:, None]
    factors = np.where(np.isnan(factors), ndtri(ours.service_level.to_numpy()[: len(rows)]), factors)
    levels = [
        known.recent.textbook_levels(rows, terms["cover"], factors),
        known.recent.cover_levels(rows, terms["cover"], np.nan_to_num(multiples, nan=USUAL_MULTIPLE)),
        current,
    ]
    return rules.as_sold(np.vstack(levels), known.decimals[rows])


@dataclass(frozen=True)
class _Later:
    """Some series of an outlook, seen from `days` after it was made."""

    outlook: ChunkOutlook
    rows: Ints
    days: int

    def total(self, start: Ints, end: Ints, rows: Ints | None = None) -> Distribution:
        """The players ask for the same windows, and each is predicted once."""
        windows = np.stack([start + self.days, end + self.days, self.rows if rows is None else self.rows[rows]])
        keys = np.ravel_multi_index(tuple(windows), windows.max(axis=1) + 1)
        _, first, same = np.unique(keys, return_index=True, return_inverse=True)
        return self.outlook.total(*windows[:, first]).take(same)
