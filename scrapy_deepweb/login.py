"""The user and password in a form's address, which Scrapy would take for a part of the host."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING
from urllib.parse import unquote, urlsplit

from w3lib.http import basic_auth_header

if TYPE_CHECKING:
    from scrapy import Request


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


def _origin(url: str) -> tuple[str, str]:
    parts = urlsplit(url)
    return parts.scheme, parts.netloc.lower()
