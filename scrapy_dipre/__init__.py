"""From a few example items to all items of that kind, across sites."""

from typing import TYPE_CHECKING

from harvest_core.lazy import lazy_names

if TYPE_CHECKING:
    from scrapy_dipre.addon import Addon
    from scrapy_dipre.crawl.middleware import DipreMiddleware
    from scrapy_dipre.crawl.queue import SteeredQueue
    from scrapy_dipre.storage.provenance import look_up

__all__ = ["Addon", "DipreMiddleware", "SteeredQueue", "look_up"]

_MODULES = {
    "Addon": ".addon",
    "DipreMiddleware": ".crawl.middleware",
    "SteeredQueue": ".crawl.queue",
    "look_up": ".storage.provenance",
}

__getattr__ = lazy_names(__name__, _MODULES)
