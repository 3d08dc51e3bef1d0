"""A response as markup, as data, or as both."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from lxml.html import HtmlElement

from harvest_core.data.embedded import embedded_data
from harvest_core.data.responses import data_of
from harvest_core.data.values import Data
from harvest_core.page.document import Document, Source, parse_from_bytes, read_document

_TOTAL_HEADERS = (
    "X-Total-Count", "X-WP-Total", "X-Total", "Total-Count", "X-Total-Results", "X-Total-Items",
    "X-Pagination-Total-Count", "X-Pagination-Total", "Content-Range",
)  # fmt: skip


@dataclass(frozen=True, eq=False)
class Content:
    """It is a web page, `document`, or else nothing but data, `whole`."""

    url: str
    document: Document | None
    whole: Data | None = None
    total: int | None = None  # as the headers state it
    origin: str = ""  # of the page on another site whose script asked for the data

    @cached_property
    def data(self) -> list[Data]:
        """A page's is decoded only when it is asked for."""
        if self.document is None:
            return [self.whole] if self.whole else []
        return list(embedded_data(self.document))

    def resolver(self, kind: str) -> Callable[[str], str | None]:
        """What makes such a column absolute. A script links to its page's own site."""
        base = self.origin if self.origin and kind == "link" else self.url
        return (self.document or Document(HtmlElement(), base, base)).absolute


def read_content(source: Source | Content, url: str | None = None) -> Content:
    """`url` overrules the response's."""
    if isinstance(source, Content):
        return source
    parse_from_bytes(source)
    total = _total_in_headers(source)
    if whole := data_of(source):
        url = url or getattr(source, "url", "")
        return Content(url, None, whole, total, _other_origin(source, url))
    document = read_document(source, url)
    return Content(document.url, document, None, total)


def _other_origin(source: Source, url: str) -> str:
    sent = getattr(getattr(source, "request", None), "headers", {}).get("Origin")
    origin = sent.decode("latin-1") if isinstance(sent, bytes) else ""
    return f"{origin}/" if origin.startswith("http") and not url.startswith(f"{origin}/") else ""


def _total_in_headers(source: Source) -> int | None:
    headers = getattr(source, "headers", None)
    for name in _TOTAL_HEADERS if headers else ():
        text = (headers and headers.get(name)) or b""
        is_of_bytes = text[:5] in ("bytes", b"bytes")
        number = (text.decode("latin-1") if isinstance(text, bytes) else text).split("/")[-1]
        if number.isdecimal() and len(number) < 16 and not is_of_bytes:
            return int(number)
    return None
