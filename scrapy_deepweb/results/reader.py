"""Reading result pages, or rows that the user has parsed, into answers for the planner."""

from __future__ import annotations

import hashlib
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from functools import partial
from itertools import chain
from typing import Any, TypeAlias

from lxml.html import HtmlElement

from harvest_core.data.lists import ListPlace
from harvest_core.data.totals import stated_total
from harvest_core.page import PageError, read_document
from harvest_core.page.charsets import UTF_8
from harvest_core.page.urls import without_numbers
from harvest_core.page.words import to_words
from harvest_core.pager.onward import next_submission
from harvest_core.pager.submission import Submission
from harvest_core.rows.identity import Identity
from harvest_core.rows.totals import Statement, stated_totals
from scrapy_depta.fields.schema import Schema
from scrapy_depta.series.faults import is_a_last_word, records_of
from scrapy_depta.tables import Hint, Table, Template
from scrapy_depta.tables.content import read_content

from ..planning import Answer, Blank, Cells, Cursor, Failure, Page, Row, Total, pages_before
from ..sources.hints import Hints
from ..sources.search import Search
from .adverts import Adverts, has_badge
from .breaks import Breaks
from .empty_data import is_empty
from .fields import ResultFields
from .keys import kinds_of, register_by_id
from .layouts import Layouts, page_words, says_nothing_found, says_too_broad, statements
from .link_parts import without_places
from .outsiders import Outsiders, WholeList
from .own_pages import read_own_page, record_shapes
from .paging import cursor_of, next_cursor
from .register import Register
from .suggestions import End, Suggestions

#: The ids on each page of a list.
Earlier: TypeAlias = tuple[tuple[str, ...], ...]

STATE_VERSION = 1
NO_LIST = "it has no list of records"
_SPONSORED = "sponsored"


