"""A capped shop that only links narrow, crawled in memory or served. Tests override its habits."""

import random
import threading
from collections import Counter
from html import escape
from urllib.parse import parse_qsl, urlencode, urlsplit

from scrapy.http import HtmlResponse

from scrapy_deepweb.planning import Failure, Page, Planner
from scrapy_deepweb.results.reader import ResultReader
from scrapy_deepweb.sources import Hints, choose_search

HOME = "http://shop.test"
FACETS = {
    "room": ["hall", "study", "garden", "kitchen", "attic"],
    "wood": ["oak", "ash", "elm", "pine", "teak", "birch"],
    "finish": ["oiled", "waxed", "raw"],
}
MAKERS = ["Adler", "Bruno", "Celik", "Dumas", "Engel", "Fiala", "Greco", "Horak", "Ilves", "Jovan"]
THINGS = ["Stool", "Bench", "Shelf", "Chest", "Desk", "Rack", "Tray"]
MENU = ("about", "journal", "contact", "login", "cart")


class Shop:
    count, cap, page_size = 173, 20, 10
    facets, start = FACETS, "/shop"

    def __init__(self, totals=False, counts=False, seed=0):
        self.totals, self.counts, self.luck = totals, counts, random.Random(seed)
        self.items = [self.new_item(number) for number in range(self.count)]
        self.asked, self.chosen, self.query = [], {}, {}
        self.one_at_a_time = threading.Lock()

    def new_item(self, number):
        name = f"{self.luck.choice(MAKERS)} {self.luck.choice(THINGS)} no. {number}"
        values = {facet: self.luck.choice(options) for facet, options in FACETS.items()}
        return {"id": 500 + number, "name": name, "price": self.luck.randrange(11, 400), **values}

    def read(self, path, query):
        """What an address chooses, or None if it is not the list's."""
        return {n: query[n] for n in self.facets if query.get(n)} if path == "/shop" else None

    def address(self, chosen):
        return f"/shop?{urlencode(chosen)}"

    def has(self, item, name, value):
        return item[name] == value

    def matches(self, chosen):
        return [i for i in self.items if all(self.has(i, *pair) for pair in chosen.items())]

    def options(self, name):
        return self.facets[name]

    def counted(self, name, value):
        return len(self.matches({**self.chosen, name: value}))

    def caption(self, name, value):
        return value.title() + f" ({self.counted(name, value)})" * self.counts

    def option(self, name, value):
        link = escape(self.address({**self.chosen, name: value}))
        return f'<li><a href="{link}">{self.caption(name, value)}</a></li>'

    def facet(self, name):
        shown = (
            value for value in self.options(name) if self.matches({**self.chosen, name: value})
        )
        return f"<h4>{name.title()}</h4><ul>{''.join(self.option(name, v) for v in shown)}</ul>"

    def controls(self):
        return f"<aside>{''.join(map(self.facet, self.facets))}</aside>"

    def card(self, item):
        return (
            f'<li class="item"><h3><a href="/item/{item["id"]}">{item["name"]}</a></h3>'
            f'<span class="price">€{item["price"]}</span> <i class="wood">{item["wood"]}</i></li>'
        )

    def results(self, path, found):
        if not found:
            return "<p>Nothing was found.</p>"
        size, page = int(self.query.get("per_page", self.page_size)), int(self.query.get("page", 1))
        shown = found[: self.cap]
        cards = "".join(map(self.card, shown[(page - 1) * size : page * size]))
        pairs = [*(pair for pair in self.pairs if pair[0] != "page"), ("page", page + 1)]
        more = f'<a rel="next" href="{path}?{escape(urlencode(pairs))}">Next</a>'
        return (
            f'<p class="summary">{len(found)} results</p>' * self.totals
            + f'<ul class="items">{cards}</ul>'
            + f'<div class="pager">{more}</div>' * (page * size < len(shown))
        )

    def html(self, target):
        with self.one_at_a_time:
            return self.page(target)

    def page(self, target):
        self.asked.append(target)
        parts = urlsplit(target)
        self.pairs = parse_qsl(parts.query)
        self.query = dict(self.pairs)
        if (chosen := self.read(parts.path, self.query)) is None:
            return None
        self.chosen = chosen
        menu = "".join(f'<a href="/{page}">{page.title()}</a> ' for page in MENU)
        return (
            f"<html><body><header><nav>{menu}</nav></header><h1>Furniture</h1>{self.controls()}"
            f"<main>{self.results(parts.path, self.matches(chosen))}</main></body></html>"
        )

    def __call__(self, visit):
        return self.html(visit.target)

    def get(self, url):
        body = self.html(url.removeprefix(HOME))
        return body and HtmlResponse(url, body=body, encoding="utf-8")

    def search(self, **hints):
        return choose_search(self.get(HOME + self.start), Hints.read(**hints))

    def crawl(self, **hints):
        """The numbers of the items that came, and the coverage."""
        home, hints = self.get(HOME + self.start), Hints.read(**hints)
        search = choose_search(home, hints)
        planner, reader, rows = Planner(search.fields), ResultReader(search, home, hints), []
        while len(self.asked) < 1000 and (asks := planner.take(1)):
            [ask] = asks
            response = self.get(ask.cursor.url if ask.cursor else search.fill(ask.query).url)
            answer = reader.read(response, ask.cursor) if response else Failure("HTTP status 404")
            if isinstance(answer, Page) and not ask.cursor:
                answer = search.annotated(answer, response, ask.query)
            rows += planner.tell(ask, answer)
        return Counter(int(row.id.rpartition("/")[2]) for row in rows), planner.coverage(
            reader.doubts
        )

    def assert_whole(self, most_requests):
        found, coverage = self.crawl()
        assert found == Counter(item["id"] for item in self.items), coverage.reasons
        assert coverage.verdict.is_success, coverage.reasons
        assert len(self.asked) <= most_requests
        return coverage
