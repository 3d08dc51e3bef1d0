"""The queries that a split is expected to take, with the splits of its parts.

With no total to reach, every option has to be asked. A field with many options then costs them
all each time, so it belongs high in the tree or nowhere, and entropy alone does not see that.

Sizes are logarithms, in whole steps, so that parts of about one size are worked out once.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from math import log2
from typing import NamedTuple

STEPS = 6  # to double a size
DOUBT = 3  # steps by which a part may turn out smaller or larger than expected
STEEPNESS = 8  # of the odds that a part overflows, as a power of its capfuls
NEGLIGIBLE = 0.002
PACKED = 0.7  # of the cap, in a packed query on average
LOOKAHEAD = 3  # fields
LEFT_OVER = 10.0  # queries for each capful that these leave


class Grain(NamedTuple):
    """The smallest parts that a field can make."""

    shares: Iterable[float]
    packs: bool
    """Whether several can be asked in one query."""


def expected_queries(fields: Sequence[Grain], capfuls: float) -> list[float]:
    """For each field, if it is split on first and the best of the others follow."""
    parts = [Counter(_steps(share) for share in field.shares if share > 0) for field in fields]

    @cache
    def split(at: int, used: frozenset[int], size: int) -> float:
        queries = 0.0
        for share, count in parts[at].items():
            part = _capfuls(size + share)
            queries += count * (min(part / PACKED, 1.0) if fields[at].packs else 1.0)
            if (overflows := 1 - 1 / (1 + part**STEEPNESS)) > NEGLIGIBLE:
                sizes = (max(size + share + error, 1) for error in (-DOUBT, DOUBT))
                below = sum(finish(used | {at}, one) for one in sizes) / 2
                queries += count * overflows * (1 + below)
        return queries

    @cache
    def finish(used: frozenset[int], size: int) -> float:
        left = [at for at in range(len(fields)) if at not in used]
        if left and len(used) == LOOKAHEAD:
            # More than in proportion, so that even parts are preferred.
            return LEFT_OVER * _capfuls(size) * (1 + size / STEPS)
        return min((split(at, used, size) for at in left), default=0.0)

    return [split(at, frozenset(), _steps(capfuls)) for at in range(len(fields))]


def _steps(size: float) -> int:
    return round(STEPS * log2(size))


def _capfuls(steps: int) -> float:
    return 2 ** (steps / STEPS)
