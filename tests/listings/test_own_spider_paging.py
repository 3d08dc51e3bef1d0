"""A spider that yields `next_request` gets what `scrapy records` gets, and the same verdict."""

import json
import random

import pytest

from harness import Reply, cluster_settings
from listings.apis import as_json, lamps, page_of
from listings.pages import page
from listings.test_api_crawls import WHOLE

SPIDER = """
import scrapy
from scrapy_depta import next_request

class Lamps(scrapy.Spider):
    name = "lamps"

    async def start(self):
        for url in self.urls.split():
            yield scrapy.Request(url)

    def parse(self, response):
        yield next_request(response)
"""


def cards(records):
    card = '<li class="lamp"><a href="/lamps/{id}">{title}</a> <b>${price}</b></li>'
    return "".join(card.format(**record) for record in records)


def loading(end="", key="page", attribute="data-url", second=2):
    def reply(records, asked, path):
        if key in asked:
            return cards(page_of(records, int(asked[key]) - second + 2)) or end
        address = f"{path.replace('list', 'ajax')}?{key}={second}"
        more = f'<button {attribute}="{address}">Load more</button>'
        return page(f"<ul>{cards(records[:10])}</ul>{more}")

    return reply


def numbered(first=1, instead=None):
    def reply(records, asked, _):
        number = int(asked.get("page", first)) + 1 - first
        return (instead or {}).get(number) or as_json(page_of(records, number))

    return reply


def strict(records, asked, _):
    start = int(asked.get("offset", 0))
    reply = {"items": records[start : start + 10], "total": 30}
    return as_json({}, 400) if "page" in asked else as_json(reply)


def with_gaps(records, asked, path):
    at, parts = int(asked.get("at", 0)), [records[:10], [], [], records[10:20], [], records[20:]]
    return as_json({"value": parts[at], "next": f"{path}?at={at + 1}" if at < 5 else None})


def counting_views(records, *_):
    return as_json([{**record, "views": random.randrange(10**6)} for record in records])


#: By name: the site, how many of its 30 records can be got, and whether the list seems whole.
LISTS = {
    "empty": (loading(""), 30, True),
    "zero": (loading("0"), 30, True),
    "not_found": (loading(None), 30, True),
    "broken": (loading(Reply("", 500)), 30, False),
    "by_htmx": (loading(attribute="hx-get"), 30, True),
    "any_name": (loading(key="sivu"), 30, True),
    "by_an_id": (loading(key="after", second=5170), 20, False),
    "no_content": (numbered(instead={4: Reply(status=204)}), 30, True),
    "unasked": (numbered(), 30, True),
    "from_zero": (numbered(0), 30, True),
    "blocked": (numbered(instead={3: as_json({}, 403)}), 20, False),
    "strict": (strict, 30, True),
    "gaps": (with_gaps, 30, True),
    "one_page": (counting_views, 30, True),
    "at_a_limit": (lambda records, *_: as_json({"items": records[:7], "limit": 7}), 7, False),
    "by_a_header": (lambda records, *_: as_json(records[:7], x_continuation="a1b2c3"), 7, False),
}


@pytest.mark.parametrize("by", ["records", "job folder", "redis"])
def test_every_row_or_a_doubt(serve, scrapy, request, by):
    records = {name: lamps(30, 1000 + 100 * n) for n, name in enumerate(LISTS)}

    def reply(visit):
        name = visit.path.rpartition("/")[2]
        return LISTS[name][0](records[name], visit.fields, visit.path) if name in LISTS else None

    urls = list(map(serve(reply).url, (f"/list/{name}" for name in LISTS)))
    settings = {"RETRY_TIMES": 0, "DEPTA_COVERAGE_FILE": "coverage.json"}
    if by == "records":
        run = scrapy.run("records", *urls, "-O", "items.jsonl", settings=settings)
    else:
        settings |= {"ADDONS": {"scrapy_depta.Addon": 100}, "DEPTA_URLS": "/list/"}
        is_shared = by == "redis"
        settings |= (
            cluster_settings(request.getfixturevalue("redis_url"))
            if is_shared
            else {"JOBDIR": "job"}
        )
        run = scrapy.crawl(SPIDER, "-a", f"urls={' '.join(urls)}", settings=settings)
        assert "scheduler/unserializable" not in run.stats
    lists = json.loads((scrapy.directory / "coverage.json").read_text())["lists"]
    found = {its["url"].split("/")[-1]: (its["rows"], its["verdict"] in WHOLE) for its in lists}
    assert found == {name: its[1:] for name, its in LISTS.items()}
    assert len(run.items) == sum(its[1] for its in LISTS.values())


@pytest.mark.parametrize("path", ["/api?page=1", "/list"])
def test_a_spider_that_stops_at_a_full_page_is_told_so(serve, scrapy, path):
    def fragments(visit):
        return loading()(lamps(30), visit.fields, visit.path)

    site = serve({"/api": as_json(lamps(20)), "/list": fragments, "/ajax": fragments})
    settings = {"ADDONS": {"scrapy_depta.Addon": 100}, "DEPTA_URLS": "."}
    own = 'response.follow("/ajax?page=2")' if path == "/list" else "None"
    source = SPIDER.replace("next_request(response)", own)
    run = scrapy.crawl(source, "-a", f"urls={site.url(path)}", settings=settings)
    assert (len(run.items), run.stats["depta/verdict"]) == (20, "unknown")
