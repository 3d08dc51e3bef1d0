"""A catalogue of made-up books, for crawls of more than a few pages."""

from itertools import product

FIRST = ["Silent", "Broken", "Golden", "Hidden", "Distant", "Bitter", "Hollow", "Winter"]
SECOND = ["Harbour", "Garden", "Letter", "Mirror", "Island", "Orchard", "Bridge", "Lantern"]
GIVEN = ["Alma", "Boris", "Clara", "Dmitri", "Edith", "Felix", "Greta", "Hugo"]
FAMILY = ["Marsh", "Novak", "Okafor", "Petrov", "Quinn", "Rossi", "Sato", "Tanaka"]
BOOKS = [
    (f"{FIRST[a]} {SECOND[b]}", f"{GIVEN[b]} {FAMILY[(a + b) % 8]}")
    for a, b in product(range(8), repeat=2)
]
SEEDS = [{"title": title, "author": author} for title, author in BOOKS[:27:9]]
FOLLOWER = """
import scrapy

class Pages(scrapy.Spider):
    name = "pages"

    async def start(self):
        yield scrapy.Request(self.url)

    def parse(self, response):
        yield from response.follow_all(css="a")
"""


def links(*targets):
    return "".join(f'<a href="{target}">more</a> ' for target in targets)


def shelf(books, *targets):
    entry = '<li class="book"><b class="title">{}</b> <i class="by">{}</i></li>'
    return f"<ul>{''.join(entry.format(*book) for book in books)}</ul>{links(*targets)}"


def book_page(number):
    title, author = BOOKS[number]
    return f'<title>{title}</title><h1>{title}</h1><p>Author: <b class="by">{author}</b></p>'


def books_in(run):
    return sorted((item["title"], item["author"]) for item in run.items if "_id" in item)


def run_dipre(scrapy, *args, **settings):
    return scrapy.finish(start_dipre(scrapy, *args, **settings))


def start_dipre(scrapy, *args, **settings):
    output = [] if "-o" in args else ["-O", "items.jsonl"]
    return scrapy.start("dipre", *args, *output, settings={"DIPRE_SEEDS": SEEDS, **settings})
