"""Listing pages, and a plain spider, for the tests of the Scrapy layer."""

PER_PAGE = 6
SPIDER = """
import scrapy

class Shop(scrapy.Spider):
    name = "shop"

    async def start(self):
        yield scrapy.Request(self.url, dont_filter=True)

    def parse(self, response):
        yield from response.follow_all(css="nav a")
"""


def titles(*pages):
    return [f"Teapot model {page}-{place}" for page in pages for place in range(PER_PAGE)]


def listing(page, next_url=None, echo=""):
    cards = "".join(
        f'<li class="product"><h2 class="title"><a href="/item/{page}-{place}{echo}">{title}</a>'
        f'</h2><p class="summary">Glazed by hand, holds {place + 2} cups of tea.</p>'
        f'<span class="price">${page}{place}.50</span></li>'
        for place, title in enumerate(titles(page))
    )
    pager = f'<a rel="next" href="{next_url}">Next</a>' if next_url else ""
    return (
        "<html><head><title>Teapots</title></head><body><!-- only in the markup -->"
        f'<h1>Teapots</h1><ul class="products">{cards}</ul>{pager}</body></html>'
    )


def titles_in(items):
    return [item["title"] for item in items]
