"""Giving each field its candidate, or none."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from scrapy_depta.fields.candidates import Candidate
from scrapy_depta.fields.features import Context, Features, features, options
from scrapy_depta.fields.mapping import FieldMap, Pick
from scrapy_depta.fields.priors import PRIORS
from scrapy_depta.fields.schema import Schema, Wanted
from scrapy_depta.fields.shapes import is_same_value

#: Of named features. Lists and single pages have their own. One that is not given has its prior.
Weights = Mapping[str, float]

_NEAREST = 3


class Scored(NamedTuple):
    score: float  # the log odds against "none", so above 0 for a match
    candidate: Candidate
    features: Features

    @property
    def pick(self) -> Pick:
        return Pick(self.candidate.source, self.candidate.trim)


def score(found: Features, weights: Weights) -> float:
    return sum(value * weights.get(name, PRIORS.get(name, 0.0)) for name, value in found.items())


def ranked(wanted: Wanted, context: Context, weights: Weights) -> list[Scored]:
    """The candidates and parts that may hold the field, best first."""
    scored = [Scored(score(its, weights), one, its) for one, its in options(wanted, context)]
    return sorted(scored, key=lambda one: -one.score)


def match(
    schema: Schema,
    candidates: Sequence[Candidate],
    weights: Weights,
    known: FieldMap | None = None,
    example: Mapping[str, object] | None = None,
) -> FieldMap:
    """The picks that are `known` are kept, and gain others for the records that they leave blank.

    `example` has values of one record. A field whose value is found becomes `fixed`. If the record
    is here and a value is not, that field gets no pick.
    """
    context = Context(schema, candidates)
    picks = {name: list(known.picks.get(name, ())) if known else [] for name in schema.names}
    fixed = set(known.fixed if known else ()).intersection(picks)
    shown = _by_example({k: v for k, v in (example or {}).items() if k in picks}, context, weights)
    for name, its in shown.items():
        if name not in fixed:
            picks[name] = [its.pick] if its else []
    fixed.update(name for name, its in shown.items() if its)
    rankings = {
        wanted.name: ranked(wanted, context, weights)
        for wanted in schema.fields
        if wanted.name not in fixed and wanted.name not in shown
    }
    assign(rankings, picks, context, weights)
    taken = {pick.source for its in picks.values() for pick in its}
    nearest = {
        wanted.name: _nearest(wanted, context, weights, taken)
        for wanted in schema.fields
        if not picks[wanted.name]
    }
    return FieldMap({name: tuple(its) for name, its in picks.items()}, frozenset(fixed), nearest)


def assign(
    rankings: Mapping[str, Sequence[Scored]],
    picks: Mapping[str, list[Pick]],
    context: Context,
    weights: Weights,
) -> None:
    """Add to `picks`, the surest pair first, so that no two fields have the same values."""
    pairs = [(name, one) for name, ranking in rankings.items() for one in ranking]
    pairs.sort(key=lambda pair: -pair[1].score)
    taken = {pick for its in picks.values() for pick in its}
    by_pick = {Pick(one.source, one.trim): one for one in context.wholes}
    by_pick |= {one.pick: one.candidate for _, one in pairs}

    def give(name: str, one: Scored) -> None:
        same = (by_pick.get(pick) for pick in taken if pick.source == one.pick.source)
        if one.pick not in taken and not any(c and c.values == one.candidate.values for c in same):
            picks[name].append(one.pick)
            taken.add(one.pick)

    for name, one in pairs:
        if one.score > 0 and not picks[name]:
            give(name, one)
    for name, one in pairs:
        own = [by_pick[pick] for pick in picks[name] if pick in by_pick]
        if picks[name] and all(one.candidate.filled.isdisjoint(c.filled) for c in own):
            # It is judged on the records that are left.
            left = len(one.candidate.values) - len(frozenset().union(*(c.filled for c in own)))
            fills = {
                n: len(one.candidate.filled) / left for n in one.features if n.endswith("fill")
            }
            if score(one.features | fills, weights) > 0:
                give(name, one)


def _by_example(
    example: Mapping[str, object], context: Context, weights: Weights
) -> dict[str, Scored | None]:
    """For each of its fields, what gives the value. Nothing, if no record has any of them."""
    if not example:
        return {}
    by_row: dict[int, list[tuple[str, Scored]]] = {}
    for wanted in (wanted for wanted in context.schema.fields if wanted.name in example):
        for candidate in (*context.wholes, *context.parts):
            if rows := [
                row
                for row in candidate.filled
                if is_same_value(example[wanted.name], candidate.values[row])
            ]:
                its = features(wanted, candidate, context)
                for row in rows:
                    scored = Scored(score(its, weights), candidate, its)
                    by_row.setdefault(row, []).append((wanted.name, scored))
    if not by_row:
        return {}
    pairs = by_row[max(sorted(by_row), key=lambda row: len(dict(by_row[row])))]
    pairs.sort(key=lambda pair: -pair[1].score)
    chosen: dict[str, Scored] = {}
    for name, one in pairs:
        if name not in chosen and one.pick not in (other.pick for other in chosen.values()):
            chosen[name] = one
    # Two fields share a candidate only where the record has their value once.
    return {**dict.fromkeys(example), **dict(reversed(pairs)), **chosen}


def _nearest(
    wanted: Wanted, context: Context, weights: Weights, taken: Collection[str]
) -> tuple[str, ...]:
    free = [whole for whole in context.wholes if whole.source not in taken]
    free.sort(key=lambda one: -score(features(wanted, one, context), weights))
    return tuple(one.source for one in free[:_NEAREST])
