"""A capped search of stalls in HTML, read and planned in memory. Tests override its habits."""

import json
import random
from collections import Counter
from urllib.parse import parse_qsl, urlencode, urlsplit

from scrapy.http import HtmlResponse

from scrapy_deepweb.planning import Planner
from scrapy_deepweb.results.reader import ResultReader
from scrapy_deepweb.sources import find_search_form

HALLS = ["North", "South", "River", "Station"]
GOODS = ["Cheese", "Bread", "Flowers", "Fish", "Spices"]
OWNERS = ["Adler", "Bruno", "Celik", "Dumas", "Engel", "Fiala", "Greco", "Horak", "Ilves", "Jovan"]
PLACES = ["Pantry", "Corner", "Cellar", "Barrow", "Larder"]
TRADES = [f"{size} {place}" for size in ("Big", "Old", "Wee") for place in PLACES]
HOME = "http://market.test"


class Market:
    count, cap, page_size = 130, 30, 10

    def __init__(self, totals=False, seed=0):
        self.totals, self.luck, self.requests = totals, random.Random(seed), 0
        self.names = [f"{owner} {trade}" for owner in OWNERS for trade in TRADES]
        self.luck.shuffle(self.names)
        self.stalls = [self.new_stall(number) for number in range(self.count)]
        self.query = {}

    def new_stall(self, number):
        return {
            "id": 7000 + number * 3,
            "name": self.names.pop(),
            "hall": self.luck.choice(HALLS),
            "goods": self.luck.choice(GOODS),
            "rent": self.luck.randrange(100, 999),
        }

    def link(self, stall, place):
        return f"/stall/{stall['id']}"

    def extra(self, stall):
        return ""

    def title(self, stall, place):
        link = self.link(stall, place)
        return f'<a href="{link}">{stall["name"]}</a>' if link else stall["name"]

    def card(self, stall, place=0, badge=""):
        return (
            f'<li class="stall"><h3>{self.title(stall, place)}</h3>'
            + f'<em class="flag">{badge}</em>' * bool(badge)
            + f'<b class="hall">{stall["hall"]}</b> <i class="goods">{stall["goods"]}</i> '
            + f'<span class="rent">€{stall["rent"]}</span> <p class="more">{self.extra(stall)}</p>'
            + "</li>"
        )

    def cards(self, stalls, start=0):
        return "".join(self.card(stall, place) for place, stall in enumerate(stalls, start + 1))

    def listing(self, stalls, start):
        return f'<ul class="stalls">{self.cards(stalls, start)}</ul>'

    def nothing(self):
        return "<p>No results.</p>"

    def matches(self):
        query = self.query
        low, high = float(query.get("rent_min") or 0), float(query.get("rent_max") or 9999)
        return [
            stall
            for stall in self.stalls
            if low <= stall["rent"] <= high
            and all(query.get(name, "") in ("", stall[name]) for name in ("hall", "goods"))
        ]

    def results(self):
        found, start = self.matches(), int(self.query.get("start", 0))
        if not found:
            return self.nothing()
        stop = min(start + self.page_size, self.cap)
        more = f'<a rel="next" href="/find?{urlencode({**self.query, "start": stop})}">Next</a>'
        return (
            f'<p class="sum">{len(found)} results</p>' * self.totals
            + self.listing(found[start:stop], start)
            + f'<div class="pager">{more}</div>' * (stop < min(len(found), self.cap))
        )

    def html(self, path, query):
        self.query, self.requests = query, self.requests + 1
        selects = (
            f'<select name="{name}"><option value="">Any<option>{"<option>".join(values)}</select>'
            for name, values in (("hall", HALLS), ("goods", GOODS))
        )
        rents = '<input type="number" name="rent_min"><input type="number" name="rent_max">'
        form = f'<form action="/find">{"".join(selects)}{rents}<button>Search</button></form>'
        results = self.results() if path == "/find" else ""
        return f"<html><body><h1>Market</h1>{form}<main>{results}</main></body></html>"

    def get(self, url):
        parts = urlsplit(url)
        body = self.html(parts.path, dict(parse_qsl(parts.query)))
        return HtmlResponse(url, body=body, encoding="utf-8")

    def crawl(self, restore_every=0):
        """The rows and the coverage. Every so many pages, the reader is restored from its state."""
        home = self.get(HOME)
        form = find_search_form(home)
        planner, reader, rows = Planner(form.fields), ResultReader(form, home), []
        while self.requests < 400 and (asks := planner.take(1)):
            [ask] = asks
            url = ask.cursor.url if ask.cursor else form.fill(ask.query).url
            rows += planner.tell(ask, reader.read(self.get(url), ask.cursor))
            if restore_every and self.requests % restore_every == 0:
                state, reader = json.dumps(reader.to_dict()), ResultReader(form, home)
                reader.restore(json.loads(state), rows)
        return rows, planner.coverage(reader.doubts)

    def errors(self, rows):
        """The stalls that are missing, and the rows that are too many."""
        wanted = Counter((stall["name"], f"€{stall['rent']}") for stall in self.stalls)
        got = Counter()
        for row in rows:
            cells = [cell for cell in row.cells.values() if isinstance(cell, str)]
            name = next((cell for cell in cells if cell.split()[0] in OWNERS), "")
            got[name, next((cell for cell in cells if cell[0] == "€"), "")] += 1
        return list(wanted - got), list(got - wanted)

    def assert_right(self, **options):
        rows, coverage = self.crawl(**options)
        assert self.errors(rows) == ([], []), (self.errors(rows), coverage.reasons)
        assert coverage.verdict.is_success, coverage.reasons
        return rows

    def assert_no_false_claim(self):
        rows, coverage = self.crawl()
        assert self.errors(rows) == ([], []) or not coverage.verdict.is_success
