"""What is said of a list: never that a short one is whole, nor that a whole one is doubtful."""

import pytest

from listings.pages import page
from listings.series import cards, name, onward, paged, pager, read, table, ten

COUNTS = [
    "<p>{} results</p>",
    "<p>Showing 1–10 of {}</p>",
    "<p>Visar 1 till 10 av {}</p>",
    "<p>You have seen 10 of {} lamps</p>",
    "<p><b>{}</b> Treffer</p>",
    "<p>{} lamps</p>",
    "<p>Browse all {} lamps in stock</p>",
    "<h2>Lighting ({})</h2>",
    '<span class="count">{} kaunista valaisinta</span>',
    "<div>共 {} 件</div>",
    "<p>Il y a {} produits.</p>",
    "<p>Products: {}</p>",
    "<p>Showing <!-- -->10<!-- --> of <!-- -->{}</p>",
    '<h2>Lamps <span class="badge">{}</span></h2>',
    "<p>{} results within 500 km</p><p>12 items on sale</p>",
    "<p>Showing 1-10 of {}. " + "All our lamps are made by hand. " * 6 + "</p>",
]
DECOYS = [
    "<p>Free delivery on orders over $150</p>",
    "<p>Family run since 1962</p>",
    "<p>Returns within 100 days</p>",
    "<p>Call 555 0199 123</p>",
    "<p>Trusted by 12,000 customers around the world</p>",
    "<p>Basket total: $240.00</p>",
    '<div class="promo">Over 9,000 items in our stores</div>',
    "<p hidden>500 results</p>",
    "<p>Show 100 results per page</p>",
    "<p>Founded 1962</p>",
    "<h2>2024 Spring Collection</h2>",
    "<h2>Election results 2024</h2>",
    "<p>Price: 10 to 500 EUR</p>",
    "<p>At most 99 items per order</p>",
    '<ul class="filters"><li>Brass (120)</li></ul>',
]


@pytest.mark.parametrize("count", COUNTS)
def test_rows_are_held_to_the_stated_total(count):
    assert read(paged(30, count.format(30))).verdict == "complete"
    short = read(paged(30, count.format(240)))
    assert short.verdict in ("incomplete", "unknown")
    assert "240" in short.said
    assert "scrapy deepweb" in short.said


def test_a_count_below_the_list_counts_too():
    result = read({1: cards(range(10)) + "<p>Showing 10 of 400</p>"})
    assert (result.verdict, "missing: 390" in result.said) == ("incomplete", True)


@pytest.mark.parametrize("decoy", ["", *DECOYS])
@pytest.mark.parametrize("count", [8, 30, 34])
def test_a_whole_list_with_no_total_is_not_doubted(decoy, count):
    result = read(paged(count, decoy))
    assert (result.verdict, len(result.rows)) == ("probably_complete", count)


@pytest.mark.parametrize(
    ("statement", "verdict"),
    [
        ("30+ results", "incomplete"),
        ("About 32 results", "probably_complete"),
        ("About 300 results", "incomplete"),
        ("10 results", "probably_complete"),  # those of this page
        ("25 results", "probably_complete"),
    ],
)
def test_a_total_that_is_not_exact_proves_nothing(statement, verdict):
    assert read(paged(30, f"<p>{statement}</p>")).verdict == verdict


def test_a_total_that_changes_is_no_proof():
    pages = paged(30, "<p>30 results</p>") | {3: "<p>31 results</p>" + cards(ten(3))}
    assert read(pages).verdict == "probably_complete"


@pytest.mark.parametrize(
    "control",
    [
        pager('<a href="#" onclick="turn(2)">Next</a>'),
        pager("<a href=\"javascript:__doPostBack('grid','Page$2')\">Weiter</a>"),
        pager('<span>1</span> <a href="#">2</a> <a href="#">3</a>'),
        pager('<button class="active">1</button><button>2</button>'),
        pager('<button aria-label="Next page"><svg></svg></button>'),
        "<button>Load more</button>",
        "<button>Pokaż więcej</button>",
        pager('<a class="current" data-at="1">1</a><a data-at="2">2</a>'),
        '<ul class="pager"><li class="on">1</li><li>2</li></ul>',
        '<select onchange="go(value)"><option>1</option><option>2</option></select>',
        '<a href="javascript:go(2)"><img src="on.gif" alt="Next"></a>',
        '<button class="load-more">Näytä lisää</button>',
        '<button data-cursor="b7x">Lisää</button>',
        '<div hx-get="/lamps" hx-vals="js:{page: at}" hx-trigger="revealed"></div>',
        '<div id="infinite-scroll-trigger"></div>',
        '<form method="post"><input type="hidden" name="page" value="2"><button>Tjetra</button>'
        "<button>Ruaj</button>",
    ],
)
def test_a_pager_that_cannot_be_followed(control):
    result = read({1: cards(range(10)) + control})
    assert (result.verdict, len(result.rows)) == ("unknown", 10)
    assert "--render" in result.said
    assert read({1: "<p>Showing 1-10 of 10</p>" + cards(range(10)) + control}).verdict == "complete"


