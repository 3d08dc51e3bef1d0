"""The raw values of aligned records: each slot's text, links, images and telling attributes."""

from __future__ import annotations

import re
from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

from harvest_core.page.document import Document
from harvest_core.page.folding import strict_fold
from harvest_core.page.images import image_address
from harvest_core.page.kinds import INVISIBLE
from harvest_core.page.limits import CELLS, FIELDS
from harvest_core.page.markup import TEXT
from harvest_core.page.tree import Node
from scrapy_depta.records.alignment import Alignment, Instances
from scrapy_depta.records.slots import Slot

Value = str | list[str] | None
Values = list[Value]

AS_TEXT, AS_LINK, AS_IMAGE, AS_SECTION = "text", "link", "image", "section"
ATTRIBUTES = ("datetime", "content", "title", "aria-label", "alt")

_ATTRIBUTE_SAMPLE = 20
_UNSEEN = " \n" + INVISIBLE
_SEPARATORS = ",;:|·•»›/–—-"
# A dash or a slash that touches the text is part of it: -5, /docs.
_AT_EDGES = re.compile(r"^(?:[,;:|·•»›]\s*|[/–—-]\s+)+|(?:\s?[,;|·•]|\s[/–—-])$")


class Field(NamedTuple):
    slot: int
    aspect: str  # AS_TEXT, AS_LINK, AS_IMAGE, AS_SECTION, or one of ATTRIBUTES


SECTION = Field(0, AS_SECTION)


def read_fields(
    alignment: Alignment, document: Document, attributes: Container[Field] | None = None
) -> dict[Field, Values]:
    """Each field that has a value, in page order. `attributes` limits the attributes read."""
    every_row = alignment.instances[0].rows
    fields: dict[Field, Values] = {}
    for slot in alignment.root.walk():
        has_values = slot.symbol.tag == "a" or (slot.flow and slot.flow.whole)
        if has_values and (instances := alignment.instances.get(slot.number)):
            for aspect, rows, found in _aspects(slot, instances, document, attributes):
                if any(found):
                    FIELDS.check(len(fields) + 1)
                    CELLS.check((len(fields) + 1) * len(every_row))
                    fields[Field(slot.number, aspect)] = _by_row(rows, found, every_row)
    return fields


def _aspects(
    slot: Slot, instances: Instances, document: Document, attributes: Container[Field] | None
) -> Iterator[tuple[str, Sequence[int], Sequence[str | None]]]:
    tag, media = slot.symbol.tag, instances
    if slot.flow and slot.flow.whole:
        if tag != "img":
            yield AS_TEXT, instances.rows, _texts(instances.nodes, tag, slot.flow.split)
        media = _media_in(instances)
    if media.nodes:
        absolute = document.absolute
        links = [absolute(n.element.get(b"href", "")) if n.tag == "a" else "" for n in media.nodes]
        yield AS_LINK, media.rows, links
        if not all(links):
            images = [n.tag != "a" and image_address(n.element) for n in media.nodes]
            yield AS_IMAGE, media.rows, [absolute(image) if image else "" for image in images]
    if wanted := [a for a in ATTRIBUTES if attributes is None or (slot.number, a) in attributes]:
        rows, nodes = _attribute_holders(tag, instances, media)
        if attributes is None:
            sample = nodes[:: len(nodes) // _ATTRIBUTE_SAMPLE + 1]
            present = {name for node in sample for name in node.element.keys()}  # noqa: SIM118
            wanted = [name for name in wanted if name in present]
        for name in wanted:
            yield name, rows, [" ".join(node.element.get(name, "").split()) for node in nodes]


def _texts(nodes: Sequence[Node], tag: str, is_split: bool) -> list[str]:
    if is_split:
        return list(map(_mended, nodes))
    pieces = nodes[0].tree.pieces
    texts = ["".join(pieces[node.start : node.end]).strip(_UNSEEN) for node in nodes]
    return list(map(_trimmed, texts)) if tag == TEXT else texts


def _media_in(instances: Instances) -> Instances:
    media = instances.nodes[0].tree.media
    rows: list[int] = []
    nodes: list[Node] = []
    for row, node in zip(instances.rows, instances.nodes, strict=True):
        if count := node.media_end - node.media_start:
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


def _mended(node: Node) -> str:
    """A split price or date on one line. Raised cents get the decimal point that they imply."""
    text = ""
    for piece in node.tree.pieces[node.start : node.end]:
        digits = piece.strip()
        is_cents = len(digits) == 2 and digits.isdecimal() and not piece[0].isspace()
        if is_cents and text[-1:].isdecimal():
            text += "," if "." in text else "."
        text += piece
    return text.lstrip().replace("\n", " ")


def _by_row(rows: Sequence[int], found: Sequence[str | None], every_row: Sequence[int]) -> Values:
    if rows == every_row and all(found):
        return list(found)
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
    return strict_fold(as_text(value))
