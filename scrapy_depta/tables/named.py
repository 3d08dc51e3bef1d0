"""A table's columns as candidates for the user's fields."""

from __future__ import annotations

from scrapy_depta.fields.candidates import Candidate, Name
from scrapy_depta.fields.matching import match
from scrapy_depta.fields.schema import Schema
from scrapy_depta.tables.template import Table


def with_fields(table: Table, schema: Schema) -> Table:
    """The table, still in its own columns, with a `mapping` for these fields.

    The picks that its template has are kept. What was left out as no column becomes one if a field
    needs it.
    """
    candidates = [
        Candidate(name, [row[name] for row in table.rows], kind, [Name(name, "class")])
        for name, kind in table.kinds.items()
    ]
    known = table.template.mapping if table.origin else None
    return table.with_mapping(match(schema, candidates, {}, known))
