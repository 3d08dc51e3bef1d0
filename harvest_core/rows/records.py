"""A record as plain values, and the number of them that a page states."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeAlias

Cells: TypeAlias = Mapping[str, "str | list[str] | None"]
#: The column that says why a row lacks what its own page has.
ERROR_FIELD = "_detail_error"


@dataclass(frozen=True)
class Row:
    id: str
    cells: Cells


@dataclass(frozen=True)
class Total:
    """The number of matches that a page states; `at_least` for "1,000+"."""

    value: int
    at_least: bool = False
    approximate: bool = False
