"""What a command shows: progress while it runs, and a preview of the items."""

from __future__ import annotations

import sys
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Any

from itemadapter import ItemAdapter
from rich import box
from rich.console import Console
from rich.live import Live
from rich.table import Table
from rich.text import Text

from harvest_core.phrases import printable

if TYPE_CHECKING:
    from collections.abc import Callable

PREVIEW_ROWS = 10
#: Narrower than this, a column shows too little of its values to be judged.
MIN_COLUMN_WIDTH = 16
WIDTH_WITHOUT_TERMINAL = 160


def progress_line(describe: Callable[[], str]) -> AbstractContextManager[object]:
    """Keep one line up to date on a terminal, below the log. Elsewhere, show nothing."""
    if not sys.stderr.isatty():
        return nullcontext()
    return Live(
        console=Console(file=sys.stderr),
        get_renderable=lambda: _inert(describe()),
        transient=True,
        redirect_stdout=False,
    )


class Preview:
    """Keeps the first items of a crawl, to print them as a table."""

    def __init__(self, rows: int = PREVIEW_ROWS) -> None:
        self._limit = rows
        self._rows: list[dict[str, Any]] = []

    def add(self, item: Any) -> None:
        if len(self._rows) < self._limit:
            self._rows.append(ItemAdapter(item).asdict())

    def show(self) -> None:
        if not self._rows:
            return
        console = Console(width=None if sys.stdout.isatty() else WIDTH_WITHOUT_TERMINAL)
        columns = list(dict.fromkeys(column for row in self._rows for column in row))
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        shown = self._fitting(columns, console.width)
        for column, width in shown.items():
            table.add_column(_inert(column), no_wrap=True, width=width)
        for row in self._rows:
            table.add_row(*(_inert(row.get(column)) for column in shown))
        console.print(table)
        if hidden := columns[len(shown) :]:
            console.print(_inert(f"More columns: {', '.join(map(str, hidden))}"))

    def _fitting(self, columns: list[str], room: int) -> dict[str, int]:
        """Give widths to as many columns as fit; what is left widens them from the left."""
        gap = 3
        room += gap
        needed = {
            column: max(_inert(text).cell_len for text in [column, *self._values(column)])
            for column in columns
        }
        widths: dict[str, int] = {}
        for column in columns:
            width = min(needed[column], MIN_COLUMN_WIDTH)
            if widths and width + gap > room:
                break
            widths[column] = width
            room -= width + gap
        for column in widths:
            extra = max(0, min(room, needed[column] - widths[column]))
            widths[column] += extra
            room -= extra
        return widths

    def _values(self, column: str) -> list[Any]:
        return [row.get(column) for row in self._rows]


def _inert(value: object) -> Text:
    """Scraped text must reach the terminal as text: no markup, no escape sequences."""
    if isinstance(value, list):
        value = ", ".join(map(str, value))
    return Text(printable("" if value is None else str(value)))
