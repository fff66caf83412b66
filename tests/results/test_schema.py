import re

import pytest
from click.testing import CliRunner

from restock.core.database import connect
from restock.core.errors import LockedError
from restock.results import scripts
from restock.results.migrations import LATEST, migrate, schema_version
from restock.results.schema import metadata
from restock.results.session import Session
from tests.support.schemas import RELEASED, ROOT, SCRIPTS, database_at, run_script, structure, view_columns
from tests.support.shops import execute

SHOWN = (
    "forecasts",
    "recommendations",
    "purchase_orders",
    "plan",
    "plan_months",
    "metrics",
    "alerts",
    "group_forecasts",
)


def test_when_the_schema_changes_then_the_scripts_for_administrators_are_generated_again(tmp_path):
    CliRunner().invoke(scripts.main, [str(tmp_path / "schema")], catch_exceptions=False)

    kept, made = ({path.name: path.read_text() for path in each.iterdir()} for each in (SCRIPTS, tmp_path / "schema"))

    assert kept == made, "run: python -m restock.results.scripts sql/schema"


@pytest.mark.parametrize("kind", ["sqlite", "postgresql", "mysql"])
@pytest.mark.parametrize("start", ["empty", "released"])
@pytest.mark.parametrize("by", ["run", "script"])
def test_when_a_database_is_migrated_then_it_is_as_the_metadata_defines_it(new_database, kind, start, by):
    url, defined = new_database(kind), new_database(kind)
    metadata.create_all(connect(defined))
    if start == "released":
        run_script(url, RELEASED / f"{database_at(url)}.sql")

    if by == "script":
        run_script(url, SCRIPTS / f"{database_at(url)}{'_from_1' * (start == 'released')}.sql")
    else:
        with Session(url) as session:
            session.transaction(migrate)

    assert structure(url) == structure(defined)
    assert view_columns(url) == {
        f"restock_current_{name}": metadata.tables[f"restock_{name}"].columns.keys() for name in SHOWN
    }
    with connect(url).connect() as connection:
        applied = connection.exec_driver_sql("SELECT version FROM restock_schema ORDER BY version").scalars().all()
    assert applied == list(range(1, LATEST + 1))


def test_when_the_manual_lists_tables_and_columns_then_they_are_those_of_the_code():
    page = (ROOT / "docs" / "output-tables.md").read_text()
    sections = re.findall(r"(?ms)^### `(\w+)`\n(.*?)(?=^#|\Z)", page)
    cells = [(name, " ".join(re.findall(r"(?m)^- (`.*?`)(?::|$)", text))) for name, text in sections]

    listed = {
        name: sorted(re.findall(r"`(\w+)`", text))
        for name, text in cells + re.findall(r"(?m)^\| `(restock_\w+)` \| (`.*?) \|", page)
    }

    assert listed == {name: sorted(table.columns.keys()) for name, table in metadata.tables.items()}


def test_when_two_postgresql_accounts_reach_the_same_tables_by_other_paths_then_they_share_the_lock(new_database):
    url = new_database("postgresql")
    execute(url, "CREATE SCHEMA own")

    with Session(url) as holder:
        holder.transaction(migrate)

        with pytest.raises(LockedError), Session(f"{url}?options=-csearch_path%3Down,public") as other:
            other.transaction(migrate)
        with Session(f"{url}?options=-csearch_path%3Down") as apart:
            assert apart.transaction(schema_version) == 0
