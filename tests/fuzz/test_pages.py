"""Whatever a page holds, each reader gives a sound result or its own stated error."""

import json
import re
import sqlite3
from contextlib import closing
from dataclasses import make_dataclass
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from urllib.parse import urlsplit

from lxml.etree import XPath

from fuzz.generators import BOOKS, FORM, LAYOUTS, URL, clean_page, fuzz, odd_page, response
from harvest_core.details import Aligner, is_challenge, read_page
from harvest_core.page import read_document
from harvest_core.page.repair import repaired
from scrapy_deepweb.planning import Page, Planner, Query
from scrapy_deepweb.results.reader import ResultReader
from scrapy_deepweb.sources import find_search_form, follow
from scrapy_depta import (
    Template,
    extract,
    extract_all,
    extract_item,
    extract_items,
    next_page,
    typed_rows,
)
from scrapy_depta.fields.schema import schema_of
from scrapy_depta.tables.converting import Converter
from scrapy_dipre.page_types.outline import read_outline
from scrapy_dipre.patterns.learner import Learner
from scrapy_dipre.patterns.rulebook import Rulebook
from scrapy_dipre.patterns.seeds import Relation, Seed
from scrapy_dipre.storage.store import SqliteStore

NUMBERS = ["", "0", "-5", "0.1", "1e999", "1e-999", "1e9999999", "nan", "9" * 40, "²", "9999-12-31"]
FIELDS = ["title", "link", "image", "price", "author", "date", "year", "rating", "stock", "shelf"]
TYPES = [int, float, Decimal, bool, str, date, datetime, time, timedelta, list[str], list[int]]
SCRAPS = [*NUMBERS, *' ,.:-/()[]#@+%"\\\n\xa0$€kmhTZ5٣İ年', " · ", " - ", ": ", "PT", "by ", "May"]
SCRAPS += ["2024", "12", " ft ", " in", " pm", " days", " out of 5", "Ann"]


def as_exported(data):
    return json.loads(json.dumps(data, ensure_ascii=False, allow_nan=False).encode())


def test_repair_only_adds_end_tags_and_takes_those_of_the_page():
    def check(rng):
        html = odd_page(rng)
        mended = repaired(html)
        assert mended.count("<") - mended.count("</") <= html.count("<") - html.count("</")
        assert [mended.count(title) for title, _ in BOOKS] == [html.count(t) for t, _ in BOOKS]

    fuzz(check, 100)


def test_every_list_gives_even_rows_and_a_template_that_can_be_stored():
    def check(rng):
        page, other = odd_page(rng), response(odd_page(rng))
        for table in extract_all(rng.choice([page, response(page)]), url=URL):
            assert all(list(row) == table.columns for row in as_exported(table.rows))
            assert len(typed_rows(table)) == len(table.rows)
            stored = Template.from_dict(as_exported(table.template.to_dict()))
            assert stored.dtd() == table.template.dtd()
            for source in (response(page), other):
                one, two = table.template.apply(source), stored.apply(source)
                assert (one and one.rows) == (two and two.rows)

    fuzz(check, 100)


def test_a_good_template_keeps_its_columns_on_an_odd_page():
    tables = [extract(response(clean_page(layout))) for layout in LAYOUTS]

    def check(rng):
        page = response(odd_page(rng))
        for table in tables:
            if found := table.template.apply(page):
                assert found.columns[: len(table.columns)] == table.columns

    fuzz(check, 100)


def test_named_fields_give_exactly_their_keys():
    def check(rng):
        pages, fields = [response(odd_page(rng)) for _ in range(2)], rng.sample(FIELDS, 5)
        table = extract(pages[0], fields=fields)
        rows = [extract_item(pages[0], fields=fields), *extract_items(pages, fields=fields)]
        assert len(rows) == 3
        assert all(list(row) == fields for row in as_exported(rows + (table.rows if table else [])))
        assert as_exported(unnamed := extract_item(pages[1])) == unnamed

    fuzz(check, 15)


def test_odd_values_are_parted_and_converted_or_left_out():
    def check(rng):
        scraps = rng.choices(SCRAPS, k=rng.randint(1, 8))
        texts = ["".join([*scraps, *rng.choices(SCRAPS, k=n % 3)]) for n in range(5)]
        records = [{"id": n, "title": BOOKS[n][0], "note": text} for n, text in enumerate(texts)]
        table = extract(json.dumps(records), url=URL, fields=FIELDS)
        assert [list(row) for row in table.rows] == [FIELDS] * len(texts)
        name = rng.choice([*FIELDS, "cook_time", "duration_ms"])
        for declared in TYPES:
            converter = Converter(schema_of(make_dataclass("Item", [(name, declared)])))
            values = [row[name] for row in converter.rows([{name: text} for text in texts])]
            kind = getattr(declared, "__origin__", declared)
            assert all(value is None or isinstance(value, kind) for value in values)

    fuzz(check, 30)


