"""`restock orders --split`."""

import openpyxl
import pytest

from tests.report.grocer import FORMULA, day, read_csv, recommended, succeed
from tests.support.shops import execute

DAIRY, MILL = f"order-{day(0)}-Dale-i-Sons-i", f"order-{day(0)}-Old-Mill"


def names(folder):
    return sorted(path.name for path in folder.glob("[!.]*"))


def test_when_orders_are_split_then_each_file_has_one_suppliers_lines_and_nothing_of_our_stock(shop, tmp_path):
    succeed(shop, "orders", "--split", tmp_path / "new")
    assert names(tmp_path / "new") == [f"{DAIRY}.xlsx", f"{MILL}.xlsx"]
    (sheet,) = openpyxl.load_workbook(tmp_path / f"new/{DAIRY}.xlsx")
    header, *rows = sheet.values
    wanted = recommended(shop, "status = 'order' AND supplier_id = 'DAIRY'").sort_values(["location_id", "item_id"])
    columns = ["supplier_id", "supplier_name", "item_id", "location_id", "item_name", "order_quantity"]
    assert [row[:6] for row in rows] == list(wanted[columns].itertuples(index=False, name=None))
    assert header[6:] == ("packs", "pack_size", "unit_cost", "order_value", "order_date", "due_date", "as_of")
    assert not [cell for row in sheet for cell in row if cell.data_type == "f"]


def test_when_names_are_paths_formulas_or_alike_then_each_supplier_still_gets_a_safe_file(own_shop, tmp_path):
    hard = ["../../up", "Müller", "MU\u0308LLER", "Müller 2", "müller?", "CON", "...", FORMULA, "𠮷" * 150, "a\\b\n"]
    lines = recommended(own_shop, "status = 'order'")
    for number, (name, line) in enumerate(zip(hard, lines.itertuples(), strict=False)):
        execute(
            own_shop.url,
            f"UPDATE restock_recommendations SET supplier_id = 'N{number}', supplier_name = '{name}' "
            f"WHERE item_id = '{line.item_id}' AND location_id = '{line.location_id}'",
        )
    succeed(own_shop, "orders", "--split", tmp_path / "out", "--format", "csv")
    files = {path.name.casefold(): read_csv(path) for path in (tmp_path / "out").glob("order-*.csv")}
    suppliers = [{row["supplier_name"] for row in rows} for rows in files.values()]
    assert sum(map(len, files.values())) == len(lines) >= len(hard)
    assert all(len(own) == 1 for own in suppliers)
    assert set().union(*suppliers) >= {*hard, "'" + FORMULA} - {FORMULA}


def test_when_the_folder_is_used_again_then_only_the_earlier_order_files_go(shop, tmp_path):
    (tmp_path / "order-form.xlsx").write_text("mine")
    succeed(shop, "orders", "--split", tmp_path)
    said = succeed(shop, "orders", "--split", tmp_path, "--supplier", "MILL", "--format", "csv")
    assert names(tmp_path) == [f"{MILL}.csv", "order-form.xlsx"]
    assert "Removed 2 files of an earlier list" in said
    assert f"import open_orders {tmp_path / MILL}.csv --add" in said


@pytest.mark.parametrize("name", [f"{MILL}.csv", f"{MILL} sent.csv"])
def test_when_an_order_file_was_edited_or_copied_then_nothing_is_touched(shop, tmp_path, name):
    succeed(shop, "orders", "--split", tmp_path, "--format", "csv")
    (tmp_path / name).write_bytes((tmp_path / f"{MILL}.csv").read_bytes() + b"more" * (name == f"{MILL}.csv"))
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    result = shop.command("orders", "--split", str(tmp_path))
    assert (result.exit_code, name in result.stderr) == (1, True)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_when_the_folder_is_imported_then_nothing_is_left_to_send(own_shop, tmp_path):
    succeed(own_shop, "orders", "--split", tmp_path / "out")
    succeed(own_shop, "import", "open_orders", tmp_path / "out", "--add")
    assert "Nothing to order" in succeed(own_shop, "orders", "--split", tmp_path / "out")
    assert names(tmp_path / "out") == []


def test_when_there_is_nothing_fit_to_send_then_split_is_refused(shop, bare_shop, tmp_path):
    assert "load an inventory" in bare_shop.command("orders", "--split", str(tmp_path)).stderr
    assert shop.command("orders", "--split", str(tmp_path), "--all").exit_code == 2
    assert "cannot write" in shop.command("orders", "--split", str(shop.config / "out")).stderr
