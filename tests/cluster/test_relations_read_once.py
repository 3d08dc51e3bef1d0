"""Workers of a relations crawl divide its pages, and give the rows of one worker alone."""

import threading
from itertools import product

import pytest

from cluster.test_relations import Crew, books, fetchers, held_up, split
from harness import redirect, wait_until
from relations.bookshop import BOOKS, FAMILY, FOLLOWER, GIVEN, book_page, links, shelf, start_dipre
from sites import test_skeleton_crawls as jobs

FIRST = ["Lost", "Early", "Narrow", "Pale", "Frozen", "Iron", "Empty", "Quiet"]
SECOND = ["River", "Tower", "Meadow", "Window", "Valley", "Candle", "Summer", "Voyage"]
MORE = [
    (f"{FIRST[a]} {SECOND[b]}", f"{GIVEN[a]} {FAMILY[b]}") for a, b in product(range(8), repeat=2)
]


@pytest.fixture
def crew(workers, redis_server):
    return Crew(workers, redis_server)


def shelves():
    """The seeds are on the first page. Only a later one has the author of an entry on /0."""
    pages = {f"/{n}": shelf(MORE[n::16]) for n in range(16)}
    partial = f'<li class="book"><b class="title">{MORE[1][0]}</b></li></ul>'
    pages["/0"] = pages["/0"].replace("</ul>", partial)
    return {"/": shelf(BOOKS, *pages)} | pages


def book_pages():
    pages = {f"/book/{n}": book_page(n) for n in range(len(BOOKS))}
    return {"/": links(*pages)} | pages


def learn(scrapy, site, *args, **settings):
    """The run of one worker alone, and the arguments that apply its patterns."""
    saved = scrapy.directory / "patterns.json"
    run = scrapy.finish(
        start_dipre(
            scrapy, site.url(), "--save-patterns", saved, *args, ROBOTSTXT_OBEY=False, **settings
        )
    )
    assert run.status == 0, run.stderr
    return run, ("--patterns", saved)


def total(crew, names, stat):
    return sum(crew.finish(name).stats.get(f"dipre/{stat}", 0) for name in names)


def ordered(items):
    return sorted(items, key=lambda item: item["_id"])


@pytest.mark.parametrize(
    ("pages", "both"),
    [(shelves, ("/0", "/1")), (book_pages, ("/book/0", "/book/1"))],
    ids=["lists", "single items"],
)
def test_with_saved_patterns_each_page_is_read_by_one_worker(scrapy, crew, serve, pages, both):
    site = serve(pages())
    _, patterns = learn(scrapy, site)
    alone = scrapy.finish(start_dipre(scrapy, site.url(), *patterns, ROBOTSTXT_OBEY=False))
    site.pages, site.visits = split(pages(), *both), []
    for name in "AB":
        crew.start(name, site, *patterns)
    assert ordered(crew.items("A", "B")) == ordered(alone.items)
    assert fetchers(site, *both) == {"A", "B"}
    assert total(crew, "AB", "pages") == len(site.pages)
    assert crew.finish("A").stats["dipre/pages_from_others"] == total(crew, "B", "pages")
    assert crew.finish("B").stats["dipre/pages_from_others"] == total(crew, "A", "pages")
    assert total(crew, "AB", "pages_reread") == alone.stats.get("dipre/pages_reread", 0)


def test_once_the_patterns_are_learnt_each_page_is_read_by_one_worker(scrapy, crew, serve):
    site = serve(shelves())
    alone, _ = learn(scrapy, site)
    assert books(alone.items) == sorted(BOOKS + MORE)
    site.pages = split(shelves(), "/0", "/1")
    for name in "AB":
        crew.start(name, site)
    assert ordered(crew.items("A", "B")) == ordered(alone.items)
    assert total(crew, "AB", "pages") == len(site.pages)
    assert total(crew, "AB", "pages_reread") == 1  # the page that taught the pattern


def test_another_worker_s_page_still_teaches_a_new_layout(scrapy, crew, serve):
    def table(rows):
        return "<table>{}</table>".format("".join(f"<tr><td>{a}<td>{b}" for a, b in rows))

    pages = {"/": shelf(BOOKS, "/a", "/b")}
    pages |= {"/a": table([BOOKS[1], *MORE[:9]]), "/b": table([BOOKS[2], BOOKS[3], *MORE[9:20]])}
    site = serve(pages)
    assert books(learn(scrapy, site)[0].items) == sorted(BOOKS + MORE[:20])
    site.pages = split(pages, "/a", "/b")
    for name in "AB":
        crew.start(name, site)
    assert books(crew.items("A", "B")) == sorted(BOOKS + MORE[:20])


