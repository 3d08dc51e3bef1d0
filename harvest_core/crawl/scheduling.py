"""Whether a run takes its requests from a queue in Redis, and keeping trials away from that."""

from __future__ import annotations

from typing import TYPE_CHECKING

from scrapy.settings import default_settings
from scrapy.utils.misc import load_object

from harvest_core.errors import HarvestError

if TYPE_CHECKING:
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
    if settings["HARVEST_REDIS_URL"] or shares_queue(settings):  # which has the earlier rows
        settings.set("HARVEST_CHANGES", False, "cmdline")
    settings.set("HARVEST_REDIS_URL", None, "cmdline")
    if shares_queue(settings):
        for name in ("SCHEDULER", "DUPEFILTER_CLASS"):
            settings.set(name, getattr(default_settings, name), "cmdline")
