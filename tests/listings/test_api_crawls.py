"""Real crawls of APIs, feeds, frames and pagers that post: every row once, or a doubt."""

import json
from collections import Counter

import pytest

from harness import Reply, cluster_settings, redirect
from listings.apis import APIS, after, answer, as_json, lamps, page_of, ten_from
from listings.pages import page
from listings.series import cards, onward, pager, ten

OUT = ("-O", "items.jsonl", "--coverage", "coverage.json")
WHOLE = ("complete", "probably_complete")


def crawl(scrapy, site, targets, *args, **settings):
    """The run, and the outcome of each list by its path."""
    urls = map(site.url, targets)
    run = scrapy.run("records", *urls, *OUT, *args, settings={"RETRY_TIMES": 0, **settings})
    coverage = json.loads((scrapy.directory / "coverage.json").read_text())
    lists = coverage.get("lists", ())
    return run, {its["url"].split("/")[3].partition("?")[0]: its for its in lists}


def serving(functions, count=30):
    """Each at its name, with records of its own."""
    records = {name: lamps(count, 1000 + 100 * n) for n, name in enumerate(functions)}

    def reply(visit):
        name = visit.path[1:]
        return name in records and answer(functions[name], records[name], visit.target, visit.body)

    return lambda visit: reply(visit) or None


@pytest.mark.parametrize("count", [21, 30])
def test_every_api_that_takes_a_get_is_read_to_its_end(serve, scrapy, count):
    apis = {name: its for name, its in APIS.items() if its[2] is None}
    site = serve(serving({name: its[0] for name, its in apis.items()}, count))
    run, lists = crawl(scrapy, site, [f"/{name}{its[1]}" for name, its in apis.items()])
    found = {name: (its["rows"], its["verdict"] in WHOLE) for name, its in lists.items()}
    assert found == dict.fromkeys(apis, (count, True))
    assert len({item["_id"] for item in run.items}) == len(run.items) == count * len(apis)
    assert (run.status, len(run.stderr.splitlines())) == (0, 1)
    asked = Counter(visit.path for visit in site.visits)
    assert (asked["/django"], asked["/solr"], lists["solr"]["verdict"]) == (3, 3, "complete")


@pytest.mark.parametrize("name", ["relay", "datatables", "notion"])
def test_a_list_starts_from_a_post(serve, scrapy, name):
    function, _, body = APIS[name]
    site = serve(serving({name: function}, 27))
    run, _ = crawl(scrapy, site, [f"/{name}"], "--data", body)
    assert (run.status, [item["id"] for item in run.items]) == (0, list(range(1000, 1027)))
    kinds = {visit.headers["Content-Type"] for visit in site.visits if visit.method == "POST"}
    assert kinds == {"application/" + ("json" if "{" in body else "x-www-form-urlencoded")}


def test_guesses_at_a_post_pass_through_a_shared_queue(serve, scrapy, redis_url):
    function, _, body = APIS["notion"]
    site = serve(serving({"notion": function}, 27))
    run, _ = crawl(scrapy, site, ["/notion"], "--data", body, **cluster_settings(redis_url))
    assert (run.status, [item["id"] for item in run.items]) == (0, list(range(1000, 1027)))


def test_a_hint_may_be_on_a_later_page_of_an_api(serve, scrapy):
    site = serve(serving({"solr": APIS["solr"][0]}))
    run, _ = crawl(scrapy, site, ["/solr"], "--example", f"name={lamps(30)[14]['title']}")
    assert (run.status, len({item["name"] for item in run.items})) == (0, 30)


def test_an_empty_page_with_a_new_cursor_is_not_the_end(serve, scrapy):
    def filtered(records, asked):
        part, token = ten_from(records, asked.get("cursor"))
        return {"items": [] if token == "tok20==" else part, "next_cursor": token}

    site = serve(serving({"known": filtered, "guessed": filtered}))
    _, lists = crawl(scrapy, site, ["/known?cursor=", "/guessed"])
    assert (lists["known"]["rows"], lists["known"]["verdict"]) == (20, "probably_complete")
    # An empty answer does not show that a guess was right.
    assert (lists["guessed"]["rows"], lists["guessed"]["verdict"]) == (10, "unknown")


