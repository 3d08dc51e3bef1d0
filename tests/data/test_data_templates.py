"""Markup or data, and the templates that keep the choice."""

import json

import pytest
from scrapy import Request
from scrapy.http import TextResponse

from data.goods import API, PAGE, answer, cards, good, goods, html, name, web_page
from harness import Reply
from scrapy_depta import HintError, Table, Template, TemplateError, extract, extract_all
from scrapy_depta.tables import LayoutMismatchError, Layouts
from scrapy_depta.tables.catalogue import entry_of, layout_of, read_entries, write_entries
from scrapy_depta.tables.mining import _are_unalike

OWN = ["id", "title", "price", "url"]


def titles(table):
    return [row["title"] for row in table.rows]


def names(numbers):
    return [name(n) for n in numbers]


def test_the_markup_stands_where_it_has_every_record():
    records = goods(range(8), lambda n: {"colour": f"shade {n}"})
    table = extract(web_page(records, cards(records)))
    assert (table.listed, len(table.rows), table.template.reads_data) == (None, 8, False)


@pytest.mark.parametrize("drawn", [0, 6])
def test_the_data_is_taken_where_the_page_draws_only_the_first_records(drawn):
    records = goods(range(30))
    page = web_page(records, cards(records[:drawn]))
    assert (titles(extract(page)), extract(page).columns) == (names(range(30)), OWN)
    assert extract_all(page)[0].rows == extract(page, containing=name(2)).rows == extract(page).rows


def test_the_variants_of_the_drawn_records_are_not_more_records():
    def variants(n):
        return {"variants": [{"sku": f"s{n}-{k}", "title": name(n), "size": k} for k in (1, 2)]}

    records = goods(range(8), variants)
    assert extract(web_page(records, cards(records))).listed is None


def test_undrawn_records_get_links_like_those_of_the_drawn_ones():
    bare = [{key: value for key, value in one.items() if key != "url"} for one in goods(range(30))]
    table = extract(web_page(bare, cards(goods())))
    assert (table.rows[29]["link"], table.kinds["link"]) == ("https://shop.example/p/729", "link")
    template = Template.from_dict(table.template.to_dict())
    assert template.apply(answer({"products": bare[9:]})).rows == table.rows[9:]


def test_a_whole_catalogue_in_the_data_does_not_replace_the_category_that_is_shown():
    records = goods(range(60))
    assert titles(extract(web_page(records, cards(records[::10])))) == names(range(0, 60, 10))
    stated = f"<p>6 results</p>{cards(records[:6])}"
    assert titles(extract(web_page(records, stated))) == names(range(6))


def test_a_slight_list_beside_undrawn_records_is_not_the_main_one():
    towns = "".join(f'<li><a href="/in/{t}">Shops in {t}</a></li>' for t in "ABCDEFGH")
    assert titles(extract(web_page(goods(range(20)), f"<ul>{towns}</ul>"))) == names(range(20))


@pytest.mark.parametrize("damage", [lambda text: text[:-40], lambda text: "[" * 5000 + text])
def test_malformed_data_costs_the_markup_nothing(damage):
    script = f'<script type="application/json">{damage(json.dumps(goods(range(30))))}</script>'
    page = f"<html><body><main>{cards(goods())}</main>{script}</body></html>"
    assert titles(extract(page, url=PAGE)) == titles(extract_all(page)[0]) == names(range(6))


def test_data_over_a_limit_costs_the_markup_nothing():
    records = goods(range(30), lambda n: {f"field_{n}_{k}": k for k in range(200)})
    assert titles(extract(web_page(records, cards(records[:6])))) == names(range(6))


def test_two_blocks_that_share_no_field_are_no_list():
    table = extract(web_page([], cards(goods())))
    rows = [
        {f"text_{n}": "a" if (n < 14) == first else None for n in range(16)} for first in (1, 0)
    ]
    assert _are_unalike(Table(rows, dict.fromkeys(rows[0], "text")))
    assert not _are_unalike(table)


