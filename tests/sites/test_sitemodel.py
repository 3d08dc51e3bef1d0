"""`scrapy sitemodel` and steering by types, in real crawls."""

import json
import threading

import pytest

from harness import Reply, redirect, wait_until
from relations.bookshop import BOOKS, books_in, run_dipre, shelf


def library(**more):
    menu = '<nav><a href="/">Home</a></nav>'
    shelves = "".join(f'<li><a href="/shelf/{n}">Shelf</a></li>' for n in range(4))
    others = "".join(f'<a href="/{name}">{name}</a>' for name in more)
    pages = {"/": f'{menu}<ul class="shelves">{shelves}</ul>{others}'}
    for n in range(4):
        books = "".join(f'<h3><a href="/go/{n}{m}">Book</a></h3>' for m in range(5))
        pages[f"/shelf/{n}"] = f'{menu}<div class="books">{books}</div>'
        for m in range(5):
            pages[f"/go/{n}{m}"] = redirect(f"/book/{n}{m}.html")
            pages[f"/book/{n}{m}.html"] = f"{menu}<h1>Book</h1>{'<p>Text</p>' * (m + 1)}"
    return pages | {f"/{name}": page for name, page in more.items()}


def saved(scrapy):
    return json.loads((scrapy.directory / "model.json").read_text())


def test_the_types_are_printed_and_saved(scrapy, serve):
    other = serve({})
    site = serve(library(away=redirect(other.url()), dead=None, busy=Reply(status=403)))
    run = scrapy.run("sitemodel", site.url(), "-O", "model.json")
    assert run.status == 3
    assert f"1 page failed: {site.url('/busy')}" in run.stderr.splitlines()[-1]
    assert "25 pages in 3 types" in run.stdout
    assert "T1  20 pages  /book/*.html" in run.stdout
    assert "T1 by div.books h3 a" in run.stdout
    assert "excess 0, deficit 0" in run.stdout
    assert "(nav, h1, p+)" in run.stdout
    assert "/busy: HTTP status 403" in run.stderr
    model = saved(scrapy)
    assert (model["version"], model["failed"], model["unvisited"]) == (1, 1, 0)
    assert [kind["count"] for kind in model["types"]] == [20, 4, 1]
    assert not other.visits


def test_the_page_limit_is_exact_and_the_sample_has_every_kind(scrapy, serve):
    pages = library()
    pages["/"] += "".join(f'<p><a href="/news/{n}">News</a></p>' for n in range(200))
    site = serve(pages | {f"/news/{n}": "<h2>News</h2>" for n in range(200)})
    run = scrapy.run("sitemodel", site.url(), "--max-pages", 30)
    assert len([target for target in site.targets if not target.startswith("/book/")]) == 30
    assert "/book/*.html" in run.stdout
    assert "This is a sample" in run.stdout
    assert (run.status, run.stats["dipre/verdict"]) == (0, "unknown")
    assert "reached --max-pages" in run.stderr


def test_a_whole_site_is_probably_complete(scrapy, serve):
    run = scrapy.run("sitemodel", serve(library(dead=None)).url())
    assert run.status == 0
    assert run.stderr.startswith("Verdict: probably_complete (pages: 25, requests: 46).")


def test_a_signal_is_exit_3_with_the_model_so_far(scrapy, serve):
    site = serve(lambda visit: f'<a href="{visit.path}x">On</a>')
    process = scrapy.start("sitemodel", site.url(), settings={"DOWNLOAD_DELAY": 0.05})
    wait_until(lambda: len(site.targets) > 2)
    process.terminate()
    run = scrapy.finish(process)
    assert (run.status, "T1" in run.stdout) == (3, True)
    assert "was stopped (shutdown) with 1 page left" in run.stderr.splitlines()[-1]


def test_depth_and_types_can_be_limited(scrapy, serve):
    url = serve(library()).url()
    run = scrapy.run("sitemodel", url, "--max-types", 1, settings={"DEPTH_LIMIT": 1})
    assert "5 pages in 1 type " in run.stdout
    assert (run.status, run.stats["dipre/verdict"]) == (0, "unknown")


