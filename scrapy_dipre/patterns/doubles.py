"""Whether items came in two forms, as `Alta` and `Alta Airport`. Seeds can teach both."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import islice

from harvest_core.page.folding import words

from .patterns import Reading
from .store import Found
from .text import Key

MAX_PROBES = 1000
MAX_ALIKE = 10
MIN_SHARE = 0.2
"""A few titles begin with another by the same author."""


def doubled(items: Callable[[], Iterator[Found]]) -> tuple[str, str] | None:
    """A value in both forms, if many items have a twin whose value is a part of theirs."""
    probes: dict[tuple[int, Key], list[Found]] = defaultdict(list)
    first = list(islice(items(), MAX_PROBES))
    for found in first:
        for place in _blanked(found):
            probes[place] += [found] * (len(probes[place]) < MAX_ALIKE)
    twins: dict[str, tuple[str, str]] = {}
    for found in items():
        for field, rest in _blanked(found):
            for other in probes.get((field, rest), ()):
                short, long = sorted((x.cells[field][0] for x in (found, other)), key=len)
                if other.url != found.url and _is_part(short, long):
                    twins[other.id] = short, long
    return min(twins.values()) if len(twins) > max(MIN_SHARE * len(first), 2) else None


def _blanked(found: Found) -> Iterator[tuple[int, Key]]:
    """Each field, with the values of the others."""
    key = Reading(found.cells).key
    for field in range(len(key)) if all(key) else ():
        yield field, key[:field] + key[field + 1 :]


def _is_part(short: str, long: str) -> bool:
    few, all_ = words(short), words(long)
    return len(few) < len(all_) and few in (all_[: len(few)], all_[-len(few) :])
