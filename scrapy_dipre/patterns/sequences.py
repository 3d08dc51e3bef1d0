"""Brin's patterns: the fields in order, with a prefix, middles and a suffix.

A pattern is a sequence of slots, one for each run of text from the first field to the last.
A slot holds the markup that leads to its run and a regular expression for the run's text, so
fields may share a run (`Title - Author`) or have others between them.

An entry that lacks a field is read only beside whole entries, in the same kind of element, and if
it has no text in a place that they lack. Such text might be the field in other markup.
Where no markup shows which field is lacking, `short_entries` judges by the values.

A *plain* pattern reads the page without its inline markup. It serves lists in which markup
cuts through values or differs from entry to entry.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import islice
from math import comb
from statistics import fmean
from typing import ClassVar

from lxml.html import HtmlElement

from harvest_core.page.folding import WORD
from harvest_core.page.text import lines_in, runs_of

from . import delimiters
from .markup import ancestor, followers, shared_depth, transition
from .page import Page, Step
from .patterns import NAMED, PUNCTUATED, TAGGED, Cells, Reading, compiled
from .seeds import Relation, Seed
from .shapes import MAX_VALUE_LENGTH, fit
from .short_entries import MAX_KNOWN, Peers
from .text import tidy

MAX_SPLIT_WORK = 10**6
"""Bounds the ways to split one run that a regular expression may have to try."""
MAX_KNOWN_STEPS = 1024
SURPRISE_WEIGHT = 0.25
VALUE = ">.+?)"
"""How the group of a field ends."""
ANY_TEXT = ".*"
_ENTRIES = ("li", "tr")
_REMARK = re.compile(r" [(\[][^()\[\]]*[)\]]\W*$")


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
    several: bool = False
    """Whether values that follow the first, as co-authors do, belong to the field."""

    @cached_property
    def fields(self) -> tuple[int, ...]:
        return tuple(int(name[1:]) for name in compiled(self.text).groupindex)

    @cached_property
    def choices(self) -> int:
        """How many delimiters its expression must choose."""
        return self.text.count(VALUE) + self.text.count(delimiters.ANYTHING) - 1

    @cached_property
    def expressions(self) -> tuple[re.Pattern[str], re.Pattern[str]]:
        """As it is, and with a first value that is greedy if it shares the run."""
        greedy = self.text.replace(VALUE, ">.+)", self.text.count(VALUE) > 1)
        return compiled(self.text), compiled(greedy)

    @cached_property
    def admits(self) -> Callable[[tuple[Step, ...], bool], bool]:
        """Takes the steps, and whether they open a record. Most entries have the same."""
        return lru_cache(MAX_KNOWN_STEPS)(self._admits)

    def _admits(self, steps: Sequence[Step], opens_record: bool) -> bool:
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

    @cached_property
    def is_typed(self) -> bool:
        return any(delimiters.CODE in slot.text for slot in self.slots)

    @cached_property
    def _greeds(self) -> tuple[bool, ...]:
        """A run that holds several fields is split from both ends."""
        return (False, True) if any(len(slot.fields) > 1 for slot in self.slots) else (False,)

    def read(self, page: Page) -> Iterator[Reading]:
        page, start = page.plain if self.plain else page, 0
        whole: dict[int, Reading] = {}
        tag = re.sub(
            r"(?<=^t[dh]):\d+$", "", "".join(self.slots[0].tags[-1:])
        )  # without its column
        while start + len(self.slots) <= len(page.runs):
            placed = page.runs[start].element.tag == tag and self._place(page, start)
            if placed and (cells := self._cells(page, placed)):
                last = placed[-1][-1]
                whole[start] = Reading(cells, _lines(page, start, last), self._entry(page, start))
                start = last
            start += 1
        if not whole:
            return
        peers = Peers([x.values for x in islice(whole.values(), MAX_KNOWN)], self._naming)
        short = dict(self._first_slots(page, whole, peers))
        if self._paths:
            short |= self._incomplete(page, list(whole), peers)
        readings = short | whole
        yield from map(readings.__getitem__, sorted(readings))

    def _entry(self, page: Page, run: int) -> tuple[HtmlElement]:
        """The outermost element of the first slot, with those that hold nothing else."""
        entry = page.runs[run].element
        for height, parent in enumerate(entry.iterancestors(), 1):
            is_wrapper = entry.getnext() is None and entry.getprevious() is None
            if height >= len(self.slots[0].tags) and (entry.tag in _ENTRIES or not is_wrapper):
                break
            entry = parent
        return (entry,)

    @cached_property
    def _naming(self) -> int:
        return Relation(("",) * self.width, tuple(map(Seed, self.examples))).naming_field

    def _place(self, page: Page, start: int) -> list[list[int]] | None:
        """The runs of each slot, if the markup from this run on is the pattern's."""
        placed, run = [], start
        for slot in self.slots:
            if run == len(page.runs) or slot.starts_line != page.starts_line(run):
                return None
            if run == start:
                closes, steps = 0, page.path(page.runs[run].element)[-len(slot.tags) :]
            else:
                closes, steps = transition(page, run)
            if closes != slot.closes or not slot.admits(steps, run == start):
                return None
            placed.append([run, *followers(page, run)] if slot.several else [run])
            run = placed[-1][-1] + 1
        return None if self.ends_line and not page.ends_line(run - 1) else placed

    def _cells(
        self, page: Page, placed: list[list[int]], peers: Peers | None = None
    ) -> Cells | None:
        """With `peers`, a text may lack some of its slot's fields."""
        texts = [page.runs[runs[0]].text if runs else None for runs in placed]
        splits = [x for greedy in self._greeds if (x := self._split(texts, greedy, peers))]
        if not splits or (self.plain and splits[0] != splits[-1]):
            return None
        values = max(splits, key=self._plausibility) if splits[0] != splits[-1] else splits[0]
        further = {
            field: [tidy(page.runs[run].text) for run in runs[1:]]
            for slot, runs in zip(self.slots, placed, strict=True)
            if len(runs) > 1
            for field in slot.fields
        }
        return tuple([(x, *further.get(f, ())) if x else () for f, x in enumerate(values)])

    @cached_property
    def _paths(self) -> tuple[Slot, ...]:
        """Each slot with its whole path from the entry's element, if that tells fields apart."""
        paths: list[Slot] = []
        for slot in self.slots:
            tags, classes = slot.tags, slot.classes
            if paths:
                kept = len(paths[-1].tags) - slot.closes
                if kept < 1:
                    return ()
                tags, classes = paths[-1].tags[:kept] + tags, paths[-1].classes[:kept] + classes
            paths.append(replace(slot, tags=tags, classes=classes))
        places = [(path.tags, path.classes) for path in paths if path.fields]
        return tuple(paths) if len(set(places)) == len(places) > 1 else ()

    def _first_slots(
        self, page: Page, whole: dict[int, Reading], peers: Peers
    ) -> Iterator[tuple[int, Reading]]:
        """The entries that are a line with the first slot's text alone, each after its run."""
        first, is_all = self.slots[0], len(self.slots) == 1
        if not first.starts_line or ("tr" in first.tags and not is_all):
            return
        read = {line for reading in whole.values() for line in reading.lines}
        unread = [
            run
            for run in range(len(page.runs))
            if page.runs[run].line not in read and page.starts_line(run) and page.ends_line(run)
        ]
        paths = {page.path(page.runs[run].element) for run in whole} if unread else set()
        unread = [run for run in unread if page.path(page.runs[run].element) in paths]
        uses = Counter(reading.elements[0] for reading in whole.values())
        lists = {entry.getparent() for entry, count in uses.items() if count == 1}
        for run in unread:
            (entry,) = self._entry(page, run)
            if uses[entry] > 1:  # it holds all entries, and the next one must follow at once
                is_last = run + 1 == len(page.runs)
                is_last = is_last or shared_depth(page, run, run + 1) < len(page.path(entry))
                is_alone = is_all or is_last or run + 1 in whole or run + 1 in unread
            else:
                is_alone = entry.getparent() in lists and len(list(lines_in(runs_of(entry)))) == 1
            cells = is_alone and self._cells(page, [[run], *([] for _ in self.slots[1:])], peers)
            if (
                cells
                and not all(cells)
                and all(peers.admit(f, x[0]) for f, x in enumerate(cells) if x)
            ):
                yield run, Reading(cells, _lines(page, run, run), (entry,))

    def _incomplete(
        self, page: Page, starts: list[int], peers: Peers
    ) -> Iterator[tuple[int, Reading]]:
        """The entries that lack a field, given the first runs of the whole ones."""
        inner = len(self.slots[0].tags) - 1
        depths = {run: len(page.path(page.runs[run].element)) - inner for run in starts}
        whole = {e: d for run, d in depths.items() if (e := ancestor(page, run, d)) is not None}
        lists = {entry.getparent(): entry for entry in whole}
        others = {
            sibling: whole[entry]
            for parent, entry in lists.items()
            if parent is not None
            for sibling in parent.iterchildren(str(entry.tag))
            if sibling not in whole and (entry.tag != "tr" or len(sibling) == len(entry))
        }
        if not others:
            return
        depth_of = whole | others
        owners = {inside: entry for entry in depth_of for inside in entry.iter()}
        contents: dict[HtmlElement, dict[int, tuple[Step, ...]]] = defaultdict(dict)
        for index, run in enumerate(page.runs):
            if (entry := owners.get(run.element)) is not None and WORD.search(run.text):
                contents[entry][index] = page.path(run.element)[depth_of[entry] - 1 :]
        usual = {path[1:] for entry in whole for path in contents[entry].values()}
        for entry in others:
            paths = contents[entry]
            if paths and all(path[1:] in usual for path in paths.values()):
                placed = self._place_by_path(paths)
                cells = placed and self._cells(page, placed, peers)
                if cells and (entry.tag == "tr" or not all(cells)):  # any cell may be empty
                    yield min(paths), Reading(cells, _lines(page, min(paths), max(paths)), (entry,))

    def _place_by_path(self, paths: dict[int, tuple[Step, ...]]) -> list[list[int]] | None:
        placed = []
        for slot in self._paths:
            runs = [run for run, path in paths.items() if slot.admits(path, True)]
            rivals = sum((s.tags, s.classes) == (slot.tags, slot.classes) for s in self._paths)
            if slot.fields and runs and (rivals > 1 or (len(runs) > 1 and not slot.several)):
                return None
            placed.append(runs if slot.fields else [])
        return placed

    def _plausibility(self, values: tuple[str, ...]) -> float:
        """Where both splits fit, the spare words belong to the field whose length varies."""
        surprise = 0.0
        for value, known in zip(values, zip(*self.examples, strict=True), strict=True):
            counts = [len(example.split()) for example in known]
            surprise += abs(len(value.split()) - fmean(counts)) / (max(counts) - min(counts) + 1)
        return fit(values, self.examples) - SURPRISE_WEIGHT * surprise

    def _split(
        self, texts: list[str | None], greedy: bool, peers: Peers | None
    ) -> tuple[str, ...] | None:
        values = [""] * self.width
        for slot, text in zip(self.slots, texts, strict=True):
            if text is None or slot.text == ANY_TEXT:
                continue
            text = text.removeprefix(slot.wrapping[0]).removesuffix(slot.wrapping[1])
            if len(text) > MAX_VALUE_LENGTH or _ways(text, slot.choices) > MAX_SPLIT_WORK:
                return None
            if match := slot.expressions[greedy].fullmatch(text):
                found = {int(name[1:]): value for name, value in match.groupdict().items()}
            elif not (peers and (found := peers.split(slot.text, text))):
                return None
            for field, value in found.items():
                # A remark after a value that no element of its own bounds: `by Jane Doe (2019)`.
                loose = value != text and text.endswith(value)
                if loose and not any(_REMARK.search(known[field]) for known in self.examples):
                    value = _REMARK.sub("", value)
                values[field] = tidy(value or "")
                if not WORD.search(values[field]):
                    values[field] = ""
        return tuple(values)

    @cached_property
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


def _lines(page: Page, first: int, last: int) -> range:
    return range(page.runs[first].line, page.runs[last].line + 1)


def _ways(text: str, choices: int) -> int:
    """An upper bound on the ways to choose that many delimiters in a text."""
    return comb(sum(not c.isalnum() for c in text), choices) if choices > 1 else 1
