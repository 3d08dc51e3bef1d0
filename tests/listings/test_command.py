import os
import pty
import signal
import subprocess
import sys
from contextlib import suppress

import pytest
from w3lib.http import basic_auth_header

from harness import Reply, redirect, wait_until
from listings.pages import MENU
from scrapy_depta.support.cells import read_csv
from shop import listing, titles, titles_in

OUT = ("-O", "items.jsonl")


def paged(last):
    return {
        f"/p{page}": listing(page, f"/p{page + 1}" if page < last else None)
        for page in range(1, last + 1)
    }


def test_follows_the_pager_quietly_and_politely(serve, scrapy):
    site = serve(paged(3))
    run = scrapy.run("records", site.url("/p1"), *OUT, throttled=True)
    assert (run.status, run.stdout) == (0, "")
    (line,) = run.stderr.splitlines()
    assert line.startswith("Verdict: probably_complete (rows: 18, requests: 3).")
    assert titles_in(run.items) == titles(1, 2, 3)
    assert run.items[-1]["_url"] == site.url("/p3")
    assert site.visits[0].path == "/robots.txt"
    assert run.stats["elapsed_time_seconds"] > 0.3


def test_opens_no_port(serve, scrapy):
    run = scrapy.run("records", serve(paged(1)).url("/p1"), "-L", "INFO")
    assert "Enabled extensions" in run.stderr
    assert "TelnetConsole" not in run.stderr
    assert "RemoteControl" not in run.stderr


def test_a_preview_reads_one_page_and_shows_scraped_text_as_text(serve, scrapy):
    site = serve({"/p1": listing(1, "/p2").replace("Teapot model", "[b]\x1b[2J")})
    run = scrapy.run("records", site.url("/p1"))
    assert run.status == 0
    assert "[b]" in run.stdout
    assert "$15.50" in run.stdout
    assert "\x1b" not in run.stdout
    assert "6 rows from 1 page" in run.stderr
    assert site.targets == ["/p1"]


def test_a_terminal_shows_progress(serve, tmp_path):
    site = serve(paged(5))
    screen, terminal = pty.openpty()
    with subprocess.Popen(
        [sys.executable, "-m", "scrapy", "records", site.url("/p1"), *OUT],
        stderr=terminal,
        cwd=tmp_path,
        env={**os.environ, "TERM": "xterm", "no_proxy": "*"},
    ):
        os.close(terminal)
        shown = b""
        with suppress(OSError):
            while chunk := os.read(screen, 4096):
                shown += chunk
    os.close(screen)
    assert b"0 rows from 0 pages" in shown
    assert b"Verdict: probably_complete (rows: 30," in shown.splitlines()[-1]


def test_ctrl_c_keeps_every_page_that_was_fetched(serve, scrapy):
    site = serve(paged(500))
    process = scrapy.start("records", site.url("/p1"), "-O", "out.csv", throttled=True)
    wait_until(lambda: len(site.targets) >= 2)
    process.send_signal(signal.SIGINT)
    assert scrapy.finish(process).stats["finish_reason"] == "shutdown"
    rows = read_csv(scrapy.directory / "out.csv")
    assert titles_in(rows) == titles(*range(1, len(site.targets) + 1))


def test_the_page_limit_says_what_is_left(serve, scrapy):
    site = serve(paged(3))
    run = scrapy.run("records", site.url("/p1"), "--pages", "2", *OUT)
    assert titles_in(run.items) == titles(1, 2)
    assert site.url("/p3") in run.stderr


def test_stops_when_a_site_repeats_its_last_page_under_new_urls(serve, scrapy):
    def endless(visit):
        page = int(visit.fields.get("page", 1))
        return listing(min(page, 2), f"/?page={page + 1}", echo=f"?page={page}")

    site = serve(endless)
    run = scrapy.run("records", site.url("/?page=1"), *OUT)
    assert titles_in(run.items) == titles(1, 2)
    assert len(site.targets) == 3


def test_a_page_that_is_both_given_and_linked_is_read_once(serve, scrapy):
    site = serve({"/": redirect("/p1"), "/p1": listing(1, "/p2"), "/p2": listing(2, "/p1")})
    run = scrapy.run("records", site.url("/"), site.url("/p2"), *OUT)
    assert sorted(titles_in(run.items)) == titles(1, 2)


@pytest.mark.parametrize("way", ["link", "redirect"])
def test_stays_on_the_site_unless_allowed(serve, scrapy, way):
    other = serve({"/p2": listing(2)})
    next_url = other.url("/p2") if way == "link" else "/p2"
    site = serve({"/p1": listing(1, next_url), "/p2": redirect(other.url("/p2"))})
    run = scrapy.run("records", site.url("/p1"), *OUT)
    assert titles_in(run.items) == titles(1)
    assert other.visits == []
    assert "allowed_domains" in run.stderr
    run = scrapy.run("records", site.url("/p1"), "-a", "allowed_domains=127.0.0.1", *OUT)
    assert titles_in(run.items) == titles(1, 2)


def test_a_failed_later_page_is_named_and_the_rows_so_far_are_kept(serve, scrapy):
    site = serve({"/p1": listing(1, "/p2"), "/p2": Reply(status=503)})
    run = scrapy.run("records", site.url("/p1"), *OUT)
    assert run.status == 3
    (line,) = run.stderr.splitlines()
    assert f"Cannot fetch {site.url('/p2')}: HTTP status 503." in line
    assert titles_in(run.items) == titles(1)


