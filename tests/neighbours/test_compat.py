"""What compat.py relies on in Scrapy, and that nothing of it is installed without need."""

import json

import pytest

from harness import NO_PORTS, Reply, cluster_settings
from shop import listing, titles, titles_in

ADDONS = {"scrapy_depta.Addon": 100, "scrapy_dipre.Addon": 200, "scrapy_deepweb.Addon": 300}

PROBE = """
import asyncio, json, logging, pathlib, scrapy
from scrapy import signals
from scrapy.exceptions import DontCloseSpider
from scrapy.extensions.feedexport import FeedExporter
from harvest_core.crawl import compat

seen = []

class First:
    def process_item(self, item):
        seen.append("first")
        return item

    def close_spider(self):
        seen.append("pipelines closed")

class Second:
    def process_item(self, item):
        seen.append("second")
        return item

class Base(scrapy.Spider):
    name = "probe"
    start_urls = ["data:,"]

    def closed(self, reason):
        pathlib.Path("seen.json").write_text(json.dumps(seen))
"""


def probe(scrapy, body, *arguments, **settings):
    """Run a spider with this body, and return what it and its two pipelines saw."""
    scrapy.write("probing.py", PROBE)
    source = "from probing import *\nclass Probe(Base):" + body
    settings = {"ITEM_PIPELINES": {"probing.First": 1, "probing.Second": 2}, **settings}
    run = scrapy.crawl(source, *arguments, settings=settings)
    assert "Traceback" not in run.stderr
    return json.loads((scrapy.directory / "seen.json").read_text()), run


def test_every_item_passes_start_itemproc_async_which_spans_pipelines_and_feeds(scrapy):
    body = """
        async def parse(self, response):
            async def around(process, item, **arguments):
                await process(item, **arguments)
                seen.append(self.crawler.get_extension(FeedExporter).slots[0].itemcount)

            compat.around_each_item(self.crawler, around)
            await compat.process_item(self.crawler, {"sent": 1}, None)
            yield {"yielded": 1}
    """
    seen, _ = probe(scrapy, body)
    assert seen == ["first", "second", 1, "first", "second", 2, "pipelines closed"]


def test_the_slot_is_closing_at_once_and_the_scraper_closes_after_the_last_callback(scrapy):
    body = """
        async def parse(self, response):
            async def last_step():
                seen.append("last step")

            compat.before_pipelines_close(self.crawler, last_step)
            seen.append(compat.is_closing(self.crawler))
            self.closing = asyncio.ensure_future(self.crawler.engine.close_spider_async())
            await asyncio.sleep(0.05)
            seen.append(compat.is_closing(self.crawler))
    """
    assert probe(scrapy, body)[0] == [False, True, "last step", "pipelines closed"]


def test_pipelines_are_called_in_the_order_of_the_managers_methods(scrapy):
    body = """
        def parse(self, response):
            second = self.crawler.get_item_pipeline(Second).process_item
            seen.append(compat.lead_pipelines(self.crawler, second))
            yield {}
    """
    assert probe(scrapy, body)[0] == [True, "second", "first", "pipelines closed"]


def test_a_feed_picks_its_exporter_at_its_first_item(scrapy):
    body = """
        def parse(self, response):
            from scrapy.exporters import JsonLinesItemExporter as Plain

            class Marking(Plain):
                def export_item(self, item):
                    super().export_item({**item, "marked": True})

            compat.replace_exporter(self.crawler, Plain, Marking)
            yield {}
    """
    assert probe(scrapy, body)[1].items == [{"marked": True}]


def test_a_slot_asks_store_empty_as_it_closes(scrapy):
    scrapy.write("items.jsonl", '{"earlier": true}')
    body = """
        def parse(self, response):
            compat.skip_empty_feeds(self.crawler)
    """
    assert probe(scrapy, body)[1].items == [{"earlier": True}]


@pytest.mark.parametrize("size", [1, 100_000], ids=["_close_slot", "item_scraped"])
def test_a_feed_is_written_only_in_item_scraped_and_close_slot(scrapy, size):
    body = f"""
        def parse(self, response):
            compat.FeedGuard(self.crawler, lambda uri, *_: self.logger.error("Lost %s", uri))
            yield from [dict(text="x" * {size})] * 2
    """
    feeds = {"/dev/full": {"format": "json"}, "items.jsonl": {"format": "jsonlines"}}
    _, run = probe(scrapy, body, FEEDS=feeds)
    assert (run.stderr.count("Lost /dev/full"), len(run.items)) == (1, 2)


def test_a_request_is_in_progress_until_its_items_are_through(scrapy):
    body = """
        def parse(self, response):
            def note():
                seen.append(response.request in compat.requests_in_progress(self.crawler))

            for signal in (signals.item_scraped, signals.spider_idle):
                self.crawler.signals.connect(note, signal, weak=False)
            yield {}
    """
    assert probe(scrapy, body)[0] == ["first", "second", True, False, "pipelines closed"]


def test_a_download_passes_enqueue_request_and_then_the_handlers(scrapy):
    body = """
        def parse(self, response):
            def step(name):
                async def around(download, request):
                    is_full = self.crawler.engine.downloader.needs_backout()
                    seen.append([name, len(downloads.active), is_full])
                    return await download(request)
                return around

            downloads = compat.Downloads(self.crawler, step("queue"), step("send"))
            downloads.set_extra_places(1)
            yield scrapy.Request("data:,next", lambda response: None)
    """
    seen, _ = probe(scrapy, body, CONCURRENT_REQUESTS=1)
    assert seen[:2] == [["queue", 1, False], ["send", 1, False]]


