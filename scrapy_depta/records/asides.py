"""What stands with a value and is no part of it: a footnote's mark, or a hidden key to sort by."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from harvest_core.page.markup import TEXT
from harvest_core.page.roles import is_hidden
from harvest_core.page.tree import Node

_MARK_TAGS = ("a", "sup")
_LONGEST_MARK = 20
_MARK = re.compile(r"(?:\[[^\[\]]+\] ?)+|[*†‡§]+")
# A header's raised number is a mark, unless it is the power of a unit or a number.
_BASE = re.compile(r"(?:\b(?:[^\W\d]{1,2}|sec)|\d)$")
_NUMBERED = re.compile(r"(?<=\S) ?\[\d{1,2}\]")
_RAISED = re.compile(r"\(?(?:\d{1,2}|[a-z])\)?(?:, ?\d{1,2})*")
_NOTE = re.compile(r"(?i)note|\bfn")
_KEY_CLASS = re.compile(r"(?i)sort[-_]?(?:key|val)|(?:^|\s)(?:d-none|is-hidden|invisible)(?:\s|$)")
_BY_CLASS = re.compile(r"(?:td )?(?:span)?\.([\w-]+)")


def is_footnote(node: Node) -> bool:
    """Raised or in brackets, and leading to a place on the page; or raised, and a mere sign."""
    if node.tag not in _MARK_TAGS or not 0 < len(text := node.text) <= _LONGEST_MARK:
        return False
    if node.tag == "sup":
        return bool(_MARK.fullmatch(text)) or any(map(is_footnote, node.media))
    if not node.element.get("href", "").startswith("#"):
        return False
    is_raised = any(near and near.tag == "sup" for near in (node.parent, *node.children[:1]))
    names = " ".join(node.element.get(name, "") for name in ("role", "class", "href"))
    return is_raised or bool(
        _MARK.fullmatch(text) or (_RAISED.fullmatch(text) and _NOTE.search(names))
    )


def sort_keys(cells: Sequence[Node]) -> set[Node]:
    """The hidden elements at either end of these cells."""
    ends = [end for cell in cells for end in (*cell.children[:1], *cell.children[-1:])]
    hidden = {markup for markup, e in {e.markup: e for e in ends}.items() if is_hidden_key(e)}
    return {end for end in ends if end.markup in hidden and (end.classes or is_hidden_key(end))}


def is_hidden_key(node: Node) -> bool:
    """By its own markup, or by a style sheet in the page."""
    element, classes = node.element, node.element.get("class", "")
    if node.tag == TEXT:
        return False
    if is_hidden(element) or _KEY_CLASS.search(classes):
        return True
    names = set(classes.split()) if node.tag == "span" else set()
    sheets = element.getroottree().iter("style") if names else ()
    return any(not names.isdisjoint(_hidden_by(sheet.text or "")) for sheet in sheets)


@lru_cache(maxsize=16)
def _hidden_by(sheet: str) -> frozenset[str]:
    """The classes that it hides wherever they stand, in its rules for every screen."""
    rules = (rule.partition("{") for rule in sheet.partition("@media")[0].split("}"))
    selectors = [own for own, _, body in rules if "display:none" in body.replace(" ", "")]
    found = (_BY_CLASS.fullmatch(one.strip()) for own in selectors for one in own.split(","))
    return frozenset(match[1] for match in found if match)


def footnotes_in(node: Node) -> Iterator[Node]:
    """For a run of text too, which has no children of its own."""
    children = node.children
    if node.tag == TEXT and node.parent:
        first, last = (
            bisect_left(node.parent.children, edge, key=lambda child: child.start)
            for edge in (node.start, node.end)
        )
        children = node.parent.children[first:last]
    for child in children:
        if child.tag != TEXT and (child.children or child.tag in _MARK_TAGS):
            yield from (child,) if is_footnote(child) else footnotes_in(child)


def pieces_without(node: Node, asides: Iterable[Node]) -> list[str]:
    """All of them, if nothing else would be left."""
    pieces, gone = node.tree.pieces, {n for aside in asides for n in range(aside.start, aside.end)}
    kept = [pieces[n] for n in range(node.start, node.end) if n not in gone]
    return kept or pieces[node.start : node.end]


def header_text(cell: Node) -> str:
    """Without the marks of its footnotes."""
    text = "".join(pieces_without(cell, [*footnotes_in(cell), *_raised_marks(cell)]))
    return _NUMBERED.sub("", " ".join(text.split()))


def _raised_marks(node: Node) -> Iterator[Node]:
    for child in node.children:
        if child.tag != "sup":
            yield from _raised_marks(child)
        elif _RAISED.fullmatch(child.text) and not _BASE.search(node.tree.pieces[child.start - 1]):
            yield child
