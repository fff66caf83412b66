"""Groups' bands, from series whose true distributions are known."""

from datetime import date

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from restock.config.settings import ForecastSettings
from restock.core.arrays import QUANTILE_COLUMNS, QUANTILES
from restock.demand.building import build_history
from restock.groups.forecasts import GroupForecasts
from restock.sources.frames import from_frames

BAND, KEY = list(QUANTILE_COLUMNS), ["level", "group_id", "measure", "span", "horizon"]
AS_OF, HORIZON = date(2026, 3, 11), 3


def forecast_groups(demand, dates, quantiles, mean, frequency="day", cuts=(), price=np.nan, as_of=AS_OF, places=2):
    """`demand` is (series, dates). Each series gets the same forecast for every period."""
    count = len(demand)
    series = pd.DataFrame(
        {"item_id": [f"{n // places:03}" for n in range(count)], "location_id": np.arange(count) % places}
    )
    sales = series.merge(pd.DataFrame({"date": dates}), how="cross").assign(quantity=demand.ravel())
    inputs = from_frames({"sales": sales}, as_of=as_of)
    history = build_history(inputs, ForecastSettings(frequency=frequency, horizon=HORIZON), as_of)
    groups = GroupForecasts(history, inputs.sales, np.broadcast_to(price, count))
    quantiles, means = np.broadcast_to(quantiles, (count, 3)), np.broadcast_to(mean, (70, count)).T
    parts = []
    for rows in map(slice, [0, *cuts], [*cuts, count]):
        parts.append(groups.add(rows, pd.DataFrame(quantiles[rows].repeat(HORIZON, axis=0), columns=BAND), means[rows]))
    return pd.concat(parts).astype(dict.fromkeys(KEY[:4], "str")).set_index(KEY).sort_index()


def days(count):
    return pd.date_range(end=AS_OF, periods=count + 1)[:-1]


@pytest.mark.parametrize("common", [0.1, 0.3])
def test_when_series_share_a_factor_then_the_shop_s_band_is_near_the_true_one(common):
    random = np.random.default_rng(1)

    def draw(periods):
        return random.poisson(20 * random.gamma(common**-2, common**2, periods), (60, periods))

    future = draw(20_000)
    rows = forecast_groups(draw(250), days(250), np.quantile(future[0], QUANTILES), 20.0)

    low, median, high = rows.loc[("all", "", "quantity", "period", 1), BAND]
    truth = np.quantile(future.sum(axis=0), QUANTILES)
    assert (median, high - low) == (pytest.approx(truth[1], rel=0.02), pytest.approx(truth[2] - truth[0], rel=0.2))


def test_when_series_are_independent_then_an_item_s_band_is_that_of_their_poisson_sum():
    demand = np.random.default_rng(2).poisson(3, (20, 250))

    rows = forecast_groups(demand, days(250), stats.poisson.ppf(QUANTILES, 3), 3.0, places=10)

    band = rows.loc[("item", "000", "quantity", "period", 1), BAND].tolist()
    assert band == pytest.approx(stats.poisson.ppf(QUANTILES, 30), abs=2)
    assert band == np.round(band).tolist()


def test_when_the_series_come_in_other_parts_then_the_rows_are_the_same_and_their_means_add_up():
    random = np.random.default_rng(3)
    mean, price = random.uniform(0.02, 9, 12).round(2), np.r_[[np.nan] * 3, random.uniform(1, 5, 9)]
    known = random.poisson(mean[:, None] + 1, (12, 80)), days(80), stats.poisson.ppf(QUANTILES, mean[:, None]), mean

    rows, in_parts = (forecast_groups(*known, cuts=cuts, price=price) for cuts in [(), (1, 2, 7)])

    pd.testing.assert_frame_equal(rows, in_parts, rtol=1e-4)
    totals = rows.xs(("period", 2), level=("span", "horizon")).groupby(["measure", "level"])["mean"].sum()
    assert totals.tolist() == pytest.approx([mean.sum()] * 3 + [np.nansum(mean * price)] * 3, abs=0.01)
    assert rows.eval("0 <= p05 <= p50 <= p95").all()
    assert ("item", "000", "value") not in rows.index.droplevel([3, 4])


@pytest.mark.parametrize(
    ("frequency", "dates", "each", "sold"),
    [
        ("day", days(60), 1, 10),
        ("week", days(60), 1, 8),  # 11 March is a Wednesday, and its week is forecast whole
        ("week", pd.date_range(end="2026-03-02", periods=20, freq="7D"), 7, 8),
    ],
)
def test_when_one_sells_a_day_then_each_month_has_its_days_of_which_those_past_are_sold(frequency, dates, each, sold):
    mean = {"day": 1.0, "week": 7.0}[frequency]

    rows = forecast_groups(np.full((2, len(dates)), each), dates, mean, mean, frequency, places=1)

    months = rows.loc[("item", "000", "quantity", "month")]
    assert months[[*BAND, "mean", "sold"]].to_numpy().tolist() == [[31] * 4 + [sold], [30] * 4 + [0]]
    assert months.period_end.dt.strftime("%F").tolist() == ["2026-03-31", "2026-04-30"]
    assert ("item", "period") not in rows.index.droplevel([1, 2, 4])


@pytest.mark.parametrize(("bias", "median"), [(1.04, 1.0), (2.0, 2.0)])
def test_when_a_monthly_sum_is_very_regular_then_it_corrects_a_small_error_and_not_a_known_change(bias, median):
    dates = pd.date_range(end="2026-02-01", periods=60, freq="MS")
    demand = np.random.default_rng(4).poisson(1000, (10, 60))

    rows = forecast_groups(demand, dates, bias * np.array([900, 1000, 1100]), bias * 1000, "month")

    shop = rows.loc[("all", "", "quantity")]
    assert shop.p50["period", 1] == pytest.approx(10_000 * median, rel=0.015)
    assert shop["mean"]["period", 1] == pytest.approx(10_000 * bias)
    assert shop.loc["month"].equals(shop.loc["period"].iloc[:2])


def test_when_a_doubtful_launch_doubles_a_monthly_sum_then_the_band_still_holds_its_mean():
    dates = pd.date_range(end="2026-02-01", periods=60, freq="MS")
    demand = np.random.default_rng(4).poisson([[1000], [0.02]], (2, 60))

    rows = forecast_groups(demand, dates, [[900, 1000, 1100], [100, 800, 3000]], 1000.0, "month")

    shop = rows.loc[("all", "", "quantity", "period", 1)]
    assert 1500 < shop.p50 < shop["mean"] < shop.p95
