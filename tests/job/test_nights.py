"""What runs leave for one another: superseding, retention, empty shelves and live metrics."""

import numpy as np
import pandas as pd
import pytest

from restock.evaluation import live
from restock.job import nightly as job
from restock.results import retention
from tests.support.nights import HORIZON, SERIES, Shop, night, shop_tables
from tests.support.shops import execute, write_tables

VIEWS = ("forecasts", "recommendations", "metrics", "alerts", "group_forecasts")


def runs_in(shop, table, where="1 = 1"):
    return sorted(shop.query(f"SELECT DISTINCT run_id FROM restock_{table} WHERE {where}").run_id)


def test_when_a_date_is_run_twice_then_the_views_show_the_same_rows_once(shop):
    execute(shop.url, "UPDATE inventory SET on_hand = 0 WHERE item_id = 'tea'")
    shop.run(0)
    shop.run(1)
    first = {name: shop.view(name) for name in VIEWS}
    spells = shop.query("SELECT * FROM restock_empty_spells")

    shop.run(1)

    assert (shop.statuses(), shop.shown_run()) == (["succeeded", "superseded", "succeeded"], 3)
    for name in VIEWS:
        pd.testing.assert_frame_equal(shop.view(name), first[name])
    assert shop.query("SELECT * FROM restock_empty_spells").equals(spells)
    assert runs_in(shop, "tracked_forecasts") == [1, 3]


def test_when_runs_age_then_they_keep_their_orders_and_metrics_and_at_last_nothing(shop, monkeypatch):
    monkeypatch.setattr(retention, "ROWS_A_TRANSACTION", 3)
    shop.configure(retention={"runs": 2, "days": 4})
    for number in (0, 1, 1, 2, 3, 4):
        shop.run(number)

    assert runs_in(shop, "forecasts") == runs_in(shop, "recommendations", "order_quantity = 0") == [5, 6]
    assert runs_in(shop, "group_forecasts") == [5, 6]
    assert runs_in(shop, "recommendations") == [3, 4, 5, 6]
    assert runs_in(shop, "runs") == runs_in(shop, "metrics") == runs_in(shop, "alerts") == [2, 3, 4, 5, 6]


def test_when_retention_forgets_a_run_then_its_forecasts_are_still_scored(sqlite_shop):
    shop = sqlite_shop
    shop.configure(retention={"runs": 1, "days": 1})
    for number in range(3):
        shop.run(number)

    assert runs_in(shop, "runs") == [3]
    assert shop.value("SELECT max(observations) FROM restock_current_metrics WHERE kind = 'live'") == 3 * 6


def test_when_a_run_is_backdated_then_it_keeps_its_rows_and_the_views_keep_the_later_run(sqlite_shop):
    shop = sqlite_shop
    shop.configure(retention={"runs": 1, "days": 5})
    shop.run(20)

    result = shop.run_command(0)

    assert "The views stay with a run for a later date" in result.stdout
    assert (shop.shown_run(), runs_in(shop, "forecasts"), runs_in(shop, "tracked_forecasts")) == (1, [1, 2], [1, 2])


def test_when_shelves_are_found_empty_then_later_runs_are_told_of_those_days_alone(shop, monkeypatch):
    told, plan = [], job.plan
    monkeypatch.setattr(
        job, "plan", lambda basis, settings: told.append(basis.inputs.empty_spells) or plan(basis, settings)
    )
    # Night 2 is run again after a recount, night 3 is missed, and night 1 is then run with the present inventory.
    for number, empty in [(0, "tea"), (1, "tea"), (2, "tea"), (2, "milk"), (4, "milk"), (1, "bread"), (5, "")]:
        stock = f"CASE WHEN item_id = '{empty}' AND location_id = 'south' THEN 0 ELSE 50 END"
        execute(shop.url, f"UPDATE inventory SET on_hand = {stock}")
        shop.run(number, accept_changes=True)

    def days(spells):
        return sorted(
            (day.date(), spell.item_id, spell.location_id)
            for spell in spells.itertuples()
            for day in pd.date_range(spell.first_day, spell.last_day)
        )

    expected = [(night(number), item, "south") for number, item in [(0, "tea"), (1, "tea"), (2, "milk"), (4, "milk")]]
    assert days(told[-1]) == expected
    assert days(told[-2]) == expected[:2]  # one spell, which the history cuts at the as-of date
    assert shop.value("SELECT count(*) FROM restock_empty_spells") == 3


