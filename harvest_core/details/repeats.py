"""Leaving out the fields that only repeat a column of the row.

A field is left out while one column has had its value in every row. From the first rows where that
fails, it is a column for good. Values may agree by chance, so a column with another name counts
only if it agrees on blanks too, and on several different values.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from harvest_core.details.marked import TITLES
from harvest_core.page.text import squeeze

MIN_AGREEING_VALUES = 4
_NAMES_OF_THE_RECORD = ("heading", *TITLES)

Row = Mapping[str, Any]


class Repeats:
    """For one site."""

    def __init__(self) -> None:
        #: For each label, the columns that it has repeated so far.
        self._columns: dict[str, set[str]] = {}

    def removed(self, pairs: Sequence[tuple[Row, Row]]) -> set[str]:
        """Given rows with their pages' fields, the labels to leave out of them."""
        is_first = not self._columns
        columns = {column for row, _ in pairs for column in row if not column.startswith("_")}
        labels = {label for _, fields in pairs for label in fields}
        for label in labels.difference(self._columns):
            values = {_plain(fields.get(label)) for _, fields in pairs} - {""}
            is_telling = is_first and len(values) >= MIN_AGREEING_VALUES
            any_will_do = is_telling or label in _NAMES_OF_THE_RECORD
            self._columns[label] = set(columns) if any_will_do else columns & {label}
        for label, repeated in self._columns.items():
            repeated -= {c for c in repeated if not all(_agree(*p, label, c) for p in pairs)}
        return {label for label in labels if self._columns[label]}


def _agree(row: Row, fields: Row, label: str, column: str) -> bool:
    value = _plain(fields.get(label))
    if not value and (label == column or label in _NAMES_OF_THE_RECORD):
        return True
    return value == _plain(row.get(column))


def _plain(value: Any) -> str:
    if isinstance(value, list):
        return "\0".join(map(_plain, value))
    return "" if value is None else squeeze(str(value))
