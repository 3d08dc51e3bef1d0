"""The mapping of fields in a templates file, and what a run says of each field."""

import json
from datetime import date, datetime, time
from decimal import Decimal

import pytest

from report.reading import DOUBTFUL, Shown
from scrapy_depta import Template, extract
from scrapy_depta.crawl.sharing import dump_row, load_row
from shop import listing, titles

FILE, OUT = ("--templates", "t.json"), ("-O", "items.jsonl")


def with_subtitles(html):
    return html.replace("</h2>", '</h2><p class="by">1998 · Stoneware</p>', 3).replace(
        '</h2><p class="summary', '</h2><p class="by">2004 · Porcelain</p><p class="summary'
    )


def own_page(visit):
    number = visit.path.rpartition("/")[2]
    facts = f"<dl><dt>SKU</dt><dd>T-{number}</dd><dt>Shelf</dt><dd>S{number}</dd></dl>"
    return f"<html><body><main><h1>Teapot model {number}</h1>{facts}</main></body></html>"


@pytest.fixture
def site(serve):
    pages = {f"/list?p={n}": listing(n, f"/list?p={n + 1}" if n < 2 else None) for n in (1, 2)}
    own = {f"/item/{n}-{place}": own_page for n in (1, 2) for place in range(6)}
    return serve({**{target: with_subtitles(html) for target, html in pages.items()}, **own})


@pytest.fixture
def records(site, scrapy):
    url = site.url("/list?p=1")
    return lambda fields, *args: scrapy.run("records", url, "--fields", fields, *OUT, *args)


def entries(scrapy):
    return json.loads((scrapy.directory / "t.json").read_text())["templates"]


def edit(scrapy, change, number=0):
    path = scrapy.directory / "t.json"
    data = json.loads(path.read_text())
    change(data["templates"][number])
    path.write_text(json.dumps(data))


def rename(entry, old, new):
    next(column for column in entry["columns"] if column["name"] == old)["name"] = new


def test_a_second_run_reads_alike_and_leaves_the_file_alone(scrapy, records):
    first = records("name,cost,year,sku", *FILE)
    text = (scrapy.directory / "t.json").read_text()
    assert '"name": "title",\n        "cost": "price",' in text
    assert [first.items[0][name] for name in ("cost", "year", "sku")] == ["$10.50", "1998", "T-1-0"]
    assert records("name,cost,year,sku", *FILE).items == first.items
    assert (scrapy.directory / "t.json").read_text() == text


def test_an_edit_holds_through_other_fields_a_renaming_and_a_redesign(site, scrapy, records):
    records("name,cost", *FILE)
    edit(scrapy, lambda entry: entry["fields"].update(name="summary"))
    edit(scrapy, lambda entry: rename(entry, "price", "amount"))
    assert list(records("cost,year", *FILE).items[0]) == ["cost", "year", "_url", "_id"]
    assert entries(scrapy)[0]["fields"]["cost"] == "amount"
    page = site.pages["/list?p=2"]
    site.pages["/list?p=2"] = page.replace('"products"', '"tiles"').replace("h2", "h4")
    run = records("name,cost", *FILE)
    assert run.stats["depta/pages/relearnt"] == 1
    assert [item["name"][:14] for item in run.items] == ["Glazed by hand"] * 12
    assert run.items[-1]["cost"] == "$25.50"


def test_a_field_can_be_switched_off_or_read_elsewhere_on_a_records_page(scrapy, records):
    records("title,price,sku", *FILE)
    edit(scrapy, lambda entry: entry["fields"].update(price=False))
    edit(scrapy, lambda entry: entry["page_fields"].update(sku='label "Shelf"'), 1)
    run = records("title,price,sku", *FILE)
    assert [(item["price"], item["sku"]) for item in run.items[:1]] == [(None, "S1-0")]


def test_a_pinned_template_gains_a_mapping(scrapy, site, records):
    scrapy.run("records", site.url("/list?p=1"), *FILE)
    edit(scrapy, lambda entry: entry.update(pinned=True))
    assert [item["name"] for item in records("name", *FILE).items] == titles(1, 2)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"name": "titel"}, "the field 'name' is from 'titel', which \"columns\" lacks"),
        ({"name": {"from": "title", "part": "the nice bit"}}, "in the field 'name', "),
        ({"name": {"column": "title"}}, "the field 'name' needs a source"),
        ({"name": 3}, "the field 'name' needs a source"),
        (["name"], '"fields" must be an object'),
    ],
)
def test_a_mistake_is_named_before_any_request(site, scrapy, records, fields, cause):
    records("name", *FILE)
    edit(scrapy, lambda entry: entry.update(fields=fields))
    site.visits.clear()
    run = records("name", *FILE)
    assert (run.status, site.visits) == (1, []) and cause in run.stderr


def test_a_template_as_data_keeps_its_fields():
    table = extract(with_subtitles(listing(1)), url="http://shop.test/", fields="cost,year")
    template = Template.from_dict(json.loads(json.dumps(table.template.to_dict())))
    rows = template.apply(with_subtitles(listing(2)), url="http://shop.test/").rows
    assert rows[0] == {"cost": "$20.50", "year": "1998"}


def test_the_log_and_the_report_tell_of_each_field(scrapy, records):
    run = records("title,sku,wingspan", "--report", "report.html")
    (warning,) = [line for line in run.stderr.splitlines() if "wingspan" in line]
    assert warning.startswith("WARNING: No page had the field 'wingspan'. The nearest: ")
    assert (run.stats["harvest/fields/sku"], run.stats["harvest/fields/wingspan"]) == (12, 0)
    report = Shown(scrapy)
    title, sku, wingspan = report.table("#fields")
    assert title == ["title", "100%", "title"]
    assert sku == ["sku", "100%", 'label "SKU", on the record\'s page']
    assert wingspan[1] == "0%" and wingspan[2].startswith("No page had it.")
    assert report.headline == DOUBTFUL and "Found 2 of 3 fields." in report.findings


@pytest.mark.parametrize(
    ("fields", "cause"),
    [("title,title", "title"), (",", "Cannot use the fields"), ("no.such.Item", "cannot load")],
)
def test_bad_fields_stop_the_crawl_at_its_start(site, records, fields, cause):
    run = records(fields)
    assert (run.status, site.visits) == (1, []) and cause in run.stderr


ITEM = """
import enum
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal

class Clay(enum.Enum):
    STONEWARE = "Stoneware"

@dataclass
class Pot:
    price: Decimal
    material: Clay
    duration: timedelta
"""


def test_every_declared_type_reaches_the_feed(serve, scrapy):
    clays = ["Stoneware", "Porcelain"] * 3
    cards = "".join(
        f'<li><a href="/{n}">Pot number {n}</a> <b>${n}.50</b> <i class="material">{clay}</i>'
        f'<span class="duration">1 h {n}5 min</span></li>'
        for n, clay in enumerate(clays, 1)
    )
    scrapy.write("pots.py", ITEM)
    url = serve({"/": f"<main><ul>{cards}</ul></main>"}).url()
    run = scrapy.run("records", url, "--fields", "pots.Pot", *OUT)
    assert (run.status, len(run.items)) == (0, 6)
    assert list(run.items[0].values())[:3] == ["1.50", "Stoneware", "PT1H15M"]
    assert "The field 'material' is None in 3 rows" in run.stderr


def test_typed_values_come_back_from_another_worker():
    row = {"a": Decimal("1.50"), "b": [date(2024, 5, 3)], "c": time(9), "d": datetime(2024, 5, 3)}
    assert load_row(json.loads(json.dumps(dump_row(row)))) == row
