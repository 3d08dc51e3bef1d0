import random

import pytest

from scrapy_depta import extract
from scrapy_depta.fields.candidates import Candidate, Name
from scrapy_depta.fields.parts import MAX_PARTS, check_trim, overlap, parts_of, trimmed
from scrapy_depta.fields.values.shapes import is_same_value, shapes_of


def parts(*values, **more):
    return parts_of(Candidate("source", values, **more))


def part_with(value, *values, **more):
    return next(part for part in parts(*values, **more) if part.values[0] == value)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1998 · Drama", {"1998": "year", "Drama": "genre"}),
        ("Dune (Hardcover)", {"Dune": None, "Hardcover": "format"}),
        ("1917 (2019)", {"1917": None, "2019": None}),
        (
            "Posted in News by Jo on 3 May 2024",
            {"News": "Posted in", "Jo": "by", "3 May 2024": None},
        ),
        ("Am 3. Mai 2024 von Hans Meier in Politik", {"Hans Meier": "von", "Politik": "in"}),
        ("Written by Jo Ng, Editor", {"Jo Ng": "Written by"}),
        ("120 points by jo 3 hours ago | 45 comments", {"jo": "by", "45": "comments"}),
        ("Filed: 1/2/03 Decided: 4/5/06", {"1/2/03": "Filed", "4/5/06": "Decided"}),
        ("Author: Jo Ng Release date: 2020", {"Jo Ng": "Author", "2020": "Release date"}),
        ("3 May 2025, 19:30 @ Town Hall", {"19:30": None, "Town Hall": "venue"}),
        ("Senior Engineer at Acme (Leeds)", {"Senior Engineer": None, "Acme": "company"}),
        ("4.5 (1,203) · $$ · Thai", {"4.5": "rating", "1,203": "review count", "Thai": None}),
        ("205 lb (93 kg)", {"205 lb": "weight", "93 kg": "weight"}),
        ("6 ft 5 in (1.96 m)", {"6 ft 5 in": None, "1.96 m": None}),
        ("Serves 4-6", {"4-6": "Serves"}),
        ("2-3 beds, 60 to 80 m²", {"2-3": "beds", "60 to 80 m²": "area"}),
        ("SKU 123", {"123": "SKU"}),
        ("Item #A-123", {"A-123": "Item #"}),
        ("3 beds 2 baths 1,176 sqft", {"3": "beds", "2": "baths", "1,176 sqft": "sqft"}),
        ("Beds 3 Baths 2", {"3": "Beds", "2": "Baths"}),
        ("Serves 4", {"4": "Serves"}),
        ("Prep 10 mins Cook 1 hr 5 mins", {"10 mins": "Prep", "1 hr 5 mins": "Cook"}),
        ("4.5 out of 5 (120)", {"4.5": "rating", "120": "review count"}),
        ("Was $20 Now $15", {"$20": "Was", "$15": "Now", "$": "currency"}),
        ("$50,000 - $70,000 a year", {"$50,000": "min price", "$70,000": "max price"}),
        (
            "Call (555) 123-4567 or jo@shop.example",
            {"(555) 123-4567": None, "jo@shop.example": None},
        ),
        ("12 Main St, Warwick, RI 02886", {"Warwick": "city", "RI": "state", "02886": "postcode"}),
    ],
)
def test_one_value_is_split_as_a_person_would(text, expected):
    found = {part.values[0]: [name.text for name in part.names] for part in parts(text)}
    for value, name in expected.items():
        assert value in found and (name is None or name in found[value])


@pytest.mark.parametrize(
    "text", ["Oak desk", "Ludwig von Beethoven", "3 May 2024", "1,204", "https://a.example/x|y"]
)
def test_most_values_have_no_parts(text):
    assert parts(text) == []


def test_wording_that_a_column_shares_is_found_in_any_language():
    (part,) = parts("Lisännyt käyttäjä Jo", "Lisännyt käyttäjä Matti K", "Lisännyt käyttäjä pekka")
    assert part.values == ["Jo", "Matti K", "pekka"] and part.cues == {"tidied": 1}


