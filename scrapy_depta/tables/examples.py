"""The list and the row that an example is, where its values are not simply the row's cells."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from harvest_core.errors import HintError
from harvest_core.page.folding import fold
from scrapy_depta.fields.candidates import Candidate
from scrapy_depta.fields.examples import describe, sightings
from scrapy_depta.fields.mapping import FieldMap, Pick
from scrapy_depta.fields.parts import parts_of
from scrapy_depta.fields.schema import Schema
from scrapy_depta.tables.hints import Hint
from scrapy_depta.tables.named import candidates_of, with_fields
from scrapy_depta.tables.template import Row, Table


class Sighting(NamedTuple):
    """A list, and for each of its rows the example's values that it has."""

    table: Table
    found: list[dict[str, Any]]

    @property
    def best(self) -> dict[str, Any]:
        return max(self.found, key=len)

    @property
    def best_row(self) -> Row:
        return self.table.rows[self.found.index(self.best)]


class ExampleError(HintError):
    """No row has all of the example. The rest may be on the own page of a row of `sighting`."""

    def __init__(self, message: str, sighting: Sighting | None = None) -> None:
        super().__init__(message)
        self.sighting = sighting


def with_example(tables: Iterable[Table], hint: Hint, schema: Schema) -> Table:
    """The first of a page's lists that has the example, with a mapping. Raises `ExampleError`."""
    example = {name: value for name, value in hint.example.items() if name not in hint.on_pages}
    best: Sighting | None = None
    fewest_missing = 0
    for table in (table for table in tables if table.rows and hint.is_in(table, fold)):
        found = sightings(example, candidates_of(table, is_whole=True), len(table.rows))
        values = max(found, key=len)
        # A menu has one of the example's values too, but hardly any of the fields.
        if best and 2 * len(values) <= max(len(hint.example), 2 * len(best.best)):
            continue
        mapped = with_fields(table, schema, values)
        missing = len(set(mapped.mapping.missing if mapped.mapping else ()) - set(hint.example))
        if best and missing > fewest_missing:
            continue
        if len(values) == len(example):
            return mapped
        best, fewest_missing = Sighting(table, found), missing
    if best is None:
        raise ExampleError(f"no list on the page has {hint}")
    rows = [best.best_row] if best.best else best.table.rows
    lacking = {name: value for name, value in example.items() if name not in best.best}
    cells = (cell for row in rows for cell in row.values())
    raise ExampleError(f"no list on the page has {describe(lacking, cells)}", best)


def with_parts(table: Table, example: Mapping[str, object]) -> Table:
    """A table in the example's columns, with a mapping if a value is only a part of its cell."""
    picks = {}
    for name, typed in example.items():
        whole = Candidate(name, [row[name] for row in table.rows], table.kinds[name])
        ways = (
            one
            for one in (whole, *parts_of(whole))
            if one.filled == whole.filled and any(_has(value, typed) for value in one.values)
        )
        picks[name] = (Pick(name, next(ways, whole).trim),)
    is_trimmed = any(pick.trim for (pick,) in picks.values())
    return table.with_mapping(FieldMap(picks, frozenset(picks))) if is_trimmed else table


def _has(value: object, typed: object) -> bool:
    members = value if isinstance(value, list) else [value]
    return any(fold(str(one)) == fold(str(typed)) for one in (value, *members))