def test_when_the_inventory_was_read_after_the_as_of_date_then_that_day_is_not_taken_for_a_stockout(sqlite_shop):
    shop = sqlite_shop
    execute(shop.url, "ALTER TABLE inventory ADD date", f"UPDATE inventory SET on_hand = 0, date = '{night(1)}'")

    shop.run(0)
    shop.run(1)

    assert shop.query("SELECT first_day FROM restock_empty_spells").first_day.tolist() == [str(night(1))] * 6


PAIRS = """
    SELECT f.*, i.category, coalesce(s.quantity, 0) AS sold
    FROM restock_forecasts f
    JOIN items i ON i.item_id = f.item_id
    LEFT JOIN sales s ON s.item_id = f.item_id AND s.location_id = f.location_id AND s.date = f.period_start
    WHERE f.period_start < '{as_of}'
"""
SCORES = """
    SELECT count(*) AS observations,
        avg(CASE WHEN sold > {p} THEN {q} * (sold - {p}) ELSE (1 - {q}) * ({p} - sold) END) AS pinball_loss,
        avg(CASE WHEN sold < {p} THEN 1e0 ELSE 0 END) AS below,
        avg(CASE WHEN sold <= {p} THEN 1e0 ELSE 0 END) AS at_or_below,
        avg(CASE WHEN sold BETWEEN p05 AND p95 THEN 1e0 ELSE 0 END) AS within_band,
        sum(mean - sold) / sum(sold) AS bias
    FROM ({pairs}) pairs WHERE {where}
"""
SEGMENTS = [
    ("all", 0, "1 = 1"),
    ("all", 2, "horizon = 2"),
    ("location:south", 0, "location_id = 'south'"),
    ("category:dry", 0, "category = 'dry'"),
    ("abc:A", 0, "item_id IN ('bread', 'milk')"),
    ("abc:C", 0, "item_id = 'tea' AND location_id = 'south'"),
]


def test_when_forecasts_come_due_then_live_metrics_match_sql_with_late_rows_included(shop):
    for number in (0, 1, 2):
        shop.trade_and_run(number)
    shop.configure(retention={"runs": 4})
    execute(shop.url, f"UPDATE sales SET quantity = quantity + 4 WHERE date = '{night(0)}' AND item_id = 'milk'")
    execute(shop.url, f"INSERT INTO sales VALUES ('tea', 'south', '{night(1)}', 2)")

    shop.trade_and_run(4)

    found = shop.view("metrics").query("kind == 'live'").fillna({"horizon": 0, "quantile": 0})
    found = found.set_index(["segment", "horizon", "metric", "quantile"])
    pairs = PAIRS.format(as_of=night(4))
    for segment, horizon, where in SEGMENTS:
        value = found.value.sort_index()[segment, horizon]
        for q, p in [(0.05, "p05"), (0.5, "p50"), (0.95, "p95")]:
            sql = shop.query(SCORES.format(pairs=pairs, where=where, q=q, p=p)).iloc[0].astype(float)
            assert found.observations[segment, horizon, "pinball_loss", q] == sql.observations
            assert value["pinball_loss", q] == pytest.approx(sql.pinball_loss)
            assert value["coverage", q] == pytest.approx(min(max(q, sql.below), sql.at_or_below))
            baseline = value["baseline_pinball_loss", q] or np.nan  # no skill is given against a perfect baseline
            assert value["skill", q] == pytest.approx(1 - sql.pinball_loss / baseline, nan_ok=True)
        assert [value["within_band", 0], value["bias", 0]] == pytest.approx([sql.within_band, sql.bias])

    sold = shop.query("SELECT * FROM sales").astype({"date": "datetime64[s]"})
    sold = sold.pivot(index="date", columns=["item_id", "location_id"], values="quantity").fillna(0)
    losses = []
    for row in shop.query(pairs).itertuples():
        origin = pd.Timestamp(row.period_start) - pd.Timedelta(days=row.horizon - 1)
        median = sold[row.item_id, row.location_id][sold.index < origin].tail(56).median()
        losses.append(abs(row.sold - median) / 2)
    assert found.value["all", 0, "baseline_pinball_loss", 0.5] == pytest.approx(np.mean(losses))


