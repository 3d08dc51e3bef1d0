"""A list's layout, learnt once, that reads other pages with the same column names."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from lxml.html import HtmlElement

from scrapy_depta.page.document import Document, Source, read_document
from scrapy_depta.page.kinds import PROSE, fold
from scrapy_depta.page.markup import TEXT
from scrapy_depta.page.tree import Node
from scrapy_depta.records.alignment import Alignment, align, place
from scrapy_depta.records.headers import header_names, header_rows
from scrapy_depta.records.region import Region
from scrapy_depta.records.sections import Heading, sections_of
from scrapy_depta.records.slots import Slot
from scrapy_depta.tables.columns import Column, Omission
from scrapy_depta.tables.drafts import Draft, draft_fields
from scrapy_depta.tables.fields import SECTION, Field, Value, Values, read_fields
from scrapy_depta.tables.names import name_drafts
from scrapy_depta.tables.tidy import tidy

Row = dict[str, Value]


@dataclass(frozen=True)
class Table:
    """The records of one list. Every row has the same keys; a blank is None."""

    rows: list[Row]
    template: Template = field(repr=False)
    elements: list[tuple[HtmlElement, ...]] = field(repr=False)  # each row's top elements

    @property
    def columns(self) -> list[str]:
        return [column.name for column in self.template.columns]


@dataclass(frozen=True, eq=False)
class Template:
    region: Region
    root: Slot
    required: frozenset[int]  # the slots that nearly every record fills
    columns: tuple[Column, ...] = ()
    omitted: Mapping[Field, Omission] = field(default_factory=dict)
    headers: Mapping[int, str] = field(default_factory=dict)
    heading: Heading | None = None

    @property
    def kinds(self) -> dict[str, str]:
        """For each column, "text", "link" or "image"."""
        return {column.name: column.kind for column in self.columns}

    def to_dict(self) -> dict[str, Any]:
        """The template as data for JSON."""
        from scrapy_depta.tables.storage import dump

        return dump(self)

    @staticmethod
    def from_dict(data: dict[str, Any]) -> Template:
        from scrapy_depta.tables.storage import load

        return load(data)

    def apply(self, source: Source, *, url: str | None = None) -> Table | None:
        """The records of another page, or None if it has none in this layout.

        A value that has no column gets a new one, in the returned table's template.
        """
        document = read_document(source, url)
        candidates = self.region.records(document.root)
        if not candidates:
            return None
        alignment = place(candidates, self.root)
        records = self.fitting(candidates, alignment)
        if not records or not self._has_same_headers(records):
            return None
        if len(records) < len(candidates):
            alignment = place(records, self.root)
        if alignment.strays:
            alignment = align(records, self.root)
        return self.tabulate(records, alignment, document)

    def fitting(self, candidates: Sequence[Node], alignment: Alignment) -> list[Node]:
        """The candidates that have enough of what the records have."""
        filled: Counter[int] = Counter()
        for number in self.required:
            if instances := alignment.instances.get(number):
                filled.update(set(instances.rows))
        wanted = len(self.required)
        return [
            candidate
            for row, candidate in enumerate(candidates)
            if 2 * filled[row] >= wanted + (wanted == 2 and row in alignment.strays)
            or (filled[row] > 1 and row not in alignment.strays)
        ]

    def tabulate(self, records: Sequence[Node], alignment: Alignment, document: Document) -> Table:
        """The table of aligned records, with new columns for the values that have none."""
        fields = read_fields(alignment, document, self._sources if self.columns else None)
        if self.heading and any(sections := sections_of(records, self.heading)):
            fields[SECTION] = list(sections)
        template = self._covering(fields, alignment)
        names = [column.name for column in template.columns]
        values = [column.read(fields, len(records)) for column in template.columns]
        rows = [dict(zip(names, row, strict=True)) for row in zip(*values, strict=True)]
        elements = [tuple([n.element for n in r.children if n.tag != TEXT]) for r in records]
        return Table(rows, template, elements[: len(rows)])

    @cached_property
    def _sources(self) -> frozenset[Field]:
        return frozenset(source for column in self.columns for source in column.sources)

    def _has_same_headers(self, records: Sequence[Node]) -> bool:
        if not self.headers:
            return True
        for column, text in header_names(header_rows(records)).items():
            known = self.headers.get(column, "")
            if text != known and column and fold(known) not in fold(text):
                return False
        return True

    def _covering(self, fields: Mapping[Field, Values], alignment: Alignment) -> Template:
        """This template, grown to have a column or an omission for each of `fields`."""
        columns = [_without_clashes(column, fields) for column in self.columns]
        sources = {source for column in columns for source in column.sources}
        uncovered = {
            field
            for field, values in fields.items()
            if field not in sources
            and not (field in self.omitted and self.omitted[field].holds(values, fields))
        }
        if not uncovered:
            return self if alignment.root is self.root else replace(self, root=alignment.root)
        size = len(alignment.instances[0].rows)
        known = {column.sources[0]: column.read(fields, size) for column in columns}
        drafts = draft_fields(
            alignment, {**known, **{f: fields[f] for f in fields if f in uncovered}}
        )
        settled = drafts[: len(columns)]
        for draft, column in zip(settled, columns, strict=True):
            draft.name, draft.prefix = column.name, column.label
        added, omitted = tidy(drafts[len(columns) :], settled)
        name_drafts(added, self.headers, [column.name for column in columns])
        columns = [
            replace(column, sources=(*column.sources, *draft.merged))
            for draft, column in zip(settled, columns, strict=True)
        ]
        still_omitted = {f: omission for f, omission in self.omitted.items() if f not in uncovered}
        return replace(
            self,
            root=alignment.root,
            columns=(*columns, *map(_column, added)),
            omitted=still_omitted | omitted,
        )


def _without_clashes(column: Column, fields: Mapping[Field, Values]) -> Column:
    """The column without the sources that turn out to stand beside another, not for it."""
    if len(column.sources) < 2:
        return column
    kept: list[Field] = []
    used: set[int] = set()
    for source in column.sources:
        rows = {row for row, value in enumerate(fields.get(source, ())) if value}
        if used.isdisjoint(rows):
            kept.append(source)
            used |= rows
    return replace(column, sources=tuple(kept))


def _column(draft: Draft) -> Column:
    is_list = any(isinstance(value, list) for value in draft.values)
    is_paragraphs = draft.kind == "text" and (
        draft.holds == PROSE
        or (
            draft.path[-1].symbol.tag in (TEXT, "p")
            and draft.path[-1].symbol in draft.path[-2].repeated
        )
    )
    return Column(
        draft.name,
        draft.kind,
        (draft.field, *draft.merged),
        draft.prefix,
        is_list and not is_paragraphs,
        draft.holds,
    )
