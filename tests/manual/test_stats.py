"""The stats page lists only stats that are kept, with crawls for those that no other test reads."""

import re
import time

import pytest

from harness import Reply, cluster_settings
from manual.blocks import ROOT
from released import sites
from released.commands import run
from whole.bookshop import Bookshop

TEACHER = """
import pydantic, scrapy

class Book(pydantic.BaseModel):
    title: str = pydantic.Field(pattern="^[^D]")
    author: str

class Teacher(scrapy.Spider):
    name = "teacher"
    start_urls = ["http://list.test/"]

    def parse(self, response):
        for entry in response.css("li")[:3]:
            title, by = entry.css("::text").getall()
            yield {"title": title, "author": by.removeprefix(" by ")}
"""

CHOOSY = """
import pydantic
from scrapy_harvest import HarvestSpider

class Book(pydantic.BaseModel):
    title: str
    price: float = pydantic.Field(gt={least})

class Choosy(HarvestSpider):
    name, start_urls, fields = "choosy", [{url!r}], Book
"""


def texts(pattern):
    return "\n".join(path.read_text(encoding="utf-8") for path in ROOT.glob(pattern))


def test_each_listed_stat_is_set_by_its_whole_name_or_read_from_a_crawl():
    page = texts("docs/reference/stats.md")
    listed = set(re.findall(r"`((?:depta|dipre|deepweb|harvest)/[\w/]+)`", page))
    kept = re.findall(r'\.(?:inc|set)_value\("([\w/]+)"', texts("[hs]*_[cdh]*/**/*.py"))
    kept += re.findall(r'\bstats\["([\w/]+)"\]', texts("tests/**/test_*.py"))
    patterns = {name: re.compile(re.sub("[A-Z]+", r"\\w+", name)) for name in listed}
    assert listed
    assert not {name for name in listed if not any(map(patterns[name].fullmatch, kept))}


@pytest.fixture
def scrapy(scrapy, serve):
    scrapy.proxy = serve(sites.answer)
    return scrapy


def test_a_whole_site_with_a_total_and_an_item_class_that_refuses(scrapy):
    scrapy.proxy.pages = shop = Bookshop(has_all=True, totals=True)
    stats = scrapy.crawl(CHOOSY.format(least=0, url="http://shop.test/")).stats
    assert stats["harvest/total"] == len(shop.stock)
    assert stats["harvest/requests"] >= len(scrapy.proxy.targets) > 0
    prices = [float(book["price"][1:]) for book in shop.stock]
    stats = scrapy.crawl(CHOOSY.format(least=min(prices), url="http://shop.test/")).stats
    assert stats["harvest/rows/refused"] == prices.count(min(prices))


def test_a_form_that_is_too_coarse(scrapy):
    stats = run(scrapy, "form-coarse").stats
    assert (stats["deepweb/cap"], stats["deepweb/queries"]) == (sites.CAP, 1 + len(sites.GENRES))
    assert (stats["deepweb/stuck_queries"], stats["deepweb/failed_queries"]) == (3, 0)
    assert stats["deepweb/requests"] == len(scrapy.proxy.targets)


def test_a_form_that_is_stopped(scrapy):
    assert run(scrapy, "form", "--max-requests", 14).stats["deepweb/requests_left"] > 0


def test_two_forms_with_a_pause_and_a_slow_page(scrapy):
    def answer(visit):
        if (count := len(scrapy.proxy.targets)) == 12:
            time.sleep(6)
        return Reply("Wait", 429, {"Retry-After": 1}) if count == 3 else sites.answer(visit)

    scrapy.proxy.pages = answer
    stats = run(scrapy, "forms", settings={"CONCURRENT_REQUESTS": 1}).stats
    assert (stats["deepweb/forms"], stats["deepweb/total"]) == (2, 2 * sites.STOCK)
    assert (stats["deepweb/pauses"], stats["deepweb/overdue_pages"]) == (1, 1)


def test_a_list_with_a_dead_link_and_a_repeated_row(scrapy):
    def answer(visit):
        if visit.fields.get("page") == "2":
            return sites.answer(visit).body.replace(sites.card(8), sites.card(7) + sites.card(8))
        return None if visit.path == "/book/3" else sites.answer(visit)

    scrapy.proxy.pages = answer
    stats = run(scrapy, "list-details").stats
    assert stats["depta/rows/repeated"] == stats["harvest/details/failed"] == 1
    assert stats["harvest/details/joined"] == sites.STOCK - 1


def test_the_rows_of_all_workers(scrapy, redis_url):
    stats = run(scrapy, "list", settings=cluster_settings(redis_url)).stats
    assert stats["harvest/cluster/rows"] == sites.STOCK


def test_relations_with_a_link_to_a_file(scrapy):
    def answer(visit):
        if visit.target == "http://list.test/":
            return sites.answer(visit).body.replace("</ol>", '</ol><a href="/all.pdf">Print</a>')
        return sites.answer(visit)

    scrapy.proxy.pages = answer
    stats = run(scrapy, "relations").stats
    assert (
        stats["dipre/links_skipped"]
        == stats["dipre/skeletons"]
        == stats["dipre/patterns/sequence"]
        == 1
    )
    assert stats["dipre/leads"] > 0 and stats["dipre/seeds_learnt"] > 0


def test_relations_with_a_page_that_may_not_be_fetched(scrapy):
    def seed(number):
        return f"{sites.BOOKS[number][0]},£{number + 4}.50,{100 + 7 * number}\n"

    def answer(visit):
        is_robots = visit.path == "/robots.txt"
        return "User-agent: *\nDisallow: /book/13" if is_robots else sites.answer(visit)

    scrapy.proxy.pages = answer
    scrapy.write("seeds.csv", "title,price,pages\n" + "".join(map(seed, sites.SEEDS)))
    done = scrapy.run("dipre", "http://shop.test/", "--seeds", "seeds.csv", "-O", "items.jsonl")
    assert done.stats["dipre/rows_without_page"] == done.stats["dipre/links_forbidden"] == 1


def test_relations_that_are_stopped(scrapy):
    settings = {"CONCURRENT_REQUESTS": 1, "CLOSESPIDER_PAGECOUNT": 16}
    stats = run(scrapy, "relations", settings=settings).stats
    assert stats["dipre/pages_left"] == 28 - stats["dipre/pages"] > 0


def test_relations_with_a_small_store(scrapy):
    stats = run(scrapy, "relations", settings={"DIPRE_MAX_STORED_PAGES": 10}).stats
    assert stats["dipre/pages"] > stats["dipre/pages_evicted"] >= stats["dipre/pages"] - 10 > 0


def test_relations_that_a_spider_teaches_and_an_item_class_refuses(scrapy):
    settings = {
        "ADDONS": {"scrapy_dipre.Addon": 200},
        "DIPRE_SEED_FIELDS": "title,author",
        "DIPRE_ITEM_CLASS": "spider.Book",
    }
    done = scrapy.crawl(TEACHER, settings=settings)
    assert done.status == 0, done.stderr
    stats = done.stats
    assert (stats["dipre/seeds_taught"], stats["dipre/rows/refused"]) == (3, 4)
