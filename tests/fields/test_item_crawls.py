"""Crawls of pages that are about one thing each."""

import json
import signal
import threading

import pytest

from fields.one_thing import CAPTCHA, PROSE, RELATED, article, cards, desk, name, page, posts
from harness import Reply, cluster_settings, wait_until
from listings.test_rendering import needs_chromium

ADDON = {"ADDONS": {"scrapy_depta.Addon": 100}}
BY_PATTERN = ADDON | {"DEPTA_ITEM_URLS": "/desk/", "HARVEST_FIELDS": "title,price,sku"}
ONE_BY_ONE = {"CONCURRENT_REQUESTS": 1}
SPIDER = """
import dataclasses, scrapy, scrapy_depta

@dataclasses.dataclass
class Desk:
    title: str
    sku: str

class Shop(scrapy.Spider):
    name = "shop"

    async def start(self):
        for rank, url in enumerate(self.urls.split()):
            yield scrapy.Request(url, priority=-rank)

    def parse(self, response):
        %s
"""
UNCHANGED = SPIDER % "return []"


def shop(visit):
    kind, _, number = visit.path[1:].partition("/")
    if kind == "desk":
        return desk(int(number), RELATED) if number.isdecimal() else None
    return page("Desks", cards(range(1, 7))) if kind == "desks" else None


def desks(site, count):
    return [site.url(f"/desk/{number}") for number in range(1, count + 1)]


def crawl(scrapy, source, urls, settings):
    return scrapy.crawl(source, "-a", f"urls={' '.join(urls)}", settings=settings)


def records(scrapy, *args, **options):
    return scrapy.run("records", *args, "-O", "items.jsonl", **options)


def column(run, field):
    return sorted(item[field] for item in run.items)


def test_the_pipeline_gives_one_item_a_page(serve, scrapy):
    urls = desks(serve(shop), 13)
    run = crawl(scrapy, UNCHANGED, urls, BY_PATTERN)
    assert {item["_url"]: item for item in run.items} == {
        url: {"title": name(n), "price": f"£{100 + n}.00", "sku": f"D-{n}", "_url": url, "_id": url}
        for n, url in enumerate(urls, 1)
    }
    assert run.stats["depta/pages"] == run.stats["depta/pages/item"] == len(run.items) == 13
    assert run.stats["depta/verdict"] == "probably_complete"


def test_a_spiders_own_fields_overrule_the_setting(serve, scrapy):
    source = SPIDER % "yield scrapy_depta.ItemPage.from_response(response, fields=Desk)"
    run = crawl(scrapy, source, desks(serve(shop), 2), ADDON | {"HARVEST_FIELDS": "price"})
    assert [list(item) for item in run.items] == [["title", "sku", "_url", "_id"]] * 2
    assert column(run, "sku") == ["D-1", "D-2"]


def test_an_example_names_the_fields_though_its_page_comes_late(serve, scrapy):
    example = {"what": name(14), "code": "D-14"}
    source = SPIDER % f"yield scrapy_depta.ItemPage.from_response(response, example={example})"
    run = crawl(scrapy, source, desks(serve(shop), 14), ADDON | ONE_BY_ONE)
    assert {(i["what"], i["code"]) for i in run.items} == {
        (name(n), f"D-{n}") for n in range(1, 15)
    }
    assert "harvest/errors" not in run.stats


def test_pages_that_are_no_records_give_no_item_and_a_doubt(serve, scrapy):
    pages = {"/desk/2": CAPTCHA, "/desk/3": Reply("Down", 403)}
    site = serve(lambda visit: pages.get(visit.path) or shop(visit))
    run = crawl(scrapy, UNCHANGED, desks(site, 4), BY_PATTERN)
    assert column(run, "sku") == ["D-1", "D-4"]
    assert (run.stats["depta/pages/failed"], run.stats["depta/verdict"]) == (2, "unknown")
    assert f"No item from {site.url('/desk/2')}: it shows a captcha" in run.stderr
    assert f"No item from {site.url('/desk/3')}: its HTTP status is 403" in run.stderr


def test_a_page_under_two_addresses_comes_once_and_a_false_canonical_costs_none(serve, scrapy):
    pages = {"/desk/1": desk(1, canonical="/desk/1"), "/desk/oak": desk(1, canonical="/desk/1")}
    pages |= {f"/desk/{n}": desk(n, canonical="/desks") for n in (2, 3)}
    site = serve(pages)
    run = crawl(scrapy, UNCHANGED, [site.url(path) for path in reversed(pages)], BY_PATTERN)
    assert column(run, "_id") == desks(site, 3)
    assert run.stats["depta/rows/repeated"] == 1


