"""The request that a browser sends when a form's button is pressed."""

from __future__ import annotations

import codecs
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol
from urllib.parse import urlencode, urljoin, urlsplit

from lxml.html import HtmlElement

from harvest_core.page.document import ParsedResponse, base_of

from ..planning import Cursor
from .widgets import BUTTONS, Widget

MULTIPART = "multipart/form-data"
_BOUNDARY = "----FormBoundaryq7Xk2Lw9Zr4Tn6Vb"


class FormPage(ParsedResponse, Protocol):
    @property
    def encoding(self) -> str: ...


@dataclass(frozen=True)
class Submission:
    method: str
    url: str
    body: bytes = b""
    content_type: str | None = None


def follow(cursor: Cursor) -> Submission:
    """The request for a query's next page."""
    if cursor.body is None:
        return Submission("GET", cursor.url)
    return Submission("POST", cursor.url, cursor.body.encode("latin-1"), cursor.content_type)


@dataclass(frozen=True)
class Form:
    element: HtmlElement
    widgets: tuple[Widget, ...]
    button: Widget | None
    page: FormPage

    @property
    def action(self) -> str:
        """Raises ValueError if the address is malformed."""
        action = self._setting("action")
        if not action:
            return self.page.url
        return urljoin(base_of(self.page.url, self.element.getroottree().iter("base")), action)

    @property
    def method(self) -> str:
        return "POST" if self._setting("method").upper() == "POST" else "GET"

    def submit(self, values: Mapping[str, Sequence[str]]) -> Submission:
        """`values` replace those of the inputs with these names."""
        encoding = _encoding(self.element.get("accept-charset", ""), self.page.encoding)
        pairs = [
            (name.encode(encoding, "xmlcharrefreplace"), text.encode(encoding, "xmlcharrefreplace"))
            for name, text in self._entries(values)
        ]
        action = urlsplit(self.action)._replace(fragment="")
        if self.method == "GET":
            return Submission("GET", action._replace(query=urlencode(pairs)).geturl())
        if self._setting("enctype").lower() == MULTIPART:
            content_type = f"{MULTIPART}; boundary={_BOUNDARY}"
            return Submission("POST", action.geturl(), _multipart(pairs), content_type)
        body = urlencode(pairs).encode()
        return Submission("POST", action.geturl(), body, "application/x-www-form-urlencoded")

    def _setting(self, name: str) -> str:
        override = self.button.element.get(f"form{name}") if self.button else None
        return (override or self.element.get(name) or "").strip()

    def _entries(self, values: Mapping[str, Sequence[str]]) -> list[tuple[str, str]]:
        """Names and values in the order of the page."""
        button = self.button
        if button and button.kind == "postback":
            values = {**values, "__EVENTTARGET": [button.name], "__EVENTARGUMENT": [button.value]}
        # A checkbox's hidden namesake is what the site gets when it is not ticked.
        visible = {w.name for w in self.widgets if w.kind != "hidden"}
        unsent, entries = dict(values), []
        for widget in self.widgets:
            name = widget.name
            if widget is button and widget.kind == "image":
                entries += [(f"{name}.{axis}" if name else axis, "1") for axis in "xy"]
            elif widget is button and widget.kind == "submit" and name:
                entries.append((name, widget.value))
            elif not name or widget.kind in BUTTONS:
                continue
            elif name in values and (widget.kind != "hidden" or name not in visible):
                entries += [(name, value) for value in unsent.pop(name, ())]
            else:
                entries += [(name, value) for value in widget.selected]
        return entries + [(name, value) for name, rest in unsent.items() for value in rest]


def _encoding(accepted: str, page_encoding: str) -> str:
    for name in [*accepted.replace(",", " ").split(), page_encoding]:
        try:
            found = codecs.lookup(name).name
            "é.".encode(found, "xmlcharrefreplace")  # Python also knows codecs that are no charsets
        except (LookupError, ValueError):
            continue
        return "utf-8" if found.startswith("utf") else found
    return "utf-8"


def _multipart(pairs: list[tuple[bytes, bytes]]) -> bytes:
    boundary = _BOUNDARY.encode()
    part = b'--%s\r\nContent-Disposition: form-data; name="%s"\r\n\r\n%s\r\n'
    parts = (part % (boundary, _quote_name(name), value) for name, value in pairs)
    return b"".join(parts) + b"--%s--\r\n" % boundary


def _quote_name(name: bytes) -> bytes:
    return name.replace(b'"', b"%22").replace(b"\r", b"%0D").replace(b"\n", b"%0A")
