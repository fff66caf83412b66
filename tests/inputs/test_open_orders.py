"""Keeping the list of open orders: deliveries close its lines, and a line that is added again corrects it."""

import pytest

from restock.sources.stock import first_day_unread

PLAIN, NAMED, DATED = "sku,qty,due\n", "sku,qty,due,PO Number\n", "sku,qty,due,Order Date\n"
LIST = "item_id,quantity,packs,order_value,order_date,due_date,on_order\n"


def lines(shop):
    return shop.rows("open_orders", "item_id quantity due_date")


def sell(shop, until=17):
    shop.load("sales", "date,sku,qty\n" + "".join(f"2026-05-{day:02},a,10\n" for day in range(1, until + 1)))


def count(shop, on_hand, day=18, *options):
    read_on = f"2026-05-{day}"
    return shop.load("inventory", f"sku,stock\na,{on_hand}", "--read-on", read_on, "--arrived-by", read_on, *options)


def await_delivery(shop, orders="a,80,2026-05-15", sold_until=17):
    """With 100 in stock on the 11th and 10 sold a day, 30 are left on the 18th."""
    sell(shop, sold_until)
    shop.load("inventory", "sku,stock\na,100", "--read-on", "2026-05-11")
    shop.load("open_orders", PLAIN + orders, "--add")


@pytest.mark.parametrize(
    ("on_hand", "left", "words"),
    [(30, [80], "Kept 1 line"), (33, [80], "Kept"), (110, [], "Closed 1"), (104, [], "Closed"), (60, [50], "30 came")],
)
def test_when_stock_is_read_then_a_line_keeps_what_has_not_come_however_often_it_is_read(shop, on_hand, left, words):
    await_delivery(shop)
    output = count(shop, on_hand)
    assert words in output
    assert "80 of a, due 2026-05-15" in output
    for _ in range(2):
        assert [quantity for _, quantity, _ in lines(shop)] == left
        count(shop, on_hand)


def test_when_the_rest_of_a_late_delivery_comes_then_its_line_is_closed(any_shop):
    await_delivery(any_shop, sold_until=19)
    count(any_shop, 60)
    any_shop.load("open_orders", PLAIN + "a,50,2026-05-20", "--add")
    assert lines(any_shop) == [("a", 50, "2026-05-20")]
    count(any_shop, 90, 20)
    assert lines(any_shop) == []


def test_when_one_of_two_lines_has_come_then_it_is_the_one_of_that_quantity(shop):
    await_delivery(shop, "a,80,2026-05-14\na,36,2026-05-15")
    count(shop, 66)
    assert lines(shop) == [("a", 80, "2026-05-14")]


def test_when_goods_came_early_then_their_line_is_closed_on_its_day(shop):
    await_delivery(shop)
    count(shop, 160, 13)
    count(shop, 110)
    assert lines(shop) == []


@pytest.mark.parametrize(("on_hand", "left"), [(30, 1), (110, 0)])
def test_when_the_stock_was_first_imported_without_the_option_then_the_earlier_one_still_tells(shop, on_hand, left):
    await_delivery(shop)
    shop.load("inventory", f"sku,stock\na,{on_hand}", "--read-on", "2026-05-18")
    count(shop, on_hand)
    assert len(lines(shop)) == left


@pytest.mark.parametrize(("on_hand", "left"), [(30, 1), (110, 0)])
def test_when_the_sales_since_are_not_imported_then_the_usual_ones_stand_in(shop, on_hand, left):
    await_delivery(shop, sold_until=10)
    assert ("import them" in count(shop, on_hand)) == bool(left)
    assert len(lines(shop)) == left


def test_when_there_is_no_earlier_stock_then_the_lines_are_closed_and_it_says_so(shop):
    sell(shop)
    shop.load("open_orders", PLAIN + "a,80,2026-05-15")
    assert "Closed 1 line unchecked" in count(shop, 30)
    assert lines(shop) == []


def test_when_goods_perish_then_what_was_thrown_away_is_not_taken_for_a_part_delivery(shop):
    await_delivery(shop)
    shop.load("items", "sku,shelf life\na,7")
    count(shop, 80)
    assert lines(shop) == []


def test_when_the_buyer_says_that_all_has_arrived_then_no_line_is_kept(shop):
    await_delivery(shop)
    assert "--all-arrived" in count(shop, 30)
    count(shop, 30, 18, "--all-arrived")
    assert lines(shop) == []


