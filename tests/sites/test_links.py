"""The links that the commands follow."""

import random

import pytest
from scrapy.utils.url import strip_url
from w3lib.url import safe_url_string

from harness import redirect
from relations.bookshop import BOOKS, books_in, links, run_dipre, shelf
from scrapy_dipre.page_types.outline import is_plain

SHOP = {
    "/": shelf(BOOKS[:32], "/shelf/2", "/shelf/2?do=edit", "/shelf/mine", "/für:alle", "/news"),
    "/shelf/2": shelf(BOOKS[32:]),
    "/shelf/mine": redirect("/login"),
    "/login": links("/"),
}


@pytest.mark.parametrize(
    ("options", "asked", "left_out"),
    [
        ("--deny do=edit --deny login|für:", ["/", "/news", "/shelf/2", "/shelf/mine"], 3),
        ("--allow /shelf/ --deny edit$", ["/", "/login", "/shelf/2", "/shelf/mine"], 3),
        (r"--allow /shelf/\d{1,3}$ --deny /$", ["/", "/shelf/2"], 4),
    ],
)
def test_allow_and_deny_choose_among_links(scrapy, serve, options, asked, left_out):
    site = serve(SHOP)
    run = run_dipre(scrapy, site.url(), *options.split())
    assert sorted(site.targets) == asked
    assert books_in(run) == sorted(BOOKS)
    assert "probably_complete" in run.stderr
    assert run.stats["harvest/links_filtered"] == left_out
    assert f"of {left_out} links left out by --allow or --deny" in run.stderr


def test_a_resumed_crawl_follows_what_is_no_longer_denied(scrapy, serve):
    site = serve({**SHOP, "/": shelf(BOOKS[:32], "/shelf/2", *(f"/n/{n}" for n in range(9)))})
    stop = {"CLOSESPIDER_PAGECOUNT": 2, "HARVEST_DENY": ["/shelf/"]}
    run_dipre(scrapy, site.url(), "--state", "state.db", **stop)
    assert "/shelf/2" not in site.targets
    assert books_in(run_dipre(scrapy, site.url(), "--state", "state.db")) == sorted(BOOKS)


def test_a_site_model_leaves_out_what_is_denied(scrapy, serve):
    site = serve(SHOP)
    scrapy.run("sitemodel", site.url(), "--deny", "edit|login|alle|news")
    assert sorted(site.targets) == ["/", "/shelf/2", "/shelf/mine"]


def test_a_site_model_doubts_a_page_that_scripts_fill(scrapy, serve):
    site = serve({"/": links("/app"), "/app": '<div id="root"></div><script>start()</script>'})
    run = scrapy.run("sitemodel", site.url())
    assert run.status == 3
    assert f"1 page showed nothing without JavaScript: {site.url('/app')}" in run.stderr


def test_a_bad_expression_is_refused_before_any_request(scrapy, serve):
    site = serve(SHOP)
    run = run_dipre(scrapy, site.url(), "--deny", "(edit")
    assert "ERROR: HARVEST_DENY: '(edit' is not a regular expression" in run.stderr
    assert not site.targets


def test_a_plain_address_is_one_that_scrapy_leaves_as_it_is():
    rng, plain = random.Random(0), 0
    for _ in range(5000):
        host = rng.choice(["a.test", "A.test", "a..test:80", "me:secret@a.test", "a.test:99999"])
        parts = rng.choices([*"aZ_/..,;:~%&=+-?# é", "%2e"], k=rng.randrange(7))
        if is_plain(url := f"http://{host}/{''.join(parts)}"):
            assert strip_url(safe_url_string(url), strip_default_port=False) == url
            plain += 1
    assert plain > 500
