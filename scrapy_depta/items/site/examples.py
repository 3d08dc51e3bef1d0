"""The sources that have the values which some pages are known to have."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from harvest_core.page.folding import fold
from scrapy_depta.fields.candidates import Candidate
from scrapy_depta.fields.features import Context, features
from scrapy_depta.fields.mapping import Pick
from scrapy_depta.fields.matching import score, share_out
from scrapy_depta.fields.schema import Schema
from scrapy_depta.fields.values.shapes import is_same_value
from scrapy_depta.items.cuts import stem_of
from scrapy_depta.items.weights import WEIGHTS

Example = Mapping[str, object]

_LONG = 40  # a text that opens with so many of the same characters is the same text


def given(example: Example) -> dict[str, object]:
    return {name: value for name, value in example.items() if value not in (None, "", [])}


def picks_by_examples(
    schema: Schema, candidates: Sequence[Candidate], examples: Sequence[Example]
) -> dict[str, Pick]:
    """`examples` has one for each row. Of sources that fit as many of them, the likeliest wins."""
    context, options = Context(schema, candidates), []
    for wanted in schema.fields:
        known = {row: its[wanted.name] for row, its in enumerate(examples) if wanted.name in its}
        for one in (*context.wholes, *context.parts) if known else ():
            rows = one.filled & known.keys()
            hits = sum(_likeness(known[row], one.values[row]) for row in rows)
            if hits and 2 * hits >= len(rows) and 4 * hits >= len(known):
                worth = hits, score(features(wanted, one, context), WEIGHTS)
                options.append((worth, wanted.name, Pick(one.source, one.trim)))
    options.sort(key=lambda option: option[0], reverse=True)
    return share_out([(name, pick) for _, name, pick in options])


def is_shown(value: object, found: object) -> bool:
    return _likeness(value, found) > 0


def _likeness(value: object, found: object) -> float:
    """A text that was cut short asks for the whole, rather than for itself."""
    if not isinstance(value, str) or not isinstance(found, str):
        is_a_member = isinstance(found, list) and not isinstance(value, list) and len(found) > 1
        return is_same_value(value, found) * (0.8 if is_a_member else 1.0)
    is_cut = bool(stem := stem_of(value))
    if is_same_value(value, found):
        return 0.8 if is_cut else 1.0
    if not is_cut and len(value) < _LONG:
        return 0.0
    text = stem or value
    start = fold(text.rpartition(" ")[0] if len(text) >= _LONG else text)
    is_opening = bool(start) and fold(found[: 2 * len(value)]).startswith(start)
    return (1.0 if is_cut else 0.8) * (is_opening and len(found) > len(stem or value[:-3]))
