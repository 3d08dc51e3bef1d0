"""From pages to a data graph, and from the graph to rows."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple, Protocol, TypeVar
from urllib.parse import unquote

from lxml.html import HtmlElement

from harvest_core.page.markup import INLINE
from harvest_core.page.text import squeeze

from ..patterns.page import Page
from ..patterns.patterns import Cells, Reading
from ..patterns.seeds import MIN_VALUES
from .runs import BY_SEEDS, PLAIN, Sibling, gather
from .skeletons import Node, Skeleton, overlays

T = TypeVar("T")

_RANKS = {f"h{n}": n for n in range(1, 7)} | {"dt": 8, "th": 8}
_RANKS |= dict.fromkeys(("head", "header", "caption", "legend", "summary", "thead"), 1)
_HEADING_CLASS = re.compile(r"head(?:er|ing)|(?:section|group|category)[-_]*(?:title|name)", re.I)
_CLASS_RANK = 7


class Link(NamedTuple):
    element: HtmlElement
    url: str
    fragment: str


class Mark(NamedTuple):
    """A value, or the graph behind a link, where it stands on a page."""

    position: float
    element: HtmlElement
    node: Node
    governs: bool = False
    """Whether the seeds show that it belongs to several records."""
    continues: bool = False
    """Whether a comma or the like joins it to the value before it."""


class Sheet:
    """A page with its links, and a position for everything on it."""

    def __init__(self, page: Page) -> None:
        self.page = page

    @cached_property
    def order(self) -> dict[HtmlElement, int]:
        return {element: i for i, element in enumerate(self.page.document.root.iter())}

    @cached_property
    def run_positions(self) -> list[float]:
        """Text that follows an element stands between that element's last part and the next."""
        elements = {run.element for run in self.page.runs}
        positions = {element: self._text_positions(element) for element in elements}
        return [next(positions[run.element]) for run in self.page.runs]

    def _text_positions(self, element: HtmlElement) -> Iterator[float]:
        if squeeze(element.text or ""):
            yield self.order[element]
        for child in element:
            if squeeze(child.tail or ""):
                last = child
                while len(last):
                    last = last[-1]
                yield self.order[last] + 0.5

    @cached_property
    def targets(self) -> dict[str, int]:
        """The position of each element that a fragment can name."""
        named = self.page.document.root.xpath("//*[@id] | //a[@name]")
        return {x.get("id") or x.get("name"): self.order[x] for x in reversed(named)}

    @cached_property
    def links(self) -> list[Link]:
        document, links = self.page.document, []
        for element in document.root.iter("a"):
            address, _, fragment = element.get("href", "").partition("#")
            if (url := document.absolute(address)) and url.startswith("http"):
                links.append(Link(element, url, unquote(fragment.strip())))
        return links


class Pages(Protocol):
    """The stored pages of one site."""

    def urls(self, markup: Iterable[str] = ()) -> Iterator[str]:
        """In the order of the crawl, those whose HTML has all these strings."""

    def showing(self, value: str) -> list[str]:
        """In the order of the crawl, those that may show a value."""

    def resolve(self, url: str) -> str | None:
        """The URL of the page that a link leads to, if it is stored."""

    def load(self, url: str) -> Sheet: ...


@dataclass(frozen=True)
class Row:
    values: tuple[str, ...]
    """Empty where a value is missing."""
    url: str
    """The last page of those that gave it."""
    waiting: bool
    """Whether it links to a page that has not been seen."""
    cells: Cells
    """Each value, with those that go with it."""


