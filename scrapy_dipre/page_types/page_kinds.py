"""The kind of page that a URL will prove to be, told before it is fetched. No I/O.

1. A URL's kind is its shape, until the first pages of its site have been typed.
2. Where the shapes agree with the types, that stays so, and no more pages are read.
3. Elsewhere a new link's kind is the type that links in its place have led to, or the place itself
   if none has been followed.
4. A URL keeps its first kind, so that what it gives is credited to the lane that it waited in.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from harvest_core.page import Source, read_document
from harvest_core.page.urls import kind_by_url, site_of

from .crawl_order import LEARNT
from .outline import Outline, read_links, read_outline
from .perfect_typing import FROM
from .site_model import type_pages

SAMPLE_PAGES = 32
TELLING_SHARE = 0.8
"""Shapes are trusted if they tell the type of this share of the sample. So is a place."""


@dataclass
class _Site:
    sample: list[Outline] | None = field(default_factory=list)
    """None once it has been typed."""
    trusts_shapes: bool = False
    by_place: dict[str, str] = field(default_factory=dict)
    by_url: dict[str, str] = field(default_factory=dict)


class PageKinds:
    def __init__(self) -> None:
        self._sites: dict[str, _Site] = defaultdict(_Site)

    def kind_of(self, url: str) -> str:
        site, url = self._sites[site_of(url)], url.partition("#")[0]
        if site.trusts_shapes:
            return kind_by_url(url)
        return site.by_url.get(url) or site.by_url.setdefault(url, kind_by_url(url))

    def observe(self, url: str, page: Source) -> None:
        """Take a fetched page, before its links are requested. Raises `PageError`."""
        name = site_of(url)
        site = self._sites[name]
        if site.sample is not None:
            site.sample.append(read_outline(read_document(page, url)))
            if len(site.sample) == SAMPLE_PAGES:
                sample, site.sample = site.sample, None
                _learn(site, sample)
        elif not site.trusts_shapes:
            for place, links in read_links(read_document(page, url)).items():
                kind = site.by_place.get(place) or LEARNT + place
                for link in links:
                    if link not in site.by_url and site_of(link) == name:
                        site.by_url[link] = kind


def _learn(site: _Site, sample: list[Outline]) -> None:
    typed = type_pages(sample)
    types = typed.typing.types
    by_shape: dict[str, Counter[int]] = defaultdict(Counter)
    by_place: dict[str, Counter[int]] = defaultdict(Counter)
    for page, kind, ways in zip(typed.pages, types, typed.graph.neighbours, strict=True):
        by_shape[kind_by_url(page.url)][kind] += 1
        for direction, place in ways:
            if direction == FROM:
                by_place[place][kind] += 1
    # A shape that only one page has tells nothing, unless that page is a type of its own.
    sizes = Counter(types)
    commonest = (kinds.most_common(1)[0] for kinds in by_shape.values())
    told = sum(count for kind, count in commonest if count > 1 or sizes[kind] == 1)
    if told >= TELLING_SHARE * len(types):
        site.trusts_shapes = True
        site.by_url.clear()
        return
    for place, kinds in by_place.items():
        kind, count = kinds.most_common(1)[0]
        if count >= TELLING_SHARE * kinds.total():
            site.by_place[place] = f"{LEARNT}{kind}"
