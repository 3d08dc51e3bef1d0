"""Patterns as a person reads them: the markup, the text between, and where each field stands."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeAlias

from scrapy_dipre.patterns import delimiters
from scrapy_dipre.patterns.anchors import Anchor, AnchorPattern
from scrapy_dipre.patterns.data_patterns import DataListPattern
from scrapy_dipre.patterns.sequences import SequencePattern
from scrapy_dipre.patterns.table_patterns import ColumnPattern

if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from scrapy_dipre.patterns.patterns import Pattern
    from scrapy_dipre.routes.places import Path
    from scrapy_dipre.routes.routes import Route

NEAR_STEPS = 3
_FIELD = re.compile(r"\((?:\?P<f(\d+)>)?\.\+\??\)")
_OPTIONAL = re.compile(r"\(\?:(?:\\.|[^\\()])*\)\?")
_PLAINLY = {
    delimiters.CODE: "‹code›",
    delimiters.NUMBER: "‹number›",
    r"\d[\d.,]*": "‹number›",
    "[-–—]": "–",
    ".*?": "…",
    ".*": "…",
    " ?": " ",
}
_SYNTAX = re.compile("|".join([*map(re.escape, _PLAINLY), r"\\(.)"]))


class Word(NamedTuple):
    role: Literal["markup", "text", "chip"]
    text: str


Line: TypeAlias = list[Word]


def pattern_lines(pattern: Pattern, fields: Sequence[str]) -> list[Line]:
    if isinstance(pattern, SequencePattern):
        return [list(_sequence(pattern, fields))]
    if isinstance(pattern, AnchorPattern):
        return [_anchor(*pair) for pair in zip(pattern.anchors, fields, strict=True)]
    if isinstance(pattern, DataListPattern):
        return [
            [
                Word("markup", " › ".join((pattern.carrier, *pattern.steps, *steps, ""))),
                Word("chip", field),
            ]
            for steps, field in zip(pattern.fields, fields, strict=True)
        ]
    assert isinstance(pattern, ColumnPattern)
    return [
        [Word("markup", f"column “{column}” "), Word("chip", field)]
        for column, field in zip(pattern.columns, fields, strict=True)
    ]


def route_lines(route: Route, fields: Sequence[str]) -> list[Line]:
    lines = []
    for stop in range(len(route.links) + 1):
        for source, field in zip(route.sources, fields, strict=True):
            if source.stop == stop:
                place = source.place
                label = f"{place.label}: " if place.label else place.form.prefix
                where = Word("markup", f"page {stop + 1}: {_path(place.path)} ")
                lines.append([where, Word("text", label), Word("chip", field)])
        if stop < len(route.links):
            lines.append([Word("markup", f"page {stop + 1}: follow {_path(route.links[stop])}")])
    return lines


def _sequence(pattern: SequencePattern, fields: Sequence[str]) -> Iterator[Word]:
    opened: list[str] = []
    for slot in pattern.slots:
        ends = "".join(f"</{opened.pop() if opened else '…'}>" for _ in range(slot.closes))
        starts = (f"<{_step(*pair)}>" for pair in zip(slot.tags, slot.classes, strict=True))
        yield Word("markup", ends + "".join(starts))
        opened += (_step(tag, ()) for tag in slot.tags)
        yield from _expression(slot.text, fields)
    yield Word("markup", "".join(f"</{tag}>" for tag in reversed(opened)))


def _anchor(anchor: Anchor, field: str) -> Line:
    path = " > ".join(anchor.place.path.split(" > ")[-NEAR_STEPS:])
    label = f"{anchor.place.label}: " if anchor.place.label else ""
    nth = f" (no. {anchor.index + 1})" if (anchor.among or 1) > 1 else ""
    return [Word("markup", f"{path}{nth} "), Word("text", label), *_expression(anchor.cut, [field])]


def _expression(expression: str, fields: Sequence[str]) -> Iterator[Word]:
    for place, part in enumerate(_FIELD.split(_OPTIONAL.sub("", expression))):
        if place % 2:
            yield Word("chip", fields[int(part or 0)])
        elif part:
            yield Word("text", _SYNTAX.sub(lambda found: found[1] or _PLAINLY[found[0]], part))


def _step(tag: str, classes: Sequence[str]) -> str:
    return ".".join([tag.partition(":")[0], *classes])  # a cell's tag ends in its column


def _path(path: Path) -> str:
    return " > ".join(_step(step.tag, step.classes) for step in path.steps[:NEAR_STEPS][::-1])
