"""A parsed page, with the address that its links are relative to."""

from __future__ import annotations

import re
from collections import OrderedDict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol, cast
from urllib.parse import urljoin, urlsplit
from weakref import WeakKeyDictionary

from lxml.etree import XPath
from lxml.html import HtmlElement
from parsel import Selector

from harvest_core.page.boxes import BOX
from harvest_core.page.charsets import UTF_8, charset_of, with_charset, with_encoded_query
from harvest_core.page.damage import (
    SUSPECTS,
    goes_on_after_its_end,
    is_cut_off,
    may_lack_end_tags,
)
from harvest_core.page.fragments import joined, page_joined_by
from harvest_core.page.limits import CUT_OFF, DEPTH, LENGTH, PageError
from harvest_core.page.proxies import quicken
from harvest_core.page.repair import Edit, edited, repairs_for
from harvest_core.page.visual import as_seen

_IS_TOO_DEEP = XPath(f"boolean({'/'.join('*' * (DEPTH.most + 2))})", regexp=False)

_PAGE_START = re.compile(rb"(?i)\s*<(?:!doctype )?html")
_SURROGATE = re.compile("[\ud800-\udfff]")

# Most links need no resolving, and urljoin costs more than the rest of a cell together.
_ABSOLUTE = ("https://", "http://")


class ParsedResponse(Protocol):
    """What is used of a Scrapy text response."""

    @property
    def url(self) -> str: ...

    @property
    def text(self) -> str: ...

    @property
    def encoding(self) -> str: ...

    @property
    def selector(self) -> Selector: ...


@dataclass(frozen=True)
class Document:
    root: HtmlElement
    url: str
    base_url: str
    charset: str = UTF_8
    html: str = field(default="", repr=False, compare=False)
    """The text that was parsed, which alone tells what belongs to which form."""

    def absolute(self, href: str) -> str | None:
        """The address that `href` leads to; None for a script or a malformed address."""
        href = href.strip()
        if not href.isascii() or "[" in href or "]" in href:
            href = with_encoded_query(href, self.charset)
            if "//" in href and not _can_be_split(href):
                return None
        if "/." not in href and href.isprintable():
            if href.startswith(_ABSOLUTE):
                return href
            if href[:1] == "/":
                return (self._scheme if href[1:2] == "/" else self._origin) + href
            if href[:1].isalnum() and ":" not in href and "//" not in href:
                return self._folder + href
        if href in ("", "#") or href[:11].lower().startswith(("javascript:", "data:", "vbscript:")):
            return None
        try:
            return urljoin(self.base_url, href)
        except ValueError:
            return None

    @cached_property
    def _scheme(self) -> str:
        return "".join(self.base_url.partition(":")[:2]) if "://" in self.base_url else ""

    @cached_property
    def _folder(self) -> str:
        return urljoin(self.base_url, "page").removesuffix("page")

    @cached_property
    def _origin(self) -> str:
        return urljoin(self.base_url, "/").removesuffix("/")


def _can_be_split(href: str) -> bool:
    try:
        return bool(urlsplit(href))
    except ValueError:
        return False


Source = ParsedResponse | Document | str


# Checking, repairing or rearranging a page costs up to several parses, and it is often read twice.
_REBUILT: WeakKeyDictionary[Selector, tuple[HtmlElement, list[HtmlElement]]] = WeakKeyDictionary()
_PARSED_HERE: WeakKeyDictionary[ParsedResponse, Selector] = WeakKeyDictionary()


class _Repairs:
    """Those of the latest damaged pages, for when one is read again from storage."""

    MAX_EDITS = 200_000

    def __init__(self) -> None:
        self._edits: OrderedDict[int, list[Edit]] = OrderedDict()
        self._size = 0

    def known(self, html: str) -> list[Edit] | None:
        return self._edits.get(hash(html)) if self._edits else None

    def of(self, html: str, *, goes_on: bool) -> list[Edit]:
        if (edits := self.known(html)) is None:
            edits = self._edits[hash(html)] = repairs_for(html, goes_on=goes_on)
            self._size += len(edits) + 1
            while self._size > self.MAX_EDITS:
                self._size -= len(self._edits.popitem(last=False)[1]) + 1
        return edits


_REPAIRS = _Repairs()


