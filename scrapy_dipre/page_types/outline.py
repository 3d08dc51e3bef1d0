"""What typing needs of a page: its links by their place in the template, and its main blocks.

A *place* is the nearest named container, the block that holds the link, and the link's own name:
`div.results h3 a.title`. Names lose their numbers, so that `post-12` and `post-13` are one place.
"""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache

from lxml.etree import XPath
from lxml.html import HtmlElement
from w3lib.url import safe_url_string

from harvest_core.page import Document

MAIN_SHARE = 0.6
"""The main content is the deepest container with this share of its parent's text at every step."""
TITLE_WEIGHT = 8
"""Text beside the title counts this many times, or a short page's menus would outweigh it."""
MAX_BLOCKS = 60
MAX_NAME_LENGTH = 40

_LANDMARKS = {"article", "aside", "footer", "form", "header", "main", "nav", "table"}
_CONTAINERS = {*_LANDMARKS, "div", "dl", "ol", "section", "ul"}
_HOLDERS = {"dd", "dt", "h1", "h2", "h3", "h4", "h5", "h6", "li", "p", "td", "th"}
_BLOCKS = {*_CONTAINERS, *_HOLDERS, "blockquote", "figure", "hr", "img", "pre"}
_NUMBER = re.compile(r"(?<![-_])[-_]*\d.*")
_WEB = ("http://", "https://")
_PLAIN_URL = re.compile(
    r"https?://[a-z0-9.-]+(:([1-9]\d{0,3}|[1-5]\d{4}))?"
    r"(/(?!\.|%2[Ee])[\w.,:~%&=+-]*){1,20}(\?[\w/.,;:~%&=+-]+)?",
    re.ASCII,
)
_HAS_TITLE = XPath("descendant::h1 and not(self::header or self::nav)", regexp=False)
_TEXT_LENGTH = XPath("string-length(normalize-space())", regexp=False)


@dataclass(frozen=True)
class Outline:
    url: str
    links: Mapping[str, tuple[str, ...]]
    """The addresses linked from each place, without fragments."""
    blocks: tuple[str, ...] = ()
    """The children of the main content, in order."""


def read_outline(document: Document) -> Outline:
    return Outline(document.url, read_links(document), _main_blocks(document.root))


def read_links(document: Document) -> dict[str, tuple[str, ...]]:
    links: dict[str, dict[str, None]] = {}
    for _, place, url in placed_links(document):
        links.setdefault(sys.intern(place), {})[sys.intern(url)] = None
    return {place: tuple(urls) for place, urls in links.items()}


def placed_links(document: Document, within: str = "") -> Iterator[tuple[HtmlElement, str, str]]:
    """Each link whose address has `within` in it, with its place and that address."""
    places: dict[HtmlElement, tuple[str, str]] = {}
    addresses: dict[str, str | None] = {"": None}
    for link in document.root.iter("a", "area"):
        href = link.get("href", "").partition("#")[0]
        if href not in addresses:
            addresses[href] = _address(document, href, within)
        if url := addresses[href]:
            own = _named("a", link.get("class") or link.get("rel"))
            yield link, " ".join(filter(None, (*_place(link.getparent(), places), own))), url


def _address(document: Document, href: str, within: str) -> str | None:
    if href.startswith(_WEB) and within not in href.lower():
        return None
    url = document.absolute(href) or ""
    if not ((lower := url.lower()).startswith(("http:", "https:")) and within in lower):
        return None
    return url if is_plain(url) else _escaped(url)


def is_plain(url: str) -> bool:
    """Whether it has nothing to escape or strip, which costs far more than this look."""
    return bool(_PLAIN_URL.fullmatch(url))


@lru_cache(maxsize=4096)
def _escaped(url: str) -> str | None:
    try:
        return safe_url_string(url)
    except ValueError:
        return None


def _place(
    element: HtmlElement | None, known: dict[HtmlElement, tuple[str, str]]
) -> tuple[str, str]:
    """The named container and the holding block at an element."""
    unknown = []
    while element is not None and element not in known:
        unknown.append(element)
        element = element.getparent()
    place = ("", "") if element is None else known[element]
    for inner in reversed(unknown):
        tag = str(inner.tag)
        if tag in _HOLDERS:
            place = place[0], tag
        elif tag in _CONTAINERS and ((name := _name(inner)) != tag or tag in _LANDMARKS):
            place = name, ""
        known[inner] = place
    return place


def _name(element: HtmlElement) -> str:
    tag = str(element.tag)
    if tag not in _CONTAINERS:
        return tag
    # The id of a section or an article is its title, not a part of the template.
    by_id = None if tag in ("article", "section") else element.get("id")
    return _named(tag, element.get("class") or by_id)


@lru_cache(maxsize=4096)
def _named(tag: str, names: str | None) -> str:
    name = _NUMBER.sub("", next(iter((names or "").split()), ""))[:MAX_NAME_LENGTH]
    return f"{tag}.{name}" if name else tag


def _main_blocks(root: HtmlElement) -> tuple[str, ...]:
    main = next(root.iter("body"), root)
    while True:
        blocks = [child for child in main if child.tag in _BLOCKS]
        if not blocks or any(block.tag == "h1" for block in blocks):
            break
        lengths = [_TEXT_LENGTH(b) * (TITLE_WEIGHT if _HAS_TITLE(b) else 1) for b in blocks]
        longest = blocks[lengths.index(max(lengths))]
        is_wrapper = longest.tag in _CONTAINERS and any(c.tag in _BLOCKS for c in longest)
        if not is_wrapper or max(lengths) < MAIN_SHARE * sum(lengths):
            break
        main = longest
    return tuple(map(_name, blocks[:MAX_BLOCKS]))
