"""The input tables: their columns, what each may hold, and the headers that people give them."""

import math
from dataclasses import dataclass, replace
from typing import Literal

from restock.core.limits import MAX_DAYS_AHEAD

LARGEST = 1e12  # past this, a quantity is a barcode in the wrong column
MOST_IN_A_KIT = 1e6
LARGEST_SLIP = 1e15  # above any barcode, and a few of them added up


@dataclass(frozen=True)
class Column:
    kind: Literal["id", "text", "choice", "weekdays", "month_day", "number", "date", "moment", "flag"]
    headers: str = ""  # other names for it, the likeliest first
    # A column that is not optional must exist. A row with a blank in it is skipped, or refuses the table.
    blank: Literal["optional", "skip", "refuse"] = "optional"
    low: float = -LARGEST
    high: float = LARGEST
    choices: tuple[str, ...] = ()
    is_expiry: bool = False  # a month stands for its last day, and there are words for never
    negative_is_zero: bool = False  # systems subtract what was delivered, and go below zero when more came

    @property
    def required(self) -> bool:
        return self.blank != "optional"


@dataclass(frozen=True)
class Table:
    columns: dict[str, Column]
    names: str = ""  # what a database may call it
    large: bool = False  # its text is held as categories
    # Shops have other tables of this name. One that is not configured must have one of these, or only our columns.
    signs: tuple[str, ...] = ()


def _amount(headers: str = "", high: float = LARGEST) -> Column:
    return Column("number", headers, low=0, high=high)


def _balance(headers: str) -> Column:
    return Column("number", headers, negative_is_zero=True)


