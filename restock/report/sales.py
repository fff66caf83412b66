"""The whole shop's sales: what sold beside what was forecast, what stock-outs cost, and what is to come."""

from dataclasses import dataclass
from datetime import date
from typing import Any

import pandas as pd
import sqlalchemy as sa

from restock.core.arrays import QUANTILE_COLUMNS
from restock.report.published import Published
from restock.results.schema import group_forecasts, outcome_periods, outcomes

PAST_PERIODS = {"day": 28, "week": 13, "month": 3}
MOST_OUTCOMES = 3_000_000  # rows to add up, so a very large shop looks back less far


@dataclass(frozen=True)
class ShopSales:
    past: pd.DataFrame  # by period, in units but for `lost_value`
    ahead: pd.DataFrame  # the band by period, in units
    next_month: Any  # its row of the group forecasts, in money where there are prices; or None

    def chart(self, as_of: date) -> dict[str, list[list[float]]]:
        """Each row starts with its period's first day and the day after its last, counted from the as-of date."""

        def rows(table: pd.DataFrame, columns: list[str]) -> list[list[float]]:
            periods = zip(
                table.period_start, table.period_end, table[columns].round(2).to_numpy().tolist(), strict=True
            )
            return [[(first - as_of).days, (last - as_of).days + 1, *figures] for first, last, figures in periods]

        return {
            "past": rows(self.past, ["sold", "mean", "lost"]),
            "ahead": rows(self.ahead, [*QUANTILE_COLUMNS, "mean"]),
        }


def shop_sales(published: Published) -> ShopSales:
    run, outcome, group = published.run, outcomes.c, group_forecasts.c
    count = min(PAST_PERIODS[run.frequency], MOST_OUTCOMES // max(run.series, 1) or 1)
    latest = sa.select(outcome_periods.c.period_start).order_by(outcome_periods.c.period_start.desc()).limit(count)
    since = min(published.connection.scalars(latest), default=run.as_of)
    sums = (sa.func.sum(outcome[name]).label(name) for name in ("sold", "mean", "lost", "lost_value"))
    past = sa.select(outcome.period_start, sa.func.max(outcome.period_end).label("period_end"), *sums)
    past = past.where(outcome.period_start >= since).group_by(outcome.period_start).order_by(outcome.period_start)
    whole_shop = sa.select(group_forecasts).where(group.run_id == run.run_id, group.level == "all")
    bands = published.frame(whole_shop.order_by(group.measure.desc(), group.horizon))  # value before quantity
    months = bands[(bands.span == "month") & (bands.period_start > run.as_of)]
    ahead = bands[(bands.span == "period") & (bands.measure == "quantity")]
    return ShopSales(published.frame(past), ahead, next(months.itertuples(), None))
