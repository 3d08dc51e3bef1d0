"""Entries and pages that differ from the seeds' are read right, or are known to be unread."""

import json

import pytest

from harvest_core.rows.identity import id_of_values
from scrapy_dipre.patterns.doubles import doubled
from scrapy_dipre.patterns.gaps import names_in
from scrapy_dipre.patterns.rules import Rule
from scrapy_dipre.patterns.store import Found
from scrapy_dipre.storage.provenance import provenance_of

from .bookshop import BOOKS as SHELF
from .test_learning import Run, listing, page, shop

BOOKS = SHELF[::3][:20]
FILMS = [(f"{title} Returns", author[::-1].title()) for title, author in SHELF[1::3]]
SEEDS = BOOKS[1:8:3]
SPANS = '<li><span class="t">{}</span> <span class="a">{}</span></li>'
ROW = "<tr><td>{}</td><td>{}</td></tr>"


def run_on(pages, seeds=SEEDS):
    pages = {"http://a.test/": pages} if isinstance(pages, str) else pages
    run = Run(seeds).see(pages).settle()
    for rule in run.store.all_rules():
        assert Rule.from_dict(json.loads(json.dumps(rule.to_dict()))).to_dict() == rule.to_dict()
    return run


def unread(run):
    gaps = (entry for _, entry in run.store.gaps())
    return [entry for entry in gaps if not any(map(run.store.keys_named, names_in(entry)))]


def whole(pages, seeds=SEEDS):
    """The items of a run that has no doubt."""
    run = run_on(pages, seeds)
    assert not unread(run)
    return run.items


def table(rows, header=""):
    cells = ("".join(f"<td>{cell}</td>" for cell in row) for row in rows)
    return f"<table>{header}{''.join(f'<tr>{row}</tr>' for row in cells)}</table>"


