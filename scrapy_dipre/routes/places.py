"""Where a value or a link stands in a page's template."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from lxml.html import HtmlElement

from harvest_core.page.folding import fold, locate

from ..patterns.markup import shared_ancestors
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

    @classmethod
    def shared_by(cls, occurrences: Sequence[Occurrence]) -> Place:
        path = Path.shared_by([x.page.path(x.span.element) for x in occurrences])
        form = occurrences[0].form
        labels = {x.page.label(x.span) for x in occurrences}
        varied = len({(x.page.url, x.span.first) for x in occurrences}) > 1
        label = labels.pop() if varied and len(labels) == 1 else ""
        if label and all(_is_captioned(x.page, x.span) for x in occurrences):
            return cls(Path(path.steps[:NEAR_STEPS]), form, label)
        if varied and any(map(str.isalpha, form.prefix)):
            return cls(Path(path.steps[:NEAR_STEPS]), form, "")
        return cls(path, form, "")

    def read(self, page: Page) -> Iterator[tuple[Span, str]]:
        form = self.form
        for span in page.spans(form.tags[-1].partition(":")[0]):
            if span.whole != form.whole or (self.label and page.label(span) != self.label):
                continue
            if self.path.leads_to(page, span.element):
                text = page.text(span)
                value = text.removeprefix(form.prefix).removesuffix(form.suffix)
                if len(form.prefix + value + form.suffix) == len(text) and (value := tidy(value)):
                    yield span, value


def occurrences(page: Page, value: str) -> Iterator[Occurrence]:
    folded = fold(value)
    for first, last in page.find(folded):
        for span in page.spans_around(first, last):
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
                yield Occurrence(page, span, form)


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
