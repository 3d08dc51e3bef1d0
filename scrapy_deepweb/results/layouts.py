"""Finding the result list on each page, with the same column names throughout.

The first list teaches a template that reads later pages down to one row. A page that no known
template reads is mined afresh, and its list is taken only if it holds the same kind of record: a
page with no results often has other lists. A few rows may teach the wrong cut, so their template
is tested on the first longer list.
"""

from __future__ import annotations

from collections.abc import Callable, Collection
from itertools import chain, dropwhile
from typing import Any
from urllib.parse import urlsplit

from lxml.html import HtmlElement

from harvest_core.data.lists import ListPlace, list_at
from harvest_core.errors import HintError
from harvest_core.page import read_document
from harvest_core.page.document import Document
from harvest_core.page.urls import folder_of
from harvest_core.page.vocabulary import NOTHING
from harvest_core.page.words import to_words
from harvest_core.pager.links.choice import next_link
from harvest_core.rows.totals import Statement, stated_totals
from scrapy_depta.series.faults import records_of
from scrapy_depta.tables import Table, Template, extract
from scrapy_depta.tables.content import Content, read_content
from scrapy_depta.tables.data_template import DataTemplate, table_of
from scrapy_depta.tables.lone import as_if_longer, lone_records
from scrapy_depta.tables.succession import with_names_of

from ..sources import vocabulary

MAX_LAYOUTS = 8
#: A list of fewer rows may be too short to show that each record is two of them.
MIN_ROWS_TO_TRUST = 10
MAX_RUN = 3
_SHORT = f"//*[self::table or self::tbody][count(tr[td]) < {MIN_ROWS_TO_TRUST}][tr[td][2]]"
_PROSE = "//body//text()[not(ancestor::a | ancestor::select | ancestor::script | ancestor::style)]"


