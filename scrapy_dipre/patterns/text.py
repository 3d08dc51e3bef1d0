"""Text as it is compared: folded to letters and digits, and matched at word boundaries."""

from __future__ import annotations

import hashlib
import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import pairwise

# Scripts written without spaces: every character is a word.
_UNSPACED = "\u0e00-\u0eff\u3040-\u30fa\u30fc-\u30ff\u3400-\u9fff"
_MARKS = "\u0300-\u036f\u0900-\u0963\u0966-\u0dff"
# A number is one word, so that 310 is not found in 53,310.
WORD = re.compile(rf"\d+(?:[.,]\d+)+|[{_UNSPACED}]|(?:[^\W_{_UNSPACED}]+|[{_MARKS}]+)+")
_ASCII_WORD = re.compile("[a-z]+")
_DIGIT = re.compile("[0-9]")
_DROPPED = re.compile("[\u0300-\u036f.,\\s]")
# Letters that Unicode does not take apart, as people without their keys type them.
_AS_TYPED = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th"}
)
_IDLE_ZEROS = re.compile(r"(?<=\d)[.,]00?$|(?<=\d[.,]\d)0$")
# What folding drops and yet tells two values apart: C++ and C#, 1.5 and 15, -4 and 4.
_TELLING = re.compile(r"(?<=[^\W\d])[+#]+|\d+\.\d{1,2}(?!\d)|^[-−](?=\d)")
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\xad\u200b\u2060\ufeff]")
_SEPARATORS = re.compile(r"^(?:[\s,;:|·•]|[-–—](?!\d))+|(?<![\s,;:|·•–—-])[\s,;:|·•–—-]+$")
_BRACKETS = {"(": ")", "[": "]", "“": "”", "«": "»"}
MAX_CACHED_LENGTH = 200

Key = tuple[str, ...]
"""An item's folded values, in the order of the fields."""


@lru_cache(maxsize=1 << 16)
def _fold_word(word: str) -> str:
    folded = unicodedata.normalize("NFKD", _IDLE_ZEROS.sub("", word)).casefold()
    return _DROPPED.sub("", folded).translate(_AS_TYPED)


def _words(text: str) -> tuple[str, ...]:
    if text.isascii() and not _DIGIT.search(text):
        return tuple(_ASCII_WORD.findall(text.lower()))
    return tuple(map(_fold_word, WORD.findall(text)))


_words_of_short = lru_cache(maxsize=1 << 13)(_words)


def words(text: str) -> tuple[str, ...]:
    """The folded words. Most short texts of a page are on the site's other pages too."""
    return _words_of_short(text) if len(text) <= MAX_CACHED_LENGTH else _words(text)


def fold(text: str) -> str:
    """The same string however the text is cased, spaced, accented or punctuated."""
    return "".join(words(text))


def is_part_of(key: Key, fuller: Key) -> bool:
    """Whether they are one item, where a blank field of the first may be anything."""
    return all(own in ("", other) for own, other in zip(key, fuller, strict=True))


def identity(values: Iterable[str]) -> str:
    """A stable id, shared by the ways of writing one item."""
    parts = (" ".join([fold(value), *_TELLING.findall(value)]) for value in values)
    return hashlib.blake2b("\n".join(parts).encode(), digest_size=12).hexdigest()


def index_terms(page_words: Sequence[str]) -> set[str]:
    """What a page is filed under. Pairs of words are rare enough to keep every look-up short."""
    return {*page_words, *map("".join, pairwise(page_words))}


def search_terms(value: str) -> list[str]:
    """Terms of every page that has the value. Initials are avoided, as their spacing varies."""
    own = words(value)
    pairs = [left + right for left, right in pairwise(own) if min(len(left), len(right)) > 2]
    return sorted(pairs, key=len)[-2:] or [max(own, key=len)]


def squeeze(text: str) -> str:
    text = " ".join(text.split())
    return text if text.isprintable() else " ".join(_INVISIBLE.sub("", text).split())


def locate(text: str, folded: str) -> list[tuple[int, int]]:
    """The ranges of the text that fold to the given value."""
    found = list(WORD.finditer(text))
    ranges = []
    for first, opening in enumerate(found):
        joined = ""
        for last in range(first, len(found)):
            joined += _fold_word(found[last].group())
            if joined == folded:
                ranges.append((opening.start(), found[last].end()))
            if joined == folded or not folded.startswith(joined):
                break
    return ranges


def tidy(value: str) -> str:
    """The value without the separators and half brackets that belong to its surroundings."""
    value = _SEPARATORS.sub("", value)
    for opening, closing in _BRACKETS.items():
        if closing not in value:
            value = value.lstrip(opening)
        elif opening not in value:
            value = value.rstrip(closing)
    return value.strip()
