"""The XPath of the records: a wide selection, narrowed until nothing else is in it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from math import inf
from typing import NamedTuple

from lxml.html import HtmlElement

from harvest_core.page.markup import TEXT
from harvest_core.page.tree import Node
from scrapy_depta.records.locator import literal, locators
from scrapy_depta.records.region import Region
from scrapy_depta.xpaths.steps import Path, marks, run, spelt, tag_of, unspaced

# The text after a line break, or the first text in a container.
TEXT_THAT_FOLLOWS = "(node() | following-sibling::node()[1])[1][self::text()]"

_MOST_FILTERS = 5
_MOST_DESCENDANTS = 40
_SAMPLE = 3
_MOST_STRANGERS = 30
_LONGEST_WORDING = 30
_TBODY = re.compile(r"/+tbody/+")


class Span(NamedTuple):
    """A record in the page's tree."""

    anchor: HtmlElement  # what the XPath of the records selects
    tops: Sequence[HtmlElement]
    has_loose_text: bool  # some of its text stands between its elements


class Selection(NamedTuple):
    xpath: str
    is_exact: bool
    opener: str  # a test that tells a record's first element from its other ones, if there is one


def spans_of(records: Sequence[Node]) -> list[Span]:
    spans: list[Span] = []
    for record in records:
        tops = [node.element for node in record.children if node.tag != TEXT]
        anchor = tops[0] if tops else _break_before(record, spans[-1].anchor if spans else None)
        spans.append(Span(anchor, tops, len(tops) < len(record.children)))
    return spans


def _break_before(record: Node, previous: HtmlElement | None) -> HtmlElement:
    """What stands for a record of bare text, since parsel cannot go on from a text node."""
    holder, text = record.children[0].element, unspaced(record.children[0].first_text)
    if previous is not None and previous.getparent() is holder:
        later = previous.itersiblings("*")
    elif previous is not holder and unspaced(holder.text or "") == text:
        return holder
    else:
        later = holder.iterchildren("*")
    return next((element for element in later if unspaced(element.tail or "") == text), holder)


def find_records(spans: Sequence[Span], region: Region, root: HtmlElement) -> Selection:
    anchors = list(dict.fromkeys(span.anchor for span in spans))
    wanted = set(anchors)
    in_order = [span.anchor for span in spans]
    best, fewest = Path(inf, ""), inf
    for cost, xpath in sorted(_selections(anchors, region)):
        if fewest == len(anchors) and cost >= best.cost:
            break
        if wanted.issubset(found := run(xpath, root)):
            filters = telling_tests(anchors, [e for e in found if e not in wanted])
            xpath += "".join(f"[{test.xpath}]" for test in filters)
            path = Path(cost + sum(test.cost for test in filters), xpath)
            fewest, best = min((fewest, best), (len(run(xpath, root)), path))
    xpath, found = best.xpath, run(best.xpath, root)
    # On a saved or rendered page, a tbody may be the browser's and not the site's.
    if (loose := _TBODY.sub("//", xpath)) != xpath and run(loose, root) == found:
        xpath = loose
    return Selection(xpath, found == in_order, _opener(anchors, spans))


def _selections(anchors: Sequence[HtmlElement], region: Region) -> Iterator[Path]:
    tags = {tag_of(anchor) for anchor in anchors}
    tag = tags.pop() if len(tags) == 1 else "*"
    within = _grouped(region.containers)
    if width := region.cut.width:
        before = sum(1 for _ in anchors[0].itersiblings(tag, preceding=True))
        cells = f"{within}/{tag}" + f"[position() > {before}]" * bool(before)
        yield Path(0, f"{cells}[position() mod {width} = 1]")
    shared = [m for m in marks(anchors[0]) if _all_pass(f"self::*{m.xpath}", anchors)][:2]
    for cost, mark in [*shared, Path(2.5, "")]:
        if mark:
            yield Path(cost + 0.5, f"//{tag}{mark}")
        yield Path(cost + (0.6 if mark else 0), f"{within}/{tag}{mark}")
        yield Path(cost + 2, f"{within}//{tag}{mark}")
    parents = list(dict.fromkeys(p for a in anchors if (p := a.getparent()) is not None))
    for rank, xpath in enumerate(locators(parents)):
        yield Path(5 + 3 * rank, f"{_grouped(xpath)}/{tag}")
    yield Path(20, f"({within} | {within}/*)")
    yield Path(30, f"//{tag}")


