"""Finding, among a page's own requests, those that bring its list, and testing them in Scrapy."""

from __future__ import annotations

import json
import logging
import re
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import urlsplit

from scrapy.http import TextResponse

from harvest_core.crawl.detail_rows import allows_details, wants_details
from harvest_core.crawl.responses import as_text
from harvest_core.crawl.scope import Scope
from harvest_core.crawl.submissions import request_for
from harvest_core.data.lists import list_showing
from harvest_core.data.responses import data_of
from harvest_core.errors import HarvestError
from harvest_core.page.fragments import JOINED_PAGE, markup_in, page_joined_by
from harvest_core.pager.controls.in_browser import endpoint_of
from harvest_core.pager.data.paging import first_page
from harvest_core.pager.data.ways import Way
from harvest_core.pager.onward import learn_paging, may_share_credentials, ways_on, with_headers_of
from harvest_core.rendering.middleware import MARK
from scrapy_depta.crawl.fields import CrawlFields
from scrapy_depta.crawl.following import lasting_meta
from scrapy_depta.fields.schema import schema_of
from scrapy_depta.tables import Layouts
from scrapy_depta.tables.named import with_fields

if TYPE_CHECKING:
    from scrapy import Request

    from harvest_core.pager.exchange import Exchange
    from harvest_core.pager.submission import Submission
    from harvest_core.rendering import Tab
    from scrapy_depta.browsing.turning import Turn
    from scrapy_depta.tables import Hint, Table

logger = logging.getLogger(__name__)

_MOST = 0.8  # of the records shown, which an answer must hold
_KEPT = ("User-Agent", "Proxy-Authorization")
_SAMPLE = 12
_WORD = re.compile(r"[^\W\d_]{3,}|\d[\d.,]*")


class Answer(NamedTuple):
    sent: Submission
    response: TextResponse
    table: Table
    shown: Table
    """The same records as the page shows them."""
    number: int


class Api(NamedTuple):
    first: Answer | None
    """None if the later pages are markup, and so like the page itself."""
    way: Way
    """To the first page if there is one, or else to the second."""


