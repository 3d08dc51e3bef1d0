"""What the controls of a page, other than its plain links, say about where they lead."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

from lxml.etree import XPath
from lxml.html import HtmlElement

from harvest_core.page.roles import is_hidden
from harvest_core.page.words import to_words
from harvest_core.pager.controls.handlers import handler_of
from harvest_core.pager.controls.htmx import fires_by_itself, htmx
from harvest_core.pager.controls.presses import (
    address_in,
    address_of,
    candidates,
    is_fetched,
    is_submit,
    position_in,
)
from harvest_core.pager.links.addresses import Address
from harvest_core.pager.links.choice import cues_of
from harvest_core.pager.links.cues import LONGEST_WORDING, Cue, numbers_of, says_more
from harvest_core.pager.links.surroundings import (
    Setting,
    is_beside_list,
    is_disabled,
    is_marked_current,
    number_before,
    setting_of,
    text_of,
    wrappers,
)

_MOST_ALIKE = 2  # a pager above the list and one below it
_MOST_LETTERS_AMONG_NUMBERS = 32
_GRID_PAGE = re.compile(r"Page\$(\w{1,6})")
_ELLIPSIS = ("...", "…")
PAGED = re.compile(r"(?i)(?:page|offset|start|skip|cursor|after|\bp)\w{0,20}\W{1,3}\w")
_MORE_IN_ADDRESS = re.compile(r"(?i)(?:\b|_|load)(?:more|next)(?:\b|_)")
_LOADS = re.compile(r"(?i)load[ _-]?more|infinite")
_FIRST = re.compile(r"(?i)page=[01]\b|(?:offset|start)=0\b")
_IS_ALONE_IN_ITS_FORM = XPath(
    "count(ancestor::form//*[self::button or self::select or self::textarea"
    " or self::input[not(@type = 'hidden')]]) = 1"
)
#: A row of numbers is its own evidence, and a double arrow may as well lead to its end.
_WHEREVER = (Cue.NUMBER, Cue.DOUBLE_ARROW)


def cued_controls(root: HtmlElement, here: Address) -> Iterator[tuple[HtmlElement, set[Cue]]]:
    """The controls that give a reason to look at them, less those that every record has."""
    labels = {element: _label(element) for element in candidates(root) if _may_act(element)}
    offered = defaultdict(set)
    for element, label in labels.items():
        if (numbers := numbers_of(label)) and not is_marked_current(element):
            offered[_family(element)].add(numbers[1])
    alike = defaultdict(list)
    for element, label in labels.items():
        cues = _cues(element, label, offered)
        is_other_page = Cue.NUMBER in cues and (numbers_of(label) or [0])[0] != (here.page or 1) + 1
        if cues and not is_other_page:
            alike[label, element.get("class"), frozenset(cues)].append(element)
    for (_, _, its), elements in alike.items():
        if len({tuple(element.items()) for element in elements}) <= _MOST_ALIKE:
            for element in elements[-_MOST_ALIKE:]:
                cues = set(its)
                is_beside = cues.isdisjoint(_WHEREVER) and is_beside_list(element)
                yield element, cues | {Cue.BESIDE_LIST} if is_beside else cues


def _may_act(element: HtmlElement) -> bool:
    if element.tag == "a":
        is_live = is_fetched(element) or loads_more(element, text_of(element))
    elif element.tag == "input":
        is_live = element.get("type", "").lower() in ("submit", "image", "button")
    else:
        is_live = element.tag in ("button", "option")
    if not (is_live or handler_of(element) or address_of(element) or position_in(element)):
        return False
    if handler_of(element) == "return false" and not (address_of(element) or position_in(element)):
        return False
    is_for_a_click = element.tag in ("a", "button") and not htmx(element, "trigger")
    return not (is_disabled(element) or (is_for_a_click and any(map(is_hidden, wrappers(element)))))


def _label(element: HtmlElement) -> str:
    if page := _GRID_PAGE.search(handler_of(element)):
        return page[1] if page[1].isdecimal() else f"{page[1]} page"
    is_captioned = element.tag == "input" and element.get("type") not in ("hidden", "image")
    return element.get("value", "") if is_captioned else text_of(element)


def _family(element: HtmlElement) -> str:
    """The same for the numbers of one pager."""
    return re.sub(r"\d+", "", handler_of(element) or element.get("name") or str(element.tag))


def _cues(element: HtmlElement, label: str, offered: dict[str, set[int]]) -> set[Cue]:
    def follows_current(number: int) -> bool:
        return _follows_current(element, number, offered.get(_family(element), set()))

    if label in _ELLIPSIS:
        before = number_before(element)
        beside = offered.get(_family(element), set()) & {before - 1, before + 1}
        is_next = beside == {before - 1} and follows_current(before + 1)
        return {Cue.AFTER_CURRENT} if is_next else set()
    address, position = address_of(element), position_in(element)
    names = f"{address_in(element)[0]} {position and position.name} {element.get('rel')}"
    cues = {Cue.REL} if "next" in names else set()
    is_lazy = element.tag == "turbo-frame" or "up-defer" in element.attrib
    if is_lazy or fires_by_itself(element):
        if _FIRST.search(address) and "load" in htmx(element, "trigger"):
            return set()  # another list, or the page's own
        is_paged = PAGED.search(f"{address} {htmx(element, 'vals')} {element.get('href')}")
        return {Cue.LOADS if is_paged or _MORE_IN_ADDRESS.search(address) else Cue.MORE}
    if len(label) > LONGEST_WORDING:  # it holds the list
        return cues
    if element.get("type") == "hidden":
        # A plain "next" is where a login returns to.
        names = f"{element.get('id')} {element.get('name')}"
        return {Cue.REL} if re.search(r"(?i)next\S", names) else set()
    if loads_more(element, label):
        return cues | {Cue.LOADS}
    cues = cues_of(element, label, cues, follows_current)
    if element.tag == "option":
        return cues & {Cue.AFTER_CURRENT}
    if not label and "next" in element.get("name", "").lower():
        cues.add(Cue.CLASS)
    if says_more(to_words(label)):
        return cues - {Cue.OTHER_WORDS} | {Cue.MORE}
    is_button = (element.tag in ("a", "button") or htmx(element, "get")) and PAGED.search(address)
    is_alone = is_submit(element) and _IS_ALONE_IN_ITS_FORM(element)
    return cues or ({Cue.OTHER_WORDS} if label and (is_button or is_alone) else set())


def loads_more(element: HtmlElement, label: str) -> bool:
    names = (one.get(name, "") for one in wrappers(element) for name in ("class", "id"))
    return bool(_LOADS.search(" ".join([label[:LONGEST_WORDING], *names])))


def _follows_current(element: HtmlElement, number: int, offered: set[int]) -> bool:
    """The current page is the one that a row of numbers does not offer."""
    if element.tag == "option":
        select = next(element.iterancestors("select"))
        shown = [numbers_of(text_of(option)) for option in islice(select.iter("option"), 2)]
        names = " ".join(select.get(name, "") for name in ("name", "id", "class", "onchange"))
        is_named = "pag" in names.lower() or setting_of(select) is Setting.PAGER
        first, second = (numbers or (0, 0) for numbers in shown)
        return is_named and (first[0], second[0]) == (1, first[1] + 1)
    if number < 2 or number - 1 in offered:
        return False
    is_in_step = number == 2 or number - 2 in offered
    if "Page$" in handler_of(element):
        return is_in_step
    has_no_text = element.tag == "input"  # nor have its neighbours
    if number_before(element) != number - 1 and not (has_no_text and is_in_step):
        return False
    row = next((e for e in element.iterancestors() if len(e) > 1), element)
    is_row = sum(map(str.isalpha, text_of(row))) <= _MOST_LETTERS_AMONG_NUMBERS
    return is_row or setting_of(element) is Setting.PAGER
