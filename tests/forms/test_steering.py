"""The plan, hints, and a spider's own requests and parser."""

import json
import os
import shutil

import pytest

from forms.library import BOOKS, CAP, GENRES, SPIDER, Library, deepweb, has_every_book_once
from harness import Reply
from harvest_core.rendering.launching import BROWSER_NAMES

CHROMIUM = next(filter(None, map(shutil.which, BROWSER_NAMES)), None)
needs_chromium = pytest.mark.skipif(
    not CHROMIUM and not os.environ.get("CI"), reason="Chromium is not on PATH"
)


def test_the_plan_leaves_the_output_alone(scrapy, serve):
    site, output = serve(Library()), scrapy.write("rows.csv", "earlier")
    run = scrapy.run("deepweb", site.url(), "--plan", "-O", "rows.csv")
    assert (run.status, output.read_text()) == (0, "earlier")
    for text in ("POST", "/treffer", "jahr_von..jahr_bis", f"Cap: {CAP} ", "Requests: about"):
        assert text in run.stdout


@pytest.mark.parametrize("hint", [("--fixed", "g=2"), ("-a", 'fixed={"g": "2"}')])
def test_a_slice(scrapy, serve, hint):
    run, _ = deepweb(scrapy, serve(Library()).url(), *hint)
    assert sorted(int(item["_id"].rpartition("/")[2]) for item in run.items) == sorted(
        book["id"] for book in BOOKS if book["genre"] == GENRES[1]
    )
    assert run.status == 0
    assert run.stderr.startswith("Verdict: ")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("--fixed", "genre=2"), "no field 'genre'"),
        (("--cap", "many"), "cap must be"),
        (("--max-requests", "1e3"), "DEEPWEB_MAX_REQUESTS must be"),
    ],
)
def test_a_mistake_is_named_before_any_search(scrapy, serve, arguments, cause):
    site = serve(Library())
    run = scrapy.run("deepweb", site.url(), *arguments)
    assert (run.status, set(site.targets) <= {"/"}) == (1, True)
    assert cause in run.stderr
    assert "Traceback" not in run.stderr


def test_progress_is_logged(scrapy, serve):
    run, _ = deepweb(scrapy, serve(Library()).url(), "-L", "INFO", "-s", "LOGSTATS_INTERVAL=0.001")
    assert "requests; left: about " in run.stderr


def test_a_spider_parses_its_own_rows(scrapy, serve):
    own = """
    def parse_results(self, response):
        for row in response.css("tbody tr"):
            yield dict(zip(("name", "genre", "year"), row.css("td ::text").getall()))
    key = "name"
    """
    run = scrapy.crawl(SPIDER + own, "-a", f"form_url={serve(Library()).url()}")
    assert sorted(item["name"] for item in run.items) == sorted(
        f"Das Buch Nummer {book['id']}" for book in BOOKS
    )
    assert run.stats["deepweb/verdict"] == "complete"


API_SPIDER = """
from scrapy.http import JsonRequest
from scrapy_deepweb import DeepWebSpider, Results

class Books(DeepWebSpider):
    name = "books"
    search_fields = {"genre": ["Lyrik", "Krimi", "Reise"], "year": "range"}
    key = "id"

    def search_request(self, values, page):
        return JsonRequest(self.form_page.urljoin("/api"), data={**values, "page": page})

    def parse_results(self, response):
        data = response.json()
        return Results(data["hits"], total=data["count"], more=data["more"])
"""


def api(visit):
    asked = json.loads(visit.body)
    low, high = asked.get("year", (None, None))
    books = [
        {**book, "shelf": {"floor": 1}}
        for book in BOOKS
        if asked.get("genre", book["genre"]) == book["genre"]
        and float(low or 0) <= book["year"] <= float(high or 9999)
    ]
    end = 6 * asked["page"]
    data = {"hits": books[end - 6 : end], "count": len(books), "more": end < len(books[:CAP])}
    return Reply(json.dumps(data), headers={"Content-Type": "application/json"})


def test_a_json_api_is_crawled_and_resumed(scrapy, serve):
    arguments = ("-a", f"form_url={serve({'/': '<p>App</p>', '/api': api}).url()}")
    scrapy.crawl(API_SPIDER, *arguments, settings={"JOBDIR": "job", "DEEPWEB_MAX_REQUESTS": 8})
    run = scrapy.crawl(API_SPIDER, *arguments, settings={"JOBDIR": "job"})
    got = {item["id"]: (item["genre"], item["year"], item["shelf"]) for item in run.items}
    assert got == {book["id"]: (book["genre"], book["year"], {"floor": 1}) for book in BOOKS}
    assert (len(run.items), run.stats["deepweb/verdict"]) == (len(BOOKS), "complete")


class Scripted(Library):
    def page(self, main):
        script = f"document.querySelector('main').innerHTML = {json.dumps(main)}"
        return super().page(f"<script>{script}</script>")


@needs_chromium
def test_a_form_and_results_that_scripts_build(scrapy, serve):
    run, _ = deepweb(scrapy, serve(Scripted()).url(), "--render", "--max-requests", 3)
    assert len({item["_id"] for item in run.items}) == CAP
    assert run.stats["depta/rendered"] == 3


CLICKING_SPIDER = """
from scrapy import Request
from scrapy_playwright.page import PageMethod
from scrapy_deepweb import DeepWebSpider

class Books(DeepWebSpider):
    name = "books"
    search_fields = {"genre": ["Lyrik", "Krimi", "Reise"]}

    def search_request(self, values, page):
        steps = [
            PageMethod("select_option", "select", values.get("genre", "")),
            PageMethod("click", "button"),
            PageMethod("wait_for_selector", "table"),
        ]
        return Request(self.form_url, meta={"playwright": True, "playwright_page_methods": steps})
"""


@needs_chromium
def test_a_form_that_only_a_script_can_send(scrapy, serve):
    library, head = Library(), "<tr><th>Titel</th><th>Gattung</th><th>Jahr</th></tr>"
    tables = {}
    for genre in ["", *GENRES]:
        rows = [library.row(book) for book in BOOKS if genre in book["genre"]]
        tables[genre] = f"<p>{len(rows)} Treffer</p><table>{head}{''.join(rows[:30])}</table>"
    page = f"""<select><option value="">Alle<option>{"<option>".join(GENRES)}</select>
    <button onclick="out.innerHTML = tables[document.querySelector('select').value]">Los</button>
    <div id="out"></div><script>const tables = {json.dumps(tables)}</script>"""
    settings = {
        "DOWNLOAD_HANDLERS": {"http": "scrapy_playwright.handler.ScrapyPlaywrightDownloadHandler"},
        "PLAYWRIGHT_LAUNCH_OPTIONS": {
            "executable_path": CHROMIUM,
            "args": ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
        },
    }
    url = serve({"/": page}).url()
    run = scrapy.crawl(CLICKING_SPIDER, "-a", f"form_url={url}", settings=settings)
    assert has_every_book_once(run)
    assert run.stats["deepweb/verdict"] == "complete"
