"""A site's page types, described for a reader."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from math import inf
from typing import Any

from scrapy_depta.records.grammar import MOST_SEQUENCES, infer, render
from scrapy_depta.records.grammar.choice import bits

from .approximate_typing import MAX_TYPES, Typing, approximate_typing
from .outline import Outline
from .perfect_typing import TO, LinkGraph, perfect_typing
from .url_patterns import url_families, url_patterns

FORMAT_VERSION = 1
EXAMPLES = 3
READABLE_GRAMMAR = 240
URL_WEIGHT = 8
"""In choosing what to merge, a page's family of addresses counts as this many links."""


@dataclass(frozen=True)
class TypeLink:
    place: str
    to: str
    pages: int
    """How many of the type's pages have such a link."""
    in_rule: bool


@dataclass(frozen=True)
class PageType:
    name: str
    count: int
    url_patterns: Mapping[str, int]
    examples: Sequence[str]
    links: Sequence[TypeLink]
    typed_links: int
    excess: int
    deficit: int
    grammar: str
    grammar_matches: int
    pages: Sequence[str]
    role_pages: Sequence[str]
    """Pages of other types that have this one as a further role."""


@dataclass(frozen=True)
class SiteModel:
    pages: int
    perfect_types: int
    types: Sequence[PageType]

    def to_dict(self) -> dict[str, Any]:
        return {"version": FORMAT_VERSION, **asdict(self)}


@dataclass(frozen=True)
class TypedPages:
    """The graph's page numbers are positions in `pages` and `families`."""

    pages: Sequence[Outline]
    families: Sequence[str]
    graph: LinkGraph
    perfect_types: int
    typing: Typing


def type_pages(
    outlines: Sequence[Outline],
    max_types: int = MAX_TYPES,
    redirects: Mapping[str, str] | None = None,
) -> TypedPages:
    """Type the pages, in whatever order they came. Links to other pages than these are ignored."""
    pages = sorted({page.url: page for page in outlines}.values(), key=lambda page: page.url)
    families = url_families([page.url for page in pages])
    values = [tuple({family, *page.blocks}) for page, family in zip(pages, families, strict=True)]
    graph = LinkGraph(values, _links(pages, redirects or {}))
    perfect = perfect_typing(graph)
    typing = approximate_typing(graph, perfect, max_types, dict.fromkeys(families, URL_WEIGHT))
    return TypedPages(pages, families, graph, len(set(perfect)), typing)


def model_site(typed: TypedPages) -> SiteModel:
    """Describe the types, the largest first."""
    members: dict[int, list[int]] = defaultdict(list)
    for page, kind in enumerate(typed.typing.types):
        members[kind].append(page)
    order = sorted(members, key=lambda kind: -len(members[kind]))
    names = {kind: f"T{number}" for number, kind in enumerate(order, 1)}
    types = [_describe(members[kind], names, typed) for kind in order]
    return SiteModel(len(typed.pages), typed.perfect_types, types)


def _links(
    pages: Sequence[Outline], redirects: Mapping[str, str]
) -> Iterator[tuple[int, str, int]]:
    numbers = {page.url: number for number, page in enumerate(pages)}
    numbers = {old: numbers[new] for old, new in redirects.items() if new in numbers} | numbers
    for source, page in enumerate(pages):
        for place, urls in page.links.items():
            yield from ((source, place, numbers[url]) for url in urls if url in numbers)


def _describe(members: Sequence[int], names: Mapping[int, str], typed: TypedPages) -> PageType:
    pages, families, graph, typing = typed.pages, typed.families, typed.graph, typed.typing
    kind = typing.types[members[0]]
    urls = [pages[page].url for page in members]
    counts = Counter(link for page in members for link in graph.typed_links(page, typing.types))
    links = [
        TypeLink(link.label, names[link.type], count, link in typing.rules[kind])
        for link, count in sorted(counts.items(), key=lambda entry: (-entry[1], entry[0]))
        if link.direction == TO
    ]
    typical = sorted(members, key=lambda page: typing.excess[page] + typing.deficit[page])
    grammar, matches = _grammar([pages[page].blocks for page in typical])
    return PageType(
        name=names[kind],
        count=len(members),
        url_patterns=dict(url_patterns(urls, [families[page] for page in members])),
        examples=[pages[page].url for page in typical[:EXAMPLES]],
        links=links,
        typed_links=counts.total(),
        excess=sum(typing.excess[page] for page in members),
        deficit=sum(typing.deficit[page] for page in members),
        grammar=grammar,
        grammar_matches=matches,
        pages=urls,
        role_pages=[p.url for p, roles in zip(pages, typing.roles, strict=True) if kind in roles],
    )


def _grammar(sequences: Sequence[Sequence[str]]) -> tuple[str, int]:
    """The grammar of the commonest sequences, and how many of all it matches.

    Free prose has no short grammar, so the sample halves until there is one that can be read.
    """
    names = sorted({name for sequence in sequences for name in sequence})
    numbers = {name: number for number, name in enumerate(names)}
    counts = Counter(tuple(numbers[name] for name in sequence) for sequence in sequences)
    sample = sorted(counts, key=lambda own: (-counts[own], len(own)))[:MOST_SEQUENCES]
    while True:
        grammar = infer(sample)
        text = render(grammar, names.__getitem__)
        if len(text) <= READABLE_GRAMMAR or len(sample) == 1:
            return text, sum(n for own, n in counts.items() if bits(grammar, own) < inf)
        sample = sample[: len(sample) // 2]
