"""The section on relations: the items, how they grew, and the patterns that read them."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from heapq import nlargest
from typing import TYPE_CHECKING, Any

from harvest_core.crawl.reporting import Section, harmless
from harvest_core.page.urls import site_of
from harvest_core.phrases import counted
from harvest_core.report import Finding, Grade, Tally

from .growth import Growth, Moment
from .pattern_text import Line, pattern_lines, route_lines

if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping, Sequence

    from scrapy.crawler import Crawler

    from scrapy_dipre.patterns.rules import Rule
    from scrapy_dipre.patterns.seeds import Relation
    from scrapy_dipre.routes.routes import SiteRoute

MAX_PATTERNS = 40
MAX_ROUTES = 10
MAX_SITES = 25
MAX_COUNTED_SITES = 10_000
KINDS = {
    "sequence": "list entry",
    "anchors": "page about one item",
    "columns": "table row",
    "data_list": "list in data",
    "data_item": "item in data",
}


@dataclass(frozen=True)
class PatternShown:
    where: str
    kind: str
    lines: list[Line]
    example: str
    support: str
    confidence: float | None


class Relations(Section):
    title = "Relations"
    template = f"{__package__}/relations.html"

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self.tally = Tally(self.scrubber)
        self.growth = Growth()
        self.patterns: list[PatternShown] = []
        #: Each with its pages, patterns and items.
        self.sites: list[tuple[str, int, int, int]] = []
        self.seeds = self.pattern_count = self.site_count = self._barren_sites = 0
        self._items: Counter[str] = Counter()
        self._crawler = crawler

    @harmless
    def add_row(self, row: Mapping[str, Any]) -> None:
        self.tally.add(row)
        site = site_of(row["_url"])
        if site in self._items or len(self._items) < MAX_COUNTED_SITES:
            self._items[site] += 1
        self._note_growth()

    @harmless
    def conclude(
        self,
        relation: Relation,
        rules: Sequence[Rule],
        routes: Sequence[SiteRoute],
        pages: Counter[str],
    ) -> None:
        self._note_growth()
        known = Counter([*(rule.site for rule in rules), *(route.site for route in routes)])
        self.seeds, self.pattern_count = len(relation.seeds), known.total()
        self.site_count = len(pages)
        self._barren_sites = sum(not (known[site] or self._items[site]) for site in pages)
        self.sites = [(s, n, known[s], self._items[s]) for s, n in pages.most_common(MAX_SITES)]
        best = nlargest(MAX_PATTERNS, rules, key=lambda rule: rule.support)
        self.patterns = [_show_rule(rule, relation.fields) for rule in best]
        self.patterns += [_show_route(route, relation.fields) for route in routes[:MAX_ROUTES]]

    @property
    def pages(self) -> int:
        return self._stat("pages") + self._stat("pages_from_others")

    def _stat(self, name: str) -> int:
        assert self._crawler.stats
        return int(self._crawler.stats.get_value(f"dipre/{name}", 0))

    def _note_growth(self) -> None:
        patterns = sum(self._stat(f"patterns/{kind}") for kind in KINDS)
        self.growth.add(Moment(self.pages, self.tally.rows, patterns))

    def findings(self) -> Iterator[Finding]:
        items, pages = self.tally.rows, counted(self.pages, "page")
        if not items and self.has_rows_elsewhere:
            yield Finding(Grade.GOOD, f"Other workers emitted the items of {pages}.", "relations")
            return
        if not items:
            yield Finding(Grade.BAD, f"No items were found in {pages}.", "relations")
            return
        text = f"{counted(items, 'item')} found in {pages}"
        text += f", by {counted(self.pattern_count, 'pattern')}." if self.pattern_count else "."
        yield Finding(Grade.GOOD, text, "relations")
        if self._barren_sites:
            text = f"{self._barren_sites:,} of {counted(self.site_count, 'site')} gave nothing."
            yield Finding(Grade.DOUBTFUL, text, "sites")


def _show_rule(rule: Rule, fields: Sequence[str]) -> PatternShown:
    return PatternShown(
        rule.site + rule.url_prefix,
        KINDS[rule.pattern.kind],
        pattern_lines(rule.pattern, fields),
        _first(rule.examples),
        counted(rule.support, "seed"),
        rule.confidence,
    )


def _show_route(saved: SiteRoute, fields: Sequence[str]) -> PatternShown:
    kind = f"{len(saved.route.links) + 1} linked pages"
    lines, support = route_lines(saved.route, fields), f"{saved.support:.0%} of seeds"
    return PatternShown(saved.site, kind, lines, _first(saved.examples), support, None)


def _first(examples: Sequence[Sequence[str]]) -> str:
    return " · ".join(examples[0]) if examples else ""
