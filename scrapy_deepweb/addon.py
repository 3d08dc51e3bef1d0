"""The add-on."""

from scrapy_depta.support.wiring import HarvestAddon


class Addon(HarvestAddon):
    """Wires what the suite's components share. `DeepWebSpider` adds its own."""
