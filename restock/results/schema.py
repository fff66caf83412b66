"""The output tables. The migrations in `steps/` create them, and a test holds the two against each other."""

from typing import Any

from sqlalchemy import Boolean, Column, Date, Identity, Integer, MetaData, Table

from restock.results.columns import CLUSTERED, ID, NUMBER, TABLE_OPTIONS, WORD, Exact, LongText, Moment
from restock.results.recommendations import COLUMNS

KEYS = ("item_id", "location_id")

metadata = MetaData()


def _key(kind: Any, *names: str) -> list[Column[Any]]:
    return [Column(name, kind, primary_key=True, autoincrement=False) for name in names]


def _required(kind: Any, *names: str) -> list[Column[Any]]:
    return [Column(name, kind, nullable=False) for name in names]


def _optional(kind: Any, *names: str) -> list[Column[Any]]:
    return [Column(name, kind) for name in names]


schema_versions = Table("restock_schema", metadata, *_key(Integer, "version"), **TABLE_OPTIONS)

runs = Table(
    "restock_runs",
    metadata,
    Column("run_id", Integer, Identity(), primary_key=True),
    *_required(Date, "as_of"),
    *_required(WORD, "frequency", "timezone", "status"),
    *_required(Moment, "started_at"),
    *_optional(Moment, "finished_at"),
    *_required(Integer, "series"),
    *_optional(Integer, "orders"),
    *_optional(NUMBER, "order_value"),
    *_required(WORD, "version", "config_hash"),
    *_optional(LongText, "error"),
    *_required(Boolean, "trimmed"),  # retention has removed its forecasts, and its recommendations but the orders
    **TABLE_OPTIONS,
)

forecasts = Table(
    "restock_forecasts",
    metadata,
    *_key(Integer, "run_id"),
    *_key(ID, "item_id", "location_id"),
    *_key(Integer, "horizon"),
    *_required(Date, "period_start", "period_end"),
    *_required(NUMBER, "p05", "p50", "p95", "mean"),
    *_required(WORD, "model"),
    **CLUSTERED,
)

recommendations = Table(
    "restock_recommendations",
    metadata,
    *_key(Integer, "run_id"),
    *(
        Column(name, kind, primary_key=name in KEYS, nullable=name not in (*KEYS, "status"))
        for name, (kind, _) in COLUMNS.items()
    ),
    **TABLE_OPTIONS,
)

purchase_orders = Table(
    "restock_purchase_orders",
    metadata,
    *_key(Integer, "run_id"),
    *_key(ID, "supplier_id", "location_id"),
    *_key(Date, "order_date"),
    *_optional(LongText, "supplier_name"),
    *_required(WORD, "status"),
    *_required(Integer, "lines", "uncosted_lines"),
    *_optional(NUMBER, "value", "min_order_value", "volume", "max_order_volume", "weight", "max_order_weight"),
    *_required(WORD, "limited_by"),
    *_optional(NUMBER, "measured_lead_time_days", "days_late"),
    **TABLE_OPTIONS,
)

plan = Table(
    "restock_plan",
    metadata,
    *_key(Integer, "run_id"),
    *_key(ID, "item_id", "location_id"),
    *_key(Date, "order_date"),
    *_required(ID, "supplier_id", "source_location_id"),
    *_required(Date, "arrival_date", "payment_date"),
    *_required(NUMBER, "quantity"),
    *_optional(NUMBER, "value"),
    **CLUSTERED,
)

plan_months = Table(
    "restock_plan_months",
    metadata,
    *_key(Integer, "run_id"),
    *_key(ID, "supplier_id", "location_id"),
    *_key(Date, "month"),
    *_optional(LongText, "supplier_name"),
    *_required(NUMBER, "purchases", "payments", "open_order_payments"),
    *_optional(NUMBER, "stock_value"),
    **TABLE_OPTIONS,
)

