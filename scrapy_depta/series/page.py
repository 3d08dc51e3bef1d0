"""One page, and the facts on it that the verdict on its list needs.

A page belongs to the list whose page linked to it as the next. Any other belongs to the list that
is named by its address less the page number.
"""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qsl, urlencode, urlsplit

from w3lib.url import canonicalize_url

from harvest_core.page.cut_short import is_cut_short, is_unclosed
from harvest_core.page.urls import without_numbers
from harvest_core.pager import next_page
from harvest_core.pager.addresses import read_address
from harvest_core.pager.remains import Kind, last_page_linked, signs_of_more, views_of
from harvest_core.rows.counts import counts_on
from harvest_core.rows.lists import PAST_A_CAP, ListPage
from harvest_core.rows.repeats import ShownRows, Sighting, digest
from harvest_core.secrets import without_secrets
from scrapy_depta.series.faults import Fault, Norm, is_a_wall, records_of, why_no_list, why_short

if TYPE_CHECKING:
    from harvest_core.page import Document
    from harvest_core.rows.records import Cells
    from scrapy_depta.series.memory import Memory
    from scrapy_depta.tables import Table


@dataclass(frozen=True)
class Visit:
    asked: str
    """The address before any redirect."""
    url: str
    name: str
    """Fit to show."""
    body: bytes = b""

    @cached_property
    def key(self) -> str:
        return digest(name_of(self.asked), self.body).hex()


def name_of(url: str) -> str:
    """Stands for an address, however it is spelt, and gives none of its tokens away."""
    with suppress(ValueError):
        url = canonicalize_url(url)
    return digest(url).hex()


