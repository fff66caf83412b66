"""The output tables as queries see them. The steps of `migrations.py` create them."""

from typing import Any

from sqlalchemy import Boolean, Column, Date, Double, Integer, MetaData, String, Table

from restock.store.columns import Moment

metadata = MetaData()


def _columns(kind: Any, *names: str) -> list[Column[Any]]:
    return [Column(name, kind) for name in names]


schema_versions = Table("restock_schema", metadata, Column("version", Integer))

runs = Table(
    "restock_runs",
    metadata,
    Column("run_id", Integer, primary_key=True),
    Column("as_of", Date),
    *_columns(String, "frequency", "timezone", "status"),
    *_columns(Moment, "started_at", "finished_at"),
    *_columns(Integer, "series", "orders"),
    Column("order_value", Double),
    *_columns(String, "version", "config_hash", "error"),
    Column("trimmed", Boolean),  # retention has removed its forecasts, and its recommendations but the orders
)

forecasts = Table(
    "restock_forecasts",
    metadata,
    Column("run_id", Integer),
    *_columns(String, "item_id", "location_id"),
    Column("horizon", Integer),
    *_columns(Date, "period_start", "period_end"),
    *_columns(Double, "p05", "p50", "p95", "mean"),
    Column("model", String),
)

recommendations = Table(
    "restock_recommendations",
    metadata,
    Column("run_id", Integer),
    *_columns(String, "item_id", "location_id", "item_name", "category", "supplier_id", "supplier_name", "status"),
    *_columns(Double, "order_quantity", "order_value"),
    *_columns(Date, "order_date", "arrival_date"),
    *_columns(String, "reason", "objective", "shortage"),
    *_columns(Double, "service_level", "lead_time_days", "cover_days", "unit_cost", "pack_size", "min_order_quantity"),
    *_columns(Double, "demand_p05", "demand_p50", "demand_p95", "demand_mean"),
    *_columns(Double, "safety_stock", "reorder_point", "order_up_to"),
    *_columns(Double, "on_hand", "reserved", "on_order", "on_order_in_cover"),
    *_columns(Double, "stock_at_arrival", "for_demand", "need", "days_of_stock"),
    *_columns(Double, "stockout_risk", "risk_before_arrival", "expected_shortage", "money_at_risk"),
)

metrics = Table(
    "restock_metrics",
    metadata,
    *_columns(Integer, "run_id", "metric_id"),
    *_columns(String, "kind", "segment"),
    Column("horizon", Integer),
    Column("metric", String),
    *_columns(Double, "quantile", "value"),
    Column("observations", Integer),
)

alerts = Table(
    "restock_alerts",
    metadata,
    *_columns(Integer, "run_id", "priority"),  # 1 is the most pressing
    *_columns(String, "severity", "kind", "item_id", "location_id", "message"),
)

# A sample of each run's forecasts, kept until live metrics have scored it for the last time.
tracked_forecasts = Table(
    "restock_tracked_forecasts",
    metadata,
    Column("period_start", Date),
    Column("run_id", Integer),
    *_columns(String, "item_id", "location_id"),
    Column("horizon", Integer),
    *_columns(Double, "p05", "p50", "p95", "mean"),
)

# Unbroken spells of days on which runs found a series without stock.
empty_spells = Table(
    "restock_empty_spells",
    metadata,
    Column("last_day", Date),
    *_columns(String, "item_id", "location_id"),
    Column("first_day", Date),
)
