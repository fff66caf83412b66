"""The series that the page carries as JSON, within a bounded size. Dates are days from the as-of date."""

import json
from collections.abc import Iterable, Iterator
from datetime import date
from typing import Any

import numpy as np
import pandas as pd

from restock.core.arrays import QUANTILE_COLUMNS, Floats
from restock.core.calendar import Calendar
from restock.core.keys import locate
from restock.report.arithmetic import work_through
from restock.report.background import Background
from restock.report.factors import factor_rows
from restock.report.limits import Remark
from restock.report.published import is_on_sale
from restock.report.wording import model_label

ALL_BYTES, LIST_BYTES, REMARK_BYTES = 8_500_000, 6_000_000, 500_000  # the charts get what the others leave
LONGEST_NAME = 120
CAP_STEP = r'"(?:shelf_life|season|max_stock)":'
ENCODER = json.JSONEncoder(separators=(",", ":"), ensure_ascii=False, allow_nan=False)
# Columns of the recommendations, with the decimals that the page needs.
FIGURES = {
    "rank": 0,
    "order_quantity": 3,
    "pack_size": 6,
    "unit_cost": 6,
    "order_value": 6,
    "excess_value": 2,
    "money_at_risk": 2,
    "on_hand": 3,
    "on_order": 3,
    "days_of_stock": 1,
    "risk_before_arrival": 4,
    "stockout_risk": 4,
    "order_up_to": 3,
    "reorder_point": 3,
    "demand_mean": 2,
    "cover_days": 0,
}


def to_json(value: Any) -> str:
    """Safe inside a script element, which nothing can end without a less-than sign."""
    return ENCODER.encode(value).replace("<", "\\u003c")


def list_rows(lines: pd.DataFrame, as_of: date) -> tuple[list[str], list[str]]:
    """The names of the columns, and as many of the first rows as fit."""
    is_first = ~lines.supplier_id.duplicated()  # only that row carries the supplier's name
    columns = {
        "item": lines.item_id.tolist(),
        "location": lines.location_id.tolist(),
        "name": lines.item_name.str[:LONGEST_NAME].tolist(),
        "supplier": lines.supplier_id.tolist(),
        "supplier_name": lines.supplier_name.str[:LONGEST_NAME].where(is_first, "").tolist(),
        "source": lines.source_location_id.tolist(),
        "status": lines.status.tolist(),
        "limited": ((lines.limited_by != "") | lines.steps.str.contains(CAP_STEP)).astype(int).tolist(),
        "order_day": [(day - as_of).days for day in lines.order_date],
        "arrival_day": [(day - as_of).days for day in lines.arrival_date],
        **{name: _figures(lines[name].to_numpy(), decimals) for name, decimals in FIGURES.items()},
    }
    return list(columns), _within(LIST_BYTES, zip(*columns.values(), strict=True))


def remark_rows(remarks: Iterable[Remark]) -> list[str]:
    return _within(REMARK_BYTES, remarks)


def detail_rows(
    lines: pd.DataFrame, forecasts: pd.DataFrame, background: Background | None, calendar: Calendar, beside: list[str]
) -> list[str]:
    """What the charts and the sum of each series need, for as many of the first as fit beside the list."""
    return _within(ALL_BYTES - len(",".join(beside).encode()), _details(lines, forecasts, background, calendar))


def _details(
    lines: pd.DataFrame, forecasts: pd.DataFrame, background: Background | None, calendar: Calendar
) -> Iterator[dict[str, Any]]:
    as_of = calendar.as_of.astype(date)
    forecasts = forecasts.assign(row=locate(lines, forecasts)).query("row >= 0").sort_values(["row", "horizon"])
    bands = _figures(forecasts[[*QUANTILE_COLUMNS, "mean"]].to_numpy().reshape(len(lines), -1, 4).swapaxes(1, 2), 2)
    sold = _figures(background.sold, 2) if background else []
    models = forecasts.model[forecasts.horizon == 1].tolist()
    promotions = _by_row(background.promotions) if background else {}
    for row, line in enumerate(lines.itertuples()):
        steps = [] if line.status == "kit" else work_through(line, as_of)
        detail = {
            "reason": line.reason,
            "model": model_label(models[row]),
            "sum": [(step.label, step.figure, int(step.is_total)) for step in steps],
            "why": [(label, figure, int(is_total)) for label, figure, is_total in factor_rows(line)],
            "forecast": bands[row] if is_on_sale(models[row], bands[row][-1]) else None,
            "stock": json.loads(line.projected_stock or "[]"),
            "expiring": bool(line.expiring > 0),
            "promotions": promotions.get(row, []),
        }
        if background:
            detail |= {"sold": sold[row], "out": np.flatnonzero(background.out_of_stock[row]).tolist()}
        yield detail


def _by_row(table: pd.DataFrame) -> dict[int, list[list[Any]]]:
    grouped: dict[int, list[list[Any]]] = {}
    for row, *values in table.itertuples(index=False):
        grouped.setdefault(row, []).append(values)
    return grouped


def _figures(values: Floats, decimals: int) -> list[Any]:
    """As nested lists. Whole numbers lose their decimal point, which is a third of the page."""
    rounded = values.astype(float).round(decimals)
    figures, is_whole = rounded.astype(object), rounded % 1 == 0
    figures[is_whole] = rounded[is_whole].astype(np.int64)
    figures[np.isnan(rounded)] = None
    return figures.tolist()


def _within(budget: int, values: Iterable[Any]) -> list[str]:
    kept = []
    for text in map(to_json, values):
        if (budget := budget - len(text.encode()) - 1) < 0:
            break
        kept.append(text)
    return kept
