"""The views of a list that may have records which it hides by default, such as closed ones."""

from __future__ import annotations

from collections.abc import Iterator
from urllib.parse import urlencode

from lxml.html import HtmlElement

from harvest_core.page import Document
from harvest_core.page.vocabulary import ANY
from harvest_core.page.words import to_words
from harvest_core.pager.links.remains import views_of
from harvest_core.pager.submission import Submission
from scrapy_deepweb.planning import Choice, Field, Order, Query, Switch
from scrapy_deepweb.planning.fields import MOST_TABS
from scrapy_deepweb.sources import SearchForm
from scrapy_deepweb.sources.facets import Facets, is_for_looks
from scrapy_deepweb.sources.vocabulary import MAYBE_SORT, SORT
from scrapy_depta.series.faults import records_of
from scrapy_harvest.scouting.seen import Seen
from scrapy_harvest.scouting.wanted import Listing, Wanted
from scrapy_harvest.site.addresses import Pattern, is_passing, path_of, query_of
from scrapy_harvest.site.bounds import Bounds

MAX_VIEWS = 8


def views_on(listing: Listing, wanted: Wanted, bounds: Bounds) -> list[str]:
    """Each as the parameters that it sets, the likeliest first."""
    page, views = listing.page, dict[str, None]()
    own = query_of(page.url)
    # A parameter that names a page, or the part that the user asked for, names no view.
    naming = {name for pattern in wanted.patterns for name in Pattern(pattern).values}
    naming.update(query_of(bounds.part))
    if (document := page.fetched.shown.document) is None:
        return []
    records = records_of(listing.table) if listing.table else []
    facets = Facets(document, records)
    for url in _candidates(page, document, records, facets):
        query = {n: v for n, v in query_of(url).items() if not is_passing(n, v, bounds.volatile)}
        changes = dict.fromkeys(own.keys() - query.keys(), "")
        changes |= {name: value for name, value in query.items() if own.get(name) != value}
        # Most of its links may spell out the list's defaults.
        is_other = any(facets.carried.get(name) != (value,) for name, value in changes.items())
        if is_other and naming.isdisjoint(changes) and path_of(url) == path_of(page.url):
            views[urlencode(sorted(changes.items()), errors="surrogateescape")] = None
    return list(views)[:MAX_VIEWS]


def _candidates(
    page: Seen, document: Document, records: list[HtmlElement], found: Facets
) -> Iterator[str]:
    facets = [
        facet
        for facet in found.found
        if not (facet.is_in_path or is_for_looks(facet) or _sorts(to_words(facet.name)))
    ]
    links = [(link, len(facet.links)) for facet in facets for link in facet.links.values()]
    addresses = {link: document.absolute(link.element.get("href", "")) or "" for link, _ in links}
    is_all = {
        link for link, _ in links if ANY.search(to_words(link.label)) or _asks_all(addresses[link])
    }
    yield from (addresses[link] for link, size in links if link in is_all and size <= MOST_TABS)
    yield from (view.url for view in views_of(document, records)[1:])
    if (form := page.search_form) and form.method == "GET":
        yield from (sent.url for sent in broad_searches(form))
    yield from (addresses[link] for link, size in links if size <= MOST_TABS)
    yield from (addresses[link] for link, _ in links if link in is_all)


def _sorts(words: str) -> bool:
    return bool(SORT.search(words) or MAYBE_SORT.search(words))


def filters_of(form: SearchForm) -> list[Field]:
    """Without what only sorts or groups."""
    named = ((field, to_words(field.name)) for field in form.fields if not isinstance(field, Order))
    return [field for field, words in named if not (_sorts(words) or words.startswith("group"))]


def _asks_all(url: str) -> bool:
    return any(value in ("all", "any", "*") for value in query_of(url).values())


def broad_searches(form: SearchForm) -> Iterator[Submission]:
    """With each control open, and then with one changed that may hide records."""
    if not any(isinstance(field, Choice | Switch) for field in filters_of(form)):
        return
    yield form.fill(Query())
    for field in filters_of(form):
        if isinstance(field, Switch):
            yield form.fill(Query().where(field.name, field.value))
        elif isinstance(field, Choice) and field.required and len(field.options) <= MOST_TABS:
            yield from (form.fill(Query().where(field.name, (o.value,))) for o in field.options)
