"""What one detail page says, before it is compared with others.

Labelled values are taken first, from definition lists, tables, label and value elements, and
"Label: value" lines. Microdata and JSON-LD add the names that no label has. What is left is
headings and paragraphs. A table of several records is about other things, and gives nothing.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice, takewhile
from typing import Any, NamedTuple

from lxml.html import HtmlElement

from harvest_core.details.content import (
    COLONS,
    Line,
    elements_of,
    is_aside,
    lines_of,
    names_of,
    surroundings,
)
from harvest_core.details.marked import TITLES, json_ld, microdata
from harvest_core.details.neighbours import neighbours
from harvest_core.page import Document, Source, read_document
from harvest_core.page.boxes import BOX
from harvest_core.page.document import selector_of
from harvest_core.page.folding import fold
from harvest_core.page.kinds import has_price, has_words, split_label
from harvest_core.page.markup import HEADINGS, element_key
from harvest_core.page.text import text_of
from harvest_core.page.words import mentions, slug, word_set

MAX_LABEL_LENGTH = 60
MAX_LABEL_WORDS = 4  # in a line of text, where a sentence may have a colon too
SENTENCE_WORDS = 7
MAX_CELLS = 8  # a longer row is a record, not pairs

_LABEL_CLASSES = word_set("label key term")
_VALUE_CLASSES = word_set("value val")
_TEXT_CLASSES = word_set("description desc synopsis abstract")
_STATUS_CLASSES = word_set("stock availability inventory alert")

Pairs = list[tuple[HtmlElement, list[HtmlElement]]]


class Field(NamedTuple):
    name: str
    value: str
    group: int  # shared by the fields of one table or list
    is_stated: bool = False  # the markup gives it as a fact of the page's subject


class Paragraph(NamedTuple):
    text: str
    group: int
    is_named: bool  # the markup calls it a description
    label: str  # of a sentence that may be a "Label: value"
    place: str = ""  # the markup around it, which other pages of the site have too
    is_status: bool = False  # the markup calls it a notice of stock, or an alert


@dataclass(frozen=True)
class DetailPage:
    fields: list[Field]
    headings: list[str]  # likeliest first
    paragraphs: list[Paragraph]

    @classmethod
    def from_lists(cls, fields: Any, headings: Any, paragraphs: Any) -> DetailPage:
        """Rebuild a page from its attributes, as JSON gives them back."""
        return cls([Field(*f) for f in fields], headings, [Paragraph(*p) for p in paragraphs])


def read_page(source: Source, url: str | None = None) -> DetailPage:
    """Raises `PageError`."""
    document = read_document(source, url)
    if not isinstance(source, str | Document) and selector_of(source).root.get(BOX):
        # The tree as it is seen has lost the scripts and the folded panels.
        document = replace(document, root=selector_of(source).root)
    return _Reader(document).read()


class _Reader:
    def __init__(self, document: Document) -> None:
        self._document = document
        self._done = surroundings(document.root) | neighbours(document)
        self._groups: defaultdict[object, int] = defaultdict(lambda: len(self._groups))
        self._asides: dict[HtmlElement, bool] = {}
        self._fields: list[Field] = []
        self._paragraphs: list[Paragraph] = []

    def read(self) -> DetailPage:
        root = self._document.root
        marked = list(microdata(self._document, self._done))
        headings = [e for e in elements_of(root, self._done) if e.tag in ("h1", "h2", "h3")]
        titles = [text_of(e, self._done) for e in sorted(headings, key=lambda e: str(e.tag))]
        for element in elements_of(root, self._done):
            self._read_pairs(element)
        self._read_lines(lines_of(root, self._done))
        titles = list(filter(None, titles))
        self._add_marked(marked, titles)
        self._add_marked(list(json_ld(self._document, titles)), titles)
        return DetailPage(self._fields, titles, self._paragraphs)

    def _add_marked(self, values: list[tuple[str, str]], headings: list[str]) -> None:
        taken = {field.name for field in self._fields if field.value}
        titles = set(map(fold, headings))
        for name, value in values:
            if name and name not in taken and not (name in TITLES and fold(value) in titles):
                self._fields.append(Field(name, value, self._groups["marked"], is_stated=True))

    def _add(self, label: str, value: str, group: HtmlElement, *, is_listed: bool) -> None:
        if any(map(str.isalpha, name := slug(label))):
            if is_listed and group not in self._asides:
                self._asides[group] = is_aside(group)
            is_stated = is_listed and not self._asides[group]
            self._fields.append(Field(name, value, self._groups[group], is_stated))

    def _children(self, element: HtmlElement) -> list[HtmlElement]:
        return [child for child in element if child not in self._done]

    def _read_pairs(self, element: HtmlElement) -> None:
        pairs: Pairs = []
        parent = element.getparent()
        group = element if parent is None else parent
        if element.tag == "table":
            pairs, group = self._table_pairs(element), element
        elif element.tag == "dt":
            values = takewhile(lambda e: e.tag != "dt", element.itersiblings("dt", "dd"))
            cells = [cell for value in values for cell in _unnested(value)]
            pairs = [(element, [cell for cell in cells if cell not in self._done])]
            group = next(element.iterancestors("dl"), group)
        elif len(parts := self._children(element)) == 2 and _are_label_and_value(*parts):
            pairs = [(parts[0], parts[1:])]
        for label, cells in pairs:
            text = text_of(label, self._done)
            if has_price(text):  # another item on offer
                self._done.update((label, *cells))
            elif len(text) <= MAX_LABEL_LENGTH and (
                label.tag in ("dt", "th") or len(lines_of(label, self._done)) == 1
            ):
                self._done.update((label, *cells))
                for cell in cells:
                    self._add(text, self._value(cell), group, is_listed=True)

    def _value(self, cell: HtmlElement) -> str:
        """Its text, or else what an icon stands for."""
        described = (e.get("alt") or e.get("aria-label") or e.get("title") for e in cell.iter("*"))
        return text_of(cell, self._done) or next(filter(None, described), "")

    def _table_pairs(self, table: HtmlElement) -> Pairs:
        if next(table.iterdescendants("h1"), None) is not None:  # it lays out the page
            return []
        rows = [
            cells
            for row in table.xpath("tr | */tr")
            if row not in self._done
            and len(cells := [c for c in self._children(row) if c.tag in ("th", "td")]) > 1
        ]
        has_header = bool(rows) and all(cell.tag == "th" for cell in rows[0])
        if has_header:
            header, *rows = rows
            if len(rows) == 1 and len(rows[0]) == len(header) and rows[0][0].tag == "td":
                return [(label, [cell]) for label, cell in zip(header, rows[0], strict=True)]
            if len(header) > 2:
                self._done.add(table)
                return []
        is_narrow = all(len(row) == 2 for row in rows) and len(rows) > 1
        pairs: Pairs = []
        for row in rows:
            if len(row) > MAX_CELLS:
                continue
            for label, cell in zip(row[::2], row[1::2], strict=False):
                if cell.tag == "td" and self._is_label_cell(label, is_narrow and not has_header):
                    pairs.append((label, [cell]))
        if has_header and not pairs:
            self._done.add(table)
        return pairs

    def _is_label_cell(self, cell: HtmlElement, by_place: bool) -> bool:
        if cell.tag == "th" or mentions(names_of(cell), _LABEL_CLASSES):
            return True
        text = text_of(cell, self._done)
        is_bold = any(text == text_of(bold, self._done) for bold in cell.iter("b", "strong"))
        is_plain = by_place and cell.find(".//a") is None and not any(map(str.isdigit, text[:1]))
        return bool(text) and (text.endswith(COLONS) or is_bold or is_plain)

    def _read_lines(self, lines: list[Line]) -> None:
        taken = -1
        for number, line in enumerate(lines):
            if number == taken:
                continue
            label, value = _split(line)
            group = _group_of(line.block)
            if label and _is_salutation(line, value, lines[number + 1 : number + 3]):
                self._add_paragraph(line, label, group)
            elif label and not value:
                following = lines[number + 1 : number + 2]
                if following and _is_value_of(following[0], line):
                    value, taken = following[0].text, number + 1
                    if following[0].block is not line.block and len(group) == 2:
                        group = _group_of(group)
                self._add(label, value, group, is_listed=line.block.tag == "li")
            elif line.block.tag in HEADINGS or line.is_link:
                continue
            elif label and len(value.split()) < SENTENCE_WORDS:
                self._add(label, value.rstrip(" |·•;,"), group, is_listed=line.block.tag == "li")
            elif has_words(line.text):
                self._add_paragraph(line, label, group)

    def _add_paragraph(self, line: Line, label: str, group: HtmlElement) -> None:
        block = line.block
        near = list(islice((block, *block.iterancestors()), 3))
        named = [e for e in near if mentions(names_of(e), _TEXT_CLASSES)]
        holder = named[-1] if named else group if block.tag in ("p", "li") else block
        place = " ".join(map(element_key, near))
        self._paragraphs.append(
            Paragraph(
                line.text, self._groups[holder], bool(named), slug(label), place, _is_status(line)
            )
        )


def _is_status(line: Line) -> bool:
    """Whether an element that holds this line alone is named so."""
    near = [line.block, *line.block[:1], *islice(line.block.iterancestors(), 1)]
    return any(
        mentions([*names_of(e), e.get("itemprop", "")], _STATUS_CLASSES) and text_of(e) == line.text
        for e in near
        if isinstance(e.tag, str)
    )


def _is_salutation(line: Line, value: str, following: list[Line]) -> bool:
    """Whether "Dear all:" or "Dear all: Thank you." opens several paragraphs of running text."""
    return (
        line.block.tag == "p"
        and (not value or (" " in value and value.endswith((".", "!"))))
        and next(line.block.itersiblings("p", preceding=True), None) is None
        and len(following) > (not value)
        and all(
            other.block.getparent() is line.block.getparent()
            and other.block is not line.block
            and len(other.text.split()) >= SENTENCE_WORDS
            and not _split(other)[0]
            for other in following[: 1 + (not value)]
        )
    )


def _unnested(value: HtmlElement | None) -> Iterator[HtmlElement]:
    """lxml puts a `dd` inside the one before it, if that has no end tag."""
    while value is not None:
        yield value
        value = value.find("dd")


def _are_label_and_value(first: HtmlElement, second: HtmlElement) -> bool:
    if first.tag in ("td", "th", "dt") or (first.tail or "").strip():
        return False
    labels, values = (
        mentions(names_of(first), words) for words in (_LABEL_CLASSES, _VALUE_CLASSES)
    )
    if values or mentions(names_of(second), _LABEL_CLASSES):
        return False
    is_badge = first.get("class", "").startswith("label label-")
    return (labels and not is_badge) or mentions(names_of(second), _VALUE_CLASSES)


def _split(line: Line) -> tuple[str, str]:
    label, value = split_label(line.text)
    is_label = len(label.split()) <= MAX_LABEL_WORDS and label.count("(") == label.count(")")
    return (label, value) if is_label else ("", line.text)


def _group_of(block: HtmlElement) -> HtmlElement:
    parent = block.getparent()
    return block if parent is None or parent.tag in ("body", "html") else parent


def _is_value_of(line: Line, label: Line) -> bool:
    """Whether a line answers a label that stands alone. A blank field must not take the next."""
    if _split(line)[0] or line.block.tag in HEADINGS:
        return False
    if line.block is label.block or line.block.getparent() is label.block:
        return True
    parent = label.block.getparent()
    is_pair = parent is not None and len(parent) == 2
    return line.block is label.block.getnext() and (is_pair or label.block.tag in HEADINGS)