@pytest.mark.parametrize("is_saved", [True, False], ids=["saved", "learnt"])
def test_a_killed_worker_s_pages_are_not_read_again(scrapy, crew, serve, is_saved):
    site = serve(shelves())
    alone, patterns = learn(scrapy, site)
    args = patterns if is_saved else ()
    site.pages, site.visits = shelves(), []
    go_on = held_up(site.pages, "/1")
    doomed = crew.start("A", site, *args, CONCURRENT_REQUESTS=2)
    wait_until(lambda: crew.count("xlen", "*:dipre:log") == len(site.pages) - 1)
    wait_until(lambda: crew.count("hlen", "*:requests:*") == 1)
    doomed.kill()
    go_on.set()
    crew.start("B", site, *args)
    assert books(crew.items("B")) == books(alone.items)
    assert total(crew, "B", "pages") == 1


@pytest.mark.parametrize("is_saved", [True, False], ids=["saved", "learnt"])
def test_one_worker_joins_the_pages_of_all(scrapy, crew, serve, is_saved):
    site = serve(jobs.board())
    alone, patterns = learn(scrapy, site, DIPRE_SEEDS=jobs.SEEDS)
    args = patterns if is_saved else ()
    if is_saved:
        alone = scrapy.finish(start_dipre(scrapy, site.url(), *args, ROBOTSTXT_OBEY=False))
    site.pages = split(jobs.board(), "/job/0", "/job/1")
    for name in "AB":
        crew.start(name, site, *args, DIPRE_SEEDS=jobs.SEEDS)
    assert ordered(crew.items("A", "B")) == ordered(alone.items)
    assert len(alone.items) == len(jobs.JOBS)
    assert total(crew, "AB", "pages") == alone.stats["dipre/pages"]
    assert total(crew, "AB", "pages_reread") < 2 * alone.stats["dipre/pages_reread"]
    if is_saved:
        assert total(crew, "AB", "pages_reread") == alone.stats["dipre/pages_reread"]


def test_a_redirect_that_one_worker_met_joins_pages_in_all(crew, serve):
    pages = jobs.board() | {"/old": redirect("/job/0")}
    pages["/"] += links("/job/0")
    pages["/office/0"] = pages["/office/0"].replace('"/job/0"', '"/old"')
    site = serve(split(pages, "/job/1", "/job/2"))
    for name in "AB":
        crew.start(name, site, DIPRE_SEEDS=jobs.SEEDS)
    rows = [tuple(item[field] for field in jobs.FIELDS) for item in crew.items("A", "B")]
    assert sorted(rows, key=str) == sorted(jobs.JOBS, key=str)
    assert "The linked page" not in crew.finish("A").stderr + crew.finish("B").stderr


DIES_IN_THE_JOIN = """
import os, signal
from scrapy_dipre.crawl.joining import Joiner

Joiner._find = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
"""


def test_a_join_is_done_again_if_its_worker_is_killed(crew, serve):
    site = serve(jobs.board())
    doomed = crew.start("A", site, source=FOLLOWER + DIES_IN_THE_JOIN, DIPRE_SEEDS=jobs.SEEDS)
    doomed.wait(60)
    crew.start("B", site, source=FOLLOWER, DIPRE_SEEDS=jobs.SEEDS)
    rows = [tuple(item[field] for field in jobs.FIELDS) for item in crew.items("B")]
    assert sorted(rows, key=str) == sorted(jobs.JOBS, key=str)
    assert total(crew, "B", "pages") == 0


def test_a_worker_leaves_to_another_what_it_cannot_send_yet(crew, serve):
    both_are_up = threading.Event()
    pages = {"/": lambda visit: (both_are_up.wait(60), links("/a", "/b"))[1]}
    pages |= {"/a": shelf(BOOKS[:40]), "/b": shelf(BOOKS[40:])}
    site = serve(split(pages, "/a", "/b"))
    for name in "AB":
        crew.start(name, site, CONCURRENT_REQUESTS=16, CONCURRENT_REQUESTS_PER_DOMAIN=1)
    wait_until(lambda: crew.count("scard", "*dipre:reading") == 2)
    both_are_up.set()
    assert books(crew.items("A", "B")) == sorted(BOOKS)
    assert sorted(site.targets) == sorted(pages)
    assert fetchers(site, "/a", "/b") == {"A", "B"}
