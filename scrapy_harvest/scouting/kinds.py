"""The kinds of record that a site may have, and how well each answers to the user's fields."""

from __future__ import annotations

import logging
from collections import Counter
from dataclasses import dataclass, field
from math import log10

from harvest_core.details.links import record_links
from harvest_core.page.folding import fold
from harvest_core.page.obstacles import Apart
from scrapy_depta.fields.mapping import FieldMap
from scrapy_depta.fields.matching import match
from scrapy_depta.fields.schema import Schema
from scrapy_depta.items.site.aliases import Page
from scrapy_depta.items.site.comparing import Comparison
from scrapy_depta.items.site.reading import telling_fields
from scrapy_depta.items.telling import evidence_on, is_one_thing
from scrapy_depta.items.weights import WEIGHTS
from scrapy_depta.series.faults import records_of
from scrapy_depta.tables import Table
from scrapy_depta.tables.named import with_fields
from scrapy_harvest.scouting.seen import API, FEED, Seen
from scrapy_harvest.scouting.survey import Survey
from scrapy_harvest.site.addresses import by_pattern
from scrapy_harvest.site.spreading import spread

logger = logging.getLogger(__name__)

#: Pages that are so alike are of one kind, if like links lead to them.
ALIKE = 0.6
SAMPLE, SHORTLIST = 3, 3
_MIN_ROWS = 3


@dataclass(eq=False)
class Kind:
    """The rows of like lists, or the pages behind like links."""

    label: str
    urls: dict[str, str] = field(default_factory=dict)  # by the names of their pages
    host: Seen | None = None
    table: Table | None = None
    size: int = 0
    pages: list[Seen] = field(default_factory=list)
    is_aside: bool = False
    #: The share of the fields that it has, and its rank among the kinds.
    answers: float = 0
    score: float = 0
    #: The fields that it lacks, or that are only guessed at.
    unsure: list[str] = field(default_factory=list)


