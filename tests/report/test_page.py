"""What the report shows."""

import json
import re

import pytest
from selenium.webdriver import Keys

from restock.core.errors import InputError
from tests.report.grocer import (
    MARKUP,
    SETTINGS,
    copy_of,
    day,
    grocer_tables,
    open_grocer,
    recommended,
    run_on,
    succeed,
    written,
)
from tests.support.browser import PHONE
from tests.support.nights import Shop
from tests.support.shops import execute

DATE = f"{day(0):%a} {day(0).day} {day(0):%b %Y}"


def answers(page):
    return page.texts(".answer strong")


@pytest.fixture(scope="session")
def odd_report(shop, tmp_path_factory):
    """With a huge sale, no suppliers, lost sales, a biased location, and a run that was killed."""
    odd = copy_of(shop, tmp_path_factory.mktemp("odd"))
    for change in [
        f"INSERT INTO sales VALUES ('{day(-6)}', '0042', 'north', 50000)",
        "UPDATE restock_recommendations SET supplier_id = '', supplier_name = ''",
        "UPDATE restock_metrics SET value = 0.02 - 0.35 * (segment = 'location:north') WHERE metric = 'bias'",
        "UPDATE restock_outcomes SET lost = 0.5, lost_value = 2",
        "UPDATE restock_metrics SET value = 0.88 WHERE metric = 'coverage'",
        "INSERT INTO restock_runs (as_of, frequency, timezone, status, started_at, series, version, config_hash, "
        "trimmed) SELECT as_of, frequency, timezone, 'running', finished_at, 0, version, config_hash, 0 "
        "FROM restock_runs WHERE run_id = 2",
    ]:
        execute(odd.url, change)
    return written(odd)


@pytest.fixture(scope="session")
def refreshed(shop, tmp_path_factory):
    """The page that a good run left, and the one that a failed run then put in its place."""
    own = copy_of(shop, tmp_path_factory.mktemp("refreshed"))
    own.configure(**SETTINGS, report={"path": "www/index.html"})
    run_on(own)
    good = (own.folder / "www/index.html").rename(own.folder / "good.html")
    execute(own.url, "DROP TABLE sales")
    with pytest.raises(InputError):
        run_on(own)
    return good, own.folder / "www/index.html"


def test_when_the_page_opens_then_the_first_screen_answers_the_four_questions(shop, report, visit):
    page, lines = visit(report), recommended(shop)
    ordered, short = lines.query("status == 'order'"), lines.query("risk_before_arrival >= 0.5 and item_id != 'old'")
    assert answers(page)[:3] == ["Succeeded", f"{len(ordered)} lines", f"{len(short)} lines"]
    assert f"Worth {ordered.order_value.sum():,.2f}, from 2 suppliers" in page.text(".answers")
    assert len(page.in_view(".answer")) == 4
    assert not page.texts(".notice")
    stock, excess, *_ = page.in_view("#health dd")
    assert stock == f"{(lines.on_hand.clip(lower=0) * lines.unit_cost).sum():,.0f}"
    assert excess.split()[0] == f"{lines.excess_value.sum():,.0f}"


def test_when_a_forecast_day_has_passed_then_the_shops_sales_stand_beside_it_and_the_band_follows(shop, report, visit):
    page, sales = visit(report), grocer_tables()["sales"]
    sold = sales.quantity[sales.date == day(-1)].sum()
    issued = shop.value("SELECT sum(mean) FROM restock_forecasts WHERE run_id = 1 AND horizon = 1")
    bands = shop.query("SELECT * FROM restock_current_group_forecasts WHERE level = 'all' ORDER BY horizon")
    today = bands.query("span == 'period' and measure == 'quantity'").iloc[0]
    month = bands.query("span == 'month' and measure == 'value'").iloc[-1]
    assert page.in_view("#next-month dd") == [f"{month['mean']:,.0f}\nlikely {month.p05:,.0f} to {month.p95:,.0f}"]
    past, ahead = (
        [*map(float, re.findall(r"[\d.]+", text.split("\n", 1)[1]))] for text in page.readings("sales-chart", 2)
    )
    assert past[:2] + ahead == pytest.approx([sold, issued, today["mean"], today.p05, today.p95], abs=0.51)


