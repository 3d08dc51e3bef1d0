"""What columns are called when no fields are named."""

import json

import pytest

from scrapy_depta import extract

THINGS = ["Oak desk", "Pine shelf", "Ash stool", "Elm bench"]
PEOPLE = ["Ann Lee", "Bob Ray", "Cy Dunn", "Di Moss"]


def first_row(markup, heading='<a href="/p/{n}">{thing}</a>'):
    card = f"<li><h3>{heading}</h3>{markup}</li>"
    cards = (card.format(n=n + 2, thing=t, who=PEOPLE[n]) for n, t in enumerate(THINGS))
    return extract(f"<ul>{''.join(cards)}</ul>", url="https://shop.example/").rows[0]


@pytest.mark.parametrize(
    ("markup", "name", "value"),
    [
        ("<p>{n} Zimmer</p>", "rooms", "2 Zimmer"),
        ("<p>Save {n}5%</p>", "discount", "Save 25%"),
        ('<p class="offer">Save {n}5%</p>', "offer", "Save 25%"),
        ("<p>by {who}</p>", "author", "by Ann Lee"),
        ("<p>(212) 555-010{n}</p>", "phone", "(212) 555-0102"),
        ('<p class="x1 fx3-hersteller">{who}</p>', "manufacturer", "Ann Lee"),
        ('<p><a href="/author/{n}">{who}</a></p>', "author", "Ann Lee"),
        ('<p class="cui-tooltip">{who}</p>', "text", "Ann Lee"),
        ('<p class="textoverflow">{who}</p>', "text", "Ann Lee"),
        ("<p>{n}</p>", "number", "2"),
        ("<p>Studio {n}</p>", "text", "Studio 2"),
        ("<p>{n}4%</p>", "percent", "24%"),
        ("<p>Socket: AM{n}</p>", "socket", "AM2"),
        ("<p>{n} colours</p>", "colours", "2 colours"),
        ('<p class="fx-dispo">{n} in stock</p>', "availability", "2 in stock"),
        ('<p><a href="/category/{n}">Room {thing}</a></p>', "category", "Room Oak desk"),
    ],
)
def test_a_column_is_named_by_what_it_shows(markup, name, value):
    assert first_row(markup)[name] == value


def test_a_guess_takes_no_name_that_the_markup_gives_another_column():
    row = first_row('<p>by {who}</p><div class="author">Editor {n}x</div>')
    assert row["author"] == "Editor 2x"


def test_a_class_does_not_name_values_that_belie_it():
    assert "date" not in first_row('<p class="x1-datum">{who}</p>')


def test_a_further_link_is_named_after_what_it_holds():
    row = first_row('<a href="/zoom/{n}"><img src="/{n}.jpg"></a>')
    assert row["image_link"] == "https://shop.example/zoom/2"


def test_a_word_that_marks_some_records_names_its_column():
    cards = "".join(
        f'<li><h3><a href="/t/{n}">{thing}</a></h3>{"<i>Top rated</i>" * (n % 2)}<p>${n}9</p></li>'
        for n, thing in enumerate(THINGS + PEOPLE)
    )
    rows = extract(f"<ul>{cards}</ul>", url="https://shop.example/").rows
    assert [row["top_rated"] for row in rows[:2]] == [None, "Top rated"]


def test_rows_whose_id_is_a_digest_keep_their_names():
    assert first_row("<p>by {who}</p>", heading="{thing}")["text"] == "by Ann Lee"


def test_names_from_data_lose_their_padding():
    records = [
        {"id": 70 + n, "titleText": {"text": thing}, "labelsList": [who, "new"]}
        for n, (thing, who) in enumerate(zip(THINGS, PEOPLE, strict=True))
    ]
    row = extract(json.dumps({"results": records}), url="https://shop.example/api").rows[0]
    assert list(row) == ["id", "title", "labels"]
