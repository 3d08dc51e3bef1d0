"""One walk from lxml elements to light nodes.

Only what a reader could use is kept: text, links, images, and empty cells because they hold a
place. Line breaks, rules and empty blocks become the `after` of the node that follows them.

All text goes into one list of pieces, and all links and images into another, in page order. A node
holds index ranges into them, so the text of any node or run of nodes is one slice.

A node's `shape` is a set of bits, one for each kind of element below it, so that two subtrees of
the same tree are compared with two integer operations.
"""

from __future__ import annotations

import re
from collections.abc import Container, Sequence

from lxml.html import HtmlElement

from scrapy_depta.page.document import PageError
from scrapy_depta.page.words import word_set

TEXT = "#text"
GROUP = "#group"
MAX_DEPTH = 300

# Values of Node.after, weakest first.
SAME_LINE, LINE_BREAK, BLANK_LINE, RULE = range(4)

FORMATTING = word_set(
    "b big code em font i mark nobr small strong sub sup tt u wbr abbr acronym kbd q var"
)
INLINE = FORMATTING | word_set(
    "a bdi bdo cite data del dfn img ins label meta picture s samp span strike time"
)
CELLS = frozenset(("td", "th"))
HEADINGS = frozenset(("h1", "h2", "h3", "h4", "h5", "h6"))
_UNSEEN = word_set(
    "datalist head iframe input link map object script select source style svg template textarea "
    "title"
)
_SHAPE_BITS = 2048
_DIGITS = re.compile(r"\d+")
# More than a tracking pixel or a plea to enable scripts: the page's own script-free content.
_NOSCRIPT_CONTENT = 20


class Node:
    """An element, a piece of text, or a group of siblings."""

    __slots__ = (
        "after", "bit", "children", "classes", "column", "element", "end", "media_end",
        "media_start", "parent", "shape", "start", "tag", "tree",
    )  # fmt: skip

    tag: str
    classes: tuple[str, ...]
    element: HtmlElement  # for text, the element that holds it
    parent: Node | None
    children: Sequence[Node]  # empty for an element that holds nothing but text
    tree: Tree
    start: int
    end: int
    media_start: int
    media_end: int
    after: int
    bit: int
    shape: int
    column: int  # set on table cells that have been placed in a grid

    @property
    def text(self) -> str:
        return "".join(self.tree.pieces[self.start : self.end]).lstrip()

    @property
    def first_text(self) -> str:
        return self.tree.pieces[self.start].lstrip() if self.end > self.start else ""

    @property
    def has_text(self) -> bool:
        return self.end > self.start

    @property
    def has_content(self) -> bool:
        return self.end > self.start or self.media_end > self.media_start

    @property
    def media(self) -> list[Node]:
        """The links, images and described icons at or below this node."""
        return self.tree.media[self.media_start : self.media_end]

    @property
    def parts(self) -> Sequence[Node]:
        """The children, with an element's plain text as a child of its own."""
        if self.children or self.end == self.start:
            return self.children
        text = text_run((self,))
        text.after, text.media_start = SAME_LINE, text.media_end
        return (text,)


def text_run(nodes: Sequence[Node]) -> Node:
    """Adjacent siblings as one piece of text."""
    run, first, last = Node(), nodes[0], nodes[-1]
    run.tag, run.classes, run.children, run.bit, run.shape = TEXT, (), (), 0, 0
    run.element, run.parent, run.tree, run.after = (
        first.element, first.parent, first.tree, first.after,
    )  # fmt: skip
    run.start, run.media_start = first.start, first.media_start
    run.end, run.media_end = last.end, last.media_end
    return run


def group(nodes: Sequence[Node]) -> Node:
    """A parent for the nodes of one record. They need not be adjacent: read its children."""
    parent = text_run(nodes)
    parent.tag, parent.children = GROUP, nodes
    for node in nodes:
        parent.shape |= node.shape | node.bit
    return parent


