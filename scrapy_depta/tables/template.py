"""A list's layout, learnt once, that reads other pages with the same column names."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import repeat
from typing import Any, NamedTuple

from lxml.html import HtmlElement

from harvest_core.page.document import Document, Source, read_document
from harvest_core.page.markup import TEXT
from harvest_core.page.tree import Node
from scrapy_depta.records.alignment import Alignment, align, place
from scrapy_depta.records.columns import Column, Omission
from scrapy_depta.records.fields import SECTION, Field, Value, Values, read_fields
from scrapy_depta.records.headers import under_headers
from scrapy_depta.records.membership import members
from scrapy_depta.records.region import Region
from scrapy_depta.records.sections import Heading, sections_of
from scrapy_depta.records.settling import Found
from scrapy_depta.records.slots import Slot
from scrapy_depta.tables.collector import collector_paused
from scrapy_depta.tables.covering import cover
from scrapy_depta.tables.drift import (
    broken_grammar,
    changed_header,
    inserted_column,
    shifted_values,
)
from scrapy_depta.tables.dtd import write_dtd
from scrapy_depta.xpaths import XPaths, export

Row = dict[str, Value]


@dataclass(frozen=True)
class Table:
    """The records of one list. Every row has the same keys; a blank is None."""

    rows: list[Row]
    template: Template = field(repr=False)
    elements: list[tuple[HtmlElement, ...]] = field(repr=False)  # each row's top elements
    _records: Sequence[Node] = field(repr=False, compare=False)
    _document: Document = field(repr=False, compare=False)

    @property
    def columns(self) -> list[str]:
        return [column.name for column in self.template.columns]

    def with_columns(self, names: Mapping[str, str]) -> Table:
        """Only these columns, in this order, each under its new name. The template follows."""
        template = self.template
        by_name = {column.name: column for column in template.columns}
        removed = {
            source: Omission(is_unwanted=True)
            for column in template.columns
            if column.name not in names
            for source in column.sources
        }
        columns = tuple(replace(by_name[old], name=new) for old, new in names.items())
        return Table(
            [{new: row[old] for old, new in names.items()} for row in self.rows],
            replace(template, columns=columns, omitted={**template.omitted, **removed}),
            self.elements,
            self._records,
            self._document,
        )

    def xpaths(self) -> XPaths:
        """Plain XPaths for these rows, checked on their page. Print them for a callback."""
        region, heading, columns = (
            self.template.region,
            self.template.heading,
            self.template.columns,
        )
        return export(region, heading, columns, self.rows, self._records, self._document)


class Fit(NamedTuple):
    """A template's reading of a page, and the signs that the layout has changed."""

    table: Table | None  # None where values would land in the wrong columns
    faults: Sequence[str] = ()


@dataclass(frozen=True, eq=False)
class Template:
    region: Region
    root: Slot = field(repr=False)
    required: tuple[int, ...] = field(repr=False)  # the slots that nearly every record fills
    columns: tuple[Column, ...] = ()
    omitted: Mapping[Field, Omission] = field(default_factory=dict, repr=False)
    headers: Mapping[int, str] = field(default_factory=dict, repr=False)
    heading: Heading | None = field(default=None, repr=False)
    is_closed: bool = False  # the user chose the columns, so none is added

    @property
    def kinds(self) -> dict[str, str]:
        """For each column, "text", "link" or "image"."""
        return {column.name: column.kind for column in self.columns}

    @property
    def is_bare_table(self) -> bool:
        """Whether the columns have neither headers nor markup, only their places."""
        return self.region.cut.opener.tag == "tr" and not self.headers

    def apply(self, source: Source, *, url: str | None = None) -> Table | None:
        """The records of another page, or None if it has none in this layout.

        A value that has no column gets a new one, in the returned table's template.
        """
        return self.fit(read_document(source, url)).table

    @collector_paused()
    def fit(self, document: Document) -> Fit:
        candidates = under_headers(self._candidates(document.root), self.headers)
        if not candidates:
            return Fit(None)
        alignment = place(candidates, self.root)
        records = members(candidates, alignment, self.required, self.region)
        if not records:
            return Fit(None)
        if fault := changed_header(self.headers, records):
            return Fit(None, [fault])
        if len(records) < len(candidates):
            alignment = place(records, self.root)
        faults = list(broken_grammar(alignment, self.columns))
        if alignment.strays:
            alignment = align(records, self.root)
        template, values = self._read(records, alignment, document, {})
        known = len(self.columns)
        if fault := shifted_values(template.columns, values, known):
            return Fit(None, [fault])
        if self.is_bare_table and (fault := inserted_column(template.columns, values, known)):
            return Fit(None, [fault])
        return Fit(template._table(records, values, document), faults)

    def tabulate(self, found: Found, document: Document) -> Table:
        """The table of the records that this template is being learnt from."""
        template, values = self._read(found.records, found.alignment, document, found.captions)
        return template._table(found.records, values, document)

    def dtd(self) -> str:
        """The grammar of a record, as a DTD."""
        return write_dtd(self.root, self.columns)

    def to_dict(self) -> dict[str, Any]:
        """The template as data for JSON."""
        from scrapy_depta.tables.storage import dump

        return dump(self)

    @staticmethod
    def from_dict(data: Mapping[str, Any]) -> Template:
        from scrapy_depta.tables.storage import load

        return load(data)

    def _candidates(self, root: HtmlElement) -> list[Node]:
        if records := self.region.records(root):
            return records
        other = self.region.with_other_tbody()
        return [] if other == self.region else other.records(root)

    def _read(
        self,
        records: Sequence[Node],
        alignment: Alignment,
        document: Document,
        captions: Mapping[int, str],
    ) -> tuple[Template, list[Values]]:
        sources = {source for column in self.columns for source in column.sources}
        fields = read_fields(alignment, document, sources or None)
        if self.heading and any(sections := sections_of(records, self.heading)):
            fields[SECTION] = list(sections)
        template = self if alignment.root is self.root else replace(self, root=alignment.root)
        if grown := cover(self.columns, self.omitted, fields, alignment, self.headers, captions):
            columns, omitted = grown
            if self.is_closed:
                columns = columns[: len(self.columns)]
            template = replace(template, columns=columns, omitted=omitted)
        return template, [column.read(fields, len(records)) for column in template.columns]

    def _table(self, records: Sequence[Node], values: list[Values], document: Document) -> Table:
        names = [column.name for column in self.columns]
        rows = list(map(dict, map(zip, repeat(names), zip(*values, strict=True))))
        elements = [tuple([n.element for n in r.children if n.tag != TEXT]) for r in records]
        return Table(rows, self, elements[: len(rows)], records[: len(rows)], document)
