"""The raw values of aligned records: each slot's text, links, images and telling attributes."""

from __future__ import annotations

import re
from collections.abc import Collection, Container, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from harvest_core.page.document import Document
from harvest_core.page.folding import strict_fold
from harvest_core.page.images import image_addresses
from harvest_core.page.kinds import INVISIBLE
from harvest_core.page.limits import CELLS, FIELDS
from harvest_core.page.markup import GROUP, TEXT
from harvest_core.page.tree import Node
from scrapy_depta.records.alignment import Alignment, Instances
from scrapy_depta.records.asides import footnotes_in, is_footnote, pieces_without, sort_keys
from scrapy_depta.records.flow import Flow
from scrapy_depta.records.marks import MARKS, marks_in, read_mark, since_changed, tell
from scrapy_depta.records.slots import Slot

Value = str | list[str] | None
Values = list[Value]

AS_TEXT, AS_LINK, AS_IMAGE, AS_SECTION = "text", "link", "image", "section"
ATTRIBUTES = ("datetime", "content", "title", "aria-label", "alt")

_ATTRIBUTE_SAMPLE = 20
_SHORT_VALUE = 60
_UNSEEN = " \n" + INVISIBLE
_SEPARATORS = ",;:|·•»›/–—-"
# A dash or a slash that touches the text is part of it: -5, /docs.
_AT_EDGES = re.compile(r"^(?:[,;:|·•»›]\s*|[/–—-]\s+)+|(?:\s?[,;|·•]|\s[/–—-])$")


class Field(NamedTuple):
    slot: int
    aspect: str  # AS_TEXT, AS_LINK, AS_IMAGE, AS_SECTION, one of ATTRIBUTES, or a mark

    @property
    def is_mark(self) -> bool:
        return self.aspect.startswith(MARKS)


SECTION = Field(0, AS_SECTION)
Marks = dict[Field, list[str]]  # with a value for each instance of the slot


def read_fields(
    alignment: Alignment, document: Document, attributes: Collection[Field] | None, marks: Marks
) -> dict[Field, Values]:
    """Each field that has a value, in page order. Known `attributes` limit those read."""
    every_row = alignment.instances[0].rows
    fields: dict[Field, Values] = {}

    def add(field: Field, rows: Sequence[int], found: Sequence[str | None]) -> None:
        if any(found):
            FIELDS.check(len(fields) + 1)
            CELLS.check((len(fields) + 1) * len(every_row))
            fields[field] = _by_row(rows, found, every_row)

    for slot in alignment.root.walk():
        has_values = slot.symbol.tag == "a" or (slot.flow and slot.flow.whole)
        if has_values and (instances := alignment.instances.get(slot.number)):
            for aspect, rows, found in _aspects(slot, instances, document, attributes):
                add(Field(slot.number, aspect), rows, found)
    for field in attributes or ():
        if field.is_mark and (instances := alignment.instances.get(field.slot)):
            add(field, instances.rows, read_mark(field.aspect, instances.nodes))
    for field, found in marks.items():
        add(field, alignment.instances[field.slot].rows, found)
    return fields


def read_attributes(alignment: Alignment, fields: Iterable[Field]) -> dict[Field, Values]:
    """Only these attributes and marks, as `read_fields` gives them."""
    slots = {slot.number: slot for slot in alignment.root.walk()}
    values = {}
    for field in fields:
        if not (instances := alignment.instances.get(field.slot)):
            continue
        if field.is_mark:
            rows, found = instances.rows, read_mark(field.aspect, instances.nodes)
        else:
            slot = slots[field.slot]
            media = _media_in(instances) if slot.flow and slot.flow.whole else instances
            rows, nodes = _attribute_holders(slot.symbol.tag, instances, media)
            found = _attribute(field.aspect, nodes)
        if any(found):
            values[field] = _by_row(rows, found, alignment.instances[0].rows)
    return values


def find_marks(alignment: Alignment) -> tuple[Marks, dict[Field, str]]:
    """The marks that tell records apart, and what those read that may do so on another page."""
    marks: Marks = {}
    quiet = {}
    tops = list(alignment.root.children)
    for slot in alignment.root.walk():
        instances = alignment.instances.get(slot.number)
        if instances and slot.symbol.tag not in (TEXT, GROUP):
            if (is_top := slot in tops) and len(slot.children) == 1 and slot.symbol.tag != "tr":
                tops += slot.children  # what a mere wrapper holds is the record
            for mark, found in marks_in(instances.nodes, is_top):
                if tell(found):
                    marks[Field(slot.number, mark)] = found
                else:
                    quiet[Field(slot.number, mark)] = "\n".join(dict.fromkeys(found))
    return marks, quiet


def changed_marks(
    alignment: Alignment, quiet: Mapping[Field, str]
) -> tuple[Marks, dict[Field, str]]:
    """As `find_marks`, for those that were `quiet` so far."""
    marks: Marks = {}
    still = dict(quiet)
    for field, before in quiet.items():
        if instances := alignment.instances.get(field.slot):
            values = read_mark(field.aspect, instances.nodes)
            if set(values).difference([""], before.split("\n")) or (before and tell(values)):
                for mark, found in since_changed(field.aspect, instances.nodes, values):
                    marks[Field(field.slot, mark)] = found
                    still.pop(field, None)
    return marks, still


