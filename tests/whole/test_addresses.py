"""What an address says of its page: whether it is another page's, and whether it may act."""

import pytest

from scrapy_harvest.site.addresses import name_of_page
from scrapy_harvest.site.harm import are_names, may_act

SITE = "https://site.example"


@pytest.mark.parametrize("name", ["ref", "sid", "session", "assessment", "token"])
def test_a_short_value_names_a_page(name):
    assert name_of_page(f"{SITE}/view?{name}=3") != name_of_page(f"{SITE}/view?{name}=4")


@pytest.mark.parametrize("query", ["sid=3fa9c2d47b01e6f8", "PHPSESSID=ab12", "utm_source=mail"])
def test_a_visits_parameter_names_none(query):
    assert name_of_page(f"{SITE}/view?id=3&{query}") == name_of_page(f"{SITE}/view?id=3")


@pytest.mark.parametrize(
    "path",
    ["/p/12/upvote", "/p/12/delete", "/cart/add/lamp", "/index.php?route=checkout/cart/add&id=4"],
)
def test_a_command_is_no_records_name(path):
    assert may_act(SITE + path, is_named=True)


@pytest.mark.parametrize(
    "path", ["/watch/abc", "/flag/de", "/register/123", "/wiki/Basket", "/2024/05/checkout"]
)
def test_a_record_may_have_any_name(path):
    assert not may_act(SITE + path, is_named=True)


def test_a_row_of_commands_has_no_names():
    assert are_names(["Emma", "Dune", "Up", "Basket", "Vote"])
    assert not are_names([f"{votes} votes" for votes in range(9)])
    assert not are_names(["▲"] * 9)
