"""The templates file and hints, through real crawls."""

import json
import zipfile

import pytest

from harness import wait_until
from listings.pages import each, page
from shop import listing, titles, titles_in

OUT = ("-O", "items.jsonl")
FILE = ("--templates", "t.json")
BRANDS = each('<li><a href="/brand/{n}">{name}</a> <i>{n}7 designs</i></li>')


def redesigned(html):
    return html.replace('class="products"', 'class="tiles"').replace("h2", "h4")


def with_brands(html):
    return html.replace("</body>", f"<aside><ol>{BRANDS}</ol></aside></body>")


@pytest.fixture
def site(serve):
    pages = {f"/list?p={n}": listing(n, f"/list?p={n + 1}" if n < 3 else None) for n in (1, 2, 3)}
    return serve({target: with_brands(html) for target, html in pages.items()})


@pytest.fixture
def records(site, scrapy):
    return lambda *args: scrapy.run("records", site.url("/list?p=1"), *args)


def edit(scrapy, old, new):
    path = scrapy.directory / "t.json"
    path.write_text(path.read_text().replace(old, new))
    return path


def test_edits_hold_through_a_redesign_and_runs_add_no_duplicates(site, scrapy, records):
    records(*FILE)
    path = edit(scrapy, '"name": "title"', '"name": "teapot"')
    lines = [line for line in path.read_text().splitlines() if '"name": "price"' not in line]
    path.write_text("\r\n".join(lines), encoding="utf-16")
    assert list(records(*FILE, *OUT).items[0]) == ["teapot", "link", "summary", "_url", "_id"]
    site.pages["/list?p=2"] = redesigned(site.pages["/list?p=2"])
    run = records(*FILE, *OUT)
    assert [item["teapot"] for item in run.items] == titles(1, 2, 3)
    assert not any("price" in item for item in run.items)
    assert f"The layout has changed at {site.url('/list?p=2')}: its records" in run.stderr
    assert run.stats["depta/pages/relearnt"] == 1
    saved = path.read_bytes()
    assert records(*FILE, *OUT).stats["depta/pages/reused"] == 3
    assert path.read_bytes() == saved


def test_a_pinned_mismatch_is_an_error_and_the_pager_goes_on(site, scrapy, records):
    records(*FILE)
    path = edit(scrapy, '"pinned": false', '"pinned": true')
    saved = path.read_bytes()
    site.pages["/list?p=2"] = redesigned(site.pages["/list?p=2"])
    run = records(*FILE, *OUT)
    assert (run.status, run.stats["depta/pages/mismatched"]) == (1, 1)
    assert titles_in(run.items) == titles(1, 3)
    assert path.read_bytes() == saved


def test_the_file_is_saved_at_once_and_a_pin_made_meanwhile_is_kept(site, scrapy, records):
    second = site.pages["/list?p=2"].replace("<h2", "<i>New</i><h2", 2)

    def pin(visit):
        wait_until((scrapy.directory / "t.json").exists)
        edit(scrapy, '"pinned": false', '"pinned": true')
        return redesigned(second)

    site.pages["/list?p=2"] = pin
    records(*FILE, *OUT)
    entries = json.loads((scrapy.directory / "t.json").read_text())["templates"]
    assert [entry["pinned"] for entry in entries] == [True, False]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"version": 1, "name": "other"}', "not a templates file"),
        ('{"format": "scrapy-harvest templates", "version": 5}', "format version 5"),
        ('{\n"format" "x"}', "line 2"),
    ],
)
def test_a_bad_file_is_refused_and_left_alone(site, scrapy, records, content, cause):
    path = scrapy.write("t.json", content)
    run = records(*FILE)
    assert (run.status, path.read_text(), site.visits) == (1, content, [])
    assert cause in run.stderr


def test_a_file_in_a_zipped_egg_is_read(scrapy, records):
    records(*FILE)
    with zipfile.ZipFile(scrapy.directory / "shop.egg", "w") as egg:
        egg.write(edit(scrapy, '"name": "title"', '"name": "teapot"'), "shop/t.json")
    assert "teapot" in records("--templates", "shop.egg/shop/t.json", *OUT).items[0]


def test_saved_pages_of_different_sites_are_no_changed_layout(scrapy):
    scrapy.write("a.html", listing(1))
    scrapy.write("b.html", page(f"<ol>{BRANDS}</ol>"))
    run = scrapy.run("records", "a.html", "b.html", *OUT)
    assert run.stderr.startswith("Verdict: probably_complete")
    assert run.stats["depta/pages/learnt"] == 2


def test_pages_before_the_example_keep_their_rows_and_the_file_remembers_it(records):
    run = records("--example", "pot=Teapot model 3-1", "--example", '{"cost": 31.50}', *FILE, *OUT)
    assert [item["pot"] for item in run.items] == titles(1, 2, 3)
    assert list(run.items[0]) == ["pot", "cost", "_url", "_id"]
    assert records(*FILE, *OUT).items == run.items


def test_a_hint_that_is_never_found_is_one_error(records):
    run = records("--containing", "Samovar", *OUT)
    assert (run.status, run.items, run.stats["depta/pages/unmatched"]) == (1, [], 3)
    error, _verdict = run.stderr.splitlines()
    assert error.endswith("(and 2 more): no list on the page has the text 'Samovar'")


def test_another_list_is_shown_and_taken_and_never_swapped_for_the_main_one(site, records):
    assert "--list 2: 6 rows" in records("--lists", *FILE).stdout
    site.pages["/list?p=2"] = listing(2, "/list?p=3")
    run = records("--list", "2", *FILE, *OUT)
    assert titles_in(run.items) == each("{name}", between="|").split("|")
    assert site.targets[-1] == "/list?p=3"
    assert (run.status, run.stats["depta/pages/unmatched"]) == (1, 1)


def test_the_xpaths_and_the_dtd_are_printed_once(records):
    printed = records("--xpaths", "--dtd", *OUT).stdout
    assert printed.count("<!ELEMENT record") == printed.count("response.xpath(") == 1


def test_a_spider_steers_each_page(site, scrapy):
    spider = f"""
        import scrapy
        from scrapy_depta import ListingPage

        class Shop(scrapy.Spider):
            name = "shop"
            start_urls = [{site.url("/list?p=1")!r}]

            def parse(self, response):
                yield ListingPage.from_response(response, example={{"brand": "Oak stool"}})
                yield ListingPage.from_response(response)
    """
    items = scrapy.crawl(spider, settings={"ADDONS": {"scrapy_depta.Addon": 1}}).items
    assert sum("brand" in item for item in items) == 6
    assert [item["title"] for item in items if "title" in item] == titles(1)


def test_a_page_for_which_there_is_no_room_to_wait_is_an_error(site, scrapy):
    room = len(site.pages["/list?p=1"]) + 10
    scrapy.write(
        "small.py", f"import scrapy_depta.crawl.hints as h\nh.MAX_HELD_BYTES = {room}\nX = object"
    )
    arguments = site.url("/list?p=1"), "--containing", "model 3-1", *OUT
    run = scrapy.run("records", *arguments, settings={"ADDONS": {"small.X": 1}})
    assert (run.status, titles_in(run.items)) == (1, titles(1, 3))
    assert f"Cannot read {site.url('/list?p=2')}" in run.stderr
