from __future__ import annotations

from typing import TYPE_CHECKING

from harvest_core.crawl.settings import read_bool
from harvest_core.crawl.wiring import HarvestAddon
from harvest_core.unchanged.middleware import UNCHANGED_PAGES
from scrapy_depta.support.scope import SCOPE

from .crawl.queue import install_queue
from .inputs.task import is_wanted

if TYPE_CHECKING:
    from scrapy.settings import BaseSettings


class Addon(HarvestAddon):
    """Turns on `DipreMiddleware` and, with DIPRE_STEER, `SteeredQueue`."""

    components = (
        SCOPE,
        UNCHANGED_PAGES,
        ("SPIDER_MIDDLEWARES", "scrapy_dipre.DipreMiddleware", 600),
    )

    def update_settings(self, settings: BaseSettings) -> None:
        super().update_settings(settings)
        if read_bool(settings, "DIPRE_STEER", False) and is_wanted(settings):
            install_queue(settings)
