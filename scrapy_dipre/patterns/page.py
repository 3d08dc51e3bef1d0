"""A page as patterns see it.

Its text is the *runs* and *lines* of `harvest_core.page.text`.
A *span* is a run, or all the runs that one element holds within a line. A *path* is the steps
from the root to an element, each with the attributes that tend to belong to the template.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple

from lxml.html import HtmlElement

from harvest_core.page import Document
from harvest_core.page.folding import fold
from harvest_core.page.markup import MAY_BE_UNSEEN
from harvest_core.page.text import CUSTOM, Run, holders_of, joined, lines_in, runs_of, text_of
from harvest_core.page.urls import site_of
from harvest_core.page.words import word_set

from .data_values import data_in, texts_in
from .reductions import without_former_prices
from .wording import Folded, Wording

# A title is text to a pattern. Saved patterns count the others as the ends of lines.
_BLOCKS = word_set(
    "head title meta link input map object datalist acronym bdo picture rb rp rt ruby source"
) | {CUSTOM}
# Classes that tell a row's position or state, not its role.
_PASSING_CLASS = re.compile(
    r"(?:.*[-_])?(?:odd|even|alt|first|last|active|selected|current)(?:[-_]?row)?", re.IGNORECASE
)
_DIGITS = re.compile(r"\d+")
# Builds a named tuple in a third of the time that calling its class takes.
_new = tuple.__new__
MAX_LABEL_LENGTH = 40
MAX_COLUMNS = 100
MAX_KNOWN_PATHS = 50_000


class Step(NamedTuple):
    tag: str
    """A table cell's tag ends in its column number."""
    classes: tuple[str, ...]
    id: str


class Span(NamedTuple):
    element: HtmlElement
    first: int
    last: int
    whole: bool
    """All of the element's text in this line, as opposed to one of its own runs."""


