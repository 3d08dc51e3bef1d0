"""The entries that a page's lists have and no pattern read, for the verdict.

One counts if it stands among entries that were read, in their kind of element, and its text is like
theirs. Headings, repeated headers and the second rows of records are not.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations, islice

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
            yield from _like_entries(page, others, entries)


def _like_entries(
    page: Page, others: list[HtmlElement], entries: list[HtmlElement]
) -> Iterator[list[Run]]:
    depth = len(page.path(entries[0]))

    def places(runs: Sequence[Run]) -> list[tuple[str, ...]]:
        return [tuple(step.tag for step in page.path(run.element)[depth:]) for run in runs]

    known = [_runs(entry) for entry in entries[:MAX_COMPARED]]
    usual, texts = {x for runs in known for x in places(runs)}, list(map(_text, known))
    classes = set.intersection(*(set(page.step(x).classes) for x in entries[:MAX_COMPARED]))
    least = min(*map(len, known), 2)
    has_figures = all(any(map(str.isdigit, text)) for text in texts)
    header = _text(_runs(others[0])) if others[0].getprevious() is None else ""
    alike = []
    for other in others:
        runs = _runs(other)
        if len(runs) < max(least, 1) or likeness(_text(runs), texts) < MIN_LIKENESS:
            continue
        if other.tag == "tr" and other.xpath("*[@colspan > 1] | self::*[not(td)]"):
            continue
        if has_figures and _text(runs) == header and not any(map(str.isdigit, header)):
            continue
        own = set(page.step(other).classes)
        is_placed = 2 * sum(place in usual for place in places(runs)) >= len(runs)
        if (classes & own and len(runs) > 1) or (is_placed and not classes):
            alike.append(runs)
    # What comes with every entry, and is built otherwise, is the rest of its record.
    unlike = [runs for runs in alike if places(runs) != places(known[0])]
    yield from (x for x in alike if len(unlike) < len(entries) - 1 or x not in unlike)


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