def test_the_engine_reads_idle_answers_from_send_catch_log_and_asks_again_when_woken(scrapy):
    body = """
        def parse(self, response):
            self.crawler.signals.connect(self.object_once, signals.spider_idle)
            compat.have_last_word_on_idle(self.crawler, self.may_close)

        def object_once(self):
            if not seen:
                raise DontCloseSpider

        def may_close(self, is_wanted):
            seen.append(is_wanted)
            compat.wake_engine(self.crawler)
            return len(seen) > 50  # which would take an engine that is not woken four minutes
    """
    assert probe(scrapy, body)[0][:51] == [True] + [False] * 50


def test_the_engine_calls_the_running_scheduler_whose_queue_encodes_requests(scrapy, redis_url):
    body = """
        def parse(self, response):
            def add(request):
                seen.append(parts.decode(parts.encode(request)).url)
                return False

            parts = compat.RedisScheduler(self.crawler, enqueue_request=add)
            yield scrapy.Request("data:,next")
    """
    assert probe(scrapy, body, **cluster_settings(redis_url))[0][0] == "data:,next"


@pytest.mark.parametrize(
    ("command", "is_trial"), [(["shell", "-c", "1"], True), (["fetch"], True), (["records"], False)]
)
def test_the_shell_sets_up_its_crawler_itself_and_fetch_replaces_start(
    serve, scrapy, command, is_trial
):
    scrapy.write(
        "asking.py",
        """
        from harvest_core.crawl import compat

        class Addon:
            @classmethod
            def from_crawler(cls, crawler):
                print("Trial:", compat.is_trial(crawler))
                return cls()
        """,
    )
    url = serve({"/": listing(1)}).url()
    run = scrapy.run(*command, url, *NO_PORTS, settings={"ADDONS": {"asking.Addon": 1}})
    assert f"Trial: {is_trial}" in run.stdout


@pytest.mark.parametrize("addons", [{}, {"scrapy_poet.Addon": 1}], ids=["cookies", "scrapy-poet"])
def test_tldextract_reads_its_addresses_at_first_use(serve, scrapy, monkeypatch, addons):
    suffixes = serve({"/": "com"})
    monkeypatch.setenv("TLDEXTRACT_PUBLIC_SUFFIX_LIST_URLS", suffixes.url())
    monkeypatch.setenv("TLDEXTRACT_CACHE", str(scrapy.directory / "cache"))
    site = serve({"/": Reply(listing(1), headers={"Set-Cookie": "a=b; Domain=127.0.0.1"})})
    run = scrapy.run("records", site.url(), "-O", "items.jsonl", settings={"ADDONS": addons})
    assert (titles_in(run.items), suffixes.visits) == (titles(1), [])
    scrapy.run("fetch", site.url(), *NO_PORTS)
    assert suffixes.targets == ["/"]  # as Scrapy does when left alone


INSPECTING = """
        def parse(self, response):
            yield {"name": "=mine", "tags": ["a", "b"]}
            yield {"name": "last", "late": 1}

        def closed(self, reason):
            from pydispatch import dispatcher

            crawler, engine = self.crawler, self.crawler.engine
            feeds = crawler.get_extension(FeedExporter)
            parts = [engine, engine.scraper, engine.scraper.itemproc, feeds, crawler.signals]
            parts += [engine.downloader, engine.downloader.handlers]
            receivers = dispatcher.getAllReceivers(crawler, signals.item_scraped)
            seen[:] = [
                [name for part in parts for name in vars(part) if hasattr(type(part), name)],
                [repr(type(f)) for handler in logging.root.handlers for f in handler.filters],
                feeds.item_scraped in dispatcher.liveReceivers(receivers),
                [m.__self__ for m in parts[2].methods["process_item"]] == [*parts[2].middlewares],
            ]
            super().closed(reason)
"""


def test_with_nothing_to_read_scrapy_is_unpatched_and_a_csv_is_its_own(workers):
    outcomes = []
    for addons in ({}, ADDONS):
        scrapy = workers()
        pipelines = {"probing.First": 0, "probing.Second": 2}
        seen, _ = probe(scrapy, INSPECTING, "-O", "a.csv", ADDONS=addons, ITEM_PIPELINES=pipelines)
        outcomes.append((seen, (scrapy.directory / "a.csv").read_bytes()))
    assert outcomes[0] == outcomes[1]
    assert outcomes[0][0][2:] == [True, True]


def test_a_csv_keeps_the_users_items_that_came_before_the_first_page(serve, scrapy):
    body = """
        async def start(self):
            yield {"name": "=mine"}
            yield {"late": "column"}
            yield scrapy.Request(self.url)

        def parse(self, response):
            from scrapy_depta import ListingPage

            yield ListingPage.from_response(response)
    """
    url = serve({"/": listing(1)}).url()
    _, run = probe(scrapy, body, "-a", f"url={url}", "--overwrite-output=-:csv", ADDONS=ADDONS)
    header, mine, late, *ours = run.stdout.splitlines()
    assert header.startswith("name,late,title,") and len(ours) == len(titles(1))
    assert mine.startswith("'=mine,,") and late.startswith(",column,")
