import re

import openpyxl
import pytest

from tests.report.grocer import (
    FORMULA,
    LOCATIONS,
    MARKUP,
    SETTINGS,
    SMALL_SUPPLIERS,
    day,
    open_grocer,
    read_csv,
    recommended,
    run_on,
    succeed,
)
from tests.support.shops import execute


def exported(shop, tmp_path, *options):
    succeed(shop, "orders", "--output", tmp_path / "orders.csv", *options)
    return read_csv(tmp_path / "orders.csv")


def test_when_orders_are_listed_then_suppliers_come_by_money_at_risk_with_their_totals(shop):
    totals = shop.query(
        "SELECT supplier_id, count(*) AS count, sum(order_value) AS value FROM restock_current_recommendations "
        "WHERE status = 'order' GROUP BY supplier_id ORDER BY sum(money_at_risk) DESC"
    )
    text = succeed(shop, "orders")
    assert re.findall(r"\((\w+)\): (\d+) lines, value (\S+)", text) == [
        (supplier, str(count), f"{value:,.2f}") for supplier, count, value in totals.itertuples(index=False)
    ]
    assert f"In all: {totals['count'].sum()} lines, value {totals.value.sum():,.2f}, from 2 suppliers." in text
    assert "WARNING" not in text
    assert "synthetic" not in text


def test_when_a_line_is_listed_then_it_has_packs_value_and_arrival(shop):
    line = recommended(shop, "item_id = '0042' AND location_id = 'north'").iloc[0]
    (row,) = re.findall(r"^0042 .* north .*", succeed(shop, "orders"), re.MULTILINE)
    assert re.split(r"  +", row)[3:7] == [
        f"{line.order_quantity:g}",
        f"{line.order_quantity / 6:g}×6",
        f"{line.order_quantity * 1.2:.2f}",
        f"{day(4).day} {day(4):%b}",
    ]


def test_when_the_list_is_limited_then_the_totals_still_count_every_line(shop):
    whole, short = succeed(shop, "orders"), succeed(shop, "orders", "--limit", 1)
    first = recommended(shop, "status = 'order'").nlargest(1, "money_at_risk").iloc[0]
    assert re.search("In all.*", whole)[0] in short
    assert re.findall(r"^(\S+)  .*\.\d\d$", short, re.MULTILINE) == [first.item_id]
    assert "Only the 1 most pressing" in short


def test_when_a_supplier_orders_on_a_later_day_then_only_all_lists_it(shop, tmp_path):
    today, later = succeed(shop, "orders"), succeed(shop, "orders", "--all")
    assert "Iron pan" not in today
    assert "2 more lines for later order days" in today
    assert f"Ironworks (LATER), to order on {day(2):%a}" in later
    assert "Take out the lines for later" in succeed(shop, "orders", "--all", "-o", tmp_path / "all.csv")


@pytest.mark.parametrize("supplier", ["MILL", "mill", "Old Mill"])
def test_when_filtered_then_only_that_supplier_and_location_remain(shop, tmp_path, supplier):
    rows = exported(shop, tmp_path, "--supplier", supplier, "--location", "north")
    wanted = recommended(shop, "status = 'order' AND supplier_id = 'MILL' AND location_id = 'north'")
    assert [row["name"] for row in rows] == list(wanted.sort_values("money_at_risk", ascending=False).item_name)


