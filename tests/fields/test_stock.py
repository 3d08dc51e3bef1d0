"""Whether a product can be had is said on evidence, in whatever language, and never by default."""

import pytest

from scrapy_depta import extract_item
from tests.fields.marked_pages import ld, page, typed

LIMITED = typed("Offer", availability="https://schema.org/LimitedAvailability")
SIZES = "<ul><li><b>S</b><span>Out of stock</span></li><li><b>M</b></li></ul>"


@pytest.mark.parametrize(
    ("body", "state"),
    [
        ('<form action="/basket/add"><input type="submit" value="Į krepšelį"></form>', "InStock"),
        ('<a href="/cart.php?action=add&id=5">Ostoskoriin</a>', "InStock"),
        ('<div role="button">Add to bag</div>', "InStock"),
        ('<p id="add_to_cart"><button>Commander</button></p>', "InStock"),
        (f"{SIZES}<button disabled>Add to basket</button>", "InStock"),
        (ld(typed("Product", name="Blue mug", offers=LIMITED)), "InStock"),
        ('<p class="stock out-of-stock">Nav noliktavā</p>', "OutOfStock"),
        (
            "<button disabled>Add to cart</button><p>This item is sold out. Ask to be told.</p>",
            "OutOfStock",
        ),
        ('<div class="buy-box__buttons"><button>Save</button></div>', None),
        ('<a href="/cart/address">Delivery</a> <a href="/cart">Cart</a>', None),
    ],
)
def test_availability(body, state):
    mug = page("Blue mug", body=f'<p class="price">€24,90</p>{body}')
    assert extract_item(mug, fields="availability") == {"availability": state}


def test_a_code_that_is_shown_not_to_apply_is_none():
    mug = page("Blue mug", body='<p>€24,90</p><p>SKU: <span class="sku">N/A</span></p>')
    assert extract_item(mug, fields="price,sku") == {"price": "€24,90", "sku": None}
