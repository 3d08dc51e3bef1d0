"""What the crawl asks of the learner, and what its state keeps."""

import random
import sqlite3

import pytest
from scrapy.http import HtmlResponse

from harvest_core.crawl.state import State, StateError
from harvest_core.page import read_document
from harvest_core.page.folding import WORD, _fold_word, words
from harvest_core.rows.identity import id_of_values
from scrapy_dipre.patterns import learner as learner_module
from scrapy_dipre.patterns.learner import Learner
from scrapy_dipre.patterns.page import Page
from scrapy_dipre.patterns.seeds import Relation, Seed, SeedIndex
from scrapy_dipre.storage.provenance import look_up, provenance_of
from scrapy_dipre.storage.store import SqliteStore

FIELDS = ("title", "author")


def name(rng, length):
    syllables = [consonant + vowel for consonant in "bdklmnrst" for vowel in "aeiou"]
    return " ".join("".join(rng.choices(syllables, k=3)).title() for _ in range(length))


BOOKS = [(name(random.Random(n), 3), name(random.Random(-1 - n), 2)) for n in range(80)]
SEEDS = BOOKS[:3]


def listing(books):
    return "<ul>" + "".join(f"<li><i>{t}</i> by {a}</li>" for t, a in books) + "</ul>"


def shop(books):
    return {
        f"http://shop.test/{BOOKS.index((t, a))}": f"<h1>{t}</h1><p><b>By:</b> <a>{a}</a></p>"
        for t, a in books
    }


class Run:
    def __init__(self, seeds=SEEDS, fields=FIELDS, db=None, **options):
        relation = Relation(fields, tuple(map(Seed, seeds)))
        self.db = db or sqlite3.connect(":memory:")
        self.store = SqliteStore(self.db, relation)
        self.learner = Learner(relation, self.store, **options)

    def see(self, pages, advance=True):
        for url, html in pages.items():
            self.learner.observe(HtmlResponse(url, body=html, encoding="utf-8"))
            if advance:
                list(self.learner.advance())
            self.db.commit()
        return self

    def settle(self):
        list(self.learner.settle())
        return self

    @property
    def items(self):
        found = []
        while item := self.store.released(len(found)):
            found.append(tuple(cell[0] if cell else "" for cell in item.cells))
        return sorted(found)


def test_the_first_seeds_may_come_after_their_pages_and_outlive_the_run():
    run = Run(()).see(shop(BOOKS[:20]))
    assert not run.learner.add_seed({"page": "1"})
    for book in SEEDS:
        assert run.learner.add_seed(dict(zip(FIELDS, book, strict=True)))
    resumed = Run((), db=run.db).settle()
    assert resumed.learner.relation.fields == FIELDS
    assert resumed.items == sorted(BOOKS[:20])
    assert [book for book in BOOKS if resumed.store.is_taught(id_of_values(book))] == SEEDS


def test_a_seed_with_a_blank_field_is_found_and_does_no_harm():
    rows = [(*book, str(1900 + n)) for n, book in enumerate(BOOKS[:12])]
    cells = "".join("<tr><td>{}</td><td>{}</td><td>{}</td></tr>".format(*row) for row in rows)
    run = Run([*rows[:3], (*BOOKS[3], "")], (*FIELDS, "year"))
    run.see({"http://a.test/": f"<table>{cells}</table>"}).settle()
    assert run.items == sorted(rows)
    assert len(run.learner.diagnose().seen) == 4


def test_a_page_read_late_is_credited_with_its_items():
    gains = []
    pages = shop(BOOKS[:30][::-1])
    Run(on_read=lambda url, count: gains.extend([url] * count)).see(pages).settle()
    assert sorted(gains) == sorted(pages)


def test_searches_take_the_users_seeds_then_items_on_most_sites_and_none_twice():
    run = Run().see({"http://a.test/": listing(BOOKS[:20])})
    run.see({"http://b.test/": listing([*BOOKS[10:14], *BOOKS[40:50]])}).settle()
    first, second = (run.learner.seeds_to_search("c.test", limit) for limit in (3, 4))
    assert {seed.values for seed in first} == set(SEEDS)
    assert {seed.values for seed in second} == set(BOOKS[10:14])
    assert {seed.values for seed in run.learner.seeds_to_search("a.test", 99)} == set(BOOKS[40:50])


def test_rules_apply_with_no_seeds_and_nothing_is_learnt_or_kept():
    rules = Run().see(shop(BOOKS[:20])).settle().learner.rules()
    run = Run((), rules=rules, learning=False).see(shop(BOOKS[40:50]))
    run.see({"http://a.test/": listing(BOOKS[40:70])}).settle()
    assert run.items == sorted(BOOKS[40:50])
    assert not run.store.sample("a.test", 1)
    assert len(Run((), db=run.db, rules=rules, learning=False).learner.rules()) == len(rules)


