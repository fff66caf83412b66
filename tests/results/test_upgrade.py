"""Databases that the released program wrote, before and after their first run of this one."""

import signal
import subprocess
import sys
import uuid

import pandas as pd
import pytest
import sqlalchemy as sa

from restock.core.database import connect
from restock.core.errors import LockedError, RestockError
from restock.core.tables import TABLES
from restock.job import nightly as job
from restock.results import migrations, schema
from restock.results.migrations import LATEST, migrate, schema_version
from restock.results.queries import read_output
from restock.results.session import Session
from tests.support import faults
from tests.support.explanations import the_sum
from tests.support.nights import SERIES, Shop, night, plan_once
from tests.support.schemas import RELEASED, SCRIPTS, database_at, restore_released, run_script, structure, view_columns
from tests.support.shops import execute

VERSIONS = list(range(1, LATEST + 1))
INPUTS = ["sales", "items", "inventory"]


@pytest.fixture
def shop(tmp_path, database_url, monkeypatch):
    monkeypatch.setattr(job, "plan", plan_once)
    restore_released(database_url)
    return Shop(tmp_path, database_url)


on_servers = pytest.mark.parametrize("database_url", ["postgresql", "mysql"], indirect=True)


@pytest.fixture
def account(shop):
    """The name and URL of an account that may read the shop's tables, and nothing else yet."""
    name = f"user_{uuid.uuid4().hex[:8]}"
    is_postgresql = database_at(shop.url) == "postgresql"
    execute(shop.url, f"CREATE USER {name} {'PASSWORD' if is_postgresql else 'IDENTIFIED BY'} 'a-password'")
    grant(shop, name, "SELECT", INPUTS)
    yield name, sa.make_url(shop.url).set(username=name, password="a-password").render_as_string(hide_password=False)
    execute(shop.url, *[f"DROP OWNED BY {name}"] * is_postgresql, f"DROP USER {name}")


def grant(shop, user, privileges, tables):
    execute(shop.url, *(f"GRANT {privileges} ON {table} TO {user}" for table in tables))


def upgrade(url):
    with Session(url) as session:
        session.transaction(migrate)


def versions(shop):
    return list(shop.query("SELECT version FROM restock_schema ORDER BY version").version)


def contents(shop):
    return {name: shop.query(f"SELECT * FROM {name}") for name in structure(shop.url)}


def test_when_released_tables_are_upgraded_then_every_value_stays(shop):
    before = contents(shop)

    upgrade(shop.url)

    after = contents(shop)
    assert list(before.pop("restock_schema").version) == [1]
    assert versions(shop) == VERSIONS
    for name, rows in before.items():
        assert len(rows), name
        pd.testing.assert_frame_equal(after[name][rows.columns], rows, obj=name)


def test_when_the_first_new_run_follows_a_released_one_then_it_scores_its_forecasts(shop):
    shop.run(1)

    assert (shop.statuses(), shop.shown_run(), versions(shop)) == (["succeeded", "succeeded"], 2, VERSIONS)
    assert shop.value("SELECT max(observations) FROM restock_current_metrics WHERE kind = 'live'") > 0


def test_when_commands_read_released_tables_then_they_write_nothing_and_say_what_they_do_after_the_upgrade(shop):
    def read():
        day, page = ["--as-of", str(night(1))], ["--output", shop.folder / "report.html"]
        commands = [["orders", "--all"], ["explain", "bread"], ["report", *page], ["run", "--dry-run", *day]]
        results = [shop.command(*command) for command in commands]
        status, check = shop.command("status", "--json"), shop.command("check", *day)
        assert [each.exit_code for each in [*results, check]] == [0] * 5, [each.output for each in [*results, check]]
        assert '"current_run_id": 1' in status.stdout
        return [each.stdout for each in results]

    shape, rows = structure(shop.url), contents(shop)
    before = read()

    assert "bread" in before[0]
    assert structure(shop.url) == shape
    assert all(found.equals(rows[name]) for name, found in contents(shop).items())
    upgrade(shop.url)
    assert read() == before


def test_when_a_released_line_is_explained_then_its_totals_and_their_differences_make_the_sum(shop):
    text = shop.command("explain", "milk", "--location", "north").stdout

    assert list(the_sum(text).items())[2:] == [
        ("Stock level to order up to", 223),
        ("Stock, open orders and their timing", -120),
        ("Need", 103),
        ("Order", 103),
    ]


def test_when_a_new_run_follows_a_released_one_then_that_can_still_be_explained_and_compared(shop):
    shop.run(1)
    then, now = (shop.command("explain", "milk", "--location", "north", "--as-of", str(night(n))) for n in (0, 1))

    assert the_sum(then.stdout)["Order"] == 103
    assert "from 103 to" in now.stdout.split("Since the previous run (run 1")[1]


def test_when_queries_name_what_an_older_schema_lacks_then_they_answer_as_after_the_upgrade(shop):
    line, profile, other = schema.recommendations.c, schema.profiles.c, schema.recommendations.alias()
    queries = [
        *(sa.select(table) for table in (schema.profiles, schema.stock_samples)),
        sa.select(line.item_id, line.expiring).where(line.held_quantity.is_(None)).order_by(line.item_id).limit(1),
        sa.select(sa.func.count(), sa.func.sum(line.unavailable)).select_from(schema.recommendations),
        sa.select(line.item_id).where(line.item_id.in_(sa.select(line.item_id).where(line.expiring > 0))),
        sa.select(schema.runs.c.run_id, profile.last_day).outerjoin(
            schema.profiles, (profile.run_id == schema.runs.c.run_id) & (profile.measure == "units")
        ),
        sa.select(sa.func.max(profile.first_day)).where(profile.last_day < night(1)),
        sa.select(sa.func.count()).where(other.c.expiring.is_(None)),
    ]

    def answers():
        return read_output(shop.settings, lambda connection: [connection.execute(each).all() for each in queries])

    expected = [[], [], [("bread", None)], [(SERIES, None)], [], [(1, None)], [(None,)], [(SERIES,)]]
    assert answers() == expected
    upgrade(shop.url)
    assert answers() == expected


