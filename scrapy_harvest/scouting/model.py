"""Telling whether a page that the scout has opened is of the same kind as some others."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from itertools import combinations

from scrapy_depta.fields.mapping import Pick
from scrapy_depta.fields.schema import Schema
from scrapy_depta.items.site.aliases import Page
from scrapy_depta.items.site.fallbacks import found_on
from scrapy_depta.items.site.reading import SiteItems, telling_fields
from scrapy_harvest.scouting.example import Example
from scrapy_harvest.scouting.kinds import ALIKE, SAMPLE
from scrapy_harvest.scouting.seen import Seen
from scrapy_harvest.site.likeness import likeness

#: A page that has all the usual fields may be this much less alike.
_FOR_FIELDS = 0.2
#: At another kind of address, it must be as alike as the pages are among themselves, less the
#: first, and at least the second.
_SLACK, _FOREIGN = 0.05, 0.75


class Model:
    """`others` are pages of other kinds, such as the start page and a list. The first of `pages`
    is the example's, if that has been found.
    """

    def __init__(
        self, pages: Sequence[Seen], others: Sequence[Seen], schema: Schema | None, example: Example
    ) -> None:
        self.pages, self._schema, self._example = pages, schema, example
        self._others = [one for one in others if one not in pages]
        self._frame = frozenset[str]().union(*(one.traits for one in self._others))
        self._verdicts: dict[tuple[Seen, bool], bool] = {}

    def has(self, page: Seen, *, is_akin: bool = True) -> bool:
        """`is_akin`: its address is like theirs."""
        if (page, is_akin) not in self._verdicts:
            self._verdicts[page, is_akin] = page in self.pages or self._has(page, is_akin)
        return self._verdicts[page, is_akin]

    def _has(self, page: Seen, is_akin: bool) -> bool:
        alike = max(self._likeness(page, one) for one in self.pages)
        least = ALIKE if is_akin else max(_FOREIGN, self._among - _SLACK)
        if alike < least - _FOR_FIELDS or any(
            self._likeness(page, x) > alike for x in self._others
        ):
            return False
        if not (usual := self._usual):
            return alike >= least
        read = Page(page.sheet)
        share = sum(bool(found_on(read, picks)) for picks in usual) / len(usual)
        return share >= 0.5 and alike >= least - _FOR_FIELDS * (is_akin and share == 1)

    def _likeness(self, one: Seen, other: Seen) -> float:
        return likeness(one.traits, other.traits, self._frame)

    @cached_property
    def _among(self) -> float:
        pairs = combinations(self.pages[: 2 * SAMPLE], 2)
        return min((self._likeness(*pair) for pair in pairs), default=0.85)

    @cached_property
    def _usual(self) -> list[tuple[Pick, ...]]:
        """Where the fields stand that all the pages have, and not just any page."""
        if self._schema is None:
            return []
        items, sheets = SiteItems(self._schema), [one.sheet for one in self.pages[: 2 * SAMPLE]]
        is_examples = self.pages[0] is self._example.page
        items.study(sheets, [self._example.values] if is_examples else ())
        picks = items.mapping.picks if items.mapping else {}
        telling = (picks[name][:1] for name in telling_fields(self._schema) if picks.get(name))
        return [its for its in telling if all(found_on(Page(sheet), its) for sheet in sheets)]
