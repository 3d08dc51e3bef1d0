"""Patterns for records that stand in data: the steps to a record, and from there to each field."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

from harvest_core.data.values import Json, objects_in, parts_of
from harvest_core.page.folding import fold

from .data_values import data_in, written
from .page import Page
from .patterns import NAMED, Reading
from .seeds import MIN_VALUES

#: Besides these, a step is a key, a position, or `KEY=VALUE` for the members that have that value.
EACH, UP = "*", ".."
#: The carriers of whole responses.
RESPONSE, FEED = "response", "rss-or-atom"

Steps = tuple[str, ...]
#: A value, last, after all that hold it.
Trail = tuple[Json, ...]


@dataclass(frozen=True)
class DataListPattern:
    kind: ClassVar[str] = "data_list"
    one_per_page: ClassVar[bool] = False
    specificity: ClassVar[float] = NAMED

    carrier: str
    steps: Steps
    fields: tuple[Steps, ...]

    def read(self, page: Page) -> Iterator[Reading]:
        tops = [(data.value,) for data in data_in(page.document) if data.carrier == self.carrier]
        found = [
            (id(record[-2:][0]), Reading(tuple(_cell(record, field) for field in self.fields)))
            for record in _follow(tops, self.steps)
        ]
        # A lone value could be anything, unless whole records stand beside it.
        of_records = {holder for holder, reading in found if reading.whole}
        yield from dict.fromkeys(
            reading
            for holder, reading in found
            if sum(map(bool, reading.cells)) >= (1 if holder in of_records else MIN_VALUES)
        )

    @property
    def width(self) -> int:
        return len(self.fields)

    def check(self) -> None:
        if UP in self.steps:
            raise ValueError(f"only the steps of a field can have {UP!r}")


class DataItemPattern(DataListPattern):
    kind: ClassVar[str] = "data_item"
    one_per_page: ClassVar[bool] = True

    def read(self, page: Page) -> Iterator[Reading]:
        if len(readings := list(super().read(page))) == 1:
            yield from readings


def _cell(record: Trail, field: Steps) -> tuple[str, ...]:
    found = (trail[-1] for trail in _follow([record], field))
    values = (one for value in found for one in (value if isinstance(value, list) else [value]))
    return tuple(dict.fromkeys(filter(fold, map(written, values))))


def _follow(trails: list[Trail], steps: Steps) -> list[Trail]:
    for step in steps:
        if step == UP:
            trails = [trail[:-1] for trail in trails if len(trail) > 1]
        else:
            trails = [(*trail, part) for trail in trails for part in _parts(trail[-1], step)]
    return trails


def _parts(whole: Json, step: str) -> list[Json]:
    """A key reaches through an array, since feeds and JSON-LD write none for a single member."""
    if step == EACH:
        return [part for _, part in parts_of(whole)]
    if isinstance(whole, dict):
        return [whole[step]] if step in whole else []
    if not isinstance(whole, list):
        return []
    if step.isdecimal():
        return whole[int(step[:9]) :][:1]
    key, is_label, label = step.partition("=")
    if is_label:
        return [one for one in objects_in(whole) if one.get(key) == label]
    return [one[step] for one in objects_in(whole) if step in one]
