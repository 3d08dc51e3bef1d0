"""The tree for the next visit: this one's splits, tidied now that every part's size is known.

Only splits that this visit used are kept. A query that fits again loses its split, and pieces of a
range or groups of options are merged as far as they fit. So the tree grows only with the table.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from math import ceil

from harvest_core.rows.coverage import Verdict

from .evidence import Evidence
from .fields import Choice, Filter, Query, Range, Span, Term, Text
from .lengths import SHORTEST_CUT
from .memory import Branch, Part, Place, Tree
from .ranges import in_order
from .records import RecordSet
from .splitting import FILL, Split, pack_options

#: Of the price of a visit that plans from nothing. A tree that costs more is planned anew.
MAX_PRICE = 1.1


def next_tree(evidence: Evidence, pages: int, verdict: Verdict) -> Tree:
    """An empty one if the last visit's has proved dear, or may be to blame for a doubt."""
    earlier, price = evidence.earlier, pages / max(len(evidence.records), 1)
    if earlier.branches and (price > MAX_PRICE * earlier.price or verdict is Verdict.UNKNOWN):
        return Tree()
    if evidence.listings.look_alikes.were_seen:  # with fewer pages, they may pass for repeats
        return Tree()
    tidier = _Tidier(evidence)
    branches = tuple(branch for top in tidier.tops() for branch in tidier.branches(top, ()))
    return Tree(
        evidence.outline(),
        len(evidence.base.numbers) if evidence.base else 0,
        tidier.room,
        earlier.price if earlier.branches else price,
        branches,
        tidier.wide(),
    )


class _Tidier:
    def __init__(self, evidence: Evidence) -> None:
        self._records, self._counts = evidence.records, evidence.counts
        self._listings = {listing.query: listing for listing in evidence.listings}
        self._page_size, self._keyed = evidence.listings.page_size, evidence.listings.keyed
        self._chosen = evidence.trace.chosen
        # A sweep wastes no page, and where it goes on depends on the day's records.
        self._splits = {
            (query, spent): split
            for (query, spent), split in self._chosen.items()
            if not (split.sweep or split.field.name in spent)
        }
        self._sizes: dict[Place, int] = {}
        self._spared: Counter[Query] = Counter()
        for place in self.tops():
            self._measure(place)
        cuts = (  # some searches may be cut sooner than others
            len(listing.numbers)
            for place in self._splits
            if (listing := self._listings.get(place[0])) and listing.ended
            if SHORTEST_CUT <= len(listing.numbers) < self._sizes[place]
        )
        self.room = int(FILL * min([self._counts.cap, *cuts]))
        self.room = min(self.room, evidence.earlier.room or self.room)

    def tops(self) -> list[Place]:
        parts = {
            (query.where(split.field.name, term), spent)
            for (query, spent), split in self._splits.items()
            for term, _ in split.parts
        }
        return [place for place in self._splits if place not in parts]

    def branches(self, place: Place, above: tuple[Query, ...]) -> Iterator[Branch]:
        if place not in self._splits or self._sizes[place] <= self.room:
            return
        (query, spent), field = place, self._splits[place].field
        parts = list(self._parts(place))
        if isinstance(field, Range) or (isinstance(field, Choice) and field.multiple):
            merged = self._merged(field, parts)
            parts = merged if len(merged) > 1 else parts
        else:
            parts = [part for part in parts if part.size]
            self._note_rare(field, parts, query, above)
        yield Branch(query, field.name, self._sizes[place], tuple(parts), spent)
        for term, _ in parts:
            yield from self.branches((query.where(field.name, term), spent), (*above, query))

    def wide(self) -> tuple[Query, ...]:
        """Call it after `branches`."""
        return tuple(
            query
            for query, spared in self._spared.items()
            if self._pages(self._records.matching(query).bit_count()) < spared
        )

    def _measure(self, place: Place) -> RecordSet:
        query, spent = place
        listing, found = self._listings.get(query), self._records.matching(query)
        if split := self._splits.get(place):
            for term, _ in split.parts:
                found |= self._measure((query.where(split.field.name, term), spent))
        found |= listing.records if listing else 0
        stated = self._counts.hint(listing.total) if listing else None
        self._sizes[place] = max(found.bit_count(), stated or 0)
        if listing and (listing.withheld or (place in self._chosen and not split)):
            self._sizes[place] = max(self._sizes[place], self._counts.cap)
        return found

    def _parts(self, place: Place) -> Iterator[Part]:
        """A piece that was cut again on the same field gives way to its own pieces."""
        (query, spent), split = place, self._splits[place]
        for term, _ in split.parts:
            part = query.where(split.field.name, term), spent
            again = self._splits.get(part)
            if again and again.field.name == split.field.name and not self._tells_more(part, again):
                yield from self._parts(part)
            else:
                yield Part(term, self._sizes[part])

    def _tells_more(self, place: Place, split: Split) -> bool:
        """Than its parts: of values between or beside them, or of how the site rounds totals."""
        if isinstance(split.field, Text) or (
            split.gap and split.field.name not in self._records.ranges
        ):
            return True
        listing = self._listings.get(place[0])
        stated = self._counts.hint(listing.total) if listing else None
        return stated is not None and self._counts.is_known_inexact(stated)

    def _merged(self, field: Filter, parts: list[Part]) -> list[Part]:
        sizes: dict[Term, int] = dict(parts)
        if isinstance(field, Choice):
            groups = {term: size for term, size in parts if isinstance(term, tuple)}
            order = [option.value for option in field.options]
            return [
                Part(
                    tuple(value for value in order if any(value in group for group in packed)),
                    sum(sizes[group] for group in packed),
                )
                for packed in pack_options(groups, self.room)
            ]
        pieces: list[tuple[Span, int]] = []
        for span in in_order(term for term in sizes if isinstance(term, Span)):
            if pieces and pieces[-1][1] + sizes[span] <= self.room:
                last, size = pieces.pop()
                pieces.append((Span(last.low, span.high), size + sizes[span]))
            else:
                pieces.append((span, sizes[span]))
        return [Part(*piece) for piece in pieces]

    def _note_rare(
        self, field: Filter, parts: list[Part], query: Query, above: tuple[Query, ...]
    ) -> None:
        """Credit each part's pages to the highest query at which its option fits."""
        records = self._records
        if not (self._keyed and field.name in records.options and records.shows(query)):
            return
        for term, size in parts:
            for wide in (one.where(field.name, term) for one in above):
                if records.matching(wide).bit_count() <= self.room:
                    self._spared[wide] += self._pages(size)
                    break

    def _pages(self, rows: int) -> int:
        return ceil(rows / self._page_size)
