"""A whole site that is short is never said to be complete, and one that is whole says by what."""

import pytest

from harness import Reply
from whole.bookshop import Bookshop, coverage, harvest, rows


def reasons(scrapy):
    return " ".join(coverage(scrapy)["reasons"])


def test_a_stated_total_makes_it_complete(serve, scrapy):
    harvest(scrapy, serve(Bookshop(has_all=True, totals=True)))
    assert (coverage(scrapy)["verdict"], coverage(scrapy)["total"]) == ("complete", 60)
    assert "All 60 records that are stated by the list at /all" in reasons(scrapy)


def test_the_second_way_is_named(serve, scrapy):
    harvest(scrapy, serve(Bookshop(sitemap="plain")))
    assert coverage(scrapy)["verdict"] == "probably_complete"
    assert "Checked against the sitemap at /sitemap.xml (60 records)" in reasons(scrapy)
    ways = {way["by"]: (way["records"], way["new"]) for way in coverage(scrapy)["ways"]}
    assert (ways["lists"], ways["sitemap"]) == ((60, 60), (60, 0))


def test_one_way_alone_is_said_to_be_unchecked(serve, scrapy):
    harvest(scrapy, serve(Bookshop()))
    assert "no second way" in reasons(scrapy)


SHORT = {
    "a cap": (
        {"has_menu": False, "has_all": True, "totals": True, "cap": 20},
        "/all states 60 records",
    ),
    "a category that fails": ({"broken": {"/genre/poetry": Reply("", 500)}}, "/genre/poetry"),
    "a category that is refused": ({"broken": {"/genre/poetry": Reply("", 403)}}, "status 403"),
    "a category that apologises": (
        {"broken": {"/genre/poetry": "<h1>Sorry, something went wrong.</h1>"}},
        "an error message",
    ),
    "a later page that fails": ({"broken": {"/genre/poetry?page=2": Reply("", 500)}}, "page=2"),
    "a later page with a captcha": (
        {
            "has_orders": False,
            "broken": {"/genre/poetry?page=2": "<p>Please verify that you are not a robot.</p>"},
        },
        "captcha",
    ),
    "a later page of bare links that fails": (
        {"bare_lists": True, "broken": {"/genre/poetry?page=2": Reply("", 500)}},
        "/genre/poetry",
    ),
    "a hidden view that fails": (
        {"sold": frozenset(range(1, 60, 3)), "broken": {"/genre/poetry?show=sold": Reply("", 500)}},
        "show=sold",
    ),
    "a sitemap that apologises": (
        {"has_menu": False, "sitemap": "index", "broken": {"/sitemap-1.gz": "<h1>Back soon</h1>"}},
        "sitemap-1.gz",
    ),
    "one of two sitemaps that fails": (
        {"has_menu": False, "sitemap": "index", "broken": {"/sitemap-1.gz": Reply("", 500)}},
        "sitemap-1.gz",
    ),
}


@pytest.mark.parametrize(("habits", "cause"), SHORT.values(), ids=SHORT)
def test_missing_records_are_told_of(serve, scrapy, habits, cause):
    site = serve(shop := Bookshop(**habits))
    run = harvest(scrapy, site)
    assert set() < set(rows(run)) < set(shop.rows())
    assert run.status == 3
    assert cause in reasons(scrapy)


@pytest.mark.parametrize(
    "answer", [Reply("", 403), Reply("", 500), "<p>Please verify that you are not a robot.</p>"]
)
def test_a_sitemaps_entry_that_fails_is_told_of(serve, scrapy, answer):
    shop = Bookshop(has_menu=False, sitemap="plain")
    shop.broken = {shop.path(shop.stock[27]): answer}
    run = harvest(scrapy, serve(shop))
    assert (len(run.items), run.status) == (59, 3)
    assert shop.path(shop.stock[27]) in reasons(scrapy)


def test_a_sitemap_that_is_named_and_gone_costs_the_lists_nothing(serve, scrapy):
    shop = Bookshop(sitemap="index", broken={"/sitemap-index.xml": "<h1>Welcome</h1>"})
    run = harvest(scrapy, serve(shop))
    assert (rows(run), run.status) == (shop.rows(), 0)


def test_another_way_makes_up_for_a_category_that_fails(serve, scrapy):
    site = serve(shop := Bookshop(sitemap="plain", broken={"/genre/poetry": Reply("", 500)}))
    run = harvest(scrapy, site)
    assert (rows(run), run.status) == (shop.rows(), 0)


def test_records_outside_the_lists_are_fetched_and_cast_doubt(serve, scrapy):
    site = serve(shop := Bookshop(has_related=True, unlisted=frozenset({20, 21, 45})))
    run = harvest(scrapy, site)
    assert (rows(run), run.status) == (shop.rows(), 3)
    assert "3 records that no list has" in reasons(scrapy)


def test_links_alone_prove_nothing(serve, scrapy):
    site = serve(shop := Bookshop(has_menu=False, has_related=True))
    run = harvest(scrapy, site)
    assert (rows(run), run.status) == (shop.rows(), 3)


@pytest.mark.parametrize(
    "answer", [Reply("", 500), "<p>Please verify that you are not a robot.</p>"]
)
def test_a_row_whose_page_fails_is_kept_and_marked(serve, scrapy, answer):
    shop = Bookshop()
    shop.broken = {shop.path(shop.stock[57]): answer}
    run = harvest(scrapy, serve(shop))
    (marked,) = [item for item in run.items if "_detail_error" in item]
    assert (marked["title"], marked["isbn"]) == (shop.stock[57]["title"], None)
    assert (len(run.items), run.status) == (60, 3)


@pytest.mark.parametrize(
    ("example", "cause"),
    [({"title": "No Such Book"}, "No record is the example"), ({"isbn": "12345"}, "isbn='12345'")],
)
def test_a_wrong_example_is_told_of(serve, scrapy, example, cause):
    site = serve(shop := Bookshop())
    book = {name: shop.stock[3][name] for name in ("title", "author", "price")} | example
    run = harvest(scrapy, site, *(f"--example={name}={value}" for name, value in book.items()))
    assert (len(run.items), run.status) == (60, 3)
    assert cause in reasons(scrapy)


def test_fields_that_no_kind_has_are_told_of(serve, scrapy):
    run = harvest(scrapy, serve(Bookshop()), fields="title,bedrooms,postcode,deadline")
    assert run.status == 3
    assert "bedrooms, postcode, deadline" in reasons(scrapy)


def test_a_site_with_no_records_is_no_success(serve, scrapy):
    run = harvest(scrapy, serve({"/": "<h1>Hello</h1><p>We will open in the spring.</p>"}))
    assert (run.status, run.items) == (3, [])
    assert "No records were found on 1 page" in run.stderr


def test_a_dead_start_is_an_error_and_costs_no_other_site(serve, scrapy):
    site = serve(shop := Bookshop())
    run = harvest(scrapy, serve({}), site.url())
    assert (rows(run), run.status) == (shop.rows(), 1)
    assert "HTTP status 404. Check the address" in run.stderr


def test_a_home_page_that_is_refused_still_leads_on(serve, scrapy):
    shop = Bookshop(has_menu=False, has_all=True)
    shop.broken = {"/": Reply(shop.page("Forbidden", "<h1>Forbidden</h1>"), 403)}
    run = harvest(scrapy, serve(shop))
    assert (rows(run), run.status) == (shop.rows(), 0)


def test_an_example_must_have_the_fields(serve, scrapy):
    run = harvest(scrapy, serve(Bookshop()), "--example", "colour=red")
    assert run.status == 1
    assert "colour" in run.stderr