def test_when_the_calendar_changes_between_runs_then_only_like_periods_are_compared(tmp_path, new_database):
    shop = Shop(tmp_path, new_database("sqlite"), shop_tables(days_before=140))

    def scored(number, **forecast):
        shop.configure(forecast=forecast)
        return set(shop.trade_and_run(number).metrics.query("kind == 'live' and segment == 'all'").observations)

    scored(0)
    assert not scored(7, frequency="week")
    assert not scored(8, frequency="week")
    assert scored(14, frequency="week") == {SERIES}  # the two runs of last week count once
    assert not scored(22, frequency="week", week_start="tuesday")


def test_when_a_shop_has_troubles_then_each_has_its_alert_and_the_warnings_come_first(tmp_path, new_database):
    tables = shop_tables(days_before=400)
    sales, stock = tables["sales"], tables["inventory"].set_index(["item_id", "location_id"])
    is_dead = (sales.item_id == "tea") & (sales.location_id == "north") & (sales.date > night(-300))
    tables["sales"] = sales[~is_dead & ((sales.location_id == "north") | (sales.date < night(-2)))]
    stock["on_hand"] = [5, 200, 9000, 150, 10, 20]
    tables["inventory"] = stock.drop(columns="on_order").reset_index()
    late = {"item_id": "milk", "location_id": "south", "quantity": 6, "due_date": night(-3)}
    shop = Shop(tmp_path, new_database("sqlite"), tables | {"open_orders": pd.DataFrame([late])})

    shop.run(0)

    assert shop.view("alerts")[["kind", "item_id", "location_id"]].values.tolist() == [
        ["coming_stockout", "bread", "north"],
        ["feed_gap", "", "south"],
        ["overdue_order", "milk", "south"],
        ["dead_stock", "tea", "north"],
        ["excess_stock", "milk", "north"],
    ]


def test_when_runs_pause_then_the_next_scores_all_that_came_due(sqlite_shop):
    sqlite_shop.run(0)

    metrics = sqlite_shop.trade_and_run(20).metrics

    assert metrics.query("kind == 'live'").observations.max() == SERIES * HORIZON


def test_when_a_shop_runs_for_weeks_then_its_tables_stop_growing_and_only_a_real_shift_raises_drift(
    tmp_path, new_database, hook, monkeypatch
):
    monkeypatch.setattr(live, "TRACKED_SERIES", 20)
    tables = shop_tables(items=[f"item {number}" for number in range(15)])
    shop = Shop(
        tmp_path, new_database("sqlite"), tables, forecast={"per_item": False}, monitor={"webhook_url": hook.url}
    )
    sizes = []
    for number in range(16):
        assert not [alert for alert in shop.trade_and_run(number).alerts if "drift" in alert.kind]
        sizes.append(
            [shop.value(f"SELECT count(*) FROM restock_{name}") for name in ("forecasts", "tracked_forecasts")]
        )
    assert sizes[14:] == [[3 * 30 * HORIZON, 20 * (7 * HORIZON + sum(range(HORIZON + 1)))]] * 2
    assert not hook.messages

    sales = tables["sales"]
    more = np.random.default_rng(1).poisson(sales.quantity)  # an exact double would be taken for rows loaded twice
    write_tables(shop.url, {"sales": sales.assign(quantity=sales.quantity + more * (sales.date >= night(15)))})
    for number in range(16, 19):
        shop.trade_and_run(number)

    assert "bias_drift" in set(shop.view("alerts").query("severity == 'critical'").kind)
    assert hook.messages[-1]["event"] == "critical_alerts"
    assert "above the forecast" in hook.messages[-1]["text"]
