"""Searches that are answered with data, in real crawls."""

import json
import sqlite3
import zlib
from contextlib import closing

import pytest

from forms.apps import CAP, KINDS, WARES, KeyedApp, as_json, counts, has_every_ware_once, matching
from forms.apps import page as app_page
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


@pytest.mark.parametrize("key", ["error", "ErrorMessage"])
def test_an_error_with_an_empty_list_is_no_empty_result(scrapy, serve, key):
    def results(visit):
        if visit.fields.get("wood") == "Teak":
            return as_json({key: "busy", "wares": []})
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


def plain_api(visit):
    wares, start = matching(state=visit.fields.get("state")), int(visit.fields.get("start", 0))
    reply = as_json({"wares": wares[start : start + 50], "total": len(wares)})
    reply.headers["Access-Control-Allow-Origin"] = "*"
    return reply


def asking(address):
    fetched = f"await fetch(`{address}&start=${{50 * page - 50}}`)"
    return f"async function ask(page) {{ return (await ({fetched}).json()).wares; }}"


@needs_chromium
def test_an_api_on_an_allowed_host_is_asked_and_its_key_is_not_shown(scrapy, serve):
    key = "AIza8x7c6v5b4n3m2l1k0j"
    page = app_page("", asking(f"http://other.test/api?key={key}"))
    scrapy.proxy = serve({"/": page, "/api": plain_api})
    options = ("--render", "-a", "allowed_domains=other.test", "--report", "report.html")
    run, coverage = deepweb(scrapy, "http://shop.test/", *options)
    assert (has_every_ware_once(run), coverage["verdict"]) == (True, "complete")
    report = (scrapy.directory / "report.html").read_text()
    assert key not in run.stderr + json.dumps([coverage, run.items]) + report


@needs_chromium
@pytest.mark.parametrize("is_optional", [True, False])
def test_a_default_filter_whose_control_was_not_learnt(scrapy, serve, is_optional):
    def api(visit):
        return plain_api(visit) if is_optional or "state" in visit.fields else as_json({}, 400)

    page = app_page("<p><button>Condition: new</button></p>", asking("/api?state=new"))
    run, coverage = deepweb(scrapy, serve({"/": page, "/api": api}).url(), "--render")
    assert (has_every_ware_once(run), run.status) == (is_optional, 0 if is_optional else 3)
    assert ("state=new" in coverage["reasons"][0]) != is_optional


def with_a_button(starts):
    """Its first page is in the markup, and its API answers from these places."""
    wares = WARES[:67]
    row = "<li><h3><a href='/w/${id}'>${title}</a></h3> <i>${wood}</i> <b>${year}</b></li>"
    rows = "".join(row.replace("$", "").format(**ware) for ware in wares[:20])
    page = f"""<h1>Workshop</h1><p>67 results</p><ul>{rows}</ul><button>Load more</button><script>
    const list = document.querySelector('ul'), button = document.querySelector('button');
    button.onclick = async () => {{
      const more = (await (await fetch('/api?cursor=' + list.children.length)).json()).wares;
      list.innerHTML += more.map(({{id, title, wood, year}}) => `{row}`).join('');
      if (more.length < 20) button.remove();
    }};</script>"""

    def api(visit):
        start = int(visit.fields["cursor"])
        answer = {"wares": wares[start : start + 20], "total": len(wares)}
        return as_json(answer) if start in starts else as_json({}, 500)

    return {"/": page, "/api": api}


@needs_chromium
def test_a_list_that_the_browser_cannot_turn_to_its_end_is_doubted(scrapy, serve):
    run, coverage = deepweb(scrapy, serve(with_a_button([20])).url(), "--render")
    assert (run.status, len(run.items)) == (3, 40)
    assert any("last records" in reason for reason in coverage["reasons"])


@needs_chromium
@pytest.mark.parametrize("has_first_page", [True, False])
def test_a_list_that_comes_with_its_page_and_goes_on_by_a_button(scrapy, serve, has_first_page):
    site = serve(with_a_button(range(0 if has_first_page else 1, 67)))
    run, coverage = deepweb(scrapy, site.url(), "--render")
    assert [item["title"] for item in run.items] == [ware["title"] for ware in WARES[:67]]
    assert (coverage["verdict"], "state" in run.items[0]) == ("complete", has_first_page)
