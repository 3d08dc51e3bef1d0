"""Joining a list's fields with those of records' pages, and examples, in memory."""

import json
from dataclasses import astuple, replace

import pytest

from harvest_core.details.links import acting_links
from scrapy_depta import HintError, extract
from scrapy_depta.fields.mapping import FieldMap, Pick
from scrapy_depta.fields.schema import schema_of
from scrapy_depta.items.cuts import cut_among, goes_on, stem_of
from scrapy_depta.items.joining import SiteJoin, listed_in
from scrapy_depta.items.packing import pack, unpack
from scrapy_depta.items.sheet import read_sheet

FILMS = ["Night Train", "Salt Road", "Open Water", "Blue Hour", "Last Harvest", "Glass Town"]
GENRES = ["Drama", "Comedy", "Western"]
MAKERS = ["Ada Holm", "Ben Okafor", "Cleo Marsh", "Dan Weiss", "Eva Lund", "Finn Roche"]


def plot(n):
    return f"In {FILMS[n]}, a courier loses {n + 2} parcels on the way to the coast."


def whole_plot(n):
    return f"{plot(n)} She spends {n + 3} winters finding out who has taken them, and why."


def page(n, extra=""):
    return read_sheet(
        f"<title>{FILMS[n]}</title><main><h1>{FILMS[n]}</h1><dl><dt>Director<dd>{MAKERS[n]}"
        f"<dt>Rating<dd>{n + 2}.5</dl>{extra}<div class='synopsis'><p>{whole_plot(n)}</div></main>",
        f"https://films.example/{n}",
    )


def joined(fields, columns, pages=page, scores=None, example=None, stored=None):
    """`columns` has, for each field that the list gives, its value in the nth row."""
    schema = schema_of(fields)
    columns = {"title": FILMS.__getitem__, **columns}
    picks = {name: (Pick(name),) * (name in columns) for name in schema.names}
    rows = [{name: value(n) for name, value in columns.items()} for n in range(6)]
    listed = listed_in(rows, FieldMap(picks, scores=scores or {}))
    join = SiteJoin(schema)
    join.adopt(stored or FieldMap({}))
    items = join.read([(row, pages(n)) for n, row in enumerate(listed)], example)
    return [join.join(*pair).values for pair in zip(listed, items, strict=True)], join.mapping


@pytest.mark.parametrize(("score", "rating"), [(0.4, "3.5"), (4.0, "1")])
def test_a_clear_field_on_the_page_beats_only_a_guess_in_the_list(score, rating):
    rows, stored = joined("title,rating", {"rating": str}, scores={"rating": score})
    assert rows[1]["rating"] == rating
    assert joined("title,rating", {"rating": str}, stored=stored)[0] == rows


def test_an_excerpt_stays_one_beside_the_text():
    rows, _ = joined("title,excerpt,synopsis", {"excerpt": lambda n: f"{plot(n)[:40]} […]"})
    assert rows[2]["synopsis"] == whole_plot(2) and rows[2]["excerpt"].endswith("[…]")


def test_a_cut_text_is_found_by_its_opening_whatever_it_is_called():
    rows, _ = joined("title,spiel", {"spiel": lambda n: f"{plot(n)[:45]}... Read more"})
    assert [row["spiel"] for row in rows] == list(map(whole_plot, range(6)))


def test_a_blank_in_the_list_is_not_filled_with_a_pages_second_best():
    def tagged(n):
        tags = f"<p>Tags: <a rel='tag' href='/t/{n}'>mood {n}</a></p>" * (n % 2)
        return page(n, f"<meta name='keywords' content='films, cinema'>{tags}")

    rows, stored = joined("title,tags", {"tags": lambda n: f"mood {n}" if n % 2 else None}, tagged)
    assert rows[0]["tags"] is None and not stored.picks.get("tags")


def test_an_example_is_cut_out_of_a_sentence_and_overrules_an_older_one():
    def shot(n):
        return page(n, f"<p>{FILMS[n]} was shot near {MAKERS[n][-4:].title()}ville, in May.</p>")

    older = FieldMap({"set": (Pick("heading"),)}, frozenset({"set"}))
    rows, stored = joined("title,set", {}, shot, example={"set": "Holmville"}, stored=older)
    assert [row["set"] for row in rows[:2]] == ["Holmville", "Aforville"] and "set" in stored.fixed


def test_the_signs_of_a_cut():
    assert [stem_of(f"A long day{end}") for end in ("…", " [...]", "... Read more »")] == [
        "A long day"
    ] * 3
    assert not stem_of("Wait... for me")
    towns = "Copenhagen", "Marseilles", "Birmingham"
    clipped = {f"A courier loses some parcels on the way to {town}"[:50] for town in towns}
    assert cut_among([*clipped, "A short one"]) == clipped
    assert not cut_among(map(whole_plot, range(6)))


def test_a_list_goes_on_from_its_first_member():
    assert goes_on("Drama", ["Drama", "Comedy"], is_cut=False)
    assert not goes_on("Drama", ["Drama"], is_cut=False)
    assert not goes_on("Drama", ["Comedy", "Drama"], is_cut=False)


