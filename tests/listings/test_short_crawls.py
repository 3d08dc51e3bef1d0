"""The verdict of real crawls: exit status, finish reason, coverage file and last line."""

import json
import signal
import threading

import pytest

from harness import Reply, redirect, wait_until
from listings.pages import page
from listings.series import cards, onward, paged, ten

OUT = ("-O", "items.jsonl", "--coverage", "coverage.json")
SIGN_IN = page('<form><input name="user"><input type="password" name="word"></form>')


def shop(count=30, above="", **changes):
    pages = {f"/?page={n}": page(content) for n, content in paged(count, above).items()}
    pages |= {f"/?page={name[1:]}": answer for name, answer in changes.items()}
    return {"/": pages["/?page=1"], "/sign-in": SIGN_IN, **pages}


def outcome(run, scrapy):
    coverage = json.loads((scrapy.directory / "coverage.json").read_text())
    verdict, last = coverage["verdict"], run.stderr.splitlines()[-1]
    assert last.startswith(f"Verdict: {verdict} (rows: {len(run.items)}, ")
    assert (coverage["rows"], run.stats["depta/verdict"]) == (len(run.items), verdict)
    return run.status, verdict, run.stats["finish_reason"], len(run.items)


def test_a_whole_list_is_complete(serve, scrapy):
    run = scrapy.run("records", serve(shop(above="<p>30 results</p>")).url(), *OUT)
    assert outcome(run, scrapy) == (0, "complete", "finished", 30)
    assert run.stats["depta/total"] == 30
    assert run.items[0]["_id"] == run.items[0]["link"]


def test_a_page_that_states_one_result_gives_it(serve, scrapy):
    run = scrapy.run("records", serve(shop(1, "<p>1 result</p>")).url(), *OUT)
    assert outcome(run, scrapy) == (0, "complete", "finished", 1)
    assert run.items[0]["price"] == "$20.00"


def test_a_short_list_is_incomplete(serve, scrapy):
    run = scrapy.run("records", serve(shop(above="<p>70 results</p>")).url(), *OUT)
    assert outcome(run, scrapy) == (3, "incomplete", "incomplete", 30)


@pytest.mark.parametrize("bad", [page("<p>Just a moment...</p>"), "", page(cards(ten(2)))[:900]])
def test_a_page_that_fails_once_is_tried_again_past_the_cache(serve, scrapy, bad):
    answers = iter([bad, page(cards(ten(2)) + onward(2))])
    site = serve(shop(p2=lambda visit: next(answers)))
    run = scrapy.run("records", site.url(), *OUT, settings={"HTTPCACHE_ENABLED": True})
    assert outcome(run, scrapy) == (0, "probably_complete", "finished", 30)
    assert len(run.stderr.splitlines()) == 1


@pytest.mark.parametrize(
    ("answer", "settings", "words"),
    [
        (redirect("/sign-in"), {"RETRY_TIMES": 1}, "a sign-in form"),
        (redirect("/"), {}, "an earlier page"),
        (Reply(page(cards(range(50, 60))), 500), {"HTTPERROR_ALLOW_ALL": True}, "HTTP status 500"),
    ],
)
def test_an_obstacle_is_named_and_gives_no_rows(serve, scrapy, answer, settings, words):
    run = scrapy.run("records", serve(shop(p3=answer)).url(), *OUT, settings=settings)
    assert outcome(run, scrapy) == (3, "unknown", "unknown", 20)
    assert words in run.stderr.splitlines()[-1]


def test_a_dead_link_after_a_short_last_page_is_the_end(serve, scrapy):
    site = serve(shop(p3=page(cards(range(20, 24)) + onward(3)), p4=Reply("Gone", 404)))
    run = scrapy.run("records", site.url(), *OUT)
    assert outcome(run, scrapy) == (0, "probably_complete", "finished", 24)


@pytest.mark.parametrize(
    "limit", [("--pages", "2"), ("-s", "DEPTH_LIMIT=1"), ("-s", "CLOSESPIDER_PAGECOUNT=3")]
)
def test_a_limit_that_the_user_set_is_no_failure(serve, scrapy, limit):
    run = scrapy.run("records", serve(shop(90, "<p>90 results</p>")).url(), *OUT, *limit)
    assert outcome(run, scrapy)[:2] == (0, "incomplete")