@pytest.mark.parametrize("text", ["Apollo 13", "Dune: Part Two", "Stand by Me", "3 bedrooms"])
def test_a_title_is_not_taken_for_wording(text):
    assert not any("tidied" in part.cues for part in parts(text))


def test_a_part_has_its_sources_names_further_off():
    part = part_with("3", "3 beds 2 baths", names=[Name("facts", "class")], cues={"hidden": 1})
    assert Name("beds", "label") in part.names and Name("facts", "class", 1) in part.names
    assert part.cues == {"hidden": 1}


@pytest.mark.parametrize(
    ("first", "value", "later", "expected"),
    [
        ("1998 · Drama", "Drama", "Horror", "Horror"),
        ("1998 · Drama", "Drama", "1977", None),
        ("1998 · Drama", "1998", "Horror", None),
        ("Acme | Leeds | Full time", "Leeds", "Acme | Full time", None),
        ("3 beds 2 baths", "2", "1 bath", "1"),
        ("3 beds 2 baths", "3", "1 bath", None),
        ("3 replies 9 views", "3", "1 reply 2 views", "1"),
        ("Posted in News by Jo on 3 May 2024", "News", "Posted by Al on 4 May 2024", None),
        ("Posted in News by Jo on 3 May 2024", "Jo", "Posted by Al on Monday, 6 May 2024", "Al"),
        ("Posted in News by Jo on 3 May 2024", "News", "Posted in Notes on Art", "Notes on Art"),
        ("Filed: 1/2/03 Decided: 4/5/06", "1/2/03", "Decided: 4/5/06", None),
        ("Dune (Hardcover)", "Dune", "Emma", "Emma"),
        ("Director: Jo | Star: Al", "Jo", "Directors: Bo, Li | Stars: Al", "Bo, Li"),
        ("1998 | 2h 16m", "2h 16m", "2011 | 45m", "45m"),
        ("Leeds · £30 - £40", "£30 - £40", "York · £50-70k", "£50-70k"),
        ("Was $20 Now $15", "$15", "$9", "$9"),
        ("Was $20 Now $15", "$20", "$9", None),
        ("$20 $15", "$15", "$15 Save $5", "$15"),
        ("$20 $15", "$20", "$15 + $20 shipping", None),
    ],
)
def test_a_missing_piece_does_not_shift_the_others(first, value, later, expected):
    assert trimmed(later, part_with(value, first).trim) == expected


TITLES = ["Oak Ridge", "Blue Harbour", "Night Train", "Paper Moon", "Iron Gate"]


@pytest.mark.parametrize(
    ("ending", "line", "expected"),
    [
        ("", "199# · Drama", {"year": "1990", "genre": "Drama"}),
        (" (Hardcover)", "$1#.00", {"title": "Oak Ridge", "format": "Hardcover"}),
        ("", "$2#.00 $1#.00", {"price": "$10.00"}),
        (" (1979)", "$1#.00", {"title": "Oak Ridge", "year": "1979"}),
        ("", "1# bds | 2 ba | 1,17# sqft - House", {"bedrooms": "10", "floor_area": "1,170 sqft"}),
        ("", "Posted in News by Jo on 1# May 2024", {"author": "Jo", "date": "10 May 2024"}),
    ],
)
def test_one_text_of_a_list_gives_several_fields(ending, line, expected):
    cards = "".join(
        f"<li><h3><a href=/p/{n}>{title}{ending * (n != 3)}</a></h3>"
        f"<div>{line.replace('#', str(n))}</div></li>"
        for n, title in enumerate(TITLES)
    )
    assert extract(f"<ul>{cards}</ul>", fields=list(expected)).rows[0] == expected


@pytest.mark.parametrize(
    ("text", "country"),
    [
        ("Airport in Lyon, France", "France"),
        ("A brewery from the United Kingdom", "United Kingdom"),
        ("Made in Papua New Guinea since 1990", "Papua New Guinea"),
        ("Ein Käse aus Österreich", "Österreich"),
        ("Michael Jordan", None),
        ("A report from China Daily", None),
        ("Born in Indiana", None),
        ("Grown in Kenya, roasted in Italy", None),
    ],
)
def test_a_country_is_the_one_in_which_a_text_places_something(text, country):
    assert trimmed(text, "country") == country


