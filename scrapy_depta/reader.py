"""From a response to items, with the logging and counting that a crawl needs."""

from __future__ import annotations

import logging
from typing import TYPE_CHECKING, Any, TypeGuard

from scrapy.http import HtmlResponse, TextResponse

from scrapy_depta.page import PageError
from scrapy_depta.support.errors import report_error
from scrapy_depta.support.items import ItemError, ItemFactory
from scrapy_depta.tables import Layouts

if TYPE_CHECKING:
    from scrapy.crawler import Crawler
    from scrapy.http import Response

    from scrapy_depta.tables import Table

logger = logging.getLogger(__name__)


class ListingReader:
    """Reads the listing pages of one crawl. No page makes it raise."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._layouts = Layouts()
        self._factory = ItemFactory(crawler, "DEPTA_ITEM_CLASS")
        self._undeclared: set[str] = set()

    def read(self, response: Response, url: str) -> Table | None:
        """Return the page's main list, or say why there is none. `url` names it in the log."""
        self._count("pages")
        try:
            if not response.body.strip():
                raise PageError("it is empty")
            if not is_html(response):
                raise PageError("it is not an HTML page")
            reading = self._layouts.read(response)
        except Exception as error:
            logger.debug("Reading %s failed", url, exc_info=True)
            self._count("pages/failed")
            cause = error if isinstance(error, PageError) else repr(error)
            report_error(self._crawler, f"Cannot read {url}: {cause}")
            return None
        self._count(f"pages/{reading.outcome}")
        if reading.table is None:
            logger.warning("No list of records found in %s", url)
        elif reading.outcome == "relearnt":
            logger.warning("%s fits no layout seen on its site: its columns may differ", url)
        return reading.table

    def items(self, table: Table, url: str) -> list[Any]:
        """Return a table's rows as unclaimed items, in page order."""
        self._mention_undeclared(table.columns)
        items, refusals = [], []
        for row in table.rows:
            try:
                items.append(self._factory.build({**row, "_url": url}))
            except ItemError as error:
                refusals.append(error)
        self._count("rows", len(items))
        if refusals:
            self._count("rows/refused", len(refusals))
            report_error(self._crawler, f"{len(refusals)} of the rows of {url}: {refusals[0]}")
        return items

    def _mention_undeclared(self, columns: list[str]) -> None:
        if (fields := self._factory.fields) is None:
            return
        undeclared = [column for column in columns if column not in fields]
        if not self._undeclared.issuperset(undeclared):
            self._undeclared.update(undeclared)
            level = logging.WARNING if undeclared == columns else logging.INFO
            logger.log(level, "DEPTA_ITEM_CLASS has no field for: %s", ", ".join(undeclared))

    def _count(self, name: str, number: int = 1) -> None:
        assert self._crawler.stats
        self._crawler.stats.inc_value(f"depta/{name}", number)


def is_html(response: Response) -> TypeGuard[TextResponse]:
    """Tell whether a response is a page, even if its server calls it plain text."""
    return isinstance(response, HtmlResponse) or (
        isinstance(response, TextResponse) and starts_with_tag(response)
    )


def starts_with_tag(response: TextResponse) -> bool:
    return response.text.lstrip().startswith("<")
