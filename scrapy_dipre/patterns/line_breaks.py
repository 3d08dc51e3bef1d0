"""A line break within a value as a space, so that one pattern reads values with and without.

Breaks also part fields and entries. So they are dropped only in the kinds of element that hold the
seeds' values, and in which no seed stands beside a break.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from copy import deepcopy
from dataclasses import dataclass, replace
from itertools import islice
from weakref import WeakKeyDictionary

from lxml import etree
from lxml.html import HtmlElement

from harvest_core.page.folding import fold, locate
from harvest_core.page.kinds import has_words
from harvest_core.page.text import squeeze, text_of

from . import delimiters
from .page import Page
from .seeds import Lesson

MAX_PLACES = 20
MAX_CONTEXT = 40
"""An element with more text than this besides the seed's values only mentions them."""
_DROPPED = "soft-break"


@dataclass(frozen=True, order=True)
class Flow:
    """A kind of element whose text runs on over line breaks."""

    element: str
    words: int = 0
    """With so many, its last value may be whole and the next line a remark. 0 for never."""
    after: str = ""
    """The delimiter before that value, if the element holds another one."""

    def joiner(self, before: str, following: str) -> str | None:
        """What stands for a break between two texts; None if the value ends there."""
        if not self.words or self.after not in before:
            return " "
        value = before.rpartition(self.after)[2] if self.after else before
        if len(value.split()) < self.words:
            return " "
        if not all(word[0].isupper() for word in following.split()):
            return None
        return ", " if len(following.split()) >= self.words > 1 else " "


def _kind(page: Page, element: HtmlElement) -> str:
    return " > ".join(".".join([step.tag, *step.classes]) for step in page.path(element)[-2:])


def broken_in(lessons: Iterable[Lesson]) -> tuple[Flow, ...]:
    """Where the seeds' own values have a break."""
    kinds = {
        _kind(x.page, x.page.runs[first].element)
        for x in lessons
        for value in x.seed.key
        for first, last in islice(x.page.find(value), MAX_PLACES)
        if x.page.runs[first].line != x.page.runs[last].line
    }
    return tuple(map(Flow, sorted(kinds)))


def flows_of(lessons: Iterable[Lesson], naming: int) -> tuple[Flow, ...]:
    flows: dict[str, Flow] = {}
    parted: set[str] = set()
    for lesson in lessons:
        page, key = lesson.page, lesson.seed.key
        places = (first for value in key for first, _ in islice(page.find(value), MAX_PLACES))
        for element in dict.fromkeys(page.runs[first].element for first in places):
            kind = _kind(page, element)
            if any(_is_between_words(br) for br in element.iterchildren("br")):
                parted.add(kind)
            elif len(element) < MAX_PLACES and (flow := _flow(kind, element, lesson, naming)):
                known = flows.get(kind, flow)
                flows[kind] = max(known, flow) if known.words and flow.words else Flow(kind)
    return tuple(sorted(flow for kind, flow in flows.items() if kind not in parted))


def _flow(kind: str, element: HtmlElement, lesson: Lesson, naming: int) -> Flow | None:
    text, key = text_of(element), lesson.seed.key
    if element.tag == "title" or len(fold(text)) > len("".join(key)) + MAX_CONTEXT:
        return None
    spots = sorted(
        (*spot, field) for field, value in enumerate(key) for spot in locate(text, value)[:1]
    )
    if not spots:
        return None
    start, end, field = spots[-1]
    if field == naming:
        return Flow(kind)
    after = delimiters.tail(text[spots[-2][1] : start]) if len(spots) > 1 else ""
    return Flow(kind, len(text[start:end].split()), after)


_views: WeakKeyDictionary[Page, dict[tuple[Flow, ...], Page | None]] = WeakKeyDictionary()


def flowed(page: Page, flows: tuple[Flow, ...]) -> Page:
    """The page itself if it has no break to drop, else a copy."""
    if not flows:
        return page
    views = _views.setdefault(page, {})
    if flows not in views:
        views[flows] = _without_breaks(page, {flow.element: flow for flow in flows})
    return views[flows] or page


def _without_breaks(page: Page, flows: Mapping[str, Flow]) -> Page | None:
    if not (joiners := dict(_soft_breaks(page, flows))):
        return None
    root = deepcopy(page.document.root)
    for number, br in enumerate(list(root.iter("br"))):
        if number in joiners:
            br.tag, br.text = _DROPPED, joiners[number]
    etree.strip_tags(root, _DROPPED)
    return Page(replace(page.document, root=root))


def _soft_breaks(page: Page, flows: Mapping[str, Flow]) -> Iterator[tuple[int, str]]:
    """The number of each among the page's breaks, and what takes its place."""
    tags = {kind.rpartition(" ")[2].partition(".")[0].partition(":")[0] for kind in flows}
    for number, br in enumerate(page.document.root.iter("br")):
        parent = br.getparent()
        if parent is not None and parent.tag in tags and _is_between_words(br):
            flow = flows.get(_kind(page, parent))
            if flow and (joiner := flow.joiner(_text_before(br), squeeze(br.tail or ""))):
                yield number, joiner


def _text_before(br: HtmlElement) -> str:
    previous, parent = br.getprevious(), br.getparent()
    assert parent is not None
    return squeeze((parent.text if previous is None else previous.tail) or "")


def _is_between_words(br: HtmlElement) -> bool:
    return has_words(br.tail or "") and has_words(_text_before(br))