@pytest.mark.parametrize(
    ("arguments", "way_out"),
    [(["--supplier", "MIL"], "DAIRY, LATER, MILL"), (["--location", "west"], "north"), (["-o", "a.pdf"], ".xlsx")],
)
def test_when_an_option_is_wrong_then_the_choices_are_named(shop, arguments, way_out):
    result = shop.command("orders", *arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert way_out in result.stderr


def test_when_many_orders_miss_a_minimum_then_each_is_named_as_put_off(shop):
    notes = re.findall(r"Trader (\w+) at (.*): 1 line worth .* put off", succeed(shop, "orders"))
    assert sorted(notes) == sorted((name, place) for place in LOCATIONS for name in SMALL_SUPPLIERS)
    assert "minimum" not in succeed(shop, "orders", "--supplier", "DAIRY")


def test_when_a_cap_cuts_an_order_then_that_suppliers_list_says_so(shop):
    assert "Note: AB1 at north" in succeed(shop, "orders", "--supplier", "MILL")
    assert "AB1" not in succeed(shop, "orders", "--supplier", "DAIRY")


def test_when_a_run_raised_a_critical_alert_then_the_list_repeats_it(own_shop):
    execute(
        own_shop.url, "UPDATE restock_alerts SET severity = 'critical', message = 'Look' WHERE kind = 'excess_stock'"
    )
    assert "WARNING: NA at north: Look" in succeed(own_shop, "orders")


def test_when_written_as_csv_then_ids_are_exact_and_no_cell_is_a_formula(shop, tmp_path):
    rows = exported(shop, tmp_path)
    names = {row["item_id"]: row["name"] for row in rows}
    assert (names["0042"], names["42"], names["3E2"]) == ("Crème fraîche 牛乳", "'" + FORMULA, MARKUP)
    assert "'-7" in names
    assert (tmp_path / "orders.csv").read_bytes().startswith(b"\xef\xbb\xbf")


def test_when_written_for_excel_then_text_is_text_and_figures_and_dates_are_typed(shop, tmp_path):
    succeed(shop, "orders", "--output", tmp_path / "orders.xlsx")
    header, *rows = openpyxl.load_workbook(tmp_path / "orders.xlsx").active.rows
    lines = [{name.value: cell.value for name, cell in zip(header, row, strict=True)} for row in rows]
    columns = ["item_id", "location_id", "item_name", "order_quantity"]
    assert {(line["item_id"], line["location_id"], line["name"], line["quantity"]) for line in lines} == set(
        recommended(shop, "status = 'order'")[columns].itertuples(index=False)
    )
    assert {line["due_date"].date() for line in lines} == {day(4)}
    assert not [cell for row in rows for cell in row if cell.data_type == "f" or cell.hyperlink]


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_when_the_file_is_added_to_the_open_orders_then_the_next_run_counts_them_once(own_shop, suffix):
    path, keys = own_shop.folder / f"placed.{suffix}", ["item_id", "location_id"]
    before = recommended(own_shop, "status = 'order'").set_index(keys)
    succeed(own_shop, "orders", "--output", path)
    succeed(own_shop, "import", "open_orders", path, "--add")
    assert own_shop.command("import", "open_orders", str(path), "--add").exit_code == 3
    run_on(own_shop)
    after = recommended(own_shop).set_index(keys).loc[before.index]
    assert list(after.on_order) == pytest.approx(list(before.on_order + before.order_quantity))
    assert "Nothing to order" in succeed(own_shop, "orders")


def test_when_the_file_cannot_be_written_then_the_cause_is_one_line(shop):
    result = shop.command("orders", "--output", str(shop.config / "orders.csv"))
    assert result.exit_code == 1
    assert len(result.stderr.splitlines()) == 1
    assert "cannot write" in result.stderr


def test_when_there_is_no_inventory_then_levels_are_listed_and_cannot_pass_for_orders(bare_shop, tmp_path):
    assert "restock import inventory" in succeed(bare_shop, "orders")
    rows = exported(bare_shop, tmp_path)
    assert sorted(float(row["order_up_to"]) for row in rows) == sorted(recommended(bare_shop).order_up_to)
    assert "quantity" not in rows[0]


def test_when_the_result_is_stale_and_the_last_run_failed_then_screen_and_file_say_so(own_shop, tmp_path):
    execute(own_shop.url, "UPDATE restock_runs SET status = 'failed', error = 'the disk is full' WHERE run_id = 2")
    text = succeed(own_shop, "orders")
    assert "WARNING: The last run failed. The cause: the disk is full" in text
    assert "WARNING: These results are stale" in text
    assert {row["warning"] for row in exported(own_shop, tmp_path)} == {"The last run failed. These results are stale"}


def test_when_runs_are_weekly_then_an_earlier_days_list_still_carries_a_warning(own_shop):
    execute(own_shop.url, "DELETE FROM restock_runs WHERE run_id = 2")
    own_shop.configure(**SETTINGS, schedule={"cron": f"0 2 * * {day(-1):%w}"})
    assert "WARNING: These results are not today’s" in succeed(own_shop, "orders")


@pytest.mark.parametrize("arguments", [["orders"], ["explain", "0042"]])
def test_when_no_run_has_succeeded_then_the_way_to_one_is_given(tmp_path, arguments):
    result = open_grocer(tmp_path, f"sqlite:///{tmp_path / 'shop.db'}").command(*arguments)
    assert (result.exit_code, result.stdout) == (1, "")
    assert "restock run" in result.stderr
