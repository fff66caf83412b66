import gc
import itertools
import os
import re
import signal
import sqlite3
import threading
from contextlib import closing
from pathlib import Path

import psutil
import pytest
import sqlalchemy as sa
from lightgbm.basic import LightGBMError

from restock.core import database
from restock.core.errors import RestockError
from restock.forecasting import per_item
from restock.job import nightly as job
from restock.job.review import Review
from tests.support import faults
from tests.support.faults import Proxy, exit_code, polling, start_run
from tests.support.nights import HORIZON, SERIES, Shop, night, shop_tables
from tests.support.shops import execute, write_tables

STRIDE = 7  # between the points at which runs are ended; odd, as statements and commits often alternate


def runs_with_rows(shop):
    return set(shop.query("SELECT DISTINCT run_id FROM restock_forecasts").run_id)


def test_when_the_first_run_is_killed_while_it_creates_the_tables_then_the_next_finishes_them(shop):
    shop.run(0, dry_run=True)
    for nth in (1, 5, 11):
        assert exit_code(start_run(shop, 0, faults.kill_at_write, nth)) == -signal.SIGKILL

    assert shop.run(0).run_id == shop.shown_run()


def test_when_runs_are_killed_amid_writes_then_a_reader_sees_whole_runs_and_the_next_needs_no_repair(shop):
    shop.configure(retention={"runs": 1})
    shop.run(0)
    shop.run(1)

    with polling(shop.shown_run) as seen:
        for nth in itertools.count(1, STRIDE):
            code = exit_code(start_run(shop, 1, faults.kill_at_write, nth))
            assert shop.shown_run() == shop.value("SELECT max(run_id) FROM restock_runs WHERE status = 'succeeded'")
            if code == 0:
                break
            assert code == -signal.SIGKILL

    assert nth > 20
    assert None not in seen
    assert seen == sorted(seen)
    assert len(set(seen)) > 1
    assert set(shop.statuses()) == {"succeeded", "superseded", "failed"}
    assert runs_with_rows(shop) == {shop.shown_run()}
    errors = shop.query("SELECT DISTINCT error FROM restock_runs WHERE status = 'failed'").error
    assert list(errors) == ["the process died before it could finish"]


def test_when_two_runs_overlap_then_the_second_exits_with_4_and_the_lock_dies_with_the_first(shop):
    arrived = faults.processes.Event()
    first = start_run(shop, 0, faults.wait_before_publishing, arrived)
    assert arrived.wait(60)

    second = shop.run_command(0)
    assert (second.exit_code, shop.statuses(), shop.shown_run()) == (4, ["running"], None)
    assert "another run holds the lock" in second.stderr
    assert shop.run(0, dry_run=True).series == SERIES

    first.kill()
    first.join()
    assert shop.run(0).run_id == shop.shown_run()
    assert shop.statuses() == ["failed", "succeeded"]


def test_when_workers_are_busy_then_they_are_within_the_runs_process_and_none_can_outlive_it(sqlite_shop):
    sqlite_shop.configure(compute={"workers": 2})
    arrived = faults.processes.Event()
    child = start_run(sqlite_shop, 0, faults.wait_in_a_worker, arrived)
    assert arrived.wait(60)

    others = psutil.Process(child.pid).children(recursive=True)
    child.kill()

    assert (exit_code(child), others) == (-signal.SIGKILL, [])


@pytest.mark.parametrize(("number", "name"), [(signal.SIGTERM, "SIGTERM"), (signal.SIGINT, "Ctrl-C")])
def test_when_a_run_is_told_to_stop_then_it_is_recorded_as_failed_and_its_rows_go(shop, number, name):
    arrived = faults.processes.Event()
    child = start_run(shop, 0, faults.wait_before_publishing, arrived)
    assert arrived.wait(60)
    assert runs_with_rows(shop) == {1}

    os.kill(child.pid, number)

    assert exit_code(child) == 1
    assert shop.query("SELECT status, error FROM restock_runs").values.tolist() == [["failed", f"stopped by {name}"]]
    assert not runs_with_rows(shop)


def test_when_a_run_is_stopped_amid_a_statement_then_it_holds_no_sqlite_lock_and_is_recorded(sqlite_shop, monkeypatch):
    shop = sqlite_shop
    shop.run(0)
    monkeypatch.setattr(database, "LOCK_PATIENCE", 0)

    for nth in itertools.count(1, STRIDE):
        try:
            with faults.stopped_at_statement(nth):
                shop.run(1)
            break
        except KeyboardInterrupt:
            # Within the handler, where the traceback still keeps the statement's cursor alive.
            with closing(sqlite3.connect(sa.make_url(shop.url).database, timeout=0)) as till:
                till.execute("BEGIN EXCLUSIVE")
            assert "running" not in shop.statuses()
            assert shop.shown_run()

    assert nth > 40
    assert set(shop.query("SELECT error FROM restock_runs WHERE status = 'failed'").error) == {"stopped by SIGTERM"}


