"""Giving each field its candidate, or none."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from harvest_core.page.folding import fold
from harvest_core.secrets import looks_random
from scrapy_depta.fields.candidates import Candidate
from scrapy_depta.fields.examples import shortened
from scrapy_depta.fields.features import Context, Features, features, likeness, options
from scrapy_depta.fields.mapping import FieldMap, Pick
from scrapy_depta.fields.parts import overlap, trimmed
from scrapy_depta.fields.priors import PRIORS
from scrapy_depta.fields.schema import Schema, Wanted
from scrapy_depta.fields.values.shapes import is_same_value

#: Of named features. Lists and single pages have their own. One that is not given has its prior.
Weights = Mapping[str, float]

_NEAREST = 2
#: What a reader cannot find on the page is no help, and may be a token.
_UNSEEN = frozenset({"left_out", "hidden", "unshown", "in_frame", "in_menu", "like_title"})
_WELL_NAMED = 0.8
_ECHOED_ROWS = 12
_SPARE_WORDS = 1  # such as a weekday, or a unit
_AS_ALTERNATIVE = 1.5  # a second source needs more than even odds
_HOPELESS = -3.0
_SALE = Wanted("sale price")


class Scored(NamedTuple):
    score: float  # the log odds against "none", so above 0 for a match
    candidate: Candidate
    features: Features

    @property
    def pick(self) -> Pick:
        return Pick(self.candidate.source, self.candidate.trim)

    @property
    def sureness(self) -> float:
        """What only its place suggests stays a guess, which a record's own page may overrule."""
        return min(self.score, 1.0) if "hinted" in self.features else self.score


def score(found: Features, weights: Weights) -> float:
    return sum([value * weights.get(name, PRIORS.get(name, 0.0)) for name, value in found.items()])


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
            picks[name] = [its] if its else []
    fixed.update(name for name, its in shown.items() if its)
    rankings = {
        wanted.name: ranked(wanted, context, weights)
        for wanted in schema.fields
        if wanted.name not in fixed and wanted.name not in shown
    }
    assign(rankings, picks, context, weights)
    taken = {pick.source for its in picks.values() for pick in its}
    nearest = {
        wanted.name: _nearest(wanted, context, taken)
        for wanted in schema.fields
        if not picks[wanted.name]
    }
    scores = {n: o.sureness for n, its in rankings.items() for o in its if o.pick in picks[n][:1]}
    found = {name: tuple(its) for name, its in picks.items()}
    return FieldMap(found, frozenset(fixed), nearest, scores)


def assign(
    rankings: Mapping[str, Sequence[Scored]],
    picks: Mapping[str, list[Pick]],
    context: Context,
    weights: Weights,
) -> None:
    """Add to `picks`, the surest pair first, so that no two fields have the same values."""
    pairs = [(name, one) for name, ranking in rankings.items() for one in ranking]
    pairs.sort(key=lambda pair: -pair[1].score)
    wholes = context.by_source

    def is_free(name: str, one: Scored) -> bool:
        source, trim = one.pick
        for other, its in picks.items():
            for pick in (pick for pick in its if pick.source == source):
                # A year is a field beside the title that holds it; a price, not beside itself.
                is_within = other != name and _is_within(one.candidate, pick, wholes[source])
                if pick.trim == trim or (
                    overlap(wholes[source], trim, pick.trim) and not is_within
                ):
                    return False
        return True

    for name, one in pairs:
        if one.score > 0 and not picks[name]:
            others = ((p, wholes.get(p.source)) for its in picks.values() for p in its)
            if any(w and w.kind == one.candidate.kind and _is_echo(one, p, w) for p, w in others):
                continue
            _make_room(one, rankings, picks, wholes[one.pick.source])
            if is_free(name, one):
                picks[name].append(one.pick)
    for name, one in pairs:
        if one.pick.trim and one.pick in picks[name]:
            _make_room(one, rankings, picks, wholes[one.pick.source])
    prices = {name for name, meaning in context.meanings.items() if meaning.name == "price"}
    for name, one in pairs:
        if not picks[name] or one.score < _HOPELESS or one.pick in picks[name]:
            continue
        filled = frozenset().union(*(_filled(pick, wholes) for pick in picks[name]))
        # The usual price is often shown beside the reduced one, too.
        if name in prices and one.score > 0 and context.naming(_SALE, one.candidate).best > 0.85:
            if not one.candidate.filled >= filled and is_free(name, one):
                picks[name].insert(0, one.pick)
        elif (name in prices or filled.isdisjoint(one.candidate.filled)) and (
            _fills_in(one, filled, weights)
            and (is_free(name, one) or (name in prices and _is_regular(one, picks, context)))
        ):
            picks[name].append(one.pick)


def _is_regular(one: Scored, picks: Mapping[str, list[Pick]], context: Context) -> bool:
    """Whether it is the old price, yet every record has it. Where it stands alone, it is paid."""
    owners = [context.meanings[name].name for name, its in picks.items() if its == [one.pick]]
    return owners == ["old_price"] and len(one.candidate.filled) == len(one.candidate.values)