class Tree:
    """The text and media that the nodes of one page share."""

    def __init__(self) -> None:
        self.pieces: list[str] = []  # each starts with what parts it from the one before
        self.media: list[Node] = []
        self._gap = ""
        self._kinds: dict[tuple[str, str, str | None], tuple[tuple[str, ...], int]] = {}
        self._bits: dict[object, int] = {}

    def build(self, element: HtmlElement, without: Container[HtmlElement] = ()) -> Node:
        """The nodes of `element`, leaving out the subtrees of `without`."""
        self._without = without
        return self._walk(element, str(element.tag), None, "", 0)

    def _bit(self, kind: object) -> int:
        return self._bits.setdefault(kind, 1 << len(self._bits) % _SHAPE_BITS)

    def _kind(self, key: tuple[str, str, str | None]) -> tuple[tuple[str, ...], int]:
        parent_tag, tag, attribute = key
        classes = tuple(attribute.split()) if attribute else ()
        family = _DIGITS.sub("", classes[0]) if classes and tag != "tr" else ""
        self._kinds[key] = kind = classes, self._bit((parent_tag, tag, family))
        return kind

    def _add_piece(self, raw: str) -> bool:
        text = " ".join(raw.split())
        if not text:
            self._gap = self._gap or " "
            return False
        self.pieces.append((self._gap or (" " if raw[0] != text[0] else "")) + text)
        self._gap = " " if raw[-1] != text[-1] else ""
        return True

    def _text_node(self, parent: Node, after: int) -> Node:
        """A node for the piece added last."""
        node = Node()
        node.tag, node.classes, node.children, node.shape = TEXT, (), (), 0
        node.element, node.parent, node.tree, node.after = parent.element, parent, self, after
        node.end = end = len(self.pieces)
        node.start = end - 1
        node.media_start = node.media_end = len(self.media)
        key = (parent.tag, TEXT, None)
        node.bit = (self._kinds.get(key) or self._kind(key))[1]
        return node

    def _walk(
        self, element: HtmlElement, tag: str, parent: Node | None, parent_tag: str, depth: int
    ) -> Node:
        node = Node()
        node.tag = tag
        node.element = element
        node.parent = parent
        node.tree = self
        node.after = SAME_LINE
        node.start = len(self.pieces)
        node.media_start = len(self.media)
        key = (parent_tag, tag, element.get("class"))
        node.classes, node.bit = self._kinds.get(key) or self._kind(key)
        is_block = tag not in INLINE
        if is_block:
            self._gap = "\n"
        elif tag == "img" or (tag == "a" and element.get("href")):
            self.media.append(node)
        raw = element.text
        has_text = self._add_piece(raw) if raw else False
        if len(element):
            self._walk_children(node, has_text, depth)
        else:
            node.children = ()
            if has_text:
                key = (tag, TEXT, None)
                node.shape = (self._kinds.get(key) or self._kind(key))[1]
            else:
                node.shape = 0
        node.end = len(self.pieces)
        node.media_end = len(self.media)
        if node.end == node.start and node.media_end == node.media_start and _tells(element):
            self.media.append(node)
            node.media_end += 1
        if is_block:
            self._gap = "\n"
        return node

    def _walk_children(self, node: Node, has_text: bool, depth: int) -> None:
        if depth > MAX_DEPTH:
            raise PageError(f"elements are nested more than {MAX_DEPTH} deep")
        children = [self._text_node(node, SAME_LINE)] if has_text else []
        shape = children[0].bit if has_text else 0
        after, own_tag, without = SAME_LINE, node.tag, self._without
        for element in node.element:
            tag = element.tag
            if tag == "br":
                self._gap = "\n"
                after = max(after, min(after + 1, BLANK_LINE))
            elif tag == "hr":
                self._gap = "\n"
                after = RULE
            elif (
                isinstance(tag, str)
                and tag not in _UNSEEN
                and (tag != "noscript" or sum(1 for _ in element.iter()) > _NOSCRIPT_CONTENT)
                and not (without and element in without)
            ):
                child = self._walk(element, tag, node, own_tag, depth + 1)
                if tag in CELLS:
                    child.bit = self._bit(len(children))
                if child.end > child.start or child.media_end > child.media_start or tag in CELLS:
                    child.after, after = after, SAME_LINE
                    children.append(child)
                    shape |= child.shape | child.bit
                elif tag not in INLINE:
                    after = max(after, BLANK_LINE)
            raw = element.tail
            if raw:
                if raw.isspace():
                    self._gap = self._gap or " "
                elif self._add_piece(raw):
                    child = self._text_node(node, after)
                    children.append(child)
                    shape |= child.bit
                    after = SAME_LINE
        node.children, node.shape = children, shape


def _tells(element: HtmlElement) -> bool:
    """Whether an element without text carries a value in its attributes."""
    for name, value in element.items():
        if name in ("title", "aria-label", "content", "datetime", "data-bg", "data-src"):
            return True
        if name == "style" and "url(" in value:
            return True
    return False


def likeness(shape: int, other: int) -> float:
    """The share of their kinds of element that two shapes have in common."""
    return 1.0 if shape == other else (shape & other).bit_count() / (shape | other).bit_count()
