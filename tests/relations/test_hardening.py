"""Bad disks, bad state files, files that are no pages, slow pages, and secrets."""

import gzip
import resource
import threading
import time

import pytest
from w3lib.http import basic_auth_header

from harness import Reply, wait_until
from relations.bookshop import (
    BOOKS,
    FOLLOWER,
    SEEDS,
    books_in,
    links,
    run_dipre,
    shelf,
    start_dipre,
)

STATE = ("--state", "state.db")


def chain():
    return {f"/{n}": shelf(BOOKS[n::16], f"/{(n + 1) % 16}") for n in range(16)}


def errors_in(run):
    assert "Traceback" not in run.stderr
    return [line for line in run.stderr.splitlines() if "ERROR" in line]


@pytest.mark.parametrize("full_at", ["/0", "/9"])
def test_a_full_disk_stops_the_crawl_and_the_next_run_gives_everything(scrapy, serve, full_at):
    pages = chain()
    page = pages[full_at]

    def fill_the_disk(visit):
        # No file of the crawl can grow past the size that the state has now.
        size = (scrapy.directory / "state.db-wal").stat().st_size
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (size, size))
        pages[full_at] = page
        return page

    site = serve(pages)
    pages[full_at] = fill_the_disk
    process = start_dipre(scrapy, site.url("/0"), *STATE)
    stopped = scrapy.finish(process)
    (error,) = errors_in(stopped)
    assert "Cannot use the state file state.db" in error
    assert (stopped.status, stopped.stats["finish_reason"]) == (1, "state_unusable")
    assert site.targets[-1] == full_at
    resumed = run_dipre(scrapy, site.url("/0"), *STATE)
    assert (resumed.status, books_in(resumed)) == (0, sorted(BOOKS))


def test_a_state_damaged_in_its_middle_is_refused_before_anything_is_written(scrapy, serve):
    site = serve(chain())
    run_dipre(scrapy, site.url("/0"), *STATE)
    path = scrapy.directory / "state.db"
    data = bytearray(path.read_bytes())
    middle = len(data) // 2
    data[middle : middle + 8192] = b"\xa5" * 8192
    path.write_bytes(data)
    site.visits.clear()
    run = run_dipre(scrapy, site.url("/0"), *STATE)
    (error,) = errors_in(run)
    assert "Cannot use the state file state.db" in error
    assert (run.status, site.visits, books_in(run)) == (1, [], sorted(BOOKS))
    assert path.read_bytes() == data


def test_a_second_crawl_on_one_state_is_refused_and_the_first_is_unharmed(scrapy, serve):
    pages, go_on = chain(), threading.Event()
    last = pages["/15"]
    pages["/15"] = lambda visit: go_on.wait(60) and last
    site = serve(pages)
    first = start_dipre(scrapy, site.url("/0"), *STATE)
    wait_until(lambda: "/15" in site.targets)
    second = start_dipre(scrapy, site.url("/0"), *STATE)
    second.wait()
    go_on.set()
    assert books_in(scrapy.finish(first)) == sorted(BOOKS)
    refused = scrapy.finish(second)
    (error,) = errors_in(refused)
    assert refused.status == 1
    assert "another crawl is using it" in error


def typed(body, kind, **headers):
    return Reply(body, headers={"Content-Type": kind, **headers})


def test_what_is_no_page_is_passed_over_and_counted(scrapy, serve):
    others = {
        "/report": typed(b"%PDF-1.7\x00\xff", "application/pdf"),
        "/cover": typed(b"\x89PNG\r\n\x00", "image/png"),
        "/data": typed('{"title": "Emma"}', "application/json"),
        "/feed": typed("<rss><item>Emma</item></rss>", "application/xml"),
        "/empty": "",
        "/blank": " \n",
    }
    bad = ["http://[", "http://127.0.0.1:port/", "/brochure.pdf"]
    odd = '<base href="http://["><p @click="x" :a:b="y" {{z}}="1">Odd</p>' + links("/last")
    home = shelf(BOOKS[:60], *others, *bad, "mailto:a@b", "javascript:void(0)", "/gone", "/odd")
    site = serve(
        {"/": home, "/odd": odd, "/last": typed(shelf(BOOKS[60:]), "text/plain"), **others}
    )
    run = run_dipre(scrapy, site.url())
    assert (run.status, run.stderr.splitlines()[:-1], books_in(run)) == (0, [], sorted(BOOKS))
    counts = [run.stats[f"dipre/{name}"] for name in ("pages_skipped", "links_skipped")]
    assert counts == [len(others), len(bad)]
    assert run.stats["dipre/links_dead"] == 1


