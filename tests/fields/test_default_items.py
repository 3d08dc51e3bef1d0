"""The item that a page gives where no fields are named."""

import json

import pytest
from scrapy.http import TextResponse

from fields.one_thing import PROSE, article, desk, page
from scrapy_depta import extract_item


@pytest.mark.parametrize(
    "more",
    [
        "<p>WRIGHT: We had to wait for the wood to dry.</p>",
        "<p><b>Compare:</b> this desk with others</p>",
        "<p>Finishes: What is this?</p>",
        "<p>Select the country that we ship to: Norway</p>",
        "".join(f"<p>Age: {age}</p>" for age in (30, 41, 52)),
    ],
)
def test_what_only_looks_like_a_fact_is_left_out(more):
    item = extract_item(desk(7, more))
    assert item.keys() == extract_item(desk(7)).keys() >= {"title", "price", "width", "finish"}


def test_an_advert_far_down_an_article_gives_it_no_price():
    advert = "<div><p class='price'>£9.00</p><button>Add to cart</button></div>"
    item = extract_item(article(1, f"<p>{PROSE}</p>" * 120 + advert))
    assert item["author"] == "Ada Wright"
    assert item.keys().isdisjoint({"price", "currency", "availability"})


def test_declared_properties_that_readers_see_come_once():
    steps = ["2 eggs", "1 cup of milk"]
    recipe = {"@context": "https://schema.org", "@type": "Recipe", "name": "Pancakes"}
    recipe |= {"recipeIngredient": steps, "keywords": "cheap seo words"}
    head = f"<script type='application/ld+json'>{json.dumps(recipe)}</script>"
    item = extract_item(page("Pancakes", "".join(f"<p>{step}</p>" for step in steps), head))
    assert item == {"title": "Pancakes", "recipe_ingredient": steps}


def test_an_answer_gives_its_keys():
    body = json.dumps({"name": "Oak desk", "widthCm": "80", "maker": {"town": "Bergen"}})
    headers = {"Content-Type": "application/json"}
    item = extract_item(
        TextResponse("https://shop.example/7", body=body, encoding="utf-8", headers=headers)
    )
    assert item.items() >= {"title": "Oak desk", "width_cm": "80"}.items()
    assert "Bergen" in item.values()
    assert "name" not in item
