"""Single XPath steps, and the ways in which a person would name an element."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from lxml.html import HtmlElement

from harvest_core.page.kinds import MAX_LABEL_LENGTH, split_label
from harvest_core.page.markup import HEADINGS
from harvest_core.page.roles import lasting_classes
from scrapy_depta.records.locator import class_test, literal, tag_test
from scrapy_depta.records.region import compiled

_NAMING_ATTRIBUTES = (
    "itemprop", "data-testid", "data-test", "data-qa", "data-label", "data-th", "data-stat",
    "property", "rel", "headers",
)  # fmt: skip
_MOST_CLASSES = 4
_GENERATED = re.compile(r"\d|[:\[/]")  # made by a build tool, or for one record


class Path(NamedTuple):
    """The higher the cost, the likelier the XPath is to go wrong on another page."""

    cost: float
    xpath: str

    def then(self, other: Path) -> Path:
        if self.xpath == "." or other.xpath == ".":
            xpath = other.xpath if self.xpath == "." else self.xpath
        else:
            xpath = f"{self.xpath}/{other.xpath.removeprefix('./')}"
        return Path(self.cost + other.cost, xpath)


HERE = Path(0, ".")


def run(xpath: str, element: HtmlElement) -> Any:
    return compiled(xpath)(element)


def spelt(element: HtmlElement) -> str:
    """The start of the text as XPath sees it, where a no-break space is no space."""
    return str(run("substring(normalize-space(), 1, 80)", element))


def unspaced(text: str) -> str:
    return "".join(text.split())


def tag_of(element: HtmlElement) -> str:
    return tag_test(str(element.tag))


def marks(element: HtmlElement) -> Iterator[Path]:
    """Predicates on the element's own attributes."""
    for name in _NAMING_ATTRIBUTES:
        if value := element.get(name):
            yield Path(0.8 + bool(_GENERATED.search(value)), f"[@{name}={literal(value)}]")
    classes = lasting_classes(tuple(element.get("class", "").split()))
    costs = {name: 1 + bool(_GENERATED.search(name)) + 0.3 * (len(name) < 4) for name in classes}
    for rank, name in enumerate(sorted(costs, key=costs.__getitem__)[:_MOST_CLASSES]):
        yield Path(costs[name] + 0.01 * rank, class_test(name))
    if classes:
        yield Path(2.4, f"[@class={literal(element.get('class', ''))}]")


def names(element: HtmlElement) -> Iterator[Path]:
    """Steps that tell the element by what it is, wherever it stands."""
    tag = tag_of(element)
    for cost, mark in marks(element):
        yield Path(cost, tag + mark)
    if label := _own_label(element):
        yield Path(0.9, f"{tag}[starts-with(normalize-space(), {literal(label)})]")
    if tag in HEADINGS or tag in ("time", "img"):
        yield Path(1.5, tag)


def _own_label(element: HtmlElement) -> str:
    text = spelt(element)
    label, rest = split_label(text)
    if label:
        return text[: len(text) - len(rest)].strip()
    first = next(element.iterchildren("dt", "th", "label", "b", "strong"), None)
    text = text if first is None and element.tag in ("dt", "th") else ""
    text = text if first is None else spelt(first)
    return text if len(text) <= MAX_LABEL_LENGTH else ""


def position(element: HtmlElement, tag: str = "", *, from_end: bool = False) -> int:
    """Among the siblings with its tag, or with `tag`; the first is 1."""
    return 1 + sum(1 for _ in element.itersiblings(tag or str(element.tag), preceding=not from_end))


def places(element: HtmlElement) -> Iterator[Path]:
    """Steps that tell the element by where it stands in its parent."""
    tag, number, back = tag_of(element), position(element), position(element, from_end=True) - 1
    if number == 1 and not back:
        yield Path(1, tag)
    else:
        yield Path(0.7 if tag == "td" else 2.5, f"{tag}[{number}]")
        yield Path(3, tag)
    yield Path(3.2, f"{tag}[last(){f' - {back}' if back else ''}]")
    yield Path(3.4, f"{tag}[{number}]")
    yield Path(3.6, f"*[{position(element, '*')}]")
    if not element.get("class"):
        yield Path(2.8, f"{tag}[not(@class)]")
    if number > 1:
        yield Path(4, f"{tag}[position() >= {number}]")
    if back:
        yield Path(4, f"{tag}[position() < last()]")
