"""The user's fields, from lists in markup and in data."""

import json

import pytest
from parsel import Selector
from scrapy.http import HtmlResponse, TextResponse

from scrapy_depta import Template, extract
from scrapy_depta.fields.candidates import Candidate, Name
from scrapy_depta.fields.mapping import FieldMap, Pick
from scrapy_depta.fields.matching import match
from scrapy_depta.fields.schema import schema_of
from scrapy_depta.tables import Layouts, Table, named
from scrapy_depta.tables.catalogue import entry_of, layout_of
from tests.fields.list_pages import HEAD, LISTS, PROSE, TITLE, VALUES, page

URL = "https://a.example/"
CARD = "<div>" + HEAD + "<p class='price'>${price}</p></div>"
WITH_BRAND = "<div data-brand='Acme'>" + HEAD + "<p class='price'>${price}</p></div>"


def response(html):
    return HtmlResponse(URL, body=html, encoding="utf-8")


def answer(records):
    body = json.dumps({"results": records})
    return TextResponse(URL, body=body.encode(), headers={"Content-Type": "application/json"})


def rows_of(layouts, html):
    return layouts.read(response(html)).table.in_fields().rows


@pytest.mark.parametrize("kind", LISTS)
def test_lists_of_many_kinds(kind):
    html, expected = LISTS[kind]
    assert extract(html, url=URL, fields=list(expected)).rows[1] == expected


def test_a_column_that_means_something_else_is_not_taken():
    html = page("<div>" + HEAD + "<span class='comments'>{few}</span><del>${more}</del></div>")
    row = extract(html, fields="title,rating,author,shipping_price").rows[1]
    assert row == {"title": TITLE, "rating": None, "author": None, "shipping_price": None}


def test_the_title_goes_by_the_users_word_only_where_the_page_uses_it():
    html = page("<div class='bird'>" + HEAD + "<p>{prose}</p></div>")
    assert extract(html, fields=["bird"]).rows[1] == {"bird": TITLE}
    assert extract(html, fields=["fish"]).rows[1] == {"fish": None}


def test_a_price_is_what_one_pays():
    usual = "<div>" + HEAD + "<p class='price'>${more}</p></div>"
    reduced = usual.replace("</div>", "<b class='sale-price'>${price}</b></div>")
    html = page(usual, page(reduced, "{}{{}}", rows=[0, 1])[12:-14], rows=range(2, 6))
    prices = [row["price"] for row in extract(html, fields=["price"]).rows]
    assert prices[:3] == ["$19.99", "$24.50", "$18.00"]


def test_a_constant_is_a_field_and_changes_no_column():
    plain, table = extract(page(WITH_BRAND)), extract(page(WITH_BRAND), fields="title,brand")
    assert {row["brand"] for row in table.rows} == {"Acme"}
    assert table.template.kinds == plain.kinds
    extra = table.own.identifying_kinds.items() - plain.identifying_kinds.items()
    assert [kind for _, kind in extra] == ["mark"]


def test_a_stored_template_reads_what_it_leaves_out():
    layouts = Layouts(schema=schema_of("title,brand"))
    rows_of(layouts, page(WITH_BRAND))
    template = layout_of(entry_of(layouts.layouts[0])).template
    other = page(WITH_BRAND.replace("Acme", "Globex"), rows=[1, 2, 3])
    assert template.apply(other, url=URL).rows[0] == {"title": TITLE, "brand": "Globex"}


def test_a_template_that_was_stored_without_fields_gets_them():
    html, expected = LISTS["courses"]
    stored = Template.from_dict(extract(html, url=URL).template.to_dict())
    table = named.with_fields(stored.apply(html, url=URL), schema_of(list(expected)))
    assert table.in_fields().rows[1] == expected


def test_a_field_is_found_on_the_page_where_it_first_appears():
    layouts = Layouts(schema=schema_of("title,price,old_price"))
    assert rows_of(layouts, page(CARD))[1]["old_price"] is None
    later = page(CARD.replace("</div>", "<del>${more}</del></div>"))
    assert rows_of(layouts, later)[1] == {"title": TITLE, "price": "$24.50", "old_price": "$34.50"}


def test_pages_that_bring_nothing_new_are_not_matched_again(monkeypatch):
    layouts = Layouts(schema=schema_of("title,price,old_price"))
    rows_of(layouts, page(CARD))
    monkeypatch.delattr(named, "match")
    assert rows_of(layouts, page(CARD, rows=[1, 3, 5]))[0]["price"] == "$24.50"


def test_a_cut_title_is_completed_also_where_a_later_page_first_cuts_one():
    whole = "<div><h3><a href='/p/{n}' title='{title}'>{title}</a></h3><p>${price}</p></div>"
    cut = page(whole).replace(f">{TITLE}<", f">{TITLE[:12]}…<")
    assert extract(cut, fields=["title"]).rows[1] == {"title": TITLE}
    layouts = Layouts(schema=schema_of("title"))
    rows_of(layouts, page(whole))
    assert rows_of(layouts, cut)[1] == {"title": TITLE}


