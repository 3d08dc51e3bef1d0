"""What the report says of real crawls, and that it is there however they end."""

import signal
import time

import pytest

from forms.library import Library
from harness import Reply, wait_until
from listings.pages import CARD, NAMES, each, grid, page
from relations.bookshop import BOOKS, FOLLOWER, SEEDS, book_page, links, run_dipre, shelf
from report.reading import BAD, GOOD, REPORT, Shown

SALE = CARD.replace("</div>", '<em class="offer">Save {n}0%</em></div>')
SHOP = page(f'<div class="grid">{each(SALE, NAMES[:3])}{each(CARD, NAMES[3:])}</div>')
ROW = '<tr><td><a href="/p/{n}">{name}</a></td><td>{price}</td></tr>'
NEXT = '<a rel="next" href="/list?page=2">Next</a>'
NO_LIST = "<html><body><p>Closed today.</p></body></html>"


def records(scrapy, *args):
    return scrapy.run("records", *args, "-O", "items.jsonl", "--report", "report.html")


def test_a_listing_has_fill_rates_and_samples(scrapy, serve):
    run = records(scrapy, serve({"/": SHOP}).url())
    shown = Shown(scrapy)
    assert (run.status, shown.headline) == (0, GOOD)
    found, verdict = shown.findings
    assert found == "6 rows from 1 page, in 1 layout."
    assert verdict.startswith("Verdict: probably complete.")
    assert shown.fills(".layout") == {
        "title": "100%",
        "link": "100%",
        "price": "100%",
        "offer": "50%",
    }
    assert [row[1] for row in shown.table(".samples")] == NAMES


def test_changed_layouts_and_pages_that_gave_nothing_are_named(scrapy, serve):
    redesigned = page(f"<table>{each(ROW, [name.upper() for name in NAMES[::-1]])}</table>")
    site = serve({"/list": page(grid() + NEXT), "/list?page=2": redesigned})
    closed = serve({"/": NO_LIST})
    records(scrapy, site.url("/list"), closed.url())
    shown = Shown(scrapy)
    assert shown.headline == BAD and shown.findings[0].startswith("Verdict: unknown.")
    assert shown.texts(".layout h3") == [
        "Layout 1 6 rows from 1 page",
        "Layout 2 changed 6 rows from 1 page",
    ]
    assert [row[0] for row in shown.table("#changed-layouts")] == [site.url("/list?page=2")]
    assert shown.table("#barren-pages") == [[closed.url(), "No list of records"]]


def test_an_error_leads_the_report(scrapy, serve):
    site = serve({"/": SHOP, "/empty": ""})
    run = records(scrapy, site.url(), site.url("/empty"))
    shown = Shown(scrapy)
    assert (run.status, shown.headline) == (1, BAD)
    assert shown.findings[0] == f"1 error: Cannot read {site.url('/empty')}: it is empty"
    assert shown.table("#barren-pages") == [[site.url("/empty"), "Cannot be read: it is empty"]]


def test_relations_show_patterns_growth_and_sites(scrapy, serve):
    titles = "".join(f"<li>{title} - by {author}</li>" for title, author in BOOKS[20:])
    site = serve({"/": shelf(BOOKS[:30], "/more"), "/more": f"<ol>{titles}</ol>"})
    run = run_dipre(scrapy, site.url(), serve({"/": NO_LIST}).url(), **REPORT)
    shown = Shown(scrapy)
    assert len(run.items) == len(BOOKS)
    assert "64 items found in 3 pages, by 2 patterns." in shown.findings
    assert "1 of 2 sites gave nothing." in shown.findings
    assert shown.texts("#patterns code") == [
        "<li>title – by author</li>",
        "<li.book><b.title>title</b><i.by>author</i></li>",
    ]
    assert [row[2] for row in shown.table("#patterns")] == ["10 seeds", "3 seeds"]
    assert shown.texts(".growth circle")[-1].startswith("2 patterns and 64 items after")


