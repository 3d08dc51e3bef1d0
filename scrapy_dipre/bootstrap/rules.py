"""A rule: a pattern that passed its tests, with where it holds and how far it is trusted."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from .anchors import AnchorPattern
from .columns import ColumnPattern
from .page import Page, route_of
from .patterns import Pattern, Reading
from .seeds import Relation
from .sequences import SequencePattern
from .shapes import fit
from .text import fold

MIN_FIT = 0.6
"""The fit that a value needs where nothing else speaks for it; specificity lowers the bar."""
LEAST_FIT = 0.05
MIN_FITTING_SHARE = 0.6
"""A page on which fewer of a pattern's matches fit holds a list of something else."""

_KINDS: dict[str, Callable[[dict[str, Any]], Pattern]] = {
    AnchorPattern.kind: AnchorPattern.from_dict,
    ColumnPattern.kind: ColumnPattern.from_dict,
    SequencePattern.kind: SequencePattern.from_dict,
}


@dataclass(frozen=True)
class Sighting:
    reading: Reading
    confidence: float
    rule: Rule


@dataclass(frozen=True, eq=False)
class Rule:
    pattern: Pattern
    site: str
    url_prefix: str
    examples: tuple[tuple[str, ...], ...]
    support: int
    confidence: float

    def covers(self, page: Page) -> bool:
        return route_of(page.url).startswith(self.url_prefix)

    def fitting(self, readings: Iterable[Reading]) -> dict[Reading, float]:
        """Those of one page's readings that look like the examples, and how much."""
        fits = {reading: fit(reading.values, self.examples) for reading in readings}
        bar = max(MIN_FIT * (1 - self.pattern.specificity), LEAST_FIT)
        kept = {reading: value for reading, value in fits.items() if value >= bar}
        return kept if len(kept) >= MIN_FITTING_SHARE * len(fits) else {}

    def read(self, page: Page) -> Iterator[Sighting]:
        if self.covers(page):
            for reading, value in self.fitting(self.pattern.read(page)).items():
                yield Sighting(reading, self.confidence * (0.7 + 0.3 * value), self)

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"kind": self.pattern.kind, "pattern": self.pattern.to_dict()}

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Rule:
        pattern = _KINDS[data["kind"]](data["pattern"])
        examples = tuple(map(tuple, data["examples"]))
        return cls(
            pattern, data["site"], data["url_prefix"], examples, data["support"], data["confidence"]
        )


def read_page(rules: Iterable[Rule], page: Page, relation: Relation) -> list[Sighting]:
    """What a site's rules find on a page.

    A page about one item gives that item alone: the lists on it are adverts for others. Where
    two rules read one entry of a list, the earlier rule has it. A table's header is no item.
    """
    sightings: list[Sighting] = []
    for rule in sorted(rules, key=lambda rule: not rule.pattern.one_per_page):
        taken = {value for sighting in sightings for value in sighting.reading.key}
        lines = {sighting.reading.line for sighting in sightings} - {None}
        sightings += [
            sighting
            for sighting in rule.read(page)
            if sighting.reading.key[relation.naming_field] not in taken
            and sighting.reading.line not in lines
        ]
        if sightings and rule.pattern.one_per_page:
            break
    header = tuple(map(fold, relation.fields))
    return [sighting for sighting in sightings if sighting.reading.key != header]
