"""XTRACT's first step: for one sequence, candidates that replace its repetitions with `+`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from scrapy_depta.records.grammar.expressions import Expression, chain, choice, repeat

_LEAST_REPEATS = (2, 3, 4)
_DISTANCES = (0.1, 0.5, 1.0)  # as shares of the sequence's length
_LONGEST_UNIT = 6


def generalise(sequence: Sequence[int]) -> list[Expression]:
    """The sequence itself, then ever more general expressions that match it."""
    found = [chain(sequence)]
    if len(set(sequence)) < len(sequence):
        for least in _LEAST_REPEATS:
            folded = _fold_runs(list(sequence), least)
            found.append(chain(folded))
            found += [chain(_fold_mixtures(folded, share * len(folded))) for share in _DISTANCES]
    return list(dict.fromkeys(found))


def _fold_runs(items: list[Expression], least: int) -> list[Expression]:
    """`a b a b a b` becomes `(a b)+`, shortest units first."""
    for size in range(1, min(_LONGEST_UNIT, len(items) // least) + 1):
        folded: list[Expression] = []
        start = 0
        while start < len(items):
            unit, end = items[start : start + size], start + size
            while items[end : end + size] == unit:
                end += size
            is_run = end - start >= least * size
            folded.append(repeat(chain(unit)) if is_run else items[start])
            start = end if is_run else start + 1
        items = folded
    return items


def _fold_mixtures(items: list[Expression], distance: float) -> Iterator[Expression]:
    """A stretch whose symbols recur within `distance` of each other becomes `(a | b)+`."""
    start = 0
    while start < len(items):
        end, position = start + 1, start
        while position < end:
            near = range(min(len(items) - 1, position + int(distance)), end - 1, -1)
            end = next((i + 1 for i in near if items[i] == items[position]), end)
            position += 1
        yield repeat(choice(items[start:end])) if end - start > 1 else items[start]
        start = end
