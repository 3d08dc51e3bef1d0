"""Sliders, dates, prompts and hidden inputs, crawled in memory through the requests they make."""

import random
import re
from datetime import date, datetime, timedelta
from urllib.parse import parse_qsl, urlsplit

import pytest
from scrapy.http import HtmlResponse

from scrapy_deepweb.planning import Blank, Failure, Page, Planner, Query, Row, Total
from scrapy_deepweb.sources import HintError, Hints, choose_search_form

CAP = 25
TOWNS = ["Ely", "Hull", "York", "Bath", "Ripon", "Wells", "Leeds", "Truro"]
TOWN = '<select name="town"><option value="">Any<option>' + "<option>".join(TOWNS) + "</select>"
RNG = random.Random(1)
RECORDS = [
    {
        "town": TOWNS[n % len(TOWNS)],
        "stars": RNG.randint(0, 10),
        "at": datetime(2017, 1, 1) + timedelta(minutes=RNG.randrange(6 * 365 * 24 * 60)),
    }
    for n in range(160)
]


def form_with(inputs, **hints):
    html = f"<form>{inputs}<button>Search</button></form>"
    page = HtmlResponse("http://shop.test/", body=html, encoding="utf-8")
    return choose_search_form(page, Hints.read(**hints))


def sent(form, query=None):
    return dict(parse_qsl(urlsplit(form.fill(query or Query()).url).query, keep_blank_values=True))


def crawl(form, matches, date_shown_as=None, totals=False):
    """The number of records found, and whether that is claimed to be all. The site refuses a
    search for which `matches` raises."""

    def cells(record):
        return {"at": record["at"].strftime(date_shown_as)} if date_shown_as else {}

    def answer(asked):
        try:
            hits = [n for n, record in enumerate(RECORDS) if matches(asked, record)]
        except (ValueError, KeyError):
            return Failure("HTTP status 400")
        hits = [n for n in hits if asked.get("town", "") in ("", RECORDS[n]["town"])]
        rows = tuple(Row(str(n), cells(RECORDS[n])) for n in hits[:CAP])
        return Page(rows, total=Total(len(hits)) if totals else None) if hits else Blank("none")

    planner, found = Planner(form.fields), set()
    while asks := planner.take(8):
        assert len(planner.evidence.listings) < 500
        for ask in asks:
            found |= {row.id for row in planner.tell(ask, answer(sent(form, ask.query)))}
    return len(found), planner.coverage().verdict.is_success


WHOLE = (len(RECORDS), True)


@pytest.mark.parametrize("totals", [False, True])
@pytest.mark.parametrize("name", ["max_stars", "min_stars", "stars"])
@pytest.mark.parametrize("start", [0, 4, 10])
@pytest.mark.parametrize("is_maximum", [False, True])
def test_a_lone_slider_is_opened_whatever_it_is_called(name, start, is_maximum, totals):
    def matches(asked, record):
        bound = int(asked[name])
        return record["stars"] <= bound if is_maximum else record["stars"] >= bound

    form = form_with(f'{TOWN}<input type="range" name="{name}" max="10" value="{start}">')
    assert crawl(form, matches, totals=totals) == WHOLE


@pytest.mark.parametrize("totals", [False, True])
def test_a_slider_that_picks_one_value_is_doubted_until_its_values_are_given(totals):
    def matches(asked, record):
        return record["stars"] == int(asked["stars"])

    inputs = f'{TOWN}<input type="range" name="stars" max="10">'
    assert not crawl(form_with(inputs), matches, totals=totals)[1]
    assert crawl(form_with(inputs, options={"stars": range(11)}), matches, totals=totals) == WHOLE


def test_a_box_that_cannot_be_blank_is_not_sent_blank():
    form = form_with(
        """<input type="number" name="max_rent" max="900" required value="300">
        <input type="color" name="tint"> <input type="date" name="since" required>
        <input type="number" name="min_rooms" value="2">"""
    )
    assert sent(form) == {
        "max_rent": "900",
        "tint": "#000000",
        "since": "1900-01-01",
        "min_rooms": "",
    }


