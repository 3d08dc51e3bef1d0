"""Whether a run takes its requests from a queue in Redis, and keeping trials away from that."""

from __future__ import annotations

from traceback import walk_stack
from typing import TYPE_CHECKING

from scrapy.settings import default_settings
from scrapy.utils.misc import load_object

from harvest_core.errors import HarvestError

if TYPE_CHECKING:
    from scrapy.crawler import Crawler
    from scrapy.settings import BaseSettings

NEEDS_REDIS = "Several workers need scrapy-redis and redis: pip install 'scrapy-harvest[redis]'"


def shares_queue(settings: BaseSettings) -> bool:
    """Whether the scheduler is scrapy-redis's, or a subclass of it."""
    try:
        lineage = getattr(load_object(settings["SCHEDULER"]), "__mro__", ())
    except ImportError as error:
        if error.name in ("redis", "scrapy_redis"):
            raise HarvestError(NEEDS_REDIS) from None
        raise
    return any(base.__module__ == "scrapy_redis.scheduler" for base in lineage)


def work_alone(settings: BaseSettings) -> None:
    """Keep a run out of the shared crawl that a project's settings describe."""
    settings.set("HARVEST_REDIS_URL", None, "cmdline")
    if shares_queue(settings):
        for name in ("SCHEDULER", "DUPEFILTER_CLASS"):
            settings.set(name, getattr(default_settings, name), "cmdline")


def is_trial(crawler: Crawler) -> bool:
    """Whether the crawler is being set up by `scrapy fetch`, `view`, `parse`, `check` or `shell`.

    Scrapy does not say. The shell shows only as the caller; the others replace the spider's start.
    """
    home = getattr(crawler.spidercls.start, "__module__", None) or ""
    return home.startswith("scrapy.commands.") or any(
        frame.f_globals.get("__name__") == "scrapy.commands.shell" for frame, _ in walk_stack(None)
    )
