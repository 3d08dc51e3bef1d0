"""What the kinds of pattern have in common."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar, Protocol

from lxml.html import HtmlElement

from harvest_core.page.folding import fold

from .page import Page
from .text import Key

# How unlikely a pattern is to match by chance, by what holds its values in place.
NAMED = 1.0
"""Classes, labels or a place in a template."""
TAGGED = 0.6
"""Bare tags."""
PUNCTUATED = 0.3
"""Delimiters within one text."""

Cells = tuple[tuple[str, ...], ...]


@dataclass(frozen=True)
class Reading:
    """An item as one page gives it. A field may have several values; the first identifies it.

    A field that the item lacks has no values, and is empty in `values` and `key`.
    """

    cells: Cells
    lines: range = field(default=range(0), compare=False)
    """The lines of the page that it stands on, if the pattern knows."""
    elements: tuple[HtmlElement, ...] = field(default=(), compare=False)
    """Those around an entry of a list. They may hold other entries too."""

    @cached_property
    def values(self) -> tuple[str, ...]:
        return tuple(cell[0] if cell else "" for cell in self.cells)

    @cached_property
    def key(self) -> Key:
        return tuple(map(fold, self.values))

    @property
    def whole(self) -> bool:
        return all(self.cells)


class Pattern(Protocol):
    kind: ClassVar[str]
    one_per_page: ClassVar[bool]

    @property
    def specificity(self) -> float: ...

    @property
    def width(self) -> int:
        """How many fields it reads."""

    def check(self) -> None:
        """Raise `ValueError` if its parts do not go together, as after an edit by hand."""

    def read(self, page: Page) -> Iterator[Reading]: ...


def compiled(expression: str) -> re.Pattern[str]:
    try:
        return re.compile(expression)
    except (re.error, RecursionError, OverflowError) as error:
        raise ValueError(f"{expression!r} is no regular expression: {error}") from error
