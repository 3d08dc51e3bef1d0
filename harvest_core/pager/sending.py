"""The request that a browser sends when a form's button is pressed."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import quote_plus, urljoin, urlsplit

from lxml.html import HtmlElement

from harvest_core.forms.typed import SPACES
from harvest_core.forms.widgets import BUTTONS, CHOICES, Widget
from harvest_core.page import charsets
from harvest_core.page.document import Document
from harvest_core.pager.submission import Submission

URL_ENCODED = "application/x-www-form-urlencoded"
MULTIPART = "multipart/form-data"
PLAIN_TEXT = "text/plain"
_BOUNDARY = "----FormBoundaryq7Xk2Lw9Zr4Tn6Vb"
_LINE_BREAK = re.compile(r"\r\n?|\n")
_BEFORE_QUERY = re.compile(r"^[^?#]+")
_NO_FILE = b'; filename=""\r\nContent-Type: application/octet-stream'


class _Entry(NamedTuple):
    name: str
    value: str
    is_file: bool = False


@dataclass(frozen=True)
class Form:
    element: HtmlElement
    widgets: tuple[Widget, ...]
    button: Widget | None
    page: Document
    target: str = field(default="", kw_only=True)
    """The action that a script gives it."""

    @property
    def action(self) -> str:
        """Raises ValueError if the address is malformed."""
        action = (self.target or self._setting("action")).strip(SPACES)
        if not action:
            return self.page.url
        action = _BEFORE_QUERY.sub(lambda path: path[0].replace("\\", "/"), action)
        return charsets.with_encoded_query(urljoin(self.page.base_url, action), self.page.charset)

    @property
    def method(self) -> str:
        return "POST" if self._setting("method").upper() == "POST" else "GET"

    def submit(self, values: Mapping[str, Sequence[str]]) -> Submission:
        """`values` replace those of the inputs with these names."""
        labels = self.element.get("accept-charset", "").replace(",", " ").split()
        charset = next(filter(None, map(charsets.charset_named, labels)), self.page.charset)

        def encoded(text: str) -> bytes:
            return charsets.encode(_LINE_BREAK.sub("\r\n", text), charset)

        entries = self._entries(values, charset)
        pairs = [(encoded(entry.name), encoded(entry.value)) for entry in entries]
        action, enctype = urlsplit(self.action)._replace(fragment=""), self._setting("enctype")
        if self.method == "GET":
            return Submission("GET", action._replace(query=_url_encoded(pairs)).geturl())
        if enctype.lower() == MULTIPART:
            body = _multipart(pairs, [entry.is_file for entry in entries])
            return Submission("POST", action.geturl(), body, f"{MULTIPART}; boundary={_BOUNDARY}")
        if enctype.lower() == PLAIN_TEXT:
            body = b"".join(b"%s=%s\r\n" % pair for pair in pairs)
            return Submission("POST", action.geturl(), body, PLAIN_TEXT)
        body = _url_encoded(pairs).encode()
        return Submission("POST", action.geturl(), body, URL_ENCODED)

    def _setting(self, name: str) -> str:
        override = self.button.element.get(f"form{name}") if self.button else None
        return self.element.get(name, "") if override is None else override

    def _entries(self, values: Mapping[str, Sequence[str]], charset: str) -> list[_Entry]:
        """In the order of the page."""
        button = self.button
        if button and button.kind == "postback":
            values = {**values, "__EVENTTARGET": [button.name], "__EVENTARGUMENT": [button.value]}
        # A checkbox's hidden namesake is what the site gets when it is not ticked.
        visible = {w.name for w in self.widgets if w.kind != "hidden" and w.kind not in BUTTONS}
        unsent, entries = dict(values), []
        for widget in self.widgets:
            name = widget.name
            if widget is button:
                entries += _pressed(widget)
            elif not name or widget.kind in BUTTONS:
                continue
            elif name in values and (widget.kind != "hidden" or name not in visible):
                entries += _filled(widget, unsent.pop(name, ()))
            elif widget.kind == "hidden" and name.lower() == "_charset_":
                entries.append(_Entry(name, charsets.name_of(charset)))
            else:
                entries += _filled(widget, widget.selected)
        return entries + [_Entry(name, value) for name, rest in unsent.items() for value in rest]


def _pressed(button: Widget) -> list[_Entry]:
    name = button.name
    if button.kind == "image":
        return [_Entry(f"{name}.{axis}" if name else axis, "1") for axis in "xy"]
    label = "Submit" if button.element.tag == "input" else ""
    is_sent = name and button.kind == "submit"
    return [_Entry(name, button.element.get("value", label))] if is_sent else []


def _filled(widget: Widget, values: Iterable[str]) -> list[_Entry]:
    if widget.kind == "file":
        return [_Entry(widget.name, "", is_file=True)]
    entries = [_Entry(widget.name, value) for value in values if value or not widget.has_prompt]
    if widget.kind not in CHOICES and (name := widget.element.get("dirname")):
        stated = widget.element.xpath("string(ancestor-or-self::*[@dir][1]/@dir)")
        entries.append(_Entry(name, "rtl" if stated.lower() == "rtl" else "ltr"))
    return entries


def _url_encoded(pairs: list[tuple[bytes, bytes]]) -> str:
    quoted = (f"{quote_plus(name, '*')}={quote_plus(value, '*')}" for name, value in pairs)
    return "&".join(quoted).replace("~", "%7E")


def _multipart(pairs: list[tuple[bytes, bytes]], are_files: list[bool]) -> bytes:
    boundary = _BOUNDARY.encode()
    part = b'--%s\r\nContent-Disposition: form-data; name="%s"%s\r\n\r\n%s\r\n'
    parts = (
        part % (boundary, _quote_name(name), _NO_FILE * is_file, value)
        for (name, value), is_file in zip(pairs, are_files, strict=True)
    )
    return b"".join(parts) + b"--%s--\r\n" % boundary


def _quote_name(name: bytes) -> bytes:
    return name.replace(b'"', b"%22").replace(b"\r", b"%0D").replace(b"\n", b"%0A")
