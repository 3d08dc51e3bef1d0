import pytest

from harness import redirect
from harvest_core.crawl.scope import Scope


@pytest.mark.parametrize(
    ("given", "url", "allowed"),
    [
        ("http://shop.example/a", "https://shop.example/b", True),
        ("http://shop.example", "http://WWW.Shop.example./", True),
        ("http://www.shop.example", "http://shop.example/", True),
        ("http://www.shop.example", "http://eu.shop.example/", True),
        ("http://bücher.example", "http://xn--bcher-kva.example/", True),
        ("http://[::1]:8000/", "http://[::1]:8000/a", True),
        ("http://eu.shop.example", "http://shop.example/", False),
        ("http://www.example", "http://other.example/", False),
        ("http://shop.example", "http://myshop.example/", False),
        ("http://shop.example", "http://shop.example.other.example/", False),
        ("http://shop.example", "http://shop.example@other.example/", False),
        ("http://shop.example", "http://shop.example:8080/", False),
        ("http://shop.example", "file://shop.example/a", False),
        ("http://shop.example", "http://shop.example:port/", False),
        ("http://shop.example", "http://[broken/", False),
    ],
)
def test_sites_given(given, url, allowed):
    assert Scope([given]).allows(url) is allowed


@pytest.mark.parametrize("domains", [["cdn.example", "b.example"], "cdn.example, B.example"])
def test_allowed_domains_add_to_the_sites(domains):
    scope = Scope(["http://a.example"], domains)
    assert scope.allows("http://a.example/")
    assert scope.allows("http://www.b.example:8080/")
    assert not scope.allows("http://c.example/")


def test_only_held_requests_are_stopped_at_a_redirect(serve, scrapy):
    other = serve({"/ours": "page", "/theirs": "page"})
    site = serve(lambda visit: redirect(other.url(visit.path)))
    run = scrapy.crawl(
        """
        import scrapy
        from harvest_core.crawl.scope import Scope

        class Both(scrapy.Spider):
            name = "both"

            async def start(self):
                ours = scrapy.Request(self.site + "ours", errback=self.failed, dont_filter=True)
                yield Scope([self.site]).hold(ours)
                yield scrapy.Request(self.site + "theirs")

            def parse(self, response):
                pass

            def failed(self, failure):
                yield {"error": failure.type.__name__}
        """,
        "-a",
        f"site={site.url()}",
        settings={"ADDONS": {"scrapy_deepweb.Addon": 1}},
    )
    assert other.targets == ["/theirs"]
    assert run.items == [{"error": "OutOfScope"}]


def test_robots_txt_holds_where_allowed_domains_lacks_the_site(serve, scrapy):
    site = serve({"/robots.txt": "User-agent: *\nDisallow: /", "/": "<p>Private</p>"})
    run = scrapy.run("records", site.url(), "-a", "allowed_domains=other.example")
    assert (site.targets, run.status) == ([], 1)
