import subprocess
import sys
import uuid

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pandas.testing import assert_frame_equal

import restock
from restock.api.ids import Ids
from restock.core.database import connect
from restock.sources.frames import from_frames
from tests.support.sales import AS_OF, day, poisson_shop, sold
from tests.support.shops import write_config, write_tables

SHOP = poisson_shop(5, 90)


TABLES = {
    "items": pd.DataFrame({"item_id": SHOP.item_id.unique(), "supplier_id": "mill", "unit_cost": 2.0, "price": 3.0}),
    "inventory": pd.DataFrame({"item_id": SHOP.item_id.unique(), "on_hand": 3, "on_order": 0}),
}


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    """Reads a view of a run on `SHOP`."""
    folder = tmp_path_factory.mktemp("api")
    write_tables(url := f"sqlite:///{folder / 'shop.db'}", {"sales": SHOP, **TABLES})
    summary = restock.run(write_config(folder, url, policy={"lead_time_days": 5}), as_of=str(AS_OF))
    assert (summary.as_of, summary.series) == (AS_OF, 5)

    def read(name):
        rows = pd.read_sql(f"SELECT * FROM restock_current_{name}", connect(url)).drop(columns="run_id")
        dates = rows.filter(regex="_date$|^period_|^month$")
        return rows.assign(**dates.apply(pd.to_datetime))

    return read


def assert_same(ours, theirs):
    assert len(ours)
    key = list(theirs.columns[:5])
    ours, theirs = (each.sort_values(key, ignore_index=True) for each in (ours, theirs))
    assert_frame_equal(ours, theirs.fillna(np.nan), check_dtype=False, check_like=True)


def test_when_more_quantiles_are_asked_for_then_they_lie_in_order_among_those_that_run_publishes(published):
    ours = restock.forecast(SHOP, quantiles=[0.99, 0.05, 0.5, 0.825, 0.95], **TABLES)

    assert_same(ours.drop(columns=["p82_5", "p99"]), published("forecasts"))
    assert ours.eval("p50 <= p82_5 <= p95 <= p99").all() and ours.p99.sum() > ours.p95.sum() > ours.p82_5.sum()


def test_when_orders_are_recommended_then_they_are_those_that_run_publishes(published):
    ours = restock.recommend(SHOP, lead_time_days=5, **TABLES)

    assert_same(ours.lines, published("recommendations"))
    for name in ("purchase_orders", "plan", "plan_months"):
        assert_same(getattr(ours, name), published(name))
    assert [alert.message for alert in ours.alerts] == list(published("alerts").message)


def test_when_the_window_is_the_cover_then_its_total_is_the_one_that_orders_rest_on(published):
    ours, lines = restock.forecast_totals(SHOP, days=12, **TABLES), published("recommendations").sort_values("item_id")

    for name in ("p05", "p50", "p95", "mean"):
        assert ours[name].tolist() == pytest.approx(lines[f"demand_{name}"].tolist(), abs=0.001)


def test_when_a_window_starts_later_then_its_mean_is_that_of_its_days(published):
    ours = restock.forecast_totals(SHOP, start=day(7), days=3, quantiles=[0.9], **TABLES)

    days = published("forecasts").query("8 <= horizon <= 10")
    assert ours["mean"].tolist() == pytest.approx(days.groupby("item_id")["mean"].sum().tolist(), abs=0.001)
    assert list(ours.iloc[0, 2:4]) == [day(7), day(9)]


def test_when_groups_are_forecast_then_they_are_those_that_run_publishes(published):
    ours = restock.forecast_groups(SHOP, **TABLES)

    assert_same(ours.drop(columns=["item_id", "location_id", "category"]), published("group_forecasts"))
    assert set(ours.item_id) == {"", *SHOP.item_id}


def test_when_steady_sales_are_backtested_then_restock_serves_them_all():
    result = restock.backtest(sold("tea", [4] * 60), lead_time_days=2, days=21, dates=1, per_item=False)

    assert (result.first_day, result.series) == (day(-21).date(), 1)
    assert result.rules.set_index("rule").fill_rate["restock"] == 1


