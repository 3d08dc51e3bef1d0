"""Following rows' links in real crawls."""

import signal
import time

import pytest

from harness import Reply, redirect, wait_until
from listings.test_rendering import needs_chromium

POTS = 60
OUTPUT = ("-O", "items.jsonl")
SPIDER = """
import scrapy

class Pots(scrapy.Spider):
    name = "pots"

    async def start(self):
        yield scrapy.Request(self.url)

    def parse(self, response):
        pass
"""
PROJECT = {"ADDONS": {"scrapy_depta.Addon": 100}, "DEPTA_URLS": ".", "HARVEST_DETAILS": True}


def listing(numbers):
    rows = (
        f'<li><h3><a href="/pot/{n}">Teapot number {n}</a></h3><span class="price">${n}.50</span>'
        for n in numbers
    )
    return f"<main><ul>{''.join(rows)}</ul></main>"


def results(visit):
    glaze = visit.fields.get("glaze")
    numbers = [n for n in range(POTS) if not glaze or str(n % 3) == glaze]
    return f"<p>{len(numbers)} results</p>{listing(numbers[:25])}"


def shop(delay=0):
    def pot(visit):
        time.sleep(delay)
        n = visit.path.rpartition("/")[2]
        return f"<dl><dt>Price<dd>{n} net<dt>Weight<dd>{n} g</dl>"

    options = "".join(f"<option value='{n}'>Glaze {n}" for n in range(3))
    form = (
        "<form action='/results'><select name='glaze'><option value=''>Any"
        f"{options}</select><button>Search</button></form>"
    )
    pots = {f"/pot/{n}": pot for n in range(POTS)}
    return {"/": listing(range(POTS)), "/search": form, "/results": results, **pots}


def number(item):
    return int(item["link"].rpartition("/")[2])


def is_joined(item):
    n = number(item)
    found = item["price"], item["detail_price"], item["weight"], item["_detail_error"]
    return found == (f"${n}.50", f"{n} net", f"{n} g", None)


def test_failed_pages_leave_their_rows_marked(scrapy, serve):
    other = serve({})
    faults = {
        "/pot/1": None,
        "/pot/2": redirect(other.url()),
        "/pot/3": Reply(b"%PDF\0", headers={"Content-Type": "application/pdf"}),
        "/robots.txt": "User-agent: *\nDisallow: /pot/59",
    }
    site = serve(shop() | faults)
    run = scrapy.run("records", site.url(), "--details", *OUTPUT)
    assert list(map(number, run.items)) == list(range(POTS))
    assert {number(i): i["_detail_error"] for i in run.items if not is_joined(i)} == {
        1: "HTTP status 404",
        2: "the link leads to another site",
        3: "it is not an HTML page",
        59: "Forbidden by robots.txt",
    }
    assert not other.visits and "/pot/59" not in site.targets
    assert "Rows without their details: 4" in run.stderr


def test_off_by_default(scrapy, serve):
    site = serve(shop())
    run = scrapy.run("records", site.url(), *OUTPUT)
    assert site.targets == ["/"] and "_detail_error" not in run.items[0]


def test_saved_files_are_refused(scrapy):
    run = scrapy.run("records", scrapy.write("pots.html", listing(range(9))), "--details")
    assert run.status == 1 and "nothing is requested for saved files" in run.stderr


def test_the_pipeline(scrapy, serve):
    run = scrapy.crawl(SPIDER, "-a", f"url={serve(shop()).url()}", settings=PROJECT)
    assert list(map(number, run.items)) == list(range(POTS))
    assert all(map(is_joined, run.items))


@pytest.mark.parametrize("interrupted", [False, True])
def test_no_row_is_lost_when_the_crawl_is_stopped(scrapy, serve, interrupted):
    site = serve(shop(delay=0.1))
    limits = {"CONCURRENT_REQUESTS": 2, "CLOSESPIDER_PAGECOUNT": 0 if interrupted else 5}
    process = scrapy.start_crawl(SPIDER, "-a", f"url={site.url()}", settings=PROJECT | limits)
    if interrupted:
        wait_until(lambda: len(site.targets) > 4)
        process.send_signal(signal.SIGINT)
    run = scrapy.finish(process)
    assert list(map(number, run.items)) == list(range(POTS))
    assert {item["_detail_error"] for item in run.items} == {None, "the crawl stopped first"}


def test_a_resumed_form_crawl_gives_each_record_once_with_its_details(scrapy, serve):
    site = serve(shop())
    command = ("deepweb", site.url("/search"), "--details", "--state", "pots.db", *OUTPUT)
    stopped = scrapy.run(*command, "--max-requests", 40)
    assert stopped.status == 3 and stopped.stats["harvest/details/stopped"]
    run = scrapy.run(*command)
    assert run.status == 0
    assert sorted(map(number, run.items)) == list(range(POTS))
    assert all(map(is_joined, run.items))
    assert sum(target.startswith("/pot/") for target in site.targets) == POTS


def pots_asked(site):
    return sum(target.startswith("/pot/") for target in site.targets)


def answering(reply, numbers=range(POTS)):
    return {f"/pot/{n}": reply for n in numbers}


