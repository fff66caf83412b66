"""`restock orders`: the order list, on screen or as a file."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from restock.cli.options import config_option

if TYPE_CHECKING:
    from restock.config.settings import Settings


@click.command("orders")
@click.option(
    "--supplier", "suppliers", multiple=True, metavar="ID", help="Only this supplier, by id or name. Repeatable."
)
@click.option("--location", "locations", multiple=True, metavar="ID", help="Only this location. Repeatable.")
@click.option("--all", "later_too", is_flag=True, help="Add the orders that wait for a supplier's later order day.")
@click.option("--urgent", is_flag=True, help="Only the lines that cannot wait for their supplier's next order.")
@click.option("--transfers", is_flag=True, help="Only the pick lists: what warehouses ship to each store.")
@click.option(
    "--limit", type=click.IntRange(1), default=300, show_default=True, help="The most lines to show on screen."
)
@click.option(
    "--output", "-o", type=click.Path(dir_okay=False, path_type=Path), help="Write every line to a .csv or .xlsx file."
)
@click.option(
    "--split",
    "folder",
    type=click.Path(file_okay=False, path_type=Path),
    help="Write a file for each supplier, and each store's pick list, into this folder.",
)
@click.option("--format", "suffix", type=click.Choice(["xlsx", "csv"]), help="With --split.  [default: xlsx]")
@config_option
def command(
    settings: "Settings",
    suppliers: tuple[str, ...],
    locations: tuple[str, ...],
    later_too: bool,
    urgent: bool,
    transfers: bool,
    limit: int,
    output: Path | None,
    folder: Path | None,
    suffix: str | None,
) -> None:
    """List what to order today, by supplier, and what to ship to each store.

    The most money at risk comes first. Without an inventory, it lists the stock levels to keep.

    \b
    Example:
      restock orders --supplier MILL --output millrace.xlsx
    """
    if output and output.suffix.lower() not in (".csv", ".xlsx"):
        raise click.BadParameter(f"{output} must end in .csv or .xlsx", param_hint="--output")
    if folder and (output or later_too):
        raise click.UsageError("--split writes today's orders to send; leave out --output and --all")
    if transfers and (urgent or suppliers):
        raise click.UsageError("--urgent and --supplier choose purchases; leave them out, or --transfers")
    if suffix and not folder:
        raise click.UsageError("--format goes with --split; --output takes the format from its file's name")
    from restock.report.handouts import write_handouts
    from restock.report.orders import only_transfers, only_urgent, read_orders, show_orders, show_written, write_orders
    from restock.report.terminal import Screen

    orders = read_orders(settings, suppliers, locations, later_too)
    orders = only_urgent(orders) if urgent else only_transfers(orders) if transfers else orders
    if folder:
        show_written(Screen(), orders, folder, *write_handouts(orders, folder, suffix or "xlsx"))
    elif output:
        write_orders(orders, output)
        show_written(Screen(), orders, output, [output])
    else:
        show_orders(Screen(), orders, limit)
