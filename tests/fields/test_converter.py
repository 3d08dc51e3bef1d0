import random
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from enum import Enum
from typing import Literal

import pytest
from pydantic import HttpUrl

from fields.test_value_parts import random_text
from scrapy_depta import extract
from scrapy_depta.fields.schema import Schema, Wanted
from scrapy_depta.tables.converting import Converter


class Condition(Enum):
    NEW = "new"
    USED = "second hand"


def converter_for(name, declared=None, **options):
    return Converter(Schema((Wanted(name, type=declared),)), **options)


def converted(name, declared, values, language="", **options):
    rows = converter_for(name, declared, **options).rows([{name: v} for v in values], language)
    return [row[name] for row in rows]


@pytest.mark.parametrize(
    ("name", "declared", "value", "expected"),
    [
        ("price", Decimal, "$1,299.00", Decimal("1299.00")),
        ("price", Decimal | None, "1 299,50 €", Decimal("1299.50")),
        ("price", Decimal, 19.99, Decimal("19.99")),
        ("price", float, "$1,299", 1299.0),
        ("price", float, "from £.99", 0.99),
        ("price", float, "Free", 0.0),
        ("price", int, "$1.2m", 1_200_000),
        ("views", int, "1.2k", 1200),
        ("views", int, "1,204", 1204),
        ("comments", int, "12 comments", 12),
        ("change", float, "−3.5%", -3.5),
        ("rating", float, "4.5 out of 5 (120)", 4.5),
        ("rating", float, "4.667", 4.667),
        ("rating", int, "★★★★☆", 4),
        ("year", int, "3 May 2024", 2024),
        ("total_time", int, "PT1H30M", 90),
        ("length_seconds", int, "3:45", 225),
        ("weight", float, "205 lb (93 kg)", 205.0),
        ("price", int | str, "Ask us", "Ask us"),
        ("in_stock", bool, "In stock", True),
        ("in_stock", bool, "Derzeit nicht verfügbar", False),
        ("sold_out", bool, "Sold out", True),
        ("is_featured", bool, "Featured", True),
        ("furnished", bool, "No", False),
        ("date", date, "Posted on 3 May 2024", date(2024, 5, 3)),
        ("date", date, "13/05/24", date(2024, 5, 13)),
        ("date", date, 1714730400000, date(2024, 5, 3)),
        ("date", datetime, "May 3, 2024 7:30 pm", datetime(2024, 5, 3, 19, 30)),
        (
            "date",
            datetime,
            "2024-05-03T10:00:00.000Z",
            datetime(2024, 5, 3, 10, tzinfo=timezone.utc),
        ),
        ("start", time, "9 - 11am", time(9)),
        ("runtime", timedelta, "2h 16min", timedelta(minutes=136)),
        ("sku", str, 123, "123"),
        ("tags", str, ["a", "b"], "a, b"),
        ("image", str, ["https://a.example/1", "https://a.example/2"], "https://a.example/1"),
        ("tags", list[str], "Crime, Drama", ["Crime", "Drama"]),
        ("tags", list[str], "Drama", ["Drama"]),
        ("sizes", list[int], "38, 40", [38, 40]),
        ("dates", list[date], "May 3, 2024", [date(2024, 5, 3)]),
        ("condition", Condition, "Second-hand", Condition.USED),
        ("condition", Condition, "https://schema.org/NewCondition", Condition.NEW),
        ("availability", Literal["in_stock", "out_of_stock"], "Auf Lager", "in_stock"),
        ("link", HttpUrl, "https://a.example/1", "https://a.example/1"),
    ],
)
def test_a_declared_type_converts(name, declared, value, expected):
    (found,) = converted(name, declared, [value])
    assert (found, type(found)) == (expected, type(expected))


