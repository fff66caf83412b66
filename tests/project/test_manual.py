import inspect
import re
import shlex
from pathlib import Path

import pytest

import restock
from restock.cli import COMMANDS, main

ROOT = Path(__file__).parents[2]
PAGES = {path: path.read_text("utf-8") for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
README, API = PAGES[ROOT / "README.md"], PAGES[ROOT / "docs/python.md"]


def anchors(text):
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in re.findall(r"(?m)^#+ (.*)", text)}


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.name)
def test_when_a_page_has_links_and_commands_then_they_exist(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", PAGES[page]):
        target = (page.parent / path).resolve() if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(PAGES[target])
    for line in re.findall(r"(?m)^(?:\$ )?restock (.*)", "".join(re.findall(r"(?s)```sh\n(.*?)```", PAGES[page]))):
        name, *words = shlex.split(line.rstrip("\\"), comments=True)
        options = {option for parameter in main.get_command(None, name).params for option in parameter.opts}
        assert {word for word in words if word.startswith("--")} <= options


def test_when_there_is_a_command_or_a_page_then_the_readme_names_it():
    assert set(COMMANDS) <= set(re.findall(r"(?:restock|make) (\w+)", README))
    assert all(f"(docs/{page.name})" in README for page in ROOT.glob("docs/*.md"))


def test_when_the_package_has_a_part_then_the_architecture_page_names_it():
    parts = {path.name for path in (ROOT / "restock").iterdir() if not path.name.startswith(("_", "py.", "."))}
    table = "".join(re.findall(r"(?m)^\|[^|]*", PAGES[ROOT / "docs/architecture.md"].partition("## A run")[0])[2:])
    assert parts == set(re.findall(r"`([\w.]+)/?`", table))


def test_when_the_api_example_runs_then_it_finds_the_saturday_peak_and_every_argument_is_described():
    names = {}
    exec(re.search(r"(?s)```python\n(.*?)```", API)[1], names)
    assert list(names["forecasts"].p50) == [6, 6, 6, 10, 6, 6, 6]
    functions = [getattr(restock, name) for name in restock.__all__ if name.islower()]
    arguments = {name for function in functions for name in inspect.signature(function).parameters}
    assert {*restock.__all__, *arguments} <= set(re.findall(r"`(?:restock\.)?(\w+)`", API))
