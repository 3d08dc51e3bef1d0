"""The entries that a page's lists have and no pattern read, for the verdict.

One counts if it stands among entries that were read, in their kind of element, and its text is like
theirs. Headings, repeated headers and the second rows of records are not.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations, islice

from lxml.etree import XPath
from lxml.html import HtmlElement

from harvest_core.page.folding import fold
from harvest_core.page.kinds import has_words
from harvest_core.page.text import Run, joined, lines_in, runs_of

from .page import Page
from .patterns import Reading
from .shapes import likeness
from .short_entries import DELIMITER

PARTS = " | "
MAX_LENGTH = 300
MAX_COMPARED = 20
MAX_GAPS = 1000
MIN_ENTRIES = 2
MIN_LIKENESS = 0.6
MAX_ROWS = 3
"""Of one record, beyond its first."""
_HAS_CONTROLS = XPath(".//select | .//textarea | .//input", regexp=False)
_IS_HEADING = XPath("self::tr[*/@colspan > 1 or not(td)]", regexp=False)


def gaps_in(page: Page, readings: Sequence[Reading]) -> list[str]:
    """The text of each such entry, given all that one pattern read on the page."""
    uses = Counter(top for reading in readings for top in reading.elements)
    own = [x for x in readings if x.elements and uses[x.elements[0]] == 1]
    bare = [x for x in readings if x.lines and x.elements and uses[x.elements[0]] > 1]
    found = [*_among_elements(page, own), *_among_lines(page, bare)]
    texts = Counter(PARTS.join(run.text for run in entry)[:MAX_LENGTH] for entry in found)
    return [entry for entry, count in texts.items() if count == 1][:MAX_GAPS]


def names_in(entry: str) -> set[str]:
    """The folded texts that could be its item's name."""
    cuts = [0, *(x for found in DELIMITER.finditer(entry) for x in found.span()), len(entry)]
    return {fold(entry[start:end]) for start, end in combinations(cuts[:MAX_COMPARED], 2)} - {""}


def _text(runs: Sequence[Run]) -> str:
    return " ".join(run.text for run in runs)


def _runs(element: HtmlElement) -> list[Run]:
    return [run for run in runs_of(element) if has_words(run.text)]


def _among_elements(page: Page, readings: Sequence[Reading]) -> Iterator[list[Run]]:
    holding: Counter[HtmlElement] = Counter()
    for reading in readings:
        holding.update({x for top in reading.elements for x in (top, *top.iterancestors())})
    lists: dict[HtmlElement, list[HtmlElement]] = defaultdict(list)
    for reading in readings if len(readings) >= MIN_ENTRIES else ():
        entry = reading.elements[0]
        while (parent := entry.getparent()) is not None and holding[parent] == 1:
            entry = parent
        if parent is not None:
            lists[parent].append(entry)
    for parent, entries in lists.items():
        others = [x for x in parent.iterchildren(str(entries[0].tag)) if x not in holding]
        if others and len(entries) >= MIN_ENTRIES:
            yield from _List(page, entries, readings).like_them(others)


class _List:
    """The entries that were read under one parent."""

    def __init__(self, page: Page, entries: list[HtmlElement], readings: Sequence[Reading]) -> None:
        self._page, self._entries, self._depth = page, entries, len(page.path(entries[0]))
        known = [_runs(entry) for entry in entries[:MAX_COMPARED]]
        self._texts, self._builds = list(map(_text, known)), set(map(self._build, known))
        self._classes = set.intersection(*(set(page.step(x).classes) for x in entries))
        self._columns = list(zip(*(x.values for x in readings[:MAX_COMPARED]), strict=True))

    def like_them(self, others: list[HtmlElement]) -> list[list[Run]]:
        outer = {
            *self._entries[0].itersiblings(preceding=True),
            *self._entries[-1].itersiblings(),
        }
        header = self._header(others[0])
        alike = [
            runs
            for other in others
            if (runs := _runs(other)) and _text(runs) != header and self._is_like(other, runs)
            # Before and after a list, there is much else.
            if other not in outer or self._build(runs) in self._builds or self._has_fields(runs)
        ]
        same = [runs for runs in alike if self._build(runs) in self._builds]
        return same if self._are_second_rows(len(alike) - len(same)) else alike

    def _build(self, runs: Sequence[Run]) -> tuple[tuple[str, ...], ...]:
        """The tags that lead to each text."""
        paths = (self._page.path(run.element)[self._depth :] for run in runs)
        return tuple(tuple(step.tag for step in path) for path in paths)

    def _header(self, first: HtmlElement) -> str:
        text = _text(_runs(first)) if first.getprevious() is None else ""
        return text if all(map(_has_figures, self._texts)) and not _has_figures(text) else ""

    def _is_like(self, other: HtmlElement, runs: Sequence[Run]) -> bool:
        if len(runs) < min(*map(len, self._builds), 2) or _IS_HEADING(other):
            return False
        if _HAS_CONTROLS(other) and not _HAS_CONTROLS(self._entries[0]):
            return False
        if likeness(_text(runs), self._texts) < MIN_LIKENESS:
            return False
        if self._classes:
            return not self._classes.isdisjoint(self._page.step(other).classes)
        usual = {place for build in self._builds for place in build}
        return 2 * sum(place in usual for place in self._build(runs)) >= len(runs)

    def _has_fields(self, runs: Sequence[Run]) -> bool:
        return all(
            any(likeness(run.text, known) >= MIN_LIKENESS for run in runs)
            for known in self._columns
        )

    def _are_second_rows(self, count: int) -> bool:
        """Whether so many elements, built unlike the entries, are the rest of their records."""
        entries = set(self._entries)
        adjoining = sum(
            y in entries for x in entries for y in islice(x.itersiblings(str(x.tag)), 1)
        )
        return adjoining <= 1 and len(entries) - 1 <= count <= MAX_ROWS * len(entries)


def _has_figures(text: str) -> bool:
    return any(map(str.isdigit, text))


def _among_lines(page: Page, readings: Sequence[Reading]) -> Iterator[list[Run]]:
    """Where entries have no element of their own, one is known by how it starts."""
    if not readings:
        return
    lines = {line[0].line: line for line in lines_in(page.runs)}
    lists: dict[HtmlElement, list[Reading]] = defaultdict(list)
    for reading in readings:
        lists[reading.elements[0]].append(reading)
    for entries in lists.values():
        firsts = [lines[x.lines[0]] for x in islice(entries, MAX_COMPARED) if x.lines[0] in lines]
        starts = {page.path(line[0].element) for line in firsts}
        texts = [joined(line) for line in firsts]
        read = {number for entry in entries for number in entry.lines}
        unread = [
            line
            for number in range(min(read), max(read))
            if number not in read and (line := lines.get(number))
            if page.path(line[0].element) in starts
            and likeness(joined(line), texts) >= MIN_LIKENESS
        ]
        yield from unread if len(unread) < len(entries) - 1 else ()
