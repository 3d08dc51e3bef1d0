"""A page's links, by their place in its template."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from lxml.html import HtmlElement

from harvest_core.page import Document
from harvest_core.page.obstacles import Apart
from harvest_core.page.text import caption_of
from scrapy_dipre.page_types.outline import placed_links
from scrapy_harvest.site.addresses import by_pattern

#: A link with one of these is a script's button, a file, or a page in another language.
_NOT_FOR_READING = ("download", "data-method", "data-turbo-method", "data-confirm", "hx-post")
_MAX_LABEL = 300


@dataclass(frozen=True, eq=False)
class Link:
    url: str
    place: str
    element: HtmlElement | None = None  # None in a sitemap or in data

    @cached_property
    def label(self) -> str:
        if (element := self.element) is None:
            return ""
        hidden = (element.get("title"), *(image.get("alt") for image in element.iter("img")))
        return (caption_of(element) or next(filter(None, hidden), ""))[:_MAX_LABEL]

    @cached_property
    def is_aside(self) -> bool:
        """Whether it stands in a menu, a sidebar or the site's frame."""
        return self.element is not None and not Apart().leaves(self.element, ".")

    @property
    def is_discouraged(self) -> bool:
        return self.element is not None and "nofollow" in self.element.get("rel", "")


class Lane(NamedTuple):
    """Links that stand at one place and have like addresses. They tend to lead to like pages."""

    place: str
    pattern: str


def links_on(document: Document) -> list[Link]:
    """Each address once for each place."""
    links: dict[tuple[str, str], Link] = {}
    for element, place, url in placed_links(document):
        if not any(name in element.attrib for name in _NOT_FOR_READING):
            # A link's own class changes when it is the one that is chosen.
            link = Link(url, place.rpartition(" ")[0], element)
            if not links.setdefault((link.place, url), link).label:
                links[link.place, url] = link
    return list(links.values())


def in_lanes(links: Iterable[Link], volatile: Collection[str] = ()) -> dict[Lane, list[Link]]:
    by_place: defaultdict[str, dict[str, Link]] = defaultdict(dict)
    for link in links:
        by_place[link.place][link.url] = link
    return {
        Lane(place, pattern): [own[url] for url in urls]
        for place, own in by_place.items()
        for pattern, urls in by_pattern(own, volatile).items()
    }