def graph_of(sheet: Sheet, marks: Iterable[Mark]) -> Node | None:
    """A page's tree, cut down to the marks and the elements that hold several."""
    page = sheet.page
    held: dict[HtmlElement | None, list[Mark | HtmlElement]] = {None: []}
    depths: dict[HtmlElement, int] = {}
    for mark in sorted(marks, key=lambda mark: mark.position):
        parent = None
        for depth, element in enumerate(reversed([mark.element, *mark.element.iterancestors()])):
            if element not in held:
                held[element], depths[element] = [], depth
                held[parent].append(element)
            parent = element
        held[parent].append(mark)
    done: dict[HtmlElement, Sibling] = {}
    for holder in sorted(depths, key=depths.__getitem__, reverse=True):
        inner = [_sibling(x) if isinstance(x, Mark) else done[x] for x in held[holder]]
        if len(inner) > 2 and holder.find("br") is not None:
            places = [x.position if isinstance(x, Mark) else sheet.order[x] for x in held[holder]]
            node = gather(_in_lines(inner, _line_numbers(sheet, holder, places)))
        else:
            node = gather(inner)
        assert node
        wraps = len(inner) > 1 or inner[0].wraps
        kind = holder.tag, page.step(holder).classes
        rank, continues = _rank(holder, inner), inner[0].continues
        done[holder] = Sibling(node, rank, kind, wraps, _is_entry(holder), continues)
    return done[page.document.root].node if done else None


def _sibling(mark: Mark) -> Sibling:
    rank = BY_SEEDS if mark.governs else PLAIN
    return Sibling(mark.node, rank, mark.node.fields, continues=mark.continues)


def _line_numbers(sheet: Sheet, holder: HtmlElement, places: Iterable[float]) -> list[int]:
    blocks = [sheet.order[x] for x in holder if isinstance(x.tag, str) and x.tag not in INLINE]
    return [bisect_left(blocks, place) + bisect_right(blocks, place) for place in places]


def _in_lines(siblings: list[Sibling], numbers: Sequence[int]) -> list[Sibling]:
    """Where most lines hold values of several fields, a line is like an element around them."""
    pairs = groupby(zip(numbers, siblings, strict=True), itemgetter(0))
    lines = [[sibling for _, sibling in line] for _, line in pairs]
    mixed = [line for line in lines if len({x.node.fields for x in line}) > 1]
    if 2 * len(mixed) < len(lines) or any(x.rank < PLAIN for line in mixed for x in line):
        return siblings
    return [line[0]._replace(node=gather(line) or line[0].node) for line in lines]


def _is_entry(element: HtmlElement) -> bool:
    return element.tag in ("li", "article") or (element.tag == "tr" and len(element) > 1)


def _rank(element: HtmlElement, inner: Sequence[Sibling]) -> int:
    """An element that holds only a heading is one too, unless it is an entry of a list."""
    own = _RANKS.get(str(element.tag), PLAIN)
    if _HEADING_CLASS.search(element.get("class", "")):
        own = min(own, _CLASS_RANK)
    if len(inner) > 1 or (_is_entry(element) and inner[0].rank != BY_SEEDS):
        return own
    return min(own, inner[0].rank)


def rows_of(skeleton: Skeleton, roots: Sequence[Node], width: int) -> list[Row]:
    """Each distinct tuple, but for those whose values are all in a fuller one."""
    rows: dict[tuple[str, ...], Row] = {}
    for root in roots:
        for overlay in overlays(skeleton, root):
            seen = [value for value in overlay.values() if value.text]
            texts = {value.field: (value.text or "", *value.more) for value in seen}
            cells = tuple(texts.get(field, ()) for field in range(width))
            values = Reading(cells).values
            if len(seen) >= MIN_VALUES:
                rows.setdefault(values, Row(values, seen[-1].url, len(seen) < len(overlay), cells))
    kept = uncovered(rows, "")
    return [row for values, row in rows.items() if values in kept]


def uncovered(rows: Collection[tuple[T, ...]], blank: T) -> set[tuple[T, ...]]:
    """The rows whose values are not all in a fuller one."""
    masks = {tuple(map(bool, row)) for row in rows}
    return set(rows) - {
        part
        for row in rows
        for mask in masks
        if (part := tuple(x if kept else blank for x, kept in zip(row, mask, strict=True))) != row
    }
