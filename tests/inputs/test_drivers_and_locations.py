"""The tables `drivers` and `locations`, and the selling seasons in `items`."""

from datetime import datetime

import pandas as pd
import pytest

import restock
from tests.support.sales import AS_OF, day, history_of, poisson_shop

SALES = [f"'2026-05-{number}', 'a', 2" for number in range(20, 32)]
SEASON = "item_id season_start season_end"
OTHER_TABLES = [
    {"drivers": ("id INTEGER, name TEXT, day TEXT, amount INTEGER", "1, 'Ann', 'Monday', 90")},
    {"locations": ("id INTEGER, aisle TEXT", "1, 'A'")},
    {"locations": ("location_id TEXT, start_date TEXT, landlord TEXT", "'x', 'spring', 'Bo'", "'y', '', 'Cy'")},
]


@pytest.mark.parametrize("tables", OTHER_TABLES)
def test_when_a_table_of_that_name_holds_something_else_then_it_is_passed_over(any_shop, tables):
    any_shop.sales(*SALES)
    (name,) = tables
    assert name not in any_shop.build(tables).read().found
    assert f"the table {name}," in " ".join(any_shop.run("check", "--as-of", "2026-06-01").split())
    assert f"{name}:" not in any_shop.init()
    assert name not in any_shop.read().found


def test_when_such_a_table_cannot_be_read_then_it_is_passed_over(shop):
    shop.sales(*SALES)
    shop.execute("CREATE TABLE staff (name TEXT)", "CREATE VIEW drivers AS SELECT name FROM staff", "DROP TABLE staff")
    assert list(shop.read().found) == ["sales"]


def test_when_such_a_table_is_configured_then_its_faults_are_named(shop):
    shop.sales(*SALES)
    shop.build(OTHER_TABLES[0]).configure(inputs={"drivers": {"table": "drivers"}})
    assert 'no column "date" or "value"' in shop.refusal()


def test_when_a_database_has_our_drivers_then_init_takes_them(shop):
    shop.sales(*SALES)
    shop.table("drivers", "id INTEGER, date DATE, name TEXT, value REAL", "1, '2026-05-20', 'heat', -2.5")
    assert "drivers: table drivers (date, name, value)" in shop.init()
    assert shop.rows("drivers", "name value") == [("heat", -2.5)]


def test_when_sales_have_no_locations_then_a_list_of_locations_is_not_used(shop):
    shop.sales(*SALES)
    shop.table("locations", "location_id TEXT, name TEXT", "'x', 'North'", "'y', 'South'")
    assert shop.read().locations.empty


def test_when_drivers_have_a_column_each_then_wide_reads_them_and_a_blank_is_no_zero(shop):
    shop.sales(*SALES)
    weather = "Date,Temperature,Rain,Note\n2026-05-30,-2.5,0,cold\n2026-05-31,,4,\n"
    assert "give --wide" in " ".join(shop.load("drivers", weather, code=3).split())
    shop.load("drivers", weather, "--wide")
    assert shop.rows("drivers", "name value") == [("Rain", 0), ("Rain", 4), ("Temperature", -2.5)]


def test_when_both_tables_are_imported_then_usual_headers_are_recognised(any_shop):
    any_shop.load("sales", "date,sku,store,qty\n2026-05-30,a,x,1\n")
    any_shop.load("drivers", "Day;Metric;Reading;Store\n30/05/2026;Heat;-2,5;\n31/05/2026;Heat;3;x\n")
    any_shop.load("locations", "Store,Store name,Similar to,Opening date\nx,North,,\ny,South,x,1 Jul 2026\n")
    assert any_shop.rows("drivers", "date value location_id") == [("2026-05-30", -2.5, ""), ("2026-05-31", 3, "x")]
    assert any_shop.rows("locations", "location_id name like") == [("x", "North", ""), ("y", "South", "x")]


@pytest.mark.parametrize(
    ("rows", "message"), [("x,y\ny,x", "is like"), ("x,x", "x is like x"), ("x,y\nx,z", "x is listed more than once")]
)
def test_when_locations_contradict_each_other_then_they_are_refused(shop, rows, message):
    assert message in shop.load("locations", f"location_id,like\n{rows}\n", code=3)


