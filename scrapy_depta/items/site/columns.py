"""The texts that each source has on a site's pages."""

from __future__ import annotations

from collections.abc import Sequence

from scrapy_depta.fields.candidates import Candidate
from scrapy_depta.items.site.aliases import MOST, Page, as_compared, steady_sources, varies

MIN_PAGES = 3  # for what most of them have to mean anything
SURE_PAGES = 5  # so many that agree are no chance


class Columns:
    def __init__(self, pages: Sequence[Page]) -> None:
        self.pages = pages
        self.labels = steady_sources(pages) if len(pages) > 1 else {}
        self.sources = list(self.labels or [source for page in pages for source in page.own])
        self._texts: dict[str, dict[int, str]] = {}
        self.varying = [source for source in self.sources if varies(self.texts(source))]
        #: Those that tell most of the pages apart.
        self.usual = [s for s in self.varying if len(self.texts(s)) >= MOST * len(pages)]

    def texts(self, source: str) -> dict[int, str]:
        """By the number of the page, as they are compared."""
        if source not in self._texts:
            values = enumerate(page.value(source) for page in self.pages)
            self._texts[source] = {row: as_compared(v) for row, v in values if v is not None}
        return self._texts[source]

    def first(self, source: str) -> tuple[Page, Candidate]:
        """The first page that has it."""
        return next((page, cell) for page in self.pages if (cell := page.get(source)))

    def share(self, source: str, cue: str) -> float:
        cells = (page.get(source) for page in self.pages)
        return sum(cell.cues.get(cue, 0.0) for cell in cells if cell) / len(self.pages)
