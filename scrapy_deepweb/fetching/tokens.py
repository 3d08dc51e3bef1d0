"""The secrets of a visit to a form: its cookies, and the random text in its hidden inputs."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote_plus

from scrapy import signals

from scrapy_depta.page.secrets import is_secret_name, without_secrets
from scrapy_depta.support.redaction import Redaction

if TYPE_CHECKING:
    from collections.abc import Iterable

    from scrapy.crawler import Crawler
    from scrapy.http import Response

    from ..storage.ledger import Ledger

_COOKIE_LINE = re.compile(r"(?m)^((?:Set-)?Cookie: ).+")
_ADDRESS = re.compile(r"(https?://[^\s?#]*)(?:\?([^\s#]*))?(#\S*)?")
_TOKEN = re.compile(r"(?=.*\d)(?=.*[A-Za-z])\S{16,}")


class CookieRedaction(Redaction):
    """Knows a cookie before Scrapy logs its response, and blanks the lines of COOKIES_DEBUG.

    It is a second filter, so that a new cookie on every page cannot crowd out the form's tokens.
    """

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        crawler.signals.connect(self._watch_cookies, signals.response_downloaded)

    def clean(self, text: str) -> str:
        return super().clean(_COOKIE_LINE.sub(r"\1...", text))

    def _watch_cookies(self, response: Response) -> None:
        if values := _cookies_set(response):
            self.watch(values)


class Tokens:
    """One form's. A parameter that has held a token is known by name, in later runs too."""

    def __init__(self, crawler: Crawler, ledger: Ledger) -> None:
        self._redaction = Redaction.of(crawler)
        self._cookies = CookieRedaction.of(crawler)
        self._ledger = ledger
        self._values: set[str] = set()
        self._parameters: set[str] = set(ledger.recall("token_parameters") or ())

    def note_visit(self, form_page: Response, hidden_values: Iterable[str]) -> None:
        sent = form_page.request.headers.get("Cookie") if form_page.request else None
        cookies = [*_cookies_set(form_page), *map(_cookie_value, (sent or b"").split(b";"))]
        values = [*cookies, *map(unquote_plus, cookies), *hidden_values]
        self._values.update(filter(_TOKEN.fullmatch, values))
        self._redaction.watch(values)

    def clean(self, text: str) -> str:
        return self._cookies.clean(self._redaction.clean(text))

    def public(self, row: dict[str, Any]) -> dict[str, Any]:
        """The row without the tokens in its links. May raise what the ledger does."""
        # What tells records apart is no token, though it be named `sid`.
        found = _ADDRESS.fullmatch(row["_id"])
        own = {pair.partition("=")[0] for pair in _pairs(found)} if found else set()
        return {name: self._public(cell, own) for name, cell in row.items()}

    def _public(self, cell: Any, own: set[str]) -> Any:
        if isinstance(cell, list):
            return [self._public(part, own) for part in cell]
        if not isinstance(cell, str) or not (found := _ADDRESS.fullmatch(cell)):
            return cell
        query = "&".join(pair for pair in _pairs(found) if not self._holds_token(pair, own))
        return without_secrets(found[1]) + (query and f"?{query}") + without_secrets(found[3] or "")

    def _holds_token(self, pair: str, own: set[str]) -> bool:
        name, _, value = pair.partition("=")
        if name not in self._parameters and self._values & {value, unquote_plus(value)}:
            self._parameters.add(name)
            self._ledger.note("token_parameters", sorted(self._parameters))
        if name in self._parameters and _TOKEN.fullmatch(value):
            return True
        return bool(value) and name not in own and is_secret_name(unquote_plus(name))


def _pairs(address: re.Match[str]) -> list[str]:
    return address[2].split("&") if address[2] else []


def _cookies_set(response: Response) -> list[str]:
    headers = response.headers.getlist("Set-Cookie")
    return [_cookie_value(line.partition(b";")[0]) for one in headers for line in one.splitlines()]


def _cookie_value(pair: bytes) -> str:
    return pair.partition(b"=")[2].strip(b' "').decode("latin-1")
