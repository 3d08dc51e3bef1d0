"""The XPaths that might give one value of one record."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import NamedTuple

from lxml.html import HtmlElement

from harvest_core.page.document import Document
from harvest_core.page.images import image_address
from harvest_core.page.markup import UNSEEN
from scrapy_depta.records.fields import ATTRIBUTES
from scrapy_depta.records.locator import literal
from scrapy_depta.records.marks import DATA
from scrapy_depta.xpaths.records import TEXT_THAT_FOLLOWS, Span
from scrapy_depta.xpaths.routes import Routes, to_spanning_cell
from scrapy_depta.xpaths.steps import Path, names, run, tag_of, unspaced

_MOST_HOLDERS = 6
_MOST_PATHS_TO_CUT = 12
_LONGEST_AFFIX = 40
_MOST_LOOSE_TEXTS = 12
_TEXTS = "text()[normalize-space()]"
_PLAIN_ATTRIBUTE = re.compile(r"[a-z][a-z0-9_-]*")
# Blanks in a cut, for the text and for the path to its element. No literal holds these.
WHOLE, _PATH = "\0", "\1"

Reach = Callable[[], list[Path]]


class Proposal(NamedTuple):
    cost: float
    nodes: str  # selects the nodes that hold the value
    cut: str = WHOLE  # takes the value out of their text

    @property
    def is_whole(self) -> bool:
        return self.cut == WHOLE

    def string(self) -> str:
        text = "normalize-space()" if self.nodes == "." else f"normalize-space({self.nodes})"
        return text if self.is_whole else f"normalize-space({self.cut.replace(WHOLE, text)})"


def for_address(value: str, span: Span, routes: Routes, document: Document) -> Iterator[Proposal]:
    for element, reach in _elements(span, routes):
        address = element.get("href") if element.tag == "a" else image_address(element)
        if not address or document.absolute(address) != value:
            continue
        for name, held in element.items():
            if address in held and _PLAIN_ATTRIBUTE.fullmatch(name):
                for cost, step, cut in _address_steps(name, held, address):
                    for path in reach():
                        yield Proposal(*path.then(Path(cost, step)), cut)


def _address_steps(name: str, held: str, address: str) -> Iterator[Proposal]:
    if held == address:
        yield Proposal(0, f"@{name}")
        if name == "src":
            yield Proposal(2, "@src[not(starts-with(., 'data:'))]")
        elif name != "href":  # a lazy loader leaves the first few pictures as they are
            fallback = f"name() = 'src' and not(../@{name}) and not(starts-with(., 'data:'))"
            yield Proposal(-0.1, f"@*[name() = '{name}' or {fallback}]")
    elif name.endswith("srcset"):
        yield Proposal(0, f"@{name}", _up_to(WHOLE, "' '"))
    else:
        before, _, after = held.partition(address)
        start = literal(before[before.rfind("url(") :])
        yield Proposal(
            0, f"@{name}", _up_to(f"substring-after({WHOLE}, {start})", literal(after[:1]))
        )


def for_text(value: str, span: Span, routes: Routes, is_list: bool) -> Iterator[Proposal]:
    wanted = unspaced(value)
    holders = (
        (reach, endings)
        for element, reach in _elements(span, routes)
        if (endings := list(_endings(element, wanted, is_list)))
    )
    best = sorted(islice(holders, 8 * _MOST_HOLDERS), key=lambda pair: min(pair[1]).cost)
    for reach, endings in best[:_MOST_HOLDERS]:
        for cost, step, cut in endings:
            for path in reach()[: None if cut == WHOLE else _MOST_PATHS_TO_CUT]:
                cut_here = cut.replace(_PATH, "" if path.xpath == "." else f"{path.xpath}/")
                yield Proposal(*path.then(Path(cost, step)), cut_here)
    if span.has_loose_text:
        yield from _loose(wanted, span, routes)


def _elements(span: Span, routes: Routes) -> Iterator[tuple[HtmlElement, Reach]]:
    """Each element that a record's values may stand in, with a way to get the paths to it."""
    for top in span.tops:
        for element in top.iter("*"):
            yield element, partial(routes.to, element, top, span.anchor)
    if span.anchor.tag == "tr":
        for cell in run("(. | preceding-sibling::tr[*/@rowspan][1])/*[@rowspan]", span.anchor):
            for element in cell.iter("*"):
                yield element, partial(_through_cell, element, cell, routes)


def _through_cell(element: HtmlElement, cell: HtmlElement, routes: Routes) -> list[Path]:
    inner = routes.to(element, cell, cell)[:_MOST_HOLDERS]
    return [head.then(path) for head in to_spanning_cell(cell) for path in inner]