@pytest.mark.parametrize(
    "ends",
    [
        "10-01,01-31",
        "1 Oct,31 January",
        "Oct-01,Jan-31",
        "01-Oct,31-Jan",
        "October 1st,Jan 31",
        "10/01,1/31",
        "1/10,31/1",
        "1.10.,31.01",
        "2025-10-01,2026-01-31 00:00:00",
        "01/10/2025,31/01/2026",
        "Oct,January",
        "10,1",
    ],
)
def test_when_a_season_is_spelt_in_any_usual_way_then_it_is_read(shop, ends):
    shop.sales(*SALES)
    assert "Seasons: 1 Oct to 31 Jan." in shop.load("items", f"SKU,Season from,Season to\na,{ends}\nb,,\n")
    shop.configure(inputs={"items": {"date_order": "dmy"}})
    assert shop.rows("items", SEASON) == [("a", "10-01", "01-31"), ("b", "", "")]


def test_when_a_workbook_holds_a_season_as_dates_then_their_years_are_dropped(shop):
    shop.sales(*SALES)
    items = {"sku": ["a", "b"], "season_start": [datetime(2026, 10, 1), "03-01"], "season_end": ["Feb", "04-30"]}
    pd.DataFrame(items).to_excel(shop.folder / "items.xlsx", index=False)
    shop.load("items", None, name="items.xlsx")
    assert shop.rows("items", SEASON) == [("a", "10-01", "02-29"), ("b", "03-01", "04-30")]


@pytest.mark.parametrize(
    ("ends", "message"),
    [
        ("03/10,04/11", "'03/10' may have the day or the month first"),
        ("10-01,", "a has season_start 10-01 and no season_end"),
        (",10-01", "a has season_end 10-01 and no season_start"),
        ("01-10,31-10", "season_end is '31-10'"),
        ("autumn,02-30", "season_start is 'autumn'"),
    ],
)
def test_when_a_season_is_unclear_then_it_is_refused(shop, ends, message):
    assert message in " ".join(shop.load("items", f"sku,season_start,season_end\na,{ends}\n", code=3).split())


def test_when_items_were_imported_before_they_had_seasons_then_the_table_gains_the_columns(shop):
    shop.sales(*SALES)
    shop.table("items", "item_id TEXT, location_id TEXT, CONSTRAINT restock_import_items CHECK (1 = 1)", "'a', ''")
    shop.load("items", "sku,like,season_start,season_end\na,b,10-01,01-31\n")
    assert shop.rows("items", f"{SEASON} like") == [("a", "10-01", "01-31", "b")]


def test_when_driver_names_differ_in_case_or_outer_spaces_then_they_are_one_driver():
    drivers = pd.DataFrame(
        {"date": [day(-3), day(-2), day(-1)], "name": ["Heat", " heat", "HEAT "], "value": [1, 2, 3]}
    )
    history = history_of(poisson_shop(2, 30), drivers=drivers)
    (readings,) = history.readings
    assert list(readings.values()[0, history.calendar.now - 3 : history.calendar.now]) == [1, 2, 3]


@pytest.mark.parametrize("table", ["drivers", "locations"])
def test_when_the_api_is_given_either_table_then_it_is_checked(table):
    with pytest.raises(restock.InputError, match=f"{table}: no column"):
        restock.forecast(poisson_shop(2, 30), as_of=AS_OF, **{table: pd.DataFrame({"colour": ["red"]})})


def test_when_a_chain_is_imported_from_sheets_then_its_usual_headers_are_understood(shop):
    shop.load("sales", "date,sku,store,qty\n2026-05-30,latte,north,3")
    shop.load("locations", "Store;Supplied by;Lead time;Order days\nDC;;;\nnorth;DC;2 working days;Mon, Thu")
    shop.load("components", "Recipe;Ingredient;Qty\nlatte;milk;0,25")
    assert shop.rows("locations", "location_id supplied_from order_days")[1] == ("north", "DC", "mon,thu")
    assert shop.read().locations.lead_time_working_days.max() == 2
    assert shop.rows("components", "item_id component_id quantity") == [("latte", "milk", 0.25)]
    assert "DC supplies 1 series at north" in shop.run("check", "--as-of", "2026-05-31")
