"""The add-on for listings."""

from scrapy_depta.middleware import DeptaMiddleware
from scrapy_depta.pipeline import DeptaPipeline
from scrapy_depta.rendering import RenderMiddleware
from scrapy_depta.support.wiring import HarvestAddon


class Addon(HarvestAddon):
    components = (
        ("ITEM_PIPELINES", DeptaPipeline, 0),
        # On the engine's side, where the user's middlewares don't meet the pages that it adds.
        ("SPIDER_MIDDLEWARES", DeptaMiddleware, 30),
        # Responses reach it redirected and decompressed, and the HTTP cache holds them unrendered.
        ("DOWNLOADER_MIDDLEWARES", RenderMiddleware, 540),
    )
