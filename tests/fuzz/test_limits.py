"""Each stated limit refuses with its cause, and odd input that is below them is read."""

import re
from pathlib import Path

import pytest
from scrapy.settings import Settings

from fuzz.generators import BOOKS, FORM, LAYOUTS, PAGER, clean_page, response
from harvest_core.crawl.settings import SettingError
from harvest_core.details import read_page
from harvest_core.page import limits, read_document
from harvest_core.page.urls import route_of
from scrapy_deepweb.planning import Failure
from scrapy_deepweb.results.reader import ResultReader
from scrapy_deepweb.sources import FormError, choose_search_form, find_search_form
from scrapy_depta import PageError, extract, extract_all, next_page
from scrapy_depta.records import alignment, fields
from scrapy_dipre.inputs.seeds import read_seeds
from scrapy_dipre.patterns.page import Page
from scrapy_dipre.routes.places import Place, occurrences

TABLE = clean_page(LAYOUTS[1])
TEMPLATE = extract(TABLE).template
CARDS = [f'<li><a href="/b/{n}">{t}</a><p>{a}</p></li>' for n, (t, a) in enumerate(BOOKS)]
PAGE_READERS = [extract, extract_all, TEMPLATE.apply, next_page, read_page, read_document]


def wide_table(columns):
    cells = ("".join(f"<td>{row}x{n}" for n in range(columns)) for row in "abc")
    return f"<table><tr>{'<tr>'.join(cells)}</table>"


def test_the_manual_states_every_limit():
    manual = (Path(__file__).parents[2] / "docs/reference/limits.md").read_text()
    stated = [one for one in vars(limits).values() if isinstance(one, limits.Limit)]
    assert stated
    assert [one for one in stated if str(one.error()) not in manual] == []


@pytest.fixture(scope="module")
def long_page():
    return response(" " * (limits.LENGTH.most + 1))


@pytest.mark.parametrize("read", [*PAGE_READERS, find_search_form])
def test_a_long_page_is_refused(read, long_page):
    with pytest.raises(PageError, match="longer than 64,000,000"):
        read(long_page)


@pytest.mark.parametrize("read", [extract, extract_all])
@pytest.mark.parametrize("depth", [400, 5000])
def test_a_deep_page_is_refused_where_it_is_walked(read, depth):
    with pytest.raises(PageError, match="nested more than 300"):
        read(response("<div>" * depth + TABLE + "</div>" * depth))


@pytest.mark.parametrize("read", [next_page, find_search_form, read_page])
def test_a_page_that_the_parser_cut_off_is_not_taken_for_a_short_one(read):
    with pytest.raises(PageError, match=r"nested more than 300|limits of the HTML parser"):
        read(response("<div>" * 5000 + "</div>" * 5000 + FORM + PAGER))


@pytest.mark.parametrize("read", [extract, TEMPLATE.apply])
@pytest.mark.parametrize(
    ("module", "name"), [(alignment, "RECORDS"), (fields, "FIELDS"), (fields, "CELLS")]
)
def test_a_long_list_is_refused(read, module, name, monkeypatch):
    monkeypatch.setattr(module, name, getattr(limits, name)._replace(most=3))
    with pytest.raises(PageError, match=f"a list has more than 3 {name.lower()}"):
        read(TABLE)


@pytest.mark.parametrize(
    ("html", "limit"),
    [
        (wide_table(2001), limits.PARTS),
        ("<table>" + "<tr><td rowspan=9999>Tall<td>Short" * 1500, limits.SPANNED_CELLS),
    ],
    ids=["parts", "rowspan"],
)
def test_a_wide_list_is_refused(html, limit):
    with pytest.raises(PageError, match=re.escape(str(limit.error()))):
        extract_all(html)


@pytest.mark.parametrize(
    ("markup", "limit"),
    [("<form></form>", limits.FORMS), ("<input>", limits.CONTROLS), ("<option>", limits.OPTIONS)],
)
def test_too_many_forms_are_not_taken_for_none(markup, limit):
    page = response(FORM + markup * limit.most)
    with pytest.raises(PageError, match=str(limit.error())):
        find_search_form(page)
    with pytest.raises(FormError, match=str(limit.error())):
        choose_search_form(page)


def test_a_result_page_past_a_limit_is_a_failure_and_not_the_end(long_page):
    assert ResultReader().read(long_page) == Failure(str(limits.LENGTH.error()))


@pytest.mark.parametrize("frame", ["a,b\n{}", "[{}0]"])
def test_too_many_seeds_are_refused(frame, tmp_path):
    (path := tmp_path / "seeds").write_text(frame.format("{},\n" * 1_000_010))
    with pytest.raises(SettingError, match="more than 1,000,000 seeds"):
        read_seeds(Settings({"DIPRE_SEEDS": str(path)}))


def test_a_session_in_the_path_is_no_part_of_a_pattern():
    assert route_of("http://shop.test/(S(a1))/books;jsessionid=B2?page=2") == "/books"


@pytest.mark.parametrize("base", ["http://[", "//℀.test/", "mailto:a", "javascript:go()"])
def test_an_unusable_base_address_is_passed_over(base):
    page = response(TABLE.replace("<body>", f'<body><base href="{base}">'))
    assert extract(page).rows == extract(response(TABLE)).rows
    assert next_page(page) == "http://shop.test/list?page=2"
    assert find_search_form(page).action == "http://shop.test/search"


def test_a_malformed_link_is_a_blank():
    rows = extract(response(TABLE.replace("/b?id=1", "http://[oops/"))).rows
    assert [bool(row["link"]) for row in rows] == [True, False, True, True, True, True]


@pytest.mark.parametrize(
    "html",
    [
        '<ul class="row">{0}</ul><ul class="row" aria-hidden="true">{0}</ul>',
        '<div aria-hidden="true"><ul>{0}</ul></div><div><ul>{0}</ul></div>',
        '<ul>{0}</ul><ul aria-hidden="true">{0}</ul><ul aria-hidden="true">{0}</ul>',
        "<ul>{0}{1}</ul>",
        '<div aria-hidden="true"><ul>{0}</ul></div>',  # as behind a dialog
        "<ul>{1}</ul>",
    ],
)
def test_a_copy_kept_from_screen_readers_adds_no_rows(html):
    cards = "".join(CARDS)
    page = html.format(cards, cards.replace("<li>", '<li aria-hidden="true">'))
    table = extract(page)
    assert [row["title"] for row in table.rows] == [title for title, _ in BOOKS]
    assert table.template.apply(page).rows == table.rows


def test_the_link_that_ends_a_row_is_no_label_of_the_next():
    rows = "".join(f'<li><b>{title}</b> <a href="/more">Details</a></li>' for title, _ in BOOKS)
    page = Page(read_document(response(f"<div><ul>{rows}</ul></div>")))
    place = Place.shared_by([next(occurrences(page, title)) for title, _ in BOOKS[1:4]])
    assert [value for _, value in place.read(page)] == [title for title, _ in BOOKS]
