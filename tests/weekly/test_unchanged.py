"""A later run skips the pages that have not changed, and has the rows of a full run."""

import gzip
import hashlib
import json
import sqlite3
import uuid
import zlib
from base64 import b64decode
from contextlib import closing
from dataclasses import replace
from time import strftime

import pytest

from details.test_detail_crawls import shop as pot_shop
from harness import Reply, redirect, wait_until
from harvest_core.unchanged.pages import TURNS
from relations.bookshop import BOOKS, book_page, books_in, links, run_dipre
from weekly.versioned import VersionedShop
from whole.bookshop import FIELDS, coverage, harvest, rows

STATE = {"HARVEST_STATE": "state.db"}
REUSED = "harvest/unchanged/reused"


def whole(scrapy, site, *args, **settings):
    return harvest(scrapy, site, *args, settings=STATE | settings)


def details(scrapy, site, *args, **settings):
    output = ["-O", "items.jsonl", "--coverage", "coverage.json", *args]
    return scrapy.run("records", site.url("/all"), "--details", *output, settings=STATE | settings)


def isbns(run):
    found = (x for item in run.items for x in item.values() if str(x).startswith("978"))
    return sorted(map(str, found))


def is_right(run, shop):
    return run.status == 0 and isbns(run) == sorted(book["isbn"] for book in shop.shop.stock)


def in_order(run):
    return sorted(run.items, key=lambda item: item["_id"])


def kept_bodies(scrapy):
    with closing(sqlite3.connect(scrapy.directory / "state.db")) as db:
        found = db.execute("SELECT key, text FROM kept WHERE topic LIKE '%unchanged bodies%'")
        return {url: zlib.decompress(b64decode(text)).decode() for url, text in found}


