"""Real crawls that begin with what an earlier visit has handed on."""

from forms import library
from forms.library import BOOKS, Library, deepweb, has_every_book_once, repeated_lists
from forms.test_running_again import STATE, Listed
from harness import cluster_settings
from whole.bookshop import Bookshop, harvest, rows


def test_a_later_visit_asks_less_and_finds_new_books(scrapy, serve, monkeypatch):
    url = serve(Library()).url()
    _, first = deepweb(scrapy, url, *STATE)
    run, second = deepweb(scrapy, url, *STATE, "--report", "report.html")
    assert (second["verdict"], has_every_book_once(run)) == ("complete", True)
    assert second["requests"] < 0.85 * first["requests"]
    assert run.stats["deepweb/reused_splits"] == len(second["splits"])

    new = [{"id": 900 + n, "genre": "Reise", "year": 1800 + 20 * n} for n in range(15)]
    monkeypatch.setattr(library, "BOOKS", BOOKS[5:] + new)
    run, third = deepweb(scrapy, url, *STATE)
    assert (third["verdict"], has_every_book_once(run)) == ("complete", True)


def test_a_later_visit_that_is_stopped_goes_on_with_its_tree(scrapy, serve):
    site = serve(Library())
    deepweb(scrapy, site.url(), *STATE)
    site.visits.clear()
    stopped, _ = deepweb(scrapy, site.url(), *STATE, "--max-requests", 8)
    run, coverage = deepweb(scrapy, site.url(), *STATE)
    assert (stopped.status, coverage["verdict"], has_every_book_once(run)) == (3, "complete", True)
    assert run.stats["deepweb/resumed_pages"] > 4
    assert run.stats["deepweb/reused_splits"]
    assert not repeated_lists(site.visits)


def test_redis_keeps_the_tree_and_the_columns(scrapy, serve, redis_url):
    url, settings = serve(listed := Listed()).url(), cluster_settings(redis_url)
    arguments = "deepweb", url, "--changes", "-O", "items.jsonl"
    first = scrapy.run(*arguments, settings=settings)
    listed.extra = "<div>Band {} der Reihe</div>"
    run = scrapy.run(*arguments, settings=settings)
    assert run.stats["deepweb/requests"] < first.stats["deepweb/requests"]
    assert (len(first.items), run.items) == (len(BOOKS), [])


def test_a_whole_site_reuses_the_tree_of_its_capped_list(scrapy, serve):
    habits = {"has_all": True, "has_menu": False, "has_filters": True, "totals": True}
    site = serve(Bookshop(cap=20, **habits))
    first = harvest(scrapy, site, *STATE)
    run = harvest(scrapy, site, *STATE)
    assert (run.status, rows(run)) == (0, rows(first))
    assert run.stats["deepweb/reused_splits"]
