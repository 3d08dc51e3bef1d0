"""What a page shows of the rest of its list, apart from the link that `next_link` finds."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from enum import Enum, auto
from typing import NamedTuple

from lxml.etree import iterwalk
from lxml.html import HtmlElement

from harvest_core.page.document import Document
from harvest_core.page.markup import is_unseen
from harvest_core.page.obstacles import Apart
from harvest_core.page.roles import Role, is_site_frame
from harvest_core.page.vocabulary import ANY
from harvest_core.page.words import to_words
from harvest_core.pager.links.addresses import (
    Address,
    Step,
    is_position,
    read_address,
    step_between,
)
from harvest_core.pager.links.cues import (
    LONGEST_WORDING,
    Cue,
    cue_of_name,
    cue_of_text,
    numbers_of,
    says_more,
)
from harvest_core.pager.links.surroundings import (
    MAX_GAP,
    Setting,
    is_disabled,
    is_marked_current,
    number_before,
    setting_of,
    text_of,
)

_ONWARD = (Cue.NEXT_PAGE, Cue.OLDER, Cue.NEXT, Cue.ARROW, Cue.DOUBLE_ARROW, Cue.CLASS)
_LOADS_BY_NAME = re.compile(r"\b(?:load|show|view) ?more\b|\binfinite (?!scroll (?:last|status))")
_LOADS_BY_DATA = re.compile(
    r"^(?:data-(?:next|cursor)|hx-trigger=.*revealed|(?:data|hx|src).*[?&/](?:page|offset)[=/]\d)"
)
_HANDLER = re.compile(r"on[a-z]+|data-(?!aos|test).*|(?:hx|ng|v)-.*|wire:.*|@.*")
_OFF = frozenset({"d-none", "cursor-not-allowed", "pointer-events-none"})
_COUNTED = re.compile(r"(\d[\d,.]*) [^\d]+|[^\d]+? \(?(\d[\d,.]*)\)?")


class Kind(Enum):
    CONTROL = auto()  # a script or a form gets more
    NEXT = auto()  # says "next" and has no address: a script's, or a pager's way to show its end
    LINK = auto()  # to a later page
    BACK = auto()  # says "next", and leads to an earlier page


class Sign(NamedTuple):
    kind: Kind
    label: str


class View(NamedTuple):
    """A tab such as "168 Open"."""

    label: str
    size: int
    url: str


def last_page_linked(document: Document, records: Collection[HtmlElement]) -> int:
    """The highest number in the page's pager, or 0."""
    here, apart, numbers = read_address(document.url), Apart(set(records), 0), [0]
    for link in document.root.xpath("//a[@href][number(.) > 0]"):
        if _step(link, document, here) in (Step.NEXT, Step.JUMP, Step.BACK):
            there = read_address(document.absolute(link.get("href", "")) or "")
            number = (numbers_of(text_of(link)) or [0])[0]
            # A year may be a filter's link, which leads back to the first page.
            is_a_page = number == 1 or there.offset or there.page in (number, number - 1)
            numbers.append(number if is_a_page and apart.leaves(link, ".") else 0)
    return max(numbers)


def views_of(document: Document, records: Collection[HtmlElement]) -> list[View]:
    """The tab that is on and those beside it, if they part one list and the address chose none."""
    here, apart = read_address(document.url), Apart(set(records), Role.HIDDEN)

    def view(link: HtmlElement) -> View | None:
        found = _COUNTED.fullmatch(label := text_of(link))
        url = document.absolute(link.get("href", ""))
        if found and url and _step(link, document, here) in (Step.KIN, Step.SAME):
            return View(label, int(re.sub(r"\D", "", found[1] or found[2])), url)
        return None

    for link in () if here.query else document.root.iter("a"):
        if (own := view(link)) and is_marked_current(link) and apart.leaves(link, "."):
            row = link.xpath("../a | parent::li/../li/a")
            others = [tab for other in row if other is not link and (tab := view(other))]
            is_all = ANY.search(to_words(own.label)) or sum(v.size for v in others) == own.size
            if not is_all and any(tab.size for tab in others):
                return [own, *(tab for tab in others if tab.size)]
    return []


def signs_of_more(
    document: Document, records: Collection[HtmlElement], number: int
) -> Iterator[Sign]:
    """On the page with this number, which has no link to a next one."""
    here = read_address(document.url)
    for element, is_near in around_records(document.root, records):
        setting = setting_of(element) if is_near or len(element) < 4 else None
        in_pager = setting is Setting.PAGER
        if setting is Setting.WIDGET or not (is_near or in_pager or element.tag in ("a", "button")):
            continue
        if len(label := label_of(element)) > LONGEST_WORDING or is_off(element):
            continue
        if element.tag == "a" and (step := _step(element, document, here)):
            kind = _kind_of_link(element, label, step, number) if is_near or in_pager else None
        else:
            kind = _kind_of_control(element, label, number, is_near=is_near, in_pager=in_pager)
        if kind:
            yield Sign(kind, label)


