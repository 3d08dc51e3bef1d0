"""Where the user's fields stand in a form's rows.

Rows are planned with and stored in the site's own columns, so a state serves any fields.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from scrapy_depta.fields.mapping import FieldMap
from scrapy_depta.fields.matching import match
from scrapy_depta.fields.schema import Schema, schema_of
from scrapy_depta.tables import Hint, Table
from scrapy_depta.tables.content import Content
from scrapy_depta.tables.examples import ExampleError
from scrapy_depta.tables.extracting import chosen_list
from scrapy_depta.tables.list_weights import WEIGHTS
from scrapy_depta.tables.mapping_text import dump_mapping, load_mapping
from scrapy_depta.tables.named import candidates_of, with_fields
from scrapy_depta.tables.template import is_spare

from ..planning import Cells
from .keys import kinds_of


class ResultFields:
    def __init__(self, schema: Schema | None, hint: Hint) -> None:
        self.mapping: FieldMap | None = None
        self.language, self.has_example = "", bool(hint.example)
        #: The example's row, and the example's values that only its own page can have.
        self.sighting: tuple[Cells, Mapping[str, object]] | None = None
        self._given, self._hint = schema, hint
        self._columns: set[str] = set()  # that have been candidates

    @property
    def schema(self) -> Schema | None:
        """An example whose values are all whole cells has named the columns, and needs none."""
        is_by_example = self.mapping and self.has_example
        return self._given or (schema_of(list(self._hint.example)) if is_by_example else None)

    def dump(self) -> dict[str, Any] | None:
        return dump_mapping(self.mapping) | {"sighting": self.sighting} if self.mapping else None

    def restore(self, data: Mapping[str, Any] | None) -> None:
        self.mapping = load_mapping(data) if data else None
        self.sighting = data["sighting"] if data else None

    def hinted_list(self, content: Content) -> Table | None:
        """In its own columns. Raises `HintError`."""
        hint = self._hint
        try:
            table = chosen_list(content, hint, self._given)
        except ExampleError as error:
            if not (error.sighting and (found := error.sighting.best)):
                raise
            rest = {name: value for name, value in hint.example.items() if name not in found}
            table = chosen_list(content, replace(hint, on_pages=frozenset(rest)), self._given)
            self.sighting = {**error.sighting.best_row, "_url": content.url}, rest
        if not (table and table.mapping and table.origin):
            return table
        self.mapping, template = table.mapping, replace(table.template, mapping=None)
        return Table(table.rows, template.kinds, replace(table.origin, template=template))

    def study(self, table: Table) -> Table:
        """For a list in the first layout. Its rows gain what a field needs and no column has."""
        if (schema := self.schema) is None:
            return table
        named = with_fields(table.with_mapping(self.mapping) if self.mapping else table, schema)
        self.mapping = named.mapping
        self.language = table.language
        rows = named.rows_with_links()
        self._columns.update(name for row in rows for name in row if row[name] is not None)
        return replace(table, rows=rows)

    def mapping_for(self, rows: Sequence[Cells]) -> FieldMap | None:
        """Rows that no list has shown, as stored ones, have only their columns' names to go by."""
        if (schema := self.schema) is None:
            return None
        kinds = {name: kind for name, kind in kinds_of(rows).items() if name[:1] != "_"}
        is_settled = self.mapping and list(self.mapping.picks) == schema.names
        if not is_settled or not self._columns.issuperset(kinds):
            self._columns.update(kinds)
            table = Table([{name: row.get(name) for name in kinds} for row in rows], kinds)
            self.mapping = match(schema, candidates_of(table), WEIGHTS, self.mapping)
        return self.mapping

    def own_cells(self, cells: Cells) -> Cells:
        """Without what an earlier run kept only for its fields."""
        if self.schema or not self.mapping:
            return cells
        return {name: cell for name, cell in cells.items() if not is_spare(name)}
