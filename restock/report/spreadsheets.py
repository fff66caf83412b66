"""Tables as CSV and Excel files that a spreadsheet opens without running anything in them."""

from pathlib import Path

import pandas as pd

from restock.report.files import replacing

FORMULA_START = r"^([=+\-@\t\r])"


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    """Text that a spreadsheet would take for a formula gets a leading apostrophe, which `restock import` removes."""
    texts = frame.select_dtypes(["str", "object", "category"])
    defused = {name: texts[name].astype("str").str.replace(FORMULA_START, r"'\1", regex=True) for name in texts}
    with replacing(path) as draft:
        # Without the byte-order mark, Excel reads the file in the system's code page.
        frame.assign(**defused).to_csv(
            draft, index=False, encoding="utf-8-sig", float_format="%.12g", lineterminator="\r\n"
        )
