"""Splitting a query whose size no total states, by measuring it on the way.

A size that is guessed from shares is easily wrong by half, and each piece that then overflows
wastes a whole list of pages. So the first pieces of a range are read one by one, and each tells how
wide the next may be. They are parts of the split, so measuring costs no page.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import replace
from decimal import Decimal

from . import ranges
from .evidence import Evidence
from .fields import Range, Span
from .listings import Listing
from .splitting import MAX_SHARE, Split, Splitter

UNKNOWN_OVERFLOW = 1.5  # capfuls assumed of a query that overflows by an unknown amount
SURE_OVERFLOW = 2.0  # expected capfuls from which a list is split without reading to its end
OVERESTIMATE = 1.5  # a range is tried if it would be best for a query this many times smaller
SOUNDINGS = 4  # pieces read in turn; the rest are asked side by side
FIRST_FILL, LATER_FILL = 0.4, 0.8  # of the cap
SCOUTS = 3
SCOUTING_CAPFULS = 20.0


class Sounder:
    def __init__(self, evidence: Evidence, splitter: Splitter) -> None:
        self._listings, self._counts, self._splitter = evidence.listings, evidence.counts, splitter
        self._evidence = evidence

    def note(self, listing: Listing) -> None:
        """Learn from a list, unless totals make that needless."""
        if (base := self._evidence.base) and not self.states_size(base):
            self._splitter.samples.note_list(listing)

    async def estimate_size(self, base: Listing) -> float:
        """With no total, guess the table's size from a few narrow queries and their shares."""
        if self.states_size(base) or len(self._evidence.records) <= self._counts.cap:
            return 0.0
        rows, shares = 0, 0.0
        for scout in range(SCOUTS):
            listing, share = base, 1.0
            while listing.numbers and not self._listings.is_whole(listing):
                split = self._splitter.for_scouting(listing, SCOUTING_CAPFULS)
                if split is None or split.is_guess or not listing.pages:
                    return 0.0
                likely = [part for part in split.parts if part[1] > 0]
                term, part_share = likely[len(likely) * scout // (2 * SCOUTS)]
                listing = await self._listings.read(listing.query.where(split.field.name, term))
                share *= part_share
            rows, shares = rows + len(listing.numbers), shares + share
        return rows / shares

    async def choose(self, listing: Listing, size: float, spent: Collection[str]) -> Split | None:
        """The best split of a query that is stated, or guessed, to hold `size` rows."""
        cap, cheapest = self._counts.cap, self._splitter.cheapest
        if self.states_size(listing):
            return self._splitter.choose(listing, size / cap, spent)
        trial = cheapest(listing, max(size / cap / OVERESTIMATE, 1.0), spent)
        if not trial or not isinstance(field := trial.field, Range) or not trial.values:
            return cheapest(listing, size / cap, spent)

        read: list[tuple[Span, float]] = []
        rest, rows, measured = listing.query.span(field), 0.0, 0.0
        pieces = _cut(field, rest, trial.values, FIRST_FILL * cap / size)
        while len(read) < SOUNDINGS and len(pieces) > 1:
            span, share = pieces[0]
            if span.low != rest.low or share * size > SURE_OVERFLOW * cap:
                break
            part = await self._listings.open(listing.query.where(field.name, span))
            if not (part.total and part.total.at_least):
                await self._listings.read(part.query)
            if fits := self._listings.is_whole(part):
                rows, measured = rows + len(part.numbers), measured + share
            else:
                rows, measured = max(UNKNOWN_OVERFLOW * cap, share * size), share
            size = max(rows / measured, cap)
            if not fits and size / cap > 2**trial.entropy:  # single values will overflow too
                other = cheapest(listing, size / cap, spent)
                if other and other.field.name != field.name:
                    return replace(other, size=size)
            read.append(pieces[0])
            rest = Span(pieces[1][0].low, rest.high)
            left = {value: share for value, share in trial.values.items() if value in rest}
            pieces = [(rest, sum(left.values()))]
            if pieces[0][1] * size > LATER_FILL * cap:
                pieces = _cut(field, rest, left, LATER_FILL * cap / size)
        if not read:
            return cheapest(listing, size / cap, spent)
        gap = ranges.widest_gap(span for span, _ in read + pieces)
        return replace(trial, parts=(*read, *pieces), gap=gap, size=size)

    def states_size(self, listing: Listing) -> bool:
        return (self._counts.hint(listing.total) or 0) > self._counts.cap


def _cut(
    field: Range, span: Span, shares: Mapping[Decimal, float], target: float
) -> list[tuple[Span, float]]:
    """Pieces whose shares are of the whole query, and not of this span."""
    pieces = ranges.pack(field, span, shares, min(target, MAX_SHARE))
    scale = sum(shares.values()) / sum(share for _, share in pieces)
    return [(piece, share * scale) for piece, share in pieces]
