"""Retry-After and Crawl-delay, in real crawls."""

import signal
import time
from email.utils import formatdate
from itertools import pairwise

import pytest
import scrapy as scrapy_library

from harness import Reply, wait_until

SPIDER = """
import scrapy
from harvest_core.crawl import pacing
from harvest_core.crawl.scope import Scope

class Paced(scrapy.Spider):
    name = "paced"
    own = ""

    @classmethod
    def from_crawler(cls, crawler, **arguments):
        pacing.Pacer.of(crawler)
        return super().from_crawler(crawler, **arguments)

    async def start(self):
        for url in self.ours.split():
            yield Scope([url]).hold(scrapy.Request(url, errback=self.failed))
        for url in self.own.split():
            yield scrapy.Request(url, errback=self.failed)

    def parse(self, response):
        yield {"url": response.url}

    def failed(self, failure):
        yield {"error": failure.type.__name__, "message": str(failure.value)}
"""
IMPATIENT = SPIDER + "\npacing.PATIENCE, pacing.MIN_REFUSALS = 0.5, 1"
ROBOTS = {"ROBOTSTXT_OBEY": True}
#: What a request may gain on the one before it, between our clock and the server's.
SLACK = 0.1


class Timed:
    """A site that notes when its pages are asked for. `answer` gets the number of the visit."""

    def __init__(self, serve, answer=lambda number, visit: None, robots=None):
        self.times, self.answer = [], answer
        self.site = serve(lambda visit: robots if visit.path == "/robots.txt" else self.page(visit))

    def page(self, visit):
        self.times.append(time.monotonic())
        return self.answer(len(self.times), visit) or "<p>A page"

    def urls(self, count, folder=""):
        return " ".join(self.site.url(f"/{folder}{n}") for n in range(count))

    @property
    def gaps(self):
        return [later - earlier for earlier, later in pairwise(self.times)]


def errors(run):
    return [item for item in run.items if "error" in item]


@pytest.mark.parametrize(
    "refusal",
    [
        lambda: Reply("", 429, {"Retry-After": "1.5"}),
        lambda: Reply("", 503, {"Retry-After": formatdate(time.time() + 3, usegmt=True)}),
        lambda: Reply("", 302, {"Retry-After": "2", "Location": "/moved"}),
    ],
    ids=["seconds", "date", "redirect"],
)
def test_retry_after_holds_back_the_requests_that_scrapy_has_queued(scrapy, serve, refusal):
    timed = Timed(serve, lambda number, visit: number == 2 and refusal())
    settings = {"CONCURRENT_REQUESTS_PER_DOMAIN": 1, "DOWNLOAD_DELAY": 0.1, "RETRY_TIMES": 0}
    run = scrapy.crawl(SPIDER, "-a", f"ours={timed.urls(6)}", settings=settings)
    assert (len(run.items), errors(run), len(timed.times)) == (6, [], 7)
    assert timed.gaps[1] >= 1.5


def test_a_bare_429_doubles_the_wait_and_is_not_cached(scrapy, serve):
    timed = Timed(serve, lambda number, visit: number < 3 and Reply("", 429))
    settings = {"HTTPCACHE_ENABLED": True, "RETRY_TIMES": 1}
    if scrapy_library.version_info >= (2, 15):
        settings["TWISTED_REACTOR_ENABLED"] = False
    run = scrapy.crawl(SPIDER, "-a", f"ours={timed.urls(1)}", settings=settings)
    assert run.items == [{"url": timed.urls(1)}]
    assert timed.gaps[0] >= 1 and timed.gaps[1] >= 2


@pytest.mark.parametrize("throttled", [False, True])
def test_crawl_delay_for_our_agent(scrapy, serve, throttled):
    robots = "User-agent: *\nCrawl-delay: 500\n\nUser-agent: teabot\nCrawl-delay: 0.4"
    timed = Timed(serve, robots=robots)
    settings = {
        "USER_AGENT": "teabot/1",
        "AUTOTHROTTLE_ENABLED": throttled,
        "AUTOTHROTTLE_START_DELAY": 0,
    }
    run = scrapy.crawl(SPIDER, "-a", f"ours={timed.urls(5)}", settings=settings | ROBOTS)
    assert (len(run.items), errors(run)) == (5, [])
    assert min(timed.gaps) >= 0.4 - SLACK


