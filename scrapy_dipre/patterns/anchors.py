"""Patterns for pages about one item: each field has an anchor of its own, anywhere on the page."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import ClassVar
from weakref import WeakKeyDictionary

from harvest_core.page.folding import WORD, fold

from .leeway import Leeway
from .markup import JOINER, co_values, followers, listed_after
from .page import MAX_LABEL_LENGTH, Page, Span, Step
from .patterns import NAMED, Cells, Reading, compiled
from .shapes import MAX_VALUE_LENGTH
from .text import tidy

WHOLE_TEXT = "(.+)"
MIN_LANDMARK_SHARE = 0.6
_PARENT_TAG = re.compile(r"(?:^| > )(\w+)\S* > \S+$")


@lru_cache(maxsize=1 << 12)
def _full(step: Step) -> str:
    return ".".join([step.tag + f"#{step.id}" * bool(step.id), *step.classes])


# Ways to write a path, from the strictest to the loosest. Each leaves out attributes or steps
# that may vary from page to page.
VIEWS: dict[str, Callable[[tuple[Step, ...]], str]] = {
    "full": lambda path: " > ".join(map(_full, path)),
    "tags": lambda path: " > ".join([*(step.tag for step in path[:-1]), _full(path[-1])]),
    "near": lambda path: " > ".join(map(_full, path[-3:])),
    "self": lambda path: _full(path[-1]),
    "bare": lambda path: " > ".join(step.tag for step in path[-2:]),
}


@dataclass
class _Memo:
    """What has been looked up on one page. Learning asks the same of it many times."""

    by_step: dict[tuple[str, str], dict[Step, list[Span]]] = field(default_factory=dict)
    peers: dict[tuple[str, str, bool], list[Span]] = field(default_factory=dict)
    matches: dict[tuple[Place, str], list[tuple[Span, str]]] = field(default_factory=dict)


_memos: WeakKeyDictionary[Page, _Memo] = WeakKeyDictionary()


def _memo(page: Page) -> _Memo:
    return _memos.get(page) or _memos.setdefault(page, _Memo())


@dataclass(frozen=True)
class Place:
    """Which spans of a page may hold a field."""

    tag: str
    view: str
    path: str
    whole: bool
    label: str
    """Empty for any."""

    def peers(self, page: Page) -> list[Span]:
        """The spans at this path, whatever their label."""
        memo, key, write = _memo(page), (self.view, self.path, self.whole), VIEWS[self.view]
        if key not in memo.peers:
            found = (
                span
                for step, spans in self._by_step(page, memo).items()
                if self.path.endswith(write((step,)))
                for span in spans
                if span.whole == self.whole and write(page.path(span.element)) == self.path
            )
            memo.peers[key] = sorted(found, key=lambda span: span.first)
        return memo.peers[key]

    def _by_step(self, page: Page, memo: _Memo) -> dict[Step, list[Span]]:
        """The tag of its parent rules out most elements, for far less than their paths cost."""
        above = found[1] if (found := _PARENT_TAG.search(self.path)) else ""
        if (self.tag, above) not in memo.by_step:
            by_step = memo.by_step[self.tag, above] = {}
            for span in page.spans(self.tag):
                parent = span.element.getparent()
                if parent is None or str(parent.tag).startswith(above):
                    by_step.setdefault(page.step(span.element), []).append(span)
        return memo.by_step[self.tag, above]

    def matches(self, page: Page, cut: str) -> list[tuple[Span, str]]:
        known = _memo(page).matches
        if (self, cut) not in known:
            known[self, cut] = list(self._search(page, cut))
        return known[self, cut]

    def _search(self, page: Page, cut: str) -> Iterator[tuple[Span, str]]:
        for span in self.peers(page):
            if not self.label or page.label(span) == self.label:
                text = page.text(span)
                match = len(text) <= MAX_VALUE_LENGTH and re.fullmatch(cut, text)
                if match and WORD.search(match[1] or ""):
                    yield span, tidy(match[1])


@dataclass(frozen=True)
class Anchor:
    place: Place
    cut: str
    """A regular expression over the span's text, whose group is the value."""
    index: int = 0
    among: int | None = 1
    """How many matches the page must have, or None for any number."""
    several: bool = False
    """Whether values that follow the first, as co-authors do, belong to the field."""
    spares: tuple[Anchor, ...] = ()
    """Read a page on which this anchor finds nothing. They agreed with it wherever tried."""
    witnesses: tuple[Anchor, ...] = ()
    """Other places that the seeds could not rule out. Where one disagrees, nothing is read."""
    leeway: Leeway | None = None
    """Reads a page that neither this anchor nor a spare fits."""
    in_lists: bool = False
    """Whether several values may also be the entries of a list."""

    def check(self) -> None:
        if self.place.view not in VIEWS:
            raise ValueError(f"the view {self.place.view!r} is none of {', '.join(VIEWS)}")
        if compiled(self.cut).groups != 1:
            raise ValueError(f"the cut {self.cut!r} must have one group")
        if not 0 <= self.index < (self.among or 1):
            raise ValueError(f"the index {self.index} is not among {self.among or 1} matches")
        for other in (*self.spares, *self.witnesses):
            other.check()

    def pick(self, page: Page) -> tuple[Span, str] | None:
        found = self.place.matches(page, self.cut)
        if found and (self.among in (None, len(found)) or (self.among == 1 and agree(page, found))):
            return found[self.index]
        if found and self.several and self.among == 1:
            more = co_values if self.in_lists else followers
            listed = [span.first for span, _ in found[1:]] == more(page, found[0][0].last)
            return found[0] if listed else None
        return None

    def followers(self, page: Page, span: Span) -> Iterator[str]:
        runs = [] if self.place.label or span.first < span.last else followers(page, span.last)
        if self.in_lists and not runs:
            runs = listed_after(page, span.last)
        if runs and runs[0] == span.last + 1:
            yield from (tidy(page.runs[run].text) for run in runs)
            return
        line = page.runs[span.first].line
        for peer in self.place.peers(page):
            if peer.first > span.last and page.runs[peer.first].line == line:
                gap = " ".join(run.text for run in page.runs[span.last + 1 : peer.first])
                if not JOINER.fullmatch(gap):
                    return
                yield tidy(page.text(peer))
                span = peer

    def read(self, page: Page) -> tuple[str, ...]:
        if picked := self.pick(page):
            span, value = picked
            values = (value, *self.followers(page, span)) if self.several else (value,)
        else:
            values = next(filter(None, (spare.read(page) for spare in self.spares)), ())
        return self._unless_disputed(page, values)

    def read_with_leeway(self, page: Page) -> tuple[str, ...]:
        found = self.leeway.candidates(page, self.cut) if self.leeway else []
        if not found:
            return ()
        span, value = found[0]
        more = [tidy(page.runs[run].text) for run in followers(page, span.last) if self.several]
        is_plain = {other for _, other in found} <= {value, *more}
        return self._unless_disputed(page, (value, *more)) if is_plain else ()

    def _unless_disputed(self, page: Page, values: tuple[str, ...]) -> tuple[str, ...]:
        heard = filter(None, (witness.pick(page) for witness in self.witnesses))
        return values if values and all(fold(v) == fold(values[0]) for _, v in heard) else ()

    def stands_on(self, page: Page) -> bool:
        return bool(self.place.matches(page, self.cut))

    def is_absent(self, page: Page) -> bool:
        """Whether the page lacks the field, as opposed to having it in a form that is not read."""
        place = self.place
        if self.leeway and self.leeway.candidates(page, self.cut):
            return False
        if place.label:
            near = (run.text for run in page.runs if len(run.text) <= MAX_LABEL_LENGTH)
            return not any(fold(text).startswith(place.label) for text in near)
        last = place.path.rpartition(" > ")[2]
        if "." in last or "#" in last:
            place = replace(place, view="self", path=last)
        return not place.peers(page)


