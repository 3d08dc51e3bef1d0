"""The user's fields in a form's crawl."""

import json

import pytest

from forms.library import BOOKS, GENRES, SPIDER, Library, deepweb
from harness import Reply

FIELDS = ("--fields", "year,title,gattung")
EXPECTED = sorted((str(b["year"]), f"Das Buch Nummer {b['id']}", b["genre"]) for b in BOOKS)


def values(run, *names):
    return sorted(tuple(item[name] for name in names) for item in run.items)


class Bookshop(Library):
    """Every book is in stock, and only its own page has its publisher."""

    def __call__(self, visit):
        if not visit.path.startswith("/buch/"):
            return super().__call__(visit)
        number = visit.path.rpartition("/")[2]
        facts = f"<dl><dt>Verlag</dt><dd>Haus {number}</dd><dt>Seiten</dt><dd>2{number}</dd></dl>"
        return f"<html><body><main><h1>Das Buch Nummer {number}</h1>{facts}</main></body></html>"

    def row(self, book):
        return super().row(book).replace("</a>", '</a> <span class="stock">Auf Lager</span>')


def test_rows_have_the_fields_and_the_search_is_the_same(scrapy, serve):
    site = serve(Library())
    plain, _ = deepweb(scrapy, site.url())
    run, coverage = deepweb(scrapy, site.url(), *FIELDS)
    assert (run.status, coverage["verdict"]) == (0, "complete")
    assert list(run.items[0]) == ["year", "title", "gattung", "_id", "_url"]
    assert values(run, "year", "title", "gattung") == EXPECTED
    assert values(run, "_id") == values(plain, "_id")
    assert not any("/buch/" in target for target in site.targets)


@pytest.mark.parametrize("links", [True, False])
def test_records_that_agree_in_the_fields_stay_apart(scrapy, serve, links):
    run, _ = deepweb(scrapy, serve(Library(links=links)).url(), "--fields", "gattung")
    assert values(run, "gattung") == sorted((book["genre"],) for book in BOOKS)


def test_a_constant_and_a_records_own_page_give_fields(scrapy, serve):
    run, _ = deepweb(scrapy, serve(Bookshop()).url(), "--fields", "title,availability,publisher")
    expected = [(f"Das Buch Nummer {b['id']}", "InStock", f"Haus {b['id']}") for b in BOOKS]
    assert (run.status, values(run, "title", "availability", "publisher")) == (0, sorted(expected))


@pytest.mark.parametrize("first", [(), FIELDS, ("--fields", "title,availability")])
def test_a_state_is_resumed_with_any_fields(scrapy, serve, first):
    url, state = serve(Bookshop()).url(), ("--state", "books.db")
    stopped, _ = deepweb(scrapy, url, *state, *first, "--max-requests", "8")
    assert stopped.status == 3 and 0 < len(stopped.items) < len(BOOKS)
    run, _ = deepweb(scrapy, url, *state, *FIELDS)
    assert (run.status, values(run, "year", "title", "gattung")) == (0, EXPECTED)


def test_a_state_of_fields_is_resumed_without_them(scrapy, serve):
    url, state = serve(Bookshop()).url(), ("--state", "books.db")
    plain, _ = deepweb(scrapy, url)
    deepweb(scrapy, url, *state, "--fields", "title,availability", "--max-requests", "8")
    run, _ = deepweb(scrapy, url, *state)
    assert {tuple(item) for item in run.items} == {tuple(plain.items[0])}


def test_a_spiders_own_rows_are_matched_by_their_keys_and_converted(scrapy, serve):
    parser = """
    @dataclass
    class Row:
        title: str
        year: int

    custom_settings = {"HARVEST_FIELDS": Row}

    def parse_results(self, response):
        for row in response.css("tbody tr"):
            name, _, year = row.css("td ::text").getall()
            yield {"bookTitle": name, "publicationYear": year}
"""
    run = scrapy.crawl(SPIDER + parser, "-a", f"form_url={serve(Library()).url()}")
    assert values(run, "year", "title") == [(int(year), title) for year, title, _ in EXPECTED]


TITLE = ("--example", "what=Das Buch Nummer 500")


@pytest.mark.parametrize("fields", [(), ("--fields", "what,maker,year")])
def test_an_example_may_have_a_value_of_the_records_page(scrapy, serve, fields):
    run, _ = deepweb(
        scrapy, serve(Bookshop()).url(), *TITLE, "--example", "maker=Haus 500", *fields
    )
    expected = sorted((f"Das Buch Nummer {b['id']}", f"Haus {b['id']}") for b in BOOKS)
    assert (run.status, values(run, "what", "maker")) == (0, expected)
    assert all(item["year"] for item in run.items if fields)


def test_an_example_leaves_the_other_fields_to_their_names(scrapy, serve):
    run, _ = deepweb(scrapy, serve(Bookshop()).url(), *TITLE, "--fields", "what,publisher")
    assert ("Das Buch Nummer 537", "Haus 537") in values(run, "what", "publisher")


def test_a_value_that_neither_has_is_named_and_no_row_goes_out(scrapy, serve):
    run, _ = deepweb(scrapy, serve(Bookshop()).url(), *TITLE, "--example", "maker=Hütte 9")
    assert (run.status, run.items) == (1, []) and "maker='Hütte 9'" in run.stderr


def test_an_apis_own_addresses_lead_to_its_records(scrapy, serve):
    def api(visit):
        if visit.path == "/":
            return Library()(visit)
        number = visit.path.rpartition("/")[2]
        genres = (
            GENRES if visit.fields.get("g", "0") == "0" else [GENRES[int(visit.fields["g"]) - 1]]
        )
        found = [
            {**b, "title": f"Das Buch Nummer {b['id']}", "url": site.url(f"/api/{b['id']}")}
            for b in BOOKS[:9]
            if b["genre"] in genres
        ]
        data = {"total": len(found), "results": found}
        if number.isdigit():
            data = {"title": f"Das Buch Nummer {number}", "publisher": f"Haus {number}"}
        return Reply(json.dumps(data), headers={"Content-Type": "application/json"})

    site = serve(api)
    run, _ = deepweb(scrapy, site.url(), "--fields", "title,publisher")
    assert values(run, "publisher") == sorted((f"Haus {b['id']}",) for b in BOOKS[:9])
