"""A user's own project, built with the sample's setup.py, against Cloud's limits."""

import json
import random
import shutil

import pytest
from scrapy import Spider
from scrapy.crawler import Crawler
from scrapy.statscollectors import MemoryStatsCollector

from deployment.platforms import MAX_ITEM_BYTES, SAMPLE, build_egg
from harness import Reply, Scrapy
from harvest_core.cloud.documents import Document
from harvest_core.cloud.rows import COLLECTION, fit_row
from harvest_core.crawl.errors import report_error
from harvest_core.crawl.items import ItemFactory

SPIDER = """
    import scrapy

    class Books(scrapy.Spider):
        name = "books"

        async def start(self):
            for url in self.urls.split():
                yield scrapy.Request(url)

        def parse(self, response):
            pass
"""
SETTINGS = """
    SPIDER_MODULES = ["shop.spiders"]
    ADDONS = {"scrapy_depta.Addon": 100, "scrapy_dipre.Addon": 200}
    DEPTA_URLS = ["/books"]
    TELNETCONSOLE_ENABLED = REMOTE_CONTROL_ENABLED = False
"""
# JSON takes six bytes for each of these letters.
LONG = "語" * 200_000


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    project = Scrapy(tmp_path_factory.mktemp("user") / "project")
    project.write("scrapy.cfg", "[settings]\ndefault = shop.settings")
    project.write("shop/__init__.py", "")
    project.write("shop/settings.py", SETTINGS)
    project.write("shop/spiders.py", SPIDER)
    seeds = (f"Book number {n},Writer {n}" for n in range(3))
    project.write("shop/data/seeds.csv", "\n".join(["name,writer", *seeds]))
    for name in ("setup.py", "scrapinghub.yml"):
        shutil.copy(SAMPLE / name, project.directory)
    build_egg(project.directory, egg := project.directory / "shop.egg")
    return {"egg": egg, "package": "shop"}


@pytest.fixture
def crawler():
    crawler = Crawler(Spider)
    crawler.stats = MemoryStatsCollector(crawler)
    return crawler


def books(summaries):
    return "".join(
        f'<div class="book"><h2><a href="/book/{n}">Book number {n}</a></h2>'
        f'<b class="author">Writer {n}</b><p class="summary">{summary}</p></div>'
        for n, summary in enumerate(summaries)
    )


def whole_row(item):
    return json.loads(Document(COLLECTION, item["_whole"]).read(2**30))


def test_an_oversized_row_is_cut_and_kept_whole_in_a_collection(cloud, shop, serve):
    summaries = [LONG if n == 3 else LONG[: 160_000 + n] for n in range(8)]
    job = cloud.run("books", urls=serve({"/books": books(summaries)}).url("/books"), **shop)
    assert (job.errors, len(job.items), job.stats["harvest/rows_cut"]) == ([], 8, 1)
    (cut,) = (item for item in job.items if "_cut" in item)
    assert (cut["_cut"], cut["author"]) == (["summary"], "Writer 3")
    assert len(cut["summary"]) > 160_000
    assert whole_row(cut)["summary"] == LONG
    assert cut["_whole"] in job.log


def test_stats_do_not_grow_with_the_number_of_sites(cloud, shop, serve):
    page = books(f"A tale in {n} parts." for n in range(8))
    urls = [serve({"/books": page}).url("/books") for _ in range(12)]
    settings = {"DIPRE_SEEDS": "data/seeds.csv"}
    few, many = (cloud.run("books", settings, urls=" ".join(urls[:n]), **shop) for n in (3, 12))
    assert (many.errors, many.stats["depta/pages"], many.stats["dipre/pages"]) == ([], 12, 12)
    ours = ("depta/", "dipre/", "harvest/")
    assert {x for x in many.stats if x.startswith(ours)} <= few.stats.keys()
    assert all(len(str(value)) < 40 for value in many.stats.values())


def test_if_the_whole_row_cannot_be_kept_that_is_an_error(crawler, service, caplog):
    service.interfere = lambda visit: Reply("Broken", 500)
    row = fit_row(crawler, {"text": LONG, "_url": "http://shop.example/"}, None, report_error)
    assert (row["_cut"], "_whole" in row) == (["text"], False)
    assert crawler.stats.get_value("harvest/errors") == 1
    assert "A row of http://shop.example/" in caplog.text


@pytest.mark.parametrize("seed", range(8))
def test_rows_of_any_shape_fit(crawler, seed):
    chance = random.Random(seed)
    columns = [2, 5, 300, 20_000][seed % 4]
    size = 3_000_000 // columns
    values = ["x" * size, "🛫" * (size // 12), ["tag"] * (size // 7), [{"a": "x" * size}]]
    row = {f"column_{n}": chance.choice(values) for n in range(columns)}
    row |= {"_url": "http://shop.example/", "_id": "abc"}
    item = fit_row(crawler, row, None, report_error)
    assert len(json.dumps(item)) < MAX_ITEM_BYTES - 30_000
    assert (item["_url"], item["_id"]) == (row["_url"], "abc")
    assert whole_row(item) == row


def test_rows_are_whole_outside_cloud_or_if_the_item_omits_the_long_value(crawler, service):
    row = {"title": "A", "text": LONG}
    assert ItemFactory(crawler, "DEPTA_ITEM_CLASS").build(row) == row
    assert fit_row(crawler, row, ["title"], report_error) == row
    assert not service.site.visits
