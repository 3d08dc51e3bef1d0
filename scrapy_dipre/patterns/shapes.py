"""How much a value looks like the examples of its field."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

MAX_VALUE_LENGTH = 2000
LENGTH_TOLERANCE = 2.5
"""A value may be this many times longer or shorter than an example at no cost."""
_LONG_WORD = re.compile(r"[^\W\d_]{4,}")
_FIGURE = re.compile(r"\d(?:[.,\s]?\d)*")
RANGE_LIKENESS = 0.5
"""How much two figures, such as a range of prices, look like one."""


class _Shape(NamedTuple):
    length: int
    digits: float
    """The share of digits among letters and digits."""
    lower: float
    """The share of long words in lower case, which tells prose from names."""
    figures: int


@lru_cache(maxsize=1 << 12)
def _shape(value: str) -> _Shape:
    long_words = _LONG_WORD.findall(value)
    lower = sum(map(str.islower, long_words)) / (len(long_words) + 1)
    if (letters := value.replace(" ", "")).isalpha():
        return _Shape(len(letters), 0, lower, 0)
    length = sum(map(str.isalnum, value))
    return _Shape(
        length, sum(map(str.isdigit, value)) / max(length, 1), lower, len(_FIGURE.findall(value))
    )


def likeness(value: str, examples: Iterable[str]) -> float:
    """From 1 for a value like one of the examples to 0 for one that cannot be of their kind."""
    return _likeness(_shape(value), tuple(examples)) if len(value) <= MAX_VALUE_LENGTH else 0.0


@lru_cache(maxsize=1 << 10)
def _shapes(examples: tuple[str, ...]) -> tuple[_Shape, ...]:
    return tuple(dict.fromkeys(_shape(example) for example in examples if example))


@lru_cache(maxsize=1 << 12)
def _likeness(shape: _Shape, examples: tuple[str, ...]) -> float:
    if not (known := _shapes(examples)):
        return 1.0
    if not shape.length or (not shape.digits and all(one.digits >= 0.5 for one in known)):
        return 0.0
    best = 0.0
    for example in known:
        if (best := max(best, _similarity(shape, example))) == 1:
            break
    return best


def fit(values: Sequence[str], examples: Sequence[Sequence[str]]) -> float:
    """An item is as likely as its least likely value. Blank fields do not count."""
    pairs = zip(values, zip(*examples, strict=True), strict=True)
    return min((likeness(value, known) for value, known in pairs if value), default=0.0)


def _similarity(shape: _Shape, example: _Shape) -> float:
    stretch = abs(math.log((shape.length + 2) / (example.length + 2)))
    length = math.exp(-max(stretch - math.log(LENGTH_TOLERANCE), 0))
    digits = 1 - 0.7 * abs(shape.digits - example.digits)
    if example.digits == 1 and example.figures == 1 < shape.figures:
        digits *= RANGE_LIKENESS
    return length * digits * (1 - max(shape.lower - example.lower, 0) ** 2)
