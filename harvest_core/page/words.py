"""The words inside class names, ids and labels, and the column names made of them."""

from __future__ import annotations

import re
from collections.abc import Container, Iterable
from functools import lru_cache
from itertools import count
from unicodedata import category

MAX_NAME_LENGTH = 40

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


@lru_cache(maxsize=8192)
def words_of(name: str) -> tuple[str, ...]:
    """("price", "old") for "price--old" or "priceOld"."""
    return tuple(word.lower() for word in _WORD.findall(name))


def mentions(names: Iterable[str], words: frozenset[str]) -> bool:
    return any(not words.isdisjoint(words_of(name)) for name in names)


def to_words(text: str) -> str:
    """Lower case, with spaces for punctuation and between the parts of camelCase."""
    text = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text)
    return " ".join(re.sub(r"[\W_]+", " ", text).casefold().split())


def slug(text: str) -> str:
    text = text.casefold().replace("#", " number ")
    # Vowel signs in many scripts are marks, not letters.
    name = "_".join("".join([c if category(c)[0] in "LMN" else " " for c in text]).split())
    return name[:MAX_NAME_LENGTH].rstrip("_")


def unique_name(name: str, taken: Container[str]) -> str:
    stem = re.sub(r"_\d$", "", name)
    numbered = (f"{stem}_{number}" for number in count(2))
    return name if name not in taken else next(n for n in numbered if n not in taken)
