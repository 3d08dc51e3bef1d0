"""--changes on each command, through failures, on Redis and on Scrapy Cloud."""

import csv
import threading

import pytest

from deployment.collections_service import JOB_KEY, JOB_TOKEN, Collections
from harness import TIMEOUT, Reply, cluster_settings, wait_until
from weekly.weeks import CHANGES, COMMANDS, Job, changes, told
from whole.bookshop import Bookshop, books

SPIDER = """
from dataclasses import dataclass
import scrapy
from scrapy_depta import ListingPage

@dataclass
class Book:
    title: str
    price: str
    change: str
    old: dict

class Shop(scrapy.Spider):
    name = "shop"
    custom_settings = {
        "ADDONS": {"scrapy_harvest.Addon": 100},
        "DEPTA_ITEM_CLASS": Book,
        "HARVEST_STATE": "state.db",
        "HARVEST_CHANGES": True,
        "RETRY_TIMES": 0,
    }

    async def start(self):
        for genre in ("crime", "poetry"):
            yield scrapy.Request(f"{self.site}/genre/{genre}")

    def parse(self, response):
        yield ListingPage(response)
"""


@pytest.mark.parametrize("command", COMMANDS)
def test_the_changes_are_the_true_ones_after_a_kill_and_a_block(serve, scrapy, command):
    job = Job(serve, command)
    first = job.run(scrapy, *CHANGES)
    assert (changes(first), first.status) == (job.all_new(), 0)

    truth = job.change()
    job.run_killed(scrapy, *CHANGES)
    blocked = job.run_blocked(scrapy, *CHANGES, after=2)
    assert blocked.status
    assert set(changes(blocked)) <= {one for one in truth if one[0] != "removed"}

    good = job.run(scrapy, *CHANGES)
    assert (changes(good), good.status) == (truth, 0)
    assert "Changes: 2 new, 2 changed, 2 removed." in good.stderr
    stats = good.stats
    assert stats["harvest/changes/new"] == stats["harvest/changes/changed"] == 2
    assert stats["harvest/changes/removed"] == 2
    ids = {item["title"]: item["_id"] for item in first.items}
    assert all(ids[x["title"]] == x["_id"] for x in good.items if x["_change"] != "new")

    job.shop.stock.reverse()
    again = job.run(scrapy, *CHANGES)
    assert (again.items, again.status) == ([], 0)


@pytest.mark.parametrize("command", COMMANDS)
def test_workers_tell_each_change_once(serve, workers, redis_url, command):
    job, team = Job(serve, command), [workers(), workers()]
    settings = cluster_settings(redis_url) | {"HARVEST_WORKER_TIMEOUT": 30}

    def week():
        processes = [job.start(one, "--changes", settings=settings) for one in team]
        runs = [one.finish(its) for one, its in zip(team, processes, strict=True)]
        return changes(*runs)

    assert week() == job.all_new()
    truth = job.change()
    assert week() == truth


def test_a_worker_that_is_killed_loses_no_change(serve, scrapy, redis_url):
    job, settings = Job(serve, "records"), cluster_settings(redis_url)
    job.run(scrapy, "--changes", settings=settings)
    truth = job.change()
    job.run_killed(scrapy, "--changes", settings=settings)
    assert changes(job.run(scrapy, "--changes", settings=settings)) == truth


def test_cloud_jobs_hand_the_state_on_in_a_collection(serve, workers, monkeypatch):
    job, cloud = Job(serve, "harvest"), Collections(serve)
    login = {"SHUB_JOBKEY": JOB_KEY, "SHUB_JOBAUTH": f"{JOB_KEY}:{JOB_TOKEN}".encode().hex()}
    for name, value in (cloud.endpoints | login).items():
        monkeypatch.setenv(name, value)
    settings = {"HARVEST_STATE": "collection:weekly", "HARVEST_CHANGES": True}
    assert changes(job.run(workers(), settings=settings)) == job.all_new()

    truth = job.change()
    cloud.interfere = lambda visit: Reply("No", 403)
    unread = job.run(workers(), settings=settings)
    assert (unread.status, unread.items) == (1, [])
    assert "Cannot use the state in collection:weekly" in unread.stderr

    cloud.interfere = lambda visit: None
    assert changes(job.run(workers(), settings=settings)) == truth


