"""The user's fields from a list and its records' own pages, in real crawls."""

import json
import threading

import pytest

from harness import Reply, cluster_settings, wait_until
from listings import scripted_lists
from listings.test_rendering import needs_chromium
from shop import SPIDER

OUTPUT = ("-O", "items.jsonl")
WOODS = ["Oak", "Ash", "Elm", "Teak", "Birch", "Maple", "Cedar", "Walnut"]
THINGS = ["desk", "stool", "bench", "shelf", "chest", "cradle"]
ROOMS = ["Kitchen", "Garden", "Office"]
SIZE, PER_PAGE = 48, 16


def title(n):
    return f"{WOODS[n % 8]} {THINGS[n // 8]}"


def sku(n):
    return f"FW-{7000 + 13 * n}"


def opening(n):
    return f"This {title(n).lower()} was joined by hand in {20 + n} hours and oiled twice."


def story(n):
    return f"{opening(n)} It stands {40 + n} steps from the bench where it was planed and sanded."


def cut(n):
    return f"{story(n)[:44].rpartition(' ')[0]}…"


def product(n, extra=""):
    return (
        f"<title>{title(n)} | Fine Wood</title><header><a href='/'>Fine Wood</a></header>"
        f"<ol class='breadcrumb'><li><a href='/'>Home</a><li><a href='/in/{n % 3}'>{ROOMS[n % 3]}"
        f"</a><li>{title(n)}</ol><main><h1>{title(n)}</h1><p class='price'>£{n + 10}.50</p>{extra}"
        f"<dl><dt>SKU<dd>{sku(n)}<dt>Added<dd>{n % 28 + 1} March 2024<dt>Shelf<dd>Q{n}x</dl>"
        f"<div class='description'><p>{story(n)}</p></div></main>"
    )


def shop(blurb=cut, page=product, mark=lambda n: "", link=lambda n: f"/item/{n}"):
    def cards(number):
        rows = "".join(
            f"<li><h3><a href='{link(n)}'>{title(n)}</a></h3><span class='price'>£{n + 10}.50"
            f"</span><p class='description'>{blurb(n)}</p>{mark(n)}"
            for n in range(PER_PAGE * (number - 1), PER_PAGE * number)
        )
        onward = f"<a rel='next' href='/list?p={number + 1}'>Next</a>" if number < 3 else ""
        return f"<main><ul>{rows}</ul></main><nav>{onward}</nav>"

    lists = {f"/list?p={number}": cards(number) for number in (1, 2, 3)}
    return lists | {f"/item/{n}": page(n) for n in range(SIZE)}


@pytest.fixture
def records(scrapy):
    def run(site, fields, *arguments, **settings):
        settings |= {"HARVEST_FIELDS": fields} if fields else {}
        return scrapy.run("records", site.url("/list?p=1"), *arguments, *OUTPUT, settings=settings)

    return run


def column(run, name):
    return [item[name] for item in run.items]


def every(value):
    return [value(n) for n in range(SIZE)]


def opened(site):
    return [int(target.rpartition("/")[2]) for target in site.targets if "/item/" in target]


def test_a_list_with_every_field_needs_no_other_page(records, serve):
    site = serve(shop())
    run = records(site, "price,title")
    assert run.status == 0 and not opened(site)
    assert list(run.items[3]) == ["price", "title", "_url", "_id"]
    assert (run.items[3]["price"], run.items[3]["title"]) == ("£13.50", "Teak desk")
    assert column(run, "_id") == column(records(site, None), "_id")


def test_what_the_list_lacks_or_cuts_comes_from_each_page_and_a_later_run_reads_alike(
    records, serve
):
    site, fields = serve(shop()), "title,sku,category,description,isbn"
    run = records(site, fields, "--templates", "t.json")
    assert run.status == 0 and sorted(opened(site)) == every(int)
    assert list(run.items[0]) == [*fields.split(","), "_url", "_detail_error", "_id"]
    assert column(run, "title") == every(title) and column(run, "sku") == every(sku)
    assert column(run, "description") == every(story)
    assert column(run, "category") == every(lambda n: ROOMS[n % 3])
    assert set(column(run, "isbn")) == set(column(run, "_detail_error")) == {None}
    assert records(site, fields, "--templates", "t.json").items == run.items


