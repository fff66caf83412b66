"""Finding one's way in the report's list."""

import pytest
from selenium.webdriver import Keys

from tests.report.grocer import recommended
from tests.support.browser import PHONE


def figures(texts):
    return [text and float(text.strip("<>%").replace(",", "")) for text in texts]


def test_when_the_list_is_searched_then_lines_are_found_whatever_the_view_accents_or_spaces(report, visit):
    page = visit(report)
    ordered = page.column("Item")
    for text, found in [("CRÈME north", 1), ("creme", 2), ("cremefraiche", 2)]:
        page.search(text)
        assert page.column("Item") == ["Crème fraîche 牛乳"] * found
    page.search("iron pan")  # not to be ordered today
    assert page.column("Item") == ["Iron pan"] * 2
    page.choose(view="To order (")
    assert page.texts("#no-match")
    page.click("#widen")
    assert page.column("Item") == ["Iron pan"] * 2
    page.click("#clear")
    assert (page.column("Item"), page.find("#search").get_property("value")) == (ordered, "")


def test_when_a_header_is_clicked_then_every_line_is_sorted_by_number_and_then_reversed(shop, report, visit):
    page = visit(report, "#orders?view=all")  # more lines than are drawn at first
    values = sorted(recommended(shop, "order_quantity > 0").order_value.round(2))
    blanks = [""] * (len(recommended(shop)) - len(values))
    for wanted in (values[::-1], values):
        page.click("#sort-value")
        page.click("#more")
        assert figures(page.column("Value")) == pytest.approx(wanted + blanks, abs=0.011)
    assert page.chosen("sort") == "By value"


def test_when_sorted_on_a_phone_then_the_order_can_be_reversed_and_urgency_restored(report, visit):
    page = visit(report, size=PHONE)
    by_urgency = page.column("Value")
    page.choose(sort="By value")
    page.click("#reverse")
    assert figures(page.column("Value")) == sorted(figures(by_urgency))
    page.choose(sort="By urgency")
    assert page.column("Value") == by_urgency


def test_when_stock_runs_out_or_is_in_excess_then_each_view_is_sorted_by_its_own_measure(shop, report, visit):
    page, lines = visit(report), recommended(shop, "status <> 'discontinued'")
    likeliest = lines.sort_values(["risk_before_arrival", "money_at_risk"], ascending=False)
    short = likeliest[likeliest.risk_before_arrival >= 0.5]
    assert [text.split()[0] for text in page.texts(".pair .panel + .panel .line small:only-child")] == [
        *short.location_id[:6]
    ]
    page.click("#alerts [data-view='short']")  # under “… more coming stockout alerts”
    page.run("document.getElementById('more').click()")
    assert figures(page.column("Risk")) == pytest.approx(list(100 * short.risk_before_arrival), abs=1)
    page.click("#health [data-view='overstock']")
    excess = sorted(lines.excess_value[lines.status == "overstock"], reverse=True)
    assert figures(page.column("Excess")) == excess
    assert page.text("#tally") == f"2 lines, with an excess worth {sum(excess):,.2f}"


def test_when_an_item_is_opened_then_back_forward_and_its_address_keep_the_list_and_the_filters(report, visit):
    page = visit(report)
    page.click("[data-supplier='MILL']")
    page.choose(location="<b>south")

    def shown():
        return page.chosen("supplier"), page.chosen("location"), page.column("Item"), page.text("#tally")

    before = shown()
    assert (set(page.column("Supplier")), set(page.column("Location"))) == ({"Old Mill"}, {"<b>south</b>"})
    page.click("#list tbody tr th")
    address, scrolled = page.address, page.run("return scrollY")
    page.driver.back()
    page.until(lambda: not page.texts("dialog"))
    assert (page.run("return scrollY"), shown()) == (pytest.approx(scrolled, abs=1), before)
    page.driver.forward()
    assert page.until(lambda: page.texts("#item-title")) == before[2][:1]
    page.act().send_keys(Keys.ESCAPE).perform()
    page.until(lambda: "item" not in page.address)

    visit(report, address)
    assert page.texts("#item-title") == before[2][:1]
    page.click("#item-close")
    page.until(lambda: "item" not in page.address)
    page.click("nav [href='#alerts']")
    visit(report, "#orders?view=gone&supplier=gone&sort=gone&item=gone")
    assert (page.chosen("supplier"), page.texts("dialog")) == ("All suppliers", [])
    page.driver.back()
    assert page.until(lambda: "alerts" in page.address and shown()) == before


def test_when_a_name_is_double_clicked_then_it_stays_open_and_a_drag_opens_nothing(report, visit):
    page = visit(report, size=(1800, 768))  # so wide that the names lie beside the dialog
    start, end = (page.find(f"#list tbody tr:nth-child({row}) td") for row in (1, 3))
    page.act().drag_and_drop(start, end).perform()
    assert not page.texts("dialog")
    page.act().move_to_element_with_offset(
        name := page.find("#list tbody button"), 4 - name.size["width"] // 2, -8
    ).double_click().perform()
    assert page.texts("dialog")
    page.act().pause(0.7).move_by_offset(-40, 0).click().perform()  # too late for a triple click
    page.until(lambda: "item" not in page.address)
    assert not page.texts("dialog")
