"""Where the user's fields stand in a form's rows.

Rows are planned with and stored in the site's own columns, so a state serves any fields.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from harvest_core.page.text import language_of
from scrapy_depta.fields.mapping import FieldMap
from scrapy_depta.fields.matching import match
from scrapy_depta.fields.schema import Schema
from scrapy_depta.tables import Table
from scrapy_depta.tables.list_weights import WEIGHTS
from scrapy_depta.tables.mapping_text import dump_mapping, load_mapping
from scrapy_depta.tables.named import candidates_of, with_fields
from scrapy_depta.tables.template import is_spare

from ..planning import Cells
from .keys import kinds_of


class ResultFields:
    def __init__(self, schema: Schema | None) -> None:
        self.mapping: FieldMap | None = None
        self.language = ""
        self._schema = schema
        self._columns: set[str] = set()  # that have been candidates

    def dump(self) -> dict[str, Any] | None:
        return dump_mapping(self.mapping) if self.mapping else None

    def restore(self, data: Mapping[str, Any] | None) -> None:
        self.mapping = load_mapping(data) if data else None

    def study(self, table: Table) -> Table:
        """For a list in the first layout. Its rows gain what a field needs and no column has."""
        if self._schema is None:
            return table
        is_by_example = table.template.mapping is not None and self.mapping is None
        known = table if is_by_example or not self.mapping else table.with_mapping(self.mapping)
        named = with_fields(known, self._schema)
        self.mapping = named.mapping
        self.language = next((language_of(top) for tops in table.elements for top in tops), "")
        self._columns.update(name for row in named.rows for name in row if row[name] is not None)
        return replace(table, rows=named.rows)

    def mapping_for(self, rows: Sequence[Cells]) -> FieldMap | None:
        """Rows that no list has shown, as stored ones, have only their columns' names to go by."""
        if self._schema is None:
            return None
        kinds = {name: kind for name, kind in kinds_of(rows).items() if name[:1] != "_"}
        is_settled = self.mapping and list(self.mapping.picks) == self._schema.names
        if not is_settled or not self._columns.issuperset(kinds):
            self._columns.update(kinds)
            table = Table([{name: row.get(name) for name in kinds} for row in rows], kinds)
            self.mapping = match(self._schema, candidates_of(table), WEIGHTS, self.mapping)
        return self.mapping

    def own_cells(self, cells: Cells) -> Cells:
        """Without what an earlier run kept only for its fields."""
        if self._schema or not self.mapping:
            return cells
        return {name: cell for name, cell in cells.items() if not is_spare(name)}
