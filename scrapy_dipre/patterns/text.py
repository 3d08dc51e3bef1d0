"""The values of items: their keys, and the terms that they are looked up by."""

from __future__ import annotations

import re
from itertools import pairwise

from harvest_core.page.folding import words

_SEPARATORS = re.compile(r"^(?:[\s,;:|·•]|[-–—](?!\d))+|(?<![\s,;:|·•–—-])[\s,;:|·•–—-]+$")
_MINUS = re.compile(r"(?:\b\w{1,3}|[A-Z\d])-$")  # of a grade or a blood group
_BRACKETS = {"(": ")", "[": "]", "“": "”", "«": "»"}

Key = tuple[str, ...]
"""An item's folded values, in the order of the fields."""


def is_part_of(key: Key, fuller: Key) -> bool:
    """Whether they are one item, where a blank field of the first may be anything."""
    return all(own in ("", other) for own, other in zip(key, fuller, strict=True))


def search_terms(value: str) -> list[str]:
    """Terms of every page that has the value. Initials are avoided, as their spacing varies."""
    own = words(value)
    pairs = [left + right for left, right in pairwise(own) if min(len(left), len(right)) > 2]
    return sorted(pairs, key=len)[-2:] or [max(own, key=len)]


def tidy(value: str) -> str:
    """The value without the separators and half brackets that belong to its surroundings."""
    if value[:1].isalnum() and value[-1].isalnum():
        return value
    value = _SEPARATORS.sub("", value) + "-" * (value.endswith("-") and bool(_MINUS.search(value)))
    for opening, closing in _BRACKETS.items():
        if closing not in value:
            value = value.lstrip(opening)
        elif opening not in value:
            value = value.rstrip(closing)
    return value.strip()