def test_pages_that_give_nothing_are_only_sampled_and_only_once(records, serve):
    site = serve(shop())
    run = records(site, "title,isbn", "--templates", "t.json")
    assert run.status == 0 and "No page had the field 'isbn'" in run.stderr
    assert "_detail_error" not in run.items[0] and 5 <= len(opened(site)) <= 12
    site.visits.clear()
    assert records(site, "title,isbn", "--templates", "t.json").items == run.items
    assert not opened(site)


def test_a_former_price_that_one_page_has_is_found(records, serve):
    site = serve(shop(page=lambda n: product(n, "<del class='old-price'>£99.00</del>" * (n == 37))))
    run = records(site, "title,price,old_price")
    assert run.status == 0
    assert column(run, "old_price") == every(lambda n: "£99.00" if n == 37 else None)


def test_a_field_that_turns_up_late_is_a_doubt_and_details_reads_every_page(records, serve):
    def page(n):
        return product(n, f"<dl><dt>Warranty<dd>{n} months</dl>" * (n > 20))

    site = serve(shop(page=page, mark=lambda n: "<b class='new'>New</b>" * (n in (40, 41))))
    run = records(site, "title,warranty")
    assert run.status == 3 and "Run it again with --details" in run.stderr
    run = records(site, "title,warranty", "--details")
    assert run.status == 0
    assert column(run, "warranty") == every(lambda n: f"{n} months" if n > 20 else None)


def test_only_the_rows_that_lack_a_field_need_their_page(records, serve):
    site = serve(shop(mark=lambda n: f"<span class='sku'>{sku(n)}</span>" * bool(n % 4)))
    assert column(records(site, "title,sku"), "sku") == every(sku)
    assert len(opened(site)) <= SIZE // 4 + 3


def test_a_text_that_is_cut_with_no_sign_is_known_by_its_page(records, serve):
    run = records(serve(shop(blurb=opening)), "title,description,isbn")
    assert column(run, "description") == every(story)


def test_a_failed_page_leaves_its_fields_blank_and_the_run_in_doubt(records, serve):
    faults = {"/item/1": None, "/item/30": "<h1>Sorry</h1><p>We have moved things around a bit."}
    faults["/item/40"] = f"<h1>Sign in to see {title(40)}</h1><form><input type=password></form>"
    run = records(serve(shop() | faults), "title,sku")
    assert run.status == 3 and "Fields are missing in 3 rows" in run.stderr
    assert column(run, "title") == every(title)
    assert column(run, "sku") == every(lambda n: None if n in (1, 30, 40) else sku(n))
    assert run.items[1]["_detail_error"] == "HTTP status 404" and run.items[30]["_detail_error"]


def test_pages_are_left_alone_when_forbidden_or_saved(records, scrapy, serve):
    site = serve(shop())
    assert column(records(site, "sku,description", HARVEST_DETAILS=False), "description") == every(
        cut
    )
    saved = scrapy.write("saved.html", site.pages["/list?p=1"]), "--base-url", site.url()
    run = scrapy.run("records", *saved, *OUTPUT, settings={"HARVEST_FIELDS": "title,sku"})
    assert len(run.items) == PER_PAGE and not opened(site)


def test_a_link_that_acts_is_not_followed(records, serve):
    site = serve(shop(link=lambda n: f"/cart/add/{n}"))
    assert column(records(site, "title,sku"), "title") == every(title)
    assert all(target.startswith("/list") for target in site.targets)


def test_a_records_page_may_be_json(records, serve):
    def page(n):
        record = {"id": n, "name": title(n), "sku": sku(n)}
        return Reply(json.dumps(record).encode(), headers={"Content-Type": "application/json"})

    assert column(records(serve(shop(page=page)), "title,sku"), "sku") == every(sku)


def test_a_project_without_the_scope_is_told_how_to_get_the_pages(scrapy, serve):
    site = serve(shop())
    settings = {
        "ITEM_PIPELINES": {"scrapy_depta.DeptaPipeline": 1},
        "SPIDER_MIDDLEWARES": {"scrapy_depta.middleware.DeptaMiddleware": 1},
        "DEPTA_URLS": "/list",
        "HARVEST_FIELDS": "title,sku",
    }
    run = scrapy.crawl(SPIDER, "-a", f"url={site.url('/list?p=1')}", settings=settings)
    assert len(run.items) == SIZE and not opened(site)
    assert run.stderr.count("That needs scrapy_depta.Addon in ADDONS") == 1


