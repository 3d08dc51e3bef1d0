"""A bookshop with the habits that make a whole site hard, each of which a test can turn on."""

import gzip
import json
import random
from dataclasses import dataclass, field
from itertools import count
from urllib.parse import urlencode

from harness import Reply, redirect

FIELDS = "title,author,price,isbn"
GENRES = ["crime", "history", "poetry", "science", "travel"]
_FIRST = [
    "Amber",
    "Brittle",
    "Copper",
    "Distant",
    "Early",
    "Frozen",
    "Golden",
    "Hollow",
    "Iron",
    "Jagged",
    "Kind",
    "Lost",
]
_SECOND = [
    "Anchor",
    "Bridge",
    "Cellar",
    "Desert",
    "Engine",
    "Forest",
    "Garden",
    "Harbour",
    "Island",
    "Journey",
]
_AUTHORS = ["Ada Quill", "Ben Ink", "Cora Page", "Dev Margin", "Eli Folio", "Fay Verso", "Gus Type"]
XML = {"Content-Type": "application/xml"}


def books(number, seed=0):
    dice = random.Random(seed)
    titles = [f"The {first} {second}" for first in _FIRST for second in _SECOND]
    dice.shuffle(titles)
    return [
        {
            "id": at + 1,
            "title": titles[at % len(titles)] + f" Part {at // len(titles) + 1}" * (at >= 120),
            "author": dice.choice(_AUTHORS),
            "price": f"£{dice.randrange(4, 40)}.{dice.randrange(10, 99)}",
            "isbn": f"978{dice.randrange(10**9, 10**10)}",
            "genre": GENRES[at % len(GENRES)],
        }
        for at in range(number)
    ]


def slug(text):
    return text.lower().replace(" ", "-")