def test_markup_states_a_total_too():
    assert extract(web_page([], f"<p>240 results</p>{cards(goods())}")).total == 240
    assert extract(web_page([], cards(goods()))).total is None
    in_data = extract(
        html(goods(), cards(goods())).replace('"products"', '"total": 81, "products"')
    )
    assert (in_data.listed, in_data.total) == (None, 81)


def test_hints_reach_the_richer_data_and_what_was_left_out_of_it():
    records = goods(range(8), lambda n: {"colour": f"shade {n}", "_score": 90.5 - n})
    page = web_page(records, cards(records))
    assert [table.listed is None for table in extract_all(page)] == [True, False]
    assert extract(page, containing="shade 3").columns == [*OWN, "colour"]
    chosen = extract(page, example={"what": name(1), "hue": "shade 1", "rank": 89.5})
    assert chosen.rows[2] == {"what": name(2), "hue": "shade 2", "rank": 88.5}
    with pytest.raises(HintError):
        extract(answer(records), containing="shade 99")


def test_a_template_reads_a_last_page_of_one_record_or_none():
    stored = json.dumps(extract(answer({"products": goods()})).template.to_dict())
    template = Template.from_dict(json.loads(stored))
    assert template.apply(answer({"products": [good(9, size="L")]})).columns == [*OWN, "size"]
    assert template.apply(answer({"products": [], "popular": goods()})) is None
    assert template.apply(web_page([], cards(goods()))) is None
    assert extract(web_page([], cards(goods()))).template.apply(answer(goods())) is None


@pytest.mark.parametrize(
    "change", [{"places": []}, {"columns": []}, {"keys": 3}, {"version": 99}, {"own_id": "x"}]
)
def test_a_damaged_template_is_refused(change):
    with pytest.raises(TemplateError):
        Template.from_dict(extract(answer(goods())).template.to_dict() | change)


def reopened(*, pinned=False):
    """Layouts from a file in which the user has renamed the title and deleted the price."""
    layouts = Layouts()
    layouts.read(answer({"products": goods()}))
    (entry,) = read_entries(write_entries(map(entry_of, layouts.layouts)))
    entry["columns"][1]["name"], entry["pinned"] = "thing", pinned
    del entry["columns"][2]
    layouts = Layouts()
    layouts.add(layout_of(entry))
    return layouts


def renamed(numbers):
    return [{"label" if k == "title" else k: v for k, v in good(n).items()} for n in numbers]


@pytest.mark.parametrize(
    ("later", "outcome"),
    [
        ({"products": goods(range(6, 12))}, "reused"),
        ({"data": {"items": goods(range(6, 12))}}, "relearnt"),
        ({"products": renamed(range(6, 12))}, "relearnt"),
        ({"data": {"items": renamed(range(6, 12))}}, "relearnt"),
    ],
)
def test_edits_hold_when_the_list_moves_or_a_key_is_renamed(later, outcome):
    reading = reopened().read(answer(later))
    assert reading.outcome == outcome
    assert reading.table.rows[0] == {
        "id": 706,
        "thing": name(6),
        "url": "https://shop.example/p/706",
    }


def test_a_pinned_template_gains_nothing_and_refuses_other_keys():
    layouts = reopened(pinned=True)
    wider = answer({"products": goods(more=lambda n: {"size": n})})
    assert layouts.read(wider).table.columns == ["id", "thing", "url"]
    assert layouts.read(answer({"products": [], "popular": goods()})).outcome == "no_list"
    with pytest.raises(LayoutMismatchError, match="no record has 'thing'"):
        layouts.read(answer({"products": renamed(range(6))}))


def test_a_sites_pages_and_its_api_share_their_columns():
    layouts = reopened()
    for source in (web_page(goods()), web_page(goods([7])), answer({"products": goods([8])})):
        reading = layouts.read(source)
        assert (reading.outcome, reading.table.columns) == ("reused", ["id", "thing", "url"])
        assert reading.table.identifying_kinds["id"] == "id"


