"""The cases of lists."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from types import ModuleType
from typing import Any

from fitting.model import GOOD_ENOUGH, Case, Choice
from scrapy_depta import extract
from scrapy_depta.fields.candidates import Candidate
from scrapy_depta.fields.features import Context, options
from scrapy_depta.fields.mapping import FieldMap, Pick
from scrapy_depta.fields.matching import Weights, match
from scrapy_depta.fields.schema import schema_of
from scrapy_depta.tables import Table
from scrapy_depta.tables.completing import completed
from scrapy_depta.tables.converting import Converter
from scrapy_depta.tables.named import candidates_of

TARGET = Path("scrapy_depta/tables/list_weights.py")
_PARTLY, _NEARLY = 0.15, 0.7
_OF_BARE = 0.5


def cases(scorer: ModuleType, folder: Path, lines: list[dict[str, Any]]) -> Iterator[Case]:
    for line, (page,), names in scorer.lists(folder, lines):
        yield _case(scorer, line, extract(page) or Table([], {}), sorted(names))


def _case(scorer: ModuleType, line: dict[str, Any], table: Table, names: list[str]) -> Case:
    schema, truth = schema_of(names), line["truth"]
    candidates = candidates_of(table, schema)
    pairs = scorer.listings.pair_up(truth, table.rows)
    known: dict[object, Counter[str]] = {}

    def count(name: str, picks: tuple[Pick, ...]) -> Counter[str]:
        if (name, picks) not in known:
            rows = table.with_mapping(FieldMap({name: picks})).in_fields().rows
            known[name, picks] = Counter(
                right=scorer.right_in_list(name, truth, rows, pairs),
                given=sum(scorer.is_given(row[name]) for row in rows),
                wanted=sum(bool(record.get(name)) for record in truth),
            )
        return known[name, picks]

    def counts(weights: Weights) -> Mapping[str, Counter[str]]:
        mapping = completed(match(schema, candidates, weights), table, schema)
        rows = Converter(schema).rows(table.with_mapping(mapping).in_fields().rows)
        found: Mapping[str, Counter[str]] = scorer.count(line, names, rows)
        return found

    def worth(name: str, one: Candidate) -> float:
        """The truth is an element's whole text. Only its plural keeps "3" from "3 comments"."""
        own, whole = (scorer.f1(count(name, (Pick(one.source, t),))) for t in (one.trim, ""))
        return max(own, whole) if own > _NEARLY * whole else own

    def choices(some: list[Candidate], weight: float) -> Iterator[Choice]:
        context = Context(schema, some)
        for wanted in schema.fields:
            worths = [(found, worth(wanted.name, one)) for one, found in options(wanted, context)]
            # What is right for some of the records is no lesson in "none".
            if not _PARTLY < max((f1 for _, f1 in worths), default=0) < GOOD_ENOUGH:
                yield Choice(worths, weight)

    lessons = [*choices(candidates, 1), *choices(list(map(_bare, candidates)), _OF_BARE)]
    is_true_list = 2 * len(pairs) > max(len(truth), len(table.rows))
    return Case(line["id"], line["tags"], lessons if is_true_list else [], counts)


def _bare(candidate: Candidate) -> Candidate:
    """As on a site whose classes say nothing, so that the other evidence is learnt too."""
    names = [name for name in candidate.names if name.origin != "class"]
    cues = {cue: value for cue, value in candidate.cues.items() if cue != "main"}
    return replace(candidate, names=names, cues=cues)
