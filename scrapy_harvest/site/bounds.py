"""Which of a site's links a job leaves alone.

A job on a part of a site follows the links below the part's address. From a page of the part, it
also follows a row of links in the content, since a wiki's or a shop's addresses may all be flat.
It follows none to a page above the part, or to one that the home page links to.
"""

from __future__ import annotations

from collections.abc import Iterable

from scrapy_harvest.site.addresses import is_below, name_of_page, path_of, query_of
from scrapy_harvest.site.links import Link

_TRAIL = "ancestor::*[contains(@class, 'breadcrumb') or contains(@id, 'breadcrumb')]"


class Bounds:
    """`skip` and `volatile` are as in a recipe."""

    def __init__(
        self, part: str = "", skip: Iterable[str] = (), volatile: Iterable[str] = ()
    ) -> None:
        self.part, self.volatile = part, tuple(sorted(volatile))
        self.skip = tuple(skip)
        self._beginnings = tuple(url[:-1] for url in self.skip if url.endswith("*"))
        self._names = {name_of_page(url, self.volatile) for url in self.skip if url[-1:] != "*"}
        #: The pages that the home page links to, outside the part.
        self.outside: set[str] = set()

    def skips(self, url: str) -> bool:
        is_named = bool(self._names) and name_of_page(url, self.volatile) in self._names
        return is_named or url.startswith(self._beginnings)

    def has(self, url: str) -> bool:
        """Whether its address alone shows that a page is in the part."""
        if not self.part:
            return True
        folder = self.part
        if "." in "".join(path_of(folder)[-1:]) and not query_of(folder):  # a file stands for none
            return name_of_page(url) == name_of_page(folder)
        return is_below(url, folder) and query_of(folder).items() <= query_of(url).items()

    def admits(self, link: Link, siblings: int, source: str) -> bool:
        """`siblings` is the size of its lane on the page at `source`."""
        if self.has(link.url):
            return True
        if link.element is None or link.is_aside or link.element.xpath(_TRAIL):
            return False
        is_up = is_below(source, link.url) and not query_of(link.url)
        return (
            siblings > 1 and not is_up and name_of_page(link.url, self.volatile) not in self.outside
        )