def test_when_shelves_were_empty_then_the_first_screen_gives_the_sales_lost(odd_report, visit):
    assert visit(odd_report).in_view("#lost dd") == [f"52\n13 units, since {day(-1).day} {day(-1):%b}"]


def test_when_an_item_is_opened_then_it_shows_its_past_its_band_its_order_and_why(shop, report, visit):
    series = "item_id = '0042' AND location_id = 'north'"
    page, line = visit(report).open_item("0042 north"), recommended(shop, series).iloc[0]
    assert page.texts("#item-sum tr")[-1].split() == ["Order", f"{line.order_quantity:g}"]
    assert page.texts("#demand-chart .legend li") == ["Promotion", "Out of stock", "Sold", "5–95 band", "Median"]
    factors = page.texts("#item-factors tr")
    assert "at the usual rate" in factors[0]
    assert len(factors) == len(json.loads(line.factors)) + 1

    texts = page.readings("demand-chart", 20, Keys.ARROW_LEFT)
    days = {offset: text.split("\n") for offset, text in zip(range(13, -7, -1), texts, strict=True)}
    band = shop.query(f"SELECT * FROM restock_current_forecasts WHERE {series} AND horizon = 1").iloc[0]
    sold = grocer_tables()["sales"].set_index(["item_id", "location_id", "date"]).quantity["0042", "north", day(-2)]
    assert f"Band {band.p05:g} to {band.p95:g}" in days[0]
    assert days[-2] == [f"{day(-2):%a} {day(-2).day} {day(-2):%b}", f"Sold {sold:g}", MARKUP]
    assert [offset for offset, lines in days.items() if "Out of stock" in lines] == [-5, -6]


def test_when_stock_is_projected_then_it_ends_at_supply_less_expected_demand(shop, report, visit):
    page = visit(report, "#?item=3E2&at=north")
    line = recommended(shop, "item_id = '3E2' AND location_id = 'north'").iloc[0]
    (last,) = page.readings("stock-chart", 1, Keys.ARROW_LEFT)
    left, owed = map(float, re.search(r"close: ([\d.]+)\nWithout this order: ([\d.]+) owed", last).groups())
    # The course is a mean over sampled paths.
    assert (left, owed) == pytest.approx((line.order_quantity - line.demand_mean, line.demand_mean), abs=0.25)

    dashed, solid = (page.find(f"#stock-chart .legend .{colour} path") for colour in ("past", "model"))
    dash, gap = map(float, re.findall(r"[\d.]+", dashed.value_of_css_property("stroke-dasharray")))
    assert dashed.size["width"] > 2 * (dash + gap)
    assert solid.value_of_css_property("stroke-dasharray") == "none"


def test_when_one_sale_dwarfs_the_rest_then_it_is_labelled_and_the_band_stays_readable(odd_report, visit):
    page = visit(odd_report, "#?item=0042&at=north")
    assert page.text("#demand-chart .over") == "↑ 50,000"
    assert page.find("#demand-chart .model path.wash").size["height"] > 10


def test_when_accuracy_is_shown_then_the_scores_are_those_in_the_metrics(shop, report, visit):
    page, whole_shop = visit(report), "kind = 'holdout' AND segment = 'all' AND horizon IS NULL"
    losses = shop.query(
        f"SELECT run_id, quantile, value FROM restock_metrics WHERE {whole_shop} AND metric = 'pinball_loss' "
        "ORDER BY run_id, quantile NULLS LAST"
    )
    shown = page.texts("#quantiles tbody td:nth-child(2)")
    assert shown == [f"{value:.3f}" for value in losses.value[losses.run_id == 2]]
    over_time = [float(re.search(r"Loss (\S+)", text)[1]) for text in page.readings("loss-over-time", 2)]
    assert over_time == pytest.approx(list(losses.value[losses["quantile"].isna()]), rel=0.01)
    assert len(page.texts("#alerts li")) == len(shop.view("alerts"))
    reached = shop.value(f"SELECT value FROM restock_current_metrics WHERE {whole_shop} AND metric = 'service_reached'")
    assert f"enough {reached:.0%} of the time (aim: 95%)" in page.text(".answers")
    assert "95%" in page.text("#service tbody")


