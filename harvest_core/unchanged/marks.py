"""What a site says of a page's version, and whether two bodies are of one version."""

from __future__ import annotations

import hashlib
import re
from base64 import b64encode
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime, timedelta, timezone
from email.utils import parsedate_to_datetime
from enum import Enum

from harvest_core.page.urls import parameters_of, route_of
from harvest_core.pager.data.answers import Answered
from harvest_core.secrets import is_of_the_visit, is_secret_name, looks_random


class Mark(str, Enum):
    """The surest comes first. The values are stored."""

    HASH = "hash"  # an ETag that is a hash of the body
    ETAG = "ETag"
    MODIFIED = "Last-Modified"
    SITEMAP = "sitemap date"


#: For a date with no time or no zone: how long after its start in UTC it may last somewhere.
_DAY, _ZONES = timedelta(days=1), timedelta(hours=12)
_W3C_DATE = re.compile(r"(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(:\d\d)?(?:\.\d+)? ?(Z|[+-][\d:]+)?)?")
_FILE = re.compile(r".*(/|\.html?)")
_SHORTEST_HASH = 8
_NAMED_TAG = re.compile(r"""(?i)<(input|meta)\b[^<>]{0,300}?name=["']?([\w-]+)(?![\w-])[^<>]*>""")
_VALUE = re.compile(r"""(?i)(\s(?:value|content)=)(?:"[^"]*"|'[^']*'|[^\s>]*)""")
_PASSING = re.compile(
    r"<!--[^<>]*-->"
    r"""|(?i:nonce|token|csrf)["']?\s?[=:]\s?["'][^"'<>]*"""
    r"|(?:\d{4}-\d\d-\d\d[T ])?\d\d?:\d\d:\d\d(?:\.\d+)?"
    r"|\b1\d{9}(?:\d{3})?\b"
)
_LONG_WORD = re.compile(r"[A-Za-z0-9]{12,}")
_PAGING = ("first", "prev", "previous", "next", "last")


def stated(headers: Mapping[str, str], date: str) -> dict[Mark, str]:
    """All that is said of an answer. `headers` have lower-case names; `date` is the sitemap's."""
    tag, modified = headers.get("etag", ""), headers.get("last-modified", "")
    said = {Mark.HASH: tag, Mark.ETAG: tag, Mark.MODIFIED: modified, Mark.SITEMAP: date}
    return {mark: value for mark, value in said.items() if value}


def lasting(said: Mapping[Mark, str], body: bytes, sent_at: float) -> dict[Mark, str]:
    """Those that a later change must move. A date that is not over yet may stay as it is."""
    is_hash = _is_hash_of(said.get(Mark.HASH, ""), body)
    is_sound = {
        Mark.HASH: is_hash,
        Mark.ETAG: not is_hash,
        Mark.MODIFIED: (moment_of(said.get(Mark.MODIFIED, "")) or sent_at) < sent_at,
        Mark.SITEMAP: (_end_of(said.get(Mark.SITEMAP, "")) or sent_at + 1) <= sent_at,
    }
    return {mark: value for mark, value in said.items() if is_sound[mark] and value.isascii()}


def vouches_for_a_list(mark: Mark, url: str) -> bool:
    """A list's date is often its newest record's, which stays when another record is removed."""
    is_a_file = bool(_FILE.fullmatch(route_of(url))) and not parameters_of(url)
    return mark in (Mark.HASH, Mark.ETAG) or (mark is Mark.MODIFIED and is_a_file)


def leads_on_beside_its_body(headers: Mapping[str, str], body: bytes) -> bool:
    """Whether what follows the page may depend on its headers, or on a token that expires."""
    facts = Answered(None, None, headers).facts
    return (
        "set-cookie" in headers
        or any(fact.path[0] == "header" or fact.name in _PAGING for fact in facts)
        or body[:100].lstrip().startswith(b"[")  # a bare list has nowhere else for its paging
        or without_tokens(body) != body
    )


def without_tokens(body: bytes) -> bytes:
    """With no value in the inputs and meta tags that hold a visit's tokens."""

    def emptied(tag: re.Match[str]) -> str:
        is_token = is_secret_name if tag[1].lower() == "input" else is_of_the_visit
        return _VALUE.sub(r'\1""', tag[0]) if is_token(tag[2]) else tag[0]

    return _NAMED_TAG.sub(emptied, body.decode("latin-1")).encode("latin-1")


def are_alike(one: bytes, other: bytes) -> bool:
    """But for the tokens and clocks that differ on each visit."""
    return one == other or _gist(one) == _gist(other)


def moment_of(http_date: str) -> float | None:
    with suppress(ValueError, OverflowError):
        moment = parsedate_to_datetime(http_date)
        return moment.replace(tzinfo=moment.tzinfo or timezone.utc).timestamp()
    return None


def _end_of(date: str) -> float | None:
    if found := _W3C_DATE.fullmatch(date):
        day, time, seconds, zone = found.groups("")
        offset = f"{zone[:3]}:{zone[3:].lstrip(':') or '00'}" if zone[1:] else "+00:00"
        span = timedelta(seconds=1 if seconds else 60)
        if not f"{time}{seconds}".strip("0:"):  # midnight is how many sites write a day
            span = _DAY
        with suppress(ValueError, OverflowError):
            start = datetime.fromisoformat(f"{day}T{time or '00:00'}{seconds}{offset}")
            return (start + span + _ZONES * (not zone or span == _DAY)).timestamp()
    return None


def _is_hash_of(tag: str, body: bytes) -> bool:
    for name in ("md5", "sha1", "sha256") if tag else ():
        digest = hashlib.new(name, body, usedforsecurity=False).digest()
        spellings = digest.hex(), b64encode(digest).decode()
        if any(spelling[:_SHORTEST_HASH] in tag for spelling in spellings):
            return True
    return False


def _gist(body: bytes) -> str:
    text = _PASSING.sub("", without_tokens(body).decode("latin-1"))
    return _LONG_WORD.sub(lambda word: "" if looks_random(word[0]) else word[0], text)
