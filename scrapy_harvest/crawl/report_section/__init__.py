"""The report's section on whole sites: for each, the ways that were taken, and then the rows."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

from harvest_core.crawl.reporting import Section, harmless
from harvest_core.phrases import counted
from harvest_core.report import Finding, Grade
from harvest_core.report.tally import Tally

if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping, Sequence

    from scrapy.crawler import Crawler

    from harvest_core.rows.coverage import Coverage
    from scrapy_harvest.walking.accounts import Account

MAX_SITES, MAX_WAYS = 50, 24


class Line(NamedTuple):
    """One pass in the picture."""

    name: str
    #: The places of the links that it follows from the start page.
    steps: list[str]
    extent: str
    lists: int
    records: int
    new: int


class Site(NamedTuple):
    coverage: Coverage
    lines: list[Line]


class Sites(Section):
    title = "Whole sites"
    template = f"{__package__}/sites.html"

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self.sites: dict[str, Site] = {}
        self.tally = Tally(self.scrubber)

    @harmless
    def add_row(self, row: Mapping[str, Any]) -> None:
        self.tally.add(row)

    @harmless
    def add_site(self, name: str, coverage: Coverage, accounts: Sequence[Account]) -> None:
        lines = [
            Line(
                one.name,
                [] if one.its.view else [step.place for step in one.its.way.follow],
                one.extent,
                len(one.lists),
                len(one.records),
                one.new,
            )
            for one in accounts[:MAX_WAYS]
        ]
        if name in self.sites or len(self.sites) < MAX_SITES:
            self.sites[name] = Site(coverage, lines)

    def findings(self) -> Iterator[Finding]:
        rows = sum(site.coverage.rows for site in self.sites.values())
        if self.sites:
            text = f"{counted(rows, 'record')} from {counted(len(self.sites), 'site')}."
            yield Finding(Grade.GOOD if rows else Grade.BAD, text, "whole-sites")