def _aspects(
    slot: Slot, instances: Instances, document: Document, attributes: Container[Field] | None
) -> Iterator[tuple[str, Sequence[int], Sequence[str | None]]]:
    tag, media = slot.symbol.tag, instances
    if slot.flow and slot.flow.whole:
        if tag != "img":
            yield AS_TEXT, instances.rows, _texts(instances.nodes, tag, slot.flow)
        media = _media_in(instances)
    if media.nodes:
        absolute = document.absolute
        hrefs = [n.element.get(b"href", "") if n.tag == "a" else "" for n in media.nodes]
        links = [
            absolute(href) if href and not (href[0] == "#" and is_footnote(node)) else ""
            for href, node in zip(hrefs, media.nodes, strict=True)
        ]
        yield AS_LINK, media.rows, links
        if not all(links):
            images = image_addresses([n.element for n in media.nodes])
            yield AS_IMAGE, media.rows, [absolute(image) if image else "" for image in images]
    if wanted := [a for a in ATTRIBUTES if attributes is None or (slot.number, a) in attributes]:
        rows, nodes = _attribute_holders(tag, instances, media)
        if attributes is None:
            sample = nodes[:: len(nodes) // _ATTRIBUTE_SAMPLE + 1]
            present = set().union(*[node.element.keys() for node in sample])
            wanted = [name for name in wanted if name in present]
        for name in wanted:
            yield name, rows, _attribute(name, nodes)


def _attribute(name: str, nodes: Sequence[Node]) -> list[str]:
    return [" ".join(node.element.get(name, "").split()) for node in nodes]


def _texts(nodes: Sequence[Node], tag: str, flow: Flow) -> list[str]:
    if flow.split:
        keys = sort_keys(nodes) if tag == "td" else set()
        return [_mended(pieces_without(node, keys.intersection(node.children))) for node in nodes]
    pieces = nodes[0].tree.pieces
    texts = [
        (pieces[n.start] if n.end - n.start == 1 else "".join(pieces[n.start : n.end])).strip(
            _UNSEEN
        )
        for n in nodes
    ]
    # In prose, a footnote's mark is part of what was written.
    if (tag == TEXT or not flow.plain) and sum(map(len, texts)) <= _SHORT_VALUE * len(texts):
        for number, node in enumerate(nodes):
            if node.end - node.start > 1 and (marks := list(footnotes_in(node))):
                texts[number] = "".join(pieces_without(node, marks)).strip(_UNSEEN)
    return list(map(_trimmed, texts)) if tag == TEXT else texts


def _media_in(instances: Instances) -> Instances:
    media = instances.nodes[0].tree.media
    rows: list[int] = []
    nodes: list[Node] = []
    for row, node in zip(instances.rows, instances.nodes, strict=True):
        if node.media_end == node.media_start:
            continue
        if (count := node.media_end - node.media_start) == 1:
            rows.append(row)
            nodes.append(media[node.media_start])
        else:
            rows += [row] * count
            nodes += media[node.media_start : node.media_end]
    return Instances(rows, nodes)


def _attribute_holders(
    tag: str, instances: Instances, media: Instances
) -> tuple[list[int], list[Node]]:
    """The slot's own elements, and the links and images inside them."""
    rows, nodes = ([], []) if tag == TEXT else (list(instances.rows), list(instances.nodes))
    if media is not instances:
        for row, node in zip(media.rows, media.nodes, strict=True):
            if node.tag != tag:
                rows.append(row)
                nodes.append(node)
    return rows, nodes


def _trimmed(text: str) -> str:
    """Text between elements, without the separators that part it from them."""
    if text and (text[0] in _SEPARATORS or text[-1] in _SEPARATORS):
        return _AT_EDGES.sub("", text) or text
    return text


def _mended(pieces: Sequence[str]) -> str:
    """A split price or date on one line. Raised cents get the decimal point that they imply."""
    text = ""
    for piece in pieces:
        digits = piece.strip()
        is_cents = len(digits) == 2 and digits.isdecimal() and not piece[0].isspace()
        if is_cents and text[-1:].isdecimal():
            text += "," if "." in text else "."
        text += piece
    return text.lstrip().replace("\n", " ")


def _by_row(rows: Sequence[int], found: Sequence[str | None], every_row: Sequence[int]) -> Values:
    if rows == every_row:
        return list(found) if all(found) else [value or None for value in found]
    values: Values = [None] * len(every_row)
    for row, value in zip(rows, found, strict=True):
        if not value:
            continue
        held = values[row]
        if held is None:
            values[row] = value
        elif isinstance(held, list):
            held.append(value)
        else:
            values[row] = [held, value]
    return values


def as_list(value: Value) -> list[str]:
    return [value] if isinstance(value, str) else value or []


def as_text(value: Value) -> str:
    return " ".join(value) if isinstance(value, list) else value or ""


def as_folded(value: Value) -> str:
    return strict_fold(value if isinstance(value, str) else as_text(value))
