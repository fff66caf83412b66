"""`restock import`: a file into an input table."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from restock.cli.options import column_pair, config_option
from restock.core.tables import TABLES

if TYPE_CHECKING:
    from restock.config.settings import Settings

DAY: dict[str, Any] = {
    "type": click.DateTime(["%Y-%m-%d"]),
    "metavar": "YYYY-MM-DD",
    "callback": lambda _context, _option, moment: moment and moment.date(),
}
ONLY_FOR = {
    "wide": ["sales", "inventory", "drivers"],
    "one_per_row": ["sales"],
    "first_date": ["sales"],
    "read_on": ["inventory"],
    "arrived_by": ["inventory"],
    "add": ["open_orders"],
}
ONLY_WITH = {"all_arrived": "arrived_by", "treat_as": "add"}


@click.command("import")
@click.argument("table", type=click.Choice([*TABLES, "all"], case_sensitive=False), metavar="TABLE")
@click.argument("files", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path), metavar="FILE...")
@click.option(
    "--map", "pairs", multiple=True, metavar="COLUMN=HEADER", help="Where a column is, or none to leave it out."
)
@click.option(
    "--wide", is_flag=True, help="A column for each period, item or location of sales, location of stock, or driver."
)
@click.option("--one-per-row", is_flag=True, help="Sales without a quantity: each row is one unit.")
@click.option("--first-date", **DAY, help="For --wide without dates: the day on which the first period starts.")
@click.option(
    "--date-order", type=click.Choice(["dmy", "mdy", "ymd"], case_sensitive=False), help="How to read 01/02/2027."
)
@click.option(
    "--decimal", type=click.Choice(["point", "comma"], case_sensitive=False), help="The mark before decimals."
)
@click.option("--encoding", default="utf-8", show_default=True, help="Of a CSV file.")
@click.option("--sheet", help="Of a workbook.  [default: the one that has the table's columns]")
@click.option("--read-on", **DAY, help="The day the inventory was read.  [default: its date column, else today]")
@click.option("--arrived-by", **DAY, help="With an inventory: close the orders due by this day, unless they are late.")
@click.option("--all-arrived", is_flag=True, help="With --arrived-by: close them even if the stock does not show them.")
@click.option("--add", is_flag=True, help="Add to the open orders, or correct some, and keep the others.")
@click.option("--treat-as", type=click.Choice(["new", "corrections"]), help="With --add: what the lines are.")
@click.option("--replace", is_flag=True, help="Go ahead where the file lacks much of what it replaces.")
@config_option
def command(settings: "Settings", table: str, files: tuple[Path, ...], pairs: tuple[str, ...], **options: Any) -> None:
    """Load CSV, Excel or Parquet files, or a folder of them, into an input table.

    TABLE is sales, items, inventory, open_orders, receipts, stockouts, prices, promotions, events, drivers, locations,
    components, suppliers or overrides; or all, for files that are named after their tables. Sales replace the dates
    that the file covers at its locations. Receipts are added, and close the open orders that they name. Any other table
    is replaced whole.

    \b
    Examples:
      restock import sales orders_export.csv
      restock import inventory stock.xlsx --map item_id=Article --map on_hand=Count
      restock import sales weekly.xlsx --wide --first-date 2026-01-05
      restock import open_orders placed.csv --add
      restock import all today/
      restock import inventory stock.xlsx --arrived-by 2026-11-02
    """
    for option, its_tables in ONLY_FOR.items():
        if options[option] and table not in its_tables and (option, table) != ("read_on", "all"):
            names = " and ".join(filter(None, [", ".join(its_tables[:-1]), its_tables[-1]]))
            raise click.UsageError(f"--{option.replace('_', '-')} is for {names} only")
    for option, other in ONLY_WITH.items():
        if options[option] and not options[other]:
            raise click.UsageError(f"--{option} goes with --{other}; give both".replace("_", "-"))
    if table == "all" and pairs:
        raise click.UsageError("--map is for one table; import that file on its own")
    if options["add"] and options["replace"]:
        raise click.UsageError("give --add or --replace, not both")
    options["wide"] |= bool(options["first_date"])
    if options["wide"] and options["one_per_row"]:
        raise click.UsageError("give --wide or --one-per-row, not both")
    saving = {option: options.pop(option) for option in ("replace", "read_on", "arrived_by", "all_arrived")}
    add, meaning = options.pop("add"), options.pop("treat_as")
    columns = dict(column_pair(table, pair) for pair in pairs)

    from restock.onboarding.advice import doubt_locations, first_run, selling_days
    from restock.onboarding.files.batch import sort_files
    from restock.onboarding.files.cells import FileOptions
    from restock.onboarding.files.saving import add_orders, save
    from restock.onboarding.files.several import read_exports
    from restock.report.terminal import Screen

    sorted_files = sort_files(files) if table == "all" else {table: list(files)}
    exports = [read_exports(name, own, FileOptions(columns, **options), settings) for name, own in sorted_files.items()]
    screen = Screen()
    for export in exports:
        notes = export.notes + (add_orders(export, settings, meaning) if add else save(export, settings, **saving))
        if table == "sales":
            remarks, run = first_run(selling_days(export.rows), settings)
            notes += [*doubt_locations(export.rows), *remarks, f"Next, once any other tables are imported: {run}"]
        for note in notes:
            screen.say(note)