class Page:
    def __init__(self, document: Document, runs: list[Run] | None = None) -> None:
        self.document = document
        self.url = document.url
        self.site = site_of(self.url)
        if runs is not None:
            self.runs = runs
        self._paths: dict[HtmlElement, tuple[Step, ...]] = {}
        self._longer: dict[tuple[int, Step], tuple[Step, ...]] = {}
        self._wholes: dict[tuple[HtmlElement, int], Span] = {}
        self._labels: dict[int, str] = {}
        self._spans: dict[str, list[Span]] = {}

    @cached_property
    def runs(self) -> list[Run]:
        return runs_of(self.document.root, blocks=_BLOCKS)

    @cached_property
    def plain(self) -> Page:
        """This page without its inline markup: each line is one run."""
        runs = []
        for line in lines_in(self.runs):
            *_, block = holders_of(line[0], _BLOCKS)
            runs.append(Run(joined(line), block, line[0].line, False))
        return Page(self.document, runs)

    @cached_property
    def in_data(self) -> Page:
        """The values in this page's data, each as a line."""
        texts = (text for data in data_in(self.document) for _, text in texts_in(data))
        lines = enumerate(dict.fromkeys(texts))
        return Page(self.document, [Run(text, self.document.root, n, False) for n, text in lines])

    @property
    def wording(self) -> Wording:
        return Wording(self.headline, self.folded, self.in_data.folded)

    @property
    def current(self) -> Page:
        """This page without the former prices of reduced items."""
        return self._reduced or self

    @cached_property
    def _reduced(self) -> Page | None:
        document = without_former_prices(self.document)
        return None if document is self.document else Page(document)

    @cached_property
    def folded(self) -> Folded:
        return Folded.of(self.runs)

    @cached_property
    def headline(self) -> str:
        """The folded title and first-level headings, which say what the page is about."""
        return " ".join(
            fold(text_of(heading))
            for heading in self.document.root.iter("title", "h1")
            if next(heading.iterancestors(*MAY_BE_UNSEEN - _BLOCKS), None) is None
        )

    def find(self, folded: str) -> Iterator[tuple[int, int]]:
        return self.folded.find(folded)

    def has(self, folded: str) -> bool:
        return self.folded.has(folded)

    def step(self, element: HtmlElement) -> Step:
        path = self._paths.get(element)
        return path[-1] if path else _step(element)

    def path(self, element: HtmlElement) -> tuple[Step, ...]:
        """Like elements share one path, so `is` tells quickly that two paths are the same."""
        if path := self._paths.get(element):
            return path
        if len(self._paths) >= MAX_KNOWN_PATHS:
            self._paths.clear()
        unknown = []
        node: HtmlElement | None = element
        while node is not None and node not in self._paths:
            unknown.append(node)
            node = node.getparent()
        path = () if node is None else self._paths[node]
        for node in reversed(unknown):
            key = id(path), _step(node)
            path = self._longer.get(key) or self._longer.setdefault(key, (*path, key[1]))
            self._paths[node] = path
        return path

    def holders(self, run: int) -> Iterator[HtmlElement]:
        return holders_of(self.runs[run], _BLOCKS)

    def spans(self, tag: str) -> list[Span]:
        """The spans of the elements with this tag, in page order."""
        if tag not in self._spans:
            held: dict[tuple[HtmlElement, int], list[int]] = {}
            for index, element in self._held_by_tag[tag]:
                held.setdefault((element, self.runs[index].line), []).append(index)
            spans = self._spans[tag] = []
            for (element, _), runs in held.items():
                spans.append(_new(Span, (element, runs[0], runs[-1], True)))
                for i in runs:
                    if self.runs[i].element is element:
                        spans.append(_new(Span, (element, i, i, False)))
        return self._spans[tag]

    @cached_property
    def _held_by_tag(self) -> dict[object, list[tuple[int, HtmlElement]]]:
        held: dict[object, list[tuple[int, HtmlElement]]] = defaultdict(list)
        for index, run in enumerate(self.runs):
            for element in holders_of(run, _BLOCKS):
                held[element.tag].append((index, element))
        return held

    def spans_around(self, first: int, last: int) -> Iterator[Span]:
        if first == last:
            yield Span(self.runs[first].element, first, last, False)
        for element in self.holders(first):
            key = element, self.runs[first].line
            if key not in self._wholes:
                self._wholes[key] = self._whole_span(element, first)
            if self._wholes[key].last >= last:
                yield self._wholes[key]

    def _whole_span(self, element: HtmlElement, run: int) -> Span:
        start = end = run
        while not self.starts_line(start) and element in self.holders(start - 1):
            start -= 1
        while not self.ends_line(end) and element in self.holders(end + 1):
            end += 1
        return Span(element, start, end, True)

    def text(self, span: Span) -> str:
        return joined(self.runs[span.first : span.last + 1])

    def label(self, span: Span) -> str:
        """The folded words just before a span, without digits; empty if too long for a label."""
        if span.first not in self._labels:
            earlier = reversed(self.runs[max(span.first - 2, 0) : span.first])
            texts = (run.text for run in earlier if len(run.text) > 2 or fold(run.text))
            text = next(texts, "")
            label = _DIGITS.sub("", fold(text)) if len(text) <= MAX_LABEL_LENGTH else ""
            self._labels[span.first] = label
        return self._labels[span.first]

    def starts_line(self, run: int) -> bool:
        return run == 0 or self.runs[run - 1].line != self.runs[run].line

    def ends_line(self, run: int) -> bool:
        return run + 1 == len(self.runs) or self.starts_line(run + 1)


def _step(element: HtmlElement) -> Step:
    tag = str(element.tag)
    if tag in ("html", "body"):
        return Step(tag, (), "")
    if tag in ("td", "th"):
        column, earlier = 0, element.getprevious()
        while earlier is not None and column < MAX_COLUMNS:
            column += earlier.tag in ("td", "th")
            earlier = earlier.getprevious()
        tag += f":{column}"
    if not element.keys():
        return _named_step(tag, None, None, None)
    return _named_step(tag, element.get("class"), element.get("itemprop"), element.get("id"))


@lru_cache(maxsize=1 << 12)
def _named_step(tag: str, classes: str | None, roles: str | None, id_: str | None) -> Step:
    names = f"{classes or ''} {roles or ''}".split()
    lasting = {_DIGITS.sub("0", name) for name in names if not _PASSING_CLASS.fullmatch(name)}
    return Step(tag, tuple(sorted(lasting)), _DIGITS.sub("0", id_ or ""))