def read_document(source: Source, url: str | None = None) -> Document:
    """The tree of a response or of an HTML string. `url` overrules the response's.

    It is the response's own tree, unless the page needs repair, was rendered, or is a fragment.
    """
    if isinstance(source, Document):
        return source
    html = source if isinstance(source, str) else getattr(source, "text", None)
    LENGTH.check(len(html or ""))
    charset = charset_of(html or "", getattr(source, "encoding", None))
    if isinstance(source, str):
        html = well_formed(joined(source.removeprefix(with_charset("", charset)), ""))
        url = url or ""
        if edits := _REPAIRS.known(html):
            mended = _repaired(html, edits)
            return Document(mended, url, base_of(url, mended.iter("base")), charset, html)
        selector = Selector(text=html, type="html")
    elif html is not None and (part := markup_of(source)) != html:
        html, url = well_formed(part), url or source.url
        if source not in _PARSED_HERE:
            _PARSED_HERE[source] = Selector(text=html, type="html")
        selector = _PARSED_HERE[source]
    else:
        try:
            selector, url = selector_of(source), url or source.url
        except AttributeError:
            kind = type(source).__name__
            raise PageError(f"expected an HTML response or string, got {kind}") from None
    if not isinstance(selector.root, HtmlElement):
        raise PageError(f"the page is {selector.type}, not HTML")
    if selector not in _REBUILT:
        quicken(selector.root)
        # One search serves the base address and the checks for damage.
        landmarks = list(selector.root.iter("base", *SUSPECTS))
        bases = [element for element in landmarks if element.tag == "base"]
        _REBUILT[selector] = _rebuilt(selector.root, html or "", landmarks), bases
    root, bases = _REBUILT[selector]
    return Document(root, url, base_of(url, bases), charset, html or "")


def parse_from_bytes(source: Source) -> None:
    """Parse what is plainly a page now: once its text is read, Scrapy encodes that for lxml."""
    body = getattr(source, "body", b"")
    if isinstance(body, bytes) and len(body) <= LENGTH.most and _PAGE_START.match(body):
        with suppress(AttributeError):  # `read_document` reports it
            selector_of(cast("ParsedResponse", source))


def as_served(response: ParsedResponse) -> Document:
    """The response's own tree, neither checked nor repaired."""
    root, html = selector_of(response).root, response.text
    if not isinstance(root, HtmlElement):
        root = Selector(text="", type="html").root
    base = base_of(response.url, root.iter("base"))
    return Document(root, response.url, base, charset_of(html, response.encoding), html)


def selector_of(response: ParsedResponse) -> Selector:
    """The response's selector. Scrapy 2.14 has none for a page whose `<base>` is malformed."""
    try:
        return response.selector
    except ValueError:
        if response not in _PARSED_HERE:
            _PARSED_HERE[response] = Selector(text=response.text, type="html")
        return _PARSED_HERE[response]


def markup_of(response: ParsedResponse) -> str:
    """Its text, unless it is a fragment that is wrapped or that joins a page."""
    return joined(response.text, page_joined_by(getattr(response, "request", None)))


def text_to_keep(response: ParsedResponse) -> str:
    """Text from which `read_document` gives the same links as from the response."""
    return with_charset(markup_of(response), charset_of(response.text, response.encoding))


def well_formed(text: str) -> str:
    """With U+FFFD for each lone surrogate, which can be neither parsed nor exported."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def base_of(url: str, elements: Iterable[HtmlElement]) -> str:
    """As in a browser, a base address that nothing can be relative to is passed over."""
    declared = next((href for e in elements if e.tag == "base" and (href := e.get("href"))), "")
    with suppress(ValueError):
        base = urljoin(url, declared.strip()) if declared else url
        if base != url and urlsplit(base).scheme in ("http", "https", urlsplit(url).scheme):
            return base
    return url


def _rebuilt(root: HtmlElement, html: str, suspects: list[HtmlElement]) -> HtmlElement:
    if root.get(BOX):
        _check_depth(root)
        return as_seen(root)
    goes_on = goes_on_after_its_end(root)
    if goes_on or may_lack_end_tags(root, html, suspects):
        if edits := _REPAIRS.of(html, goes_on=goes_on):
            return _repaired(html, edits)
        _check_depth(root)
    return root


def _repaired(html: str, edits: list[Edit]) -> HtmlElement:
    root: HtmlElement = Selector(text=edited(html, edits), type="html").root
    quicken(root)
    _check_depth(root)
    return root


def _check_depth(root: HtmlElement) -> None:
    if _IS_TOO_DEEP(root):
        raise DEPTH.error()
    if is_cut_off(root):
        raise PageError(CUT_OFF)