def test_when_a_segment_is_biased_then_it_is_marked_and_coverage_is_one_figure_throughout(odd_report, visit):
    page = visit(odd_report)
    assert page.text("#accuracy summary .badge") == "1 off target"
    page.click("#accuracy summary")
    assert page.texts("#accuracy details td:last-child .critical") == ["−33% low"]
    assert "The band held 88% of sales" in page.text(".answers")
    assert set(page.texts("#quantiles td:last-child, #accuracy details td:nth-last-child(2)")) == {"88%"}
    assert "88%" in page.readings("coverage-by-horizon", 1)[0]


def test_when_the_cash_plan_is_shown_then_it_is_what_the_plan_command_prints(shop, report, visit):
    page = visit(report)
    page.click("#plan summary")
    printed = [line.split() for line in succeed(shop, "plan").splitlines() if re.match(r"\w{3} \d{4}|In all", line)]
    assert [row.split() for row in page.texts("#plan tbody tr")] == printed
    assert printed[-1]


@pytest.fixture(scope="session")
def unseen_report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unseen")
    shop = Shop(folder, f"sqlite:///{folder / 'shop.db'}", policy={"lead_time_days": 60})
    shop.run()
    return written(shop)


def test_when_orders_reach_into_an_unseen_season_then_the_first_screen_says_so(unseen_report, visit):
    page = visit(unseen_report)
    assert re.search("A season not yet seen.*never seen 3 Jun to 8 Aug", page.in_view(".notice")[-1])
    assert answers(page)[-1] == "With care"


def test_when_names_hold_markup_then_they_stay_text_everywhere(report, visit):
    page = visit(report)
    page.click("#accuracy summary")
    assert MARKUP in page.text("#accuracy details")
    assert "Dale & <i>Sons</i>" in page.text("[data-supplier='DAIRY']")
    page.open_item("3E2 south")
    assert page.text("#item-title") == MARKUP
    assert page.text("#item-about") == "3E2 · <b>south</b> · Dale & <i>Sons</i>"
    assert page.run("return document.querySelector('img, i')") is None
    assert "south" not in page.texts("b")


def test_when_opened_on_a_phone_then_nothing_is_wider_than_the_screen(report, visit):
    page, overflow = visit(report, size=PHONE), "return arguments[0].scrollWidth - arguments[0].clientWidth"
    assert len(page.in_view(".answer strong")) == 4
    assert [page.run(overflow, page.find(part)) for part in ("html", "#orders .scroll", "#plan .scroll")] == [0, 0, 0]
    assert page.run(overflow, page.open_item("3E2").find("dialog")) == 0


@pytest.mark.parametrize("left_open", [False, True])
def test_when_the_page_is_looked_at_days_later_then_its_cards_agree_with_its_age(report, visit, left_open):
    page = visit(report, days_later=0 if left_open else 3)
    if left_open:
        assert page.texts(".answer h2")[1] == "To order today"
        page.pass_days(1)
    then = f"on {day(0).day} {day(0):%b}"
    assert page.texts(".answer h2")[1:3] == [f"To order {then}", f"Running out {then}"]
    assert page.texts(".answer.warning strong")[0] == answers(page)[0] == "Not today’s"
    assert page.in_view(".notice")[0].startswith(f"These results are not today’s. They are for {DATE}")
    assert page.text("#orders .caution") == f"These results are not today’s. As of {DATE}."


def test_when_a_run_is_killed_after_a_good_one_then_the_page_does_not_say_succeeded(odd_report, visit):
    page = visit(odd_report)
    assert answers(page)[0] == "Not finished"
    assert "Run 3 is under way, or was killed" in page.in_view(".notice")[0]


