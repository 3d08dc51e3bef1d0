"""One page, and the facts on it that the verdict on its list needs.

A page belongs to the list whose page linked to it as the next. Any other belongs to the list that
is named by its address less the page number.
"""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qsl, urlencode, urlsplit

from harvest_core.data.lists import list_showing, main_list
from harvest_core.data.totals import stated_total
from harvest_core.data.values import Data
from harvest_core.page.cut_short import is_cut_short, is_unclosed
from harvest_core.page.fragments import json_around
from harvest_core.page.urls import without_numbers
from harvest_core.pager.data.ways import MAX_GAP, Onward, Way, ways_in_data
from harvest_core.pager.links.addresses import read_address
from harvest_core.pager.links.remains import Kind, last_page_linked, signs_of_more, views_of
from harvest_core.pager.onward import is_a_part, way_in_page, ways_after_fragment, ways_in_embedded
from harvest_core.rows.counts import Count, counts_on
from harvest_core.rows.lists import PAST_A_CAP, ListPage
from harvest_core.rows.repeats import ShownRows, Sighting, digest
from harvest_core.secrets import without_secrets
from scrapy_depta.series.data_faults import message_in, why_no_records
from scrapy_depta.series.faults import (
    Fault,
    Norm,
    is_a_last_word,
    is_a_wall,
    records_of,
    why_no_list,
    why_short,
)
from scrapy_depta.series.links import Link, doubt_after
from scrapy_depta.series.visit import Visit, name_of

if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from harvest_core.data.lists import RecordList
    from harvest_core.page import Document
    from harvest_core.rows.records import Cells
    from scrapy_depta.series.browsed import Browsed
    from scrapy_depta.series.memory import Memory
    from scrapy_depta.tables import Table


