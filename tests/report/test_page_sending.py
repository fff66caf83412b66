"""What leaves the report: on paper, in a file and on the clipboard."""

import csv
import re

import pytest

from restock.report import page as page_module
from tests.report.grocer import FORMULA, copy_of, day, read_csv, recommended, run_on, succeed, written
from tests.support.shops import execute

TITLE = f"Order for Dale & <i>Sons</i>, {day(0).day} {day(0):%b %Y}"
NOT_THEIRS = ["Old Mill", "Rye", "south", "On hand", "At risk", "Stock report"]


def test_when_one_order_is_printed_or_copied_then_it_is_whole_and_alone(shop, report, visit):
    page = visit(report)
    assert page.text("#send") == "Choose a supplier to print, save or copy its order."
    page.choose(supplier="Dale", location="north")
    lines = recommended(shop, "status = 'order' AND supplier_id = 'DAIRY' AND location_id = 'north'")
    (paper,) = page.printed()
    page.click("#copy")
    copied = page.pasted()
    for text in (paper, copied):
        assert text.lstrip('" ').startswith(TITLE)
        assert f"3 lines, value {lines.order_value.sum():,.2f}" in text
        assert not [word for word in NOT_THEIRS if word in text]
        for line in lines.itertuples():
            assert re.search(rf"north\s+{line.item_id}\s.*\s{line.order_quantity:g}\s.*{day(4):%b %Y}", text)
    assert "'" + FORMULA in [cell for row in csv.reader(copied.splitlines(), "excel-tab") for cell in row]


def test_when_an_order_is_saved_then_the_file_is_the_one_that_the_command_writes(shop, report, visit, tmp_path):
    succeed(shop, "orders", "--split", tmp_path, "--format", "csv")
    for supplier in ("DAIRY", "MILL"):
        saved = visit(report, f"#orders?supplier={supplier}").download("#save")
        assert sorted(map(str, read_csv(saved))) == sorted(map(str, read_csv(tmp_path / saved.name)))


def test_when_the_report_is_printed_then_it_has_every_line_and_column_or_else_the_open_item(shop, report, visit):
    page = visit(report, "#orders?view=all")
    paper = "".join(page.printed())
    assert all(f"{risk:,.2f}" in paper for risk in recommended(shop).money_at_risk)
    assert f"{len(recommended(shop))} lines\n" in paper
    assert page.text("#tally").startswith("15 of")
    paper = "".join(page.open_item("Loose tea").printed())
    assert [paper.count(text) for text in ("Loose tea", "The sum", "Why this forecast", "Order list")] == [1, 1, 1, 0]


@pytest.fixture(scope="session")
def awkward(shop, tmp_path_factory):
    """One trader's order lacks a cost. Since the run, one of the mill's lines has been recorded as placed."""
    own = copy_of(shop, tmp_path_factory.mktemp("awkward"))
    execute(own.url, "UPDATE items SET supplier_id = 'S1' WHERE item_id = '42'")
    execute(own.url, "UPDATE items SET unit_cost = NULL WHERE item_id = 'spiceS1'")
    run_on(own)
    (own.folder / "placed.csv").write_text(f"item_id,location_id,quantity,due_date\nab1,north,5,{day(4)}\n")
    succeed(own, "import", "open_orders", own.folder / "placed.csv", "--add")
    written(own)
    return own


@pytest.mark.parametrize(("supplier", "words"), [("S1", "under the minimum of"), ("S2", "put off")])
def test_when_an_order_is_under_its_minimum_then_the_page_says_what_the_command_says(awkward, visit, supplier, words):
    page = visit(awkward.folder / "report.html", f"#orders?supplier={supplier}&location=north")
    said = succeed(awkward, "orders", "--supplier", supplier, "--location", "north")
    (remark,) = page.texts("#remarks-shown li")
    assert words in remark
    assert remark.rstrip(".") in said
    assert page.text("#tally") == (re.search(r"In all: (.* without a cost\))", said) or [0, "0 lines"])[1]


def test_when_a_line_was_recorded_since_the_run_then_it_is_not_sent_again(awkward, visit):
    page = visit(awkward.folder / "report.html", "#orders?supplier=MILL&location=north")
    assert "Recorded since the run, and not in this total: 1 line." in page.texts("#remarks-shown li")
    unvalued = len(recommended(awkward, "item_id = 'spiceS1' AND on_hand > 0"))
    assert re.search(rf"{unvalued} lines? without a cost left out", page.text("#health"))
    page.click("#copy")
    assert ("Rye" in (copied := page.pasted()), "Loose tea" in copied) == (True, False)


def test_when_the_page_has_room_for_part_of_an_order_then_it_cannot_be_sent(own_shop, visit, monkeypatch):
    monkeypatch.setattr(page_module, "MOST_LISTED", 4)
    page = visit(written(own_shop), "#orders?supplier=DAIRY")
    assert "only a part of these lines" in page.text("#send")
    assert not page.texts("#send button")
