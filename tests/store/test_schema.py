import re
from pathlib import Path

import pytest
import sqlalchemy as sa

from restock.database import connect
from restock.errors import LockedError
from restock.store import migrations
from restock.store.columns import database_of
from restock.store.migrations import SPELLINGS, STEPS, migrate, schema_script, schema_version
from restock.store.schema import metadata
from restock.store.session import Session
from tests.support.nights import Shop
from tests.support.shops import execute

ROOT = Path(__file__).parents[2]
VIEWS = {f"restock_current_{name}" for name in ("forecasts", "recommendations", "metrics", "alerts")}


def run_script(url, path):
    execute(url, *path.read_text().split(";")[:-1])


@pytest.mark.parametrize("database", SPELLINGS)
def test_when_the_schema_changes_then_the_scripts_for_administrators_are_generated_again(database):
    script = (ROOT / "sql" / "schema" / f"{database}.sql").read_text()

    assert script == schema_script(database), "run: python -m restock.store.migrations sql/schema"


def test_when_an_administrator_runs_the_script_then_it_makes_the_tables_that_the_code_knows(database_url):
    with connect(database_url).connect() as connection:
        database = database_of(connection.dialect)

    run_script(database_url, ROOT / "sql" / "schema" / f"{database}.sql")

    with connect(database_url).connect() as connection:
        inspector = sa.inspect(connection)
        found = {name: [each["name"] for each in inspector.get_columns(name)] for name in inspector.get_table_names()}
        assert found == {name: table.columns.keys() for name, table in metadata.tables.items()}
        assert set(inspector.get_view_names()) == VIEWS
        assert schema_version(connection) == len(STEPS)


def test_when_the_manual_lists_tables_and_columns_then_they_are_those_of_the_code():
    sections = re.findall(r"(?ms)^### `(\w+)`\n(.*?)(?=^#|\Z)", (ROOT / "docs" / "output-tables.md").read_text())

    listed = {
        name: sorted(re.findall(r"`(\w+)`", " ".join(re.findall(r"(?m)^\| (`.*?) \|", text))))
        for name, text in sections
    }

    assert listed == {name: sorted(table.columns.keys()) for name, table in metadata.tables.items()}


def test_when_a_database_of_the_first_schema_is_opened_then_its_run_is_kept_and_scored(tmp_path, new_database):
    shop = Shop(tmp_path, new_database("sqlite"))
    run_script(shop.url, Path(__file__).with_name("first_schema.sql"))

    shop.run(1)

    assert (shop.statuses(), shop.shown_run()) == (["succeeded", "succeeded"], 2)
    assert shop.value("SELECT max(version) FROM restock_schema") == len(STEPS)
    assert shop.value("SELECT max(observations) FROM restock_current_metrics WHERE kind = 'live'") == 1


def test_when_there_is_a_later_step_then_it_runs_once_and_only_under_the_lock(database_url, tmp_path, monkeypatch):
    step = tmp_path / "later.sql"
    step.write_text("CREATE TABLE restock_later (at $moment)$options;\n")
    with Session(database_url) as holder:
        holder.transaction(migrate)
        monkeypatch.setattr(migrations, "STEPS", [*STEPS, step])

        with pytest.raises(LockedError), Session(database_url) as other:
            other.transaction(migrate)
        assert holder.transaction(schema_version) == len(STEPS)

        holder.transaction(migrate)
        holder.transaction(migrate)
        assert holder.transaction(schema_version) == len(STEPS) + 1
        assert holder.transaction(lambda connection: sa.inspect(connection).has_table("restock_later"))


def test_when_two_postgresql_accounts_reach_the_same_tables_by_other_paths_then_they_share_the_lock(new_database):
    url = new_database("postgresql")
    execute(url, "CREATE SCHEMA own")

    with Session(url) as holder:
        holder.transaction(migrate)

        with pytest.raises(LockedError), Session(f"{url}?options=-csearch_path%3Down,public") as other:
            other.transaction(migrate)
        with Session(f"{url}?options=-csearch_path%3Down") as apart:
            assert apart.transaction(schema_version) == 0
