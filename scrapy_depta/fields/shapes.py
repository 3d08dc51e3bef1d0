"""What a value looks like, and whether two spellings are one value."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from harvest_core.page.folding import fold
from harvest_core.page.kinds import kind_of


def shapes_of(values: Sequence[Any]) -> Mapping[str, float]:
    """For each shape, the share of the values that have it. A value may have several."""
    kinds = [kind_of(str(value)) for value in values if value is not None]
    return {kind: kinds.count(kind) / len(kinds) for kind in kinds}


def is_same_value(typed: object, found: object) -> bool:
    """Whether what a user typed is what the page has, in any spelling of a date or a number."""
    return found is not None and fold(str(typed)) == fold(str(found))
