"""Lists that a script continues, in real Chromium."""

import json

import pytest

from harness import Reply, redirect
from listings import scripted_lists as lists
from listings.scripted_lists import header, titles
from listings.test_rendering import ADDON, needs_chromium

pytestmark = needs_chromium
TOKEN = "Zx81Kq77Lm29Pw44"
FOLLOWING_SPIDER = """
import scrapy
from scrapy_depta import next_request

class Following(scrapy.Spider):
    name = "following"

    async def start(self):
        yield scrapy.Request(self.url)

    def parse(self, response):
        if request := next_request(response):
            yield request
"""


def records(scrapy, site, *args):
    run = scrapy.run("records", site.url(), "--render", "-O", "items.jsonl", *args)
    assert len({tuple(item) for item in run.items}) == 1, run.stderr
    return run, [item["title"] for item in run.items]


def by_browser(site, path):
    return [v.target for v in site.visits if v.path == path and header(v, "sec-fetch-mode")]


def test_the_api_gives_all_pages_and_the_pages_total_still_counts(serve, scrapy):
    site = serve(lists.load_more(55, before="<p>Showing 10 of 60</p>"))
    run, found = records(scrapy, site)
    assert found == titles(55) and run.items[0]["id"] == 700
    assert by_browser(site, "/api") == ["/api?offset=10", "/api?offset=20"]
    assert run.status == 3 and "states 60 records; found: 55" in run.stderr


def test_a_scrolled_api_gets_the_scripts_header_and_cookie_and_no_mutation(serve, scrapy):
    site = serve(lists.scrolled_graphql(55, TOKEN))
    run, found = records(scrapy, site, "-L", "DEBUG", "--coverage", "coverage.json")
    assert (run.status, found, run.stats["depta/pages"]) == (0, titles(55), 6)
    assert not any(b"mutation" in visit.body for visit in site.visits)
    assert TOKEN not in run.stderr + (scrapy.directory / "coverage.json").read_text()


@pytest.mark.parametrize("make", [lists.load_more, lists.fragments])
def test_next_request_goes_on_without_the_browser(serve, scrapy, make):
    site = serve(make(55))
    settings = {**ADDON, "DEPTA_URLS": "/$", "JOBDIR": "job"}
    run = scrapy.crawl(FOLLOWING_SPIDER, "-a", f"url={site.url()}", settings=settings)
    assert sorted(item["title"] for item in run.items) == sorted(titles(55))
    assert len({tuple(item) for item in run.items}) == 1
    assert len(by_browser(site, "/api") + by_browser(site, "/part")) == 2
    assert run.stats["depta/rendered"] == 1 and "scheduler/unserializable" not in run.stats


def test_the_browser_turns_signed_pages_and_tells_of_a_failure(serve, scrapy):
    pages = lists.signed(55)
    site = serve({**pages, "/api?offset=40": Reply("Oops", 500)})
    run, found = records(scrapy, site)
    assert (run.status, found) == (3, titles(40)) and "got status 500" in run.stderr


def test_an_api_on_another_site_is_left_to_the_browser_up_to_the_limit(serve, scrapy):
    def api(visit):
        reply = lists.by_offset(visit, 95)
        return Reply(reply.body, headers={**reply.headers, "Access-Control-Allow-Origin": "*"})

    other = serve({"/api": api})
    pages = lists.load_more(95, api=other.url("/api"), extra='<script src="/moved.js"></script>')
    site = serve({**pages, "/moved.js": redirect(other.url("/script.js"))})
    run, found = records(scrapy, site, "--pages", "3", "--header", f"X-Key: {TOKEN}")
    assert (run.status, found) == (0, titles(30))
    assert "127.0.0.1 in allowed_domains" in run.stderr
    assert by_browser(other, "/script.js")
    assert all(header(v, "sec-fetch-mode") for v in other.visits)
    assert all(header(visit, "x-key") == TOKEN for visit in site.visits)
    assert not any(header(visit, "x-key") for visit in other.visits)


@pytest.mark.parametrize("make", [lists.replaced, lists.virtual])
def test_records_that_leave_the_page_are_kept(serve, scrapy, make):
    run, found = records(scrapy, serve(make(25)))
    assert (run.status, found) == (0, titles(25))


def test_shadow_roots_are_read_and_a_guessed_button_sends_nothing(serve, scrapy):
    script = f"""for (const r of {json.dumps(lists.things(0, 6))}) {{
      const host = list.appendChild(document.createElement("div"));
      host.innerHTML = `<b slot="cost">$${{r.price}}</b><i slot="none">Unseen</i>`;
      const root = host.attachShadow({{mode: "open"}});
      root.innerHTML = '<section></section><p><slot name="cost"></slot></p>';
      root.firstChild.attachShadow({{mode: "open"}}).innerHTML =
        `<h3><a href="${{r.url}}">${{r.title}}</a></h3>`;
    }}
    more.onclick = () => fetch("/take", {{method: "POST"}})"""
    site = serve({"/": lists.shop(script, '<button id="more">Take the lot</button>', served=0)})
    run, found = records(scrapy, site)
    assert (run.status, found, site.targets) == (0, titles(6), ["/"])
    assert "$11.50" in run.items[0].values() and "Unseen" not in str(run.items)