def _grouped(xpath: str) -> str:
    return f"({xpath})" if "|" in xpath else xpath


def _all_pass(test: str, elements: Sequence[HtmlElement]) -> bool:
    return all(run(f"boolean({test})", element) for element in elements)


def telling_tests(anchors: Sequence[HtmlElement], strangers: list[HtmlElement]) -> list[Path]:
    """Tests that every anchor passes, and that between them keep the strangers out."""
    chosen: list[Path] = []
    while strangers and len(chosen) < _MOST_FILTERS:
        tests = set(_traits(anchors[0]))
        for stranger in strangers[:_SAMPLE]:
            tests.update(Path(cost + 0.5, f"not({test})") for cost, test in _traits(stranger))
        sample = strangers[:_MOST_STRANGERS]
        left = {
            test: [s for s in sample if run(f"boolean({test.xpath})", s)]
            for test in sorted(tests)
            if _all_pass(test.xpath, anchors)
        }
        useful = [test for test in left if len(left[test]) < len(sample)]
        if not useful:
            break
        chosen.append(min(useful, key=lambda test: test.cost + 4 * len(left[test]) / len(sample)))
        strangers = [s for s in strangers if run(f"boolean({chosen[-1].xpath})", s)]
    return chosen


def _traits(element: HtmlElement) -> Iterator[Path]:
    """Tests that the element passes."""
    yield Path(1, f"self::{tag_of(element)}")
    yield from (Path(cost, mark[1:-1]) for cost, mark in marks(element))
    for name in element.keys():  # noqa: SIM118
        if name.isascii() and name.replace("-", "").isalpha():
            yield Path(2.5, f"@{name}")
    for inner in islice(element.iterdescendants("*"), _MOST_DESCENDANTS):
        tag = tag_of(inner)
        step = tag if inner.getparent() is element else f".//{tag}"
        yield Path(0.5 if step in ("td", "th") else 1.8, step)
        yield from (Path(cost + 0.6, step + mark) for cost, mark in islice(marks(inner), 2))
        if inner.get("colspan"):
            yield Path(1.5, f"{step}[@colspan]")
    if element.tag == "tr":
        yield Path(1, "td[2]")
        for number in range(1, min(len(element), _MOST_DESCENDANTS) + 1):
            for cost, test in ((1.6, ""), (2, "//a"), (3, "[normalize-space()]")):
                yield Path(cost, f"td[{number}]{test}")
    yield Path(0.9, "normalize-space()")
    yield Path(1, "normalize-space() or .//img")
    yield Path(3.6, f"{TEXT_THAT_FOLLOWS}[normalize-space()]")
    yield Path(2.8, "text()[normalize-space()]")
    if text := spelt(element):
        wording = text.partition(" ")[0][:_LONGEST_WORDING]
        if wording.isalpha():
            yield Path(4, f"starts-with(normalize-space(), {literal(wording)})")
        yield Path(5, f"starts-with(normalize-space(), {literal(text[:_LONGEST_WORDING])})")
    for axis, is_before in (("preceding-sibling", True), ("following-sibling", False)):
        yield Path(3.5, f"{axis}::*[1]")
        yield Path(3.5, f"{axis}::node()[1][self::text()][normalize-space()]")
        if (beside := next(element.itersiblings("*", preceding=is_before), None)) is not None:
            test = f"[1][self::{tag_of(beside)}]"
            yield Path(3, f"{axis}::node()[self::* or normalize-space()]{test}")
            for cost, mark in [Path(0, ""), *islice(marks(beside), 1)]:
                yield Path(3.2 + cost, f"{axis}::*{test}{mark}")


def _opener(anchors: Sequence[HtmlElement], spans: Sequence[Span]) -> str:
    followers = [top for span in spans for top in span.tops[1:]]
    tests = telling_tests(anchors, followers)
    return " and ".join(f"({t.xpath})" if " or " in t.xpath else t.xpath for t in tests)
