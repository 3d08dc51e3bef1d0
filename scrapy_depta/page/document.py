"""A parsed page, with the address that its links are relative to."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol
from urllib.parse import urljoin
from weakref import WeakKeyDictionary

from lxml.etree import XPath
from lxml.html import HtmlElement
from parsel import Selector

from scrapy_depta.page.boxes import BOX
from scrapy_depta.page.damage import (
    SUSPECTS,
    goes_on_after_its_end,
    is_cut_off,
    may_lack_end_tags,
)
from scrapy_depta.page.proxies import quicken
from scrapy_depta.page.repair import repaired, without_page_ends
from scrapy_depta.page.visual import as_seen

MAX_LENGTH = 64_000_000
MAX_DEPTH = 300
TOO_DEEP = f"elements are nested more than {MAX_DEPTH} deep"

_IS_TOO_DEEP = XPath(f"boolean({'/'.join('*' * (MAX_DEPTH + 2))})", regexp=False)

# Most links need no resolving, and urljoin costs more than the rest of a cell together.
_ABSOLUTE = ("https://", "http://")


class PageError(ValueError):
    """The page is past a stated limit, or is not HTML."""


class ParsedResponse(Protocol):
    """What is used of a Scrapy text response."""

    @property
    def url(self) -> str: ...

    @property
    def text(self) -> str: ...

    @property
    def selector(self) -> Selector: ...


@dataclass(frozen=True)
class Document:
    root: HtmlElement
    url: str
    base_url: str

    def absolute(self, href: str) -> str | None:
        """The address that `href` leads to; None for a script or a malformed address."""
        href = href.strip()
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


Source = ParsedResponse | Document | str


# Repairing or rearranging a page costs several parses, and a page is often read twice.
_REBUILT: WeakKeyDictionary[Selector, HtmlElement] = WeakKeyDictionary()


def read_document(source: Source, url: str | None = None) -> Document:
    """The tree of a response or of an HTML string. `url` overrules the response's.

    It is the response's own tree, unless the page needs repair or was rendered.
    """
    if isinstance(source, Document):
        return source
    html = source if isinstance(source, str) else getattr(source, "text", None)
    if isinstance(html, str) and len(html) > MAX_LENGTH:
        raise PageError(f"the page is longer than {MAX_LENGTH:,} characters")
    if isinstance(source, str):
        selector, url = Selector(text=source, type="html"), url or ""
    elif isinstance(getattr(source, "selector", None), Selector):
        selector, url = source.selector, url or source.url
    else:
        raise PageError(f"expected an HTML response or string, got {type(source).__name__}")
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
    declared = next((href for e in landmarks if e.tag == "base" and (href := e.get("href"))), "")
    return Document(root, url, Document(root, url, url).absolute(declared) or url)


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
        raise PageError(TOO_DEEP)
    if is_cut_off(root):
        raise PageError("the page is past the limits of the HTML parser")
