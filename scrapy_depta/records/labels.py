"""Children that are told apart by a label: "Author: …", a dt before a dd, a caption, an icon."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from zlib import crc32

from lxml.html import HtmlElement

from harvest_core.page.kinds import MAX_LABEL_LENGTH, split_label
from harvest_core.page.markup import TEXT
from harvest_core.page.tree import Node
from harvest_core.page.words import word_set, words_of
from scrapy_depta.records.families import Family

LABEL_TAGS = word_set("dt th label")
ANY_MARKED = "*"  # among known labels: the symbol is always labelled, so new labels count too
_SAMPLE = 12
_ICON = re.compile(r"icon|\b(?:fa|bi|mdi|lucide|feather)-", re.IGNORECASE)
_SIZE_OR_COLOUR = re.compile(r"-(?:[\d.]+x?|fw|lg|sm)$|^(?:text|fill|stroke|shrink|flex|inline)\b")

Key = tuple[str, str]  # a symbol's tag and class


def label_of(node: Node, before: Node | None) -> tuple[str, bool]:
    """What may be the label of a child, and whether a colon or a tag marks it as one."""
    if own := _as_label(node):
        return own, True
    if before is not None and not node.after and (other := _as_label(before)):
        return other, True
    if mark := _mark_of(node):
        return mark, True
    text = "" if node.tag == "a" else node.first_text  # a link's text is a value
    if label := split_label(text)[0]:
        return label, True
    has_more = node.end - node.start > 1
    return (text if has_more and len(text) <= MAX_LABEL_LENGTH else ""), False


def _mark_of(node: Node) -> str:
    """The name that a test id, microdata or a leading icon gives to a value."""
    if node.tag == TEXT:
        return ""
    element = node.element
    if mark := element.get("data-testid") or element.get("itemprop"):
        return "" if any(map(str.isdigit, mark)) else mark
    return _leading_icon(element)


def _leading_icon(element: HtmlElement) -> str:
    """The name of the icon that opens an element. A nameless drawing gets a code in capitals."""
    if not len(element) or (element.text or "").strip():
        return ""
    icon = element[0]
    if icon.tag != "svg":
        return (
            _name_in(icon.get("class", "")) if icon.tag in ("i", "span") and not icon.text else ""
        )
    drawing = next(icon.iter("use", "path"), icon)
    if symbol := drawing.get("href") or drawing.get("xlink:href"):
        return _name_in(f"icon-{symbol.rpartition('#')[2].removeprefix('icon')}")
    outline = drawing.get("d")
    return _name_in(icon.get("class", "")) or (f"SVG{crc32(outline.encode()):X}" if outline else "")


@lru_cache(maxsize=1024)
def _name_in(classes: str) -> str:
    names = [name for name in classes.split() if not _SIZE_OR_COLOUR.search(name)]
    if not names or not _ICON.search(classes):
        return ""
    return max(words_of(names[-1])[1:], key=len, default="")


def _as_label(node: Node) -> str:
    """The node's text if it is nothing but a label."""
    if not 0 < node.end - node.start < 3:
        return ""
    if node.tree.pieces[node.end - 1][-1] in ":：":
        label, rest = split_label(node.text)
        return "" if rest else label
    return node.text if node.tag in LABEL_TAGS and len(node.text) <= MAX_LABEL_LENGTH else ""


def learn_labels(families: Sequence[Family]) -> dict[Key, set[str]]:
    """The symbols whose members nearly all carry one of a few labels, with those labels."""
    crowded: set[Key] = set()
    doubtful: set[Key] = set()
    holders: set[Key] = set()  # of more than one label and value
    for family in families:
        keys = [symbol[:2] for symbol in family.word]
        if len(set(keys)) < len(keys):
            crowded.update(key for key, count in Counter(keys).items() if count > 1)
        for key, nodes in zip(keys, family.columns, strict=True):
            # An only child may be one of several labelled things, too.
            if (key[0] == TEXT or not key[1]) and ":" in nodes[0].first_text[:MAX_LABEL_LENGTH]:
                doubtful.add(key)
            if nodes[0].end - nodes[0].start > 2:
                holders.add(key)
    doubtful -= holders
    if not crowded and not doubtful:
        return {}
    counts: dict[Key, Counter[str]] = {key: Counter() for key in sorted(crowded | doubtful)}
    marked: set[tuple[Key, str]] = set()
    step = sum(len(family.rows) for family in families) // _SAMPLE + 1
    size = 0
    for family in families:
        size += len(family.rows[::step])
        for position, symbol in enumerate(family.word):
            if (key := symbol[:2]) in counts:
                for label, is_marked in labels_at(family, position, step):
                    counts[key][label] += 1
                    if is_marked:
                        marked.add((key, label))
    chosen = {}
    for key, seen in counts.items():
        steady = {
            label: count
            for label, count in seen.items()
            if label and count <= 1.2 * size
            and (count >= max(2, 0.3 * size) or ((key, label) in marked and count > (size >= 8)))
        }  # fmt: skip
        share = sum(steady.values()) / seen.total()
        is_marked = any((key, label) in marked for label in steady)
        if key not in crowded:
            if is_marked and share >= 0.9:
                chosen[key] = {*steady, ANY_MARKED}
        elif share >= 0.7:
            chosen[key] = {*steady, ANY_MARKED}
        elif is_marked and max(steady.values()) >= 0.5 * size:
            chosen[key] = {label for label, count in steady.items() if count >= 0.3 * size}
    return chosen


def labels_at(family: Family, position: int, step: int = 1) -> list[tuple[str, bool]]:
    nodes = family.columns[position][::step]
    if not position:
        return [label_of(node, None) for node in nodes]
    return list(map(label_of, nodes, family.columns[position - 1][::step]))
