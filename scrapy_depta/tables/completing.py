"""The whole of a field that a list's markup cuts short, or spreads over several paragraphs."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

from scrapy_depta.fields.mapping import FieldMap, Pick
from scrapy_depta.fields.names.meanings import meaning_of
from scrapy_depta.fields.schema import Schema
from scrapy_depta.records.columns import Column
from scrapy_depta.records.fields import AS_TEXT
from scrapy_depta.tables.storage import Learnt
from scrapy_depta.tables.template import Table

_ELLIPSES = ("...", "…")
_ENDS = (*_ELLIPSES, *'.!?:。"”)')
_LEAST_WORDS = 5


def cut_sources(table: Table, sources: Iterable[str]) -> list[str]:
    """Those of which this page shows some value cut short."""
    return [name for name in sources if any(_is_cut(row.get(name)) for row in table.rows)]


def completed(mapping: FieldMap, table: Table, schema: Schema) -> FieldMap:
    template = table.template if table.origin else None
    if not isinstance(template, Learnt):
        return mapping
    picks = dict(mapping.picks)
    for wanted in schema.fields:
        if wanted.name in mapping.fixed or not (its := picks[wanted.name]) or its[0].trim:
            continue
        taken = {p.source for name, others in picks.items() if name != wanted.name for p in others}
        is_text = table.kinds.get(its[0].source) == "text"
        if (
            is_text
            and cut_sources(table, [its[0].source])
            and (full := _uncut(table, its[0].source))
        ):
            picks[wanted.name] = its if full in taken else (Pick(full), *its)
        elif "prose" in meaning_of(wanted).signs:
            own = {pick.source for pick in its}
            for run in _paragraphs(table, template, taken):
                if len(run) > 1 and not own.isdisjoint(column.name for column in run):
                    slots = " + ".join(str(column.sources[0].slot) for column in run)
                    rest = (pick for pick in its if " + " not in pick.source)
                    picks[wanted.name] = (Pick(f"{AS_TEXT} of {slots}"), *rest)
    return replace(mapping, picks=picks)


def _is_cut(value: object) -> bool:
    return isinstance(value, str) and value.endswith(_ELLIPSES)


def _uncut(table: Table, source: str) -> str | None:
    """A source, such as a `title` attribute, that starts as this one does and goes on."""
    assert table.origin
    shown = [row[source] for row in table.rows]

    def completes(values: Sequence[Any]) -> bool:
        pairs = [(a, b) for a, b in zip(shown, values, strict=True) if isinstance(a, str) and b]
        starts = (isinstance(b, str) and b.startswith(a.rstrip(".… ")[:-1]) for a, b in pairs)
        return all(starts) and any(_is_cut(a) and not _is_cut(b) for a, b in pairs)

    for name, kind in table.template.kinds.items():
        if kind == "text" and completes([row[name] for row in table.rows]):
            return name
    spares = table.template.spares(table.origin)
    return next((name for name, spare in spares.items() if completes(spare.values)), None)


def _paragraphs(table: Table, template: Learnt, taken: set[str]) -> Iterator[list[Column]]:
    """The runs of like paragraphs that have sentences."""
    by_slot = {
        column.sources[0].slot: column
        for column in template.columns
        if column.sources[0].aspect == AS_TEXT and column.name not in taken and not column.label
    }
    for parent in template.root.walk():
        for symbol, slots in groupby(parent.children, lambda slot: slot.symbol):
            if symbol.tag == "p":
                columns = (by_slot[slot.number] for slot in slots if slot.number in by_slot)
                yield [column for column in columns if _has_sentences(table, column)]


def _has_sentences(table: Table, column: Column) -> bool:
    texts = [text for row in table.rows if isinstance(text := row[column.name], str)]
    texts = texts or list(column.examples)
    sentences = sum(text.endswith(_ENDS) and text.count(" ") >= _LEAST_WORDS for text in texts)
    return 2 * sentences > len(texts)
