"""Each command and add-on beside scrapy-poet, scrapy-zyte-api and the cache, and reactorless."""

import json
from base64 import b64decode, b64encode
from urllib.parse import urlsplit

import pytest
from scrapy.settings import default_settings

from forms.library import SPIDER, Expiring, Library, has_every_book_once
from harness import Reply, Visit, cluster_settings
from listings.test_rendering import needs_chromium
from relations.bookshop import BOOKS, SEEDS, book_page, books_in, links, shelf
from shop import listing, titles, titles_in

OURS = {"scrapy_depta.Addon": 100, "scrapy_dipre.Addon": 200, "scrapy_deepweb.Addon": 300}
NEIGHBOURS = ["poet", "zyte", "cache"]
if hasattr(default_settings, "TWISTED_REACTOR_ENABLED"):  # Scrapy 2.14 always has a reactor
    NEIGHBOURS.append("no reactor")
VIA_API = "Via-Api"


def zyte_api(site):
    """A mock of the service, which asks `site` in this process, whatever the address."""

    def answer(visit):
        asked = json.loads(visit.body)
        headers = {one["name"]: one["value"] for one in asked.get("customHttpRequestHeaders", ())}
        if cookies := asked.get("experimental", {}).get("requestCookies"):
            headers["Cookie"] = "; ".join({f"{one['name']}={one['value']}" for one in cookies})
        target = urlsplit(asked["url"])._replace(scheme="", netloc="").geturl()
        method, sent = asked.get("httpRequestMethod", "GET"), asked.get("httpRequestBody", "")
        reply = site.answer(Visit(method, target, {**headers, VIA_API: "yes"}, b64decode(sent)))
        headers = {"Content-Type": "text/html; charset=utf-8", **reply.headers}
        name, _, value = headers.get("Set-Cookie", "").partition("=")
        cookie = {"name": name, "value": value, "domain": "127.0.0.1", "path": "/"}
        response = {
            "url": asked["url"],
            "statusCode": reply.status,
            "httpResponseBody": b64encode(reply.body.encode()).decode(),
            "httpResponseHeaders": [{"name": n, "value": v} for n, v in headers.items()],
            "experimental": {"responseCookies": [cookie] if name else []},
        }
        return Reply(json.dumps(response), headers={"Content-Type": "application/json"})

    return answer


@pytest.fixture(params=NEIGHBOURS)
def beside(request, serve):
    """`beside(pages, crawl)` returns the run of `crawl(site, settings)` beside one neighbour."""

    def run(pages, crawl):
        site, settings = serve(pages), {"ADDONS": dict(OURS), "LOG_LEVEL": "WARNING"}
        if request.param == "poet":
            settings["ADDONS"]["scrapy_poet.Addon"] = 400
        elif request.param == "zyte":
            settings["ADDONS"]["scrapy_zyte_api.Addon"] = 500
            settings |= {"ZYTE_API_KEY": "made-up", "ZYTE_API_URL": serve(zyte_api(site)).url()}
            settings["ZYTE_API_EXPERIMENTAL_COOKIES_ENABLED"] = True
        elif request.param == "cache":
            settings["HTTPCACHE_ENABLED"] = True
            first = crawl(site, settings)
            first_visits = len(site.visits)
        else:
            settings["TWISTED_REACTOR_ENABLED"] = False
        outcome = crawl(site, settings)
        assert outcome.status == 0 and "ERROR" not in outcome.stderr, outcome.stderr
        assert request.param != "zyte" or all(VIA_API in visit.headers for visit in site.visits)
        if request.param == "cache":
            assert len(site.visits) - first_visits < first_visits
            assert sorted(map(str, outcome.items)) == sorted(map(str, first.items))
        return outcome

    return run


def teapots(visit):
    if visit.path.startswith("/item/"):
        name = f"Teapot model {visit.path[6:]}"
        return f"<h1>{name}</h1><dl><dt>Weight</dt><dd>{visit.path[6:]} kg</dd></dl>"
    page = int(visit.fields.get("page", 1))
    html = listing(page, page == 1 and "/?page=2&v=f3A9c07be1d24c58a6b7")
    headers = {"Set-Cookie": "visit=f3A9c07be1d24c58a6b7"}
    return Reply(html, headers=headers) if visit.path == "/" else None


def has_every_teapot(run):
    weights = [f"{title.split()[-1]} kg" for title in titles_in(run.items)]
    return sorted(titles_in(run.items)) == titles(1, 2) and weights == [
        item["weight"] for item in run.items
    ]


