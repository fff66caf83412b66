"""Raw columns to typed ones. SQL, files and DataFrames all come this way, and only distinct values are converted."""

import re
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, get_args

import numpy as np
import pandas as pd

from restock.core.arrays import Flags
from restock.core.choices import DateOrder, DecimalMark, Weekday
from restock.core.errors import InputError
from restock.core.keys import TEXT
from restock.core.limits import MAX_ID_LENGTH
from restock.core.tables import LARGEST, LARGEST_SLIP, TABLES, Column
from restock.sources.dates import MONTH_ALONE, NEVER, Ambiguous, local_times, month_ends, parse_dates_and_order
from restock.sources.losses import Losses
from restock.sources.month_days import order_shown, parse_month_days
from restock.sources.numbers import column_mark, parse_numbers

NO_VALUE = ["", "-", "–", "—", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "\\n", "0000-00-00"]  # never for ids
NO_VALUE += ["tbc", "tbd", "tba"]
FLAGS = dict.fromkeys(["1", "1.0", "-1", "true", "t", "yes", "y", "x", "\x01"], 1.0)
FLAGS |= dict.fromkeys(["0", "0.0", "false", "f", "no", "n", "\x00"], 0.0)
OPPOSITES = {"closed": "open", "discontinued": "active"}  # a flag may be spelt as its own name, or as this
SPANS_OF_DAYS = {"daily": "mon-sun", "every day": "mon-sun", "weekdays": "mon-fri"}
# In a database, a line may wait for its date. In a file, a blank here is a merged cell or a failed look-up.
NEVER_BLANK_IN_A_FILE = {("sales", "date"), ("inventory", "on_hand")}
BLANKS: dict[str, Any] = {"number": np.nan, "flag": False} | dict.fromkeys(
    ["date", "moment"], np.datetime64("NaT", "s")
)


