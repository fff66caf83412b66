"""The forward plan as it is published: each order, and each month's purchases, payments and stock."""

import numpy as np
import pandas as pd

from restock.core.arrays import Floats, Ints
from restock.core.records import Dated
from restock.planning.decision import Decision
from restock.planning.limits import number
from restock.planning.quantities import exact

FIGURES = ["purchases", "payments", "open_order_payments", "stock_value"]


def plan_rows(decision: Decision) -> pd.DataFrame:
    """The rows of `restock_plan`."""
    plan, terms = decision.plan, decision.terms
    arrival = plan.day + terms.timing.lead_time[plan.row]
    return pd.DataFrame(
        {
            **{name: getattr(terms.labels, name)[plan.row] for name in ("item_id", "location_id", "supplier_id")},
            "source_location_id": terms.route.source_location_id[plan.row],
            "order_date": decision.date(plan.day),
            "arrival_date": decision.date(arrival),
            "payment_date": decision.date(arrival + terms.supply.payment_days[plan.row]),
            "quantity": plan.quantity,
            "value": exact(plan.quantity * decision.purchase_cost[plan.row]),
        }
    )


def plan_months(decision: Decision) -> pd.DataFrame:
    """The rows of `restock_plan_months`, at cost. Payments go on past the plan's end, and its stock does not."""
    terms, plan, receipts = decision.terms, decision.plan, decision.stock.receipts
    counts = decision.stock.is_known & (decision.hold == "") & ~np.isnan(terms.objective.unit_cost)
    if not terms.plan_days or not counts.any():
        return pd.DataFrame(columns=["supplier_id", "location_id", "month", "supplier_name", *FIGURES])
    cost, credit = np.where(counts, terms.objective.unit_cost, 0), terms.supply.payment_days
    account = number(*(ids.factorize()[0] for ids in (terms.labels.supplier_id, terms.labels.location_id)))
    buys = ~terms.route.is_supplied
    this_month = np.datetime64(terms.as_of, "M")

    def by_month(row: Ints, day: Ints, quantity: Floats) -> pd.Series:
        month = (decision.date(day).astype("datetime64[M]") - this_month).astype(np.int64)
        return pd.Series(quantity * cost[row]).groupby([account[row], month]).sum()

    paid = plan.day + (terms.timing.lead_time + credit)[plan.row]
    figures = [
        by_month(plan.row, plan.day, plan.quantity * buys[plan.row]),
        by_month(plan.row, paid, plan.quantity * buys[plan.row]),
        by_month(receipts.row, receipts.day + credit[receipts.row], receipts.quantity * buys[receipts.row]),
        pd.concat(
            [by_month(np.arange(len(terms)), 0 * account + day, units) for day, units in _closing_stock(decision)]
        ),
    ]
    months = pd.concat(dict(zip(FIGURES, figures, strict=True)), axis=1).sort_index().round(2)
    months = months.fillna(dict.fromkeys(FIGURES[:-1], 0))[lambda rows: rows.any(axis=1)]
    accounts, first = np.unique(account, return_index=True)
    row = first[np.searchsorted(accounts, months.index.get_level_values(0))]
    labels = {name: getattr(terms.labels, name)[row] for name in ("supplier_id", "location_id", "supplier_name")}
    month = (this_month + months.index.get_level_values(1).to_numpy(np.int64)).astype("datetime64[s]")
    return months.reset_index(drop=True).assign(**labels, month=month)


def _closing_stock(decision: Decision) -> list[tuple[int, Floats]]:
    """On the last day of each month, and of the plan. It is followed by weeks, since sales lost early stay lost."""
    terms, plan, receipts, count = decision.terms, decision.plan, decision.stock.receipts, len(decision)
    days = np.arange(terms.plan_days + 1)
    months = decision.date(days).astype("datetime64[M]")
    ends = {*days[1:][months[1:] != months[:-1]].tolist(), terms.plan_days}
    arrival, ahead = plan.day + terms.timing.lead_time[plan.row], decision.requirements.ahead
    stock = np.nan_to_num(decision.stock.available - decision.requirements.projection.expiring)
    closing, so_far, route = [], np.zeros(count), terms.route
    own_share = np.where(route.tier > 0, decision.dependent.own_share, 1)
    source = route.rows_of(route.source[plan.row])
    shipments = Dated(source, plan.day, plan.quantity).where(source >= 0)
    for end in sorted({*ends, *days[7::7].tolist()}):
        net = (
            plan.totals(count, arrival < end)
            + receipts.totals(count, receipts.day < end)
            - shipments.totals(count, shipments.day < end)
            - ahead.by(np.full(count, end)) * own_share
        )
        stock, so_far = stock + net - so_far, net
        stock = np.where(terms.objective.backordered, stock, stock.clip(min=0))
        if end in ends:
            closing.append((end - 1, stock.clip(min=0)))
    return closing
