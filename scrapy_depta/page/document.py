"""A parsed page, with the address that its links are relative to."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol
from urllib.parse import urljoin

from lxml.html import HtmlElement
from parsel import Selector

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
    def _origin(self) -> str:
        return urljoin(self.base_url, "/").removesuffix("/")


Source = ParsedResponse | Document | str


def read_document(source: Source, url: str | None = None) -> Document:
    """The tree of a response or of an HTML string. `url` overrules the response's."""
    if isinstance(source, Document):
        return source
    if isinstance(source, str):
        selector, url = Selector(text=source, type="html"), url or ""
    elif isinstance(getattr(source, "selector", None), Selector):
        selector, url = source.selector, url or source.url
    else:
        raise PageError(f"expected an HTML response or string, got {type(source).__name__}")
    root = selector.root
    if not isinstance(root, HtmlElement):
        raise PageError(f"the page is {selector.type}, not HTML")
    return Document(root, url, _base_url(root, url))


def _base_url(root: HtmlElement, url: str) -> str:
    declared = next(filter(None, (base.get("href") for base in root.iter("base"))), "")
    return Document(root, url, url).absolute(declared) or url
