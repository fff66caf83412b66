"""Warehouses, kits and new stores, with the real models."""

from datetime import timedelta

import numpy as np
import pandas as pd
import pytest
import sqlalchemy as sa

import restock
from restock.core.errors import InputError
from restock.core.keys import KEYS
from restock.results.memory import empty_shelves
from restock.sources.frames import from_frames
from tests.support.known_demand import Steady, basis_for, decision_for
from tests.support.sales import AS_OF, answer_for, day, poisson_shop, sold
from tests.support.shops import write_config, write_tables

STORES = ["east", "north", "west"]
SALES = pd.concat(poisson_shop(12, 140, store, seed) for seed, store in enumerate(STORES))
RATES = pd.Series(np.geomspace(2, 20, 12), [f"other {number}" for number in range(12)])
LOCATIONS = pd.DataFrame({"location_id": STORES, "supplied_from": "depot", "lead_time_days": 1})


def stock(**days):
    """So many days of one store's sales, at each location."""
    parts = [(RATES * each).round().rename("on_hand").to_frame().assign(location_id=at) for at, each in days.items()]
    return pd.concat(parts).rename_axis("item_id").reset_index().assign(on_order=0)


@pytest.fixture(scope="module")
def chain():
    random, offers = np.random.default_rng(0), [-110, -80, -50, -20, 3]
    on_offer = np.isin(np.arange(-140, 0), [start + each for start in offers for each in range(7)])
    return answer_for(
        SALES,
        sold("hamper", random.poisson(4 + 8 * on_offer), "east"),
        sold("hamper", random.poisson(4, 140), "west"),
        forecast={"per_item": False},
        inventory=stock(east=3, north=3, west=3, depot=60, attic=2),
        locations=pd.concat([LOCATIONS, LOCATIONS[:1].assign(location_id="south", start_date=day(4))]),
        components=pd.DataFrame({"item_id": "hamper", "component_id": ["other 0", "ribbon"], "quantity": [2, 0.5]}),
        promotions=pd.DataFrame(
            {"item_id": "hamper", "location_id": "east", "start_date": day(start), "end_date": day(start + 6)}
            for start in offers
        ),
    )


def test_a_warehouse_has_its_stores_demand_and_no_forecast_of_its_own(chain):
    assert chain.forecast("other 11", "depot").p95.max() == 0
    # Three stores until day 22, and the new one from day 4.
    assert chain.levels("other 11", "depot").demand_mean == pytest.approx(20 * (3 * 22 + 18), rel=0.08)


def test_a_promotion_on_a_kit_lifts_its_parts(chain):
    kits = {at: chain.forecast("hamper", at)["mean"][:8].sum() for at in ("east", "west")}
    assert kits["east"] > 1.5 * kits["west"] and chain.levels("hamper", "east").status == "kit"
    for at, units in kits.items():
        alone = chain.forecast("other 0", at)["mean"][:8].sum()
        assert chain.levels("other 0", at).demand_mean == pytest.approx(alone + 2 * units, rel=0.01)
        assert chain.levels("ribbon", at).demand_mean == pytest.approx(units / 2, rel=0.01)


def test_a_new_store_gets_its_opening_stock_and_a_storeroom_gets_none(chain):
    opening = chain.levels("other 11", "south")
    assert opening.status == "transfer" and 4 * 20 < opening.order_quantity < 8 * 20
    assert (chain.recommendations.query("location_id == 'attic'").order_up_to == 0).all()
    assert [alert.location_id for alert in chain.alerts if alert.kind == "idle_location"] == ["attic"]


def test_a_night_after_the_transfers_have_left_orders_nothing_again_and_passes_the_guards(tmp_path):
    url, first, inventory = (
        f"sqlite:///{tmp_path / 'shop.db'}",
        AS_OF - timedelta(1),
        stock(east=2, north=2, west=2, depot=25),
    )
    config = write_config(tmp_path, url, forecast={"per_item": False, "horizon": 2})

    def night(as_of, **tables):
        write_tables(url, tables)
        restock.run(config, as_of=as_of)
        with sa.create_engine(url).connect() as connection:
            return pd.read_sql("SELECT * FROM restock_current_recommendations", connection).set_index(KEYS)

    placed = night(first, sales=SALES, inventory=inventory, locations=LOCATIONS)
    sent = placed.query("status == 'transfer'").order_quantity
    assert len(sent) == 36 and (placed.query("location_id == 'depot'").status == "order").all()
    left = inventory.set_index(KEYS).on_hand.sub(SALES[SALES.date == day(-1)].set_index(KEYS).quantity, fill_value=0)
    left = left.clip(lower=0).sub(
        pd.concat({"depot": sent.groupby("item_id").sum()}).swaplevel().rename_axis(KEYS), fill_value=0
    )
    orders = placed.reset_index()[[*KEYS, "source_location_id", "order_quantity", "arrival_date"]]
    orders = orders.rename(columns={"order_quantity": "quantity", "arrival_date": "due_date"})
    after = night(AS_OF, inventory=left.rename("on_hand").reset_index().assign(on_order=0), open_orders=orders)
    assert set(after.status) <= {"wait", "ok"}

    with pytest.raises(InputError, match="locations: supplied_from is given in 0 rows"):
        night(AS_OF, locations=LOCATIONS[:0])


def test_a_kit_is_out_of_stock_when_a_part_that_is_counted_is():
    kits = {"tea": "leaves", "soup": "salt", "toast": "bread"}
    components = [{"item_id": kit, "component_id": part, "quantity": 1} for kit, part in kits.items()]
    shelf = [
        {"item_id": item, "on_hand": units} for item, units in {"leaves": 0, "salt": -9, "bread": 4, "toast": 0}.items()
    ]
    sales = [{"date": "2024-05-01", "item_id": kit, "quantity": 1} for kit in kits]
    tables = {"sales": sales, "inventory": shelf, "components": components}
    inventory = from_frames({name: pd.DataFrame(rows) for name, rows in tables.items()}).inventory
    decision = decision_for(Steady(1), *basis_for(tables)[:2])
    assert set(empty_shelves(inventory, decision).item_id) == {"leaves", "salt", "tea"}


def test_the_backtest_ships_from_the_warehouse_and_uses_up_parts():
    components = pd.DataFrame({"item_id": ["other 5"], "component_id": "other 0", "quantity": 2})
    locations = pd.concat([LOCATIONS, pd.DataFrame({"location_id": ["depot"]})])
    options = {"locations": locations, "components": components, "lead_time_days": 7, "per_item": False}
    result = restock.backtest(SALES, days=42, dates=1, **options)
    rules = result.rules.set_index("rule")
    assert result.series == 36 and rules.fill_rate["restock"] > 0.98 and rules.fill_rate["textbook"] > 0.9
    # The warehouse holds a week's purchases while they wait for the stores' day, and the stores hold half as much.
    week = 3 * 7 * (RATES.sum() + RATES["other 5"])
    assert 1.2 * week < rules.mean_stock["restock"] < 2.4 * week
    assert (result.curve.query("rule == 'restock'").fill_rate.diff().dropna() > -0.002).all()
