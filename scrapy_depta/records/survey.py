"""What the search for lists needs to know of the page as a whole."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from itertools import accumulate

from lxml.etree import XPath
from lxml.html import HtmlElement

from harvest_core.page.boxes import box_of
from harvest_core.page.roles import SIDELINES, holds_main, role_of
from harvest_core.page.tree import Node

_PROSE_PIECE = 80
_ONE_THING = ("product", "article", "book", "recipe", "video.movie", "og:product", "product.item")
_FIRST_H1 = XPath("descendant::h1[1]", regexp=False)  # unlike `iter`, it looks no further


class Survey:
    def __init__(self, root: Node, ignored: Iterable[Node] = ()) -> None:
        self.root = root
        lengths = list(map(len, root.tree.pieces))
        for node in ignored:
            lengths[node.start : node.end] = [0] * (node.end - node.start)
        # For each piece of text, the characters before it: all, and those of running text.
        self.offsets = [0, *accumulate(lengths)]
        self.prose = [0, *accumulate([n if n > _PROSE_PIECE else 0 for n in lengths])]
        self.window = box_of(root.element)  # None unless the page was rendered
        self._roles: dict[Node, int] = {}
        title = next((node_of(h1, root) for h1 in _FIRST_H1(root.element)), None)
        self.title = title.end if title else 0  # the piece of text after the page's title

    @cached_property
    def is_about_one_thing(self) -> bool:
        types = [e for e in self.root.element.iter("meta") if e.get(b"property") == "og:type"]
        return bool(types) and types[-1].get("content", "").lower() in _ONE_THING

    def length(self, nodes: Iterable[Node]) -> int:
        """Of their texts together."""
        offsets, total = self.offsets, 0
        for node in nodes:
            total += offsets[node.end] - offsets[node.start]
        return total

    def roles(self, node: Node | None) -> int:
        """The roles of a node and of all that holds it."""
        if node is None:
            return 0
        if (roles := self._roles.get(node)) is None:
            roles = role_of(node.element) | self.roles(node.parent)
            # Unclosed or loosely named wrappers put the main content inside furniture.
            if roles & SIDELINES and node.tag not in ("nav", "header") and holds_main(node.element):
                roles &= ~SIDELINES
            self._roles[node] = roles
        return roles


def node_of(element: HtmlElement, root: Node) -> Node | None:
    """The node of an element below `root`, unless it is empty or was left out."""
    node = root
    for step in [*reversed(list(element.iterancestors())), element][1:]:
        for child in node.children:
            if child.element is step:
                node = child
                break
        else:
            return None
    return node
