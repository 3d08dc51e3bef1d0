"""Relations on several real workers."""

import json
import threading
import zlib

import pytest

from harness import Reply, cluster_settings, wait_until
from relations.bookshop import BOOKS, FOLLOWER, SEEDS, book_page, links, shelf, start_dipre
from relations.test_verdicts import ODD, shop
from sites import test_skeleton_crawls as jobs

ADDON = {"ADDONS": {"scrapy_dipre.Addon": 200}}
OTHERS = [book for book in BOOKS if book not in BOOKS[:27:9]]


class Crew:
    """Workers that each name themselves to the site."""

    def __init__(self, workers, redis_server):
        self._workers, self.redis = workers, redis_server.client
        self.settings = cluster_settings(redis_server.url) | {"ROBOTSTXT_OBEY": False}
        self._started = {}

    def start(self, name, site, *args, source=None, **settings):
        runner = self._workers()
        settings = self.settings | {"USER_AGENT": name, "CONCURRENT_REQUESTS": 1} | settings
        if source:
            arguments = "-a", f"url={site.url()}"
            process = runner.start_crawl(source, *arguments, settings=ADDON | settings)
        else:
            process = start_dipre(runner, site.url(), *args, **settings)
        self._started[name] = runner, process
        return process

    def finish(self, name):
        runner, process = self._started[name]
        return runner.finish(process)

    def items(self, *names):
        runs = [self.finish(name) for name in names]
        assert [run.status for run in runs] == [0] * len(runs), [run.stderr for run in runs]
        assert not any("Traceback" in run.stderr for run in runs)
        return [item for run in runs for item in run.items if "_id" in item]

    def count(self, command, pattern):
        return sum(getattr(self.redis, command)(key) for key in self.redis.keys(pattern))


@pytest.fixture
def crew(workers, redis_server):
    return Crew(workers, redis_server)


def books(items):
    return sorted((item["title"], item["author"]) for item in items)


def split(pages, first, second):
    """Two pages that answer only together, so that each must go to another worker."""
    both = threading.Barrier(2, timeout=60)

    def together(page):
        return lambda visit: (both.wait(), page)[1]

    return pages | {path: together(pages[path]) for path in (first, second)}


def fetchers(site, *paths):
    return {visit.headers["User-Agent"] for visit in site.visits if visit.path in paths}


def held_up(pages, path):
    """The first request for a page hangs until the event is set."""
    page, go_on = pages[path], threading.Event()

    def hang(visit):
        pages[path] = page
        go_on.wait(60)
        return page

    pages[path] = hang
    return go_on


@pytest.mark.parametrize("source", [None, FOLLOWER], ids=["command", "middleware"])
def test_evidence_split_over_workers_teaches_a_late_pattern(scrapy, crew, serve, source):
    # No seed is seen until the last two pages, and each of those has one.
    pages = {f"/{n}": shelf(OTHERS[n:50:5], f"/{n + 1}") for n in range(5)}
    pages |= {"/": links("/0"), "/5": links("/a", "/b")}
    pages |= {"/a": shelf([BOOKS[0], *OTHERS[50:55]]), "/b": shelf([BOOKS[9], *OTHERS[55:]])}
    site = serve(pages)
    alone = scrapy.finish(start_dipre(scrapy, site.url())).items
    site.pages, site.visits = split(pages, "/a", "/b"), []
    for name in "AB":
        crew.start(name, site, source=source, DIPRE_SEEDS=SEEDS)
    items = crew.items("A", "B")
    assert fetchers(site, "/a", "/b") == {"A", "B"}
    assert sorted(site.targets) == sorted(pages)
    assert books(items) == sorted([BOOKS[0], BOOKS[9], *OTHERS])
    assert sorted(items, key=str) == sorted(alone, key=str)


def test_pages_of_several_workers_are_joined(crew, serve):
    site = serve(split(jobs.board(), "/job/0", "/job/1"))
    for name in "AB":
        crew.start(name, site, DIPRE_SEEDS=jobs.SEEDS)
    rows = [tuple(item[field] for field in jobs.FIELDS) for item in crew.items("A", "B")]
    assert sorted(rows, key=str) == sorted(jobs.JOBS, key=str)
    assert "The linked page" not in crew.finish("A").stderr + crew.finish("B").stderr