def test_exported_xpaths_are_python():
    def check(rng):
        if table := extract(response(odd_page(rng))):
            xpaths = table.xpaths()
            compile(str(xpaths), "callback", "exec")
            assert not xpaths.records or XPath(xpaths.records)

    fuzz(check, 40)


def test_the_next_page_and_the_outline_have_only_web_addresses():
    def check(rng):
        page = response(odd_page(rng))
        links = [url for urls in read_outline(read_document(page)).links.values() for url in urls]
        for url in filter(None, [next_page(page), *links]):
            assert urlsplit(url).scheme in ("http", "https")

    fuzz(check, 200)


def test_detail_fields_can_be_exported():
    def check(rng):
        aligner, pages = Aligner(), [read_page(response(odd_page(rng))) for _ in range(2)]
        for page in pages:
            aligner.study(page)
        rows = [{"title": title} for title, _ in BOOKS[:2]]
        found = [aligner.fields(p, rows[0]) or {} for p in pages if not is_challenge(p)]
        assert as_exported(found) == found
        assert len(aligner.columns(rows[: len(found)], found)) == len(found)

    fuzz(check, 100)


def test_a_form_that_is_found_can_be_filled():
    def check(rng):
        if form := find_search_form(response(odd_page(rng))):
            assert form.fill(Query()).method in ("GET", "POST")
            assert len({field.name for field in form.fields}) == len(form.fields)

    fuzz(check, 300)


def test_odd_ranges_and_odd_results_never_stop_the_planner():
    def check(rng):
        bounds = (f'{name}="{rng.choice(NUMBERS)}"' for name in ("min", "max", "step", "value"))
        kind = rng.choice(["number", "range", "date", "text"])
        html = FORM.replace('type="number"', f'type="{kind}" required {" ".join(bounds)}')
        form = find_search_form(response(html.replace("2000", rng.choice(NUMBERS))))
        planner, reader = Planner(form.fields), ResultReader(form, response(html))
        cells = [(name, rng.choice(NUMBERS)) for name in ("1,000", "1,100", "of 60")]
        page = re.sub(rng.choice(["<a href=.\\?page.*?</a>", "^$"]), "", clean_page(LAYOUTS[1]))
        for old, new in cells:
            page = page.replace(old, new)
        shown, emitted, asked = set(), [], []
        for number in range(25):
            for ask in planner.take(1):
                assert form.fill(ask.query).url.startswith("http://shop.test/search")
                answer = response(page.replace("id=", f"id={rng.choice([0, number])}"))
                result = reader.read(answer, ask.cursor)
                shown.update(row.id for row in getattr(result, "rows", ()))
                emitted += [row.id for row in planner.tell(ask, result)]
                asked.append(ask.key)
        coverage = planner.coverage()
        assert len(asked) == len(set(asked))
        assert 0 < coverage.rows == len(emitted) == len(set(emitted))
        assert set(emitted) <= shown
        assert as_exported(coverage.to_dict())["reasons"]
        assert not (planner.take(1) and coverage.verdict.is_success)
        assert coverage.verdict.value != "complete" or coverage.total == coverage.rows

    fuzz(check, 15)


def test_result_pages_give_rows_with_ids():
    form_page = response(FORM)
    form = find_search_form(form_page)

    def check(rng):
        reader = ResultReader(form, form_page)
        for _ in range(2):
            answer = reader.read(response(odd_page(rng)))
            if isinstance(answer, Page):
                assert all(row.id for row in answer.rows)
                assert not answer.next or follow(answer.next).url
        ResultReader(form, form_page).restore(as_exported(reader.to_dict()))

    fuzz(check, 60)


def test_patterns_learnt_from_odd_pages_can_be_stored():
    relation = Relation(("title", "author"), tuple(map(Seed, BOOKS[:3])))

    def check(rng):
        with closing(sqlite3.connect(":memory:")) as db:
            learner = Learner(relation, SqliteStore(db, relation))
            for number in range(2):
                learner.observe(response(odd_page(rng), f"{URL}{number}"))
            list(learner.settle())
            learner.diagnose()
            book = Rulebook.of(relation, learner.rules())
        assert len(Rulebook.from_dict(as_exported(book.to_dict())).rules) == len(book.rules)

    fuzz(check, 30)
