"""A template for records that stand in markup."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, repeat
from typing import Any

from lxml.html import HtmlElement

from harvest_core.data.lists import list_showing
from harvest_core.data.totals import total_of
from harvest_core.page.document import Document, Source
from harvest_core.page.fragments import is_fragment
from harvest_core.page.markup import TEXT
from harvest_core.page.tree import Node
from harvest_core.rows.counts import counts_on
from scrapy_depta.records.alignment import Alignment, align, place
from scrapy_depta.records.columns import Column, Omission
from scrapy_depta.records.fields import (
    AS_IMAGE,
    AS_LINK,
    AS_TEXT,
    ATTRIBUTES,
    SECTION,
    Field,
    Values,
    as_list,
    changed_marks,
    find_marks,
    read_attributes,
    read_fields,
)
from scrapy_depta.records.headers import under_headers
from scrapy_depta.records.membership import best_fitting, members, with_spans_filled
from scrapy_depta.records.sections import sections_of
from scrapy_depta.records.settling import Found
from scrapy_depta.tables.collector import collector_paused
from scrapy_depta.tables.content import Content, read_content
from scrapy_depta.tables.covering import cover
from scrapy_depta.tables.drift import (
    broken_grammar,
    changed_header,
    inserted_column,
    shifted_values,
    swapped_columns,
)
from scrapy_depta.tables.dtd import write_dtd
from scrapy_depta.tables.guessing import guess_names
from scrapy_depta.tables.leads import leads_of
from scrapy_depta.tables.storage import Learnt, dump, load
from scrapy_depta.tables.template import Aligned, Fit, Origin, Row, Spare, Table
from scrapy_depta.xpaths import XPaths, export

_URLS = (AS_LINK, AS_IMAGE)
_PARAGRAPHS = re.compile(r"text of \d{1,9}(?: \+ \d{1,9})+")


class MarkupTemplate(Learnt):
    reads_data = False

    @property
    def place(self) -> str:
        return self.region.containers

    @property
    def is_bare_table(self) -> bool:
        return self.region.cut.opener.tag == "tr" and not self.headers

    @collector_paused()
    def fit(self, source: Source | Content) -> Fit:
        content = read_content(source)
        if (document := content.document) is None:
            return Fit(None)
        candidates = under_headers(self._candidates(document), self.headers)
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
        template, values, aligned = self._read(records, alignment, document, {})
        known = len(self.columns)
        if fault := shifted_values(template.columns, values, known):
            return Fit(None, [fault])
        if self.is_bare_table and (
            fault := inserted_column(template.columns, values, known)
            or swapped_columns(self.columns, values[:known])
        ):
            return Fit(None, [fault])
        return Fit(template._table(records, values, aligned, content), faults)

    def tabulate(self, found: Found, content: Content, guesses: bool) -> Table:
        """The table of the records that this template is being learnt from."""
        assert content.document
        template, values, aligned = self._read(
            found.records, found.alignment, content.document, found.captions, guesses
        )
        return template._table(found.records, values, aligned, content)

    def total_of(self, origin: Origin) -> int | None:
        tops = [element for row in origin.elements for element in row]
        if not tops or not (document := origin.content.document):
            return None
        counts = counts_on(document.root, tops, len(origin.elements), 1).records
        if counts:
            return next((count.value for count in counts if not count.at_least), None)
        listed = list_showing(origin.content.data, document)
        is_this_list = listed and 2 * len(listed.records) > len(origin.elements)
        return total_of(listed) if listed and is_this_list else None

    def spares(self, origin: Origin, names: Collection[str] | None = None) -> dict[str, Spare]:
        aligned, document = origin.aligned, origin.content.document
        assert aligned and document
        fields = aligned.fields
        named = {f"{f.aspect} of {f.slot}": f for f in (*fields, *self.omitted, *self.quiet)}
        if names is None:
            sources = {source for column in self.columns for source in column.sources}
            named = {name: field for name, field in named.items() if field not in sources}
        else:
            named = {name: named[name] for name in names if name in named}
        # Attributes are read only where they are asked for.
        if unread := [
            f for f in named.values() if f not in fields and (f.is_mark or f.aspect in ATTRIBUTES)
        ]:
            fields = {**fields, **read_attributes(aligned.alignment, unread)}
        spares = {
            name: Spare(f, f.aspect if f.aspect in _URLS else "text", aligned.by_row(fields[f]))
            for name, f in named.items()
            if f in fields
        }
        for name in filter(_PARAGRAPHS.fullmatch, names or ()):
            run = [Field(int(slot), AS_TEXT) for slot in name.split()[2::2]]
            if found := [fields[field] for field in run if field in fields]:
                texts = (chain(*map(as_list, its)) for its in zip(*found, strict=True))
                values = aligned.by_row(["\n".join(its) or None for its in texts])
                spares[name] = Spare(run[0], "text", values)
        return spares

    def xpaths_of(self, columns: Sequence[Column], rows: list[Row], origin: Origin) -> XPaths:
        document = origin.content.document
        assert document
        return export(self.region, self.heading, columns, rows, origin.records, document)

    def dtd(self) -> str:
        return write_dtd(self.root, self.columns)

    def _dump(self) -> dict[str, Any]:
        return dump(self)

    @classmethod
    def _load(cls, data: Mapping[str, Any]) -> MarkupTemplate:
        return load(cls, data)

    def _candidates(self, document: Document) -> list[Node]:
        root = document.root
        records = self.region.records(root)
        if not records and (other := self.region.with_other_tbody()) != self.region:
            records = other.records(root)
        if document.html and is_fragment(document.html):
            loose = (region.records(root) for region in self.region.in_fragments())
            return best_fitting([records, *loose], self.root, self.required)
        return records

    def _read(
        self,
        records: Sequence[Node],
        alignment: Alignment,
        document: Document,
        captions: Mapping[int, str],
        guesses: bool = False,
    ) -> tuple[MarkupTemplate, list[Values], Aligned]:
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
        aligned = Aligned(alignment, fields, captions, range(len(records)))
        guess = partial(guess_names, template, aligned) if guesses else None
        if grown := cover(self.columns, omitted, fields, alignment, self.headers, captions, guess):
            columns, omitted = grown
            if self.is_closed:
                columns = columns[: len(self.columns)]
            template = replace(template, columns=columns, omitted=omitted)
        values = [column.read(fields, len(records)) for column in template.columns]
        return template, values, aligned

    def _table(
        self, records: Sequence[Node], values: list[Values], aligned: Aligned, content: Content
    ) -> Table:
        kinds, document = self.kinds, content.document
        assert document
        rows = list(map(dict, map(zip, repeat(list(kinds)), zip(*values, strict=True))))
        if rows and (leads := leads_of(records[0], self.columns, rows, document)):
            records = [*(node for node, _ in leads), *records]
            rows = [*(row for _, row in leads), *rows]
            aligned = aligned._replace(numbers=[*[None] * len(leads), *aligned.numbers])
        elements = list(map(_elements_of, records))
        size = len(rows)
        return Table(
            rows, kinds, Origin(self, content, elements[:size], records[:size], None, aligned)
        )


def _elements_of(record: Node) -> tuple[HtmlElement, ...]:
    nodes = record.children
    if len(nodes) == 1 and nodes[0].tag != TEXT:
        return (nodes[0].element,)
    return tuple([node.element for node in nodes if node.tag != TEXT])
