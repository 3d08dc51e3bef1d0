"""From a response to its table and its place in a list, while it may still be asked for again."""

from __future__ import annotations

import logging
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from w3lib.url import file_uri_to_path

from harvest_core.cluster import team_of
from harvest_core.crawl.errors import asked_for
from harvest_core.crawl.redaction import Redaction
from harvest_core.crawl.responses import is_html
from harvest_core.crawl.team import ClusterError
from harvest_core.page import PageError, read_document
from scrapy_depta.crawl.hints import Limit, read_hint
from scrapy_depta.crawl.sharing import layouts_for
from scrapy_depta.crawl.templates_file import TemplatesFile
from scrapy_depta.series import Fault, Memory, SeriesPage, Visit
from scrapy_depta.tables import LayoutMismatchError, Layouts, Reading
from scrapy_depta.tables.lone import stated_lone_record

if TYPE_CHECKING:
    from scrapy import Request
    from scrapy.crawler import Crawler
    from scrapy.http import Response

    from scrapy_depta.tables import Hint

logger = logging.getLogger(__name__)


@dataclass
class Look:
    """A page that has been read, and of which nothing has been logged, counted or emitted."""

    response: Response
    hint: Hint
    page: SeriesPage
    reading: Reading | None = None
    error: Exception | None = None
    limit: Limit = field(default_factory=Limit)

    @property
    def may_be_transient(self) -> bool:
        """Whether asking for it again could give its list."""
        if self.reading is None:
            is_list_expected = self.page.is_linked or not self.response.body.strip()
            return isinstance(self.error, NoPage) and is_list_expected
        is_gap = self.page.table is None and self.page.next_url is not None
        return self.reading.outcome != "unmatched" and bool(self.page.fault or is_gap)


class NoPage(PageError):
    """The response is empty, or is not HTML."""


class Looker:
    def __init__(self, crawler: Crawler) -> None:
        self.layouts = Layouts(read_hint(crawler.settings))
        self.file = TemplatesFile.from_crawler(crawler, self.layouts)
        self.templates = layouts_for(crawler, self.layouts)
        self.memory = Memory(team_of(crawler).claim)
        self._redaction = Redaction.of(crawler)

    def look(self, response: Response, url: str, hint: Hint | None = None) -> Look | None:
        """None if Redis has failed, which is reported once and stops the crawl."""
        with suppress(ClusterError):
            page = SeriesPage(self.visit_of(response.request, url), self.memory)
            look = Look(response, hint or self.layouts.hint, page)
            try:
                self._read(look)
            except ClusterError:
                raise
            except Exception as error:
                logger.debug("Reading %s failed", url, exc_info=True)
                look.reading, look.error, page.table = None, error, None
            return look
        return None

    def visit_of(self, request: Request | None, url: str) -> Visit:
        asked = asked_for(request) if request and "redirect_urls" in request.meta else url
        is_file = url.startswith("file:")
        name = file_uri_to_path(url) if is_file else self._redaction.clean_url(url)
        return Visit(asked, url, name, request.body if request else b"")

    def _read(self, look: Look) -> None:
        response, page = look.response, look.page
        if not response.body.strip():
            raise NoPage("it is empty")
        if not is_html(response):
            raise NoPage("it is not an HTML page")
        document = read_document(response)
        try:
            look.reading = reading = self.templates.read(document, look.hint)
        except LayoutMismatchError:
            page.look_past(document, Fault(""))
            raise
        if self.file:
            self.file.save_soon()
        if reading.outcome == "unmatched":
            text = f"Cannot read {page.visit.name}: {reading.reason}. Check the hint."
            page.look_past(document, Fault(text))
            return
        is_first = not (look.hint or self.layouts.of(reading.site))
        if is_first and not reading.table and (lone := stated_lone_record(document)):
            look.reading = reading = Reading(lone, "learnt", site=reading.site)
        page.look(document, response.text, reading.table)
        if reading.table and not page.table:
            look.reading = Reading(None, "no_list", site=reading.site)
