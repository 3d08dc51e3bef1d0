"""Values that a route joins, on small sites that are read in memory."""

import re
import sqlite3

import pytest
from scrapy.http import HtmlResponse

from relations.bookshop import BOOKS as SHELF
from scrapy_dipre.crawl.joining import Joiner
from scrapy_dipre.inputs.task import Task
from scrapy_dipre.patterns.learner import Learner
from scrapy_dipre.patterns.seeds import Relation, Seed
from scrapy_dipre.storage.store import SqliteStore

BOOKS = SHELF[::9]
BY_SEEDS = Task(Relation(("title", "author"), tuple(map(Seed, BOOKS[:3]))))
EXPRESSIONS = re.compile(r"title\d+"), re.compile(r"pay\d+")


def join(pages, task):
    """The items' cells, and whether their joining is in doubt."""
    db = sqlite3.connect(":memory:")
    store = SqliteStore(db, task.relation, task.expressions)
    learner = Learner(task.relation, store)
    for path, html in pages.items():
        learner.observe(HtmlResponse(f"http://a.test{path}", body=html, encoding="utf-8"))
    joiner = Joiner(db, store, task, learner.counts, 0.5)
    list(joiner.join(task.relation.seeds, last_resort=True))
    return [store.released(n).cells for n in range(store.count_items())], bool(joiner.guessed)


def site(credits, titles=None):
    titles = titles or [title for title, _ in BOOKS]
    rows = "".join(f'<li><b>{x}</b> <a href="/b/{n}">More</a>' for n, x in enumerate(titles))
    pages = {f"/b/{n}": f"<main>{x}<p>In Stock</p></main>" for n, x in enumerate(credits)}
    return {"/": f"<ul>{rows}</ul>", **pages}


@pytest.mark.parametrize(
    ("around", "each", "between"),
    [
        ("<h2>Authors</h2><p>{}</p>", "<span class=au>{}</span>", ", "),
        ("<div>By {}</div>", "<a href=/x>{}</a>", " and "),
        ("<div>{}</div>", "<a href=/x>{}</a>", " "),
        ("<ul>{}</ul>", "<li><a href=/x>{}</a></li>", ""),
        ("<h2>Authors</h2><ul>{}</ul>", "<li>{}</li>", ""),
        ("<dl><dt>Author</dt>{}</dl>", "<dd>{}</dd>", ""),
        ("<table>{}</table>", "<tr><th>Author</th><td>{}</td></tr>", ""),
        ("{}", "<p class=by>{}</p>", ""),
        ("<p class=by>{}</p>", "{}", "<br>"),
    ],
)
@pytest.mark.parametrize("shared", [(5, 7), (1, 7)], ids=["others", "a seed"])
def test_every_value_of_a_linked_page_s_field_is_given(around, each, between, shared):
    names = [[by, *["Ann Smith", "Bob Jones"] * (n in shared)] for n, (_, by) in enumerate(BOOKS)]
    credits = [around.format(between.join(map(each.format, own))) for own in names]
    cells, is_doubted = join(site(credits), BY_SEEDS)
    pairs = sorted((title, name) for (title,), authors in cells for name in authors)
    wanted = sorted((book[0], name) for book, own in zip(BOOKS, names, strict=True) for name in own)
    assert (pairs, is_doubted) == (wanted, False)


def test_a_value_further_down_the_page_is_not_the_record_s():
    credits = [f"<p class=by>{author}</p>" for _, author in BOOKS]
    credits[5] += "<h2>See also</h2><p class=by>Ann Smith</p>"
    assert join(site(credits), BY_SEEDS)[0] == [((title,), (by,)) for title, by in BOOKS]


def test_breaks_links_and_signs_in_joined_values():
    titles = [title for title, _ in BOOKS[:6]] + ["Tab 9+", "Tab 9"]
    authors = [author for _, author in BOOKS[:6]] + ["Ann Smith"] * 2
    credits = [f"<div>By <b>{author}</b></div>" for author in authors]
    credits[4] = credits[4].replace("<b>", "<a href=/x><b>")
    credits[5] = f"<div>By <b>{authors[5].replace(' ', '<br>')}</b></div>"
    shown = [title.replace(" ", "<br>" if n in (1, 3) else " ") for n, title in enumerate(titles)]
    wanted = [((title,), (author,)) for title, author in zip(titles, authors, strict=True)]
    assert sorted(join(site(credits, shown), BY_SEEDS)[0]) == sorted(wanted)


def run_of(names, markup):
    texts = ({"t": "title", "p": "pay"}.get(name[0], "") + name[1:] for name in names.split())
    body = "".join(markup[text[0]].format(text) if text else "<br>" for text in texts)
    task = Task(Relation(("title", "pay"), ()), expressions=EXPRESSIONS)
    cells, is_doubted = join({"/": f"<div>{body}</div>"}, task)
    return [title[5:] + pay[3:] for (title,), (pay,) in cells], is_doubted


BARE = {"t": "<b>{}</b> ", "p": "<i>{}</i> "}
ENTRIES = {"t": "<li>{}</li>", "p": "<li>{}</li>"}


@pytest.mark.parametrize(
    ("names", "markup", "is_doubted"),
    [
        ("t1 p1 t2 p2 t3 p3", BARE, False),
        ("t1 p1 t2 t3 p3 t4", BARE, False),
        ("t1 p1 t2 p2 t3 p3", ENTRIES, False),
        ("t1 p1 p2 t3 p3 t4 p4", BARE, True),
        ("p1 t2 p2 t3 p3", BARE, True),
        ("t1 t2 p3 t4 p5", ENTRIES, True),
    ],
)
def test_a_run_that_may_have_lost_a_record_s_start_is_doubted(names, markup, is_doubted):
    assert run_of(names, markup)[1] == is_doubted


def test_lines_keep_a_value_from_its_neighbour():
    assert run_of("p0 / t1 p1 / t2 / p3 / t4 p4 / t5 p5", BARE) == (["11", "44", "55"], False)