def test_two_workers_read_the_pages_alike(serve, workers, redis_url):
    pages, gate = shop(), threading.Event()
    home = "<nav>" + "".join(f"<a href='/list?p={n}'>x</a>" for n in (1, 2, 3))

    def page(visit):
        if visit.target in ("/list?p=1", "/list?p=2"):
            gate.wait(60)
        return pages.get(visit.target, home)

    site = serve(page)
    settings = cluster_settings(redis_url) | {
        "ADDONS": {"scrapy_depta.Addon": 100},
        "DEPTA_URLS": "/list",
        "HARVEST_FIELDS": "title,sku,description",
        "CONCURRENT_REQUESTS": 1,
        "SCHEDULER_QUEUE_CLASS": "scrapy_redis.queue.FifoQueue",
    }
    runners = [workers(), workers()]
    started = [r.start_crawl(SPIDER, "-a", f"url={site.url()}", settings=settings) for r in runners]
    wait_until(lambda: {"/list?p=1", "/list?p=2"} <= set(site.targets))
    gate.set()
    runs = [runner.finish(process) for runner, process in zip(runners, started, strict=True)]
    found = [(i["sku"], i["title"], i["description"]) for run in runs for i in run.items]
    assert all(run.items for run in runs)
    assert sorted(found) == every(lambda n: (sku(n), title(n), story(n)))
    assert sorted(opened(site)) == every(int)


def test_an_example_from_a_later_list_and_its_page_names_the_fields(records, serve):
    site = serve(shop())
    example = json.dumps({"what": title(20), "cost": 30.5, "bay": "Q20x", "since": "2024-03-21"})
    run = records(site, None, "--example", example, "--templates", "t.json")
    assert run.status == 0 and opened(site)[0] == 20 and sorted(opened(site)) == every(int)
    assert list(run.items[0].values())[:4] == ["Oak desk", "£10.50", "Q0x", "1 March 2024"]
    assert column(run, "bay") == every(lambda n: f"Q{n}x")
    assert records(site, None, "--templates", "t.json").items == run.items


def test_an_example_outranks_names_and_may_have_nothing_of_the_list(records, serve):
    run = records(serve(shop()), "title,sku,category", "--example", "sku=Q2x")
    assert column(run, "sku") == every(lambda n: f"Q{n}x") and column(run, "title") == every(title)
    assert column(run, "category") == every(lambda n: ROOMS[n % 3])


def test_an_example_of_one_site_lets_another_go_by_names(scrapy, serve):
    pages = shop()
    other = serve({"/list?p=1": pages["/list?p=3"]})
    urls = other.url("/list?p=1").replace("127.0.0.1", "localhost"), serve(pages).url("/list?p=1")
    arguments = "--example", f"title={title(1)}", "-s", "HARVEST_FIELDS=title,price"
    run = scrapy.run("records", *urls, *arguments, *OUTPUT)
    assert sorted(column(run, "title")) == sorted(every(title) + every(title)[-PER_PAGE:])


def test_a_value_that_is_nowhere_is_named_with_the_nearest(records, serve):
    site = serve(shop())
    run = records(site, None, "--example", f"title={title(20)}", "--example", "sku=FW-7620")
    assert (run.status, run.items, opened(site)) == (1, [], [20])
    assert "/item/20 has the example's sku='FW-7620' (the nearest is 'FW-7260')" in run.stderr


def test_an_examples_name_must_be_among_the_fields(records, serve):
    site = serve(shop())
    run = records(site, "title,price", "--example", "cost=£10.50")
    assert run.status and not site.targets
    assert "there is no field 'cost'. The fields are: title, price" in run.stderr


@needs_chromium
def test_an_api_with_no_links_is_passed_over_when_pages_are_needed(scrapy, serve):
    def api(visit):
        start = int(visit.fields["offset"])
        things = scripted_lists.things(start, min(start + 10, 35))
        return scripted_lists.as_json({"items": [{**t, "url": t["id"]} for t in things]})

    home = scripted_lists.load_more(35)["/"].replace('"${r.url}"', '"/p/${r.url}"')
    pages = {
        t["url"]: f"<main><h1>{t['title']}</h1><dl><dt>SKU<dd>{sku(n)}<dt>Shelf<dd>Q{n}</dl></main>"
        for n, t in enumerate(scripted_lists.things(0, 35))
    }
    site = serve({"/": home, "/api": api, **pages})
    settings = {"HARVEST_FIELDS": "title,sku"}
    run = scrapy.run("records", site.url(), "--render", *OUTPUT, settings=settings)
    assert column(run, "sku") == every(sku)[:35]
