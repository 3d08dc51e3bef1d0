"""Finding a field on a page that varies its site's template.

A sale gives the price another class, a name becomes a link, or a banner shifts what follows. The
value is then sought in the lines at about its usual path, by a *cue*: its classes, its label, or
its being a price. A cue is kept only if it finds that value and no other wherever it was tried.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby, islice
from weakref import WeakKeyDictionary

from harvest_core.page.folding import WORD, fold, locate
from harvest_core.page.kinds import PRICE, broad_kind, has_words, is_one_price, kind_of
from harvest_core.page.words import words_of

from .page import Page, Span, Step
from .shapes import MAX_VALUE_LENGTH
from .text import tidy

MAX_TRIED = 6
MAX_CUES = 3
_ENTRIES = ("li", "tr", "article", "aside")
_HEADLINES = ("h1", "title")

Pick = tuple[Span, str]
Path = tuple[Step, ...]


@dataclass(frozen=True)
class Cue:
    names: tuple[str, ...] = ()
    """The classes, the id or the headline's tag of an element around the value."""
    label: str = ""
    ends_line: bool = False
    """If so, the value may stand in one text with its label."""
    is_price: bool = False
    """A price is known without a label, and by any word of its names."""


@dataclass(frozen=True)
class Leeway:
    path: tuple[Step, ...]
    """Of the block that holds the value's line."""
    kind: str
    cues: tuple[Cue, ...]

    def candidates(self, page: Page, cut: str) -> list[Pick]:
        """The different values that the first cue to find any finds."""
        for cue in self.cues:
            found: dict[str, Pick] = {}
            for line in _lines_near(page, self.path):
                for span, value in self._values(page, line, cue, cut):
                    if WORD.search(value) and broad_kind(kind_of(value)) == self.kind:
                        found.setdefault(fold(value), (span, value))
            if found:
                return list(found.values())
        return []

    def _values(self, page: Page, line: range, cue: Cue, cut: str) -> Iterator[Pick]:
        spans = list(dict.fromkeys(x for run in line for x in page.spans_around(run, run)))
        spans.sort(key=lambda span: span.first - span.last)
        named = [x for x in spans if x.whole and _names(page.step(x.element)) >= set(cue.names)]
        if cue.is_price:
            words = {word for name in cue.names for word in words_of(name)}
            is_akin = _admits(self.path[-1], _block(page, line[0])[-1]) or any(
                not words.isdisjoint(words_of(name))
                for span in spans
                for name in _names(page.step(span.element))
            )
            texts = ((span, page.text(span)) for span in spans if is_akin)
            yield from _outermost([pick for pick in texts if is_one_price(pick[1])])
        elif named and cue.label:
            yield from islice(_labelled(page, spans, cue), 1)
        else:
            for span in named:
                text = page.text(span)
                if match := len(text) <= MAX_VALUE_LENGTH and re.fullmatch(cut, text):
                    yield span, tidy(match[1] or "")


def _outermost(picks: list[Pick]) -> Iterator[Pick]:
    for n, (span, value) in enumerate(picks):
        if not any(x.first <= span.first and span.last <= x.last for x, _ in picks[:n]):
            yield span, value


def _labelled(page: Page, spans: Sequence[Span], cue: Cue) -> Iterator[Pick]:
    for span in spans:
        text = page.text(span)
        if (
            page.label(span) == cue.label
            and text[0] != ":"
            and has_words(text)
            and not text.endswith(":")
        ):
            yield span, tidy(text)
    for span in spans if cue.ends_line else ():
        if not span.whole and page.ends_line(span.last):
            text = page.text(span)
            ranges = locate(text, cue.label) if fold(text).startswith(cue.label) else []
            yield from ((span, tidy(text[end:])) for _, end in ranges[:1])


def _names(step: Step) -> set[str]:
    return {*step.classes, step.id, step.tag * (step.tag in _HEADLINES)} - {""}


def _block(page: Page, run: int) -> Path:
    *_, block = page.holders(run)
    return page.path(block)


_lines: WeakKeyDictionary[Page, dict[Path, list[range]]] = WeakKeyDictionary()


def _lines_near(page: Page, usual: Path) -> list[range]:
    known = _lines.setdefault(page, {})
    if usual not in known:
        is_near = cache(lambda path: _is_near(usual, path))
        groups = groupby(range(len(page.runs)), lambda run: page.runs[run].line)
        lines = (list(runs) for _, runs in groups)
        known[usual] = [range(x[0], x[-1] + 1) for x in lines if is_near(_block(page, x[0]))]
    return known[usual]


def _is_near(usual: Path, path: Path) -> bool:
    """Whether it has the usual steps, with any last one, and at most one wrapper more."""
    if len(path) - len(usual) not in (0, 1):
        return False
    if sum(x.tag in _ENTRIES for x in path) > sum(x.tag in _ENTRIES for x in usual):
        return False
    steps = iter(path[:-1])
    return all(any(_admits(wanted, step) for step in steps) for wanted in usual[:-1])


def _admits(usual: Step, step: Step) -> bool:
    shares_a_class = not usual.classes or not set(usual.classes).isdisjoint(step.classes)
    return usual.tag == step.tag and shares_a_class and usual.id in ("", step.id)


def leeway_of(picks: Mapping[Page, Pick], cut: str) -> Leeway | None:
    """From what an anchor reads on some pages, the seeds' first."""
    tried = dict(islice(picks.items(), MAX_TRIED))
    (page, (span, value)), *_ = tried.items()
    paths = [_block(other, x.first) for other, (x, _) in tried.items()]
    alike = (x for x in paths if [step.tag for step in x] == [step.tag for step in paths[0]])
    path = tuple(map(_shared_step, zip(*alike, strict=True)))
    kind = broad_kind(kind_of(value))

    def holds(cue: Cue) -> bool:
        leeway = Leeway(path, kind, (cue,))
        found = {other: [fold(x) for _, x in leeway.candidates(other, cut)] for other in tried}
        right = sum(found[other] == [fold(tried[other][1])] for other in tried)
        return right > 1 and right == sum(map(bool, found.values()))

    cues = tuple(islice(filter(holds, _cues(page, span, kind)), MAX_CUES))
    return Leeway(path, kind, cues) if cues else None


def _shared_step(steps: Sequence[Step]) -> Step:
    classes = set.intersection(*(set(step.classes) for step in steps))
    ids = {step.id for step in steps}
    return Step(steps[0].tag, tuple(sorted(classes)), ids.pop() if len(ids) == 1 else "")


def _cues(page: Page, span: Span, kind: str) -> Iterator[Cue]:
    holders = list(page.holders(span.first))
    steps = map(page.step, holders[holders.index(span.element) :])
    names = tuple(sorted(next(filter(None, map(_names, steps)), ())))
    is_captioned = not page.starts_line(span.first) or holders[-1].tag in ("td", "dd")
    if names:
        yield Cue(names)
    if is_captioned and (label := page.label(span)):
        yield Cue((), label, page.ends_line(span.last))
        if names:
            yield Cue(names, label, page.ends_line(span.last))
    if kind == PRICE:
        yield Cue(names, is_price=True)
