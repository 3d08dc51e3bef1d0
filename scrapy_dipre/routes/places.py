"""Where a value or a link stands in a page's template."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from lxml.html import HtmlElement

from harvest_core.page.folding import fold, locate
from harvest_core.page.kinds import MEASURE, PROSE, WORDS, kind_of
from harvest_core.page.text import text_of

from ..patterns.markup import co_values, shared_ancestors
from ..patterns.page import Page, Span, Step
from ..patterns.text import tidy

NEAR_STEPS = 2
"""Places are compared by this many steps. With a label, no more of the path is needed."""
MAX_AFFIX_LENGTH = 30


class Form(NamedTuple):
    """What the occurrences of one place have in common at the least."""

    tags: tuple[str, ...]
    classes: tuple[str, ...]
    whole: bool
    prefix: str
    suffix: str


class Occurrence(NamedTuple):
    page: Page
    span: Span
    form: Form
    value: str
    """Folded."""


@dataclass(frozen=True)
class Path:
    steps: tuple[Step, ...]
    """From the element outwards."""

    @classmethod
    def shared_by(cls, paths: Sequence[tuple[Step, ...]]) -> Path:
        steps = []
        for same in zip(*map(reversed, paths), strict=False):
            if len({step.tag for step in same}) > 1:
                break
            classes = set.intersection(*(set(step.classes) for step in same))
            steps.append(Step(same[0].tag, tuple(sorted(classes)), ""))
        return cls(tuple(steps))

    def leads_to(self, page: Page, element: HtmlElement) -> bool:
        path = page.path(element)
        return len(path) >= len(self.steps) and all(
            ours.tag == theirs.tag and all(name in theirs.classes for name in ours.classes)
            for ours, theirs in zip(self.steps, reversed(path), strict=False)
        )


@dataclass(frozen=True)
class Place:
    path: Path
    form: Form
    label: str
    words: int = 0
    """If each seed's value was all of its element, the fewest words that one had."""
    several: bool = False
    """Whether values that follow one at this place, as co-authors do, belong to the field."""

    @classmethod
    def shared_by(cls, occurrences: Sequence[Occurrence]) -> Place:
        path = Path.shared_by([x.page.path(x.span.element) for x in occurrences])
        form = occurrences[0].form
        labels = {x.page.label(x.span) for x in occurrences}
        varied = len({(x.page.url, x.span.first) for x in occurrences}) > 1
        label = labels.pop() if varied and len(labels) == 1 else ""
        label *= all(_is_captioned(x.page, x.span) for x in occurrences if label)
        if label or (varied and any(map(str.isalpha, form.prefix))):
            path = Path(path.steps[:NEAR_STEPS])
        texts = [text_of(x.span.element) for x in occurrences]
        fills = form.whole and all(
            fold(a) == x.value for a, x in zip(texts, occurrences, strict=True)
        )
        words = min(len(text.split()) for text in texts) if fills else 0
        # What follows every seed's value, as a state follows a city, is another field.
        several = not all(co_values(x.page, x.span.last) for x in occurrences)
        return cls(path, form, label, words, several)

    def read(self, page: Page, *, is_single: bool = False) -> list[tuple[Span, str]]:
        found = list(self._read(page, self.path, is_single))
        if (
            is_single and not found and self.path.steps
        ):  # the value may be a link on this page alone
            own, *outer = self.path.steps
            found = list(self._read(page, Path((own, Step("a", (), ""), *outer)), is_single))
        return found

    def _read(self, page: Page, path: Path, is_single: bool) -> Iterator[tuple[Span, str]]:
        form = self.form
        spans = page.spans(form.tags[-1].partition(":")[0])
        for _, group in groupby((x for x in spans if x.whole == form.whole), attrgetter("element")):
            lines = list(group)
            if not path.leads_to(page, lines[0].element):
                continue
            picks = [(span, page.text(span)) for span in lines]
            # Each line may be a whole value, as where a record's authors stand one below the other.
            are_values = is_single and all(len(x.split()) >= self.words > 1 for _, x in picks)
            if self.words and not are_values and kind_of(picks[0][1]) in (WORDS, MEASURE, PROSE):
                picks = [(lines[0]._replace(last=lines[-1].last), " ".join(x for _, x in picks))]
            for span, text in picks:
                if self.label and page.label(lines[0] if self.words else span) != self.label:
                    continue
                value = text.removeprefix(form.prefix).removesuffix(form.suffix)
                if len(form.prefix + value + form.suffix) == len(text) and (value := tidy(value)):
                    yield span, value


def occurrences(page: Page, value: str) -> Iterator[Occurrence]:
    folded = fold(value)
    for first, last in page.find(folded):
        spans = list(page.spans_around(first, last))
        for span in spans or [Span(page.runs[first].element, first, last, True)]:  # over a break
            text = page.text(span)
            if len(text) > len(value) + 2 * MAX_AFFIX_LENGTH:
                continue
            if fold(text) == folded:
                ranges = [(0, len(text))]
            elif (start := text.find(value)) >= 0:
                ranges = [(start, start + len(value))]
            else:
                ranges = locate(text, folded)[:1]
            steps = page.path(span.element)[-NEAR_STEPS:]
            tags = tuple(step.tag for step in steps)
            for start, end in ranges:
                form = Form(tags, steps[-1].classes, span.whole, text[:start], text[end:])
                yield Occurrence(page, span, form, folded)


def _is_captioned(page: Page, span: Span) -> bool:
    """Whether the text before a span belongs to it, and is not just the end of a menu or a row."""
    before = page.runs[span.first - 1]
    if before.line == page.runs[span.first].line:
        return True
    *_, block = page.holders(span.first)
    earlier = list(page.holders(span.first - 1))
    if page.path(earlier[-1]) == page.path(block) and any(e.tag == "a" for e in earlier):
        return False
    return shared_ancestors(before.element, block) >= max(len(page.path(block)) - 1, 3)