class ResultReader:
    """Learns from the first results how to read rows, their keys and their total.

    `search` and `form_page` are None for a search that the spider declares.
    """

    def __init__(
        self,
        search: Search | None = None,
        form_page: Any = None,
        hints: Hints | None = None,
        listed_at: ListPlace | None = None,
        schema: Schema | None = None,
    ) -> None:
        self.revision = 0
        """Goes up whenever `to_dict` has something new."""
        form = self._form = search.form if search else None
        self._hints = hints or Hints()
        self.fields = ResultFields(schema, Hint(self._hints.containing, self._hints.example))
        self._form_names = set(search.parameters if search else ())
        around = page_words(form.element) if form else ""
        self._form_words = set(to_words(f"{around} {search.captions if search else ''}").split())
        # If the form's page has such advice too, it says nothing about a search.
        self._always_advises = bool(form and says_too_broad(form.element))
        blank_page = None if search and search.opens_with_results else form_page
        is_hinted = self._hints.containing or self._hints.example
        self._layouts = Layouts(
            blank_page, self.fields.hinted_list if is_hinted else None, listed_at
        )
        self._kinds: dict[str, str] = {}
        self._register: Register | None = None
        self._total_places: list[str] | None = None
        self._record_shapes: list[str] = []
        self._adverts, self._suggestions, self._outsiders = Adverts(), Suggestions(), Outsiders()
        self._breaks = Breaks(form_page.text if form_page else None)
        self._learnt = self._summary()

    @property
    def doubts(self) -> list[str]:
        doubts = []
        register = self._register
        if register and register.conflicting:
            doubts += [
                "Rows with the same key differ in content, so a key may not be one record. "
                f"If it is, give the key hint {register.identity.column!r}."
            ]
        if register and register.is_unsure:
            doubts += [
                "Some rows differ only in a number or in their link, and may be one record or two. "
                "If a column tells records apart, give it as the key hint."
            ]
        for reason in self._outsiders.in_doubt(register or ()):
            rows = "sponsored rows" if reason == _SPONSORED else "rows under a heading of their own"
            doubts += [f"Some {rows} were left out, and never came as ordinary results."]
        if self._layouts.has_misread:
            doubts += ["Some records may take several table rows, and have come in pieces."]
        if self._breaks.has_lost_rows:
            doubts += ["A page broke off in the middle of its list, however often it was asked."]
        return list(dict.fromkeys(doubts))

    @property
    def reads_data(self) -> bool:
        return bool(self._layouts.places)

    def breaks_off(self, response: Any) -> bool:
        """Whether the page lacks its end, and should be asked for again before it is read."""
        return self._breaks.is_suspected(response.text)

    def read(
        self,
        response: Any,
        cursor: Cursor | None = None,
        rows: Iterable[Cells] | None = None,
        sent: Submission | None = None,
    ) -> Answer:
        """A page's answer. With `rows`, only its total and its pager are read from the page.

        `sent` is the request that it answers, in which data may have to be paged.
        """
        try:
            answer = self._read(response, cursor, None if rows is None else list(rows), sent)
        except PageError as error:
            answer = Failure(str(error))
        self._note_learning()
        return answer

    def read_rows(
        self,
        rows: Iterable[Cells],
        cursor: Cursor | None = None,
        *,
        total: int | None = None,
        next_url: str | None = None,
    ) -> Page:
        """The answer for rows that come from no web page. No rows means no results."""
        rows = list(rows)
        page, earlier = self._page(rows, kinds_of(rows), cursor)
        self._note_learning()
        return replace(
            page,
            total=None if total is None or cursor else Total(total),
            next=Cursor(next_url, earlier) if next_url and page.rows else None,
        )

    def take_names_from(self, earlier: ResultReader) -> None:
        self._layouts.replaced = next(iter(earlier._layouts.templates), None)

    def to_dict(self) -> dict[str, Any]:
        """What has been learnt, as data for JSON."""
        register = self._register
        return {
            "version": STATE_VERSION,
            "templates": [template.to_dict() for template in self._layouts.templates],
            "mapping": self.fields.dump(),
            "link_shapes": self._layouts.link_shapes,
            "trial": [self._layouts.is_on_trial, self._layouts.has_misread],
            "record_shapes": self._record_shapes,
            "adverts": asdict(self._adverts),
            "left_out": {why: list(map(str, n)) for why, n in self._outsiders.unproven.items()},
            "no_results": self._outsiders.proven,
            "suggestions": asdict(self._suggestions),
            "breaks": [self._breaks.closes, self._breaks.has_lost_rows],
            "kinds": list(self._kinds.items()),
            "total_places": self._total_places,
            "view_states": self._form.view_states if self._form else [],
            "identity": asdict(register.identity) if register else None,
            "keyed": register is None or register.keyed,
            "conflicting": bool(register and register.conflicting),
            "unsure": bool(register and register.is_unsure),
        }

    def restore(self, data: Mapping[str, Any], rows: Iterable[Row] = ()) -> None:
        """Go on from `to_dict`. `rows` are those read so far, in the order of their reading."""
        if data.get("version") != STATE_VERSION:
            raise ValueError(f"the reader's state has version {data.get('version')!r}")
        self._layouts.templates = [Template.from_dict(template) for template in data["templates"]]
        self.fields.restore(data.get("mapping"))
        self._layouts.link_shapes = list(data["link_shapes"])
        self._layouts.is_on_trial, self._layouts.has_misread = data.get("trial", (False, False))
        self._record_shapes, adverts = data["record_shapes"], data["adverts"]
        self._adverts = Adverts(adverts["are_added"], adverts.get("badge"))
        left_out = data.get("left_out", {_SPONSORED: adverts.get("keys", ())})
        self._outsiders.unproven = {why: tuple(names) for why, names in left_out.items()}
        self._outsiders.proven = list(data.get("no_results", ()))
        self._suggestions = Suggestions(**data.get("suggestions", {}))
        self._breaks.closes, self._breaks.has_lost_rows = data.get("breaks", (None, False))
        self._kinds, self._total_places = dict(data["kinds"]), data["total_places"]
        if self._form:
            self._form.view_states[:] = [(_values(a), _values(b)) for a, b in data["view_states"]]
        if identity := data["identity"]:
            register = self._register = Register(Identity.from_dict(identity))
            register.keyed = data["keyed"]
            doubts = data["conflicting"], data.get("unsure", False)
            charset = self._form.page.charset if self._form else UTF_8
            register.restore(rows, self._kinds, *doubts, charset)
        self._learnt = self._summary()

    def _read(
        self,
        response: Any,
        cursor: Cursor | None,
        given: list[Cells] | None,
        sent: Submission | None,
    ) -> Answer:
        data = read_content(response).whole
        if given is None and not (cursor or data) and (own := self._own_page(response)):
            return own
        table = self._layouts.read(response) if given is None else None
        if table and table.template in self._layouts.templates[:1]:
            table = self.fields.study(table)
        if table and table.listed:
            return self._listed(response, table, cursor, sent)
        if data:
            places = self._layouts.places
            is_expected = places or cursor or not self._layouts.templates
            return Page(()) if is_expected and is_empty(data, places) else Failure(NO_LIST)
        root = read_document(response).root
        if given is None:
            table = self._breaks.whole_rows(table, response.text)
        if not (table.rows if table else given):
            is_past_the_end = cursor and is_a_last_word(read_document(response))
            return Page(()) if is_past_the_end else self._blank(root)
        earlier = cursor.earlier if cursor else ()
        following = next_cursor(response, cursor, self._form, sent)
        if table:
            page, earlier, end = self._results(response, table, cursor, has_more=bool(following))
            if end and not end.rows:
                return self._blank(root, _block_of(table, end))
            table = table.only(range(end.rows)) if end else table
        else:
            page, earlier = self._page(given or [], kinds_of(given or []), cursor)
        if not page.rows:
            return page
        key = self._as_key(following.url) if following else None
        if key and without_numbers(key) in self._record_shapes and key in earlier[-1]:
            following = None  # a row's link, as to its "1" comment, is no pager
        page = replace(page, next=following and replace(following, earlier=earlier))
        if cursor:
            return page
        if not self._record_shapes and (address := self._as_key(response.url)):
            self._record_shapes = record_shapes((row.id for row in page.rows), address)
        shown = len(page.rows)
        stated = statements(table, shown) if table else stated_totals(root, (), shown)
        options = self._form.dependent_options(response) if self._form else {}
        return replace(page, total=self._total(stated, page), options=options)

    def _listed(
        self, response: Any, table: Table, cursor: Cursor | None, sent: Submission | None
    ) -> Page:
        """For records that stand in data, where no advert or suggestion passes for one."""
        assert table.listed
        kinds = table.identifying_kinds
        if not self._register and not self._hints.key:
            self._register = register_by_id(table)
        page, earlier = self._page(table.rows, kinds, cursor)
        if not page.rows:
            return page
        page = replace(page, next=cursor_of(next_submission(response, sent), earlier))
        if cursor:
            return page
        stated = stated_total(table.listed)
        if table.total is not None:
            is_own = stated and stated.value == table.total
            return replace(page, total=Total(*stated) if stated and is_own else Total(table.total))
        document = read_content(response).document
        said = stated_totals(document.root, (), len(page.rows)) if document else []
        return replace(page, total=self._total(said, page))

    def _results(
        self, response: Any, table: Table, cursor: Cursor | None, *, has_more: bool
    ) -> tuple[Page, Earlier, End | None]:
        """Like `_page`, without the rows that are no answers to the search."""
        register = self._learn_keys(table.rows, table.identifying_kinds)
        name = partial(register.name, kinds=self._kinds)
        end = self._suggestions.find(
            table,
            partial(self._rows_stated, table, cursor),
            has_more=has_more,
            has_known=lambda: any(
                name(row) in register for row in self._adverts.part(table.rows)[0]
            ),
        )
        rows: Sequence[Cells] = table.rows[: end.rows] if end else table.rows
        if self._adverts.are_added is None and rows:
            self._adverts.learn(rows, name, has_more=has_more)
        elif pages_before(cursor) == 1:
            rows = [*self._adverts.owed(rows), *rows]
        rows, adverts = self._adverts.part(rows)
        page, earlier = self._page(rows, table.identifying_kinds, cursor)
        whole = None
        if (adverts or end) and len(rows) + len(adverts) < self._suggestions.page_size:
            whole = WholeList(_search_of(response), frozenset(chain.from_iterable(earlier)))
        self._outsiders.note(_SPONSORED, map(name, adverts), whole)
        if end and end.reason:
            self._outsiders.note(end.reason, map(name, table.rows[end.rows :]), whole)
        return page, earlier, end

    def _rows_stated(self, table: Table, cursor: Cursor | None, shown: int) -> int | None:
        """How many results the total leaves for this page, if it shows so many."""
        places = self._total_places
        for stated in statements(table.only(range(shown)), shown):
            if stated.strength if places is None else stated.place in places:
                return stated.total.value - sum(map(len, cursor.earlier if cursor else ()))
        return None

    def _own_page(self, response: Any) -> Page | None:
        key = self._as_key(response.url) if self._record_shapes else None
        register = self._register
        if not key or not register or without_numbers(key) not in self._record_shapes:
            return None
        if self._layouts.is_results_page(response):  # a category's address may have a number too
            return None
        cells = read_own_page(response, self._kinds, register.identity.column or "")
        return Page((Row(register.id_of_key(key), cells),))

    def _as_key(self, url: str) -> str | None:
        """The key of a record with this link, if records go by their links."""
        register = self._register
        is_linked = register and register.keyed and register.identity.is_link
        return register.identity.key_of(url) if register and is_linked else None

    def _page(
        self, rows: Sequence[Cells], kinds: Mapping[str, str], cursor: Cursor | None
    ) -> tuple[Page, Earlier]:
        """The rows with their ids, and the ids of the query's pages up to this one."""
        earlier = cursor.earlier if cursor else ()
        if not rows:
            return Page(()), earlier
        register = self._learn_keys(rows, kinds)
        ids = tuple(register.ids(rows, self._kinds, set(chain.from_iterable(earlier))))
        if ids in earlier and (register.keyed or len(set(ids)) > 1):
            return Page(()), earlier  # past the end, some sites repeat the last or first page
        return Page(tuple(map(Row, ids, rows)), keyed=register.keyed), (*earlier, ids)

    def _learn_keys(self, rows: Sequence[Cells], kinds: Mapping[str, str]) -> Register:
        self._kinds |= {c: kind for c, kind in kinds.items() if c not in self._kinds}
        if self._register is None or self._register.identity.is_link:
            rows = [row for row in rows if not has_badge(row)] or rows  # these may repeat others
        if self._register is None:
            identity = Identity.learn(rows, kinds, self._form_names, self._hints.key)
            if identity.is_link and not identity.is_given:
                identity = without_places(identity, list(map(identity.cell, rows)))
            self._register = Register(identity)
        self._register.identity = self._register.identity.seeing(rows, self._form_names)
        return self._register

    def _total(self, stated: Sequence[Statement], page: Page) -> Total | None:
        """The total, always from a place where the first list had it."""
        # A short list may go without the total that longer ones have.
        if self._total_places is None and len(page.rows) > 1 and (stated or page.next):
            self._total_places = [s.place for s in stated if s.total == stated[0].total]
        return next((s.total for s in stated if s.place in (self._total_places or ())), None)

    def _blank(self, root: HtmlElement, without: Collection[HtmlElement] = ()) -> Blank:
        """The page's wording, less anything that may echo the query."""
        own = set(page_words(root, without).split()) - self._form_words
        words = sorted(word for word in own if word.isalpha())
        wording = hashlib.blake2b(" ".join(words).encode(), digest_size=8).hexdigest()
        too_broad = not self._always_advises and says_too_broad(root)
        return Blank(wording, too_broad, is_unclear=not (too_broad or says_nothing_found(root)))

    def _summary(self) -> object:
        register = self._register
        keys = register and (register.identity, register.keyed)
        doubts = register and (register.conflicting, register.is_unsure)
        states = len(self._form.view_states) if self._form else 0
        places = self._total_places, self._record_shapes
        outsiders = replace(self._adverts), replace(self._suggestions), {**self._outsiders.unproven}
        breaks = self._breaks.closes, self._breaks.has_lost_rows
        layouts = list(self._layouts.templates), self._layouts.is_on_trial, len(self._kinds)
        return layouts, places, keys, doubts, states, outsiders, breaks, self.fields.mapping

    def _note_learning(self) -> None:
        if (summary := self._summary()) != self._learnt:
            self._learnt = summary
            self.revision += 1


def _block_of(table: Table, end: End) -> list[HtmlElement]:
    """The list of suggestions and its heading, which another empty search may lack."""
    heading = [c.element for c in end.captions[:1] if not c.says_nothing_found]
    elements = records_of(table)
    return [*heading, *elements, *elements[0].xpath("self::tr/ancestor::table[1]//th")]


def _search_of(response: Any) -> Hashable:
    return response.url, response.request and response.request.body


def _values(stored: Mapping[str, Sequence[str]]) -> dict[str, tuple[str, ...]]:
    return {name: tuple(values) for name, values in stored.items()}