def test_records_that_span_pages_show_their_route(scrapy, serve):
    entry = '<li><a class="book" href="/b/{}">{}</a></li>'
    shelves = "".join(entry.format(n, title) for n, (title, _) in enumerate(BOOKS[:20]))
    pages = {f"/b/{n}": f'<p class="by">{author}</p>' for n, (_, author) in enumerate(BOOKS[:20])}
    run_dipre(scrapy, serve({"/": f"<ul>{shelves}</ul>", **pages}).url(), **REPORT)
    first, step, last = Shown(scrapy).texts("#patterns code")
    assert first.startswith("page 1:") and first.endswith("a.book title")
    assert step.startswith("page 1: follow")
    assert last.startswith("page 2:") and last.endswith("p.by author")


def test_a_complete_form(scrapy, serve):
    scrapy.run("deepweb", serve(Library()).url(), "--report", "%(name)s.html")
    shown = Shown(scrapy, "deepweb.html")
    assert shown.headline == GOOD
    assert shown.texts(".tree text")[:2] == ["all records", "67"]
    assert shown.css(".tree rect.answered") and not shown.css(".tree rect.stuck")
    assert shown.fills(".form")["jahr"] == "100%"


def test_stuck_and_failed_queries_are_marked_and_named(scrapy, serve):
    library = Library(years=False)
    site = serve(lambda visit: Reply("", 404) if visit.fields.get("g") == "3" else library(visit))
    run = scrapy.run("deepweb", site.url(), "--report", "report.html")
    shown = Shown(scrapy)
    assert (run.status, shown.headline) == (3, BAD)
    assert "Verdict: incomplete" in shown.findings[0]
    assert shown.table(".stuck-queries") == [
        ["all records", "27", "67"],
        ["g: Lyrik", "12", "29"],
        ["g: Krimi", "12", "19"],
    ]
    assert shown.table(".failed-queries") == [["g: Reise", "HTTP status 404"]]
    assert (len(shown.css(".tree rect.stuck")), len(shown.css(".tree rect.failed"))) == (3, 1)


def test_of_several_forms_the_worst_comes_first(scrapy, serve):
    whole, stuck = serve(Library()).url(), serve(Library(years=False)).url()
    scrapy.run("deepweb", whole, stuck, "--report", "report.html")
    shown = Shown(scrapy)
    assert shown.findings[0] == "Verdict on 1 of 2 forms: incomplete."
    assert shown.texts(".form h3") == [f"{stuck} incomplete", f"{whole} complete"]
    assert [bool(form.css(".tree rect.stuck")) for form in shown.css(".form")] == [True, False]


def test_a_form_that_cannot_be_fetched(scrapy, serve):
    scrapy.run("deepweb", serve({}).url(), "--report", "report.html")
    shown = Shown(scrapy)
    assert shown.headline == BAD
    assert "HTTP status 404" in shown.findings[0]


def test_a_short_listing_in_a_project_has_problems_and_says_why_once(scrapy, serve):
    site = serve({"/": SHOP.replace("<main>", "<main><p>Showing 1-6 of 40 results</p>")})
    settings = {**REPORT, "ADDONS": {"scrapy_depta.Addon": 100}, "DEPTA_URLS": r"\d/$"}
    scrapy.crawl(FOLLOWER, "-a", f"url={site.url()}", settings=settings)
    shown = Shown(scrapy)
    assert shown.headline == BAD
    assert shown.findings[0].startswith("Verdict: incomplete.") and "40" in shown.findings[0]
    assert shown.html.count("Verdict: incomplete") == 1


def test_page_types_are_a_graph(scrapy, serve):
    books = {f"/book/{n}": book_page(n) + links("/") for n in range(8)}
    site = serve({"/": f"<ul><li>{links(*books)}</li></ul>", **books})
    scrapy.run("sitemodel", site.url(), "--report", "report.html")
    shown = Shown(scrapy)
    found, verdict = shown.findings
    assert found == "9 pages in 2 types." and verdict.startswith("Verdict: probably complete.")
    assert shown.texts(".types .name") == ["T1", "T2"]
    assert len(shown.css(".types path")) == 2


