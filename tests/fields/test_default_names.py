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
        ("<p>{n}</p>", "number", "2"),
    ],
)
def test_a_column_is_named_by_what_it_shows(markup, name, value):
    assert first_row(markup)[name] == value


def test_a_guess_takes_no_name_that_the_markup_gives_another_column():
    row = first_row('<p>by {who}</p><div class="author">Editor {n}x</div>')
    assert row["author"] == "Editor 2x"


def test_rows_whose_id_is_a_digest_keep_their_names():
    assert first_row("<p>by {who}</p>", heading="{thing}")["text"] == "by Ann Lee"


def test_names_from_data_lose_their_padding():
    records = [
        {"id": 70 + n, "titleText": {"text": thing}, "labelsList": [who, "new"]}
        for n, (thing, who) in enumerate(zip(THINGS, PEOPLE, strict=True))
    ]
    row = extract(json.dumps({"results": records}), url="https://shop.example/api").rows[0]
    assert list(row) == ["id", "title", "labels"]