@pytest.mark.parametrize(
    "refusal",
    [
        Reply("No", 403),
        Reply("Later", 429, {"Retry-After": "3600"}),
        lambda visit: f"<h1>Are you a robot?</h1><p>Incident: {hash(visit.path)}</p>",
        "<h1>Bitte anmelden</h1>",
    ],
)
def test_a_site_that_refuses_is_left_alone(scrapy, serve, refusal):
    site = serve(shop() | answering(refusal, range(5, POTS)))
    run = scrapy.run("records", site.url(), "--details", *OUTPUT)
    assert run.status == 1 and "The site refused detail pages" in run.stderr
    assert [item["_detail_error"] is None for item in run.items] == [n < 5 for n in range(POTS)]
    assert pots_asked(site) < 40


def test_a_few_private_records_are_no_block(scrapy, serve):
    site = serve(shop() | answering(Reply("No", 403), range(10, 20)))
    run = scrapy.run("records", site.url(), "--details", *OUTPUT)
    assert run.status == 0 and sum(map(is_joined, run.items)) == POTS - 10


def test_a_login_among_pages_with_no_labels_is_marked(scrapy, serve):
    pots = {f"/pot/{n}": f"<h1>Teapot number {n}, boxed</h1>" for n in range(6)}
    site = serve(pots | answering("<h1>Log in</h1>", (1, 3)) | {"/": listing(range(6))})
    run = scrapy.run("records", site.url(), "--details", *OUTPUT)
    assert [number(item) for item in run.items if item["_detail_error"]] == [1, 3]


def test_a_rate_limit_is_waited_out(scrapy, serve):
    pages, began = shop(), []

    def limited(visit):
        began.append(time.monotonic())
        return Reply("Later", 429) if began[-1] - began[0] < 0.8 else pages["/pot/9"](visit)

    run = scrapy.run("records", serve(pages | {"/pot/9": limited}).url(), "--details", *OUTPUT)
    assert run.status == 0 and sum(map(is_joined, run.items)) == POTS


def test_crawl_delay_is_kept_in_a_project_without_the_addon(scrapy, serve):
    pages, times = shop(), []

    def pot(visit):
        times.append(time.monotonic())
        return pages[visit.path](visit)

    site = serve(
        answering(pot) | {"/": listing(range(4)), "/robots.txt": "User-agent: *\nCrawl-delay: 0.4"}
    )
    settings = {
        **PROJECT,
        "ADDONS": {},
        "ROBOTSTXT_OBEY": True,
        "ITEM_PIPELINES": {"scrapy_depta.DeptaPipeline": 100},
        "SPIDER_MIDDLEWARES": {"scrapy_depta.middleware.DeptaMiddleware": 100},
        "DOWNLOADER_MIDDLEWARES": {"scrapy_depta.support.scope.ScopeMiddleware": 49},
    }
    run = scrapy.crawl(SPIDER, "-a", f"url={site.url()}", settings=settings)
    assert sum(map(is_joined, run.items)) == 4
    assert times[-1] - times[0] > 1.1


def test_a_blocked_form_crawl_is_unknown_and_resumes(scrapy, serve):
    pages, block = shop(), ["<p>Please solve the captcha.</p>"]
    site = serve(pages | answering(lambda visit: block[0] if block else pages[visit.path](visit)))
    command = ("deepweb", site.url("/search"), "--details", "--state", "pots.db", *OUTPUT)
    blocked = scrapy.run(*command)
    assert blocked.status == 3 and len(blocked.items) == POTS and pots_asked(site) < 40
    block.clear()
    run = scrapy.run(*command)
    assert run.status == 0 and sum(map(is_joined, run.items)) == POTS


def test_typed_details(scrapy, serve):
    def pot(visit):
        return f"<dl><dt>Postage<dd>$1{visit.path[-1]}.25<dt>Fired<dd>3 May 2020</dl>"

    site = serve(answering(pot) | {"/": listing(range(6))})
    item = scrapy.run("records", site.url(), "--details", "--typed", *OUTPUT).items[2]
    assert (item["price"], item["postage"], item["postage_currency"]) == (2.5, 12.25, "$")
    assert item["fired"] == "2020-05-03"


@needs_chromium
def test_rendered_details(scrapy, serve):
    def pot(visit):
        n = visit.path[-1]
        return (
            "<style>.x, .tab-pane {display: none}</style><dl id=facts></dl>"
            f"<p class=x>Cost: {n}</p>"
            f"<div class=tab-pane><p>Glaze: no. {n}</p></div>"
            f'<script type="application/ld+json">{{"@type": "Product", "sku": "P{n}"}}</script>'
            f"<script>facts.innerHTML = '<dt>Weight<dd>{n} g'</script>"
        )

    site = serve(answering(pot) | {"/": listing(range(4))})
    run = scrapy.run("records", site.url(), "--details", "--render", *OUTPUT)
    found = [(i["weight"], i["glaze"], i["sku"], i.get("cost")) for i in run.items]
    assert found == [(f"{n} g", f"no. {n}", f"P{n}", None) for n in range(4)]
