"""Which form each control belongs to, and which select each option, as a browser decides it.

lxml's tree does not tell. A browser gives a form every control from `<form>` to `</form>`, whatever
other end tags come between, and also those after it that lie in elements left open. So the page's
tags are read again, by those rules of HTML's parser that bear on forms.
"""

from __future__ import annotations

import re
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from html import unescape
from typing import NamedTuple

from lxml.html import HtmlElement

from harvest_core.page.markup import HEADINGS
from harvest_core.page.words import word_set

CONTROLS = ("input", "select", "textarea", "button")
#: The elements that `read_places` needs.
PARTS = ("form", "fieldset", "optgroup", "option", *CONTROLS)

_TAG = re.compile(
    r"<!--(?:-?>|.*?(?:--!?>|\Z))|<[!?][^>]*"
    r"""|<(/?)([a-z][^\s/>]*)((?:[^>=]+|=\s*"[^"]*"|=\s*'[^']*'|=)*)(?:>|\Z)""",
    re.IGNORECASE | re.DOTALL | re.ASCII,
)
_ATTRIBUTE = re.compile(r"""([^\s/=]+)(?:\s*=\s*(?:"([^"]*)"|'([^']*)'|(\S*)))?""", re.ASCII)
_END_OF_TEXT = {
    name: re.compile(rf"</{name}[\s/>]|\Z", re.IGNORECASE)
    for name in word_set("script style textarea title iframe xmp noembed noframes")
}
_NEVER_OPEN = word_set(
    "area base br col colgroup embed hr img input link meta param source track wbr html head body"
)
_CELLS = word_set("td th caption")
_SECTIONS = word_set("tbody thead tfoot")
_FRAME = _SECTIONS | {"table", "tr"}
_ITEMS = word_set("li dd dt")
_IMPLIED_ENDS = _ITEMS | {"p", "option", "optgroup"}
_BLOCKS = HEADINGS.union(
    _ITEMS,
    word_set("address article aside blockquote center details dialog dir div dl fieldset figure"),
    word_set("figcaption footer form header hgroup main menu nav ol p pre search section ul"),
)
#: An end tag reaches no element outside one of these.
_WALLS = _CELLS | word_set("table template select object marquee applet")
_SPECIAL = _BLOCKS | _WALLS | _FRAME | {"button", "noscript"}
#: These go on past the end of the element around them, until their own end tag or their cell's.
_STYLES = word_set("a b big code em font i nobr s small strike strong tt u")
_MOST_ALIKE_STYLES = 3
_UNSTYLED = _BLOCKS.union(_FRAME, _CELLS, _END_OF_TEXT, word_set("hr template link meta base"))
_KINDS = {
    "#special": _SPECIAL,
    "#holder": _SPECIAL - {"address", "div", "p"},  # a new list item ends none outside these
    "#wall": _WALLS,
    "#cell": _CELLS,
    "#style": _STYLES,
}
_KEYS = {
    name: (name, *(kind for kind, names in _KINDS.items() if name in names))
    for name in _SPECIAL | _STYLES
}


class Place(NamedTuple):
    owner: HtmlElement | None
    is_disabled: bool
    order: tuple[int, int]
    """What stands in a table but in none of its cells is moved before the table."""
    text: str
    """An option's."""


@dataclass(eq=False, slots=True)
class _Node:
    name: str
    start: int
    parent: _Node | None = None
    element: HtmlElement | None = None
    owner: _Node | None = None
    """Without one, a control belongs to the nearest form around it."""
    depth: int = 0
    """Its place among the open elements, or 0 if it is closed."""
    is_disabled: bool = False
    has_legend: bool = False
    before: int = 0
    """The start of the table that it was moved out of."""
    texts: list[str] = field(default_factory=list)

    def outwards(self) -> Iterator[_Node]:
        node: _Node | None = self
        while node:
            yield node
            node = node.parent

    def place(self) -> Place:
        forms = (node for node in self.outwards() if node.name == "form")
        owner = self.owner or (next(forms, None) if self.name in CONTROLS else None)
        order = self.before or self.start, self.start
        return Place(owner.element if owner else None, self.is_disabled, order, "".join(self.texts))


