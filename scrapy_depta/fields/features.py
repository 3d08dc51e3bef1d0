"""The evidence that a candidate holds a field, as named numbers.

A candidate's traits count twice: under their own names whatever the field, and as "price:fill" for
a field of one meaning. A cue that speaks only for other meanings is "stray_struck".
"""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence
from functools import cache, cached_property
from math import log
from typing import NamedTuple

from harvest_core.page.words import word_set
from scrapy_depta.fields.candidates import Candidate
from scrapy_depta.fields.names.affinity import Reading, affinity, marks_of, read_name, unrelated
from scrapy_depta.fields.names.lexicon import terms_of, words_in
from scrapy_depta.fields.names.meanings import CUES, Meaning, meaning_of, own_terms
from scrapy_depta.fields.parts import parts_of
from scrapy_depta.fields.schema import Schema, Wanted

Features = dict[str, float]

_BETWEEN_FACTS = re.compile(" [/|·•] ")
_WITH_UNIT = re.compile(r"\d\s*[^\W\d]{2}")
_FADING = 0.8  # what is left of a name with each step away from the value
_FAINT = 0.1  # a name, a shape or a cue that is weaker than this is no evidence
_VAGUE, _CLEAR = 0.35, 0.7
_CONTRARY = -0.3  # a name below this denies the field; above, it is only that of something else
_DENIAL = -0.65  # as "old" denies a price
#: So many values have these shapes that they point to no field.
_COMMON_SHAPES = frozenset({"words", "name", "person", "code", "number", "count", "decimal"})
#: A value of such a shape is hardly anything else.
_TYPED_SHAPES = word_set("price date time phone email url percent count area")
#: In a list, these find even a field that is not evident by itself.
_HINTS = word_set("by_date lone_name lone_person flag")
_PLACING = _HINTS | {"byline", "to_person"}
_OPPOSITES = {"fewer": "more", "more": "fewer"}


class Naming(NamedTuple):
    """What a candidate's names say of one field."""

    best: float
    worst: float
    by_origin: dict[str, float]
    worst_class: float  # an element has many classes, and they say what it is not less surely


class Context:
    """The fields and the candidates that compete, and what is worked out once for them all."""

    def __init__(self, schema: Schema, candidates: Sequence[Candidate]) -> None:
        self.schema = schema
        self.wholes = [candidate for candidate in candidates if candidate.filled]
        self.by_source = {whole.source: whole for whole in self.wholes}
        self.meanings = {wanted.name: meaning_of(wanted) for wanted in schema.fields}
        #: The fields that have a word of their own, which the page must say too: `parking_fee`.
        self.narrow = {
            wanted.name
            for wanted in schema.fields
            if self.meanings[wanted.name].name
            and any(term.role == "unknown" for term in own_terms(wanted))
        }
        self.has_title = any(meaning.name == "title" for meaning in self.meanings.values())
        self.title = _stand_in_for_title(self.meanings)
        self.traits = cache(_traits)
        self.parts_of = cache(lambda whole: [part for part in parts_of(whole) if part.filled])
        self._said = cache(_read_names)
        self._best: dict[Candidate, float] = {}
        self._namings: dict[tuple[str, Candidate], Naming] = {}
        self._marks: dict[str, frozenset[str]] = {}

    @cached_property
    def parts(self) -> list[Candidate]:
        return [part for whole in self.wholes for part in self.parts_of(whole)]

    def best_naming(self, candidate: Candidate) -> float:
        """For any of the fields."""
        if candidate not in self._best:
            fields = (f for f in self.schema.fields if self.meanings[f.name].kind == candidate.kind)
            namings = [self.naming(wanted, candidate).best for wanted in fields]
            self._best[candidate] = max(namings, default=0.0)
        return self._best[candidate]

    def naming(self, wanted: Wanted, candidate: Candidate) -> Naming:
        if (marks := self._marks.get(wanted.name)) is None:
            marks = self._marks[wanted.name] = marks_of(wanted)
        readings, its_marks, otherwise = self._said(candidate)
        if marks.isdisjoint(its_marks):
            return otherwise
        if known := self._namings.get((wanted.name, candidate)):
            return known
        by_origin: dict[str, float] = {}
        worst = worst_class = 0.0
        for name, reading in zip(candidate.names, readings, strict=True):
            is_related = not marks.isdisjoint(reading.marks)
            value = affinity(wanted, name) if is_related else unrelated(reading)
            if not value:
                continue
            strength = value * _FADING**name.distance
            if value > 0:
                by_origin[name.origin] = max(by_origin.get(name.origin, 0.0), strength)
            elif name.origin == "class" and _DENIAL < value < _CONTRARY:
                worst_class = min(worst_class, strength)
            else:
                worst = min(worst, strength)
        naming = Naming(max(by_origin.values(), default=0.0), worst, by_origin, worst_class)
        self._namings[wanted.name, candidate] = naming
        return naming