def test_one_request_made_twice_gives_a_second_item_only_if_that_differs(serve, scrapy):
    prices = iter([5, 5, 6])
    site = serve(lambda visit: desk(1, price=next(prices)))
    source = UNCHANGED.replace("priority=-rank", "dont_filter=True")
    run = crawl(scrapy, source, desks(site, 1) * 3, BY_PATTERN)
    assert column(run, "price") == ["£5.00", "£6.00"]
    assert len(set(column(run, "_id"))) == 2


@needs_chromium
def test_pages_that_scripts_build(serve, scrapy):
    def built(visit):
        more = "<button onclick='fetch(`/more`)'>Load more</button>"
        html = json.dumps(desk(int(visit.path[-1]), RELATED + more))
        return f"<body><script>document.documentElement.innerHTML = {html}</script>"

    site = serve({"/desk/1": built, "/desk/2": built})
    run = records(scrapy, *desks(site, 2), "--render", "--fields", "title,sku")
    assert (run.status, column(run, "sku")) == (0, ["D-1", "D-2"])
    run = crawl(scrapy, UNCHANGED, desks(site, 2), BY_PATTERN | {"DEPTA_RENDER": True})
    assert column(run, "sku") == ["D-1", "D-2"]
    assert "/more" not in site.targets


def test_a_limit_loses_no_page_that_waits(serve, scrapy):
    settings = BY_PATTERN | ONE_BY_ONE | {"CLOSESPIDER_PAGECOUNT": 3}
    run = crawl(scrapy, UNCHANGED, desks(serve(shop), 9), settings)
    assert 3 <= len(run.items) == run.stats["response_received_count"] < 9
    assert run.stats["depta/verdict"] == "unknown"


def test_ctrl_c_loses_no_page_that_waits(serve, scrapy):
    opened = threading.Event()
    site = serve(lambda visit: (visit.path != "/desk/4" or opened.wait(60)) and shop(visit))
    urls = f"urls={' '.join(desks(site, 9))}"
    process = scrapy.start_crawl(UNCHANGED, "-a", urls, settings=BY_PATTERN | ONE_BY_ONE)
    wait_until(lambda: "/desk/4" in site.targets)
    process.send_signal(signal.SIGINT)
    opened.set()
    run = scrapy.finish(process)
    assert 3 <= len(run.items) == run.stats["response_received_count"]


def test_a_broad_crawl_holds_only_so_many_pages(serve, scrapy):
    scrapy.proxy = serve(shop)
    source = SPIDER % "yield {'out': self.crawler.stats.get_value('depta/rows', 0)}"
    source += "import scrapy_depta.crawl.item_reader as reader; reader.MAX_WAITING_PAGES = 2"
    urls = [f"http://shop{n}.example/desk/{n}" for n in range(1, 9)]
    run = crawl(scrapy, source, urls, BY_PATTERN | ONE_BY_ONE)
    assert sum("sku" in item for item in run.items) == 8
    assert max(item.get("out", 0) for item in run.items) >= 4


def test_nothing_waits_for_a_stored_mapping(serve, scrapy):
    source = SPIDER % "yield {'out': self.crawler.stats.get_value('depta/rows', 0)}"
    urls, settings = desks(serve(shop), 4), BY_PATTERN | ONE_BY_ONE | {"DEPTA_TEMPLATES": "t.json"}
    first, second = (crawl(scrapy, source, urls, settings) for _ in range(2))
    assert max(item.get("out", 0) for item in first.items) == 0
    assert max(item.get("out", 0) for item in second.items) >= 2


def test_pages_that_waited_on_a_killed_worker_come_from_another(serve, workers, redis_url):
    opened = threading.Event()
    site = serve(lambda visit: (visit.path != "/desk/4" or opened.wait(60)) and shop(visit))
    settings, urls = BY_PATTERN | ONE_BY_ONE | cluster_settings(redis_url), desks(site, 6)
    first = workers()
    process = first.start_crawl(UNCHANGED, "-a", f"urls={' '.join(urls)}", settings=settings)
    wait_until(lambda: "/desk/4" in site.targets)
    process.kill()
    process.wait()
    opened.set()
    run = crawl(workers(), UNCHANGED, urls, settings)
    assert column(run, "_id") == urls
    assert run.stats["depta/verdict"] == "probably_complete"


def test_the_command_gives_the_thing_with_the_id_that_it_has_in_a_list(serve, scrapy):
    site = serve(shop)
    listed = records(scrapy, site.url("/desks"))
    run = records(scrapy, *desks(site, 6), "--fields", "title,price")
    assert run.status == 0
    assert [column(run, n) for n in ("_id", "title")] == [
        column(listed, n) for n in ("_id", "title")
    ]
    assert run.stderr.count("--as list gives its list instead") == 1
    assert "probably_complete (rows: 6, requests: 6). 6 pages gave 6 items." in run.stderr


