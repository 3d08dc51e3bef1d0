"""A run is held against earlier ones on the same state."""

import csv
import sqlite3
from contextlib import closing

import pytest

from harvest_core.crawl.state import State
from weekly.weeks import CHANGES, COMMANDS, Job, changes, told

STATE = ("--state", "state.db")


@pytest.mark.parametrize("command", [one for one in COMMANDS if one != "deepweb"])
def test_a_large_fall_is_doubted_until_it_is_accepted(serve, scrapy, command):
    job = Job(serve, command)
    job.run(scrapy, *CHANGES)
    gone, job.shop.stock = job.shop.stock[15:], job.shop.stock[:15]
    for _ in range(2):
        run = job.run(scrapy, *CHANGES)
        assert (run.status, run.items) == (3, [])
        assert "The rows fell from 30 to 15, and no total explains it." in run.stderr
    run = job.run(scrapy, *CHANGES, "--accept")
    assert (run.status, changes(run)) == (0, sorted(told("removed", book) for book in gone))


def test_a_run_of_one_page_is_no_standard_for_whole_ones(serve, scrapy):
    job = Job(serve, "records")
    job.run(scrapy, *CHANGES)
    assert job.run(scrapy, *CHANGES, "--pages", 1).status == 0
    del job.shop.stock[8:]
    run = job.run(scrapy, *CHANGES)
    assert (run.status, run.items) == (3, [])


def test_a_total_explains_a_fall(serve, scrapy):
    job = Job(serve, "records")
    job.shop.totals = True
    job.run(scrapy, *STATE)
    del job.shop.stock[10:]
    run = job.run(scrapy, *STATE)
    assert (run.status, len(run.items)) == (0, 10)


@pytest.mark.parametrize("command", ["harvest", "records", "deepweb"])
def test_a_field_that_empties_is_doubted_and_is_no_change(serve, scrapy, command):
    job = Job(serve, command)
    job.run(scrapy, *CHANGES)
    for book in job.shop.stock[::2]:
        book["price"] = ""
    run = job.run(scrapy, *CHANGES, "--report", "report.html")
    assert (run.status, run.items) == (3, [])
    assert "The field 'price' is filled in 50% of the rows, and was in 100%." in run.stderr
    report = (scrapy.directory / "report.html").read_text().partition("<h2>Run by run")[2]
    assert report.index("unknown") < report.index("complete")
    assert "50%" in report


def test_columns_keep_their_names_and_order(serve, scrapy):
    def page(*parts):
        cards = (
            f'<li class="card"><a href="/p/{n}">Chair number {n}</a>'
            + "".join(part.format(n=n) for part in parts)
            for n in range(11, 21)
        )
        return f"<h1>Chairs</h1><ul>{''.join(cards)}</ul>"

    def header():
        assert scrapy.run("records", site.url(), *STATE, "-O", "rows.csv").status == 0
        return next(csv.reader((scrapy.directory / "rows.csv").read_text().splitlines()))

    price, maker = '<b class="price">£{n}.50</b>', '<i class="maker">Works {n} Ltd</i>'
    site = serve(pages := {"/": page(price, maker)})
    first = header()
    pages["/"] = page('<u class="sku">SK-{n}</u>', maker, price.replace("price", "cost"))
    assert header()[: len(first)] == first


def test_a_later_harvest_does_not_scout_and_the_state_does_not_grow(serve, scrapy):
    def notes():
        with closing(sqlite3.connect(scrapy.directory / "state.db")) as db:
            return db.execute("SELECT count(*) FROM kept").fetchone()[0]

    job, sizes, requests = Job(serve, "harvest"), [], []
    for _ in range(3):
        requests.append(job.run(scrapy, *CHANGES).stats["harvest/requests"])
        sizes.append(notes())
        job.change()
    assert requests[1] < requests[0]
    assert sizes[2] <= sizes[1] + 4  # the pages of the books that came and went


def test_another_spider_of_the_project_leaves_the_state_shut(serve, scrapy):
    spider = """
    import scrapy

    class Plain(scrapy.Spider):
        name = "plain"
        custom_settings = {"ADDONS": {"scrapy_harvest.Addon": 100}}

        async def start(self):
            yield scrapy.Request(self.url)

        def parse(self, response):
            yield {"text": response.text}
    """
    settings = {"HARVEST_STATE": "state.db", "HARVEST_CHANGES": True}
    with closing(State(scrapy.directory / "state.db")):
        run = scrapy.crawl(spider, "-a", f"url={serve({'/': 'Hello'}).url()}", settings=settings)
    assert run.items == [{"text": "Hello"}]
    assert "ERROR" not in run.stderr