def around_records(
    root: HtmlElement, records: Collection[HtmlElement]
) -> Iterator[tuple[HtmlElement, bool]]:
    """Each element that is shown, and whether it closely follows a record."""
    gap, starts = MAX_GAP + 1, set(records)
    apart = Apart(starts, Role.ASIDE | Role.HIDDEN)
    walk = iterwalk(root, events=("start", "end"))
    for event, element in walk:
        if event == "end":
            gap = (0 if element in starts else gap) + len((element.tail or "").strip())
        elif element in apart or (is_unseen(element) and element.tag not in ("input", "select")):
            walk.skip_subtree()
        else:
            gap += MAX_GAP * is_site_frame(element)
            yield element, gap <= MAX_GAP
            gap += len((element.text or "").strip())


def _step(link: HtmlElement, document: Document, here: Address) -> Step | None:
    """None if it has no address."""
    href = link.get("href", "").strip()
    with suppress(ValueError):
        if not href.startswith("#") and (url := document.absolute(href)):
            return step_between(here, read_address(url))
    return None


def _kind_of_link(link: HtmlElement, label: str, step: Step, number: int) -> Kind | None:
    cue, numbers = cue_of_text(label), numbers_of(label)
    if step is Step.BACK:  # the last page may have a "next" with no number, or with "None"
        has_no_number = re.search(r"=\D*$", link.get("href", ""))
        return Kind.BACK if cue in (Cue.NEXT, Cue.NEXT_PAGE) and not has_no_number else None
    if step is Step.OTHER and cue in (Cue.NEXT, Cue.NEXT_PAGE):  # is /2019/2 a month, or page 2?
        return Kind.LINK if re.search(rf"\d[/-]{number + 1}/?$", link.get("href", "")) else None
    is_later = numbers[0] > number if numbers else cue is not Cue.ELSEWHERE
    return Kind.LINK if step in (Step.NEXT, Step.JUMP) and is_later else None


def _kind_of_control(
    element: HtmlElement, label: str, number: int, *, is_near: bool, in_pager: bool
) -> Kind | None:
    words, classes = to_words(label), " ".join(element.xpath("@class | */@class"))
    is_button = element.tag == "button" or element.get("type") in ("submit", "button", "image")
    is_button |= element.get("role") == "button" or any(map(_HANDLER.fullmatch, element.attrib))
    is_control = is_button or (element.tag == "a" and "href" in element.attrib)
    if is_near and (_loads_more(element) or ("load more" in words and not len(element))):
        return Kind.CONTROL
    asks_for_next = element.get("value") == str(number + 1) and element.tag in ("input", "button")
    if is_near and asks_for_next and is_position(element.get("name", ""), "page"):
        return Kind.CONTROL
    cue = cue_of_text(label) or (None if words else cue_of_name(classes))
    if cue is Cue.NEXT_PAGE and is_control:
        return Kind.NEXT
    if not (is_near or in_pager):
        return None
    before = number_before(element)
    if (is_control or (in_pager and element.tag in ("a", "li"))) and numbers_of(label):
        is_next = (before, numbers_of(label)) == (number, (number + 1, number + 1))
        return Kind.CONTROL if is_next else None
    if element.tag == "select":
        options = [text_of(option) for option in element.iter("option")]
        return Kind.CONTROL if options[:2] == ["1", "2"] and len(options) > number else None
    if is_control and is_near and says_more(words):
        return Kind.CONTROL
    asks_something = element.xpath("ancestor::form//input[@type='email' or @type='password']")
    is_only_page = before == 1 and not is_button
    return (
        Kind.NEXT
        if is_control and cue in _ONWARD and not (asks_something or is_only_page)
        else None
    )


def label_of(element: HtmlElement) -> str:
    named = element.xpath("@value | @aria-label | @title | @alt | */@alt")
    text = text_of(element) if len(element) < 4 and element.tag != "select" else ""
    return text or next(iter(named), "")


def is_off(element: HtmlElement) -> bool:
    return is_disabled(element) or not _OFF.isdisjoint(element.get("class", "").split())


def _loads_more(element: HtmlElement) -> bool:
    """By its markup, whatever it says. A wrapper may stay when its button has gone."""
    names = to_words(f"{element.get('class', '')} {element.get('id', '')}")
    if _LOADS_BY_NAME.search(names) and not element.xpath(".//a | .//button"):
        return "infinite" in names or element.tag in ("a", "button") or bool(text_of(element))
    return any(
        value.strip() not in ("", "false", "null") and _LOADS_BY_DATA.search(f"{name}={value}")
        for name, value in element.items()
    )
