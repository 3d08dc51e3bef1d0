"""From the places where seeds stand in lists to the sequence patterns that they share.

Occurrences that differ only in their classes make one pattern, which keeps the classes that they
share. An occurrence is described in each way that may generalise: with typed or open wildcards
between values, and with further values of a field as slots of their own or as part of the field.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, pairwise, product
from typing import NamedTuple

from . import delimiters
from .markup import followers, shared_depth, transition
from .page import Page
from .seeds import Lesson, Seed
from .sequences import ANY_TEXT, VALUE, SequencePattern, Slot
from .shapes import MAX_VALUE_LENGTH

MAX_SLOTS = 16
MAX_PLACES = 200
MAX_COMBINATIONS = 256
MAX_EXAMPLES = 10
MAX_LEAD_WORDS = 4
"""With more words before it in its run, a value is a mention in prose."""
_CONNECTOR = re.compile(r"\W*(?:(?:\w+ )?[a-z]{1,4}\W*)?|.{1,30}:")


class _Occurrence(NamedTuple):
    pattern: SequencePattern
    further: tuple[int | None, ...]
    """For each slot, how many values follow the seed's; None where there cannot be several."""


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
            (shared_depth(page, ordered[0].run, ordered[-1].run), ordered)
            for ordered in map(sorted, islice(product(*near), MAX_COMBINATIONS))
            if ordered[-1].run - ordered[0].run < MAX_SLOTS
            and all((a.run, a.end) <= (b.run, b.start) for a, b in pairwise(ordered))
        ]
        deepest = max((depth for depth, _ in depths), default=0)
        found += [ordered for depth, ordered in depths if depth == deepest]
    return found


def _expression(text: str, spots: list[_Spot], *, typed: bool) -> str | None:
    """A regular expression for a run like this one, or None if nothing delimits its values."""
    if not spots:
        return delimiters.literal(text) if _CONNECTOR.fullmatch(text) else ANY_TEXT
    lead, rest = text[: spots[0].start], text[spots[-1].end :]
    if len(lead.split()) > MAX_LEAD_WORDS:
        return None
    # Punctuation that one entry has and the next lacks is left to the wrapping; a bullet stays.
    parts = [delimiters.before(lead) if delimiters.has_words(lead) or lead.endswith(" ") else ""]
    for spot, following in zip(spots, [*spots[1:], None], strict=True):
        if following is None:
            parts += (
                f"(?P<f{spot.field}{VALUE}",
                delimiters.after(rest) * delimiters.has_words(rest),
            )
        elif (middle := text[spot.end : following.start]).strip():
            parts += f"(?P<f{spot.field}{VALUE}", delimiters.between(middle, typed=typed)
        else:
            return None
    return "".join(parts)


def _wrapping(text: str, spots: list[_Spot]) -> tuple[str, str]:
    lead, rest = (text[: spots[0].start], text[spots[-1].end :]) if spots else ("", "")
    return "" if lead.endswith(" ") else delimiters.wrapping(lead), delimiters.wrapping(rest)


def _further_values(page: Page, spots: list[_Spot]) -> dict[int, list[int]]:
    """For each run that is one value and may be one of several, the runs of the others."""
    taken = [spot.run for spot in spots]
    whole = (s.run for s in spots if s.end - s.start == len(page.runs[s.run].text))
    further = {run: followers(page, run) for run in whole}
    return {run: more for run, more in further.items() if set(more).isdisjoint(taken)}


def _describe(page: Page, spots: list[_Spot], *, typed: bool, joined: bool) -> _Occurrence | None:
    first, last = spots[0].run, spots[-1].run
    further = _further_values(page, spots)
    slots, counts, run = [], [], first
    while run <= last:
        written, own_spots = page.runs[run].text, [spot for spot in spots if spot.run == run]
        text = _expression(written, own_spots, typed=typed)
        if text is None:
            return None
        if run == first:
            path = page.path(page.runs[run].element)
            in_record = len(path) - shared_depth(page, first, last) + 1
            closes, steps = 0, path[-max(in_record, len(list(page.holders(run)))) :]
        else:
            closes, steps = transition(page, run)
        tags, classes = tuple(s.tag for s in steps), tuple(s.classes for s in steps)
        slots.append(
            Slot(closes, tags, classes, page.starts_line(run), text, _wrapping(written, own_spots))
        )
        more = further.get(run)
        counts.append(None if more is None or (more and not joined) else len(more))
        run = (more[-1] if more and joined else run) + 1
    own = next(span for span in page.spans_around(last, last) if span.whole)
    enclosed = own.first == own.last and len(list(page.holders(last))) > 1 and first != last
    pattern = SequencePattern(tuple(slots), page.ends_line(run - 1) and not enclosed)
    return _Occurrence(pattern, tuple(counts))


def _descriptions(lesson: Lesson, *, plain: bool) -> Iterator[_Occurrence]:
    page = lesson.page.plain if plain else lesson.page
    for spots in _occurrences(page, lesson.seed):
        shares_a_run = len({spot.run for spot in spots}) < len(spots)
        has_several = any(_further_values(page, spots).values())
        for typed, joined in product({False, shares_a_run}, {False, has_several}):
            if found := _describe(page, spots, typed=typed, joined=joined):
                yield found._replace(pattern=replace(found.pattern, plain=plain))


def propose(lessons: Sequence[Lesson], support: int, *, plain: bool) -> Iterator[SequencePattern]:
    """The patterns in which enough seeds occur. One with a blank field can only back a pattern."""
    support -= len({lesson.seed.key for lesson in lessons if not all(lesson.seed.key)})
    groups: dict[SequencePattern, dict[Seed, _Occurrence]] = defaultdict(dict)
    for lesson in lessons:
        for found in _descriptions(lesson, plain=plain) if all(lesson.seed.key) else ():
            # One group for the tags alone, and one for these very classes, since the same tags
            # may serve two lists.
            pattern = found.pattern
            bare = tuple(replace(slot, classes=(), wrapping=("", "")) for slot in pattern.slots)
            for key in (replace(pattern, slots=bare), pattern):
                groups[key][lesson.seed] = max(
                    groups[key].get(lesson.seed, found), found, key=lambda o: -o.further.count(None)
                )
    merged = (_merge(group) for group in groups.values() if len(group) >= support)
    yield from {(pattern.slots, pattern.ends_line): pattern for pattern in merged}.values()


def _merge(group: dict[Seed, _Occurrence]) -> SequencePattern:
    patterns = [found.pattern for found in group.values()]
    slots = []
    for index, alike in enumerate(zip(*(pattern.slots for pattern in patterns), strict=True)):
        by_tag = zip(*(slot.classes for slot in alike), strict=True)
        shared = tuple(tuple(sorted(set(one).intersection(*others))) for one, *others in by_tag)
        ends = zip(*(slot.wrapping for slot in alike), strict=True)
        lead, rest = (end[0] if len(set(end)) == 1 else "" for end in ends)
        # What follows every seed's value alike, as a state follows a city, is another field.
        counts = {found.further[index] for found in group.values()}
        several = None not in counts and (counts == {0} or len(counts) > 1)
        slots.append(replace(alike[0], classes=shared, wrapping=(lead, rest), several=several))
    examples = tuple(seed.values for seed in group)[:MAX_EXAMPLES]
    return replace(patterns[0], slots=tuple(slots), examples=examples)
