"""One walk from lxml elements to light nodes.

Only what a reader could use is kept: text, links, images, and empty cells because they hold a
place. Line breaks, rules and empty blocks become the `after` of the node that follows them.

All text goes into one list of pieces, and all links and images into another, in page order. A node
holds index ranges into them, so the text of any node or run of nodes is one slice.

A node's `shape` is a set of bits, one for each kind of element below it, so that two subtrees are
compared with two integer operations.
"""

from __future__ import annotations

from collections.abc import Container, Sequence
from typing import Any

from lxml.etree import Comment, Entity, ProcessingInstruction, XPath
from lxml.html import HtmlElement

from harvest_core.page.kinds import has_words
from harvest_core.page.limits import DEPTH
from harvest_core.page.markup import (
    GROUP,
    GROUPING,
    KNOWN,
    LONG_TEXT,
    MAY_BE_UNSEEN,
    MAY_SHOW,
    PUNCTUATION,
    SHORT_TEXT,
    TEXT,
    Markup,
    bit_for,
    describe,
    is_unseen,
)
from harvest_core.page.roles import is_menu_name
from harvest_core.page.words import word_set

# Values of Node.after, weakest first.
SAME_LINE, LINE_BREAK, BLANK_LINE, RULE = range(4)

_SPECIAL = {*MAY_BE_UNSEEN, "br", "hr", Comment, Entity, ProcessingInstruction}
_TELLING_ATTRIBUTES = word_set("title aria-label content datetime data-bg data-src")
_CELL_BITS = [bit_for("cell", column) for column in range(64)]
_ONE_MORE_BREAK = (LINE_BREAK, BLANK_LINE, BLANK_LINE, RULE)  # by `after`
_SHALLOW = 8  # site menus that only an id names lie near the root
# Names mislead, so the content must agree: many short links and hardly a picture.
IS_MENU = XPath(
    "descendant::a[10] and not(descendant::h1)"
    " and count(descendant::img) * 8 < count(descendant::a)"
    " and string-length(normalize-space()) < 32 * count(descendant::a)",
    regexp=False,
)


class Node:
    """An element, a piece of text, or a group of siblings."""

    __slots__ = (
        "after", "children", "column", "element", "end", "markup", "media_end", "media_start",
        "parent", "shape", "start", "tag", "tree",
    )  # fmt: skip

    tag: str
    markup: Markup
    element: HtmlElement  # for text, the element that holds it
    parent: Node | None
    children: Sequence[Node]  # empty for an element that holds nothing but text
    tree: Tree
    start: int
    end: int
    media_start: int
    media_end: int
    after: int
    shape: int
    column: int  # set on table cells that have been placed in a grid

    @property
    def classes(self) -> tuple[str, ...]:
        return self.markup.classes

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
    run.tag, run.markup = TEXT, LONG_TEXT
    run.children, run.shape = (), 0
    run.element, run.parent = first.element, first.parent
    run.tree, run.after = first.tree, first.after
    run.start, run.media_start = first.start, first.media_start
    run.end, run.media_end = last.end, last.media_end
    return run


def group(nodes: Sequence[Node]) -> Node:
    """A parent for the nodes of one record. They need not be adjacent: read its children."""
    parent = text_run(nodes)
    parent.tag, parent.markup, parent.children = GROUP, GROUPING, nodes
    parent.shape = shape_of(nodes) if len(nodes) > 1 else nodes[0].shape
    return parent


def shape_of(nodes: Sequence[Node]) -> int:
    """The shape of a record. A lone element's own classes, such as stripes, are no part of it."""
    shape = nodes[0].shape
    for node in nodes[1:]:
        shape |= node.shape | node.markup.bit
    return shape


def likeness(shape: int, other: int) -> float:
    """The share of their kinds of element that two shapes have in common."""
    return 1.0 if shape == other else (shape & other).bit_count() / (shape | other).bit_count()


