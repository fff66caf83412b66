"""`restock explain`: why an item's order is what it is."""

from datetime import date
from typing import TYPE_CHECKING

import click

from restock.cli.options import as_of_option, config_option

if TYPE_CHECKING:
    from restock.config.settings import Settings


@click.command("explain")
@click.argument("item")
@click.option("--location", metavar="ID", help="Only this location.")
@as_of_option
@config_option
def command(settings: "Settings", item: str, location: str | None, as_of: date | None) -> None:
    """Show the arithmetic behind one item's order.

    ITEM is an item_id, or an item's name. Prints its recent sales, its forecast, the sum from demand to the order,
    and what has changed since the previous run. With --as-of, it shows what was recommended on that day.

    \b
    Example:
      restock explain 00102 --location Harbour
    """
    from restock.report.explanation import explain_item
    from restock.report.terminal import Screen

    explain_item(Screen(), settings, item, location, as_of)
