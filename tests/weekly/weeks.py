"""A bookshop that changes between runs, and each command as a weekly job on it."""

import json
import threading

from harness import Reply, wait_until
from whole.bookshop import Bookshop, books

COMMANDS = ["harvest", "records", "deepweb", "dipre"]
FIELDS = "title,author,price"
CHANGES = ("--state", "state.db", "--changes")


class Job:
    def __init__(self, serve, command, size=30):
        self.command = command
        self.shop = Bookshop(books(size), has_all=True, has_orders=False)
        if command == "deepweb":
            self.shop.totals, self.shop.has_filters, self.shop.cap = True, True, size // 2
        #: Gives the answer in the shop's place, if it gives any.
        self.interfere = lambda visit: None
        self.site = serve(lambda visit: self.interfere(visit) or self.shop(visit))
        self._seeds = [{n: book[n] for n in FIELDS.split(",")} for book in self.shop.stock[:4]]

    def start(self, scrapy, *args, settings=None, output=("-O", "items.jsonl")):
        url = self.site.url("/" if self.command == "harvest" else "/all")
        own = ["--fields", FIELDS]
        if self.command == "dipre":
            scrapy.write("seeds.json", json.dumps(self._seeds))
            own = ["--seeds", "seeds.json", "--allow", "/all"]
        return scrapy.start(self.command, url, *own, *output, *args, settings=settings)

    def run(self, scrapy, *args, **options):
        return scrapy.finish(self.start(scrapy, *args, **options))

    def run_blocked(self, scrapy, *args, after=4, **options):
        limit = len(self.site.targets) + after
        self.interfere = lambda _: Reply("No", 403) if len(self.site.targets) > limit else None
        run = self.run(scrapy, *args, **options)
        self.interfere = lambda visit: None
        return run

    def run_killed(self, scrapy, *args, after=3, **options):
        limit, is_dead = len(self.site.targets) + after, threading.Event()
        self.interfere = lambda _: len(self.site.targets) > limit and not is_dead.wait(60) and None
        process = self.start(scrapy, *args, **options)
        wait_until(lambda: len(self.site.targets) > limit)
        process.kill()
        process.wait()
        is_dead.set()
        self.interfere = lambda visit: None

    def all_new(self):
        return sorted(told("new", book) for book in self.shop.stock)

    def change(self):
        """Change two prices, add two books and take two away. Returns the true changes."""
        stock = self.shop.stock
        truth = [told("removed", stock.pop(at)) for at in (-3, 6)]
        for book in (stock[4], stock[-1]):
            old, book["price"] = book["price"], "£77" + book["price"][-3:]
            truth.append(told("changed", book, {"price": old}))
        for at, book in zip((5, 20), books(stock[-1]["id"] + 2)[-2:], strict=True):
            stock.insert(at, book)
            truth.append(told("new", book))
        return sorted(truth)


def told(kind, row, old=None):
    return kind, *(row[name] for name in FIELDS.split(",")), json.dumps(old)


def changes(*runs):
    return sorted(told(x["_change"], x, x["_old"]) for run in runs for x in run.items)
