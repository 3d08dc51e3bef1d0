"""Telling the rows that a site offers below a short list, or in place of an empty one.

They have the layout of results, but stand under a text of their own, such as "Near your search".
The results end at such a text if the stated total says so, or if the text says that nothing was
found. Otherwise its markup must be new: one that no list known to be all results has had.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from lxml.html import HtmlElement

from harvest_core.page.markup import HEADINGS
from harvest_core.page.vocabulary import NOTHING
from harvest_core.page.words import to_words
from scrapy_depta.tables import Table

from .outsiders import MAX_REMEMBERED

MAX_TEXTS = 3
#: The markup of a text that says so, which a site may also keep hidden on every page.
_NOTHING_FOUND = "nothing found"
_NOT_PROSE = ("a", "th", "thead", "select", "label", "button", "script", "style", "head")


class Caption(NamedTuple):
    element: HtmlElement
    words: str

    @property
    def says_nothing_found(self) -> bool:
        return bool(NOTHING.search(self.words))

    @property
    def markup(self) -> str:
        if self.says_nothing_found:
            return _NOTHING_FOUND
        return f"{self.element.tag!s}.{self.element.get('class', '')}"


class End(NamedTuple):
    """Where the results end."""

    rows: int
    reason: str | None
    """The markup that says so, unless it is beyond doubt."""
    captions: Sequence[Caption]


@dataclass
class Suggestions:
    usual: Sequence[str] = ()
    """The markup of the texts that stand before and among results."""
    headings: Sequence[str] = ()
    """The words of those that suggestions have stood under."""
    page_size: int = 0

    def find(
        self,
        table: Table,
        total: Callable[[int], int | None],
        *,
        has_more: bool,
        has_known: Callable[[], bool],
    ) -> End | None:
        """`total` has what the page states of itself, if its results were so many rows."""
        sections = list(_sections(table))
        end = None if has_more else self._end(sections, len(table.rows), total, has_known)
        if end and not end.reason:
            new = [c.words for c in end.captions[:1] if c.markup not in self.usual]
            self.headings = _joined(self.headings, new)
        results = end.rows if end else len(table.rows)
        self.page_size = max(self.page_size, results)
        usual = [c.markup for start, captions in sections if start < results for c in captions]
        self.usual = _joined(self.usual, usual)
        return end

    def _end(
        self,
        sections: Sequence[tuple[int, list[Caption]]],
        length: int,
        total: Callable[[int], int | None],
        has_known: Callable[[], bool],
    ) -> End | None:
        for start, captions in sections:
            is_counted = any(map(str.isdigit, "".join(caption.words for caption in captions)))
            if start and not is_counted and total(start) == start:
                return End(start, None, captions)
            new = [caption for caption in captions if caption.markup not in self.usual]
            is_known = any(caption.words in self.headings for caption in captions)
            if not (new or is_known) or not self.page_size:
                continue
            if (total(length) or 0) >= length:
                return None
            is_count = new == captions[:1] and captions[0].words[:1].isdigit()
            if is_count and not is_known and has_known():
                continue  # "0 results" right above a known record is a total that is out of date
            if is_known or any(caption.says_nothing_found for caption in new):
                return End(start, None, captions)
            if start and new and length != self.page_size:
                return End(start, new[0].markup, captions)
            heading = next((caption for caption in new if caption.element.tag in HEADINGS), None)
            if not start and heading and length < self.page_size and not has_known():
                return End(start, heading.markup, captions)
        return None


def _sections(table: Table) -> Iterator[tuple[int, list[Caption]]]:
    """The rows that have texts before them, each with the nearest of these."""
    before: Sequence[HtmlElement] = ()
    for number, elements in enumerate(table.elements):
        captions = list(islice(_captions(elements[0], before), MAX_TEXTS)) if elements else []
        if captions:
            yield number, captions
        before = elements or before


def _captions(first: HtmlElement, record_before: Sequence[HtmlElement]) -> Iterator[Caption]:
    for step in (first, *first.iterancestors()):
        for sibling in step.itersiblings("*", preceding=True):
            if sibling in record_before:
                return
            for element in reversed(list(sibling.iter("*"))):
                around = [element, *element.iterancestors()]
                if any(one in record_before for one in around):
                    return
                words = to_words(" ".join(element.xpath("text()")))
                if words and not any(one.tag in _NOT_PROSE for one in around):
                    yield Caption(next((e for e in around if e.tag in HEADINGS), element), words)


def _joined(known: Sequence[str], more: Sequence[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys([*known, *more]))[:MAX_REMEMBERED]
