"""The output tables as they are today. A change here needs a step in `migrations.py`."""

from typing import Any

from sqlalchemy import (
    Boolean,
    Column,
    Date,
    Double,
    Index,
    Integer,
    MetaData,
    PrimaryKeyConstraint,
    String,
    Table,
    Text,
)
from sqlalchemy.schema import SchemaItem

from restock.limits import MAX_ID_LENGTH
from restock.store.columns import TABLE_OPTIONS, Id, Moment

metadata = MetaData()


def _table(name: str, *parts: SchemaItem, key: tuple[str, ...] = ()) -> Table:
    """A table stored in the order of its key, or else indexed by run."""
    access = PrimaryKeyConstraint(*key) if key else Index(f"restock_{name}_run", "run_id")
    return Table(f"restock_{name}", metadata, *parts, access, sqlite_with_rowid=not key, **TABLE_OPTIONS)


def _required(kind: Any, *names: str) -> list[Column[Any]]:
    return [Column(name, kind, nullable=False) for name in names]


def _optional(kind: Any, *names: str) -> list[Column[Any]]:
    return [Column(name, kind) for name in names]


def _series() -> list[Column[Any]]:
    return _required(Id(MAX_ID_LENGTH), "item_id", "location_id")


runs = Table(
    "restock_runs",
    metadata,
    Column("run_id", Integer, primary_key=True),
    *_required(Date, "as_of"),
    *_required(String(64), "frequency", "timezone", "status"),
    *_required(Moment, "started_at"),
    *_optional(Moment, "finished_at"),
    *_required(Integer, "series"),
    *_optional(Integer, "orders"),
    *_optional(Double, "order_value"),
    *_required(String(64), "version", "config_hash"),
    *_optional(Text, "error"),
    *_required(Boolean, "trimmed"),  # retention has removed its forecasts, and its recommendations but the orders
    **TABLE_OPTIONS,
)

forecasts = _table(
    "forecasts",
    *_required(Integer, "run_id"),
    *_series(),
    *_required(Integer, "horizon"),
    *_required(Date, "period_start", "period_end"),
    *_required(Double, "p05", "p50", "p95", "mean"),
    *_required(String(64), "model"),
    key=("run_id", "item_id", "location_id", "horizon"),
)

recommendations = _table(
    "recommendations",
    *_required(Integer, "run_id"),
    *_series(),
    *_optional(Text, "item_name", "category"),
    *_optional(Id(MAX_ID_LENGTH), "supplier_id"),
    *_required(String(64), "status"),
    *_optional(Double, "order_quantity", "order_value"),
    *_optional(Date, "order_date", "arrival_date"),
    *_optional(Text, "reason"),
    *_optional(String(64), "objective"),
    *_optional(Double, "service_level", "lead_time_days", "cover_days", "unit_cost", "pack_size"),
    *_optional(Double, "demand_p05", "demand_p50", "demand_p95", "demand_mean"),
    *_optional(Double, "safety_stock", "reorder_point", "order_up_to"),
    *_optional(Double, "on_hand", "reserved", "on_order", "stock_at_arrival", "need", "days_of_stock"),
    *_optional(Double, "stockout_risk", "risk_before_arrival", "expected_shortage", "money_at_risk"),
    key=("run_id", "item_id", "location_id"),
)

metrics = _table(
    "metrics",
    *_required(Integer, "run_id"),
    *_required(String(64), "kind"),
    *_required(Id(255), "segment"),
    *_optional(Integer, "horizon"),
    *_required(String(64), "metric"),
    *_optional(Double, "quantile", "value"),
    *_required(Integer, "observations"),
)

alerts = _table(
    "alerts",
    *_required(Integer, "run_id", "priority"),  # 1 is the most pressing
    *_required(String(64), "severity", "kind"),
    *_series(),
    *_required(Text, "message"),
    key=("run_id", "priority"),
)

# A sample of each run's forecasts, kept until live metrics have scored it for the last time.
tracked_forecasts = _table(
    "tracked_forecasts",
    *_required(Date, "period_start"),
    *_required(Integer, "run_id"),
    *_series(),
    *_required(Integer, "horizon"),
    *_required(Double, "p05", "p50", "p95", "mean"),
    key=("period_start", "run_id", "item_id", "location_id"),
)

# Unbroken spells of days on which runs found a series without stock.
empty_spells = _table(
    "empty_spells",
    *_required(Date, "last_day"),
    *_series(),
    *_required(Date, "first_day"),
    key=("last_day", "item_id", "location_id"),
)
