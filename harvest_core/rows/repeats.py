"""Giving a list's rows their ids, and telling a record that is shown again from its look-alike.

A dropped row is lost, so a row counts as shown again only on evidence:

- It has the link and the text of a row on another page of the site.
- It differs from a row on another page of its list only in counters, such as a rank or an age, and
  its link or its name tells records apart: no page of the list has had one twice.
- It is in a run at the top of the page that stood at the top or the bottom of an earlier page, as
  when records are pinned, pushed down by new ones, or piled up by "load more".

Equal rows on one page are different records. All that is remembered goes through `claim`, so that
a page gets the same answers on any worker, and also when it is read a second time.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from hashlib import blake2b
from statistics import fmean
from typing import NamedTuple, TypeAlias

from harvest_core.page.kinds import DATE, MEASURE, NUMBER, WORDS, kind_of
from harvest_core.rows.identity import Identity
from harvest_core.rows.records import Cells

#: Gives each key its value unless it has one, and returns the values that the keys now have.
Claim: TypeAlias = Callable[[Sequence[tuple[bytes, str]]], list[str]]

#: Shorter values, such as sizes and scores, are equal by chance too often to name a record.
MIN_NAME_LENGTH = 6
_AGE = re.compile(r"\bago\b|\b(?:vor|il y a|hace) |[前전]$")
_COUNTER = re.compile(r"\W?\d[\d,. ]*[kKM]?\W?(?: ?[^\W\d]{4,})?")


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

    @cached_property
    def _keys(self) -> list[str | None]:
        return [self.identity.key(row) for row in self.rows]

    @cached_property
    def marks(self) -> list[bytes]:
        """For each row, what stays the same while a list is read."""
        parts = [re.split("[?&]", key) if key else [] for key in self._keys]
        # What all of a page's links have tells of the page, and may be otherwise on the next.
        common = set(parts[0][1:]).intersection(*parts) if len(parts) > 1 else set()
        links = ([part for part in own if part not in common] for own in parts)
        return list(map(self._mark, self.rows, links))

    def sightings(self, claim: Claim) -> list[Sighting]:
        keys, marks = self._keys, self.marks
        in_list = self._places(claim, [(self.series, mark) for mark in marks])
        is_named, run = self._tells_apart(claim), self._run(in_list, marks)
        if claim([(digest(self.series, marks), self.page)]) != [self.page]:
            run = len(keys)
        linked = {n: self._exact(self.rows[n], key) for n, key in enumerate(keys) if key}
        on_site = dict(zip(linked, self._places(claim, list(linked.values())), strict=True))
        sightings = []
        for number, (name, place) in enumerate(zip(self._ids(claim), in_list, strict=True)):
            is_old = place.page != self.page
            is_repeat = number < run or (is_old and is_named)
            is_repeat |= number in on_site and on_site[number].page != self.page
            sightings.append(Sighting(name, is_repeat, not (is_repeat and is_old)))
        return sightings

    def _exact(self, row: Cells, key: str) -> bytes:
        images = [row[column] for column in row if self.kinds.get(column) == "image"]
        return digest(self.site, key, _filled(self.identity.texts(row, self.kinds)), images)

    def _mark(self, row: Cells, link: list[str]) -> bytes:
        if not link:
            return digest(_filled(c for c in row.items() if c[0] not in self.identity.counters))
        title, *rest = _filled(self.identity.texts(row, self.kinds)) or [""]
        return digest(link, title, [value for value in rest if not is_a_counter(str(value))])

    def _places(self, claim: Claim, marks: Sequence[Hashable]) -> list[_Place]:
        """Where each was first shown."""
        claims = [
            (digest(mark, count), f"{self.page} {number} {len(marks) - 1 - number}")
            for number, (mark, count) in enumerate(zip(marks, _counts(marks), strict=True))
        ]
        places = map(str.split, claim(claims))
        return [_Place(page, int(above), int(below)) for page, above, below in places]

    def _tells_apart(self, claim: Claim) -> bool:
        names = [key or mark for key, mark in zip(self._keys, self.marks, strict=True)]
        flag = digest(self.series, "look-alikes"), "yes" if len(set(names)) < len(names) else ""
        if claim([flag]) != [""]:
            return False
        if all(self._keys):
            return True
        texts = [dict(self.identity.texts(row, self.kinds)) for row in self.rows]
        columns = ([str(row.get(column) or "") for row in texts] for column in texts[0])
        lengths = (fmean(map(len, values)) for values in columns if len(set(values)) == len(values))
        return sum(lengths) >= MIN_NAME_LENGTH

    def _run(self, places: Sequence[_Place], marks: Sequence[bytes]) -> int:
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
        return top if len(set(marks[:top])) > 1 else 0

    def _ids(self, claim: Claim) -> list[str]:
        contents = [self.identity.digest(row, self.kinds) for row in self.rows]
        names = [key or content for key, content in zip(self._keys, contents, strict=True)]
        names = [f"{n}~{c}" if c > 1 else n for n, c in zip(names, _counts(names), strict=True)]
        owners = claim([(digest("id", name), self.page) for name in names])
        return [
            name if owner == self.page else f"{name}~{digest(content, self.page).hex()[:12]}"
            for name, content, owner in zip(names, contents, owners, strict=True)
        ]


def is_a_counter(text: str) -> bool:
    """Like "12 views" or "an hour ago", and unlike a price, a date or a size."""
    is_count = kind_of(text) in (NUMBER, WORDS, MEASURE) and _COUNTER.fullmatch(text)
    return bool(is_count) or is_an_age(text)


def is_an_age(text: str) -> bool:
    return bool(_AGE.search(text)) and kind_of(text) == DATE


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