@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("statement", ["FROM restock_tracked_forecasts", "FROM inventory"])
def test_when_a_run_is_stopped_amid_the_rows_of_a_read_then_it_says_only_that(shop, monkeypatch, statement):
    shop.run(0)
    monkeypatch.setattr(database, "LOCK_PATIENCE", 0)

    with faults.stopped_at_statement(1, statement):
        result = shop.run_command(1)
    code, said = result.exit_code, result.stderr
    del result  # its traceback holds the cursor, which may complain when it is collected
    gc.collect()

    assert (code, shop.statuses()) == (1, ["succeeded", "failed"])
    assert re.findall("(?:warning|error): .*", said) == ["error: stopped by SIGTERM"]


@pytest.fixture(params=["postgresql", "mysql"])
def proxied(request, tmp_path, new_database):
    shop = Shop(tmp_path, new_database(request.param))
    with closing(Proxy(shop.url)) as proxy:
        shop.configure(database=proxy.url)
        shop.run(0)
        yield shop, proxy


def test_when_the_connection_drops_briefly_then_the_run_goes_on_and_writes_each_row_once(proxied, caplog):
    shop, proxy = proxied
    cuts = [
        ([b"sales"], False),  # while reading the source
        ([b"INTO restock_runs", b"COMMIT"], True),  # the run is registered, and the answer is lost
        ([b"restock_forecasts (", b"bread"], False),  # amid a batch's rows
        ([b"restock_recommendations (", b"COMMIT"], True),  # a batch is committed, and the answer is lost
        ([b"restock_metrics (", b"COMMIT"], True),  # so is the publication
    ]
    for marks, deliver in cuts:
        caplog.clear()
        proxy.cut_after(*marks, deliver=deliver, then_refuse=2)

        assert shop.run(1).run_id == shop.shown_run()
        assert [message.rpartition(" in ")[2] for message in caplog.messages if "trying again" in message] == [
            "0.01 s",
            "0.02 s",
            "0.04 s",
        ]
    assert shop.statuses() == ["succeeded", *["superseded"] * (len(cuts) - 1), "succeeded"]


def test_when_the_database_goes_away_in_mid_write_then_the_last_run_stays_and_the_next_clears_up(proxied):
    shop, proxy = proxied
    proxy.cut_after(b"restock_metrics (", then_refuse=100)

    with pytest.raises(RestockError, match="cannot write to"):
        shop.run(1)

    proxy.refusals = 0
    assert (shop.shown_run(), runs_with_rows(shop)) == (1, {1, 2})
    shop.run(1)
    assert (shop.statuses(), runs_with_rows(shop)) == (["succeeded", "failed", "succeeded"], {1, 3})


def test_when_another_run_takes_over_during_an_outage_then_the_first_publishes_nothing(proxied, monkeypatch):
    shop, proxy = proxied

    def let_another_run(_):
        shop.run(2)

    proxy.cut_after(b"restock_metrics (")
    monkeypatch.setattr("restock.core.database.time", type("Clock", (), {"sleep": let_another_run}))
    with pytest.raises(RestockError, match="another run has taken its place"):
        shop.run(1)

    assert (shop.statuses(), shop.shown_run()) == (["succeeded", "failed", "succeeded"], 3)


@pytest.mark.parametrize("room", [0, 20_000])
def test_when_a_sqlite_file_cannot_grow_then_the_last_run_stays_and_the_next_works(sqlite_shop, room):
    shop = sqlite_shop
    shop.run(0)
    size = Path(sa.make_url(shop.url).database).stat().st_size

    with polling(shop.shown_run) as seen:
        assert exit_code(start_run(shop, 1, faults.limit_file_size, size + room)) == 1

    assert {*seen, shop.shown_run()} == {1}
    assert "disk" in shop.value("SELECT error FROM restock_runs WHERE status = 'failed'")
    assert shop.run(1).run_id == shop.shown_run()


DISK_FULL = {
    "postgresql": [
        "CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE disk_full; END $$",
        "CREATE TRIGGER no_room BEFORE INSERT ON restock_recommendations FOR EACH ROW EXECUTE FUNCTION no_room()",
    ],
    "mysql": [
        "CREATE TRIGGER no_room BEFORE INSERT ON restock_recommendations FOR EACH ROW "
        "SIGNAL SQLSTATE 'HY000' SET MYSQL_ERRNO = 1021, MESSAGE_TEXT = 'disk_full'"
    ],
}


