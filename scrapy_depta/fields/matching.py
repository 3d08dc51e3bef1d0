"""Giving each field its candidate, or none."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from scrapy_depta.fields.affinity import affinity
from scrapy_depta.fields.candidates import Candidate
from scrapy_depta.fields.mapping import FieldMap, Pick
from scrapy_depta.fields.schema import Schema

#: Of named features. Lists and single pages have their own.
Weights = Mapping[str, float]


def match(
    schema: Schema, candidates: Sequence[Candidate], weights: Weights, known: FieldMap | None = None
) -> FieldMap:
    """The picks that are `known` are kept."""
    picks = {}
    for wanted in schema.fields:
        same = [c for c in candidates if any(affinity(wanted, name) == 1 for name in c.names)]
        kept = known.picks.get(wanted.name) if known else ()
        picks[wanted.name] = kept or tuple(Pick(one.source) for one in same[:1])
    return FieldMap(picks, known.fixed if known else frozenset())
