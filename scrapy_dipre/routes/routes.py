"""A route is a chain of pages that gives a record, such as a section, a list and a detail page."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

from harvest_core.page.folding import fold
from harvest_core.page.kinds import PRICE, kind_of
from harvest_core.page.urls import depth_of
from harvest_core.pager.links.choice import next_link

from ..patterns.markup import JOINER, MIN_LIKENESS, co_values, followers
from ..patterns.page import Page, Span
from ..patterns.shapes import likeness
from ..patterns.text import tidy
from .data_graph import Link, Mark, Pages, Sheet, graph_of
from .places import Path, Place
from .skeletons import Branch, Node, Value


@dataclass(frozen=True)
class Source:
    """Where one field is read."""

    stop: int
    place: Place
    single: bool
    """The seeds' pages have it once, so a second one is the record's only if it follows at once."""
    governs: bool = False
    """The seeds show that one value belongs to several records, though no markup says so."""

    def marks(self, sheet: Sheet, field: int, start: float, end: float) -> Iterator[Mark]:
        """Those between two positions."""
        page, read = sheet.page, self.place.read(sheet.page, is_single=self.single)
        found = [x for x in read if start <= sheet.run_positions[x[0].first] < end]
        firsts = {span.first for span, _ in found}
        for n, (span, text) in enumerate(found[:1] if self.single else found):
            runs = co_values(page, span.last) if self.single else followers(page, span.last)
            runs = [run for run in runs if self.place.several and run not in firsts]
            more = [tidy(page.runs[run].text) for run in runs]
            if self.single:
                more = list(_in_a_row(page, found, self.place.label)) or more
            value = Value(field, text, page.url, tuple(more))
            continues = n > 0 and bool(JOINER.fullmatch(_between(page, found[n - 1][0], span)))
            yield Mark(
                sheet.run_positions[span.first], span.element, value, self.governs, continues
            )


@dataclass(frozen=True)
class Route:
    links: tuple[Path, ...]
    """The place of the link from each stop to the next."""
    sources: tuple[Source, ...]
    depth: int
    """The least depth of URL among the seeds' first pages."""

    def __post_init__(self) -> None:
        if not self.links or not all(path.steps for path in self.links):
            raise ValueError("a route needs links, each with steps")
        if not all(0 <= x.stop <= len(self.links) and x.place.form.tags for x in self.sources):
            raise ValueError("each source needs tags, and a stop that the links reach")

    @property
    def markup(self) -> set[str]:
        """Class names that the first page must have. A 0 in one stands for any number."""
        return {name for step in self.links[0].steps for name in step.classes if "0" not in name}


@dataclass(frozen=True)
class SiteRoute:
    """A route with all that is needed to apply it where there are no seeds."""

    site: str
    support: float
    """The share of the seeds with a trail that the route gives back."""
    examples: tuple[tuple[str, ...], ...]
    route: Route
    former_prices: bool = False
    """Whether it reads pages with their struck-out prices, since the seeds ask for those."""


def route_graph(pages: Pages, route: Route, starts: Iterable[str]) -> list[Node]:
    """The data graph below each start that has the route's first fields and links."""

    def links_on(sheet: Sheet, stop: int) -> list[Link]:
        if stop == len(route.links):
            return []
        return [x for x in sheet.links if route.links[stop].leads_to(sheet.page, x.element)]

    def is_list(url: str, stop: int) -> bool:
        if stop == len(route.links):
            return not any(source.single for source in route.sources)
        return len({link.url for link in links_on(pages.load(url), stop)}) > 1

    @cache
    def graph(url: str, stop: int, start: float = 0, end: float = math.inf) -> Node | None:
        sheet = pages.load(url)
        marks: list[Mark] = []
        for field, source in enumerate(route.sources):
            if source.stop == stop:
                own = list(source.marks(sheet, field, start, end))
                if not own and not stop:
                    return None
                marks += own
        links = [x for x in links_on(sheet, stop) if start <= sheet.order[x.element] < end]
        by_target: dict[str | None, list[Link]] = defaultdict(list)
        for link in links:
            by_target[pages.resolve(link.url)].append(link)
        if not stop and depth_of(url) >= route.depth:
            listed.update(filter(None, by_target))
        elif not stop and listed.issuperset(filter(None, by_target)):
            return None  # a front page that features records, under a heading that is not theirs
        later = [field for field, source in enumerate(route.sources) if source.stop > stop]
        for target, same in by_target.items():
            parts = parts_of(pages.load(target), same) if target else {}
            for link in same:
                if target:
                    node = graph(target, stop + 1, *parts.get(link.fragment, (0, math.inf)))
                    if parts and not node:  # what stands above all parts belongs to each
                        node = graph(target, stop + 1, 0, min(parts.values())[0])
                    if node and not parts and is_list(target, stop + 1):
                        more = (graph(x, stop + 1) for x in later_pages(pages, target, by_target))
                        node = Branch((node, *filter(None, more)))
                else:
                    node = unseen(later)
                if node:
                    marks.append(Mark(sheet.order[link.element], link.element, node))
        return graph_of(sheet, marks) if stop or links else None

    listed: set[str] = set()
    deep_first = sorted(starts, key=lambda url: depth_of(url) < route.depth)
    return [node for url in deep_first if (node := graph(url, 0))]


def _between(page: Page, left: Span, right: Span) -> str:
    return " ".join(run.text for run in page.runs[left.last + 1 : right.first])


def _in_a_row(page: Page, found: Sequence[tuple[Span, str]], label: str) -> Iterator[str]:
    """The values after the first that only a comma, their label or nothing parts from it."""
    for (left, before), (right, text) in pairwise(found):
        between = _between(page, left, right)
        # Bare paragraphs may say anything, and of two prices one is the former.
        is_listed = right.element.tag not in ("p", "div") or bool(page.step(right.element).classes)
        is_listed |= right.element is left.element
        is_like = likeness(text, [before]) >= MIN_LIKENESS and kind_of(text) != PRICE
        if not (
            JOINER.fullmatch(between) or (fold(between) in ("", label) and is_listed and is_like)
        ):
            return
        yield text


def unseen(fields: Iterable[int]) -> Node | None:
    """What stands for a page that has not been fetched."""
    values = tuple(Value(field, None) for field in fields)
    return Branch(values) if len(values) > 1 else next(iter(values), None)


def later_pages(pages: Pages, url: str, others: Container[str | None]) -> Iterator[str]:
    """The rest of a list. A next page with another headline, or its own link, is another list."""

    def headline(address: str) -> list[str]:
        return re.sub(r"\d", "", pages.load(address).page.headline).split()

    first, seen = headline(url), {url}
    while following := pages.resolve(next_link(pages.load(url).page.document) or ""):
        if following in seen or following in others:
            return
        if not all(a in b for a, b in zip(first, headline(following), strict=False)):
            return
        seen.add(url := following)
        yield url


def parts_of(sheet: Sheet, links: list[Link]) -> dict[str, tuple[float, float]]:
    """Where links name several parts of a page, each part runs up to the next."""
    fragments = {link.fragment for link in links}
    if len(fragments) == 1:
        return {}
    starts = {fragment: sheet.targets.get(fragment, 0) for fragment in fragments}
    edges = sorted(set(starts.values()))
    ends = dict(zip(edges, [*edges[1:], math.inf], strict=True))
    return {fragment: (start, ends[start]) for fragment, start in starts.items()}
