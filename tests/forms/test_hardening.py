"""Full disks, damaged state, pages that hang or are no pages, and secrets."""

import json
import re
import sqlite3
import threading
from base64 import b64encode
from contextlib import closing

from forms.library import (
    BOOKS,
    SPIDER,
    Expiring,
    Library,
    deepweb,
    has_every_book_once,
    repeated_lists,
)
from harness import Reply, wait_until

STATE = ("--state", "books.db")
SMALL_DISK = """
    @classmethod
    def from_crawler(cls, crawler, **arguments):
        from harvest_core.crawl.state import State
        State.of(crawler).db.execute("PRAGMA max_page_count = 4")
        return super().from_crawler(crawler, **arguments)
"""
DISK_FILLS_AT_THE_END = """
    def prepare_request(self, request):
        import errno, os
        def full(file):
            raise OSError(errno.ENOSPC, "No space left on device")
        os.fsync = full
        return request
"""
IMPATIENT = "from harvest_core.crawl import pacing\npacing.LEAST_SECONDS = 0.3\n" + SPIDER
NOT_PAGES = [
    Reply(b"%PDF-1.7\n\xe2\xe3", headers={"Content-Type": "application/pdf"}),
    Reply(b"\x89PNG\r\n\x1a\n\x00"),
    Reply('{"error": "busy"}', headers={"Content-Type": "application/json"}),
    Reply(" \n"),
]


def test_a_full_disk_stops_the_crawl_and_loses_nothing(scrapy, serve):
    site = serve(Library())
    settings = {"HARVEST_STATE": "books.db", "CONCURRENT_REQUESTS": 1}
    run = scrapy.crawl(SPIDER + SMALL_DISK, "-a", f"form_url={site.url()}", settings=settings)
    assert "Cannot use the state file books.db: database or disk is full" in run.stderr
    assert "Traceback" not in run.stderr
    assert (run.stats["finish_reason"], run.stats["harvest/errors"]) == ("unknown", 1)

    run, _ = deepweb(scrapy, site.url(), *STATE)
    assert has_every_book_once(run)
    assert run.stats["deepweb/resumed_pages"]
    assert len(repeated_lists(site.visits)) <= 1


def test_a_full_disk_leaves_the_earlier_coverage_file(scrapy, serve):
    earlier = scrapy.write("coverage.json", "{}")
    run = scrapy.crawl(
        SPIDER + DISK_FILLS_AT_THE_END,
        *("-a", f"form_url={serve(Library()).url()}"),
        settings={"DEEPWEB_COVERAGE_FILE": "coverage.json"},
    )
    assert "Cannot write coverage.json: No space left" in run.stderr
    assert (earlier.read_text(), has_every_book_once(run)) == ("{}", True)
    assert "Verdict: complete" in run.stderr


def test_a_state_damaged_in_its_middle_is_refused(scrapy, serve):
    site, state = serve(Library()), scrapy.directory / "books.db"
    whole, _ = deepweb(scrapy, site.url(), *STATE)
    with closing(sqlite3.connect(state)) as db:
        (entry,) = db.execute("SELECT entry FROM deepweb_ledger WHERE number = 12").fetchone()
    sound = state.read_bytes()
    for start, length in [(sound.rindex(entry[:60]) + 40, 4), (3 * 4096, 4096)]:
        damaged = sound[:start] + b"\xaa" * length + sound[start + length :]
        state.write_bytes(damaged)
        run, _ = deepweb(scrapy, site.url(), *STATE)
        assert (run.status, run.items, state.read_bytes()) == (1, whole.items, damaged)
        assert run.stderr.startswith("ERROR: Cannot use the state file books.db")


def test_a_second_crawl_on_one_state_is_refused(scrapy, serve):
    library, opened = Library(), threading.Event()
    site = serve(lambda visit: (len(site.visits) < 6 or opened.wait(80)) and library(visit))
    arguments = ("deepweb", site.url(), "-O", "items.jsonl", *STATE)
    process = scrapy.start(*arguments)
    wait_until(lambda: len(site.visits) >= 6)
    second = scrapy.run(*arguments)
    opened.set()
    assert (second.status, "another crawl is using it" in second.stderr) == (1, True)
    assert has_every_book_once(scrapy.finish(process))


def test_others_go_on_while_a_page_hangs_and_the_visit_expires(scrapy, serve):
    library, hanging, renewed = Expiring(1000), threading.Event(), threading.Event()
    others_went_on = []

    def page(visit):
        if visit.path == "/" and hanging.is_set():
            renewed.set()
        elif visit.fields.get("g", "0") != "0" and not hanging.is_set():
            hanging.set()
            library.left = 0
            others_went_on.append(renewed.wait(20))
        return library(visit)

    site = serve(page)
    run = scrapy.crawl(IMPATIENT, "-a", f"form_url={site.url()}", "-s", "DOWNLOAD_TIMEOUT=60")
    assert others_went_on == [True]
    assert has_every_book_once(run)


