"""A warehouse and a kit, wherever a buyer meets them."""

import re
import shutil

import numpy as np
import openpyxl
import pandas as pd
import pytest

from tests.report.grocer import SETTINGS, day, read_csv, recommended, run_on, succeed, written
from tests.support.dashboards import dashboard_queries
from tests.support.explanations import explained, the_sum
from tests.support.nights import Shop

STORES = ["north", "south"]


def open_chain(folder):
    """The depot has plenty of tea and too little jam. Milk goes direct, and a gift box is made of tea and jam."""
    items = pd.DataFrame(
        {
            "item_id": ["tea", "jam", "milk", "box"],
            "supplier_id": ["MILL", "MILL", "DAIRY", ""],
            "unit_cost": [2, 3, 1, None],
            "supplied_from": ["", "", "supplier", ""],
            "transfer_pack_size": [6, None, None, None],
        }
    )
    series = items[["item_id"]].merge(pd.DataFrame({"location_id": STORES}), how="cross")
    sales = series.merge(pd.DataFrame({"date": [day(offset) for offset in range(-60, 0)]}), how="cross")
    depot = pd.DataFrame({"item_id": ["tea", "jam"], "location_id": "depot", "on_hand": [2000, 30]})
    tables = {
        "sales": sales.assign(quantity=np.random.default_rng(0).poisson(5, len(sales))),
        "items": items,
        "inventory": pd.concat([series[series.item_id != "box"].assign(on_hand=10), depot]),
        "locations": pd.DataFrame({"location_id": [*STORES, "depot"], "supplied_from": ["depot", "depot", ""]}),
        "components": pd.DataFrame({"item_id": "box", "component_id": ["tea", "jam"], "quantity": 1}),
    }
    return Shop(folder, f"sqlite:///{folder / 'shop.db'}", tables, **SETTINGS)


@pytest.fixture(scope="session")
def chain(tmp_path_factory):
    shop = open_chain(tmp_path_factory.mktemp("chain"))
    (shop.folder / "open.csv").write_text(f"item_id,location_id,quantity,due_date\nmilk,north,1,{day(1)}\n")
    succeed(shop, "import", "open_orders", shop.folder / "open.csv")
    run_on(shop)
    written(shop)
    return shop


def shipped(chain, store):
    lines = recommended(chain, f"status = 'transfer' AND location_id = '{store}'").sort_values("item_id")
    assert list(lines.item_id) == ["jam", "tea"]
    return [(line.item_id, f"{line.order_quantity:g}") for line in lines.itertuples()]


def test_when_stores_are_supplied_then_each_has_a_pick_list_outside_the_purchases(chain):
    text, bought = succeed(chain, "orders"), recommended(chain, "status = 'order'")
    assert f"In all: {len(bought)} lines, value {bought.order_value.sum():,.2f}, from 2 suppliers.\n" in text
    for store in STORES:
        picks = text.split(f"Pick list for {store}, from depot: 2 lines\n")[1].split("\n\n")[0]
        assert re.findall(r"^([a-z]+) +(\d+)", picks, re.MULTILINE) == shipped(chain, store)
    assert "Transfer to north: 1 line cut, as depot is short." in text
    assert "north" not in succeed(chain, "orders", "--supplier", "MILL")
    assert "Pick list for south" in succeed(chain, "orders", "--location", "depot")
    assert "milk" not in succeed(chain, "orders", "--transfers")


def test_when_a_dashboard_asks_then_transfers_are_apart_from_purchases(chain):
    results = dashboard_queries(chain)
    transfers = results["transfers"].set_index("location_id")

    for store in STORES:
        units = sum(float(quantity) for _, quantity in shipped(chain, store))
        assert list(transfers.loc[store, ["source_location_id", "units", "short_lines"]]) == ["depot", units, 1]
    assert results["orders_by_supplier"].lines_without_cost.sum() == 0


def test_when_files_are_written_then_purchases_and_transfers_never_share_one(chain, tmp_path):
    succeed(chain, "orders", "--all", "--output", tmp_path / "orders.csv")
    assert {row["location_id"] for row in read_csv(tmp_path / "orders.csv") if row["item_id"] != "milk"} == {"depot"}
    succeed(chain, "orders", "--transfers", "--output", tmp_path / "picks.xlsx")
    rows = list(openpyxl.load_workbook(tmp_path / "picks.xlsx")["Pick list"].values)[1:]
    assert [(*row[:3], f"{row[4]:g}") for row in rows] == [
        ("depot", store, *line) for store in STORES for line in shipped(chain, store)
    ]
    succeed(chain, "orders", "--split", tmp_path, "--format", "csv")
    assert {row["location_id"] for row in read_csv(tmp_path / f"order-{day(0)}-MILL.csv")} == {"depot"}
    picks = read_csv(tmp_path / f"pick-{day(0)}-south.csv")
    assert [(row["item_id"], row["quantity"]) for row in picks] == shipped(chain, "south")


def test_when_pick_lists_are_recorded_then_they_are_not_listed_again(chain, tmp_path):
    shutil.copy(chain.folder / "shop.db", tmp_path)
    own = open_chain(tmp_path)
    succeed(own, "orders", "--split", tmp_path / "out")
    succeed(own, "import", "open_orders", tmp_path / "out", "--add")
    assert "Nothing to transfer." in succeed(own, "orders", "--transfers")
    assert "Nothing to order." in succeed(own, "orders")


def test_when_lines_of_a_chain_are_explained_then_each_is_told_in_its_own_terms(chain):
    store, depot, kit = explained(chain, "jam"), explained(chain, "jam", "depot"), explained(chain, "box")
    assert f"Transfer {shipped(chain, 'north')[0][1]} from depot" in store
    assert "Shipped from depot" in store
    assert the_sum(store)["Cut, as the warehouse is short"] < 0
    assert the_sum(depot)["Order"] > 0
    assert "forecast band" not in depot
    assert ("its parts are ordered" in kit, "forecast band" in kit, "The sum" in kit) == (True, True, False)


def test_when_transfers_are_planned_then_they_are_no_purchases_and_lack_no_cost(chain, tmp_path):
    assert "want of a unit_cost" not in succeed(chain, "plan")
    for options, sources in [([], {"", "depot"}), (["--supplier", "MILL"], {""})]:
        succeed(chain, "plan", "--lines", "--output", tmp_path / "plan.csv", *options)
        assert {row["source_location_id"] for row in read_csv(tmp_path / "plan.csv")} == sources


def test_when_the_page_shows_a_chain_then_a_store_gets_its_pick_list_and_every_line_opens(chain, visit, tmp_path):
    page = visit(chain.folder / "report.html", "#orders?supplier=MILL")
    assert page.column("Location") == ["depot"]
    page.click(".answer [data-view='transfer']")
    page.choose(location="north")
    assert page.texts("#remarks-shown li") == ["Transfer to north: 1 line cut, as depot is short."]
    succeed(chain, "orders", "--split", tmp_path, "--format", "csv")
    assert read_csv(saved := page.download("#save")) == read_csv(tmp_path / saved.name)
    page.click("#list tbody th")
    assert page.texts("#item-facts dt")[0].startswith("Transfer on")
    assert not visit(chain.folder / "report.html", "#?item=jam&at=depot").texts("#item-demand")
    assert "In the stores that it supplies" in page.text("#item-sum")
    assert visit(chain.folder / "report.html", "#?item=box&at=north").texts("#item-facts dd")[0] == "Its parts"
