"""The paths from a record's first element to the other elements of the record."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import takewhile

from lxml.html import HtmlElement

from harvest_core.page.kinds import MAX_LABEL_LENGTH
from harvest_core.page.markup import CELLS
from scrapy_depta.records.locator import class_test, literal, tag_test
from scrapy_depta.records.sections import Heading
from scrapy_depta.xpaths.records import Span
from scrapy_depta.xpaths.steps import (
    HERE,
    Path,
    names,
    places,
    position,
    run,
    spelt,
    tag_of,
)

_KEPT_AT_EACH_LEVEL = 14
_MOST_PATHS = 70
_LONGEST_RUN = 8


@dataclass(frozen=True)
class Routes:
    spans: Sequence[Span]
    opener: str
    _known: dict[tuple[HtmlElement, HtmlElement], list[Path]] = field(default_factory=dict)

    def to(self, element: HtmlElement, top: HtmlElement, anchor: HtmlElement) -> list[Path]:
        """The paths to `element`, which is `top` or lies in it."""
        if (element, anchor) not in self._known:
            self._known[element, anchor] = self._find(element, top, anchor)
        return self._known[element, anchor]

    def _find(self, element: HtmlElement, top: HtmlElement, anchor: HtmlElement) -> list[Path]:
        inner = _descents(element, top)
        if top is anchor:
            return inner
        paths = [head.then(path) for head in self._to_top(top, anchor) for path in inner[:20]]
        if self.opener and top.getparent() is anchor.getparent():
            # Stopping at the next record keeps a missing value from being taken from that one.
            for cost, xpath in inner[:6] if element is not top else ():
                first = f"following-sibling::*[{self.opener} or {xpath}][1][not({self.opener})]"
                paths.append(Path(cost + 2, first).then(Path(0, xpath)))
        return sorted(paths)[: 2 * _MOST_PATHS]

    def _to_top(self, top: HtmlElement, anchor: HtmlElement) -> Iterator[Path]:
        parent, row, tag = top.getparent(), anchor.getparent(), tag_of(top)
        if parent is row:
            offset = position(top, "*") - position(anchor, "*")
            passed = takewhile(lambda other: other is not top, anchor.itersiblings(str(top.tag)))
            own = f"[not({self.opener})]" if self.opener else ""
            yield Path(1.5, f"following-sibling::*[{offset}][self::{tag}]{own * (tag == 'tr')}")
            yield Path(4, f"following-sibling::{tag}[{1 + sum(1 for _ in passed)}]")
            for cost, name in [*names(top), Path(1.6, tag)] if self.opener else ():
                test = f"self::{name}"
                yield Path(cost, f"following-sibling::*[{test} or {self.opener}][1][{test}]")
            yield from _after_label(top, "following-sibling::", self.opener)
            if self.opener:
                yield Path(5, self._run_of(tag))
        elif parent is not None and row is not None and anchor.tag in CELLS:
            # XPath 1.0 cannot carry a column's number to another row, so each column is spelt out.
            down = position(parent, "*") - position(row, "*")
            branches = [
                f"self::*[count(preceding-sibling::*) = {start - 1}]"
                f"/../following-sibling::*[{down}]/*[{number}]"
                for start, number in self._columns(down)
            ]
            if branches:
                yield Path(1, f"({' | '.join(branches)})")

    def _run_of(self, tag: str) -> str:
        """Each of the next few siblings, if no other record has begun by then."""
        longest = min(max(len(span.tops) for span in self.spans), _LONGEST_RUN)
        step = f"following-sibling::*[1][not({self.opener})]"
        return f"({' | '.join('/'.join([step] * n) for n in range(1, longest))})[self::{tag}]"

    def _columns(self, down: int) -> list[tuple[int, int]]:
        """Where records start in their row, and where they go on in the row `down` below it."""
        columns: dict[int, int] = {}
        for anchor, tops, _ in self.spans:
            below = run(f"../following-sibling::*[{down}]", anchor)
            for top in tops:
                if top.getparent() in below:
                    columns.setdefault(position(anchor, "*"), position(top, "*"))
        return sorted(columns.items())


def to_heading(heading: Heading) -> Iterator[Path]:
    """The paths to the heading of the record's section."""
    tag, class_name = heading
    step = tag_test(tag) + (class_test(class_name) if class_name else "")
    step += "[count(*) = 1]" if tag == "tr" else ""
    yield Path(0, f"preceding::{step}[1]")
    yield Path(1, f"preceding::{step}[normalize-space()][1]")


def to_spanning_cell(cell: HtmlElement) -> Iterator[Path]:
    """The paths to a cell that reaches down over the rows below its own."""
    width = position(cell, "*") + position(cell, "*", from_end=True) - 1
    step = f"*[{position(cell, '*')}]"
    yield Path(2, f"(preceding-sibling::tr[*[{width}]][1] | self::tr[*[{width}]])[last()]/{step}")
    for cost, name in names(cell):
        yield Path(cost + 2, f"(preceding-sibling::tr[{name}][1]/{name} | {name})[last()]")


def _descents(element: HtmlElement, top: HtmlElement) -> list[Path]:
    """The paths from `top` down to `element`, cheapest first."""
    if element is top:
        return [HERE]
    chain = [element, *takewhile(lambda other: other is not top, element.iterancestors())][::-1]
    paths, exact, landmarks = [HERE], HERE, [HERE]
    for link in chain:
        named = list(names(link))
        steps = [*named, *places(link), *_after_label(link)]
        reached = [path.then(step) for path in paths[:_KEPT_AT_EACH_LEVEL] for step in steps]
        if link is not chain[0]:
            leaps = [*named, *_after_label(link), Path(2.2, tag_of(link))]
            reached += [
                mark.then(Path(cost + 0.1, f".//{step}"))
                for mark in landmarks
                for cost, step in leaps
            ]
        exact = exact.then(Path(3.5, f"{tag_of(link)}[{position(link)}]"))
        paths = [*sorted(set(reached))[:_MOST_PATHS], exact]
        landmarks += paths[:2]
    return paths


def _may_be_label(text: str) -> bool:
    has_letters, has_digits = any(map(str.isalpha, text)), any(map(str.isdigit, text))
    return len(text) <= MAX_LABEL_LENGTH and has_letters and (text.endswith(":") or not has_digits)


def _after_label(element: HtmlElement, axis: str = "", opener: str = "") -> Iterator[Path]:
    """Steps that find the element by the label or icon before it."""
    before, parent = next(element.itersiblings("*", preceding=True), None), element.getparent()
    loose = "" if parent is None else (parent.text if before is None else before.tail) or ""
    following = f"following-sibling::{tag_of(element)}[1]"
    if label := " ".join(loose.split()):
        if not axis and _may_be_label(label):
            cost = 0.9 if label.endswith(":") else 3
            yield Path(cost, f"text()[normalize-space() = {literal(label)}]/{following}")
    elif before is not None:
        label = spelt(before)
        if _may_be_label(label):
            cost = 0.6 if label.endswith(":") or before.tag in ("dt", "th", "label") else 2.4
            test = f"normalize-space() = {literal(label)}"
            step = f"*[{test} or {opener}][1][{test}]" if opener else f"{tag_of(before)}[{test}]"
            yield Path(cost, f"{axis}{step}/{following}")
        for cost, name in names(before) if not axis else ():
            yield Path(cost + 2.5, f"{name}/following-sibling::*[1]")
