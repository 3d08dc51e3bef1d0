"""All that we use of Scrapy beyond its public API."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from collections.abc import Awaitable, Callable, Collection

    from scrapy import Request
    from scrapy.crawler import Crawler
    from scrapy.http import Response

    Download = Callable[[Request], Awaitable[Response]]
    AroundDownload = Callable[[Download, Request], Awaitable[Response]]


class Downloads:
    """The open spider's downloader, past its middlewares and so past the HTTP cache.

    `queue` is wrapped around a request's time in its download slot, and `send` around its sending.
    No middleware could hold back a request that is already waiting in a slot.
    """

    def __init__(self, crawler: Crawler, queue: AroundDownload, send: AroundDownload) -> None:
        self._crawler = crawler
        engine: Any = crawler.engine
        self._engine, downloader, handlers = engine, engine.downloader, engine.downloader.handlers
        downloader._enqueue_request = partial(queue, downloader._enqueue_request)
        handlers.download_request_async = partial(send, handlers.download_request_async)
        self._places: int = downloader.total_concurrency
        #: The requests that the downloader has, also those that a middleware keeps waiting.
        self.active: Collection[Request] = downloader.active

    @property
    def is_closing(self) -> bool:
        return not self._crawler.crawling or self._engine._slot.closing is not None

    def set_extra_places(self, number: int) -> None:
        """Let the downloader have this many requests more than CONCURRENT_REQUESTS."""
        if self._places and self._engine.downloader.total_concurrency != self._places + number:
            self._engine.downloader.total_concurrency = self._places + number
            self._engine._slot.nextcall.schedule()