def test_a_mutation_is_never_sent(serve, scrapy):
    site = serve({})
    run = scrapy.run("records", site.url(), "--data", '{"query": "mutation { clear }"}')
    assert (run.status, "mutation" in run.stderr, site.visits) == (1, True, [])


def second_page(reply):
    def function(records, asked):
        return {"items": page_of(records, 1)} if asked["page"] == "1" else reply

    return function


SHORT = {
    "says_more": (lambda records, asked: {"items": records[:10], "hasMore": True}, "tells of more"),
    "states_more": (lambda records, asked: {"items": records[:10], "total": 30}, "missing: 20"),
    "ends_early": (
        lambda records, asked: {"items": records[:10], "next": None, "total": 30},
        "missing: 20",
    ),
    "at_its_limit": (lambda records, asked: records[:7], "just as many records as were asked"),
    "a_filter_is_no_pager": (
        lambda records, asked: (
            {"total": 30, "items": records[:10]}
            if asked["kind"] == "1"
            else {"total": 12, "items": records[20:]}
        ),
        "missing: 20",
    ),
    "error": (second_page({"error": "Slow down", "items": []}), "Slow down"),
    "failure": (second_page({"success": False, "message": "No key"}), "No key"),
    "message": (second_page({"message": "Try later"}), "unlike the answers before"),
    "empty_with_a_message": (second_page({"message": "Limit", "items": []}), "unlike the"),
    "graphql": (
        second_page({"data": None, "errors": [{"message": "Timed out", "path": ["a"]}] * 3}),
        "Timed out",
    ),
    "cut_off": (second_page(Reply('{"items": [{"id": 1, "ti')), "Cannot read"),
    "a_web_page": (second_page(Reply(page("<h1>Just a moment...</h1>"))), "captcha"),
    "refused": (second_page(as_json({}, 403)), "403"),
    "capped": (second_page(as_json({}, 400)), "400"),
}


def test_what_may_be_short_is_never_called_whole(serve, scrapy):
    site = serve(serving({name: its[0] for name, its in SHORT.items()}))
    queries = dict.fromkeys(SHORT, "?page=1") | {
        "at_its_limit": "?limit=7",
        "a_filter_is_no_pager": "?kind=1",
    }
    run, lists = crawl(scrapy, site, [f"/{name}{query}" for name, query in queries.items()])
    for name, (_, words) in SHORT.items():
        assert lists[name]["verdict"] not in WHOLE, name
        assert words in " ".join(lists[name]["reasons"]), name
    assert len(run.items) == 10 * len(SHORT) - 3


def test_a_post_that_fails_once_is_sent_again(serve, scrapy):
    failures = [{"errors": [{"message": "Busy"}]}]

    def busy(records, asked):
        is_busy = asked["offset"] == 10 and failures
        return failures.pop() if is_busy else {"jobs": ten_from(records, asked["offset"])[0]}

    site = serve(serving({"jobs": busy}))
    run, _ = crawl(scrapy, site, ["/jobs"], "--data", '{"offset": 0}', RETRY_TIMES=1)
    offsets = [json.loads(visit.body)["offset"] for visit in site.visits if visit.body]
    assert (run.status, len(run.items), offsets) == (0, 30, [0, 10, 10, 20, 30])


def posting(token):
    """The site keeps the place, and redirects after each POST."""
    shown = [1]

    def reply(visit):
        if visit.method == "POST":
            shown[0] = min(3, shown[0] + 1)
            return redirect(visit.path)
        hidden = f'<input type="hidden" name="csrf" value="{token()}">'
        form = f'<form method="post">{hidden}<button name="go" value="on">Next</button></form>'
        return page(cards(ten(shown[0], 23)) + pager(form))

    return reply


def embedding(has_pages):
    def reply(visit):
        number = int(visit.fields.get("page", 1)) if has_pages else 1
        found = {"lamps": page_of(lamps(30, 1000 + 100 * has_pages), number), "total": 30}
        data = json.dumps({"props": {"pageProps": found | {"page": number, "totalPages": 3}}})
        script = f'<script id="__NEXT_DATA__" type="application/json">{data}</script>'
        return f'<html><body><div id="__next"></div>{script}</body></html>'

    return reply


