from urllib.parse import urljoin

import scrapy

from airports.settings import DEMO_SITE
from scrapy_depta import ListingPage, next_page


class CardsSpider(scrapy.Spider):
    """Listings: every card of a paged directory becomes an item."""

    name = "cards"

    def __init__(self, site=DEMO_SITE, **arguments):
        super().__init__(**arguments)
        self.start_urls = [urljoin(site, "/directory")]

    def parse(self, response):
        yield ListingPage.from_response(response)
        if url := next_page(response):
            yield response.follow(url)
