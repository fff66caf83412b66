"""A bad value in any column changes little, or is held or refused by name. Each is given an item of its own."""

from dataclasses import dataclass
from functools import cache, cached_property

import pandas as pd
import pytest

from restock.core.errors import InputError
from restock.core.keys import KEYS
from restock.core.tables import TABLES
from restock.planning.purchases import limit_alerts
from restock.sources.conversion import Converter
from restock.sources.rules import tidy
from tests.support.trading import FIRST, Trader, plain_tables

TODAY, ITEMS, A_NIGHT = pd.Timestamp(FIRST), 120, 40
BARCODE, COVER = 36000291452, 16


def years(count):
    return lambda day: day + pd.DateOffset(years=count)


NUMBERS = {
    "barcode": lambda _: BARCODE,
    "short barcode": lambda _: 96385074,
    "grams": lambda sound: sound * 1000,
    "x100": lambda sound: sound * 100,
    "sign": lambda sound: -sound,
}
DATES = {
    "last year": years(-1),
    "next year": years(1),
    "1970": years(-54),
    "2042": years(18),
    "barcode": lambda _: "36000291452",
}
WORDS = {"barcode": lambda sound: f"{BARCODE}{str(sound)[-3:]}"}
BAD = dict.fromkeys(["id", "text", "choice", "weekdays", "month_day", "flag"], WORDS) | {
    "number": NUMBERS,
    "date": DATES,
    "moment": DATES,
}
# Only a column with a history can tell these from the truth: a review period of 70 days is as good as one of 7.
SMALL_SLIPS = {"x10": lambda sound: sound * 10, "/10": lambda sound: sound / 10, "/100": lambda sound: sound / 100}
WITH_A_HISTORY = {("sales", "quantity"), ("prices", "price")}
# Figures that real shops have, which are taken as given. Each is overstock, or under two years' sales.
BELIEVED = {
    "items.pack_size: x100",
    "items.pack_size: grams",
    "items.min_order_quantity: x100",
    "inventory.on_hand: x100",
    "inventory.on_hand: grams",
    "inventory.reserved: x100",
    "inventory.reserved: grams",
    "inventory.unavailable: x100",
    "inventory.on_order: x100",
    "inventory.on_order: grams",
    "open_orders.quantity: x100",
    "receipts.quantity: x100",  # a delivery since the reading is part of on_hand
    "receipts.quantity: grams",
    "overrides.min_stock: x100",
    "overrides.min_stock: grams",
}
# Minimums that real suppliers have. The order may be put off, with a warning that names the supplier.
PUT_OFF = {"suppliers.min_order_value: x100", "suppliers.min_order_value: grams"}
ORDINARY = {"number": 5.0, "date": TODAY, "moment": TODAY}  # where the sound shop has no value


def day(offset):
    return TODAY + pd.Timedelta(days=offset)


@cache
def sound_tables():
    """A row for each item in each table, and in sales as its last rows."""
    tables = plain_tables(ITEMS, ["north"])
    ids, sales = tables["items"].item_id, tables["sales"].query("date < @TODAY")
    each = pd.DataFrame({"item_id": ids})
    terms = {"supplier_id": "for-" + ids, "pack_size": 6.0, "min_order_quantity": 12.0, "lead_time_sd_days": 1.0}
    terms |= {"service_level": 0.95, "shelf_life_days": 90.0, "start_date": day(-99), "category": "all"}
    stock = tables["inventory"]
    return {
        "sales": pd.concat([sales, each.assign(location_id="north", date=day(-2), quantity=2.0)]),
        "items": tables["items"].assign(**terms),
        "suppliers": pd.DataFrame({"supplier_id": "for-" + ids, "lead_time_days": 9.0, "review_days": 7.0}),
        "inventory": stock.assign(reserved=1.0, unavailable=1.0, date=day(-1), expiry_date=day(60)),
        "open_orders": tables["open_orders"].assign(quantity=(stock.on_hand / 4).round(), order_date=day(-2)),
        "stockouts": each.assign(date=day(-30)),
        "prices": pd.concat([each.assign(date=day(-99), price=3.0), each.assign(date=day(-1), price=3.1)]),
        "promotions": each.assign(start_date=day(-50), end_date=day(-48), name="leaflet"),
        "events": pd.DataFrame({"date": day(-40), "name": ["fair"] * ITEMS, "closed": False}),
        "overrides": each.assign(
            start_date=day(0), end_date=day(20), demand_factor=1.1, min_stock=2.0, max_stock=900.0
        ),
    }


def bad_values(table, column):
    return BAD.get(TABLES[table].columns[column].kind, {}) | (SMALL_SLIPS if (table, column) in WITH_A_HISTORY else {})