def test_pages_go_on_by_a_post_a_header_a_frame_and_their_data(serve, scrapy):
    def by_header(visit):
        number = int(visit.fields.get("n", 5))
        link = {"Link": f'</header?n={number + 1}>; rel="next"'} if number < 7 else {}
        return Reply(page(cards(ten(number))), headers=link)

    site = serve(
        {
            "/post": posting(iter(range(100)).__next__),
            "/header": by_header,
            "/frame": page('<iframe src="/advert"></iframe><iframe src="/stock"></iframe>'),
            "/advert": page("<p>Buy more lamps.</p>"),
            "/stock": page(cards(ten(10)) + onward(1)),
            "/?page=2": page(cards(ten(11))),
            "/data": embedding(has_pages=True),
            "/scripted": embedding(has_pages=False),
        }
    )
    _, lists = crawl(scrapy, site, ["/post", "/header", "/frame", "/data", "/scripted"])
    assert {name: (its["rows"], its["verdict"]) for name, its in lists.items()} == {
        "post": (23, "probably_complete"),
        "header": (30, "probably_complete"),
        "stock": (20, "probably_complete"),
        "data": (30, "complete"),
        "scripted": (10, "incomplete"),
    }
    assert "--render" in " ".join(lists["scripted"]["reasons"])


def test_saved_data_is_read(scrapy):
    scrapy.write("a.json", json.dumps({"total": 20, "items": lamps(10)}))
    scrapy.write("b.json", json.dumps({"total": 20, "items": lamps(10, 1010)}))
    scrapy.write("c.xml", APIS["atom"][0](lamps(4, 2000), {}).body)
    whole = scrapy.run("records", "a.json", "b.json", *OUT)
    assert (whole.status, len(whole.items), whole.stats["depta/verdict"]) == (0, 20, "complete")
    short = scrapy.run("records", "a.json", "c.xml", *OUT)
    assert (short.stats["depta/verdict"], len(short.items)) == ("incomplete", 14)


SPIDER = """
import scrapy
from scrapy_depta import next_request

class Lamps(scrapy.Spider):
    name = "lamps"

    async def start(self):
        yield scrapy.Request(self.url + "post")
        yield scrapy.Request(self.url + "guessed")
        for kind in "ab":
            yield scrapy.http.JsonRequest(self.url + "api", data={"kind": kind, "after": 0})

    def parse(self, response):
        yield next_request(response)
"""


def test_a_spider_follows_next_request_and_the_pipeline_judges_its_lists(serve, scrapy):
    def search(records, asked):
        rest = after(records[:25] if asked["kind"] == "a" else records[25:], asked["after"])
        return {"items": rest[:10], "has_more": len(rest) > 10}

    def guessed(records, asked):
        return {"total": 55, "items": ten_from(records, asked.get("skip"))[0]}

    apis = serving({"api": search, "guessed": guessed}, 55)
    site = serve({"/post": posting(lambda: "same"), "/api": apis, "/guessed": apis})
    settings = {"ADDONS": '{"scrapy_depta.Addon": 100}', "DEPTA_URLS": "."}
    run = scrapy.crawl(SPIDER, "-a", f"url={site.url()}", settings=settings)
    assert (len(run.items), run.stats["depta/verdict"]) == (23 + 55 + 55, "probably_complete")


def test_a_limit_of_one_page_is_no_failure_where_the_parameter_is_a_guess(serve, scrapy):
    first = {"meta": {"total": 30, "offset": 0, "limit": 10}, "data": lamps(10, 1000)}
    site = serve({"/lamps": Reply(json.dumps(first), headers={"Content-Type": "application/json"})})
    run = scrapy.run("records", site.url("/lamps"), "--pages", "1", *OUT)
    assert (run.status, len(run.items), site.targets) == (0, 10, ["/lamps"])
    assert "Stopped after 1 page; next is" in run.stderr
