"""The search as this visit sees it: the request for each page, and the reading of its response.

Each of these is the form's and the result reader's, unless the spider has a method for it.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, cast
from uuid import uuid4

from scrapy import Request
from scrapy.http import TextResponse
from scrapy.utils.url import strip_url

from harvest_core.crawl.responses import to_keep
from harvest_core.crawl.scope import Scope
from harvest_core.crawl.settings import read_bool
from harvest_core.crawl.submissions import request_for, submission_of
from harvest_core.data.lists import main_list
from harvest_core.data.responses import data_of
from harvest_core.errors import HarvestError
from harvest_core.page import PageError
from harvest_core.page.charsets import charset_of, with_encoded_query
from harvest_core.page.document import selector_of
from harvest_core.page.fragments import page_joined_by
from harvest_core.pager.onward import with_headers_of
from harvest_core.rendering import findings_of, rendered
from scrapy_deepweb.planning import (
    Answer,
    Blank,
    Cursor,
    Failure,
    Field,
    Page,
    Query,
    Switch,
    pages_before,
)
from scrapy_deepweb.results.paging import cursor_of
from scrapy_deepweb.results.reader import ResultReader
from scrapy_deepweb.sources import (
    FormError,
    HintError,
    Hints,
    Search,
    choose_search,
    choose_search_form,
    follow,
    query_values,
)
from scrapy_deepweb.sources.scripted.search import ScriptedSearch, search_of_api
from scrapy_depta.crawl.fields import CrawlFields

from .exploring import Exploration
from .hooks import Hooks, Results, as_dicts, blaming
from .pagers import BY_NUMBER, PagerWatch
from .tokens import Tokens

if TYPE_CHECKING:
    from scrapy.crawler import Crawler
    from scrapy.http import Response

    from harvest_core.pager.submission import Submission
    from scrapy_deepweb.storage.roster import Assignment


NOT_A_PAGE = "the response is not a web page"
_JSON, _EMPTY = "JSON", "empty"
_SIGNATURES = (b"%PDF-", b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"RIFF", b"PK\x03\x04")
#: The parts of a reader's state that decide the ids and the names of the columns.
_NAMING = ("templates", "mapping", "link_shapes", "kinds", "identity")


class Source:
    def __init__(
        self, crawler: Crawler, hooks: Hooks, hints: Hints, assignment: Assignment
    ) -> None:
        self.search: Search | None = None
        self.form_page: Response | None = None
        self._crawler, self._hooks, self._hints = crawler, hooks, hints
        self._ledger, self._login = assignment.ledger, assignment.login
        self._scope = Scope([self._login.url], hooks.allowed_domains)
        self.tokens = Tokens(crawler, self._ledger)
        self.clean = self.tokens.clean
        self.renders = hooks.renders or read_bool(crawler.settings, "DEPTA_RENDER", False)
        self.pagers = PagerWatch(self._ledger)
        self.is_slice = bool(hints.fixed)
        # The only form keeps the default jar, which a spider's own login has filled.
        self._jar = f"deepweb-{uuid4().hex}" if assignment.has_others else None
        self.fields: Sequence[Field] = hooks.declared_fields(hints)
        may_explore = self.renders and not (hooks.search_request or hints.form or hints.button)
        self._exploration = Exploration(self._scope, self.script_request) if may_explore else None
        self._has_unturned_list = bool(self._ledger.recall("has_unturned_list"))
        self._totals: dict[Query, int] = {}
        self._schema = CrawlFields.of(crawler).schema
        # Stored rows go out even if the form cannot be opened.
        self.reader = ResultReader(hints=hints, schema=self._schema)
        self.reader.fields.restore((self._ledger.recall("reader") or {}).get("mapping"))

    @property
    def _api(self) -> ScriptedSearch | None:
        """The search, if its requests are a script's and not for whole pages."""
        search = self.search
        return search if isinstance(search, ScriptedSearch) and not search.base.is_address else None

    def doubts(self, found: int) -> list[str]:
        own = self.search.doubts(found) if isinstance(self.search, ScriptedSearch) else []
        if self._has_unturned_list:
            own.append("The browser could not bring in some list's last records.")
        return [*self.reader.doubts, *own]

    def form_request(self) -> Request:
        with blaming("the form"):
            request = self.finish(self._hooks.form_request())
        return self._exploration.attach(request) if self._exploration else request

    def open(self, response: Response) -> None:
        """Read the form's page. Raises `HarvestError`, `FormError` or `HintError`."""
        if self._hooks.search_fields is None:
            self.search = self._search_at(response)
            self.fields = self.search.fields
            if not self._hooks.search_request and not self._scope.allows(self.search.action):
                raise HarvestError(
                    f"The search form is sent to {self.search.action}, outside the site "
                    "(allowed_domains can add it)"
                )
        self._note_visit(response)
        self._check_same_form()
        page = response if self.search and not self._api else None
        place = self._api.base.listed.place if self._api and self._api.base.listed else None
        new_reader = partial(ResultReader, self.search, page, self._hints, place, self._schema)
        self.reader = new_reader()
        self._fresh_reader: ResultReader | None = None
        if (learnt := self._ledger.recall("reader")) is not None:
            self.reader.restore(learnt, (row for row, _ in self._ledger.rows()))
        elif earlier := self._ledger.recall("earlier_reader"):
            self._fresh_reader = new_reader()
            naming = {part: earlier[part] for part in _NAMING if part in earlier}
            self.reader.restore(self.reader.to_dict() | naming)
            self._fresh_reader.take_names_from(self.reader)
        self._revision = self.reader.revision

    def _search_at(self, response: Response) -> Search:
        if _kind(response) == _JSON and response.request and not self._hooks.search_request:
            with suppress(PageError):
                data = data_of(cast("TextResponse", response))
                if data and (listed := main_list([data])):
                    self._exploration = None
                    search = search_of_api(submission_of(response.request), listed)
                    return replace(search, hints=self._hints)
        if unfit := self._unfit(response):
            raise HarvestError(f"No search form was found at {response.url}: {unfit}")
        assert isinstance(response, TextResponse)
        if self._hooks.search_request:  # it knows only the form's fields
            return choose_search_form(response, self._hints)
        resumed = self._ledger.recall("fields")
        ordinary = partial(choose_search, response, self._hints, resumed)
        if not self._exploration:
            return ordinary()
        has_parser = bool(self._hooks.parse_results)
        return self._exploration.choose(ordinary, self._hints, resumed, has_parser=has_parser)

    def renew(self, response: Response) -> bool:
        """Take fresh tokens from the form's page, and say whether it still has the form."""
        if self._api:
            self.search = self._exploration.search if self._exploration else self.search
        elif self.search:
            if self._unfit(response) or not isinstance(response, TextResponse):
                return False
            try:
                self.search = self.search.refreshed(response)
            except (FormError, HintError, PageError):
                return False
        self._note_visit(response)
        return True

    def can_expire(self, request: Request | None) -> bool:
        has_cookies = request is not None and "Cookie" in request.headers
        is_scripted = self._hooks.search_request or (self._api and self._exploration)
        return bool(has_cookies or is_scripted or self._hidden_values())

    def request_for(self, query: Query, cursor: Cursor | None) -> Request:
        with blaming("a search"):
            request = self._search_request(query, cursor)
            if self._api:
                return self._scope.hold(self._prepared(request))
            request = self.finish(request)
        return self._exploration.attach_to_results(request) if self._exploration else request

    def _search_request(self, query: Query, cursor: Cursor | None) -> Request:
        if self._hooks.search_request and (cursor is None or cursor.url == BY_NUMBER):
            values = query_values(self.fields, query, self._hints)
            request = self._hooks.search_request(values, pages_before(cursor) + 1)
            if not isinstance(request, Request):
                raise HarvestError(f"search_request must return a Request, not {request!r}")
        else:
            sent = follow(cursor) if cursor else self.search and self.search.fill(query)
            assert sent
            if cursor and (self._api or (self._hooks.search_request and self.reader.reads_data)):
                sent = with_headers_of(submission_of(self._search_request(query, None)), sent)
            request = request_for(sent)
        return self._from_page(request, cursor)

    def script_request(self, sent: Submission) -> Request:
        """One that a script of the form's page would send, which no browser need open."""
        with blaming("a list of options"):
            request = self._from_page(request_for(sent), None)
            return self._scope.hold(self._prepared(request))

    def _from_page(self, request: Request, cursor: Cursor | None) -> Request:
        if self.form_page and self._crawler.settings.getbool("REFERER_ENABLED"):
            request.headers.setdefault("Referer", self.form_page.url)
        if self.form_page and request.method not in ("GET", "HEAD"):
            # A later page is asked for by a result page, which may be on another host.
            sender = cursor.url if cursor and cursor.body is not None else self.form_page.url
            request.headers.setdefault("Origin", strip_url(sender, origin_only=True).rstrip("/"))
        return request

    def breaks_off(self, response: Response) -> bool:
        return not _kind(response) and self.reader.breaks_off(response)

    def read(self, response: Response, query: Query, cursor: Cursor | None) -> Answer:
        answer = self._read(response, cursor)
        if findings_of(response) is False:  # those of `show_whole_list`
            self._has_unturned_list = True
            self._ledger.note("has_unturned_list", True)
        if isinstance(answer, Page) and answer.rows:
            answer = self._with_next(answer, response, query, cursor)
        if self.reader.revision != self._revision:
            self._revision = self.reader.revision
            self._ledger.note("reader", self.reader.to_dict())
        if isinstance(answer, Page):
            self.tokens.note_rows(answer.rows)
            if cursor is None:
                self.pagers.note_first_page(answer, response)
            # A form's controls stand in markup.
            if cursor is None and self.search and (self._api or not _kind(response)):
                return self.search.annotated(answer, cast("TextResponse", response), query)
        return answer

    def _with_next(
        self, page: Page, response: Response, query: Query, cursor: Cursor | None
    ) -> Page:
        """Where the request knows its paging better than the answer does."""
        api = self._api
        is_by_spider = self._hooks.search_request and not self._hooks.parse_results
        if not (api.paging if api else is_by_spider and self.reader.reads_data and not page.next):
            return page
        earlier = (*(cursor.earlier if cursor else ()), tuple(row.id for row in page.rows))
        if page.total and not (page.total.at_least or page.total.approximate):
            self._totals[query] = page.total.value
        if (rows := sum(map(len, earlier))) == self._totals.get(query):
            return replace(page, next=None)
        if api:
            following = api.following(query, len(earlier), rows, cast("TextResponse", response))
            return replace(page, next=cursor_of(following, earlier))
        is_by_number = cursor is None or cursor.url == BY_NUMBER
        return replace(page, next=Cursor(BY_NUMBER, earlier) if is_by_number else None)

    def _read(self, response: Response, cursor: Cursor | None) -> Answer:
        own = None
        if self._hooks.parse_results:
            try:
                own = self._hooks.parse_results(response)
                own = own if own is None or isinstance(own, Results) else as_dicts(own)
            except Exception:
                if _kind(response) in (None, _JSON):
                    raise
        if isinstance(own, Results):
            following = _address(own.next_url, response) if own.next_url else None
            if own.more and not following:
                if not self._hooks.search_request:
                    raise HarvestError("Results(more=True) needs a search_request method")
                following = BY_NUMBER
            total = None if own.total is None else int(own.total)
            rows = as_dicts(own.rows)
            return self._ask(
                lambda one: one.read_rows(rows, cursor, total=total, next_url=following)
            )
        if own and (not isinstance(response, TextResponse) or selector_of(response).type != "html"):
            raise HarvestError("For a response that is not HTML, parse_results must return Results")
        kind = _kind(response)
        if kind == _EMPTY and self._api and not self._api.base.listed:
            return Blank(kind)  # a fragment has nothing around its rows
        if kind == _EMPTY and cursor and page_joined_by(response.request):
            return Page(())
        if kind not in (None, _JSON):
            return Failure(self._unfit(response) or kind)
        sent = submission_of(response.request) if response.request else None
        answer = self._ask(lambda reader: reader.read(response, cursor, own, sent))
        if kind and isinstance(answer, Failure):
            return Failure(f"{self._unfit(response)}, and {answer.reason}")
        return answer

    def _ask(self, read: Callable[[ResultReader], Answer]) -> Answer:
        """The visit's first list shows whether the last visit's reader still fits the site."""
        answer = read(self.reader)
        if self._fresh_reader is None:
            return answer
        if _fit(answer) < 2 and _fit(fresh := read(self._fresh_reader)) > _fit(answer):
            self.reader, answer = self._fresh_reader, fresh
        if _fit(answer):
            self._fresh_reader, self._revision = None, -1
        return answer

    def _unfit(self, response: Response) -> str | None:
        """Count a response that is no web page, and say what it is."""
        if not (kind := _kind(response)):
            return None
        assert self._crawler.stats
        self._crawler.stats.inc_value("deepweb/not_html")
        return f"{NOT_A_PAGE} ({kind})"

    def finish(self, request: Request) -> Request:
        request = self._prepared(request)
        return self._scope.hold(rendered(request) if self.renders else request)

    def _prepared(self, request: Request) -> Request:
        self._login.sign(request)
        if self._jar:
            request.meta.setdefault("cookiejar", self._jar)
        return self._hooks.prepare_request(request)

    def _note_visit(self, response: Response) -> None:
        self.form_page = to_keep(response)
        self._hooks.set_form_page(self.form_page)
        self.tokens.note_visit(response, self._hidden_values())

    def _hidden_values(self) -> list[str]:
        if self._api:
            return self._api.base.keys
        form = self.search.form if self.search else None
        return [w.value for w in form.widgets if w.kind == "hidden"] if form else []

    def _check_same_form(self) -> None:
        # Options may come and go: a stored answer is used only for the very same query.
        names = sorted(field.name for field in self.fields)
        stored = self._ledger.recall("fields")
        # No stored answer depends on a switch that was not known then.
        new = {f.name for f in self.fields if isinstance(f, Switch)}.difference(stored or ())
        if stored not in (None, [name for name in names if name not in new]):
            raise HarvestError(
                "Cannot resume: the state is of another form, with the fields "
                f"{', '.join(stored)}; this one has {', '.join(names)}. Use another state file"
            )
        self._ledger.note("fields", names)


def _fit(answer: Answer) -> int:
    """1 for rows, and 2 for rows that have keys."""
    return 1 + answer.keyed if isinstance(answer, Page) and answer.rows else 0


def _kind(response: Response) -> str | None:
    """What a response is, unless it is a web page. Its Content-Type alone is not believed."""
    if not response.body.strip():
        return _EMPTY
    if not isinstance(response, TextResponse) or response.body.startswith(_SIGNATURES):
        return "a file"
    try:
        return _JSON if data_of(response) else None
    except PageError:
        return _JSON


def _address(link: str, response: Response) -> str:
    if isinstance(response, TextResponse) and not _kind(response):
        link = with_encoded_query(link, charset_of(response.text, response.encoding))
    return response.urljoin(link)
