"""Brings the output database to the current schema, by the modules in `steps/`.

They are made of Alembic's operations, but `restock_schema` is the record of which have been applied: every released
version reads it, and it can be read without importing Alembic.
"""

import logging
from contextlib import nullcontext
from importlib import import_module
from pkgutil import iter_modules
from typing import TYPE_CHECKING

from sqlalchemy import Connection, func, inspect, select
from sqlalchemy.exc import DBAPIError

from restock.core.database import cause_of, is_denied, is_lock_wait, may_create_tables
from restock.core.errors import RestockError
from restock.results import steps
from restock.results.columns import database_of
from restock.results.schema import schema_versions

if TYPE_CHECKING:
    from restock.results.alterations import Alterations

log = logging.getLogger(__name__)

STEPS = sorted(f"{steps.__name__}.{module.name}" for module in iter_modules(steps.__path__))
LATEST = len(STEPS)
# Each is restock_current_NAME.
VIEWS = (
    "forecasts",
    "recommendations",
    "metrics",
    "alerts",
    "purchase_orders",
    "plan",
    "plan_months",
    "group_forecasts",
)

# A server shuts new readers out while an ALTER waits for old ones, so one forgotten transaction must not last all day.
READER_PATIENCE = 60  # seconds
LIMIT_WAIT = {"postgresql": "SET LOCAL lock_timeout = '{}s'", "mysql": "SET SESSION lock_wait_timeout = {}"}
# What is created goes to the first schema on the search path, which need not be the one that holds the tables.
BESIDE_THE_TABLES = (
    "SELECT set_config('search_path', CAST(CAST(relnamespace AS regnamespace) AS text), true)\n"
    "FROM pg_class WHERE oid = to_regclass('restock_schema')"
)
OWNS_THE_TABLES = """
    SELECT pg_has_role(relowner, 'USAGE') AND has_schema_privilege(relnamespace, 'CREATE')
    FROM pg_class WHERE oid = to_regclass('restock_schema')
"""


def migrate(connection: Connection) -> None:
    """The caller holds the lock."""
    if (version := schema_version(connection)) < LATEST:
        _upgrade(connection, version)
    for name in VIEWS:
        if _is_missing(connection, f"restock_current_{name}"):
            _restore_view(connection, name)


def _upgrade(connection: Connection, version: int) -> None:
    from restock.results.alterations import Alterations

    if limit := LIMIT_WAIT.get(connection.dialect.name):
        connection.exec_driver_sql(limit.format(READER_PATIENCE))
    if version:
        log.info("Upgrading the output tables to schema %d; open readers get %d s to finish", LATEST, READER_PATIENCE)
    try:
        apply_steps(Alterations.on(connection), after=version)
    except DBAPIError as error:
        if is_denied(error):
            raise _needs_administrator(connection, version, f" ({cause_of(error)})") from None
        if is_lock_wait(error) and limit:
            raise RestockError(
                f"the output tables cannot go from schema {version} to {LATEST}, because another connection has been "
                f"using them for {READER_PATIENCE} s; end its transaction, and run again"
            ) from None
        raise


def _is_missing(connection: Connection, view: str) -> bool:
    try:
        return not inspect(connection).has_table(view)
    except DBAPIError as error:
        if is_denied(error):
            return False  # MySQL does not say to an account that has no right to it
        raise


def _restore_view(connection: Connection, name: str) -> None:
    """A run can publish without it, so an account that may not create it only says so."""
    from restock.results.alterations import Alterations

    is_postgresql = connection.dialect.name == "postgresql"
    try:
        with connection.begin_nested() if is_postgresql else nullcontext():
            if is_postgresql:
                connection.exec_driver_sql(BESIDE_THE_TABLES)
            Alterations.on(connection).show_current(name)
    except DBAPIError as error:
        if not is_denied(error):
            raise
        script = script_name(database_of(connection.dialect), 0)
        outcome = f"this account may not create it; have an administrator run its statement in sql/schema/{script}"
    else:
        outcome = "has been created again; grant its readers their rights anew"
    log.warning("The view restock_current_%s was missing, and %s", name, outcome)


def apply_steps(alter: "Alterations", after: int) -> None:
    if after and alter.database == "postgresql":
        alter.operations.execute(BESIDE_THE_TABLES)
    for version, step in enumerate(STEPS[after:], after + 1):
        import_module(step).upgrade(alter)
        alter.operations.execute(schema_versions.insert().inline().values(version=version))


def schema_version(connection: Connection) -> int:
    """0 for a database that restock has not used. A schema newer than this program is refused."""
    if not inspect(connection).has_table(schema_versions.name):
        return 0
    version = connection.scalar(select(func.max(schema_versions.c.version))) or 0
    if version > LATEST:
        raise RestockError(
            f"the output tables have schema {version}, and this version of restock knows only up to {LATEST}; "
            "upgrade restock, or give it another output_database"
        )
    return version


def require_upgradable(connection: Connection) -> None:
    """Refuse, without changing anything, tables that a run would be sure to refuse."""
    version = schema_version(connection)
    if not 0 < version < LATEST or connection.dialect.name == "sqlite":
        return
    is_postgresql = connection.dialect.name == "postgresql"
    if not (connection.exec_driver_sql(OWNS_THE_TABLES).scalar() if is_postgresql else may_create_tables(connection)):
        raise _needs_administrator(connection, version)


def script_name(database: str, after: int) -> str:
    return f"{database}_from_{after}.sql" if after else f"{database}.sql"


def _needs_administrator(connection: Connection, version: int, cause: str = "") -> RestockError:
    task = f"upgrade the output tables from schema {version} to {LATEST}" if version else "create the output tables"
    return RestockError(
        f"this account may not {task}{cause}; have an administrator run "
        f"sql/schema/{script_name(database_of(connection.dialect), version)}, "
        "which `python -m restock.results.scripts sql/schema` writes"
    )
