"""The values of the user's fields, in the types that the item class declares."""

from __future__ import annotations

from collections.abc import Sequence

from scrapy_depta.fields.schema import Schema
from scrapy_depta.tables.template import Row


class Converter:
    """For one site, so that a field is read in the same way on every page.

    With `types_all`, numbers, prices and dates are typed also where no type is declared.
    """

    def __init__(self, schema: Schema, *, types_all: bool = False) -> None:
        self._schema, self._types_all = schema, types_all

    def rows(self, rows: Sequence[Row], language: str = "") -> list[Row]:
        """Each row keeps exactly its keys. `language` is the page's."""
        return list(rows)
