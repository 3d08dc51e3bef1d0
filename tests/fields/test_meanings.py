"""What a field's name means, and which names on a page answer to it."""

import random
from datetime import date
from decimal import Decimal

import pytest

from scrapy_depta.fields.candidates import Name
from scrapy_depta.fields.names import translations, vocabulary
from scrapy_depta.fields.names.affinity import affinity
from scrapy_depta.fields.names.lexicon import lexicon
from scrapy_depta.fields.names.meanings import meaning_of
from scrapy_depta.fields.schema import Wanted


def likeness(field, text, origin="label"):
    return affinity(Wanted(field) if isinstance(field, str) else field, Name(text, origin))


@pytest.mark.parametrize(
    ("meaning", "names"),
    [
        ("title", "name, product_name, caseName, Job Title, film, titre, 标题"),
        ("link", "url, productUrl, agenda_link"),
        ("image", "img, imageUrl, photos"),
        ("price", "preis, Prix, цена, 価格, ราคา, ticket_price"),
        ("old_price", "list_price, regularPrice, msrp, was price"),
        ("date", "date_filed, Fecha, date of hearing"),
        ("published", "created_at, datePosted, pub_date"),
        ("posts", "author_posts"),
        ("review_count", "reviews, numReviews, number_of_reviews"),
        ("seller", "seller_name, soldBy"),
        ("isbn", "isbn_13"),
        ("count", "num_moons"),
        ("", "wingspan, is_remote"),
    ],
)
def test_a_name_has_the_meaning_of_its_head(meaning, names):
    found = {name: meaning_of(Wanted(name)).name for name in names.split(", ")}
    assert found == dict.fromkeys(found, meaning)


@pytest.mark.parametrize("name", ["rating", "shipping_price", "agenda_link", "seller_phone"])
def test_a_field_that_is_easily_invented_is_not_evident(name):
    assert not meaning_of(Wanted(name)).is_self_evident


def test_a_description_or_a_type_gives_the_meaning_that_a_name_lacks():
    amount = Wanted("amount", "the price before the discount", Decimal)
    assert meaning_of(amount).name == "old_price"
    assert likeness(amount, "price--old", "class") > 0.8 > likeness(amount, "price", "class")
    assert likeness(Wanted("wb", "the wheelbase, in inches"), "Wheelbase") > 0.5
    assert "date" in meaning_of(Wanted("heard", type=date | None)).shapes
    assert "words" not in meaning_of(Wanted("moons", type=int)).shapes
    assert meaning_of(Wanted("moons", type=list[str])).is_list
    assert not meaning_of(Wanted("comments", type=list[str])).shapes


@pytest.mark.parametrize(
    ("field", "text", "origin"),
    [
        ("price", "offers.price", "schema"),
        ("price", "productprice", "class"),
        ("price", "Price (USD)", "label"),
        ("price", "Preis", "label"),
        ("old_price", "card__price--old", "class"),
        ("old_price", "MSRP", "label"),
        ("description", "desc", "class"),
        ("quantity", "Qty", "label"),
        ("date_published", "Pub. Date", "label"),
        ("date_filed", "Filed", "label"),
        ("date_filed", "Filing date", "label"),
        ("author", "author.name", "schema"),
        ("author", "著者", "label"),
        ("status", "fields.status.name", "key"),
        ("bedrooms", "bd", "label"),
        ("servings", "Serves", "label"),
        ("height", "Height/Weight", "label"),
        ("docket", "Docket No.", "label"),
        ("population", "country-population", "class"),
        ("wheelBase", "Wheelbase", "label"),
        ("annee", "Année", "label"),
    ],
)
def test_names_that_say_the_same(field, text, origin):
    assert likeness(field, text, origin) > 0.7


@pytest.mark.parametrize(
    ("field", "text", "origin"),
    [
        ("price", "price--old", "class"),
        ("price", "Shipping price", "label"),
        ("price", "Unit price", "label"),
        ("price", "offers.priceCurrency", "schema"),
        ("old_price", "sale-price", "class"),
        ("name", "author.name", "schema"),
        ("author", "author_id", "key"),
        ("rating", "aggregateRating.ratingCount", "schema"),
        ("date_filed", "Date decided", "label"),
        ("isbn_13", "ISBN-10", "label"),
    ],
)
def test_names_that_say_something_else(field, text, origin):
    assert likeness(field, text, origin) < 0


def test_a_class_for_looks_says_nothing():
    assert likeness("text", "text-muted", "class") == likeness("size", "size-large", "class") == 0


def test_the_same_word_beats_a_synonym_which_beats_a_stand_in():
    scores = [likeness("description", text) for text in ("Description", "Overview", "Summary")]
    assert scores[0] > scores[1] > scores[2] > 0


def test_any_text_can_be_compared():
    chance = random.Random(1)
    pieces = [*"./:_-#%()[] é价²\ud800", "price", "of", "Old", "13", "name", "per", "value"]
    for _ in range(2000):
        field, text = ("".join(chance.choices(pieces, k=chance.randrange(5))) for _ in "ab")
        origin = chance.choice(["label", "schema", "key", "class"])
        assert -1 <= likeness(Wanted(field, text[::-1]), text, origin) <= 1
        assert meaning_of(Wanted(field, text)).kind in ("text", "link", "image")


def test_the_tables_name_only_entries_that_exist_and_each_once():
    known = lexicon()
    for table in (vocabulary.MEANINGS, translations.TRANSLATIONS):
        names = [line.split()[0] for line in table.splitlines() if line[:1].isalpha()]
        assert len(names) == len(set(names))
        assert set(names) <= {*known.entries, *known.qualifiers}