@dataclass
class Converter:
    """Types the rows of one input table, batch by batch."""

    table: str
    timezone: str = "UTC"
    date_order: DateOrder | None = None
    decimal: DecimalMark | None = None
    file: str | None = None  # where the rows come from a file, their index holds its row numbers
    losses: Losses = field(default_factory=Losses)
    settled: dict[str, Any] = field(default_factory=dict)  # a column's order or mark, for batches too small to show it

    def convert(self, raw: pd.DataFrame) -> pd.DataFrame:
        """Every column of the table, from those that `raw` has under the table's own names."""
        table = TABLES[self.table]
        columns = {name: _blank_column(table.columns[name], len(raw)) for name in table.columns if name not in raw}
        self._settle_season(raw)
        keep, wrong, skipped = np.ones(len(raw), bool), {}, {}
        for name in [name for name in table.columns if name in raw]:
            columns[name], is_blank, wrong[name] = self._column(raw[name], name, table.columns[name])
            if table.columns[name].blank == "refuse" or (self.file and (self.table, name) in NEVER_BLANK_IN_A_FILE):
                wrong[name] |= is_blank
            elif table.columns[name].blank == "skip" and is_blank.any():
                if name == "on_hand" and "on_order" in raw:
                    # Without the row, what it has on order would be bought again.
                    is_awaited = is_blank & (self._column(raw.on_order, "on_order", table.columns["on_order"])[0] > 0)
                    columns[name][is_awaited], is_blank = 0, is_blank & ~is_awaited
                skipped[name] = is_blank & keep
                keep &= ~is_blank
        faults = [
            self._fault(raw, name, np.flatnonzero(rows & keep)) for name, rows in wrong.items() if (rows & keep).any()
        ]
        if faults:
            raise InputError("\n".join(faults))
        units = columns.get("quantity", columns.get("on_hand", np.zeros(len(raw))))
        self.losses.keep(units[keep])
        for name, is_skipped in skipped.items():
            self.losses.skip(name, is_skipped, units)
        for name in [name for name, column in table.columns.items() if column.negative_is_zero]:
            columns[name] = self.losses.floor(name, columns[name])
        rows = pd.DataFrame({name: columns[name] for name in table.columns}, copy=False).set_axis(raw.index)
        if not table.large:
            rows = rows.astype(dict.fromkeys(rows.select_dtypes("category"), TEXT))
        return rows if keep.all() else rows[keep]

    def _settle_season(self, raw: pd.DataFrame) -> None:
        ends = [name for name, column in TABLES[self.table].columns.items() if column.kind == "month_day"]
        texts = [as_text(raw[name].drop_duplicates()) for name in ends if name in raw]
        if texts and (order := order_shown(pd.concat(texts, ignore_index=True))):
            self.settled |= dict.fromkeys(ends, order)

    def _column(self, raw: pd.Series, name: str, column: Column) -> tuple[Any, Flags, Flags]:
        codes, distinct = _distinct(raw)
        try:
            values, *marks = self._values(distinct, name, column)
        except Ambiguous as example:
            raise InputError(self._ambiguity(name, column, str(example))) from None
        is_blank, is_bad = (mark[codes] if mark.any() else np.zeros(len(codes), bool) for mark in marks)
        return values.take(codes), is_blank, is_bad

    def _values(self, distinct: pd.Series, name: str, column: Column) -> tuple[Any, Flags, Flags]:
        """The typed values, which of them are blank, and which are not allowed."""
        if column.kind in ("id", "text"):
            texts = as_text(distinct)
            is_blank = (texts.str.strip() == "").to_numpy()
            is_bad = (texts.str.len() > MAX_ID_LENGTH).to_numpy() & (column.kind == "id")
            return _categorical(texts.mask(is_blank, "")), is_blank, is_bad | texts.str.contains("\0").to_numpy()
        values: Any
        if column.kind in ("date", "moment") and distinct.dtype.kind == "M":
            values, is_blank = local_times(distinct, self.timezone), distinct.isna().to_numpy()
        elif column.kind == "number" and distinct.dtype.kind in "iuf":
            values, is_blank = distinct.to_numpy(float, na_value=np.nan), distinct.isna().to_numpy()
        else:
            values, is_blank = self._parse(distinct, name, column)
        is_bad = pd.isna(values) & ~is_blank
        if column.kind == "number":
            is_beyond = (values < column.low) | (values > column.high)
            # A barcode among the sales is left out later, with the other slips.
            is_bad |= np.abs(values) > LARGEST_SLIP if (self.table, name) == ("sales", "quantity") else is_beyond
        elif column.kind == "date":
            values = as_midnights(values)
        elif column.kind == "flag":
            values = values == 1
        elif column.kind != "moment":
            values = _categorical(pd.Series(values, dtype="str").fillna(""))
        return values, is_blank, is_bad

    def _parse(self, distinct: pd.Series, name: str, column: Column) -> tuple[np.ndarray, Flags]:
        texts = as_text(distinct).str.strip()
        is_blank = texts.str.lower().str.replace(r" 00:00:00(\.0+)?$", "", regex=True).isin(NO_VALUE).to_numpy()
        if column.is_expiry:
            is_blank = is_blank | texts.str.lower().str.fullmatch(NEVER).to_numpy()
        given = texts[~is_blank]
        parsed: np.ndarray
        if column.kind == "number":
            # A spreadsheet's column may mix true numbers with text, and only the text has a decimal mark.
            is_text = np.array([isinstance(value, str) for value in distinct[~is_blank]], bool)
            parsed = np.empty(len(given))
            self.settled[name] = self.settled.get(name) or self.decimal or column_mark(given[is_text])
            parsed[is_text] = parse_numbers(given[is_text], self.settled[name])
            parsed[~is_text] = parse_numbers(given[~is_text], "point")
        elif column.kind in ("date", "moment"):
            order = self.date_order or self.settled.get(name)
            parsed, self.settled[name] = parse_dates_and_order(given, self.timezone, order)
            if column.is_expiry:
                parsed = np.where(given.str.lower().str.fullmatch(MONTH_ALONE), month_ends(parsed), parsed)
        elif column.kind == "flag":
            parsed = given.str.lower().map(FLAGS | {name: 1.0, OPPOSITES.get(name, "no"): 0.0}).to_numpy(float)
        elif column.kind == "choice":
            parsed = given.str.lower().where(given.str.lower().isin(column.choices)).to_numpy(object)
        elif column.kind == "month_day":
            order = self.date_order or self.settled.get(name)
            parsed = parse_month_days(given, self.timezone, order, is_end=name == "season_end")
        else:
            parsed = np.array([_weekdays(text) for text in given], object)
        values = np.full(len(texts), None, parsed.dtype)
        values[~is_blank] = parsed
        return values, is_blank

    def _fault(self, raw: pd.DataFrame, name: str, bad_rows: np.ndarray) -> str:
        column = TABLES[self.table].columns[name]
        row = raw.iloc[bad_rows[:1]]
        value = as_text(row[name]).iloc[0].strip()
        place = f"{self.file}, row {row.index[0]}" if self.file else self.table
        owners = [as_text(row[key]).iloc[0] for key in ("item_id", "supplier_id") if key in row and key != name]
        owner = f" for {owners[0][:40]}" if owners and owners[0] else ""
        others = f" (and {len(bad_rows) - 1:,} more like it)" if len(bad_rows) > 1 else ""
        return f"{place}: {name} is {repr(value[:40]) if value else 'blank'}{owner}{others}; give {_expected(column)}"

    def _ambiguity(self, name: str, column: Column, example: str) -> str:
        if column.kind == "number":
            doubt, option, choices = "may have a decimal mark or a thousands mark", "decimal", "point or comma"
        else:
            doubt, option, choices = "may have the day or the month first", "date_order", "dmy or mdy"
        way_out = f"give --{option.replace('_', '-')}" if self.file else f"set inputs.{self.table}.{option} to"
        return f"{self.file or self.table}: {name} {example!r} {doubt}; {way_out} {choices}"


