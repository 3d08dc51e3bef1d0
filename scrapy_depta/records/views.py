"""What shows a list's records a second time, or only looks like a part of the list."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice

from lxml.etree import XPath
from lxml.html import HtmlElement

from harvest_core.page.roles import is_decoration, is_for_some_screens
from harvest_core.page.tree import Node

_LEVELS = 4
_LEAST_ECHOES = 3
_SLIDES = re.compile(
    r"translate(?:3d|X)?\(|overflow-x(?:-|: ?)(?:auto|scroll)|\bsnap-x\b|carousel|slider|flickity"
    r"|_slides\b"
)
_BESIDE = (
    "(* | *[count(*) < 4]/*)[self::button or @role='button' or self::a[starts-with(@href, '#')]]"
)
_HAS_ARROWS = XPath(f"count({_BESIDE}[string-length(normalize-space()) < 3]) > 1", regexp=False)

Part = tuple[Node, list[Node]]  # a container and its records


def without_carousels(parts: list[Part]) -> list[Part]:
    """A strip of cards beside the list slides by itself, or has only records of the list."""
    if len(parts) < 2 or parts[0][1][0].children[0].tag == "tr":
        return parts
    _, longest = max(parts, key=lambda part: len(part[1]))
    around = [[node.element, *islice(node.element.iterancestors(), _LEVELS)] for node, _ in parts]
    holds = Counter(element for elements in around for element in elements)
    lying = [
        part
        for part, elements in zip(parts, around, strict=True)
        if not _slides([element for element in elements if holds[element] == 1])
    ]
    if 3 * sum(len(records) for _, records in lying) <= sum(len(records) for _, records in parts):
        lying = parts
    shown = {record.text for record in longest if record.media}
    return [part for part in lying if len(part[1]) == len(longest) or not _echoes(part[1], shown)]


def _slides(elements: Sequence[HtmlElement]) -> bool:
    """`elements` are a container and its wrappers. Buttons within it are the records' own."""
    marks = (mark for e in elements for mark in (e.get("style", ""), e.get("class", ""), *e.keys()))
    return bool(_SLIDES.search(" ".join(marks))) or any(map(_HAS_ARROWS, elements[1:]))


def _echoes(records: Sequence[Node], shown: set[str]) -> bool:
    return len(records) >= _LEAST_ECHOES and all(record.text in shown for record in records)


def without_second_views(containers: list[Node]) -> list[Node]:
    """A page may hold its list again, for other screens or to let it scroll round without end."""
    if len({container.end - container.start for container in containers}) == len(containers):
        return containers
    views: dict[str, list[Node]] = {}
    for container in containers:
        views.setdefault(container.text, []).append(container)
    copies: set[Node] = set()
    for alike in (alike for text, alike in views.items() if text and len(alike) > 1):
        shown = [one for one in alike if not is_decoration(one.element)] or alike[:1]
        if len(containers) == 2 and any(is_for_some_screens(one.element) for one in shown):
            shown = shown[:1]
        copies |= set(alike).difference(shown)
    return [container for container in containers if container not in copies]


def without_clones(records: list[Node]) -> list[Node]:
    """A scroller may also repeat its records at the ends of their list."""
    if not any(map(_is_unspoken, records[:1] + records[-1:])):
        return records
    shown = {record.text for record in records if not _is_unspoken(record)} - {""}
    return [record for record in records if not (_is_unspoken(record) and record.text in shown)]


def _is_unspoken(record: Node) -> bool:
    return record.children[0].element.get(b"aria-hidden") == "true"
