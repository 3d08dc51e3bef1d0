"""What reading a page gave, as data from which another learner can take the page in unread."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from harvest_core.rows.repeats import digest

from .page import Page
from .patterns import Reading
from .rules import Outcome, Rule, Sighting
from .wording import Folded, Wording


@dataclass(frozen=True)
class Basis:
    """All that a page's reading depends on, beside the page and the fields."""

    rules: Sequence[Rule]
    naming_field: int

    def digest(self) -> str:
        return digest(self.naming_field, [rule.digest for rule in self.rules]).hex()


@dataclass(frozen=True)
class Scan:
    basis: Basis
    outcome: Outcome
    source: Page | Wording | None
    """The page, where it was read. Elsewhere its words, if seeds are to be sought in them."""

    def to_dict(self, *, with_words: bool) -> dict[str, Any]:
        number, outcome = self.basis.rules.index, self.outcome
        data: dict[str, Any] = {
            "basis": self.basis.digest(),
            "items": [(x.reading.cells, x.confidence, number(x.rule)) for x in outcome.sightings],
            "gaps": outcome.gaps,
            "apart": [(number(rule), sign) for rule, sign in outcome.apart.items()],
        }
        if with_words and not outcome.is_exhaustive:
            headline, *texts = self.wording
            data["words"] = [headline, *([x.text, *map(list, x[1:])] for x in texts)]
        return data

    @classmethod
    def from_dict(cls, data: dict[str, Any], basis: Basis) -> Scan | None:
        """None if the page was read on another basis."""
        if data["basis"] != basis.digest():
            return None
        sightings = [
            Sighting(Reading(tuple(map(tuple, cells))), confidence, basis.rules[number])
            for cells, confidence, number in data["items"]
        ]
        apart = {basis.rules[number]: sign for number, sign in data["apart"]}
        wording = None
        if "words" in data:
            headline, shown, in_data = data["words"]
            wording = Wording(headline, Folded(*shown), Folded(*in_data))
        return cls(basis, Outcome(sightings, data["gaps"], apart), wording)

    @property
    def wording(self) -> Wording:
        assert self.source
        return self.source.wording if isinstance(self.source, Page) else self.source