def test_the_users_requests_and_cached_pages_do_not_wait(scrapy, serve):
    timed = Timed(serve, robots="User-agent: *\nCrawl-delay: 600")
    settings = {"HTTPCACHE_ENABLED": True, **ROBOTS}
    for ours, own in [("", timed.urls(4)), (timed.urls(4), "")]:
        run = scrapy.crawl(SPIDER, "-a", f"ours={ours}", "-a", f"own={own}", settings=settings)
        assert (len(run.items), errors(run), len(timed.times)) == (4, [], 4)


def test_a_wait_holds_up_no_other_site_and_ends_at_ctrl_c(scrapy, serve):
    busy = Timed(serve, lambda number, visit: Reply("", 429, {"Retry-After": "600"}))
    free = Timed(serve)
    process = scrapy.start_crawl(
        SPIDER,
        *("-a", f"ours={busy.urls(8)} {free.urls(3)}", "-a", f"own={free.urls(3, 'own/')}"),
        settings={"CONCURRENT_REQUESTS": 2, "CONCURRENT_REQUESTS_PER_DOMAIN": 1},
    )
    wait_until(lambda: len(free.times) == 6)
    process.send_signal(signal.SIGINT)
    run = scrapy.finish(process)
    assert ([item["error"] for item in errors(run)], len(busy.times)) == (["Stopped"] * 8, 1)
    assert "WARNING: " + busy.site.url("")[7:] + " asks for fewer requests" in run.stderr


@pytest.mark.parametrize(
    "pages",
    [
        {"robots": "User-agent: *\nCrawl-delay: 4000"},
        {"robots": Reply("", 429, {"Retry-After": 4000})},
    ],
)
def test_a_wait_past_the_limit_halts_with_its_reason(scrapy, serve, pages):
    timed = Timed(serve, **pages)
    run = scrapy.crawl(SPIDER, "-a", f"ours={timed.urls(2)}", settings=ROBOTS)
    assert ["a pause of 4000 seconds" in item["message"] for item in run.items] == [True] * 2
    assert len(timed.site.visits) == 1


def test_a_page_that_is_always_refused_is_given_up_alone(scrapy, serve):
    timed = Timed(serve, lambda number, visit: visit.path == "/0" and Reply("", 429))
    settings = {"CONCURRENT_REQUESTS": 1}
    run = scrapy.crawl(IMPATIENT, "-a", f"ours={timed.urls(3)}", settings=settings)
    assert (len(run.items), [item["error"] for item in errors(run)]) == (3, ["HttpError"])


def test_a_site_that_refuses_every_page_is_given_up(scrapy, serve):
    timed = Timed(serve, lambda number, visit: Reply("", 429))
    settings = {"CONCURRENT_REQUESTS_PER_DOMAIN": 1}
    run = scrapy.crawl(IMPATIENT, "-a", f"ours={timed.urls(20)}", settings=settings)
    assert len(errors(run)) == 20 and len(timed.times) < 4
    assert "goes on asking for fewer requests" in errors(run)[-1]["message"]


@pytest.mark.parametrize("command", ["records", "dipre", "sitemodel"])
def test_the_commands_are_paced(scrapy, serve, command):
    def page(number, visit):
        rows = (
            f"<li><h3>Pot {number}{n}</h3><p>{number}{n} g</p><p>Fired {n} times" for n in range(5)
        )
        more = f'<a rel="next" href="/?page={number + 1}">Next</a>' * (number < 3)
        return f"<main><ul>{''.join(rows)}</ul>{more}</main>"

    timed = Timed(serve, page, robots="User-agent: *\nCrawl-delay: 0.5")
    scrapy.write("seeds.csv", "name,weight\nPot 10,10 g\nPot 11,11 g\nPot 12,12 g\n")
    options = {"records": ("--pages", 3), "dipre": ("--seeds", "seeds.csv"), "sitemodel": ()}
    scrapy.run(command, timed.site.url(), *options[command])
    assert len(timed.times) == 3 and min(timed.gaps) >= 0.5 - SLACK