@pytest.mark.parametrize(
    "control",
    [
        '<a href="#">Back to top</a>',
        '<button>More filters</button><div data-aos-offset="200">Thanks</div>',
        "<p>Page 1 of 1</p><button>Next</button>",
        "<button>Compare</button> <button>Print</button>",
        pager("<button disabled>Next</button>"),
        pager('<span class="current">1</span><a class="disabled" href="#">Next</a>'),
        pager('<a href="#">Previous</a> <a href="#">1</a> <a href="#">Next</a>'),
        '<div class="carousel"><button>Next</button></div>',
        '<button hidden>Load more</button><div class="load-more"></div>',
        f"<p>{'About this shop and its lamps. ' * 8}</p><button>Show more</button>",
    ],
)
def test_other_controls_are_no_pager(control):
    assert read({1: cards(range(10)) + control}).verdict == "probably_complete"


def test_buttons_inside_records_are_no_pager():
    assert read({1: cards(range(10), lambda n: "<button>More</button>")}).verdict.startswith("prob")


@pytest.mark.parametrize(
    "last",
    [
        '<a href="/?page=2">Previous</a> <a href="#">Next</a>',
        '<a href="/?page=1">1</a> <a href="/?page=2">2</a> <b>3</b> <span>Next</span>',
        '<a href="/?page=1">1</a> <a href="/?page=3">3</a> <a href="/?page=3">Next</a>',
        "Page 3 of 3",
        '<a href="/?page=2">2</a> <b>3</b> <a href="/?year=2001">2001</a>',
        '<a href="/2019/04/">Next</a>',
    ],
)
def test_the_ways_in_which_a_pager_ends(last):
    assert read(paged(30) | {3: cards(ten(3)) + pager(last)}).verdict == "probably_complete"


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({3: cards(ten(3)) + pager("Page 3 of 9")}, "has 9 pages"),
        ({1: cards(ten(1)) + "<p>Seite 1 von 9</p>" + onward(1)}, "has 9 pages"),
        ({3: cards(ten(3)) + pager('<a href="/?page=9">9</a>')}, "cannot be followed"),
        ({1: cards(ten(1)) + '<a href="/2019/2">Next</a>'}, "cannot be followed"),
        ({3: cards(ten(3)) + pager('<a href="/?page=1">Next</a>')}, "earlier page"),
        ({3: cards(ten(1)) + onward(3)}, "earlier page"),
        ({2: cards(ten(1)) + onward(2)}, "earlier page"),
        ({3: cards(ten(3)) + "<p>Sivu 3 / 9</p>"}, "has 9 pages"),
        ({2: cards([]) + onward(2)}, "though later pages do"),
        ({2: cards(ten(2)) + pager('<a href="/?page=7">7</a>') + onward(2)}, "has 7 pages"),
        ({2: cards(ten(2)) + onward(3), 4: cards(ten(4))}, "Page 3 of the list was not read"),
        ({2: cards(range(10, 19)) + onward(2), 3: "<p>Hups!</p>"}, "may be an error"),
        ({3: cards(range(20, 23)) + "<p>Sign in to see the rest.</p>"}, "a sign-in form"),
        ({3: '<div class="spinner"></div>'}, "may be an error"),
    ],
)
def test_a_list_with_no_total_that_ends_too_soon(changes, words):
    result = read(paged(30) | changes)
    assert result.verdict in ("incomplete", "unknown")
    assert words in result.said


BEST_SELLERS = "".join(
    f'<div class="tip"><a href="/tips/{n}">{name(n + 99)}</a><i>by {name(n)}</i></div>'
    for n in range(8)
)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ('<form><input name="u"><input type="password"></form>', "a sign-in form"),
        ("<p>Please log in to see more.</p>", "a sign-in form"),
        ('<p>Vahvista</p><div class="h-captcha"></div>', "a captcha"),
        ("<p>An error occurred. No products are available.</p>", "an error message"),
        ("<p>Jokin meni pieleen.</p>", "may be an error or a block"),
        (f"<p>Hups!</p><section>{BEST_SELLERS}</section>", "may be an error or a block"),
    ],
)
def test_what_stands_in_place_of_a_later_page_is_named(content, words):
    result = read(paged(40) | {3: content})
    assert (result.verdict, len(result.rows)) == ("unknown", 20)
    assert words in result.said


