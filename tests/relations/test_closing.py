"""Crawls that are cut short, and their resumption."""

import signal
import time

import pytest

from harness import wait_until
from relations.bookshop import (
    BOOKS,
    FOLLOWER,
    SEEDS,
    book_page,
    books_in,
    links,
    run_dipre,
    shelf,
    start_dipre,
)
from sites import test_skeleton_crawls as jobs

ADDON = {"ADDONS": {"scrapy_dipre.Addon": 200}}
WIRINGS = {
    "add-on": ADDON,
    "by hand": {"SPIDER_MIDDLEWARES": {"scrapy_dipre.DipreMiddleware": 500}},
    "all add-ons": {
        "ADDONS": {"scrapy_depta.Addon": 1, "scrapy_dipre.Addon": 2, "scrapy_deepweb.Addon": 3}
    },
    "own processor": {**ADDON, "ITEM_PROCESSOR": "spider.Processor"},
}
SPIDER = (
    FOLLOWER
    + """
    @classmethod
    def from_crawler(cls, crawler, **arguments):
        spider = super().from_crawler(crawler, **arguments)
        crawler.signals.connect(spider.count, scrapy.signals.response_received)
        return spider

    def count(self):
        stats = self.crawler.stats
        stats.set_value("early_items", stats.get_value("item_scraped_count", 0))

from scrapy.pipelines import ItemPipelineManager

class Processor(ItemPipelineManager):
    async def process_item_async(self, item):
        return await super().process_item_async({**item, "processed": True})
"""
)
# Two seeds in bare text are too little to establish a pattern, so its items are owed to the end.
OWED = BOOKS[:10:3]


def endless(visit):
    time.sleep(0.02)
    books = "".join(f"<p>{title} - {author}</p>" for title, author in OWED)
    return (books if visit.path == "/" else "") + links(visit.path + "x")


@pytest.mark.parametrize("wiring", WIRINGS)
@pytest.mark.parametrize("reason", ["closespider_pagecount", "shutdown"])
def test_owed_items_are_delivered(scrapy, serve, wiring, reason):
    site, settings = serve(endless), {**WIRINGS[wiring], "DIPRE_SEEDS": SEEDS}
    if reason != "shutdown":
        settings["CLOSESPIDER_PAGECOUNT"] = 3
    process = scrapy.start_crawl(SPIDER, "-a", f"url={site.url()}", settings=settings)
    if reason == "shutdown":
        wait_until(lambda: len(site.targets) >= 3)
        process.send_signal(signal.SIGINT)
    run = scrapy.finish(process)
    assert (run.stats["finish_reason"], run.stats["early_items"]) == (reason, 0)
    assert books_in(run) == sorted(OWED)
    assert all(item.get("processed", False) == (wiring == "own processor") for item in run.items)


def chain(visit):
    """The seeds stand on the first page, and each page is reached only from the one before."""
    time.sleep(0.03)
    page = int(visit.path[1:] or 0)
    books = BOOKS[:20] if page == 0 else BOOKS[16 + 4 * page : 20 + 4 * page]
    return shelf(books, *([f"/{page + 1}"] if page < 11 else []))


@pytest.mark.parametrize("keeping", [["--state", "state"], ["-s", "JOBDIR=job"]])
def test_a_killed_crawl_goes_on_where_it_was(scrapy, serve, keeping):
    site = serve(chain)
    process = start_dipre(scrapy, site.url(), *keeping, ROBOTSTXT_OBEY=False)
    wait_until(lambda: "/5" in site.targets)
    process.kill()
    process.wait()
    site.pages = lambda visit: "<p>Closed</p>" if visit.path == "/" else chain(visit)
    run = run_dipre(scrapy, site.url(), *keeping, ROBOTSTXT_OBEY=False)
    assert books_in(run) == sorted(BOOKS)
    assert site.targets.count("/2") == 1


def test_a_finished_state_gives_what_the_site_has_now_by_its_patterns(scrapy, serve):
    def shop(numbers):
        pages = {f"/book/{n}": book_page(n) for n in numbers}
        return pages | {"/": links(*pages)}

    def look_up(item):
        return scrapy.run("dipre", "--state", "state", "--look-up", item["_id"])

    site = serve(shop(range(20)))
    arguments = site.url(), "--state", "state"
    old = {item["title"]: item for item in run_dipre(scrapy, *arguments).items}
    site.pages = {}
    assert run_dipre(scrapy, *arguments).status == 1
    assert look_up(old[BOOKS[0][0]]).status == 0  # a site that is down takes nothing away
    site.pages = shop([1, 2, 3, 40, 41])  # no seed is left
    site.pages["/book/3"] = book_page(3).replace(BOOKS[3][1], "Ivo Lind")
    run = run_dipre(scrapy, *arguments, "--accept")  # most of the books are gone
    now = [BOOKS[1], BOOKS[2], (BOOKS[3][0], "Ivo Lind"), BOOKS[40], BOOKS[41]]
    assert (run.status, books_in(run), run.stats["dipre/pages"]) == (0, sorted(now), 6)
    assert old[BOOKS[1][0]]["_id"] in {item["_id"] for item in run.items}
    assert site.url("/book/1") in look_up(old[BOOKS[1][0]]).stdout
    assert look_up(old[BOOKS[0][0]]).status == 1


def test_a_finished_state_keeps_its_routes_and_the_new_visit_can_be_resumed(scrapy, serve):
    site, given = serve(jobs.board()), {"DIPRE_SEEDS": jobs.SEEDS, "HARVEST_STATE": "state"}
    jobs.dipre(scrapy, site, **given)
    site.pages = {path: html.replace(",500", ",750") for path, html in site.pages.items()}
    site.visits.clear()
    jobs.dipre(scrapy, site, CLOSESPIDER_PAGECOUNT=8, CONCURRENT_REQUESTS=1, **given)
    raised = [(town, job, pay and pay.replace(",500", ",750")) for town, job, pay in jobs.JOBS]
    assert jobs.jobs_in(jobs.dipre(scrapy, site, **given)) == sorted(raised, key=str)
    assert sorted(site.targets) == sorted(["/", *site.pages])


def test_resuming_does_not_append(scrapy, serve):
    arguments = serve({"/": shelf(BOOKS)}).url(), "--state", "state", "-o", "items.jsonl"
    run_dipre(scrapy, *arguments)
    run = run_dipre(scrapy, *arguments)
    assert (run.status, books_in(run)) == (1, sorted(BOOKS))
    assert "Use -O" in run.stderr
