"""Links on pages that are not UTF-8. tests/forms/test_as_chromium.py compares with a browser."""

from urllib.parse import parse_qsl, urlsplit

import pytest
from scrapy.http import HtmlResponse

from harness import Reply
from harvest_core.page import read_document
from harvest_core.page.document import text_to_keep
from harvest_core.rows.identity import Identity
from listings.test_rendering import needs_chromium
from listings.test_xpaths import pasted
from scrapy_deepweb import find_search_form
from scrapy_deepweb.planning import Row
from scrapy_deepweb.results.reader import ResultReader
from scrapy_depta import extract

URL = "http://shop.test/list"
TOWNS = ["Köln", "Düren", "Jülich", "Brühl", "Münster", "Lübeck", "Fürth", "Görlitz"]


@pytest.mark.parametrize(
    ("charset", "href", "address"),
    [
        ("utf-8", "/ö?q=ö#ö", "/ö?q=ö#ö"),
        ("utf-16", "/?q=ö", "/?q=ö"),
        ("iso-8859-1", "/ö?q=ö€&r=%F6 x#ö", "/ö?q=%F6%80&r=%F6 x#ö"),
        ("iso-8859-1", "?q=я", "/list?q=%26%231103%3B"),
        ("iso-8859-1", "/a#b?ö", "/a#b?ö"),
        ("windows-1251", "find?q=чай", "/find?q=%F7%E0%E9"),
        ("shift_jis", "/?q=表", "/?q=%95\\"),
    ],
)
def test_only_the_query_is_in_the_pages_charset(charset, href, address):
    response = HtmlResponse(URL, body="<p>Tea".encode(charset), encoding=charset)
    assert read_document(response).absolute(href) == f"http://shop.test{address}"


@pytest.mark.parametrize(("sent", "declared"), [("cp1252", "utf-8"), ("utf-8", "latin1")])
def test_kept_text_has_the_links_of_its_response(sent, declared):
    response = HtmlResponse(URL, body=f'<meta charset="{declared}"><p>Tea', encoding=sent)
    link = read_document(response).absolute("?q=ö")
    assert read_document(text_to_keep(response), URL).absolute("?q=ö") == link
    assert read_document(response.text, URL).absolute("?q=ö") != link


def test_escapes_that_are_not_utf_8_tell_records_apart():
    rows = [{"link": f"{URL}?name=%E{n}%F0"} for n in range(4)]
    identity = Identity.learn(rows, {"link": "link"}, {"name"})
    assert [identity.key(row) for row in rows] == [row["link"] for row in rows]


def latin_1_list():
    cards = (f'<li><a href="/town?n={town}">{town}</a> <b>{len(town)} parks</b>' for town in TOWNS)
    html = f'<form><input name="q"></form><ul>{"".join(cards)}</ul>'
    return HtmlResponse(URL, body=html, encoding="latin-1")


def test_the_exported_callback_gives_the_same_links():
    table = extract(latin_1_list())
    assert table.rows[0]["link"] == "http://shop.test/town?n=K%F6ln"
    assert pasted(table.xpaths(), latin_1_list()) == list(table.rows)


def test_a_record_stored_with_its_link_unescaped_keeps_its_id():
    page = latin_1_list()
    first, resumed = (ResultReader(find_search_form(page)) for _ in range(2))
    stored = [
        Row(f"stored {town}", {**row.cells, "link": f"http://shop.test/town?n={town}"})
        for town, row in zip(TOWNS, first.read(page).rows, strict=True)
    ]
    resumed.restore(first.to_dict(), stored)
    assert [row.id for row in resumed.read(page).rows] == [row.id for row in stored]


def latin_1_site(visit):
    query = dict(parse_qsl(urlsplit(visit.target).query, encoding="latin-1"))
    if query.get("town") in TOWNS:
        body = f"<h1>{query['town']}</h1><dl><dt>Mayor<dd>Mayor of {query['town']}</dl>"
    elif visit.target == "/" or query.get("land") == "Süd":
        start = int(query.get("start", 0))
        cards = "".join(
            f'<li><a href="/town?town={town}">{town}</a> <b>{len(town)} parks</b></li>'
            for town in TOWNS[start : start + 4]
        )
        body = f"<ul>{cards}</ul>" + '<a rel="next" href="/?land=Süd&start=4">Next</a>' * (
            not start
        )
    else:
        return None
    return Reply(body.encode("latin-1"), headers={"Content-Type": "text/html; charset=latin1"})


@pytest.mark.parametrize("options", [(), pytest.param(("--render",), marks=needs_chromium)])
def test_pagers_and_detail_links_are_followed(serve, scrapy, options):
    site = serve(latin_1_site)
    run = scrapy.run("records", site.url(), "--details", *options, "-O", "items.jsonl")
    assert run.status == 0, run.stderr
    assert sorted(item["mayor"] for item in run.items) == sorted(f"Mayor of {t}" for t in TOWNS)
    assert site.url("/town?town=K%F6ln") in [item["link"] for item in run.items]