def _read_names(candidate: Candidate) -> tuple[list[Reading], set[str], Naming]:
    """Also their marks, and what they say of any field that has none of those."""
    readings, marks, worst = [], set[str](), 0.0
    for text, origin, distance in candidate.names:
        readings.append(reading := read_name(text, origin))
        marks |= reading.marks
        if reading.head:
            worst = min(worst, unrelated(reading) * _FADING**distance)
    return readings, marks, Naming(0.0, worst, {}, 0.0)


def options(wanted: Wanted, context: Context) -> list[tuple[Candidate, Features]]:
    """The candidates and parts that may hold the field."""
    meaning = context.meanings[wanted.name]
    found = [whole for whole in context.wholes if is_possible(wanted, whole, context)]
    if meaning.kind == "text":
        # Where a whole value is plainly it, no other value's parts are looked at.
        plain = [whole for whole in found if _is_plain(wanted, whole, context)]
        parts = [p for whole in plain for p in context.parts_of(whole)] if plain else context.parts
        found += [part for part in parts if is_possible(wanted, part, context)]
    return [(candidate, features(wanted, candidate, context)) for candidate in found]


def _fits_whole(wanted: Wanted, whole: Candidate, context: Context) -> bool:
    meaning = context.meanings[wanted.name]
    if _has_unit(meaning, whole):
        return False
    is_named = context.naming(wanted, whole).best >= _CLEAR
    shapes = meaning.shapes or (() if is_named else meaning.signs - _COMMON_SHAPES)
    return is_possible(wanted, whole, context) and (not shapes or _fit(shapes, whole) > _CLEAR)


def _has_unit(meaning: Meaning, candidate: Candidate) -> bool:
    """A count is better as "3" than as "3 beds"."""
    return "count" in meaning.signs and bool(_WITH_UNIT.search(str(candidate.sample[0])))


def _is_plain(wanted: Wanted, candidate: Candidate, context: Context) -> bool:
    meaning = context.meanings[wanted.name]
    is_named = max(context.naming(wanted, candidate).best, _cue(meaning, candidate)) >= _CLEAR
    is_full = len(candidate.filled) == len(candidate.values) > 1
    return is_named and is_full and (not meaning.shapes or _fit(meaning.shapes, candidate) > _CLEAR)


def is_possible(wanted: Wanted, candidate: Candidate, context: Context) -> bool:
    """Where nothing names it, only a field that is evident by itself can be found."""
    meaning = context.meanings[wanted.name]
    if _as_title(wanted, candidate, context):
        return True
    if candidate.kind != meaning.kind:  # "Minutes" may head a column of links
        may_be_any = meaning.kind == "text" and not (meaning.name or meaning.shapes)
        is_spelt_out = meaning.kind == "link" and candidate.shapes.get("url", 0.0) > _CLEAR
        return (may_be_any or is_spelt_out) and context.naming(wanted, candidate).best > _CLEAR
    if (named := context.naming(wanted, candidate).best) > _FAINT:
        # The site's own word for it outranks our idea of its looks.
        is_clear = named >= _CLEAR and not isinstance(candidate.sample[0], bool)
        return is_clear or not meaning.shapes or _fit(meaning.shapes, candidate) > _FAINT
    if meaning.kind != "text":
        return meaning.is_self_evident
    if not meaning.is_self_evident:
        return _is_placed(meaning, candidate, context)
    if _cue(meaning, candidate) > _FAINT:
        return not meaning.shapes or _fit(meaning.shapes, candidate) > _FAINT
    return _fit(meaning.signs - _COMMON_SHAPES, candidate) > _FAINT


def _is_placed(meaning: Meaning, candidate: Candidate, context: Context) -> bool:
    """Whether its place among a list's other columns says what it is."""
    if len(candidate.values) == 1 or not ("longest" in candidate.cues or "flag" in candidate.cues):
        return False
    if _most(candidate.cues, meaning.cues & _PLACING) > _FAINT:
        return True
    for cue in meaning.cues & candidate.cues.keys() & _OPPOSITES.keys():
        if any(_OPPOSITES[cue] in other.cues for other in context.meanings.values()):
            return True
    signs = meaning.signs - _COMMON_SHAPES
    shown = (whole for whole in context.wholes if "longest" in whole.cues)
    return meaning.is_evident_alone and [candidate] == [w for w in shown if _fit(signs, w) > _CLEAR]