LAYOUTS = {
    "spans": lambda items: listing(items, SPANS),
    "one text": lambda items: listing(items, "<li>{} - {}</li>"),
    "by": lambda items: listing(items, "<li><a href='/x'>{}</a> by {}</li>"),
    "cards": lambda items: listing(items, '<li class="c"><h3>{}</h3><p>{}</p></li>'),
    "table": lambda items: page(table(items)),
    "pages": lambda items: shop(items, render=lambda t, a: page(f"<h1>{t}</h1><p class=by>{a}")),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("field", [0, 1])
@pytest.mark.parametrize("broken", [{0, 5, 19}, {0, 1, 5}, range(20)], ids=["few", "seed", "all"])
def test_a_line_break_in_a_value_is_a_space(layout, field, broken):
    shown = [list(book) for book in BOOKS]
    for n in broken:
        shown[n][field] = shown[n][field].replace(" ", "<br>")
    assert whole(LAYOUTS[layout](shown)) == sorted(BOOKS)


@pytest.mark.parametrize("layout", ["spans", "one text", "table"])
def test_a_remark_below_a_whole_value_is_no_part_of_it(layout):
    shown = [*BOOKS[:-1], (BOOKS[-1][0], BOOKS[-1][1] + "<br>out of print")]
    assert run_on(LAYOUTS[layout](shown)).items == sorted(BOOKS)


def test_a_break_between_the_seeds_values_stays():
    assert whole(listing(BOOKS, "<li>{}<br>{}</li>")) == sorted(BOOKS)


TWINS = ["Tab 9+", "Tab 9", "Rh-", "Rh", "Go!", "Go", "Pipe 1/2", "Pipe 12", "Mix 5%", "Mix 5"]
PRODUCTS = [(title, f"${n + 3}.50") for n, (title, _) in enumerate(BOOKS)]


@pytest.mark.parametrize("layout", ["spans", "table", "pages"])
def test_names_that_differ_in_a_sign_are_two_items(layout):
    items = [*PRODUCTS, *((name, "$9.99") for name in TWINS)]
    run = run_on(LAYOUTS[layout](items), PRODUCTS[:3])
    assert run.items == sorted(items)
    db = run.store._run.__self__
    assert all(provenance_of(db, item.id).sources for item in run.found)


def test_an_item_keeps_its_plain_id_unless_one_without_the_sign_has_it():
    def ids(*names):
        items = [*PRODUCTS, *((name, "$9.99") for name in names)]
        return {x.cells[0][0]: x.id for x in run_on(listing(items, SPANS), PRODUCTS[:3]).found}

    plain = id_of_values(["Tab 9", "$9.99"])
    assert ids("Tab 9+")["Tab 9+"] == ids("Tab 9+", "Tab 9")["Tab 9"] == plain
    assert ids("Tab 9+", "Tab 9") == ids("Tab 9", "Tab 9+")


def test_two_sites_ways_of_writing_one_item_stay_one():
    pages = {
        "http://a.test/": listing([*BOOKS, ("Help!", "C.S. Moss"), ("Tab 9+", "Ann Lee")], SPANS),
        "http://b.test/": listing([*BOOKS, ("HELP*", "C S Moss"), ("TAB 9+", "Ann Lee")]),
    }
    assert len(whole(pages)) == len(BOOKS) + 2


@pytest.mark.parametrize(
    ("entry", "short"),
    [
        ("<li>{} - {}</li>", "<li>{}</li>"),
        ("<li>{1}: {0}</li>", "<li>{}</li>"),
        ("<p>{} ({})</p>", "<p>{}</p>"),
        ("<li>“{}” by {}</li>", "<li>“{}”</li>"),
        ("<li><a href='/x'>{}, {}</a></li>", "<li><a href='/x'>{}</a></li>"),
        ("{} - {}<br>", "{}<br>"),
        ("<b>{}</b> by {}<br>", "<b>{}</b><br>"),
        ("<dt>{}</dt><dd>{}</dd>", "<dt>{}</dt>"),
        ("<li><span>{}</span> <span>{}</span></li>", "<li><span>{}</span></li>"),
    ],
)
def test_an_entry_with_only_its_name(entry, short):
    items = [(t, "" if n in (0, 5, 10, 11, 19) else a) for n, (t, a) in enumerate(BOOKS)]
    body = "".join((entry if author else short).format(title, author) for title, author in items)
    assert whole(page(f"<div>{body}</div><p>Last Words</p>")) == sorted(items)


@pytest.mark.parametrize("entry", ["{} - {} ({})", "{}, {}, {}", "<b>{}</b> {}, {}"])
def test_an_entry_that_lacks_one_of_three_fields(entry):
    items = [(*book, str(1950 + n)) for n, book in enumerate(BOOKS)]
    lines = [entry.format(*item) for item in items]
    lines[9] = lines[9].replace(" (1959)", "").replace(", 1959", "")
    lines[12] = lines[12].replace(f" - {items[12][1]}", "").replace(f" {items[12][1]},", "")
    items[9], items[12] = (*BOOKS[9], ""), (BOOKS[12][0], "", "1962")
    assert whole(listing(zip(lines), "<li>{}</li>"), items[1:4]) == sorted(items)


@pytest.mark.parametrize(
    ("entry", "odd"),
    [
        ("<li>{} - {}</li>", "<li>Lost Chapter / Ann Smith</li>"),
        ("{} - {}<br>", "Lost Chapter / Ann Smith<br>"),
        ("<li><i>{}</i> <b>{}</b></li>", "<li><i>Lost Chapter</i> <u>Ann Smith</u></li>"),
        ("<p class=b><i>{}</i> <b>{}</b>", "<p class='b x'><s>Lost Chapter</s> <u>Ann Smith</u>"),
    ],
)
def test_an_entry_that_is_not_read_is_known(entry, odd):
    entries = [entry.format(*book) for book in BOOKS]
    run = run_on(page(f"<div>{''.join([*entries[:9], odd, *entries[9:]])}</div>"))
    assert run.items == sorted(BOOKS)
    assert ["Lost Chapter" in entry for entry in unread(run)] == [True]


def test_a_row_with_words_for_a_price_is_known():
    run = run_on(page(table([*PRODUCTS, ("Secret Model", "Call us")])), PRODUCTS[:3])
    assert (run.items, unread(run)) == (sorted(PRODUCTS), ["Secret Model | Call us"])


def test_headers_headings_adverts_and_second_rows_are_not_unread():
    header = ROW.format("Article", "Cost")
    rows = [ROW.format(*x) + f"<tr><td></td><td>Made in {x[0]} Town</td></tr>" for x in PRODUCTS]
    rows[9] += f"<tr><td colspan=2>Second Part</td></tr>{header}"
    assert whole(page(f"<table>{header}{''.join(rows)}</table>"), PRODUCTS[:3]) == sorted(PRODUCTS)
    entries = [SPANS.format(*book) for book in BOOKS]
    entries[4] += "<li class=ad><b>Big Sale</b> <a href=/sale>Shop Now</a></li><li>Part Two</li>"
    assert whole(page(f"<ul>{''.join(entries)}</ul>")) == sorted(BOOKS)


PLAYERS = [(a, ["Oak", "Elm", "Fir"][n % 3], str(90 + 9 * n)) for n, (_, a) in enumerate(BOOKS)]


@pytest.mark.parametrize(
    "last",
    [
        [("Mittelwert der Liga", "", "175.5")],
        [("Whole League", "", "3,510")],
        [("Whole League", "All", "3510")],
        [("Typical Player", "-", "176"), ("Everyone", "", "3510")],
        [("Season Average", "", "140")],
    ],
)
@pytest.mark.parametrize("at_the_top", [False, True])
def test_a_summary_row_is_no_item(last, at_the_top):
    rows = [*last, *PLAYERS] if at_the_top else [*PLAYERS, *last]
    assert whole(page(table(rows)), PLAYERS[1:4]) == sorted(PLAYERS)


def test_summaries_by_a_cell_that_is_no_field_by_their_place_and_within_a_table():
    pairs = sorted((name, points) for name, _, points in PLAYERS)
    assert whole(page(table([*PLAYERS, ("Mid Point", "", "175")])), pairs[:3]) == pairs
    foot = "<tfoot><tr><td>Last Year</td><td>All</td><td>120</td></tr></tfoot></table>"
    assert whole(page(table(PLAYERS).replace("</table>", foot)), PLAYERS[:3]) == sorted(PLAYERS)
    rows = [*PLAYERS[:5], ("North Group", "", "540"), *PLAYERS[5:]]
    assert whole(page(table(rows)), PLAYERS[:3]) == sorted(PLAYERS)


@pytest.mark.parametrize("last", [("Free Agent", "", "130"), ("Just Middling", "Oak", "175")])
def test_a_last_row_that_sums_up_nothing_is_an_item(last):
    assert whole(page(table([*PLAYERS, last])), PLAYERS[:3]) == sorted([*PLAYERS, last])


def test_the_last_product_may_have_the_commonest_price():
    items = [(*book, "$19.99" if n % 3 != 2 else f"${2 * n}.00") for n, book in enumerate(BOOKS)]
    items[-1] = (BOOKS[-1][0], "", "$19.99")
    assert whole(page(table(items)), items[:3]) == sorted(items)


def test_columns_read_the_few_entries_that_a_sequence_leaves():
    card = '<div class="c"><h3>{}</h3><p class="by">{}</p></div>'
    cards = [card.format(*book) for book in SHELF]
    cards[30] = cards[30].replace("</h3>", '</h3><p class="badge">New in</p>')
    run = run_on(page(f"<main>{''.join(cards)}</main>"))
    assert (run.items, unread(run)) == (sorted(SHELF), [])


def lists(parameter, heading=str.title, entry=SPANS, **things):
    return {
        f"http://a.test/list?{parameter}={name}&page={n}": listing(
            items[10 * n - 10 : 10 * n], entry
        ).replace("<ul><li", f"<h1>{heading(name)}</h1><ul><li", 1)
        for name, items in things.items()
        for n in (1, 2)
    }


@pytest.mark.parametrize("parameter", ["type", "c"])
def test_another_query_may_list_other_things(parameter):
    run = run_on(lists(parameter, "All {}".format, films=FILMS, books=BOOKS))
    assert (run.items, len(run.learner.apart)) == (sorted(BOOKS), 2)


def test_a_query_is_followed_if_anything_ties_its_list_to_the_seeds():
    both, linked = sorted(BOOKS + FILMS[:20]), "<li><a class=t href='/book/{0}'>{0}</a> <i>{1}</i>"
    assert whole(lists("c", "Books: {}".format, old=BOOKS, new=FILMS)) == both
    assert whole(lists("c", entry=linked, old=BOOKS, new=FILMS)) == both
    assert whole(lists("genre", old=BOOKS, new=FILMS)) == both
    assert whole(lists("c", old=BOOKS, new=FILMS), [*SEEDS, FILMS[0]]) == both
    parts = {"crime": FILMS[:6], "travel": FILMS[6:12], "verse": FILMS[12:20]}
    assert whole(lists("c", old=BOOKS, **parts)) == both


@pytest.mark.parametrize(("caption", "wanted"), [("Director", []), ("Authors", FILMS)])
def test_a_table_under_other_headers_lists_other_things(caption, wanted):
    header = "<tr><th>{}</th><th>{}</th></tr>".format
    tables = table(BOOKS, header("Novel", "Author")) + table(FILMS, header("Title", caption))
    assert whole(page(tables)) == sorted(BOOKS + wanted)


GOODS = [(title, price, maker) for (title, price), (_, maker) in zip(PRODUCTS, BOOKS, strict=True)]
USUAL = (
    '<main><h1>{0}</h1><div class="buy"><span class="price">{1}</span></div>'
    '<p class="maker">Made by <b>{2}</b></p><p class="text">A good thing.</p></main>'
)
VARIANTS = {
    "more classes": ('"price">', '"price price--low">'),
    "another class": ('<span class="price">', '<s>$99.00</s> <span class="now">'),
    "another tag": ('<span class="price">{1}</span>', '<strong class="sale-price">{1}</strong>'),
    "a link around": ("<b>{2}</b>", "<a href='/m'><b>{2}</b></a>"),
    "a link instead": ("<b>{2}</b>", "<a href='/m'>{2}</a>"),
    "no element": ("<b>{2}</b>", "{2}"),
    "a banner": ("</h1>", "</h1><p>Free Delivery</p>"),
    "a wrapper": ("<main>", "<main><div class=promo>"),
    "a headline's class": ("<h1>", "<h1 class=new>"),
}


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("odd", [(5, 19), (1, 5)], ids=["others", "a seed"])
def test_a_page_that_varies_the_template(variant, odd):
    def render(*item):
        is_odd = GOODS.index(item) in odd
        return page((USUAL.replace(*VARIANTS[variant]) if is_odd else USUAL).format(*item))

    assert whole(shop(GOODS, render=render), GOODS[:3]) == sorted(GOODS)


def test_a_page_that_lacks_a_field_does_not_get_something_else():
    pages = shop(GOODS, render=lambda *item: page(USUAL.format(*item)))
    others = '<p class="post">Postage <b>$4.50</b></p><ul><li><span class="price">$8.00</span></ul>'
    unpriced = USUAL.replace('<span class="price">{1}</span></div>', f"</div>{others}")
    pages["http://shop.test/book/50"] = page(unpriced.format("Rare Vase", "", "Ann Smith"))
    found = set(run_on(pages, GOODS[:3]).items)
    assert set(GOODS) <= found <= {*GOODS, ("Rare Vase", "", "Ann Smith")}


def test_co_authors_in_a_list_of_their_own():
    def render(title, author):
        more = "<li>Ann Smith</li>" * ((title, author) == BOOKS[9])
        return page(f"<h1>{title}</h1><ul class=by><li>{author}</li>{more}</ul><p>In stock</p>")

    cells = [item.cells for item in run_on(shop(BOOKS, render=render)).found]
    assert (len(cells), cells.count(((BOOKS[9][0],), (BOOKS[9][1], "Ann Smith")))) == (20, 1)


@pytest.mark.parametrize(("longer", "is_doubled"), [(20, True), (2, False)])
def test_items_that_come_in_two_forms_are_noticed(longer, is_doubled):
    second = [(f"{title} Story", author) for title, author in BOOKS[:longer]]
    items = [
        Found(title, ((title,), (author,)), url, 1)
        for url, books in (("http://a.test/", BOOKS), ("http://b.test/", second))
        for title, author in books
    ]
    assert bool(doubled(lambda: iter(items))) == is_doubled