def test_a_country_field_has_only_the_name():
    countries = ["France", "New Zealand", "Peru", "Japan", "Kenya"]
    kinds = ["Small airport", "Old seaplane base", "Heliport", "Disused airfield", "Air base"]
    cards = "".join(
        f"<li><h3><a href=/p/{n}>{title}</a></h3><p>{kind} in {country}</p></li>"
        for n, (title, kind, country) in enumerate(zip(TITLES, kinds, countries, strict=True))
    )
    rows = extract(f"<ul>{cards}</ul>", fields="title,country").rows
    assert [row["country"] for row in rows] == countries


def test_a_country_that_few_of_a_columns_texts_name_is_no_part():
    texts = ["Lost in France", "A year in Peru", *TITLES]
    assert "country" in [part.trim for part in parts(*texts[:2])]
    assert "country" not in [part.trim for part in parts(*texts)]


def test_the_members_of_a_list_are_searched():
    assert part_with("2", ["3 beds", "2 baths"], ["1 bath"]).values == ["2", "1"]


def test_a_key_that_says_sold_out_is_turned_round():
    (part,) = parts(True, False, names=[Name("stock.isSoldOut", "key")])
    assert part.values == ["OutOfStock", "InStock"]
    assert parts(True, False, names=[Name("inStock", "key")]) == []


def test_parts_overlap_by_their_places_and_not_by_their_values():
    whole = Candidate("source", ["2 beds 2 baths for $900"])
    assert not overlap(whole, 'number before "beds"', 'number before "baths"')
    assert overlap(whole, 'number before "beds"', "number 1")
    assert overlap(whole, "", "price 1") and not overlap(whole, "currency", "price 1")


@pytest.mark.parametrize(
    ("trim", "expected"),
    [
        ('piece 2 of "·"', "by Jo on Mars"),
        ('last piece of "·"', "$5 (used)"),
        ('after "by", before " on "', "Jo"),
        ('piece 4 of "·"', None),
        ("last price", "$5"),
        ("in brackets", "used"),
    ],
)
def test_a_user_can_write_a_trim(trim, expected):
    check_trim(trim)
    assert trimmed("Oak · by Jo on Mars · $5 (used)", trim) == expected


@pytest.mark.parametrize(
    "trim", ["after by", 'after "by', 'after ""', "price 0", r"\d+", r'after "\d"', ",", "date 1,,"]
)
def test_a_bad_trim_is_refused(trim):
    with pytest.raises(ValueError, match=r"names no part|quotation"):
        check_trim(trim)


BITS = (
    'by~in~on~von~Posted~Jo~Ng:~SKU~#~·~|~-~–~/~,~;~(~)~[~]~"~\\~$~€~USD~%~k~m²~½~٣~²~İ~ß~1~12~'
    "1998~4.5~1,204~.5~00~3:45~10:00+99:99~pm~May~ago~beds~ft~h~min~PT1H~年~a@b.cc~out of 5~1/2/03~"
    f"2024-05-03~CA 90210~in stock~{'9' * 40}~\n~\xa0~\u200f"
).split("~")


def random_text(rng):
    return "".join(rng.choice(BITS) + rng.choice(["", " ", " "]) for _ in range(rng.randint(0, 9)))


def test_every_part_can_be_read_again_by_its_trim():
    rng, seen = random.Random(1), 0
    for _ in range(1500):
        opening = random_text(rng)
        values = [opening + random_text(rng) for _ in range(rng.choice([1, 4]))]
        values += rng.sample([None, 3, 2.5, True, [], [random_text(rng), 1]], rng.randint(0, 1))
        found = parts(*values)
        assert len(found) <= MAX_PARTS and all(0 < n <= 1 for n in shapes_of(values).values())
        assert not values[0].strip() or is_same_value(values[0], values[0])
        is_same_value(values[0], values[-1])
        for part in found:
            seen += 1
            check_trim(part.trim)
            assert [trimmed(value, part.trim) for value in values] == part.values
            assert (later := trimmed(text := random_text(rng), part.trim)) is None or later in text
    assert seen > 500
