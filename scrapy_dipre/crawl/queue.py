"""The scheduler's priority queue for a steered crawl. `policy` chooses."""

from __future__ import annotations

import logging
from collections import Counter
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from scrapy import signals
from scrapy.http import Response
from scrapy.pqueues import DownloaderAwarePriorityQueue
from scrapy.settings import SETTINGS_PRIORITIES
from scrapy.utils.misc import load_object

from harvest_core.crawl.scheduling import shares_queue
from harvest_core.crawl.settings import read_bool
from harvest_core.crawl.wiring import one_per_crawler
from harvest_core.page import PageError

from ..page_types.crawl_order import OTHER_KINDS, Lane, Steering
from ..page_types.page_kinds import PageKinds
from .pages import is_page

if TYPE_CHECKING:
    from scrapy import Request
    from scrapy.crawler import Crawler
    from scrapy.settings import BaseSettings

logger = logging.getLogger(__name__)

QUEUE_SETTING = "SCHEDULER_PRIORITY_QUEUE"
MAX_LANES = 200
"""Under JOBDIR a lane holds open files. Past this, a site's further kinds share one lane."""
MAX_NAME_BYTES = 200
"""A lane's name is that of its folder."""


class SteeredQueue(DownloaderAwarePriorityQueue):
    """Keeps a queue for each lane where Scrapy keeps one for each host.

    They are stored alike, so a JOBDIR can be resumed with steering turned on or off.
    """

    def __init__(self, crawler: Crawler, *args: Any, **kwargs: Any) -> None:
        super().__init__(crawler, *args, **kwargs)
        assert crawler.engine
        self._downloader = crawler.engine.downloader
        self._steering = one_per_crawler(crawler, _new_steering)
        self._kinds = kinds_for(crawler)
        self._lanes = {name: _lane_named(name) for name in self.pqueues}

    def push(self, request: Request) -> None:
        referrer = (request.headers.get("Referer") or b"").decode(errors="replace")
        if origins := request.meta.get("redirect_urls"):
            self._kinds.redirect(origins[0], request.url)
        host = self._downloader.get_slot_key(request)
        is_sought = self._kinds.names_a_seed(request.url)
        lane = self._steering.admit(host, request.url, referrer, names_a_seed=is_sought)
        name = "\t".join(lane)
        if name not in self.pqueues:
            is_full = len(self.pqueues) >= MAX_LANES and not is_sought
            if is_full or len(name.encode()) > MAX_NAME_BYTES:
                name = lane.host
            if name not in self.pqueues:
                self.pqueues[name], self._lanes[name] = self.pqfactory(name), _lane_named(name)
        self.pqueues[name].push(request)

    def pop(self) -> Request | None:
        """Requests for a busy host stay here, where what is learnt meanwhile can reorder them."""
        busy = self._busy_hosts() if self._lanes else ()
        while names := {lane: name for name, lane in self._lanes.items() if lane.host not in busy}:
            priorities = {lane: -(self.pqueues[name].curprio or 0) for lane, name in names.items()}
            name = names[self._steering.choose(priorities)]
            request = self.pqueues[name].pop()
            if request is None or not self.pqueues[name]:
                self.pqueues.pop(name).close()
                del self._lanes[name]
            if request is not None:
                return request
        return None

    def peek(self) -> Request | None:
        raise NotImplementedError("A steered queue chooses only when a request is taken")

    def close(self) -> dict[str, list[int]]:
        self._lanes.clear()
        return super().close()

    def _busy_hosts(self) -> set[str]:
        # A slot's own count leaves out the requests still in the downloader middlewares.
        downloader = self._downloader
        busy = set()
        for host, active in Counter(map(downloader.get_slot_key, downloader.active)).items():
            slot = downloader.slots.get(host)
            if active >= (slot.concurrency if slot else downloader.domain_concurrency):
                busy.add(host)
        return busy


def _lane_named(name: str) -> Lane:
    parts = name.split("\t")
    return Lane(*parts) if len(parts) == len(Lane._fields) else Lane(name, name, OTHER_KINDS)


def steering_for(crawler: Crawler) -> Steering | None:
    """The policy behind the crawl's queue, if the crawl is steered."""
    settings = crawler.settings
    if _has_our_queue(settings):
        return one_per_crawler(crawler, _new_steering)
    # The command asks for steering by default, but nobody expects it of a queue in Redis.
    is_default = (settings.getpriority("DIPRE_STEER") or 0) <= SETTINGS_PRIORITIES["command"]
    if read_bool(settings, "DIPRE_STEER", False) and not (is_default and shares_queue(settings)):
        if own := _own_choice(settings):
            logger.warning("The crawl is not steered, since it has its own %s", own)
        else:
            logger.warning(
                "DIPRE_STEER needs the add-on, or %s = 'scrapy_dipre.SteeredQueue'", QUEUE_SETTING
            )
    return None


def kinds_for(crawler: Crawler) -> PageKinds:
    """Of a steered crawl."""
    return one_per_crawler(crawler, _Observer).kinds


def _new_steering(crawler: Crawler) -> Steering:
    return Steering(kinds_for(crawler).kind_of)


class _Observer:
    """Shows each page to `PageKinds`, before the spider follows its links."""

    def __init__(self, crawler: Crawler) -> None:
        self.kinds = PageKinds()
        crawler.signals.connect(self._received, signals.response_received)

    def _received(self, response: Response) -> None:
        if is_page(response):
            with suppress(PageError):  # the middleware reports it
                self.kinds.observe(response.url, response)


def install_queue(settings: BaseSettings) -> None:
    """Steer the crawl, unless the user has chosen a scheduler or a queue."""
    if not _own_choice(settings):
        settings.set(QUEUE_SETTING, SteeredQueue, "cmdline")


def _has_our_queue(settings: BaseSettings) -> bool:
    queue = load_object(settings[QUEUE_SETTING])
    return isinstance(queue, type) and issubclass(queue, SteeredQueue)


def _own_choice(settings: BaseSettings) -> str | None:
    """The setting, if any, by which the user has chosen how requests are ordered."""
    for name in ("SCHEDULER", QUEUE_SETTING):
        if (settings.getpriority(name) or 0) > SETTINGS_PRIORITIES["default"]:
            return name
    return None
