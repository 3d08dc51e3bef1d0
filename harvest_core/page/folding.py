"""Text as it is compared.

`fold` is for finding what a person typed. `strict_fold` is for telling whether two texts of a site
are the same. Saved templates, keys and ids hold the results of both, so neither may change.
"""

from __future__ import annotations

import re
import unicodedata
from functools import lru_cache

# Scripts written without spaces: every character is a word.
_UNSPACED = "\u0e00-\u0eff\u3040-\u30fa\u30fc-\u30ff\u3400-\u9fff"
_MARKS = "\u0300-\u036f\u0900-\u0963\u0966-\u0dff"
# A number is one word, so that 310 is not found in 53,310.
WORD = re.compile(rf"\d+(?:[.,]\d+)+|[{_UNSPACED}]|(?:[^\W_{_UNSPACED}]+|[{_MARKS}]+)+")
_ASCII_WORD = re.compile("[a-z]+")
_NOT_LETTERS = bytes(code for code in range(128) if not chr(code).isalpha())
_SIGNS = bytes(code for code in range(128) if not chr(code).isalnum())
_DIGIT = re.compile("[0-9]")
_DROPPED = re.compile("[\u0300-\u036f.,\\s]")
# Letters that Unicode does not take apart, as people without their keys type them.
_AS_TYPED = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th"}
)
_IDLE_ZEROS = re.compile(r"(?<=\d)[.,]00?$|(?<=\d[.,]\d)0$")
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")
MAX_CACHED_LENGTH = 200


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
    if text.isascii() and not _DIGIT.search(text):
        return text.encode().translate(None, _NOT_LETTERS).decode().lower()
    return "".join(words(text))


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


@lru_cache(maxsize=256)
def strict_fold(text: str) -> str:
    """Letters and digits only, in one case. Accents and zeros count."""
    if text.isascii():
        return text.encode().translate(None, _SIGNS).decode().lower()
    return _NOT_ALPHANUMERIC.sub("", text).casefold()
