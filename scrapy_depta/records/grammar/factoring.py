"""XTRACT's second step: `a b | a c` becomes `a (b | c)`, and `a | a b` becomes `a b?`."""

from __future__ import annotations

from collections.abc import Iterable

from harvest_core.sequences import shared_length
from scrapy_depta.records.grammar.expressions import (
    Expression,
    Repeat,
    chain,
    choice,
    links_of,
    symbols,
)

Links = tuple[Expression, ...]


def factor(expressions: Iterable[Expression]) -> Expression:
    """A short expression that matches exactly what any of `expressions` does."""
    return _factor(list(dict.fromkeys(map(links_of, expressions))))


def _factor(options: list[Links]) -> Expression:
    head = options[0][: shared_length(*options)]
    options = [option[len(head) :] for option in options]
    tail = options[0][len(options[0]) - shared_length(*(option[::-1] for option in options)) :]
    options = [option[: len(option) - len(tail)] for option in options]
    by_first: dict[Links, list[Links]] = {}
    for option in options:
        by_first.setdefault(option[:1], []).append(option)
    # Starts that go on in the same ways are factored together: `a c | b c` is `(a | b) c`.
    by_rests: dict[tuple[Links, ...], list[Expression]] = {}
    for first, members in by_first.items():
        rests = tuple(sorted((member[1:] for member in members), key=_order))
        by_rests.setdefault(rests, []).append(chain(first))
    branches = []
    for rests, firsts in by_rests.items():
        others = set(options) - {(*links_of(first), *rest) for first in firsts for rest in rests}
        if others == set(rests) and rests != ((),):  # `a c | c` is `a? c`
            return chain([*head, choice([*firsts, chain(())]), _factor(list(rests)), *tail])
        branches.append(chain([choice(firsts), _factor(list(rests)) if any(rests) else chain(())]))
    return chain([*head, choice(branches), *tail])


def _order(links: Links) -> tuple[list[list[int]], str]:
    return [sorted(symbols(link)) for link in links], repr(links)


def widen(expression: Expression, repeats: Iterable[Repeat]) -> Expression:
    """`a b` as `a+ b`, where other sequences repeat `a`, so that both factor as one."""
    links = list(links_of(expression))
    for known in repeats:
        unit = list(links_of(known.part))
        start = 0
        while start < len(links):
            if links[start : start + len(unit)] == unit:
                links[start : start + len(unit)] = [known]
            start += 1
    return chain(links)
