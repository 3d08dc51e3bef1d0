"""Reading result pages, or rows that the user has parsed, into answers for the planner."""

from __future__ import annotations

import hashlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

from lxml.html import HtmlElement

from harvest_core.page import PageError, read_document
from harvest_core.page.urls import without_numbers
from harvest_core.page.words import to_words
from harvest_core.pager import next_page
from harvest_core.rows.identity import Identity, Keys
from harvest_core.rows.totals import Statement, stated_totals
from scrapy_depta.tables import Template

from ..planning import Answer, Blank, Cells, Cursor, Failure, Page, Row, Total
from ..sources.hints import Hints
from ..sources.search_form import SearchForm
from .adverts import Adverts, has_badge
from .layouts import Layouts, page_words, says_nothing_found, says_too_broad, statements
from .own_pages import read_own_page, record_shapes
from .paging import next_cursor

STATE_VERSION = 1


class ResultReader:
    """Learns from the first results how to read rows, their keys and their total.

    `form` and `form_page` are None for a search that has no HTML form.
    """

    def __init__(
        self, form: SearchForm | None = None, form_page: Any = None, hints: Hints | None = None
    ) -> None:
        self.revision = 0
        """Goes up whenever `to_dict` has something new."""
        self._form, self._hints = form, hints or Hints()
        widgets = form.widgets if form else ()
        self._form_names = {widget.name for widget in widgets}
        options = (f"{o.value} {o.label}" for widget in widgets for o in widget.options)
        captions = (f"{widget.value} {widget.label}" for widget in widgets)
        around = page_words(form.element) if form else ""
        self._form_words = set(to_words(" ".join([around, *options, *captions])).split())
        # If the form's page has such advice too, it says nothing about a search.
        self._always_advises = bool(form and says_too_broad(form.element))
        self._layouts = Layouts(form_page, self._hints)
        self._kinds: dict[str, str] = {}
        self._keys: Keys | None = None
        self._total_places: list[str] | None = None
        self._record_shapes: list[str] = []
        self._adverts = Adverts()
        self._learnt = self._summary()

    @property
    def doubts(self) -> list[str]:
        doubts = []
        if self._keys and self._keys.conflicting:
            doubts += [
                "Rows with the same key differ in content, so a key may not be one record. "
                f"If it is, give the key hint {self._keys.identity.column!r}."
            ]
        if self._keys and not self._adverts.were_all_found(self._keys):
            doubts += ["Some sponsored rows were left out, and never came as ordinary results."]
        return doubts

    def read(
        self, response: Any, cursor: Cursor | None = None, rows: Iterable[Cells] | None = None
    ) -> Answer:
        """A page's answer. With `rows`, only its total and its pager are read from the page."""
        try:
            answer = self._read(response, cursor, None if rows is None else list(rows))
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
        page, earlier = self._page(rows, _kinds_of(rows), cursor)
        self._note_learning()
        return replace(
            page,
            total=None if total is None or cursor else Total(total),
            next=Cursor(next_url, earlier) if next_url and page.rows else None,
        )

    def to_dict(self) -> dict[str, Any]:
        """What has been learnt, as data for JSON."""
        keys = self._keys
        return {
            "version": STATE_VERSION,
            "templates": [template.to_dict() for template in self._layouts.templates],
            "link_shapes": self._layouts.link_shapes,
            "record_shapes": self._record_shapes,
            "adverts": asdict(self._adverts),
            "kinds": list(self._kinds.items()),
            "total_places": self._total_places,
            "view_states": self._form.view_states if self._form else [],
            "identity": asdict(keys.identity) if keys else None,
            "keyed": keys is None or keys.keyed,
            "conflicting": bool(keys and keys.conflicting),
        }

    def restore(self, data: Mapping[str, Any], rows: Iterable[Row] = ()) -> None:
        """Go on from `to_dict`. `rows` are those read so far, in the order of their reading."""
        if data.get("version") != STATE_VERSION:
            raise ValueError(f"the reader's state has version {data.get('version')!r}")
        self._layouts.templates = [Template.from_dict(template) for template in data["templates"]]
        self._layouts.link_shapes = list(data["link_shapes"])
        self._record_shapes, self._adverts = data["record_shapes"], Adverts(**data["adverts"])
        self._kinds, self._total_places = dict(data["kinds"]), data["total_places"]
        if self._form:
            self._form.view_states[:] = [(_values(a), _values(b)) for a, b in data["view_states"]]
        if identity := data["identity"]:
            self._keys = Keys(Identity(**{**identity, "counters": tuple(identity["counters"])}))
            for row in rows:
                self._keys.key(row.cells, self._kinds)
            self._keys.keyed, self._keys.conflicting = data["keyed"], data["conflicting"]
        self._learnt = self._summary()

    def _read(self, response: Any, cursor: Cursor | None, given: list[Cells] | None) -> Answer:
        if given is None and not cursor and (own := self._own_page(response)):
            return own
        table = self._layouts.read(response) if given is None else None
        rows: Sequence[Cells] = table.rows if table else given or []
        root = read_document(response).root
        if not rows:
            return self._blank(root)
        kinds = table.template.kinds if table else _kinds_of(rows)
        if table and (identity := self._learn_keys(rows, kinds).identity).column:
            is_full = self._adverts.are_added is None and bool(next_page(response))
            rows = self._adverts.leave_out(rows, lambda r: identity.key(r) or "", is_full=is_full)
        page, earlier = self._page(rows, kinds, cursor)
        if not page.rows:
            return page
        page = replace(page, next=next_cursor(response, earlier, self._form))
        if cursor:
            return page
        if not self._record_shapes and (address := self._as_key(response.url)):
            self._record_shapes = record_shapes((row.id for row in page.rows), address)
        stated = statements(table, len(rows)) if table else stated_totals(root, (), len(rows))
        options = self._form.dependent_options(response) if self._form else {}
        return replace(page, total=self._total(stated, page), options=options)

    def _own_page(self, response: Any) -> Page | None:
        key = self._as_key(response.url) if self._record_shapes else None
        column = self._keys.identity.column if self._keys else None
        if not key or not column or without_numbers(key) not in self._record_shapes:
            return None
        if self._layouts.is_results_page(response):  # a category's address may have a number too
            return None
        return Page((Row(key, read_own_page(response, self._kinds, column)),))

    def _as_key(self, url: str) -> str | None:
        """The key of a record with this link, if records go by their links."""
        identity = self._keys.identity if self._keys and self._keys.keyed else None
        if identity and identity.is_link and identity.column:
            return identity.key({identity.column: url})
        return None

    def _page(
        self, rows: Sequence[Cells], kinds: Mapping[str, str], cursor: Cursor | None
    ) -> tuple[Page, tuple[tuple[str, ...], ...]]:
        """The rows with their ids, and the keys of the query's pages up to this one."""
        earlier = cursor.earlier if cursor else ()
        if not rows:
            return Page(()), earlier
        known = self._learn_keys(rows, kinds)
        keys = tuple(known.key(cells, self._kinds) for cells in rows)
        keyed = known.keyed
        if keys in earlier and (keyed or len(set(keys)) > 1):
            return Page(()), earlier  # past the end, some sites repeat the last or first page

        # A link that one page repeats is shared by two records. The planner numbers look-alikes.
        seen = Counter[str]()
        found = []
        for key, cells in zip(keys, rows, strict=True):
            seen[key] += 1
            found.append(Row(f"{key}~{seen[key]}" if keyed and seen[key] > 1 else key, cells))
        return Page(tuple(found), keyed=keyed), (*earlier, keys)

    def _learn_keys(self, rows: Sequence[Cells], kinds: Mapping[str, str]) -> Keys:
        self._kinds |= {c: kind for c, kind in kinds.items() if c not in self._kinds}
        rows = [row for row in rows if not has_badge(row)] or rows  # these may repeat others
        if self._keys is None:
            self._keys = Keys(Identity.learn(rows, kinds, self._form_names, self._hints.key))
        self._keys.identity = self._keys.identity.seeing(rows, self._form_names)
        return self._keys

    def _total(self, stated: Sequence[Statement], page: Page) -> Total | None:
        """The total, always from a place where the first list had it."""
        # A short list may go without the total that longer ones have.
        if self._total_places is None and len(page.rows) > 1 and (stated or page.next):
            self._total_places = [s.place for s in stated if s.total == stated[0].total]
        return next((s.total for s in stated if s.place in (self._total_places or ())), None)

    def _blank(self, root: HtmlElement) -> Blank:
        """The page's wording, less anything that may echo the query."""
        words = sorted(w for w in set(page_words(root).split()) - self._form_words if w.isalpha())
        wording = hashlib.blake2b(" ".join(words).encode(), digest_size=8).hexdigest()
        too_broad = not self._always_advises and says_too_broad(root)
        return Blank(wording, too_broad, is_unclear=not (too_broad or says_nothing_found(root)))

    def _summary(self) -> object:
        keys = self._keys and (self._keys.identity, self._keys.keyed, self._keys.conflicting)
        states = len(self._form.view_states) if self._form else 0
        places = self._total_places, self._record_shapes, replace(self._adverts)
        return list(self._layouts.templates), len(self._kinds), places, keys, states

    def _note_learning(self) -> None:
        if (summary := self._summary()) != self._learnt:
            self._learnt = summary
            self.revision += 1


def _values(stored: Mapping[str, Sequence[str]]) -> dict[str, tuple[str, ...]]:
    return {name: tuple(values) for name, values in stored.items()}


def _kinds_of(rows: Sequence[Cells]) -> dict[str, str]:
    kinds: dict[str, str] = {}
    for row in rows:
        for column, cell in row.items():
            if isinstance(cell, str) and cell.startswith(("http://", "https://", "/")):
                kinds.setdefault(column, "link")
            elif cell is not None:
                kinds[column] = "text"
    return kinds
