"""Lists of other things in the seeds' markup, such as films beside books.

A list is *set apart* if its query or its columns' headers differ from those of the seeds' list, and
nothing but its markup ties the two. Most other queries lead to more of the same: a later page, a
genre, another order.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from urllib.parse import parse_qsl, urlsplit

from lxml.html import HtmlElement

from harvest_core.page.folding import fold, words
from harvest_core.page.text import text_of
from harvest_core.page.urls import kind_by_url, route_of
from harvest_core.page.vocabulary import any_of
from harvest_core.page.words import to_words
from harvest_core.secrets import is_secret_name

from .page import Page
from .patterns import Reading

MAX_SECTIONS = 2
"""With more other values than this, a parameter divides one list."""
MAX_LINKED = 10
MIN_WORD_LENGTH = 3
_FACET = any_of(
    stems="page sort order letter genre tag topic subject brand colo city town region countr state "
    "year month date lang team club author search filter",
    words="p q s query start offset",
)


@dataclass(frozen=True)
class Section:
    """The list in which the seeds stood."""

    route: str
    query: tuple[tuple[str, str], ...]
    """The parameters that all of their pages share."""
    heading: tuple[str, ...]
    links: tuple[str, ...] = ()
    """The shapes of the addresses that its entries link to."""

    def difference(self, url: str) -> str:
        """Of a page at the same path, the parameters that have other values."""
        ours, theirs = dict(self.query), _query(url) if route_of(url) == self.route else {}
        return "&".join(f"{x}={theirs[x]}" for x in ours if theirs.get(x) not in (None, ours[x]))

    def apart_from(
        self, page: Page, readings: Sequence[Reading], examples: Iterable[Sequence[str]]
    ) -> str:
        """The part of its query by which a page lists other things; empty if it is not known to."""
        differing = self.difference(page.url)
        if not differing or (heading := _heading(page)) <= set(self.heading):
            return ""
        if any(len(word) > MIN_WORD_LENGTH for word in heading.intersection(self.heading)):
            return ""
        is_tied = _share_a_value(readings, examples) or _links(page, readings) & set(self.links)
        return "" if is_tied else differing


def section_of(lists: Mapping[Page, Sequence[Reading]]) -> Section | None:
    """From the pages on which seeds were read."""
    routes = {route_of(page.url) for page in lists}
    query = set.intersection(*(set(_query(page.url).items()) for page in lists))
    if len(routes) > 1 or not query or not (heading := set.union(*map(_heading, lists))):
        return None
    links = {shape for page, readings in lists.items() for shape in _links(page, readings)}
    return Section(routes.pop(), tuple(sorted(query)), tuple(sorted(heading)), tuple(sorted(links)))


def captions_of(readings: Iterable[Reading], naming: int) -> set[tuple[int, str]]:
    """Each field with a header that stands over it. That of the names may vary with the section."""
    return {
        (field, caption)
        for table, rows in _by_table(readings).items()
        for field, caption in _captions(table, rows[0])
        if field != naming
    }


def under_other_captions(
    readings: Iterable[Reading],
    usual: Collection[tuple[int, str]],
    examples: Iterable[Sequence[str]],
) -> dict[Reading, str]:
    """The readings of such tables, each with the header that sets it apart."""
    apart: dict[Reading, str] = {}
    for table, rows in _by_table(readings).items() if usual else ():
        for field, caption in _captions(table, rows[0]):
            known = [one for place, one in usual if place == field]
            is_other = known and not any(one in caption or caption in one for one in known)
            if is_other and not _share_a_value(rows, examples):
                apart |= dict.fromkeys(rows, caption)
    return apart


def _by_table(readings: Iterable[Reading]) -> dict[HtmlElement, list[Reading]]:
    tables: dict[HtmlElement, list[Reading]] = defaultdict(list)
    for reading in readings:
        for row in reading.elements[:1]:
            if row.tag == "tr" and (table := next(row.iterancestors("table"), None)) is not None:
                tables[table].append(reading)
    return tables


def _captions(table: HtmlElement, reading: Reading) -> Iterator[tuple[int, str]]:
    header, row = (x.xpath("th | td") for x in (next(table.iter("tr")), reading.elements[0]))
    if len(header) == len(row) and all(cell.tag == "th" for cell in header):
        for cell, caption in zip(row, header, strict=True):
            letters = "".join(filter(str.isalpha, fold(text_of(caption))))
            if letters and (value := fold(text_of(cell))) and reading.key.count(value) == 1:
                yield reading.key.index(value), letters


def _share_a_value(readings: Sequence[Reading], examples: Iterable[Sequence[str]]) -> bool:
    known = {fold(value) for example in examples for value in example if _is_wordy(value)}
    return any(not known.isdisjoint(reading.key) for reading in readings)


def _query(url: str) -> dict[str, str]:
    pairs = parse_qsl(urlsplit(url).query)
    return {
        name: value
        for name, value in pairs
        if not (_FACET.search(to_words(name)) or is_secret_name(name))
    }


def _heading(page: Page) -> set[str]:
    """The words of the last of the highest headings. One before it may be the site's name."""
    root = page.document.root
    headings = next(filter(None, (list(root.iter(tag)) for tag in ("h1", "h2", "title"))), [])
    return {word for x in headings[-1:] for word in words(text_of(x)) if _is_wordy(word)}


def _is_wordy(text: str) -> bool:
    return sum(map(str.isalpha, text)) >= MIN_WORD_LENGTH


def _links(page: Page, readings: Sequence[Reading]) -> set[str]:
    tops = (top for reading in readings[:MAX_LINKED] for top in reading.elements)
    links = (x for top in tops for x in (*top.iterancestors("a"), *top.iter("a")))
    urls = (page.document.absolute(link.get("href", "")) for link in islice(links, 5 * MAX_LINKED))
    return {kind_by_url(url) for url in urls if url}
