"""From a response to its table and its place in a list, while it may still be asked for again."""

from __future__ import annotations

import logging
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from w3lib.url import file_uri_to_path

from harvest_core.cluster import Cluster, team_of
from harvest_core.crawl.redaction import Redaction
from harvest_core.crawl.responses import as_text, is_html
from harvest_core.crawl.team import ClusterError
from harvest_core.crawl.wiring import one_per_crawler
from harvest_core.data.json_text import Malformed
from harvest_core.data.responses import data_of
from harvest_core.page import PageError
from harvest_core.page.fragments import page_joined_by
from harvest_core.page.stand_ins import stand_in
from harvest_core.pager.onward import headers_of
from scrapy_depta.crawl.fields import CrawlFields
from scrapy_depta.crawl.following import browsed_in, visit_by
from scrapy_depta.crawl.hints import Limit, read_hint
from scrapy_depta.crawl.kinds import PageKinds
from scrapy_depta.crawl.sharing import layouts_for
from scrapy_depta.crawl.templates_file import TemplatesFile
from scrapy_depta.series import Fault, Memory, SeriesPage, Visit
from scrapy_depta.series.data_faults import error_in
from scrapy_depta.tables import LayoutMismatchError, Layouts, Reading
from scrapy_depta.tables.content import Content, read_content
from scrapy_depta.tables.lone import stated_lone_record

if TYPE_CHECKING:
    from scrapy import Request
    from scrapy.crawler import Crawler
    from scrapy.http import Response, TextResponse

    from harvest_core.page import Document
    from scrapy_depta.tables import Hint

logger = logging.getLogger(__name__)


@dataclass
class Look:
    """A page that has been read, and of which nothing has been logged, counted or emitted."""

    response: Response
    hint: Hint
    page: SeriesPage
    document: Document | None = None
    reading: Reading | None = None
    error: Exception | None = None
    limit: Limit = field(default_factory=Limit)
    #: Of a page that is about one thing. It then has no reading, and leads nowhere.
    item: Content | None = None

    @property
    def may_be_transient(self) -> bool:
        """Whether asking for it again could give its list."""
        if self.reading is None:
            is_list_expected = self.page.is_linked or not self.response.body.strip()
            is_no_page = isinstance(self.error, NoPage) and is_list_expected
            return is_no_page or isinstance(self.error, Malformed)
        is_blank = self.page.table is None and bool(self.page.ways) and not self.page.is_a_gap
        return self.reading.outcome != "unmatched" and bool(self.page.fault or is_blank)


class NoPage(PageError):
    """The response is empty, or is neither HTML nor data."""


def content_of(response: Response) -> Content:
    """Raises `PageError`."""
    return read_content(_text_of(response))


def _text_of(response: Response) -> TextResponse:
    if not (response.body.strip() or page_joined_by(response.request)):
        raise NoPage("it is empty")
    text = as_text(response)
    if text is None or not (data_of(text) or is_html(text)):
        raise NoPage("it is not an HTML page, JSON or a feed")
    return text


class Looker:
    def __init__(self, crawler: Crawler) -> None:
        self.layouts = Layouts(read_hint(crawler.settings), CrawlFields.of(crawler).schema)
        self.file = TemplatesFile.from_crawler(crawler, self.layouts)
        self._crawler, self._is_kept = crawler, not self.file and team_of(crawler).has_keep
        if Cluster.of(crawler):  # the workers start from them
            self.recall()
        self.templates = layouts_for(crawler, self.layouts)
        self.memory = Memory(team_of(crawler).claim)
        self.kinds = PageKinds(self.layouts, self.memory)
        self._redaction = Redaction.of(crawler)

    @classmethod
    def of(cls, crawler: Crawler) -> Looker:
        return one_per_crawler(crawler, cls)

    def recall(self) -> None:
        """With no file for them, the templates are in the state, which other spiders leave shut."""
        if self._is_kept:
            self._is_kept = False
            self.file = TemplatesFile.in_state(self._crawler, self.layouts)

    def look(self, response: Response, url: str, hint: Hint | None = None) -> Look | None:
        """None if Redis has failed, which is reported once and stops the crawl."""
        self.recall()
        with suppress(ClusterError):
            read = stand_in(response)
            visit = self.visit_of(read.request, url if read is response else read.url)
            page = SeriesPage(visit, self.memory, headers_of(read))
            page.browsed = browsed_in(response)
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
        is_file = url.startswith("file:")
        name = file_uri_to_path(url) if is_file else self._redaction.clean_url(url)
        return visit_by(request, url, name) if request else Visit(url, url, name)

    def _read(self, look: Look) -> None:
        response, page = stand_in(look.response), look.page
        content = read_content(text := _text_of(response))
        document, data = content.document, content.whole
        look.document = document
        error, is_all = error_in(page.visit.name, data) if data else (None, False)
        is_given = not (page.is_linked or page.visit.lead.is_guess or page.browsed or error)
        if is_item := is_given and self.kinds.is_item(content, page.visit.name):
            look.item = content
            return
        try:
            reading = (
                Reading(None, "no_list") if is_all else self.templates.read(content, look.hint)
            )
        except LayoutMismatchError:
            page.look_past(document or data, Fault(""))
            raise
        look.reading = reading
        if self.file:
            self.file.save_soon()
        if reading.outcome == "unmatched":
            cause = f"Cannot read {page.visit.name}: {reading.reason}. Check the hint."
            page.look_past(None if is_item is None else document or data, Fault(cause))
            return
        if document:
            is_first = not (look.hint or self.layouts.of(reading.site))
            if is_first and not reading.table and (lone := stated_lone_record(document)):
                look.reading = reading = Reading(lone, "learnt", site=reading.site)
            page.look(document, text.text, reading.table)
        elif data:
            page.look_at_data(data, reading.table, error)
        if reading.table and not page.table:
            look.reading = Reading(None, "no_list", site=reading.site)