class Layouts:
    """`hinted` gives the list that the user has chosen, if they have.

    `listed_at` is where the records stand in data, if a page was seen to show them.
    """

    def __init__(
        self,
        form_page: Any,
        hinted: Callable[[Content], Table | None] | None,
        listed_at: ListPlace | None = None,
    ) -> None:
        self.templates: list[Template] = []
        self.link_shapes: list[str] = []
        """How the links of the first list look, with their varying parts left out."""
        self.is_on_trial = False
        """Whether the first template has yet to meet a longer list."""
        self.has_misread = False
        self.replaced: Template | None = None
        """The template of the site's earlier design, which hands on its names."""
        self._form_page, self._hinted, self._listed_at = form_page, hinted, listed_at

    @property
    def places(self) -> list[ListPlace]:
        """Where its lists stand in data."""
        own = (t.places for t in self.templates if isinstance(t, DataTemplate))
        return [*chain.from_iterable(own), *filter(None, [self._listed_at])]

    def read(self, response: Any) -> Table | None:
        for place, template in enumerate(self.templates):
            if (table := template.apply(response)) and table.rows:
                if self.is_on_trial and not place and len(table.rows) >= MIN_ROWS_TO_TRUST:
                    table = self._tested(table, read_document(response))
                self.templates[place] = table.template
                return table
        content = read_content(response)
        if (document := content.document) is None or self.places:
            return None if self.templates else self._kept(self._first_in_data(content))
        if self.templates:
            return self._shifted(document)
        table = self._first_list(document)
        if table and table.listed:
            return self._kept(table)
        lone = None if table and next_link(document) else self._lone_record(document)
        if lone and (table is None or _lies_within(table, lone)):
            return self._named(lone)  # one row is too little to learn a template from
        if not self._hinted and (runs := self._in_runs(document, table)):
            if len(runs.rows) == 1:
                return self._named(runs)
            table = runs
        if table := self._named(table):
            self.is_on_trial = len(table.rows) < MIN_ROWS_TO_TRUST and not self._hinted
            self.templates.append(table.template)
            self.link_shapes = sorted(_link_shapes(table))
        return table

    def is_results_page(self, response: Any) -> bool:
        """Whether it has a list in a known layout, or says that nothing was found."""
        tables = (template.apply(response) for template in self.templates)
        has_list = any(table and table.rows for table in tables)
        return has_list or says_nothing_found(read_document(response).root)

    def _named(self, table: Table | None) -> Table | None:
        if table and self.replaced and not table.mapping:  # an example gives its own names
            return with_names_of(self.replaced.columns, table)
        return table

    def _kept(self, table: Table | None) -> Table | None:
        table = self._named(table)
        self.templates += [table.template] if table else []
        return table

    def _first_in_data(self, content: Content) -> Table | None:
        listed = list_at(content.data, self._listed_at) if self._listed_at else None
        if self._listed_at and not (listed and listed.records):
            return None
        if listed and not self._hinted:
            return table_of(listed, content)
        table = extract(content)
        return self._hinted(content) if table and self._hinted else table

    def _first_list(self, document: Document) -> Table | None:
        """The page's main list, unless it is a sidebar on a page with no results."""
        if self._hinted:
            try:
                return self._hinted(read_content(document))
            except HintError as error:
                if extract(document) is None:
                    return None
                raise HintError(f"On the first page of results, {error}") from None
        table = extract(document)
        if table is None or next_link(document):
            return table
        if any(stated.strength for stated in statements(table, len(table.rows))):
            return table
        if says_nothing_found(document.root):
            return None
        # A form that opens with results shows the same list as its broadest search.
        if not self._was_on_form_page(table):
            return table
        is_same_page = urlsplit(document.url).path == urlsplit(self._form_page.url).path
        return table if is_same_page and table.template.headers else None

    def _in_runs(self, document: Document, table: Table | None) -> Table | None:
        """Records that are each a table row with a link, and as many rows without one."""
        tops = [row[0] for row in table.elements if len(row) == 1] if table else []
        if table and not tops:
            return None
        for body in tops[0].xpath("..") if tops else document.root.xpath(_SHORT):
            rows = list(dropwhile(lambda row: not _has_link(row), body.xpath("tr[td]")))
            starts = [number for number, row in enumerate(rows) if _has_link(row)]
            width = len(rows) // max(len(starts), 1)
            if not 1 < width <= MAX_RUN or starts != list(range(0, len(rows), width)):
                continue
            runs = as_if_longer(document, rows)
            if runs and [row[0] for row in runs.elements] == rows[::width]:
                is_stray = self._was_on_form_page(runs) or says_nothing_found(document.root)
                return None if is_stray and not table else runs
            self.has_misread |= len(starts) > 2 and set(rows) <= set(tops)
        return None

    def _tested(self, table: Table, document: Document) -> Table:
        """The list as mining cuts it, if that joins the rows that the template has read."""
        self.is_on_trial = False
        mined = self._in_runs(document, table) or extract(document)
        if not mined or len(mined.rows) >= len(table.rows):
            return table
        joined = {element for row in mined.elements if len(row) > 1 for element in row}
        if not all(joined.issuperset(row) for row in table.elements[1:-1]):
            return table
        self.has_misread = True
        return with_names_of(table.template.columns, mined)

    def _was_on_form_page(self, table: Table) -> bool:
        before = self._form_page is not None and table.template.apply(self._form_page)
        return bool(before and before.rows == table.rows)

    def _lone_record(self, document: Document) -> Table | None:
        table = next((t for t in lone_records(document) if not self._was_on_form_page(t)), None)
        return None if table and says_nothing_found(document.root) else table

    def _shifted(self, document: Document) -> Table | None:
        if says_nothing_found(document.root):
            return None
        for find in (extract, self._lone_record):
            if (found := find(document)) is None or found.listed or self._was_on_form_page(found):
                continue
            known = self.templates[0]
            table = with_names_of(known.columns, found)
            shared = [column for column in table.columns if column in known.kinds]
            if self.link_shapes:
                is_alike = not _link_shapes(table).isdisjoint(self.link_shapes)
            else:
                is_alike = len(shared) > len(known.columns) / 2
            if is_alike and shared:
                if known.is_closed:
                    table = table.with_columns({column: column for column in shared})
                if len(table.rows) > 1 and len(self.templates) < MAX_LAYOUTS:
                    self.templates.append(table.template)
                return table
        return None


def statements(table: Table, shown: int) -> list[Statement]:
    if not (elements := records_of(table)):
        return []
    return stated_totals(elements[0].getroottree().getroot(), elements, shown)


def page_words(element: HtmlElement, without: Collection[HtmlElement] = ()) -> str:
    """The words of the whole page that the element is on."""
    texts = element.xpath(_PROSE)
    if without:
        inner = {one for outer in without for one in outer.iter()}
        texts = [t for t in texts if t.getparent() not in inner]
    return to_words(" ".join(texts))


def says_too_broad(root: HtmlElement) -> bool:
    return bool(vocabulary.TOO_BROAD.search(page_words(root))) and not says_nothing_found(root)


def says_nothing_found(root: HtmlElement) -> bool:
    return bool(NOTHING.search(page_words(root)))


def _has_link(row: HtmlElement) -> bool:
    return row.find(".//a[@href]") is not None


def _lies_within(table: Table, lone: Table) -> bool:
    inside = {inner for element in lone.elements[0] for inner in element.iter()}
    return inside.issuperset(records_of(table))


def _link_shapes(table: Table) -> set[str]:
    """The first folder and the depth of the links that differ from row to row."""
    shapes: set[str] = set()
    for column in (column for column, kind in table.template.kinds.items() if kind == "link"):
        links = {link for row in table.rows if isinstance(link := row[column], str)}
        shapes.update(map(folder_of, links) if len(links) > len(table.rows) / 2 else ())
    return shapes
