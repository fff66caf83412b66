"""`restock_outcomes` against the sales table and the forecasts that each night's views showed."""

from functools import partial

import pandas as pd
import pytest

from restock.core.errors import RestockError
from restock.job import nightly as job
from restock.results import outcomes, publishing
from tests.support.dashboards import dashboard_queries
from tests.support.nights import SERIES, Shop, night, plan_once, shop_tables
from tests.support.shops import execute

KEY, FORECAST = ["period_start", "item_id", "location_id"], ["p05", "p50", "p95", "mean"]


@pytest.fixture(autouse=True)
def plans_made_once(monkeypatch):
    monkeypatch.setattr(job, "plan", partial(plan_once, with_holdout=False))


def dated(rows):
    names = rows.columns.intersection(["period_start", "period_end", "issued_on", "date"])
    return rows.assign(**{name: pd.to_datetime(rows[name]).dt.as_unit("s") for name in names})


def table(shop):
    return dated(shop.query("SELECT * FROM restock_outcomes")).set_index(KEY).sort_index()


def play(shop, *numbers):
    """Gives what each night showed."""
    shown = {}
    for number in numbers:
        shop.run(number, accept_changes=True)
        shown[number] = dated(shop.view("forecasts").assign(issued_on=night(number)))
    return shown


def assert_true(shop, shown, issuers):
    """`issuers` maps the first night of each period to the night whose forecast it must have."""
    issued = [shown[by][shown[by].period_start == pd.Timestamp(night(first))] for first, by in issuers.items()]
    expected, rows = pd.concat(issued).set_index(KEY).sort_index(), table(shop)
    columns = ["period_end", "issued_on", *FORECAST]
    pd.testing.assert_frame_equal(rows[columns], expected[columns])
    pairs = expected.reset_index().merge(dated(shop.query("SELECT * FROM sales")), on=KEY[1:])
    sold = pairs[pairs.date.between(pairs.period_start, pairs.period_end)].groupby(KEY).quantity.sum()
    assert rows.sold.tolist() == sold.reindex(rows.index, fill_value=0).tolist()


def test_when_nights_are_missed_and_sales_come_late_then_each_day_has_its_last_forecast(shop):
    shop.configure(retention={"runs": 1, "outcome_days": 3})
    shown = play(shop, 1, 4)
    assert_true(shop, shown, {1: 1, 2: 1, 3: 1})

    execute(
        shop.url,
        f"UPDATE sales SET quantity = quantity + 2 WHERE date = '{night(3)}' AND item_id = 'milk'",
        f"DELETE FROM sales WHERE date = '{night(2)}' AND item_id = 'bread' AND location_id = 'south'",
    )
    play(shop, 5)

    assert_true(shop, shown, {2: 1, 3: 1, 4: 4})
    assert table(shop).in_stock.all() and not table(shop).lost.any()
    assert shop.value("SELECT count(*) FROM restock_outcome_periods") == 3
    drawn = dashboard_queries(shop)["forecast_against_actual"]
    assert drawn.sold.dropna().tolist() == table(shop).groupby("period_start").sold.sum().tolist()


def test_when_runs_fail_or_go_back_then_only_current_ones_count_and_read_back_little(sqlite_shop, monkeypatch):
    def refuse(*_):
        raise RestockError("the disk is full")

    shop, read, counts = sqlite_shop, outcomes.read, []
    monkeypatch.setattr(outcomes, "SERIES_A_CHECKSUM", 1)
    with monkeypatch.context() as patch:
        patch.setattr(outcomes, "insert", refuse)
        shown = play(shop, 1, 4)
    shop.run(2)
    assert table(shop).empty and shop.shown_run() == 2

    play(shop, 4)
    assert_true(shop, shown, {1: 1, 2: 1, 3: 1})

    before = table(shop)
    execute(shop.url, f"UPDATE sales SET quantity = quantity + 2 WHERE date = '{night(1)}' AND item_id = 'milk'")
    shop.run(4, dry_run=True, accept_changes=True)
    with monkeypatch.context() as patch, pytest.raises(RestockError):
        patch.setattr(publishing, "remember_profile", refuse)
        play(shop, 4)
    pd.testing.assert_frame_equal(table(shop), before)

    monkeypatch.setattr(outcomes, "read", lambda *query: counts.append(len(rows := read(*query))) or rows)
    play(shop, 4)
    assert_true(shop, shown, {1: 1, 2: 1, 3: 1})
    assert 0 < sum(counts) < SERIES


def test_when_weeks_follow_days_then_each_week_keeps_the_forecast_from_before_it(sqlite_shop):
    shop = sqlite_shop
    play(shop, 1, 4)
    shop.configure(forecast={"frequency": "week", "horizon": 2}, retention={"runs": 1})

    shown = play(shop, 4)
    assert table(shop).empty
    shown |= play(shop, 8, 9, 14)

    assert_true(shop, shown, {0: 4, 7: 4})  # the first week has none from before it
    assert shop.value("SELECT count(*) FROM restock_pending_forecasts") == 0


def test_when_a_month_has_days_without_stock_then_their_share_of_the_mean_is_lost(tmp_path, new_database):
    out = pd.DataFrame({"date": [night(day) for day in range(6)], "item_id": "bread", "location_id": "north"})
    tables = shop_tables(days_before=200) | {"stockouts": out}
    sales = tables["sales"].merge(out, how="left", indicator=True)
    tables["sales"] = sales[(sales.pop("_merge") == "left_only") | (sales.date == night(0))]
    shop = Shop(tmp_path, new_database("sqlite"), tables, forecast={"frequency": "month", "horizon": 2})

    assert_true(shop, play(shop, -2, 28), {-2: -2})

    rows = table(shop).droplevel(0)
    first_day = shop.value(f"SELECT quantity FROM sales WHERE date = '{night(0)}' AND item_id = 'bread'")
    lost = rows["mean"]["bread", "north"] * 6 / 30 - first_day
    assert rows.in_stock.tolist() == [0, 1, 1, 1, 1, 1]
    assert [rows.lost.sum(), rows.lost_value.sum()] == pytest.approx([lost, 3 * lost], abs=0.01)


def test_when_a_shelf_stays_empty_over_a_missed_night_then_all_those_days_lose_their_mean(sqlite_shop):
    shop, bread = sqlite_shop, "item_id = 'bread' AND location_id = 'north'"
    execute(shop.url, f"UPDATE inventory SET on_hand = 0 WHERE {bread}")
    execute(shop.url, f"DELETE FROM sales WHERE {bread} AND date >= '{night(0)}'")

    play(shop, 0, 3)

    out = table(shop).query("in_stock == 0")
    assert out.index.tolist() == [(pd.Timestamp(night(day)), "bread", "north") for day in range(3)]
    assert out.lost.tolist() == pytest.approx(out["mean"].tolist(), abs=0.001)
    assert dashboard_queries(shop)["stock_health"].lost_value.sum() == pytest.approx(3 * out.lost.sum(), abs=0.02)
