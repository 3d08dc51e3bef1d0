"""XTRACT's third step: choose among the candidates by minimum description length.

A grammar costs the bits to write it down, plus the bits to write each sequence given the grammar:
which alternative was taken, whether an option is there, whether a repeat goes on. Listing every
sequence costs many of the first kind; `(a | b | c)+` costs many of the second.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import lru_cache
from math import inf, log2

from scrapy_depta.records.grammar.expressions import (
    EMPTY,
    Chain,
    Choice,
    Expression,
    Maybe,
    Repeat,
    choice,
    links_of,
    repeat,
)  # fmt: skip
from scrapy_depta.records.grammar.factoring import factor, widen
from scrapy_depta.records.grammar.generalising import generalise

MOST_SEQUENCES = 24
LONGEST_SEQUENCE = 60
_METACHARACTERS = 5

Sequences = tuple[tuple[int, ...], ...]


def infer(sequences: Iterable[Sequence[int]]) -> Expression:
    """An expression that matches every sequence. Past the limits above, it is the loosest one."""
    return _infer(tuple(sorted(set(map(tuple, sequences)), key=lambda s: (-len(s), s))))


@lru_cache(maxsize=1024)
def _infer(sequences: Sequences) -> Expression:
    alphabet = sorted({symbol for sequence in sequences for symbol in sequence})
    if not alphabet:
        return EMPTY
    loosest = choice([repeat(choice(alphabet)), *[EMPTY for s in sequences if not s]])
    if len(sequences) > MOST_SEQUENCES or len(sequences[0]) > LONGEST_SEQUENCE:
        return loosest
    symbol_bits = log2(len(alphabet) + _METACHARACTERS)

    def length(grammar: Expression) -> float:
        return symbol_bits * _size(grammar) + sum(bits(grammar, s) for s in sequences)

    candidates = [generalise(sequence) for sequence in sequences]
    grammars = [factor(options[0] for options in candidates), loosest]
    if any(len(options) > 1 for options in candidates):
        pool = list(dict.fromkeys(option for options in candidates for option in options))
        folded = [options[min(1, len(options) - 1)] for options in candidates]
        for picks in (folded, _cover(pool, sequences, symbol_bits)):
            repeats = dict.fromkeys(x for p in picks for x in links_of(p) if isinstance(x, Repeat))
            grammars += [factor(picks), factor(widen(pick, repeats) for pick in picks)]
    return min(dict.fromkeys(grammars), key=length)


def _cover(pool: list[Expression], sequences: Sequences, symbol_bits: float) -> list[Expression]:
    """Greedy facility location: take the cheapest candidate until all are matched."""
    costs = {option: {s: bits(option, s) for s in sequences} for option in pool}
    left, picks = set(sequences), []

    def price(option: Expression) -> float:
        matched = [s for s in sequences if s in left and costs[option][s] < inf]
        total = symbol_bits * _size(option) + sum(costs[option][s] for s in matched)
        return total / sum(len(s) + 1 for s in matched) if matched else inf

    while left:
        picks.append(min(pool, key=price))
        left = {s for s in left if costs[picks[-1]][s] == inf}
    return picks


def _size(expression: Expression) -> int:
    """The characters that it takes to write."""
    if isinstance(expression, int):
        return 1
    if isinstance(expression, Repeat | Maybe):
        return _size(expression.part) + 1 + 2 * isinstance(expression.part, Chain)
    marks = len(expression.parts) + 1 if isinstance(expression, Choice) else 0
    return marks + sum(map(_size, expression.parts))


def bits(expression: Expression, sequence: Sequence[int]) -> float:
    """The fewest bits that single out `sequence` among the matches; infinite if it is none."""
    return _advance(expression, sequence, {0: 0.0}).get(len(sequence), inf)


def _advance(part: Expression, sequence: Sequence[int], at: dict[int, float]) -> dict[int, float]:
    """From the least cost of reaching some positions, that of those reached after `part`."""
    if isinstance(part, int):
        return {i + 1: cost for i, cost in at.items() if i < len(sequence) and sequence[i] == part}
    if isinstance(part, Chain):
        for link in part.parts:
            at = at and _advance(link, sequence, at)
        return at
    reached: dict[int, float] = {}
    if isinstance(part, Repeat):
        while at:
            at = _improve(reached, _advance(part.part, sequence, at), 1)
        return reached
    options = part.parts if isinstance(part, Choice) else (part.part, EMPTY)
    for option in options:
        _improve(reached, _advance(option, sequence, at), log2(len(options)))
    return reached


def _improve(best: dict[int, float], found: dict[int, float], extra: float) -> dict[int, float]:
    better = {i: cost + extra for i, cost in found.items() if cost + extra < best.get(i, inf)}
    best.update(better)
    return better
