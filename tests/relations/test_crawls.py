"""The middleware, the add-on and the command in real crawls."""

import pytest

from harness import Reply, redirect

BOOKS = [
    ("Emma", "Jane Austen"),
    ("Moby-Dick", "Herman Melville"),
    ("Middlemarch", "George Eliot"),
    ("Bleak House", "Charles Dickens"),
    ("Wuthering Heights", "Emily Brontë"),
    ("The Trial", "Franz Kafka"),
]
SEEDS = [{"title": title, "author": author} for title, author in BOOKS[:2]]
ADDON = {"ADDONS": {"scrapy_dipre.Addon": 200}, "DIPRE_SEEDS": SEEDS}
BY_HAND = {"SPIDER_MIDDLEWARES": {"scrapy_dipre.DipreMiddleware": 500}, "DIPRE_SEEDS": SEEDS}

SPIDER = """
import dataclasses, scrapy

@dataclasses.dataclass
class Book:
    title: str
    author: str
    url: str

class Pages(scrapy.Spider):
    name = "pages"

    async def start(self):
        yield scrapy.Request(self.url)

    def parse(self, response):
        yield {"visited": response.url}
        yield from response.follow_all(css="a")
"""


def listing(books, *links):
    entries = "".join(f"<li><i>{title}</i> by {author}</li>" for title, author in books)
    return f"<ul>{entries}</ul>" + "".join(f'<a href="{link}">more</a>' for link in links)


def books_in(run):
    return sorted((item["title"], item["author"]) for item in run.items if "title" in item)


@pytest.fixture
def site(serve):
    """The seeds stand only on the second page."""
    return serve({"/": listing(BOOKS[3:], "/2"), "/2": listing(BOOKS[:4])})


@pytest.fixture
def dipre(scrapy):
    scrapy.write("seeds.csv", "title,author\nEmma,Jane Austen\nMoby Dick,Herman Melville\n")
    return lambda *args, **options: scrapy.run(
        "dipre", *args, "--seeds", "seeds.csv", "-O", "items.jsonl", **options
    )


@pytest.mark.parametrize("settings", [ADDON, BY_HAND], ids=["add-on", "by hand"])
def test_items_are_added_to_the_spider_s_own(scrapy, site, settings):
    run = scrapy.crawl(SPIDER, "-a", f"url={site.url()}", settings=settings)
    assert books_in(run) == sorted(BOOKS)
    own = [item for item in run.items if "title" not in item]
    assert own == [{"visited": site.url()}, {"visited": site.url("/2")}]
    assert site.targets == ["/", "/2"]
    trial = next(item for item in run.items if item.get("title") == "The Trial")
    assert list(trial) == ["title", "author", "_url", "_confidence", "_id"]
    assert trial["_url"] == site.url()
    assert 0.5 < trial["_confidence"] < 1
    assert run.stats["dipre/items"] == len(BOOKS)


def test_items_still_owed_are_delivered_when_the_crawl_is_cut_short(scrapy, serve):
    site = serve(lambda visit: listing(BOOKS, visit.path + "x"))
    settings = {**BY_HAND, "CLOSESPIDER_PAGECOUNT": 1}
    run = scrapy.crawl(SPIDER, "-a", f"url={site.url()}", settings=settings)
    assert run.stats["finish_reason"] == "closespider_pagecount"
    assert books_in(run) == sorted(BOOKS)


def test_item_class(scrapy, site):
    settings = {**ADDON, "DIPRE_ITEM_CLASS": "spider.Book"}
    run = scrapy.crawl(SPIDER, "-a", f"url={site.url()}", settings=settings)
    assert {"title": "The Trial", "author": "Franz Kafka", "url": site.url()} in run.items


def test_a_page_counts_even_if_its_callback_fails(scrapy, serve):
    site = serve({"/": listing(BOOKS)})
    failing = SPIDER[: SPIDER.index('yield {"visited"')] + "raise RuntimeError\n"
    run = scrapy.crawl(failing, "-a", f"url={site.url()}", settings=ADDON)
    assert books_in(run) == sorted(BOOKS)


def test_the_command_stays_on_the_sites_given_and_survives_bad_pages(dipre, serve):
    other = serve({"/": listing(BOOKS)})
    bad = {
        "/away": redirect(other.url()),
        "/empty": "",
        "/data": Reply(b"\x00\xff", headers={"Content-Type": "application/pdf"}),
        "/json": '{"served": "as HTML"}',
        "/deep": "<div>" * 3000 + "Emma, Jane Austen",
        "/locked": Reply(status=403),
    }
    first = serve({"/": listing(BOOKS[:4], other.url(), "/gone", "http://[", *bad), **bad})
    second = serve({"/": "".join(f"<p>{author} – {title}" for title, author in BOOKS[2:])})
    run = dipre(first.url(), second.url())
    assert (run.status, books_in(run)) == (3, sorted(BOOKS))
    assert other.visits == []
    assert "/locked: HTTP status 403" in run.stderr
    assert run.stats["dipre/pages_failed"] == 2  # that one, and the one nested too deep


def test_the_command_says_when_it_learnt_nothing(dipre, serve):
    run = dipre(serve({"/": listing(BOOKS[1:])}).url())
    assert (run.status, run.items) == (3, [])
    assert "No items found" in run.stderr


def test_the_command_fails_on_bad_seeds_or_a_dead_start(scrapy, dipre, site):
    run = scrapy.run("dipre", site.url(), "--seeds", "nowhere.csv")
    assert (run.status, site.visits) == (1, [])
    assert "nowhere.csv: there is no such file" in run.stderr
    assert "Traceback" not in run.stderr
    assert dipre(site.url("/gone")).status == 1


def test_a_project_s_state_replays_its_items(scrapy, site):
    arguments, settings = (SPIDER, "-a", f"url={site.url()}"), {**ADDON, "HARVEST_STATE": "state"}
    scrapy.crawl(*arguments, settings=settings)
    site.pages["/"] = listing([("Ulysses", "James Joyce")])
    resumed = scrapy.crawl(*arguments, settings=settings)
    assert books_in(resumed) == sorted([*BOOKS, ("Ulysses", "James Joyce")])
    assert "The 6 items of earlier runs still stand" in resumed.stderr


def test_a_kept_state_refuses_other_seeds(scrapy, dipre, site):
    settings = {"HARVEST_STATE": "state.sqlite"}
    dipre(site.url(), settings=settings)
    scrapy.write("seeds.csv", "title,author\nUlysses,James Joyce\n")
    assert "other seeds" in dipre(site.url(), settings=settings).stderr
