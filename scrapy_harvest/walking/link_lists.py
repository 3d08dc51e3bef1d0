"""The facts on a list that is nothing but links, and that no template reads."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from lxml.html import HtmlElement

from harvest_core.pager.links.remains import Kind, last_page_linked, signs_of_more
from harvest_core.rows.counts import counts_on
from harvest_core.rows.lists import ListPage
from scrapy_harvest.site.links import Link
from scrapy_harvest.site.web import Fetched


def facts_on(page: Fetched, links: Sequence[Link], before: ListPage, *, goes_on: bool) -> ListPage:
    """`before` has the page's place in its list, and its numbers of rows."""
    assert page.shown.document
    document, elements = page.shown.document, _entries(links)
    counts, pages = counts_on(document.root, elements, before.shown, before.number)
    # Beside bare links, a number that is only guessed to count them may count anything.
    counts = [c for c in counts if not c.guessed_from and (c.value != before.shown or not goes_on)]
    facts = replace(before, counts=counts, pages=max(pages, last_page_linked(document, elements)))
    for kind, label in () if goes_on else signs_of_more(document, elements, before.number):
        if kind is not Kind.BACK and (kind is not Kind.NEXT or before.number == 1):
            more = f'{facts.url} has a pager that cannot be followed ("{label}"). Try --render.'
            return replace(facts, more=more)
    return facts


def _entries(links: Sequence[Link]) -> list[HtmlElement]:
    """Each link with all that stands by it and by no other, such as a date."""
    elements = [link.element for link in links if link.element is not None]
    holders = Counter(above for element in elements for above in element.iterancestors())
    own = ([one, *(x for x in one.iterancestors() if holders[x] == 1)] for one in elements)
    return [its[-1] if len(elements) > 1 else its[0] for its in own]
