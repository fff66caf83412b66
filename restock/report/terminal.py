"""Text and tables on a terminal, where users' text must be neither markup nor an escape sequence."""

import io
import re
import shutil
import sys
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from restock.report.wording import Caution

# Control characters, and the marks that turn the direction of the text after them.
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
WIDEST = 120
NARROWEST_COLUMN = 16
GAP = "  "
STYLES = {"critical": "bold red", "warning": "yellow", "info": "cyan"}


class Screen:
    """Only on a terminal are lines broken to fit, so that `grep` finds a whole line in a pipe."""

    def __init__(self) -> None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8")  # on Windows, a pipe's code page lacks the bars and most names
        self.console = Console(width=min(shutil.get_terminal_size().columns, WIDEST))

    def say(self, text: str = "", style: str = "", *, whole: bool = False) -> None:
        """A line that is `whole` can be copied: no break is put into it."""
        self.console.print(Text(_printable(text), style), soft_wrap=whole or not self.console.is_terminal)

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
        texts = sum(column < texts for column in used)
        header, *body = cells = [[_printable(row[column]) for column in used] for row in (headers, *rows)]
        widths = self._fit([max(map(cell_len, column)) for column in zip(*cells, strict=True)], texts)
        styled = [(row, "bold" if bold and bold[number] else "") for number, row in enumerate(body)]
        if any(header):
            styled = [(header, "dim"), (["─" * width for width in widths], "dim"), *styled]
        for row, style in styled:
            for line in _lay_out(row, widths, texts):
                self.say(line, style, whole=True)

    def _fit(self, widths: list[int], texts: int) -> list[int]:
        """Only the widest column of words gives way: a figure that is cut or broken would be misread."""
        excess = sum(widths) + len(GAP) * (len(widths) - 1) - self.console.width
        if self.console.is_terminal and texts and excess > 0:
            widest = widths.index(max(widths[:texts]))
            widths[widest] = min(widths[widest], max(widths[widest] - excess, NARROWEST_COLUMN))
        return widths


def _printable(text: str) -> str:
    return UNPRINTABLE.sub(" ", text)


def _lay_out(row: list[str], widths: list[int], texts: int) -> Iterator[str]:
    broken = (
        [cell]
        if cell_len(cell) <= width
        else textwrap.wrap(cell, width, break_long_words=False, break_on_hyphens=False)
        for cell, width in zip(row, widths, strict=True)
    )
    for cells in zip_longest(*broken, fillvalue=""):
        padded = []
        for column, cell in enumerate(cells):
            padding = " " * (widths[column] - cell_len(cell))
            padded.append(cell + padding if column < texts else padding + cell)
        yield GAP.join(padded).rstrip()
