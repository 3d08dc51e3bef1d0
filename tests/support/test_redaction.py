import pytest
from scrapy import Spider
from scrapy.crawler import Crawler
from scrapy.http import Response

from harvest_core.crawl.redaction import Redaction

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
    redaction.credentials.watch_response(Response("https://shop.example/", headers=cookies))
    assert redaction.clean_url(f"https://shop.example{target}") == f"https://shop.example{public}"
