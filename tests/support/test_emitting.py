import signal

import pytest

from harness import wait_until

SPIDER = """
    import asyncio, scrapy
    from scrapy.pipelines import ItemPipelineManager
    from harvest_core.crawl.emitting import Emitter

    class Processor(ItemPipelineManager):
        async def process_item_async(self, item):
            return {**await super().process_item_async(item), "processor": True}

    class Pipeline:
        closed = False

        async def process_item(self, item):
            await asyncio.sleep(0.01)
            return {**item, "open": not self.closed}

        def close_spider(self):
            self.closed = True

    class Holding(scrapy.Spider):
        name = "holding"

        @classmethod
        def from_crawler(cls, crawler, **arguments):
            spider = super().from_crawler(crawler, **arguments)
            spider.held = []
            Emitter.of(crawler).on_close(spider.flush)
            return spider

        async def start(self):
            yield scrapy.Request(self.url)

        def parse(self, response):
            self.held.append({"page": len(self.held)})
            if len(self.held) < int(self.pages):
                yield scrapy.Request(self.url, dont_filter=True)

        async def flush(self):
            for item in self.held:
                await Emitter.of(self.crawler).send(item)
"""
SETTINGS = {"ITEM_PROCESSOR": "spider.Processor", "ITEM_PIPELINES": {"spider.Pipeline": 1}}


@pytest.mark.parametrize("reason", ["finished", "closespider_pagecount", "shutdown"])
def test_held_items_pass_open_pipelines_however_the_crawl_ends(serve, scrapy, reason):
    site = serve({"/": "page"})
    pages = 3 if reason == "finished" else 10**6
    limit = {"CLOSESPIDER_PAGECOUNT": 3} if reason == "closespider_pagecount" else {}
    arguments = ["-a", f"url={site.url()}", "-a", f"pages={pages}"]
    process = scrapy.start_crawl(SPIDER, *arguments, settings={**SETTINGS, **limit})
    if reason == "shutdown":
        wait_until(lambda: len(site.visits) >= 3)
        process.send_signal(signal.SIGINT)
    run = scrapy.finish(process)
    assert run.stats["finish_reason"] == reason
    assert run.items == [
        {"page": page, "open": True, "processor": True} for page in range(len(site.visits))
    ]