@pytest.mark.parametrize(("keeps_menu", "status"), [(True, 0), (False, 3)])
def test_a_block_page_is_not_taken_for_the_end(serve, scrapy, keeps_menu, status):
    first = listing(1, "/p2").replace("<body>", f"<body><nav>{MENU}</nav>")
    second = f"<nav>{MENU * keeps_menu}</nav><p>Nothing to show.</p>"
    run = scrapy.run("records", serve({"/p1": first, "/p2": second}).url("/p1"), *OUT)
    assert (run.status, titles_in(run.items)) == (status, titles(1))
    assert ("may be an error or a block" in run.stderr) != keeps_menu


def test_saved_files_are_read_in_order_and_nothing_is_requested(serve, scrapy):
    site = serve(paged(2))
    first = scrapy.write("page #1.html", listing(1, site.url("/p2")))
    second = scrapy.directory / "second"
    second.write_text(listing(2), encoding="utf-16")
    run = scrapy.run("records", first.name, second.as_uri(), "--base-url", site.url(), *OUT)
    assert titles_in(run.items) == titles(1, 2)
    assert run.items[0]["_url"] == first.as_uri()
    assert site.url("/item/1-0") in run.items[0].values()
    assert site.visits == []


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["{site}/missing"], "HTTP status 404"),
        (["{site}/private"], "robots.txt"),
        (["{site}/data"], "not an HTML page"),
        (["{site}/blank"], "it is empty"),
        (["{site}/hang-up"], "Cannot fetch"),
        (["shop.example/list"], "neither a file nor a URL"),
        (["ftp://shop.example/"], "http:// or https://"),
        (["ftp://ann:pw@shop.example/"], "'ftp://shop.example/' is not"),
        (["{site}/p1", "--templates", "items.jsonl"], "the items go there"),
        (["."], "is a directory"),
        (["stats_writer.py"], "not an HTML page"),
        (["{site}/p1", "--pages", "many"], "DEPTA_MAX_PAGES must be a whole number"),
        (["{site}/p1", "-s", "DEPTA_ITEM_CLASS=no.Such"], "DEPTA_ITEM_CLASS"),
        (["{site}/p1", "-s", "CONCURRENT_REQUESTS=lots"], "lots"),
        (["{site}/p1", "-O", "items.jsonl/more.csv"], "not a directory"),
    ],
)
def test_an_error_is_one_line_and_leaves_the_output_alone(serve, scrapy, arguments, cause):
    site = serve(
        {
            **paged(1),
            "/robots.txt": "User-agent: *\nDisallow: /private",
            "/private": listing(1),
            "/data": Reply("1,2", headers={"Content-Type": "text/csv"}),
            "/blank": "",
            "/hang-up": Reply("cut short", headers={"Content-Length": 500}),
        }
    )
    scrapy.write("items.jsonl", '{"earlier": true}\n')
    run = scrapy.run("records", *(word.format(site=site.url("")) for word in arguments), *OUT)
    assert run.status == 1
    assert cause in run.stderr.splitlines()[-1]
    lines = [line for line in run.stderr.splitlines() if not line.startswith("Verdict: unknown")]
    assert cause in lines[-1]
    assert len(lines) == 1 or "hang-up" in arguments[0]
    assert "Traceback" not in run.stderr
    assert run.items == [{"earlier": True}]


def test_a_project_overrides_the_defaults_and_its_own_jobs_add_no_rows(serve, scrapy):
    site = serve({**paged(1), "/robots.txt": "User-agent: *\nDisallow: /"})
    scrapy.write("scrapy.cfg", "[settings]\ndefault = project_settings")
    scrapy.write(
        "project_settings.py",
        """
        ROBOTSTXT_OBEY = False
        ADDONS = {"scrapy_depta.Addon": 1, "scrapy_dipre.Addon": 2}
        DEPTA_URLS = ["/p"]
        DIPRE_SEEDS = [{"title": f"Teapot model 1-{n}", "price": f"$1{n}.50"} for n in range(3)]
        """,
    )
    assert titles_in(scrapy.run("records", site.url("/p1"), *OUT).items) == titles(1)


def test_a_password_or_token_in_a_url_is_not_logged(serve, scrapy):
    site = serve({})
    urls = site.url().replace("//", "//ann:hunter22@"), site.url("/gone?token=hunter22")
    run = scrapy.run("records", *urls, "-O", "items.jsonl")
    assert run.stderr.count("ERROR: Cannot fetch") == 2
    assert "hunter22" not in run.stderr


def test_a_login_in_the_url_goes_to_its_own_site_only(serve, scrapy):
    other = serve({"/p3": listing(3)})
    pages = {**paged(3), "/p3": redirect(other.url("/p3"))}
    login = basic_auth_header("ann", "hunter@22").decode()

    def guarded(visit):
        is_known = visit.headers.get("Authorization") == login
        return pages.get(visit.path) if is_known else Reply(status=401)

    url = serve(guarded).url("/p1").replace("//", "//ann:hunter%4022@")
    run = scrapy.run("records", url, "-a", "allowed_domains=127.0.0.1", "-L", "DEBUG", *OUT)
    assert (run.status, titles_in(run.items)) == (0, titles(1, 2, 3))
    assert not any("Authorization" in visit.headers for visit in other.visits)
    assert "hunter" not in run.stderr + str(run.items)