def test_when_users_have_views_of_their_own_then_these_survive_the_upgrade(shop):
    execute(
        shop.url,
        "CREATE VIEW buying AS SELECT * FROM restock_current_recommendations",
        "CREATE VIEW buying_totals AS SELECT count(*) AS line_count FROM buying",
        "CREATE VIEW ordered AS SELECT run_id, order_quantity FROM restock_recommendations",
    )

    shop.run(1)

    assert shop.value("SELECT line_count FROM buying_totals") == SERIES
    assert (shop.value("SELECT min(run_id) FROM buying"), len(shop.query("SELECT * FROM ordered"))) == (2, 2 * SERIES)


@on_servers
def test_when_a_reader_has_grants_then_they_survive_the_upgrade_and_cover_the_new_columns(shop, account):
    (user, url), granted = account, ["restock_current_recommendations", "restock_recommendations"]
    grant(shop, user, "SELECT", granted)

    upgrade(shop.url)

    with connect(url).connect() as connection:
        found = [connection.exec_driver_sql(f"SELECT held_quantity FROM {name}").all() for name in granted]
    assert found == [[(None,)] * SERIES] * 2


@on_servers
def test_when_the_account_may_not_alter_tables_then_the_error_names_the_script_that_lets_it_run(shop, account):
    (user, url), script = account, f"{database_at(shop.url)}_from_1.sql"
    grant(shop, user, "SELECT, INSERT, UPDATE, DELETE", structure(shop.url))
    shop.configure(database=url, inputs={name: "none" for name in TABLES if name not in INPUTS})

    for command in ("check", "run"):
        refused = shop.command(command, "--as-of", night(1))
        assert refused.exit_code == 1
        assert f"sql/schema/{script}" in refused.output
    assert (shop.command("orders").exit_code, versions(shop)) == (0, [1])

    run_script(shop.url, SCRIPTS / script)
    grant(shop, user, "SELECT, INSERT, UPDATE, DELETE", structure(shop.url))
    assert shop.run(1).run_id == 2


def test_when_an_upgrade_is_killed_after_any_statement_then_readers_go_on_and_the_next_finishes_it(
    shop, new_database, request
):
    plain = new_database(request.node.callspec.params["database_url"])
    upgrade(plain)

    for nth in range(1, 9):
        assert faults.exit_code(faults.start_run(shop, 1, faults.kill_at_write, nth)) == -signal.SIGKILL
        assert (shop.shown_run(), shop.command("orders").exit_code) == (1, 0)

    assert shop.run(1).run_id == shop.shown_run()
    assert (structure(shop.url), view_columns(shop.url)) == (structure(plain), view_columns(plain))
    assert versions(shop) == VERSIONS


def test_when_another_run_holds_the_lock_then_nothing_is_migrated(shop):
    with Session(shop.url) as holder:
        holder.transaction(schema_version)

        with pytest.raises(LockedError):
            shop.run(1)

    assert versions(shop) == [1]


@on_servers
def test_when_a_reader_leaves_its_transaction_open_then_the_upgrade_gives_up_and_says_so(shop, monkeypatch):
    monkeypatch.setattr(migrations, "READER_PATIENCE", 1)

    with connect(shop.url).connect() as reader:
        reader.exec_driver_sql("SELECT * FROM restock_current_recommendations").all()
        with pytest.raises(RestockError, match="end its transaction"):
            shop.run(1)

    assert shop.run(1).run_id == 2


@pytest.mark.parametrize("by", ["run", "script"])
def test_when_another_schema_comes_first_on_the_search_path_then_the_upgrade_stays_with_the_tables(new_database, by):
    url = new_database("postgresql")
    run_script(url, RELEASED / "postgresql.sql")
    execute(url, "CREATE SCHEMA own")
    other_path = f"{url}?options=-csearch_path%3Down,public"

    upgrade(other_path) if by == "run" else run_script(other_path, SCRIPTS / "postgresql_from_1.sql")

    assert set(structure(url)) == set(schema.metadata.tables)
    assert view_columns(url)["restock_current_recommendations"] == schema.recommendations.columns.keys()


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_when_there_is_nothing_to_migrate_then_no_command_imports_alembic(shop):
    (stock := shop.folder / "orders.csv").write_text("sku,store,qty\ntea,north,1")

    def imports_alembic(*commands):
        commands = [[*map(str, command), "--config", str(shop.config)] for command in commands]
        code = (
            "import sys; from restock.cli import main\n"
            f"assert not any(main(command, standalone_mode=False) for command in {commands})\n"
            "print('alembic' in sys.modules)"
        )
        return subprocess.check_output([sys.executable, "-c", code], text=True).split()[-1] == "True"

    day, load = ["--as-of", night(1)], ["import", "open_orders", stock]
    assert not imports_alembic(["orders"], ["check", *day], load, load)
    upgrade(shop.url)
    assert not imports_alembic(["run", *day])
