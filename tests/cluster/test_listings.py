"""Listings on several workers."""

import csv
import json
import signal
import threading

import pytest
from scrapy import Spider
from scrapy.crawler import Crawler

from harness import cluster_settings, wait_until
from harvest_core.cluster import Cluster
from harvest_core.crawl.team import ClusterError
from scrapy_depta import extract
from scrapy_depta.crawl.sharing import SharedLayouts
from scrapy_depta.tables import Hint, Layout, Layouts
from shop import SPIDER, listing, titles, titles_in

PAGES = range(1, 13)


class Shop:
    """Its pages in `gates` are not served until `opened` is set."""

    def __init__(self, serve, url, *gates, **settings):
        self.gates, self.opened = gates, threading.Event()
        self.site = serve(self.page)
        self.settings = cluster_settings(url) | {
            "ADDONS": {"scrapy_depta.Addon": 100},
            "DEPTA_URLS": "/list/",
            "CONCURRENT_REQUESTS": 1,
            "SCHEDULER_QUEUE_CLASS": "scrapy_redis.queue.FifoQueue",
            **settings,
        }

    def page(self, visit):
        if visit.path in self.gates:
            self.opened.wait(60)
        kind, _, name = visit.path[1:].partition("/")
        if kind == "list":
            page = listing(int(name), next_url=int(name) < PAGES[-1] and f"/list/{int(name) + 1}")
            return page.replace("</li>", f'<span class="added">2024-03-{name:0>2}</span></li>')
        if kind == "item":
            return (
                f"<h1>Teapot model {name}</h1>"
                f"<dl><dt>Maker</dt><dd>Kiln {name}</dd><dt>Glaze</dt><dd>Blue {name}</dd></dl>"
            )
        return "<nav>" + "".join(f"<a href='/list/{page}'>x</a>" for page in PAGES)

    def start(self, runner, *args):
        url = f"url={self.site.url()}"
        return runner.start_crawl(SPIDER, "-a", url, *args, settings=self.settings)

    def run(self, runner, *args):
        return runner.finish(self.start(runner, *args))

    def wait_at(self, *gates):
        wait_until(lambda: set(gates) <= set(self.site.targets))


def in_order(*runs):
    return sorted((item for run in runs for item in run.items), key=lambda item: item["title"])


def test_two_workers_give_the_items_of_one(serve, workers, redis_url):
    shop = Shop(serve, redis_url, "/list/1", "/list/2", HARVEST_DETAILS=True)
    runners = [workers(), workers()]
    started = [shop.start(runner, "-s", "DEPTA_TEMPLATES=t.json") for runner in runners]
    shop.wait_at(*shop.gates)
    shop.opened.set()
    runs = [runner.finish(process) for runner, process in zip(runners, started, strict=True)]
    assert all(run.items for run in runs)
    assert len(shop.site.targets) == len(set(shop.site.targets))
    assert sum(run.stats.get("depta/pages/learnt", 0) for run in runs) == 1
    first, second = ((runner.directory / "t.json").read_text() for runner in runners)
    assert first == second
    assert len(json.loads(first)["templates"]) == 1

    for name in cluster_settings(redis_url):
        del shop.settings[name]
    alone = shop.run(workers())
    assert in_order(*runs) == in_order(alone)
    assert in_order(alone)[0]["maker"] == "Kiln 1-0"


