"""The columns of `restock_recommendations`: each one's name, its type, and where a decision has its values."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from sqlalchemy import Date

from restock.results.columns import ID, NUMBER, WORD, LongText

if TYPE_CHECKING:  # `restock status` reads the schema, and must not wait for NumPy
    from restock.planning.decision import Decision

COLUMNS: dict[str, tuple[Any, Callable[["Decision"], Any]]] = {
    "item_id": (ID, lambda d: d.terms.labels.item_id),
    "location_id": (ID, lambda d: d.terms.labels.location_id),
    "item_name": (LongText, lambda d: d.terms.labels.item_name),
    "category": (LongText, lambda d: d.terms.labels.category),
    "supplier_id": (ID, lambda d: d.terms.labels.supplier_id),
    "supplier_name": (LongText, lambda d: d.terms.labels.supplier_name),
    "status": (WORD, lambda d: d.status),
    "order_quantity": (NUMBER, lambda d: d.quantity),
    "order_value": (NUMBER, lambda d: d.value),
    "order_date": (Date, lambda d: d.date(d.order_day)),
    "arrival_date": (Date, lambda d: d.date(d.arrival)),
    "reason": (LongText, lambda d: d.reasons()),
    "objective": (WORD, lambda d: d.terms.objective.names),
    "shortage": (WORD, lambda d: ["backordered" if flag else "lost" for flag in d.terms.objective.backordered]),
    "service_level": (NUMBER, lambda d: d.requirements.levels.service_level),
    "lead_time_days": (NUMBER, lambda d: d.terms.timing.lead_time),
    "cover_days": (NUMBER, lambda d: d.terms.timing.cover),
    "unit_cost": (NUMBER, lambda d: d.terms.objective.unit_cost),
    "pack_size": (NUMBER, lambda d: d.terms.supply.pack_size),
    "min_order_quantity": (NUMBER, lambda d: d.terms.supply.min_order_quantity),
    "demand_p05": (NUMBER, lambda d: d.requirements.levels.demand_p05),
    "demand_p50": (NUMBER, lambda d: d.requirements.levels.demand_p50),
    "demand_p95": (NUMBER, lambda d: d.requirements.levels.demand_p95),
    "demand_mean": (NUMBER, lambda d: d.requirements.levels.demand_mean),
    "safety_stock": (NUMBER, lambda d: d.requirements.levels.safety_stock),
    "reorder_point": (NUMBER, lambda d: d.requirements.levels.reorder_point),
    "order_up_to": (NUMBER, lambda d: d.requirements.levels.order_up_to),
    "on_hand": (NUMBER, lambda d: d.stock.on_hand),
    "reserved": (NUMBER, lambda d: d.stock.reserved),
    "on_order": (NUMBER, lambda d: d.stock.on_order),
    "on_order_in_cover": (NUMBER, lambda d: (d.stock.on_order - d.due_later).round(6)),
    "stock_at_arrival": (NUMBER, lambda d: d.requirements.projection.stock_at_arrival.round(3) + 0.0),
    "for_demand": (NUMBER, lambda d: d.requirements.sizes.for_demand),
    "need": (NUMBER, lambda d: d.requirements.sizes.need),
    "days_of_stock": (NUMBER, lambda d: d.days_of_stock),
    "stockout_risk": (NUMBER, lambda d: d.stockout_risk.round(4)),
    "risk_before_arrival": (NUMBER, lambda d: d.requirements.projection.risk_before_arrival.round(4)),
    "expected_shortage": (NUMBER, lambda d: d.requirements.projection.expected_shortage.round(3)),
    "money_at_risk": (NUMBER, lambda d: d.money_at_risk),
    "unavailable": (NUMBER, lambda d: d.stock.unavailable),
    "expiring": (NUMBER, lambda d: d.requirements.projection.expiring.round(3) + 0.0),
    "held_quantity": (NUMBER, lambda d: d.held_quantity),
    "last_order_date": (Date, lambda d: d.date(d.terms.timing.last_order)),
    "fill_rate": (NUMBER, lambda d: d.terms.objective.fill_rate),
    "limited_by": (WORD, lambda d: d.limited_by),
    "before_limits": (NUMBER, lambda d: d.wish),
    "expected_lost": (NUMBER, lambda d: d.expected_lost.round(3)),
    "expected_lost_value": (NUMBER, lambda d: d.expected_lost_value),
    "stock_value": (NUMBER, lambda d: d.stock_value),
    "excess_value": (NUMBER, lambda d: d.excess_value),
    "source_location_id": (ID, lambda d: d.terms.route.source_location_id),
    "steps": (LongText, lambda d: d.steps()),
    "projected_stock": (LongText, lambda d: d.projected_stock()),
    "factors": (LongText, lambda d: d.factors()),
}
