"""A list's layout, learnt once, that reads other pages with the same column names."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import repeat
from typing import Any, NamedTuple

from lxml.html import HtmlElement

from harvest_core.errors import HarvestError
from harvest_core.page.document import Document, Source, read_document
from harvest_core.page.markup import TEXT
from harvest_core.page.tree import Node
from scrapy_depta.records.alignment import Alignment, align, place
from scrapy_depta.records.columns import Omission
from scrapy_depta.records.fields import (
    SECTION,
    Value,
    Values,
    changed_marks,
    find_marks,
    read_fields,
)
from scrapy_depta.records.headers import under_headers
from scrapy_depta.records.membership import members, with_spans_filled
from scrapy_depta.records.sections import sections_of
from scrapy_depta.records.settling import Found
from scrapy_depta.tables.collector import collector_paused
from scrapy_depta.tables.covering import cover
from scrapy_depta.tables.drift import (
    broken_grammar,
    changed_header,
    inserted_column,
    shifted_values,
    swapped_columns,
)
from scrapy_depta.tables.dtd import write_dtd
from scrapy_depta.tables.leads import leads_of
from scrapy_depta.tables.storage import Learnt, dump, load
from scrapy_depta.xpaths import XPaths, export

Row = dict[str, Value]


@dataclass(frozen=True)
class Origin:
    """Where the rows of a table stood in markup, and the template that read them."""

    template: Template
    elements: list[tuple[HtmlElement, ...]]
    records: Sequence[Node] = field(compare=False)
    document: Document = field(compare=False)


@dataclass(frozen=True)
class Table:
    """The records of one list. Every row has the same keys; a blank is None."""

    rows: list[Row]
    kinds: Mapping[str, str] = field(repr=False)  # for each column, "text", "link" or "image"
    origin: Origin | None = field(default=None, repr=False)  # None unless read from markup

    @property
    def columns(self) -> list[str]:
        return list(self.kinds)

    @property
    def identifying_kinds(self) -> Mapping[str, str]:
        """As `kinds`, but what only the markup has is a "mark", and so no part of a row's id."""
        columns = self.origin.template.columns if self.origin else ()
        return {**self.kinds, **{c.name: "mark" for c in columns if c.sources[0].is_mark}}

    @property
    def elements(self) -> list[tuple[HtmlElement, ...]]:
        """Each row's top elements."""
        return self.origin.elements if self.origin else []

    @property
    def template(self) -> Template:
        return self._in_markup().template

    def with_columns(self, names: Mapping[str, str], *, closed: bool = False) -> Table:
        """Only these columns, in this order, each under its new name. The template follows."""
        origin = self.origin
        return replace(
            self,
            rows=[{new: row[old] for old, new in names.items()} for row in self.rows],
            kinds={new: self.kinds[old] for old, new in names.items()},
            origin=origin and replace(origin, template=self.template.with_columns(names, closed)),
        )

    def only(self, numbers: Sequence[int]) -> Table:
        """Only the rows at these places."""
        origin = self.origin and replace(
            self.origin,
            elements=[self.origin.elements[number] for number in numbers],
            records=[self.origin.records[number] for number in numbers],
        )
        return replace(self, rows=[self.rows[number] for number in numbers], origin=origin)

    def xpaths(self) -> XPaths:
        """Plain XPaths for these rows, checked on their page. Print them for a callback."""
        its, origin = self.template, self._in_markup()
        return export(
            its.region, its.heading, its.columns, self.rows, origin.records, origin.document
        )

    def _in_markup(self) -> Origin:
        if self.origin is None:
            raise HarvestError("these rows were not read from markup, so they have no template")
        return self.origin


class Fit(NamedTuple):
    """A template's reading of a page, and the signs that the layout has changed."""

    table: Table | None  # None where values would land in the wrong columns
    faults: Sequence[str] = ()


class Template(Learnt):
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
        records = with_spans_filled(records, self.root)
        if records != candidates:
            alignment = place(records, self.root)
        faults = list(broken_grammar(alignment, self.columns))
        if alignment.strays:
            alignment = align(records, self.root)
        template, values = self._read(records, alignment, document, {})
        known = len(self.columns)
        if fault := shifted_values(template.columns, values, known):
            return Fit(None, [fault])
        if self.is_bare_table and (
            fault := inserted_column(template.columns, values, known)
            or swapped_columns(self.columns, values[:known])
        ):
            return Fit(None, [fault])
        return Fit(template._table(records, values, document), faults)

    def tabulate(self, found: Found, document: Document) -> Table:
        """The table of the records that this template is being learnt from."""
        template, values = self._read(found.records, found.alignment, document, found.captions)
        return template._table(found.records, values, document)

    def with_columns(self, names: Mapping[str, str], closed: bool) -> Template:
        by_name = {column.name: column for column in self.columns}
        removed = [s for column in self.columns if column.name not in names for s in column.sources]
        return replace(
            self,
            columns=tuple(replace(by_name[old], name=new) for old, new in names.items()),
            omitted={**self.omitted, **dict.fromkeys(removed, Omission(is_unwanted=True))},
            is_closed=self.is_closed or closed,
        )

    def dtd(self) -> str:
        """The grammar of a record, as a DTD."""
        return write_dtd(self.root, self.columns)

    def to_dict(self) -> dict[str, Any]:
        """The template as data for JSON."""
        return dump(self)

    @staticmethod
    def from_dict(data: Mapping[str, Any]) -> Template:
        return load(Template, data)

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
        marks, quiet = changed_marks(alignment, self.quiet) if sources else find_marks(alignment)
        fields = read_fields(alignment, document, sources or None, marks)
        if self.heading and any(sections := sections_of(records, self.heading)):
            fields[SECTION] = list(sections)
        template = self if alignment.root is self.root else replace(self, root=alignment.root)
        if quiet != self.quiet:
            template = replace(template, quiet=quiet)
        # A mark that has changed is a value, also where all the records of this page agree.
        omitted = (
            {**self.omitted, **dict.fromkeys(marks, Omission())}
            if sources and marks
            else self.omitted
        )
        if grown := cover(self.columns, omitted, fields, alignment, self.headers, captions):
            columns, omitted = grown
            if self.is_closed:
                columns = columns[: len(self.columns)]
            template = replace(template, columns=columns, omitted=omitted)
        return template, [column.read(fields, len(records)) for column in template.columns]

    def _table(self, records: Sequence[Node], values: list[Values], document: Document) -> Table:
        kinds = self.kinds
        rows = list(map(dict, map(zip, repeat(list(kinds)), zip(*values, strict=True))))
        if rows and (leads := leads_of(records[0], self.columns, rows, document)):
            records = [*(node for node, _ in leads), *records]
            rows = [*(row for _, row in leads), *rows]
        elements = [tuple([n.element for n in r.children if n.tag != TEXT]) for r in records]
        return Table(
            rows, kinds, Origin(self, elements[: len(rows)], records[: len(rows)], document)
        )