def test_rows_in_a_killed_workers_csv_come_out_of_another(serve, workers, redis_url):
    shop, doomed, heir = Shop(serve, redis_url, "/list/2", DEPTA_TYPED=True), workers(), workers()
    victim = shop.start(doomed, "-o", "rows.csv")
    # Scrapy may fetch many pages before it reads one, so it waits here until the first is done.
    wait_until(lambda: doomed.stderr_of(victim).count("Scraped from") >= len(titles(1)))
    first_gate, shop.gates, shop.opened = shop.opened, ("/list/9",), threading.Event()
    first_gate.set()
    shop.wait_at("/list/9")
    victim.kill()
    shop.opened.set()
    heir.write("kinds.py", KINDS)
    run = shop.run(heir, "-o", "rows.csv", "-s", 'ITEM_PIPELINES={"kinds.Kinds": 1}')
    with (heir.directory / "rows.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert sorted(titles_in(rows)) == sorted(titles(*PAGES))
    assert {row["kind"] for row in rows} == {"str str str float str date str str"}
    assert run.stats["harvest/cluster/rows_taken_over"] >= len(titles(1))
    assert shop.site.targets.count("/list/1") == 1


KINDS = """
class Kinds:
    def process_item(self, item):
        return {**item, "kind": " ".join(type(value).__name__ for value in item.values())}
"""


def test_a_stopped_worker_leaves_rows_without_details_to_the_next(serve, workers, redis_url):
    shop, runner = Shop(serve, redis_url, "/item/2-1", HARVEST_DETAILS=True), workers()
    process = shop.start(runner)
    shop.wait_at("/item/2-1")
    process.send_signal(signal.SIGINT)
    wait_until(lambda: "Closing spider" in runner.stderr_of(process))
    shop.opened.set()
    runs = [runner.finish(process), shop.run(workers())]
    assert titles_in(in_order(*runs)) == sorted(titles(*PAGES))
    assert not any(item["_detail_error"] for item in in_order(*runs))


def test_a_page_waits_for_the_hint_that_another_worker_meets(serve, workers, redis_url):
    shop = Shop(serve, redis_url, "/list/1", DEPTA_EXAMPLE="name=Teapot model 1-2")
    runners = [workers(), workers()]
    started = [shop.start(runner) for runner in runners]
    shop.wait_at("/list/1", "/list/12")
    shop.opened.set()
    runs = [runner.finish(process) for runner, process in zip(runners, started, strict=True)]
    assert sorted(item["name"] for run in runs for item in run.items) == sorted(titles(*PAGES))
    assert not any("harvest/errors" in run.stats for run in runs)


def test_the_command_is_taken_over_and_a_preview_stays_out(serve, workers, redis_url):
    shop, heir = Shop(serve, redis_url, "/list/5"), workers()
    command, settings = ("records", shop.site.url("/list/1")), cluster_settings(redis_url)
    victim = workers().start(*command, "-O", "items.jsonl", settings=settings)
    shop.wait_at("/list/5")
    assert "Teapot model 1-0" in workers().run(*command, settings=settings).stdout
    other = workers().run("records", shop.site.url("/list/2"), "-O", "a.csv", settings=settings)
    assert other.status == 1
    assert "was started with different URLs" in other.stderr
    victim.kill()
    shop.opened.set()
    run = heir.run(*command, "-O", "items.jsonl", settings=settings)
    assert run.status == 0
    assert titles_in(in_order(run)) == sorted(titles(*PAGES))

    again = heir.run(*command, "-O", "items.jsonl", settings=settings)
    assert again.status == 1
    assert "has finished" in again.stderr
    assert again.items == run.items


class Named(Spider):
    name = "shop"


class Interrupted(Layouts):
    """Lets another worker act between the reading of a page and the publishing of its lesson."""

    meanwhile = None

    def read(self, source, hint=None):
        reading = super().read(source, hint)
        meanwhile, self.meanwhile = self.meanwhile, None
        if meanwhile:
            meanwhile()
        return reading


def with_extra(markup):
    """A page whose first records end in `markup`."""
    *records, rest = listing(1).split("</li>")
    return (
        "".join(f"{one}{markup.format(n) * (n < 3)}</li>" for n, one in enumerate(records)) + rest
    )


def share(redis_url, layouts):
    return SharedLayouts(Cluster.of(Crawler(Named, {"HARVEST_REDIS_URL": redis_url})), layouts)


@pytest.mark.parametrize("earlier", [[], [listing(2)]], ids=["first page", "added column"])
def test_workers_that_learn_at_the_same_moment_agree_on_names(redis_url, earlier):
    def rows(reader, *pages):
        return [reader.read(page, Hint()).table.rows for page in pages]

    theirs, mine = with_extra("<div>Lid no. {}</div>"), with_extra("<h5>Spout no. {}</h5>")
    slow, raced = Interrupted(), []
    first, second = share(redis_url, slow), share(redis_url, Layouts())
    raced += rows(first, *earlier)
    slow.meanwhile = lambda: raced.extend(rows(second, theirs))
    raced += rows(first, mine)
    assert raced == rows(Layouts(), *earlier, theirs, mine)
    assert raced[-1] != rows(Layouts(), *earlier, mine)[-1]
    assert rows(second, mine, theirs) == rows(first, mine, theirs)


def test_a_worker_with_other_templates_is_refused(redis_url):
    share(redis_url, Layouts()).read(listing(1), Hint())
    renamed = Layouts()
    renamed.add(Layout("", extract(listing(1)).with_columns({"title": "name"}).template))
    with pytest.raises(ClusterError, match="Give every worker the same file"):
        share(redis_url, renamed)


def test_a_worker_that_others_left_no_rows_has_no_problem(serve, workers, redis_url):
    shop = Shop(serve, redis_url, "/list/2")
    settings = cluster_settings(redis_url) | {"HARVEST_REPORT": "report.html"}
    command = ("records", shop.site.url("/list/1"), "--pages", 2, "-O", "items.jsonl")
    busy, idle = workers(), workers()
    first = busy.start(*command, settings=settings)
    wait_until(lambda: "/list/2" in shop.site.targets)
    second = idle.start(*command, "-L", "INFO", settings=settings)
    wait_until(lambda: "Spider opened" in idle.stderr_of(second))
    shop.opened.set()
    assert (len(busy.finish(first).items), idle.finish(second).items) == (12, [])
    report = (idle.directory / "report.html").read_text()
    assert "This run looks good" in report and "all had 12 rows" in report


@pytest.mark.parametrize("command", [["fetch"], ["parse"], ["shell", "-c", "response.status"]])
def test_trying_a_page_leaves_the_shared_crawl_alone(serve, scrapy, redis_server, command):
    shop = Shop(serve, redis_server.url, SPIDER_MODULES="spider", TELNETCONSOLE_ENABLED=False)
    scrapy.write("spider.py", SPIDER)
    scrapy.write("scrapy.cfg", "[settings]\ndefault = spider")
    settings = shop.settings | {"REMOTE_CONTROL_ENABLED": False}
    run = scrapy.run(*command, "--spider", "shop", shop.site.url("/list/1"), settings=settings)
    assert (run.status, shop.site.targets) == (0, ["/list/1"])
    assert redis_server.client.keys() == []


def test_rows_that_a_full_disk_kept_from_a_feed_come_out_of_the_next(serve, workers, redis_url):
    url = Shop(serve, redis_url).site.url("/list/12")
    settings, full = cluster_settings(redis_url), workers()
    (full.directory / "out.csv").symlink_to("/dev/full")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TMPDIR", str(full.directory))
        assert full.run("records", url, "-O", "out.csv", settings=settings).status == 1
    run = workers().run("records", url, "-O", "items.jsonl", settings=settings)
    assert titles_in(run.items) == titles(12)