def test_an_item_is_traced_in_a_closed_state_file(tmp_path):
    state = State(tmp_path / "state")
    pages = {"http://a.test/": listing(BOOKS[:20]), **shop(BOOKS[:20])}
    Run(db=state.db).see(pages).settle()
    state.close()
    found = look_up(tmp_path / "state", id_of_values(BOOKS[7]))
    assert found.item == dict(zip(FIELDS, BOOKS[7], strict=True))
    assert found.sites == ("a.test", "shop.test")
    assert {source.url for source in found.sources} == {"http://a.test/", "http://shop.test/7"}
    assert {source.pattern["site"] for source in found.sources} == set(found.sites)
    assert look_up(tmp_path / "state", "unknown") is None
    with pytest.raises(StateError, match="no state file"):
        look_up(tmp_path / "typo", "unknown")
    assert not (tmp_path / "typo").exists()


def test_the_diagnosis_says_what_became_of_each_seed_also_after_a_resume():
    pages = {"http://a.test/": listing([BOOKS[0], (BOOKS[1][0], "Anonymous"), *BOOKS[5:9]])}
    diagnosis = Run(db=Run().see(pages).settle().db).learner.diagnose()
    assert diagnosis.seen == (Seed(BOOKS[0]),)
    assert diagnosis.incomplete == ((Seed(BOOKS[1]), ("author",), "http://a.test/"),)
    assert diagnosis.never_seen == (Seed(BOOKS[2]),)
    assert {(r.site, r.test) for r in diagnosis.rejected} == {("a.test", "support")}
    unseen, partial, *failed = diagnosis.sentences()
    assert BOOKS[2][0] in unseen
    assert f"without its author '{BOOKS[1][1]}'" in partial
    assert "support test" in failed[0]


@pytest.mark.parametrize("steps", [0, 1, 5, 20])
def test_a_learner_killed_at_any_step_resumes_with_its_queue(tmp_path, steps):
    killed = Run(db=sqlite3.connect(tmp_path / "state")).see(shop(BOOKS[:40]), advance=False)
    settling = killed.learner.settle()
    for _ in range(steps):
        next(settling)
        killed.db.commit()
    next(settling)
    killed.db.close()
    resumed = Run(db=sqlite3.connect(tmp_path / "state")).settle()
    assert resumed.items == sorted(BOOKS[:40])
    assert len(resumed.learner.rules()) == 1
    resumed.db.close()


def test_a_page_fetched_again_counts_once_though_changed_or_evicted():
    pages = shop(BOOKS[:40])
    run = Run(max_pages=20).see(pages).settle()
    resumed = Run(db=run.db).see({url: f"{html}<p>12:00</p>" for url, html in pages.items()})
    assert resumed.settle().learner.counts["pages"] == resumed.learner.counts["items"] == 0
    assert {len(provenance_of(run.db, id_of_values(book)).sources) for book in BOOKS[:40]} == {1}


def test_the_page_store_stays_within_its_bytes_on_disk(tmp_path):
    state = State(tmp_path / "state")
    rng = random.Random(0)
    pages = {f"http://a.test/{n}": f"<p>{name(rng, 400)}</p>" for n in range(300)}
    run = Run(db=state.db, max_bytes=1_000_000).see(pages)
    kept = len(run.store.sample("a.test", 300))
    state.close()
    assert run.learner.counts["pages_evicted"] == 300 - kept > 200
    assert (tmp_path / "state").stat().st_size < 1_000_000


def test_the_seeds_in_memory_are_bounded_and_still_teach(monkeypatch):
    monkeypatch.setattr(learner_module, "MAX_INDEXED_SEEDS", 10)
    run = Run().see({"http://a.test/": listing(BOOKS[:60])})
    assert run.learner._index.size <= 10
    assert run.see(shop([*SEEDS, *BOOKS[60:]])).settle().items == sorted(BOOKS)


def test_plain_text_is_folded_like_any_other():
    rng = random.Random(0)
    for _ in range(500):
        text = "".join(rng.choices("abZ _-.,'\t1é", k=8))
        assert list(words(text)) == [_fold_word(word) for word in WORD.findall(text)]


def test_an_item_that_lacks_a_field_comes_only_if_no_page_has_all_of_it():
    def table(rows):
        row = '<tr><td class="t">{}</td><td class="a">{}</td><td class="y">{}</td></tr>'
        return "<table>" + "".join(row.format(*values) for values in rows) + "</table>"

    rows = [(*book, str(1900 + n)) for n, book in enumerate(BOOKS[:30])]
    undated = [(*book, "") for book in BOOKS[20:22]]
    pages = {"http://a.test/1": table([*rows[:14], *undated]), "http://a.test/2": table(rows[21:])}
    run = Run(rows[:3], (*FIELDS, "year")).see(pages).settle()
    assert run.items == sorted([*rows[:14], undated[0], *rows[21:]])


def test_long_values_are_found_and_take_little_room_in_the_index():
    rng = random.Random(0)
    keys = [Seed((name(rng, 100), "x")).key for _ in range(3)]
    index = SeedIndex()
    for key in keys:
        index.add(key)
    html = f"<p>{keys[0][0]}</p><p>{keys[1][0][:-1]}</p><p>x</p>"
    assert index.on(Page(read_document(html, "http://a.test/")).folded, ()) == keys[:1]
    assert sum(map(len, index._prefixes)) < 500