def test_pages_give_all_members_where_the_list_shows_the_first_even_if_few_have_more():
    tags = [[f"mood {n}", "rainy"] if n == 2 else [f"mood {n}"] for n in range(6)]

    def tagged(n):
        data = json.dumps({"@type": "Movie", "name": FILMS[n], "keywords": tags[n]})
        return page(n, f'<script type="application/ld+json">{data}</script>')

    rows, _ = joined("title,tags", {"tags": lambda n: tags[n][0]}, tagged)
    assert rows[2]["tags"] == ["mood 2", "rainy"]


def test_a_sheet_comes_back_as_it_was_packed():
    sheet = page(0, '<script type="application/ld+json">{"@type":"Movie","name":"N"}</script>')
    for one in (sheet, read_sheet("<h1>Sign in</h1><form><input type='password'></form>")):
        back = unpack(pack(one))
        assert json.dumps([*map(astuple, back.candidates)]) == json.dumps(
            [*map(astuple, one.candidates)]
        )
        assert vars(replace(back, candidates=[])) == vars(replace(one, candidates=[]))
        assert back.candidates[0].names[0].origin
    assert unpack(b"no sheet") is None


@pytest.mark.parametrize(
    ("links", "do_act"),
    [
        (["/cart/add/1", "/cart/add/2"], True),
        (["/p/1?add-to-cart=1"], True),
        (["/w?title=A&action=edit", "/w?title=B&action=edit"], True),
        (["/buy/1", "/buy/2"], True),
        (["/buy/small-flat-by-the-sea", "/buy/old-farm-with-land"], False),
        (["/wiki/Basket", "/wiki/Vote"], False),
        (["/registry/1", "/registry/2"], False),
        (["/blog/how-to-save-on-heating"], False),
    ],
)
def test_links_that_act(links, do_act):
    assert acting_links(links) == (set(links) if do_act else set())


LIST = "<ul>{}</ul>".format(
    "".join(
        f"<li><h3><a href='/f/{n}'>{FILMS[n]}</a></h3><p class='meta'>{1990 + n} · {GENRES[n % 3]}"
        f"</p><span class='out'>{n + 1} May 2021</span><b class='seats'>{n + 1},200</b>"
        for n in range(6)
    )
)


def test_an_example_in_any_spelling_and_with_parts_of_values():
    example = {"film": "salt road", "year": 1991, "kind": "Comedy", "day": "2021-05-02", "n": 2200}
    assert extract(LIST, example=example).rows[2] == {
        "film": "Open Water",
        "year": "1992",
        "kind": "Western",
        "day": "3 May 2021",
        "n": "3,200",
    }
    table = extract(LIST, example={"film": "Salt Road", "year": "1991"})
    assert table.rows[0] == {"film": "Night Train", "year": "1990"}
    assert table.template.apply(LIST).rows == table.rows


def test_an_example_may_cover_some_of_the_fields_and_outranks_their_names():
    table = extract(LIST, fields="title,date,seats", example={"date": "1991"})
    assert table.rows[0] == {"title": "Night Train", "date": "1990", "seats": "1,200"}


def test_the_error_names_the_examples_field():
    with pytest.raises(HintError, match=r"example's seats='2,300' \(the nearest is '2,200'\)$"):
        extract(LIST, example={"film": "Salt Road", "seats": "2,300"})
    with pytest.raises(HintError, match="there is no field 'film'"):
        extract(LIST, fields="title", example={"film": "Salt Road"})


def test_an_example_date_is_the_date_and_not_the_sentence_around_it():
    posts = "".join(
        f'<article><h2><a href="/{n}">{film}</a></h2>'
        f"<p>Posted in {GENRES[n % 3]} by {MAKERS[n]} on {n + 1} May 2024</p></article>"
        for n, film in enumerate(FILMS)
    )
    example = {"a": "Salt Road", "b": "2024-05-02"}
    rows = extract(f"<main>{posts}</main>", url="https://films.example/", example=example).rows
    assert rows[2] == {"a": "Open Water", "b": "3 May 2024"}


def test_a_blank_is_not_filled_from_where_pages_have_other_values_than_the_list():
    def with_genre(n):
        return page(n, f"<dl><dt>Genre<dd>Section {n}</dl>")

    rows, _ = joined("title,genre", {"genre": lambda n: GENRES[n % 3] if n else None}, with_genre)
    assert [row["genre"] for row in rows[:2]] == [None, "Comedy"]


def test_a_blank_is_not_filled_with_another_field_that_has_moved_into_its_place():
    def studio(n):
        return f"Studio {MAKERS[n][-4:].title()}" if n else None

    def with_facts(n):
        facts = "".join(f"<p>{fact}</p>" for fact in (studio(n), GENRES[n % 3]) if fact)
        return page(n, f"<div class='facts'>{facts}</div>")

    columns = {"studio": studio, "genre": lambda n: GENRES[n % 3]}
    rows, _ = joined("title,studio,genre", columns, with_facts)
    assert [row["studio"] for row in rows] == list(map(studio, range(6)))
