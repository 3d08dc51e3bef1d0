"""Finding the values of a user's example among some records."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from typing import Any

from harvest_core.page.folding import fold, locate, words
from harvest_core.phrases import clipped
from scrapy_depta.fields.candidates import Candidate
from scrapy_depta.fields.mapping import Pick
from scrapy_depta.fields.parts import parts_of, trimmed
from scrapy_depta.fields.values.shapes import is_same_value
from scrapy_depta.fields.values.trims import quoted

_QUOTE_WORDS = 4  # so many words of a text stand for all of it
_MAX_CARVED = 300  # any word may stand in a longer text
_MAX_SHOWN = 60
_NEAR = 0.5


def sightings(
    example: Mapping[str, object], candidates: Sequence[Candidate], size: int
) -> list[dict[str, Any]]:
    """For each of `size` records, the example's values that it has, fit to be given to `match`."""
    wholes = [one for one in candidates if one.filled]
    cells = [
        (row, one.values[row])
        for whole in wholes
        for one in (whole, *parts_of(whole))
        for row in one.filled
    ]
    cells.sort(key=lambda cell: len(str(cell[1])))
    found: list[dict[str, Any]] = [{} for _ in range(size)]
    for name, typed in example.items():
        for row, value in cells:
            if is_same_value(typed, value):
                found[row][name] = typed
            elif name not in found[row] and _is_quoted(typed, value):
                found[row][name] = value
    return found


def _is_quoted(typed: object, value: object) -> bool:
    if not (isinstance(typed, str) and isinstance(value, str)) or "://" in value[:12]:
        return False
    size = len(words(typed))
    is_enough = size >= _QUOTE_WORDS or (size > 1 and 2 * len(typed) >= len(value))
    return is_enough and fold(typed) in fold(value) and bool(locate(value, fold(typed)))


def carvings(typed: object, candidates: Sequence[Candidate]) -> Iterator[Pick]:
    """The ways to cut a value out of a page's texts by the words beside it, shortest text first."""
    texts = {one.source: one.values[0] for one in candidates if one.kind == "text"}
    short = {s: t for s, t in texts.items() if isinstance(t, str) and len(t) <= _MAX_CARVED}
    for source, text in sorted(short.items(), key=lambda pair: len(pair[1])):
        for start, end in locate(text, fold(str(typed)))[:1]:
            lead, stop = text[:start].split(), re.findall(r"\w+|\S", text[end:])[:1]
            for size in (2, 1):
                steps = [f"after {quoted(' '.join(lead[-size:]))}"] if lead else []
                trim = ", ".join([*steps, *(f"before {quoted(word)}" for word in stop)])
                if is_same_value(typed, trimmed(text, trim)):
                    yield Pick(source, trim)


def describe(missing: Mapping[str, object], values: Iterable[Any]) -> str:
    """Each value of an example that was not found, with the nearest of those that were."""
    cells = (cell for value in values for cell in (value if isinstance(value, list) else [value]))
    texts = list(dict.fromkeys(shortened(cell) for cell in cells if cell is not None))

    def describe_one(name: str, typed: str) -> str:
        likeness = {t: SequenceMatcher(None, typed.lower(), t.lower()).ratio() for t in texts}
        nearest = max(likeness, key=likeness.__getitem__, default="")
        hint = f" (the nearest is {nearest!r})" if likeness.get(nearest, 0) >= _NEAR else ""
        return f"{name}={typed!r}{hint}"

    described = (describe_one(name, shortened(typed)) for name, typed in missing.items())
    return f"the example's {' or '.join(described)}"


def shortened(value: object) -> str:
    text = ", ".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
    return clipped(text, _MAX_SHOWN)
