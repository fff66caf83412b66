"""Stock that cannot be sold, held orders, and the figures that the next run is held against."""

from sqlalchemy import DOUBLE_PRECISION, Boolean, Column, Date, Integer, String

from restock.results.alterations import Alterations
from restock.results.columns import CLUSTERED, TABLE_OPTIONS, Exact, LongText


def upgrade(alter: Alterations) -> None:
    alter.add_columns(
        "restock_recommendations",
        Column("unavailable", DOUBLE_PRECISION),
        Column("expiring", DOUBLE_PRECISION),
        Column("held_quantity", DOUBLE_PRECISION),
        Column("last_order_date", Date),
        Column("fill_rate", DOUBLE_PRECISION),
        Column("limited_by", String(64)),
        Column("before_limits", DOUBLE_PRECISION),
        Column("expected_lost", DOUBLE_PRECISION),
        Column("expected_lost_value", DOUBLE_PRECISION),
        Column("stock_value", DOUBLE_PRECISION),
        Column("excess_value", DOUBLE_PRECISION),
        Column("source_location_id", Exact(190)),
        Column("steps", LongText),
        Column("projected_stock", LongText),
        Column("factors", LongText),
    )
    alter.show_current("recommendations")
    alter.create_table(
        "restock_purchase_orders",
        Column("run_id", Integer, primary_key=True),
        Column("supplier_id", Exact(190), primary_key=True),
        Column("location_id", Exact(190), primary_key=True),
        Column("order_date", Date, primary_key=True),
        Column("supplier_name", LongText),
        Column("status", String(64), nullable=False),
        Column("lines", Integer, nullable=False),
        Column("uncosted_lines", Integer, nullable=False),
        Column("value", DOUBLE_PRECISION),
        Column("min_order_value", DOUBLE_PRECISION),
        Column("volume", DOUBLE_PRECISION),
        Column("max_order_volume", DOUBLE_PRECISION),
        Column("weight", DOUBLE_PRECISION),
        Column("max_order_weight", DOUBLE_PRECISION),
        Column("limited_by", String(64), nullable=False),
        Column("measured_lead_time_days", DOUBLE_PRECISION),
        Column("days_late", DOUBLE_PRECISION),
        **TABLE_OPTIONS,
    )
    alter.show_current("purchase_orders")
    _add_plan(alter)
    _add_groups(alter)
    _add_outcomes(alter)
    alter.create_table(
        "restock_profiles",
        Column("run_id", Integer, primary_key=True),
        Column("location_id", Exact(190), primary_key=True),
        Column("measure", Exact(190), primary_key=True),
        Column("value", DOUBLE_PRECISION, nullable=False),
        Column("first_day", Date),
        Column("last_day", Date),
        **CLUSTERED,
    )
    alter.create_table(
        "restock_stock_samples",
        Column("run_id", Integer, primary_key=True),
        Column("item_id", Exact(190), primary_key=True),
        Column("location_id", Exact(190), primary_key=True),
        Column("read_on", Date, nullable=False),
        Column("on_hand", DOUBLE_PRECISION, nullable=False),
        Column("on_order", DOUBLE_PRECISION, nullable=False),
        Column("order_up_to", DOUBLE_PRECISION, nullable=False),
        **CLUSTERED,
    )
    alter.create_table(
        "restock_tracked_levels",
        Column("run_id", Integer, primary_key=True),
        Column("item_id", Exact(190), primary_key=True),
        Column("location_id", Exact(190), primary_key=True),
        Column("first_day", Date, nullable=False),
        Column("last_day", Date, nullable=False),
        Column("scored_until", Date, nullable=False),
        Column("service_level", DOUBLE_PRECISION, nullable=False),
        Column("order_up_to", DOUBLE_PRECISION, nullable=False),
        Column("baseline", DOUBLE_PRECISION, nullable=False),
        **CLUSTERED,
    )


def _add_plan(alter: Alterations) -> None:
    alter.create_table(
        "restock_plan",
        Column("run_id", Integer, primary_key=True),
        Column("item_id", Exact(190), primary_key=True),
        Column("location_id", Exact(190), primary_key=True),
        Column("order_date", Date, primary_key=True),
        Column("supplier_id", Exact(190), nullable=False),
        Column("source_location_id", Exact(190), nullable=False),
        Column("arrival_date", Date, nullable=False),
        Column("payment_date", Date, nullable=False),
        Column("quantity", DOUBLE_PRECISION, nullable=False),
        Column("value", DOUBLE_PRECISION),
        **CLUSTERED,
    )
    alter.show_current("plan")
    alter.create_table(
        "restock_plan_months",
        Column("run_id", Integer, primary_key=True),
        Column("supplier_id", Exact(190), primary_key=True),
        Column("location_id", Exact(190), primary_key=True),
        Column("month", Date, primary_key=True),
        Column("supplier_name", LongText),
        Column("purchases", DOUBLE_PRECISION, nullable=False),
        Column("payments", DOUBLE_PRECISION, nullable=False),
        Column("open_order_payments", DOUBLE_PRECISION, nullable=False),
        Column("stock_value", DOUBLE_PRECISION),
        **TABLE_OPTIONS,
    )
    alter.show_current("plan_months")


def _add_groups(alter: Alterations) -> None:
    alter.create_table(
        "restock_group_forecasts",
        Column("run_id", Integer, primary_key=True),
        Column("level", String(64), primary_key=True),
        Column("group_id", Exact(190), primary_key=True),
        *(Column(name, String(64), primary_key=True) for name in ("measure", "span")),
        Column("horizon", Integer, primary_key=True),
        *(Column(name, Date, nullable=False) for name in ("period_start", "period_end")),
        *(Column(name, DOUBLE_PRECISION, nullable=False) for name in ("p05", "p50", "p95", "mean", "sold")),
        **CLUSTERED,
    )
    alter.show_current("group_forecasts")


def _add_outcomes(alter: Alterations) -> None:
    alter.create_table(
        "restock_outcomes",
        Column("period_start", Date, primary_key=True),
        Column("item_id", Exact(190), primary_key=True),
        Column("location_id", Exact(190), primary_key=True),
        *(Column(name, Date, nullable=False) for name in ("period_end", "issued_on")),
        *(Column(name, DOUBLE_PRECISION, nullable=False) for name in ("p05", "p50", "p95", "mean", "sold")),
        Column("in_stock", Boolean, nullable=False),
        Column("lost", DOUBLE_PRECISION, nullable=False),
        Column("price", DOUBLE_PRECISION),
        Column("lost_value", DOUBLE_PRECISION),
        **CLUSTERED,
    )
    alter.create_table(
        "restock_outcome_periods",
        Column("period_start", Date, primary_key=True),
        Column("period_end", Date, nullable=False),
        Column("checksums", LongText, nullable=False),
        **TABLE_OPTIONS,
    )
    alter.create_table(
        "restock_pending_forecasts",
        Column("item_id", Exact(190), primary_key=True),
        Column("location_id", Exact(190), primary_key=True),
        *(Column(name, Date, nullable=False) for name in ("period_start", "period_end", "issued_on")),
        *(Column(name, DOUBLE_PRECISION, nullable=False) for name in ("p05", "p50", "p95", "mean")),
        **CLUSTERED,
    )
