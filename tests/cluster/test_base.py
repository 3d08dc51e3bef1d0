"""What every job can count on, shown with a job of a few lines."""

import signal
import socket
import subprocess
import sys
import threading
import traceback

import pytest
from scrapy import Spider
from scrapy.crawler import Crawler

from harness import RedisServer, cluster_settings, wait_until
from harvest_core.cluster import Cluster
from harvest_core.crawl.team import ClusterError
from harvest_core.errors import HarvestError

PAGES = 30
SPIDER = """
import pathlib, scrapy
from harvest_core.cluster import Cluster
from harvest_core.crawl.emitting import Emitter

class Numbers(scrapy.Spider):
    name = "numbers"

    @classmethod
    def from_crawler(cls, crawler, **arguments):
        spider = super().from_crawler(crawler, **arguments)
        spider.start_urls = [spider.url]
        spider.cluster = Cluster.of(crawler)
        spider.cluster.agree("sites", spider.url)
        spider.outbox = spider.cluster.outbox("numbers", Emitter.of(crawler).send)
        return spider

    def parse(self, response):
        row = {"page": response.url.rpartition("/")[2]}
        if self.outbox.admit(row["page"], row):
            yield row
        yield from response.follow_all(css="a")

    def closed(self, reason):
        self.crawler.stats.set_value("is_last", self.cluster.is_last)
"""
ALL = sorted(["", *map(str, range(PAGES))])


class Numbers:
    """A site whose page `gate` is not served until `opened` is set."""

    def __init__(self, serve, gate):
        self.gate, self.opened = gate, threading.Event()
        self.site = serve(self.page)

    def page(self, visit):
        if visit.path == self.gate:
            self.opened.wait(60)
        return "".join(f"<a href='/{number}'>x</a>" for number in range(PAGES))

    def start(self, runner, settings, *args):
        settings = {"CONCURRENT_REQUESTS": 2, **settings}
        return runner.start_crawl(SPIDER, "-a", f"url={self.site.url()}", *args, settings=settings)

    def run(self, runner, settings, *args):
        return runner.finish(self.start(runner, settings, *args))

    def wait_at_gate(self):
        wait_until(lambda: self.gate in self.site.targets)


def pages(*runs):
    return sorted(item["page"] for run in runs for item in run.items)


def wait_for_workers(server, number):
    wait_until(lambda: server.client.zcard("numbers:harvest:workers") == number)


def test_a_worker_waits_on_an_empty_queue_and_each_page_is_fetched_once(
    serve, workers, redis_server
):
    numbers, runners = Numbers(serve, gate="/"), [workers(), workers()]
    started = [numbers.start(one, cluster_settings(redis_server.url)) for one in runners]
    wait_for_workers(redis_server, 2)
    wait_until(lambda: redis_server.client.scard("numbers:harvest:busy") == 1)
    numbers.opened.set()
    runs = [runner.finish(process) for runner, process in zip(runners, started, strict=True)]
    assert pages(*runs) == ALL
    assert len(numbers.site.targets) == len(ALL)
    assert [run.stats["finish_reason"] for run in runs] == ["finished"] * 2
    assert sorted(run.stats["is_last"] for run in runs) == [False, True]
    assert redis_server.client.keys("numbers:harvest:*") == [b"numbers:harvest:finished"]


@pytest.mark.parametrize("queue", ["PriorityQueue", "FifoQueue", "LifoQueue"])
def test_a_killed_workers_requests_and_rows_are_taken_over(serve, workers, redis_url, queue):
    settings = cluster_settings(redis_url) | {
        "SCHEDULER_QUEUE_CLASS": f"scrapy_redis.queue.{queue}"
    }
    numbers = Numbers(serve, gate="/15")
    victim = numbers.start(workers(), settings)
    numbers.wait_at_gate()
    victim.kill()
    numbers.opened.set()
    run = numbers.run(workers(), settings)
    assert pages(run) == ALL
    assert run.stats["harvest/cluster/requests_taken_over"] >= 1
    assert numbers.site.targets.count("/") == 1


