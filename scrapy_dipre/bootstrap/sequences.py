"""Brin's patterns: the fields in order, with a prefix, middles and a suffix.

A pattern is a sequence of slots, one for each run of text from the first field to the last.
A slot holds the markup that leads to its run and a regular expression for the run's text, so
fields may share a run (`Title - Author`) or have others between them. Occurrences of seeds that
differ only in their classes make one pattern, which keeps the classes that they share.

A *plain* pattern reads the page without its inline markup. It serves lists in which markup
cuts through values or differs from entry to entry.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice, pairwise, product
from math import comb
from statistics import fmean
from typing import ClassVar, NamedTuple

from . import delimiters
from .page import Page, Step
from .patterns import NAMED, PUNCTUATED, TAGGED, Reading, compiled
from .seeds import Lesson, Seed
from .shapes import MAX_VALUE_LENGTH, fit
from .text import tidy

MAX_SLOTS = 16
MAX_PLACES = 200
MAX_COMBINATIONS = 256
MAX_LEAD_WORDS = 4
"""With more words before it in its run, a value is a mention in prose."""
MAX_SPLIT_WORK = 10**6
"""Bounds the ways to split one run that a regular expression may have to try."""
SURPRISE_WEIGHT = 0.25
_CONNECTOR = re.compile(r"\W*(?:(?:\w+ )?[a-z]{1,4}\W*)?|.{1,30}:")
_REMARK = re.compile(r" [(\[][^()\[\]]*[)\]]\W*$")
_VALUE = ">.+?)"


@dataclass(frozen=True)
class Slot:
    closes: int
    """How many elements end between the run before and this one; 0 in the first slot."""
    tags: tuple[str, ...]
    """The elements that begin there; in the first slot, those around the run in its record."""
    classes: tuple[tuple[str, ...], ...]
    """For each tag. An element may have more classes or fewer, but not others instead."""
    starts_line: bool
    text: str
    wrapping: tuple[str, str] = ("", "")
    """What stood at the two ends of the run for every seed, such as brackets. It is optional."""

    def admits(self, steps: Sequence[Step], *, opens_record: bool) -> bool:
        if tuple(step.tag for step in steps) != self.tags:
            return False
        for depth, (step, classes) in enumerate(zip(steps, self.classes, strict=True)):
            shared = len(set(classes).intersection(step.classes))
            # A record's own element often has its category among its classes.
            wanted = 1 if opens_record and depth == 0 else min(len(classes), len(step.classes))
            if classes and shared < max(wanted, 1):
                return False
        return True


@dataclass(frozen=True)
class SequencePattern:
    kind: ClassVar[str] = "sequence"
    one_per_page: ClassVar[bool] = False

    slots: tuple[Slot, ...]
    ends_line: bool
    plain: bool = False
    examples: tuple[tuple[str, ...], ...] = ()
    """Decide between two ways to split a run, as in `Death by Water by Kenzaburo Oe`."""

    @cached_property
    def specificity(self) -> float:
        if any(classes for slot in self.slots for classes in slot.classes):
            return NAMED
        return TAGGED if len(self.slots) > 1 else PUNCTUATED

    def read(self, page: Page) -> Iterator[Reading]:
        page, start = page.plain if self.plain else page, 0
        while start + len(self.slots) <= len(page.runs):
            values = self._read_at(page, start)
            if values:
                yield Reading(tuple((value,) for value in values), page.runs[start].line)
            start += len(self.slots) if values else 1

    def _read_at(self, page: Page, start: int) -> tuple[str, ...] | None:
        if self.ends_line and not page.ends_line(start + len(self.slots) - 1):
            return None
        for index, slot in enumerate(self.slots, start):
            if slot.starts_line != page.starts_line(index):
                return None
            if index == start:
                closes, steps = 0, page.path(page.runs[index].element)[-len(slot.tags) :]
            else:
                closes, steps = _transition(page, index)
            if closes != slot.closes or not slot.admits(steps, opens_record=index == start):
                return None
        texts = [run.text for run in page.runs[start : start + len(self.slots)]]
        splits = [values for greedy in (False, True) if (values := self._split(texts, greedy))]
        if len(set(splits)) < 2:
            return splits[0] if splits else None
        return None if self.plain else max(splits, key=self._plausibility)

    def _plausibility(self, values: tuple[str, ...]) -> float:
        """Where both splits fit, the spare words belong to the field whose length varies."""
        surprise = 0.0
        for value, known in zip(values, zip(*self.examples, strict=True), strict=True):
            counts = [len(example.split()) for example in known]
            surprise += abs(len(value.split()) - fmean(counts)) / (max(counts) - min(counts) + 1)
        return fit(values, self.examples) - SURPRISE_WEIGHT * surprise

    def _split(self, texts: list[str], greedy: bool) -> tuple[str, ...] | None:
        values = {}
        for slot, text in zip(self.slots, texts, strict=True):
            if slot.text == ".*":
                continue
            text = text.removeprefix(slot.wrapping[0]).removesuffix(slot.wrapping[1])
            choices = slot.text.count(_VALUE) + slot.text.count(delimiters.ANYTHING) - 1
            if len(text) > MAX_VALUE_LENGTH or _ways(text, choices) > MAX_SPLIT_WORK:
                return None
            shared = greedy and slot.text.count(_VALUE) > 1
            match = re.fullmatch(slot.text.replace(_VALUE, ">.+)", shared), text)
            if not match:
                return None
            for name, value in match.groupdict().items():
                field = int(name[1:])
                # A remark after a value that no element of its own bounds: `by Jane Doe (2019)`.
                loose = value != text and text.endswith(value)
                if loose and not any(_REMARK.search(known[field]) for known in self.examples):
                    value = _REMARK.sub("", value)
                values[field] = tidy(value)
        return tuple(values[field] for field in sorted(values))

    @property
    def width(self) -> int:
        return sum(len(compiled(slot.text).groupindex) for slot in self.slots)

    def check(self) -> None:
        names = {name for slot in self.slots for name in compiled(slot.text).groupindex}
        if names != {f"f{field}" for field in range(self.width)}:
            raise ValueError("the slots must have one group for each field: f0, f1 and so on")
        if any(len(slot.tags) != len(slot.classes) for slot in self.slots):
            raise ValueError("a slot must have one list of classes for each tag")
        if {len(example) for example in self.examples} != {self.width}:
            raise ValueError(f"it needs examples, each of {self.width} values")


def _ways(text: str, choices: int) -> int:
    """An upper bound on the ways to choose that many delimiters in a text."""
    return comb(sum(not c.isalnum() for c in text), choices) if choices > 1 else 1


def _shared_depth(page: Page, first: int, last: int) -> int:
    """The length of the path to the innermost element around two runs."""
    left, right = page.runs[first].element, page.runs[last].element
    depth = min(len(page.path(left)), len(page.path(right)))
    lefts = [left, *left.iterancestors()][-depth:]
    rights = [right, *right.iterancestors()][-depth:]
    return sum(a is b for a, b in zip(lefts, rights, strict=True))


def _transition(page: Page, run: int) -> tuple[int, tuple[Step, ...]]:
    """How many elements end before a run, and which begin. Those without text do not count."""
    depth = _shared_depth(page, run - 1, run)
    closes = len(page.path(page.runs[run - 1].element)) - depth
    return closes, page.path(page.runs[run].element)[depth:]


class _Spot(NamedTuple):
    run: int
    start: int
    end: int
    field: int


def _occurrences(page: Page, seed: Seed) -> list[list[_Spot]]:
    """The seed's values in page order, wherever they stand closest together in the tree."""
    spots = [
        [
            _Spot(run, start, end, field)
            for run in dict.fromkeys(a for a, b in islice(page.find(folded), MAX_PLACES) if a == b)
            if len(page.runs[run].text) <= MAX_VALUE_LENGTH
            for start, end in delimiters.ranges_of(page.runs[run].text, value, folded)
        ]
        for field, (value, folded) in enumerate(zip(seed.values, seed.key, strict=True))
    ]
    found = []
    for pivot in min(spots, key=len):
        near = [
            sorted(
                (spot for spot in field if abs(spot.run - pivot.run) < MAX_SLOTS),
                key=lambda spot: abs(spot.run - pivot.run),
            )[:4]
            for field in spots
        ]
        near[pivot.field] = [pivot]
        depths = [
            (_shared_depth(page, ordered[0].run, ordered[-1].run), ordered)
            for ordered in map(sorted, islice(product(*near), MAX_COMBINATIONS))
            if ordered[-1].run - ordered[0].run < MAX_SLOTS
            and all((a.run, a.end) <= (b.run, b.start) for a, b in pairwise(ordered))
        ]
        deepest = max((depth for depth, _ in depths), default=0)
        found += [ordered for depth, ordered in depths if depth == deepest]
    return found


