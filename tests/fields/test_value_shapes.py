from datetime import date

import pytest

from scrapy_depta.fields.values.shapes import is_same_value, shapes_of

SHAPED = {
    "price": ["$5", "1.290,00 €", "from £9.99", "EUR 12", "12€50", "R$ 1.200", "980円", "45 BRL"],
    "currency": ["€", "USD"],
    "count": ["12", 7, "1,204", "1.2k", "12 comments", "(35)"],
    "decimal": ["0.25", 12.99, "3,5"],
    "rating": ["4.5", "4.5/5", "8 out of 10", "★★★★☆", "4 stars"],
    "percent": ["-20%", "15 %"],
    "year": ["1998", 2024, "(1979)"],
    "date": [
        "3 May 2024",
        "2024-05-03T10:00Z",
        "3 maja 2024",
        "May 3",
        "2 days ago",
        "2024年5月3日",
    ],
    "time": ["19:30", "7 pm", "9 - 11am", "20 Uhr"],
    "duration": ["PT1H30M", "1 hr 20 mins", "45 Minuten", "3:45", "2 years"],
    "length": ["6 ft 5 in", "1.96 m", "12,000 miles"],
    "weight": ["205 lbs.", "1,5 kg"],
    "area": ["1,176 sq. ft.", "85 m²", "85m2"],
    "measure": ["128 GB", "5 kg"],
    "phone": ["(555) 123-4567", "+49 30 123456", "020 7946 0958"],
    "email": ["jo@shop.example"],
    "url": ["https://shop.example/a", "www.shop.example"],
    "code": ["AB-1234X", "48213", "v1.2.3"],
    "isbn": ["978-0-306-40615-7", "0306406152"],
    "gtin": ["4006381333931"],
    "postcode": ["SW1A 1AA", "02886-1234"],
    "address": ["12 Main St, Warwick, RI 02886", "Hauptstraße 5, 10115 Berlin"],
    "place": ["San Francisco, CA", "Lyon, France", "Remote"],
    "person": ["Jo Ng", "Ludwig van Beethoven", ["Al Wu", "Bo Li"]],
    "availability": ["https://schema.org/InStock", "Nicht auf Lager", "Only 3 left in stock"],
    "genre": ["Drama", "Action, Sci-Fi"],
    "format": ["Hardcover", "Taschenbuch"],
    "job_type": ["Full-time"],
    "version": ["v1.2", "2.10.1-rc1"],
    "license": ["MIT", "Apache-2.0"],
    "price_range": ["$$", "€€ - €€€"],
    "boolean": [True, "Yes", "nein"],
    "prose": ["It goes on. " * 20],
}
UNSHAPED = {
    "price": ["12", "5 km"],
    "count": ["4.5", "$5", "3 May 2024", "The 39 Steps to a better life"],
    "rating": ["120", "3/5/2024", "$4.50"],
    "date": ["1.2.3", "4 out of 5", "May", "31/31/2024"],
    "duration": ["1.5 m", "3D", "1990s"],
    "length": ["3 in stock"],
    "genre": ["Crime and Punishment"],
    "phone": ["2024-05-03", "01.02.2024", "$1 234 567"],
    "isbn": ["978-0-306-40615-8", "0306406153"],
    "gtin": ["4006381333932"],
    "person": ["How to boil an egg", "Warwick, RI"],
    "availability": ["Available in three colours", "Stock photos"],
}


def pairs(table):
    return [(shape, value) for shape, values in table.items() for value in values]


@pytest.mark.parametrize(("shape", "value"), pairs(SHAPED))
def test_a_value_has_its_shape(shape, value):
    assert shapes_of([value]).get(shape) == 1


@pytest.mark.parametrize(("shape", "value"), pairs(UNSHAPED))
def test_a_value_has_no_other_shape(shape, value):
    assert shape not in shapes_of([value])


def test_blanks_do_not_count_in_a_share():
    assert shapes_of(["$5", None, "", "Free"])["price"] == 0.5
    assert shapes_of([None]) == {}


@pytest.mark.parametrize("text", ["Jo Ng · 3 May 2024", "3 May 2024 by Jo", "5 views, 3 May 2024"])
def test_a_date_among_other_things_is_only_partly_one(text):
    assert shapes_of([text])["date"] < shapes_of(["Posted on 3 May 2024"])["date"]


def test_a_small_number_is_only_perhaps_a_rating():
    assert 0 < shapes_of(["4"])["rating"] < 1


@pytest.mark.parametrize(
    ("typed", "found"),
    [
        ("3 May 2024", "2024-05-03T10:00Z"),
        ("2024-05-03", "05/03/2024"),
        (date(2024, 5, 3), "Friday, May 3rd, 2024"),
        ("2024-05-03", "3. Mai 2024"),
        ("2024-05-03", 1714730400),
        ("2024-05-03", "Last updated on 3 May 2024"),
        (1290, "£1,290.00"),
        ("£1,290.00", "1.290,00 €"),
        ("90", 90.0),
        (1200, "1.2k"),
        (12, "12 comments"),
        (4.5, "4.5 out of 5"),
        ("1 h 30 min", "PT90M"),
        ("7:30 pm", "19:30"),
        ("/p/17", "https://shop.example/p/17?ref=list"),
        ("desk.jpg", "https://shop.example/img/desk.jpg"),
        ("oak  DESK", "Oak desk."),
        ("In stock", "https://schema.org/InStock"),
        ("Drama", ["Crime", "Drama"]),
        (["Crime", "Drama"], "Crime, Drama"),
        ("555-123-4567", "+1 (555) 123-4567"),
    ],
)
def test_spellings_of_one_value(typed, found):
    assert is_same_value(typed, found)


@pytest.mark.parametrize(
    ("typed", "found"),
    [
        ("1.5", "15"),
        ("1.5 kg", "15 kg"),
        (3, "-3"),
        ("5 kg", "5 m"),
        ("3 beds", "3 baths"),
        (13, "Apollo 13"),
        ("1970 Ford Torino", "1970"),
        ("12 Main Street", "12 Maple Road"),
        ("3 May 2024", "2024-03-05"),
        ("2024-05-03", "Minutes of the board meeting of 3 May 2024"),
        ("Minutes of the board meeting of 3 May 2024", "3 May 2024"),
        ("3 May 2024 10:00", "3 May 2024 11:00"),
        ("desk", "https://shop.example/desk"),
        ("/p/7", "https://shop.example/top/7"),
        ("-", "…"),
        ("x", None),
    ],
)
def test_other_values(typed, found):
    assert not is_same_value(typed, found)
