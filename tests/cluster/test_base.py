"""What every job can count on, shown with a job of a few lines."""

import threading

import pytest

from harness import cluster_settings, wait_until

PAGES = 30
SPIDER = """
import pathlib, scrapy
from scrapy_depta.support.cluster import Cluster
from scrapy_depta.support.emitting import Emitter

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
    assert redis_server.client.keys("numbers:harvest:*") == [b"numbers:harvest:crawl"]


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