def test_a_hanging_page_that_all_depend_on_is_asked_again_soon(scrapy, serve):
    library, over = Library(), threading.Event()
    site = serve(lambda visit: (len(site.visits) != 3 or over.wait(200)) and library(visit))
    run = scrapy.crawl(IMPATIENT, "-a", f"form_url={site.url()}")
    over.set()
    assert (run.stats["deepweb/verdict"], has_every_book_once(run)) == ("complete", True)
    assert site.targets[2] == site.targets[3]


def test_one_slow_page_does_not_raise_the_delay_for_all(scrapy, serve):
    library, never = Library(), threading.Event()
    site = serve(lambda visit: (len(site.visits) == 8 and never.wait(4)) or library(visit))
    settings = {"AUTOTHROTTLE_DEBUG": True, "AUTOTHROTTLE_START_DELAY": 0, "DOWNLOAD_TIMEOUT": 60}
    arguments = ("-a", f"form_url={site.url()}", "-s", "AUTOTHROTTLE_ENABLED=True")
    run = scrapy.crawl(IMPATIENT, *arguments, settings=settings)
    assert max(map(int, re.findall(r"delay: *(\d+) ms", run.stderr))) < 4000
    assert has_every_book_once(run)


def test_what_is_no_page_is_counted_and_is_never_an_empty_result(scrapy, serve):
    def searches_give(reply):
        library = Library(totals=False, years=False)
        return serve(lambda visit: reply if visit.fields.get("g") == "2" else library(visit))

    sites = [*map(searches_give, NOT_PAGES), *(serve({"/": reply}) for reply in NOT_PAGES)]
    run, coverage = deepweb(scrapy, *(site.url() for site in sites))
    kinds = [f"not a web page ({kind})" for kind in ("a file", "a file", "JSON", "empty")]
    for form, kind in zip(coverage["forms"][:4], kinds, strict=True):
        assert form["verdict"] in ("incomplete", "unknown")
        assert kind in form["failed"][0]["reason"]
    for form, kind in zip(coverage["forms"][4:], kinds, strict=True):
        assert (form["verdict"], kind in form["reasons"][0]) == ("unknown", True)
    assert run.stats["deepweb/not_html"] >= 8
    assert "Traceback" not in run.stderr


def test_no_secret_is_logged_or_exported(scrapy, serve):
    class Leaky(Expiring):
        def row(self, book):
            link = f';jsessionid=Pfad7?u={self.STEM}{self.visits}&amp;PHPSESSID=Sitzung7">'
            return super().row(book).replace('">', link)

        def form(self):
            csrf = '<input type="hidden" name="csrf" value="Kurz7"><select'
            return super().form().replace('"post"', '"get"').replace("<select", csrf)

        def __call__(self, visit):
            if visit.headers.get("Authorization") != f"Basic {login}":
                return Reply("Wer da?", 401)
            reply = super().__call__(visit)
            if isinstance(reply, str):
                return Reply(reply, headers={"Set-Cookie": "short=Keks7"})
            return reply

    login = b64encode(b"anna:Geheim7").decode()
    url = serve(Leaky(12)).url("/?sid=Start7").replace("//", "//anna:Geheim7@")
    loud = ("-L", "DEBUG", "-s", "COOKIES_DEBUG=True", *STATE)
    for more in (("--max-requests", 9), ("-s", "HARVEST_REPORT=report.html")):
        run, coverage = deepweb(scrapy, url, *loud, *more)
        shown = json.dumps([run.stdout, run.stderr, run.stats, run.items, coverage])
        shown += "".join(path.read_text() for path in scrapy.directory.glob("*.html"))
        secrets = (Leaky.STEM, "Pfad7", "Sitzung7", "Kurz7", "Keks7", "Start7", "Geheim7", login)
        assert [secret for secret in secrets if secret in shown] == []
    assert "Crawled (200)" in run.stderr
    assert (coverage["verdict"], has_every_book_once(run)) == ("complete", True)


def test_a_records_number_is_kept_though_it_is_named_like_a_session(scrapy, serve):
    class Numbered(Library):
        def row(self, book):
            return super().row(book).replace("/buch/", "/buch?sid=")

    site = serve(Numbered())
    run, _ = deepweb(scrapy, site.url())
    links = {site.url(f"/buch?sid={book['id']}") for book in BOOKS}
    assert {item["link"] for item in run.items} == {item["_id"] for item in run.items} == links


def test_a_records_own_signature_or_token_stays_in_its_links(scrapy, serve):
    class Signed(Library):
        def row(self, book):
            n = book["id"]
            cover = f'<img src="/c/{n}.jpg?X-Amz-Credential=K1&amp;X-Amz-Signature=s{n}">'
            text = f'<a href="/pdf?token=t{n}&amp;csrf=c{n}&amp;api_key=K2">PDF</a>'
            return super().row(book).replace("</tr>", f"<td>{cover}</td><td>{text}</td></tr>")

    site = serve(Signed())
    run, _ = deepweb(scrapy, site.url())
    cells = {cell for item in run.items for cell in item.values()}
    for n in (book["id"] for book in BOOKS):
        assert site.url(f"/c/{n}.jpg?X-Amz-Credential=K1&X-Amz-Signature=s{n}") in cells
        assert site.url(f"/pdf?token=t{n}") in cells