@dataclass(frozen=True)
class Slip:
    table: str
    column: str
    name: str

    def __str__(self):
        return f"{self.table}.{self.column}: {self.name}"

    def row(self, item):
        rows, columns = sound_tables().get(self.table), TABLES[self.table].columns
        required = {name: ORDINARY.get(each.kind, f"item-{item:03}") for name, each in columns.items() if each.required}
        if self.table == "components":  # of a kit that has yet to sell
            required |= {"item_id": f"kit-{item:03}"}
        row = required if rows is None else rows.iloc[item - ITEMS].to_dict()
        kind = columns[self.column].kind
        return row | {
            self.column: bad_values(self.table, self.column)[self.name](row.get(self.column, ORDINARY.get(kind)))
        }

    @cached_property
    def refusal(self):
        try:
            tidy(self.table, Converter(self.table).convert(pd.DataFrame([self.row(0)])), FIRST)
        except InputError as error:
            return str(error)
        return None


SLIPS = [
    Slip(table, name, bad) for table in TABLES for name in TABLES[table].columns for bad in bad_values(table, name)
]
NIGHTS = -(-len(SLIPS) // A_NIGHT)


def with_slips(slips):
    """`slips` by item."""
    tables = dict(sound_tables())
    for name in {slip.table for slip in slips.values()}:
        own = {item: slip.row(item) for item, slip in slips.items() if slip.table == name}
        if name in tables:
            tables[name] = tables[name].reset_index(drop=True).drop([len(tables[name]) + item - ITEMS for item in own])
        tables[name] = pd.concat([tables.get(name), pd.DataFrame(own.values())], ignore_index=True)
    return tables


def outcomes(slips):
    """Each night's slips with its result. A night that is refused is halved, until a slip is alone."""
    try:
        yield slips, Trader(with_slips(slips)).first
    except InputError as error:
        items = list(slips)
        if len(items) == 1:
            assert slips[items[0]].column in str(error)
            return
        for half in (items[::2], items[1::2]):
            yield from outcomes({item: slips[item] for item in half})


@cache
def sound_lines():
    return Trader(sound_tables()).first.lines()


def wrong_lines(slips, night):
    lines = sound_lines().merge(night.lines(), how="left", on=KEYS, suffixes=("_before", ""))
    lines["slip"] = [str(slips.get(item, "")) for item in lines.index]
    warnings = " ".join(alert.message for alert in limit_alerts(night.decision) if alert.severity == "warning")
    is_named = lines.item_id.map(lambda item: f"The order to for-{item} is put off" in warnings)
    is_near = (lines.quantity - lines.quantity_before).abs() <= lines.level_before / 4 + 6
    is_stopped = lines.status.isin(["held", "no_inventory"]) & (lines.slip != "")
    is_believed = lines.slip.isin(BELIEVED) & (lines.quantity <= lines.most_sold_before * 730 / COVER)
    is_put_off = lines.slip.isin(PUT_OFF) & (lines.status == "wait") & is_named
    return lines[~is_near & ~is_stopped & ~is_believed & ~is_put_off]


def test_when_a_table_has_a_column_then_bad_values_are_listed_for_it():
    listed = {(slip.table, slip.column) for slip in SLIPS}
    assert listed == {(table, column) for table in TABLES for column in TABLES[table].columns}
    assert set(map(str, SLIPS)) >= BELIEVED | PUT_OFF


def test_when_a_bad_value_is_refused_then_its_table_and_column_are_named():
    refused = [slip for slip in SLIPS if slip.refusal]
    assert refused
    assert [slip.refusal for slip in refused if slip.table not in slip.refusal or slip.column not in slip.refusal] == []


@pytest.mark.parametrize("number", range(NIGHTS))
def test_when_bad_values_are_read_then_each_changes_little_or_stops_its_own_line(number):
    sound, read = sound_lines(), [slip for slip in SLIPS[number::NIGHTS] if not slip.refusal]
    for slips, night in outcomes({2 * place: slip for place, slip in enumerate(read)}):
        wrong = wrong_lines(slips, night)
        # The other slips nudge the shared forecast, which can tip a line that is barely urgent. It is tried alone.
        is_tipped = wrong.status.isin(["urgent", "wait"]) & wrong.status_before.isin(["urgent", "wait"])
        is_tipped &= wrong.status != wrong.status_before
        is_tipped &= (wrong.slip != "") | ((wrong.level / wrong.level_before - 1).abs() < 0.02)
        slipped = wrong.index[is_tipped & (wrong.slip != "")]
        alone = [wrong_lines(*each) for item in slipped for each in outcomes({item: slips[item]})]
        wrong = pd.concat([wrong[~is_tipped], *alone])
        assert wrong[["slip", "item_id", "quantity_before", "quantity"]].to_numpy().tolist() == []
        # A mistyped id makes a series that cannot be told from a new one. It gets little, or is named as new.
        named = {alert.item_id for alert in night.alerts if alert.kind == "never_sold"}
        made_up = night.lines().merge(sound[KEYS], how="left_anti")
        assert set(made_up.item_id[made_up.quantity > sound.level.median() / 2]) <= named
