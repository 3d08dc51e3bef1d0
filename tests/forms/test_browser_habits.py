"""Sites that count on what a browser does, in real crawls."""

from urllib.parse import parse_qsl, urlsplit

import pytest

from forms.library import BOOKS, GENRES, Library, deepweb, has_every_book_once
from harness import Reply, redirect
from listings.test_rendering import needs_chromium

CACHE = ("-s", "HTTPCACHE_ENABLED=True")


def test_a_post_names_its_origin(scrapy, serve):
    site = serve(Library())
    deepweb(scrapy, site.url(), "--max-requests", 4)
    origins = {(visit.method, visit.headers.get("Origin")) for visit in site.visits}
    assert origins == {("GET", None), ("POST", site.url(""))}


class Remembering(Library):
    """Keeps the search in the visit. It may also redirect every search to one address."""

    def __init__(self, redirects):
        super().__init__()
        self.redirects, self.search = redirects, None

    def __call__(self, visit):
        if visit.path != "/treffer":
            return super().__call__(visit)
        if visit.method == "POST":
            self.search = visit.fields
            if self.redirects:
                return redirect("/treffer")
        results = self.results({**self.search, **visit.fields})
        before, link, after = results.partition("/treffer?")
        return self.page(before + (link and f'/treffer?start=6"{after.partition(chr(34))[2]}'))


@pytest.mark.parametrize("redirects", [False, True])
def test_the_http_cache_mixes_no_lists_of_a_site_that_remembers_the_search(
    scrapy, serve, redirects
):
    url = serve(Remembering(redirects)).url()
    for _ in range(2):
        run, coverage = deepweb(scrapy, url, *CACHE)
        assert (coverage["verdict"], has_every_book_once(run)) == ("complete", True)
        run, coverage = deepweb(scrapy, url, *CACHE, "--fixed", "g=2")
        genres = [item["gattung"] for item in run.items]
        assert genres == [book["genre"] for book in BOOKS if book["genre"] == GENRES[1]]


def test_an_ordinary_site_is_read_again_from_the_cache(scrapy, serve):
    site, options = serve(Library()), (*CACHE, "-s", "CONCURRENT_REQUESTS=1")
    deepweb(scrapy, site.url(), *options)
    fetched = len(site.visits)
    run, _ = deepweb(scrapy, site.url(), *options)
    assert has_every_book_once(run)
    assert len(site.visits) - fetched < fetched / 4


class Scripted(Library):
    """A script lists the genres. Without one, the site shows the first."""

    def __init__(self, options):
        super().__init__()
        self.options = options

    def form(self):
        before, _, rest = super().form().partition("<option")
        script = "document.forms[1].g.innerHTML = '<option>1<option>2<option>3'"
        return f"{before}{self.options}{rest[rest.index('</select') :]}<script>{script}</script>"

    def results(self, fields):
        return super().results({"g": "1", **fields})


@pytest.mark.parametrize("options", ["", "<option>1"])
def test_a_select_that_a_script_fills_is_a_doubt_until_its_values_are_given(scrapy, serve, options):
    url = serve(Scripted(options)).url()
    run, coverage = deepweb(scrapy, url)
    assert (run.status, coverage["verdict"]) == (3, "unknown")
    assert "A script may fill g" in coverage["reasons"][0]
    run, _ = deepweb(scrapy, url, "--options", "g=1,2,3")
    assert (run.status, has_every_book_once(run)) == (0, True)


@pytest.mark.parametrize("options", [(), pytest.param(("--render",), marks=needs_chromium)])
def test_a_misnested_form_in_latin_1(scrapy, serve, options):
    form = """<table><form action="/süd/find?old"><tr><td><div><input type="submit" name="search">
    </td></tr></table></div><select name="ort"><option>Köln&nbsp;Süd<option>Ulm</select></form>
    <ul><li><span>Rows<li><span>that need<li><span>repair</ul>"""
    headers = {"Content-Type": "text/html; charset=latin1"}
    site = serve(lambda visit: Reply(form.encode("latin-1"), headers=headers))
    deepweb(scrapy, site.url(), "--max-requests", 2, *options)
    first = urlsplit(next(target for target in site.targets if "?" in target))
    assert first.path == "/s%C3%BCd/find"
    assert parse_qsl(first.query, encoding="latin-1") == [
        ("search", "Submit"),
        ("ort", "Köln\xa0Süd"),
    ]
