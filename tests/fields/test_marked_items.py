"""The fields of pages that describe their subject for machines, and show next to nothing."""

import pytest

from scrapy_depta import extract_item
from tests.fields import marked_pages
from tests.fields.marked_pages import ld, page, typed

ITEMS = {
    "POST": {
        "title": "Pruning pears",
        "authors": ["Ann Reed", "Bo Lund"],
        "date_published": "2024-02-03T09:00:00+00:00",
        "category": "Garden",
        "tags": ["pears", "winter"],
        "image": "https://site.example/pear.jpg",
        "reading_time": "4 minutes",
        "phone": None,
        "description": None,
    },
    "EVENT": {
        "event_name": "Harbour Jazz Night",
        "start_date": "2025-06-14T19:30:00+01:00",
        "start_time": "19:30",
        "venue": "Pier Hall",
        "address": "4 Quay Street, Whitby, YO21 1AB, GB",
        "city": "Whitby",
        "organizer": "Coast Arts",
        "performers": ["The Gulls", "Ida Moss"],
        "price": "12.5",
        "phone": None,
    },
    "JOB": {
        "job_title": "Night baker",
        "company": "Crust & Co",
        "location": "Leeds, GB",
        "salary": "GBP 24000–28000 per year",
        "salary_max": "28000",
        "closing_date": "2025-02-28",
        "job_id": "JB-2210",
        "description": "You will shape and bake our loaves before dawn.",
    },
    "HOUSE": {
        "price": "325000",
        "bedrooms": "3",
        "bathrooms": "2",
        "floor_area": "96 m²",
        "address": "9 Mill Lane, Ely",
        "year_built": "1911",
        "amenities": ["Garden", "Garage"],
    },
    "FILM": {
        "year": "2019",
        "genres": ["Drama", "Mystery"],
        "director": "Mia Holt",
        "cast": ["Tom Ash", "Eva Lind"],
        "runtime": "PT1H52M",
        "rating": "7.4",
        "content_rating": "PG-13",
        "author": None,
    },
    "RESTAURANT": {
        "cuisine": "Greek",
        "price_range": "££",
        "phone": "01632 960123",
        "opening_hours": "Friday 12:00–22:00",
        "rating": None,
        "website": None,
    },
    "PERSON": {
        "job_title": "Reader in Geology",
        "email": "voss@site.example",
        "employer": "Fen College",
    },
    "COURSE": {
        "course_code": "ST104",
        "provider": "Fen College",
        "level": "Beginner",
        "price": "0",
        "instructor": "Lena Voss",
        "duration": None,
    },
    "CAR": {
        "make": "Skoda",
        "year": "2018",
        "vin": "TMBEP6NJ0JZ000001",
        "mileage": "41200 miles",
        "fuel_type": "Petrol",
        "gtin": None,
        "color": None,
    },
    "SHIRT": {"brand": "Flax", "sku": "LS-L", "price": "45.00", "availability": "OutOfStock"},
    "KETTLE": {"price": "48.00", "old_price": "60.00", "currency": "EUR", "brand": None},
    "BOOK": {"author": "Una Pike", "isbn": "9780306406157", "pages": "312", "price": None},
    "PAPER": {
        "authors": ["Voss, Lena", "Ash, Tom"],
        "journal": "Wetland Letters",
        "year": "2021",
        "doi": "10.5555/wl.2021.18",
        "pdf_url": "https://site.example/18.pdf",
        "abstract": None,
    },
    "PACKAGE": {"version": "2.4.1", "license": "MIT", "maintainer": "ida"},
    "LAMP": {"price": "129.00", "old_price": "159.00", "sku": "BL-1", "gtin": None},
    "ISSUE": {
        "id": 7,
        "title": "Crash on empty file",
        "state": "open",
        "author": "ida",
        "labels": ["bug", "parser"],
        "assignee": None,
    },
}


@pytest.mark.parametrize("name", ITEMS)
def test_the_item_of_a_marked_page(name):
    assert extract_item(getattr(marked_pages, name), fields=list(ITEMS[name])) == ITEMS[name]


def test_a_price_that_is_said_twice_is_no_old_price():
    desk = typed("Product", name="Oak desk", offers={"price": "90.00"})
    form = '<form action="/cart"><input type="hidden" name="compare_at_price" value="90"></form>'
    item = extract_item(page("Oak desk", ld(desk), f"<p>£90</p>{form}"), fields="price,old_price")
    assert item["price"] in ("90.00", "£90")
    assert item["old_price"] is None


def test_a_name_is_no_location_and_a_barcode_no_isbn():
    desk = typed("Product", name="Oak desk", gtin13="4006381333931")
    item = extract_item(page("Oak desk", ld(desk)), fields="location,sku,isbn")
    assert item == {"location": None, "sku": None, "isbn": None}