def test_a_finished_crawl_is_refused_until_it_is_cleared(serve, scrapy, redis_server):
    numbers, settings = Numbers(serve, gate=None), cluster_settings(redis_server.url)
    redis_server.client.set("numbers:items", "the user's")
    numbers.run(scrapy, settings)
    again = numbers.run(scrapy, settings)
    assert again.status == 1
    assert "has finished. To crawl again" in again.stderr
    assert pages(again) == ALL  # the earlier file
    afresh = {"SCHEDULER_FLUSH_ON_START": True, "SCHEDULER_PERSIST": False}
    assert numbers.run(scrapy, settings | afresh).stats["item_scraped_count"] == len(ALL)
    assert redis_server.client.keys() == [b"numbers:items"]


def test_a_last_worker_that_never_closes_is_not_waited_for(serve, scrapy, redis_server):
    redis_server.client.hset("numbers:harvest:crawl", "ender", "stuck")
    redis_server.client.zadd("numbers:harvest:workers", {"stuck": 2**50})
    numbers = Numbers(serve, gate=None)
    run = numbers.run(scrapy, cluster_settings(redis_server.url) | {"HARVEST_WORKER_TIMEOUT": 1})
    assert (run.status, numbers.site.targets) == (1, [])
    assert "its last worker is still closing" in run.stderr


def test_a_worker_that_joins_or_stops_clears_nothing_of_a_live_crawl(serve, workers, redis_url):
    settings = cluster_settings(redis_url)
    settings |= {"SCHEDULER_FLUSH_ON_START": True, "SCHEDULER_PERSIST": False}
    settings |= {"CONCURRENT_REQUESTS": 1, "SCHEDULER_QUEUE_CLASS": "scrapy_redis.queue.FifoQueue"}
    numbers, runner = Numbers(serve, gate="/3"), workers()
    first = numbers.start(runner, settings)
    numbers.wait_at_gate()
    brief = numbers.run(workers(), settings | {"CLOSESPIDER_PAGECOUNT": 2})
    numbers.opened.set()
    assert brief.items
    assert pages(brief, runner.finish(first)) == ALL


def test_a_stopped_crawl_resumes_and_refills_the_file_that_it_overwrites(serve, scrapy, redis_url):
    numbers, settings = Numbers(serve, gate=None), cluster_settings(redis_url)
    assert 0 < len(numbers.run(scrapy, settings | {"CLOSESPIDER_PAGECOUNT": 5}).items) < len(ALL)
    assert pages(numbers.run(scrapy, settings)) == ALL
    assert len(numbers.site.targets) == len(ALL)


def test_a_worker_that_wakes_after_it_was_taken_over_stops(serve, workers, redis_url):
    numbers, settings, runner = Numbers(serve, gate="/15"), cluster_settings(redis_url), workers()
    sleeper = numbers.start(runner, settings)
    numbers.wait_at_gate()
    sleeper.send_signal(signal.SIGSTOP)
    numbers.opened.set()
    assert pages(numbers.run(workers(), settings)) == ALL
    sleeper.send_signal(signal.SIGCONT)
    assert runner.finish(sleeper).stats["finish_reason"] == "redis_failed"


@pytest.mark.parametrize("mishap", ["stopped", "emptied"])
def test_losing_redis_is_an_error_and_no_finish(serve, scrapy, redis_server, mishap):
    numbers = Numbers(serve, gate="/15")
    process = numbers.start(scrapy, cluster_settings(redis_server.url))
    numbers.wait_at_gate()
    redis_server.stop() if mishap == "stopped" else redis_server.client.flushall()
    wait_until(lambda: "Cannot use Redis" in scrapy.stderr_of(process))
    numbers.opened.set()
    run = scrapy.finish(process)
    assert run.stats["finish_reason"] == "redis_failed"
    assert run.stats["harvest/errors"] == 1
    assert not run.stats["is_last"]
    assert run.items


