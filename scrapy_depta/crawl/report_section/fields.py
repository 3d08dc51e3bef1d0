"""The report's section on the user's fields: where each came from, and how often."""

from __future__ import annotations

from typing import TYPE_CHECKING

from harvest_core.crawl.reporting import Section
from harvest_core.phrases import counted
from harvest_core.report import Finding, Grade

if TYPE_CHECKING:
    from collections.abc import Iterator

    from scrapy.crawler import Crawler

    from scrapy_depta.crawl.fields import CrawlFields


class Fields(Section):
    title = "Fields"
    template = f"{__package__}/fields.html"

    def __init__(self, crawler: Crawler, fields: CrawlFields) -> None:
        super().__init__(crawler)
        self.fields = fields

    @property
    def is_used(self) -> bool:
        return bool(self.fields.rows and self.fields.sources)

    def findings(self) -> Iterator[Finding]:
        sources = self.fields.sources
        found = sum(map(bool, sources.values()))
        grade = Grade.GOOD if found == len(sources) else Grade.DOUBTFUL
        yield Finding(grade, f"Found {found} of {counted(len(sources), 'field')}.", "fields")
