"""Keeps one large file from holding up a command."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from scrapy import signals
from scrapy.exceptions import StopDownload
from scrapy.http import HtmlResponse, Response, TextResponse
from scrapy.responsetypes import responsetypes

from harvest_core.crawl.pacing import Pacer
from harvest_core.crawl.scope import META_KEY

if TYPE_CHECKING:
    from scrapy import Request
    from scrapy.crawler import Crawler
    from scrapy.http import Headers

MAX_FILE_BYTES = 256 * 1024
"""A smaller file costs less to receive than a new connection does."""
#: The meta key of a request for a file that is wanted whole, whatever its type.
ANY_FILE = "harvest_any_file"


class NotAPage(StopDownload):
    def __str__(self) -> str:
        return "it is not an HTML page"


@dataclass
class _Download:
    headers: Headers
    start: bytes = b""


class DownloadWatch:
    def __init__(self, crawler: Crawler, *, takes_data: bool = False) -> None:
        self._takes_data = takes_data
        self._downloads: WeakKeyDictionary[Request, _Download] = WeakKeyDictionary()
        Pacer.of(crawler)
        crawler.signals.connect(self._headers_came, signals.headers_received)
        crawler.signals.connect(self._bytes_came, signals.bytes_received)

    def _headers_came(self, headers: Headers, request: Request) -> None:
        # robots.txt is no page, but is needed whole.
        if META_KEY in request.meta and ANY_FILE not in request.meta:
            self._downloads[request] = _Download(headers)

    def _bytes_came(self, data: bytes, request: Request) -> None:
        if download := self._downloads.get(request):
            download.start += data
            if len(download.start) > MAX_FILE_BYTES:
                del self._downloads[request]
                is_wanted = self._takes_data and _may_be_data(download)
                if not (is_wanted or _may_be_html(request.url, download)):
                    raise NotAPage


def _may_be_data(download: _Download) -> bool:
    declared = (download.headers.get("Content-Type") or b"").lower()
    is_declared = any(word in declared for word in (b"json", b"xml", b"javascript"))
    return is_declared or download.start.lstrip().startswith((b"{", b"[", b"<?xml"))


def _may_be_html(url: str, download: _Download) -> bool:
    """Whether the whole response could count as a page."""
    declared = download.headers.get("Content-Type") or b""
    kind = responsetypes.from_content_type(declared)
    if kind is Response:
        if "Content-Encoding" in download.headers:  # its start tells nothing yet
            return not declared or b"octet-stream" in declared
        kind = responsetypes.from_args(url=url, body=download.start)
    if kind is TextResponse:  # some servers call a page plain text
        return "Content-Encoding" in download.headers or download.start.lstrip().startswith(b"<")
    return issubclass(kind, HtmlResponse)
