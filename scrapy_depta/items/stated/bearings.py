"""What a page's readers see of its subject, to tell which of its statements are about that."""

from __future__ import annotations

import re
from functools import cached_property
from itertools import islice, pairwise
from urllib.parse import unquote

from lxml.etree import XPath

from harvest_core.page.document import Document
from harvest_core.page.folding import fold, words
from harvest_core.page.text import text_of
from harvest_core.page.urls import steps_of
from scrapy_depta.items.addresses import is_home
from scrapy_depta.items.titles import TITLE_BREAK, stated_site_name, stated_titles

MAX_HEADINGS = 4
MAX_NAME_LENGTH = 300
_OPENING = 60  # of a long text, which a page may cut short

_ADDRESSES = XPath(
    "//link[@rel = 'canonical']/@href | //meta[@property = 'og:url']/@content", regexp=False
)
_TEXTS = XPath("//body//text()[not(parent::script or parent::style)]", smart_strings=False)
_ID = re.compile(r"(?<![^\W_])[A-Za-z]{0,4}(\d{4,})(?![^\W_])")
_YEAR = re.compile(r"(?:19|20)\d\d")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_GROUPED = re.compile(r"\d{1,3}(?:[\s']\d{3})+(?:[.,]\d+)?")


class Bearings:
    def __init__(self, document: Document) -> None:
        self.document = document
        self.is_home = is_home(document.url)

    @cached_property
    def headings(self) -> list[str]:
        root = self.document.root
        tag = "h2" if root.find(".//h1") is None else "h1"
        return list(islice(filter(None, map(text_of, root.iter(tag))), MAX_HEADINGS))

    @cached_property
    def titles(self) -> list[str]:
        return [*self.headings, *filter(None, stated_titles(self.document))]

    @cached_property
    def site_name(self) -> str:
        """Folded."""
        return fold(stated_site_name(self.document))

    @cached_property
    def own_address(self) -> str:
        """A canonical link to the home page is a template's mistake."""
        stated = filter(None, map(self.document.absolute, _ADDRESSES(self.document.root)))
        return next((one for one in stated if "/" in _bare(one)), self.document.url)

    @cached_property
    def ids(self) -> list[str]:
        """What may be the subject's id, at the end of the address."""
        url = self.document.url
        ending = " ".join([*steps_of(url)[-2:], url.partition("?")[2]])
        found = (one for one in _ID.finditer(ending) if not _YEAR.fullmatch(one[1]))
        return [text for one in found for text in (one[0], one[1])]

    def naming(self, name: str) -> float:
        """How surely the page is called by this name, from 0 to 1."""
        if len(name) > MAX_NAME_LENGTH or not (folded := fold(name)):
            return 0
        if folded in self._names:
            return 1
        pairs = (sorted((folded, other), key=len) for other in self._names)
        shares = (len(a) / len(b) for a, b in pairs if len(a) > 5 and a in b)
        return 0.9 * max(shares, default=0)

    def is_about(self, description: str) -> bool:
        """A site's slogan has none of the heading's words, and is not the page's text."""
        heading = _telling_words("".join(self.headings[:1]))
        is_like = not heading or not heading.isdisjoint(_telling_words(description))
        return is_like or self.shows(description)

    def is_here(self, address: str) -> bool:
        return _bare(self.document.absolute(address) or "?") in self._addresses

    def shows(self, value: object) -> bool:
        text = str(value)
        if _NUMBER.fullmatch(text):
            return fold(text) in self._numbers
        return "".join(text[:_OPENING].split()).casefold() in self._letters

    @cached_property
    def _names(self) -> set[str]:
        """The last part of a title is the site's name."""
        titles = [title[:MAX_NAME_LENGTH] for title in self.titles]
        return {fold(one) for title in titles for one in (title, TITLE_BREAK.split(title)[0])}

    @cached_property
    def _addresses(self) -> set[str]:
        return {_bare(self.document.url), _bare(self.own_address)}

    @cached_property
    def _text(self) -> str:
        return " ".join(" ".join(_TEXTS(self.document.root)).split())

    @cached_property
    def _letters(self) -> str:
        return self._text.replace(" ", "").casefold()

    @cached_property
    def _numbers(self) -> set[str]:
        grouped = (re.sub(r"[\s']", "", one) for one in _GROUPED.findall(self._text))
        return set(map(fold, {*_NUMBER.findall(self._text), *grouped}))


def _telling_words(text: str) -> set[str]:
    """Where each character is a word, two in a row are telling."""
    every = words(text)
    pairs = {one + two for one, two in pairwise(every) if len(one + two) == 2 and not one.isascii()}
    return pairs.union(word for word in every if len(word) > 3)


def _bare(address: str) -> str:
    address = unquote(address).partition("#")[0].rpartition("://")[2]
    return address.removeprefix("www.").rstrip("/").lower()
