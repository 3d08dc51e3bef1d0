import json

import pytest

from forms.library import BOOKS, CAP, SPIDER, Library, deepweb, has_every_book_once
from harness import Reply, redirect


@pytest.mark.parametrize(
    ("library", "verdict"),
    [
        (Library(), "complete"),
        (Library(links=False), "complete"),
        (Library(totals=False), "probably_complete"),
    ],
)
def test_the_command_gets_every_record_once(scrapy, serve, library, verdict):
    site = serve(library)
    run, coverage = deepweb(scrapy, site.url())
    assert run.status == 0, run.stderr
    got = sorted(
        tuple(v for k, v in item.items() if k[0] != "_" and "/" not in v) for item in run.items
    )
    assert got == sorted((f"Das Buch Nummer {b['id']}", b["genre"], str(b["year"])) for b in BOOKS)
    assert len({item["_id"] for item in run.items}) == len(BOOKS)
    assert (coverage["verdict"], coverage["rows"], coverage["cap"]) == (verdict, len(BOOKS), CAP)
    lost = run.stats.get("downloader/exception_count", 0)  # on a connection that had just closed
    assert coverage["requests"] == len(site.targets) + lost
    assert run.stats["deepweb/verdict"] == verdict
    assert "/konto" not in site.targets
    assert "token" not in json.dumps([coverage, run.items])


def test_missing_records_are_reported(scrapy, serve):
    run, coverage = deepweb(scrapy, serve(Library(years=False)).url())
    assert (run.status, coverage["verdict"], len(run.items)) == (3, "incomplete", 3 * CAP)
    assert len(coverage["stuck"]) == 3
    assert "31 of the 67 records" in run.stderr
    assert run.stats["finish_reason"] == "incomplete"


def test_a_sidebar_is_not_the_results_of_a_refused_search(scrapy, serve):
    class Picky(Library):
        def page(self, main):
            tips = (f'<li><a href="/tipp/{i}">Lesetipp der Woche {i}</a></li>' for i in range(5))
            return super().page(f"{main}<ul>{''.join(tips)}</ul>")

        def results(self, fields):
            return (
                "<p>Bitte eine Gattung wählen.</p>"
                if fields["g"] == "0"
                else super().results(fields)
            )

    run, coverage = deepweb(scrapy, serve(Picky()).url())
    assert {item["_id"].rpartition("/")[2] for item in run.items} == {str(b["id"]) for b in BOOKS}
    assert coverage["verdict"] == "probably_complete"


def test_a_captcha_is_not_an_empty_result(scrapy, serve):
    library = Library(totals=False)
    site = serve(lambda visit: library(visit) if len(site.visits) < 12 else "<p>Ein Mensch?</p>")
    run, coverage = deepweb(scrapy, site.url())
    assert (run.status, coverage["verdict"]) == (3, "unknown")
    assert "stopped answering" in run.stderr


def test_nothing_is_sent_to_another_site(scrapy, serve):
    elsewhere, library = serve({}), Library()
    run, _ = deepweb(scrapy, serve(Library(action=elsewhere.url("/treffer"))).url())
    assert run.status == 1
    assert "outside the site" in run.stderr

    site = serve({"/": library, "/treffer": redirect(elsewhere.url("/treffer"))})
    run, coverage = deepweb(scrapy, site.url())
    assert (run.status, coverage["verdict"]) == (3, "unknown")
    assert not elsewhere.visits


@pytest.mark.parametrize(
    ("page", "cause"), [(Library().page(""), "No search form"), (None, "HTTP status 404")]
)
def test_no_form_is_an_error(scrapy, serve, page, cause):
    site = serve({"/": page})
    run, coverage = deepweb(scrapy, site.url())
    assert (run.status, coverage["verdict"], site.targets) == (1, "unknown", ["/"])
    assert cause in run.stderr


def test_a_spider_with_an_item_class(scrapy, serve):
    site = serve(Library())
    settings = {
        "ADDONS": {"scrapy_deepweb.Addon": 300},
        "DEEPWEB_ITEM_CLASS": "spider.Book",
        "DEPTH_LIMIT": 1,
        "JOBDIR": "job",
    }
    run = scrapy.crawl(SPIDER, "-a", f"form_url={site.url()}", settings=settings)
    assert {item["_id"] for item in run.items} == {site.url(f"/buch/{b['id']}") for b in BOOKS}
    assert all(item["url"].startswith(site.url("/treffer")) for item in run.items)
    assert (run.stats["deepweb/verdict"], run.stats["finish_reason"]) == ("complete", "finished")


def test_a_crawl_that_is_cut_short_is_unknown(scrapy, serve):
    url = serve(Library()).url()
    run = scrapy.crawl(SPIDER, "-a", f"form_url={url}", settings={"CLOSESPIDER_PAGECOUNT": 3})
    assert run.stats["deepweb/verdict"] == "unknown"
    assert 0 < run.stats["deepweb/rows"] == len(run.items)


def test_beside_scrapy_poet_and_out_of_the_queue_on_disk(scrapy, serve):
    settings = {"ADDONS": {"scrapy_poet.Addon": 300}, "JOBDIR": "job"}
    run = scrapy.crawl(SPIDER, "-a", f"form_url={serve(Library()).url()}", settings=settings)
    assert has_every_book_once(run)
    assert "scheduler/enqueued/disk" not in run.stats


def test_each_verdict_but_complete_names_the_next_thing_to_try(scrapy, serve):
    library = Library(years=False)
    advice = {
        "compare the rows with a count": Library(totals=False),
        "--kind or --options": library,
        "retry the failed": lambda v: Reply("", 404) if v.fields.get("g") == "2" else library(v),
        "if a script shows the results": {"/": library, "/treffer": "<p>Moment</p>"},
        "Check the address": {},
    }
    _, coverage = deepweb(scrapy, *(serve(pages).url() for pages in advice.values()))
    for words, form in zip(advice, coverage["forms"], strict=True):
        assert words in form["reasons"][-1]
