"""Which marks are kept, when they are believed, and which pages stay."""

import base64
import hashlib
import os
import sqlite3

import pytest

from harvest_core.crawl.notes import SqliteNotes
from harvest_core.unchanged.dates import Dates
from harvest_core.unchanged.marks import Mark, are_alike, lasting, stated, vouches_for_a_list
from harvest_core.unchanged.pages import IDLE_SECONDS, TURNS, Entry, Pages
from harvest_core.unchanged.trust import FIRST_CHECKS, LIE_SECONDS, Trust, kind_of
from scrapy_harvest.site.sitemap_files import read_sitemap_file

NOON = 1_700_049_600  # of Wednesday, 15 November 2023, in UTC
BODY = b"<p>Oak desk</p>"
KIND = kind_of("https://shop.example/desks/oak-1", is_record=True)
ENTRY = Entry(KIND, "", "text/html", {Mark.ETAG: "1"}, True, False, wanted_at=NOON)


def notes():
    return SqliteNotes(sqlite3.connect(":memory:"), "notes")


@pytest.mark.parametrize(
    ("headers", "date", "kept"),
    [
        ({"etag": f'"{hashlib.md5(BODY).hexdigest()}-gzip"'}, "", [Mark.HASH]),
        (
            {"etag": f'W/"f-{base64.b64encode(hashlib.sha1(BODY).digest()).decode()}"'},
            "",
            [Mark.HASH],
        ),
        ({"etag": '"v1"'}, "", [Mark.ETAG]),
        ({"last-modified": "Wed, 15 Nov 2023 11:59:59 GMT"}, "", [Mark.MODIFIED]),
        ({"last-modified": "Wed, 15 Nov 2023 12:00:00 GMT"}, "", []),
        ({"last-modified": "soon"}, "", []),
        ({}, "2023-11-13", [Mark.SITEMAP]),
        ({}, "2023-11-15", []),
        ({}, "2023-11-15T00:00:00+00:00", []),
        ({}, "2023-11-15T12:30:00+01:00", [Mark.SITEMAP]),
        ({}, "2023-11-15T11:30:00.5Z", [Mark.SITEMAP]),
        ({}, "2023-11-15T11:30:00-0100", []),
        ({}, "2023-11-15 11:30:00", []),
        *(({}, date, []) for date in ("2023", "2023-13-45", "9999-12-31", "2023-01-01T10:00+99")),
    ],
)
def test_a_mark_is_kept_if_a_change_must_move_it(headers, date, kept):
    assert list(lasting(stated(headers, date), BODY, NOON)) == kept


@pytest.mark.parametrize(
    ("one", "other", "is_alike"),
    [
        ("<input value='a-1' name=_token>", "<input value='b-2' name=_token>", True),
        ('<script nonce="a+b">', '<script nonce="c/d">', True),
        (
            "<p>2023-11-15 12:00:01</p><!-- 3 ms -->",
            "<p>2023-11-22 09:10:11</p><!-- 4 ms -->",
            True,
        ),
        ("<p>£12.50</p>", "<p>£12.60</p>", False),
        ("<p>Starts at 19:00</p>", "<p>Starts at 20:00</p>", False),
        ('<meta name="price" content="1">', '<meta name="price" content="2">', False),
        ("<script>a = {stock: 1}</script>", "<script>a = {stock: 0}</script>", False),
    ],
)
def test_bodies_are_compared_without_tokens_and_clocks(one, other, is_alike):
    assert are_alike(one.encode(), other.encode()) is is_alike


def test_a_date_vouches_only_for_a_list_that_looks_like_a_file():
    paths = "/page-2.html", "/page/2/", "/all", "/?page=2", "/sitemap.xml"
    answers = [vouches_for_a_list(Mark.MODIFIED, f"http://a.example{path}") for path in paths]
    assert answers == [True, True, False, False, False]


def proven(keep, now=NOON):
    trust = Trust(keep, notes(), now)
    for _ in range(FIRST_CHECKS):
        trust.weigh(KIND, Mark.ETAG, has_moved=False, has_changed=False)
    trust.weigh(KIND, Mark.ETAG, has_moved=True, has_changed=False)
    assert not trust.believes(KIND, Mark.ETAG)
    trust.weigh(KIND, Mark.ETAG, has_moved=True, has_changed=True)
    return trust


def test_a_witness_speaks_for_one_mark_kind_and_crawl():
    trust = proven(keep := notes())
    assert trust.believes(KIND, Mark.ETAG)
    assert not trust.believes(KIND, Mark.MODIFIED)
    assert not trust.believes(kind_of("https://shop.example/lamps/1", is_record=True), Mark.ETAG)
    assert not Trust(keep, notes(), NOON).believes(KIND, Mark.ETAG)


def test_a_lie_casts_doubt_until_the_crawl_is_over_and_is_remembered_for_longer():
    proven(keep := notes()).note_used(KIND, Mark.ETAG)
    Trust(keep, notes(), NOON).weigh(KIND, Mark.ETAG, has_moved=False, has_changed=True)
    resumed = proven(keep)
    assert resumed.doubts()
    resumed.end()
    assert not resumed.doubts()
    assert not resumed.believes(KIND, Mark.ETAG)
    assert proven(keep, NOON + LIE_SECONDS).believes(KIND, Mark.ETAG)


def test_pages_stay_within_the_budget_and_go_when_no_run_wants_them():
    pages = Pages(keep := notes(), notes(), 5000)
    assert [pages.put(url, ENTRY, os.urandom(1000)) for url in "abc"] == [True, True, False]
    assert not Pages(keep, notes(), 5000).put("c", ENTRY, os.urandom(1000))
    pages.note_wanted("b", NOON + IDLE_SECONDS + 1)
    assert Pages(keep, notes(), 5000).by_kind == {KIND: ["b"]}


def test_each_page_has_its_turn_for_a_spot_check():
    pages, urls, due = Pages(notes(), notes(), 10**6), list(map(str, range(2 * TURNS))), []
    for url in urls:
        pages.put(url, ENTRY, BODY)
    for run in range(TURNS):
        due += (url for url in urls if not pages.entry(url).turn)
        assert len(due) == 2 * (run + 1)
        for url in urls:
            pages.note_wanted(url, NOON)
    assert sorted(due) == sorted(urls)


def test_a_body_is_not_given_under_another_bodys_entry():
    (pages := Pages(notes(), notes(), 10**6)).put("a", ENTRY, BODY)
    entry = pages.entry("a")
    assert pages.body("a", entry) == BODY
    pages.put("a", ENTRY, b"<p>Ash desk</p>")
    assert pages.body("a", entry) is None


def test_a_sitemaps_dates_are_found_by_any_spelling_unless_they_disagree():
    entry = "<url><loc>http://a.example/{}</loc><lastmod> {} </lastmod></url>"
    dates = Dates(notes())
    for day in ("2023-01-01", "2023-01-02"):
        entries = entry.format("café/", "2023-01-01") + entry.format("tea", day)
        dates.note(read_sitemap_file(f"<urlset>{entries}</urlset>".encode(), "").dates)
    assert dates.of("https://a.example/caf%C3%A9") == "2023-01-01"
    assert not dates.of("http://a.example/tea")
