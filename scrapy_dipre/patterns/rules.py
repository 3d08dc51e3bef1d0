"""A rule: a pattern that passed its tests, with where it holds and how far it is trusted."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from typing import Any

from harvest_core.errors import HarvestError
from harvest_core.page.folding import fold
from harvest_core.page.urls import route_of
from harvest_core.plain import Form, Serialiser, T
from scrapy_depta.tables import Template

from .anchors import AnchorPattern
from .data_patterns import DataItemPattern, DataListPattern
from .gaps import PARTS, gaps_in
from .line_breaks import Flow, flowed
from .page import Page
from .patterns import Pattern, Reading
from .sections import Section, under_other_captions
from .seeds import Relation
from .sequences import SequencePattern
from .shapes import fit
from .summaries import summaries
from .table_patterns import ColumnPattern

MIN_FIT = 0.6
"""The fit that a value needs where nothing else speaks for it; specificity lowers the bar."""
LEAST_FIT = 0.05
MIN_FITTING_SHARE = 0.6
"""A page on which fewer of a pattern's matches fit holds a list of something else."""
INCOMPLETE_WEIGHT = 0.8

_KINDS: dict[str, type[Pattern]] = {
    AnchorPattern.kind: AnchorPattern,
    ColumnPattern.kind: ColumnPattern,
    DataItemPattern.kind: DataItemPattern,
    DataListPattern.kind: DataListPattern,
    SequencePattern.kind: SequencePattern,
}


class PatternError(HarvestError):
    """Saved patterns that cannot be used. The message names the place and the cause."""


_TEMPLATE = Form(Any, Template.to_dict, Template.from_dict)
SAVED = Serialiser(PatternError, {Template: _TEMPLATE})


@dataclass(frozen=True, slots=True)
class Sighting:
    reading: Reading
    confidence: float
    rule: Rule


@dataclass(frozen=True)
class Outcome:
    """Of reading a page."""

    sightings: list[Sighting] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)
    """The entries that a rule left unread, among those that it read."""
    apart: dict[Rule, str] = field(default_factory=dict)
    """The rules by which the page lists other things, with what says so."""

    @property
    def is_exhaustive(self) -> bool:
        """A page about one item has nothing more to give once all of that item is read."""
        return any(x.rule.pattern.one_per_page and x.reading.whole for x in self.sightings)


