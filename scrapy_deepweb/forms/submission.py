"""A search form, and the request that a browser would send for a query."""

from __future__ import annotations

import codecs
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Any, Protocol
from urllib.parse import urlencode, urljoin, urlsplit

from lxml.html import HtmlElement

from ..planning import Field, Query, Span
from .controls import Controls, Values, read_controls
from .finding import best_search_form, search_button
from .widgets import Widget, read_widgets

MULTIPART = "multipart/form-data"
_BOUNDARY = "----FormBoundaryq7Xk2Lw9Zr4Tn6Vb"


class FormPage(Protocol):
    """What we need of a response."""

    @property
    def url(self) -> str: ...
    @property
    def encoding(self) -> str: ...
    @property
    def selector(self) -> Any: ...


@dataclass(frozen=True)
class Submission:
    method: str
    url: str
    body: bytes = b""
    content_type: str | None = None


@dataclass(frozen=True)
class SearchForm:
    element: HtmlElement
    action: str
    method: str
    multipart: bool
    encoding: str
    widgets: tuple[Widget, ...]
    button: Widget | None
    controls: Controls

    @property
    def fields(self) -> list[Field]:
        return self.controls.fields

    def fill(self, query: Query) -> Submission:
        pairs = [(self._encode(name), self._encode(value)) for name, value in self._entries(query)]
        if self.method == "GET":
            url = urlsplit(self.action)._replace(query=urlencode(pairs), fragment="").geturl()
            return Submission("GET", url)
        if self.multipart:
            content_type = f"{MULTIPART}; boundary={_BOUNDARY}"
            return Submission("POST", self.action, _multipart(pairs), content_type)
        body = urlencode(pairs).encode()
        return Submission("POST", self.action, body, "application/x-www-form-urlencoded")

    def _encode(self, text: str) -> bytes:
        return text.encode(self.encoding, "xmlcharrefreplace")

    def _entries(self, query: Query) -> list[tuple[str, str]]:
        """Names and values in the order of the page."""
        chosen = self._values(query)
        unsent = dict(chosen)
        entries = []
        for widget in self.widgets:
            name = widget.name
            if widget is self.button and widget.kind == "image":
                entries += [(f"{name}.{axis}" if name else axis, "1") for axis in "xy"]
            elif not name:
                continue
            elif widget is self.button:
                entries.append((name, widget.value))
            elif name in chosen and widget.kind != "hidden":
                entries += [(name, value) for value in unsent.pop(name, ())]
            else:
                entries += [(name, value) for value in widget.selected]
        return entries

    def _values(self, query: Query) -> Values:
        values = dict(self.controls.unfiltered)
        for name, term in query.terms:
            if not isinstance(term, Span):
                values[name] = (term,) if isinstance(term, str) else term
                continue
            inputs = self.controls.ranges[name]
            for box, end in ((inputs.low, term.low), (inputs.high, term.high)):
                if end is not None:
                    values[box] = (_write(end, inputs.date_format),)
        return values


def find_search_form(response: FormPage) -> SearchForm | None:
    """The page's search form, or None. It is never a login, newsletter, contact or cart form."""
    root = response.selector.root
    element = best_search_form(root) if isinstance(root, HtmlElement) else None
    if element is None:
        return None
    widgets = read_widgets(element)
    button = search_button(widgets)

    def setting(name: str) -> str:
        override = button.element.get(f"form{name}") if button else None
        return (override or element.get(name) or "").strip()

    try:
        base = urljoin(response.url, root.xpath("string(//base/@href)").strip())
        action = urljoin(base, setting("action")) if setting("action") else response.url
    except ValueError:
        return None
    return SearchForm(
        element,
        action,
        method="POST" if setting("method").upper() == "POST" else "GET",
        multipart=setting("enctype").lower() == MULTIPART,
        encoding=_encoding(element.get("accept-charset", ""), response.encoding),
        widgets=tuple(widgets),
        button=button,
        controls=read_controls(widgets),
    )


def _encoding(accepted: str, page_encoding: str) -> str:
    for name in [*accepted.replace(",", " ").split(), page_encoding]:
        try:
            found = codecs.lookup(name).name
        except LookupError:
            continue
        return "utf-8" if found.startswith("utf") else found
    return "utf-8"


def _write(end: Decimal, date_format: str | None) -> str:
    if date_format:
        return date.fromordinal(int(end)).strftime(date_format)
    return f"{end.normalize():f}"


def _multipart(pairs: list[tuple[bytes, bytes]]) -> bytes:
    boundary = _BOUNDARY.encode()
    part = b'--%s\r\nContent-Disposition: form-data; name="%s"\r\n\r\n%s\r\n'
    parts = (part % (boundary, _quote_name(name), value) for name, value in pairs)
    return b"".join(parts) + b"--%s--\r\n" % boundary


def _quote_name(name: bytes) -> bytes:
    return name.replace(b'"', b"%22").replace(b"\r", b"%0D").replace(b"\n", b"%0A")
