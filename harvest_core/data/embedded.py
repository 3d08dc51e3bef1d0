"""The data that a page carries in its scripts and attributes. Nothing is executed."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from html import unescape

from lxml.etree import XPath
from lxml.html import HtmlElement

from harvest_core.data.flight import from_flight
from harvest_core.data.json_text import check_size, json_at
from harvest_core.data.literals import literal_at
from harvest_core.data.packing import from_astro
from harvest_core.data.references import linked_things, plain
from harvest_core.data.scripts import ENCODED, MIN_LENGTH, Stated, unquoted, value_of, values_in
from harvest_core.data.values import Data, Json, containers, parts_of
from harvest_core.page.document import Document
from harvest_core.page.limits import PageError

_WITH_BRACES = XPath("descendant::*/@*[contains(., '{')]", regexp=False)
_CODE_TYPES = re.compile(r"|module|.*(?:java|ecma)script.*")
_WRAPPING = re.compile(r"(?:\s|<!--|<!\[CDATA\[|//|/\*|\*/)*")
_STREAMED = re.compile(r"(?:(__next_f)\.push\(\[\s*1\s*,|streamController\.enqueue\()\s*(?=[\"'])")
_COMPONENT = re.compile(r"component(?:-name|-export)?$|react-class$|^name$")
_ANOTHER = re.compile(r"[\s,;]*(?=\{)")
_NUMBERS = re.compile(r"\b[\da-f]{4}(?:[\da-f]{4})*\b|\d+")


def embedded_data(document: Document, mentioning: Sequence[str] = ()) -> Iterator[Data]:
    """What cannot be decoded is passed over.

    Values that may come once for each record, as those of attributes do, are gathered in an array.
    With `mentioning`, time is saved on scripts and attributes that hold none of those words.
    """

    def matters(text: str) -> bool:
        return not mentioning or any(word in text for word in (*mentioning, *ENCODED))

    gathered: dict[str, list[Stated]] = {}
    for stated in (*_in_scripts(document.root, matters), *_in_attributes(document.root, matters)):
        gathered.setdefault(stated.name, []).append(stated)
    for carrier, group in gathered.items():
        values = []
        for stated in group:
            with suppress(PageError):
                values.append(plain(stated.value, stated.text, in_arrays=True))
        if values:
            yield Data(carrier, values if len(group) > 1 or group[0].may_repeat else values[0])


def _in_scripts(root: HtmlElement, matters: Callable[[str], bool]) -> Iterator[Stated]:
    streams: dict[bool, list[tuple[str, int]]] = {}
    scripts: list[tuple[str, str, str]] = []
    for script in root.iter("script"):
        if len(text := script.text or "") < MIN_LENGTH:
            continue
        if piece := _STREAMED.search(text, 0, 200):
            streams.setdefault(bool(piece[1]), []).append((text, piece.start()))
        else:
            scripts.append((script.get("type", "").strip().lower(), script.get("id", ""), text))
    # If one script of a record matters, so do those of the other records.
    wanted = {(kind, text.lstrip()[:6]) for kind, _, text in scripts if matters(text)}
    for kind, name, text in scripts:
        if (kind, text.lstrip()[:6]) in wanted:
            with suppress(PageError):
                check_size(text)
                yield from values_in(text) if _CODE_TYPES.fullmatch(kind) else _of(kind, name, text)
    for is_flight, pieces in streams.items():
        if any(matters(text) for text, _ in pieces):
            with suppress(PageError):
                yield _streamed(pieces, is_flight)


def json_in(text: str) -> Json:
    """The value of a script that is data and no code, or None. Several values give an array."""
    text = _WRAPPING.sub("", text[:200], count=1) + text[200:]
    if not text.startswith(("{", "[")):
        return None
    check_size(text)
    value, end = literal_at(text, 0)
    values = [value]
    while another := _ANOTHER.match(text, end):
        part, end = literal_at(text, another.end())
        values.append(part)
    return values if len(values) > 1 else value


def _of(kind: str, name: str, text: str) -> Iterator[Stated]:
    if (value := json_in(text := unquoted(text.lstrip()))) is None:
        return
    if "ld+json" not in kind:
        carrier = _NUMBERS.sub("", name) or kind
        yield Stated(carrier, value, text, carrier != name)
        return
    for _, whole in containers(value) if "&" in text or "u0026" in text else ():
        for key, part in parts_of(whole):
            if isinstance(part, str):  # only whole entities, or "?a=1&copy=2" would change
                whole[key] = re.sub(r"&#?\w{1,12};", lambda found: unescape(found[0]), part)
    for thing in linked_things(value):
        kinds = thing.get("@type")
        first = kinds[0] if kinds and isinstance(kinds, list) else kinds
        yield Stated(f"json-ld {first}" if isinstance(first, str) else "json-ld", thing, "", True)


def _streamed(pieces: list[tuple[str, int]], is_flight: bool) -> Stated:
    """What Next.js or React Router sends in pieces, a script each."""
    text = "".join(
        literal_at(script, piece.end())[0]
        for script, start in pieces
        for piece in _STREAMED.finditer(script, start)
    )
    check_size(text)
    if is_flight:
        return Stated("flight", from_flight(text), text, False)
    return Stated("turbo-stream", json_at(text)[0], text, False)


def _in_attributes(root: HtmlElement, matters: Callable[[str], bool]) -> Iterator[Stated]:
    found = [text for text in _WITH_BRACES(root) if len(text) >= MIN_LENGTH]
    wanted = {text.attrname for text in found if matters(text)}
    component_of = cache(_component)
    for text in found:
        if text.attrname not in wanted:
            continue
        element = text.getparent()
        carrier = _NUMBERS.sub("", f"{element.tag}@{text.attrname} {component_of(element)}".strip())
        if not text.lstrip().startswith(("{", "[")) or (value := value_of(text)) is None:
            for stated in values_in(str(text)):
                yield Stated(f"{carrier} {stated.name}", stated.value, stated.text, True)
            continue
        yield Stated(
            carrier, from_astro(value) if element.tag == "astro-island" else value, text, True
        )


def _component(element: HtmlElement) -> str:
    return next((element.get(key, "") for key in element.attrib if _COMPONENT.search(key)), "")
