"""The evidence that a candidate holds a field, as named numbers.

A candidate's traits count twice: under their own names whatever the field, and as "price:fill" for
a field of one meaning. A cue that speaks only for other meanings is "stray_struck".
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property, lru_cache
from math import log
from typing import Any

from scrapy_depta.fields.affinity import affinity
from scrapy_depta.fields.candidates import Candidate, Name
from scrapy_depta.fields.meanings import CUES, Meaning, meaning_of
from scrapy_depta.fields.parts import parts_of
from scrapy_depta.fields.schema import Schema, Wanted

Features = dict[str, float]

_FADING = 0.75  # what is left of a name with each step away from the value
_FAINT = 0.1  # a name, a shape or a cue that is weaker than this is no evidence
#: So many values have these shapes that they point to no field.
_COMMON_SHAPES = frozenset({"words", "name", "number", "count", "decimal", "code"})


class Context:
    """The fields and the candidates that compete, and what is worked out once for them all."""

    def __init__(self, schema: Schema, candidates: Sequence[Candidate]) -> None:
        self.schema = schema
        self.wholes = [candidate for candidate in candidates if candidate.filled]
        self._traits: dict[Candidate, Features] = {}

    @cached_property
    def parts(self) -> list[Candidate]:
        texts = (whole for whole in self.wholes if whole.kind == "text")
        return [part for whole in texts for part in parts_of(whole) if part.filled]

    def candidates_for(self, wanted: Wanted) -> list[Candidate]:
        return [*self.wholes, *self.parts] if _meaning(wanted).kind == "text" else self.wholes

    def traits(self, candidate: Candidate) -> Features:
        if candidate not in self._traits:
            self._traits[candidate] = _traits(candidate)
        return self._traits[candidate]


def options(wanted: Wanted, context: Context) -> list[tuple[Candidate, Features]]:
    """The candidates that may hold the field."""
    return [
        (candidate, features(wanted, candidate, context))
        for candidate in context.candidates_for(wanted)
        if is_possible(wanted, candidate)
    ]


def is_possible(wanted: Wanted, candidate: Candidate) -> bool:
    """Where nothing names it, only a field that is evident by itself can be found."""
    meaning = _meaning(wanted)
    named = max((_strength(wanted, name) for name in candidate.names), default=0.0)
    if candidate.kind != meaning.kind:
        return not meaning.name and meaning.kind == "text" and named > _FADING
    if named > _FAINT:
        # The site's own word for it outranks our idea of its looks.
        return named >= _FADING or not meaning.shapes or shape_fit(meaning, candidate) > _FAINT
    if not meaning.is_self_evident:
        return False
    if meaning.kind != "text":
        return True
    is_cued = _cue(meaning, candidate) > _FAINT
    if is_cued and not meaning.shapes:
        return True
    shapes = meaning.shapes if is_cued else meaning.signs - _COMMON_SHAPES
    return any(candidate.shapes.get(shape, 0.0) > _FAINT for shape in shapes)


def features(wanted: Wanted, candidate: Candidate, context: Context) -> Features:
    """Those that are 0 are left out."""
    meaning, traits = _meaning(wanted), context.traits(candidate)
    found = {"bias": 1.0, **_naming(wanted, candidate, context), "cue": _cue(meaning, candidate)}
    if meaning.shapes and candidate.kind == "text":
        fit = shape_fit(meaning, candidate)
        found["misshapen"] = 1 - fit
        telling = meaning.signs - _COMMON_SHAPES
        found["telling_shape"] = max((candidate.shapes.get(s, 0.0) for s in telling), default=0.0)
    found["other_kind"] = candidate.kind != meaning.kind
    found["list_for_list" if meaning.is_list else "list_for_one"] = traits["several"]
    if wanted.type in (int, float) and not meaning.shapes:
        found["misshapen"] = 1 - _share_with_digits(candidate.sample)
    for name, value in traits.items():
        is_stray = name in CUES and name not in meaning.cues
        if is_stray or name not in CUES:
            found[f"stray_{name}" if is_stray else name] = value
        if meaning.name:
            found[f"{meaning.name}:{name}"] = value
    if meaning.name:
        found[f"{meaning.name}:bias"] = 1.0
    return {name: float(value) for name, value in found.items() if value}


def shape_fit(meaning: Meaning, candidate: Candidate) -> float:
    return max((candidate.shapes.get(shape, 0.0) for shape in meaning.shapes), default=0.0)


def _naming(wanted: Wanted, candidate: Candidate, context: Context) -> Features:
    by_origin: Features = {}
    worst = other = 0.0
    for name in candidate.names:
        strength = _strength(wanted, name)
        by_origin[name.origin] = max(by_origin.get(name.origin, 0.0), strength)
        worst = min(worst, strength)
        if strength <= 0 and _meaning(Wanted(name.text)).name not in ("", _meaning(wanted).name):
            other = max(other, _FADING**name.distance)
    best, second, *_ = [*sorted(by_origin.values(), reverse=True), 0.0, 0.0]
    rivals = (rival for rival in context.schema.fields if rival is not wanted)
    rival = max((_strength(r, name) for r in rivals for name in candidate.names), default=0.0)
    is_labelled = any(name.origin != "class" and not name.distance for name in candidate.names)
    return {
        "named": best,
        "named_exactly": best > 0.99,
        "named_twice": second,
        **{f"named_by_{origin}": strength for origin, strength in by_origin.items()},
        "misnamed": -worst,
        "named_as_other": max(other - best, 0.0),
        "labelled_otherwise": is_labelled and best <= _FAINT,
        "rival_named": max(rival - best, 0.0),
    }


def _traits(candidate: Candidate) -> Features:
    sample, size = candidate.sample, len(candidate.filled)
    texts = [" ".join(map(str, v)) if isinstance(v, list) else str(v) for v in sample]
    length = sum(map(len, texts)) / len(texts) if candidate.kind == "text" else 0
    return {
        "fill": size / len(candidate.values),
        "repeated": 1 - (len(set(texts)) - 1) / (len(texts) - 1) if size > 1 else 0.0,
        "several": sum(isinstance(v, list) and len(v) > 1 for v in sample) / len(sample),
        "short": min(max(log(20 / length) / 2, 0.0), 1.0) if length else 0.0,
        "long": min(max(log(length / 50) / 2, 0.0), 1.0) if length else 0.0,
        "part": bool(candidate.trim),
        **candidate.cues,
    }


def _cue(meaning: Meaning, candidate: Candidate) -> float:
    return max((candidate.cues.get(cue, 0.0) for cue in meaning.cues), default=0.0)


def _share_with_digits(values: Sequence[Any]) -> float:
    return sum(any(map(str.isdecimal, str(value))) for value in values) / len(values)


_meaning = lru_cache(maxsize=4096)(meaning_of)


@lru_cache(maxsize=65536)
def _strength(wanted: Wanted, name: Name) -> float:
    return affinity(wanted, name) * _FADING**name.distance
