"""A page's words without its tree: all that is needed to find seeds on it, and to file it."""

from __future__ import annotations

from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, chain, pairwise
from typing import NamedTuple

from harvest_core.page.folding import words
from harvest_core.page.text import Run


class Folded(NamedTuple):
    """Folded words, as one text."""

    text: str
    boundaries: Sequence[int]
    """Where each word starts, and where the last one ends."""
    run_starts: Sequence[int]
    lines: Sequence[int]
    """The line of each run."""
    stretches: Sequence[int]
    """A number for each run, which goes up wherever the element changes."""

    @classmethod
    def of(cls, runs: Sequence[Run]) -> Folded:
        by_run = [words(run.text) for run in runs]
        texts = list(map("".join, by_run))
        changes = (one.element is not other.element for one, other in pairwise(runs))
        return cls(
            "".join(texts),
            array("I", accumulate(map(len, chain.from_iterable(by_run)), initial=0)),
            array("I", accumulate(map(len, texts), initial=0)),
            array("I", [run.line for run in runs]),
            array("I", accumulate(changes, initial=0)),
        )

    def terms(self) -> set[str]:
        """What the page is filed under. Pairs of words are rare enough to keep look-ups short."""
        text, edges = self.text, self.boundaries
        return {
            text[start:end]
            for length in (1, 2)
            for start, end in zip(edges, edges[length:], strict=False)
        }

    def find(self, folded: str) -> Iterator[tuple[int, int]]:
        """The first and last run of each place where a value stands, in one line or element."""
        text, boundaries, run_starts, lines, stretches = self
        start = text.find(folded) if folded else -1
        while start >= 0:
            end = start + len(folded)
            if all(boundaries[bisect_left(boundaries, edge)] == edge for edge in (start, end)):
                first = bisect_right(run_starts, start) - 1
                last = bisect_right(run_starts, end - 1) - 1
                if lines[first] == lines[last] or stretches[first] == stretches[last]:
                    yield first, last
            start = text.find(folded, start + 1)

    def has(self, folded: str) -> bool:
        return any(self.find(folded))


class Wording(NamedTuple):
    headline: str
    shown: Folded
    in_data: Folded

    def terms(self) -> set[str]:
        return self.shown.terms() | self.in_data.terms()

    def has(self, folded: str) -> bool:
        return self.shown.has(folded) or self.in_data.has(folded)