def _endings(element: HtmlElement, wanted: str, is_list: bool) -> Iterator[Proposal]:
    """The last steps, from an element to the value in it."""
    data = [n for n in element.attrib if n.startswith(DATA) and _PLAIN_ATTRIBUTE.fullmatch(n)]
    for name in data:
        if unspaced(element.get(name, "")) == wanted:
            yield Proposal(8, f"@{name}")  # dear, so that a text is read where it is shown
    for name in ATTRIBUTES:
        for cost, cut in _cuts(element.get(name, ""), wanted):
            yield Proposal(cost + 1.5, f"@{name}", cut)
    if element.tag in UNSEEN or wanted not in unspaced(whole := element.text_content()):
        return
    for cost, cut in _cuts(whole, wanted):
        yield Proposal(cost, f".//{_TEXTS}" if is_list else ".", cut)
    if unspaced(whole) != wanted and not is_list:
        yield from _between_children(element, whole, wanted)
    texts = run(_TEXTS, element) if len(element) else []
    for number, text in enumerate(texts, 1):
        for cost, cut in _cuts(text, wanted):
            yield Proposal(cost + 0.8, _TEXTS, cut)
            yield Proposal(cost + 1.9, f"{_TEXTS}[{number}]", cut)
            if number == len(texts):
                yield Proposal(cost + 1.8, f"{_TEXTS}[last()]", cut)
            if cost and (label := text.strip().partition(":")[0]) != text.strip():
                yield Proposal(cost, f"text()[contains(., {literal(label + ':')})]", cut)
    for child in element.iterchildren("*"):
        for cost, cut in _cuts(child.tail or "", wanted):
            for price, name in names(child):
                step = f"{name}/following-sibling::node()[1][self::text()]"
                yield Proposal(cost + price + 0.2, step, cut)


def _cuts(text: str, wanted: str) -> Iterator[tuple[float, str]]:
    """Ways to take the value out of a text that has a label or a separator around it."""
    if unspaced(text) == wanted:
        yield 0, WHOLE
    elif around := _around(text, wanted):
        before, after = around
        if len(before) > _LONGEST_AFFIX or len(after) > _LONGEST_AFFIX:
            return
        for cost, start in ((0, before), (0.5, before[-1:])):
            cut = f"substring-after({WHOLE}, {literal(start)})" if start else WHOLE
            if not after:
                yield 2 + cost, cut
            else:
                yield 2.5 + cost, _up_to(cut, literal(after))
                yield 3 + cost, _up_to(cut, literal(after[0]))


def _up_to(text: str, end: str) -> str:
    return f"substring-before(concat({text}, {end}), {end})"


def _around(text: str, wanted: str) -> tuple[str, str] | None:
    """What stands before and after the value."""
    start = unspaced(text).find(wanted)
    if start < 0 or not wanted:
        return None
    offsets = [offset for offset, character in enumerate(text) if not character.isspace()]
    before, after = text[: offsets[start]], text[offsets[start + len(wanted) - 1] + 1 :]
    return " ".join(before.split()), " ".join(after.split())


def _between_children(element: HtmlElement, whole: str, wanted: str) -> Iterator[Proposal]:
    """For running text that shares its element with other fields."""
    children = {child: unspaced(child.text_content()) for child in element.iterchildren("*")}
    if any(wanted in text for text in children.values()):
        return
    before, _, after = unspaced(whole).partition(wanted)
    starts = [Path(0, WHOLE)] if not before else []
    ends = [Path(0, "")] if not after else []
    for child, text in children.items():
        for cost, step in [*islice(names(child), 2), Path(2, tag_of(child))] if text else ():
            neighbour = f"normalize-space({_PATH}{step})"
            if before.endswith(text):
                starts.append(Path(cost, f"substring-after({WHOLE}, {neighbour})"))
            if after.startswith(text):
                ends.append(Path(cost, f"concat({neighbour}, substring('¶', 1, not({neighbour})))"))
    for start in starts[:3]:
        for end in ends[:3]:
            cut = _up_to(start.xpath, end.xpath) if end.xpath else start.xpath
            yield Proposal(4 + start.cost + end.cost, ".", cut)


def _loose(wanted: str, span: Span, routes: Routes) -> Iterator[Proposal]:
    """For text that stands beside the record's elements."""
    steps = [Path(1, f"preceding-sibling::{_TEXTS}[1]")]
    steps += [
        Path(2 + n / 10, f"following-sibling::{_TEXTS}[{n}]") for n in range(1, _MOST_LOOSE_TEXTS)
    ]
    if not span.tops:
        steps.append(Path(1, TEXT_THAT_FOLLOWS))
    beside = Path(0, "following-sibling::node()[1][self::text()]")
    for top in span.tops or [span.anchor]:
        if wanted in unspaced(top.tail or ""):
            steps += [path.then(beside) for path in routes.to(top, top, span.anchor)]
    for cost, step in steps:
        for text in run(step, span.anchor)[:1]:
            yield from (Proposal(cost + more, step, cut) for more, cut in _cuts(text, wanted))
