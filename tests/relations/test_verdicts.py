"""The verdict of real crawls. test_misses.py has more shapes of site."""

import json

import pytest

from harness import Reply, redirect, wait_until
from relations.bookshop import (
    BOOKS,
    FOLLOWER,
    SEEDS,
    book_page,
    books_in,
    links,
    run_dipre,
    shelf,
    start_dipre,
)
from relations.test_misses import CAPTCHA, LOGIN
from sites import test_skeleton_crawls as jobs

MENU = f"<nav>{links('/', '/about', '/account', '/gone', '/private/notes')}</nav>"
ODD = "<table><tr><td>{}<td>{}</table>".format(*BOOKS[5])


def shop():
    pages = {f"/book/{n}": MENU + book_page(n) for n in range(20)}
    return pages | {
        "/": f"{MENU}<ul>{links(*pages)}</ul>",
        "/about": f"{MENU}<h1>About</h1><p>We sell books.</p>",
        "/account": redirect("/login"),
        "/login": MENU + LOGIN,
        "/robots.txt": Reply(
            "User-agent: *\nDisallow: /private", headers={"Content-Type": "text/plain"}
        ),
    }


def last_line(run):
    assert "Traceback" not in run.stderr
    return run.stderr.splitlines()[-1]


def coverage(scrapy):
    return json.loads((scrapy.directory / "coverage.json").read_text())


def test_a_right_run_is_not_doubted_and_its_patterns_show_a_later_change(scrapy, serve):
    site = serve(shop())
    run = run_dipre(scrapy, site.url(), "--coverage", "coverage.json", "--save-patterns", "p.json")
    assert (run.status, run.stats["finish_reason"], run.stderr.count("\n")) == (0, "finished", 1)
    assert last_line(run).startswith("Verdict: probably_complete (rows: 20, requests: 25).")
    assumed = " ".join(coverage(scrapy)["assumptions"])
    assert "1 dead link" in assumed
    assert "1 page that robots.txt forbids" in assumed
    site.pages |= {"/book/5": ODD, "/book/6": ""}
    run = run_dipre(scrapy, site.url(), "--patterns", "p.json", "--coverage", "coverage.json")
    assert (run.status, run.stats["finish_reason"]) == (3, "incomplete")
    assert coverage(scrapy)["unread"] == [site.url("/book/5")]
    assert [page["url"] for page in coverage(scrapy)["failed"]] == [site.url("/book/6")]
    assert f"{site.url('/book/5')}. Learn anew" in last_line(run)


def test_every_way_for_a_page_to_fail_is_counted(scrapy, serve):
    long = "/book/" + "x" * 2100
    bad = {
        "/book/1": Reply(status=500),
        "/book/2": CAPTCHA,
        "/book/3": redirect("/login"),
        "/book/4": redirect("/login"),
        "/book/5": redirect("/book/5"),
        "/book/6": "<div>" * 3000,
    }
    pages = shop() | bad
    pages["/"] += links(long)
    site = serve(pages)
    run = run_dipre(scrapy, site.url(), "--coverage", "coverage.json")
    failed = {page["url"]: page["reason"] for page in coverage(scrapy)["failed"]}
    assert sorted(failed) == [site.url(path) for path in [*bad, long]]
    assert "captcha" in failed[site.url("/book/2")]
    assert "sign-in" in failed[site.url("/book/3")]
    assert (run.status, run.stats["dipre/pages_failed"], len(run.items)) == (3, 7, 14)
    assert "7 pages failed, such as" in last_line(run)


def endless(visit):
    return shelf(BOOKS, visit.path + "x")


@pytest.mark.parametrize("limit", ["CLOSESPIDER_PAGECOUNT", "DEPTH_LIMIT"])
def test_a_limit_is_no_failure_and_no_success(scrapy, serve, limit):
    run = run_dipre(scrapy, serve(endless).url(), **{limit: 3})
    assert (run.status, run.stats["dipre/verdict"]) == (0, "unknown")
    assert f"reached {limit} with 1 page left" in last_line(run)


def test_a_signal_leaves_pages_and_a_resumed_crawl_remembers_an_unread_one(scrapy, serve):
    pages = shop() | {"/book/5": ODD}
    pages["/book/5"] += links("/more")
    site = serve(
        lambda visit: links(f"{visit.path}e") if "more" in visit.path else pages.get(visit.path)
    )
    process = start_dipre(scrapy, site.url(), "--state", "state", DOWNLOAD_DELAY=0.01)
    wait_until(lambda: {"/moreee", *pages} - {"/robots.txt"} <= set(site.targets))
    process.terminate()
    run = scrapy.finish(process)
    assert (run.status, run.stats["dipre/verdict"]) == (3, "unknown")
    assert f"(shutdown) with 1 page left: {site.url('/moree')}" in last_line(run)
    site.pages = pages
    run = run_dipre(scrapy, site.url(), "--state", "state")
    assert (run.status, run.stats["dipre/pages_unread"], len(run.items)) == (3, 1, 19)
    assert site.targets.count("/book/5") == 1


def test_seeds_alone_or_a_site_with_no_pattern_is_exit_3(scrapy, serve):
    run = run_dipre(scrapy, serve({"/": shelf(BOOKS[:27:9])}).url())
    assert (run.status, len(run.items)) == (3, 3)
    assert "No item was found beyond the seeds" in last_line(run)
    locked = serve({"/": LOGIN})
    run = run_dipre(scrapy, serve({"/": shelf(BOOKS)}).url(), locked.url())
    assert (run.status, books_in(run)) == (3, sorted(BOOKS))
    assert f"{locked.url()} (it shows a sign-in form)" in last_line(run)
    assert f"No pattern was learnt for {locked.url()[7:-1]}" in last_line(run)


