"""A table's columns as candidates for the user's fields."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import islice
from typing import Any

from harvest_core.page.kinds import WORDS
from scrapy_depta.data.fields import EACH, WRAPPERS
from scrapy_depta.fields.candidates import Candidate, Name
from scrapy_depta.fields.mapping import FieldMap
from scrapy_depta.fields.matching import match
from scrapy_depta.fields.names.meanings import Meaning, meaning_of
from scrapy_depta.fields.schema import Schema
from scrapy_depta.records.columns import Column
from scrapy_depta.records.fields import AS_IMAGE, Field, Values, as_text
from scrapy_depta.tables.clues import Clues, Surroundings
from scrapy_depta.tables.completing import completed, cut_sources
from scrapy_depta.tables.drafts import draft_fields
from scrapy_depta.tables.list_weights import WEIGHTS
from scrapy_depta.tables.storage import Learnt
from scrapy_depta.tables.template import Origin, Spare, Table

_SAMPLE = 7
_LEAST_VALUES = 2  # of each source, in the sample
#: The default names that say which column is the record's main one.
_MAIN = {"title": "wordy", "link": "main_link", "image": "main_image"}
_ASIDES = ("alt", "title", "aria-label", "image")  # their copies add nothing
_AS_MAIN = 0.5
_PADDING = re.compile(r"(?<=\w{3})(?:Text|_text|\.(?:simpleText|text))+$")
_TITLES = ("title", "name")


def with_fields(table: Table, schema: Schema, example: Mapping[str, object] | None = None) -> Table:
    """The table, still in its own columns, with a `mapping` for these fields.

    The picks that its template has are kept. `example` is as for `match`.
    """
    known = table.template.mapping if table.origin else None
    judged = table.template.judged if table.origin else {}
    seen = judged.get((schema, *known.picks.values()), set()) if known else set()
    if known and not example and _sources(table, known) <= seen:
        return table.with_mapping(known)
    candidates = candidates_of(table, schema, is_whole=bool(example))
    mapping = match(schema, candidates, WEIGHTS, known, example)
    mapping = completed(mapping, table, schema)
    judged[(schema, *mapping.picks.values())] = seen | _sources(table, mapping)
    return table.with_mapping(mapping)


def _sources(table: Table, mapping: FieldMap | None) -> set[object]:
    """All that could change a mapping by being new on this page."""
    if table.origin is None:
        return set()
    template = table.template
    filled = (name for name in template.kinds if any(r[name] is not None for r in table.rows))
    texts = (name for name in mapping.sources if table.kinds.get(name) == "text") if mapping else ()
    cut = cut_sources(table, texts)
    return {*filled, *template.omitted, *(("cut", name) for name in cut)}


def candidates_of(
    table: Table, schema: Schema | None = None, *, is_whole: bool = False
) -> list[Candidate]:
    """Its columns, and what its template leaves out: all, or what these fields may need.

    Unless `is_whole`, they have only some of the rows.
    """
    meanings = list(map(meaning_of, schema.fields)) if schema and not is_whole else [Meaning("")]
    has_topics = all(meaning.name != "title" for meaning in meanings)
    has_images = any(meaning.kind == "image" or not meaning.name for meaning in meanings)
    origin = table.origin
    kinds = table.template.kinds if origin else table.kinds
    values: dict[str, Sequence[Any]] = {name: [row[name] for row in table.rows] for name in kinds}
    if origin is None:
        return [Candidate(n, values[n], kind, [Name(n, "label")]) for n, kind in kinds.items()]
    spares = origin.template.spares(origin)
    values |= {name: spare.values for name, spare in spares.items()}
    rows = range(len(table.rows)) if is_whole else _sample(len(table.rows), values)
    kinds = {**kinds, **{name: spare.kind for name, spare in spares.items()}}
    found = (
        _in_markup(origin, spares, rows, has_images) if origin.aligned else _in_data(origin, spares)
    )
    candidates = []
    columns = {column.name: column for column in origin.template.columns}
    for name, clues in found:
        if column := columns.get(name):
            _add_own(column, clues)
        else:
            clues.cues["left_out"] = 1.0
        sample = [values[name][row] for row in rows]
        cues = {cue: float(value) for cue, value in clues.cues.items() if value}
        names = list(dict.fromkeys(clues.names))
        topics = clues.topics() if has_topics else ()
        candidates.append(Candidate(name, sample, kinds[name], names, cues, topics=topics))
    return candidates


def _sample(size: int, values: Mapping[str, Sequence[Any]]) -> list[int]:
    rows = set(range(0, size, max(1, -(-size // _SAMPLE))))
    for its in values.values():
        if sum(its[row] is not None for row in rows) < _LEAST_VALUES:
            rows.update(islice((n for n, v in enumerate(its) if v is not None), _LEAST_VALUES))
    return sorted(rows)


def _add_own(column: Column, clues: Clues) -> None:
    """What the template has kept of a column."""
    if column.label and column.kind == "text":
        clues.names.append(Name(column.label, "label"))
    if column.name != column.learnt_as:  # the user's word
        clues.names.append(Name(column.name, "label"))
    if cue := _MAIN.get(column.learnt_as):
        clues.cues[cue] = max(clues.cues.get(cue, 0.0), _AS_MAIN)
        clues.cues["main"] = 1.0


def _in_markup(
    origin: Origin, spares: Mapping[str, Spare], rows: Sequence[int], has_images: bool
) -> Iterator[tuple[str, Clues]]:
    aligned, template = origin.aligned, origin.template
    document = origin.content.document
    assert aligned and document and isinstance(template, Learnt)
    some = aligned._replace(numbers=[aligned.numbers[row] for row in rows])
    sampled = {field: some.by_row(values) for field, values in aligned.fields.items()}
    sampled |= {one.field: [one.values[row] for row in rows] for one in spares.values()}
    copies = {field: why.copy_of for field, why in template.omitted.items() if why.copy_of}
    needed = (
        field
        for field in sampled
        if not (field in copies and field.aspect in _ASIDES)
        and (has_images or field.aspect != AS_IMAGE)
    )
    fields = {field: sampled[field] for field in needed if any(sampled[field])}
    around = Surroundings(template, aligned, draft_fields(aligned.alignment, fields))
    topics = cache(partial(around.topics, document))
    left_out = {}
    of_copies: defaultdict[Field, list[Name]] = defaultdict(list)
    for name, (field, kind, _) in spares.items():
        original = copies.get(field)
        if field not in fields or around.is_label(field):
            continue
        if original and kind == "link" and not around.has_label(field):
            continue
        clues = around.of(field)
        if kind == "text" and original in fields and _is_all_of(fields[field], fields[original]):
            of_copies[original] += [one._replace(distance=one.distance + 1) for one in clues.names]
        else:
            left_out[name] = clues
    for column in template.columns:
        found = [around.of(source) for source in column.sources if source in fields]
        if found:
            names = [name for its in found for name in its.names]
            names += [name for source in column.sources for name in of_copies[source]]
            is_title = column.learnt_as == "title" or "heading" in found[0].cues
            yield column.name, Clues(names, found[0].cues, topics if is_title else tuple)
    yield from left_out.items()


def _is_all_of(copy: Values, original: Values) -> bool:
    """Then what is said of it is said of its original. A brand copies only part of a title."""
    pairs = zip(copy, original, strict=True)
    return all(one and len(as_text(one)) >= len(as_text(other)) for one, other in pairs if other)


def _in_data(origin: Origin, spares: Mapping[str, Spare]) -> Iterator[tuple[str, Clues]]:
    template = origin.template
    topics = [template.place, origin.content.url.partition("//")[2].partition("/")[2]].copy
    kinds = template.identifying_kinds
    for column in template.columns:
        is_made = column.sources[0].slot  # a link, of another field
        names, cues, _ = Clues([], {}) if is_made else _keys(column.sources[0])
        names.append(Name(column.learnt_as, "key", 1))  # the keys without their padding
        cues["wordy"] = _AS_MAIN * (column.holds == WORDS and "name" in column.learnt_as)
        if kinds[column.name] == "id":
            names.append(Name("id", "key"))
        yield column.name, Clues(names, cues, topics if column.learnt_as in _TITLES else tuple)
    yield from ((name, _keys(spare.field)) for name, spare in spares.items())


def _keys(field: Field) -> Clues:
    *above, last = [key for key in field.aspect.split("/")[1:] if key != EACH] or ["value"]
    path = [*(key for key in above if key.lower() not in WRAPPERS), last]
    name = _PADDING.sub("", ".".join(path))
    return Clues([Name(name, "key")], {"nested": min(len(path) - 1, 2) / 2})
