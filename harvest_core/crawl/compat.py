"""All that we patch in Scrapy and its plugins, and all that we use of their private API.

Each piece stands where there is no public hook, changes only the running crawler unless it says
otherwise, and is called when first needed. tests/neighbours/test_compat.py names the behaviour
that each relies on.
"""

from __future__ import annotations

from contextlib import closing, contextmanager, suppress
from functools import partial
from inspect import iscoroutinefunction
from traceback import walk_stack
from typing import TYPE_CHECKING, Any

from scrapy import signals
from scrapy.exceptions import DontCloseSpider
from scrapy.extensions.feedexport import FeedExporter
from scrapy.utils.defer import ensure_awaitable, maybe_deferred_to_future
from twisted.internet.defer import DeferredLock
from twisted.python.failure import Failure

from harvest_core.crawl.settings import wants_changes

if TYPE_CHECKING:
    from collections.abc import Awaitable, Callable, Collection, Container, Generator, Iterator

    from scrapy import Request, Spider
    from scrapy.crawler import Crawler
    from scrapy.extensions.feedexport import FeedSlot
    from scrapy.http import Response

    Download = Callable[[Request], Awaitable[Response]]
    AroundDownload = Callable[[Download, Request], Awaitable[Response]]


def _wrap(owner: object, method: str, wrapper: Callable[..., Any]) -> None:
    """`wrapper` gets the method, and then its arguments."""
    setattr(owner, method, partial(wrapper, getattr(owner, method)))


def _engine(crawler: Crawler) -> Any:
    return crawler.engine


def is_trial(crawler: Crawler) -> bool:
    """Whether the crawler is being set up by `scrapy fetch`, `view`, `parse`, `check` or `shell`.

    The shell shows only as the caller; the others replace the spider's start.
    """
    home = getattr(crawler.spidercls.start, "__module__", None) or ""
    return home.startswith("scrapy.commands.") or any(
        frame.f_globals.get("__name__") == "scrapy.commands.shell" for frame, _ in walk_stack(None)
    )


def use_bundled_suffix_list() -> None:
    """For the whole process. Scrapy's cookies have an extractor; scrapy-poet uses the default."""
    from scrapy.downloadermiddlewares import cookies
    from tldextract import tldextract

    for extractor in (cookies._split_domain, tldextract.TLD_EXTRACTOR):
        extractor.suffix_list_urls = ()


# Items and closing


async def process_item(crawler: Crawler, item: object, response: Response | None) -> None:
    """Take an item through the pipelines to the feeds."""
    await _engine(crawler).scraper.start_itemproc_async(item, response=response)


def around_each_item(crawler: Crawler, wrapper: Callable[..., Awaitable[None]]) -> None:
    """`wrapper(process, item, **arguments)` spans an item's way through pipelines and feeds."""
    _wrap(_engine(crawler).scraper, "start_itemproc_async", wrapper)


def before_pipelines_close(crawler: Crawler, last_step: Callable[[], Awaitable[None]]) -> None:
    """`spider_idle` never fires on CLOSESPIDER_* or Ctrl-C, and `spider_closed` comes too late."""

    async def close(close_pipelines: Callable[[], Awaitable[None]]) -> None:
        await last_step()
        await close_pipelines()

    _wrap(_engine(crawler).scraper, "close_spider_async", close)


def on_closing(crawler: Crawler, note: Callable[[str], None]) -> None:
    """`note` gets the finish reason, which `spider_closed` tells only after the pipelines close."""

    def close(close_spider: Callable[..., Any], *, reason: str = "cancelled", **more: Any) -> Any:
        note(reason)
        return close_spider(reason=reason, **more)

    _wrap(_engine(crawler), "close_spider_async", close)


def is_closing(crawler: Crawler) -> bool:
    """For a spider that has opened. Callbacks and pipelines may still be running."""
    slot = _engine(crawler)._slot
    return slot is None or slot.closing is not None


