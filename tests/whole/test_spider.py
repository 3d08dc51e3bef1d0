"""`HarvestSpider` in a project, the report, and pages that need a browser."""

import json
import shutil

import pytest

from harness import Reply
from whole.bookshop import Bookshop, books, harvest, rows

SPIDER = """
from dataclasses import dataclass
from scrapy_harvest import HarvestSpider

@dataclass
class Book:
    title: str
    price: float
    isbn: str

class Check:
    def process_item(self, item):
        assert isinstance(item, Book)
        return item

class Shop(HarvestSpider):
    name = "shop"
    fields = Book
    custom_settings = {
        "ADDONS": {"scrapy_harvest.Addon": 100},
        "ITEM_PIPELINES": {Check: 100},
        "JOBDIR": "job",
    }

    def prepare_request(self, request):
        request.headers["X-Team"] = "books"
        return request

    def closed(self, reason):
        print(reason, self.coverage.verdict.value)
"""


def test_a_spider_gives_items_of_its_class(serve, scrapy):
    site = serve(shop := Bookshop())
    run = scrapy.crawl(SPIDER, "-a", f"start_urls={site.url()}")
    expected = sorted((b["title"], float(b["price"][1:]), b["isbn"]) for b in shop.stock)
    assert rows(run, fields="title,price,isbn") == expected
    assert run.stats["harvest/verdict"] == "probably_complete"
    assert run.stats["harvest/rows"] == 60
    assert run.stdout == "finished probably_complete\n"
    assert all(visit.headers["X-Team"] == "books" for visit in site.visits)
    assert "ERROR" not in run.stderr


def test_the_one_add_on_serves_the_other_jobs(serve, scrapy):
    site = serve(Bookshop(has_all=True, per_page=20))
    spider = f"""
        import scrapy

        class Plain(scrapy.Spider):
            name, start_urls = "plain", [{site.url("/all")!r}]

            def parse(self, response):
                pass
    """
    settings = {"ADDONS": {"scrapy_harvest.Addon": 100}, "DEPTA_URLS": "/all"}
    assert len(scrapy.crawl(spider, settings=settings).items) == 20


def test_the_report_draws_the_ways(serve, scrapy):
    harvest(scrapy, serve(Bookshop(sitemap="plain")), "--report", "run.html")
    page = (scrapy.directory / "run.html").read_text()
    assert "This run looks good" in page
    assert '<svg class="ways"' in page
    assert "the sitemap at /sitemap.xml" in page


APP = """<html><body><div id="app"></div><script>
const app = document.getElementById("app"), id = location.pathname.split("/")[2];
const card = b => `<div class="card"><h3><a href="/book/${b.id}">${b.title}</a></h3>
  <span class="author">${b.author}</span> <span class="price">${b.price}</span></div>`;
let page = 0;
async function more() {
  const got = await (await fetch(`/api/books?page=${++page}`)).json();
  document.getElementById("list").insertAdjacentHTML("beforeend", got.books.map(card).join(""));
  if (!got.more) document.querySelector("button").remove();
}
if (id) fetch(`/api/book/${id}`).then(r => r.json()).then(b => app.innerHTML = `<h1>${b.title}</h1>
  <p class="price">${b.price}</p><dl><dt>Author</dt><dd>${b.author}</dd>
  <dt>ISBN</dt><dd>${b.isbn}</dd></dl>`);
else {
  app.innerHTML = '<h1>Books</h1><div id="list"></div><button onclick="more()">Load more</button>';
  more();
}
</script></body></html>"""


def scripted(stock):
    def page(visit):
        if visit.path == "/api/books":
            end = 6 * int(visit.fields["page"])
            shown = [{k: v for k, v in b.items() if k != "isbn"} for b in stock[end - 6 : end]]
            data = {"books": shown, "more": end < len(stock)}
        elif visit.path.startswith("/api/book/"):
            data = stock[int(visit.path.rpartition("/")[2]) - 1]
        else:
            return APP
        return Reply(json.dumps(data), headers={"Content-Type": "application/json"})

    return page


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
@pytest.mark.parametrize("fields", ["title,author,price", "title,price,isbn"])
def test_a_browser_is_opened_where_a_page_needs_one(serve, scrapy, fields):
    shop = Bookshop(books(20))
    run = harvest(scrapy, serve(scripted(shop.stock)), fields=fields)
    assert (rows(run, fields=fields), run.status) == (shop.rows(fields), 0), run.stderr


def test_without_a_browser_the_verdict_says_so(serve, scrapy):
    run = harvest(scrapy, serve(scripted(books(20))), settings={"DEPTA_BROWSER": "no-such-program"})
    assert run.status == 3
    assert "is built by scripts, and needs a browser" in run.stderr


def test_pages_kept_from_scouting_do_not_hold_up_the_downloads(scrapy, serve):
    shop = Bookshop(books(20))
    run = harvest(scrapy, serve(shop), settings={"RESPONSE_MAX_ACTIVE_SIZE": 10_000})
    assert rows(run) == shop.rows()
    assert "response_max_active_size/bypass_count" not in run.stats