@pytest.mark.parametrize("setting", ["DEPTH_LIMIT = 1", "URLLENGTH_LIMIT = 29"])
def test_a_request_that_a_projects_setting_drops(serve, scrapy, setting):
    scrapy.write("scrapy.cfg", "[settings]\ndefault = project_settings")
    scrapy.write("project_settings.py", setting)
    run = scrapy.run("records", serve(shop()).url(), *OUT)
    assert outcome(run, scrapy)[:3] == (3, "incomplete", "incomplete")
    assert f"-s {setting.split()[0]}=0" in run.stderr.splitlines()[-1]


def test_a_signal_is_no_success(serve, scrapy):
    site = serve(lambda visit: page(cards(ten(n := int(visit.fields.get("page", 1)))) + onward(n)))
    process = scrapy.start("records", site.url(), *OUT, throttled=True)
    wait_until(lambda: len(site.targets) >= 2)
    process.send_signal(signal.SIGTERM)
    assert outcome(scrapy.finish(process), scrapy)[:3] == (3, "unknown", "shutdown")


def test_a_second_signal_is_no_success_either(serve, scrapy):
    over = threading.Event()
    site = serve(shop(p2=lambda visit: over.wait(60) and ""))
    process = scrapy.start("records", site.url(), *OUT, "-L", "INFO")
    wait_until(lambda: len(site.targets) == 2)
    process.send_signal(signal.SIGINT)
    wait_until(lambda: "Closing spider" in scrapy.stderr_of(process))
    process.send_signal(signal.SIGINT)
    run = scrapy.finish(process)
    over.set()
    assert run.status == 3
    assert run.stderr.splitlines()[-1].startswith("Verdict: unknown (rows: 10,")
    assert json.loads((scrapy.directory / "coverage.json").read_text())["verdict"] == "unknown"


@pytest.mark.parametrize(("keeps", "rows"), [(False, 30), (True, 36)])
def test_several_lists_have_a_verdict_each_and_share_their_records(serve, scrapy, keeps, rows):
    site = serve(
        shop(above="<p>30 results</p>") | {"/sale": page("<p>9 results</p>" + cards(range(6)))}
    )
    urls, settings = (site.url(), site.url("/sale")), {"DEPTA_KEEP_REPEATS": keeps}
    run = scrapy.run("records", *urls, *OUT, settings=settings)
    assert outcome(run, scrapy) == (3, "incomplete", "incomplete", rows)
    assert len({item["_id"] for item in run.items}) == rows
    lists = json.loads((scrapy.directory / "coverage.json").read_text())["lists"]
    verdicts = {one["url"]: (one["verdict"], one["rows"]) for one in lists}
    assert verdicts == {urls[0]: ("complete", 30), urls[1]: ("incomplete", 6)}


@pytest.mark.parametrize(("files", "verdict"), [(3, "complete"), (2, "incomplete")])
def test_saved_pages_are_one_list_and_are_all_that_is_asked_for(scrapy, files, verdict):
    pages = paged(30, "<p>30 results</p>")
    names = [scrapy.write(f"{n}.html", page(pages[n])) for n in range(1, files + 1)]
    run = scrapy.run("records", *names, "--base-url", "https://shop.example/", *OUT)
    assert outcome(run, scrapy) == (0, verdict, "finished", 10 * files)


SPIDER = """
    import scrapy

    class Lamps(scrapy.Spider):
        name = "lamps"

        async def start(self):
            for number in self.pages.split():
                yield scrapy.Request(f"{self.url}?page={number}")

        def parse(self, response):
            pass
"""


@pytest.mark.parametrize(("pages", "verdict"), [("3 1 2", "complete"), ("1 3", "incomplete")])
def test_a_project_gets_stats_and_a_warning(serve, scrapy, pages, verdict):
    url = serve(shop(above="<p>30 results</p>")).url()
    settings = {"ADDONS": {"scrapy_depta.Addon": 1}, "DEPTA_URLS": "page", "LOG_LEVEL": "WARNING"}
    run = scrapy.crawl(SPIDER, "-a", f"url={url}", "-a", f"pages={pages}", settings=settings)
    assert (run.status, run.stats["finish_reason"]) == (0, "finished")
    assert run.stats["depta/verdict"] == verdict
    assert ("WARNING: Verdict: incomplete" in run.stderr) == (verdict == "incomplete")
