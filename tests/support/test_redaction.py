import pytest
from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.http import Response

from harness import Reply
from harvest_core.crawl.redaction import Redaction
from shop import listing

TOKEN = "Zx81Kq92Lm73Np64Rs55"


@pytest.mark.parametrize(
    ("target", "public"),
    [
        (f"/list?page=2&v={TOKEN}", "/list?page=2"),
        (f"/s/{TOKEN}/list", "/s/.../list"),
        ("/list?in=garden-furniture-2024", "/list?in=garden-furniture-2024"),
        ("/list?id=Ab12Cd34Ef56Gh78", "/list?id=Ab12Cd34Ef56Gh78"),
    ],
)
def test_an_address_loses_a_cookies_value_only_if_that_is_a_token(target, public):
    redaction = Redaction(Crawler(Spider))
    cookies = {"Set-Cookie": [f"visit={TOKEN}", "last=garden-furniture-2024"]}
    url = "https://shop.example/"
    redaction.watch_response(Response(url, headers=cookies), Request(url))
    assert redaction.clean_url(f"https://shop.example{target}") == f"https://shop.example{public}"


SPIDER = """
    import logging, scrapy
    from scrapy_depta import ListingPage

    class Own(scrapy.Spider):
        name = "own"

        async def start(self):
            yield scrapy.Request(f"{self.site}/list?page=1")

        def parse(self, response):
            yield ListingPage.from_response(response)
            yield response.follow("/other?token=theirs1", self.other)

        def other(self, response):
            self.logger.warning("Spider: %s/list?token=theirs2", self.site)
            logging.getLogger("scrapy_shop").warning("Module: %s/list?token=theirs3", self.site)
            yield response.follow("/list?page=2&token=ours1", self.last)

        def last(self, response):
            yield ListingPage.from_response(response)
"""


@pytest.mark.parametrize("settings", [{}, {"DEPTA_URLS": "/list"}, {"HARVEST_DETAILS": True}])
def test_only_our_lines_and_scrapys_about_our_pages_are_cleaned(serve, scrapy, settings):
    def page(visit):
        return Reply(listing(visit.fields.get("page", 1), echo="?sid=ours2"))

    site = serve(page)
    settings = {"ADDONS": {"scrapy_depta.Addon": 100}, "REFERER_ENABLED": False, **settings}
    log = scrapy.crawl(SPIDER, "-a", f"site={site.url('')}", settings=settings).stderr
    assert f"Crawled (200) <GET {site.url('/other?token=theirs1')}>" in log
    assert f"Spider: {site.url('/list?token=theirs2')}\n" in log
    assert f"Module: {site.url('/list?token=theirs3')}\n" in log
    assert f"Crawled (200) <GET {site.url('/list?page=2')}>" in log
    assert "ours1" not in log and "ours2" not in log
