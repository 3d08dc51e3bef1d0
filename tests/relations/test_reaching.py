"""Seeds' own pages, searches, the spider's items as seeds, and saved patterns."""

import json
import zipfile

import pytest

from harness import redirect
from relations.bookshop import BOOKS, SEEDS, book_page, books_in, links, run_dipre, shelf

ADDON = {"ADDONS": {"scrapy_dipre.Addon": 200}}
PARSER = """
import scrapy

class Parser(scrapy.Spider):
    name = "parser"

    async def start(self):
        for url in self.urls.split():
            yield scrapy.Request(url)

    def parse(self, response):
        for book in response.css("li.book"):
            yield {"title": book.css("b::text").get(), "author": book.css("i::text").get()}
"""


def catalogue(visit):
    """Only the search leads to most books."""
    if visit.path == "/":
        return links("/book/60", "/book/61")
    if visit.path == "/find":
        hits = [n for n, (title, _) in enumerate(BOOKS) if title == visit.fields["q"]]
        return "".join(f'<a href="/book/{n}">{BOOKS[n][0]}</a>' for n in hits)
    return book_page(int(visit.path[6:])) if visit.path.startswith("/book/") else None


def test_seeds_pages_come_first_and_only_within_the_scope(scrapy, serve):
    site, other = serve(catalogue), serve({})
    pages = [site.url("/book/0"), site.url("/book/9"), other.url()]
    seeds = [{**seed, "_url": url} for seed, url in zip(SEEDS, pages, strict=True)]
    run = run_dipre(scrapy, site.url(), DIPRE_SEEDS=seeds, CONCURRENT_REQUESTS=1)
    assert sorted(site.targets[:2]) == ["/book/0", "/book/9"]
    assert books_in(run) == sorted(BOOKS[n] for n in (0, 9, 60, 61))
    assert other.visits == []
    assert "outside the sites" in run.stderr


def test_a_search_leads_to_the_seeds_with_their_values_escaped(scrapy, serve):
    site, odd = serve(catalogue), {"title": "Q&A #1/2? é=+", "author": "Nobody"}
    run = run_dipre(
        scrapy, site.url(), "--search", site.url("/find?q={title}"), DIPRE_SEEDS=[*SEEDS, odd]
    )
    assert books_in(run) == sorted(BOOKS[n] for n in (0, 9, 18, 60, 61))
    assert {"q": odd["title"]} in [visit.fields for visit in site.visits]


def test_learnt_seeds_are_searched_for_up_to_a_bound(scrapy, serve):
    site, rich = serve(catalogue), serve({"/": shelf(BOOKS)})
    search = ["--search", site.url("/find?q={}")]
    run = run_dipre(scrapy, site.url(), rich.url(), *search, DIPRE_MAX_SEARCHES=7)
    assert sum(visit.path == "/find" for visit in site.visits) == run.stats["dipre/searches"] == 7


@pytest.mark.parametrize(
    ("path", "cause"), [("/find", "must be a URL with {}"), ("/?q={isbn}", "{isbn} is none of")]
)
def test_bad_search_templates(scrapy, serve, path, cause):
    site = serve({})
    run = run_dipre(scrapy, site.url(), "--search", site.url(path))
    assert (run.status, site.visits) == (1, [])
    assert cause in run.stderr


@pytest.mark.parametrize(
    "wiring", [ADDON, {"SPIDER_MIDDLEWARES": {"scrapy_dipre.DipreMiddleware": 600}}]
)
def test_any_spider_can_search_and_is_not_led_away(scrapy, serve, wiring):
    other = serve({})
    site = serve(lambda v: redirect(other.url()) if v.path == "/book/18" else catalogue(v))
    settings = {"DIPRE_SEEDS": SEEDS, "DIPRE_SEARCH_URLS": site.url("/find?q={}"), "JOBDIR": "job"}
    run = scrapy.crawl(PARSER, "-a", f"urls={site.url('/book/60')}", settings=wiring | settings)
    assert books_in(run) == sorted(BOOKS[n] for n in (0, 9, 60))
    assert other.visits == []
    assert "scheduler/unserializable" not in run.stats