BOOKSHOP = {
    "/": shelf(BOOKS[:32], "/more"),
    "/more": shelf(BOOKS[32:]) + links("/book"),
    "/book": book_page(0),
    "/find": shelf([]),
}
OUT = ("-O", "items.jsonl")


def test_records(beside, scrapy):
    def crawl(site, settings):
        return scrapy.run("records", site.url(), "--details", *OUT, settings=settings)

    assert has_every_teapot(beside(teapots, crawl))


@needs_chromium
def test_records_in_a_browser(beside, scrapy):
    def crawl(site, settings):
        return scrapy.run("records", site.url(), "--render", *OUT, settings=settings)

    page = f"<body><script>document.body.innerHTML = {json.dumps(listing(1))}</script>"
    page += '<link rel="icon" href="data:,">'
    assert titles_in(beside({"/": page}, crawl).items) == titles(1)


def test_dipre(beside, scrapy):
    def crawl(site, settings):
        search = ("--search", site.url("/find?q={}"))
        settings = {**settings, "DIPRE_SEEDS": SEEDS}
        return scrapy.run("dipre", site.url(), *search, *OUT, settings=settings)

    assert books_in(beside(BOOKSHOP, crawl)) == sorted(BOOKS)


def test_sitemodel(beside, scrapy):
    def crawl(site, settings):
        return scrapy.run("sitemodel", site.url(), settings=settings)

    assert beside(BOOKSHOP, crawl).stdout.startswith("3 pages in")


@pytest.mark.parametrize("library", [Library(), Expiring(uses=9)], ids=["lasting", "expiring"])
def test_deepweb(beside, scrapy, library):
    def crawl(site, settings):
        return scrapy.run("deepweb", site.url(), *OUT, settings=settings)

    assert has_every_book_once(beside(library, crawl))


def test_a_form_spider(beside, scrapy):
    def crawl(site, settings):
        return scrapy.crawl(SPIDER, "-a", f"form_url={site.url()}", settings=settings)

    assert has_every_book_once(beside(Library(), crawl))


OWN_SPIDER = """
    import scrapy
    from scrapy_poet import DummyResponse

    class Own(scrapy.Spider):
        name = "own"

        async def start(self):
            yield scrapy.Request(self.url, self.follow)

        def follow(self, response):
            yield from response.follow_all(css="a[rel=next], body > a", callback=self.follow)

        def parse(self, response: DummyResponse):
            '''Beside scrapy-poet, a request that falls to this callback is not downloaded.'''
"""


def test_the_listings_add_on(beside, scrapy):
    def crawl(site, settings):
        settings = {**settings, "DEPTA_URLS": r"\d/(\?|$)", "HARVEST_DETAILS": True}
        return scrapy.crawl(OWN_SPIDER, "-a", f"url={site.url()}", settings=settings)

    assert has_every_teapot(beside(teapots, crawl))


def test_the_relations_add_on(beside, scrapy):
    def crawl(site, settings):
        settings = {**settings, "DIPRE_SEEDS": SEEDS, "DIPRE_SEARCH_URLS": site.url("/find?q={}")}
        settings["DIPRE_STEER"] = True
        return scrapy.crawl(OWN_SPIDER, "-a", f"url={site.url()}", settings=settings)

    assert books_in(beside(BOOKSHOP, crawl)) == sorted(BOOKS)


def test_a_block_in_the_cache_is_not_the_last_word(serve, scrapy):
    refusals = [Reply("<h1>Service unavailable</h1><p>Please try again later.</p>")]
    site = serve({"/": listing(1, "/p2"), "/p2": lambda _: (refusals or [listing(2)]).pop()})
    for _ in range(2):
        run = scrapy.run("records", site.url(), *OUT, settings={"HTTPCACHE_ENABLED": True})
        assert (run.status, titles_in(run.items)) == (0, titles(1, 2))


def test_a_worker_that_must_wait_for_the_site_needs_no_reactor(serve, scrapy, redis_url):
    refusals = [Reply("Slow down", 429, {"Retry-After": "1"})]
    site = serve({"/": listing(1, "/p2"), "/p2": lambda _: (refusals or [listing(2)]).pop()})
    settings = {**cluster_settings(redis_url), "TWISTED_REACTOR_ENABLED": False}
    run = scrapy.run("records", site.url(), *OUT, "--report", "report.html", settings=settings)
    assert (run.status, titles_in(run.items)) == (0, titles(1, 2))
