"""The columns of records in data, and their cells."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

from harvest_core.page.kinds import kind_of
from harvest_core.page.words import mentions, word_set
from scrapy_depta.data.fields import EACH, Leaf
from scrapy_depta.data.kinds import is_address
from scrapy_depta.records.columns import EXAMPLES, Column, as_example

_OF_THE_FIRST = word_set("price currency amount availability")
_ALTERNATIVES = word_set("offer offers price prices pricing variant variants skus")


def column_of(leaf: Leaf, name: str, kind: str) -> Column:
    """Members of a list give a list of their values, but a price is that of the first offer."""
    is_list = any(isinstance(cell, list) for cell in leaf.cells)
    at = leaf.keys.index(EACH) if EACH in leaf.keys else 0
    is_first = mentions(leaf.keys[:at], _ALTERNATIVES) and mentions(leaf.keys[at:], _OF_THE_FIRST)
    column = Column(
        name=name,
        kind=kind,
        is_list=is_list and not is_first,
        learnt_as=name,
        sources=(leaf.field,),
    )
    examples = tuple(map(as_example, islice(filter(None, dict.fromkeys(leaf.texts)), EXAMPLES)))
    return replace(column, examples=examples, holds=kind_of(examples[0]) if kind == "text" else "")


def cells_of(column: Column, leaf: Leaf, absolute: Callable[[str], str | None]) -> Sequence[Any]:
    def resolved(value: Any) -> Any:
        return absolute(value) if isinstance(value, str) and is_address(value) else value

    def cell_of(cell: Any) -> Any:
        values = cell if isinstance(cell, list) else [cell]
        if column.kind != "text":
            values = list(dict.fromkeys(filter(None, map(resolved, values)))) or [None]
        return values if column.is_list or (len(values) > 1 and not is_of_members) else values[0]

    is_of_members = EACH in leaf.keys
    if column.kind == "text" and not column.is_list and list not in map(type, leaf.cells):
        return leaf.cells
    return [None if cell is None else cell_of(cell) for cell in leaf.cells]
