"""The commands and the dashboards' queries, on each kind of database."""

import json
import re

import pandas as pd
import pytest

from tests.report.grocer import day, open_grocer, recommended, run_on, succeed
from tests.support.dashboards import DASHBOARDS, dashboard_queries
from tests.support.shops import execute

TYPED = ["0042", "ab1", "AB1", "iron PAN"]
AS_TRANSFERS = (
    "UPDATE restock_recommendations SET status = 'transfer', source_location_id = 'depot' WHERE item_id = 'old'"
)


def page_data(shop, folder):
    succeed(shop, "report", "--output", folder / "report.html")
    blocks = re.findall('<script type="application/json".*?>(.*)</script>', (folder / "report.html").read_text("utf-8"))
    return json.loads(blocks[1]), json.loads(blocks[2])


def expand_macros(sql, kind):
    """As Grafana's PostgreSQL data source does."""
    sql = re.sub(r"\$__timeFilter\((.*?)\)", rf"\1 BETWEEN '{day(-90)}T00:00Z' AND '{day(2)}T00:00Z'", sql)
    return sql.replace("$kind", kind).replace(":", r"\:")


def test_when_the_dashboard_queries_run_then_they_agree_with_the_runs_own_figures(shop):
    results, run = dashboard_queries(shop), shop.query("SELECT * FROM restock_runs WHERE run_id = 2").iloc[0]
    assert results["freshness"][["run_id", "series", "last_status"]].to_numpy().tolist() == [[2, 26, "succeeded"]]
    today = results["orders_by_supplier"].query("status == 'order'")
    assert (today.order_lines.sum(), today.order_value.sum()) == pytest.approx((run.orders, run.order_value))
    losses = results["loss_over_time"].query("kind == 'holdout'")
    assert list(losses["quantile"]) == [0.05, 0.5, 0.95] * 2
    assert list(losses.skill) == pytest.approx(list(1 - losses.pinball_loss / losses.baseline_pinball_loss))
    assert results["coverage"].query("kind == 'holdout' and segment == 'all'").coverage.between(0.7, 1).item()
    at_risk = results["items_at_risk"]
    assert {"3E2", "-7"} <= set(at_risk.item_id)
    assert not {"NA", "old"} & set(at_risk.item_id)
    assert at_risk.money_at_risk.is_monotonic_decreasing


def test_when_the_queries_add_up_sales_stock_and_money_then_they_agree_with_the_inputs(shop):
    results = dashboard_queries(shop)
    periods, months = results["forecast_against_actual"], results["months_ahead"].query("level == 'all'")
    assert periods.sold[0] == pytest.approx(shop.value(f"SELECT sum(quantity) FROM sales WHERE date = '{day(-1)}'"))
    assert list(periods.period_start) == [str(day(offset)) for offset in range(-1, 14)]
    assert periods[1:].eval("p05 < forecast < p95").all()
    so_far = f"FROM sales JOIN items USING (item_id) WHERE date >= '{day(0).replace(day=1)}'"
    sold = shop.query(f"SELECT total(quantity), total(quantity * price) {so_far}").iloc[0]
    assert list(months.sold) == pytest.approx([*sold, 0, 0], abs=0.01)
    stock = shop.value("SELECT sum(on_hand * unit_cost) FROM restock_current_recommendations WHERE on_hand > 0")
    health, empty = results["stock_health"], recommended(shop, "on_hand <= 0 AND item_id <> 'old'")
    assert (health.stock_value.sum(), health.empty_series.sum()) == (pytest.approx(stock, abs=0.1), len(empty))
    assert 0 < health.excess_value.sum() < stock
    planned = shop.value("SELECT sum(value) FROM restock_current_plan")
    assert list(results["cash_plan"][["purchases", "payments"]].sum()) == pytest.approx([planned] * 2, abs=0.5)
    service = results["service_reached"].query("kind == 'holdout' and segment == 'all'").iloc[0]
    assert service.service_asked == pytest.approx(0.95) and service.service_reached > 0.7


@pytest.mark.parametrize("kind", ["postgresql", "mysql"])
def test_when_the_shop_is_on_a_server_then_every_result_is_as_on_sqlite(kind, new_database, tmp_path):
    on_server, on_sqlite = shops = [open_grocer(tmp_path / name, new_database(name)) for name in (kind, "sqlite")]
    for each in shops:
        run_on(each)
    for arguments in (["orders", "--all"], ["orders", "--supplier", "old mill"], *(["explain", i] for i in TYPED)):
        assert succeed(on_server, *arguments) == succeed(on_sqlite, *arguments)
    assert page_data(on_server, tmp_path) == page_data(on_sqlite, tmp_path)

    for each in shops:
        execute(each.url, AS_TRANSFERS)
    wanted = dashboard_queries(on_sqlite)
    for name, rows in dashboard_queries(on_server).items():
        columns = [
            column for column in rows if not column.endswith(("date", "_at", "as_of", "_start", "_end", "month"))
        ]
        assert len(rows), name
        pd.testing.assert_frame_equal(rows[columns], wanted[name][columns], check_dtype=False, obj=name)

    succeed(on_server, "orders", "--output", tmp_path / "placed.xlsx")
    succeed(on_server, "import", "open_orders", tmp_path / "placed.xlsx", "--add")
    assert on_server.value("SELECT count(*) FROM open_orders") == 1 + len(recommended(on_server, "status = 'order'"))


def test_when_each_grafana_query_runs_on_postgresql_then_it_has_rows_that_its_panel_can_draw(new_database, tmp_path):
    shop = open_grocer(tmp_path, new_database("postgresql"))
    run_on(shop, -1)
    summary, shown = run_on(shop), {}
    execute(shop.url, AS_TRANSFERS)
    for panel in json.loads((DASHBOARDS / "grafana.json").read_text())["panels"]:
        for kind in ("holdout",) if "Service" in panel["title"] else ("live", "holdout"):  # no cover has ended yet
            (target,) = panel["targets"]
            rows = shown[panel["title"]] = shop.query(expand_macros(target["rawSql"], kind))
            assert len(rows) and rows.notna().any().all(), panel["title"]
            if target["format"] == "time_series":
                assert list(rows) == ["time", "metric", "value"]
                assert rows.time.is_monotonic_increasing
            if panel["type"] == "stat":
                assert rows.shape == (1, 1)
    assert shown["Lines to order today"].iloc[0, 0] == summary.orders
    assert shown["Value to order today"].iloc[0, 0] == pytest.approx(summary.order_value, abs=0.5)
    assert set(shown["Forecast against actual"].metric) == {"Sold", "Forecast", "5%", "95%"}
    assert len(shown["Alerts"]) == len(summary.alerts)
