"""What stands around a title with no label, and what stands there and is not the subject's."""

import pytest

from scrapy_depta import extract_item

PROSE = (
    "<p>It has been talked about for years, and those who know it say there is none like it.</p>"
)
BUY = "<button>Add to cart</button>"


def gives(body, expected, title="Harbour Lights"):
    html = f"<title>{title} | Site</title><body><h1>{title}</h1>{body}</body>"
    assert extract_item(html, url="https://site.example/a/b", fields=list(expected)) == expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (
            "<p>March 14, 2026 | 7:30 PM | Tickets $25</p>",
            {"date": "March 14, 2026", "start_time": "7:30 PM", "price": "$25", "end_date": None},
        ),
        ("<p>$425,000 · 3 Beds · 2 Baths</p>", {"price": "$425,000", "bedrooms": "3"}),
        ("<p>Private | Austin, TX | Founded 1904</p>", {"type": "Private", "founded": "1904"}),
        ("<ul><li>2004<li>PG-13<li>1h 25m</ul>", {"year": "2004", "certificate": "PG-13"}),
        ("<img alt=R src=r.png><p>Stars: Ann Lee</p>", {"mpaa_rating": "R"}),
        ("<p>Stars: Ann Lee</p>", {"mpaa_rating": None}),
        ("<div><a href=/c/7>Norvik Ltd</a></div>", {"company": "Norvik Ltd"}),
        ("<p>Previous owners: 2</p>", {"previous_owners": "2"}),
        ("<p>Total: 45 mins</p><p>Prep: 5 mins</p>", {"total_time": "45 mins"}),
        ("<img class=avatar src=a.png><div>Ann Lee</div>", {"author": "Ann Lee"}),
        ("<img alt='Town Bakery' src=a.png><div>Town Bakery</div>", {"author": None}),
        ("<p class=author>de <a href=/m/1>annlee</a> » 7 Oct 2011</p>", {"author": "annlee"}),
        ("<a href=/category/news>News</a>", {"cuisine": None}),
        ("<span class=reviews-count>(39)</span>", {"review_count": "39"}),
    ],
)
def test_a_fact_needs_no_label(body, expected):
    gives(body + PROSE, expected)


@pytest.mark.parametrize(
    "lines",
    [
        "<p>{}<br>{}<br>{}</p>",
        "<div>{}</div><div>{}</div><div>{}</div>",
        "<ul><li>{}<li><span>{}</span> <a href=/map>Map</a><li>{}</ul>",
    ],
)
@pytest.mark.parametrize("street", ["5 Elm Street", "1900 Broadway"])
def test_an_address_is_whole_and_nothing_more(lines, street):
    body = "<div>The Lantern</div>" + lines.format(street, "Austin, TX 78701", "(512) 555-0177")
    address = f"{street}, Austin, TX 78701"
    gives(body + PROSE, {"venue": "The Lantern", "address": address, "phone": "(512) 555-0177"})


@pytest.mark.parametrize(
    ("body", "price", "old"),
    [
        ("<p>De: R$ 129,00</p><p>Por: R$ 99,00</p><p>10x de R$ 9,90</p>", "R$ 99,00", "R$ 129,00"),
        ("<p>List price: $129</p><p>$99</p>", "$99", "$129"),
        ("<p>99,00€</p><p>Delivery 3,95€ - free from 50,00€</p>", "99,00€", None),
        ("<p class=regular-price>$99</p><p>Price: $99</p>", "$99", None),
        ("<p>99,00 лв.</p>", "99,00 лв.", None),
    ],
)
def test_an_old_price_has_a_lower_one_beside_it(body, price, old):
    gives(body + BUY, {"price": price, "old_price": old})


def test_a_reviewer_is_not_the_author_of_what_is_sold():
    review = "<h2>Opinions</h2><div><span class=author>Ann Lee</span><p>Very good.</p></div>"
    gives(f"<p>$99</p>{BUY}{PROSE}{PROSE}{review}", {"author": None})
    details = "<p>Author: Bo Ng</p><p>Published: May 3, 2020</p>"
    book = {"author": "Bo Ng", "publication_date": "May 3, 2020"}
    gives(f"<p>$99</p>{BUY}{PROSE}{PROSE}{details}{review}", book)


def test_the_heading_is_no_brand_but_a_link_that_opens_it_is():
    gives(f"<p>$99</p>{BUY}", {"brand_name": None}, "Lumen X20 Camera")
    gives("<p>$99</p><a href=/s/1>Lumen</a>", {"manufacturer": "Lumen"}, "Lumen X20 Camera")
    gives("<p>Brand: Lumen</p>", {"manufacturer": "Lumen"}, "Lumen X20 Camera")


def test_a_parameter_names_a_link_only_if_it_has_the_text():
    body = "<p>$9</p><a href='/ask?sku=1234'>Ask</a> or <a href='/t?x=1&team=bos'>Boston</a>"
    gives(body, {"sku": None, "team": "Boston"})


def test_the_end_of_an_offer_is_not_that_of_the_event():
    data = '{"@type": "Event", "name": "Harbour Lights", "offers": {"validThrough": "2026-05-01"}}'
    gives(f"<script type=application/ld+json>{data}</script>", {"end_date": None})


def test_ingredients_may_be_ticked_off():
    items = ["2 eggs", "100 g sugar", "salt"]
    boxes = "".join(f"<li><label><input type=checkbox>{item}</label>" for item in items)
    gives(f"<h2>Ingredients</h2><ul>{boxes}</ul>", {"ingredients": items})


def test_the_opening_post_is_the_pages_own_and_a_comment_on_a_text_is_not():
    post = "<div class=post><b class=author>{}</b><div class=body>{}</div></div>"
    first, second = (
        "The lamp on the pier is out again tonight.",
        "I will send someone to see to it.",
    )
    posts = f"<div class=comments>{post.format('ann', first)}{post.format('bo', second)}</div>"
    gives(posts, {"author": "ann", "body": first})
    gives(PROSE * 5 + posts, {"author": None})
