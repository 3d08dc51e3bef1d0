"""Reading result pages into answers for the planner."""

from __future__ import annotations

import hashlib
from collections import Counter
from typing import Any

from lxml.html import HtmlElement

from scrapy_depta import Table, Template, extract, next_page
from scrapy_depta.page import PageError, read_document

from ..planning import Answer, Blank, Cursor, Failure, Page, Row, Total
from .identity import Identity, Keys
from .submission import SearchForm
from .totals import Statement, stated_totals
from .widgets import to_words

_PROSE = "//body//text()[not(ancestor::a | ancestor::select | ancestor::script | ancestor::style)]"


class ResultReader:
    """Learns the template from the first list of results, and reads every later page with it."""

    def __init__(self, form: SearchForm, form_page: Any) -> None:
        self._form_page = form_page
        self._form_names = {widget.name for widget in form.widgets}
        options = (f"{o.value} {o.label}" for widget in form.widgets for o in widget.options)
        captions = (f"{widget.value} {widget.label}" for widget in form.widgets)
        self._form_words = _words(form.element) | set(
            to_words(" ".join([*options, *captions])).split()
        )
        self._template: Template | None = None
        self._keys: Keys | None = None
        self._total_place: str | None = None

    @property
    def doubts(self) -> list[str]:
        if self._keys and self._keys.conflicting:
            return ["Rows with the same link differ in content, so a link may not be one record."]
        return []

    def read(self, response: Any, cursor: Cursor | None = None) -> Answer:
        try:
            return self._read(response, cursor.earlier if cursor else ())
        except PageError as error:
            return Failure(str(error))

    def _read(self, response: Any, earlier: tuple[tuple[str, ...], ...]) -> Answer:
        table = self._template.apply(response) if self._template else self._first_list(response)
        if table is None or not table.rows:
            return self._blank(read_document(response).root)
        self._template = table.template
        kinds = table.template.kinds
        self._keys = self._keys or Keys(Identity.learn(table.rows, kinds, self._form_names))
        keys = tuple(self._keys.key(cells, kinds) for cells in table.rows)
        keyed = self._keys.keyed
        if earlier and keys == earlier[-1] and (keyed or len(set(keys)) > 1):
            return Page(())  # past the end, some sites repeat the last page

        # Within one page even a link may repeat; across pages that is the order shifting.
        seen = Counter(() if keyed else (key for page in earlier for key in page))
        rows = []
        for key, cells in zip(keys, table.rows, strict=True):
            seen[key] += 1
            rows.append(Row(key if seen[key] == 1 else f"{key}~{seen[key]}", cells))
        url = next_page(response)
        return Page(
            tuple(rows),
            total=None if earlier else self._total(table),
            next=Cursor(url, (*earlier, keys)) if url else None,
            keyed=keyed,
        )

    def _first_list(self, response: Any) -> Table | None:
        """The page's main list, unless it is a sidebar on a page with no results."""
        table = extract(response)
        if table is None or next_page(response) or any(s.strength for s in _statements(table)):
            return table
        before = table.template.apply(self._form_page)
        return None if before and before.rows == table.rows else table

    def _total(self, table: Table) -> Total | None:
        """The total, always from the place where the first page had it."""
        statements = _statements(table)
        if self._total_place is None:
            self._total_place = statements[0].place if statements else ""
        return next((s.total for s in statements if s.place == self._total_place), None)

    def _blank(self, root: HtmlElement) -> Blank:
        """The page's wording, less anything that may echo the query."""
        words = sorted(word for word in _words(root) - self._form_words if word.isalpha())
        return Blank(hashlib.blake2b(" ".join(words).encode(), digest_size=8).hexdigest())


def _statements(table: Table) -> list[Statement]:
    elements = [element for row in table.elements for element in row]
    return stated_totals(elements[0].getroottree().getroot(), elements, len(table.rows))


def _words(element: HtmlElement) -> set[str]:
    """The words of the whole page that the element is on."""
    return set(to_words(" ".join(element.xpath(_PROSE))).split())
