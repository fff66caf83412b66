"""`restock demo`: the whole job on a synthetic shop."""

from pathlib import Path

import click


@click.command("demo")
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path), default="restock-demo")
def command(folder: Path) -> None:
    """Build a synthetic shop, run the job on it, and show the result.

    Writes config.yaml, shop.db and report.html in FOLDER (default: restock-demo). It replaces an earlier demo there,
    and stops rather than overwrite a file that is yours or that you have changed.

    \b
    Example:
      restock demo /tmp/shop
    """
    from restock.demo.tour import run_demo

    run_demo(folder)
