"""What one detail page says, before it is compared with others.

Labelled values are taken first, from definition lists, tables, label and value elements, and
"Label: value" lines. Microdata and JSON-LD add the names that no label has. What is left is
headings and paragraphs. A table of several records is about other things, and gives nothing.
"""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, NamedTuple

from lxml.html import HtmlElement

from harvest_core.details.content import (
    Line,
    elements_of,
    is_aside,
    lines_of,
    names_of,
    surroundings,
)
from harvest_core.details.marked import TITLES, json_ld, microdata
from harvest_core.details.neighbours import neighbours
from harvest_core.details.pairs import icon_text, pairs_in, split_line
from harvest_core.page import Document, Source, read_document
from harvest_core.page.boxes import BOX
from harvest_core.page.document import selector_of
from harvest_core.page.folding import fold
from harvest_core.page.kinds import has_words
from harvest_core.page.markup import HEADINGS, element_key
from harvest_core.page.text import text_of
from harvest_core.page.words import mentions, slug, word_set

SENTENCE_WORDS = 7

_TEXT_CLASSES = word_set("description desc synopsis abstract")
_STATUS_CLASSES = word_set("stock availability inventory alert")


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

    @property
    def texts(self) -> list[str]:
        values = (field.value for field in self.fields)
        return [*self.headings, *values, *(paragraph.text for paragraph in self.paragraphs)]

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
        for label, _, cells, group in pairs_in(root, self._done):
            for cell in cells:
                value = text_of(cell, self._done) or icon_text(cell)
                self._add(label, value, group, is_listed=True)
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

    def _read_lines(self, lines: list[Line]) -> None:
        taken = -1
        for number, line in enumerate(lines):
            if number == taken:
                continue
            label, value = split_line(line.text)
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
            and not split_line(other.text)[0]
            for other in following[: 1 + (not value)]
        )
    )


def _group_of(block: HtmlElement) -> HtmlElement:
    parent = block.getparent()
    return block if parent is None or parent.tag in ("body", "html") else parent


def _is_value_of(line: Line, label: Line) -> bool:
    """Whether a line answers a label that stands alone. A blank field must not take the next."""
    if split_line(line.text)[0] or line.block.tag in HEADINGS:
        return False
    if line.block is label.block or line.block.getparent() is label.block:
        return True
    parent = label.block.getparent()
    is_pair = parent is not None and len(parent) == 2
    return line.block is label.block.getnext() and (is_pair or label.block.tag in HEADINGS)
