"""Several forms in one process."""

from forms.library import BOOKS, SPIDER, Library, deepweb, repeated_lists


def test_each_form_has_its_verdict_and_the_worst_stands(scrapy, serve):
    sites = [serve(Library()), serve(Library(years=False)), serve(Library(totals=False))]
    urls = [site.url() for site in sites]
    run, coverage = deepweb(scrapy, *urls)
    each = [(form["url"], form["verdict"]) for form in coverage["forms"]]
    assert each == list(zip(urls, ["complete", "incomplete", "probably_complete"], strict=True))
    assert coverage["verdict"] == run.stats["deepweb/verdict"] == "incomplete"
    assert (run.status, run.stats["finish_reason"]) == (3, "incomplete")
    assert f"{urls[1]} is incomplete" in run.stderr.splitlines()[-1]
    assert coverage["rows"] == len(run.items) == len({item["_id"] for item in run.items})
    assert [form["requests"] for form in coverage["forms"]] == [len(s.targets) for s in sites]
    assert sum(item["_form"] == urls[2] for item in run.items) == len(BOOKS)


def test_a_missing_form_spoils_no_other_and_cookies_are_not_shared(scrapy, serve):
    site = serve(Library())
    urls = f"{site.url('/?a=1,2')},{site.url('/weg')} {site.url('/?b')}"
    run = scrapy.crawl(SPIDER, "-a", f"form_urls={urls}")
    assert len(run.items) == 2 * len(BOOKS)
    assert (run.stats["deepweb/forms/complete"], run.stats["finish_reason"]) == (2, "unknown")
    assert "Cookie" not in next(visit for visit in site.visits if "?b" in visit.target).headers


def test_forms_share_a_state_and_a_budget(scrapy, serve):
    sites = [serve(Library()), serve(Library())]
    first, second = (site.url() for site in sites)
    deepweb(scrapy, second, "--state", "s.db", "--max-requests", 6)
    run, coverage = deepweb(scrapy, first, second, "--state", "s.db", "--max-requests", 6)
    assert (run.status, coverage["requests"]) == (3, 6)
    assert {item["_form"] for item in run.items} == {first, second}

    run, coverage = deepweb(scrapy, first, second, "--state", "s.db")
    assert (coverage["verdict"], len(run.items)) == ("complete", 2 * len(BOOKS))
    assert not any(repeated_lists(site.visits) for site in sites)


def test_forms_that_are_probably_complete_name_the_next_thing_to_try(scrapy, serve):
    run, _ = deepweb(scrapy, serve(Library()).url(), serve(Library(totals=False)).url())
    assert (run.status, "compare the rows" in run.stderr.splitlines()[-1]) == (0, True)


def test_a_mistake_in_one_forms_request_spoils_no_other(scrapy, serve):
    site = serve(Library())
    own = """
    def form_request(self):
        assert "bad" not in self.form_url, "no key for it"
        return super().form_request()
    """
    run = scrapy.crawl(SPIDER + own, "-a", f"form_urls={site.url('/?bad')} {site.url()}")
    assert (len(run.items), run.stats["finish_reason"]) == (len(BOOKS), "unknown")
    assert "no key for it" in run.stderr.splitlines()[-1]
