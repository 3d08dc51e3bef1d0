"""The other records that a detail page shows, where no class says that they are related items.

They follow a heading such as "You may also like", or they are like blocks that each open with a
link to an address like the page's own. Their labels would otherwise be read as the record's.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice, takewhile

from lxml.html import HtmlElement

from harvest_core.page import Document
from harvest_core.page.markup import HEADINGS
from harvest_core.page.roles import main_holders
from harvest_core.page.urls import folder_of, parameters_of, site_of, steps_of

MAX_CARD_DEPTH = 4  # above its link

_CARDS = ("li", "div", "article")
_LEADS_TO_OTHERS = re.compile(
    r"(?:related|similar|recently viewed|recommended for|more (?:from|like|by|jobs|products)"
    r"|other (?:jobs|products|items|books))\b|.{0,40}\balso (?:like|bought|viewed|enjoy)",
    re.IGNORECASE,
)


def neighbours(document: Document) -> set[HtmlElement]:
    """The tops of the blocks that are about other records."""
    root = document.root
    holders = main_holders(root)
    return {*_announced(root), *_cards(document, holders)} - holders


def _announced(root: HtmlElement) -> Iterator[HtmlElement]:
    for heading in root.iter("h2", "h3", "h4"):
        if _LEADS_TO_OTHERS.match(heading.text_content().strip()):
            after = takewhile(lambda e: e.tag not in HEADINGS, heading.itersiblings("*"))
            block = next(after, None)
            if block is not None and block.find(".//a") is not None:
                yield from (heading, block)
                yield from (other for other in after if _look(other) == _look(block))


def _cards(document: Document, holders: set[HtmlElement]) -> Iterator[HtmlElement]:
    shape = _shape(document.url)
    alike: defaultdict[object, dict[str, HtmlElement]] = defaultdict(dict)
    for link in document.root.iter("a"):
        address = (document.absolute(link.get("href", "")) or "").partition("#")[0]
        if not address or address == document.url or _shape(address) != shape:
            continue
        if not (title := _opening(link)):
            continue
        for block in islice((link, *link.iterancestors()), MAX_CARD_DEPTH + 1):
            if block in holders or _opening(block) != title:
                break
            if (block is link or block.tag in _CARDS) and _has_more_text(block):
                alike[block.getparent(), _look(block)][address] = block
    for cards in alike.values():
        if len(cards) > 1:
            yield from cards.values()


def _texts(element: HtmlElement) -> Iterator[str]:
    return filter(None, map(str.strip, element.itertext()))


def _opening(element: HtmlElement) -> str:
    return next(_texts(element), "")


def _has_more_text(element: HtmlElement) -> bool:
    return next(islice(_texts(element), 1, None), None) is not None


def _look(element: HtmlElement) -> tuple[object, ...]:
    return element.tag, *element.get("class", "").split()[:1]


def _shape(url: str) -> object:
    names = parameters_of(url)
    return site_of(url), folder_of(url), names, names and steps_of(url)[-1]
