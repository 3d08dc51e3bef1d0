"""The part of a detail page that may be about its record, as lines of text."""

from __future__ import annotations

import re
from collections.abc import Container, Iterator
from dataclasses import dataclass

from lxml.html import HtmlElement

from harvest_core.page.boxes import BOX, HIDDEN
from harvest_core.page.markup import is_unseen
from harvest_core.page.roles import Role, main_holders, role_of
from harvest_core.page.text import Run, holders_of, joined, runs_of
from harvest_core.page.words import mentions, word_set

COLONS = (":", "：")

_CONTROLS = ("input", "select", "textarea")
PANELS = word_set("tab tabpanel accordion collapse")
_SIDEBARS = word_set("aside sidebar complementary")
_OF_OTHERS = word_set("comments commentlist reviews")
_FRAME_OF_THE_SITE = re.compile(
    r"(?i)(?:site|page|global|main|top)?[-_]*(?:header|footer|masthead)"
)


@dataclass(frozen=True)
class Line:
    text: str
    block: HtmlElement
    is_link: bool


def names_of(element: HtmlElement) -> list[str]:
    return [str(element.tag), *(element.get(name, "") for name in ("class", "id", "role"))]


def surroundings(root: HtmlElement) -> set[HtmlElement]:
    """The tops of what is not content: menus, footers, related items, controls, hidden text."""
    holders = main_holders(root)
    found, waiting = set(), [(root, False)]
    while waiting:
        parent, in_frame = waiting.pop()
        for element in parent:
            if not isinstance(element.tag, str) or element.tag == "button" or is_unseen(element):
                found.add(element)
            elif element in holders:  # of the site's header, only the heading may be the record's
                is_within = element.tag not in ("h1", "main") and (in_frame or is_frame(element))
                waiting.append((element, is_within))
            elif in_frame or _is_beside(element):
                found.add(element)
            else:
                waiting.append((element, False))
    return found


def is_frame(element: HtmlElement) -> bool:
    """Whether it is the site's header or footer, and not an article's or a card's."""
    names = " ".join(names_of(element)).split()
    is_named = "contentinfo" in names or any(map(_FRAME_OF_THE_SITE.fullmatch, names))
    is_inside = next(element.iterancestors("article", "main"), None) is not None
    return is_named and not is_inside and element.tag != "body"


def _is_beside(element: HtmlElement) -> bool:
    if element.tag == "label":
        return labels_a_control(element)
    role, names = role_of(element), names_of(element)
    if (role & Role.HIDDEN or _is_undrawn(element)) and not mentions(names, PANELS):
        return True
    if element.tag in ("dt", "dd", "th", "td", "tr"):  # their classes name the field
        return False
    if role & Role.FURNITURE:
        return True
    if role & Role.FRAME:
        return is_frame(element)
    if role & Role.ASIDE:  # a sidebar may be the record's box of facts
        return not (mentions(names, _SIDEBARS) and next(element.iter("dt", "th"), None) is not None)
    return len(element) > 1 and mentions(names, _OF_OTHERS)


def _is_undrawn(element: HtmlElement) -> bool:
    """Whether it is the top of what a browser hid, unless a click would unfold it."""
    parent = element.getparent()
    if element.get(BOX) != HIDDEN or parent is None or parent.get(BOX) == HIDDEN:
        return False
    return parent.tag != "details" and element.tag not in ("meta", "link", "br")


def is_aside(element: HtmlElement) -> bool:
    """Whether it stands in a sidebar, or outside the part that the page marks as its main one."""
    above = [element, *element.iterancestors()]
    if any(role_of(one) & Role.ASIDE for one in above):
        return True
    main = next(above[-1].iter("main"), None)
    return main is not None and main not in above


def labels_a_control(label: HtmlElement) -> bool:
    near = (element for element in (label, label.getnext()) if element is not None)
    return any(next(element.iter(*_CONTROLS), None) is not None for element in near)


def elements_of(root: HtmlElement, without: Container[HtmlElement]) -> Iterator[HtmlElement]:
    """In page order. `without` may grow meanwhile."""
    waiting = [root]
    while waiting:
        if (element := waiting.pop()) not in without:
            yield element
            if element not in without:
                waiting.extend(reversed(element))


def lines_of(top: HtmlElement, without: Container[HtmlElement]) -> list[Line]:
    """An element that is all label starts a line of its own."""
    lines: list[list[Run]] = []
    for run in runs_of(top, without):
        if not lines or lines[-1][0].line != run.line or is_label(run.element):
            lines.append([])
        lines[-1].append(run)
    return [
        Line(joined(runs), [*holders_of(runs[0])][-1], all(map(_is_link, runs))) for runs in lines
    ]


def _is_link(run: Run) -> bool:
    """Punctuation between links is part of them."""
    in_link = run.element.tag == "a" or next(run.element.iterancestors("a"), None) is not None
    return in_link or not any(map(str.isalnum, run.text))


def is_label(element: HtmlElement) -> bool:
    text = (element.text or "").strip()
    return (
        text[:1].isalpha()
        and not len(element)
        and (
            text.endswith(COLONS)
            or (element.tag != "a" and (element.tail or "").startswith(COLONS))
        )
    )
