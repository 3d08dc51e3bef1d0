import pytest

from harness import Reply
from scrapy_depta.support.cells import read_csv
from shop import PER_PAGE, listing, titles, titles_in

ADDON = {"ADDONS": {"scrapy_depta.Addon": 100}}
PIPELINE = {"scrapy_depta.DeptaPipeline": 300}
MIDDLEWARE = {"scrapy_depta.middleware.DeptaMiddleware": 500}

SPIDER = """
    import asyncio, dataclasses, scrapy
    from scrapy_depta import ListingPage

    @dataclasses.dataclass
    class Teapot:
        title: str
        _url: str

        def __post_init__(self):
            if self.title.endswith("2-3"):
                raise ValueError("no such teapot")

    class Stamp:
        async def process_item(self, item):
            await asyncio.sleep(0.02 if item.get("title", "").endswith("0") else 0)
            return {**item, "stamps": item.get("stamps", 0) + 1}

    class Shop(scrapy.Spider):
        name = "shop"

        async def start(self):
            for url in self.urls.split():
                yield scrapy.Request(url, getattr(self, self.callback))

        def page(self, response):
            yield ListingPage.from_response(response)

        def thrice(self, response):
            return [ListingPage.from_response(response) for _ in range(3)]

        def own(self, response):
            yield {"own": response.url}

        def broken(self, response):
            raise RuntimeError("a bug in the spider")
"""


@pytest.fixture
def crawl(serve, scrapy):
    site = serve(
        {
            "/list/1": listing(1),
            "/list/2": listing(2),
            "/list/empty": "<p>Nothing here.</p><!-- only in the markup -->",
            "/list/photo": Reply(b"\x89PNG\x00", headers={"Content-Type": "image/png"}),
            "/list/formula": listing(1).replace("Teapot model", "=model"),
            "/other": listing(3),
        }
    )

    def run(callback, targets, *args, **settings):
        urls = " ".join(map(site.url, targets.split()))
        arguments = ["-a", f"urls={urls}", "-a", f"callback={callback}"]
        return scrapy.crawl(SPIDER, *arguments, *args, settings=settings)

    run.url = site.url
    return run


@pytest.mark.parametrize(
    "settings",
    [
        {**ADDON, "ITEM_PIPELINES": {"spider.Stamp": 0}},
        {"ITEM_PIPELINES": {"spider.Stamp": 100, **PIPELINE}},
        {**ADDON, "ITEM_PIPELINES": {"spider.Stamp": 400, **PIPELINE}, "DEPTA_URLS": "/list/"},
    ],
    ids=["add-on", "by hand", "everything at once"],
)
def test_each_row_reaches_the_users_pipeline_once_in_order(crawl, settings):
    run = crawl("page", "/list/1", **settings)
    assert titles_in(run.items) == titles(1)
    assert {(item["stamps"], item["_url"]) for item in run.items} == {(1, crawl.url("/list/1"))}
    assert run.stats["item_scraped_count"] == run.stats["depta/rows"] == PER_PAGE
    assert "item_dropped_count" not in run.stats


@pytest.mark.parametrize(
    "settings", [ADDON, {"ITEM_PIPELINES": PIPELINE, "SPIDER_MIDDLEWARES": MIDDLEWARE}]
)
def test_urls_need_no_change_to_the_spider(crawl, settings):
    targets = "/list/1 /list/2 /list/photo /list/missing /other"
    run = crawl("own", targets, DEPTA_URLS=["/list/"], **settings)
    assert sorted(item["title"] for item in run.items if "title" in item) == titles(1, 2)
    assert sum(list(item) == ["own"] for item in run.items) == 4
    assert (run.stats["depta/pages/learnt"], run.stats["depta/pages/reused"]) == (1, 1)
    assert run.stats["depta/skipped"] == 2


def test_pages_read_at_the_same_time_do_not_mix_their_rows(crawl):
    run = crawl("thrice", "/list/1", **ADDON)
    assert titles_in(run.items) == titles(1, 1, 1)


def test_rows_outlive_a_broken_callback_whose_error_still_shows(crawl):
    run = crawl("broken", "/list/1", DEPTA_URLS="/list/", **ADDON)
    assert titles_in(run.items) == titles(1)
    assert run.stats["spider_exceptions/RuntimeError"] == 1


@pytest.mark.parametrize("half", [{"ITEM_PIPELINES": PIPELINE}, {"SPIDER_MIDDLEWARES": MIDDLEWARE}])
def test_urls_with_half_the_components_is_an_error(crawl, half):
    run = crawl("own", "/list/1", DEPTA_URLS="/list/", **half)
    assert run.items == []
    assert "DEPTA_URLS needs scrapy_depta.Addon" in run.stderr


def test_bad_pages_are_logged_and_counted_and_the_crawl_goes_on(crawl):
    run = crawl("page", "/list/empty /list/photo /list/1", **ADDON)
    assert titles_in(run.items) == titles(1)
    assert f"No list of records found in {crawl.url('/list/empty')}" in run.stderr
    assert f"Cannot read {crawl.url('/list/photo')}: it is not an HTML page" in run.stderr
    assert (run.stats["depta/pages/no_list"], run.stats["depta/pages/failed"]) == (1, 1)
    assert "only in the markup" not in run.stderr


def test_without_the_pipeline_a_page_shows_only_its_url(crawl):
    run = crawl("page", "/list/1")
    assert run.items == [{"url": crawl.url("/list/1")}]
    assert "only in the markup" not in run.stderr


def test_an_item_class_that_refuses_a_row_costs_only_that_row(crawl):
    run = crawl("page", "/list/2", DEPTA_ITEM_CLASS="spider.Teapot", **ADDON)
    kept = [title for title in titles(2) if not title.endswith("2-3")]
    assert run.items == [{"title": title, "_url": crawl.url("/list/2")} for title in kept]
    assert run.stats["depta/rows/refused"] == 1
    assert "no such teapot" in run.stderr


def test_csv_is_safe_without_the_add_on(crawl, scrapy):
    crawl("page", "/list/formula", "-O", "out.csv", ITEM_PIPELINES={**PIPELINE, "spider.Stamp": 1})
    path = scrapy.directory / "out.csv"
    assert path.read_text().count("'=model") == PER_PAGE
    assert titles_in(read_csv(path)) == [f"=model 1-{place}" for place in range(PER_PAGE)]
