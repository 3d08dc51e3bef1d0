"""A field's further sources, for the pages where its first one is missing or is not the best."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from scrapy_depta.fields.candidates import Candidate
from scrapy_depta.fields.features import Context
from scrapy_depta.fields.mapping import Pick
from scrapy_depta.fields.matching import Scored, ranked, score
from scrapy_depta.fields.parts import trimmed
from scrapy_depta.fields.schema import Schema, Wanted
from scrapy_depta.fields.shapes import is_same_value
from scrapy_depta.items.aliases import MOST, Page, as_compared
from scrapy_depta.items.comparing import Comparison
from scrapy_depta.items.weights import WEIGHTS

MAX_PICKS = 8
_LEAD = 1.5  # by so much a source of some pages must beat the usual one there
_WELL_NAMED = 0.8

Picks = dict[str, list[Pick]]


def found_on(page: Page, picks: Sequence[Pick]) -> tuple[Pick, Any] | None:
    """The first pick that has a value, and the value."""
    values = ((pick, trimmed(page.value(pick.source), pick.trim)) for pick in picks)
    return next(((pick, value) for pick, value in values if value not in (None, "", [])), None)


class Fallbacks:
    """It adds to `picks`."""

    def __init__(self, schema: Schema, site: Comparison, picks: Picks) -> None:
        self._schema, self._site, self._picks = schema, site, picks

    def add(
        self, candidates: Sequence[Candidate], least: Mapping[str, float], leading: Collection[str]
    ) -> None:
        """`least` has the fields to add to, each with the score that a source needs.

        The `leading` fields keep their picks in front.
        """
        context = Context(self._schema, candidates)
        options = [
            (_where_present(one), wanted, one)
            for wanted in self._schema.fields
            if wanted.name in least
            for one in ranked(wanted, context, WEIGHTS)
        ]
        options = [option for option in options if option[0] > least[option[1].name]]
        for _, wanted, one in sorted(options, key=lambda option: -option[0]):
            picks = self._picks[wanted.name]
            held = self._held(picks)
            gained = one.candidate.filled - held.keys()
            if len(picks) >= MAX_PICKS or self._is_taken(
                wanted, one, gained or one.candidate.filled
            ):
                continue
            shared = one.candidate.filled & held.keys()
            differing = [
                n for n in shared if not is_same_value(held[n][1], one.candidate.values[n])
            ]
            if len(differing) <= (1 - MOST) * len(shared):
                picks += [one.pick] if gained else []
            elif wanted.name not in leading and self._is_better(wanted, one, held):
                picks.insert(0, one.pick)
            elif _stands_in(one, len(gained), len(held)):
                picks.append(one.pick)

    def _held(self, picks: Sequence[Pick]) -> dict[int, tuple[Pick, Any]]:
        found = enumerate(found_on(page, picks) for page in self._site.pages)
        return {row: its for row, its in found if its}

    def _is_taken(self, wanted: Wanted, one: Scored, rows: Collection[int]) -> bool:
        values = {row: as_compared(one.candidate.values[row]) for row in rows}
        others = (self._held(its) for name, its in self._picks.items() if name != wanted.name)
        return any(one.pick in its for its in self._picks.values()) or any(
            all(row in held and as_compared(held[row][1]) == text for row, text in values.items())
            for held in others
        )

    def _is_better(self, wanted: Wanted, one: Scored, held: Mapping[int, tuple[Pick, Any]]) -> bool:
        """Whether it beats, on its own few pages, what gives the field there."""
        rows = sorted(one.candidate.filled & held.keys())
        if len(rows) == len(held) > 1:
            return False
        picks = {held[row][0] for row in rows}
        sources = dict.fromkeys([one.pick.source, *sorted(pick.source for pick in picks)])
        context = Context(self._schema, [self._site.joined(source, rows) for source in sources])
        scores = {its.pick: _where_present(its) for its in ranked(wanted, context, WEIGHTS)}
        return scores.get(one.pick, 0.0) > max(scores.get(pick, 0.0) for pick in picks) + _LEAD


def _stands_in(one: Scored, gained: int, held: int) -> bool:
    """What differs from a field where the pages have both is another thing, as a rule."""
    is_named = one.features.get("named", 0.0) >= _WELL_NAMED and "varies" in one.features
    return gained > held or (gained > 0 and is_named)


def _where_present(one: Scored) -> float:
    fills = {name: 1.0 for name in one.features if name.endswith("fill")}
    return score(
        one.features | fills | {n: 0.0 for n in one.features if n.endswith("rare")}, WEIGHTS
    )
