"""The walk's nodes, and the joining of their parts' records, also where rows have no key."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import pairwise
from operator import or_

from harvest_core.rows.records import Total

from .evidence import Evidence
from .fields import Choice, Field, Query, Span
from .listings import Listing
from .records import RecordSet
from .splitting import Split


@dataclass(frozen=True)
class Node:
    query: Query
    expected: float = 0.0
    """The number of rows expected, for sites that state no totals."""
    spent: frozenset[str] = frozenset()
    """Fields that cannot reach the records still missing here."""
    ancestors: tuple[Listing, ...] = ()


@dataclass(frozen=True)
class Outcome:
    records: RecordSet
    covered: bool
    trusted: frozenset[str] = frozenset()
    """Fields whose parts were taken to cover a query, with no total to confirm it."""
    trusts_lengths: bool = False
    """Whether a list was taken for whole, with no total to confirm it."""


class Joining:
    def __init__(self, evidence: Evidence, cover: Callable[[Node], Awaitable[Outcome]]) -> None:
        self._listings, self._records = evidence.listings, evidence.records
        self._counts, self._findings = evidence.counts, evidence.findings
        self._trace, self._evidence, self._cover = evidence.trace, evidence, cover

    async def of_roots(self, roots: list[Query], outcomes: list[Outcome]) -> Outcome:
        if self._listings.keyed or any(
            [await self._seems_ignored(name, roots) for name, _ in roots[0].terms]
        ):
            return _united(outcomes)
        return await self._add_up(outcomes, roots, self._evidence.fields, [], None)

    async def of_parts(
        self, node: Node, listing: Listing, split: Split, outcomes: list[Outcome]
    ) -> Outcome:
        if self._listings.keyed:
            return _united(outcomes)
        name, terms = split.field.name, [term for term, _ in split.parts[: len(outcomes)]]
        if name in self._records.ranges or name in self._records.texts:
            return _united(outcomes)  # rows show the field, so look-alikes share a part
        queries = [node.query, *(node.query.where(name, term) for term in terms)]
        if isinstance(split.field, Choice) and await self._seems_ignored(name, queries):
            return _united(outcomes)
        boundaries = [
            replace(node, query=node.query.where(name, Span(a.high, a.high)), expected=0.0)
            for a, b in pairwise(term for term in terms if isinstance(term, Span))
            if a.high == b.low
        ]
        return await self._add_up(outcomes, queries[1:], [split.field], boundaries, listing.total)

    async def _seems_ignored(self, name: str, parts: list[Query]) -> bool:
        """Whether the field changes no list. Adding up its parts would then make up rows."""
        if name in self._findings.effective:
            return False
        starts: dict[Query, list[tuple[int, ...]]] = {}
        for part in parts:
            if (listing := await self._listings.open(part)).pages:
                start = tuple(listing.numbers[: self._listings.page_size])
                starts.setdefault(part.without(name), []).append(start)
        compared = [set(group) for group in starts.values() if len(group) > 1 and any(group)]
        ignored = bool(compared) and all(len(group) == 1 for group in compared)
        self._trace.look_alikes_unsure |= ignored
        if compared and not ignored:
            self._findings.effective.add(name)
        return ignored

    async def _add_up(
        self,
        parts: list[Outcome],
        queries: list[Query],
        fields: Sequence[Field],
        boundaries: list[Node],
        total: Total | None,
    ) -> Outcome:
        """Join parts whose rows have no key. Only the boundaries' rows are in two of them."""
        joined = _united(parts)
        if joined.records.bit_count() == sum(part.records.bit_count() for part in parts):
            return joined
        shared = [await self._cover(boundary) for boundary in boundaries]
        records = None
        if _united(shared).covered:
            records = self._listings.look_alikes.add_up(
                [(query, part.records) for query, part in zip(queries, parts, strict=False)],
                fields,
                [boundary.records for boundary in shared],
                self._counts.exact(total),
            )
        self._trace.look_alikes_unsure |= records is None
        return replace(joined, records=joined.records | (records or 0))


def _united(outcomes: list[Outcome]) -> Outcome:
    records = reduce(or_, (outcome.records for outcome in outcomes), 0)
    return Outcome(
        records,
        all(outcome.covered for outcome in outcomes),
        frozenset(name for outcome in outcomes for name in outcome.trusted),
        any(outcome.trusts_lengths for outcome in outcomes),
    )
