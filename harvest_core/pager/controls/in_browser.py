"""What a browser may press to get more of a list. Only new records show that it was right."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection
from enum import IntEnum
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from lxml.html import HtmlElement

from harvest_core.forms.harm import NEVER_SUBMIT
from harvest_core.page.document import Document
from harvest_core.page.vocabulary import any_of
from harvest_core.page.words import to_words
from harvest_core.pager.links.cues import (
    LONGEST_WORDING,
    Cue,
    cue_of_name,
    cue_of_text,
    numbers_of,
    says_more,
)
from harvest_core.pager.links.remains import around_records, is_off, label_of
from harvest_core.pager.links.surroundings import Setting, number_before, setting_of
from harvest_core.pager.submission import Submission

_MOST_CONTROLS = 3
_REPEATED = 3  # a label that stands this often belongs to each of something
_ONWARD = (Cue.NEXT, Cue.OLDER, Cue.ARROW, Cue.CLASS)
_ACTS = any_of(words="add like follow share accept confirm submit order clear reset export print")
_OF_PAGING = any_of(stems="pag offset cursor skip", words="p start after from next more")
_NAMED_MORE = re.compile(r"\b(?:load|show|view) ?more\b")
_NAMES = "@class | @id | @data-testid | */@class | */@data-testid | */@data-icon"
_ASKS = "ancestor::form//*[self::textarea or @type='email' or @type='password']"


class Ground(IntEnum):
    """Why an element may be the list's pager, the surest first."""

    PAGER = 1
    WORDS = 2
    PLACE = 3


class Control(NamedTuple):
    ground: Ground
    element: HtmlElement

    def may_send(self, sent: Submission, known: Collection[str]) -> bool:
        """Whether a press may have this effect. `known` are endpoints that gave the list."""
        if self.ground is Ground.PAGER or endpoint_of(sent) in known:
            return True
        if NEVER_SUBMIT.search(to_words(urlsplit(sent.url).path)):
            return False
        return asks_for_a_page(sent) or (self.ground is Ground.WORDS and sent.method == "GET")


def endpoint_of(sent: Submission) -> str:
    """The same for the requests of a list's pages."""
    host, path = urlsplit(sent.url)[1:3]
    return f"{sent.method} {host}{re.sub('[0-9]+', '0', path)}"


def asks_for_a_page(sent: Submission) -> bool:
    text = " ".join([*urlsplit(sent.url)[2:4], sent.body.decode(errors="replace")])
    return bool(_OF_PAGING.search(to_words(unquote(text))))


def controls_of(document: Document, records: Collection[HtmlElement], number: int) -> list[Control]:
    """On the page with this number, best first."""
    found: dict[HtmlElement, Control] = {}
    labels: Counter[str] = Counter()
    is_first = True
    for element, is_near in around_records(document.root, records):
        is_button = _is_button(element)
        if not (is_button or (len(element) < 2 and (element.text or "").strip())):
            continue
        if len(label := label_of(element)) > LONGEST_WORDING:
            continue
        if not is_button and element.xpath("ancestor::a | ancestor::button"):
            continue
        labels[label] += 1
        ground = _ground_of(element, label, number, is_near=is_near)
        if is_near and is_button:
            is_unread = not (ground or cue_of_text(label) or numbers_of(label))
            ground = Ground.PLACE if is_first and is_unread and label else ground
            is_first = False
        if ground and _is_harmless(element, label, document):
            found[element] = Control(ground, element)
    own = [c for c in found.values() if labels[label_of(c.element)] < _REPEATED or not _says(c)]
    return sorted(own, key=lambda control: control.ground)[:_MOST_CONTROLS]


def _says(control: Control) -> bool:
    return bool(to_words(label_of(control.element))) and not numbers_of(label_of(control.element))


def _is_button(element: HtmlElement) -> bool:
    is_input = element.tag == "input" and element.get("type") in ("submit", "button", "image")
    is_made_one = element.get("role") == "button" or "onclick" in element.attrib
    return element.tag in ("a", "button") or is_input or is_made_one


def _ground_of(element: HtmlElement, label: str, number: int, *, is_near: bool) -> Ground | None:
    if (setting := setting_of(element)) is Setting.WIDGET:
        return None
    names, in_pager = " ".join(element.xpath(_NAMES)), setting is Setting.PAGER
    texts = label, element.get("aria-label", ""), element.get("title", "")
    cues = {cue_of_text(text) for text in texts if text}
    if Cue.ELSEWHERE in cues:
        return None
    if not to_words(label) or in_pager:
        cues.add(cue_of_name(names))
    if Cue.NEXT_PAGE in cues or (is_near and Cue.MORE in cues):
        return Ground.PAGER
    is_next_number = numbers_of(label) == (number + 1, number + 1)
    if is_next_number and (is_near or in_pager):
        return Ground.WORDS if number_before(element) == number else None
    if not cues.isdisjoint(_ONWARD):
        return Ground.PAGER if in_pager else Ground.WORDS if is_near else None
    is_more = says_more(to_words(label)) or _NAMED_MORE.search(to_words(names))
    return Ground.WORDS if is_near and is_more and _is_button(element) else None


def _is_harmless(element: HtmlElement, label: str, document: Document) -> bool:
    """A link to another page is Scrapy's to follow, or nobody's."""
    href = element.get("href", "").strip()
    leads_away = not href.startswith("#") and document.absolute(href) not in (None, document.url)
    words = to_words(label)
    acts = not cue_of_text(label) and (NEVER_SUBMIT.search(words) or _ACTS.search(words))
    return not (leads_away or acts or is_off(element) or element.xpath(_ASKS))
