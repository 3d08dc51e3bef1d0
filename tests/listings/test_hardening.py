"""What a crawl of listings meets in production: junk, slow pages, full disks and secrets."""

import json
import re
import resource
import threading
from pathlib import Path

import pytest

from harness import Reply, wait_until
from scrapy_depta.support.cells import read_csv
from shop import PER_PAGE, listing, titles, titles_in

SPIDER = """
    import scrapy
    from scrapy_depta import next_page

    class Shop(scrapy.Spider):
        name = "shop"

        async def start(self):
            for url in self.urls.split():
                yield scrapy.Request(url)

        def parse(self, response):
            if isinstance(response, scrapy.http.HtmlResponse) and (url := next_page(response)):
                yield response.follow(url)
"""
TOKEN = "f3A9c07be1d24c58a6b7"


@pytest.fixture(params=["command", "pipeline"])
def start(request, scrapy):
    """Starts a crawl from some URLs along their pagers. It writes items.jsonl."""

    def begin(*urls, **settings):
        settings = {"LOG_LEVEL": "WARNING", **settings}
        if request.param == "command":
            return scrapy.start("records", *urls, "-O", "items.jsonl", settings=settings)
        settings |= {"ADDONS": {"scrapy_depta.Addon": 100}, "DEPTA_URLS": "."}
        return scrapy.start_crawl(SPIDER, "-a", f"urls={' '.join(urls)}", settings=settings)

    return begin


def errors_in(run):
    assert "Traceback" not in run.stderr
    return [line for line in run.stderr.splitlines() if "ERROR" in line]


def detail(visit):
    return f"<dl><dt>Maker<dd>Kiln {visit.path[6:]}<dt>Glaze<dd>Blue {visit.path[6:]}</dl>"


def test_what_is_no_listing_is_passed_over_and_counted(serve, scrapy, start):
    junk = {
        "/a.pdf": Reply(b"%PDF-1.7\0\xff", headers={"Content-Type": "application/pdf"}),
        "/b.png": Reply(b"\x89PNG\0", headers={"Content-Type": "image/png"}),
        "/c.json": Reply('{"a": 1}', headers={"Content-Type": "application/json"}),
        "/empty": "",
    }
    odd = listing(1, "http://[").replace("/item/1-2", "http://[bad")
    odd = odd.replace("<li ", """<li @click="x" :a.b=1 {x}y=2 a"b=3 [c]='4' \x01=5 """)
    site = serve({**junk, "/odd": odd})
    run = scrapy.finish(start(*map(site.url, [*junk, "/odd"])))
    assert titles_in(run.items) == titles(1)
    assert [item["link"] is None for item in run.items] == [n == 2 for n in range(PER_PAGE)]
    outcomes = ("skipped", "pages/failed", "pages/no_list")
    assert sum(run.stats.get(f"depta/{name}", 0) for name in outcomes) == 4
    assert all("Cannot read" in error for error in errors_in(run))


def test_a_hanging_list_does_not_hold_up_another(serve, scrapy, start):
    others_done = threading.Event()
    site = serve(
        {
            "/slow": lambda visit: listing(1) if others_done.wait(60) else None,
            "/p2": listing(2, "/p3"),
            "/p3": lambda visit: others_done.set() or listing(3),
        }
    )
    run = scrapy.finish(start(site.url("/slow"), site.url("/p2")))
    assert sorted(titles_in(run.items)) == titles(1, 2, 3)


def test_a_hanging_detail_page_holds_up_neither_its_list_nor_the_next(serve, scrapy, start):
    cards = "".join(re.search("<li.*</li>", listing(page))[0] for page in range(1, 11))
    long_list = re.sub("<li.*</li>", cards, listing(1, "/p2"))
    released = threading.Event()

    def shop(visit):
        if visit.path == "/item/1-1":
            released.wait(80)
        return {"/p1": long_list, "/p2": listing(11)}.get(visit.path) or detail(visit)

    site = serve(shop)
    process = start(site.url("/p1"), HARVEST_DETAILS=True, LOG_LEVEL="DEBUG")
    wait_until(lambda: "/item/10-5" in site.targets and "Kiln 11-5" in scrapy.stderr_of(process))
    released.set()
    run = scrapy.finish(process)
    assert titles_in(run.items) == titles(11, *range(1, 11))
    assert {item["_detail_error"] for item in run.items} == {None}


def test_a_page_that_never_comes_is_given_up(serve, scrapy):
    over = threading.Event()
    pages = {"/p1": listing(1, "/p2"), "/p2": None, "/item/1-1": None}
    site = serve(lambda visit: pages.get(visit.path, detail(visit)) or (over.wait(60) and ""))
    settings = {"DOWNLOAD_TIMEOUT": 2, "RETRY_ENABLED": False}
    run = scrapy.run(
        "records", site.url("/p1"), "--details", "-O", "items.jsonl", settings=settings
    )
    over.set()
    assert [bool(item["_detail_error"]) for item in run.items] == [n == 1 for n in range(PER_PAGE)]
    assert run.status == 3 and f"Cannot fetch {site.url('/p2')}" in run.stderr.splitlines()[-1]


def test_a_large_file_is_not_downloaded_and_a_large_page_is(serve, scrapy):
    film = Reply(b"\0" * 2**25, headers={"Content-Type": "video/mp4"})
    page = Reply(listing(1) + " " * 2**19, headers={"Content-Type": "text/plain"})
    site = serve({"/film": film, "/p1": page})
    run = scrapy.run("records", site.url("/film"), site.url("/p1"), "-O", "items.jsonl")
    assert errors_in(run) == [f"ERROR: Cannot fetch {site.url('/film')}: it is not an HTML page"]
    assert titles_in(run.items) == titles(1)


