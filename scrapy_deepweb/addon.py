"""The add-on."""

from harvest_core.crawl.wiring import HarvestAddon
from harvest_core.unchanged.middleware import UNCHANGED_PAGES
from scrapy_depta.support.scope import SCOPE


class Addon(HarvestAddon):
    """Wires what the suite's components share. `DeepWebSpider` adds its own."""

    components = (SCOPE, UNCHANGED_PAGES)