@dataclass
class Bookshop:
    stock: list = field(default_factory=lambda: books(60))
    genres: list = field(default_factory=lambda: list(GENRES))
    per_page: int = 5
    #: The ways in.
    has_menu: bool = True
    has_all: bool = False
    sitemap: str = ""  # "plain", or "index" for gzipped files under an index
    has_feed: bool = False
    has_search: bool = False
    has_related: bool = False
    #: Lists state their totals; the list of all stops after so many; its filters are links.
    totals: bool = False
    cap: int = 0
    has_filters: bool = False
    #: A genre's page only leads to its shelves, by the first letter of the title.
    has_shelves: bool = False
    is_flat: bool = False
    bare_lists: bool = False
    #: Books that only the view "Sold" lists, and books that no list has.
    sold: frozenset = frozenset()
    unlisted: frozenset = frozenset()
    #: Each book is in two genres, under an address in each.
    two_addresses: bool = False
    has_canonical: bool = False
    has_tokens: bool = False
    has_orders: bool = True
    has_calendar: bool = False
    is_redesigned: bool = False
    #: By target, what is answered in place of the page.
    broken: dict = field(default_factory=dict)
    acts: list = field(default_factory=list)

    def __post_init__(self):
        self._tokens = count(1000)

    def rows(self, fields=FIELDS, stock=None):
        stock = self.stock if stock is None else stock
        return sorted(tuple(book[name] for name in fields.split(",")) for book in stock)

    def example(self, number=41, fields=FIELDS):
        return json.dumps({name: self.stock[number][name] for name in fields.split(",")})

    def path(self, book, genre=""):
        name = f"{slug(book['title'])}-{book['id']}"
        if self.two_addresses:
            return f"/books/{genre or book['genre']}/{name}"
        return f"/{name}" if self.is_flat else f"/books/{name}"

    def genre_path(self, genre):
        return f"/{genre}" if self.is_flat else f"/genre/{genre}"

    def __call__(self, visit):
        path, query = visit.path, visit.fields
        if visit.target in self.broken:
            return self.broken[visit.target]
        if visit.method == "POST" or path.startswith(("/log", "/cart", "/vote", "/edit")):
            self.acts.append(visit.target)
            return self.page("Done", "<p>Done.</p>")
        if path == "/orders":
            return redirect("/login?next=/orders")
        if path.startswith("/sitemap") or path == "/robots.txt":
            return self.map(path, f"http://{visit.headers['Host']}")
        fixed = {"/": self.home, "/about": self.about, "/all": self.all, "/search": self.search}
        fixed |= {"/feed": self.feed, "/events": self.calendar, "/authors": self.authors}
        if path in fixed:
            return fixed[path](query)
        if path.startswith("/authors/"):
            name = path.rpartition("/")[2].replace("-", " ").title()
            return self.page(name, f"<div class=bio><h1>{name}</h1><p>Lives by the sea.</p></div>")
        for genre in self.genres:
            if path.startswith(self.genre_path(genre)):
                return self.genre(genre, path.removeprefix(self.genre_path(genre))[1:], query)
        number = path.rpartition("-")[2]
        book = next((book for book in self.stock if str(book["id"]) == number), None)
        return book and self.book(book)

    def link(self, target, text, **query):
        query |= {"v": f"x{next(self._tokens)}"} if self.has_tokens else {}
        return f'<a href="{target}{"?" * bool(query)}{urlencode(query)}">{text}</a>'

    def page(self, title, body, head=""):
        menu = [self.link(self.genre_path(g), g.title()) for g in self.genres] * self.has_menu
        menu += [self.link("/all", "All books")] * self.has_all
        menu += [self.link("/events", "Events")] * self.has_calendar
        menu += [self.link("/about", "About"), self.link("/authors", "Our authors")]
        tools = '<a href="/login">Sign in</a> <a href="/logout">Leave</a> <a href="/cart">Cart</a>'
        form = '<form action="/search"><input name="q"><button>Search</button></form>'
        head += '<link rel="alternate" type="application/rss+xml" href="/feed">' * self.has_feed
        return (
            f'<html lang="en"><head><title>{title} | Bookshop</title>{head}</head><body><header>'
            f'<a href="/">Bookshop</a> {tools} <a href="/orders">Orders</a>{form * self.has_search}'
            f'</header><nav class="{"bar" if self.is_redesigned else "menu"}"><ul>'
            f"{''.join(f'<li>{one}</li>' for one in menu)}</ul></nav><main>{body}</main><footer>"
            '<form action="/subscribe" method="post"><input name="email" type="email">'
            "<button>Subscribe</button></form></footer></body></html>"
        )

    def home(self, query):
        picks = self.cards(self.listed[:3]) if self.has_related else ""
        return self.page("Home", f"<h1>Welcome</h1><p>We sell books of all sorts.</p>{picks}")

    def about(self, query):
        text = "We have sold books from this corner for many years, and we read them too."
        return self.page("About", f'<article class="book"><h1>About us</h1><p>{text}</p></article>')

    def authors(self, query):
        links = (f"<li>{self.link(f'/authors/{slug(name)}', name)}</li>" for name in _AUTHORS)
        return self.page("Authors", f'<h1>Authors</h1><ul class="people">{"".join(links)}</ul>')

    def calendar(self, query):
        month = int(query.get("month", 0))
        days = (
            f"<li>{self.link('/events', day, month=month, day=day)}</li>" for day in range(1, 29)
        )
        turn = self.link("/events", "Next month", month=month + 1)
        return self.page("Events", f'<h1>Events</h1><ul class="days">{"".join(days)}</ul>{turn}')

    @property
    def listed(self):
        return [book for book in self.stock if book["id"] not in self.unlisted]

    def all(self, query):
        stock, filters = self.listed, ""
        if self.has_filters:
            stock = [book for book in stock if query.get("genre") in (None, book["genre"])]
            sizes = {g: sum(book["genre"] == g for book in self.listed) for g in self.genres}
            links = (
                f"<li>{self.link('/all', f'{g} ({n})', genre=g)}</li>" for g, n in sizes.items()
            )
            filters = f'<aside class="filters"><h3>Genre</h3><ul>{"".join(links)}</ul></aside>'
        return (
            self.listing("All books", "/all", stock, query, filters, self.cap)
            if self.has_all
            else None
        )

    def genre(self, genre, shelf, query):
        after = self.genres[self.genres.index(genre) - 1] if self.two_addresses else None
        stock = [book for book in self.listed if book["genre"] in (genre, after)]
        path = self.genre_path(genre)
        if self.has_shelves and not shelf:
            links = (
                f"<li>{self.link(f'{path}/{one}', one.upper())}</li>" for one in ("a-f", "g-z")
            )
            return self.page(genre, f'<h1>{genre}</h1><ul class="shelves">{"".join(links)}</ul>')
        if shelf:
            stock = [book for book in stock if shelf[0] <= book["title"][4].lower() <= shelf[-1]]
        return self.listing(genre.title(), f"{path}/{shelf}".rstrip("/"), stock, query, genre=genre)

    def search(self, query):
        stock = [
            book for book in self.listed if query.get("q", "").lower() in book["title"].lower()
        ]
        return self.listing("Results", "/search", stock, query)

    def listing(self, title, path, stock, query, beside="", cap=0, genre=""):
        kept = {name: value for name, value in query.items() if name not in ("page", "v")}
        if self.sold:
            stock = [b for b in stock if (b["id"] in self.sold) == (query.get("show") == "sold")]
            tabs = [
                self.link(path, "For sale", show="current"),
                self.link(path, "Sold", show="sold"),
            ]
            beside += f'<div class="tabs">{" ".join(tabs)}</div>'
        if query.get("sort"):
            stock = sorted(stock, key=lambda book: book[query["sort"]])
        orders = " ".join(
            self.link(path, name, **kept | {"sort": name}) for name in ("title", "price")
        )
        total = f"<p>{len(stock)} results</p>" * self.totals
        number, stock = int(query.get("page", 1)), stock[: cap or None]
        shown = stock[(number - 1) * self.per_page : number * self.per_page]
        more = self.link(path, "Next", **kept, page=number + 1) * (
            number * self.per_page < len(stock)
        )
        body = (
            f'{total}<div class="order">{orders * self.has_orders}</div>{self.cards(shown, genre)}'
        )
        return self.page(title, f'<h1>{title}</h1>{beside}{body}<div class="pager">{more}</div>')

    def cards(self, stock, genre=""):
        links = [self.link(self.path(book, genre), book["title"]) for book in stock]
        if self.bare_lists:
            return f'<ul class="titles">{"".join(f"<li>{link}</li>" for link in links)}</ul>'
        card = (
            "<tr><td>{link}</td><td>{author}</td><td>{price}</td></tr>"
            if self.is_redesigned
            else '<div class="card"><h3>{link}</h3><span class="author">{author}</span>'
            '<span class="price">{price}</span> <a href="/cart/add?id={id}">Add to cart</a></div>'
        )
        cards = "".join(card.format(link=x, **book) for x, book in zip(links, stock, strict=True))
        header = "<tr><th>Title</th><th>Author</th><th>Price</th></tr>"
        return (
            f"<table>{header}{cards}</table>"
            if self.is_redesigned
            else f'<div class="books">{cards}</div>'
        )

    def book(self, book):
        at = self.stock.index(book)
        others = [self.stock[(at + step) % len(self.stock)] for step in (1, 7)] * self.has_related
        related = "".join(f"<li>{self.link(self.path(one), one['title'])}</li>" for one in others)
        author = self.link(f"/authors/{slug(book['author'])}", book["author"])
        facts = {"Author": author, "ISBN": book["isbn"], "Genre": book["genre"]}
        canonical = f'<link rel="canonical" href="{self.path(book)}">' * self.has_canonical
        return self.page(
            book["title"],
            f'<article class="book"><h1>{book["title"]}</h1><p class="price">{book["price"]}</p>'
            f"<dl>{''.join(f'<dt>{k}</dt><dd>{v}</dd>' for k, v in facts.items())}</dl>"
            f'<a href="/vote?book={book["id"]}">Vote</a> <a href="/edit/{book["id"]}">Edit</a>'
            f'</article><aside class="related"><ul>{related}</ul></aside>',
            canonical,
        )

    def feed(self, query):
        entry = "<item><title>{}</title><link>{}</link></item>"
        entries = "".join(entry.format(book["title"], self.path(book)) for book in self.stock[-8:])
        return Reply(
            f'<?xml version="1.0"?><rss version="2.0"><channel>{entries}</channel></rss>',
            headers=XML,
        )

    def map(self, path, origin):
        def file(kind, entry, paths):
            entries = "".join(f"<{entry}><loc>{origin}{one}</loc></{entry}>" for one in paths)
            return f'<{kind} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</{kind}>'

        others = ["/", "/about", *map(self.genre_path, self.genres * self.has_menu)]
        paths = [
            *others,
            *(f"/authors/{slug(one)}" for one in _AUTHORS),
            *map(self.path, self.stock),
        ]
        if self.sitemap == "plain":
            return (
                Reply(file("urlset", "url", paths), headers=XML) if path == "/sitemap.xml" else None
            )
        files = {
            "/robots.txt": f"User-agent: *\nSitemap: {origin}/sitemap-index.xml\n",
            "/sitemap-index.xml": file(
                "sitemapindex", "sitemap", ["/sitemap-0.gz", "/sitemap-1.gz"]
            ),
        }
        files |= {
            f"/sitemap-{n}.gz": gzip.compress(file("urlset", "url", paths[n::2]).encode())
            for n in (0, 1)
        }
        kind = "application/gzip" if path.endswith(".gz") else "text/plain"
        return (
            Reply(files[path], headers={"Content-Type": kind})
            if self.sitemap and path in files
            else None
        )


def harvest(scrapy, site, *args, at="/", fields=FIELDS, settings=None):
    named = ["--fields", fields] if fields else []
    output = ["-O", "items.jsonl", "--coverage", "coverage.json"]
    return scrapy.run("harvest", site.url(at), *named, *output, *args, settings=settings)


def rows(*runs, fields=FIELDS):
    items = (item for run in runs for item in run.items)
    return sorted(tuple(item[name] for name in fields.split(",")) for item in items)


def coverage(scrapy):
    return json.loads((scrapy.directory / "coverage.json").read_text())
