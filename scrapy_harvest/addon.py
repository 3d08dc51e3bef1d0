"""The one add-on for all jobs."""

from __future__ import annotations

from typing import TYPE_CHECKING

import scrapy_depta.addon
import scrapy_dipre.addon
from harvest_core.crawl.wiring import HarvestAddon

if TYPE_CHECKING:
    from scrapy.settings import BaseSettings


class Addon(HarvestAddon):
    """Each component does nothing until its settings, or a spider of ours, ask for it."""

    components = scrapy_depta.addon.Addon.components

    def update_settings(self, settings: BaseSettings) -> None:
        super().update_settings(settings)
        scrapy_dipre.addon.Addon().update_settings(settings)


class SpiderAddon(HarvestAddon):
    """For `scrapy harvest`, whose spider brings its own components."""