@pytest.mark.parametrize(
    "past_the_end",
    [
        cards([]),
        "",
        "<p>No more lamps.</p>",
        "<p>Keine Produkte gefunden.</p>",
        cards(ten(3)) + onward(4),
        cards([]) + onward(4),
    ],
)
def test_a_next_link_that_leads_past_the_end(past_the_end):
    result = read(paged(30, last=99) | {4: past_the_end, 5: cards([]) + onward(5)})
    assert (result.verdict, len(result.rows)) == ("probably_complete", 30)


@pytest.mark.parametrize("past_the_end", ["<p>Jokin muu.</p>", cards(ten(1)) + onward(4)])
def test_a_short_last_page_excuses_what_comes_after_it(past_the_end):
    assert read(paged(24, last=99) | {4: past_the_end}).verdict == "probably_complete"


@pytest.mark.parametrize("number", [1, 2])
def test_a_page_cut_anywhere_in_its_list_is_noticed_and_gives_no_part_of_a_row(number):
    pages = {n: page(content) for n, content in paged(30).items()}
    whole = read(pages, whole=True).rows
    html = pages[number]
    for end in range(html.index('class="lamps"'), html.index("Next") - 25, 23):
        result = read(pages | {number: html[:end]}, whole=True)
        assert result.verdict == "unknown", html[:end]
        assert "breaks off" in result.said
        assert [row["title"] for row in result.rows] == [
            r["title"] for r in whole[: len(result.rows)]
        ]
        assert all(row in whole for row in result.rows) or number == 1


def test_pages_that_never_have_their_end_tags_are_not_cut():
    pages = {
        n: f"<html><body><div>{content}<p><a href=/>Home</a>" for n, content in paged(30).items()
    }
    assert read(pages, whole=True).verdict == "probably_complete"


@pytest.mark.parametrize(
    ("content", "verdict"),
    [
        ("<p>No results found.</p>", "probably_complete"),
        ("<p>There are no lamps in this category yet.</p>", "probably_complete"),
        ("<p><b>0</b> lamps</p>", "probably_complete"),
        ("<p>Aucun produit trouvé.</p>", "probably_complete"),
        ("<p>No matches. Check the spelling and try again.</p>", "probably_complete"),
        ('<div class="no-results">Ei tuloksia</div>', "probably_complete"),
        ("<p>Please log in. No data available for guests.</p>", "unknown"),
        ("<p>Welcome to our shop.</p>", "unknown"),
        ("<p>Your basket is empty.</p>", "unknown"),
        ("<p hidden>No results found.</p>", "unknown"),
        ("<p>There is no such page.</p>", "unknown"),
        ("", "unknown"),
    ],
)
def test_a_start_page_with_no_list(content, verdict):
    assert read({1: content}).verdict == verdict


def test_an_empty_page_with_scripts_names_the_browser():
    result = read(
        {1: '<html><body><div id="app"></div><script src="a.js"></script></body></html>'},
        whole=True,
    )
    assert "scripts to fill in place of the list. Try --render" in result.said


def test_a_list_of_errors_is_a_list():
    rows = [(f"Something went wrong in {name(n)}", "server error", n) for n in range(8)]
    assert read({1: table(rows)}).verdict == "probably_complete"


def test_a_list_read_from_its_middle_is_held_to_the_rest():
    assert "missing" not in read(paged(40, "<p>40 results</p>"), start=3).said
    assert "missing: 50" in read(paged(40, "<p>90 results</p>"), start=3).said


def test_a_list_of_benefits_on_a_sign_in_page_gives_no_rows():
    benefits = "".join(f"<li><h3>{name(n)}</h3><p>{name(n + 9)} for you</p></li>" for n in range(5))
    result = read({1: f'<input type="password"><ul>{benefits}</ul>'})
    assert (result.rows, "a sign-in form" in result.said) == ([], True)


@pytest.mark.parametrize(
    ("on", "others", "verdict"),
    [
        ("30 Open", ["45 Closed"], "incomplete"),
        ("Open (30)", ["Closed (0)"], "probably_complete"),
        ("All (30)", ["Brass (12)"], "probably_complete"),
        ("Kaikki (30)", ["Messinki (12)", "Tina (18)"], "probably_complete"),
    ],
)
def test_a_tab_that_the_address_did_not_choose_hides_the_others(on, others, verdict):
    tabs = "".join(f'<a href="/?tab={n}">{label}</a>' for n, label in enumerate(others))
    result = read(paged(30, f'<div><a class="active" href="/?tab=on">{on}</a>{tabs}</div>'))
    assert result.verdict == verdict
    assert ("give https://shop.example/?tab=0 too" in result.said) == (verdict == "incomplete")
