from airports.items import Airport
from airports.settings import DEMO_SITE
from scrapy_harvest import HarvestSpider


class WholeSpider(HarvestSpider):
    """The whole site: every airport, in these columns, from the home page."""

    name = "whole"
    fields = Airport

    def __init__(self, site=DEMO_SITE, **arguments):
        super().__init__(**arguments)
        self.start_urls = [site]