def test_when_report_path_is_set_then_each_run_refreshes_the_page_even_one_that_fails(refreshed, visit):
    assert "Run 3 finished" in visit(refreshed[0]).text(".answer")
    page = visit(refreshed[1])
    assert "Failed Shown is the last good one: run 3" in page.text(".answer")
    assert 'no table "sales"' in page.text(".notice.critical")


def test_when_the_last_run_failed_then_the_warning_and_the_date_go_wherever_orders_do(refreshed, visit):
    page, warning = visit(refreshed[1], "#orders"), [f"The last run failed. As of {DATE}."]
    page.driver.refresh()
    assert page.in_view(".caution") == warning
    page.find("#list tbody tr:last-child")
    assert page.in_view(".caution") == warning
    page.click("#list tbody tr:last-child th")
    assert page.in_view(".caution") == warning
    assert page.texts("#demand-chart > svg")
    page.click("#item-close")
    page.until(lambda: "item" not in page.address)
    page.choose(supplier="Old Mill")
    page.click("#copy")
    assert "The last run failed" in (copied := page.pasted())
    assert "no table" not in copied


def test_when_there_is_only_a_sales_table_then_the_page_gives_levels(bare_shop, visit):
    page = visit(written(bare_shop))
    assert answers(page)[1:3] == ["Levels only", "Not known"]
    levels = recommended(bare_shop).sort_values("demand_mean", ascending=False).order_up_to
    assert [float(text) for text in page.column("Stock up to")] == list(levels)
    page.click("#list tbody tr th")
    assert page.texts("#demand-chart > svg")
    assert not page.texts("#item-stock, #send, #plan")


def test_when_no_supplier_is_named_then_the_first_screen_lists_the_orders_themselves(shop, odd_report, visit):
    first = recommended(shop, "status = 'order'").nlargest(1, "money_at_risk").iloc[0]
    page = visit(odd_report)
    assert page.texts(".pair h3")[0] == "Most pressing orders"
    page.click(".pair .line")
    assert page.text("#item-about") == f"{first.item_id} · {first.location_id}"


def test_when_no_run_has_succeeded_then_the_page_says_so(tmp_path, visit):
    shop = open_grocer(tmp_path, f"sqlite:///{tmp_path / 'shop.db'}")
    assert "No run has succeeded yet" in visit(written(shop)).text("main")


def multiply(shop, table, copies):
    names = shop.query(f"SELECT * FROM {table} LIMIT 0").columns
    changed = {"item_id": "item_id || '-' || copy", "item_name": f"item_name || ' {'long name ' * 8}'"}
    execute(
        shop.url,
        f"WITH RECURSIVE copies (copy) AS (SELECT 1 UNION ALL SELECT copy + 1 FROM copies WHERE copy < {copies}) "
        f"INSERT INTO {table} SELECT {', '.join(changed.get(name, name) for name in names)} "
        f"FROM {table}, copies WHERE run_id = 2",
    )


@pytest.fixture(scope="session")
def large_shop(shop, tmp_path_factory):
    large = copy_of(shop, tmp_path_factory.mktemp("large"))
    for table in ("restock_recommendations", "restock_forecasts"):
        multiply(large, table, 1200)
    execute(large.url, "UPDATE restock_runs SET series = (SELECT count(*) FROM restock_current_recommendations)")
    written(large)
    return large


def test_when_the_shop_has_30000_series_then_the_page_stays_small_and_says_what_it_lacks(large_shop, visit):
    path, count = large_shop.folder / "report.html", large_shop.value("SELECT max(series) FROM restock_runs")
    assert count > 30_000
    assert path.stat().st_size < 10_000_000

    page = visit(path)
    ordered = large_shop.value("SELECT count(*) FROM restock_current_recommendations WHERE status = 'order'")
    assert answers(page)[1] == f"{ordered:,} lines"
    assert page.run("return document.querySelectorAll('*').length") < 3000
    assert f"most pressing of {count:,} series" in page.text("#left-out")
    assert page.open_item("spiceS1-1200").texts("#item-left-out")