def lead_pipelines(crawler: Crawler, process: Callable[..., Any]) -> bool:
    """Make `process` the first `process_item`, and tell whether all others are synchronous."""
    chain: Any = getattr(_engine(crawler).scraper.itemproc, "methods", {}).get("process_item", ())
    if process not in chain:
        return False
    if chain[0] != process:
        chain.remove(process)
        chain.appendleft(process)
    return not any(iscoroutinefunction(other) for other in chain if other != process)


# Feeds


def replace_exporter(crawler: Crawler, old: type[Any], new: type[Any]) -> None:
    """FEED_EXPORTERS is read before a pipeline or a middleware is made."""
    if feeds := crawler.get_extension(FeedExporter):
        feeds.exporters.update({name: new for name, one in feeds.exporters.items() if one is old})


def skip_empty_feeds(crawler: Crawler) -> None:
    """As FEED_STORE_EMPTY=False, for a crawl that is running. Earlier changes must not stay."""
    feeds = crawler.get_extension(FeedExporter)
    for slot in feeds.slots if feeds and not wants_changes(crawler.settings) else ():
        slot.store_empty = False


class FeedGuard:
    """Calls `on_failure(uri, storage, error)` once for a feed that cannot be written, and drops it.

    Scrapy would log a traceback for each item, skip the other feeds, and might store the feed.
    """

    def __init__(self, crawler: Crawler, on_failure: Callable[[str, object, OSError], None]):
        self._on_failure = on_failure
        self._failed: set[FeedSlot] = set()
        self._turn = DeferredLock()
        if feeds := crawler.get_extension(FeedExporter):
            self._feeds: Any = feeds
            crawler.signals.disconnect(feeds.item_scraped, signals.item_scraped)
            write = self._write_async if iscoroutinefunction(feeds.item_scraped) else self._write
            crawler.signals.connect(write, signals.item_scraped, weak=False)
            _wrap(feeds, "_close_slot", self._close)

    def _write(self, item: Any, spider: Spider) -> None:
        with closing(self._one_at_a_time()) as slots:
            for slot in slots:
                with self._guarding(slot):
                    self._feeds.item_scraped(item, spider)

    async def _write_async(self, item: Any, spider: Spider) -> None:
        """From Scrapy 2.20, in which an exporter may wait."""
        if not (turn := self._turn.acquire()).called:
            await maybe_deferred_to_future(turn)
        try:
            with closing(self._one_at_a_time()) as slots:
                for slot in slots:
                    with self._guarding(slot):
                        await self._feeds.item_scraped(item, spider)
        finally:
            self._turn.release()

    def _one_at_a_time(self) -> Generator[FeedSlot]:
        """Scrapy sees only the feed in hand, so that a failure names it and spares the others."""
        slots, onward = self._feeds.slots, []
        try:
            for slot in slots:
                self._feeds.slots = [slot]
                if slot not in self._failed:
                    yield slot
                onward += self._feeds.slots  # a full batch is replaced by the next
        finally:
            self._feeds.slots = onward + slots[len(onward) :]

    @contextmanager
    def _guarding(self, slot: FeedSlot) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self._failed.add(slot)
            self._on_failure(slot.uri, slot.storage, error)

    async def _close(
        self, close: Callable[[FeedSlot, Spider], Awaitable[None]], slot: FeedSlot, spider: Spider
    ) -> None:
        if slot.file and slot not in self._failed:
            with self._guarding(slot):
                finish: Callable[[], Any] = slot.finish_exporting
                await ensure_awaitable(finish())
                if not slot.file.closed:
                    slot.file.flush()
        if slot not in self._failed:
            await close(slot, spider)
        elif slot.file:
            with suppress(OSError):
                slot.file.close()


# Pacing


