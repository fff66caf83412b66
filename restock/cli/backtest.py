"""`restock backtest`: the past replayed, against simpler rules."""

from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

import click

from restock.cli.options import as_of_option, config_option
from restock.core.limits import BACKTEST_DATES, BACKTEST_SERIES

if TYPE_CHECKING:
    from restock.config.settings import Settings

POSITIVE = click.IntRange(min=1)


@click.command("backtest")
@config_option
@as_of_option
@click.option(
    "--days", type=POSITIVE, help="Days to replay.  [default: 182 or three covers, within half of the history]"
)
@click.option(
    "--dates", type=POSITIVE, default=BACKTEST_DATES, show_default=True, help="Train anew on at most so many dates."
)
@click.option(
    "--series", type=POSITIVE, default=BACKTEST_SERIES, show_default=True, help="Sample at most so many series."
)
@click.option(
    "--output", "-o", type=click.Path(file_okay=False, path_type=Path), help="A folder to write the tables to, as CSV."
)
def command(
    settings: "Settings", as_of: date | None, days: int | None, dates: int, series: int, output: Path | None
) -> None:
    """Replay the past, and compare forecasts, service and stock with simpler rules.

    It writes nothing to the database.

    \b
    Example:
      restock backtest --days 91 --output backtest/
    """
    from restock.demand.building import end_of_data
    from restock.evaluation.backtest.replay import Extent, backtest
    from restock.report.backtest import show, write_tables
    from restock.results.memory import recall
    from restock.results.queries import is_synthetic, read_output
    from restock.sources.reading import read_inputs

    as_of = as_of or settings.today()
    inputs, is_demo = read_inputs(settings, as_of), is_synthetic(settings)
    if memory := read_output(settings, lambda connection: recall(connection, settings.forecast, as_of)):
        inputs = replace(inputs, empty_spells=memory.spells)
    # An old export serves as well as a live feed.
    end = end_of_data(inputs.sales, settings.forecast, as_of)
    result = backtest(inputs, settings, end, Extent(days, series, dates))
    written = write_tables(result, output) if output else []  # first, as a closed pipe ends the command
    show(result, is_synthetic=is_demo)
    if written:
        click.echo(f"\nWrote {', '.join(map(str, written))}.")