class SeriesPage:
    """Call a `look` if the page could be parsed, and then `facts` unless it is to be tried again.

    `headers` are the response's, by their names in lower case.
    """

    def __init__(
        self, visit: Visit, memory: Memory, headers: Mapping[str, str] | None = None
    ) -> None:
        self.visit, self._memory, self._headers = visit, memory, dict(headers or {})
        self._address = address = read_address(visit.asked)
        self._is_saved = visit.asked.startswith("file:")
        stored = memory.first("link", visit.awaited)
        self._link = link = Link(*stored) if stored else None
        self.is_linked = link is not None
        query = [*sorted(address.query.items()), *visit.search()]
        own = () if self._is_saved else (address.host, address.path, query)
        self._series: str = link.series if link else digest(own).hex()
        self.number: int = link.number if link else address.page or 1
        #: Whether the crawl will try every way on, and not only the likeliest.
        self.tries_all = False
        #: Whether the crawl would do so, but has reached its limit of pages.
        self.is_at_limit = False
        #: Whether the request did not bring the page that it was meant to, so another may.
        self.is_a_miss = False
        #: The rows that belong to the list, with a sighting for each once `facts` has been called.
        self.table: Table | None = None
        self.sightings: list[Sighting] = []
        self.fault: Fault | None = None
        self.browsed: Browsed | None = None
        self._onward, self._has_looked = Onward(), False
        self._document: Document | None = None
        self._html = ""
        self._norm: Norm | None = None
        #: The list's records in data, even if the rows come from markup.
        self._listed: RecordList | None = None

    @property
    def ways(self) -> Sequence[Way]:
        """The requests that may bring the next page, in the order in which to try them."""
        likeliest = self._onward.likeliest
        return self._onward.ways if self.tries_all else [likeliest] if likeliest else []

    @property
    def next_name(self) -> str:
        """Stands for the next page, whichever way leads there."""
        return self.visit.name_after(self._onward) if self.ways else ""

    @property
    def is_a_gap(self) -> bool:
        """Whether it has no rows, and yet names the next page as its API does."""
        return not (self.table or self.fault) and any(w.is_stated for w in self._onward.ways[:1])

    def look(self, document: Document, html: str, table: Table | None) -> None:
        self._document, self._html = document, html
        self._begin(table)
        has_pager = self._find_pager(document)
        if table and not has_pager and not self._belongs(table, document):
            self.table = None
        if self._is_cut_short(has_pager=has_pager):
            advice = "Save it again." if self._is_saved else "Run it again later."
            self.fault = Fault(f"{self.visit.name} breaks off before its end. {advice}")
            if (
                self.table
                and self.table.elements
                and is_unclosed(self.table.elements[-1][-1], html)
            ):
                self.table = self.table.only(range(len(self.table.rows) - 1))
        elif self.table is None:
            if not (self.is_linked and is_a_last_word(document)):
                self.fault = why_no_list(self.visit.name, document.root, self._norm)
        elif self._norm and self.is_linked and not has_pager:
            self.fault = why_short(self.visit.name, self.table, document.root, self._norm)
        if self.table and not has_pager:
            self._ask_its_data(self.table, document)
            self._count_on(self.table, html)
        self._check_the_lead()

    def look_at_data(self, data: Data, table: Table | None, error: Fault | None) -> None:
        """`error` is what the data reports."""
        self._begin(table)
        if table and self._norm and self.is_linked and not self._norm.fits(table):
            self.table = self._listed = None
        visit = self.visit
        self._onward = ways_in_data(
            data, self._listed, visit.sent, self._headers, visit.lead.paging
        )
        self.fault = error
        usual = self._memory.first("message", self._series, message_in(data) if table else None)
        if not (error or self.table):
            norm = self._norm if self.is_linked else None
            self.fault = why_no_records(visit.name, data, norm, usual or "")
        self._check_the_lead()

    def look_past(self, source: Document | Data | None, fault: Fault) -> None:
        """For a page whose rows are not known. It leads on, unless it repeats another."""
        self.fault, visit = fault, self.visit
        if isinstance(source, Data):
            if (listed := main_list([source])) and self._is_first_with(listed.records):
                found = ways_in_data(source, listed, visit.sent, self._headers, visit.lead.paging)
                if way := found.likeliest:  # without rows, no guess can be told from another
                    self._onward = found._replace(ways=[way])
        elif source and self._is_first_with(source.root.xpath("//text()[not(parent::script)]")):
            self._find_pager(source)

    def fail(self, fault: Fault, *, is_refusal: bool) -> None:
        """For a page that could not be got. `is_refusal`: the site found the request wrong."""
        self.fault, lead = fault, self.visit.lead
        if self._link and self._link.marks:
            self.fault = self._link.after_failure(lead, fault, is_refusal=is_refusal)

    def facts(self, unread: str = "") -> ListPage:
        """`unread` is what to say if the next page is not read."""
        visit = self.visit
        names = [visit.awaited, name_of(visit.url) if visit.method == "GET" else visit.awaited]
        page = ListPage(self._series, visit.name, names, self.number, self._address.page)
        if self.table and self.table.rows:
            page = self._with_rows(page, self.table)
            self._onward = self._onward if page.new else Onward()
        elif self._has_looked:  # one page with no rows may be a gap in the list, but not two
            blanks = 1 + (self._memory.first("blank", (self._series, self.number - 1)) or 0)
            self._memory.first("blank", (self._series, self.number), blanks)
            page = replace(page, is_a_gap=self.is_a_gap)
            if blanks > (MAX_GAP if self.is_a_gap else 1) or not self._onward.ways:
                if self._onward.has_more and not self.fault:
                    self.fault = Fault(self._doubt())
                self._onward = Onward()
        if self.fault:
            page = replace(page, fault=self.fault.text, may_be_the_end=self.fault.may_be_the_end)
        return self._with_next(self.browsed.amend(page) if self.browsed else page, unread)

    def _with_next(self, page: ListPage, unread: str) -> ListPage:
        onward, way = self._onward, next(iter(self.ways), None)
        is_sure = bool(way and not way.is_guess and (onward.is_promised or not way.paging))
        if self._is_saved and (is_sure or onward.is_promised):
            return replace(page, more=f"The list goes on after {self.visit.name}. Give its URL.")
        if self._is_saved or not onward.ways:
            return replace(page, more=page.more or self._doubt())
        link = Link(self._series, self.number + 1)
        if onward.ways[0].paging and self.table:
            promise = onward.has_more, onward.is_promised, bool(onward.likeliest)
            link = Link(*link[:2], self._marks(), self._total(), self._doubt(), *promise)
        page = replace(page, next=self.visit.name_after(onward))
        self._memory.first("link", page.next, link)
        if is_sure or self.tries_all or self.is_a_gap or (self.is_at_limit and onward.is_promised):
            return replace(page, unread=unread)
        # A spider may know better, and have its own way to the later pages.
        if more := page.more or self._doubt():
            return replace(page, more=more)
        return replace(page, more=unread, may_be_the_end=True) if onward.likeliest else page

    def _is_first_with(self, content: object) -> bool:
        return bool(
            self._memory.first("text", (self._series, content), self.visit.key) == self.visit.key
        )

    def _begin(self, table: Table | None) -> None:
        self.table, self._has_looked, self._listed = table, True, table.listed if table else None
        if stored := self._memory.first("norm", self._series):
            self._norm = Norm(*stored)

    def _find_pager(self, document: Document) -> bool:
        if self.browsed and self.browsed.onward:
            self._onward = self.browsed.onward
            return True
        if way := way_in_page(document, self.visit.sent, self._headers):
            self._onward = Onward([way], way)
            if not self.is_linked and (way.sent.headers or way.sent.body):
                self._memory.first("scripted", self._series, True)
        return way is not None

    def _ask_its_data(self, table: Table, document: Document) -> None:
        """A page that has no pager may say in its data that the list goes on."""
        if not self._listed and table.origin:
            listed = list_showing(table.origin.content.data, document)
            # After a scroll, the page has more than it was sent with.
            self._listed = listed if listed and listed.length >= len(table.rows) else None
        if self._listed and (self.visit.lead.paging or not self.is_linked):
            self._onward = ways_in_embedded(self._listed, self.visit.sent, self.visit.lead.paging)

    def _count_on(self, table: Table, html: str) -> None:
        if not self._listed and is_a_part(html, self.visit.sent):
            asked = self.visit.sent, self._headers, self.visit.lead.paging
            is_second = self.number == 2 and self._memory.first("scripted", self._series)
            may_count = bool(is_second if self.is_linked else self.visit.body or json_around(html))
            onward = ways_after_fragment(html, len(table.rows), *asked, may_count=may_count)
            self._onward = onward or Onward()

    def _check_the_lead(self) -> None:
        link, lead = self._link, self.visit.lead
        if not (link and link.marks):
            self.is_a_miss = lead.is_guess and not self.table
        elif self.table:
            if link.is_missed_by(lead, self._marks(), self._total()):
                self.is_a_miss, self.table, self._onward = True, None, Onward()
                self.fault = self.fault or link.fault
        elif lead.is_guess:
            self.is_a_miss, self._onward = bool(self.fault or link.is_promised), Onward()
            if link.is_promised or (self.fault and self.fault.may_be_the_end):
                self.fault = link.fault

    def _doubt(self) -> str:
        return doubt_after(self.visit, self._onward, is_a_page=self._document is not None)

    def _marks(self) -> list[str]:
        return [mark.hex()[:8] for mark in self._shown_rows(self.table).marks] if self.table else []

    def _total(self) -> int | None:
        return self.table.total if self.table and self.table.listed else None

    def _belongs(self, table: Table, document: Document) -> bool:
        if self._norm and self.is_linked:
            return self._norm.fits(table)
        return not is_a_wall(table, document.root, self.visit.asked, self.visit.url)

    def _is_cut_short(self, *, has_pager: bool) -> bool:
        has_end = self._norm.has_end if self._norm and not self._is_saved else None
        if self.table and (self.table.listed or self.table.elements[-1][-1].xpath("following::a")):
            # The list is whole. Only its pager can have been lost.
            return not has_pager and is_cut_short(self._html, others_have_ends=bool(has_end))
        return is_cut_short(self._html, others_have_ends=has_end)

    def _with_rows(self, page: ListPage, table: Table) -> ListPage:
        memory, document, shown = self._memory, self._document, self._shown_rows(table)
        self.sightings = shown.sightings(memory.claim)
        new = sum(one.is_new_in_list for one in self.sightings)
        fresh = sum(not one.is_repeat for one in self.sightings)
        page = replace(page, shown=len(table.rows), new=new, fresh=fresh)
        content = digest(shown.marks).hex()
        memory.first("rows", (self._series, self.number), content)
        if not new:
            is_last_again = memory.first("rows", (self._series, self.number - 1)) == content
            return replace(page, may_be_the_end=is_last_again)
        if self._onward.ways and not self._norm:
            root = document.root if document else None
            memory.first("norm", self._series, Norm.of(table, root, self._html))
        if document:
            page = replace(page, pages=last_page_linked(document, records_of(table)))
            if not self.ways:
                page = self._with_signs(page, table, document)
            # The first and the last page tell.
            if not (table.listed or (self._norm and self.ways and self.number > 1)):
                page = self._with_counts(page, table, document)
        return self._with_stated_total(page) if self._listed and not page.counts else page

    def _shown_rows(self, table: Table) -> ShownRows:
        identity = self._memory.identity(table, self.visit.url)
        rows = _without_echoes(table, self.visit.url)
        if identity.column in table.kinds:
            rows = list(table.rows)
        elif table.listed:  # the fields that were left out may tell records apart
            wholes = zip(rows, table.listed.records, strict=True)
            rows = [{**row, "": str(record.get("id", ""))} for row, record in wholes]
        elif table.template.is_closed:  # and so may the columns
            texts = ("".join(e.text_content() for e in tops) for tops in table.elements)
            rows = [{**row, "": text} for row, text in zip(rows, texts, strict=True)]
        site = self._address.host
        return ShownRows(
            rows, table.identifying_kinds, identity, site, self._series, self.visit.key
        )

    def _with_stated_total(self, page: ListPage) -> ListPage:
        stated = self._listed and stated_total(self._listed)
        total = self._total() or (stated.value if stated else 0)
        if not (self.is_linked or self._is_saved):
            page = replace(page, skipped=self._onward.skipped)
        # On one page of many, a "count" may be its own.
        if total < page.shown or (total == page.shown and (self.ways or self.is_linked)):
            return page
        bounds = stated[1:] if stated and stated.value == total else (False, False)
        return replace(page, counts=[Count(total, *bounds, "", None)])

    def _with_counts(self, page: ListPage, table: Table, document: Document) -> ListPage:
        counts, pages = counts_on(document.root, records_of(table), page.shown, self.number)
        page = replace(page, more="") if pages == self.number else page
        is_one_of_many = self.ways or self.is_linked or page.more or pages > self.number
        if is_one_of_many:  # "10 results" may then be this page's
            counts = [count for count in counts if count.first or count.value != page.shown]
        page = replace(page, counts=counts, pages=max(pages, page.pages))
        if self.is_linked or self._is_saved:
            return page
        # A number in an address may be a page's, an offset or an id.
        skipped = self._address.offset or (self.number - 1) * page.shown
        if counts and (counts[0].first or skipped >= counts[0].value):
            skipped = (counts[0].first or 1) - 1
        elif self.number > 1 and not self.ways:  # it may be shorter than those before it
            page = replace(page, counts=[])
        views = [
            (view.label, view.size, without_secrets(view.url), name_of(view.url))
            for view in views_of(document, records_of(table))
        ]
        kin = digest(without_numbers(self.visit.asked)).hex()
        return replace(page, skipped=skipped if skipped > 1 else 0, views=views, kin=kin)

    def _with_signs(self, page: ListPage, table: Table, document: Document) -> ListPage:
        name = self.visit.name
        for kind, label in signs_of_more(document, records_of(table), self.number):
            control = f'"{label}"' if label else "a control with no words"
            if kind is Kind.BACK:
                text = f"On {name}, {control} leads back to an earlier page. {PAST_A_CAP}"
                return replace(page, more=text, may_be_the_end=True)
            if not (kind is Kind.NEXT and self.is_linked):  # until now a link, so this is the end
                advice = "Give" if kind is Kind.LINK else "Try --render, or give"
                text = f"{name} has a pager that cannot be followed ({control})."
                return replace(page, more=f"{text} {advice} the later pages' URLs.")
        return page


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