@pytest.mark.parametrize("column", [None, "%d.%m.%Y", "%B %Y"])
@pytest.mark.parametrize(
    ("attribute", "written"),
    [
        ('type="month"', "%Y-%m"),
        ('type="month" required', "%Y-%m"),
        ('type="week"', "%G-W%V"),
        ('type="time"', "%H:%M"),
        ('placeholder="YYYY/MM"', "%Y/%m"),
    ],
)
def test_a_pair_is_written_in_its_own_unit(attribute, written, column):
    shape = re.sub(r"\d", r"\\d", date(2020, 1, 1).strftime(written))

    def matches(asked, record):
        if not all(re.fullmatch(f"({shape})?", end) for end in asked.values()):
            raise ValueError
        return asked["from"] <= record["at"].strftime(written) <= (asked["to"] or "9")

    form = form_with(f'<input name="from" {attribute}><input name="to" {attribute}>')
    assert crawl(form, matches, column) == WHOLE


def rolling_over(text):
    """As year, day and month, of which a 13th is the next January."""
    year, day, month = map(int, text.split("-"))
    return date(year + (month - 1) // 12, (month - 1) % 12 + 1, day)


@pytest.mark.parametrize("column", [None, "%d/%m/%Y"])
@pytest.mark.parametrize("if_unread", ["refuse", "ignore", "find nothing"])
@pytest.mark.parametrize(
    "read",
    [
        lambda text: datetime.strptime(text, "%d/%m/%Y").date(),
        lambda text: datetime.strptime(text, "%Y-%d-%m").date(),
        lambda text: date(int(text[:4]), 1, 1),
        rolling_over,
    ],
)
def test_a_wrong_guess_at_a_dates_format_loses_nothing_silently(read, if_unread, column):
    def keeps(text, is_within):
        try:
            return not text or is_within(read(text))
        except ValueError:
            if if_unread == "refuse":
                raise
            return if_unread == "ignore"

    def matches(asked, record):
        day = record["at"].date()
        return keeps(asked["date_from"], day.__ge__) and keeps(asked["date_to"], day.__le__)

    form = form_with('<input name="date_from"><input name="date_to">')
    result = crawl(form, matches, column)
    assert result == WHOLE or not result[1]


@pytest.mark.parametrize("prompt", ["disabled selected", 'value="" disabled selected hidden'])
def test_nothing_is_sent_for_a_disabled_prompt(prompt):
    amounts = f"<option {prompt}>Choose<option>10<option>20</select>"
    form = form_with("".join(f'<select name="{name}">{amounts}' for name in ("a", "min", "max")))
    assert sent(form) == {}
    assert sent(form, Query().where("a", ("20",))) == {"a": "20"}


@pytest.mark.parametrize(
    ("name", "markup"),
    [
        ("half", '<input type="hidden" name="half" value="0">'),
        ("+half", ""),
        ("layout", '<select name="layout"><option>0<option>1</select>'),
    ],
)
def test_each_of_several_fixed_values_is_crawled(name, markup):
    form = form_with(TOWN + markup, fixed={name: [0, 1]})
    assert crawl(form, lambda asked, r: int(asked[name.lstrip("+")]) == r["stars"] % 2) == WHOLE


def test_an_end_of_a_range_is_fixed_at_one_value():
    with pytest.raises(HintError, match="give it one value"):
        form_with('<input name="min"><input name="max">', fixed={"min": [1, 2]})


@pytest.mark.parametrize("default", [None, "0"])
@pytest.mark.parametrize(
    "markup", ['<select name="part"></select>', '<input type="radio" name="part" value="0">' * 2]
)
def test_a_choice_that_opens_with_no_option_may_have_a_default(markup, default):
    def matches(asked, record):
        part = asked.get("part", default)
        return part is None or int(part) == record["stars"] % 3

    form = form_with(TOWN + markup, options={"part": [0, 1, 2]})
    assert crawl(form, matches) == WHOLE
