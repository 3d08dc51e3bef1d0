"""Choosing a list, and its columns, by text that the user saw on the page."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from harvest_core.errors import HintError, check_names
from harvest_core.page.folding import fold, strict_fold
from harvest_core.page.tree import Node
from scrapy_depta.data.fields import as_plain
from scrapy_depta.tables.template import Row, Table

Fold = Callable[[str], str]
#: In this order, so that "5.0" is taken for 5 only on a page that has no 5.0.
FOLDS: tuple[Fold, ...] = (strict_fold, fold)


@dataclass(frozen=True)
class Hint:
    """Case, spacing, accents and punctuation do not count."""

    containing: str = ""
    example: Mapping[str, object] = field(default_factory=dict)
    number: int = 0  # a list's place among those of the page, from 1
    on_pages: frozenset[str] = frozenset()  # the example's names that a record's page has shown

    def __post_init__(self) -> None:
        if self.number and (self.containing or self.example):
            raise HintError("choose a list by its number or by its text, not both")
        if self.containing and not fold(self.containing):
            raise HintError(f"the text {self.containing!r} has no letter or digit to look for")
        for name, value in self.example.items():
            if not isinstance(name, str) or not name or name.startswith("_"):
                raise HintError(f"{name!r} is no column name: give text without a leading _")
            if not _folded(value, fold):
                raise HintError(f"the example's {name!r} has no letter or digit to look for")

    def __bool__(self) -> bool:
        return bool(self.containing or self.example or self.number)

    def __str__(self) -> str:
        parts = {
            f"the text {self.containing!r}": self.containing,
            f"the example {dict(self.example)}": self.example,
            f"the number {self.number}": self.number,
        }
        return " and ".join(part for part, is_given in parts.items() if is_given)

    def check_fields(self, fields: Sequence[str]) -> None:
        check_names("the example", self.example, fields, "field")

    def may_be_in(self, records: list[Node], fold: Fold) -> bool:
        """A quick test, before the records are aligned."""
        text = "".join([fold(node.text) for record in records for node in record.children])
        wanted = [_folded(v, fold) for v in self.example.values() if "/" not in str(v)]
        return fold(self.containing) in text and (not wanted or any(v in text for v in wanted))

    def is_in(self, table: Table, fold: Fold) -> bool:
        texts = (_folded(cell, fold) for row in table.rows for cell in row.values())
        return not self.containing or fold(self.containing) in "".join(texts)

    def select(self, table: Table, fold: Fold) -> Table | None:
        """The example's columns, under its names; None if no row is the example."""
        if not self.example:
            return table
        for is_exact in (True, False):
            for row in table.rows:
                if names := self._names_in(row, table.kinds, is_exact, fold):
                    return table.with_columns(names, closed=True)
        return None

    def _names_in(
        self, row: Row, kinds: Mapping[str, str], is_exact: bool, fold: Fold
    ) -> dict[str, str]:
        names: dict[str, str] = {}
        for name, value in self.example.items():
            wanted = _folded(value, fold)
            # An address holds many a word, so it only answers to an address.
            fits = [
                column
                for column, cell in row.items()
                if column not in names
                and (kinds[column] == "text" or any(mark in str(value) for mark in "/."))
                and _answers(cell, wanted, is_exact, kinds[column] != "text", fold)
            ]
            if not fits:
                return {}
            names[min(fits, key=lambda column: len(as_plain(row[column])))] = name
        return names


def _folded(value: object, fold: Fold) -> str:
    parts = value if isinstance(value, list | tuple) else [value]
    return "".join(fold(str(part)) for part in parts if part is not None)


def _answers(cell: object, wanted: str, is_exact: bool, is_address: bool, fold: Fold) -> bool:
    texts = [
        _folded(cell, fold),
        *(fold(str(one)) for one in (cell if isinstance(cell, list) else ())),
    ]
    if is_address:
        return any(text.endswith(wanted) for text in texts)
    return wanted in texts if is_exact else wanted in texts[0]