def test_two_jobs_listed_by_hand_share_one_report(scrapy, serve):
    site = serve({"/": shelf(BOOKS, "/shop"), "/shop": SHOP})
    settings = {
        "HARVEST_REPORT": "reports/%(name)s.html",
        "ITEM_PIPELINES": {"scrapy_depta.DeptaPipeline": 0},
        "SPIDER_MIDDLEWARES": {
            "scrapy_depta.middleware.DeptaMiddleware": 30,
            "scrapy_dipre.DipreMiddleware": 600,
        },
        "DEPTA_URLS": "/shop",
        "DIPRE_SEEDS": SEEDS,
    }
    scrapy.crawl(FOLLOWER, "-a", f"url={site.url()}", settings=settings)
    shown = Shown(scrapy, "reports/pages.html")
    assert sorted(shown.texts("h2")) == ["Listings", "Relations"]
    assert shown.texts("#verdict dd")[0] == "70"
    assert list(shown.fills("#relations")) == ["title", "author"]
    assert shown.texts(".layout h3") == ["Layout 1 6 rows from 1 page"]


def test_pages_that_a_spider_ignores_for_their_status_are_a_doubt(scrapy, serve):
    site = serve({"/": page(grid() + links("/shut")), "/shut": Reply("", 403)})
    settings = {**REPORT, "ADDONS": {"scrapy_depta.Addon": 1}, "DEPTA_URLS": "/$"}
    scrapy.crawl(FOLLOWER, "-a", f"url={site.url()}", settings=settings)
    assert Shown(scrapy).findings[0] == "1 page gave HTTP status 403 and went unread."


def endless(visit):
    time.sleep(0.05)
    number = int(visit.fields.get("page", 1))
    names = [f"{name} {number}" for name in NAMES]
    return page(grid(names=names) + NEXT.replace("2", str(number + 1)))


@pytest.mark.parametrize(
    ("stop", "headline"), [(signal.SIGINT, BAD), (signal.SIGKILL, "This run has not ended")]
)
def test_a_stopped_run_replaces_an_earlier_report(scrapy, serve, stop, headline):
    records(scrapy, serve({"/": SHOP}).url())
    site = serve(endless)
    process = scrapy.start("records", site.url("/list"), "-O", "items.jsonl", settings=REPORT)
    wait_until(lambda: len(site.targets) > 2)
    process.send_signal(stop)
    scrapy.finish(process)
    assert Shown(scrapy).headline == headline


def test_a_run_that_cannot_start_says_why(scrapy, serve):
    run = scrapy.run("dipre", serve({}).url(), "--seeds", "lost.csv", "--report", "report.html")
    shown = Shown(scrapy)
    assert (run.status, shown.headline) == (1, "This run failed")
    assert "lost.csv" in shown.findings[0]


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        (".", "it is a directory"),
        ("saved.html/report.html", "is not a directory"),
        ("saved.html", "is no report"),
        ("items.jsonl", "the items go there"),
        ("s3://bucket/report.html", "a local file"),
    ],
)
def test_a_bad_path_is_refused_before_any_request(scrapy, serve, path, cause):
    site, saved = serve({"/": SHOP}), scrapy.write("saved.html", SHOP)
    run = scrapy.run("records", site.url(), "-O", "items.jsonl", "--report", path)
    assert (run.status, site.visits, saved.read_text()) == (1, [], SHOP)
    assert cause in run.stderr and len(run.stderr.splitlines()) == 1


def test_a_failure_to_write_loses_no_items(scrapy, serve):
    def shop(visit):
        if visit.path == "/":
            (scrapy.directory / "report.html").unlink()
            (scrapy.directory / "report.html").mkdir()
            return SHOP
        return None

    run = records(scrapy, serve(shop).url())
    assert (run.status, len(run.items)) == (1, 6)
    assert "Cannot write the report" in run.stderr


def test_with_no_report_none_of_its_code_is_imported(scrapy, serve):
    spider = FOLLOWER + (
        "\n    def closed(self, reason):\n"
        "        import sys, scrapy_deepweb.crawl.spider\n"
        "        print([m for m in sys.modules if 'report_section' in m or 'support.report' in m"
        " or 'jinja' in m])\n"
    )
    addons = {"scrapy_depta.Addon": 1, "scrapy_dipre.Addon": 2, "scrapy_deepweb.Addon": 3}
    settings = {"ADDONS": addons, "DEPTA_URLS": "/", "DIPRE_SEEDS": SEEDS}
    run = scrapy.crawl(spider, "-a", f"url={serve({'/': shelf(BOOKS)}).url()}", settings=settings)
    assert (len(run.items), run.stdout) == (2 * len(BOOKS), "[]\n")
