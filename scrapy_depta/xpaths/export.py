"""The exported XPaths, and the spider callback that uses them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from harvest_core.page.charsets import with_encoded_query
from harvest_core.page.document import Document
from harvest_core.page.tree import Node
from scrapy_depta.records.columns import Column
from scrapy_depta.records.fields import SECTION, Value
from scrapy_depta.records.region import Region
from scrapy_depta.records.sections import Heading
from scrapy_depta.xpaths.choice import Search
from scrapy_depta.xpaths.records import find_records, spans_of
from scrapy_depta.xpaths.routes import Routes, to_heading


@dataclass(frozen=True)
class XPaths:
    """XPaths for parsel. `str()` gives a spider callback that uses them."""

    records: str  # the first element of each record
    columns: Mapping[str, str]  # relative to that element; a blank gives "" or nothing
    inexact: tuple[str, ...] = ()  # the columns whose XPath does not give the table's values
    lists: tuple[str, ...] = ()  # the columns to read with .getall()
    urls: tuple[str, ...] = ()  # the columns that need response.urljoin()
    has_own_charset: bool = False  # whether the page's links need escaping in it

    def __str__(self) -> str:
        # Names and XPaths hold text from the page, so they are only ever written as literals.
        lines = [
            "def parse(self, response):",
            *["    from w3lib.url import safe_url_string", ""] * self.has_own_charset,
            f"    for record in response.xpath({_quoted(self.records)}):",
            "        yield {",
        ]
        for name in self.columns:
            if name in self.inexact:
                lines.append("            # Inexact: this does not give every value of the table.")
            lines.append(f"            {_quoted(name)}: {self._reading(name)},")
        return "\n".join([*lines, "        }"])

    def _reading(self, name: str) -> str:
        found = f"record.xpath({_quoted(self.columns[name])})"
        joined = "response.urljoin({})"
        if self.has_own_charset:
            joined = f"safe_url_string({joined}, response.encoding)"
        if name in self.lists:
            value = joined.format("v.strip()") if name in self.urls else "v.strip()"
            return f"[{value} for v in {found}.getall() if v.strip()] or None"
        if name in self.urls:
            return f'{joined.format("url")} if (url := {found}.get("").strip()) else None'
        return f"{found}.get().strip() or None"


def _quoted(text: str) -> str:
    literal = repr(text)
    return literal if '"' in text else f'"{literal[1:-1]}"'


def export(
    region: Region,
    heading: Heading | None,
    columns: Sequence[Column],
    rows: Sequence[Mapping[str, Value]],
    records: Sequence[Node],
    document: Document,
) -> XPaths:
    spans = spans_of(records)
    selection = find_records(spans, region, document.root)
    routes = Routes(spans, selection.opener)
    xpaths, inexact, lists = {}, [], []
    for column in columns:
        values = [row[column.name] for row in rows]
        is_list = column.is_list or any(isinstance(value, list) for value in values)
        given = list(to_heading(heading)) if heading and SECTION in column.sources else []
        search = Search(routes, values, column.kind != "text", is_list, document)
        xpaths[column.name], is_exact = search.choose(given)
        if is_list:
            lists.append(column.name)
        if not (is_exact and selection.is_exact):
            inexact.append(column.name)
    urls = tuple(column.name for column in columns if column.kind != "text")
    hrefs = (link.get("href", "") for link in document.root.iter("a"))
    has_own_charset = any(with_encoded_query(href, document.charset) != href for href in hrefs)
    return XPaths(selection.xpath, xpaths, tuple(inexact), tuple(lists), urls, has_own_charset)
