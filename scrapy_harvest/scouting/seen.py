"""A page that the scout has opened."""

from __future__ import annotations

from collections.abc import Callable, Collection
from contextlib import suppress
from functools import cached_property

from harvest_core.page import PageError
from harvest_core.page.folding import fold
from harvest_core.pager.links.choice import next_link
from harvest_core.pager.links.remains import last_page_linked
from harvest_core.rows.counts import counts_on
from scrapy_deepweb.sources import SearchForm, find_search_form
from scrapy_depta.items.sheet import Sheet, read_sheet
from scrapy_depta.series.faults import records_of
from scrapy_depta.tables import Table, extract, extract_all
from scrapy_harvest.site.likeness import traits_of
from scrapy_harvest.site.links import Link, in_lanes
from scrapy_harvest.site.web import Fetched

#: The places of links that stand in no markup.
FEED, API, SITEMAP = "a feed", "an API", "a sitemap"
_JSON = "contains(@type, 'json') and not(contains(@type, 'oembed'))"
_XML = "contains(@type, 'rss') or contains(@type, 'atom')"


class Seen:
    """`keeps` tells the links that may be followed. `form` is the page whose search led here."""

    def __init__(
        self,
        fetched: Fetched,
        depth: int,
        keeps: Callable[[str], bool],
        volatile: Collection[str] = (),
        form: Seen | None = None,
    ) -> None:
        self.fetched, self.url, self.depth, self.form = fetched, fetched.url, depth, form
        self.links = [link for link in (*fetched.links, *self._in_head()) if keeps(link.url)]
        self.lanes = in_lanes(self.links, volatile)
        self.traits = traits_of(fetched.shown)
        #: The first page that was built like this one.
        self.type = self
        #: Whether it is a later page of a list, or answers a search for the example.
        self.is_later = self.is_sought = False
        #: Whether the site keeps crawlers from it by "nofollow", as from a history or a search.
        self.is_a_tool = False
        #: Whether it came with an error's status, as only a start page may.
        self.is_refused = False

    def __repr__(self) -> str:
        return f"<{self.url}>"

    @cached_property
    def table(self) -> Table | None:
        with suppress(PageError):
            table = extract(self.fetched.listed)
            return table if table and table.rows and table.origin else None
        return None

    @cached_property
    def tables(self) -> list[Table]:
        """The main one first."""
        others: list[Table] = []
        with suppress(PageError):
            others = [one for one in extract_all(self.fetched.listed) if one.rows and one.origin]
        main = self.table
        return [main, *(one for one in others if one.rows != main.rows)] if main else others

    @property
    def is_data(self) -> bool:
        return self.fetched.shown.document is None

    @cached_property
    def next_url(self) -> str:
        document = self.fetched.shown.document
        return (next_link(document) or "") if document else ""

    @cached_property
    def sheet(self) -> Sheet:
        with suppress(PageError):
            return read_sheet(self.fetched.shown)
        return Sheet(self.url, "", [])

    @cached_property
    def search_form(self) -> SearchForm | None:
        with suppress(PageError):
            return find_search_form(self.fetched.response) if self.fetched.shown.document else None
        return None

    @cached_property
    def text(self) -> str:
        return folded_text(self.fetched)

    @cached_property
    def headings(self) -> list[str]:
        """What it calls itself, folded."""
        document = self.fetched.shown.document
        return (
            [fold(one.text_content()) for one in document.root.iter("h1", "title")]
            if document
            else []
        )

    def size_of(self, table: Table) -> int:
        """How many records the whole list seems to have."""
        shown, document = len(table.rows), self.fetched.shown.document
        sizes = [shown, table.total or 0]
        if browsed := self.fetched.browsed:
            sizes += (count.value for count in browsed.counts[:1])
        if document and (records := records_of(table)):  # a list in data has no elements
            counts, pages = counts_on(document.root, records, shown, 1)
            if firm := [count.value for count in counts if not count.guessed_from]:
                return max(*sizes, firm[0])
            sizes.append(shown * max(pages, last_page_linked(document, records)))
        return max(sizes)

    def _in_head(self) -> list[Link]:
        """The feeds and APIs that it advertises."""
        if (document := self.fetched.shown.document) is None:
            return []
        found = (
            (place, document.absolute(href))
            for place, kind in ((FEED, _XML), (API, _JSON))
            for href in document.root.xpath(f"//link[contains(@rel, 'alternate')][{kind}]/@href")
        )
        return [Link(url, place) for place, url in found if url]


def folded_text(page: Fetched) -> str:
    """All that it has, in its markup and in its data."""
    document, data = page.shown.document, page.listed.whole
    parts = [str(data.value)] if data else []
    if document:
        parts += (
            document.root.text_content(),
            *document.root.xpath("//@title | //@alt | //@content"),
        )
    return fold(" ".join(parts))
