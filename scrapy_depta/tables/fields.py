"""The raw values of aligned records: each slot's text, links, images and telling attributes."""

from __future__ import annotations

import re
from collections.abc import Container, Iterable, Iterator
from typing import NamedTuple

from scrapy_depta.page.document import Document
from scrapy_depta.page.images import image_address
from scrapy_depta.page.markup import TEXT
from scrapy_depta.page.tree import Node
from scrapy_depta.records.alignment import Alignment, Instances
from scrapy_depta.records.slots import Slot

Value = str | list[str] | None
Values = list[Value]

AS_TEXT, AS_LINK, AS_IMAGE, AS_SECTION = "text", "link", "image", "section"
ATTRIBUTES = ("datetime", "content", "title", "aria-label", "alt")

_ATTRIBUTE_SAMPLE = 20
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
    size = len(alignment.instances[0].rows)
    fields: dict[Field, Values] = {}
    for slot in alignment.root.walk():
        has_values = slot.symbol.tag == "a" or (slot.flow and slot.flow.whole)
        if has_values and (instances := alignment.instances.get(slot.number)):
            for aspect, pairs in _aspects(slot, instances, document, attributes):
                if values := _by_row(pairs, size):
                    fields[Field(slot.number, aspect)] = values
    return fields


def _aspects(
    slot: Slot, instances: Instances, document: Document, attributes: Container[Field] | None
) -> Iterator[tuple[str, Iterable[tuple[int, str | None]]]]:
    pairs = list(zip(instances.rows, instances.nodes, strict=True))
    media = pairs if slot.symbol.tag == "a" else []
    if slot.flow and slot.flow.whole:
        if slot.flow.split or slot.symbol.tag == TEXT:
            read = _mended if slot.flow.split else _trimmed
            yield AS_TEXT, [(row, read(node)) for row, node in pairs if node.end > node.start]
        elif slot.symbol.tag != "img":
            pieces = instances.nodes[0].tree.pieces
            yield AS_TEXT, [(row, "".join(pieces[n.start : n.end]).lstrip()) for row, n in pairs]
        media = [(row, m) for row, n in pairs if n.media_end > n.media_start for m in n.media]
    if media:
        absolute = document.absolute
        yield (
            AS_LINK,
            [(row, absolute(n.element.get("href", ""))) for row, n in media if n.tag == "a"],
        )
        images = [(row, image_address(n.element)) for row, n in media if n.tag != "a"]
        yield AS_IMAGE, [(row, absolute(address)) for row, address in images if address]
    wanted = [a for a in ATTRIBUTES if attributes is None or (slot.number, a) in attributes]
    if wanted:
        holders = [pair for pair in pairs if pair[1].tag != TEXT]
        if media is not pairs:
            holders += [pair for pair in media if pair[1].tag != slot.symbol.tag]
        sample = holders[:: len(holders) // _ATTRIBUTE_SAMPLE + 1]
        present = {name for _, node in sample for name in node.element.keys()}  # noqa: SIM118
        for name in wanted:
            if name in present:
                yield name, [(row, " ".join(n.element.get(name, "").split())) for row, n in holders]


def _trimmed(node: Node) -> str:
    """Text between elements, without the separators that part it from them."""
    text = node.text
    if text[0] in _SEPARATORS or text[-1] in _SEPARATORS:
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


def _by_row(pairs: Iterable[tuple[int, str | None]], size: int) -> Values | None:
    values: Values | None = None
    for row, value in pairs:
        if not value:
            continue
        if values is None:
            values = [None] * size
        held = values[row]
        if held is None:
            values[row] = value
        elif isinstance(held, list):
            held.append(value)
        else:
            values[row] = [held, value]
    return values


def as_text(value: Value) -> str:
    return " ".join(value) if isinstance(value, list) else value or ""
