"""Tokens that expire, and sites that ask for patience."""

import re
import time

import pytest

from forms.library import PAGE_SIZE, Expiring, Library, deepweb, has_every_book_once
from harness import Reply, redirect


@pytest.mark.parametrize(
    ("uses", "refusal"),
    [
        (7, Reply("Abgelaufen", 403)),
        (3, Reply("", 419)),
        (7, "<p>Nochmal?</p>"),
        (7, redirect("/")),
    ],
)
def test_an_expired_token_is_fetched_again(scrapy, serve, uses, refusal):
    run, coverage = deepweb(scrapy, serve(Expiring(uses, refusal)).url())
    assert (coverage["verdict"], coverage["failed"]) == ("complete", [])
    assert has_every_book_once(run)
    assert run.stats["deepweb/form_refetches"] > 1


def test_no_token_or_cookie_is_written(scrapy, serve):
    library = Expiring(7)
    run, coverage = deepweb(scrapy, serve(library).url(), "-L", "DEBUG")
    assert "/treffer?" in run.stderr
    assert library.STEM not in f"{run.stderr} {coverage} {run.items} {run.stats}"
    assert "Verdict: complete" in run.stderr.splitlines()[-1]


def test_retry_after_is_honoured(scrapy, serve):
    library, times = Library(), []

    def busy_once(visit):
        times.append(time.monotonic())
        return Reply("Pause", 429, {"Retry-After": "1"}) if len(times) == 3 else library(visit)

    run, _ = deepweb(scrapy, serve(busy_once).url())
    assert has_every_book_once(run)
    assert times[3] - times[2] >= 1


def test_a_very_long_pause_ends_the_run(scrapy, serve):
    away = Reply("Pause", 503, {"Retry-After": "Fri, 01 Jan 2100 00:00:00 GMT"})
    site = serve({"/": Library(), "/treffer": away})
    run, coverage = deepweb(scrapy, site.url())
    assert (run.status, coverage["verdict"], len(site.targets)) == (3, "unknown", 2)
    assert "asks for a pause" in run.stderr


class Remembering(Library):
    """Its next-page link names no search."""

    def __call__(self, visit):
        if visit.path == "/weiter":
            return self.page(self.results({**self.search, "start": PAGE_SIZE}))
        if visit.path == "/treffer":
            self.search = visit.fields
        return super().__call__(visit)

    def results(self, fields):
        return re.sub(r"/treffer\?[^\"]*", "/weiter?seite=2", super().results(fields))


def test_a_pager_that_follows_the_latest_search(scrapy, serve):
    url = serve(Remembering(totals=False)).url()
    deepweb(scrapy, url, "--state", "books.db", "--max-requests", 20)
    run, coverage = deepweb(scrapy, url, "--state", "books.db")
    assert has_every_book_once(run)
    assert coverage["verdict"] == "probably_complete"
