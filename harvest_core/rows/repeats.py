"""Giving a list's rows their ids, and telling a record that is shown again from its look-alike.

A dropped row is lost, so a row counts as shown again only on evidence:

- It has the link and the text of a row on another page of the site.
- It has no link, equals a row on another page of its list, and that list has a column of names
  and no page with equal rows.
- It is in a run at the top of the page that stood at the top or the bottom of an earlier page, as
  when records are pinned, pushed down by new ones, or piled up by "load more". There its
  counters may have changed.

Equal rows on one page are different records. All that is remembered goes through `claim`, so that
a page gets the same answers on any worker, and also when it is read a second time.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from statistics import fmean
from typing import NamedTuple, TypeAlias

from harvest_core.rows.identity import Identity
from harvest_core.rows.records import Cells

#: Gives each key its value unless it has one, and returns the values that the keys now have.
Claim: TypeAlias = Callable[[Sequence[tuple[bytes, str]]], list[str]]

#: Shorter values, such as sizes and scores, are equal by chance too often to name a record.
MIN_NAME_LENGTH = 6
_DIGITS = re.compile(r"\d+")


def digest(*parts: object) -> bytes:
    return blake2b(ascii(parts).encode(), digest_size=12).digest()


class Sighting(NamedTuple):
    id: str
    is_repeat: bool
    is_new_in_list: bool
    """A record that another list has shown still counts towards this list's total."""


class _Place(NamedTuple):
    page: str
    above: int
    below: int


@dataclass(frozen=True)
class ShownRows:
    """One page's rows. `site`, `series` and `page` name where they stand, each more narrowly."""

    rows: Sequence[Cells]
    kinds: Mapping[str, str]
    identity: Identity
    site: str
    series: str
    page: str

    def sightings(self, claim: Claim) -> list[Sighting]:
        keys = [self.identity.key(row) for row in self.rows]
        exact = [self._exact(row, key) for row, key in zip(self.rows, keys, strict=True)]
        loose = [self._loose(row, key) for row, key in zip(self.rows, keys, strict=True)]
        first = self._places(claim, exact)
        first_in_list = self._places(claim, [(self.series, mark) for mark in loose])
        is_named = all(keys) or self._has_names(claim, exact)
        run = self._run(first_in_list, loose, keys)
        if claim([(digest(self.series, exact), self.page)]) != [self.page]:
            run = len(keys)
        repeats = [
            number < run or (place.page != self.page and bool(key or is_named))
            for number, (key, place) in enumerate(zip(keys, first, strict=True))
        ]
        return [
            Sighting(name, is_repeat, not is_repeat or place.page == self.page)
            for name, is_repeat, place in zip(
                self._ids(claim, keys), repeats, first_in_list, strict=True
            )
        ]

    def _exact(self, row: Cells, key: str | None) -> bytes:
        if key:
            return digest(self.site, key, _filled(self.identity.texts(row, self.kinds)))
        return digest(self.series, _filled(row.items()))

    def _loose(self, row: Cells, key: str | None) -> bytes:
        first, *rest = _filled(self.identity.texts(row, self.kinds)) or [""]
        return digest(key, first, _DIGITS.sub("", str(rest)) if key else rest)

    def _places(self, claim: Claim, marks: Sequence[Hashable]) -> list[_Place]:
        """Where each was first shown."""
        claims = [
            (digest(mark, count), f"{self.page} {number} {len(marks) - 1 - number}")
            for number, (mark, count) in enumerate(zip(marks, _counts(marks), strict=True))
        ]
        places = map(str.split, claim(claims))
        return [_Place(page, int(above), int(below)) for page, above, below in places]

    def _has_names(self, claim: Claim, exact: Sequence[bytes]) -> bool:
        flag = digest(self.series, "look-alikes"), "yes" if len(set(exact)) < len(exact) else ""
        if claim([flag]) != [""]:
            return False
        texts = [dict(self.identity.texts(row, self.kinds)) for row in self.rows]
        columns = ([str(row.get(column) or "") for row in texts] for column in texts[0])
        return any(
            len(set(values)) == len(values) and fmean(map(len, values)) >= MIN_NAME_LENGTH
            for values in columns
        )

    def _run(
        self, places: Sequence[_Place], marks: Sequence[bytes], keys: Sequence[str | None]
    ) -> int:
        """How many rows at the top were at the top or the bottom of an earlier page."""
        top = 0
        for place in places:
            is_pinned = place.above == top
            is_pushed = (place.page, place.below) == (places[0].page, places[0].below - top)
            if place.page == self.page or not (is_pinned or is_pushed):
                break
            top += 1
        while top and places[top - 1].above != top - 1 and places[top - 1].below:
            top -= 1
        if all(keys) and len(set(keys)) == len(keys):
            return top if top < len(keys) else 0  # the same things with other figures, perhaps
        return top if len(set(marks[:top])) > 1 else 0

    def _ids(self, claim: Claim, keys: Sequence[str | None]) -> list[str]:
        contents = [self.identity.digest(row, self.kinds) for row in self.rows]
        names = [key or content for key, content in zip(keys, contents, strict=True)]
        names = [f"{n}~{c}" if c > 1 else n for n, c in zip(names, _counts(names), strict=True)]
        owners = claim([(digest("id", name), self.page) for name in names])
        return [
            name if owner == self.page else f"{name}~{digest(content, self.page).hex()[:12]}"
            for name, content, owner in zip(names, contents, owners, strict=True)
        ]


def _filled(cells: Iterable[tuple[str, object]]) -> list[object]:
    """Without blanks and names, which a later page may add or change."""
    return [value for _, value in cells if value not in (None, "", [])]


def _counts(values: Iterable[Hashable]) -> list[int]:
    """For each value, how many times it has come so far."""
    seen: Counter[Hashable] = Counter()
    counts = []
    for value in values:
        seen[value] += 1
        counts.append(seen[value])
    return counts
