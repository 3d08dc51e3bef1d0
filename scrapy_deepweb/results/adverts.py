"""Telling the sponsored rows that a site adds to its pages of results.

They need not match the search, and the site's cap does not count them. But a badge may also mark an
ordinary result, so rows are left out only if the first page shows that they come on top: a record
is there both with and without its badge, or the badged rows give the page an unusual length. A
badge in words that we do not know must open the list, and be on its second page too.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from itertools import takewhile

from harvest_core.page.words import to_words

from ..planning import Cells
from ..sources import vocabulary

MAX_BADGE_LENGTH = 30
#: A lone page of fewer rows has whatever length the search gave it.
MIN_CHOSEN_LENGTH = 10


@dataclass
class Adverts:
    are_added: bool | None = None
    """None until a page has had rows."""
    badge: str | None = None
    """The site's own word for them."""

    def __post_init__(self) -> None:
        self._on_trial: Sequence[Cells] = ()

    def learn(
        self, rows: Sequence[Cells], name: Callable[[Cells], Hashable], *, has_more: bool
    ) -> None:
        """From the first page."""
        if has_more and not any(map(has_badge, rows)):
            self.badge = _opening_badge(rows)
        ordinary, badged = self._parted(rows)
        is_odd = bool(badged and ordinary) and not _is_usual_size(len(rows))
        if self.badge:
            self.are_added = is_odd and _is_usual_size(len(ordinary))
            self._on_trial = rows if self.are_added else ()
        else:
            is_chosen = len(ordinary) >= MIN_CHOSEN_LENGTH and _is_usual_size(len(ordinary))
            is_twice = not set(map(name, badged)).isdisjoint(map(name, ordinary))
            self.are_added = is_twice or (is_odd and (has_more or is_chosen))
        self.badge = self.badge if self.are_added else None

    def owed(self, second_page: Sequence[Cells]) -> list[Cells]:
        """The first page's badged rows, if the second shows that they are results after all."""
        first_page, self._on_trial = self._on_trial, ()
        (results, owed), (ordinary, badged) = self._parted(first_page), self._parted(second_page)
        if not owed or (badged and len(ordinary) <= len(results)):
            return []
        self.are_added, self.badge = False, None
        return owed

    def part(self, rows: Sequence[Cells]) -> tuple[Sequence[Cells], Sequence[Cells]]:
        """The results, and the adverts."""
        return self._parted(rows) if self.are_added else (rows, ())

    def _parted(self, rows: Sequence[Cells]) -> tuple[list[Cells], list[Cells]]:
        parts: tuple[list[Cells], list[Cells]] = [], []
        for row in rows:
            parts[self.badge in row.values() if self.badge else has_badge(row)].append(row)
        return parts


def has_badge(row: Cells) -> bool:
    texts = (c for c in row.values() if isinstance(c, str) and len(c) <= MAX_BADGE_LENGTH)
    return any(vocabulary.ADVERT.fullmatch(to_words(text)) for text in texts)


def _opening_badge(rows: Sequence[Cells]) -> str | None:
    """A short text that the first rows have, in a column that is empty in all the others."""
    for column, text in rows[0].items():
        if isinstance(text, str) and len(text) <= MAX_BADGE_LENGTH and to_words(text):
            cells = [row.get(column) for row in rows]
            badged = len(list(takewhile(text.__eq__, map(str, cells))))
            if 4 * badged <= len(rows) and not any(cells[badged:]):
                return text
    return None


def _is_usual_size(rows: int) -> bool:
    return rows > 0 and (rows % 5 == 0 or rows % 12 == 0)
