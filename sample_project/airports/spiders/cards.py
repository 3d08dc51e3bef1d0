import scrapy

from airports.settings import DEMO_SITE
from scrapy_depta import ListingPage, next_page


class CardsSpider(scrapy.Spider):
    """Listings: every card of a paged directory becomes an item."""

    name = "cards"
    start_urls = [f"{DEMO_SITE}/directory"]

    def parse(self, response):
        yield ListingPage.from_response(response)
        if url := next_page(response):
            yield response.follow(url)