def pager(last, padding=0, on_visit=lambda: None):
    def page(visit):
        on_visit()
        if number := visit.path[2:].isdecimal() and int(visit.path[2:]):
            html = listing(number, number < last and f"/p{number + 1}")
            return html.replace("of tea.", "of tea" + ", and more" * padding + ".")
        return None

    return page


@pytest.mark.parametrize("last", [1, 50], ids=["at the end", "in the middle"])
def test_a_feed_on_a_full_disk_is_one_error_and_stops_the_crawl(serve, scrapy, start, last):
    site = serve(pager(last))
    (scrapy.directory / "items.jsonl").symlink_to("/dev/full")
    process = start(site.url("/p1"))
    process.wait(90)
    (scrapy.directory / "items.jsonl").unlink()
    run = scrapy.finish(process)
    (error,) = errors_in(run)
    assert "Cannot write items.jsonl" in error and "No space left" in error
    assert run.stats["feedexport/failed_count/FileFeedStorage"] == 1
    assert len(site.targets) < 20


def test_the_rows_of_a_csv_on_a_full_disk_are_saved_elsewhere(serve, scrapy, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(scrapy.directory))
    (scrapy.directory / "out.csv").symlink_to("/dev/full")
    run = scrapy.run("records", serve(pager(2)).url("/p1"), "-O", "out.csv", "-O", "items.jsonl")
    (error,) = errors_in(run)
    assert run.status == 1 and "Cannot write out.csv" in error
    rescued = read_csv(Path(error.partition("saved in ")[2]))
    assert titles_in(rescued) == titles_in(run.items) == titles(1, 2)


def test_a_full_temporary_directory_costs_a_csv_no_row(serve, scrapy):
    def limit_files():
        # The disk is full in the middle of the crawl only.
        size = 100_000 if len(site.targets) < 9 else resource.RLIM_INFINITY
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    site = serve(pager(9, padding=500, on_visit=limit_files))
    process = scrapy.start("records", site.url("/p1"), "-O", "out.csv")
    run = scrapy.finish(process)
    assert run.status == 0 and run.stderr.count("now wait in memory") == 1
    assert titles_in(read_csv(scrapy.directory / "out.csv")) == titles(*range(1, 10))


def test_templates_on_a_full_disk_are_left_as_they_were(serve, scrapy):
    def limit_files():
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (1800, 1800))

    earlier = json.dumps({"format": "scrapy-harvest templates", "version": 1, "templates": []})
    path = scrapy.write("t.json", earlier)
    site = serve(pager(2, padding=9, on_visit=limit_files))
    process = scrapy.start("records", site.url("/p1"), "--templates", "t.json", "--pages", 2)
    process.wait(90)
    (scrapy.directory / "stats.json").unlink()
    run = scrapy.finish(process)
    (error,) = errors_in(run)
    assert run.status == 1 and "Cannot save the templates to t.json: File too large" in error
    assert "12 rows from 2 pages" in run.stderr
    assert path.read_text() == earlier and not list(scrapy.directory.glob(".*"))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"format": "scrapy-harvest templates", "vers', "it is not valid JSON at line 1"),
        ('{"name": "left-pad"}', "it is not a templates file"),
        ('{"format": "scrapy-harvest templates", "version": 5}', "it has format version 5"),
    ],
)
def test_an_unusable_templates_file_is_refused_and_kept(serve, scrapy, start, content, cause):
    site, path = serve(pager(1)), scrapy.write("t.json", content)
    scrapy.write("items.jsonl", '{"earlier": true}\n')
    run = scrapy.finish(start(site.url("/p1"), DEPTA_TEMPLATES="t.json"))
    assert f"Cannot use the templates file t.json: {cause}" in run.stderr
    assert (site.visits, path.read_text(), run.items) == ([], content, [{"earlier": True}])


def test_a_visits_secrets_are_only_in_the_links_that_need_them(serve, scrapy, start):
    def shop(visit):
        number = 1 + (visit.fields.get("page") == "2")
        html = listing(number, number == 1 and f"/list?page=2&v={TOKEN}", echo=f"?v={TOKEN}")
        html = html.replace("</li>", f'<a href="/cart?v={TOKEN}&csrf=inlink1">Cart</a></li>')
        return Reply(html, headers={"Set-Cookie": f"visit={TOKEN}"})

    site = serve(shop)
    url = site.url("/list;jsessionid=InPathTwo?api_key=inurl3")
    settings = {"DEPTA_TEMPLATES": "t.json", "HARVEST_REPORT": "r.html", "COOKIES_DEBUG": True}
    run = scrapy.finish(start(url, LOG_LEVEL="DEBUG", **settings))
    assert titles_in(run.items) == titles(1, 2)
    assert {item["_url"] for item in run.items} == {site.url("/list"), site.url("/list?page=2")}
    assert run.items[0]["link"] == site.url(f"/item/1-0?v={TOKEN}")
    unlinked = [{**item, "link": None} for item in run.items]
    files = [(scrapy.directory / name).read_text() for name in ("t.json", "r.html")]
    for text in (run.stderr, str(unlinked), *files):
        assert not re.findall(f"{TOKEN[:8]}|inlink1|InPathTwo|inurl3", text)
