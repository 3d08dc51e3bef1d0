"""The report's section on listings: a table for each layout, and the pages that gave nothing."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from harvest_core.crawl.reporting import Section, harmless
from harvest_core.phrases import counted
from harvest_core.report import Finding, Grade, Tally
from scrapy_depta.crawl.reader import page_read

if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping

    from scrapy.crawler import Crawler

    from scrapy_depta.tables import Reading, Table

MAX_LAYOUTS = 20
MAX_PAGES_NAMED = 25


@dataclass
class LayoutSeen:
    first_page: str
    tally: Tally
    pages: int = 0
    is_changed: bool = False


class Listings(Section):
    title = "Listings"
    template = f"{__name__}/listings.html"

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self.layouts: dict[object, LayoutSeen] = {}
        #: Of the layouts past the limit.
        self.other_pages = 0
        #: Causes by page, for the first pages only.
        self.changes: dict[str, str] = {}
        self.barren: dict[str, str] = {}
        crawler.signals.connect(self._note, page_read)

    def count(self, *names: str) -> int:
        assert self._crawler.stats
        return sum(self._crawler.stats.get_value(f"depta/{name}", 0) for name in names)

    @property
    def is_used(self) -> bool:
        return bool(self.count("pages"))

    @property
    def barren_pages(self) -> int:
        return self.count("pages/no_list", "pages/unmatched", "pages/mismatched", "pages/failed")

    @harmless
    def add_row(self, row: Mapping[str, Any], table: Table) -> None:
        if layout := self.layouts.get(_layout_of(table)):
            layout.tally.add(row)

    @harmless
    def add_item(self, row: Mapping[str, Any], name: str) -> None:
        """Pages about one thing each count as one layout."""
        if "items" not in self.layouts:
            self.layouts["items"] = LayoutSeen(self.scrubber.clean(name), Tally(self.scrubber))
        self.layouts["items"].pages += 1
        self.layouts["items"].tally.add(row)

    @harmless
    def refuse(self, name: str, cause: object) -> None:
        self._name_page(self.barren, name, f"Cannot be read: {cause}")

    def _note(self, name: str, reading: Reading) -> None:
        if reading.table is None:
            cause = f": {reading.reason}" if reading.reason else ""
            self._name_page(self.barren, name, f"No list of records{cause}")
            return
        if self.barren:  # it may have waited for another page to teach a template
            self.barren.pop(self.scrubber.clean(name), None)
        is_changed = reading.outcome == "relearnt"
        if is_changed:
            self._name_page(self.changes, name, reading.reason)
        key = _layout_of(reading.table)
        if key not in self.layouts and len(self.layouts) < MAX_LAYOUTS:
            first, tally = self.scrubber.clean(name), Tally(self.scrubber)
            self.layouts[key] = LayoutSeen(first, tally, is_changed=is_changed)
        if key in self.layouts:
            self.layouts[key].pages += 1
        else:
            self.other_pages += 1

    def _name_page(self, causes: dict[str, str], name: str, cause: str) -> None:
        if len(causes) < MAX_PAGES_NAMED:
            causes[self.scrubber.clean(name)] = self.scrubber.clean(cause)

    def findings(self) -> Iterator[Finding]:
        rows, pages, barren = self.count("rows"), self.count("pages"), self.barren_pages
        if not rows and not self.has_rows_elsewhere:
            yield Finding(Grade.BAD, f"No rows came from {counted(pages, 'page')}.", "listings")
            return
        layouts = "over " * bool(self.other_pages) + counted(len(self.layouts), "layout")
        text = f"{counted(rows, 'row')} from {counted(pages - barren, 'page')}, in {layouts}."
        yield Finding(Grade.GOOD, text, "listings")
        if changed := self.count("pages/relearnt"):
            text = f"The layout changed on {counted(changed, 'page')}."
            yield Finding(Grade.DOUBTFUL, text, "changed-layouts")
        if barren:
            text = f"{barren:,} of {counted(pages, 'page')} gave nothing."
            yield Finding(Grade.DOUBTFUL, text, "barren-pages")


def _layout_of(table: Table) -> object:
    """A template is replaced as it gains columns, which go at the end."""
    columns = table.template.columns
    return table.template.place, columns[0].name, columns[0].examples
