"""Enhanced simple tree matching (Zhai and Liu), which weighs content as well as tags.

It works on outlines: the top few levels of a subtree as nested tuples, with each text reduced to
its kind and its first and last word. Outlines are hashable, so equal subtrees are matched once.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple, TypeVar

from harvest_core.page.kinds import kind_of
from harvest_core.page.markup import TEXT
from harvest_core.page.tree import Node

_DEPTH = 3
_WIDTH = 5
_DIGITS = re.compile(r"\d+")
_ADDRESS_START = re.compile(r"(?:\w+:)?(?://[^/]*)?/?[^/?\d]*[/?]|")

A = TypeVar("A")
B = TypeVar("B")


class Outline(NamedTuple):
    tag: str
    marks: tuple[str, ...]  # compared place by place: a class, a kind of text, a word
    children: tuple[Outline, ...] = ()


def outline_of(node: Node, depth: int = _DEPTH) -> Outline:
    if node.tag == TEXT:
        return _text_outline(node.text)
    marks = (node.classes[0] if node.classes else "",)
    if node.tag == "a" and (start := _ADDRESS_START.match(node.element.get("href", ""))):
        marks = (marks[0] + start[0],)
    if depth and node.children:
        children = tuple([outline_of(child, depth - 1) for child in node.children[:_WIDTH]])
        return Outline(node.tag, marks, children)
    return Outline(node.tag, marks, (_text_outline(node.text),) if node.has_text else ())


def _text_outline(text: str) -> Outline:
    first, last = text[:20].partition(" ")[0], text[-20:].rpartition(" ")[2]
    kind = kind_of(text)
    return Outline(TEXT, (kind, kind, _DIGITS.sub("0", first), _DIGITS.sub("0", last)))


@lru_cache(maxsize=16384)
def similarity(one: Outline, other: Outline) -> float:
    """From 0 to 1: the best order-keeping match of two subtrees, over their size."""
    if one.tag != other.tag:
        return 0.0
    own = sum([a == b for a, b in zip(one.marks, other.marks, strict=False)]) / len(one.marks)
    if not one.children and not other.children:
        return own
    pairs = best_pairs(one.children, other.children, similarity)
    matched = sum([similarity(one.children[i], other.children[j]) for i, j in pairs])
    return 0.25 * own + 1.5 * matched / (len(one.children) + len(other.children))


def best_pairs(
    left: Sequence[A], right: Sequence[B], worth: Callable[[A, B], float]
) -> list[tuple[int, int]]:
    """The order-keeping pairing of greatest worth. Among equals, the earliest pairs win."""
    best = [[0.0] * (len(right) + 1) for _ in range(len(left) + 1)]
    paired = set()
    for i in range(len(left) - 1, -1, -1):
        row, below, item = best[i], best[i + 1], left[i]
        for j in range(len(right) - 1, -1, -1):
            skipped = below[j] if below[j] > row[j + 1] else row[j + 1]
            gain = worth(item, right[j])
            if gain and gain + below[j + 1] >= skipped:
                row[j] = gain + below[j + 1]
                paired.add((i, j))
            else:
                row[j] = skipped
    pairs = []
    i = j = 0
    while i < len(left) and j < len(right):
        if (i, j) in paired:
            pairs.append((i, j))
            i, j = i + 1, j + 1
        elif best[i + 1][j] >= best[i][j + 1]:
            i += 1
        else:
            j += 1
    return pairs
