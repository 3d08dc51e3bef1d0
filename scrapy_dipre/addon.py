from scrapy_depta.support.wiring import HarvestAddon


class Addon(HarvestAddon):
    """Turns on `DipreMiddleware`."""

    components = (("SPIDER_MIDDLEWARES", "scrapy_dipre.DipreMiddleware", 600),)
