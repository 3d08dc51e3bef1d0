"""Stopping a crawl in every way, and finishing it."""

import signal
import threading
from urllib.parse import urlencode

import pytest

from forms.library import (
    BOOKS,
    CAP,
    SPIDER,
    Expiring,
    Library,
    deepweb,
    has_every_book_once,
    repeated_lists,
)
from harness import Reply, wait_until

STATE = ("--state", "books.db")


class Gated:
    """Answers no search after the first `allowed`, until it is opened."""

    def __init__(self, library):
        self.library, self.answered = library, []
        self.close_after(0)

    def close_after(self, more):
        self.allowed = len(self.answered) + more
        self.waiting, self.opened = False, threading.Event()

    def __call__(self, visit):
        if visit.path == "/treffer":
            if len(self.answered) >= self.allowed:
                self.waiting = True
                self.opened.wait()
                return Reply("Spät", 503)
            self.answered.append(visit)
        return self.library(visit)


@pytest.mark.parametrize(
    ("links", "state"), [(True, {"JOBDIR": "job"}), (False, {"HARVEST_STATE": "books.db"})]
)
def test_two_kills_in_a_row(scrapy, serve, links, state):
    gated = Gated(Library(links=links))
    arguments = ("-a", f"form_url={serve(gated).url()}")
    settings = {**state, "CONCURRENT_REQUESTS": 1}
    for more in (4, 10):
        gated.close_after(more)
        process = scrapy.start_crawl(SPIDER, *arguments, settings=settings)
        wait_until(lambda: gated.waiting)
        process.kill()
        process.wait()
        gated.opened.set()
    gated.close_after(1000)
    run = scrapy.crawl(SPIDER, *arguments, settings=state)
    assert has_every_book_once(run)
    assert run.stats["deepweb/verdict"] == "complete"
    assert run.stats["deepweb/resumed_pages"] > 4
    assert not repeated_lists(gated.answered)


def test_ctrl_c_does_not_wait_out_a_pause(scrapy, serve):
    library, busy = Library(), Reply("Pause", 429, {"Retry-After": "600"})
    site = serve(lambda visit: busy if len(site.visits) > 6 else library(visit))
    process = scrapy.start("deepweb", site.url(), "-O", "items.jsonl", *STATE)
    wait_until(lambda: "waiting 600 s" in scrapy.stderr_of(process))
    process.send_signal(signal.SIGINT)
    run = scrapy.finish(process)
    assert (run.status, run.stats["deepweb/verdict"]) == (3, "unknown")
    assert run.items

    site.pages = library
    assert has_every_book_once(deepweb(scrapy, site.url(), *STATE)[0])


def test_a_second_ctrl_c_ends_with_a_verdict_too(scrapy, serve):
    gated = Gated(Library())
    gated.close_after(3)
    process = scrapy.start("deepweb", serve(gated).url(), "-O", "items.jsonl", "-L", "INFO")
    wait_until(lambda: gated.waiting)
    process.send_signal(signal.SIGINT)
    wait_until(lambda: "Closing spider" in scrapy.stderr_of(process))
    process.send_signal(signal.SIGINT)
    run = scrapy.finish(process)
    gated.opened.set()
    assert (run.status, run.stderr.splitlines()[-1][:16]) == (3, "Verdict: unknown")


def test_budgets_add_up_to_the_job(scrapy, serve):
    site = serve(Library())
    run, coverage = deepweb(scrapy, site.url(), *STATE, "--max-requests", 9)
    assert (run.status, coverage["verdict"], coverage["requests"]) == (3, "unknown", 9)
    assert len(site.targets) <= 9
    assert "budget of 9 requests is spent. Run it again" in run.stderr.splitlines()[-1]
    assert 0 < len(run.items) == coverage["rows"] < len(BOOKS)

    run, coverage = deepweb(scrapy, site.url(), *STATE)
    assert (run.status, coverage["verdict"]) == (0, "complete")
    assert has_every_book_once(run)
    assert not repeated_lists(site.visits)


def test_a_resumed_run_that_cannot_reach_the_site_keeps_the_rows(scrapy, serve):
    site = serve(Library())
    stopped, _ = deepweb(scrapy, site.url(), *STATE, "--max-requests", 9)
    site.pages = {}
    run, _ = deepweb(scrapy, site.url(), *STATE)
    assert (run.status, run.stats["deepweb/rows"], run.items) == (1, len(run.items), stopped.items)
    assert run.items


def test_a_half_read_list_is_finished_with_a_new_token(scrapy, serve):
    site = serve(Expiring(1000))
    deepweb(scrapy, site.url(), *STATE, "--max-requests", 2)
    run, coverage = deepweb(scrapy, site.url(), *STATE)
    assert coverage["verdict"] == "complete"
    assert has_every_book_once(run)


@pytest.mark.parametrize("trouble", [Reply("Fehler", 500), "<p>Ein Mensch?</p>"])
def test_failed_and_blocked_queries_are_asked_again(scrapy, serve, trouble):
    library = Library(totals=False)
    site = serve(lambda visit: library(visit) if len(site.visits) < 14 else trouble)
    run, _ = deepweb(scrapy, site.url(), *STATE)
    assert run.status == 3

    site.pages = library
    run, coverage = deepweb(scrapy, site.url(), *STATE)
    assert (coverage["verdict"], coverage["failed"]) == ("probably_complete", [])
    assert has_every_book_once(run)


def test_a_resume_that_would_mix_or_repeat_rows_is_refused(scrapy, serve):
    site = serve(Library())
    deepweb(scrapy, site.url(), *STATE, "--max-requests", 5)
    output = scrapy.directory / "items.jsonl"
    written = output.read_text()
    site.pages = Library(years=False)
    for arguments, cause in [
        ((site.url(), "-o"), "Cannot resume into items.jsonl"),
        ((site.url("/?neu=1"), "-O"), "another form, at"),
        ((site.url(), "--fixed", "g=1", "-O"), "another slice"),
        ((site.url(), "-O"), "another form, with the fields"),
    ]:
        run = scrapy.run("deepweb", *arguments, "items.jsonl", *STATE)
        assert (run.status, output.read_text()) == (1, written)
        assert cause in run.stderr


def test_a_cap_that_is_a_refusal_is_remembered(scrapy, serve):
    class Strict(Library):
        def __call__(self, visit):
            return Reply("Nein", 403) if "start=12" in visit.target else super().__call__(visit)

        def results(self, fields):
            page = super().results(fields)
            if fields.get("start") == "6" and int(page[3:].split()[0]) > CAP:
                page += f'<a rel="next" href="?{urlencode({**fields, "start": 12})}">weiter</a>'
            return page

    site = serve(Strict())
    deepweb(scrapy, site.url(), *STATE, "--max-requests", 12)
    (refused, *_) = (target for target in site.targets if "start=12" in target)
    site.visits.clear()
    run, coverage = deepweb(scrapy, site.url(), *STATE)
    assert (coverage["verdict"], coverage["cap"]) == ("complete", CAP)
    assert (refused in site.targets, has_every_book_once(run)) == (False, True)
