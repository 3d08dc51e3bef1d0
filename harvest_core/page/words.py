"""The words inside class names, ids and labels, and the column names made of them."""

from __future__ import annotations

import re
from collections.abc import Container, Iterable
from functools import lru_cache
from itertools import count
from unicodedata import category

MAX_NAME_LENGTH = 40

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_NUMBER_AT_END = re.compile(r"_\d$")
_BETWEEN_WORDS = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])")


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


@lru_cache(maxsize=8192)
def words_of(name: str) -> tuple[str, ...]:
    """("price", "old") for "price--old" or "priceOld"."""
    return tuple(word.lower() for word in _WORD.findall(name))


def mentions(names: Iterable[str], words: frozenset[str]) -> bool:
    return not all(map(words.isdisjoint, map(words_of, names)))


def to_words(text: str) -> str:
    """Lower case, with spaces for punctuation and between the parts of camelCase."""
    return " ".join(_BETWEEN_WORDS.sub(" ", text).casefold().split())


def slug(text: str) -> str:
    text = text.casefold().replace("#", " number ")
    # Vowel signs in many scripts are marks, not letters.
    name = "_".join("".join([c if category(c)[0] in "LMN" else " " for c in text]).split())
    return name[:MAX_NAME_LENGTH].rstrip("_")


def unique_name(name: str, taken: Container[str]) -> str:
    if name not in taken:
        return name
    stem = _NUMBER_AT_END.sub("", name)
    return next(n for number in count(2) if (n := f"{stem}_{number}") not in taken)