@pytest.mark.parametrize(
    ("name", "declared", "value"),
    [
        *(("size", float, text) for text in ["1.234", "4-6", "1½", "1/2", "1e5", "AB-12", "n/a"]),
        ("price", Decimal, "$5 - $9"),
        ("price", Decimal, ["$5", "$9"]),
        ("price", Decimal, True),
        ("views", int, "4.5"),
        ("views", int, "5m"),
        ("views", int, "May 2024"),
        ("height", float, "6 ft 5 in"),
        *(("date", date, text) for text in ["01/02/2024", "3 May", "2 days ago", "31/02/2024"]),
        ("end_date", date, "3-5 May 2024"),
        ("runtime", timedelta, "90"),
        ("runtime", timedelta, "3 months"),
        ("in_stock", bool, "Ask us"),
        ("condition", Condition, "Broken"),
        ("size", Literal["1.5", "2"], "15"),
        ("link", HttpUrl, "see above"),
    ],
)
def test_what_is_in_doubt_is_none_and_is_counted(name, declared, value):
    converter = converter_for(name, declared)
    assert converter.rows([{name: value}, {name: None}, {name: value}]) == [{name: None}] * 3
    assert converter.failures == {name: (2, value)}


def test_the_column_the_language_and_earlier_pages_settle_a_spelling():
    assert converted("size", float, ["1.234", "2,5"]) == [1234, 2.5]
    assert converted("size", float, ["1.234"], "de") == [1234]
    assert converted("date", date, ["01/02/2024"], "en-us") == [date(2024, 1, 2)]
    converter = converter_for("date", date)
    converter.rows([{"date": "13/01/2024"}], "en-us")
    assert converter.rows([{"date": "01/02/2024"}], "en-us") == [{"date": date(2024, 2, 1)}]


def test_a_price_for_machines_does_not_settle_one_for_readers():
    assert converted("price", float, ["19.99", "1.299 €"], "de") == [19.99, 1299]


def test_numbers_in_another_unit_are_not_mixed_in():
    assert converted("weight", float, ["500 g", "1 kg", "250g"]) == [500, None, 250]


@pytest.mark.parametrize(
    ("name", "value", "expected"),
    [
        ("price", "$1,299.00", "$1,299.00"),
        ("tags", ["a", "b"], ["a", "b"]),
        ("availability", "http://schema.org/PreOrder", "PreOrder"),
        ("availability", False, "OutOfStock"),
        ("availability", "Only 3 left in stock - order soon.", "InStock"),
        ("availability", "In stock: 0", "OutOfStock"),
        ("availability", "Нет в наличии", "OutOfStock"),
        ("availability", "Available in 3 weeks", "Available in 3 weeks"),
        ("availability", "Back in stock soon", "Back in stock soon"),
        ("stock", "3 in stock", "3 in stock"),
        ("currency", "$5", "$"),
        ("currency", "$5 CAD", "CAD"),
    ],
)
def test_with_no_type_only_availability_and_currency_change(name, value, expected):
    assert converted(name, None, [value]) == [expected]


def test_typing_all_adds_no_column_and_spares_titles_and_codes():
    row = {"title": "1984", "price": "$5.50", "zipCode": "10115", "_url": "https://a.example/"}
    schema = Schema(tuple(map(Wanted, ["title", "price", "zipCode"])))
    assert Converter(schema, types_all=True).rows([row]) == [row | {"price": 5.5}]


def test_extract_converts_in_the_pages_language():
    @dataclass
    class Flat:
        title: str
        size: float

    rows = "".join(f"<tr><td>Haus {n}</td><td>{n}.200</td></tr>" for n in range(1, 6))
    page = f"<html lang=de><table><tr><th>Title</th><th>Size</th></tr>{rows}</table>"
    assert extract(page, fields=Flat).rows[0] == {"title": "Haus 1", "size": 1200}


@pytest.mark.parametrize("declared", [int, float, Decimal, bool, date, datetime, time, timedelta])
def test_any_text_gives_the_type_or_none(declared):
    rng = random.Random(2)
    for name in ("price", "rating", "total_time", "days"):
        values = converted(name, declared, [random_text(rng) for _ in range(200)])
        assert {type(value) for value in values} <= {declared, type(None)}