class SeriesPage:
    """Call `look` if the page could be parsed, and then `facts` unless it is to be tried again."""

    def __init__(self, visit: Visit, memory: Memory) -> None:
        self.visit, self._memory = visit, memory
        self._address = address = read_address(visit.asked)
        self._is_saved = visit.asked.startswith("file:")
        link = memory.first("link", name_of(visit.asked))
        self.is_linked = link is not None
        own = () if self._is_saved else (address.host, address.path, sorted(address.query.items()))
        self._series: str = link[0] if link else digest(own).hex()
        self.number: int = link[1] if link else address.page or 1
        self.next_url: str | None = None
        #: The rows that belong to the list, with a sighting for each once `facts` has been called.
        self.table: Table | None = None
        self.sightings: list[Sighting] = []
        self.fault: Fault | None = None
        self._document: Document | None = None
        self._norm: Norm | None = None

    def look(self, document: Document, html: str, table: Table | None) -> None:
        self._document, self._html, self.table = document, html, table
        self.next_url = next_page(document)
        if stored := self._memory.first("norm", self._series):
            self._norm = Norm(*stored)
        if table and not self.next_url and not self._belongs(table, document):
            self.table = None
        if self._is_cut_short():
            advice = "Save it again." if self._is_saved else "Run it again later."
            self.fault = Fault(f"{self.visit.name} breaks off before its end. {advice}")
            if self.table and is_unclosed(self.table.elements[-1][-1], html):
                self.table = self.table.only(range(len(self.table.rows) - 1))
        elif self.table is None:
            self.fault = why_no_list(self.visit.name, document.root, self._norm)
        elif self._norm and self.is_linked and not self.next_url:
            self.fault = why_short(self.visit.name, self.table, document.root, self._norm)

    def look_past(self, document: Document, fault: Fault) -> None:
        """For a page whose rows are not known. It leads on, unless it repeats another."""
        self.fault, texts = fault, document.root.xpath("//text()[not(parent::script)]")
        if self._memory.first("text", (self._series, texts), self.visit.key) == self.visit.key:
            self.next_url = next_page(document)

    def facts(self) -> ListPage:
        names = [name_of(self.visit.asked), name_of(self.visit.url)]
        page = ListPage(self._series, self.visit.name, names, self.number, self._address.page)
        if self.fault:
            page = replace(page, fault=self.fault.text, may_be_the_end=self.fault.may_be_the_end)
        if self._document and self.table and self.table.rows:
            page = self._with_rows(page, self.table, self._document)
            self.next_url = self.next_url if page.new else None
        elif self._document:  # one page with no rows may be a gap in the list, but not two
            self._memory.first("blank", (self._series, self.number), True)
            if self._memory.first("blank", (self._series, self.number - 1)):
                self.next_url = None
        if self.next_url and self._is_saved:
            return replace(page, more=f"The list goes on after {self.visit.name}. Give its URL.")
        if self.next_url:
            self._memory.first("link", name_of(self.next_url), [self._series, self.number + 1])
            return replace(page, next=name_of(self.next_url))
        return page

    def _belongs(self, table: Table, document: Document) -> bool:
        if self._norm and self.is_linked:
            return self._norm.fits(table)
        return not is_a_wall(table, document.root, self.visit.asked, self.visit.url)

    def _is_cut_short(self) -> bool:
        has_end = self._norm.has_end if self._norm and not self._is_saved else None
        if self.table and self.table.elements[-1][-1].xpath("following::a"):
            # The list is whole. Only its pager can have been lost.
            return not self.next_url and is_cut_short(self._html, others_have_ends=bool(has_end))
        return is_cut_short(self._html, others_have_ends=has_end)

    def _with_rows(self, page: ListPage, table: Table, document: Document) -> ListPage:
        rows, memory = _without_echoes(table, self.visit.url), self._memory
        shown = self._shown_rows(table, rows)
        self.sightings = shown.sightings(memory.claim)
        new = sum(one.is_new_in_list for one in self.sightings)
        fresh = sum(not one.is_repeat for one in self.sightings)
        page = replace(page, shown=len(rows), new=new, fresh=fresh)
        content = digest(shown.marks).hex()
        memory.first("rows", (self._series, self.number), content)
        if not new:
            is_last_again = memory.first("rows", (self._series, self.number - 1)) == content
            return replace(page, may_be_the_end=is_last_again)
        if self.next_url and not self._norm:
            memory.first("norm", self._series, Norm.of(table, document.root, self._html))
        page = replace(page, pages=last_page_linked(document, records_of(table)))
        if not self.next_url:
            page = replace(page, more=self._more(table, document))
        if not (self._norm and self.next_url and self.number > 1):  # the first and the last tell
            page = self._with_counts(page, table, document)
        return page

    def _shown_rows(self, table: Table, rows: list[Cells]) -> ShownRows:
        identity = self._memory.identity(table, self.visit.url)
        if identity.column in table.kinds:
            rows = list(table.rows)
        elif table.template.is_closed:  # the columns that were left out may tell records apart
            wholes = ("".join(e.text_content() for e in tops) for tops in table.elements)
            rows = [{**row, "": whole} for row, whole in zip(rows, wholes, strict=True)]
        site = self._address.host
        return ShownRows(
            rows, table.identifying_kinds, identity, site, self._series, self.visit.key
        )

    def _with_counts(self, page: ListPage, table: Table, document: Document) -> ListPage:
        counts, pages = counts_on(document.root, records_of(table), page.shown, self.number)
        page = replace(page, more="") if pages == self.number else page
        is_one_of_many = self.next_url or self.is_linked or page.more or pages > self.number
        if is_one_of_many:  # "10 results" may then be this page's
            counts = [count for count in counts if count.first or count.value != page.shown]
        page = replace(page, counts=counts, pages=max(pages, page.pages))
        if self.is_linked or self._is_saved:
            return page
        # A number in an address may be a page's, an offset or an id.
        skipped = self._address.offset or (self.number - 1) * page.shown
        if counts and (counts[0].first or skipped >= counts[0].value):
            skipped = (counts[0].first or 1) - 1
        elif self.number > 1 and not self.next_url:  # it may be shorter than those before it
            page = replace(page, counts=[])
        views = [
            (view.label, view.size, without_secrets(view.url), name_of(view.url))
            for view in views_of(document, records_of(table))
        ]
        kin = digest(without_numbers(self.visit.asked)).hex()
        return replace(page, skipped=skipped if skipped > 1 else 0, views=views, kin=kin)

    def _more(self, table: Table, document: Document) -> str:
        name = self.visit.name
        for kind, label in signs_of_more(document, records_of(table), self.number):
            control = f'"{label}"' if label else "a control with no words"
            if kind is Kind.BACK:
                return f"On {name}, {control} leads back to an earlier page. {PAST_A_CAP}"
            if not (kind is Kind.NEXT and self.is_linked):  # until now a link, so this is the end
                advice = "Give" if kind is Kind.LINK else "Try --render, or give"
                text = f"{name} has a pager that cannot be followed ({control})."
                return f"{text} {advice} the later pages' URLs."
        return ""


def _without_echoes(table: Table, url: str) -> list[Cells]:
    """The rows, less the parts of their links that only repeat the page's address."""
    page = urlsplit(url)
    echoed = set(parse_qsl(page.query, errors="surrogateescape"))
    links = [column for column, kind in table.kinds.items() if kind == "link"]

    def own(link: Any) -> Any:
        if not isinstance(link, str) or ("?" not in link and "#" not in link):
            return link
        parts = urlsplit(link)
        pairs = parse_qsl(parts.query, errors="surrogateescape")
        query = urlencode([pair for pair in pairs if pair not in echoed], errors="surrogateescape")
        return parts._replace(path=parts.path * (parts.path != page.path), query=query).geturl()

    return [{**row, **{column: own(row[column]) for column in links}} for row in table.rows]