def test_a_file_that_is_appended_to_has_each_change_once(serve, scrapy):
    job, output = Job(serve, "harvest"), ("-o", "items.jsonl")
    stopped = job.run(scrapy, *CHANGES, "--max-requests", 200, output=output)
    log, truth = changes(stopped), job.change()
    job.run_blocked(scrapy, *CHANGES, after=8, output=output)
    assert changes(job.run(scrapy, *CHANGES, output=output)) == sorted(log + truth)


def test_a_preview_and_a_feed_that_fails_use_up_no_change(serve, scrapy):
    job = Job(serve, "records")
    job.run(scrapy, *CHANGES)
    truth = job.change()
    assert "changed" in job.run(scrapy, *CHANGES, output=()).stdout
    assert job.run(scrapy, *CHANGES, output=("-O", "/dev/full:jsonl")).status == 1
    assert changes(job.run(scrapy, *CHANGES)) == truth


@pytest.mark.parametrize("command", ["harvest", "records"])
def test_a_new_layout_is_no_change(serve, scrapy, command):
    shop = Bookshop(books(20), has_all=True, has_orders=False)
    url = serve(shop).url("/all")
    scrapy.run(command, url, *CHANGES, "-O", "first.csv")
    shop.is_redesigned = True
    old, shop.stock[3]["price"] = shop.stock[3]["price"], "£1.00"
    run = scrapy.run(command, url, *CHANGES, "-O", "second.csv")
    first, second = (
        list(csv.DictReader((scrapy.directory / name).read_text().splitlines()))
        for name in ("first.csv", "second.csv")
    )
    assert "The field 'add_to_cart_link' is filled in 0%" in run.stderr
    assert list(second[0]) == list(first[0])
    assert [(row["price"], row["_old"]) for row in second] == [("£1.00", f'{{"price": "{old}"}}')]


def test_a_page_that_a_projects_spider_lacks_removes_nothing(serve, scrapy):
    site = serve(shop := Bookshop(books(20), has_orders=False))
    arguments = SPIDER, "-a", f"site={site.url('')}"
    assert [item["change"] for item in scrapy.crawl(*arguments).items] == ["new"] * 8
    gone = shop.stock.pop(0)
    shop.broken = {"/genre/poetry": Reply("", 403)}
    short = scrapy.crawl(*arguments)
    assert (short.items, short.stats["depta/verdict"]) == ([], "unknown")
    shop.broken = {}
    removed = {"title": gone["title"], "price": gone["price"], "change": "removed", "old": None}
    assert scrapy.crawl(*arguments).items == [removed]


def test_what_changes_need_is_said_before_any_request(serve, scrapy):
    job = Job(serve, "records")
    assert "needs --state FILE" in job.run(scrapy, "--changes").stderr
    scrapy.write("model.py", "import scrapy\nclass Book(scrapy.Item):\n    title = scrapy.Field()")
    run = job.run(scrapy, *CHANGES, settings={"DEPTA_ITEM_CLASS": "model.Book"})
    assert (run.status, job.site.targets) == (1, [])
    assert "needs a field named change" in run.stderr


def test_an_item_class_takes_the_change_in_fields_that_no_page_is_asked_for(serve, scrapy):
    spider = """
    from dataclasses import dataclass
    from scrapy_harvest import HarvestSpider

    @dataclass
    class Book:
        title: str
        price: float
        change: str
        old: dict | None

    class Shop(HarvestSpider):
        name = "shop"
        fields = Book
        custom_settings = {"HARVEST_STATE": "state.db", "HARVEST_CHANGES": True}
    """
    job = Job(serve, "harvest", 20)
    arguments, book = (spider, "-a", f"start_urls={job.site.url()}"), job.shop.stock[0]
    assert [item["change"] for item in scrapy.crawl(*arguments).items] == ["new"] * 20
    old, book["price"] = {"price": float(book["price"][1:])}, "£1.50"
    changed = {"title": book["title"], "price": 1.5, "change": "changed", "old": old}
    assert scrapy.crawl(*arguments).items == [changed]