def _expression(text: str, spots: list[_Spot]) -> str | None:
    """A regular expression for a run like this one, or None if nothing delimits its values."""
    if not spots:
        return delimiters.literal(text) if _CONNECTOR.fullmatch(text) else ".*"
    lead, rest = text[: spots[0].start], text[spots[-1].end :]
    if len(lead.split()) > MAX_LEAD_WORDS:
        return None
    # Punctuation that one entry has and the next lacks is left to the wrapping; a bullet stays.
    parts = [delimiters.before(lead) if delimiters.has_words(lead) or lead.endswith(" ") else ""]
    for spot, following in zip(spots, [*spots[1:], None], strict=True):
        if following is None:
            parts += (
                f"(?P<f{spot.field}{_VALUE}",
                delimiters.after(rest) * delimiters.has_words(rest),
            )
        elif (middle := text[spot.end : following.start]).strip():
            parts += f"(?P<f{spot.field}{_VALUE}", delimiters.between(middle)
        else:
            return None
    return "".join(parts)


def _wrapping(text: str, spots: list[_Spot]) -> tuple[str, str]:
    lead, rest = (text[: spots[0].start], text[spots[-1].end :]) if spots else ("", "")
    return "" if lead.endswith(" ") else delimiters.wrapping(lead), delimiters.wrapping(rest)


