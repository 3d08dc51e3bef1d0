from urllib.parse import urljoin

from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import CrawlSpider, Rule

from airports.settings import DEMO_SITE


class CodesSpider(CrawlSpider):
    """Relations: five Norwegian airports teach the crawl to read four differently styled lists."""

    name = "codes"
    rules = [Rule(LinkExtractor(allow="/guides/"))]
    custom_settings = {
        "DIPRE_SEEDS": "airports/seeds.csv",
        "DIPRE_ITEM_CLASS": "airports.items.AirportCode",
    }

    def __init__(self, site=DEMO_SITE, **arguments):
        super().__init__(**arguments)
        self.start_urls = [urljoin(site, "/guides/")]