def read_places(html: str, parts: Iterable[HtmlElement]) -> dict[HtmlElement, Place]:
    """`parts` are in the page's order. Those that a browser would not build get no place."""
    unmet: defaultdict[tuple[object, str], deque[HtmlElement]] = defaultdict(deque)
    left = 0
    for part in parts:
        unmet[part.tag, _plain(part.get("name", ""))].append(part)
        left += 1
    parser, position = _Parser(), 0
    while (left or not parser.is_settled) and (tag := _TAG.search(html, position)):
        if tag.start() > position:
            parser.text(html[position : tag.start()])
        position, name, element = tag.end(), (tag[2] or "").lower(), None
        if tag[1]:
            parser.end(name)
        elif name:
            if name in PARTS and (alike := unmet[name, _name_in(tag[3])]):
                element, left = alike.popleft(), left - 1
            parser.start(name, position, element)
            if name in _END_OF_TEXT and not tag[3].endswith("/"):
                end = _END_OF_TEXT[name].search(html, position)
                position = end.start() if end else position
    return {element: node.place() for element, node in parser.built.items()}


def _name_in(attributes: str) -> str:
    named = (found for found in _ATTRIBUTE.findall(attributes) if found[0].lower() == "name")
    return _plain(unescape("".join(next(named, ())[1:])))


def _plain(name: str) -> str:
    """Its start, as far as it reads alike in the source and in the tree."""
    return re.split(r"[^ -%'-~]", name, maxsplit=1)[0]


