"""Labels and their values, where the markup pairs them: in tables, definition lists, by classes."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from lxml.html import HtmlElement

from harvest_core.details.content import COLONS, elements_of, lines_of, names_of
from harvest_core.page.kinds import has_price, split_label
from harvest_core.page.text import text_of
from harvest_core.page.words import mentions, word_set

MAX_LABEL_LENGTH = 60
MAX_LABEL_WORDS = 4  # in a line of text, where a sentence may have a colon too
MAX_CELLS = 8  # a longer row is a record, not pairs

LABEL_CLASSES = word_set("label key term")
_VALUE_CLASSES = word_set("value val")

Cells = list[tuple[HtmlElement, list[HtmlElement]]]


class Pair(NamedTuple):
    label: str
    term: HtmlElement
    cells: list[HtmlElement]
    group: HtmlElement  # the table or list


def pairs_in(root: HtmlElement, done: set[HtmlElement]) -> Iterator[Pair]:
    """Passes over what is `done`, and adds to that each pair and each table of other records."""
    for element in elements_of(root, done):
        pairs: Cells = []
        parent = element.getparent()
        group = element if parent is None else parent
        if element.tag == "table":
            pairs, group = _table_pairs(element, done), element
        elif element.tag == "dt":
            values = takewhile(lambda e: e.tag != "dt", element.itersiblings("dt", "dd"))
            cells = [cell for value in values for cell in _unnested(value)]
            pairs = [(element, [cell for cell in cells if cell not in done])]
            group = next(element.iterancestors("dl"), group)
        elif len(parts := _children(element, done)) == 2 and _are_label_and_value(*parts):
            pairs = [(parts[0], parts[1:])]
        for label, cells in pairs:
            text = text_of(label, done)
            if has_price(text):  # another item on offer
                done.update((label, *cells))
            elif len(text) <= MAX_LABEL_LENGTH and (
                label.tag in ("dt", "th") or len(lines_of(label, done)) == 1
            ):
                done.update((label, *cells))
                yield Pair(text, label, cells, group)


def split_line(text: str) -> tuple[str, str]:
    """The label and the value of "Label: value". The label is empty where there is none."""
    label, value = split_label(text)
    is_label = len(label.split()) <= MAX_LABEL_WORDS and label.count("(") == label.count(")")
    return (label, value) if is_label else ("", text)


def icon_text(cell: HtmlElement) -> str:
    """What the first described icon stands for."""
    described = (e.get("alt") or e.get("aria-label") or e.get("title") for e in cell.iter("*"))
    return next(filter(None, described), "")


def _children(element: HtmlElement, done: set[HtmlElement]) -> list[HtmlElement]:
    return [child for child in element if child not in done]


def _table_pairs(table: HtmlElement, done: set[HtmlElement]) -> Cells:
    if next(table.iterdescendants("h1"), None) is not None:  # it lays out the page
        return []
    rows = [
        cells
        for row in table.xpath("tr | */tr")
        if row not in done
        and len(cells := [c for c in _children(row, done) if c.tag in ("th", "td")]) > 1
    ]
    has_header = bool(rows) and all(cell.tag == "th" for cell in rows[0])
    if len(rows) == 2 and not has_header:  # labels above their values
        has_header = all(_is_bold(c, done) is (row is rows[0]) for row in rows for c in row)
    if has_header:
        header, *rows = rows
        if len(rows) == 1 and len(rows[0]) == len(header) and rows[0][0].tag == "td":
            return [(label, [cell]) for label, cell in zip(header, rows[0], strict=True)]
        if len(header) > 2:
            done.add(table)
            return []
    is_narrow = all(len(row) == 2 for row in rows) and len(rows) > 1
    pairs: Cells = []
    for row in rows:
        if len(row) > MAX_CELLS:
            continue
        for label, cell in zip(row[::2], row[1::2], strict=False):
            if cell.tag == "td" and _is_label_cell(label, is_narrow and not has_header, done):
                pairs.append((label, [cell]))
    if has_header and not pairs:
        done.add(table)
    return pairs


def _is_label_cell(cell: HtmlElement, by_place: bool, done: set[HtmlElement]) -> bool:
    if cell.tag == "th" or mentions(names_of(cell), LABEL_CLASSES):
        return True
    text = text_of(cell, done)
    is_plain = by_place and cell.find(".//a") is None and not any(map(str.isdigit, text[:1]))
    return bool(text) and (text.endswith(COLONS) or is_plain or _is_bold(cell, done))


def _is_bold(cell: HtmlElement, done: set[HtmlElement]) -> bool:
    return any(text_of(cell, done) == text_of(bold, done) for bold in cell.iter("b", "strong"))


def _unnested(value: HtmlElement | None) -> Iterator[HtmlElement]:
    """lxml puts a `dd` inside the one before it, if that has no end tag."""
    while value is not None:
        yield value
        value = value.find("dd")


def _are_label_and_value(first: HtmlElement, second: HtmlElement) -> bool:
    if first.tag in ("td", "th", "dt") or (first.tail or "").strip():
        return False
    labels, values = (mentions(names_of(first), words) for words in (LABEL_CLASSES, _VALUE_CLASSES))
    if values or mentions(names_of(second), LABEL_CLASSES):
        return False
    is_badge = first.get("class", "").startswith("label label-")
    return (labels and not is_badge) or mentions(names_of(second), _VALUE_CLASSES)
