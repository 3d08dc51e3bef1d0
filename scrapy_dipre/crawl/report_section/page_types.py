"""The section of `scrapy sitemodel`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from harvest_core.crawl.reporting import Section
from harvest_core.phrases import counted
from harvest_core.report import Finding, Grade

from .type_graph import Graph, draw_types, targets

if TYPE_CHECKING:
    from collections.abc import Iterator

    from scrapy.crawler import Crawler

    from scrapy_dipre.page_types.site_model import PageType, SiteModel

MAX_TYPES_LISTED = 50


class PageTypes(Section):
    title = "Page types"
    template = f"{__package__}/page_types.html"
    has_items = False

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self.model: SiteModel | None = None
        self._unvisited = 0

    def conclude(self, model: SiteModel | None, unvisited: int) -> None:
        self.model, self._unvisited = model, unvisited

    @property
    def listed(self) -> list[tuple[PageType, list[str]]]:
        """The largest types, each with those that it links to."""
        types = self.model.types[:MAX_TYPES_LISTED] if self.model else ()
        return [(kind, [to.name for to in types if to.name in targets(kind)]) for kind in types]

    @property
    def graph(self) -> Graph:
        return draw_types([kind for kind, _ in self.listed])

    def findings(self) -> Iterator[Finding]:
        if self.model is None:
            yield Finding(Grade.BAD, "No page could be read, so there are no types.")
            return
        text = f"{counted(self.model.pages, 'page')} in {counted(len(self.model.types), 'type')}."
        if self._unvisited:
            text += f" This is a sample: {counted(self._unvisited, 'link')} not followed."
        yield Finding(Grade.GOOD, text, "page-types")
