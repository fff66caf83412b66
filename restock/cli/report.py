"""`restock report`: the results as a page."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from restock.cli.options import config_option

if TYPE_CHECKING:
    from restock.config.settings import Settings


@click.command("report")
@click.option(
    "--output",
    "-o",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Where to write the page.  [default: report.path, else report.html]",
)
@config_option
def command(settings: "Settings", output: Path | None) -> None:
    """Write the results as one HTML page that needs no network.

    To have each run refresh the page, set report.path in the configuration.

    \b
    Example:
      restock report --output today.html
    """
    if output and output.suffix.lower() not in (".html", ".htm"):
        raise click.BadParameter(f"{output} must end in .html", param_hint="--output")
    from restock.report.page import write_report

    path = output or settings.report.path or Path("report.html")
    write_report(settings, path)
    click.echo(f"Wrote {path}")
