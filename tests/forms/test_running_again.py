"""A state whose crawl came to its end, run again."""

import json
import sqlite3
import zlib
from contextlib import closing

import pytest

from forms.library import BOOKS, SPIDER, Library, deepweb, repeated_lists
from harness import Reply

STATE = ("--state", "books.db")


class Changing(Library):
    """Each edition has its own records: their titles and links name it."""

    edition, broken_genre = 1, None

    def __call__(self, visit):
        if visit.path.startswith("/buch/"):
            n = visit.path.rpartition("/")[2]
            return f"<dl><dt>Regal<dd>R{n}<dt>Stand<dd>{self.edition}.{n}</dl>"
        if self.broken_genre and visit.fields.get("g") == self.broken_genre:
            return Reply("Weg", 404)
        return super().__call__(visit)

    def row(self, book):
        return super().row({**book, "id": book["id"] + 1000 * self.edition})


def editions(run):
    return {int(item["_id"].rpartition("/")[2]) // 1000 for item in run.items}


def rewrite_notes(scrapy, change):
    with closing(sqlite3.connect(scrapy.directory / "books.db")) as db, db:
        for rowid, packed in db.execute("SELECT rowid, entry FROM deepweb_ledger").fetchall():
            entry = json.loads(zlib.decompress(packed))
            change(entry.get("notes", {}))
            packed = zlib.compress(json.dumps(entry).encode())
            db.execute("UPDATE deepweb_ledger SET entry = ? WHERE rowid = ?", (packed, rowid))


def let_a_day_pass(scrapy):
    def change(notes):
        if "good_until" in notes:
            notes["good_until"] = json.dumps(json.loads(notes["good_until"]) - 24 * 3600)

    rewrite_notes(scrapy, change)


@pytest.mark.parametrize("is_marked", [True, False], ids=["marked", "as first released"])
@pytest.mark.parametrize(("years", "verdict"), [(True, "complete"), (False, "incomplete")])
def test_the_site_is_visited_anew(scrapy, serve, years, verdict, is_marked):
    site = serve(library := Changing(years=years))
    first, _ = deepweb(scrapy, site.url(), *STATE)
    size = (scrapy.directory / "books.db").stat().st_size
    if not is_marked:
        rewrite_notes(scrapy, lambda notes: notes.pop("good_until", None))
    library.edition = 2
    run, coverage = deepweb(scrapy, site.url(), *STATE)
    assert (coverage["verdict"], editions(run), len(run.items)) == (verdict, {2}, len(first.items))
    assert (scrapy.directory / "books.db").stat().st_size < 1.3 * size


def test_unmarked_forms_that_all_came_to_their_end_are_visited_anew(scrapy, serve):
    libraries = Changing(), Changing(years=False)
    urls = [serve(library).url() for library in libraries]
    deepweb(scrapy, *urls, *STATE)
    rewrite_notes(scrapy, lambda notes: notes.pop("good_until", None))
    for library in libraries:
        library.edition = 2
    assert editions(deepweb(scrapy, *urls, *STATE)[0]) == {2}


def test_a_new_visit_that_is_stopped_resumes_and_fetches_details_again(scrapy, serve):
    class Shelved(Changing):
        row = Library.row

    site = serve(library := Shelved())
    deepweb(scrapy, site.url(), *STATE, "--details")
    library.edition = 2
    site.visits.clear()
    stopped, _ = deepweb(scrapy, site.url(), *STATE, "--details", "--max-requests", 20)
    let_a_day_pass(scrapy)
    run, _ = deepweb(scrapy, site.url(), *STATE, "--details")
    assert (stopped.status, run.status, len(stopped.items) < len(run.items)) == (3, 0, True)
    assert [item["stand"][:2] for item in run.items] == ["2."] * len(BOOKS)
    assert sum("/buch/" in target for target in site.targets) == len(BOOKS)
    assert not repeated_lists(site.visits)


def test_failed_pages_are_retried_but_not_for_ever(scrapy, serve):
    site = serve(library := Changing(years=False))
    library.broken_genre = "2"
    deepweb(scrapy, site.url(), *STATE)
    library.edition = 2
    site.visits.clear()
    retry, _ = deepweb(scrapy, site.url(), *STATE)
    assert (retry.status, editions(retry)) == (3, {1})
    assert {visit.fields["g"] for visit in site.visits if visit.fields} == {"2"}
    assert editions(deepweb(scrapy, site.url(), *STATE)[0]) == {2}

    library.edition, library.broken_genre = 3, None
    let_a_day_pass(scrapy)
    assert editions(deepweb(scrapy, site.url(), *STATE)[0]) == {3}


def test_a_form_that_is_gone_does_not_keep_the_others_old(scrapy, serve):
    site = serve(library := Changing())
    seen = []
    for library.edition in (1, 2, 3):
        seen.append(editions(deepweb(scrapy, site.url(), site.url("/weg"), *STATE)[0]))
    assert seen == [{1}, {1}, {3}]


def test_a_finished_form_waits_for_the_others_of_a_stopped_run(scrapy, serve):
    done, stopped = serve(Library()), serve(Library())
    _, alone = deepweb(scrapy, done.url(), *STATE)
    deepweb(scrapy, done.url(), stopped.url(), *STATE, "--max-requests", alone["requests"] + 6)
    done.visits.clear()
    run, _ = deepweb(scrapy, done.url(), stopped.url(), *STATE)
    assert (run.status, len(run.items), done.targets) == (0, 2 * len(BOOKS), ["/"])


@pytest.mark.parametrize("is_soon", [True, False])
def test_a_plan_begins_a_visit_that_a_crawl_soon_after_goes_on_with(scrapy, serve, is_soon):
    site = serve(library := Changing())
    deepweb(scrapy, site.url(), *STATE)
    library.edition = 2
    assert "Controls:" in scrapy.run("deepweb", site.url(), "--plan", *STATE).stdout
    if not is_soon:
        let_a_day_pass(scrapy)
        library.edition = 3
    run, _ = deepweb(scrapy, site.url(), *STATE)
    assert (run.status, editions(run)) == (0, {library.edition})
    assert ("deepweb/resumed_pages" in run.stats) == is_soon


@pytest.mark.parametrize("pages", [{}, {"/": Library(), "/treffer": None}], ids=["form", "search"])
def test_a_site_that_is_down_gives_no_old_rows_and_spares_the_file(scrapy, serve, pages):
    site = serve(Library())
    first, _ = deepweb(scrapy, site.url(), *STATE)
    site.pages = pages
    run, coverage = deepweb(scrapy, site.url(), *STATE)
    assert (coverage["verdict"], coverage["rows"], run.items) == ("unknown", 0, first.items)
    assert run.stderr.splitlines()[-1].startswith("Verdict: unknown (rows: 0")


def test_a_projects_file_is_spared_too(scrapy, serve):
    site = serve(Library())
    arguments = ("-a", f"form_url={site.url()}", "-s", "JOBDIR=job")
    first = scrapy.crawl(SPIDER, *arguments)
    site.pages = {}
    run = scrapy.crawl(SPIDER, *arguments)
    assert (len(first.items), run.stats["deepweb/rows"], run.items) == (len(BOOKS), 0, first.items)


def test_a_new_visit_may_append_and_have_other_hints(scrapy, serve):
    site = serve(Library())
    deepweb(scrapy, site.url(), *STATE)
    run = scrapy.run("deepweb", site.url(), "--fixed", "g=1", *STATE, "-o", "items.jsonl")
    poetry = sum(book["genre"] == "Lyrik" for book in BOOKS)
    assert (run.status, len(run.items)) == (0, len(BOOKS) + poetry)


class Listed(Library):
    """A list with no headers, whose rows may have one more field."""

    extra = ""

    def results(self, fields):
        page = super().results(fields).replace("<tbody>", "</table><ul>")
        head, _, rest = page.partition("<table>")
        return head + rest.partition("</table>")[2].replace("</tbody></table>", "</ul>")

    def row(self, book):
        n, extra = book["id"], self.extra.format(book["id"])
        title = f'<h3><a href="/buch/{n}">Das Buch Nummer {n}</a></h3>'
        return f"<li>{title}{extra}<p>{book['genre']}</p><span>{book['year']}</span></li>"


def test_ids_and_columns_stay_as_they_were(scrapy, serve):
    site = serve(library := Listed())
    first, _ = deepweb(scrapy, site.url(), *STATE)
    library.extra = "<div>Band {} der Reihe</div>"
    run, _ = deepweb(scrapy, site.url(), *STATE)
    again = {item["_id"]: item for item in run.items}
    for item in first.items:
        del item["_url"]
        assert item.items() <= again[item["_id"]].items()


def test_a_site_with_a_new_design_is_learnt_afresh_and_keeps_its_columns(scrapy, serve):
    class Moved(Listed):
        def row(self, book):
            return super().row(book).replace("/buch/", "/titel/band/")

    site = serve(Library())
    first, _ = deepweb(scrapy, site.url(), *STATE)
    site.pages = Moved()
    run, coverage = deepweb(scrapy, site.url(), *STATE)
    assert list(run.items[0]) == list(first.items[0])
    assert (coverage["verdict"], len(run.items)) == ("complete", len(BOOKS))