class Learner:
    """Is shown each turn, until two requests in a row have brought records."""

    def __init__(self, tab: Tab, first: Turn, hint: Hint, *, may_use_data: bool) -> None:
        self._tab, self._first, self._hint = tab, first, hint
        self._may_use_data = may_use_data
        self._schema = CrawlFields.of(tab.crawler).schema
        if self._schema:  # the example then chooses no columns
            self._hint = replace(hint, example={})
        self._scope = Scope.around(first.page.url, tab.request.meta, tab.crawler.spider)
        self._unmatched: list[Exchange] = []
        self.answers: list[Answer] = []
        self.has_tried = False
        #: What the user can do so that Scrapy may ask the API.
        self.advice = ""

    def see(self, turn: Turn, number: int) -> None:
        """A script may fetch records well before it shows them."""
        self._unmatched += filter(lambda exchange: exchange.may_be_repeated, turn.exchanges)
        for exchange in reversed(self._unmatched):
            sent = exchange.sent
            if not exchange.text.lstrip().startswith(("{", "[")) or markup_in(exchange.text):
                sent = replace(sent, headers=(*sent.headers, (JOINED_PAGE, self._tab.url)))
            response = _response_of(exchange).replace(request=request_for(sent))
            if table := self._table_showing(response, turn):
                self._unmatched.remove(exchange)
                if not any(answer.table.rows == table.rows for answer in self.answers):
                    self.answers.append(Answer(sent, response, table, turn.new, number))
                return

    async def api(self) -> Api | None:
        """Only if Scrapy gets from it what the browser got."""
        pairs = pairwise(self.answers)
        pair = next((p for p in pairs if endpoint_of(p[0].sent) == endpoint_of(p[1].sent)), None)
        if self.has_tried or pair is None:
            return None
        self.has_tried, (one, other) = True, pair
        if not self._scope.allows(one.sent.url):
            host = urlsplit(one.sent.url).hostname
            self.advice = f" With {host} in allowed_domains, Scrapy would ask the list's API."
            logger.warning("The browser reads each page of %s.%s", self._tab.url, self.advice)
            return None
        if one.table.listed and not (self._may_use_data and self._has_all_columns(one)):
            return None
        if not (paging := learn_paging(one.sent, other.sent, one.response)):
            return None
        ways = ways_on(one.response, one.sent, paging).ways
        again = ways and await self._download(with_headers_of(one.sent, ways[0].sent))
        if not (again and _is_like(one.table.template.apply(again), other.response, one.table)):
            return None
        if not one.table.listed:
            way = Way(one.sent, paging) if one.number == 2 else Way(other.sent, paging)
            return Api(None, way) if one.number <= 2 else None
        if one.number == 1:
            return Api(one, Way(one.sent, paging))
        sent = first_page(one.sent, paging, one.number)
        response = await self._download(sent)
        if response and (table := self._table_showing(response, self._first)):
            return Api(Answer(sent, response, table, self._first.new, 1), Way(sent, paging))
        return None

    def _table_showing(self, response: TextResponse, turn: Turn) -> Table | None:
        """As the crawl would read it, if that gives the records that the turn brought."""
        with suppress(HarvestError):
            return self._in_markup(response, turn) or self._in_data(response, turn)
        return None

    def _in_markup(self, response: TextResponse, turn: Turn) -> Table | None:
        if not page_joined_by(response.request) or not (
            table := turn.table.template.apply(response)
        ):
            return None
        return table if all(row in table.rows for row in turn.new.rows) else None

    def _in_data(self, response: TextResponse, turn: Turn) -> Table | None:
        if not (data := data_of(response)):
            return None
        shown = list_showing([data], turn.as_page())
        if not shown or shown.shown * len(shown.records) < _MOST * len(turn.new.rows):
            return None
        earlier = [answer.table.template for answer in self.answers if answer.table.listed]
        hint = self._hint if turn is self._first else None
        table = earlier[0].apply(response) if earlier and not hint else None
        if table is None:
            reading = Layouts().read(response, hint)
            table = reading.table
            if (sighting := reading.sighting) and sighting.best and hint:
                # The rest of the example may be on the record's own page.
                table, self._schema = sighting.table, schema_of(list(hint.example))
        return table if table and table.listed and table.listed.place == shown.place else None

    def _has_all_columns(self, answer: Answer) -> bool:
        """A page may get its prices from a second API, and make its links itself."""
        kinds, shown = answer.table.kinds, answer.shown
        if wants_details(self._tab.crawler) and "link" not in kinds.values():
            return False
        if self._schema:
            in_data, on_page = (with_fields(t, self._schema).mapping for t in (answer.table, shown))
            assert in_data and on_page
            loses_link = "link" in shown.kinds.values() and "link" not in kinds.values()
            if not set(in_data.missing) <= set(on_page.missing) or (
                (in_data.missing or in_data.guessed)
                and loses_link
                and allows_details(self._tab.crawler)
            ):
                return False
        assert answer.table.listed
        held = _bare(json.dumps(answer.table.listed.records, ensure_ascii=False, default=str))
        columns = [
            {str(row[column]) for row in shown.rows[:_SAMPLE] if row[column]}
            for column, kind in shown.kinds.items()
            if kind == "text"
        ]
        columns = [values for values in columns if len(values) > 1]
        lacking = [
            values
            for values in columns
            if 2 * sum(any(_bare(w).rstrip("0") in held for w in _WORD.findall(v)) for v in values)
            <= len(values)
        ]
        return 3 * len(lacking) < len(columns) or not lacking

    async def _download(self, sent: Submission) -> TextResponse | None:
        own = self._tab.request
        request = as_asked_by(own, sent, {MARK: False, "dont_retry": True})
        try:
            response = await self._tab.download(self._scope.hold(request))
        except Exception as error:  # such as robots.txt's refusal. The browser can still go on.
            logger.debug("Scrapy cannot ask the API of %s: %r", own.url, error)
            return None
        text = as_text(response) if response.status < 300 else None
        return text and text.replace(request=request)


def as_asked_by(page: Request, sent: Submission, meta: dict[str, Any]) -> Request:
    """A request to the API, with the callback, cookie jar and proxy of the page's own."""
    own = request_for(sent)
    own.headers.update({name: page.headers[name] for name in _KEPT if page.headers.get(name)})
    meta = lasting_meta(page, is_same_site=may_share_credentials(page.url, sent.url)) | meta
    return page.replace(
        url=own.url, method=own.method, headers=own.headers, body=own.body, cookies={}, meta=meta
    )


def _response_of(exchange: Exchange) -> TextResponse:
    headers = {name: text for name, text in exchange.headers.items() if "encoding" not in name}
    return TextResponse(exchange.sent.url, headers=headers, body=exchange.text, encoding="utf-8")


def _is_like(table: Table | None, seen: TextResponse, before: Table) -> bool:
    """By cells, since a record may have a score or a token that is new each time."""

    def cells(one: Table | None) -> set[tuple[str, str]]:
        rows = one.rows if one else ()
        return {(name, str(cell)) for row in rows for name, cell in row.items()}

    own = cells(before.template.apply(seen)) - cells(before)
    return 2 * len(own & cells(table)) > len(own)


def _bare(text: str) -> str:
    return re.sub("[.,]", "", text.casefold())
