"""Builds the shop, runs the job, and shows what came of it."""

import logging
import shlex
from pathlib import Path

import pandas as pd

from restock.core.arrays import QUANTILES
from restock.demo.folder import REPORT, set_up
from restock.evaluation.metrics import overall
from restock.job.nightly import run_job
from restock.report.orders import read_orders, show_top_orders
from restock.report.page import write_report
from restock.report.terminal import Screen
from restock.report.wording import percent

log = logging.getLogger(__name__)

TOP_ORDERS = 10


def run_demo(folder: Path) -> None:
    log.info("Building a synthetic shop in %s", folder)
    settings = set_up(folder)
    summary = run_job(settings)
    write_report(settings, folder / REPORT)
    orders, screen = read_orders(settings), Screen()
    show_top_orders(screen, orders, TOP_ORDERS)
    _show_losses(screen, summary.metrics)
    _suggest(screen, folder, orders.lines.sort_values("rank").iloc[0])


def _show_losses(screen: Screen, metrics: pd.DataFrame) -> None:
    figures = overall(metrics)["holdout"]
    rows = [
        (
            percent(level),
            *(f"{figures[name, level]:.3f}" for name in ("pinball_loss", "baseline_pinball_loss")),
            percent(figures["skill", level]),
        )
        for level in QUANTILES
    ]
    screen.heading("Quantile loss on held-out synthetic sales")
    screen.table(["Quantile", "Pinball loss", "Simple baseline", "Better by"], rows, texts=1)
    screen.say(f"{percent(figures['coverage', None])} of those sales fell within the 5–95 band.")


def _suggest(screen: Screen, folder: Path, first: pd.Series) -> None:
    screen.heading("Next")
    screen.say(f"Open the report: {(folder / REPORT).resolve().as_uri()}", whole=True)
    screen.say(f"Then, after `cd {shlex.quote(str(folder))}`, try:", whole=True)
    commands = [
        ("restock orders", "the whole order list"),
        (f"restock explain {first.item_id} --location {shlex.quote(first.location_id)}", "the sum behind an order"),
        ("restock plan", "purchases, payments and stock by month"),
        ("restock backtest", "a replay against simpler rules"),
    ]
    screen.table(["", ""], [(f"  {command}", purpose) for command, purpose in commands], texts=2)
    screen.say("For your own data, start in another folder with `restock init`.")
