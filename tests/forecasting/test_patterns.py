"""Demand that a buyer would foresee, drawn from known rates. The level is held against the true distribution."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tests.support.sales import AS_OF, answer_for, day, poisson_shop, sold

DAYS, COVER = 1100, 14
OFFSETS = np.arange(-DAYS, 60)
DATES = pd.DatetimeIndex([day(offset) for offset in OFFSETS])
PAST, COVERED = OFFSETS < 0, (OFFSETS >= 0) & (OFFSETS < COVER)
CROWD = poisson_shop(15, DAYS)


def drawn(item, rates, seed=0):
    return sold(item, np.random.default_rng(seed).poisson(rates[PAST]))


def assert_serves(answer, item, rates, ceiling=1.3):
    truth, level = stats.poisson(rates[COVERED].sum()), answer.levels(item).order_up_to
    assert truth.cdf(level) > 0.8
    assert level < ceiling * truth.ppf(0.95)


def test_when_one_item_sells_for_ten_days_before_a_moving_feast_then_its_own_models_stock_it():
    feasts = [-1050, -700, -335, 11]
    rates = np.where(np.any([(feast - 10 < OFFSETS) & (feast >= OFFSETS) for feast in feasts], axis=0), 40.0, 8)
    events = pd.DataFrame({"date": [day(feast) for feast in feasts], "name": "Feast"})
    own, pooled = (
        answer_for(CROWD, drawn("a", rates), events=events, forecast={"per_item": on}) for on in (True, False)
    )
    assert_serves(own, "a", rates)
    assert pooled.levels("a").order_up_to < 0.7 * own.levels("a").order_up_to


@pytest.mark.parametrize("is_peak", [DATES.day == 25, DATES.is_month_end], ids=["payday", "month end"])
def test_when_an_item_peaks_on_one_day_of_each_month_then_that_day_is_foreseen(is_peak):
    rates = np.where(is_peak, 50.0, 10)
    forecast = answer_for(CROWD, drawn("a", rates), forecast={"horizon": 28}).forecast("a")
    assert forecast["mean"].to_numpy() == pytest.approx(rates[~PAST][:28], rel=0.2)


@pytest.mark.parametrize("warmth", [-2, 2])
def test_when_an_item_follows_a_driver_then_the_values_ahead_move_it_and_no_other(warmth):
    values = np.where(PAST, np.random.default_rng(1).normal(size=len(OFFSETS)), warmth)
    rates, drivers = 20 * np.exp(0.3 * values), pd.DataFrame({"date": DATES, "name": "heat", "value": 18 + 5 * values})
    answer = answer_for(CROWD, drawn("a", rates), drivers=drivers)
    assert_serves(answer, "a", rates)
    assert answer.levels("other 14").demand_mean == pytest.approx(20 * COVER, rel=0.06)


def test_when_a_driver_is_missing_ahead_then_it_is_taken_as_usual_and_the_band_widens():
    values = np.random.default_rng(1).normal(size=len(OFFSETS)) * PAST
    sales, drivers = (
        drawn("a", 50 * np.exp(0.3 * values)),
        pd.DataFrame({"date": DATES, "name": "heat", "value": values}),
    )
    told, untold = (answer_for(CROWD, sales, drivers=rows).forecast("a") for rows in (drivers, drivers[PAST]))
    assert untold.p50.mean() == pytest.approx(told.p50.mean(), rel=0.12)
    assert (untold.p95 - untold.p05).mean() > 1.5 * (told.p95 - told.p05).mean()


@pytest.mark.parametrize(("factor", "days"), [(2.5, 12), (0.4, 25)])
def test_when_one_item_of_a_calm_shop_has_stepped_then_its_level_is_the_new_one(factor, days):
    rates = np.where(-days <= OFFSETS, 30.0 * factor, 30)
    assert_serves(answer_for(CROWD, drawn("a", rates)), "a", rates)


@pytest.mark.parametrize("monthly", [0.96, 1.04])
def test_when_the_shop_grows_steadily_then_a_long_cover_follows_the_trend(monthly):
    ahead = np.arange(-450, 100)
    rates = 30 * monthly ** (ahead / 30)
    sales = [sold(f"{n}", np.random.default_rng(n).poisson(rates[ahead < 0])) for n in range(12)]
    levels = answer_for(*sales, policy={"lead_time_days": 93}).recommendations
    assert levels.demand_mean.mean() == pytest.approx(rates[ahead >= 0].sum(), rel=0.04)


def test_when_sales_are_steady_by_the_day_then_each_month_is_forecast_by_its_length():
    as_of = AS_OF.replace(day=1)
    sales = poisson_shop(5, 400, rates=(300, 300)).query("date < @pd.Timestamp(@as_of)")
    forecast = answer_for(sales, as_of=as_of, forecast={"frequency": "month", "horizon": 9}).forecast("other 0")
    assert forecast["mean"].to_numpy() == pytest.approx(300 * forecast.period_start.dt.days_in_month, rel=0.025)


def test_when_a_peak_has_been_seen_once_then_the_level_allows_for_it_in_full():
    rates = 10 + 30 * np.exp(-((((OFFSETS - 7 + 182) % 365 - 182) / 20) ** 2))
    answer = answer_for(*(drawn(f"{n}", rates * (OFFSETS > -430), n) for n in range(20)))
    truth = rates[COVERED].sum()
    assert 0.6 * truth < answer.recommendations.demand_mean.mean() < 1.05 * truth
    assert truth < answer.recommendations.order_up_to.mean() < 1.4 * truth


def test_when_an_item_is_marked_as_seasonal_then_one_season_stocks_it_and_it_is_zero_outside():
    rates = np.where(DATES.strftime("%m-%d").to_series().between("06-22", "08-10") & (OFFSETS > -400), 12.0, 0)
    items = pd.DataFrame({"item_id": ["a"], "season_start": "06-22", "season_end": "08-10"})
    answer = answer_for(CROWD, drawn("a", rates), items=items)
    assert (answer.forecast("a").p95[:7] == 0).all()
    assert_serves(answer, "a", rates, ceiling=1.6)


def test_when_every_item_has_sold_once_then_the_forecast_is_the_smoothed_one():
    answer = answer_for(*(sold(f"{n}", [3] + [0] * n) for n in range(0, 200, 4)))
    assert set(answer.forecasts.model) <= {"smoothed", "borrowed"}
    assert answer.recommendations.demand_mean.median() < 1


def test_when_items_of_a_wholesaler_have_long_been_silent_then_none_is_stocked_past_all_that_it_sold():
    random = np.random.default_rng(0)
    lumps = (random.random((60, 300)) < 0.02) * random.lognormal(4, 1.2, (60, 300)).round()
    lumps[:10, -120:], lumps[:10, 20] = 0, 50
    sales = [sold(f"{n:02}", each) for n, each in enumerate(lumps)]
    levels = answer_for(sold("daily", [5] * 300), *sales, policy={"lead_time_days": 90}).recommendations[:10]
    assert (levels.order_up_to <= np.maximum(lumps[:10].sum(axis=1), 1.5 * levels.demand_mean + 1)).all()


def test_when_a_regular_seller_has_been_silent_for_five_months_then_a_long_cover_gets_little():
    random = np.random.default_rng(1)
    lumps = (random.random((40, 260)) < 0.35) * random.lognormal(1.5, 1, (40, 260)).round()
    lumps[0, -150:], lumps[20:, 60:170] = 0, 0  # others did come back
    sales = [sold(f"{n:02}", each) for n, each in enumerate(lumps)]
    levels = answer_for(sold("daily", [5] * 260), *sales, policy={"lead_time_days": 90}).levels("00")
    assert levels.order_up_to <= max(lumps[0].sum() / 20, 1.5 * levels.demand_mean + 1)


def test_when_a_weekly_best_seller_stepped_up_in_a_short_history_then_the_median_is_near_the_new_level():
    random = np.random.default_rng(0)
    others = [sold(f"{n}", random.poisson(rate, 17), step=7) for n, rate in enumerate(np.geomspace(20, 500, 40))]
    stepped = sold("a", random.poisson([600] * 11 + [950] * 6), step=7)
    answer = answer_for(stepped, *others, forecast={"frequency": "week"})
    assert answer.forecast("a").p50.iloc[0] == pytest.approx(950, rel=0.04)
