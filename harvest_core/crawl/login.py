"""The user and password in an address, which Scrapy would take for a part of the host."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING
from urllib.parse import unquote, urlsplit

from scrapy import signals
from w3lib.http import basic_auth_header

from harvest_core.crawl.credentials import Credentials

if TYPE_CHECKING:
    from collections.abc import Iterable

    from scrapy import Request
    from scrapy.crawler import Crawler


@dataclass(frozen=True)
class Login:
    url: str
    """The address without the user and password."""
    header: bytes | None = field(default=None, repr=False)

    @classmethod
    def read(cls, url: str) -> Login:
        parts = urlsplit(url)
        if parts.username is None:
            return cls(url)
        bare = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
        user, password = unquote(parts.username), unquote(parts.password or "")
        return cls(bare, basic_auth_header(user, password, "utf-8"))

    def sign(self, request: Request) -> None:
        """Only for the very scheme, host and port. Scrapy drops it on a redirect to another."""
        if self.header and _origin(request.url) == _origin(self.url):
            request.headers.setdefault("Authorization", self.header)


def log_in(crawler: Crawler, urls: Iterable[str]) -> list[str]:
    """Return the addresses without their logins, which now go with each request to their sites."""
    logins = [Login.read(url) for url in urls]
    Credentials.of(crawler).give_to(login.url for login in logins)
    by_site = {_origin(login.url): login for login in logins if login.header}

    def sign(request: Request) -> None:
        if login := by_site.get(_origin(request.url)):
            login.sign(request)

    if by_site:
        crawler.signals.connect(sign, signals.request_reached_downloader, weak=False)
    return [login.url for login in logins]


def _origin(url: str) -> tuple[str, str]:
    parts = urlsplit(url)
    return parts.scheme, parts.netloc.lower()
