"""docs/configuration.md and docs/data.md against the code."""

import re
import shlex
from pathlib import Path

import pytest

from restock.cli import main
from restock.config.loading import load_settings
from restock.config.settings import Settings, Source
from restock.core import limits
from restock.core.errors import ConfigError
from restock.core.tables import TABLES

DOCS = Path(__file__).parents[2] / "docs"
CONFIGURATION, DATA = ((DOCS / name).read_text(encoding="utf-8") for name in ("configuration.md", "data.md"))


def terms(page, heading):
    """What the items of the section's list define: the text before each one's colon."""
    section = page.partition(f"# {heading}\n")[2].partition("\n#")[0]
    return " ".join(re.findall(r"(?m)^- (.*?): ", section))


def documented_keys(heading):
    return dict(re.findall(r"`([\w.]+)`(?: \(`?(.*?)`?\))?", terms(CONFIGURATION, heading)))


def blocks(page, language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", page)


def defaults(model, prefix=""):
    for name, field in model.model_fields.items():
        if hasattr(field.annotation, "model_fields"):
            yield from defaults(field.annotation, f"{name}.")
        elif field.is_required():
            yield prefix + name, "required"
        else:
            yield prefix + name, str(field.default or "").replace("True", "true")


def test_when_keys_are_documented_then_they_are_all_the_keys_with_their_defaults():
    assert documented_keys("Keys") == dict(defaults(Settings))
    assert list(documented_keys("Sources")) == [f"inputs.TABLE.{key}" for key in Source.model_fields]


def test_when_the_examples_are_loaded_then_they_do_what_the_page_says(tmp_path):
    least, sources, parquet = blocks(CONFIGURATION, "yaml")
    path = tmp_path / "config.yaml"
    path.write_text(parquet)
    assert load_settings(path).database == "duckdb:///:memory:"
    path.write_text(least + sources)
    assert load_settings(path).inputs["sales"].columns["item_id"] == "sku"
    path.write_text(least + "  servce_level: 0.9\n  lead_time_days: 9")
    with pytest.raises(ConfigError) as caught:
        load_settings(path)
    assert [f"{caught.value}\n".replace(f"{tmp_path}/", "")] == blocks(CONFIGURATION, "text")


def test_when_limits_are_documented_then_they_are_the_codes():
    stated = [
        int(number.replace(",", "")) for number in re.findall(r"\d[\d,]*", CONFIGURATION.partition("## Limits")[2])
    ]
    singles = [limits.MAX_SERIES, limits.MAX_ID_LENGTH, limits.MAX_DAYS_AHEAD, limits.MAX_CONFIG_BYTES]
    assert stated == [*limits.MAX_HORIZON.values(), *limits.HISTORY_PERIODS.values(), *singles]


@pytest.mark.parametrize("table", TABLES)
def test_when_columns_are_documented_then_they_are_all_the_columns(table):
    documented = {name: bool(bold) for bold, name in re.findall(r"(\*\*)?`(\w+)`", terms(DATA, f"`{table}`"))}
    columns = {name: column.required for name, column in TABLES[table].columns.items()}
    assert {"location_id": False} | documented == columns


def test_when_import_has_an_option_then_it_is_documented():
    options = {parameter.opts[0] for parameter in main.get_command(None, "import").params}
    section = DATA.partition("### What an import changes")[2].partition("## The input tables")[0]
    assert set(re.findall(r"`(--[\w-]+)", section)) == options - {"table", "files", "--config", "--traceback"}


@pytest.mark.parametrize("line", "".join(blocks(DATA, "sh")).splitlines())
def test_when_a_command_is_shown_then_its_arguments_are_accepted(line, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    _, name, *arguments = shlex.split(line)
    if name == "import":
        Path(arguments[1]).touch()
    assert main.get_command(None, name).make_context(name, arguments).args == []