class _Parser:
    def __init__(self) -> None:
        self.built: dict[HtmlElement, _Node] = {}
        self._form: _Node | None = None
        self._stack = [_Node("", 0)]
        # By name and by kind, so that no step searches the stack.
        self._depths: defaultdict[str, list[int]] = defaultdict(list)
        #: The styles that have had no end tag: the page's, and those of each open cell.
        self._styles: list[list[_Node]] = [[]]
        #: The controls that `_form` was given, each with the nearest element around both.
        self._tied: list[tuple[_Node, _Node]] = []

    @property
    def is_settled(self) -> bool:
        """Whether no later tag can change what has been built."""
        return not self._innermost("select", "#style")

    def text(self, text: str) -> None:
        if option := self._innermost("option"):
            self._stack[option].texts.append(unescape(text))
        elif self._styles[-1] and not (self._stack[-1].name in _FRAME and text.isspace()):
            self._reopen_styles()

    def start(self, name: str, position: int, element: HtmlElement | None) -> None:
        if (self._depths["template"] and name != "template") or not self._make_way(name):
            return
        is_hidden = name == "input" and element is not None and _is_hidden(element)
        may_stay = self._is_between_cells() and is_hidden
        if name not in _UNSTYLED and not may_stay:
            self._reopen_styles()
        parent = self._stack[-1]
        node = _Node(name, position, parent, element, is_disabled=parent.is_disabled)
        if name == "legend" and parent.name == "fieldset" and not parent.has_legend:
            parent.has_legend, node.is_disabled = True, self._stack[-2].is_disabled
        if element is not None:
            self._build(node, element, is_moved=not (may_stay and parent.name in _FRAME))
        if name == "form":
            self._form = node
            if self._is_between_cells():
                return
        if name in _STYLES:
            alike = [style for style in self._styles[-1] if style.name == name]
            if len(alike) == _MOST_ALIKE_STYLES:
                self._styles[-1].remove(alike[0])
            self._styles[-1].append(node)
        if name not in _NEVER_OPEN and name not in _END_OF_TEXT:
            self._open(node)

    def end(self, name: str) -> None:
        if name == "template" or self._depths["template"]:
            self._close(self._innermost("template") if name == "template" else 0)
        elif name == "form":
            self._end_form()
        elif name in _FRAME or name in _CELLS:
            self._close(self._reached([name], "table"))
        elif name in _SPECIAL:
            walls = {"li": ("ul", "ol"), "p": ("button",)}.get(name, ())
            self._close(self._reached(HEADINGS if name in HEADINGS else [name], "#wall", *walls))
        elif alike := [style for style in self._styles[-1] if style.name == name]:
            self._end_style(alike[-1])
        else:
            self._close(self._reached([name], "#special"))

    def _make_way(self, name: str) -> bool:
        """Close what this start tag ends, and say whether it makes an element."""
        if name == "form" and self._form:
            return False
        if name in _CELLS or (name in _FRAME and name != "table"):
            holders = {"td": _FRAME, "th": _FRAME, "tr": _FRAME - {"tr"}}.get(name, ["table"])
            if holder := self._innermost(*holders):
                self._close(holder + 1)
            return bool(holder)
        if name in ("input", "select") and (select := self._reached(["select"], "#wall")):
            self._close(select)
            return name == "input"
        if name in ("a", "button") or (name == "table" and self._is_between_cells()):
            self.end(name)
        elif name in ("option", "optgroup"):
            self.end("option")
            self.end(name)
        elif name in _ITEMS:
            self._close(self._reached(["li"] if name == "li" else ["dd", "dt"], "#holder"))
        if name in ("hr", "table") or (
            name in _BLOCKS and not (name == "form" and self._is_between_cells())
        ):
            self.end("p")
        if name in HEADINGS and self._stack[-1].name in HEADINGS:
            self.end(name)
        return True

    def _build(self, node: _Node, element: HtmlElement, is_moved: bool) -> None:
        self.built[element] = node
        if node.name in ("option", "optgroup"):
            node.owner = self._stack[self._innermost("select")]
            node.is_disabled &= self._stack[-1].name == "optgroup"
        elif node.name in CONTROLS and self._form:
            node.owner = self._form
            self._tied.append((node, next(filter(self._is_open, self._form.outwards()))))
        node.is_disabled |= node.name != "form" and "disabled" in element.attrib
        if is_moved and self._is_between_cells():
            node.before = self._stack[self._innermost("table")].start

    def _end_form(self) -> None:
        """What is open inside the form stays open, and so stays in it."""
        form, self._form = self._form, None
        if form and form.depth > self._innermost("#wall"):
            while self._stack[-1].name in _IMPLIED_ENDS:
                self._close(len(self._stack) - 1)
            for node in self._close(form.depth)[1:]:
                self._open(node)
            self._close(self._reached(["form"], "#special"))  # Chromium ends one around it too

    def _end_style(self, style: _Node) -> None:
        """Blocks left open inside it are moved out, which unties their controls from a form."""
        if 0 < style.depth < self._innermost("#wall"):
            return
        self._styles[-1].remove(style)
        if 0 < style.depth < (last := self._innermost("#special")):
            inner = self._stack[style.depth : last + 1]
            first = next(node for node in inner if node.name in _SPECIAL)
            while self._tied and self._tied[-1][0].start >= first.start:
                control, holder = self._tied.pop()
                if holder.name == "form" or holder.start < first.start or 0 < holder.depth <= last:
                    control.owner = None
            self._close(style.depth)
            for node in inner:
                if node.name in _SPECIAL or node in self._styles[-1]:
                    node.parent = self._stack[-1]
                    self._open(node)
        else:
            self._close(style.depth)

    def _reopen_styles(self) -> None:
        styles = self._styles[-1]
        for number, style in enumerate(styles):
            if not style.depth:
                parent = self._stack[-1]
                styles[number] = _Node(
                    style.name, parent.start, parent, is_disabled=parent.is_disabled
                )
                self._open(styles[number])

    def _is_open(self, node: _Node) -> bool:
        return self._stack[node.depth] is node

    def _is_between_cells(self) -> bool:
        return self._innermost("table") > self._innermost("#cell")

    def _innermost(self, *keys: str) -> int:
        """The depth of the innermost open element of these names or kinds, or 0."""
        return max([depths[-1] for key in keys if (depths := self._depths[key])], default=0)

    def _reached(self, names: Iterable[str], *walls: str) -> int:
        depth = self._innermost(*names)
        return depth if depth and depth >= self._innermost(*walls) else 0

    def _open(self, node: _Node) -> None:
        node.depth = len(self._stack)
        self._stack.append(node)
        for key in _KEYS.get(node.name, (node.name,)):
            self._depths[key].append(node.depth)
        if node.name in _CELLS:
            self._styles.append([])

    def _close(self, depth: int) -> list[_Node]:
        """All from this depth inwards, unless it is 0."""
        closed = self._stack[depth:] if depth else []
        for node in closed:
            node.depth = 0
            self._stack.pop()
            for key in _KEYS.get(node.name, (node.name,)):
                self._depths[key].pop()
            if node.name in _CELLS:
                self._styles.pop()
        return closed


def _is_hidden(element: HtmlElement) -> bool:
    return element.get("type", "").lower() == "hidden"