class Downloads:
    """The open spider's downloader, past its middlewares and so past the HTTP cache.

    `queue` is wrapped around a request's time in its download slot, and `send` around its sending.
    No middleware could hold back a request that is already waiting in a slot.
    """

    def __init__(self, crawler: Crawler, queue: AroundDownload, send: AroundDownload) -> None:
        self._crawler = crawler
        self._downloader = downloader = _engine(crawler).downloader
        _wrap(downloader, "_enqueue_request", queue)
        _wrap(downloader.handlers, "download_request_async", send)
        self._places: int = downloader.total_concurrency
        #: The requests that the downloader has, also those that a middleware keeps waiting.
        self.active: Collection[Request] = downloader.active

    @property
    def is_closing(self) -> bool:
        return not self._crawler.crawling or is_closing(self._crawler)

    def set_extra_places(self, number: int) -> None:
        """Let the downloader have this many requests more than CONCURRENT_REQUESTS."""
        if self._places and self._downloader.total_concurrency != self._places + number:
            self._downloader.total_concurrency = self._places + number
            wake_engine(self._crawler)


# Several workers


def requests_in_progress(crawler: Crawler) -> Container[Request]:
    """A request is in it until its callback has run and its items have passed the pipelines."""
    requests: Container[Request] = _engine(crawler)._slot.inprogress
    return requests


def wake_engine(crawler: Crawler) -> None:
    """An idle engine would ask its scheduler again only after some seconds."""
    _engine(crawler)._slot.nextcall.schedule()


def have_last_word_on_idle(crawler: Crawler, may_close: Callable[[bool], bool]) -> None:
    """`may_close` is told whether a handler of `spider_idle` objects, which no handler can see."""

    def send(send_to_all: Callable[..., Any], signal: object, **arguments: Any) -> Any:
        answers = send_to_all(signal, **arguments)
        errors = (getattr(answer, "value", None) for _, answer in answers)
        if signal is not signals.spider_idle or may_close(
            any(isinstance(error, DontCloseSpider) for error in errors)
        ):
            return answers
        return [*answers, (may_close, Failure(DontCloseSpider()))]  # type: ignore[no-untyped-call]

    _wrap(crawler.signals, "send_catch_log", send)


class RedisScheduler:
    """The parts of scrapy-redis's running scheduler. `methods` take the place of its own."""

    def __init__(self, crawler: Crawler, **methods: Callable[..., Any]) -> None:
        scheduler = _engine(crawler)._slot.scheduler
        self.queue, self.filter, self.enqueue = (
            scheduler.queue,
            scheduler.df,
            scheduler.enqueue_request,
        )
        self.encode, self.decode = self.queue._encode_request, self.queue._decode_request
        self.counts_queued = type(scheduler).__module__ != "scrapy_redis.scheduler"
        if not self.counts_queued:
            scheduler.stats = None  # it counts in a way that Scrapy warns of
        scheduler.persist = True  # or the first worker to close would clear the others' queue
        vars(scheduler).update(methods)


# Rendering


def browser_handler(crawler: Crawler, launch_options: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """A scrapy-playwright handler that opens no context by itself, and the user's named contexts.

    It lacks the plain HTTP client of its base class, the only part that needs a reactor.
    """
    from unittest.mock import patch

    from scrapy.core.downloader.handlers.http11 import HTTP11DownloadHandler
    from scrapy_playwright import handler as module

    class NoClient(HTTP11DownloadHandler):
        def __init__(self, crawler: Crawler) -> None:
            self._crawler = crawler

        async def close(self) -> None:
            pass

    with patch.object(module, "verify_installed_reactor"):
        handler = type("Handler", (module.ScrapyPlaywrightDownloadHandler, NoClient), {})(crawler)
    config = handler.config
    contexts, config.startup_context_kwargs = config.startup_context_kwargs, {}
    config.launch_options = launch_options
    return handler, contexts


async def launch(handler: Any) -> None:
    """Start a scrapy-playwright handler, as the signal `engine_started` would have."""
    await handler._maybe_future_from_coro(handler._launch())
