"""Seeds that stand in embedded data, in JSON responses and in feeds."""

import json
import sqlite3
from html import escape

import pytest
from scrapy.http import HtmlResponse

from harness import Reply
from relations.bookshop import BOOKS, book_page, books_in, links, run_dipre, shelf
from scrapy_dipre.patterns.learner import Learner
from scrapy_dipre.patterns.rules import Rule
from scrapy_dipre.patterns.seeds import Relation, Seed
from scrapy_dipre.storage.store import SqliteStore

MENU = [{"title": title, "url": f"/{title}"} for title in ("Home", "Help", "About us")]


def record(number):
    title, author = BOOKS[number]
    return {"id": number, "title": title, "by": {"name": author}, "url": f"/book/{number}"}


def shell(value):
    data = json.dumps({"props": {"menu": MENU, **value}})
    return f'<div id="app"></div><script id="__NEXT_DATA__" type="application/json">{data}</script>'


def json_ld(title, author):
    thing = {"@type": "Book", "name": title, "author": [{"name": author}]}
    return f'<script type="application/ld+json">{json.dumps(thing)}</script>'


def typed(body, kind="application/json"):
    return Reply(body, headers={"Content-Type": kind})


def learn(pages, seeds=BOOKS[:27:9], fields=("title", "author")):
    """The items as cells, and the kinds of the rules."""
    relation = Relation(fields, tuple(map(Seed, seeds)))
    learner = Learner(relation, store := SqliteStore(sqlite3.connect(":memory:"), relation))
    for number, html in enumerate(pages):
        url = html[0] if isinstance(html, tuple) else f"http://shop.test/{number}"
        body = html[1] if isinstance(html, tuple) else html
        learner.observe(HtmlResponse(url, body=body, encoding="utf-8"))
        list(learner.advance())
    list(learner.settle())
    items = []
    while found := store.released(len(items)):
        items.append(tuple(" & ".join(cell) for cell in found.cells))
    for rule in learner.rules():
        assert Rule.from_dict(rule.to_dict()).to_dict() == rule.to_dict()
    return sorted(items), sorted(rule.pattern.kind for rule in learner.rules())


def pairs(number):
    named = [
        {"name": "TITLE", "value": BOOKS[number][0]},
        {"name": "BY", "value": BOOKS[number][1]},
    ]
    return {"attributes": [{"name": "NEW", "value": "yes"}] * (number % 2) + named}


LISTS = {
    "objects": lambda some: shell({"books": [record(n) for n in some]}),
    "keyed": lambda some: shell({"books": {f"b{n}": record(n) for n in some}}),
    "rows": lambda some: (
        f"<script>var rows = {json.dumps([[n, *BOOKS[n]] for n in some])}</script>"
    ),
    "groups": lambda some: shell(
        {"by": [{"name": BOOKS[n][1], "books": [{"title": BOOKS[n][0]}]} for n in some]}
    ),
    "pairs": lambda some: shell({"books": [pairs(n) for n in some]}),
    "attributes": lambda some: "".join(
        f'<p data-b="{escape(json.dumps(record(n)))}">' for n in some
    ),
}


@pytest.mark.parametrize("page", LISTS.values(), ids=LISTS)
def test_a_list_in_data(page):
    pages = [page(range(63, 64)), page(range(30, 63)), page(range(30))]
    assert learn(pages) == (sorted(BOOKS), ["data_list"])


@pytest.mark.parametrize(
    "page",
    [
        lambda n: f"<h1>{BOOKS[n][0]}</h1>{json_ld(*BOOKS[n])}",
        lambda n: shell({"book": record(n), "menu": [*MENU, record(0)]}),
    ],
)
def test_one_record_a_page(page):
    about = shell({"book": {"title": "About us"}})
    assert learn([about, *map(page, range(64))]) == (sorted(BOOKS), ["data_item"])


def test_the_markup_wins_where_it_has_the_seeds():
    pages = [book_page(n) + json_ld(BOOKS[n][0], BOOKS[n][1].upper()) for n in range(64)]
    assert learn(pages) == (sorted(BOOKS), ["anchors"])
    assert learn([shelf(BOOKS) + LISTS["objects"](range(64))]) == (sorted(BOOKS), ["sequence"])


def test_the_data_adds_what_the_markup_leaves_for_later():
    page = shelf(BOOKS[:20]) + LISTS["objects"](range(64))
    assert learn([page]) == (sorted(BOOKS), ["data_list", "sequence"])


def test_data_that_writes_the_items_otherwise_gives_no_second_form():
    books = [{"title": t, "by": a if n % 9 == 0 else f"Dr {a}"} for n, (t, a) in enumerate(BOOKS)]
    assert learn([shelf(BOOKS[:40]) + shell({"books": books})])[0] == sorted(BOOKS[:40])


def test_seeds_that_stand_loosely_in_the_data_of_many_pages_hide_no_markup():
    titles, authors = zip(*BOOKS[:27:9], strict=True)
    loose = [shell({"page": n, "titles": titles, "authors": authors}) for n in range(8)]
    assert learn([shelf(BOOKS), *loose])[0] == sorted(BOOKS)


