"""Column types that mean the same on every database."""

from datetime import UTC, datetime
from typing import Any

from sqlalchemy import DateTime, Dialect, String, TypeDecorator
from sqlalchemy.types import TypeEngine

# MySQL's usual collations ignore case, and even utf8mb4_bin ignores trailing spaces.
EXACT_COLLATIONS = {"postgresql": "C", "mariadb": "utf8mb4_nopad_bin", "mysql": "utf8mb4_0900_bin"}
TABLE_OPTIONS: dict[str, Any] = {"mysql_engine": "InnoDB", "mysql_charset": "utf8mb4"}


def database_of(dialect: Dialect) -> str:
    """Once connected, this tells MariaDB from MySQL."""
    return "mariadb" if getattr(dialect, "is_mariadb", False) else dialect.name


class Id(TypeDecorator[str]):
    """Text compared exactly."""

    impl = String
    cache_ok = True

    def load_dialect_impl(self, dialect: Dialect) -> TypeEngine[Any]:
        return String(self.length, collation=EXACT_COLLATIONS.get(database_of(dialect)))


class Moment(TypeDecorator[datetime]):
    """An aware time, stored as UTC where the database has no type with a zone."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=value.tzinfo or UTC).astimezone(UTC)
