"""Shops on which some items are reduced."""

import json

import pytest

from scrapy_dipre.patterns.rules import Rule

from .test_learning import BOOKS, Run, learn, listing, page, shop

ITEMS = [(title, f"£{10 + n}.50") for n, (title, _) in enumerate(BOOKS)]
FORMER = "£99.00"
REDUCTIONS = [
    '<del>{0}</del> <span class="screen-reader-text">Was: {0}.</span><ins>{1}</ins>',
    "{1} <s>{0}</s>",
    '<span class="price-old">{0}</span> {1}',
]


def amount(price):
    return f'<span class="amount"><bdi><span class="sign">£</span>{price[1:]}</bdi></span>'


def priced(reduction):
    return [
        (title, reduction.format(amount(FORMER), amount(price)) if n % 4 == 3 else amount(price))
        for n, (title, price) in enumerate(ITEMS)
    ]


def product(title, price):
    return page(f'<div><h1>{title}</h1><p class="price">{price}</p></div>', title)


def cards(items):
    return listing(items, '<li class="card"><h2>{}</h2><p class="price">{}</p></li>')


@pytest.mark.parametrize("reduction", REDUCTIONS)
@pytest.mark.parametrize("seeds", [ITEMS[:3], ITEMS[2:4]], ids=["usual", "one reduced"])
def test_a_reduced_item_has_its_new_price_with_its_sign(reduction, seeds):
    assert learn(cards(priced(reduction)), seeds) == sorted(ITEMS)
    assert learn(shop(priced(reduction), render=product), seeds) == sorted(ITEMS)


def test_seeds_with_former_prices_get_them_also_from_saved_rules():
    items = [(title, f"£{60 + n}.00", price) for n, (title, price) in enumerate(ITEMS)]
    pages = {"http://a.test/": cards((t, f"<del>{a}</del> <ins>{b}</ins>") for t, a, b in items)}
    run = Run(items[:3]).see(pages).settle()
    assert run.items == sorted(items)
    rules = [Rule.from_dict(json.loads(json.dumps(x.to_dict()))) for x in run.learner.rules()]
    assert Run(items[:3], rules=rules, learning=False).see(pages).items == sorted(items)


def test_the_struck_price_of_an_item_that_is_sold_out_is_kept():
    items = [(t, f"<s>{price}</s>" if n == 9 else price) for n, (t, price) in enumerate(ITEMS)]
    assert learn(shop(items, render=product), ITEMS[:3]) == sorted(ITEMS)
