import json
import re
from pathlib import Path

from restock.cli.orders import command
from restock.report.orders import ORDER_COLUMNS

ROOT = Path(__file__).parents[2]


def names_in_table(page, heading):
    """The code words in the first column of the first table under the heading."""
    section = (ROOT / "docs" / page).read_text("utf-8").split(f"# {heading}\n")[1]
    table = re.search(r"(^\|.*\n)+", section, re.MULTILINE)[0]
    return {name for row in table.splitlines() for name in re.findall(r"`([^` ]+)[^`]*`", row.split("|")[1])}


def test_when_the_order_file_is_described_then_its_columns_are_those_written():
    assert names_in_table("results.md", "The file") == {*ORDER_COLUMNS, "as_of", "warning"}


def test_when_the_options_of_orders_are_described_then_none_is_missing():
    options = {parameter.opts[0] for parameter in command.params} - {"--config", "--traceback"}
    assert names_in_table("results.md", "The order list") == options


def test_when_the_dashboard_queries_are_listed_then_they_are_the_files():
    assert names_in_table("dashboards.md", "Queries") == {path.name for path in ROOT.glob("sql/dashboards/*.sql")}


def test_when_grafana_gets_the_documented_grant_then_it_covers_just_what_the_panels_read():
    grant = re.search(r"GRANT SELECT ON (.*?) TO", (ROOT / "docs/dashboards.md").read_text("utf-8"), re.DOTALL)[1]
    panels = json.loads((ROOT / "sql/dashboards/grafana.json").read_text())["panels"]
    queries = " ".join(target["rawSql"] for panel in panels for target in panel["targets"])
    assert set(re.findall(r"restock_\w+", queries)) == set(re.findall(r"\w+", grant))