def _yields_the_title(wanted: Wanted, context: Context) -> bool:
    """Beside a `name`, a `job_title` is not the heading."""
    titles = (name for name, meaning in context.meanings.items() if "heading" in meaning.cues)
    is_title = "heading" in context.meanings[wanted.name].cues
    return is_title and any(len(words_in(name)) < len(words_in(wanted.name)) for name in titles)


def _as_title(wanted: Wanted, candidate: Candidate, context: Context) -> float:
    """If no title is asked for, a heading may be the `company_name`, or among birds a `bird`."""
    if context.has_title or candidate.kind != "text":
        return 0.0
    if not (cue := _most(candidate.cues, ("heading", "main"))):
        return 0.0
    meaning = context.meanings[wanted.name]
    if wanted.name != context.title:
        if meaning.shapes or meaning.is_self_evident or meaning.kind != "text":
            return 0.0
        senses = {term.sense for term in own_terms(wanted) if term.role != "filler"}
        said = {term.sense for text in candidate.topics for term in terms_of(words_in(text))}
        if not senses or not senses <= said:
            return 0.0
    return cue


def features(wanted: Wanted, candidate: Candidate, context: Context) -> Features:
    """Those that are 0 are left out."""
    meaning, traits = context.meanings[wanted.name], context.traits(candidate)
    found = {"bias": 1.0, **_names(wanted, candidate, context), "cue": _cue(meaning, candidate)}
    if candidate.trim and "tidied" not in traits:
        whole = context.by_source.get(candidate.source)
        if whole is not None and _fits_whole(wanted, whole, context):
            found["whole_fits"] = 1 - context.traits(whole).get("run_together", 0.0)
    is_person = "person" in meaning.signs and not meaning.is_self_evident
    if candidate.kind != meaning.kind:
        found["other_kind"] = 1.0
    elif candidate.kind == "text" and not (is_person and _is_counted(wanted, candidate, found)):
        found |= _shapes(meaning, candidate)
        if meaning.is_list and max(found["named"], found["cue"]) > _CLEAR:
            found.pop("wordless", None)  # "Topics" may head their number
            found.pop("other_shape", None)
    if 0 < found["cue"] == _most(candidate.cues, meaning.cues & _HINTS) and found["named"] < _CLEAR:
        best = max(context.naming(wanted, whole).best for whole in context.wholes)
        is_elsewhere = best > max(found["named"], _VAGUE)
        found["hinted"] = found["cue"]
        is_other = found["named_as_other"] > _VAGUE
        found["overruled"] = found["cue"] * (is_elsewhere or is_other)
    found["list_for_list" if meaning.is_list else "list_for_one"] = traits.get("several", 0.0)
    for name, value in traits.items():
        if name not in CUES:
            found[name] = value
        elif name not in meaning.cues:
            found[f"stray_{name}"] = value
    if meaning.name:
        found |= {f"{meaning.name}:{name}": value for name, value in traits.items()}
        found |= {f"{meaning.name}:{name}": found[name] for name in ("bias", "named")}
    return {name: value for name, value in found.items() if value}


def _is_counted(wanted: Wanted, candidate: Candidate, found: Features) -> bool:
    """Whether the field's own plural labels a count: "Previous owners: 2"."""
    is_plural = found["labelled_exactly"] and wanted.name.endswith("s")
    return bool(is_plural and candidate.shapes.get("count") == 1)


def likeness(wanted: Wanted, candidate: Candidate, context: Context) -> float:
    """A rough and quick measure, to order candidates that are no match."""
    meaning = context.meanings[wanted.name]
    if candidate.kind != meaning.kind:
        return -1.0
    naming, fit = context.naming(wanted, candidate), _fit(meaning.signs, candidate)
    return 3 * naming.best + naming.worst + fit + len(candidate.filled) / len(candidate.values)