def test_a_failed_start_leaves_an_earlier_model(scrapy, serve):
    scrapy.write("model.json", "[]")
    run = scrapy.run("sitemodel", serve({}).url(), "-O", "model.json")
    assert (run.status, run.stdout, saved(scrapy)) == (1, "", [])
    assert "HTTP status 404" in run.stderr


@pytest.mark.parametrize(
    ("words", "cause"), [(["-O", "m.csv"], "-O FILE.json"), (["--max-pages", "0"], "1 or more")]
)
def test_bad_options_are_refused_before_any_request(scrapy, serve, words, cause):
    site = serve(library())
    run = scrapy.run("sitemodel", site.url(), *words)
    assert run.status
    assert cause in run.stderr
    assert not site.visits


def test_what_is_no_page_is_counted_and_a_hanging_page_is_given_up(scrapy, serve):
    ended = threading.Event()
    pages = library(
        empty="",
        data=Reply("{}", headers={"Content-Type": "application/json"}),
        large=Reply("%PDF" + "x" * 2**20, headers={"Content-Type": "application/pdf"}),
        dead=None,
        hangs=lambda visit: ended.wait(60) and "",
    )
    pages["/"] += '<a href="http://[">x</a><a href="/a.pdf">x</a>'
    settings = {"DOWNLOAD_TIMEOUT": 3, "RETRY_ENABLED": False}
    run = scrapy.run("sitemodel", serve(pages).url(), "-O", "model.json", settings=settings)
    ended.set()
    model = saved(scrapy)
    assert (run.status, model["pages"], model["skipped"], model["failed"]) == (3, 25, 6, 1)
    assert "Verdict: incomplete (pages: 25, requests: 50). 1 page failed" in run.stderr


def test_secrets_appear_in_no_model_or_log(scrapy, serve):
    token, session, password = "t9Kq2Lm7Np4Rs5Vw8Xy1", "Zx81Kq92Lm73Np64Rs55", "hunter2hunter2"

    def page(visit):
        if visit.path != "/":
            return Reply(status=403) if "3" in visit.path.partition(";")[0] else "<h1>Page</h1>"
        urls = [f"/p/{n};jsessionid={token}?token={token}&s={session}" for n in range(4)]
        body = "".join(f'<a href="{url}">x</a>' for url in [*urls, f"{private}p/9"])
        return Reply(body, headers={"Set-Cookie": f"shop_session={session}"})

    private = serve(page).url().replace("//", f"//reader:{password}@")
    run = scrapy.run("sitemodel", private, "-O", "model.json", settings={"LOG_LEVEL": "DEBUG"})
    model = saved(scrapy)
    assert (model["pages"], model["failed"]) == (5, 1)
    assert sum(link["pages"] for kind in model["types"] for link in kind["links"])
    written = (run.stdout + run.stderr + json.dumps(model)).splitlines()
    assert [x for x in written if token in x or session in x or password in x] == []


def flat_shop(visit):
    """Every address has one shape. Each page links on to one shelf and two stories."""
    number = int(visit.path.strip("/xy") or 0)
    first = 3 * number + 1
    onward = f'<a class="shelf" href="/x{first}y">x</a>' + "".join(
        f'<a class="story" href="/x{first + n}y">x</a>' for n in (1, 2)
    )
    if number and number % 3 != 1:
        return f"<h2>News</h2><p>Nothing for sale here.</p><hr>{onward}"
    own = [(f"{title} {number}", author) for title, author in BOOKS[:4]]
    return shelf(own if number else BOOKS[:36:3]) + onward


def test_steering_finds_the_rich_type_where_all_addresses_look_alike(scrapy, serve):
    site = serve(flat_shop)
    breadth_first = {"SCHEDULER_MEMORY_QUEUE": "scrapy.squeues.FifoMemoryQueue"}
    run = run_dipre(
        scrapy, site.url(), CLOSESPIDER_PAGECOUNT=120, CONCURRENT_REQUESTS=1, **breadth_first
    )
    late = [int(target.strip("/xy")) % 3 == 1 for target in site.targets[-50:]]
    assert sum(late) >= 30  # a third of the links lead to shelves
    assert len(books_in(run)) > 150
