"""What `restock explain` prints, and its sum as a buyer would check it."""

import re
from decimal import Decimal

from click.testing import CliRunner

from restock.cli import main


def explained(shop, item, location="north", *options):
    """After `--`, an id may start with a minus sign."""
    arguments = ["explain", "--config", shop.config, "--location", location, *options, "--", item]
    result = CliRunner().invoke(main, list(map(str, arguments)))
    assert result.exit_code == 0, result.output
    return result.stdout


def the_sum(text):
    """Adds up the printed steps as a buyer would, checks each total on the way, and gives each line's figure."""
    figures, reached = {}, None
    for line in text.split("The sum\n")[1].split("\n\n")[0].splitlines():
        label, sign, digits = re.fullmatch(r"(.*?)  +([+−] )?([\d,.]+)", line).groups()
        figure = figures[label] = Decimal(digits.replace(",", "")) * (-1 if sign == "− " else 1)
        assert sign or reached in (None, figure), line
        reached = reached + figure if sign else figure
    return {label: float(figure) for label, figure in figures.items()}
