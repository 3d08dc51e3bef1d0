"""From pages to a data graph, and from the graph to rows."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple, Protocol
from urllib.parse import unquote, urljoin

from lxml.html import HtmlElement

from ..bootstrap.page import Page
from .skeletons import Node, Skeleton, gather, overlays

MIN_ROW_VALUES = 2


class Link(NamedTuple):
    element: HtmlElement
    url: str
    fragment: str


class Mark(NamedTuple):
    """A value, or the graph behind a link, where it stands on a page."""

    position: int
    element: HtmlElement
    node: Node


class Sheet:
    """A page with its links, and a position for everything on it."""

    def __init__(self, page: Page) -> None:
        self.page = page

    @cached_property
    def order(self) -> dict[HtmlElement, int]:
        return {element: i for i, element in enumerate(self.page.document.root.iter())}

    @cached_property
    def run_positions(self) -> list[int]:
        return list(accumulate((self.order[run.element] for run in self.page.runs), max))

    @cached_property
    def targets(self) -> dict[str, int]:
        """The position of each element that a fragment can name."""
        named = self.page.document.root.xpath("//*[@id] | //a[@name]")
        return {x.get("id") or x.get("name"): self.order[x] for x in reversed(named)}

    @cached_property
    def links(self) -> list[Link]:
        root, links = self.page.document.root, []
        base = self.page.url
        with suppress(ValueError):
            base = urljoin(base, root.xpath("string(//base/@href)").strip())
        for element in root.iter("a"):
            address, _, fragment = element.get("href", "").strip().partition("#")
            with suppress(ValueError):
                if address and (url := urljoin(base, address)).startswith("http"):
                    links.append(Link(element, url, unquote(fragment)))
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


def graph_of(marks: Iterable[Mark]) -> Node | None:
    """A page's tree, cut down to the marks and the elements that hold several."""
    held: dict[HtmlElement | None, list[Node | HtmlElement]] = {None: []}
    depths: dict[HtmlElement, int] = {}
    for mark in sorted(marks, key=lambda mark: mark.position):
        parent = None
        for depth, element in enumerate(reversed([mark.element, *mark.element.iterancestors()])):
            if element not in held:
                held[element], depths[element] = [], depth
                held[parent].append(element)
            parent = element
        held[parent].append(mark.node)
    nodes: dict[HtmlElement | None, Node | None] = {}
    for holder in [*sorted(depths, key=depths.__getitem__, reverse=True), None]:
        children = (x if isinstance(x, Node) else nodes[x] for x in held[holder])
        nodes[holder] = gather(filter(None, children))
    return nodes[None]


def rows_of(skeleton: Skeleton, roots: Sequence[Node], width: int) -> list[Row]:
    """Each distinct tuple, but for those whose values are all in a fuller one."""
    rows: dict[tuple[str, ...], Row] = {}
    for root in roots:
        for overlay in overlays(skeleton, root):
            seen = [value for value in overlay.values() if value.text]
            texts = {value.field: value.text or "" for value in seen}
            values = tuple(texts.get(field, "") for field in range(width))
            if len(seen) >= MIN_ROW_VALUES:
                rows.setdefault(values, Row(values, seen[-1].url, len(seen) < len(overlay)))
    masks = {tuple(map(bool, values)) for values in rows}
    covered = {
        part
        for values in rows
        for mask in masks
        if (part := tuple(v * kept for v, kept in zip(values, mask, strict=True))) != values
    }
    return [row for values, row in rows.items() if values not in covered]
