"""Searches that are answered with data, in real crawls."""

import json
import sqlite3
import zlib
from contextlib import closing

import pytest

from forms.apps import CAP, KINDS, WARES, KeyedApp, as_json, counts, has_every_ware_once, matching
from forms.library import deepweb
from listings.test_rendering import needs_chromium

FORM = f"""<form action=/find><select name=wood><option value="">Any
{"".join(f"<option>{kind}" for kind in KINDS)}</select>
<input type=number name=low><input type=number name=high><button>Search</button></form>"""


def found(visit):
    asked = {name: visit.fields.get(name) for name in ("wood", "low", "high")}
    wares, page = matching(**asked), int(visit.fields.get("page", 1))
    pages = -(-len(wares[:CAP]) // 40)
    shown = wares[:CAP][40 * page - 40 : 40 * page]
    return {"wares": shown, "total": len(wares), "page": page, "total_pages": pages}


def test_a_form_that_is_answered_with_json(scrapy, serve):
    site = serve({"/": FORM, "/find": lambda visit: as_json(found(visit))})
    run, coverage = deepweb(scrapy, site.url())
    assert (has_every_ware_once(run), coverage["verdict"]) == (True, "complete")
    assert {item["_id"] for item in run.items} == {str(ware["id"]) for ware in WARES}


def test_a_form_whose_results_are_embedded_data(scrapy, serve):
    def results(visit):
        data = json.dumps({"props": {"pageProps": found(visit) | {"wares": matches(visit)[:CAP]}}})
        script = f'<script id="__NEXT_DATA__" type="application/json">{data}</script>'
        return f"<html><body><div id=app></div>{script}</body></html>"

    def matches(visit):
        return matching(*map(visit.fields.get, ("wood", "low", "high")))

    run, coverage = deepweb(scrapy, serve({"/": FORM, "/find": results}).url())
    assert (has_every_ware_once(run), coverage["verdict"]) == (True, "complete")


def test_an_error_with_an_empty_list_is_no_empty_result(scrapy, serve):
    def results(visit):
        if visit.fields.get("wood") == "Teak":
            return as_json({"error": "busy", "wares": []})
        return as_json({"wares": matching(visit.fields.get("wood"))[:250]})

    form = FORM.replace("<input type=number name=low><input type=number name=high>", "")
    run, coverage = deepweb(scrapy, serve({"/": form, "/find": results}).url())
    assert (run.status, coverage["verdict"]) == (3, "incomplete")
    assert [failed["query"] for failed in coverage["failed"]] == [{"wood": ["Teak"]}]


SPIDER = """
from scrapy.http import JsonRequest
from scrapy_deepweb import DeepWebSpider

class Wares(DeepWebSpider):
    name = "wares"
    search_fields = {"year": "range"}

    def search_request(self, values, page):
        data = {"year": values.get("year", (None, None)), "%s": page}
        return JsonRequest(self.form_page.urljoin("/api"), data=data, headers={"X-Pass": "sesame"})
"""


@pytest.mark.parametrize("pager", ["page", "leaf"])
def test_a_spider_needs_no_parser(scrapy, serve, pager):
    def api(visit):
        asked = json.loads(visit.body)
        wares, end = matching(None, *asked["year"]), 40 * asked[pager]
        is_allowed = visit.headers.get("X-Pass") == "sesame"
        answer = {"hits": wares[:CAP][end - 40 : end], "total": len(wares)}
        return as_json(answer) if is_allowed else None

    site = serve({"/": "<p>App</p>", "/api": api})
    run = scrapy.crawl(SPIDER % pager, "-a", f"form_url={site.url()}", "-s", "HARVEST_STATE=s.db")
    assert (has_every_ware_once(run), run.stats["deepweb/verdict"]) == (True, "complete")
    assert "sesame" not in stored(scrapy, "s.db")


@pytest.mark.parametrize(("has_facets", "verdict"), [(True, "complete"), (False, "incomplete")])
def test_an_api_is_crawled_from_its_address(scrapy, serve, has_facets, verdict):
    def api(visit):
        wares = matching(visit.fields.get("wood"))
        start = int(visit.fields.get("offset", 0))
        answer = {"wares": wares[:250][start : start + 50], "total": len(wares), "offset": start}
        return as_json(answer | ({"facets": {"wood": counts(wares)}} if has_facets else {}))

    run, coverage = deepweb(scrapy, serve({"/api": api}).url("/api"))
    assert (coverage["verdict"], len(run.items)) == (verdict, len(WARES) if has_facets else 250)


def stored(scrapy, name):
    with closing(sqlite3.connect(scrapy.directory / name)) as db:
        entries = db.execute("SELECT entry FROM deepweb_ledger").fetchall()
    return " ".join(zlib.decompress(entry).decode() for (entry,) in entries)


@needs_chromium
def test_a_page_is_learnt_resumed_and_opened_again_when_its_key_expires(scrapy, serve):
    site = serve(app := KeyedApp())
    options = ("--render", "--state", "s.db", "-L", "DEBUG")
    first, _ = deepweb(scrapy, site.url(), *options, "--max-requests", 10)
    app.lasts = 25
    run, coverage = deepweb(scrapy, site.url(), *options)
    assert (has_every_ware_once(run), coverage["verdict"]) == (True, "complete")
    assert [field["name"] for field in coverage["fields"][:2]] == ["wood", "year"]
    assert run.stats["deepweb/resumed_pages"] and run.stats["deepweb/form_refetches"]
    assert {visit.path for visit in site.visits} <= {"/", "/api", "/robots.txt", "/favicon.ico"}
    outputs = first.stderr + run.stderr + json.dumps([coverage, run.items]) + stored(scrapy, "s.db")
    assert not any(key in outputs for key in app.keys)


@needs_chromium
def test_an_api_on_another_host_is_named_and_not_asked(scrapy, serve):
    def api(visit):
        reply = as_json({"results": [{}, {"wares": WARES[:10]}]})
        reply.headers["Access-Control-Allow-Origin"] = "*"
        return reply

    page = KeyedApp.PAGE.replace("'/api',", "'http://other.test/api',")
    scrapy.proxy = site = serve({"/": page.replace("'X-Pass': 'KEY'", ""), "/api": api})
    run, _ = deepweb(scrapy, "http://shop.test/", "--render")
    assert (run.status, site.targets.count("http://other.test/api")) == (1, 1)  # the page's own
    assert "-a allowed_domains=other.test" in run.stderr
