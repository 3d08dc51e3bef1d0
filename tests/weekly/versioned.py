"""A bookshop whose pages have a real page's weight, and which says in some way when they change."""

import gzip
import hashlib
import random
import re
from dataclasses import replace
from email.utils import formatdate, parsedate_to_datetime
from time import gmtime, strftime

from harness import Reply
from whole.bookshop import Bookshop, books

DAY, LONG_AGO = 24 * 3600, 1_600_000_000
WORDS = ["paper", "ink", "spine", "cloth", "leaf", "margin", "folio", "plate", "board", "jacket"]
#: What a server sends with any answer, besides the headers that are counted.
OTHER_HEADERS = 170


class VersionedShop:
    """`by` has any of "hash", "etag", "modified" and "sitemap". If it `lies`, they never move."""

    def __init__(self, by, size=200, *, lies=False, **habits):
        habits = {"has_orders": False, "has_menu": False, "has_all": True, "per_page": 25} | habits
        self.shop = Bookshop(books(size), sitemap="plain" * ("sitemap" in by), **habits)
        self.by, self.lies = by, lies
        #: The paths that lie, whatever the others do.
        self.liars = set()
        self.sent = 0
        #: Gives what differs on each visit.
        self.noise = lambda: ""
        self._versions = {}
        self._style = " ".join(random.Random(0).choices(WORDS, k=1500))

    def change(self, share, start=0):
        """Some books get another ISBN, which only their own pages show. Returns their paths."""
        stock = self.shop.stock
        changed = random.Random(start).sample(stock, round(share * len(stock)))
        for book in changed:
            book["isbn"] = str(int(book["isbn"]) + 1)
        return [self.shop.path(book) for book in changed]

    def __call__(self, visit):
        reply = self._answer(visit)
        self.sent += len(reply.body) + len(str(reply.headers)) + OTHER_HEADERS
        return reply

    def _answer(self, visit):
        page = self.shop(visit) or Reply("Not found", 404)
        if isinstance(page, Reply) and (page.status != 200 or "xml" not in visit.path):
            return page
        if isinstance(page, Reply):
            text = re.sub(r"<loc>http://[^/]*(/books/[^<]*)</loc>", self._dated, page.body)
            headers = page.headers | {"Content-Encoding": "gzip"}
            return replace(page, body=gzip.compress(text.encode()), headers=headers)
        first, number = self._version(visit.target, page)
        lies = self.lies or visit.path in self.liars
        hashed = self._dressed(first if lies else page)
        moment = self._moment(visit.target, number)
        headers = {
            "hash": {"ETag": f'W/"{hashlib.md5(hashed.encode()).hexdigest()}"'},
            "etag": {"ETag": f'"{len(visit.target)}-{int(moment)}"'},
            "modified": {"Last-Modified": formatdate(moment, usegmt=True)},
        }
        headers = {name: value for way in self.by for name, value in headers.get(way, {}).items()}
        if self.is_unchanged(visit.headers, headers):
            return Reply("", 304, headers)
        return Reply(self._dressed(page).replace("</body>", f"{self.noise()}</body>"), 200, headers)

    def is_unchanged(self, asked, own):
        if tag := asked.get("If-None-Match"):
            return tag == own.get("ETag")
        dates = asked.get("If-Modified-Since"), own.get("Last-Modified")
        return all(dates) and parsedate_to_datetime(dates[0]) >= parsedate_to_datetime(dates[1])

    def _dressed(self, page):
        return page.replace("</head>", f"<style>/* {self._style} */</style></head>")

    def _version(self, target, page):
        first, last, number = self._versions.get(target, (page, page, 0))
        self._versions[target] = first, page, (number := number + (page != last))
        return first, number

    def _moment(self, target, number):
        lies = self.lies or target in self.liars
        return LONG_AGO + DAY * number * (not lies)

    def _dated(self, found):
        book = self.shop.stock[int(found[1].rpartition("-")[2]) - 1]
        _, number = self._version(found[1], self.shop.book(book))
        day = strftime("%Y-%m-%d", gmtime(self._moment(found[1], number)))
        return f"{found[0]}<lastmod>{day}</lastmod>"
