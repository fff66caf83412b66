"""One file, read as the typed rows of one input table."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd

from restock.config.settings import DateOrder, DecimalMark, Settings
from restock.config.spelling import counted, listing, plain
from restock.errors import InputError
from restock.inputs.conversion import Converter, as_text, text_of
from restock.inputs.dates import Ambiguous
from restock.inputs.files import shopify, wide
from restock.inputs.files.sheets import is_filled, read_sheet
from restock.inputs.headers import match_columns, require_columns
from restock.inputs.numbers import decimal_mark
from restock.inputs.rules import tidy
from restock.inputs.schema import TABLES

ORDER_LIST_HEADERS = {"packs", "ordervalue", "orderdate", "duedate"}  # of a file from `restock orders --output`
DAYS_IN = {r"(?i)week|\bwks?\b": 7, r"(?i)month": 30}
TOTAL = r"(?i:(?:grand |sub-? ?)?totals?:?)|Sum"
SPOILT_ID = r"\d[.,]\d+E\+[12]\d|#(?:N/A|REF!|VALUE!|NAME\?|DIV/0!)"
DEFUSED = r"^'([=+\-@\t\r]|\d+$)"  # the apostrophe that keeps a spreadsheet from running a cell, or dropping zeros


@dataclass(frozen=True)
class FileOptions:
    columns: dict[str, str] = field(default_factory=dict)
    wide: bool = False
    first_date: date | None = None
    date_order: DateOrder | None = None
    decimal: DecimalMark | None = None
    encoding: str = "utf-8"
    sheet: str | None = None


@dataclass(frozen=True)
class Export:
    table: str
    file: str
    rows: pd.DataFrame
    notes: list[str]  # how the file was read
    days: np.ndarray  # of sales: every day that the file speaks of, even if only to say that nothing sold
    is_order_list: bool = False


def read_export(table: str, path: Path, options: FileOptions, settings: Settings) -> Export:
    return _Reader(table, path, options, settings).read()


class _Reader:
    def __init__(self, table: str, path: Path, options: FileOptions, settings: Settings) -> None:
        self.table, self.path, self.options, self.settings = table, path, options, settings
        self.columns = TABLES[table].columns
        self.given = options.columns | ({"date": "none", "quantity": "none"} if options.wide else {})
        self.notes: list[str] = []
        self.sheet = read_sheet(path, table, self._judge, options.encoding, options.sheet)

    def read(self) -> Export:
        cells, headers = self.sheet.cells, list(self.sheet.cells.columns)
        if not headers:
            raise InputError(f"{self.path.name} is empty; give a file with a header and rows")
        if self.options.wide:
            rows = self._read_wide(cells)
            kept = wide.without_zeros(rows)
        elif self.table == "sales" and shopify.is_orders_export(headers):
            rows, kept = self._read_shopify(cells)
        else:
            rows = kept = self._read_plain(cells)
        days = np.sort(rows.date.unique().to_numpy()) if self.table == "sales" else np.array([], "datetime64[s]")
        is_order_list = set(map(plain, headers)) >= ORDER_LIST_HEADERS
        return Export(self.table, self.path.name, tidy(self.table, kept, None), self.notes, days, is_order_list)

    def _read_plain(self, cells: pd.DataFrame) -> pd.DataFrame:
        headers = list(cells.columns)
        matched = self._match(headers)
        cells, labels = self._trim(cells, matched)
        self._note_unused(header for header in headers if header not in matched.values())
        raw = self._select(cells, matched)
        for name in [name for name in matched if name.endswith("_days") and self.columns[name].kind == "number"]:
            raw[name] = self._in_days(raw[[name]], labels[headers.index(matched[name])])
        return self._convert(raw)

    def _read_shopify(self, cells: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
        """All the lines, and those of orders that stand."""
        self.given = shopify.COLUMNS | shopify.UNUSED | self.given
        cells, unnamed = shopify.name_lines_without_sku(cells)
        rows = self._convert(self._select(cells, self._match(list(cells.columns))))
        is_cancelled = shopify.is_cancelled(cells)[rows.index]
        self.notes.append(
            f"This is a Shopify orders export. Left out {counted(is_cancelled.sum(), 'line')} of cancelled orders, "
            f"took the name for {counted(unnamed, 'line')} without a SKU, and cut days in {self.settings.timezone}."
        )
        return rows, rows[~is_cancelled]

    def _read_wide(self, cells: pd.DataFrame) -> pd.DataFrame:
        options, headers = self.options, list(cells.columns)
        matched = self._match(headers)
        cells, labels = self._trim(cells, matched)
        others = [position for position, header in enumerate(headers) if header not in matched.values()]
        headings = {position: (labels if options.first_date else headers)[position] for position in others}
        frequency = self.settings.forecast.frequency
        dates = wide.date_columns(headings, self.path.name, options.first_date, frequency, options.date_order)
        self.notes.append(f"{len(dates):,} columns are periods, from {dates.min():%F} to {dates.max():%F}.")
        self._note_unused(headers[position] for position in others if position not in dates)
        return self._convert(wide.lengthen(cells, self._select(cells, matched), dates))

    def _note_unused(self, headers: Iterable[str]) -> None:
        if unused := list(dict.fromkeys(headers)):
            self.notes.append(f"Not used: {listing(unused, 12)}.")

    def _select(self, cells: pd.DataFrame, matched: dict[str, str]) -> pd.DataFrame:
        return pd.DataFrame({ours: self._clean(ours, cells[theirs]) for ours, theirs in matched.items()})

    def _judge(self, row: list[str]) -> tuple[int, int]:
        matched = match_columns(self.table, list({plain(cell): cell for cell in row}.values()), self.given, guess=True)
        return sum(self.columns[name].required for name in matched), len(matched)

    def _match(self, headers: list[str]) -> dict[str, str]:
        way_out = "name it with --map, as in --map item_id=SKU"
        if self.table == "sales" and not self.options.wide:
            way_out += (
                ". If there is a column for each period, give --wide where they are headed by dates, "
                "or else the first one's date, as in --first-date 2026-01-05"
            )
        elsewhere = ("date", "quantity") if self.options.wide else ()
        matched = require_columns(
            self.table, headers, self.given, place=self.path.name, way_out=way_out, guess=True, elsewhere=elsewhere
        )
        self.notes.append("Columns: " + ", ".join(f'{ours} from "{theirs}"' for ours, theirs in matched.items()) + ".")
        return matched

    def _trim(self, cells: pd.DataFrame, matched: dict[str, str]) -> tuple[pd.DataFrame, list[str]]:
        """The rows without further lines of header, totals and footnotes; and each column's whole heading."""
        required = [header for name, header in matched.items() if self.columns[name].required]
        filled = np.array([is_filled(cells.iloc[:, position]) for position in range(cells.shape[1])])
        has_any_required = filled[cells.columns.isin(required)].any(axis=0)
        start = int(has_any_required.argmax()) if has_any_required.any() else 0
        labels = [
            " ".join(filter(None, [header, *map(text_of, below)]))
            for header, below in zip(cells.columns, cells.iloc[:start].to_numpy(object).T, strict=True)
        ]
        is_data = np.arange(len(cells)) >= start
        # A lone cell that follows an empty row, below all the full rows, is a footnote.
        is_full = filled.sum(axis=0) > 1
        if is_full.any():
            below = np.arange(len(cells)) > np.flatnonzero(is_full)[-1]
            is_data &= ~np.logical_or.accumulate(below & (np.diff(cells.index, prepend=0) > 1))
        for header in {cells.columns[0], *required} - set(cells.columns[cells.columns.duplicated()]):
            if cells[header].dtype.kind == "O":
                sums = [v for v in cells[header].unique() if isinstance(v, str) and re.fullmatch(TOTAL, v.strip())]
                is_data &= ~(cells[header].isin(sums).to_numpy() & self._may_be_total(cells, matched, header))
        if left_out := list(cells.index[~is_data]):
            self.notes.append(f"Left out as headings, totals or footnotes: row {listing(left_out, 8)}.")
        return cells[is_data], labels

    def _may_be_total(self, cells: pd.DataFrame, matched: dict[str, str], header: str) -> np.ndarray:
        """A brand may be called Total, but then its rows have a date and an id like any other."""
        keys = [matched[name] for name in ("date", "item_id", "supplier_id") if name in matched]
        others = [is_filled(cells[key]) for key in keys if key != header]
        return ~np.all(others, axis=0) if others else np.ones(len(cells), bool)

    def _clean(self, name: str, cells: pd.Series) -> pd.Series:
        if self.columns[name].kind not in ("id", "text"):
            return cells
        codes, distinct = pd.factorize(cells, use_na_sentinel=False)
        texts = as_text(pd.Series(distinct)).str.strip().str.normalize("NFC").str.replace(DEFUSED, r"\1", regex=True)
        if self.columns[name].kind == "id" and len(spoilt := texts[texts.str.fullmatch(SPOILT_ID)]):
            raise InputError(
                f"{self.path.name}, row {cells.index[(codes == spoilt.index[0]).argmax()]}: {name} is "
                f"{spoilt.iloc[0]!r}, as a spreadsheet leaves an id that it has spoilt; "
                "export it again, with that column as text"
            )
        return pd.Series(pd.Categorical(texts).take(codes), cells.index)

    def _in_days(self, raw: pd.DataFrame, label: str) -> pd.Series:
        name = raw.columns[0]
        for unit, days in DAYS_IN.items():
            if re.search(unit, label):
                self.notes.append(f'{name}: multiplied by {days}, as its heading is "{label}".')
                return self._converter(raw).convert(raw)[name] * days
        return raw[name]

    def _convert(self, raw: pd.DataFrame) -> pd.DataFrame:
        converter = self._converter(raw)
        rows = converter.convert(raw)
        self.notes += [
            f"Left out {counted(count, 'row')} with a blank {name}."
            for name, count in converter.skipped.items()
            if count
        ]
        return rows

    def _converter(self, raw: pd.DataFrame) -> Converter:
        converter = Converter(self.table, self.settings.timezone, self.options.date_order, file=self.path.name)
        return replace(converter, decimal=self.options.decimal or self._decimal_mark(raw))

    def _decimal_mark(self, raw: pd.DataFrame) -> DecimalMark:
        """One mark for the file: a price of 2,5 settles what a quantity of 1.200 means."""
        numbers = [raw[name].unique() for name in raw if self.columns[name].kind == "number"]
        texts = [text for values in numbers for text in values if isinstance(text, str) and re.search("[.,]", text)]
        try:
            return decimal_mark(texts)
        except Ambiguous as example:
            if self.sheet.point_is_usual and not any("," in text for text in texts):
                return "point"
            raise InputError(
                f"{self.path.name}: '{example}' may have a decimal mark or a thousands mark; "
                "give --decimal point or comma"
            ) from None