group_forecasts = Table(
    "restock_group_forecasts",
    metadata,
    *_key(Integer, "run_id"),
    *_key(WORD, "level"),
    *_key(ID, "group_id"),
    *_key(WORD, "measure", "span"),
    *_key(Integer, "horizon"),
    *_required(Date, "period_start", "period_end"),
    *_required(NUMBER, "p05", "p50", "p95", "mean", "sold"),
    **CLUSTERED,
)

outcomes = Table(
    "restock_outcomes",
    metadata,
    *_key(Date, "period_start"),
    *_key(ID, "item_id", "location_id"),
    *_required(Date, "period_end", "issued_on"),
    *_required(NUMBER, "p05", "p50", "p95", "mean", "sold"),
    *_required(Boolean, "in_stock"),
    *_required(NUMBER, "lost"),
    *_optional(NUMBER, "price", "lost_value"),
    **CLUSTERED,
)

# The periods that `restock_outcomes` has, with checksums of their sales.
outcome_periods = Table(
    "restock_outcome_periods",
    metadata,
    *_key(Date, "period_start"),
    *_required(Date, "period_end"),
    *_required(LongText, "checksums"),
    **TABLE_OPTIONS,
)

# The forecasts of a week or a month that has begun, until it ends and they become outcomes.
pending_forecasts = Table(
    "restock_pending_forecasts",
    metadata,
    *_key(ID, "item_id", "location_id"),
    *_required(Date, "period_start", "period_end", "issued_on"),
    *_required(NUMBER, "p05", "p50", "p95", "mean"),
    **CLUSTERED,
)

metrics = Table(
    "restock_metrics",
    metadata,
    *_key(Integer, "run_id", "metric_id"),
    *_required(WORD, "kind"),
    *_required(Exact(255), "segment"),
    *_optional(Integer, "horizon"),
    *_required(WORD, "metric"),
    *_optional(NUMBER, "quantile", "value"),
    *_required(Integer, "observations"),
    **CLUSTERED,
)

alerts = Table(
    "restock_alerts",
    metadata,
    *_key(Integer, "run_id", "priority"),  # 1 is the most pressing
    *_required(WORD, "severity", "kind"),
    *_required(ID, "item_id", "location_id"),
    *_required(LongText, "message"),
    **TABLE_OPTIONS,
)

# A sample of each run's forecasts, kept until live metrics have scored it for the last time.
tracked_forecasts = Table(
    "restock_tracked_forecasts",
    metadata,
    *_key(Date, "period_start"),
    *_key(Integer, "run_id"),
    *_key(ID, "item_id", "location_id"),
    *_required(Integer, "horizon"),
    *_required(NUMBER, "p05", "p50", "p95", "mean"),
    **CLUSTERED,
)

# A sample of stock levels, one cover after another for each series. Retention keeps only the lines that ordered.
tracked_levels = Table(
    "restock_tracked_levels",
    metadata,
    *_key(Integer, "run_id"),
    *_key(ID, "item_id", "location_id"),
    *_required(Date, "first_day", "last_day", "scored_until"),
    *_required(NUMBER, "service_level", "order_up_to", "baseline"),
    **CLUSTERED,
)

# Unbroken spells of days on which runs found a series without stock.
empty_spells = Table(
    "restock_empty_spells",
    metadata,
    *_key(Date, "last_day"),
    *_key(ID, "item_id", "location_id"),
    *_required(Date, "first_day"),
    **CLUSTERED,
)

# Figures of a run's inputs and orders, which the next run is held against.
profiles = Table(
    "restock_profiles",
    metadata,
    *_key(Integer, "run_id"),
    *_key(ID, "location_id", "measure"),
    *_required(NUMBER, "value"),
    *_optional(Date, "first_day", "last_day"),
    **CLUSTERED,
)

# The stock of a sample of each location's series, which the next run's stock must follow from.
stock_samples = Table(
    "restock_stock_samples",
    metadata,
    *_key(Integer, "run_id"),
    *_key(ID, "item_id", "location_id"),
    *_required(Date, "read_on"),
    *_required(NUMBER, "on_hand", "on_order", "order_up_to"),
    **CLUSTERED,
)