def test_prices_several_values_and_missing_ones():
    books = [{"title": t, "price": n + 0.5, "by": [a]} for n, (t, a) in enumerate(BOOKS[:9])]
    books[5] |= {"by": ["Jo March", "Amy March"], "title": "Q &amp; <i>A</i>", "price": 7}
    del books[6]["price"]
    seeds = [(t, f"${n}.50", a) for n, (t, a) in enumerate(BOOKS[:3])]
    items, _ = learn([shell({"books": books})], seeds, ("title", "price", "author"))
    assert len(items) == 9
    assert {("Q & A", "7", "Jo March & Amy March"), (BOOKS[6][0], "", BOOKS[6][1])} < set(items)


def test_learnt_seeds_reach_another_site_s_data_that_came_first():
    other = ("http://other.test/", LISTS["objects"](range(30, 64)))
    assert learn([other, shelf(BOOKS[:40])])[0] == sorted(BOOKS)


def test_links_in_data_are_followed_and_the_patterns_can_be_saved(scrapy, serve):
    cards = [{"title": BOOKS[n][0], "url": f"/book/{n}", "cartUrl": "/buy"} for n in range(30)]
    pages = {f"/book/{n}": shell({"book": record(n)}) for n in range(30)}
    calls = "<script>$.ajax({url: '/buy', data: 'all'});$.ajax({url: '/pay', data: 'all'})</script>"
    home = shell({"products": cards[:-1]}) + calls + links("/2")
    site = serve({"/": home, "/2": shell({"products": cards[-1:]}), **pages})
    run = run_dipre(scrapy, site.url(), "--save-patterns", "p.json", "--report", "r.html")
    assert (run.status, books_in(run)) == (0, sorted(BOOKS[:30]))
    assert {"/buy", "/pay"}.isdisjoint(site.targets)

    site.pages["/book/5"] = shell({"item": record(5)})
    run = scrapy.run("dipre", site.url(), "--patterns", "p.json", "-O", "items.jsonl")
    assert (run.status, len(books_in(run))) == (3, 29)
    assert "/book/5" in run.stderr.splitlines()[-1]


def test_an_api_and_a_feed(scrapy, serve):
    def answer(numbers, **more):
        books = [{"title": BOOKS[n][0], "author": BOOKS[n][1]} for n in numbers]
        return typed(json.dumps({"results": books, "note": "x" * 300_000, **more}))

    items = "".join(f"<item><title>{t}</title><author>{a}</author></item>" for t, a in BOOKS[45:])
    pages = {
        "/": links("/api?page=1", "/new.rss"),
        "/api?page=1": answer(range(30), next="/api?page=2"),
        "/api?page=2": answer(range(30, 50), next="/api?page=3"),
        "/api?page=3": answer((), next=None, count=50, previous="/api?page=2"),
        "/new.rss": typed(f"<rss><channel>{items}</channel></rss>", "application/rss+xml"),
    }
    site = serve(pages)
    run = run_dipre(scrapy, site.url())
    assert (run.status, books_in(run)) == (0, sorted(BOOKS))

    site.pages["/api?page=2"] = typed('{"results": [{"title": "Em')
    run = run_dipre(scrapy, site.url("/api?page=1"))
    assert (run.status, books_in(run)) == (3, sorted(BOOKS[:30]))
    assert "cut off" in run.stderr.splitlines()[-1]


def test_items_that_only_disputed_data_holds_are_a_doubt(scrapy, serve):
    books = [{"title": t, "by": a if n % 9 == 0 else f"Dr {a}"} for n, (t, a) in enumerate(BOOKS)]
    site = serve({"/": shelf(BOOKS[:40], "/2") + shell({"books": books}), "/2": "<p>Soon</p>"})
    run = run_dipre(scrapy, site.url())
    assert (run.status, books_in(run)) == (3, sorted(BOOKS[:40]))
    assert BOOKS[40][0] in run.stderr.splitlines()[-1]

    site.pages["/2"] = shelf(BOOKS[40:])
    run = run_dipre(scrapy, site.url())
    assert (run.status, books_in(run)) == (0, sorted(BOOKS))


def test_data_that_a_crawl_passes_by_changes_nothing(scrapy, serve):
    def feed(entries):
        entry = "<item><title>{}</title><author>{}</author><link>{}</link></item>"
        items = "".join(entry.format(*one) for one in entries)
        return typed(f"<rss><channel>{items}</channel></rss>", "application/rss+xml")

    passed = {
        "/manifest.json": typed('{"name": "Shop", "icons": [{"src": }]}'),
        "/oembed": typed(json.dumps({"title": BOOKS[0][0], "author_name": "The shop"})),
        "/cut.rss": typed("<rss><channel><item><title>Sale", "application/rss+xml"),
        "/news.rss": feed((f"Open late on day {n}", "Ann Shopkeeper", "/") for n in range(9)),
        "/new.rss": feed((*BOOKS[n], f"/book/{n}?utm_source=feed") for n in range(20)),
    }
    pages = {f"/book/{n}": book_page(n) for n in range(30)}
    tracked = {f"{url}?utm_source=feed": page for url, page in pages.items()}
    site = serve({"/": links(*passed, *pages) + shell({}), **passed, **pages, **tracked})
    run = run_dipre(scrapy, site.url())
    assert (run.status, books_in(run)) == (0, sorted(BOOKS[:30]))

    site.pages["/new.rss"] = feed((*BOOKS[n], "/") for n in range(40))
    run = run_dipre(scrapy, site.url())
    assert (run.status, books_in(run)) == (0, sorted(BOOKS[:40]))

    run = run_dipre(scrapy, site.url(), site.url("/cut.rss"))
    assert (run.status, books_in(run)) == (3, sorted(BOOKS[:40]))