def _names(wanted: Wanted, candidate: Candidate, context: Context) -> Features:
    best, worst, by_origin, worst_class = context.naming(wanted, candidate)
    is_labelled = "tidied" not in candidate.cues and any(
        name.origin != "class" and not name.distance and read_name(name.text, name.origin).terms
        for name in candidate.names
    )
    label = max([strength for origin, strength in by_origin.items() if origin != "class"] or [0.0])
    is_shown = "shown" in candidate.cues or "shown_too" in candidate.cues
    # A label that is not understood, as in another language, does not outweigh a clear class.
    is_denied = worst < 0 or best < _CLEAR or all(name.text.isascii() for name in candidate.names)
    is_evident = context.meanings[wanted.name].is_self_evident
    return {
        "named": best,
        "named_exactly": float(best > 0.95),
        "named_faintly": float(_FAINT < best < _VAGUE and not is_evident),
        "named_twice": sorted(by_origin.values())[-2] if len(by_origin) > 1 else 0.0,
        **{f"named_by_{origin}": strength for origin, strength in by_origin.items()},
        "misnamed": -worst if worst < _CONTRARY else 0.0,
        "named_as_other": worst / _CONTRARY * (1 - best) if worst >= _CONTRARY else 0.0,
        "misnamed_by_class": -worst_class,
        "labelled_exactly": float(label > 0.95),
        "labelled_narrowly": float(is_evident and is_labelled and _FAINT < label < _CLEAR),
        "labelled_otherwise": float(is_labelled and label <= _FAINT and is_denied),
        "rival_named": max(context.best_naming(candidate) - best, 0.0),
        "faintly_named": float(not is_evident and best < _CLEAR) * min(2 - 2 * best / _CLEAR, 1),
        "faintly_classed": float(not is_evident and best < _CLEAR and label <= _FAINT),
        # Said in so many words to machines, and readers see it too.
        "confirmed": (by_origin.get("schema", 0.0) > _CLEAR) * float(is_shown),
        "title_asked": _most(candidate.cues, ("heading", "like_title"))
        * _yields_the_title(wanted, context),
        "unsaid": float(best < _CLEAR and wanted.name in context.narrow),
        "as_title": _as_title(wanted, candidate, context),
    }


def _shapes(meaning: Meaning, candidate: Candidate) -> Features:
    found = {
        "telling_shape": _fit(meaning.signs - _COMMON_SHAPES, candidate),
        "with_unit": float(_has_unit(meaning, candidate)),
        "usual_shape": _fit(meaning.signs & _COMMON_SHAPES, candidate),
    }
    if meaning.shapes:
        found["misshapen"] = 1 - _fit(meaning.shapes, candidate)
    elif meaning.name and not (meaning.is_list and "in_list" in candidate.cues):
        found["other_shape"] = _fit(_TYPED_SHAPES - meaning.signs, candidate)
        found["other_shape"] *= 1 - _fit(meaning.signs, candidate)
        found["wordless"] = float(not any(map(str.isalpha, str(candidate.sample[0]))))
    if "person" in meaning.signs:
        found["misshapen"] = 1 - _fit(("person", "name"), candidate)
    return found


def _stand_in_for_title(meanings: dict[str, Meaning]) -> str | None:
    headed = (name for name, meaning in meanings.items() if "heading" in meaning.cues)
    named = (name for name in meanings if name.lower().endswith(("name", "title")))
    return next(headed, None) or next(named, None)


def _traits(candidate: Candidate) -> Features:
    sample, size = candidate.sample, len(candidate.filled)
    texts = [" ".join(map(str, v)) if isinstance(v, list) else str(v) for v in sample]
    length = sum(map(len, texts)) / len(texts) if candidate.kind == "text" else 0
    variety = len({str(candidate.values[row]) for row in candidate.filled})
    traits = {
        "fill": size / len(candidate.values),
        "repeated": 1 - (variety - 1) / (size - 1) if size > 1 else 0.0,
        "unvaried": float(variety == 1 and size > 2),
        "constant_part": float(variety == 1 and size > 2 and bool(candidate.trim))
        * candidate.cues.get("varies", 0.0),
        "several": sum(isinstance(v, list) and len(v) > 1 for v in sample) / len(sample),
        "short": min(max(log(20 / length) / 2, 0.0), 1.0) if length else 0.0,
        "long": min(max(log(length / 50) / 2, 0.0), 1.0) if length else 0.0,
        "digits": min(3 * sum(map(str.isdecimal, texts[0] + texts[-1])) / (2 * length), 1.0)
        if length
        else 0.0,
        "part": float(bool(candidate.trim) and "tidied" not in candidate.cues),
        "run_together": sum(map(_is_run_together, texts)) / len(texts),
        **candidate.cues,
    }
    return {name: value for name, value in traits.items() if value}


def _is_run_together(text: str) -> bool:
    """Whether it is a line of unlike facts: "Penguin / 1998"."""
    pieces = _BETWEEN_FACTS.split(text[:200])
    return len(pieces) > 1 and len({any(map(str.isdecimal, piece)) for piece in pieces}) > 1


def _fit(shapes: Collection[str], candidate: Candidate) -> float:
    return _most(candidate.shapes, shapes) if shapes else 0.0


def _cue(meaning: Meaning, candidate: Candidate) -> float:
    return _most(candidate.cues, meaning.cues)


def _most(degrees: Mapping[str, float], names: Collection[str]) -> float:
    most = 0.0
    for name in names:
        if name in degrees and degrees[name] > most:
            most = degrees[name]
    return most
