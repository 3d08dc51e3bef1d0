"""One templates file, or one crawl, among runs that ask for different things."""

import json
import threading

import pytest

from fields.test_joined_crawls import (
    OUTPUT,
    SPIDER,
    column,
    every,
    opened,
    product,
    shop,
    sku,
    title,
)
from harness import Reply, cluster_settings, wait_until
from report.reading import Shown
from scrapy_depta.fields.mapping import FieldMap, Pick
from scrapy_depta.fields.schema import schema_of
from scrapy_depta.tables import Hint, Layouts
from scrapy_depta.tables.catalogue import entry_of, layout_of
from scrapy_depta.tables.content import read_content

LIST = shop(mark=lambda n: f"<i class='made'>{1990 + n} · Leeds</i><b class='maker'>Acme</b>")[
    "/list?p=1"
]
FILE = ("--templates", "t.json")


def rerun(earlier=None, fields=None, **example):
    layouts = Layouts(Hint(example=example), fields and schema_of(fields))
    for entry in earlier.entries if earlier else ():
        layouts.restore(layout_of(entry_of(entry)))
    return layouts


def redesigned(html):
    html = html.replace("<ul>", "<div>").replace("</ul>", "</article></div>").replace("h3", "h2")
    return html.replace("<li>", "<article>", 1).replace("<li>", "</article><article>")


def first_row(layouts, html=LIST):
    return layouts.read(read_content(html, "http://shop.test/list")).table.in_fields().rows[0]


@pytest.mark.parametrize("fields", ["title,description", "what,description"])
@pytest.mark.parametrize(("when", "first"), [("1991 · Leeds", "1990 · Leeds"), ("1991", "1990")])
def test_an_examples_template_keeps_its_columns_after_a_run_with_fields(fields, when, first):
    example = {"when": when, "what": title(1)}
    first_row(taught := rerun(**example))
    other = rerun(taught, fields)
    assert list(first_row(other)) == fields.split(",")
    for later in (rerun(other), rerun(other, **example)):
        assert list(first_row(later).items()) == [("when", first), ("what", title(0))]


def test_a_field_that_was_not_asked_for_does_not_follow_its_slot_into_a_new_layout():
    first_row(taught := rerun(fields="title"))
    taught.layouts[0].spare_fields = FieldMap({"maker": (Pick("text of 4"),)})
    html = redesigned(LIST)
    first_row(relearnt := rerun(taught, "title"), html)
    assert len(relearnt.layouts) == 2
    assert first_row(rerun(relearnt, "maker"), html) == {"maker": "Acme"}


def test_pages_keep_their_default_names_and_an_edit_outlasts_them():
    named = rerun(fields="price")
    named.keep_pages("shop.test", FieldMap({"price": (Pick("mine"),)}, frozenset({"price"})))
    plain = rerun(named)
    assert plain.pages_of("shop.test") is None
    plain.keep_pages("shop.test", FieldMap({"name": (Pick("heading"),), "price": (Pick("p"),)}))
    picks = {"name": (Pick("heading"),), "price": (Pick("mine"),)}
    assert rerun(plain).pages_of("shop.test").picks == picks


def test_a_pinned_template_without_the_link_still_leads_to_the_pages(scrapy, serve):
    start = "records", serve(shop()).url("/list?p=1"), *FILE, *OUTPUT
    scrapy.run(*start, "--example", f"what={title(1)}")
    path = scrapy.directory / "t.json"
    path.write_text(path.read_text().replace('"pinned": false', '"pinned": true'))
    run = scrapy.run(*start, "--fields", "title", "--fields", "sku, price")
    assert list(run.items[0])[:3] == ["title", "sku", "price"] and column(run, "sku") == every(sku)
    assert "pinned template of 127.0.0.1, which has no line yet for title, sku" in run.stderr


def test_an_apis_own_addresses_lead_to_its_records(scrapy, serve):
    def api(visit):
        things = [{"id": n, "name": title(n), "url": site.url(f"/api/{n}")} for n in range(12)]
        number = visit.path.rpartition("/")[2]
        data = things[int(number)] | {"sku": sku(int(number))} if number.isdigit() else things
        return Reply(json.dumps(data), headers={"Content-Type": "application/json"})

    site = serve(api)
    settings = {"HARVEST_FIELDS": ["title", "sku"]}  # as JSON
    run = scrapy.run("records", site.url("/api/"), *OUTPUT, settings=settings)
    assert column(run, "sku") == every(sku)[:12]


