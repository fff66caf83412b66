"""A folder with a file for each supplier, which shows nothing of the others or of our stock, and for each store."""

import hashlib
import re
import unicodedata
from collections.abc import Iterator
from itertools import count
from pathlib import Path

import pandas as pd

from restock.core.errors import RestockError
from restock.core.spelling import listing, plain
from restock.report.files import replacing
from restock.report.orders import PICK_COLUMNS, OrderList, write_lines
from restock.report.wording import supplier_label

SUPPLIER_COLUMNS = """
    supplier_id supplier_name item_id location_id name quantity packs pack_size unit_cost order_value order_date
    due_date
""".split()  # noqa: SIM905
# Every name starts so, and thus never with a dot or a dash, or as a device of Windows.
OUR_NAME = re.compile(r"(order|urgent|pick)-\d{4}-\d\d-\d\d-.*\.(csv|xlsx)", re.IGNORECASE)
LONGEST_NAME = 50  # characters of up to four bytes, where a file's name may have 255
LEDGER = ".restock-orders"  # the digest of each file that was written, by which it is known to be unedited


def write_handouts(orders: OrderList, folder: Path, suffix: str) -> tuple[list[Path], int]:
    """The files written, and the number of earlier ones removed so that none is sent by mistake."""
    if not orders.has_stock:
        raise RestockError("the last run knew no stock, so it has no orders to send; load an inventory, and run again")
    try:
        earlier = _earlier_files(folder)
        for path in earlier:
            path.unlink()
        written: list[Path] = []
        try:
            for name, lines, columns in _named(orders):
                write_lines(orders, lines, columns, path := folder / f"{name}.{suffix}")
                written.append(path)
        finally:
            with replacing(folder / LEDGER) as draft:
                draft.write_text("\n".join(map(_digest, written)))
    except OSError as error:
        raise RestockError(
            f"cannot clear {error.filename}: {error.strerror}; close it, or choose another folder"
        ) from error
    return written, len(set(earlier) - set(written))


def _earlier_files(folder: Path) -> list[Path]:
    """Raises RestockError for any that may hold a person's work."""
    found = [path for path in sorted(folder.glob("*")) if OUR_NAME.fullmatch(path.name)]
    digests = set((folder / LEDGER).read_bytes().split() if (folder / LEDGER).exists() else [])
    if edited := [path.name for path in found if not path.is_file() or _digest(path).encode() not in digests]:
        raise RestockError(
            f"{folder} holds order files that restock did not write, or that were edited or renamed since: "
            f"{listing(edited, 5)}; move them away, or choose another folder"
        )
    return found


def _digest(path: Path) -> str:
    """Of its name too, or a buyer's copy would pass for ours."""
    name = unicodedata.normalize("NFC", path.name).encode(errors="replace")
    return hashlib.sha256(name + path.read_bytes()).hexdigest()


def _handouts(orders: OrderList) -> Iterator[tuple[str, str, pd.DataFrame, list[str]]]:
    """Each one's kind, whom it is for, its lines and its columns."""
    in_order = orders.lines.sort_values(["location_id", "item_id"])
    for (status, supplier), lines in in_order.groupby(["status", "supplier_id"]):
        yield str(status), supplier_label(str(supplier), lines.supplier_name.iloc[0]), lines, SUPPLIER_COLUMNS
    for store, lines in orders.transfers.groupby("location_id"):
        yield "pick", str(store), lines, PICK_COLUMNS


def _named(orders: OrderList) -> Iterator[tuple[str, pd.DataFrame, list[str]]]:
    """Names differ even where a file system ignores case or the form of accents."""
    taken: set[str] = set()
    for kind, party, lines, columns in _handouts(orders):
        stem = f"{kind}-{orders.as_of}-{_safe(party)}"
        names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
        name = next(name for name in names if plain(name) not in taken)
        taken.add(plain(name))
        yield name, lines, columns


def _safe(text: str) -> str:
    """Letters, their marks and digits, in words joined by dashes."""
    kept = (sign if unicodedata.category(sign)[0] in "LMN" else " " for sign in unicodedata.normalize("NFKC", text))
    return "-".join("".join(kept).split())[:LONGEST_NAME] or "unnamed"
