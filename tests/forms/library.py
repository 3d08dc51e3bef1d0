"""A small catalogue behind a search form, for real crawls."""

import json
from collections import Counter
from urllib.parse import urlencode

from harness import Reply

GENRES = ["Lyrik", "Krimi", "Reise"]
BOOKS = [
    {"id": 500 + i * 37 % 101, "genre": GENRES[i % 7 % 3], "year": 1950 + i * 13 % 60}
    for i in range(67)
]
CAP, PAGE_SIZE = 12, 6
SPIDER = """
from dataclasses import dataclass
from scrapy_deepweb import DeepWebSpider

@dataclass
class Book:
    _id: str
    url: str

class Books(DeepWebSpider):
    name = "books"
"""


class Library:
    """A German catalogue whose search wants a token and shows twelve books at most."""

    def __init__(self, years=True, totals=True, links=True, action="/treffer"):
        self.years, self.totals, self.links, self.action = years, totals, links, action

    def __call__(self, visit):
        if visit.path == "/":
            return Reply(self.page(self.form()), headers={"Set-Cookie": "visit=abc"})
        if visit.path != "/treffer":
            return None
        if visit.fields.get("token") != "abc" or visit.headers.get("Cookie") != "visit=abc":
            return Reply("Abgelaufen", 403)
        return self.page(self.results(visit.fields))

    def page(self, main):
        login = '<form action="/konto" method="post"><input name="u"><input type="password"></form>'
        return f"<html><body>{login}<main><h1>Katalog</h1>{main}</main></body></html>"

    def form(self):
        options = "".join(f'<option value="{i}">{g}' for i, g in enumerate(GENRES, 1))
        years = '<input name="jahr_von"> bis <input name="jahr_bis">' if self.years else ""
        return f"""<form action="{self.action}" method="post"><input type="hidden" name="token"
        value="abc"><select name="g"><option value="0">Alle Gattungen{options}</select>{years}
        <button>Suchen</button></form>"""

    def results(self, fields):
        low, high = float(fields.get("jahr_von") or 0), float(fields.get("jahr_bis") or 9999)
        genres = GENRES if fields["g"] == "0" else [GENRES[int(fields["g"]) - 1]]
        books = [b for b in BOOKS if b["genre"] in genres and low <= b["year"] <= high]
        if not books:
            return "<p>Leider nichts gefunden.</p>"
        start = int(fields.get("start", 0))
        rows = "".join(self.row(book) for book in books[:CAP][start : start + PAGE_SIZE])
        more = urlencode({**fields, "start": start + PAGE_SIZE})
        has_more = start + PAGE_SIZE < min(len(books), CAP)
        return (
            f"<p>{len(books)} Treffer</p>" * self.totals
            + "<table><thead><tr><th>Titel</th><th>Gattung</th><th>Jahr</th></tr></thead>"
            + f"<tbody>{rows}</tbody></table>"
            + f'<div class="pager"><a rel="next" href="/treffer?{more}">weiter</a></div>' * has_more
        )

    def row(self, book):
        title = f"Das Buch Nummer {book['id']}"
        title = f'<a href="/buch/{book["id"]}">{title}</a>' if self.links else title
        return f"<tr><td>{title}</td><td>{book['genre']}</td><td>{book['year']}</td></tr>"


class Expiring(Library):
    """Each visit has a token and a cookie of its own, good for so many pages."""

    STEM = "f3a9c1d07be24458"

    def __init__(self, uses, refusal=None):
        super().__init__()
        self.uses, self.refusal = uses, refusal or Reply("Abgelaufen", 403)
        self.visits, self.left = 0, 0

    def __call__(self, visit):
        if visit.path == "/":
            self.visits, self.left = self.visits + 1, self.uses
        token = f"{self.STEM}{self.visits}"
        if visit.path == "/":
            form = self.form().replace('"token"', '"v"').replace('"abc"', f'"{token}"')
            return Reply(self.page(form), headers={"Set-Cookie": f"visit={token}"})
        if visit.path != "/treffer":
            return None
        if visit.fields["v"] != token or token not in visit.headers["Cookie"] or self.left < 1:
            return self.refusal
        self.left -= 1
        return self.page(self.results(visit.fields))


def repeated_lists(visits):
    """Pages with rows that were fetched twice. The first of all tests that the site answers."""
    searches = [visit.fields for visit in visits if visit.path == "/treffer"]
    listed = Counter(urlencode(f) for f in searches if "<table>" in Library().results(f))
    return [page for page, times in list(listed.items())[1:] if times > 1]


def has_every_book_once(run):
    shown = (v for item in run.items for k, v in item.items() if k[0] != "_")
    titles = sorted(text for text in shown if text.startswith("Das Buch"))
    return titles == sorted(f"Das Buch Nummer {book['id']}" for book in BOOKS)


def deepweb(scrapy, url, *arguments):
    settings = {"DEEPWEB_COVERAGE_FILE": "out/coverage.json"}
    run = scrapy.run("deepweb", url, "-O", "items.jsonl", *arguments, settings=settings)
    return run, json.loads((scrapy.directory / "out/coverage.json").read_text())