class Tree:
    """The text and media that the nodes of one page share."""

    def __init__(self) -> None:
        self.pieces: list[str] = []  # each starts with what parts it from the one before
        self.media: list[Node] = []

    def build(
        self, top: HtmlElement, *, without: Container[HtmlElement] = (), menus: bool = True
    ) -> Node:
        """The nodes of `top`, leaving out the subtrees of `without`, and large menus if asked."""
        # The hot loop of the package: one function, and no call that a few lines can replace.
        pieces, media = self.pieces, self.media
        piece_count, media_count = len(pieces), len(media)  # `len` makes a new number each time
        gap, after, depth = "", SAME_LINE, 0
        parent: Any = Node()  # stands above the top
        parent.tag = ""
        element: Any = top
        tag: Any
        node: Node | None
        while True:
            if element is None:  # the parent has no more children
                element, markup, shape = parent.element, parent.markup, parent.shape
                node, parent = parent, parent.parent
                depth -= 1
            elif (
                (tag := element.tag) in _SPECIAL
                and depth
                and (tag not in MAY_SHOW or is_unseen(element))
            ):
                node = None
                if tag == "br" or tag == "hr":
                    gap = "\n"
                    after = RULE if tag == "hr" else _ONE_MORE_BREAK[after]
            elif without and depth and element in without:
                node = None
            else:
                classes = element.get(b"class")  # as bytes, it needs no encoding
                try:
                    markup = KNOWN[parent.tag, tag, classes]
                except KeyError:
                    markup = describe(parent.tag, str(tag), classes)
                if (
                    not menus
                    and (
                        markup.may_be_menu
                        or (
                            depth <= _SHALLOW
                            and markup.is_block
                            and (name := element.get(b"id"))
                            and is_menu_name(name)
                        )
                    )
                    and depth
                    and len(element)
                    and IS_MENU(element)
                ):
                    node, gap = None, "\n"
                else:
                    node = Node()
                    node.tag = markup.tag
                    node.markup = markup
                    node.element = element
                    node.parent = parent
                    node.tree = self
                    node.after = after
                    node.start = piece_count
                    node.media_start = media_count
                    if markup.is_block:
                        gap = "\n"
                    elif tag == "img" or (tag == "a" and element.get(b"href")):
                        media.append(node)
                        media_count += 1
                    shape = 0
                    if raw := element.text:
                        if not (text := raw.strip()):
                            gap = gap or " "
                        else:
                            if "  " in text or not text.isprintable():
                                text = " ".join(text.split())
                            if text is raw:
                                pieces.append(gap + text)
                                gap = ""
                            else:
                                pieces.append((gap or (" " if raw[0] != text[0] else "")) + text)
                                gap = " " if raw[-1] != text[-1] else ""
                            piece_count += 1
                            shape = markup.text_bit
                    if len(element):
                        if depth > DEPTH.most:
                            raise DEPTH.error()
                        node.children = [_last_text(node, text, SAME_LINE)] if shape else []
                        node.shape = shape
                        parent, element, after = node, element[0], SAME_LINE
                        depth += 1
                        continue
                    node.children = ()
            if node is not None:  # it is complete
                is_kept = True
                if piece_count == node.start and media_count == node.media_start:
                    if _tells(element):
                        media.append(node)
                        media_count += 1
                    else:
                        shape, is_kept = 0, markup.is_cell
                node.shape = shape
                node.end = piece_count
                node.media_end = media_count
                if not depth:
                    node.parent = None
                    return node
                if markup.is_block:
                    gap = "\n"
                if is_kept:
                    shape |= markup.bit
                    if markup.is_cell:
                        shape |= _CELL_BITS[len(parent.children) & 63]
                    parent.shape = parent.shape | shape if parent.shape else shape
                    parent.children.append(node)
                    after = SAME_LINE
                else:
                    after = node.after
                    if markup.is_block and after < BLANK_LINE:
                        after = BLANK_LINE
            if raw := element.tail:
                if raw.isspace():
                    gap = gap or " "
                else:
                    text = raw.strip()
                    if "  " in text or not text.isprintable():
                        text = " ".join(text.split())
                    pieces.append((gap or (" " if raw[0] != text[0] else "")) + text)
                    piece_count += 1
                    gap = " " if raw[-1] != text[-1] else ""
                    parent.children.append(_last_text(parent, text, after))
                    parent.shape |= parent.markup.text_bit
                    after = SAME_LINE
            element = element.getnext()


def _last_text(parent: Node, text: str, after: int) -> Node:
    """The node of the latest piece."""
    node = Node()
    node.tag = TEXT
    node.markup = LONG_TEXT if len(text) > 4 else SHORT_TEXT if has_words(text) else PUNCTUATION
    node.children = ()
    node.shape = 0
    node.element = parent.element
    node.parent = parent
    node.tree = tree = parent.tree
    node.after = after
    node.end = end = len(tree.pieces)
    node.start = end - 1
    node.media_start = node.media_end = len(tree.media)
    return node


def _tells(element: HtmlElement) -> bool:
    """Whether an element without text carries a value in its attributes."""
    names = element.keys()
    return not _TELLING_ATTRIBUTES.isdisjoint(names) or (
        "style" in names and "url(" in element.get("style", "")
    )
