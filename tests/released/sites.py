"""The made-up sites behind the stored files, as one proxy. Those files hold only for these."""

from itertools import product
from urllib.parse import urlencode, urlsplit

from harness import Reply

FIRST = ["Silent", "Broken", "Golden", "Hidden", "Distant", "Bitter", "Hollow", "Wintry"]
SECOND = ["Harbour", "Garden", "Letter", "Mirror", "Island", "Orchard", "Café", "Straße"]
GIVEN = ["Alma", "Boris", "Clara", "Dmitri", "Edith", "Félix", "Greta", "Søren"]
FAMILY = ["Marsh", "Novak", "Okafor", "Petrov", "Quinn", "O'Rossi", "Sato", "Tanaka"]
BOOKS = [
    (f"{FIRST[a]} {SECOND[b]}", f"{GIVEN[b]} {FAMILY[(a + b) % 8]}")
    for a, b in product(range(8), repeat=2)
]
SEEDS = [0, 9, 18, 27]
GENRES = ["Poetry", "Crime", "Travel"]
STOCK, CAP, PAGE_SIZE = 40, 10, 5


def answer(visit):
    host = urlsplit(visit.target).hostname
    page = None if visit.path == "/robots.txt" else SITES[host](visit)
    if not isinstance(page, str):
        return page
    html = f"<html><head><title>Books</title></head><body><main>{page}</main></body></html>"
    return Reply(html, headers={"Set-Cookie": "visit=1"} if visit.path == "/search" else {})


def genre(number):
    return GENRES[number % 7 % 3]


def year(number):
    return 1950 + number * 13 % 60


def card(number):
    title, author = BOOKS[number]
    note = f'<em class="offer">Save {number + 5}%</em>' * (number % 3 == 0)
    return (
        f'<li class="book"><h2><a href="/book/{number}">{title}</a></h2>'
        f'<span class="author">{author}</span> '
        f'<span class="price">£{number + 4}.50</span>{note}</li>'
    )


def table(numbers, linked=True):
    def row(number):
        title = BOOKS[number][0]
        title = f'<a href="/book/{number}">{title}</a>' if linked else title
        return f"<tr><td>{title}</td><td>{genre(number)}</td><td>{year(number)}</td></tr>"

    head = "<thead><tr><th>Title</th><th>Genre</th><th>Year</th></tr></thead>"
    return f"<table>{head}<tbody>{''.join(map(row, numbers))}</tbody></table>"


def book(number):
    title, author = BOOKS[number]
    facts = f"<dt>Author</dt><dd>{author}</dd><dt>Pages</dt><dd>{100 + 7 * number}</dd>"
    return f"<h1>{title}</h1><dl>{facts}</dl>"


def searched(visit, linked=True, years=True):
    """A form at /search, whose results are capped."""
    if visit.path == "/search":
        options = "".join(f"<option>{name}</option>" for name in GENRES)
        return (
            f'<form action="/found"><select name="genre"><option value="">Any</option>{options}'
            + "</select>"
            + '<input name="year_from"> to <input name="year_to">' * years
            + "<button>Search</button></form>"
        )
    if visit.path != "/found":
        return None
    fields = visit.fields
    low, high = float(fields.get("year_from") or 0), float(fields.get("year_to") or 9999)
    found = [
        n for n in range(STOCK) if fields["genre"] in ("", genre(n)) and low <= year(n) <= high
    ]
    if not found:
        return "<p>No results found.</p>"
    start = int(fields.get("start", 0))
    end = start + PAGE_SIZE
    more = f'<a rel="next" href="/found?{urlencode({**fields, "start": end})}">Next</a>'
    shown = table(found[:CAP][start:end], linked)
    return f"<p>{len(found)} results</p>{shown}" + more * (end < len(found[:CAP]))


def shop(visit):
    """A paged list, a page for each book, and a form."""
    if visit.path == "/":
        page = int(visit.fields.get("page", 1))
        more = f'<a rel="next" href="/?page={page + 1}">Next</a>' * (page < 5)
        return f'<ul class="books">{"".join(map(card, range(8 * page - 8, 8 * page)))}</ul>{more}'
    return book(number_in(visit)) if visit.path.startswith("/book/") else searched(visit)


def number_in(visit):
    return int(visit.path.rpartition("/")[2])


def held(first):
    """The seeds, and books that no other site has."""
    return sorted([*SEEDS, *range(first, first + 8)])


def reading_list(visit):
    entries = (f"<li><i>{BOOKS[n][0]}</i> by {BOOKS[n][1]}</li>" for n in held(28))
    return f"<ol>{''.join(entries)}</ol>"


def reviews(visit):
    """A page for each book."""
    if visit.path != "/":
        return book(number_in(visit))
    return " ".join(f'<a href="/book/{number}">Review</a>' for number in held(36))


def stall(visit):
    """A list with optional parts between its fields."""

    def entry(number):
        title, author = BOOKS[number]
        extras = ["", "<em>Signed</em>", "<p><u>Used</u></p>", "<em>Signed</em><small>New</small>"]
        return (
            f'<div class="lot"><h3>{title}</h3>{extras[number % 4]}'
            f'<span class="by">{author}</span></div>'
        )

    return "".join(map(entry, held(44)))


def archive(visit):
    """The title is in the list, and the author only on the page that it links to."""
    if visit.path != "/":
        return f'<h1>Record</h1><p>Written by <b class="by">{BOOKS[number_in(visit)][1]}</b></p>'
    entries = (f'<li><a href="/record/{n}">{BOOKS[n][0]}</a></li>' for n in held(52))
    return f"<ul>{''.join(entries)}</ul>"


SITES = {
    "shop.test": shop,
    "table.test": lambda visit: table(range(12)),
    "unlinked.test": lambda visit: searched(visit, linked=False),
    "coarse.test": lambda visit: searched(visit, years=False),
    "list.test": reading_list,
    "reviews.test": reviews,
    "stall.test": stall,
    "archive.test": archive,
}
