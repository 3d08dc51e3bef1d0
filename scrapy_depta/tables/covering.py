"""Growing a template's columns until every field of a page has a column or a reason for none."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from harvest_core.page.kinds import PROSE
from harvest_core.page.markup import TEXT
from harvest_core.page.tree import Node
from scrapy_depta.records.alignment import Alignment
from scrapy_depta.records.asides import header_text
from scrapy_depta.records.columns import EXAMPLES, Column, Omission, as_example
from scrapy_depta.records.fields import Field, Values
from scrapy_depta.records.grid import rows_of
from scrapy_depta.records.headers import header_names, header_rows
from scrapy_depta.records.slots import Slot
from scrapy_depta.tables.alternatives import merge_alternatives
from scrapy_depta.tables.boilerplate import without_wording
from scrapy_depta.tables.copies import without_copies
from scrapy_depta.tables.drafts import Draft, draft_fields
from scrapy_depta.tables.names import name_drafts


def cover(
    known: Sequence[Column],
    omitted: Mapping[Field, Omission],
    fields: Mapping[Field, Values],
    alignment: Alignment,
    headers: Mapping[int, str],
    captions: Mapping[int, str],
    guess: Callable[..., dict[Draft, str]] | None,
) -> tuple[tuple[Column, ...], dict[Field, Omission]] | None:
    """The known columns followed by new ones, and the omissions. None if nothing is uncovered."""
    columns = [_without_clashes(column, fields) for column in known]
    columns = [c if c.kind == "text" else _as_list_if_repeated(c, fields, set()) for c in columns]
    if alignment.has_grown:
        lines = {slot.number for slot in alignment.root.walk() if slot.symbol.tag in (TEXT, "p")}
        columns = [_as_list_if_repeated(column, fields, lines) for column in columns]
    sources = {source for column in columns for source in column.sources}
    uncovered = {
        field: values
        for field, values in fields.items()
        if field not in sources and not (field in omitted and omitted[field].holds(values, fields))
    }
    if not uncovered:
        return None if columns == list(known) else (tuple(columns), dict(omitted))
    size = len(alignment.instances[0].rows)
    covered = {column.sources[0]: column.read(fields, size) for column in columns}
    drafts = draft_fields(alignment, covered | uncovered)
    as_read = [draft.twin() for draft in drafts] if guess else []
    settled = drafts[: len(columns)]
    for draft, column in zip(settled, columns, strict=True):
        draft.settle(column)
    fresh = drafts[len(columns) :]
    headers = _without_footnotes(headers, alignment.instances[0].nodes)
    for draft in fresh:
        draft.cell, draft.header = cell_of(draft, headers, captions)
        draft.has_varied = draft.field in omitted and omitted[draft.field].copy_of is None
    omissions = {field: why for field, why in omitted.items() if field not in uncovered}
    added = without_copies(without_wording(fresh, omissions), settled, omissions)
    added = merge_alternatives(added, settled)
    ask = guess and (lambda some: guess(some, as_read, _so_far(added), omissions))
    name_drafts(added, [column.name for column in columns], ask)
    columns = [
        replace(column, sources=(*column.sources, *draft.merged))
        for draft, column in zip(settled, columns, strict=True)
    ]
    return (*columns, *map(_column, added)), omissions


def _without_footnotes(headers: Mapping[int, str], records: Sequence[Node]) -> Mapping[int, str]:
    """For names only. A template knows its table by the headers as they stand."""
    plain = dict(headers)
    for row in header_rows(records) if headers else ():
        for cell in row.children:
            if (own := header_text(cell)) != (text := " ".join(cell.text.split())):
                plain = {column: header.replace(text, own) for column, header in plain.items()}
    return plain


def cell_of(
    draft: Draft, headers: Mapping[int, str], captions: Mapping[int, str]
) -> tuple[Slot | None, str]:
    """The cell that a field stands in, and its header."""
    for slot in draft.path[:-2]:
        if slot.flow and slot.flow.rows and (depth := draft.path.index(slot)) < len(draft.examples):
            inner = draft.path[depth + 2]
            if (column := inner.symbol.column) is not None:
                return inner, header_names(rows_of(draft.examples[depth])[:1]).get(column, "")
    if draft.column is not None:
        # A table that folds into cards on a small screen names each cell instead.
        label = draft.examples[:3][-1].element.get("data-label", "")
        return draft.path[2], headers.get(draft.column, label)
    cell = (
        next((slot for slot in draft.path if slot.number in captions), None) if captions else None
    )
    return cell, captions[cell.number] if cell else ""


def _as_list_if_repeated(column: Column, fields: Mapping[Field, Values], lines: set[int]) -> Column:
    """A tag or a link that came once a record so far may turn out to repeat."""
    if column.is_list or column.holds == PROSE or column.sources[0].slot in lines:
        return column
    repeats = any(list in map(type, fields.get(source, ())) for source in column.sources)
    return replace(column, is_list=True) if repeats else column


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
    return column if len(kept) == len(column.sources) else replace(column, sources=tuple(kept))


def _so_far(drafts: Sequence[Draft]) -> tuple[Column, ...]:
    """The columns that have a name already, as far as a guess at the others needs them."""
    return tuple(
        Column(name=d.name, learnt_as=d.name, kind=d.kind, sources=(d.field, *d.merged))
        for d in drafts
        if d.name
    )


def _column(draft: Draft) -> Column:
    symbol = draft.path[-1].symbol
    is_paragraphs = draft.kind == "text" and (
        (draft.holds == PROSE and symbol.tag != "li")
        or (symbol.tag in (TEXT, "p") and symbol in draft.path[-2].repeated)
    )
    return Column(
        name=draft.name,
        kind=draft.kind,
        sources=(draft.field, *draft.merged),
        label=draft.prefix,
        is_list=draft.has_lists and not is_paragraphs,
        holds=draft.holds,
        learnt_as=draft.name,
        examples=tuple(dict.fromkeys(map(as_example, draft.texts[:EXAMPLES]))),
    )
