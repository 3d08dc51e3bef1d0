"""Every record of a site comes once, by whatever ways the site has, and nothing else does."""

import pytest

from whole.bookshop import Bookshop, books, coverage, harvest, rows

SOLD = frozenset(range(2, 60, 3))
HABITS = {
    "categories": {},
    "a tree of categories": {"has_shelves": True, "per_page": 4},
    "flat addresses": {"is_flat": True, "has_related": True, "sitemap": "plain"},
    "bare links": {"bare_lists": True},
    "bare links at flat addresses": {"bare_lists": True, "is_flat": True},
    "only a sitemap": {"has_menu": False, "sitemap": "plain"},
    "only an index of packed sitemaps": {"has_menu": False, "sitemap": "index"},
    "a view that is hidden": {"sold": SOLD, "per_page": 3},
    "books that only the sitemap has": {"unlisted": SOLD, "sitemap": "plain"},
    "a capped list beside categories": {"has_all": True, "cap": 20, "totals": True},
    "a capped list with filters": {
        "has_all": True,
        "cap": 20,
        "totals": True,
        "has_menu": False,
        "has_filters": True,
    },
    "a list that is cut in silence": {"has_all": True, "cap": 35},
    "two addresses": {"two_addresses": True},
    "two addresses and bare links": {
        "two_addresses": True,
        "has_canonical": True,
        "bare_lists": True,
    },
    "links that differ in each visit": {"has_tokens": True, "has_related": True},
    "a calendar": {"has_calendar": True},
    "all ways at once": {
        "has_all": True,
        "totals": True,
        "sitemap": "index",
        "has_feed": True,
        "has_search": True,
        "has_related": True,
        "has_calendar": True,
    },
}


@pytest.mark.parametrize("has_example", [True, False], ids=["example", "fields"])
@pytest.mark.parametrize("habits", HABITS.values(), ids=HABITS)
def test_every_book_comes_once(serve, scrapy, habits, has_example):
    site = serve(shop := Bookshop(**habits))
    run = harvest(scrapy, site, *["--example", shop.example()] * has_example)
    assert rows(run) == shop.rows(), run.stderr
    assert run.status == 0, run.stderr
    assert "WARNING" not in run.stderr
    assert shop.acts == []
    assert len({item["_id"] for item in run.items}) == len(shop.stock)
    assert len(site.targets) < 60 * (1 + shop.two_addresses) + 110


def test_no_book_is_opened_for_fields_that_the_lists_have(serve, scrapy):
    site = serve(shop := Bookshop(books(200), per_page=20))
    run = harvest(scrapy, site, fields="title,author,price")
    assert rows(run, fields="title,author,price") == shop.rows("title,author,price")
    assert sum(target.startswith("/books/") for target in site.targets) < 30


def test_an_example_far_down_a_list_is_found(serve, scrapy):
    site = serve(shop := Bookshop(books(100), has_menu=False, has_all=True))
    book = shop.stock[88]
    run = harvest(
        scrapy, site, "--example", f"a={book['title']}", "--example", f"b={book['isbn']}", fields=""
    )
    assert rows(run, fields="a,b") == shop.rows("title,isbn")
    assert run.status == 0, run.stderr


def test_the_example_says_which_kind_is_meant(serve, scrapy):
    site = serve(Bookshop())
    run = harvest(scrapy, site, "--example", "name=Cora Page", fields="name,link")
    assert len(run.items) == 7
    assert all("/authors/" in item["link"] for item in run.items)


def test_with_no_fields_the_kinds_are_shown_and_the_main_one_is_taken(serve, scrapy):
    site = serve(shop := Bookshop())
    run = harvest(scrapy, site, fields="")
    assert rows(run, fields="title,author,price") == shop.rows("title,author,price")
    assert "Pages at /books/*: about " in run.stderr
    assert "Pages at /authors/*: about 7 records" in run.stderr


@pytest.mark.parametrize(
    "habits", ["categories", "a tree of categories", "flat addresses", "all ways at once"]
)
def test_an_address_below_the_home_page_limits_the_job(serve, scrapy, habits):
    site = serve(shop := Bookshop(**HABITS[habits]))
    run = harvest(scrapy, site, at=shop.genre_path("poetry"))
    assert rows(run) == shop.rows(stock=[book for book in shop.stock if book["genre"] == "poetry"])
    assert run.status == 0, run.stderr


def test_a_filter_in_the_address_stays_set_past_a_cap(serve, scrapy):
    shop = Bookshop(has_menu=False, has_all=True, has_filters=True, totals=True, cap=10)
    run = harvest(scrapy, serve(shop), at="/all?genre=poetry")
    assert set() < set(rows(run)) <= set(shop.rows(stock=shop.stock[2::5]))


@pytest.mark.parametrize("fields", ["title,author,price,isbn", ""])
def test_several_sites_give_one_table(serve, scrapy, fields):
    shops = [Bookshop(), Bookshop(books(30, seed=1), is_redesigned=True, has_all=True)]
    first, second = map(serve, shops)
    example = ["--example", shops[1].example(7)] if fields else []
    run = harvest(scrapy, first, second.url(), *example, fields=fields)
    fields = fields or "title,author,price"
    assert rows(run, fields=fields) == sorted(shops[0].rows(fields) + shops[1].rows(fields))
    assert len({tuple(item) for item in run.items}) == 1
    assert [site["rows"] for site in coverage(scrapy)["sites"]] == [60, 30]
    assert run.status == 0, run.stderr


def test_a_site_that_has_only_a_search_box(serve, scrapy):
    site = serve(shop := Bookshop(has_menu=False, has_search=True, totals=True))
    run = harvest(scrapy, site)
    assert rows(run) == shop.rows(), run.stderr
    assert shop.acts == []


def test_a_denied_part_is_left_out_and_is_no_failure(serve, scrapy):
    site = serve(shop := Bookshop())
    run = harvest(scrapy, site, "--deny", "/genre/(crime|travel)")
    kept = [book for book in shop.stock if book["genre"] not in ("crime", "travel")]
    assert (rows(run), run.status) == (shop.rows(stock=kept), 0)
    assert not [target for target in site.targets if "crime" in target]


def table_of(staff):
    cells = "".join(
        f"<tr><td>{name}</td><td>{room}</td><td>{phone}</td></tr>" for name, room, phone in staff
    )
    return f"<table><tr><th>Name</th><th>Room</th><th>Phone</th></tr>{cells}</table>"


def test_rows_with_no_pages_come_once_and_look_alikes_stay(serve, scrapy):
    staff = [(book["author"], f"R{book['id']}", f"555-01{book['id']:02}") for book in books(18)]
    teams = {"red": staff[:8], "blue": [*staff[6:12], staff[11]], "green": staff[12:]}
    menu = "".join(f'<li><a href="/teams/{team}">{team}</a></li>' for team in teams)
    pages = {
        f"/teams/{t}": f"<nav><ul>{menu}</ul></nav><h1>{t}</h1>{table_of(teams[t])}" for t in teams
    }
    site = serve({"/": f"<nav><ul>{menu}</ul></nav><h1>Staff</h1>", **pages})
    run = harvest(scrapy, site, fields="name,room,phone")
    assert rows(run, fields="name,room,phone") == sorted([*staff, staff[11]])
    assert run.status == 0
