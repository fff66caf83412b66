import csv

import openpyxl
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl.utils.escape import unescape

from restock.report.spreadsheets import write_csv, write_excel

PIECES = [
    "=",
    "+",
    "-",
    "@",
    "\t",
    "\r",
    "\n",
    ",",
    ";",
    '"',
    "'",
    "{",
    "}",
    "<r>",
    "</r>",
    "&",
    "00",
    "1E5",
    "é",
    "http://a",
]
TEXTS = st.lists(st.lists(st.sampled_from(PIECES), min_size=1, max_size=4).map("".join), min_size=1, max_size=20)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(TEXTS)
def test_when_any_text_is_written_for_excel_then_it_reads_back_unchanged(tmp_path_factory, texts):
    path = tmp_path_factory.getbasetemp() / "texts.xlsx"
    write_excel(pd.DataFrame({"text": texts}), path, "Texts")
    assert [unescape(text) for (text,) in openpyxl.load_workbook(path).active.values][1:] == texts


@settings(max_examples=40, derandomize=True, deadline=None)
@given(TEXTS)
def test_when_any_text_is_written_as_csv_then_only_a_would_be_formula_changes(tmp_path_factory, texts):
    path = tmp_path_factory.getbasetemp() / "texts.csv"
    write_csv(pd.DataFrame({"text": texts, "figure": -1.5}), path)
    with path.open(encoding="utf-8-sig", newline="") as file:
        assert list(csv.reader(file))[1:] == [["'" * (text[0] in "=+-@\t\r") + text, "-1.5"] for text in texts]