def test_pages_of_a_route_that_are_blocked_or_unread(scrapy, serve):
    pages = jobs.board() | {"/job/3": jobs.page(CAPTCHA)}
    pages["/office/3"] = pages["/office/3"].replace(" · <a", " <u><a").replace("b>", "em>")
    site = serve(pages)
    run = jobs.dipre(scrapy, site, "--coverage", "coverage.json", DIPRE_SEEDS=jobs.SEEDS)
    assert run.status == 3
    assert [page["url"] for page in coverage(scrapy)["failed"]] == [site.url("/job/3")]
    assert site.url("/job/16") in coverage(scrapy)["unread"]


def test_a_page_that_the_expressions_do_not_fit_is_unread(scrapy, serve):
    facts = "<h1>Parcel {0}</h1><p>Weight: {0}0 {1}</p><p>Postage: ${0}.50</p>"
    pages = {f"/parcel/{n}": facts.format(n, "lb" if n == 4 else "kg") for n in range(1, 9)}
    site = serve(pages | {"/": links(*pages)})
    run = jobs.dipre(scrapy, site, DIPRE_FIELDS={"kg": r"(\d+) kg", "postage": r"\$[\d.]+"})
    assert (run.status, len(run.items)) == (3, 7)
    assert f"gave none: {site.url('/parcel/4')}. Widen the expressions" in last_line(run)


def test_in_a_project_it_is_a_warning_and_the_finish_reason_is_left_alone(scrapy, serve):
    def hang_up(visit):
        return Reply("short", headers={"Content-Length": 100})

    site = serve(shop() | {"/book/5": ODD, "/book/6": Reply(status=503), "/book/7": hang_up})
    settings = {"ADDONS": {"scrapy_dipre.Addon": 200}, "DIPRE_SEEDS": SEEDS}
    run = scrapy.crawl(FOLLOWER, "-a", f"url={site.url()}", settings=settings)
    names = "finish_reason", "dipre/verdict", "dipre/pages_failed", "dipre/pages_unread"
    assert [run.stats[name] for name in names] == ["finished", "incomplete", 2, 1]
    assert run.status == 0
    assert "WARNING: Verdict: incomplete (rows: 17" in run.stderr


def test_an_entry_that_was_not_read_is_a_doubt_also_with_saved_patterns(scrapy, serve):
    site = serve({"/": shelf(BOOKS)})
    assert run_dipre(scrapy, site.url(), "--save-patterns", "p.json").status == 0
    odd = '<li class="book"><u>Lost Chapter</u> <s>Ann Smith</s></li></ul>'
    site.pages["/"] = shelf(BOOKS).replace("</ul>", odd)
    run = run_dipre(scrapy, site.url(), "--patterns", "p.json", "--coverage", "coverage.json")
    assert (run.status, run.stats["dipre/entries_unread"], books_in(run)) == (3, 1, sorted(BOOKS))
    entry = {"url": site.url(), "text": "Lost Chapter | Ann Smith"}
    assert coverage(scrapy)["unread_entries"] == [entry]


def test_a_list_of_other_things_is_named_and_is_no_doubt(scrapy, serve):
    films = [(f"{title} Returns", author[::-1].title()) for title, author in BOOKS]
    pages = {
        "/all?of=books": f"<h1>Books</h1>{shelf(BOOKS)}",
        "/all?of=films": f"<h1>Films</h1>{shelf(films)}",
    }
    site = serve(pages | {"/": links(*pages)})
    run = run_dipre(scrapy, site.url())
    assert (run.status, books_in(run)) == (0, sorted(BOOKS))
    assert f"left out: {site.url('/all?of=films')}" in last_line(run)


@pytest.mark.parametrize(("first", "rows"), [(0, 5), (2, 6)])
def test_seeds_whose_header_is_an_item_are_doubted(scrapy, serve, first, rows):
    lands = [("Peru", "Lima"), ("Mali", "Bamako"), ("Cuba", "Havana"), ("Iraq", "Baghdad")]
    lands += [("Fiji", "Suva"), ("Oman", "Muscat")]
    scrapy.write("seeds.csv", "".join(f"{a},{b}\n" for a, b in lands[first : first + 4]))
    run = run_dipre(scrapy, serve({"/": shelf(lands)}).url(), DIPRE_SEEDS="seeds.csv")
    assert (run.status, len(run.items)) == (3, rows)
    assert "no header row" in last_line(run)


def test_a_jobdir_whose_run_broke_off_stays_in_doubt(scrapy, serve):
    def die(visit):
        site.pages["/more"] = shelf(BOOKS[40:])
        process.kill()

    def start(jobdir):
        settings = {"ADDONS": {"scrapy_dipre.Addon": 200}, "DIPRE_SEEDS": SEEDS, "JOBDIR": jobdir}
        return scrapy.start("runspider", spider, "-a", f"url={site.url()}", settings=settings)

    spider = scrapy.write("follower.py", FOLLOWER)
    site = serve({"/": shelf(BOOKS[:40], "/more"), "/more": die})
    process = start("job")
    process.wait()
    verdicts = [scrapy.finish(start(x)).stats["dipre/verdict"] for x in ("job", "new")]
    assert verdicts == ["unknown", "probably_complete"]
    signs = scrapy.directory.glob("*/dipre.running")
    assert [sign.parent.name for sign in signs] == ["job"]
