"""The secrets that a crawl has sent or been given: cookies, credential headers, token fields."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING
from urllib.parse import parse_qsl, quote, quote_plus, unquote

from harvest_core.url_secrets import is_secret_name

if TYPE_CHECKING:
    from scrapy import Request
    from scrapy.http import Response

#: Of the tokens seen, this many of the first and as many of the latest are known.
MAX_TOKENS = 200
#: A shorter secret cannot be told from the data.
MIN_TOKEN = 6
#: A longer one is known by its start.
MAX_TOKEN = 2000
MAX_BODY = 4000

RANDOM = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[\w+/=.:%|~-]{16,}")
_LOGIN = re.compile(r"\w+://([^/?#]*@)")
_SECRET_COOKIE = re.compile(r"(?i)sess|auth|login|remember")
_CREDENTIAL_HEADERS = ("authorization", "proxy-authorization")


class Credentials:
    def __init__(self) -> None:
        #: Each token, with its spellings in an address.
        self._first: dict[str, tuple[str, ...]] = {}
        self._latest: dict[str, tuple[str, ...]] = {}

    def __contains__(self, value: str) -> bool:
        return any(token in self._first or token in self._latest for token in _spellings(value))

    def hide(self, text: str, mark: str) -> str:
        for spellings in (*self._first.values(), *self._latest.values()):
            for spelling in spellings:
                text = text.replace(spelling, mark)
        return text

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
        for field, value in parse_qsl(f"{query}&{request.body[:MAX_BODY].decode('latin-1')}"):
            if is_secret_name(field):
                self._watch(value)

    def watch_response(self, response: Response) -> None:
        for header in response.headers.getlist("Set-Cookie"):
            for line in header.splitlines():  # a browser's download handler joins them
                self._watch_cookie(line.decode("latin-1").partition(";")[0])

    def _watch_cookie(self, cookie: str) -> None:
        name, _, value = cookie.strip().partition("=")
        value = value.strip('"')
        if is_secret_name(name) or _SECRET_COOKIE.search(name) or RANDOM.fullmatch(value):
            self._watch(value)

    def _watch(self, token: str) -> None:
        token = token[:MAX_TOKEN]
        if len(token) < MIN_TOKEN or token in self._first:
            return
        spellings = self._latest.pop(token, None) or _spellings(token)
        (self._first if len(self._first) < MAX_TOKENS else self._latest)[token] = spellings
        if len(self._latest) > MAX_TOKENS:
            del self._latest[next(iter(self._latest))]


def _spellings(token: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys((token, quote(token), quote_plus(token), unquote(token))))