@dataclass(frozen=True, eq=False)
class Rule:
    pattern: Pattern
    site: str
    url_prefix: str
    examples: tuple[tuple[str, ...], ...]
    support: int
    confidence: float
    """With none, it gives no item, and only tells which entries the other rules miss."""
    former_prices: bool = False
    """Whether it reads pages with their struck-out prices, since the seeds ask for those."""
    flows: tuple[Flow, ...] = ()
    section: Section | None = None
    captions: tuple[tuple[int, str], ...] = ()
    """The headers over the seeds' values, each after its field's number."""

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(json.dumps(self.to_dict()).encode()).hexdigest()

    def covers(self, page: Page) -> bool:
        return route_of(page.url).startswith(self.url_prefix)

    def fitting(self, readings: Iterable[Reading]) -> dict[Reading, float]:
        """Those of one page's readings that look like the examples, and how much."""
        fits = {r: fit(r.values, self.examples) for r in readings}
        bar = max(MIN_FIT * (1 - self.pattern.specificity), LEAST_FIT)
        kept = {reading: value for reading, value in fits.items() if value >= bar}
        fitting, whole = (sum(reading.whole for reading in some) for some in (kept, fits))
        return kept if fitting >= MIN_FITTING_SHARE * whole else {}

    def read(self, page: Page) -> Outcome:
        if not self.covers(page):
            return Outcome()
        if not isinstance(self.pattern, DataListPattern):
            page = flowed(page if self.former_prices else page.current, self.flows)
        readings = list(self.pattern.read(page))
        if self.section and (query := self.section.apart_from(page, readings, self.examples)):
            return Outcome(apart={self: query} if readings else {})
        others = under_other_captions(readings, self.captions, self.examples)
        readings = [reading for reading in readings if reading not in others]
        sums = set() if self.pattern.one_per_page else summaries(readings)
        fits = self.fitting(reading for reading in readings if reading not in sums)
        if not self.confidence:
            return Outcome(gaps=[PARTS.join(filter(None, x.values)) for x in fits])
        sightings = []
        for reading, value in fits.items():
            weight = (0.7 + 0.3 * value) * (1 if reading.whole else INCOMPLETE_WEIGHT)
            sightings.append(Sighting(reading, self.confidence * weight, self))
        known = [x for x in readings if x in fits or x in sums]
        apart = {self: min(others.values())} if others else {}
        gaps = gaps_in(page, known) if fits else []
        if fits and isinstance(self.pattern, DataListPattern):
            unfit = (x for x in readings if x not in fits and x not in sums)
            gaps = [PARTS.join(filter(None, x.values)) for x in unfit]
        return Outcome(sightings, gaps, apart)

    def reads_whole(self, page: Page) -> bool:
        return any(sighting.reading.whole for sighting in self.read(page).sightings)

    def to_dict(self) -> dict[str, Any]:
        return {
            "site": self.site,
            "url_prefix": self.url_prefix,
            "kind": self.pattern.kind,
            "support": self.support,
            "confidence": self.confidence,
            "examples": SAVED.dump(self.examples),
            "pattern": SAVED.dump(self.pattern),
            **({"former_prices": True} if self.former_prices else {}),
            **({"flows": SAVED.dump(self.flows)} if self.flows else {}),
            **({"section": SAVED.dump(self.section)} if self.section else {}),
            **({"captions": SAVED.dump(self.captions)} if self.captions else {}),
        }

    @classmethod
    def from_dict(cls, data: object, where: str = "rule") -> Rule:
        """Raises `PatternError` for data that cannot be applied."""
        if not isinstance(data, dict):
            raise PatternError(f"{where} must be an object")

        def part(name: str, kind: type[T]) -> T:
            if name not in data:
                raise PatternError(f"{where} lacks {name!r}")
            return SAVED.load(kind, data[name], f"{where}.{name}")

        if (kind := part("kind", str)) not in _KINDS:
            raise PatternError(f"{where}.kind is {kind!r}, not one of {', '.join(_KINDS)}")
        pattern = part("pattern", _KINDS[kind])
        try:
            pattern.check()
        except ValueError as error:
            raise PatternError(f"{where}.pattern: {error}") from error
        examples = part("examples", tuple[tuple[str, ...], ...])
        if {len(example) for example in examples} != {pattern.width}:
            raise PatternError(f"{where} needs examples, each of {pattern.width} values")
        if not 0 <= (confidence := part("confidence", float)) <= 1:
            raise PatternError(f"{where}.confidence must be from 0 to 1")
        site, prefix = part("site", str), part("url_prefix", str)
        former_prices = "former_prices" in data and part("former_prices", bool)
        flows = part("flows", tuple[Flow, ...]) if "flows" in data else ()
        section = part("section", Section) if "section" in data else None
        captions = part("captions", tuple[tuple[int, str], ...]) if "captions" in data else ()
        bounds = former_prices, flows, section, captions
        return cls(pattern, site, prefix, examples, part("support", int), confidence, *bounds)


def read_page(rules: Iterable[Rule], page: Page, relation: Relation) -> Outcome:
    """What a site's rules find on a page.

    A page about one item gives that item alone: the lists on it are adverts for others. Where
    two rules read one entry of a list, a whole reading has it, then the earlier rule. An item
    needs its name, and a table's header is no item.
    """
    naming = relation.naming_field
    by_rule = []
    gaps: dict[str, None] = {}
    apart: dict[Rule, str] = {}
    for rule in sorted(rules, key=lambda rule: not rule.pattern.one_per_page):
        outcome = rule.read(page)
        found = [sighting for sighting in outcome.sightings if sighting.reading.key[naming]]
        if found and rule.pattern.one_per_page and found[0].reading.whole:
            return Outcome(found)
        by_rule.append(found)
        gaps |= dict.fromkeys(outcome.gaps)
        apart |= outcome.apart
    for found in by_rule:
        if found and found[0].rule.pattern.one_per_page:
            return Outcome(found)
    sightings: list[Sighting] = []
    for whole, own in product((True, False), by_rule):
        if not (found := [sighting for sighting in own if sighting.reading.whole == whole]):
            continue
        taken = {value for sighting in sightings for value in sighting.reading.key}
        lines = {line for sighting in sightings for line in sighting.reading.lines}
        sightings += [
            sighting
            for sighting in found
            if sighting.reading.key[naming] not in taken
            and lines.isdisjoint(sighting.reading.lines)
        ]
    header = tuple(map(fold, relation.fields))
    places = [n for n, sighting in enumerate(sightings) if sighting.reading.key == header]
    if places and (not places[0] or sightings[places[0]].reading.values != relation.fields):
        # It may be an item all the same, if the seeds have no header. The verdict weighs that.
        gaps[PARTS.join(relation.fields)] = None
        sightings = [sighting for sighting in sightings if sighting.reading.key != header]
    return Outcome(sightings, list(gaps), {} if sightings else apart)