@pytest.mark.parametrize(
    ("first", "second", "quantities"),
    [
        (NAMED + "a,10,2099-01-05,P1", NAMED + "a,12,2099-01-09,P1", [12]),
        (NAMED + "a,10,2099-01-05,#1001", NAMED + "a,12,2099-01-09,1001.0", [12]),
        (NAMED + "a,10,2099-01-05,P1", NAMED + "a,10,2099-01-05,P2", [10, 10]),
        (NAMED + "a,10,2099-01-05,P1\na,20,2099-02-05,P1", NAMED + "a,25,2099-02-05,P1", [10, 25]),
        (NAMED + "a,10,2099-01-05,P1", "sku,qty,PO Number,Status\na,10,P1,Cancelled", []),
        (DATED + "a,10,2099-01-05,2026-05-01", DATED + "a,12,2099-01-09,2026-05-01", [12]),
        (DATED + "a,10,2099-01-05,2026-05-01", DATED + "a,10,2099-01-12,2026-05-08", [10, 10]),
        (PLAIN + "a,10,2099-01-05", PLAIN + "a,12,2099-01-05", [12]),
        (PLAIN + "a,10,2099-01-05", PLAIN + "a,0,2099-01-05", []),
        (PLAIN + "a,10,2026-05-05", PLAIN + "a,10,2099-01-05", [10]),
        (PLAIN + "a,10,2099-01-05", PLAIN + "a,12,2099-01-12", [10, 12]),
        (PLAIN + "a,10,2099-01-05\nb,7,2099-01-05", PLAIN + "a,10,2099-01-09\nb,7,2099-01-05", [10, 7]),
        (LIST + "a,70,,,2026-05-01,2026-05-08,0", LIST + "a,60,,,2026-05-01,2026-05-09,0", [60]),
        (LIST + "a,70,,,2026-05-01,2026-05-08,0", LIST + "a,5,,,2026-05-01,2026-05-08,70", [5, 70]),
        (PLAIN + "a,70,2026-05-08", LIST + "a,5,,,2026-05-01,2026-05-08,0", [5, 70]),
    ],
)
def test_when_a_line_is_added_then_a_correction_replaces_and_a_new_order_joins(shop, first, second, quantities):
    shop.sales()
    shop.load("open_orders", first, "--add")
    output = shop.load("open_orders", second, "--add")
    assert [quantity for _, quantity, _ in lines(shop)] == quantities
    assert ("Corrected 1 line" in output) == (len(quantities) <= first.count("\n"))


@pytest.mark.parametrize(("meaning", "days"), [("new", ["2099-01-05", "2099-01-12"]), ("corrections", ["2099-01-12"])])
def test_when_a_line_may_be_new_or_a_correction_then_it_is_refused_until_the_buyer_says(shop, meaning, days):
    shop.sales()
    shop.load("open_orders", PLAIN + "a,10,2099-01-05")
    assert "--treat-as" in shop.load("open_orders", PLAIN + "a,10,2099-01-12", "--add", code=3)
    shop.load("open_orders", None, "--add", "--treat-as", meaning)
    assert [due for *_, due in lines(shop)] == days


def test_when_a_file_is_corrected_after_some_of_it_came_then_those_lines_are_not_opened_again(shop):
    sell(shop)
    shop.load("open_orders", NAMED + "a,80,2026-05-15,P1\nb,5,2026-05-25,P1")
    count(shop, 110)
    shop.load("open_orders", NAMED + "a,80,2026-05-15,P1\nb,5,2026-05-29,P1", "--add")
    assert lines(shop) == [("b", 5, "2026-05-29")]


@pytest.mark.parametrize(("at_depot", "left"), [(110, []), (30, [80])])
def test_when_a_warehouse_has_shipped_since_then_its_delivery_is_still_seen(shop, at_depot, left):
    shop.load("sales", "date,sku,store,qty\n" + "".join(f"2026-05-{day:02},a,s,10\n" for day in range(1, 18)))
    shop.load("inventory", "sku,store,stock\na,s,80\na,depot,100", "--read-on", "2026-05-11")
    orders = "sku,store,qty,due,Order Date,From Warehouse\na,depot,80,2026-05-15,,\na,s,70,2026-05-12,2026-05-11,depot"
    shop.load("open_orders", orders, "--add")
    for _ in range(2):
        stock = f"sku,store,stock\na,s,80\na,depot,{at_depot}"
        shop.load("inventory", stock, "--read-on", "2026-05-18", "--arrived-by", "2026-05-18")
        assert [quantity for _, quantity, _ in lines(shop)] == left


@pytest.mark.parametrize(
    ("stock", "options"),
    [
        ("sku,stock\na,30", ["--read-on", "2026-05-18"]),
        ("sku,stock,date\na,30,2026-05-18 06:10", []),
        ("sku,stock,date\na,30,2026-05-17 21:00", []),
        ("sku,stock,date\na,30,2026-05-17", []),
    ],
)
def test_when_stock_is_read_at_an_opening_or_a_close_then_a_run_and_an_import_agree_on_the_sales_that_it_lacks(
    shop, stock, options
):
    await_delivery(shop, "a,40,2026-05-15")
    assert "Kept 1 line" in shop.load("inventory", stock, *options, "--arrived-by", "2026-05-17")
    assert [quantity for _, quantity, _ in lines(shop)] == [40]
    assert str(first_day_unread(shop.read().inventory.date)[0]) == "2026-05-18"
