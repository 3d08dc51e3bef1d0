"""Which pages should have given items, on small sites that are read in memory."""

import sqlite3

import pytest
from scrapy.http import HtmlResponse

from relations.bookshop import BOOKS
from scrapy_dipre.page_types.misses import Survey
from scrapy_dipre.patterns.learner import Learner
from scrapy_dipre.patterns.seeds import Relation, Seed
from scrapy_dipre.storage.store import SqliteStore
from scrapy_dipre.storage.yields import Yields

SITE = "http://shop.test"
LOGIN = '<form method="post"><input name="user"><input type="password" name="secret"></form>'
CAPTCHA = "<h1>One moment</h1><p>Prove that you are a human.</p>"
SORRY = "<h1>Oh dear</h1><p>Something went wrong on our side.</p>"
PROSE = "".join(f"<p>We have sold books since {1900 + n}, and like it.</p>" for n in range(9))
ADDRESSES = {
    "folders": ("/book/{n}", "/shelf/{name}", "/{name}"),
    "slugs": ("/book/{slug}", "/shelf/{name}", "/{name}"),
    "flat": ("/{slug}", "/{name}", "/{name}"),
    "one folder": ("/shop/{slug}.html", "/shop/{name}.html", "/shop/{name}.html"),
    "one script": ("/go.php?to={slug}", "/go.php?to={name}", "/go.php?to={name}"),
}
SHELVES = {"novels": range(8), "travel": range(8, 16), "history": range(16, 24), "poetry": ()}


class Shop:
    """Shelves that lead to books' pages or else show the books, and all that a shop has besides."""

    def __init__(self, addresses, *, has_lists=False, menu="nav"):
        self._addresses, self._has_lists, self._menu = ADDRESSES[addresses], has_lists, menu
        shelves = "".join(f'<li><a href="{self.shelf(x)}">{x}</a></li>' for x in SHELVES)
        self.pages = {"/": self.framed("Welcome", f'<ul class="shelves">{shelves}</ul>')}
        self.pages[self.shelf("all")] = self.framed("All", f'<ul class="shelves">{shelves}</ul>')
        self.pages[self.other("about")] = self.framed("About us", PROSE)
        self.pages[self.other("members")] = self.framed("Members", LOGIN)
        for name, numbers in SHELVES.items():
            for page in (1, 2, 3) if numbers else (1,):
                self.pages[self.shelf(name, page)] = self.shelf_page(name, page)
            for n in () if has_lists else numbers:
                title, author = BOOKS[n]
                facts = f'<p class="by">{author}</p><p class="size">{90 + n} pages</p>'
                self.pages[self.book(n)] = self.framed(title, f"{facts}<p>Story {n}.</p>")

    def book(self, n):
        return self._addresses[0].format(n=n, slug=BOOKS[n][0].lower().replace(" ", "-"))

    def shelf(self, name, page=1):
        first = self._addresses[1].format(name=name)
        return first if page == 1 else f"{first}{'&' if '?' in first else '?'}page={page}"

    def other(self, name):
        return self._addresses[2].format(name=name)

    def framed(self, heading, body):
        links = ["/", self.shelf("all"), self.other("about"), self.other("members")]
        menu = "".join(f'<a href="{link}">Part {n}</a>' for n, link in enumerate(links))
        main = f"<main><h1>{heading}</h1>{body}</main>"
        return f"<title>{heading}</title><{self._menu}>{menu}</{self._menu}>{main}"

    def shelf_page(self, name, page, entry=None):
        """Every full page leads on, so the third is past the end."""
        entry = entry or (
            '<li class="book"><b class="title">{0}</b> <i class="by">{1}</i></li>'
            if self._has_lists
            else '<li class="book"><a href="{2}">Open</a></li>'
        )
        numbers = SHELVES[name][4 * page - 4 : 4 * page]
        entries = "".join(entry.format(*BOOKS[n], self.book(n)) for n in numbers)
        onward = f'<a rel="next" href="{self.shelf(name, page + 1)}">Next</a>'
        body = f'<ul class="books">{entries}</ul>{onward}' if numbers else "<p>Bare boards.</p>"
        return self.framed(name, f'<p class="intro">Our {name}, part {page}.</p>{body}')

    def survey(self, redirects=()):
        """The number of items, the unread pages and the blocked ones."""
        db = sqlite3.connect(":memory:")
        relation = Relation(("title", "author"), tuple(Seed(BOOKS[n]) for n in (0, 1, 10, 19)))
        store = SqliteStore(db, relation)
        for origin, target in dict(redirects).items():
            del self.pages[origin]
            db.execute("INSERT INTO dipre_redirects VALUES (?, ?)", (SITE + origin, SITE + target))
        learner = Learner(relation, store)
        for path, html in self.pages.items():
            learner.observe(HtmlResponse(SITE + path, body=html, encoding="utf-8"))
        list(learner.settle())
        misses = Survey(Yields(db, store, 0.5, {}, ())).misses()
        paths = ([url.removeprefix(SITE) for url in x] for x in (misses.unread, misses.blocked))
        return store.count_items(), *paths


