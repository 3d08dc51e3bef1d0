"""A parsed page, with the address that its links are relative to."""

from __future__ import annotations

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol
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
from harvest_core.page.limits import CUT_OFF, DEPTH, LENGTH, PageError
from harvest_core.page.proxies import quicken
from harvest_core.page.repair import repaired, without_page_ends
from harvest_core.page.visual import as_seen

_IS_TOO_DEEP = XPath(f"boolean({'/'.join('*' * (DEPTH.most + 2))})", regexp=False)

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

    def absolute(self, href: str) -> str | None:
        """The address that `href` leads to; None for a script or a malformed address."""
        href = href.strip()
        if not href.isascii():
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
    if href.isascii() and "[" not in href and "]" not in href:
        return True
    try:
        return bool(urlsplit(href))
    except ValueError:
        return False


Source = ParsedResponse | Document | str


# Repairing or rearranging a page costs several parses, and a page is often read twice.
_REBUILT: WeakKeyDictionary[Selector, HtmlElement] = WeakKeyDictionary()
_PARSED_HERE: WeakKeyDictionary[ParsedResponse, Selector] = WeakKeyDictionary()


def read_document(source: Source, url: str | None = None) -> Document:
    """The tree of a response or of an HTML string. `url` overrules the response's.

    It is the response's own tree, unless the page needs repair or was rendered.
    """
    if isinstance(source, Document):
        return source
    html = source if isinstance(source, str) else getattr(source, "text", None)
    LENGTH.check(len(html or ""))
    if isinstance(source, str):
        html = well_formed(source)
        selector, url = Selector(text=html, type="html"), url or ""
    else:
        try:
            selector, url = selector_of(source), url or source.url
        except AttributeError:
            kind = type(source).__name__
            raise PageError(f"expected an HTML response or string, got {kind}") from None
    if not isinstance(selector.root, HtmlElement):
        raise PageError(f"the page is {selector.type}, not HTML")
    quicken(selector.root)
    # One search serves the base address and the checks for damage.
    landmarks = list(selector.root.iter("base", *SUSPECTS))
    root = _REBUILT.get(selector)
    if root is None:
        root = _rebuilt(selector.root, html or "", landmarks)
        if root is not selector.root:
            _REBUILT[selector] = root
    charset = charset_of(html or "", getattr(source, "encoding", None))
    return Document(root, url, base_of(url, landmarks), charset)


def selector_of(response: ParsedResponse) -> Selector:
    """The response's selector. Scrapy 2.14 has none for a page whose `<base>` is malformed."""
    try:
        return response.selector
    except ValueError:
        if response not in _PARSED_HERE:
            _PARSED_HERE[response] = Selector(text=response.text, type="html")
        return _PARSED_HERE[response]


def text_to_keep(response: ParsedResponse) -> str:
    """Text from which `read_document` gives the same links as from the response."""
    return with_charset(response.text, charset_of(response.text, response.encoding))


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
    if goes_on_after_its_end(root):
        mended = repaired(without_page_ends(html))
    elif may_lack_end_tags(root, html, suspects):
        mended = repaired(html)
    else:
        return root
    if mended != html:
        root = Selector(text=mended, type="html").root
        quicken(root)
    _check_depth(root)
    return root


def _check_depth(root: HtmlElement) -> None:
    if _IS_TOO_DEEP(root):
        raise DEPTH.error()
    if is_cut_off(root):
        raise PageError(CUT_OFF)
