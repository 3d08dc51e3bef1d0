"""Keeping the requests that we originate on the user's sites.

A URL is in scope when it is http(s) and its host is a given site, with or without www, or a
subdomain of one, on the same port (80 and 443 count as one); or when `allowed_domains` has it.
A held request carries its scope in `meta`, so redirects and disk queues keep it.
"""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from scrapy.exceptions import IgnoreRequest

from harvest_core.errors import HarvestError
from harvest_core.secrets import without_secrets

if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping

    from scrapy import Request, Spider

META_KEY = "harvest_scope"


class OutOfScope(IgnoreRequest):
    """What the errback of a held request gets when it, or a redirect, leaves the scope."""


class Scope:
    def __init__(
        self, urls: Iterable[str], allowed_domains: Iterable[str] | str | None = None
    ) -> None:
        sites = (site for url in urls if (site := _site(url)))
        self._sites = {(_without_www(host), port) for host, port in sites}
        self._domains = set(split_domains(allowed_domains))
        origins = [f"http://{_bracketed(host)}:{port}" for host, port in sorted(self._sites)]
        self._as_meta = [origins, sorted(self._domains)]

    @classmethod
    def around(cls, url: str, meta: Mapping[str, Any], spider: Spider | None) -> Scope:
        """The scope that a page's request was held to, or else that of the page's own site."""
        if META_KEY in meta:
            return cls(*meta[META_KEY])
        return cls([url], getattr(spider, "allowed_domains", None))

    def allows(self, url: str) -> bool:
        if not (site := _site(url)):
            return False
        host, port = site
        while host and (host, port) not in self._sites and host not in self._domains:
            host = host.partition(".")[2]
        return bool(host)

    def hold(self, request: Request) -> Request:
        """Bind a request of ours, and its redirects, to this scope. A middleware enforces it.

        It also marks the request as one for the `Pacer`.
        """
        request.meta[META_KEY] = self._as_meta
        # Scrapy's own check knows `allowed_domains` only, not the sites given.
        request.meta["allow_offsite"] = True
        return request


def check_url(url: str) -> str:
    """Return a URL that the user typed, or raise `HarvestError` if it is no web address."""
    if not _site(url):
        raise HarvestError(
            f"{without_secrets(url)!r} is not a URL that starts with http:// or https://"
        )
    return url.strip()


def split_domains(domains: Iterable[str] | str | None) -> list[str]:
    """Read `allowed_domains`, which -a gives as one string with commas."""
    names = domains.split(",") if isinstance(domains, str) else domains or ()
    return [name.strip().lower() for name in names if name and name.strip()]


def site_name(url: str) -> str:
    """The same for all addresses of one server: with or without www, and by http or https."""
    host, port = _site(url) or ("", 80)
    return _bracketed(_without_www(host)) + ("" if port == 80 else f":{port}")


def _site(url: str) -> tuple[str, int] | None:
    return _site_at("/".join(url.strip().split("/", 3)[:3]))


@lru_cache(maxsize=1024)
def _site_at(origin: str) -> tuple[str, int] | None:
    try:
        parts = urlsplit(origin)
        host, port = (parts.hostname or "").encode("idna").decode(), parts.port
    except ValueError:
        return None
    if parts.scheme not in ("http", "https") or not host:
        return None
    return host.rstrip("."), 80 if port is None or port == 443 else port


def _without_www(host: str) -> str:
    bare = host.removeprefix("www.")
    return bare if "." in bare else host


def _bracketed(host: str) -> str:
    return f"[{host}]" if ":" in host else host
