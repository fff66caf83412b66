"""A line that is held for a person to check, wherever a buyer meets it."""

import pytest

from tests.report.grocer import open_grocer, recommended, run_on, succeed, written
from tests.support.explanations import explained, the_sum
from tests.support.shops import execute

CAUSE = "items.pack_size is 600,000"


@pytest.fixture(scope="session")
def shop(tmp_path_factory):
    folder = tmp_path_factory.mktemp("held")
    shop = open_grocer(folder, f"sqlite:///{folder / 'shop.db'}")
    execute(shop.url, "UPDATE items SET pack_size = 600000 WHERE item_id = '0042'")
    run_on(shop)
    return shop


def test_when_a_line_is_held_then_the_list_names_it_apart_and_the_file_leaves_it_out(shop, tmp_path):
    listed, apart = succeed(shop, "orders").split("Held for a person to check, and not in that total: 2 lines.")
    assert "0042" not in listed
    ordered = recommended(shop, "status = 'order'")
    assert f"In all: {len(ordered)} lines, value {ordered.order_value.sum():,.2f}" in listed
    assert CAUSE in " ".join(apart.split())
    succeed(shop, "orders", "--output", tmp_path / "orders.csv")
    assert "0042" not in (tmp_path / "orders.csv").read_text("utf-8")


def test_when_a_held_line_is_explained_then_the_sum_takes_its_quantity_off_again(shop):
    text = explained(shop, "0042")
    assert list(the_sum(text).items())[-2:] == [("Held for a person to check", -600_000), ("Order", 0)]
    assert CAUSE in " ".join(text.split())


def test_when_lines_are_held_then_the_first_screen_leads_to_them_and_their_cause(shop, visit):
    page = visit(written(shop))
    assert page.text(".answer [data-view='held']") == "2 lines held for checking"
    assert "Held for checking, and not in this total: 2 lines." in page.text("#remarks-shown")

    page.click(".answer [data-view='held']")
    assert len(page.column("Item")) == 2
    page.click("#list tbody tr th")

    assert CAUSE in page.text("#item-reason")
    assert "Held for a person to check" in page.text("#item-sum")
    assert "With this order" not in page.text("#stock-chart")
    assert page.texts("#item-facts dd")[0] == "Held"