def test_seeds_that_the_spider_yields_teach_every_worker_and_are_not_repeated(crew, serve):
    source = FOLLOWER + (
        '        if title := response.css("h1::text").get():\n'
        '            yield {"title": title, "author": response.css(".by::text").get()}\n'
    )
    pages = {"/": shelf(BOOKS, "/a", "/b"), "/a": book_page(0), "/b": book_page(9)}
    site = serve(split(pages, "/a", "/b"))
    for name in "AB":
        crew.start(name, site, source=source, DIPRE_SEED_FIELDS="title,author")
    assert books(crew.items("A", "B")) == sorted(set(BOOKS) - {BOOKS[0], BOOKS[9]})


@pytest.mark.parametrize("seeds_come", ["before", "after"])
def test_a_killed_worker_s_pages_and_items_are_not_lost(crew, serve, seeds_come):
    early, late = (BOOKS[:40], BOOKS[40:]) if seeds_come == "before" else (BOOKS[40:], BOOKS[:40])
    pages = {"/": shelf(early, "/last"), "/last": shelf(late)}
    go_on = held_up(pages, "/last")
    site = serve(pages)
    doomed = crew.start("A", site)
    wait_until(lambda: "/last" in site.targets)
    if seeds_come == "before":
        wait_until(lambda: crew.count("scard", "*:emitted:dipre") == len(early))
    doomed.kill()
    pages["/"] = "<p>Closed"  # so that fetching it again would not help
    go_on.set()
    crew.start("B", site)
    assert books(crew.items("B")) == sorted(BOOKS)


def test_a_worker_that_is_stopped_leaves_partial_items_to_the_others(crew, serve):
    title, _ = BOOKS[40]
    lacking = shelf(BOOKS[:41], "/a", "/b").replace(
        f'{title}</b> <i class="by">{BOOKS[40][1]}</i>', f"{title}</b>"
    )
    pages = split({"/": lacking, "/a": links("/last"), "/b": "<p>Nothing"}, "/a", "/b")
    pages["/last"] = shelf(BOOKS[40:])
    go_on = held_up(pages, "/last")
    site = serve(pages)
    processes = {name: crew.start(name, site) for name in "AB"}
    wait_until(lambda: "/last" in site.targets)
    (idle,) = set(processes) - fetchers(site, "/last")
    processes[idle].terminate()
    processes[idle].wait(60)
    go_on.set()
    stopped, (other,) = crew.finish(idle), set(processes) - {idle}
    assert (stopped.status, stopped.stats["dipre/verdict"]) == (3, "unknown")
    assert books([*stopped.items, *crew.items(other)]) == sorted(BOOKS)


def test_every_worker_knows_of_the_pages_that_failed_or_gave_nothing(crew, serve):
    pages = shop() | {"/book/5": ODD, "/book/6": Reply(status=403)}
    site = serve(split(pages, "/book/0", "/book/1"))
    for name in "AB":
        crew.start(name, site)
    for run in map(crew.finish, "AB"):
        assert (run.status, run.stats["finish_reason"]) == (3, "incomplete")
        assert "(rows: 18, requests: " in run.stderr
        assert f"1 page failed: {site.url('/book/6')}" in run.stderr
        assert f"gave none: {site.url('/book/5')}" in run.stderr


@pytest.mark.parametrize("limit", ["DIPRE_MAX_STORED_PAGES=2", "DIPRE_MAX_STORED_BYTES=100000"])
def test_redis_is_bounded_and_a_late_worker_still_gets_the_patterns(crew, serve, limit):
    noise = "<!--" + " ".join(str(zlib.crc32(b"%d" % n)) for n in range(8000)) + "-->"
    pages = {f"/{n}": f"<p>Nothing {n}{noise}" + links(f"/{n + 1}") for n in range(6)}
    pages |= {"/": shelf(BOOKS[:40], "/0"), "/6": shelf(BOOKS[40:])}
    go_on = held_up(pages, "/6")
    site = serve(pages)
    doomed = crew.start("A", site, "-s", limit)
    wait_until(lambda: "/6" in site.targets)
    assert crew.count("xlen", "*:dipre:log") == 2
    assert crew.count("memory_usage", "*:dipre:log") < 110_000
    doomed.kill()
    go_on.set()
    crew.start("B", site, "-s", limit)
    assert books(crew.items("B")) == sorted(BOOKS)
    assert crew.finish("B").stats["dipre/pages_missed"] == 5
    assert "left Redis before this worker read them" in crew.finish("B").stderr