@pytest.mark.parametrize("kind", DISK_FULL)
def test_when_a_server_reports_a_full_disk_then_the_last_run_stays_and_the_next_works(tmp_path, new_database, kind):
    shop = Shop(tmp_path, new_database(kind))
    shop.run(0)
    execute(shop.url, *DISK_FULL[kind])

    failed = shop.run_command(1)

    assert (failed.exit_code, shop.shown_run(), runs_with_rows(shop)) == (1, 1, {1})
    assert "disk_full" in shop.value("SELECT error FROM restock_runs WHERE status = 'failed'")
    execute(shop.url, "DROP TRIGGER no_room" + (" ON restock_recommendations" if kind == "postgresql" else ""))
    assert shop.run(1).run_id == shop.shown_run()


def test_when_a_slow_reader_holds_a_sqlite_file_then_the_run_waits_and_other_readers_get_in(sqlite_shop):
    shop = sqlite_shop
    shop.run(0)
    path = sa.make_url(shop.url).database

    def count_impatiently():
        with closing(sqlite3.connect(path, timeout=2.5)) as reader:
            return reader.execute("SELECT count(*) FROM restock_current_forecasts").fetchone()[0]

    with closing(sqlite3.connect(path, check_same_thread=False)) as slow, polling(count_impatiently) as seen:
        slow.executescript("BEGIN; SELECT count(*) FROM restock_current_forecasts")
        threading.Timer(4, slow.rollback).start()
        assert shop.run(1).run_id == 2
        assert not slow.in_transaction
        assert slow.execute("PRAGMA journal_mode").fetchone() == ("delete",)
    assert set(seen) == {SERIES * HORIZON}


@pytest.mark.parametrize(("days", "cause"), [(-70, "sales"), (-5, "2024-05-28")])
def test_when_the_feed_is_empty_or_stale_then_it_is_refused_and_recorded_and_the_last_run_stays(shop, days, cause):
    shop.run(0)
    execute(shop.url, f"DELETE FROM sales WHERE date >= '{night(days)}'")

    result = shop.run_command(1)

    error = shop.value("SELECT error FROM restock_runs WHERE status = 'failed'")
    assert (result.exit_code, shop.shown_run()) == (3, 1)
    assert cause in error
    assert result.stderr.splitlines()[-1].endswith(f"error: {error}")


def test_when_an_items_model_fails_then_it_gets_a_named_fallback_and_an_alert(sqlite_shop, fresh_plans, monkeypatch):
    def fail_for_the_first(*arguments):
        if next(calls) % SERIES == 0:
            raise LightGBMError("cannot train")
        return fit_and_predict(*arguments)

    calls, fit_and_predict = itertools.count(), per_item.fit_and_predict
    monkeypatch.setattr(per_item, "fit_and_predict", fail_for_the_first)
    monkeypatch.setattr(per_item, "SIGN", -1)
    monkeypatch.setattr("restock.job.pipeline.hold_out", lambda *_: None)
    sqlite_shop.run(0)

    models = sqlite_shop.view("forecasts").query("horizon == 1").model
    assert list(models) == ["pooled_fallback"] + ["item"] * (SERIES - 1)
    alerts = sqlite_shop.view("alerts").query("kind == 'model_fallback'")
    assert alerts[["item_id", "location_id"]].values.tolist() == [["bread", "north"]]


def test_when_something_unforeseen_fails_then_one_line_is_shown_and_recorded(sqlite_shop, monkeypatch):
    monkeypatch.setattr(Review, "findings", lambda *_: 1 / 0)

    plain = sqlite_shop.run_command(0)
    traced = sqlite_shop.run_command(0, "--traceback")

    cause = "unexpected ZeroDivisionError: division by zero"
    assert (plain.exit_code, traced.exit_code) == (1, 1)
    assert plain.stderr.endswith(f"error: {cause}; add --traceback to see where\n")
    assert "Traceback" not in plain.stderr
    assert job.__file__ in traced.stderr
    assert set(sqlite_shop.query("SELECT error FROM restock_runs").error) == {cause}


def test_when_one_sale_is_dated_1900_and_one_2999_then_the_forecasts_stay_as_they_were(shop):
    shop.run(0)
    before = shop.view("forecasts")
    execute(shop.url, *(f"INSERT INTO sales VALUES ('tea', 'north', '{year}-01-01', 1)" for year in (1900, 2999)))

    shop.run(0)

    assert shop.view("forecasts").equals(before)


def test_when_an_id_is_past_the_limit_then_the_run_is_refused_and_one_at_the_limit_is_kept(shop):
    write_tables(shop.url, shop_tables(items=["茶" * 190]))
    shop.run(0)
    write_tables(shop.url, shop_tables(items=["茶" * 191]))

    result = shop.run_command(1)

    assert result.exit_code == 3
    assert "190" in result.stderr
    assert set(shop.view("forecasts").item_id) == {"茶" * 190}
