"""Packs, minimums, caps, overrides and what a recommendation says."""

import pandas as pd
import pytest

from restock.results.schema import recommendations
from tests.support.known_demand import Steady, day, recommend_all, recommend_one

TEN_A_DAY = Steady(10, noise=0)


def needing(need, decimals=0, **options):
    """An item with an empty shelf, no lead time and certain demand of `need` until the next order."""
    return recommend_one(Steady(need, noise=0), lead_time_days=0, review_days=1, decimals=decimals, **options)


def kinds(line):
    return [alert.kind for alert in line.alerts]


@pytest.mark.parametrize(
    ("need", "decimals", "pack", "order"),
    [(7, 0, 6, 12), (12, 0, 6, 12), (0.3, 3, 0.1, 0.3), (0.301, 3, 0.1, 0.4), (12.35, 3, None, 12.35)],
)
def test_when_there_is_a_pack_then_the_order_is_exactly_whole_packs(need, decimals, pack, order):
    line = needing(need, decimals, item={"pack_size": pack, "unit_cost": 0.1})
    assert (line.need, line.order_quantity, line.order_value) == (need, order, round(order / 10, 6))
    assert ("packs of" in line.reason) == (order != need)


def test_when_stock_is_a_fraction_then_no_binary_noise_adds_a_pack():
    assert needing(1.1, 3, on_hand=0.8, item={"pack_size": 0.1}).order_quantity == 0.3


def test_when_an_item_sells_in_whole_units_then_so_is_its_order_whatever_the_stock():
    assert needing(7, on_hand=2.5).order_quantity == 5


def test_when_there_is_a_minimum_then_it_applies_only_to_a_need():
    item = {"min_order_quantity": 50}
    assert needing(4, on_hand=4, item=item).order_quantity == 0
    line = needing(4, item=item)
    assert (line.need, line.order_quantity) == (4, 50)
    assert "minimum order of 50" in line.reason


def test_when_a_minimum_and_a_pack_both_apply_then_the_reason_names_each_step():
    assert needing(4, item={"min_order_quantity": 50, "pack_size": 12}).reason == (
        "With 0 available, 4 more will cover 1 day at 95% service. "
        "The order is raised to the minimum order of 50, then rounded up to 60 for packs of 12."
    )


def test_when_a_pack_would_pass_the_maximum_then_the_order_rounds_down_and_says_why():
    line = needing(10, on_hand=3, item={"pack_size": 6}, override={"max_stock": 14, "reason": "small shelf"})
    assert (line.need, line.order_quantity, line.stockout_risk) == (7, 6, 1)
    assert "cut to 6 by the maximum stock of 14 (small shelf), which leaves no room for another pack" in line.reason
    assert kinds(line) == ["capped_order"]


def test_when_the_minimum_order_does_not_fit_under_the_maximum_then_nothing_is_ordered_and_an_alert_says_so():
    line = needing(4, item={"min_order_quantity": 50}, override={"max_stock": 30})
    assert line.order_quantity == 0
    assert "no room for the minimum order of 50" in line.alerts[0].message


def test_when_the_maximum_is_checked_then_it_is_against_the_stock_expected_at_the_arrival():
    line = recommend_one(TEN_A_DAY, 90, override={"max_stock": 50})
    assert (line.stock_at_arrival, line.need, line.order_quantity) == (20, 50, 30)


def test_when_goods_spoil_then_no_more_is_ordered_than_sells_in_time():
    line = recommend_one(TEN_A_DAY, 80, {"shelf_life_days": 4})
    assert (line.need, line.order_quantity) == (60, 30)
    assert "shelf life of 4 days" in line.reason
    assert kinds(line) == ["capped_order"]
    assert recommend_one(TEN_A_DAY, 80, {"shelf_life_days": 99_999}).order_quantity == 60


def test_when_there_is_a_minimum_stock_then_it_is_still_there_at_the_end_of_the_cover():
    line = recommend_one(TEN_A_DAY, 100, override={"min_stock": 25, "reason": "display"})
    assert line.order_quantity == 65
    assert "raised to 65 to keep the minimum stock of 25 (display)" in line.reason


@pytest.mark.parametrize(
    ("start", "end", "order"), [(None, None, 20), (-9, -1, 70), (0, 6, 70), (0, 7, 20), (13, 30, 20), (14, None, 70)]
)
def test_when_a_limit_has_dates_then_it_holds_only_if_the_order_is_on_the_shelf_then(start, end, order):
    dates = {name: day(at) for name, at in {"start_date": start, "end_date": end}.items() if at is not None}
    assert recommend_one(TEN_A_DAY, override={"max_stock": 20, **dates}).order_quantity == order


def test_when_demand_is_overridden_for_some_days_then_only_those_days_are_scaled():
    override = {"demand_factor": 3, "start_date": day(10), "end_date": day(11), "reason": "street fair"}
    line = recommend_one(TEN_A_DAY, 70, override=override)
    assert (line.demand_mean, line.reorder_point, line.order_quantity) == (180, 70, 110)
    assert "multiplies demand by 3 (street fair)" in line.reason


def test_when_overrides_meet_then_the_one_for_the_location_wins():
    tables = {
        "inventory": {"item_id": "A", "location_id": ["north", "south"], "on_hand": 0},
        "overrides": {"item_id": "A", "location_id": ["south", None], "demand_factor": [0, 2]},
    }
    assert recommend_all(TEN_A_DAY, tables)[0].order_quantity.tolist() == [140, 0]


