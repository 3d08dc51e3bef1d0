"""Reading a text that holds fewer fields than its pattern, as `Emma` beside `Ulysses - Joyce`.

No markup says which fields it has, so each value must be like the page's others of its field.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import combinations

from .shapes import likeness
from .text import tidy

MAX_FIELDS = 5
MAX_KNOWN = 50
MIN_LIKENESS = 0.7
_GROUP = re.compile(r"(\(\?P<f\d+>\.\+\?\))")
_CLOSING = re.compile(r"""^(?:\\[)\]]|["”»])(?: \?)?""")
DELIMITER = re.compile(r"[,:;/|(\[–—·•…]| -|- | by ")


@lru_cache(maxsize=64)
def _shortened(expression: str) -> list[re.Pattern[str]]:
    """The expression for each choice of its fields, each with the delimiter before it."""
    parts = _GROUP.split(expression)
    count = len(parts) // 2
    expressions = []
    for size in range(count - 1, 0, -1) if count <= MAX_FIELDS else ():
        for first, *others in combinations(range(count), size):
            text, last = parts[0] + parts[2 * first + 1], first
            for place in others:
                middle = parts[2 * place]
                text += middle if place == last + 1 else _CLOSING.sub("", middle)
                text, last = text + parts[2 * place + 1], place
            try:
                expressions.append(re.compile(text + parts[-1] * (last == count - 1)))
            except re.error:  # it was edited by hand
                return []
    return expressions


class Peers:
    """The values of a page's whole entries, field by field."""

    def __init__(self, entries: Sequence[tuple[str, ...]], naming: int) -> None:
        self._columns = list(zip(*entries, strict=True))
        self._naming = naming

    def admit(self, field: int, value: str) -> bool:
        known = self._columns[field]
        delimiters = {found for one in known for found in DELIMITER.findall(one)}
        return (
            len(value.split()) <= max(len(one.split()) for one in known) + 1
            and delimiters.issuperset(DELIMITER.findall(value))
            and likeness(value, known) >= MIN_LIKENESS
        )

    def split(self, expression: str, text: str) -> dict[int, str]:
        """The fullest way to read a text, if there is just one; else nothing."""
        ways = list(self._ways(expression, text))
        fullest = [way for way in ways if len(way) == len(ways[0])]
        return fullest[0] if len(fullest) == 1 else {}

    def _ways(self, expression: str, text: str) -> Iterator[dict[int, str]]:
        is_named = f"<f{self._naming}>" in expression
        for shortened in _shortened(expression):
            if match := shortened.fullmatch(text):
                way = {int(name[1:]): tidy(x or "") for name, x in match.groupdict().items()}
                if (self._naming in way) == is_named and all(map(self.admit, way, way.values())):
                    yield way
