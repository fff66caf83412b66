"""The Dockerfile and the manual's examples, as far as they can be tried without a container engine or a cluster."""

import json
import re
import shlex
import tomllib
from datetime import datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import yaml
from click.testing import CliRunner

from restock.cli import main
from tests.support.shops import execute

ROOT = Path(__file__).parents[2]
DOCKERFILE = (ROOT / "Dockerfile").read_text().replace("\\\n", " ")
MANUAL = (ROOT / "docs" / "production.md").read_text()


def instructions(name):
    return re.findall(rf"(?m)^{name} (.*)", DOCKERFILE)


def parse(words):
    """Fails on an unknown command or option, and runs nothing."""
    assert words[0] == "restock"
    return main.get_command(None, words[1]).make_context(words[1], words[2:]).command.name


def test_when_the_image_is_built_then_it_is_sent_and_copies_what_the_package_needs():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    needed = {
        "pyproject.toml",
        project["project"]["readme"],
        *project["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"],
    }

    copied = {name for line in instructions("COPY") if "--from" not in line for name in line.split()[:-1]}

    assert copied == needed == set(re.findall(r"(?m)^!(.*)", (ROOT / ".dockerignore").read_text()))
    assert set(re.search(r"/source\[(.*?)\]", DOCKERFILE)[1].split(",")) <= set(
        project["project"]["optional-dependencies"]
    )
    assert "libgomp1" in DOCKERFILE.rpartition("FROM")[2]
    assert instructions("USER") == re.findall(r"useradd --uid ([1-9]\d*)", DOCKERFILE) != []


def test_when_the_images_health_check_runs_then_it_finds_the_configuration_and_tells_stale_from_fresh(sqlite_shop):
    shop = sqlite_shop
    settings = dict(pair.split("=") for pair in instructions("ENV")[0].split() if pair.startswith("RESTOCK_"))
    environment = {
        name: value.replace(instructions("WORKDIR")[0], str(shop.folder)) for name, value in settings.items()
    }
    check = json.loads(instructions("HEALTHCHECK")[0].partition("CMD")[2])
    shop.run(0)

    stale = CliRunner().invoke(main, check[1:], env=environment)
    execute(shop.url, f"UPDATE restock_runs SET as_of = '{shop.settings.today()}'")
    fresh = CliRunner().invoke(main, check[1:], env=environment)

    assert (stale.exit_code, fresh.exit_code) == (1, 0)
    assert parse(json.loads(instructions("CMD")[0])) == "schedule"


def test_when_the_manual_shows_another_scheduler_then_its_command_is_a_valid_run():
    job = yaml.safe_load(re.search(r"(?s)```yaml\n(apiVersion.*?)```", MANUAL)[1])
    container = job["spec"]["jobTemplate"]["spec"]["template"]["spec"]["containers"][0]
    commands = [shlex.split(line) for line in re.findall(r'/opt/restock/bin/([^">\n]*)', MANUAL)]

    assert [parse(words) for words in [*commands, container["args"]]] == ["run"] * 4
    assert container["volumeMounts"][0]["mountPath"] == instructions("WORKDIR")[0]


def test_when_the_manual_gives_a_time_to_systemd_then_no_change_of_the_clocks_skips_it():
    hour, minute = map(int, re.search(r"OnCalendar=\S+ (\d+):(\d+)", MANUAL).groups())
    for zone in map(ZoneInfo, ["Europe/London", "Europe/Berlin", "Europe/Athens", "America/New_York"]):
        starts = [datetime(2027, 1, 1, hour, minute, tzinfo=zone) + timedelta(days=day) for day in range(365)]
        assert all(start.utcoffset() == start.replace(fold=1).utcoffset() for start in starts)


def test_when_the_manual_mounts_a_config_map_then_a_query_file_is_in_its_folder():
    job = yaml.safe_load(re.search(r"(?s)```yaml\n(apiVersion.*?)```", MANUAL)[1])
    (volume,) = job["spec"]["jobTemplate"]["spec"]["template"]["spec"]["volumes"]

    assert {item["path"] for item in volume["configMap"]["items"]} == {"config.yaml", "sql/sales.sql"}


def test_when_the_code_can_raise_an_alert_then_the_manual_lists_it_with_its_severity():
    source = "".join(path.read_text() for path in (ROOT / "restock").rglob("*.py"))

    raised = {(kind, severity) for severity, kind in re.findall(r'Alert\(\s*"(\w+)",\s*"(\w+)"', source)}

    listed = [
        (kind, severity.lower())
        for severity, section in re.findall(r"(?ms)^### (Critical|Warning|Info)\n(.*?)(?=^#|\Z)", MANUAL)
        for kinds in re.findall(r"(?m)^- (.*?): ", section)
        for kind in re.findall(r"`(\w+)`", kinds)
    ]

    assert sorted(listed) == sorted(raised)