def test_other_records_under_the_same_key_are_a_further_layout():
    people = [{"login": f"user{n}", "town": f"Town {n}", "price": n} for n in range(6)]
    reading = reopened().read(answer({"products": people}, API.replace("products", "people")))
    assert (reading.outcome, reading.table.columns) == ("learnt", ["login", "town", "price"])


def test_a_crawl_that_has_taken_the_data_keeps_to_it():
    layouts, short = Layouts(), goods(range(30, 36))
    pages = [web_page(goods(range(30)), cards(goods())), web_page(short, cards(short))]
    assert [layouts.read(page).table.columns for page in pages] == [OWN, OWN]


def test_a_crawl_that_began_in_markup_loses_no_undrawn_record_and_keeps_its_names():
    layouts, short = Layouts(), goods(range(30, 36))
    first = layouts.read(web_page(short, cards(short))).table
    later = layouts.read(web_page(goods(range(30)), cards(goods()))).table
    assert titles(later) == names(range(30))
    assert later.columns[:2] == first.columns[:2] == ["title", "link"]
    assert layouts.read(web_page(short, cards(short))).table.columns == later.columns


def test_a_file_of_version_2_keeps_a_page_to_its_markup():
    layouts = Layouts()
    columns = layouts.read(web_page([], cards(goods()))).table.columns
    content = write_entries(map(entry_of, layouts.layouts))
    (entry,) = read_entries(content.replace(b'"version": 4', b'"version": 2'))
    layouts = Layouts()
    layouts.add(layout_of(entry))
    reading = layouts.read(web_page(goods(range(30)), cards(goods())))
    assert (reading.outcome, reading.table.columns) == ("reused", columns)


def test_a_crawl_of_data_keeps_its_template_and_gives_details_types_and_a_report(serve, scrapy):
    records = goods(more=lambda n: {"added": f"2024-03-1{n}", "tags": [n, n + 1], "new": n < 2})
    pages = {"/api": Reply(json.dumps(records), headers={"Content-Type": "application/json"})}
    for n, record in enumerate(records):
        facts = f"<dl><dt>Maker</dt><dd>Works {n}</dd><dt>Depth</dt><dd>{n + 20}</dd></dl>"
        pages[record["url"]] = html([], f"<h2>{record['title']}</h2>{facts}")
    site = serve(pages)
    options = ("--templates", "t.json", "--typed", "--details", "--report", "r.html")
    for outcome in ("learnt", "reused"):
        run = scrapy.run("records", site.url("/api"), *options, "-O", "items.jsonl")
        assert (run.status, run.stats[f"depta/pages/{outcome}"]) == (0, 1), run.stderr
    wanted = {"_id": "701", "price": 11.5, "tags": [1, 2], "new": True, "maker": "Works 1"}
    assert wanted.items() <= run.items[1].items()
    assert name(1) in (scrapy.directory / "r.html").read_text()
    listed = scrapy.run("records", site.url("/api"), "--lists").stdout
    assert "--list 1 (taken): 6 rows of id, title" in listed
    refused = scrapy.run("records", site.url("/api"), "--xpaths")
    assert (refused.status, "Traceback" in refused.stderr) == (1, False)
    assert "which has no XPaths" in refused.stderr


def test_links_lead_to_the_site_whose_page_asked_another_for_them():
    records = [
        {"id": n, "name": f"Brass lamp {n}", "url": f"/p/{n}", "image": f"/uploads/{n}.jpg"}
        for n in range(5)
    ]
    request = Request("https://api.test/lamps", headers={"Origin": "https://shop.test"})
    body = json.dumps({"hits": records})
    row = extract(TextResponse(request.url, body=body, encoding="utf-8", request=request)).rows[1]
    assert (row["url"], row["image"]) == ("https://shop.test/p/1", "https://api.test/uploads/1.jpg")
