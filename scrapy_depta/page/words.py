"""The words inside class names and ids."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import lru_cache

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


@lru_cache(maxsize=8192)
def words_of(name: str) -> tuple[str, ...]:
    """("price", "old") for "price--old" or "priceOld"."""
    return tuple(word.lower() for word in _WORD.findall(name))


def mentions(names: Iterable[str], words: frozenset[str]) -> bool:
    return any(not words.isdisjoint(words_of(name)) for name in names)
