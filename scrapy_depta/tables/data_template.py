"""A template for records that stand in data."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from harvest_core.data.lists import ListPlace, RecordList, list_at
from harvest_core.data.totals import total_of
from harvest_core.errors import HarvestError
from harvest_core.page.document import Source
from scrapy_depta.data.columns import cover
from scrapy_depta.data.fields import read_fields
from scrapy_depta.records.columns import Column, Omission
from scrapy_depta.records.fields import Field
from scrapy_depta.tables.content import Content, read_content
from scrapy_depta.tables.storage import STORED, VERSION, check_version
from scrapy_depta.tables.template import Fit, Origin, Row, Table, Template
from scrapy_depta.xpaths import XPaths


@dataclass
class _Stored:
    version: int
    columns: tuple[Column, ...]
    places: tuple[ListPlace, ...]
    omitted: Mapping[Field, Omission]
    closed: bool


@dataclass(frozen=True, eq=False)
class DataTemplate(Template, reads_data=True):
    places: tuple[ListPlace, ...]

    @property
    def place(self) -> str:
        return "/".join([self.places[0].carrier, *self.places[0].steps])

    def fit(self, source: Source | Content) -> Fit:
        content = read_content(source)
        for place in self.places:
            if (listed := list_at(content.data, place)) and listed.records:
                return Fit(self.tabulate(listed, content))
        return Fit(None)

    def tabulate(self, listed: RecordList, content: Content) -> Table:
        fields, size = read_fields(listed.records), len(listed.records)
        columns, omitted = cover(self.columns, self.omitted, fields)
        template = self
        if not self.is_closed and columns != self.columns:
            template = replace(self, columns=columns, omitted=omitted)
        values = [fields.get(column.sources[0], [None] * size) for column in template.columns]
        kinds = template.kinds
        rows = [dict(zip(kinds, row, strict=True)) for row in zip(*values, strict=True)]
        return Table(rows, kinds, Origin(template, content, listed=listed))

    def total_of(self, origin: Origin) -> int | None:
        return total_of(origin.listed) if origin.listed else None

    def xpaths_of(self, rows: list[Row], origin: Origin) -> XPaths:
        raise self._lacks("XPaths")

    def dtd(self) -> str:
        raise self._lacks("DTD")

    def _lacks(self, what: str) -> HarvestError:
        return HarvestError(f"these records stand in data ({self.place}), which has no {what}")

    def _dump(self) -> dict[str, Any]:
        stored = _Stored(VERSION, self.columns, self.places, self.omitted, self.is_closed)
        return dict(STORED.dump(stored))

    @classmethod
    def _load(cls, data: Mapping[str, Any]) -> DataTemplate:
        check_version(data)
        its = STORED.load(_Stored, data, "it")
        return cls(its.places, columns=its.columns, omitted=its.omitted, is_closed=its.closed)


def table_of(listed: RecordList, content: Content) -> Table | None:
    table = DataTemplate((listed.place,)).tabulate(listed, content)
    return table if table.rows else None
