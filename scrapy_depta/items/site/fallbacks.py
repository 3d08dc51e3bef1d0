"""A field's further sources, for the pages where its first one is missing or is not the best."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from harvest_core.page.folding import fold
from scrapy_depta.fields.candidates import Candidate
from scrapy_depta.fields.features import Context, Features, features, is_possible
from scrapy_depta.fields.mapping import Pick
from scrapy_depta.fields.matching import Scored, ranked, score
from scrapy_depta.fields.parts import trimmed
from scrapy_depta.fields.schema import Schema, Wanted
from scrapy_depta.fields.values.shapes import is_same_value
from scrapy_depta.items.site.aliases import MOST, Page, as_compared
from scrapy_depta.items.site.columns import MIN_PAGES
from scrapy_depta.items.site.comparing import Comparison
from scrapy_depta.items.weights import WEIGHTS

_LEAD = 1.5  # by so much a source of some pages must beat the usual one there
_WELL_NAMED = 0.8

Picks = dict[str, list[Pick]]

#: Pages put a text where they have no value.
_BLANKS: tuple[object, ...] = (None, "", [], "N/A", "Does not apply", "Does Not Apply")


def found_on(page: Page, picks: Sequence[Pick]) -> tuple[Pick, Any] | None:
    """The first pick that has a value, and the value."""
    values = ((pick, trimmed(page.value(pick.source), pick.trim)) for pick in picks)
    return next(((pick, value) for pick, value in values if value not in _BLANKS), None)


def without_brackets(site: Comparison, picks: list[Pick]) -> list[Pick]:
    """What nearly all titles end in is the site's note of a year or a format: "(Hardcover)"."""
    if len(site.pages) < MIN_PAGES or not picks or picks[0].trim:
        return picks
    count = sum(str(page.value(picks[0].source)).endswith((")", "]")) for page in site.pages)
    is_noted = count >= MOST * len(site.pages)
    return [picks[0]._replace(trim="before brackets"), *picks[1:]] if is_noted else picks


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
            (_where_present(one.features), wanted, one)
            for wanted in self._schema.fields
            if wanted.name in least
            for one in ranked(wanted, context, WEIGHTS)
        ]
        options = [option for option in options if option[0] > least[option[1].name]]
        for _, wanted, one in sorted(options, key=lambda option: -option[0]):
            self._try(wanted, one, least[wanted.name], may_lead=wanted.name not in leading)

    def _try(self, wanted: Wanted, one: Scored, least: float, *, may_lead: bool) -> None:
        picks, values, filled = self._picks[wanted.name], one.candidate.values, one.candidate.filled
        held = self._held(picks)
        gained, shared = sorted(filled - held.keys()), filled & held.keys()
        if self._is_taken(wanted, one, gained or filled) or _is_a_label(wanted, picks, one):
            return
        differing = sum(not is_same_value(held[row][1], values[row]) for row in shared)
        agrees = differing <= (1 - MOST) * len(shared)
        if not agrees and may_lead and self._is_better(wanted, one, held):
            picks.insert(0, one.pick)
        # It is judged on the pages where it would be used.
        elif (
            gained
            and (agrees or _stands_in(one, len(gained), len(held)))
            and (not shared or self._score(wanted, one.pick, gained) > least)
        ):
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
        usual = max(self._score(wanted, pick, rows) for pick in {held[row][0] for row in rows})
        return self._score(wanted, one.pick, rows) > max(usual, 0.0) + _LEAD

    def _score(self, wanted: Wanted, pick: Pick, rows: Sequence[int]) -> float:
        whole = self._site.joined(pick.source, rows)
        context = Context(self._schema, [whole])
        parts = context.parts_of(whole) if pick.trim else []
        one = next((part for part in parts if part.trim == pick.trim), whole)
        is_one = is_possible(wanted, one, context)
        return _where_present(features(wanted, one, context)) if is_one else 0.0


def _is_a_label(wanted: Wanted, picks: Sequence[Pick], one: Scored) -> bool:
    """Beside a blank value, a field's label looks like any text."""
    labels = {fold(wanted.name), *(fold(pick.source.partition(" ")[2]) for pick in picks)}
    return all(as_compared(value) in labels for value in one.candidate.sample)


def _stands_in(one: Scored, gained: int, held: int) -> bool:
    """What differs from a field where the pages have both is another thing, as a rule."""
    is_named = one.features.get("named", 0.0) >= _WELL_NAMED and "varies" in one.features
    return gained > held or is_named


def _where_present(found: Features) -> float:
    """The score on the pages that have it, however few they are."""
    fills = {name: 1.0 for name in found if name.endswith("fill")}
    return score({n: v for n, v in found.items() if not n.endswith("rare")} | fills, WEIGHTS)