def _pattern_of(page: Page, spots: list[_Spot]) -> SequencePattern | None:
    first, last = spots[0].run, spots[-1].run
    slots = []
    for run in range(first, last + 1):
        written, own_spots = page.runs[run].text, [spot for spot in spots if spot.run == run]
        text = _expression(written, own_spots)
        if text is None:
            return None
        if run == first:
            path = page.path(page.runs[run].element)
            in_record = len(path) - _shared_depth(page, first, last) + 1
            closes, steps = 0, path[-max(in_record, len(list(page.holders(run)))) :]
        else:
            closes, steps = _transition(page, run)
        tags, classes = tuple(s.tag for s in steps), tuple(s.classes for s in steps)
        slots.append(
            Slot(closes, tags, classes, page.starts_line(run), text, _wrapping(written, own_spots))
        )
    own = next(span for span in page.spans_around(last, last) if span.whole)
    enclosed = own.first == own.last and len(list(page.holders(last))) > 1 and first != last
    return SequencePattern(tuple(slots), page.ends_line(last) and not enclosed)


def propose(lessons: Sequence[Lesson], support: int, *, plain: bool) -> Iterator[SequencePattern]:
    """The patterns in which at least `support` seeds occur."""
    groups: dict[SequencePattern, dict[Seed, SequencePattern]] = defaultdict(dict)
    for lesson in lessons:
        page = lesson.page.plain if plain else lesson.page
        for spots in _occurrences(page, lesson.seed):
            if pattern := _pattern_of(page, spots):
                pattern = replace(pattern, plain=plain)
                # One group for the tags alone, and one for these very classes, since the same
                # tags may serve two lists.
                bare = tuple(replace(slot, classes=(), wrapping=("", "")) for slot in pattern.slots)
                groups[replace(pattern, slots=bare)].setdefault(lesson.seed, pattern)
                groups[pattern].setdefault(lesson.seed, pattern)
    merged = (_merge(group) for group in groups.values() if len(group) >= support)
    yield from {(pattern.slots, pattern.ends_line): pattern for pattern in merged}.values()


def _merge(group: dict[Seed, SequencePattern]) -> SequencePattern:
    patterns = list(group.values())
    slots = []
    for alike in zip(*(pattern.slots for pattern in patterns), strict=True):
        by_tag = zip(*(slot.classes for slot in alike), strict=True)
        shared = tuple(tuple(sorted(set(one).intersection(*others))) for one, *others in by_tag)
        ends = zip(*(slot.wrapping for slot in alike), strict=True)
        lead, rest = (end[0] if len(set(end)) == 1 else "" for end in ends)
        slots.append(replace(alike[0], classes=shared, wrapping=(lead, rest)))
    return replace(patterns[0], slots=tuple(slots), examples=tuple(s.values for s in group)[:10])
