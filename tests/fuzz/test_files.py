"""A damaged file is refused with one clear error as it is read, or else it works."""

import json
import sqlite3
from contextlib import closing
from types import SimpleNamespace

from scrapy.settings import Settings

from fuzz.generators import BOOKS, LAYOUTS, TEXTS, URL, URLS, clean_page, fuzz, mutated, response
from harvest_core.crawl.settings import SettingError
from harvest_core.page import read_document
from scrapy_depta import Template, TemplateError, extract_all, typed_rows
from scrapy_depta.tables import Layout
from scrapy_depta.tables.catalogue import entry_of, layout_of, read_entries, write_entries
from scrapy_dipre.inputs.seeds import read_seeds
from scrapy_dipre.patterns.learner import Learner
from scrapy_dipre.patterns.page import Page
from scrapy_dipre.patterns.rulebook import Rulebook
from scrapy_dipre.patterns.rules import SAVED, PatternError, read_page
from scrapy_dipre.patterns.seeds import Relation, Seed
from scrapy_dipre.routes.data_graph import Sheet
from scrapy_dipre.routes.places import Place, occurrences
from scrapy_dipre.routes.routes import Route, Source, route_graph
from scrapy_dipre.storage.store import SqliteStore

PAGES = [clean_page(layout) for layout in LAYOUTS]
RELATION = Relation(("title", "author"), tuple(map(Seed, BOOKS[:3])))


def test_a_damaged_template_is_refused_or_works():
    saved = [(page, extract_all(page)[0].template.to_dict()) for page in PAGES]

    def check(rng):
        page, data = rng.choice(saved)
        try:
            template = Template.from_dict(mutated(rng, data))
        except TemplateError as error:
            assert "\n" not in str(error)
            return
        for html in (page, page.replace("</a>", "</a><u>new</u>")):
            if table := template.apply(html):
                assert len(typed_rows(table)) == len(table.rows)
                assert Template.from_dict(json.loads(json.dumps(table.template.to_dict()))).dtd()

    fuzz(check, 300)


def test_a_damaged_templates_file_is_refused_or_can_be_saved_again():
    entries = [entry_of(Layout("shop.test", extract_all(page)[0].template)) for page in PAGES]

    def check(rng):
        data = json.loads(write_entries([rng.choice(entries)]))
        data["templates"][0]["columns"].pop()
        content = json.dumps(mutated(rng, data)).replace(": 7", ": " + "7" * 5000).encode()
        try:
            layouts = list(map(layout_of, read_entries(content[: rng.choice([99, None, None])])))
        except TemplateError:
            return
        assert len(read_entries(write_entries(map(entry_of, layouts)))) == len(layouts)

    fuzz(check, 200)


def learn(page, **options):
    with closing(sqlite3.connect(":memory:")) as db:
        learner = Learner(RELATION, SqliteStore(db, RELATION), **options)
        learner.observe(response(page))
        list(learner.settle())
        return learner.rules()


def test_damaged_patterns_are_refused_or_work():
    saved = [(page, Rulebook.of(RELATION, learn(page)).to_dict()) for page in PAGES]
    assert all(data["rules"] for _, data in saved)

    def check(rng):
        page, data = rng.choice(saved)
        try:
            book = Rulebook.from_dict(mutated(rng, data))
        except PatternError as error:
            assert "\n" not in str(error)
            return
        sightings = read_page(
            book.rules, Page(read_document(response(page))), Relation(book.fields, ())
        ).sightings
        assert all(len(one.reading.key) == len(book.fields) for one in sightings)
        learn(page, rules=book.rules, learning=False)

    fuzz(check, 400)


def test_a_damaged_route_is_refused_or_works():
    sheet = Sheet(Page(read_document(response(PAGES[0]))))
    pages = SimpleNamespace(load=lambda url: sheet, resolve=lambda url: url and URL)
    titles, authors = (
        Place.shared_by([next(occurrences(sheet.page, value)) for value in values])
        for values in zip(*BOOKS, strict=True)
    )
    route = Route((titles.path,), (Source(0, titles, False), Source(1, authors, True)), 0)
    assert route_graph(pages, route, [URL])
    saved = SAVED.dump(route)

    def check(rng):
        try:
            damaged = SAVED.load(Route, mutated(rng, saved), "route")
        except PatternError as error:
            assert str(error).startswith("route")
            return
        assert len(route_graph(pages, damaged, [URL])) <= 1

    fuzz(check, 200)


def test_damaged_seeds_are_refused_or_can_be_stored(tmp_path):
    path = tmp_path / "seeds"
    items = [{"title": t, "author": a, "_url": "http://shop.test/"} for t, a in BOOKS]
    table = "\n".join(map(",".join, [items[0], *(item.values() for item in items)]))

    def check(rng):
        text = rng.choice([table, json.dumps(mutated(rng, items))])
        for _ in range(rng.randrange(3)):
            start = rng.randrange(len(text))
            odd = rng.choice([*TEXTS, *URLS, *',;\t"\r\n' * 5, "sep=\n", "[" * 2000])
            text = text[:start] + odd + text[start + rng.choice([0, 1, 20]) :]
        path.write_bytes(text.encode(rng.choice(["utf-8", "utf-16"]), "surrogatepass"))
        try:
            relation = read_seeds(Settings({"DIPRE_SEEDS": str(path)})).relation
        except SettingError as error:
            assert str(error).startswith("Cannot use the seeds in")
            return
        with closing(sqlite3.connect(":memory:")) as db:
            assert Learner(relation, SqliteStore(db, relation)).relation.seeds == relation.seeds

    fuzz(check, 300)