def test_an_edited_source_that_no_page_has_is_named(scrapy, serve):
    start = "records", serve(shop()).url("/list?p=3"), *FILE, *OUTPUT, "--fields", "price,sku"
    scrapy.run(*start)
    data = json.loads((path := scrapy.directory / "t.json").read_text())
    data["templates"][0]["fields"]["price"] = {"from": "title", "part": "price 1"}
    data["templates"][1]["page_fields"]["sku"] = 'label "Code"'
    path.write_text(json.dumps(data))
    log = scrapy.run(*start).stderr
    assert "'price' is to come from title: price 1, which no page had" in log
    assert "'sku' is to come from label \"Code\", on the record's page, which" in log


def test_parts_and_the_nearest_are_told_in_words(scrapy, serve):
    def mark(n):
        return f"<i class='made'>{1970 + n} · Leeds</i><input type=hidden value=f3a9c1d07be24458>"

    url = serve(shop(mark=mark)).url("/list?p=1")
    run = scrapy.run(
        "records", url, "--fields", "title,year,top speed", "--report", "report.html", *OUTPUT
    )
    _, year, speed = Shown(scrapy).table("#fields")
    assert year[2].startswith("made: ")
    for text in (run.stderr, speed[2]):
        assert "'£10.50' in price" in text and "f3a9" not in text
        assert "need --details" in text and "--example 'top speed=VALUE'" in text


def test_a_field_of_only_the_last_pages_is_noticed(scrapy, serve):
    site = serve(shop(page=lambda n: product(n, f"<dl><dt>Warranty<dd>{n} months</dl>" * (n > 35))))
    run = scrapy.run("records", site.url("/list?p=1"), "--fields", "title,warranty", *OUTPUT)
    assert run.status == 3 and run.items[40]["warranty"] == "40 months"


def test_an_example_among_a_pages_facts_leaves_it_an_item(scrapy, serve):
    site = serve(shop())
    urls = [site.url(f"/item/{n}") for n in (1, 2, 3)]
    run = scrapy.run("records", *urls, "--fields", "title,bay", "--example", "bay=Q1x", *OUTPUT)
    assert {(i["title"], i["bay"]) for i in run.items} == {(title(n), f"Q{n}x") for n in (1, 2, 3)}


@pytest.mark.parametrize("fields", [(), ("--fields", "a,b")])
def test_an_examples_fields_outlast_a_change_of_layout(scrapy, serve, fields):
    pages = shop()
    site = serve(pages | {"/list?p=2": redesigned(pages["/list?p=2"])})
    example = "--example", f"a={title(1)}", "--example", "b=Q1x"
    run = scrapy.run("records", site.url("/list?p=1"), *example, *fields, *OUTPUT)
    assert [(i["a"], i["b"]) for i in run.items] == every(lambda n: (title(n), f"Q{n}x"))


def test_a_named_field_that_the_item_class_lacks_is_a_warning(scrapy, serve):
    scrapy.write("things.py", "import scrapy\nclass Thing(scrapy.Item): title = scrapy.Field()")
    arguments = "--fields", "title,price", "-s", "DEPTA_ITEM_CLASS=things.Thing"
    run = scrapy.run("records", serve(shop()).url("/list?p=3"), *arguments, *OUTPUT)
    assert "WARNING: DEPTA_ITEM_CLASS has no field for: price" in run.stderr


def test_xpaths_are_for_the_fields(scrapy, serve):
    site = serve(shop())
    run = scrapy.run("records", site.url("/list?p=1"), "--fields", "name,cost", "--xpaths")
    assert '"cost": record.xpath' in run.stdout and '"link"' not in run.stdout and not opened(site)


def test_workers_speak_of_the_whole_crawl(serve, workers, redis_url):
    pages = shop(mark=lambda n: f"<b class='brand'>Maker {n % 5}</b>" * (n < 16))
    gate, lists = threading.Event(), {"/list?p=1", "/list?p=2"}
    pages |= {"/": "<nav><a href='/list?p=1'>x</a><a href='/list?p=2'>x</a>"}
    pages |= {"/item/20": None, "/list?p=2": pages["/list?p=2"].partition("<nav>")[0]}

    def page(visit):
        if visit.target in lists:
            gate.wait(60)
        return pages.get(visit.target)

    site = serve(page)
    settings = cluster_settings(redis_url) | {
        "ADDONS": {"scrapy_depta.Addon": 100},
        "DEPTA_URLS": "/list",
        "HARVEST_FIELDS": "title,brand,sku",
        "CONCURRENT_REQUESTS": 1,
    }
    runners = [workers(), workers()]
    started = [r.start_crawl(SPIDER, "-a", f"url={site.url()}", settings=settings) for r in runners]
    wait_until(lambda: lists <= set(site.targets))
    gate.set()
    for runner, process in zip(runners, started, strict=True):
        run = runner.finish(process)
        assert len(run.items) == 16 and "No page had" not in run.stderr
        assert "Fields are missing in 1 row" in run.stderr