@pytest.mark.parametrize(
    ("job", "by", "size"),
    [
        (whole, "hash", 200),
        (whole, "etag", 1000),
        (whole, "sitemap", 1000),
        (details, "hash", 200),
        (details, "modified", 1000),
    ],
)
def test_a_hundredth_changed_costs_a_tenth(scrapy, serve, job, by, size):
    site = serve(shop := VersionedShop([by], size, per_page=max(50, size // 10)))
    assert is_right(job(scrapy, site), shop)
    first, shop.sent, requests = shop.sent, 0, len(site.visits)
    shop.change(0.01)
    run = job(scrapy, site)
    print(by, first, shop.sent, shop.sent / first, requests, len(site.visits) - requests)
    assert is_right(run, shop)
    assert shop.sent <= first / 10
    assert len(site.visits) - requests <= requests * (0.1 if by == "sitemap" else 1.03)
    assert run.stats["harvest/unchanged/reused"] > 0.9 * size
    assert run.stats["harvest/unchanged/reused_bytes"] > 1000 * size
    assert run.stats["harvest/unchanged/spot_checks"] >= size / TURNS
    assert run.stats["downloader/response_bytes"] <= first / 10


@pytest.mark.parametrize("job", [whole, details])
def test_the_rows_are_those_of_a_full_run(scrapy, serve, job):
    site = serve(shop := VersionedShop(["hash"], 60, per_page=10))
    job(scrapy, site)
    shop.change(0.05)
    shop.shop.stock[7]["price"] = "£99.99"
    del shop.shop.stock[50]
    cheap, full = job(scrapy, site), job(scrapy, site, HARVEST_KEPT_PAGES_MB=0)
    assert cheap.stats[REUSED] > 40
    assert REUSED not in full.stats
    assert in_order(cheap) == in_order(full)
    assert not kept_bodies(scrapy)


@pytest.mark.parametrize("share", [0.01, 0.1])
@pytest.mark.parametrize(
    ("job", "by"), [(details, "etag"), (details, "modified"), (whole, "sitemap")]
)
def test_a_mark_that_never_moves_costs_no_change(scrapy, serve, job, by, share):
    site = serve(shop := VersionedShop([by], 100, lies=True))
    job(scrapy, site)
    shop.change(share)
    run = job(scrapy, site)
    assert is_right(run, shop)
    assert REUSED not in run.stats
    assert run.stats["harvest/unchanged/failed_checks"] == 100 * share


def test_a_site_that_calls_everything_unchanged_is_not_believed(scrapy, serve):
    site = serve(shop := VersionedShop(["hash"], 50))
    shop.is_unchanged = lambda asked, own: "If-None-Match" in asked
    details(scrapy, site)
    shop.change(0.02)
    run = details(scrapy, site)
    assert is_right(run, shop)
    assert REUSED not in run.stats


def test_a_lie_after_pages_were_skipped_casts_doubt_and_is_remembered(scrapy, serve):
    site = serve(shop := VersionedShop(["hash"], 100))
    details(scrapy, site)
    for book in shop.shop.stock[25:]:
        book["isbn"] = str(int(book["isbn"]) + 1)
        shop.liars.add(shop.shop.path(book))
    run = details(scrapy, site)
    assert (run.status, coverage(scrapy)["verdict"]) == (3, "unknown")
    assert "proved untrue" in json.dumps(coverage(scrapy))
    run = details(scrapy, site)
    assert is_right(run, shop)
    assert REUSED not in run.stats


def test_tokens_and_clocks_are_no_change(scrapy, serve):
    site = serve(shop := VersionedShop(["etag"], 50))
    shop.noise = lambda: (
        f'<input type="hidden" name="csrf" value="{uuid.uuid4()}"><!-- {uuid.uuid4()} -->'
        f"<script>var at = '{strftime('%Y-%m-%dT%H:%M:%S')}'</script>"
    )
    details(scrapy, site)
    kept = kept_bodies(scrapy)
    assert not any("/all" in url for url in kept)  # a list may need a fresh token
    assert all('name="csrf" value=""' in body for body in kept.values())
    shop.change(0.1)
    run = details(scrapy, site)
    assert is_right(run, shop)
    assert run.stats[REUSED] > 30


def test_an_outage_is_not_kept_under_a_sitemaps_date(scrapy, serve):
    site = serve(shop := VersionedShop(["sitemap"], 60))
    for book in shop.shop.stock[33:36]:
        shop.shop.broken[shop.shop.path(book)] = Reply(shop.shop.page("Soon", "<p>Tea break.</p>"))
    whole(scrapy, site)
    assert len(kept := kept_bodies(scrapy)) == 57
    assert not any("Tea break" in body for body in kept.values())


def test_no_secret_is_kept_and_no_condition_follows_a_redirect(scrapy, serve):
    shop, secret = VersionedShop(["etag"], 30), "k3y0fTh3V1s1t0rAb9"
    mine, moved = map(shop.shop.path, shop.shop.stock[20:22])

    def pages(visit):
        reply = shop(visit)
        if visit.path == mine:
            return replace(reply, body=reply.body and reply.body + f"<i hidden>{secret}</i>")
        return replace(reply, headers=reply.headers | {"Set-Cookie": f"session={secret}"})

    details(scrapy, site := serve(pages))
    assert len(kept := kept_bodies(scrapy)) == 29
    assert secret not in str(kept)
    assert secret.encode() not in (scrapy.directory / "state.db").read_bytes()
    shop.shop.broken[moved] = redirect(f"{moved}?new")
    assert is_right(details(scrapy, site), shop)
    assert all("If-None-Match" not in x.headers for x in site.visits if x.target.endswith("?new"))


def test_a_page_that_is_paged_by_its_headers_is_fetched_in_full(scrapy, serve):
    stock = [{"name": f"Chair {n}", "price": n} for n in range(50)]

    def api(visit):
        at = int(visit.fields.get("from", 0))
        body = json.dumps({"results": stock[at : at + 10]})
        tag = f'"{hashlib.sha1(body.encode()).hexdigest()}"'
        if visit.headers.get("If-None-Match") == tag:
            return Reply("", 304)
        link = f'</api?from={at + 10}>; rel="next"' if stock[at + 10 :] else '</api>; rel="first"'
        return Reply(body, headers={"Content-Type": "application/json", "ETag": tag, "Link": link})

    command = "records", serve({"/api": api}).url("/api"), "-O", "items.jsonl"
    scrapy.run(*command, settings=STATE)
    stock += [{"name": f"Desk {n}", "price": n} for n in range(5)]
    assert len(scrapy.run(*command, settings=STATE).items) == 55


def test_a_budget_that_does_for_a_full_run_does_for_a_later_one(scrapy, serve):
    site = serve(shop := VersionedShop(["etag"], 40))
    whole(scrapy, site)
    assert is_right(whole(scrapy, site, "--max-requests", len(site.visits)), shop)


def test_a_killed_run_leaves_the_kept_pages_sound(scrapy, serve):
    site = serve(shop := VersionedShop(["hash"], 100))
    command = "records", site.url("/all"), "--details", "-O", "items.jsonl"
    process = scrapy.start(*command, settings=STATE)
    wait_until(lambda: len(site.visits) > 60)
    process.kill()
    process.wait()
    shop.change(0.1)
    run = details(scrapy, site)
    assert is_right(run, shop)
    assert run.stats[REUSED] > 20


def test_workers_share_the_kept_pages(workers, serve, redis_url):
    site = serve(shop := VersionedShop(["etag", "sitemap"], 100))
    settings = {"HARVEST_REDIS_URL": redis_url, "HARVEST_CHANGES": True}
    one, other = workers(), workers()
    harvest(one, site, settings=settings)
    changed = shop.change(0.05)
    run = harvest(other, site, settings=settings)
    assert run.stats[REUSED] > 80
    stock = [book for book in shop.shop.stock if shop.shop.path(book) in changed]
    assert rows(run, fields=FIELDS) == shop.shop.rows(stock=stock)


def hashing(pages):
    """As a server does that compresses its pages, and says so even of none."""

    def answer(visit):
        page = pages.get(visit.path)
        if (page := page(visit) if callable(page) else page) is None:
            return None
        tag = f'W/"{hashlib.sha256(page.encode()).hexdigest()[:32]}"'
        headers = {"ETag": tag, "Content-Encoding": "gzip"}
        is_unchanged = visit.headers.get("If-None-Match") == tag
        return Reply(
            b"" if is_unchanged else gzip.compress(page.encode()),
            304 if is_unchanged else 200,
            headers,
        )

    return answer


def test_a_forms_results_and_details_are_reused(scrapy, serve):
    site = serve(hashing(pages := pot_shop()))
    command = "deepweb", site.url("/search"), "--details", "-O", "items.jsonl"
    scrapy.run(*command, settings=STATE)
    pages["/pot/50"] = "<dl><dt>Price<dd>77 net<dt>Weight<dd>50 g</dl>"
    cheap = scrapy.run(*command, settings=STATE)
    full = scrapy.run(*command, settings=STATE | {"HARVEST_KEPT_PAGES_MB": 0})
    assert (cheap.status, len(cheap.items)) == (0, 60)
    assert cheap.stats[REUSED] > 50
    assert in_order(cheap) == in_order(full)
    assert "77 net" in str(cheap.items)


def test_a_relations_pages_are_reused(scrapy, serve):
    pages = {f"/book/{n}": book_page(n) for n in range(40)}
    site = serve(hashing(pages := pages | {"/": links(*pages)}))
    run_dipre(scrapy, site.url(), **STATE)
    pages["/book/30"] = book_page(50)
    run = run_dipre(scrapy, site.url(), **STATE)
    assert run.stats[REUSED] > 30
    assert books_in(run) == sorted([*BOOKS[:30], *BOOKS[31:40], BOOKS[50]])


def test_a_users_own_requests_leave_the_state_alone(scrapy, serve):
    site = serve(VersionedShop(["hash"], 5))
    source = f"""
        import scrapy

        class Own(scrapy.Spider):
            name, start_urls = "own", [{site.url("/all")!r}]

            def parse(self, response):
                yield {{"status": response.status}}
    """
    run = scrapy.crawl(source, settings=STATE | {"ADDONS": {"scrapy_harvest.Addon": 100}})
    assert run.items == [{"status": 200}]
    assert not (scrapy.directory / "state.db").exists()
