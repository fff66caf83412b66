"""Tables and columns do not vanish."""

from collections.abc import Iterator

import pandas as pd

from restock.config.settings import Settings, Source
from restock.core.spelling import counted
from restock.evaluation.guards.profile import Change, Figure, Figures
from restock.sources.inputs import Inputs

# Lists of what a shop has, which change slowly. The other tables' rows come and go, or have checks of their own.
CATALOGUES = ("items", "suppliers", "components")
RECORDS = ("prices", "promotions", "events", "stockouts", "drivers", "locations")
LEAST_KEPT = 2 / 3  # of a catalogue's rows, or of the values in one of its columns
FEW_ROWS = 10  # so many may go at once from any table, unless they are all that a catalogue had
NEARLY_ALL = 0.9
LABELS = (
    "name",
    "reason",
    "order_id",
    "order_date",
    "at_opening",
)  # no quantity rests on them, and any row may lack them


def measure_tables(inputs: Inputs) -> Figures:
    """Each table's rows, and the values in each of its columns."""
    figures = {}
    for name, columns in inputs.found.items():
        if isinstance(rows := getattr(inputs, name), pd.DataFrame):
            figures[name, ""] = Figure(len(rows))
            figures |= {(f"{name}.{column}", ""): Figure(_filled(rows[column])) for column in columns if column in rows}
    if inputs.lots is not None and "expiry_date" in inputs.found.get("inventory", ()):
        figures["inventory.expiry_date", ""] = Figure(len(inputs.lots))
    return figures


def table_changes(last: Figures, now: Figures, settings: Settings) -> Iterator[Change]:
    """A table or a column that the configuration sets to `none` was meant to go."""
    for name in (*CATALOGUES, *RECORDS, "overrides", "inventory", "open_orders"):
        source = settings.inputs.get(name, Source())
        if (name, "") not in last or source == "none" or not (before := last[name, ""].value):
            continue
        if (name, "") not in now:
            yield Change("tables", None, f"{name}: the table is gone, and had {counted(before, 'row')}")
        elif _has_shrunk(name, before, after := now[name, ""].value):
            yield Change("tables", None, f"{name}: it has {counted(after, 'row')}, and had {before:,.0f}")
        elif after or name == "locations":
            meant = [ours for ours, theirs in source.columns.items() if theirs.lower() == "none"]
            yield from _column_changes(name, last, now, [*meant, *LABELS])


def _has_shrunk(name: str, before: float, after: float) -> bool:
    if name in CATALOGUES:
        return after < LEAST_KEPT * before and (after == 0 or before - after > min(FEW_ROWS, before / 2))
    return name in RECORDS and after == 0 and before > FEW_ROWS


def _column_changes(name: str, last: Figures, now: Figures, unchecked: list[str]) -> Iterator[Change]:
    rows_before, rows = last[name, ""].value, now[name, ""].value
    for (measure, _), (before, *_) in last.items():
        table, _, column = measure.partition(".")
        if table != name or not column or column in unchecked or not before:
            continue
        if (measure, "") not in now:
            yield Change("tables", None, f"{name}: the column {column} is gone, and had {counted(before, 'value')}")
            continue
        after, expected = now[measure, ""].value, before * min(rows / rows_before, 1)
        is_blanked = after == 0 and before >= NEARLY_ALL * rows_before and min(before, rows) > 1
        is_blanked |= after == 0 and column == "supplied_from"  # every store would buy for itself
        if is_blanked or (name in CATALOGUES and after < LEAST_KEPT * expected and expected - after > FEW_ROWS):
            text = f"{name}: {column} is given in {counted(after, 'row')}, and was in {before:,.0f}"
            yield Change("tables", None, text)


def _filled(column: pd.Series) -> int:
    return int((column if column.dtype == bool else column != "" if column.dtype.kind == "O" else column.notna()).sum())
