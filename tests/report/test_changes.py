"""`restock explain` on a past run, and what moved an order."""

from datetime import timedelta

import pandas as pd
import pytest

from restock.config.settings import RetentionSettings
from restock.report.changes import Version, why_it_moved
from restock.results.retention import apply_retention
from restock.results.session import Session
from tests.report.grocer import day, recommended
from tests.support.explanations import explained, the_sum
from tests.support.known_demand import MONDAY, Steady, recommend_all
from tests.support.shops import execute

# What differs from an item that sells 10 a day and has 60 on hand: before, now, and the cause to be named.
CHANGES = [
    ({}, {"on_hand": 100}, "on hand, from 60 to 100"),
    ({"on_hand": 900}, {"on_hand": 100}, "on hand, from 900 to 100"),
    ({"pack_size": 48}, {"pack_size": 48, "on_hand": 115}, "on hand, from 60 to 115"),
    ({}, {"quantity": 40}, "on order, from 0 to 40"),
    ({"on_hand": 120}, {"on_hand": 120, "reserved": 20}, "reserved, from 0 to 20"),
    ({}, {"rate": 20}, "expected demand, from 140 to 280"),
    ({"on_hand": 120}, {"on_hand": 130, "rate": 15}, "expected demand, from 140 to 210"),
    ({}, {"service_level": 0.999}, "service level, from 0.95 to 0.999"),
    ({"on_hand": 140}, {"on_hand": 140, "lead_time_days": 12}, "lead time in days, from 7 to 12"),
    ({}, {"review_days": 14}, "days of cover, from 14 to 21"),
    ({}, {"pack_size": 200}, "pack size, from none to 200"),
    ({}, {"min_order_quantity": 200, "on_hand": 59}, "minimum order, from none to 200"),
    ({}, {"max_stock": 40}, "“Cut by the maximum stock”, from none to −"),
    ({}, {"discontinued": True}, "“Discontinued"),
]
MORE_STOCK, MORE_DEMAND = 0, 5


@pytest.fixture(scope="session")
def pairs():
    """Each change's two lines, decided at once as items of one shop."""
    lines = pd.DataFrame([{"rate": 10, "on_hand": 60} | own for *both, _ in CHANGES for own in both])
    lines["item_id"] = lines["supplier_id"] = [f"{number:02}" for number in lines.index]
    tables = {
        "items": lines.drop(columns=["rate", "on_hand", "reserved", "quantity", "max_stock"]),
        "inventory": lines[["item_id", "on_hand", "reserved"]],
        "open_orders": lines[["item_id", "quantity"]].dropna().assign(due_date=MONDAY + timedelta(8)),
        "overrides": lines[["item_id", "max_stock"]].dropna(),
    }
    rows = recommend_all(Steady(lines.rate), tables)[0].assign(factors="")
    versions = [Version(row, MONDAY) for row in rows.itertuples()]
    return list(zip(versions[::2], versions[1::2], strict=True))


def altered(version, **columns):
    return version._replace(line=version.line._replace(**columns))


@pytest.mark.parametrize("case", range(len(CHANGES)))
def test_when_an_input_changes_then_it_alone_is_named_for_the_orders_change(pairs, case):
    (named,) = why_it_moved(*pairs[case]).split("What moved it: ")[1].split(";")
    assert named.startswith(CHANGES[case][-1])


def test_when_the_earlier_line_has_no_steps_then_its_totals_give_the_cause(pairs):
    before, now = pairs[MORE_STOCK]
    assert why_it_moved(altered(before, steps=""), now).endswith("What moved it: on hand, from 60 to 100.")


def test_when_a_promotion_lifts_the_forecast_then_it_is_named(pairs):
    before, now = pairs[MORE_DEMAND]
    before, now = altered(before, factors='{"usual":140}'), altered(now, factors='{"usual":135,"promotion":2.07}')
    assert "to 280 (promotions and prices)." in why_it_moved(before, now)


def test_when_the_order_is_the_same_or_not_known_then_no_cause_is_given(pairs):
    before, now = pairs[MORE_STOCK]
    assert why_it_moved(now, now) == why_it_moved(altered(before, order_quantity=float("nan")), now) == ""


def test_when_a_past_day_is_asked_for_then_its_own_figures_are_shown(shop):
    then = shop.query("SELECT * FROM restock_recommendations WHERE run_id = 1 AND on_hand = 40").iloc[0]
    text = explained(shop, "0042", "north", "--as-of", day(-1))
    assert (the_sum(text)["On hand"], the_sum(text)["Order"]) == (-40, then.order_quantity)
    assert "This is a past run" in text
    assert "Sales, then the forecast band" in text
    assert explained(shop, "0042", "north", "--as-of", day(0)) == (text := explained(shop, "0042"))
    assert "What moved it: on hand, from 40 to 12" in text


def test_when_retention_has_trimmed_the_run_then_its_orders_are_shown_and_the_rest_is_said_to_be_gone(own_shop):
    with Session(own_shop.url) as session:
        apply_retention(session, RetentionSettings(runs=1))
    execute(own_shop.url, f"UPDATE restock_runs SET as_of = '{day(-3)}' WHERE run_id = 1")
    text = explained(own_shop, "0042", "north", "--as-of", day(-1))
    assert the_sum(text)["On hand"] == -40
    assert "only the lines that ordered are kept" in text
    assert "this is the last before it" in text
    assert recommended(own_shop, "item_id = 'NA'").order_quantity.sum() == 0
    assert "It ordered none of NA at north." in explained(own_shop, "NA", "north", "--as-of", day(-1))
    assert own_shop.command("explain", "nothing", "--as-of", str(day(-1))).exit_code == 2


@pytest.mark.parametrize(("offset", "way_out"), [(-2, f"give {day(-1)} or later"), (1, f"give {day(0)} or an earlier")])
def test_when_no_run_can_have_stood_on_that_day_then_the_days_to_choose_from_are_given(shop, offset, way_out):
    result = shop.command("explain", "0042", "--as-of", str(day(offset)))
    assert (result.exit_code, way_out in result.stderr) == (2, True)
