"""Text and tables on a terminal, where users' text must be neither markup nor an escape sequence."""

import re
import shutil
import sys
from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from restock.report.wording import Caution

# Control characters, and the marks that turn the direction of the text after them.
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
WIDEST = 120
STYLES = {"critical": "bold red", "warning": "bold yellow", "info": "cyan"}


def plain(text: str, style: str = "") -> Text:
    return Text(UNPRINTABLE.sub(" ", text), style)


class Screen:
    def __init__(self) -> None:
        width = min(shutil.get_terminal_size().columns, WIDEST) if sys.stdout.isatty() else WIDEST
        self.console = Console(width=width)

    def say(self, text: str = "", style: str = "", *, whole: bool = False) -> None:
        """A line that is `whole` can be copied: no break is put into it."""
        self.console.print(plain(text, style), soft_wrap=whole or not self.console.is_terminal)

    def heading(self, text: str) -> None:
        self.say()
        self.say(text, "bold")

    def caution(self, cautions: Iterable[Caution]) -> None:
        for caution in cautions:
            self.say(f"WARNING: {caution.title}. {caution.detail}", STYLES[caution.severity])

    def table(
        self, headers: Sequence[str], rows: Sequence[Sequence[str]], *, texts: int, bold: Sequence[bool] = ()
    ) -> None:
        """The first `texts` columns hold words, and the rest figures. A column with nothing in it is left out."""
        used = [column for column in range(len(headers)) if any(row[column] for row in rows)]
        table = Table(
            box=box.SIMPLE_HEAD,
            show_header=any(headers),
            show_edge=False,
            pad_edge=False,
            padding=(0, 1, 0, 0),
            header_style="dim",
        )
        for column in used:
            is_text = column < texts
            table.add_column(
                plain(headers[column]), justify="left" if is_text else "right", no_wrap=not is_text, overflow="fold"
            )
        for number, row in enumerate(rows):
            table.add_row(*(plain(row[column]) for column in used), style="bold" if bold and bold[number] else "")
        self.console.print(table)