def agree(page: Page, found: list[tuple[Span, str]]) -> bool:
    """Whether the matches leave no doubt: every line of them starts with the same value."""
    line, wanted = page.runs[found[0][0].first].line, fold(found[0][1])
    for span, value in found:
        if page.runs[span.first].line != line and fold(value) != wanted:
            return False
        line = page.runs[span.first].line
    return True


@dataclass(frozen=True)
class AnchorPattern:
    kind: ClassVar[str] = "anchors"
    one_per_page: ClassVar[bool] = True
    specificity: ClassVar[float] = NAMED

    anchors: tuple[Anchor, ...]
    landmarks: tuple[Anchor, ...] = ()
    """Show that a page which lacks a field is about an item all the same."""

    def read(self, page: Page) -> Iterator[Reading]:
        cells = tuple(anchor.read(page) for anchor in self.anchors)
        if not all(cells):
            cells = self._with_leeway(cells, page)
        if all(cells) or (any(cells) and self._is_sure_of(cells, page)):
            yield Reading(cells)

    def _with_leeway(self, cells: Cells, page: Page) -> Cells:
        """A page that no anchor fits must have every field."""
        filled = []
        for anchor, cell in zip(self.anchors, cells, strict=True):
            filled.append(cell or anchor.read_with_leeway(page))
            if not (filled[-1] or any(cells)):
                return cells
        return tuple(filled)

    def _is_sure_of(self, cells: Cells, page: Page) -> bool:
        unread = (anchor for anchor, cell in zip(self.anchors, cells, strict=True) if not cell)
        found = sum(mark.stands_on(page) for mark in self.landmarks)
        return (
            found >= MIN_LANDMARK_SHARE * len(self.landmarks)
            and found + sum(map(bool, cells)) > 1
            and all(anchor.is_absent(page) for anchor in unread)
        )

    @property
    def width(self) -> int:
        return len(self.anchors)

    def check(self) -> None:
        for anchor in (*self.anchors, *self.landmarks):
            anchor.check()
