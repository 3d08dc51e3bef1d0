"""Fields that nothing in a list names, or that it names in other words than the user's."""

import pytest

from scrapy_depta import extract
from tests.fields.list_pages import HEAD, PROSE, TITLE, VALUES, page, table

URL = "https://a.example/"
ICONS = [
    "<div class='flex-item-leading'><div class='flex-text-inline mt-2'>"
    "<svg class='text green svg sign-issue-{state}'><path d='M1'/></svg></div></div>",
    "<i class='icon icon-{state}'></i>",
    "<svg><use href='#ticket-{state}'/></svg>",
    "<i class='fa fa-circle' title='{state}'></i>",
    "<span aria-label='{state} issue'><svg><path d='M1'/></svg></span>",
    "<svg aria-label='{state}'><path d='M1'/></svg>",
    "<svg><title>{state}</title><path d='M1'/></svg>",
    "<img src='/i/dot.png' alt='{state}'>",
]


@pytest.mark.parametrize("field", ["state", "status"])
@pytest.mark.parametrize("rows", [range(6), (0, 2, 3, 5)], ids=["mixed", "alike"])
@pytest.mark.parametrize("icon", ICONS)
def test_a_state_that_is_only_drawn(icon, rows, field):
    html = page(f"<div>{icon}<div>{HEAD}<p>{{prose}}</p></div></div>", rows=rows)
    found = extract(html, url=URL, fields=["title", field]).rows
    assert [row[field] for row in found] == [VALUES["state"][row] for row in rows]


@pytest.mark.parametrize("icon", ["fa fa-folder-open", "mdi mdi-open-in-new", "dot active"])
def test_an_ornament_is_no_state(icon):
    html = page(f"<div><i class='{icon}'></i>{HEAD}<p>{{prose}}</p></div>")
    assert extract(html, fields="title,state").rows[1] == {"title": TITLE, "state": None}


def cells(*values):
    return f"<tr><td>{HEAD}</td>" + "".join(f"<td>{value}</td>" for value in values) + "</tr>"


BARE = "<table>{}</table>"
PLACED = {
    "a name beside a date": (
        page("<div>" + HEAD + "<p>{prose}</p><p><b>{person}</b> <i>{date}</i></p></div>"),
        {"author": "Ben Okafor", "date": "17 June 2024", "seller": None},
    ),
    "the only other name": (
        page("<div>" + HEAD + "<p>{date}</p><p>{hall}</p></div>"),
        {"venue": "The Roundhouse", "judge": None, "warranty": None},
    ),
    "one of two names": (
        page("<div>" + HEAD + "<p>{hall}</p><p>{city}</p></div>"),
        {"venue": None},
    ),
    "a name that a class gives to something else": (
        page("<div>" + HEAD + "<p class='brand'>{person}</p></div>"),
        {"venue": None, "director": None},
    ),
    "names that come again are no people": (
        page("<div>" + HEAD + "<p>{firm}</p><p>${price}</p></div>"),
        {"author": None, "instructor": None},
    ),
    "a name, where another column is named so": (
        page("<div>" + HEAD + "<p class='venue'>{street}</p><p class='place'>{city}</p></div>"),
        {"venue": "48 Oak Avenue"},
    ),
    "two counts": (
        page(cells("{many}", "{few}"), BARE),
        {"replies": "3", "views": "8311", "rating": None},
    ),
    "two counts, of which one is asked for": (
        page(cells("{many}", "{few}"), BARE),
        {"replies": None, "likes": None},
    ),
    "the only date": (
        page("<div>" + HEAD + "<p>{prose}</p><p>{date}</p></div>"),
        {"review_date": "17 June 2024", "shipping_date": None, "deadline": None},
    ),
    "the only weight": (
        page("<div>" + HEAD + "<p>{count} kg</p><p>${price}</p></div>"),
        {"weight": "340 kg", "shipping_price": None},
    ),
    "states as words": (
        page(cells("{state}", "{date}"), BARE),
        {"status": "closed"},
    ),
    "headers that are initials": (
        page(cells("{count}", "{few}"), table("Team", "W", "L")),
        {"wins": "340", "losses": "3", "likes": None},
    ),
    "a plural that heads a number": (
        page(cells("{count}", "{many}"), table("Forum", "Themen", "Beiträge")),
        {"topics": "340", "posts": "8311"},
    ),
    "the user's own words": (
        page("<div>" + HEAD + "<p>{prose}</p><p>MSRP: ${more}</p><p>Our price: ${price}</p></div>"),
        {"preview": PROSE, "detail_page": f"{URL}p/2", "current_price": "$24.50"},
    ),
}


@pytest.mark.parametrize("case", PLACED)
def test_a_column_is_known_by_what_it_holds_and_where_it_stands(case):
    html, expected = PLACED[case]
    row = extract(html, url=URL, fields=["title", *expected]).rows[1]
    assert row == {"title": TITLE, **expected}


def listing(extras):
    records = (
        page(f"<div>{HEAD}{extra}</div>", "{}", [n])[12:-14] for n, extra in enumerate(extras)
    )
    return f"<main>{''.join(records)}</main>"


def test_a_word_that_some_records_share_is_a_badge():
    badges = ["Best seller", None, "New", None, "Best seller", "New"]
    html = listing("<p>${price}</p>" + (f"<span>{one}</span>" if one else "") for one in badges)
    assert [row["badge"] for row in extract(html, fields="title,badge").rows] == badges


def test_a_regular_price_is_paid_where_no_other_stands_beside_it():
    usual = "<p><span class='regular-price'>${more}</span></p>"
    reduced = usual + "<div><b class='special-price'>${price}</b></div>"
    rows = extract(listing([reduced, usual] * 3), fields="price,old_price").rows
    assert rows[:2] == [
        {"price": "$19.99", "old_price": "$29.99"},
        {"price": "$34.50", "old_price": None},
    ]
