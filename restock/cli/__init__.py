"""The `restock` command. Each subcommand is a module here, and imports what is heavy only when it runs."""

import click

from restock import __version__


@click.group()
@click.version_option(__version__)
def main() -> None:
    """Demand forecasts, stock levels and orders from a shop's sales database."""