@pytest.mark.parametrize("order", [1, -1])
def test_a_listings_template_does_not_claim_the_items_among_its_urls(serve, scrapy, order):
    site = serve(lambda visit: desk(9, RELATED) if visit.path == "/nine" else shop(visit))
    urls = [site.url("/desks"), site.url("/desk/8"), site.url("/nine")][::order]
    run = records(scrapy, *urls, "--fields", "title,price", settings=ONE_BY_ONE)
    assert column(run, "title") == sorted(map(name, [*range(1, 7), 8, 9]))


def test_a_listing_that_may_be_one_thing_is_warned_of(serve, scrapy):
    doubtful = page("Desks", f"<p>{PROSE}</p>" * 10 + cards(range(6)))
    site = serve(lambda visit: doubtful if visit.path == "/told" else shop(visit))
    assert "--as item" not in records(scrapy, site.url("/desks")).stderr
    run = records(scrapy, site.url("/told"))
    assert (run.status, len(run.items)) == (0, 6)
    assert "but may be about one thing. --as item" in run.stderr


def test_the_switch_settles_it_both_ways(serve, scrapy):
    site = serve(shop)
    assert len(records(scrapy, site.url("/desk/1"), "--as", "list").items) == 8
    assert column(records(scrapy, site.url("/desks"), "--as", "item"), "title") == ["Desks"]
    refused = records(scrapy, site.url("/desks"), "--as", "row")
    assert refused.status == 1
    assert "must be item or list" in refused.stderr


@pytest.mark.parametrize("instead", [CAPTCHA, page("Sorry", "<p>No products found.</p>")])
def test_the_command_says_which_pages_failed(serve, scrapy, instead):
    site = serve(lambda visit: instead if visit.path == "/desk/2" else shop(visit))
    run = records(scrapy, *desks(site, 3), "--coverage", "c.json", settings={"RETRY_TIMES": 0})
    coverage = json.loads((scrapy.directory / "c.json").read_text())
    assert (run.status, coverage["verdict"], coverage["rows"]) == (3, "unknown", 2)
    assert [failure["url"] for failure in coverage["failed"]] == [site.url("/desk/2")]
    assert "3 pages gave 2 items." in run.stderr


@pytest.mark.parametrize("more", [[], ["--example", "title=Drying elm slowly"]])
def test_no_pager_is_followed_from_a_post(serve, scrapy, more):
    onward = "<nav class='pagination'><a rel='next' href='/post/9'>Next</a></nav>"
    site = serve(lambda visit: article(int(visit.path[-1]), onward))
    run = records(scrapy, site.url("/post/1"), site.url("/post/2"), *more, settings=ONE_BY_ONE)
    assert (run.status, column(run, "title")) == (0, ["Drying ash slowly", "Drying elm slowly"])
    assert sorted(site.targets) == ["/post/1", "/post/2"]


def test_an_example_that_no_page_has_is_an_error_that_names_the_field(serve, scrapy):
    example = json.dumps({"title": name(2), "code": "X-99"})
    run = records(scrapy, *desks(serve(shop), 3), "--example", example)
    assert (run.status, len(run.items)) == (1, 3)
    assert "No page has the example's value for 'code'" in run.stderr


@pytest.mark.parametrize("hint", [("--containing", "Elm Smith"), ("--example", "who=Yew Smith")])
def test_a_hint_for_a_list_gives_that_list(serve, scrapy, hint):
    site = serve(lambda visit: desk(1, posts("review", 4 * int(visit.path[-1]))))
    run = records(scrapy, *desks(site, 2), *hint, settings=ONE_BY_ONE)
    assert "depta/pages/item" not in run.stats
    assert run.stats["depta/pages"] == 2
    assert len(run.items) >= 8


def test_saved_pages_and_an_answer_in_json(scrapy):
    thing = {"name": "Oak desk", "price": 90, "sku": "D-9", "stock": 3}
    scrapy.write("thing.json", json.dumps(thing))
    scrapy.write("none.json", json.dumps({"query": "oak", "sort": "name", "page": 1, "hits": []}))
    files = [scrapy.write(f"{n}.html", desk(n, RELATED)) for n in (1, 2)]
    run = records(scrapy, *files, "thing.json", "--fields", "title,sku")
    assert (run.status, column(run, "sku")) == (0, ["D-1", "D-2", "D-9"])
    empty = records(scrapy, "none.json", "--fields", "title,sku")
    assert (empty.status, empty.items) == (0, [])


def test_a_preview_shows_the_item_and_the_lists_that_it_passed_over(serve, scrapy):
    url = serve(shop).url("/desk/1")
    assert name(1) in scrapy.run("records", url).stdout
    shown = scrapy.run("records", url, "--lists").stdout
    assert "--list 1: 8 rows" in shown
    assert "is read as one item" in shown
