"""`restock explain` on a past run, and what moved an order."""

import pandas as pd
import pytest

from restock.config.settings import RetentionSettings
from restock.report.changes import Version, why_it_moved
from restock.results.retention import apply_retention
from restock.results.session import Session
from tests.report.grocer import day, recommended
from tests.support.explanations import explained, the_sum
from tests.support.known_demand import Steady, recommend_one
from tests.support.shops import execute


def version(rate=10, on_hand=60, steps=True, **inputs):
    row = recommend_one(Steady(rate), on_hand, **inputs)
    row = pd.DataFrame([row]).assign(**({} if steps else {"steps": ""}), factors="")
    return Version(next(row.itertuples()), day(0))


@pytest.mark.parametrize(
    ("before", "now", "cause"),
    [
        ({}, {"on_hand": 100}, "on hand, from 60 to 100"),
        ({"on_hand": 900}, {"on_hand": 100}, "on hand, from 900 to 100"),
        ({"item": {"pack_size": 48}}, {"item": {"pack_size": 48}, "on_hand": 115}, "on hand, from 60 to 115"),
        ({}, {"due": [(8, 40)]}, "on order, from 0 to 40"),
        ({"on_hand": 120}, {"on_hand": 120, "stock": {"reserved": 20}}, "reserved, from 0 to 20"),
        ({}, {"rate": 20}, "expected demand, from 140 to 280"),
        ({}, {"service_level": 0.999}, "service level, from 0.95 to 0.999"),
        ({"on_hand": 140}, {"on_hand": 140, "lead_time_days": 12}, "lead time in days, from 7 to 12"),
        ({}, {"review_days": 14}, "days of cover, from 14 to 21"),
        ({}, {"item": {"pack_size": 200}}, "pack size, from none to 200"),
        ({}, {"item": {"min_order_quantity": 200}, "on_hand": 59}, "minimum order, from none to 200"),
        ({}, {"override": {"max_stock": 40}}, "“Cut by the maximum stock”, from none to −"),
        ({}, {"item": {"discontinued": True}}, "“Discontinued"),
        ({"steps": False}, {"on_hand": 100}, "on hand, from 60 to 100"),
    ],
)
def test_when_one_input_changes_then_it_alone_is_named_for_the_orders_change(before, now, cause):
    (named,) = why_it_moved(version(**before), version(**now)).split("What moved it: ")[1].split(";")
    assert named.startswith(cause)


def test_when_inputs_pull_both_ways_then_the_one_that_won_is_named():
    sentence = why_it_moved(version(on_hand=120), version(rate=15, on_hand=130))
    assert (sentence.startswith("The order rose"), "expected demand" in sentence, "on hand" in sentence) == (1, 1, 0)


def test_when_a_promotion_lifts_the_forecast_then_it_is_named():
    before, now = version(), version(rate=15)
    before = before._replace(line=before.line._replace(factors='{"usual":140}'))
    now = now._replace(line=now.line._replace(factors='{"usual":135,"promotion":1.5,"trend":1.04}'))
    assert "to 210 (promotions and prices)." in why_it_moved(before, now)


def test_when_the_order_is_the_same_or_not_known_then_no_cause_is_given():
    assert why_it_moved(version(), version()) == why_it_moved(version(on_hand=None), version()) == ""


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
