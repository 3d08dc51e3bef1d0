"""The fields of pages that describe their subject for machines, and show next to nothing."""

import pytest

from scrapy_depta import extract_item
from tests.fields import marked_pages
from tests.fields.marked_pages import ITEMS, ld, page, typed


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
