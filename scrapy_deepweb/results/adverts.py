"""Leaving out the sponsored rows that a site adds to its pages of results.

They need not match the search, and the site's total and cap do not count them. But a badge may also
mark an ordinary result, so rows are left out only if the first page shows that they come on top: a
record is there both with and without its badge, or the other rows alone make a usual page size.
"""

from __future__ import annotations

from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass, field

from harvest_core.page.words import to_words

from ..planning import Cells
from ..sources import vocabulary

MAX_REMEMBERED = 100
MAX_BADGE_LENGTH = 30


@dataclass
class Adverts:
    are_added: bool | None = None
    """None until a page has had rows."""
    keys: list[str] = field(default_factory=list)
    """Of the first that were left out."""

    def leave_out(
        self, rows: Sequence[Cells], key: Callable[[Cells], str], *, is_full: bool
    ) -> Sequence[Cells]:
        if self.are_added is False:
            return rows
        ordinary = [row for row in rows if not has_badge(row)]
        badged = [key(row) for row in rows if has_badge(row)]
        if self.are_added is None:
            fills_page = _is_usual_size(len(ordinary)) and not _is_usual_size(len(rows))
            self.are_added = (is_full and fills_page) or not set(badged).isdisjoint(
                map(key, ordinary)
            )
        if not self.are_added:
            return rows
        self.keys = list(dict.fromkeys([*self.keys, *badged]))[:MAX_REMEMBERED]
        return ordinary

    def were_all_found(self, found: Container[str]) -> bool:
        """Whether those left out also came as ordinary results."""
        return all(key in found for key in self.keys)


def has_badge(row: Cells) -> bool:
    texts = (c for c in row.values() if isinstance(c, str) and len(c) <= MAX_BADGE_LENGTH)
    return any(vocabulary.ADVERT.fullmatch(to_words(text)) for text in texts)


def _is_usual_size(rows: int) -> bool:
    return rows > 0 and (rows % 5 == 0 or rows % 12 == 0)