class Named(Spider):
    name = "numbers"


def join(url, **settings):
    return Cluster.of(Crawler(Named, {"HARVEST_REDIS_URL": url, **settings}))


@pytest.mark.parametrize(
    ("password", "cause"),
    [("s3cret", "Cannot use Redis at 127.0.0.1:"), ("s3cret/x", "percent-encoded")],
)
def test_a_server_that_is_down_is_named_without_its_password(password, cause):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(ClusterError, match=cause) as raised:
            join(f"redis://:{password}@127.0.0.1:{closed.getsockname()[1]}")
    assert "s3cret" not in "".join(traceback.format_exception(raised.value, limit=0))


def test_the_password_is_in_no_log(serve, scrapy):
    server = RedisServer("--requirepass", "s3cret")
    try:
        url = f"unix://:s3cret@{server.socket}"
        run = Numbers(serve, gate=None).run(scrapy, cluster_settings(url) | {"LOG_LEVEL": "DEBUG"})
    finally:
        server.stop()
    assert pages(run) == ALL
    assert "s3cret" not in run.stderr


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("DUPEFILTER_CLASS", "scrapy.dupefilters.RFPDupeFilter"),
        ("SCHEDULER_QUEUE_CLASS", "scrapy_redis.queue.Base"),
        ("HARVEST_WORKER_TIMEOUT", "soon"),
    ],
)
def test_a_setting_that_cannot_work_is_named(redis_url, name, value):
    with pytest.raises(HarvestError, match=name):
        join(redis_url, **cluster_settings(redis_url) | {name: value})


def test_a_filter_with_its_own_key_is_cleared_for_a_new_crawl(serve, scrapy, redis_url):
    source = """
    from scrapy_redis.dupefilter import RFPDupeFilter

    class Filter(RFPDupeFilter):
        def __init__(self, server, key, debug):
            super().__init__(server, "elsewhere", debug)
    """
    scrapy.write("own.py", source)
    settings = {"DUPEFILTER_CLASS": "own.Filter", "SCHEDULER_PERSIST": False}
    numbers = Numbers(serve, gate=None)
    for _ in range(2):
        assert pages(numbers.run(scrapy, cluster_settings(redis_url) | settings)) == ALL


def test_another_format_is_refused(redis_server):
    redis_server.client.hset("numbers:harvest:crawl", "version", 99)
    with pytest.raises(ClusterError, match="has format 99; this release reads 4"):
        join(redis_server.url)


@pytest.mark.parametrize("version", [1, 2, 3])
def test_a_crawl_of_an_earlier_format_is_joined_and_becomes_version_4(redis_server, version):
    client, key = redis_server.client, "numbers:harvest:crawl"
    client.hset(key, mapping={"version": version, "opened": 42})
    join(redis_server.url)
    assert client.hmget(key, "version", "opened") == [b"4", b"42"]


def test_a_lease_lasts_until_it_is_released_or_its_owner_dies(redis_server):
    first, second = join(redis_server.url), join(redis_server.url)
    assert first.acquire("form")
    second.release("form")
    assert not second.acquire("form")
    first.release("form")
    assert second.acquire("form")
    assert first.owner("form") == second.worker
    redis_server.client.zadd(first.key("workers"), {second.worker: 0})
    assert first.owner("form") is None
    assert first.acquire("form")


def test_redis_is_imported_only_when_asked_for():
    script = """
import sys, scrapy, scrapy.crawler
sys.modules["redis"] = None
from harvest_core.cluster import Cluster
class Named(scrapy.Spider): name = "n"
print(Cluster.of(scrapy.crawler.Crawler(Named)))
Cluster.of(scrapy.crawler.Crawler(Named, {"HARVEST_REDIS_URL": "unix:///nowhere/redis.sock"}))
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert run.stdout == "None\n"
    assert "pip install 'scrapy-harvest[redis]'" in run.stderr
