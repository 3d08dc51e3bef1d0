"""A site's scripts, styles and fonts, kept for a crawl: each page has a browser of its own."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from playwright.async_api import Request
    from scrapy.crawler import Crawler

#: The meta key of a request whose page's assets are kept.
KEEPS_ASSETS = "harvest_keeps_assets"
MAX_BYTES = 64 * 2**20
#: A script that carries data.
JSONP = re.compile(r"(?i)[?&]\w*(callback|jsonp)=")
ASSET_KINDS = ("script", "stylesheet", "font", "image")
_KEPT_HEADERS = ("content-type", "access-control-allow-origin")


class Asset(NamedTuple):
    headers: dict[str, str]
    body: bytes


class Assets:
    def __init__(self, crawler: Crawler) -> None:
        self._kept: dict[str, Asset] = {}
        self._room = MAX_BYTES

    def get(self, request: Request) -> Asset | None:
        return self._kept.get(request.url) if request.resource_type in ASSET_KINDS else None

    async def keep(self, request: Request) -> None:
        """For a request that has finished."""
        from playwright.async_api import Error

        url = request.url
        if request.resource_type not in ASSET_KINDS or url in self._kept or JSONP.search(url):
            return
        with suppress(Error):  # the page may have closed
            if not (answer := await request.response()) or answer.status != 200:
                return
            headers, body = await answer.all_headers(), await answer.body()
            is_private = "no-store" in headers.get("cache-control", "") or "set-cookie" in headers
            # Pictures must leave room for the scripts of later pages.
            is_small = len(body) < self._room - MAX_BYTES // 2 * (request.resource_type == "image")
            if is_small and not is_private:
                self._kept[url] = Asset(
                    {n: headers[n] for n in _KEPT_HEADERS if n in headers}, body
                )
                self._room -= len(body)
