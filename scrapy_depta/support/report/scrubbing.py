"""Taking a visit's secrets out of any text, wherever in it they stand."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING
from urllib.parse import parse_qsl, quote, quote_plus, unquote

from scrapy_depta.page.secrets import is_secret_name, without_secrets

if TYPE_CHECKING:
    from scrapy import Request
    from scrapy.http import Response

    from scrapy_depta.support.redaction import Redaction

HIDDEN = "[hidden]"
#: Longer text is cut before it is searched. No page shows nearly as much of one value.
MAX_TEXT = 4000
#: Of the tokens seen, this many of the first and as many of the latest are known.
MAX_TOKENS = 200
#: A shorter secret cannot be told from the data.
MIN_TOKEN = 6

_ADDRESS = re.compile(r"(?<![^\s\"'<>])[^\s\"'<>/?]*[/?][^\s\"'<>]*")
_SCHEME = re.compile(r"(?=https?://)")
#: A name and its value: in a query, in a query that is another's value, or in a printed dict.
_PAIR = re.compile(
    r"""(?i)(?:(?<![\w%-])|(?<=%3F|%26|%3B))([\w-]{3,40})(=|%3D|['"]: ?b?['"])(?=([^\s&;'"]+))"""
)
_LOGIN = re.compile(r"\w+://([^/?#]*@)")
_RANDOM = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[\w+/=.:%|~-]{16,}")
_SECRET_COOKIE = re.compile(r"(?i)sess|auth|login|remember")
_CREDENTIAL_HEADERS = ("authorization", "proxy-authorization")
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


class Scrubber:
    """Knows a secret by its name, or by having seen it in a cookie, a header or a request.

    `redaction` knows more: the tokens that components found in pages.
    """

    def __init__(self, redaction: Redaction | None = None) -> None:
        self._redaction = redaction
        self._first: dict[str, None] = {}
        self._latest: dict[str, None] = {}

    def watch_request(self, request: Request) -> None:
        for name, values in request.headers.items():
            header = name.decode("latin-1").lower()
            for text in (value.decode("latin-1") for value in values):
                if header == "cookie":
                    for cookie in text.split(";"):
                        self._watch_cookie(cookie)
                elif header in _CREDENTIAL_HEADERS or is_secret_name(header):
                    self._watch(text.rpartition(" ")[2])
        if login := _LOGIN.match(request.url):  # an error may quote it with no scheme
            self._watch(login[1])
        query = request.url.partition("?")[2]
        for field, value in parse_qsl(f"{query}&{request.body[:MAX_TEXT].decode('latin-1')}"):
            if is_secret_name(field):
                self._watch(value)

    def watch_response(self, response: Response) -> None:
        for line in response.headers.getlist("Set-Cookie"):
            self._watch_cookie(line.decode("latin-1").partition(";")[0])

    def _watch_cookie(self, cookie: str) -> None:
        name, _, value = cookie.strip().partition("=")
        value = value.strip('"')
        if is_secret_name(name) or _SECRET_COOKIE.search(name) or _RANDOM.fullmatch(value):
            self._watch(value)

    def _watch(self, token: str) -> None:
        token = token[: MAX_TEXT // 2]
        if len(token) < MIN_TOKEN or token in self._first:
            return
        self._latest.pop(token, None)
        (self._first if len(self._first) < MAX_TOKENS else self._latest)[token] = None
        if len(self._latest) > MAX_TOKENS:
            del self._latest[next(iter(self._latest))]

    def clean(self, text: str) -> str:
        text = _ADDRESS.sub(_clean_address, _UNPRINTABLE.sub("\ufffd", text[:MAX_TEXT]))
        for pair in _PAIR.finditer(text):
            if is_secret_name(pair[1]):
                text = text.replace(pair[0] + pair[3], pair[0] + HIDDEN)
        if len(text) >= MIN_TOKEN:
            for token in (*self._first, *self._latest):
                for spelling in _spellings(token):
                    text = text.replace(spelling, HIDDEN)
        return self._redaction.clean(text) if self._redaction else text

    def cell(self, name: str, text: str) -> str:
        return HIDDEN if is_secret_name(name) else self.clean(text)


def _spellings(token: str) -> tuple[str, ...]:
    return (token,) if token.isalnum() else (token, quote(token), quote_plus(token), unquote(token))


def _clean_address(found: re.Match[str]) -> str:
    """One address may hold another, as a login page's holds the page to return to."""
    return "".join(map(without_secrets, _SCHEME.split(found[0])))