def test_a_parser_for_one_site_teaches_another(scrapy, serve):
    parsed = serve({"/": shelf(BOOKS[:8])})
    other = serve({"/": "".join(f"<p><i>{t}</i> by {a}</p>" for t, a in BOOKS[4:20])})
    settings = {**ADDON, "DIPRE_SEED_FIELDS": "title,author"}
    run = scrapy.crawl(PARSER, "-a", f"urls={other.url()} {parsed.url()}", settings=settings)
    assert books_in(run) == sorted(BOOKS[8:20])
    assert len(run.items) == 20


def test_our_own_output_teaches_nothing(scrapy, serve):
    site = serve({"/": shelf(BOOKS[:8])})
    spider = PARSER[: PARSER.index("        for book in")] + (
        "        from harvest_core.crawl.emitting import Emitter\n"
        f"        for seed in {SEEDS}:\n"
        "            yield Emitter.of(self.crawler).claim(seed)\n"
    )
    settings = {**ADDON, "DIPRE_SEED_FIELDS": ["title", "author"]}
    run = scrapy.crawl(spider, "-a", f"urls={site.url()}", settings=settings)
    assert run.items == SEEDS
    assert "The spider yielded no item with title and author" in run.stderr


def test_saved_patterns_are_applied_with_no_seeds_also_from_an_egg(scrapy, serve, monkeypatch):
    site = serve({"/": shelf(BOOKS[:20])})
    run_dipre(scrapy, site.url(), "--save-patterns", "patterns.json")
    saved = (scrapy.directory / "patterns.json").read_text()
    assert json.loads(saved)["fields"] == ["title", "author"]

    site.pages["/"] = shelf(BOOKS[30:])
    run_dipre(scrapy, site.url(), "--save-patterns", "patterns.json")
    assert (scrapy.directory / "patterns.json").read_text() == saved

    unknown = serve({"/": shelf(BOOKS)})
    urls = site.url(), unknown.url()
    run = scrapy.run("dipre", *urls, "--patterns", "patterns.json", "-O", "items.jsonl")
    assert books_in(run) == sorted(BOOKS[30:])
    assert "The patterns are for" in run.stderr

    with zipfile.ZipFile(scrapy.directory / "shop.egg", "w") as egg:
        for name in ("__init__.py", "spiders/__init__.py"):
            egg.writestr(f"packed/{name}", "")
        egg.writestr("packed/learnt.json", saved)
    monkeypatch.setenv("PYTHONPATH", str(scrapy.directory / "shop.egg"))
    run = run_dipre(
        scrapy, site.url(), DIPRE_PATTERNS="learnt.json", SPIDER_MODULES="packed.spiders"
    )
    assert books_in(run) == sorted(BOOKS[30:])


def test_a_damaged_patterns_file_is_refused(scrapy, serve):
    site = serve({})
    scrapy.write("patterns.json", '{"format": ')
    run = run_dipre(scrapy, site.url(), "--patterns", "patterns.json")
    assert (run.status, site.visits) == (1, [])
    assert "patterns.json: it is not valid JSON" in run.stderr


def test_an_item_is_looked_up_by_its_id(scrapy, serve):
    site = serve({"/": shelf(BOOKS[:20])})
    item = run_dipre(scrapy, site.url(), "--state", "state").items[-1]
    found = json.loads(scrapy.run("dipre", "--state", "state", "--look-up", item["_id"]).stdout)
    assert [source["url"] for source in found["sources"]] == [site.url()]
    assert scrapy.run("dipre", "--state", "state", "--look-up", "0").status == 1


def test_a_run_that_learns_little_says_why(scrapy, serve):
    run = run_dipre(scrapy, serve({"/": f"<h1>{SEEDS[0]['title']}</h1>"}).url())
    assert "No pattern was learnt for 127.0.0.1" in run.stderr
    assert all(seed["title"] in run.stderr for seed in SEEDS)
