"""The data of a response that is no web page."""

from __future__ import annotations

import re
from contextlib import suppress
from weakref import WeakKeyDictionary

from harvest_core.data.feeds import feed_in
from harvest_core.data.flight import from_flight
from harvest_core.data.json_text import Malformed, check_size, json_at
from harvest_core.data.literals import literal_at
from harvest_core.data.packing import is_table
from harvest_core.data.references import plain
from harvest_core.data.values import Data, Json
from harvest_core.page.document import Document, well_formed
from harvest_core.page.fragments import markup_in
from harvest_core.page.limits import LENGTH

_HEAD_LENGTH = 1_000
# What servers put first so that no other site can run the answer as a script.
_GUARD = re.compile(
    r"[\s\ufeff]*(?:(?:\)\]\}'?,?|for ?\(;;\);|while ?\((?:1|true)\);|\{\} ?&&|/\*\*/)\s*)?"
)
_PADDING = re.compile(
    r"(?:typeof [^&]{1,200}&&\s*|[\w$.]+\s*&&\s*)?[\w$.]+(?:\[[^\]]*\])?\s*\(\s*(?=[\[{])"
    r"|(?:var |let |const )?[\w$.]+\s*=\s*(?=[\[{])"
)
_PADDING_END = re.compile(r"\s*\)?[\s;]*")
_SURELY_JSON = re.compile(r'[\[\s]*(?:\{\s*(?:"|\Z)|"[^"]*(?:"\s*,|\Z)|-?[\d.]+\s*,|\Z)')
_FLIGHT = re.compile(r'[\da-f]{0,6}:(?:[\[{]["\[]|"\$|I\[|HL\[|T[\da-f]+,)')
_TAG = re.compile(r"<[a-zA-Z!]")
_SPACE = re.compile(r"[\s\x1e]*")
_LINES = re.compile(r"ndjson|jsonl|json-seq")

_DECODED: WeakKeyDictionary[object, Data | None] = WeakKeyDictionary()


def data_of(source: object) -> Data | None:
    """None for a web page or a fragment. Raises `PageError` for data malformed or over a limit."""
    if isinstance(source, str):
        return _data(source, source)
    if isinstance(source, Document) or not hasattr(source, "url"):
        return None
    if source not in _DECODED:
        _DECODED[source] = _data(getattr(source, "text", ""), source)
    return _DECODED[source]


def _data(text: str, source: object) -> Data | None:
    start = _skip(_GUARD, text, 0)
    if text.startswith("<", start):
        feed = feed_in(text[start:] if start else text, getattr(source, "url", ""))
        return None if feed is None else Data("feed", feed)
    content_type = str(getattr(source, "headers", {}).get("Content-Type", "")).lower()
    head = text[start : start + _HEAD_LENGTH]
    is_declared = (
        "json" in content_type and bool(head) and (head[0] in '{["' or not _TAG.search(head))
    )
    padding = _PADDING.match(head)
    is_flight = _FLIGHT.match(head)
    if not (is_declared or padding or is_flight or head.startswith(("{", "[", '"{', '"['))):
        return None
    LENGTH.check(len(text))
    check_size(text)
    if markup_in(text):
        return None
    with suppress(AttributeError, UnicodeError):  # a page quoted in the data may name a charset
        text = source.body.decode("utf-8-sig")  # type: ignore[attr-defined]
    text = well_formed(text[_skip(_GUARD, text, 0) + (padding.end() if padding else 0) :])
    if is_flight:
        return Data("flight", from_flight(text))
    try:
        value, end = literal_at(text, 0) if padding else json_at(text)
    except Malformed:
        if is_declared or _SURELY_JSON.match(text, 0, _HEAD_LENGTH):
            raise
        return None
    if padding:
        if not _PADDING_END.fullmatch(text, end):
            return None
    elif not is_table(value) and (
        _skip(_SPACE, text, end) < len(text) or _LINES.search(content_type)
    ):
        if "json" not in content_type and text[_skip(_SPACE, text, end) :][:1] not in "[{":
            return None
        value = _lines(text)
    return Data("json", plain(value, text, in_arrays=False))


def _lines(text: str) -> list[Json]:
    values, position = [], 0
    while (position := _skip(_SPACE, text, position)) < len(text):
        value, position = json_at(text, position)
        values.append(value)
    return values


def _skip(pattern: re.Pattern[str], text: str, position: int) -> int:
    return found.end() if (found := pattern.match(text, position)) else position