def _make_room(
    part: Scored,
    rankings: Mapping[str, Sequence[Scored]],
    picks: Mapping[str, list[Pick]],
    whole: Candidate,
) -> None:
    """A field that has all of "Dune (Hardcover)" keeps only "Dune" if another wants the rest."""
    source, trim = part.pick
    for name, ranking in rankings.items() if trim else ():
        for one in ranking if picks[name] == [Pick(source)] else ():
            is_rest = one.pick.trim.startswith(("before brackets", "text piece 1/1"))
            if is_rest and one.pick.source == source and not overlap(whole, trim, one.pick.trim):
                picks[name][0] = one.pick
                break


def _is_echo(one: Scored, other: Pick, whole: Candidate) -> bool:
    """Whether it only repeats another field's values, from another place and under no good name."""
    if max(one.features.get("named", 0.0), one.features.get("cue", 0.0)) >= _WELL_NAMED:
        return False
    values, rows = one.candidate.values, sorted(one.candidate.filled)[:_ECHOED_ROWS]
    is_telling = sum(map(len, {str(values[row]) for row in rows})) > 3  # two counts may be alike
    return is_telling and all(
        is_same_value(str(values[row]), trimmed(whole.values[row], other.trim)) for row in rows
    )


def _is_within(candidate: Candidate, other: Pick, whole: Candidate) -> bool:
    """Whether one is the whole text, and the other only a small part of it."""
    if candidate.trim and other.trim:
        return False
    parts = [trimmed(value, candidate.trim or other.trim) for value in whole.sample]
    sizes = [(len(str(a)), len(str(b))) for a, b in zip(parts, whole.sample, strict=True) if a]
    return bool(whole.shapes.get("words")) and all(2 * part < size for part, size in sizes)


def _filled(pick: Pick, wholes: Mapping[str, Candidate]) -> frozenset[int]:
    whole = wholes.get(pick.source)
    if whole is None:
        return frozenset()
    return frozenset(n for n in whole.filled if trimmed(whole.values[n], pick.trim) is not None)


def _fills_in(one: Scored, filled: frozenset[int], weights: Weights) -> bool:
    """It is judged on the records alone that the field's picks leave blank."""
    if not (gained := one.candidate.filled - filled):
        return False
    share = len(gained) / (len(one.candidate.values) - len(filled))
    fills = {name: share for name in one.features if name.endswith("fill")}
    return score(one.features | fills, weights) > _AS_ALTERNATIVE


def _by_example(
    example: Mapping[str, object], context: Context, weights: Weights
) -> dict[str, Pick | None]:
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
                scored = Scored(score(its, weights), candidate, its)
                for row in rows:
                    by_row.setdefault(row, []).append((wanted.name, scored))
    if not by_row:
        return {}
    row = max(sorted(by_row), key=lambda row: len(dict(by_row[row])))
    pairs = by_row[row]
    sizes = {one.candidate: len(str(one.candidate.values[row]).split()) for _, one in pairs}

    def is_padded(name: str, one: Scored) -> bool:
        """A sentence with a date in it is that date too, but the user means the date alone."""
        parts = (o for n, o in pairs if n == name and o.pick.source == one.pick.source)
        return any(sizes[part.candidate] + _SPARE_WORDS < sizes[one.candidate] for part in parts)

    def is_cut(name: str, one: Scored) -> bool:
        """The number that begins a name is that name too, if its word is taken for a unit."""
        is_whole = (o for n, o in pairs if n == name and o.pick == Pick(one.pick.source))
        typed = fold(str(example[name]))
        return bool(one.pick.trim) and any(
            fold(str(whole.candidate.values[row])) == typed != fold(str(one.candidate.values[row]))
            for whole in is_whole
        )

    pairs = [pair for pair in pairs if not is_cut(*pair)]
    pairs = sorted(pairs, key=lambda pair: (is_padded(*pair), -pair[1].score))
    return {**dict.fromkeys(example), **share_out([(name, one.pick) for name, one in pairs])}


def share_out(offers: Sequence[tuple[str, Pick]]) -> dict[str, Pick]:
    """A pick for each field, from the best offer down. Two share one only for want of another."""
    chosen: dict[str, Pick] = {}
    for name, pick in offers:
        if pick not in chosen.values():
            chosen.setdefault(name, pick)
    return dict(reversed(offers)) | chosen


def _nearest(wanted: Wanted, context: Context, taken: Collection[str]) -> dict[str, str]:
    free = {
        one: likeness(wanted, one, context) + one.cues.get("labelled", 0.0)
        for one in context.wholes
        if one.sample and one.source not in taken and _UNSEEN.isdisjoint(one.cues)
    }
    best = sorted((one for one in free if free[one] > 0), key=lambda one: -free[one])
    shown = ((one.source, shortened(one.sample[0])) for one in best)
    return dict(islice((pair for pair in shown if not looks_random(pair[1])), _NEAREST))