def test_when_an_item_is_discontinued_then_nothing_is_ordered_whatever_its_minimum_stock():
    line = recommend_one(TEN_A_DAY, item={"discontinued": True}, override={"min_stock": 5})
    assert (line.status, line.order_quantity, line.order_up_to, line.alerts) == ("discontinued", 0, 140, [])


@pytest.mark.parametrize("objective", ["service", "cost"])
def test_when_no_demand_is_expected_then_nothing_is_ordered(objective):
    item = {"min_order_quantity": 10, "lead_time_sd_days": 3, "holding_cost": 0, "shortage_cost": 100}
    line = recommend_one(Steady(0), 0, item, objective=objective, service_level=0.999)
    assert (line.status, line.order_quantity, line.stockout_risk) == ("ok", 0, 0)
    assert recommend_one(Steady(0), 40).status == "overstock"


@pytest.mark.parametrize(("on_hand", "status"), [(139, "order"), (140, "ok"), (590, "ok"), (900, "overstock")])
def test_when_stock_grows_then_the_status_goes_from_order_to_overstock(on_hand, status):
    line = recommend_one(TEN_A_DAY, on_hand)
    assert (line.status, line.days_of_stock) == (status, on_hand / 10)


@pytest.mark.parametrize(
    ("on_hand", "override", "value", "excess"),
    [(900, None, 1800, 600), (590, None, 1180, 0), (590, {"max_stock": 500}, 1180, 180), (-5, None, 0, 0)],
)
def test_when_stock_outlasts_60_days_or_its_maximum_then_the_rest_is_excess(on_hand, override, value, excess):
    line = recommend_one(TEN_A_DAY, on_hand, {"unit_cost": 2}, override=override)
    assert (line.stock_value, line.excess_value) == (value, excess)


def test_when_there_is_no_inventory_then_levels_are_given_and_no_order():
    line = recommend_one(TEN_A_DAY, None)
    assert (line.status, line.order_up_to) == ("no_inventory", 140)
    assert line[["order_quantity", "on_hand", "on_order", "stockout_risk", "days_of_stock"]].isna().all()


@pytest.mark.parametrize("item", [{"holding_cost": 5}, {"holding_cost": 0, "shortage_cost": 0}])
def test_when_costs_are_missing_under_the_cost_objective_then_the_service_level_applies_and_it_says_so(item):
    line = recommend_one(Steady(10), item=item, objective="cost")
    assert (line.objective, line.order_quantity) == ("service", recommend_one(Steady(10)).order_quantity)
    assert "Without holding_cost and shortage_cost" in line.reason
    assert kinds(line) == ["missing_costs"]


@pytest.mark.parametrize(
    ("item", "money"),
    [({"shortage_cost": 3, "price": 9}, 120), ({"price": 9, "unit_cost": 4}, 360), ({"unit_cost": 4}, 160), ({}, None)],
)
def test_when_units_would_be_short_then_they_are_valued_by_the_best_figure_known(item, money):
    line = recommend_one(TEN_A_DAY, 100, item)
    assert line.expected_shortage == 40
    assert pd.isna(line.money_at_risk) if money is None else line.money_at_risk == money


def test_when_items_has_no_price_then_todays_from_the_price_list_values_the_shortage():
    tables = {
        "inventory": {"item_id": "A", "location_id": ["x", "y"], "on_hand": 100},
        "prices": {
            "item_id": "A",
            "location_id": [None, None, None, "y"],
            "date": [day(-9), day(0), day(1), day(-5)],
            "price": [1, 2, 3, 4],
        },
    }
    assert recommend_all(TEN_A_DAY, tables)[0].money_at_risk.tolist() == [80, 160]


def test_when_recommendations_are_made_then_they_have_the_columns_of_the_output_table():
    made = {*recommend_one(TEN_A_DAY).index} - {"alerts"}
    assert made | {"run_id"} == {*recommendations.columns.keys()}


@pytest.mark.parametrize(("shortage", "order", "says_lost"), [("lost", 70, True), ("backordered", 140, False)])
def test_when_stock_runs_out_before_the_arrival_then_the_reason_says_what_becomes_of_it(shortage, order, says_lost):
    line = recommend_one(TEN_A_DAY, on_hand=0, shortage=shortage)
    assert line.order_quantity == order
    assert "shortage is likely before an order can arrive" in line.reason
    assert ("lost until then" in line.reason) == says_lost
    assert "shortage" not in recommend_one(TEN_A_DAY, on_hand=70, shortage=shortage).reason


@pytest.mark.parametrize(("on_hand", "words"), [(5000, "about 500 days"), (50_000, "for years")])
def test_when_stock_lasts_very_long_then_the_reason_does_not_count_the_days(on_hand, words):
    assert recommend_one(TEN_A_DAY, on_hand=on_hand).reason.endswith(f"stock will last {words}.")


@pytest.mark.parametrize(("unit_cost", "status"), [(0.05, "order"), (40, "held")])
def test_when_a_pack_would_last_for_years_then_it_is_held_only_if_it_is_costly(unit_cost, status):
    items = [
        {"item_id": "A", "unit_cost": unit_cost, "pack_size": 600},
        {"item_id": "B", "unit_cost": 5},
        {"item_id": "C", "unit_cost": 5},
    ]
    tables = {"items": items, "inventory": [{"item_id": name, "on_hand": 0} for name in "ABC"]}
    assert recommend_all(Steady([0.1, 3, 3]), tables)[0].status.tolist() == [status, "order", "order"]
