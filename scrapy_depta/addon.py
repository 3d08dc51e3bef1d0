"""The add-on for listings."""

from harvest_core.crawl.wiring import HarvestAddon
from harvest_core.rendering import RenderMiddleware
from harvest_core.unchanged.middleware import UNCHANGED_PAGES
from scrapy_depta.crawl.pipeline import DeptaPipeline
from scrapy_depta.middleware import DeptaMiddleware
from scrapy_depta.support.scope import SCOPE


class Addon(HarvestAddon):
    components = (
        SCOPE,
        UNCHANGED_PAGES,
        ("ITEM_PIPELINES", DeptaPipeline, -1000),
        # On the engine's side, where the user's middlewares don't meet the pages that it adds.
        ("SPIDER_MIDDLEWARES", DeptaMiddleware, 30),
        # Responses reach it redirected and decompressed, and the HTTP cache holds them unrendered.
        ("DOWNLOADER_MIDDLEWARES", RenderMiddleware, 540),
    )