def as_midnights(times: np.ndarray) -> np.ndarray:
    return times.astype("datetime64[D]").astype("datetime64[s]")


def as_text(values: pd.Series) -> pd.Series:
    """Empty where missing. A whole number has no decimals, so that the id 42 is "42" whatever its type."""
    if isinstance(values.dtype, pd.StringDtype) or values.dtype.kind in "iu":
        return values.astype(TEXT).fillna("")
    return pd.Series([text_of(value) for value in values], index=values.index, dtype="str")


def text_of(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, bytes | memoryview):
        return bytes(value).decode(errors="backslashreplace")
    if pd.isna(value) is True:
        return ""
    if isinstance(value, float | np.floating | Decimal) and abs(float(value)) < 1e30 and value == int(value):
        return str(int(value))
    return str(value)


def _distinct(values: pd.Series) -> tuple[np.ndarray, pd.Series]:
    """Codes and the values that they stand for, where -1, for a missing value, finds one at the end."""
    if isinstance(values.dtype, pd.CategoricalDtype):
        codes, distinct = values.cat.codes.to_numpy(), values.cat.categories
    else:
        codes, distinct = pd.factorize(values)
    found = pd.Series(distinct)
    if codes.min(initial=0) < 0:
        # Gaps would turn integers into floats, which cannot hold a long id.
        found = found.astype("Int64" if found.dtype.kind in "iu" else found.dtype).reindex(range(len(found) + 1))
    return codes, found


def _categorical(texts: pd.Series) -> pd.Categorical:
    codes, categories = pd.factorize(texts)
    return pd.Categorical.from_codes(codes, categories, validate=False)


def _blank_column(column: Column, length: int) -> Any:
    if column.kind in BLANKS:
        return np.full(length, BLANKS[column.kind])
    return pd.Categorical.from_codes(np.zeros(length, np.int8), pd.Index([""], dtype="str"), validate=False)


def _weekdays(text: str) -> str | None:
    """`Thursday; Mon` as `mon,thu`, and `Mon-Wed` as `mon,tue,wed`."""
    if text.lower() in ("any", "any day"):
        return ""
    week, days = get_args(Weekday), set()
    text = SPANS_OF_DAYS.get(text.lower(), text.lower()).replace("days", "day")
    for span in re.split(r"(?:[\s,;/|&+]|\band\b)+", re.sub(r"\s*(?:[-–]|\bto\b)\s*", "-", text).strip(",; ")):
        ends = [[day for day in range(7) if week[day].startswith(end.rstrip("."))] for end in span.split("-")]
        if any(len(found) != 1 for found in ends):
            return None
        first, last = ends[0][0], ends[-1][0]
        days |= {(first + step) % 7 for step in range((last - first) % 7 + 1)}
    return ",".join(week[day][:3] for day in sorted(days))


def _expected(column: Column) -> str:
    if column.kind == "number":
        if column.high < 1:
            return f"a share between {column.low:g} and {column.high:g}, such as 0.95"
        if column.high < LARGEST:
            return f"a number from {np.format_float_positional(column.low, trim='-')} to {column.high:.10g}"
        if column.low < 0:
            return "a number, of at most 12 digits"
        return "a number above 0, or leave it blank" if 0 < column.low < 1 else f"a number, {column.low:g} or more"
    return {
        "id": f"an id of at most {MAX_ID_LENGTH} printable characters",
        "text": "some printable text",
        "choice": " or ".join(column.choices),
        "weekdays": "days of the week, such as mon,thu",
        "month_day": "a day of the year, such as 31 Oct, or 10-31 with the month first",
        "flag": "yes or no, true or false, or 1 or 0",
    }.get(column.kind, "a date such as 2027-01-31, with day and month in the same order in every row")