ITEM = Column(
    "id",
    "sku, lineitem sku, variant sku, item sku, product sku, sku id, sku code, sku number, sku nr, sku no, "
    "plu, plu code, item code, product code, stock code, product id, "
    "item number, item no, part number, part no, article number, article no, material number, variant id, "
    "item, product, article, part, material, particulars, code, barcode, ean, upc",
    blank="skip",
)
LOCATION = Column(
    "id",
    "location, location code, store id, store code, store number, store no, store, warehouse id, warehouse code, "
    "warehouse, branch id, branch, shop id, shop, site id, site, outlet, depot, plant, location name, store name",
)
SUPPLIER = Column("id", "supplier code, vendor id, vendor code, supplier, vendor, supplier name, vendor name")
DAY = Column("date", "day, business date", blank="refuse")
START = Column("date", "start, starts, starts at, from, from date, valid from, begin date")
END = Column("date", "end, ends, ends at, to, to date, until, valid to, valid until")
LEAD_TIME = _amount("lead time, lead days, lead time in days, delivery days, lead time working days", MAX_DAYS_AHEAD)
WORKING_LEAD_TIME = _amount(high=MAX_DAYS_AHEAD * 5 // 7)
REVIEW = Column("number", "review period days, review period, order cycle days", low=1, high=MAX_DAYS_AHEAD)
PRICE = _amount(
    "unit price, selling price, sell price, sale price, sales price, retail price, list price, variant price"
)
ORDER = Column(
    "id",
    "po number, po no, po id, po, purchase order, purchase order id, purchase order number, "
    "purchase order no, order number, order no, order ref, order reference",
)
ORDER_DAYS = Column("weekdays", "order day, ordering days")
SOURCE = Column(
    "id", "supplied by, replenished from, source location, source warehouse, supplying warehouse, parent location"
)
ORDER_DATE = Column("date", "po date, ordered on, ordered at, date ordered, placed on, placed at")

TABLES = {
    "sales": Table(
        {
            "date": Column(
                "date",
                "order date, ordered at, sale date, sales date, date sold, sold at, invoice date, transaction date, "
                "business date, day, week start, week starting, week commencing, week ending, week, "
                "month, period, date time, timestamp, "
                "placed at, created at",
                blank="skip",
            ),
            "item_id": ITEM,
            "location_id": LOCATION,
            "quantity": Column(
                "number",
                "qty, lineitem quantity, net quantity, quantity sold, qty sold, units sold, net items sold, "
                "sales quantity, sales qty, quantity ordered, qty ordered, order quantity, order qty, units, "
                "sold, demand, product quantity, item quantity",
                blank="skip",
            ),
        },
        "order lines, order details, order items, sales lines, invoice lines, line items, transactions, orders",
        large=True,
    ),
    "items": Table(
        {
            "item_id": ITEM,
            "location_id": LOCATION,
            "name": Column("text", "item name, product name, lineitem name, title, description, product, item"),
            "category": Column("text", "category name, product category, product type, category id, department"),
            "supplier_id": SUPPLIER,
            "unit_cost": _amount("cost, cost price, cost per item, cost per unit, purchase price, standard cost"),
            "price": PRICE,
            "lead_time_days": LEAD_TIME,
            "lead_time_working_days": WORKING_LEAD_TIME,
            "lead_time_sd_days": _amount("lead time sd", MAX_DAYS_AHEAD),
            "review_days": REVIEW,
            "service_level": Column("number", "target service level", low=0.5, high=0.999),
            "shortage": Column("choice", choices=("lost", "backordered")),
            "holding_cost": _amount(),
            "shortage_cost": _amount("stockout cost"),
            "pack_size": Column(
                "number",
                "case size, case pack, case qty, pack qty, units per case, units per pack, order multiple",
                low=math.ulp(0),
            ),
            "transfer_pack_size": Column("number", "transfer pack, store pack, inner pack", low=math.ulp(0)),
            "supplied_from": replace(SOURCE, headers=SOURCE.headers.removeprefix("supplied by, ")),
            "min_order_quantity": _amount("moq, minimum order quantity, min order qty, minimum order qty, min order"),
            "volume": _amount("unit volume, cube, cbm"),
            "weight": _amount("unit weight, gross weight, weight kg"),
            "shelf_life_days": Column("number", "shelf life", low=1),
            "start_date": Column("date", "launch date"),
            "replaces": Column("id", "predecessor"),
            "like": Column(
                "id", "like item, like sku, like product, similar to, similar item, model item, reference item"
            ),
            "season_start": Column(
                "month_day", "season from, season starts, season begins, season start date, start of season"
            ),
            "season_end": Column("month_day", "season to, season until, season ends, season end date, end of season"),
            "discontinued": Column("flag", "is discontinued"),
            "current_min": _amount("reorder level, reorder point, min"),
            "current_max": _amount("order up to level, max"),
            "preferred": Column("flag", "is preferred, preferred supplier flag, primary, is primary, is default"),
        },
        "products, articles, skus, parts, product variants",
    ),
    "inventory": Table(
        {
            "item_id": ITEM,
            "location_id": LOCATION,
            "on_hand": Column(
                "number",
                "quantity on hand, qty on hand, on hand quantity, on hand qty, stock on hand, units in stock, "
                "quantity in stock, qty in stock, in stock, stock level, stock quantity, stock qty, "
                "current stock, closing stock, stock, variant inventory qty, inventory quantity, inventory, "
                "quantity, qty, counted, qty in bin, bin qty, total on hand, total stock",
                blank="skip",
            ),
            "reserved": _balance(
                "quantity reserved, qty reserved, reserved quantity, reserved qty, allocated, committed"
            ),
            "on_order": _balance("units on order, quantity on order, qty on order, on order qty, incoming"),
            "date": Column("moment", "snapshot date, stock date, as of, as of date, read at"),
            "at_opening": Column("flag"),
            "unavailable": _amount(
                "unavailable quantity, unavailable qty, quantity unavailable, qty unavailable, unsellable, "
                "unsellable quantity, damaged, damaged quantity, damaged qty, quantity damaged, qty damaged, "
                "quarantined, quarantine, quarantine qty, quarantined qty, blocked stock, blocked qty, qty on hold"
            ),
            "lot_id": Column(
                "id", "lot, lot number, lot no, lot code, batch, batch id, batch number, batch no, batch code"
            ),
            "expiry_date": Column(
                "date",
                "expiry, expiration date, expiration, expires, expires at, expires on, exp date, use by, use by date, "
                "sell by, sell by date, best before, best before date, best by, bbd",
                is_expiry=True,
            ),
        },
        "stock, stock levels, inventory levels, stock on hand, product inventory, product stock, inventories",
    ),
    "open_orders": Table(
        {
            "item_id": ITEM,
            "location_id": LOCATION,
            "quantity": replace(
                _amount(
                    "open quantity, open qty, outstanding quantity, outstanding, remaining quantity, remaining, "
                    "qty outstanding, quantity outstanding, outstanding qty, qty remaining, remaining qty, "
                    "quantity, qty, on order, quantity ordered, qty ordered, order quantity, order qty, "
                    "ordered, units"
                ),
                blank="refuse",
            ),
            "due_date": Column(
                "date", "due, due at, expected date, expected at, expected, delivery date, arrival date, eta"
            ),
            "order_id": ORDER,
            "order_date": ORDER_DATE,
            "source_location_id": Column("id", "source location, from location, from warehouse, shipped from"),
        },
        "open purchase orders",
    ),
    "receipts": Table(
        {
            "date": replace(DAY, headers="received on, received at, date received, receipt date, delivery date, day"),
            "item_id": ITEM,
            "location_id": LOCATION,
            "quantity": Column(
                "number",
                "quantity received, qty received, received quantity, received qty, received, delivered, qty, units",
                blank="skip",
            ),
            "order_id": ORDER,
            "order_date": ORDER_DATE,
        },
        "goods received, goods receipts",
        signs=("order_date",),
    ),
    "stockouts": Table({"date": DAY, "item_id": ITEM, "location_id": LOCATION}, "out of stock", large=True),
    "prices": Table(
        {
            "date": replace(DAY, headers="effective date, valid from, start date, from, day"),
            "item_id": ITEM,
            "location_id": LOCATION,
            "price": replace(PRICE, blank="skip"),
        },
        "price history",
        large=True,
    ),
    "promotions": Table(
        {
            "start_date": replace(START, blank="refuse"),
            "end_date": replace(END, blank="refuse"),
            "item_id": ITEM,
            "location_id": LOCATION,
            "name": Column("text", "promotion, promotion name, campaign, description"),
        },
        "promos",
        large=True,
    ),
    "events": Table(
        {
            "date": replace(DAY, headers="event date, day"),
            "name": Column("text", "event, event name, holiday, description", blank="refuse"),
            "location_id": LOCATION,
            "closed": Column("flag", "is closed, shut"),
        }
    ),
    "drivers": Table(
        {
            "date": DAY,
            "name": Column("text", "driver, driver name, variable, measure, metric, indicator, factor", blank="refuse"),
            "value": Column("number", "driver value, reading, amount", blank="skip"),
            "item_id": replace(ITEM, blank="optional"),
            "location_id": LOCATION,
        },
        large=True,
        signs=("value",),
    ),
    "locations": Table(
        {
            "location_id": replace(LOCATION, blank="skip"),
            "name": Column("text", "location name, store name"),
            "like": Column("id", "like location, like store, similar to, similar store, model store, sister store"),
            "start_date": Column("date", "opening date, open date, date opened, opened, opens, opens on, opening"),
            "supplied_from": SOURCE,
            "lead_time_days": replace(LEAD_TIME, headers="lead time, lead days, transfer days, transit days"),
            "lead_time_working_days": WORKING_LEAD_TIME,
            "review_days": REVIEW,
            "order_days": ORDER_DAYS,
        },
        signs=("like", "supplied_from"),
    ),
    "components": Table(
        {
            "item_id": replace(
                ITEM,
                headers="kit, kit id, kit sku, bundle, bundle id, bundle sku, parent, parent id, parent sku, "
                f"parent item, assembly, recipe, dish, menu item, {ITEM.headers}",
                blank="refuse",
            ),
            "component_id": Column(
                "id",
                "component, component sku, component code, component item, child, child id, child sku, child item, "
                "ingredient, ingredient id, part, part id, part number, part sku, sku, item",
                blank="refuse",
            ),
            "quantity": Column(
                "number",
                "qty, quantity per, qty per, quantity per kit, component quantity, component qty, amount, units",
                blank="refuse",
                low=1 / MOST_IN_A_KIT,
                high=MOST_IN_A_KIT,
            ),
            "location_id": LOCATION,
        },
        signs=("component_id",),
    ),
    "suppliers": Table(
        {
            "supplier_id": replace(SUPPLIER, blank="skip"),
            "location_id": LOCATION,
            "name": Column("text", "supplier name, vendor name, company name, company"),
            "lead_time_days": LEAD_TIME,
            "lead_time_working_days": WORKING_LEAD_TIME,
            "review_days": REVIEW,
            "order_days": ORDER_DAYS,
            "min_order_value": _amount("minimum order value, mov, minimum order, min order, minimum spend"),
            "max_order_volume": _amount("maximum order volume, max volume"),
            "max_order_weight": _amount("maximum order weight, max weight, payload"),
            "last_order_date": Column("date", "last order, last ordered, last ordered on"),
            "payment_days": _amount("days to pay, credit days, payment terms days", MAX_DAYS_AHEAD),
        },
        "vendors",
    ),
    "overrides": Table(
        {
            "item_id": replace(ITEM, blank="optional"),
            "category": Column("text", "category name, product category"),
            "supplier_id": SUPPLIER,
            "location_id": LOCATION,
            "start_date": START,
            "end_date": END,
            "reason": Column("text", "note, comment"),
            "demand_factor": _amount("factor", 100),
            "min_stock": _amount("minimum stock, min"),
            "max_stock": _amount("maximum stock, max"),
        }
    ),
}
