"""Warehouses and kits, on demand whose distribution is known."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from restock.core.errors import InputError
from restock.core.keys import KEYS
from restock.core.records import Dated
from restock.planning.cash import plan_months, plan_rows
from restock.planning.purchases import purchase_orders
from restock.planning.shortfalls import chain_alerts
from restock.planning.stock import Stock
from restock.results.publishing import recommendation_rows
from tests.support.known_demand import Steady, basis_for, day, decision_for, recommend_all


def decide_chain(rates, stock, *, stores=None, item=None, noise=1.0, tables=None, **policy):
    """`rates` and `stock` are by location, or by item and location. By default, W supplies the rest."""
    rates, stock = (
        {key if isinstance(key, tuple) else ("A", key): x for key, x in each.items()} for each in (rates, stock)
    )
    usual = {"supplied_from": "W", "lead_time_days": 2, "review_days": 7}
    places = {place for _, place in [*rates, *stock]} - {"W"}
    given = {
        "sales": [{"date": day(-30), "item_id": name, "location_id": at, "quantity": 1} for name, at in rates],
        "inventory": [{"item_id": name, "location_id": at, "on_hand": x} for (name, at), x in stock.items()],
        "items": [{"item_id": "A", "supplier_id": "S", "unit_cost": 1.0, **(item or {})}],
        "locations": [{"location_id": at, **usual, **(stores or {}).get(at, {})} for at in sorted(places)],
    }
    terms, counted, _ = basis_for(given | (tables or {}), **policy)
    keys = zip(terms.labels.item_id, terms.labels.location_id, strict=True)
    return decision_for(Steady([rates.get(key, 0.0) for key in keys], noise), terms, counted)


def chain(*arguments, **options):
    rows = recommendation_rows(decide_chain(*arguments, **options))
    return rows.set_index("location_id" if rows.item_id.nunique() == 1 else KEYS)


STORES = {"N": 10.0, "E": 10.0, "S": 10.0, "X": 10.0}
FULL = dict.fromkeys(STORES, 106)


def test_the_warehouse_buys_for_its_stores_and_ships_to_them():
    rows = chain(STORES, dict.fromkeys(STORES, 40) | {"W": 700})
    stores, warehouse = rows.drop(index="W"), rows.loc["W"]
    assert (stores.status == "transfer").all() and (stores.source_location_id == "W").all()
    assert (stores.order_quantity == stats.poisson.ppf(0.95, 90) - 40).all() and stores.order_value.isna().all()
    # The next delivery comes on day 14, too late for that day's transfers; those of day 21 arrive on day 23.
    assert warehouse.demand_mean == pytest.approx(40 * 23) and warehouse.status == "order"
    assert warehouse.order_quantity == pytest.approx(warehouse.order_up_to - 860, abs=3)
    steps = json.loads(warehouse.steps)
    assert steps["downstream"] - steps["on_hand"] == -160 and "4 locations" in warehouse.reason


def test_risk_is_pooled_but_not_within_the_stores_last_cover():
    level = chain(STORES, FULL | {"W": 0}, noise=4.0).loc["W"]
    z = stats.norm.ppf(level.service_level)
    assert z * np.sqrt(4 * 920) < level.safety_stock < 0.75 * 4 * z * np.sqrt(4 * 230)


def test_a_stores_surplus_does_not_count_for_the_others():
    even, heaped = (chain(STORES, FULL | {"W": 300, "N": units}).order_quantity.W for units in (260, 5000))
    assert heaped == pytest.approx(even, abs=10) and heaped > 100


def test_supplier_terms_bind_only_purchases():
    supplier = {"supplier_id": "S", "lead_time_days": 20, "min_order_value": 900, "order_days": "mon"}
    item = {"pack_size": 48, "min_order_quantity": 96, "transfer_pack_size": 6}
    decision = decide_chain(
        STORES, dict.fromkeys(STORES, 60) | {"W": 900}, item=item, tables={"suppliers": [supplier]}, budget=950
    )
    rows = recommendation_rows(decision).set_index("location_id")
    assert rows.order_quantity.to_dict() == dict.fromkeys(STORES, 48) | {"W": 912}
    assert rows.lead_time_days.to_dict() == dict.fromkeys(STORES, 2) | {"W": 20}
    assert purchase_orders(decision)[["location_id", "value"]].to_numpy().tolist() == [["W", 912]]
    plan, months = plan_rows(decision), plan_months(decision)
    assert plan.value.isna().equals(plan.source_location_id == "W") and set(plan.location_id) == {*STORES, "W"}
    assert months.purchases.sum() == plan.value.sum() and (months.purchases[months.location_id != "W"] == 0).all()


def test_a_short_warehouse_gives_each_pack_to_the_likeliest_sale():
    rates, stock = {"N": 6.0, "E": 2.0, "S": 0.5}, {"N": 20, "E": 14, "S": 0}
    for units in (5, 20, 33, 45):
        decision = decide_chain(rates, stock | {"W": units}, stores={at: {"lead_time_days": 0} for at in rates})
        got = recommendation_rows(decision).set_index("location_id").order_quantity
        chances = {at: stats.poisson.sf(stock[at] + np.arange(60), 7 * rate) for at, rate in rates.items()}
        wanted = decision.wish[decision.terms.route.is_supplied].sum()
        best = np.sort(np.concatenate(list(chances.values())))[::-1][: int(min(units, wanted))].sum()
        assert got.drop("W").sum() == min(units, wanted)
        assert sum(chances[at][: int(got[at])].sum() for at in rates) >= 0.99 * best
        assert [alert.kind for alert in chain_alerts(decision)] == ["short_warehouse"] * int(units < wanted)


def test_stock_is_held_back_for_a_later_day_and_for_the_warehouses_own_customers():
    later = chain({"N": 10.0, "E": 10.0}, {"N": 20, "E": 50, "W": 100}, stores={"E": {"order_days": "thu"}})
    assert later.status[["N", "E"]].tolist() == ["transfer", "wait"]
    assert later.order_quantity[["N", "E"]].tolist() == pytest.approx([50, 50], abs=6)
    selling = chain({"N": 10.0, "W": 10.0}, {"N": 20, "W": 140})
    assert pytest.approx(65, abs=6) == selling.order_quantity.N and selling.limited_by.N == "source_stock"
    assert pytest.approx(10 * 23 + 10 * 14) == selling.demand_mean.W


def test_a_store_waits_for_its_own_day_however_low_it_is():
    placed = [{"item_id": "A", "location_id": "N", "quantity": 5, "order_date": day(-1), "source_location_id": "W"}]
    decision = decide_chain({"N": 10.0}, {"N": 20, "W": 500}, tables={"open_orders": placed})
    assert decision.status[0] == "wait" and decision.order_day[0] == 6
    assert [alert.kind for alert in chain_alerts(decision)] == ["late_transfer"]


@pytest.mark.parametrize(("left", "on_hand"), [(-3, 300), (-1, 200)])
def test_goods_in_transit_count_once(left, on_hand):
    """The inventory was read two days ago, before the transfer left or after."""
    before = chain({"N": 10.0}, {"N": 100, "W": on_hand})
    rows = [{"item_id": "A", "location_id": at, "on_hand": x, "date": day(-2)} for at, x in [("N", 0), ("W", 300)]]
    transfer = {"item_id": "A", "location_id": "N", "quantity": 100, "due_date": day(0), "source_location_id": "W"}
    tables = {"inventory": rows, "open_orders": [transfer | {"order_date": day(left)}]}
    after = chain({"N": 10.0}, {}, tables=tables, cycle="ignore")
    assert on_hand == after.on_hand.W and after.order_quantity.W == before.order_quantity.W


def test_tiers_direct_delivery_and_a_second_warehouse():
    stores = {"R": {"lead_time_days": 6}, "N": {"supplied_from": "R"}, "E": {"supplied_from": "R"}}
    items = [{"item_id": "A"}, {"item_id": "B", "supplied_from": "Supplier"}, {"item_id": "C", "supplied_from": "R"}]
    rates = {(item, at): 10.0 for item in "ABC" for at in "NEX"}
    stock = dict.fromkeys(rates, 30) | {("A", "R"): 200, ("A", "W"): 150, ("C", "R"): 0, ("C", "W"): 0}
    rows = chain(rates, stock, stores=stores, tables={"items": items})
    assert rows.source_location_id.A.to_dict() == {"E": "R", "N": "R", "R": "W", "W": "", "X": "W"}
    assert rows.status.B.to_dict() == dict.fromkeys("ENX", "order")
    assert rows.source_location_id.C.to_dict() == {"E": "R", "N": "R", "R": "W", "W": "", "X": "R"}
    # From W on day 21, at R on day 27, on its way on day 28, and in the store on day 30.
    assert pytest.approx(20 * 30 + 10 * 23) == rows.demand_mean.A.W
    assert rows.order_quantity.A[["R", "X"]].sum() == 150 and rows.order_quantity.C[list("ENRX")].sum() == 0


def test_an_override_counts_once_and_a_held_line_not_at_all():
    def demand(**override):
        return chain(STORES, FULL | {"W": 0}, tables={"overrides": [{"item_id": "A", **override}]}).demand_mean.W

    assert [demand(demand_factor=2), demand(demand_factor=2, location_id="W")] == pytest.approx([1840, 1840])
    assert demand(demand_factor=2, location_id="N") == pytest.approx(1150)
    assert demand(max_stock=0, location_id="N") == pytest.approx(690)
    assert demand(min_stock=5e6, location_id="N") == pytest.approx(690)


def test_a_warehouses_limits_are_on_its_own_stock():
    def order(**limit):
        overrides = [{"item_id": "A", "location_id": "W", **limit}]
        return chain(STORES, FULL | {"W": 560}, tables={"overrides": overrides}).order_quantity.W

    # The transfers of days 7 and 14 take what is there, so the order is all that is left for the cover's end.
    assert order(min_stock=500) == pytest.approx(500, abs=15)
    assert order(max_stock=100) <= 100


KITS = [
    {"item_id": "hamper", "component_id": "box", "quantity": 2},
    {"item_id": "hamper", "component_id": "wine", "quantity": 1},
    {"item_id": "box", "component_id": "wine", "quantity": 3},
    {"item_id": "box", "component_id": "lemon", "quantity": 0.125},
]


def test_a_kits_demand_goes_to_its_parts():
    rates = {("hamper", "W"): 1.0, ("box", "W"): 2.0, ("wine", "W"): 5.0}
    stock = {("wine", "W"): 150, ("lemon", "W"): 4, ("hamper", "W"): 999}
    rows = chain(rates, stock, tables={"components": KITS, "locations": None, "items": None}).droplevel("location_id")
    assert rows.status.to_dict() == {"box": "kit", "hamper": "kit", "lemon": "order", "wine": "order"}
    assert rows.order_quantity[["box", "hamper"]].tolist() == [0, 0]
    assert rows.demand_mean[["wine", "lemon"]].tolist() == pytest.approx([14 * (7 + 6 + 5), 14 * 4 * 0.125])
    draws = np.random.default_rng(0).poisson([14, 28, 70], (100_000, 3))
    assert rows.order_up_to.wine == pytest.approx(np.quantile(draws @ [7, 3, 1], 0.95), abs=2)
    assert rows.order_up_to.lemon == pytest.approx(np.quantile(draws @ [0.25, 0.125, 0], 0.95), abs=0.13)
    assert rows.order_quantity.lemon == 5


def test_a_slow_kit_has_whole_sets_of_parts_through_the_warehouse():
    tables = {"components": [{"item_id": "case", "component_id": "A", "quantity": 6}]}
    rows = chain({("case", "N"): 0.05, ("case", "E"): 0.05}, {"N": 0, "E": 0, "W": 24}, tables=tables)
    assert rows.order_quantity.A[["N", "E"]].tolist() == [12, 12] and ("case", "W") not in rows.index
    assert rows.order_up_to.A.W % 6 == 0 and rows.order_quantity.A.W > 0


def test_promised_kits_reserve_their_parts_and_a_recipe_in_grams_is_held():
    stock = [
        {"item_id": "box", "on_hand": 0, "reserved": 4},
        *({"item_id": x, "on_hand": 0} for x in ("wine", "lemon")),
    ]
    items = [{"item_id": "box", "price": 30}, {"item_id": "wine", "unit_cost": 6}, {"item_id": "lemon", "unit_cost": 2}]
    tables = {"inventory": stock, "items": items, "components": [KITS[2], KITS[3] | {"quantity": 125}]}
    rows = recommend_all(Steady([1.0, 0, 0]), tables)[0].set_index("item_id")
    assert rows.status.to_dict() == {"box": "kit", "lemon": "held", "wine": "order"} and rows.reserved.wine == 12
    assert "components.quantity is 125" in rows.reason.lemon


def test_kits_sold_since_the_count_are_taken_off_their_parts():
    sales = [{"date": day(-back), "item_id": "box", "quantity": 2} for back in (1, 2, 3)]
    stock = [{"item_id": item, "on_hand": 50, "date": day(-3)} for item in ("wine", "lemon")]
    terms, counted, _ = basis_for({"sales": sales, "inventory": stock, "components": KITS})
    assert dict(zip(terms.labels.item_id[1:], counted.on_hand[1:], strict=True)) == {"lemon": 49.5, "wine": 38}


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ({"locations": [{"location_id": "N", "supplied_from": "w"}]}, "N is supplied_from 'w'.*did you mean W"),
        ({"locations": [{"location_id": a, "supplied_from": b} for a, b in ["NW", "WN"]]}, "N is supplied from W"),
        ({"items": [{"item_id": "A", "supplied_from": "Acme"}]}, "items: A is supplied_from 'Acme'"),
        ({"items": [{"item_id": "A", "location_id": "W", "supplied_from": "N"}]}, "for A, .*W is supplied from N"),
        ({"components": [*KITS, {"item_id": "wine", "component_id": "box", "quantity": 1}]}, "wine contains box"),
        ({"components": [*KITS, KITS[0]]}, "hamper lists box more than once"),
        ({"components": [{"item_id": "kit", "component_id": "a", "quantity": 1}]}, "'a' is in no other table, but 'A'"),
        (
            {"components": [{"item_id": "A", "component_id": "BEAN", "quantity": 1}], "items": [{"item_id": "BEANS"}]},
            "the part 'BEAN' is in no other table; did you mean BEANS",
        ),
        ({"components": [{"item_id": "A", "component_id": "B", "quantity": -1}]}, "quantity"),
    ],
)
def test_loops_and_unknown_names_are_refused_by_name(tables, message):
    with pytest.raises(InputError, match=message):
        chain({"N": 1.0}, {"N": 1, "W": 1}, tables=tables)


@pytest.mark.parametrize("seed", range(3))
def test_laws_of_a_chain(seed):
    random = np.random.default_rng(seed)
    names = [f"i{number}" for number in range(25)]
    rates = {(item, at): float(random.lognormal(0, 1.5)) for item in names for at in "NEX"}
    stock = {key: int(rate * random.uniform(0, 20)) for key, rate in rates.items()}
    stock |= {(item, "W"): int(random.lognormal(3, 1.5)) for item in names}
    items = pd.DataFrame({"item_id": names, "transfer_pack_size": random.choice([1, 4, 6], len(names))})
    options = {"tables": {"items": items}, "noise": 2.0}
    rows = chain(rates, stock, **options)
    sent = rows[rows.status == "transfer"]
    assert (sent.order_quantity % sent.pack_size == 0).all() and (sent.limited_by == "source_stock").any()
    left = rows.on_hand.xs("W", level=1).sub(sent.order_quantity.groupby("item_id").sum(), fill_value=0)
    is_short = (rows.limited_by != "").groupby("item_id").any()
    assert (left >= 0).all() and left.lt(items.set_index("item_id").transfer_pack_size)[is_short].all()
    bought = rows.order_quantity.xs("W", level=1)
    richer = chain(rates, {key: units + int(random.integers(0, 9)) for key, units in stock.items()}, **options)
    assert (richer.order_quantity.xs("W", level=1) <= bought).all()
    assert (chain(rates, stock, service_level=0.98, **options).order_quantity.xs("W", level=1) >= bought).all()


def serial_cost(store_level, echelon_level, rate, leads, holding, shortage):
    """Clark and Scarf's exact cost a period, with local holding costs on what is left at a period's end."""
    units = np.arange(120)
    upstream, last = stats.poisson.pmf(units, rate * leads[1]), stats.poisson.pmf(units, rate * (leads[0] + 1))
    position = np.minimum(echelon_level - units, store_level)
    net = position[:, None] - units
    at_store = (holding[0] * net.clip(min=0) - shortage * net.clip(max=0)) @ last
    return upstream @ (at_store + holding[1] * (echelon_level - units - position))


@pytest.mark.parametrize(
    ("rate", "leads", "holding", "shortage"),
    [(5, (1, 3), (1, 0.3), 9), (12, (2, 2), (1, 0.6), 30), (1, (1, 4), (1, 0.5), 19)],
)
def test_a_serial_chain_costs_within_two_percent_of_the_clark_scarf_optimum(rate, leads, holding, shortage):
    """Independent chains are played side by side, on the same demand for both policies. A period is a week."""
    chains, periods, settling = 30, 16, 5
    grid = [(s, e) for s in range(rate * 2, rate * 4 + 8) for e in range(rate * 4, rate * 7 + 12)]
    optimum = min(grid, key=lambda levels: serial_cost(*levels, rate, leads, holding, shortage))
    items = pd.DataFrame({"item_id": [f"{number:03}" for number in range(chains)], "shortage_cost": shortage})
    items = pd.concat(
        [items.assign(location_id=at, holding_cost=h * 365 / 7) for at, h in zip("SW", holding, strict=True)]
    )
    tables = {
        "items": items,
        "inventory": items[KEYS].assign(on_hand=0),
        "locations": [{"location_id": "S", "supplied_from": "W", "lead_time_days": 7 * leads[0]}],
    }
    terms = basis_for(
        tables, objective="cost", shortage="backordered", lead_time_days=7 * leads[1], plan_days=0, frequency="week"
    )[0]

    def ours(on_hand, coming):
        row, week = np.nonzero(coming)
        stock = Stock.of(on_hand, Dated(row, 7 * week, coming[row, week]))
        return decision_for(Steady(np.tile([rate / 7, 0], chains)), terms, stock).quantity

    def optimal(on_hand, coming):
        store, warehouse = (on_hand + coming.sum(axis=1)).reshape(-1, 2).T
        return np.c_[(optimum[0] - store).clip(0, on_hand[1::2]), (optimum[1] - store - warehouse).clip(min=0)].ravel()

    def play(policy):
        on_hand, coming, total = (
            np.tile([optimum[0], optimum[1] - optimum[0]], chains) * 1.0,
            np.zeros((2 * chains, 6)),
            0,
        )
        for period, demand in enumerate(np.random.default_rng(1).poisson(rate, (periods, chains))):
            orders = policy(on_hand.copy(), coming)
            coming[np.arange(2 * chains), np.tile(leads, chains)] += orders
            on_hand -= np.c_[demand, orders[::2]].ravel()
            assert (on_hand[1::2] >= 0).all()
            store, warehouse = on_hand.reshape(-1, 2).T
            cost = holding[0] * store.clip(min=0) - shortage * store.clip(max=0) + holding[1] * warehouse
            total += cost.mean() * (period >= settling) / (periods - settling)
            coming = np.roll(coming, -1, axis=1)
            on_hand, coming[:, 0] = on_hand + coming[:, 0], 0
        return total

    assert play(optimal) == pytest.approx(serial_cost(*optimum, rate, leads, holding, shortage), rel=0.25)
    assert play(ours) <= 1.02 * play(optimal)
