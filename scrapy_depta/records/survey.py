"""What the search for lists needs to know of the page as a whole."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import accumulate

from lxml.html import HtmlElement

from harvest_core.page.boxes import box_of
from harvest_core.page.roles import SIDELINES, main_holders, role_of
from harvest_core.page.tree import Node

_PROSE_PIECE = 80
_ONE_THING = ("product", "article", "book", "recipe", "video.movie", "og:product", "product.item")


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
        self.is_about_one_thing = False
        self._roles: dict[Node | None, int] = {None: 0}
        self._main = main_holders(root.element)
        for meta in root.element.iter("meta"):
            if meta.get("property") == "og:type":
                self.is_about_one_thing = meta.get("content", "").lower() in _ONE_THING
        h1 = next(root.element.iter("h1"), None)
        title = None if h1 is None else node_of(h1, root)
        self.title = title.end if title else 0  # the piece of text after the page's title

    def roles(self, node: Node | None) -> int:
        """The roles of a node and of all that holds it."""
        if node is not None and node not in self._roles:
            roles = role_of(node.element) | self.roles(node.parent)
            # Unclosed or loosely named wrappers put the main content inside furniture.
            is_main = node.element in self._main and node.tag not in ("nav", "header")
            self._roles[node] = roles & ~SIDELINES if is_main else roles
        return self._roles[node]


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
