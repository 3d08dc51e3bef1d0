"""What --lists, --xpaths and --dtd print."""

from __future__ import annotations

import logging
from typing import TYPE_CHECKING

from harvest_core.crawl.errors import report_error
from harvest_core.errors import HarvestError
from harvest_core.page.urls import site_of
from harvest_core.phrases import counted, printable
from scrapy_depta.tables import extract_all
from scrapy_depta.tables.main_list import is_same_list

if TYPE_CHECKING:
    from scrapy.crawler import Crawler
    from scrapy.http import TextResponse

    from scrapy_depta.tables import Reading, Table

logger = logging.getLogger(__name__)

SAMPLE_ROWS = 2
LINE_LENGTH = 100


class Printout:
    """Collects the text for the first page of each layout."""

    def __init__(self, crawler: Crawler, *, lists: bool, xpaths: bool, dtd: bool) -> None:
        self._crawler = crawler
        self._lists, self._xpaths, self._dtd = lists, xpaths, dtd
        self._seen: set[object] = set()
        self._parts: list[str] = []

    def add(self, response: TextResponse, name: str, reading: Reading) -> None:
        table = reading.table
        layout = reading.site, table.template.place if table else None
        if layout in self._seen and reading.outcome not in ("learnt", "relearnt"):
            return
        self._seen.add(layout)
        if self._lists:
            self._parts.append(_describe_lists(extract_all(response), table, name))
        try:
            self._describe(table, name)
        except HarvestError as error:
            report_error(self._crawler, f"On {name}, {error}")

    def add_item(self, response: TextResponse, name: str) -> None:
        if (seen := site_of(response.url)) in self._seen:
            return
        self._seen.add(seen)
        if self._lists:
            self._parts.append(_describe_lists(extract_all(response), None, name))
        self._parts.append(f"# {name} is read as one item. --as list, or --list N, takes a list.")

    def _describe(self, table: Table | None, name: str) -> None:
        if table and self._xpaths:
            xpaths = table.in_fields().xpaths()
            self._parts.append(f"# {printable(name)}\n{xpaths}")
            if xpaths.inexact:
                columns = ", ".join(xpaths.inexact)
                logger.warning("On %s, the XPaths give other values for: %s", name, columns)
        if table and self._dtd:
            self._parts.append(table.template.dtd())

    def show(self) -> None:
        if self._parts:
            print(*map(printable, "\n\n".join(self._parts).split("\n")), sep="\n")


def _describe_lists(tables: list[Table], taken: Table | None, name: str) -> str:
    lines = [f"{counted(len(tables), 'list')} in {name}"]
    for number, table in enumerate(tables, 1):
        mark = " (taken)" if taken and is_same_list(taken, table) else ""
        size = counted(len(table.rows), "row")
        lines += ["", _cut(f"--list {number}{mark}: {size} of {', '.join(table.columns)}")]
        for row in table.rows[:SAMPLE_ROWS]:
            kinds = table.template.kinds
            texts = [value for column, value in row.items() if value and kinds[column] == "text"]
            lines.append(_cut("    " + " | ".join(map(str, texts or row.values()))))
    return "\n".join(lines)


def _cut(line: str) -> str:
    return printable(line if len(line) <= LINE_LENGTH else line[: LINE_LENGTH - 3] + "...")