def test_paragraphs_are_joined():
    more = "Number {n} has been reprinted {count} times since then."
    html = page("<div>" + HEAD + f"<p>by {{person}}</p><p>{{prose}}</p><p>{more}</p></div>")
    table = extract(html, fields="title,description")
    assert table.rows[1]["description"] == f"{PROSE}\n{more.format(n=2, count=340)}"
    assert table.template.apply(html).rows == table.rows


def test_a_state_that_only_an_icon_shows():
    icons = ["check", "times", "check", "check", "times", "check"]
    cells = "".join(
        f"<tr><td><a href='/h/{n}'>{name}</a></td><td><i class='fa fa-{icon}'></i></td></tr>"
        for n, (name, icon) in enumerate(zip(VALUES["title"], icons, strict=True))
    )
    html = f"<table><tr><th>Hotel</th><th>Parking</th></tr>{cells}</table>"
    assert [row["parking"] for row in extract(html, fields=["parking"]).rows] == icons


def test_data_is_matched_by_its_keys_even_those_that_are_left_out():
    records = [
        {"uuid": f"u{n}", "headline": title, "label": title, "stats": {"viewCount": 10 * n},
         "owner": {"id": n, "name": VALUES["person"][n]}}
        for n, title in enumerate(VALUES["title"])
    ]  # fmt: skip
    expected = {"id": "u1", "title": TITLE, "label": TITLE, "views": 10, "owner": "Ben Okafor"}
    table = extract(answer(records), fields=[*expected, "price"])
    assert table.rows[1] == {**expected, "price": None}
    assert table.template.apply(answer(records[::-1])).rows == table.rows[::-1]


def test_a_table_without_an_origin():
    table = Table([{"Cost": "$5", "Name": "Oak"}], {"Cost": "text", "Name": "text"})
    table = named.with_fields(table, schema_of("title,price,sku")).in_fields()
    assert table.rows == [{"title": "Oak", "price": "$5", "sku": None}]


def test_a_table_in_fields_can_be_narrowed_and_renamed():
    html = page(CARD, "<p>Showing 1-6 of 40 results</p><div>{}</div>")
    table = extract(html, url=URL, fields="title,price,sku")
    assert table.total == 40
    narrow = table.only([1, 2]).with_columns({"price": "cost"})
    assert narrow.rows == [{"cost": "$24.50"}, {"cost": "$8.00"}]
    assert narrow.template.apply(html, url=URL).rows[1:3] == narrow.rows
    assert list(narrow.xpaths().columns) == ["cost"]


def test_xpaths_are_for_the_fields_and_those_of_parts_are_inexact():
    html = LISTS["films"][0]
    xpaths = extract(html, url=URL, fields="title,year,sku").xpaths()
    record = Selector(html).xpath(xpaths.records)[1]
    found = {name: record.xpath(xpath).get() for name, xpath in xpaths.columns.items()}
    assert found == {"title": TITLE, "year": "2004 · Comedy", "sku": ""}
    assert xpaths.inexact == ("year",)


def column(source, values, name=""):
    return Candidate(source, values, names=[Name(name, "label")] if name else [])


def test_an_example_outranks_names_and_fixes_its_field():
    candidates = [column("a", ["$5", "$6"], "Price"), column("b", ["Now $3", "Now $4"])]
    mapping = match(schema_of("price,sku"), candidates, {}, example={"price": "$4", "sku": "X1"})
    assert mapping.read({"a": "$7", "b": "Now $2"}) == {"price": "$2", "sku": None}
    assert mapping.fixed == {"price"}


def test_an_example_that_two_columns_have_is_settled_by_their_names():
    candidates = [column("a", ["2", "3"], "Baths"), column("b", ["2", "5"], "Beds")]
    mapping = match(schema_of("bedrooms"), candidates, {}, example={"bedrooms": 2})
    assert mapping.picks == {"bedrooms": (Pick("b"),)}


def test_known_picks_stay_and_a_missing_field_has_its_nearest():
    candidates = [column("a", ["$5", "$6"], "Price"), column("b", ["$3", "$4"])]
    known = FieldMap({"price": (Pick("b"),), "cost": ()}, frozenset({"cost"}))
    mapping = match(schema_of("price,cost"), candidates, {}, known)
    assert (mapping.picks, mapping.nearest) == (known.picks, {"cost": {"a": "$5"}})


def test_titles_keep_an_ending_that_they_share():
    html = page(CARD.replace("{title}", "{title} - Live"))
    assert extract(html, fields=["title"]).rows[1] == {"title": f"{TITLE} - Live"}


@pytest.mark.parametrize("model", ["{}", "{} Coupe"])
def test_the_example_of_a_title_that_begins_with_a_year(model):
    makes = ["Arrow", "Bolt", "Comet", "Dart", "Eagle", "Fury"]
    titles = [f"{1960 + n} {model.format(make)}" for n, make in enumerate(makes)]
    cards = (
        f"<li><span>Mar {n + 1}, 2024</span><h3><a href='/{n}'>{title}</a></h3></li>"
        for n, title in enumerate(titles)
    )
    listing = response(f"<ul>{''.join(cards)}</ul>")
    table = extract(listing, fields=["title", "date"], example={"title": titles[2]})
    assert [row["title"] for row in table.rows] == titles
