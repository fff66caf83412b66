"""The benchmark's command line, and its scenarios. Ratios compare commands within one invocation."""

import sys
import tempfile
import time
from datetime import timedelta
from importlib import import_module
from pathlib import Path

import click
import pandas as pd
import sqlalchemy as sa

from benchmarks.measure import Cost, measure, restock
from benchmarks.shop import AS_OF, ShopDatabase, scratch_database
from restock.core.database import connect

NIGHTS = 100
SCENARIOS = ["pooled", "stock", "depot", "commands", "dask", "nights"]
API_SCRIPT = "import sys, pandas, restock; restock.{}(pandas.read_csv(sys.argv[1], dtype={{'item_id': str}}), {})"
API_CALLS = {"forecast": "", "forecast_totals": "days=14", "forecast_groups": "", "recommend": "lead_time_days=7"}


@click.command()
@click.argument("scenarios", nargs=-1, type=click.Choice(SCENARIOS))
@click.option("--series", default=10_000, show_default=True)
@click.option("--days", default=365, show_default=True)
@click.option("--repeats", default=1, show_default=True, help="Give the quickest of so many of each kind of run.")
@click.option("--peer", metavar="PYTHON", help="Also time peer.py, with this interpreter.")
@click.option("--server", "servers", multiple=True, metavar="URL", help="Also run in a new database on this server.")
def main(
    scenarios: tuple[str, ...], series: int, days: int, repeats: int, peer: str | None, servers: tuple[str, ...]
) -> None:
    """Time a whole run on a synthetic shop in SQLite, and each further scenario as a ratio to it.

    pooled: without per-item models. stock: with items, suppliers, inventory and open orders. depot: with a warehouse
    too. commands: each other command, and the Python API. dask: on two workers. nights: the 100th against the first.
    """
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shop = ShopDatabase.build(f"sqlite:///{folder / 'shop.db'}", folder, series, days)
        click.echo(f"{series:,} series, {days} days, {shop.scalar('SELECT count(*) FROM sales'):,} sales rows")
        if "nights" in scenarios:
            nights(shop)
        usual = first_run(shop, repeats)
        show("run", usual, usual)
        if peer:
            show("mlforecast script", measure(peer, Path(__file__).with_name("peer.py"), folder / "shop.db"), usual)
        if "pooled" in scenarios:
            show("run, per_item: false", first_run(shop, repeats, per_item=False), usual)
        if "dask" in scenarios:
            on_dask(shop, usual)
        if "stock" in scenarios:
            show("run, with stock", first_run(shop, repeats, stock=True), usual)
        if {"depot", "commands"} & set(scenarios):
            chain = ShopDatabase.build(f"sqlite:///{folder / 'chain.db'}", folder, series, days, depot=True)
            show("run, with stock and a warehouse", first_run(chain, repeats, stock=True), usual)
            for command, cost in commands(chain).items() if "commands" in scenarios else []:
                show(command, cost, usual)
        for server in servers:
            with scratch_database(server) as url:
                cost = first_run(ShopDatabase.build(url, folder, series, days), repeats)
                show(f"run, on {sa.make_url(url).get_backend_name()}", cost, usual)


def first_run(shop: ShopDatabase, repeats: int, **options: bool) -> Cost:
    """The quickest of some runs, each without earlier results to supersede."""
    costs = []
    for _ in range(repeats):
        shop.forget_runs()
        costs.append(restock("run", "--config", shop.config(**options), "--as-of", AS_OF))
    return min(costs, key=lambda cost: cost.seconds)


def on_dask(shop: ShopDatabase, usual: Cost) -> None:
    from distributed import Client, LocalCluster

    with LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address=None) as cluster, Client(cluster) as client:
        client.run(lambda: import_module("restock.job.pipeline").__name__)
        before = sum(client.run(time.process_time).values())
        shop.forget_runs()
        cost = restock("run", "--config", shop.config(dask_scheduler=cluster.scheduler_address), "--as-of", AS_OF)
        theirs = sum(client.run(time.process_time).values()) - before
    show(f"run, {cost.cpu_seconds / (cost.cpu_seconds + theirs):.0%} of its CPU time not on Dask", cost, usual)


def nights(shop: ShopDatabase) -> None:
    first = None
    for night in range(1, NIGHTS + 1):
        cost = restock("run", "--config", shop.config(), "--as-of", AS_OF - timedelta(NIGHTS - night))
        first = first or cost
        if night in (1, NIGHTS - 5, NIGHTS):
            show(f"night {night} ({shop.scalar('SELECT count(*) FROM restock_forecasts'):,} forecasts)", cost, first)


def commands(shop: ShopDatabase) -> dict[str, Cost]:
    config, export = ["--config", shop.config(stock=True)], shop.folder / "sales.csv"
    sales = pd.read_sql("SELECT * FROM sales", connect(shop.url))
    sales.to_csv(export, index=False)
    empty = ShopDatabase(f"sqlite:///{shop.folder / 'imported.db'}", Path(tempfile.mkdtemp(dir=shop.folder)))
    series = [sales.item_id[0], "--location", sales.location_id[0]]
    return {
        "--help": restock("--help"),
        "status": restock("status", *config, exit_codes=(0, 1)),
        "check": restock("check", *config, "--as-of", AS_OF),
        "orders": restock("orders", *config),
        "plan": restock("plan", *config),
        "explain": restock("explain", *series, *config),
        "report": restock("report", *config, "--output", shop.folder / "report.html"),
        "backtest": restock("backtest", *config),
        "import": restock("import", "sales", export, "--config", empty.config()),
        **{
            f"restock.{name}": measure(sys.executable, "-c", API_SCRIPT.format(name, options), export)
            for name, options in API_CALLS.items()
        },
    }


def show(name: str, cost: Cost, reference: Cost) -> None:
    click.echo(f"{name:<42}{cost} {cost.seconds / reference.seconds:6.2f}×")


if __name__ == "__main__":  # Dask's workers import this module
    main()