@pytest.mark.parametrize(
    "ids",
    [
        pd.Series([7, 2**60 + 1]),
        pd.Series([7, 12], dtype="uint8"),
        pd.Series(["007", "7"]),
        pd.Series([7.0, 1.5]),
        pd.Series(pd.Categorical([7, 3], [9, 7, 3], ordered=True)),
        pd.Series([uuid.UUID(int=1), uuid.UUID(int=2)]),
    ],
)
def test_when_ids_are_given_in_some_type_then_they_come_back_in_it(ids):
    sales = pd.DataFrame({"date": day(-1), "item_id": ids, "store": ids, "quantity": 1})
    texts = from_frames({"sales": sales}).sales.keys

    rows = Ids.of({"sales": sales}).restore(texts.assign(source_location_id=["", texts.location_id[0]]))

    assert rows.item_id.equals(ids) and rows.location_id.equals(ids)
    assert rows.source_location_id[1] == ids[0] and (pd.isna(rows.source_location_id[0]) or ids[0] == "007")


def test_when_another_table_has_an_id_that_the_type_cannot_hold_then_no_id_is_changed():
    tables = {"sales": sold(7, [1]), "items": pd.DataFrame({"item_id": ["7", "008"]})}

    assert Ids.of(tables).restore(pd.DataFrame({"item_id": ["008", "7"]})).item_id.tolist() == ["008", 7]


def test_when_the_sales_are_an_arrow_table_then_the_result_joins_with_it():
    sales = pa.table(
        {
            "date": [day(offset).date() for offset in range(-9, 0)],
            "item_id": [42] * 9,
            "store": pa.DictionaryArray.from_arrays(pa.array([0] * 9, pa.uint32()), ["01"]),
            "quantity": [3] * 9,
        }
    )

    forecasts = restock.forecast(sales, horizon=1)

    assert forecasts[["item_id", "location_id", "p50"]].to_numpy().tolist() == [[42, "01", 3]]


def test_when_no_date_is_given_then_weekly_totals_are_forecast_from_the_week_after_the_last():
    forecasts = restock.forecast(sold("0042", [70] * 30, step=7), frequency="week", horizon=2)
    assert list(forecasts.period_start) == [day(0), day(7)]
    assert set(forecasts.item_id) == {"0042"}


def test_when_a_forecast_is_made_then_the_caller_s_frame_is_untouched():
    sales = SHOP.copy()
    restock.forecast(sales, as_of=day(-5), horizon=1)
    assert_frame_equal(sales, SHOP)


@pytest.mark.parametrize(
    ("sales", "options", "error", "message"),
    [
        (SHOP, {"horizon": 5000}, restock.ConfigError, "horizon is 5000; give at most 366"),
        (SHOP, {"frequency": "daily"}, restock.ConfigError, "frequency is 'daily'.*'day', 'week' or 'month'"),
        (SHOP, {"as_of": "15/06/2026"}, restock.ConfigError, "as_of is '15/06/2026'"),
        (SHOP.drop(columns="quantity"), {}, restock.InputError, 'no column "quantity"'),
        (SHOP, {"promotion": SHOP}, restock.ConfigError, "no argument promotion; did you mean promotions"),
        (SHOP, {"quantiles": [5, 95]}, restock.ConfigError, r"quantiles is \[5, 95\]; give shares"),
        ("sales.csv", {}, restock.InputError, "sales is a str; give a pandas"),
        (SHOP[:0], {}, restock.InputError, "sales"),
    ],
)
def test_when_an_argument_is_wrong_then_the_error_names_it(sales, options, error, message):
    with pytest.raises(error, match=message):
        restock.forecast(sales, **options)


def test_when_the_package_is_imported_then_the_heavy_libraries_are_not():
    script = "import sys, restock; print({'pandas', 'lightgbm', 'sqlalchemy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