everywhere = pytest.mark.parametrize("addresses", ADDRESSES)


@everywhere
@pytest.mark.parametrize("has_lists", [False, True])
@pytest.mark.parametrize("menu", ["nav", "div"])
def test_a_site_that_gave_everything_is_not_doubted(addresses, has_lists, menu):
    assert Shop(addresses, has_lists=has_lists, menu=menu).survey() == (24, [], [])


@everywhere
def test_a_book_in_another_layout_is_unread(addresses):
    shop = Shop(addresses)
    shop.pages[shop.book(5)] = f"<table><tr><td>{BOOKS[5][0]}<td>{BOOKS[5][1]}</table>"
    assert shop.survey() == (23, [shop.book(5)], [])


def test_a_book_that_no_index_lists_is_known_by_its_structure():
    shop = Shop("flat")
    facts = '<p class="by">1984</p><p class="size">12 pages</p><p>A story.</p>'
    shop.pages["/stray"] = shop.framed("", facts)
    shop.pages["/news"] = shop.framed("News", PROSE)
    assert shop.survey() == (24, ["/stray"], [])


@everywhere
@pytest.mark.parametrize(
    "entry",
    [
        '<li class="book"><u></u><b class="title">{0}</b><br><i class="by">{1}</i></li>',
        "<dl><dt>{0}</dt><dd>{1}</dd></dl>",
    ],
    ids=["like markup", "other markup"],
)
def test_a_page_of_a_list_that_is_not_read(addresses, entry):
    shop = Shop(addresses, has_lists=True)
    shop.pages[shop.shelf("travel", 2)] = shop.shelf_page("travel", 2, entry)
    items, unread, blocked = shop.survey()
    assert (items, unread, blocked) == (20, [shop.shelf("travel", 2)], [])


@everywhere
@pytest.mark.parametrize("shown", [LOGIN, CAPTCHA, SORRY], ids=["login", "captcha", "apology"])
@pytest.mark.parametrize("place", ["book", "index", "list"])
def test_an_obstacle_in_a_page_s_place(addresses, shown, place):
    shop = Shop(addresses, has_lists=place == "list")
    path = shop.book(5) if place == "book" else shop.shelf("travel", 2)
    shop.pages[path] = shop.framed("Shop", shown)
    assert shop.survey()[1:] == ([], [path])


@everywhere
def test_books_that_redirect_to_the_menu_s_login_are_each_blocked(addresses):
    shop = Shop(addresses)
    locked = [shop.book(n) for n in range(20, 24)]
    _, unread, blocked = shop.survey(dict.fromkeys(locked, shop.other("members")))
    assert (unread, sorted(blocked)) == ([], sorted(locked))


@pytest.mark.parametrize(
    "shown", ["<p>Page not found</p>", "<p>No books found. Try again.</p>", "<ul></ul>", PROSE]
)
def test_what_stands_past_the_end_of_a_list_is_no_miss(shown):
    shop = Shop("folders", has_lists=True)
    shop.pages[shop.shelf("travel", 3)] = shop.framed("Travel", shown)
    assert shop.survey() == (24, [], [])


def test_a_bare_challenge_is_in_the_way_anywhere_but_a_form_s_own_captcha_is_not():
    shop = Shop("flat")
    shop.pages["/contact"] = '<form><textarea></textarea><div class="g-recaptcha"></div></form>'
    shop.pages["/offers"] = CAPTCHA
    assert shop.survey() == (24, [], ["/offers"])


def test_a_login_box_on_every_page_does_not_make_an_empty_shelf_a_login():
    shop = Shop("folders", has_lists=True)
    shop.pages = {path: html + LOGIN for path, html in shop.pages.items()}
    assert shop.survey() == (24, [], [])


def test_a_book_that_a_list_gave_is_not_missed_on_its_own_page():
    shop = Shop("folders")
    entry = '<li class="book"><a href="{2}">{0}</a> <i class="by">{1}</i></li>'
    for name in ("novels", "travel", "history"):
        shop.pages |= {shop.shelf(name, n): shop.shelf_page(name, n, entry) for n in (1, 2)}
    shop.pages[shop.book(5)] = f"<h1>{BOOKS[5][0]}</h1><table><tr><td>Sold out</table>"
    assert shop.survey() == (24, [], [])
