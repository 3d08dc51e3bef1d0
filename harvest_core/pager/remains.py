"""Signs that a list goes on, on a page where `next_page` finds no link to follow."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from enum import Enum
from typing import NamedTuple

from lxml.etree import iterwalk
from lxml.html import HtmlElement

from harvest_core.page.document import Document
from harvest_core.page.markup import is_unseen
from harvest_core.page.obstacles import Apart
from harvest_core.page.roles import Role
from harvest_core.page.words import to_words
from harvest_core.pager.addresses import Address, Step, read_address, step_between
from harvest_core.pager.cues import LONGEST_WORDING, Cue, cue_of_name, cue_of_text, numbers_of
from harvest_core.pager.surroundings import (
    Setting,
    is_disabled,
    is_marked_current,
    number_before,
    setting_of,
    text_of,
)

#: In characters of text: a control that is further from the last record serves something else.
MAX_GAP = 120
_ONWARD = (Cue.NEXT_PAGE, Cue.OLDER, Cue.NEXT, Cue.ARROW, Cue.DOUBLE_ARROW, Cue.CLASS)
_LOADS_BY_NAME = re.compile(r"\b(?:load|show|view) ?more\b|\binfinite|\bnext ?page\b")
_LOADS_BY_DATA = re.compile(
    r"^(?:data|hx|on\w+|wire|ng|v on)\b.*\b(?:next|cursor|offset|load ?more|revealed|page \d)"
)
_HANDLER = re.compile(r"on[a-z]+|data-.*|hx-.*|ng-.*|wire:.*|@.*")


class Kind(Enum):
    CONTROL = "control"  # a script or a form does the paging
    BARE_LINK = "bare link"  # leads nowhere: a script's, or a pager's way to show its end
    LINK = "link"  # to a later page
    BACK = "back"  # says "next", and leads to an earlier page


class Sign(NamedTuple):
    kind: Kind
    label: str


def sign_of_more(document: Document, records: Collection[HtmlElement]) -> Sign | None:
    here = read_address(document.url)
    for element, is_near in _outside(document.root, records):
        if element.attrib or element.tag == "button":
            kind = _kind(element, is_near, document, here)
            if kind and not is_disabled(element) and setting_of(element) is not Setting.WIDGET:
                return Sign(kind, _label(element)[:LONGEST_WORDING])
    return None


def _outside(
    root: HtmlElement, records: Collection[HtmlElement]
) -> Iterator[tuple[HtmlElement, bool]]:
    """Each element that is shown, and whether it closely follows a record."""
    gap, starts = MAX_GAP + 1, set(records)
    apart = Apart(starts, Role.ASIDE | Role.HIDDEN)
    walk = iterwalk(root, events=("start", "end"))
    for event, element in walk:
        if event == "end":
            gap = 0 if element in starts else gap
            gap += len((element.tail or "").strip())
        elif element in apart or (is_unseen(element) and element.tag != "input"):
            walk.skip_subtree()
        else:
            gap += MAX_GAP * (element.tag == "footer" and bool(element.xpath("parent::body")))
            yield element, gap <= MAX_GAP
            gap += len((element.text or "").strip())


def _kind(element: HtmlElement, is_near: bool, document: Document, here: Address) -> Kind | None:
    href = element.get("href", "").strip()
    is_button = element.tag == "button" or element.get("type") in ("submit", "button", "image")
    is_control = is_button or (element.tag == "a" and href) or element.get("role") == "button"
    loads = is_near and _loads_more(element)
    if not (is_control or loads or element.get("onclick")):
        return None
    label = _label(element)
    if len(label) > LONGEST_WORDING:
        return None
    in_pager = setting_of(element) is Setting.PAGER
    cue = cue_of_text(label) or (None if to_words(label) else cue_of_name(element.get("class", "")))
    is_onward = cue is Cue.NEXT_PAGE or (cue in _ONWARD and (is_near or in_pager))
    if not href.startswith("#") and (url := document.absolute(href)):
        with suppress(ValueError):
            step = step_between(here, read_address(url))
            if step is Step.BACK and is_onward and cue is not Cue.DOUBLE_ARROW:
                return Kind.BACK
            is_paging = is_near or in_pager or numbers_of(label)
            if loads or (step in (Step.NEXT, Step.JUMP) and is_paging and _is_later(element, here)):
                return Kind.LINK
        return None
    is_number = (is_near or in_pager) and _follows_current(element, label)
    if not (is_onward or is_number or loads or (cue is Cue.MORE and is_near)):
        return None
    has_handler = any(map(_HANDLER.fullmatch, element.attrib)) or "(" in href.replace("void(", "")
    if is_button or loads or has_handler:
        return Kind.CONTROL
    is_only_page = is_onward and (number_before(element) or [0])[0] == 1
    return None if is_only_page else Kind.BARE_LINK


def _label(element: HtmlElement) -> str:
    names = ("value", "aria-label", "title", "alt")
    return text_of(element) or next(filter(None, map(element.get, names)), "")


def _loads_more(element: HtmlElement) -> bool:
    """By its markup, whatever it says."""
    names = to_words(f"{element.get('class', '')} {element.get('id', '')}")
    if _LOADS_BY_NAME.search(names):
        # A wrapper may stay when its button has gone.
        is_wrapper = element.tag not in ("a", "button") and (len(element) or not text_of(element))
        return "infinite" in names or not is_wrapper
    if element.tag == "a" and not element.get("href", "#").startswith("#"):
        return False
    return any(
        value.strip() not in ("", "false", "null")
        and _LOADS_BY_DATA.search(to_words(f"{name} {value[:200]}"))
        for name, value in element.items()
    )


def _is_later(link: HtmlElement, here: Address) -> bool:
    """An address with no page number says nothing of how far the list has come."""
    if cue_of_text(_label(link)) is Cue.ELSEWHERE or is_marked_current(link):
        return False
    return bool(here.page or here.offset) or _label(link) != "1"


def _follows_current(element: HtmlElement, label: str) -> bool:
    numbers, before = numbers_of(label), number_before(element)
    if not numbers or not before or before[0] != numbers[0] - 1:
        return False
    previous = element.getprevious()
    if previous is None and (parent := element.getparent()) is not None:
        previous = parent.getprevious()
    controls = [] if previous is None else list(previous.iter("a", "button"))
    return not controls or is_marked_current(controls[-1]) or is_disabled(controls[-1])
