"""What the three kinds of pattern have in common."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, Protocol

from .page import Page
from .text import Key, fold

# How unlikely a pattern is to match by chance, by what holds its values in place.
NAMED = 1.0
"""Classes, labels or a place in a template."""
TAGGED = 0.6
"""Bare tags."""
PUNCTUATED = 0.3
"""Delimiters within one text."""


@dataclass(frozen=True)
class Reading:
    """An item as one page gives it. A field may have several values; the first identifies it."""

    cells: tuple[tuple[str, ...], ...]
    line: int | None = field(default=None, compare=False)
    """Where on the page it starts, if the pattern knows."""

    @cached_property
    def values(self) -> tuple[str, ...]:
        return tuple(cell[0] for cell in self.cells)

    @cached_property
    def key(self) -> Key:
        return tuple(map(fold, self.values))


class Pattern(Protocol):
    kind: ClassVar[str]
    one_per_page: ClassVar[bool]

    @property
    def specificity(self) -> float: ...

    def read(self, page: Page) -> Iterator[Reading]: ...

    def to_dict(self) -> dict[str, Any]: ...
