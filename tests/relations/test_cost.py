"""What keeps learning cheap must not change what it finds."""

import sqlite3
from collections import Counter
from contextlib import closing
from itertools import product

import pytest
from scrapy.http import HtmlResponse

from harvest_core.page import read_document
from relations.bookshop import BOOKS, book_page, shelf
from scrapy_dipre.patterns import excerpts, learner
from scrapy_dipre.patterns.learner import Learner
from scrapy_dipre.patterns.page import Page
from scrapy_dipre.patterns.seeds import Relation, Seed, stands_on
from scrapy_dipre.storage import page_store
from scrapy_dipre.storage.store import SqliteStore

MANY = [(f"{one[0]} and {other[0]}", one[1]) for one, other in product(BOOKS[:12], BOOKS)]
ENTRIES = {
    "rows": ("<table>{}</table>", "<tr><td>{}<td>{}"),
    "terms": ('<dl :x="1">{}</dl>', "<dt>{}</dt><!-- by --><dd>{}</dd>"),
    "lines": ("<p>{}</p>", "{} - {}<br>"),
}


class CountingStore(SqliteStore):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.loads = Counter()

    def load_page(self, page_id):
        self.loads[page_id] += 1
        return super().load_page(page_id)


def learn(seeds, pages, *, settle=True):
    """The items, and how often each stored page was loaded."""
    relation = Relation(("title", "author"), tuple(map(Seed, seeds)))
    with closing(sqlite3.connect(":memory:")) as db:
        one = Learner(relation, store := CountingStore(db, relation))
        for url, html in pages.items():
            one.observe(HtmlResponse(f"http://{url}", body=html, encoding="utf-8"))
            list(one.advance())
        list(one.settle() if settle else ())
        found = map(store.released, range(store.count_items()))
        return sorted(tuple(cell[0] for cell in item.cells) for item in found), store.loads


def long_page(kind):
    holder, entry = ENTRIES[kind]
    return holder.format("".join(entry.format(*book) for book in MANY))


@pytest.mark.parametrize("kind", ENTRIES)
def test_a_long_list_is_learnt_from_an_excerpt_and_read_whole(kind, monkeypatch):
    for name, value in {"MAX_RUNS": 500, "KEPT_RUNS": 150, "MAX_WHOLE_NODES": 100}.items():
        monkeypatch.setattr(excerpts, name, value)
    page, seeds = Page(read_document(long_page(kind))), MANY[130::211]
    short = excerpts.excerpt(page, keys := [Seed(seed).key for seed in seeds])
    assert len(short.runs) < len(page.runs) / 3
    assert all(stands_on(short, key) for key in keys)
    assert learn(seeds, {"a.test/": long_page(kind)}) == (sorted(MANY), {})


def test_a_long_list_s_items_are_sought_on_earlier_pages(monkeypatch):
    monkeypatch.setattr(learner, "LONG_LIST", 100)
    pages = {"b.test/": shelf(MANY[300:310] + BOOKS[:5]), "a.test/": long_page("rows")}
    assert learn(MANY[:3], pages)[0] == sorted(MANY + BOOKS[:5])


def test_later_items_are_sought_on_a_long_page_whose_words_were_not_indexed(monkeypatch):
    monkeypatch.setattr(page_store, "MAX_RUNS_INDEXED_AT_ONCE", 100)
    seeds = [("Night Train to Oslo", "Ivo Lund"), ("A Map of Salt Roads", "Jana Voss")]
    pages = {"a.test/": long_page("rows"), "b.test/": shelf(MANY[300:310] + seeds)}
    assert learn(seeds, pages)[0] == sorted(MANY + seeds)


def test_a_stored_page_is_loaded_once_for_all_studies_and_its_reading():
    pages = {f"a.test/book/{n}": book_page(n) for n in range(len(BOOKS))}
    items, loads = learn(BOOKS[:40:8], pages)
    assert items == sorted(BOOKS)
    assert max(loads.values()) <= 1


def test_a_rule_is_established_in_mid_crawl_though_few_pages_are_like_its_own():
    pages = {f"a.test/talk/{n}": f"<p>Topic {n}</p>" for n in range(150)}
    pages |= {f"a.test/book/{n}": book_page(n) for n in range(len(BOOKS))}
    pages |= {f"a.test/news/{n}": f"<p>Story {n}</p>" for n in range(60)}
    assert learn(BOOKS[:3], pages, settle=False)[0] == sorted(BOOKS)