class Kinds:
    def __init__(self, survey: Survey, schema: Schema | None) -> None:
        self._survey, self._schema = survey, schema
        self._sureness: dict[object, dict[str, float]] = {}
        self._listings: dict[Seen, bool] = {}

    async def ranked(self) -> list[Kind]:
        """The best first. Some pages of the likeliest are opened."""
        for _ in range(3):
            kinds = self.appraised()
            urls = [url for kind in kinds[:SHORTLIST] for url in self.unsampled(kind)]
            if not urls:
                return kinds
            await self._survey.open(urls)
        return self.appraised()

    def unsampled(self, kind: Kind) -> list[str]:
        """What to open for a full sample."""
        urls = [url for url in kind.urls.values() if not self._survey.is_tried(url)]
        return spread(urls, max(0, SAMPLE - (len(kind.urls) - len(urls))))

    def appraised(self) -> list[Kind]:
        kinds = self.found()
        for kind in kinds:
            self._appraise(kind)
        kinds.sort(key=lambda kind: -kind.score)
        for kind in kinds[:SHORTLIST]:
            logger.debug("Kind %s: size %d, score %.2f", kind.label, kind.size, kind.score)
        return kinds

    def found(self) -> list[Kind]:
        """Like lists are not merged, since a wiki has one markup for lists of anything."""
        survey, kinds = self._survey, list[Kind]()
        for page in survey.pages:
            if (table := page.table) and len(table.rows) > 1:
                urls = {survey.name(url): url for url in self._own_links(page, table)}
                groups = by_pattern(urls.values(), survey.bounds.volatile)
                pattern = max(groups, key=lambda one: len(groups[one]), default="")
                kind = Kind(pattern, urls, page, table, page.size_of(table) * (not page.is_sought))
                kind.is_aside = any(not Apart().leaves(x, ".") for x in records_of(table)[:1])
                kinds.append(kind)
        tabled = {name for kind in kinds for name in kind.urls}
        for lane, links in survey.members.items():
            is_new = 2 * len(tabled & links.keys()) < len(links)
            if len(links) > 1 and is_new and lane.place not in (FEED, API):
                urls = {name: link.url for name, link in links.items()}
                kinds.append(Kind(lane.pattern, urls, is_aside=next(iter(links.values())).is_aside))
        for kind in kinds:
            kind.pages = self._like_pages(kind)
        for kind in kinds:
            kin = (
                x for x in kinds if x is kind or (x.label == kind.label and self.is_same(kind, x))
            )
            kind.size = max(kind.size, len({name for other in kin for name in other.urls}))
        return kinds

    def is_same(self, one: Kind, other: Kind) -> bool:
        if not (one.pages and other.pages):
            return 2 * len(one.urls.keys() & other.urls.keys()) > min(
                len(one.urls), len(other.urls)
            )
        return self._survey.likeness(one.pages[0], other.pages[0]) >= ALIKE

    def _own_links(self, page: Seen, table: Table) -> list[str]:
        """Those of its rows, if they lead to pages of the site."""
        survey, own = self._survey, self._survey.name(page.url)
        links = record_links(table.rows_with_links(), None)
        urls = [url for url in links if url and survey.web.allows(url) and survey.name(url) != own]
        return urls if 2 * len(set(urls)) > len(links) else []

    def _like_pages(self, kind: Kind) -> list[Seen]:
        """The largest group among those that have been opened."""
        survey = self._survey
        pages = survey.pages_among(kind.urls)
        groups = ([p for p in pages if survey.likeness(p, one) >= ALIKE] for one in pages)
        return max(groups, key=len, default=[])

    def _appraise(self, kind: Kind) -> None:
        kind.answers = self._answers(kind)
        kind.score = kind.answers + (0.12 if self._schema else 0.3) * log10(max(kind.size, 1))
        opened = len(self._survey.pages_among(kind.urls))
        is_derived = kind.host and (kind.host.is_data or kind.host.is_a_tool or kind.host.is_sought)
        kind.score -= 0.5 * (1 - (len(kind.pages) + 1) / (opened + 1))  # a menu leads anywhere
        kind.score -= 0.1 * (kind.is_aside or bool(is_derived)) + 0.2 * (kind.size < _MIN_ROWS)
        kind.score -= 0.3 * self.are_listings(kind)

    def _answers(self, kind: Kind) -> float:
        if (schema := self._schema) is None:  # the main kind has most to say
            texts = Counter(kind.table.kinds.values())["text"] if kind.table else 0
            facts = sum(
                "labelled" in one.cues for page in kind.pages[:1] for one in page.sheet.candidates
            )
            return 0.4 * min(1, max(texts, facts, bool(kind.pages)) / 4)
        found = [self._in_list(kind.table, schema), self._on_pages(kind.pages[:SAMPLE], schema)]
        kind.unsure = [n for n in schema.names if all(its.get(n, 0) < 1 for its in found)]
        weights = dict.fromkeys(schema.names, 0.4) | dict.fromkeys(telling_fields(schema), 1)
        got = sum(
            weight * max(its.get(name, 0) for its in found) for name, weight in weights.items()
        )
        return got / sum(weights.values())

    def _in_list(self, table: Table | None, schema: Schema) -> dict[str, float]:
        if table and table.template not in self._sureness:
            self._sureness[table.template] = _sureness(with_fields(table, schema).mapping)
        return self._sureness[table.template] if table else {}

    def _on_pages(self, pages: list[Seen], schema: Schema) -> dict[str, float]:
        if pages and tuple(pages) not in self._sureness:
            site = Comparison([Page(page.sheet) for page in pages])
            self._sureness[tuple(pages)] = _sureness(match(schema, site.candidates, WEIGHTS))
        return self._sureness.get(tuple(pages), {})

    def are_listings(self, kind: Kind) -> bool:
        """Whether its pages mostly list other things, as categories do."""
        return 2 * sum(map(self._is_a_listing, sample := kind.pages[:SAMPLE])) > len(sample)

    def _is_a_listing(self, page: Seen) -> bool:
        if page not in self._listings:
            table = page.table
            leads_on = table and len(set(self._own_links(page, table))) >= _MIN_ROWS
            self._listings[page] = bool(leads_on) and not is_one_thing(
                evidence_on(page.fetched.shown, table)
            )
        return self._listings[page]


def _sureness(mapping: FieldMap | None) -> dict[str, float]:
    picks, guessed = (mapping.picks, mapping.guessed) if mapping else ({}, set())
    return {name: 0.5 if name in guessed else 1 for name, its in picks.items() if its}


def speaks_of(page: Seen, row: dict[str, object]) -> bool:
    """Whether the page has one of the row's texts in its title, or most of them anywhere."""
    texts = [
        fold(cell)[:40] for cell in row.values() if isinstance(cell, str) and "://" not in cell
    ]
    texts = [text for text in texts if text]
    is_titled = any(len(t) > 2 and t in heading for t in texts for heading in page.headings)
    return is_titled or 2 * sum(text in page.text for text in texts) >= len(texts)