def test_large_files_are_not_downloaded_but_large_pages_are(scrapy, serve):
    film, padding = b"\x00\xff" * 10**7, f"<!--{' ' * 10**6}-->"
    files = {"/film": typed(film, "video/mp4"), "/dump": typed(film, "application/octet-stream")}
    pages = {
        "/long": shelf(BOOKS[30:40]) + padding,
        "/untyped": typed(f"<html>{shelf(BOOKS[40:50])}{padding}", "application/octet-stream"),
        "/packed": Reply(
            gzip.compress((shelf(BOOKS[50:]) + padding).encode(), 0),
            headers={"Content-Encoding": "gzip"},
        ),
    }
    site = serve({"/": shelf(BOOKS[:30], *files, *pages), **files, **pages})
    run = run_dipre(scrapy, site.url())
    assert (run.status, run.stderr.splitlines()[:-1], books_in(run)) == (0, [], sorted(BOOKS))
    assert run.stats["dipre/pages_skipped"] == len(files)
    assert run.stats["downloader/response_bytes"] < len(film)


def test_a_page_that_hangs_holds_up_no_other_and_is_reported(scrapy, serve):
    pages, over = chain(), threading.Event()
    pages["/"] = links("/hang", "/0")
    pages["/hang"] = lambda visit: over.wait(60) and None
    site = serve(pages)
    run = run_dipre(scrapy, site.url(), DOWNLOAD_TIMEOUT=3, RETRY_TIMES=0)
    over.set()
    assert (run.status, books_in(run)) == (3, sorted(BOOKS))
    assert f"Cannot fetch {site.url('/hang')}" in run.stderr
    assert run.stats["dipre/pages_failed"] == 1


@pytest.mark.parametrize(("slow_pages", "is_throttled"), [(1, False), (2, True)])
def test_one_slow_page_does_not_throttle_the_site_but_two_do(
    scrapy, serve, slow_pages, is_throttled
):
    def page(visit):
        if (number := len(visit.path)) <= slow_pages:
            time.sleep(2.1)
        return shelf(BOOKS, "/" + "x" * min(number, slow_pages - 1))

    settings = {"AUTOTHROTTLE_ENABLED": True, "AUTOTHROTTLE_DEBUG": True, "LOG_LEVEL": "INFO"}
    run = run_dipre(scrapy, serve(page).url(), ROBOTSTXT_OBEY=False, DEPTH_LIMIT=1, **settings)
    assert books_in(run) == sorted(BOOKS)
    assert ("delay: 2" in run.stderr) == is_throttled


SESSION, TOKEN, PASSWORD = "a81f3c9e0b7d4f26a5c1", "t0k3n-5ecret", "hunter2"


@pytest.mark.parametrize("wiring", ["command", "middleware"])
def test_secrets_appear_in_no_log_item_or_patterns_file(scrapy, serve, wiring):
    def target(path):
        return f"/shop;jsessionid={TOKEN}/{path}?s={SESSION}&token={TOKEN}&sort=new"

    def page(visit):
        name = visit.path.rpartition("/")[2]
        if name == "locked":
            return Reply(status=403)
        if name.isdigit():
            entry = '<li><a href="{}">{}</a> <i>{}</i></li>'
            return "".join(entry.format(target("0"), *book) for book in BOOKS[int(name) :: 2])
        cookie = {"Set-Cookie": f"shop_session={SESSION}; Path=/"}
        return Reply(links(*map(target, ["0", "1", "locked"]), private), headers=cookie)

    site = serve(page)
    url, private = site.url(), site.url("/locked").replace("//", f"//reader:{PASSWORD}@")
    settings = {"LOG_LEVEL": "DEBUG", "DIPRE_SAVE_PATTERNS": "patterns.json"}
    if wiring == "command":
        run = run_dipre(scrapy, url, **settings)
    else:
        settings |= {"ADDONS": {"scrapy_dipre.Addon": 200}, "DIPRE_SEEDS": SEEDS}
        run = scrapy.crawl(FOLLOWER, "-a", f"url={url}", settings=settings)
    assert books_in(run) == sorted(BOOKS)
    assert site.url("/shop/1?sort=new") in {item["_url"] for item in run.items}
    assert "/locked" in run.stderr
    written = run.stderr + str(run.items) + (scrapy.directory / "patterns.json").read_text()
    leaks = [x for x in written.splitlines() if SESSION in x or TOKEN in x or PASSWORD in x]
    assert leaks == []


def test_a_start_url_with_a_password_logs_in_without_repeating_it(scrapy, serve):
    def page(visit):
        if visit.headers.get("Authorization") != basic_auth_header("reader", PASSWORD).decode():
            return Reply(status=401)
        return links("/shelf") if visit.path == "/" else shelf(BOOKS)

    url = serve(page).url().replace("//", f"//reader:{PASSWORD}@")
    run = run_dipre(scrapy, url, LOG_LEVEL="DEBUG")
    assert (run.status, books_in(run)) == (0, sorted(BOOKS))
    assert PASSWORD not in run.stderr + str(run.items)


@pytest.mark.parametrize("body", ["", Reply("{}", headers={"Content-Type": "application/json"})])
def test_a_start_url_that_is_no_page_is_an_error(scrapy, serve, body):
    run = run_dipre(scrapy, serve({"/": body}).url())
    (error,) = errors_in(run)
    assert run.status == 1
    assert "it is not an HTML page" in error
