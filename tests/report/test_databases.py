"""The commands and the dashboards' queries, on each kind of database."""

import json
import re
from pathlib import Path

import pandas as pd
import pytest

from tests.report.grocer import day, open_grocer, recommended, run_on, succeed

DASHBOARDS = Path(__file__).parents[2] / "sql" / "dashboards"
TYPED = ["0042", "ab1", "AB1", "iron PAN"]


def dashboard_queries(shop):
    return {path.stem: shop.query(path.read_text()) for path in DASHBOARDS.glob("*.sql")}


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
    assert set(results) == {"freshness", "loss_over_time", "coverage", "orders_by_supplier", "items_at_risk"}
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


@pytest.mark.parametrize("kind", ["postgresql", "mysql"])
def test_when_the_shop_is_on_a_server_then_every_result_is_as_on_sqlite(kind, new_database, tmp_path):
    on_server, on_sqlite = shops = [open_grocer(tmp_path / name, new_database(name)) for name in (kind, "sqlite")]
    for each in shops:
        run_on(each)
    for arguments in (["orders", "--all"], ["orders", "--supplier", "old mill"], *(["explain", i] for i in TYPED)):
        assert succeed(on_server, *arguments) == succeed(on_sqlite, *arguments)
    assert page_data(on_server, tmp_path) == page_data(on_sqlite, tmp_path)

    wanted = dashboard_queries(on_sqlite)
    for name, rows in dashboard_queries(on_server).items():
        columns = [column for column in rows if not column.endswith(("date", "_at", "as_of"))]
        assert len(rows), name
        pd.testing.assert_frame_equal(rows[columns], wanted[name][columns], check_dtype=False, obj=name)

    succeed(on_server, "orders", "--output", tmp_path / "placed.xlsx")
    succeed(on_server, "import", "open_orders", tmp_path / "placed.xlsx", "--add")
    assert on_server.value("SELECT count(*) FROM open_orders") == 1 + len(recommended(on_server, "status = 'order'"))


def test_when_each_grafana_query_runs_on_postgresql_then_it_has_rows_that_its_panel_can_draw(new_database, tmp_path):
    shop = open_grocer(tmp_path, new_database("postgresql"))
    run_on(shop, -1)
    summary, shown = run_on(shop), {}
    for panel in json.loads((DASHBOARDS / "grafana.json").read_text())["panels"]:
        for kind in ("live", "holdout"):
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
    assert len(shown["Alerts"]) == len(summary.alerts)