def test_a_page_that_one_worker_lacks_removes_nothing(serve, workers, redis_url):
    site, team = serve(shop := Bookshop(books(20), has_orders=False)), [workers(), workers()]
    settings = cluster_settings(redis_url) | {"HARVEST_WORKER_TIMEOUT": 30}

    def week():
        arguments = SPIDER, "-a", f"site={site.url('')}"
        processes = [one.start_crawl(*arguments, settings=settings) for one in team]
        return [x for one, its in zip(team, processes, strict=True) for x in one.finish(its).items]

    assert len(week()) == 8
    shop.broken = {"/genre/poetry": Reply("", 403)}
    assert week() == []


def test_a_worker_that_comes_as_the_last_closes_keeps_no_old_changes(serve, workers, redis_url):
    site, early, late = serve(Bookshop(books(20), has_orders=False)), workers(), workers()
    arguments = "-a", f"site={site.url('')}"
    settings = cluster_settings(redis_url) | {"HARVEST_WORKER_TIMEOUT": 30}
    assert len(late.crawl(SPIDER, *arguments, settings=settings).items) == 8

    may_close = threading.Event()
    gate = serve(lambda visit: str(may_close.wait(TIMEOUT)))
    slow_to_close = f"""{SPIDER}
    def closed(self, reason):
        from urllib.request import urlopen
        urlopen("{gate.url()}").close()
    """
    closing = early.start_crawl(slow_to_close, *arguments, settings=settings)
    wait_until(lambda: gate.visits)
    coming = late.start_crawl(SPIDER, *arguments, settings=settings)
    wait_until(lambda: "is closing" in late.stderr_of(coming))
    may_close.set()
    runs = early.finish(closing), late.finish(coming)
    assert [(run.items, run.stats.get("finish_reason")) for run in runs] == [([], "finished")] * 2


@pytest.mark.parametrize("command", ["harvest", "dipre"])
def test_records_that_move_up_after_a_kill_are_not_removed(serve, scrapy, command):
    job = Job(serve, command)
    job.run(scrapy, *CHANGES)
    job.run_killed(scrapy, *CHANGES, after=4)
    truth = sorted(told("removed", job.shop.stock.pop(4)) for _ in range(2))
    assert changes(job.run(scrapy, *CHANGES)) == truth


def test_a_job_with_a_limit_goes_on_and_removes_nothing_at_first(serve, scrapy):
    job = Job(serve, "harvest", 200)
    job.run(scrapy, *CHANGES)
    truth = job.change()
    stopped, resumed = (job.run(scrapy, *CHANGES, "--max-requests", n) for n in (25, 1000))
    assert (stopped.status, resumed.status) == (3, 0)
    assert changes(resumed) == [one for one in truth if one[0] != "removed"]
    assert changes(resumed, job.run(scrapy, *CHANGES)) == truth


def test_a_week_with_no_changes_has_its_header(serve, scrapy):
    job, path = Job(serve, "records"), scrapy.directory / "changes.csv"
    job.run(scrapy, *CHANGES, output=("-O", path))
    header = path.read_text().splitlines()[0]
    job.run(scrapy, *CHANGES, output=("-O", path))
    assert path.read_text().splitlines() == [header]


def test_another_list_on_the_same_state_removes_nothing(serve, scrapy):
    site, output = serve(Bookshop()), ("-O", "items.jsonl")
    scrapy.run("records", site.url("/genre/crime"), *CHANGES, *output)
    run = scrapy.run("records", site.url("/genre/poetry"), *CHANGES, *output)
    assert ({item["_change"] for item in run.items}, run.status) == ({"new"}, 3)
    assert f"also crawled {site.url('/genre/crime')}" in run.stderr
