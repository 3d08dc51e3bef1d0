"""Reading a site's pages of one kind in the same way."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from scrapy_depta.fields.mapping import FieldMap
from scrapy_depta.fields.matching import match
from scrapy_depta.fields.schema import Schema
from scrapy_depta.items.sheet import Sheet

#: So many pages, studied together, settle a mapping.
SAMPLE_PAGES = 10


class Item(NamedTuple):
    values: dict[str, Any]  # as text, not yet converted
    sources: dict[str, str]  # of the fields that have a value


class SiteItems:
    """`mapping` is what an earlier run, or another worker, has learnt."""

    def __init__(self, schema: Schema | None, mapping: FieldMap | None = None) -> None:
        self._schema = schema or Schema(())
        self.mapping = mapping

    def study(self, sheets: Sequence[Sheet], examples: Sequence[Mapping[str, object]] = ()) -> None:
        """`examples` has, for each sheet, the values that it is known to have, if any."""
        for sheet in sheets:
            self.mapping = match(self._schema, sheet.candidates, {}, self.mapping)

    def read(self, sheet: Sheet) -> Item:
        if self.mapping is None:
            self.study([sheet])
        assert self.mapping
        values = self.mapping.read({one.source: one.values[0] for one in sheet.candidates})
        picks = self.mapping.picks
        return Item(values, {n: picks[n][0].source for n in values if values[n] is not None})