def test_other_seeds_a_rerun_and_another_crawl_s_state_are_refused(crew, serve, tmp_path):
    pages = {"/": shelf(BOOKS[:40], "/last"), "/last": shelf(BOOKS[40:])}
    go_on = held_up(pages, "/last")
    site, state = serve(pages), ("--state", tmp_path / "a.state")

    def refusal(name, *args, **settings):
        crew.start(name, site, *args, **settings)
        run = crew.finish(name)
        assert (run.status, run.items, run.stderr.count("\n")) == (1, [], 1), run.stderr
        return run.stderr

    crew.start("A", site, *state)
    wait_until(lambda: "/last" in site.targets)
    assert "different seeds" in refusal("other seeds", DIPRE_SEEDS=SEEDS[:2])
    go_on.set()
    assert books(crew.items("A")) == sorted(BOOKS)
    assert "has finished" in refusal("rerun")
    assert "from another crawl" in refusal("old state", *state, SCHEDULER_FLUSH_ON_START=True)
    crew.start("afresh", site, SCHEDULER_FLUSH_ON_START=True)
    assert books(crew.items("afresh")) == sorted(BOOKS)


def test_each_search_is_made_by_one_worker(crew, serve):
    def find(visit):
        return shelf(BOOKS if visit.fields["q"] == BOOKS[0][0] else [])

    site = serve(
        split({"/": links("/a", "/b"), "/a": "<p>", "/b": "<p>", "/find": find}, "/a", "/b")
    )
    for name in "AB":
        crew.start(name, site, "--search", site.url("/find?q={title}"), DIPRE_MAX_SEARCHES=3)
    assert books(crew.items("A", "B")) == sorted(BOOKS)
    searches = [target for target in site.targets if target.startswith("/find")]
    assert len(searches) == len(set(searches)) == 3


def test_a_lost_redis_gives_one_error(crew, serve, redis_server):
    pages = {"/": shelf(BOOKS[:40], "/last"), "/last": shelf(BOOKS[40:])}
    go_on = held_up(pages, "/last")
    site = serve(pages)
    crew.start("A", site)
    wait_until(lambda: "/last" in site.targets)
    redis_server.stop()
    go_on.set()
    run = crew.finish("A")
    assert (run.status, run.stderr.count("ERROR")) == (1, 1), run.stderr
    assert "Cannot use Redis" in run.stderr


WAITER = """
from scrapy_redis.spiders import RedisSpider

class Waiter(RedisSpider):
    name = "waiter"

    def parse(self, response):
        pass
"""


def test_a_spider_that_waits_for_more_urls_gets_the_items_held_back(crew, serve):
    site = serve({"/": shelf([BOOKS[0], BOOKS[9], *OTHERS[:3]])})
    crew.redis.lpush("waiter:start_urls", json.dumps({"url": site.url()}))
    waiter = crew.start("A", site, source=WAITER, DIPRE_SEEDS=SEEDS)
    wait_until(lambda: crew.count("scard", "*:emitted:dipre") == 5)
    waiter.terminate()
    assert len(crew.items("A")) == 5


def test_a_preview_takes_nothing_from_the_shared_crawl(scrapy, crew, serve):
    site = serve({"/": shelf(BOOKS)})
    run = scrapy.run("dipre", site.url(), settings=crew.settings | {"DIPRE_SEEDS": SEEDS})
    assert (run.status, run.stats["item_scraped_count"], crew.redis.keys()) == (0, len(BOOKS), [])


def test_a_worker_whose_items_went_to_another_says_so(crew, serve):
    pages = {"/": shelf(BOOKS, "/last"), "/last": "<p>The end</p>"}
    go_on = held_up(pages, "/last")
    site = serve(pages)
    crew.start("A", site)
    wait_until(lambda: crew.count("scard", "*emitted:dipre") == len(BOOKS))
    crew.start("B", site)
    wait_until(lambda: crew.count("scard", "*dipre:reading") == 2)
    go_on.set()
    first, second = crew.finish("A"), crew.finish("B")
    assert (books(first.items), second.items, second.status) == (sorted(BOOKS), [], 0)
    assert f"{len(BOOKS)} rows went to other workers" in second.stderr
    assert "emitted nothing" not in first.stderr
