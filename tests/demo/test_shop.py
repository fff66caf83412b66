from datetime import date

import pandas as pd
import pytest

from restock.demo.shop import sample_shop

AS_OF = date(2025, 3, 12)


@pytest.fixture(scope="module")
def shop():
    return sample_shop(AS_OF)


def test_when_the_seed_is_the_same_then_so_is_the_shop():
    first, again, other = (sample_shop(AS_OF, items=12, days=60, seed=seed) for seed in (1, 1, 2))
    assert all(first[name].equals(again[name]) for name in first)
    assert not first["sales"].equals(other["sales"])


def test_when_the_shop_is_built_then_sales_end_yesterday_and_plans_lie_ahead(shop):
    today = pd.Timestamp(AS_OF)
    assert shop["sales"].date.max() == today - pd.Timedelta(days=1)
    assert shop["promotions"].start_date.max() > today
    assert shop["open_orders"].due_date.min() >= today
    assert shop["items"].item_id.nunique() == shop["items"].name.nunique() >= 200
    assert set(shop["items"].supplier_id) == set(shop["suppliers"].supplier_id)


def test_when_a_shelf_is_empty_or_the_shop_closed_then_nothing_sells(shop):
    assert len(shop["stockouts"]) > 1000
    assert shop["sales"].merge(shop["stockouts"]).empty
    assert not shop["sales"].date.isin(shop["events"].query("closed").date).any()


def test_when_sales_are_added_up_then_they_show_seasons_promotions_and_slow_movers(shop):
    sales = shop["sales"].merge(shop["items"][["item_id", "category"]])
    drinks = sales[sales.category == "Cold drinks"]
    by_month = drinks.groupby(drinks.date.dt.month).quantity.sum()
    assert by_month[7] > 1.5 * by_month[1]

    offers = shop["promotions"].query("start_date < @AS_OF")
    on_mondays = sales[sales.date.dt.day_of_week == 0].groupby(["item_id", "date"]).quantity.sum()
    during, before = (
        on_mondays.reindex(zip(offers.item_id, offers.start_date - pd.Timedelta(weeks=weeks), strict=True)).sum()
        for weeks in (0, 1)
    )
    assert during > 1.4 * before
    assert (sales.groupby(["item_id", "location_id"]).size() < 730 / 5).mean() > 0.05


def test_when_a_large_shop_is_made_in_slices_then_they_share_no_item():
    first, second = (sample_shop(AS_OF, items=10, days=30, first_item=start) for start in (0, 10))
    assert not set(first["items"].item_id) & set(second["items"].item_id)
    assert first["events"].equals(second["events"])
