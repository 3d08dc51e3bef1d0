"""What patterns read, which tests they fail, and their saved form."""

import json
import random

import pytest

from harvest_core.page import read_document
from scrapy_dipre.patterns.induction import induce
from scrapy_dipre.patterns.page import Page
from scrapy_dipre.patterns.rulebook import Rulebook
from scrapy_dipre.patterns.rules import PatternError, read_page
from scrapy_dipre.patterns.seeds import Lesson, Relation, Seed, stands_on
from scrapy_dipre.patterns.sequences import SequencePattern, Slot

from .test_learning import BOOKS, SEEDS, Run, books, learn, listing, page, shop

PRICED = [(*book, f"${10 + n}.95") for n, book in enumerate(BOOKS)]
TRIPLE = "<li><i>{}</i> <a>{}</a> <b>{}</b></li>"


def row(title, author, price):
    return f"<li><i>{title}</i> {f'<a>{author}</a>' * bool(author)} <b>{price}</b></li>"


def card(title, author, price):
    n = int(price[1:3])
    return (
        f'<div class="card"><h3>{title}</h3>'
        + '<p class="sale">On sale now</p>' * (n % 2)
        + f'<p class="stars">{n % 5} stars</p>' * (n % 3 == 0)
        + f'<p class="author"><a>{author}</a></p>' * bool(author)
        + f'<p class="price">{price}</p></div>'
    )


def product(title, author, price):
    by = f"<p>Author: <a>{author}</a></p>" * bool(author)
    return page(f'<div><h1>{title}</h1>{by}<p class="price">{price}</p></div>', title)


def site(kind, items):
    if kind == "anchors":
        return shop(items, "a.test", product)
    entries = "".join((row if kind == "sequence" else card)(*item) for item in items)
    return {"http://a.test/": page(f"<section>{entries}</section>")}


def study(pages, seeds=SEEDS):
    pages = [Page(read_document(html, url)) for url, html in pages.items()]
    relation = Relation(("title", "author", "price")[: len(seeds[0])], tuple(map(Seed, seeds)))
    lessons = [
        Lesson(one, seed, seed.key[0] in one.headline)
        for one in pages
        for seed in relation.seeds
        if stands_on(one, seed.key)
    ]
    return relation, induce(relation, lessons, pages, [])


def failed_tests(pages, seeds=SEEDS):
    _, induction = study(pages, seeds)
    assert not induction.accepted
    return {rejection.test for rejection in induction.rejected}


def read_with(book, one):
    return read_page(book.rules, one, Relation(book.fields, ())).sightings


def saved(kind):
    relation, induction = study(site(kind, PRICED), PRICED[:4])
    book = Rulebook.of(relation, (candidate.rule for candidate in induction.accepted))
    return json.loads(json.dumps(book.to_dict()))


each_kind = pytest.mark.parametrize("kind", ["anchors", "sequence", "columns"])


@each_kind
def test_an_item_may_lack_a_field(kind):
    items = [*PRICED, ("Beowulf", "", "$12.50")]
    run = Run(PRICED[:4]).see(site(kind, items)).settle()
    assert run.items == sorted(items)
    assert run.learner.counts[f"patterns/{kind}"] == 1


@each_kind
def test_a_seed_with_a_blank_field_backs_a_pattern(kind):
    seeds = [PRICED[0], (PRICED[1][0], "", PRICED[1][2])]
    assert learn(site(kind, PRICED), seeds) == sorted(PRICED)


@each_kind
def test_a_field_may_have_several_values(kind):
    items = [*PRICED, ("Good Omens", "Terry Pratchett</a>, <a>Neil Gaiman", "$12.50")]
    cells = [item.cells for item in Run(PRICED[:4]).see(site(kind, items)).settle().found]
    assert (("Good Omens",), ("Terry Pratchett", "Neil Gaiman"), ("$12.50",)) in cells
    assert len(cells) == len(items)


def test_seeds_may_have_any_number_of_co_authors():
    written = [(t, a + "</a>, <a>Ann Smith" * (n % 3), p) for n, (t, a, p) in enumerate(PRICED)]
    run = Run(PRICED[:3]).see({"http://a.test/": listing(written, TRIPLE)}).settle()
    assert run.items == sorted(PRICED)
    assert {len(item.cells[1]) for item in run.found} == {1, 2, 3}


def test_what_follows_every_seed_is_not_a_further_value():
    html = listing(BOOKS, "<li><i>{}</i> <a>{}</a>, <a>Ohio</a></li>")
    found = Run().see({"http://a.test/": html}).settle().found
    assert [item.cells for item in found] == [((title,), (author,)) for title, author in BOOKS]


def test_a_field_in_other_markup_is_not_called_missing():
    odd = "<li><i>Beowulf</i> <u>Seamus Heaney</u> <b>$12.50</b></li>"
    html = page("<ol>" + "".join(row(*item) for item in PRICED) + odd + "</ol>")
    assert ("Beowulf", "", "$12.50") not in learn(html, PRICED[:3])


def test_other_pages_and_rows_are_not_items_that_lack_fields():
    other = {
        "http://a.test/gifts": page("<div><h1>Gift Cards</h1><p>Browse</p></div>", "Gift Cards")
    }
    assert learn(site("anchors", PRICED) | other, PRICED[:3]) == sorted(PRICED)
    rows = "".join("<tr><td>{}<td>{}<td>{}".format(*item) for item in PRICED)
    rest = "<tr><td colspan=3>Second Part<tr><td>Grand Total<td><td>$950.00"
    assert learn(page(f"<table>{rows}{rest}</table>"), PRICED[:3]) == sorted(PRICED)


def test_landmarks_tell_an_item_with_only_a_name_from_a_category():
    pages = shop(BOOKS) | {
        "http://shop.test/book/99": page(
            '<div class="book"><h1>Beowulf</h1><p>In stock</p>', "Beowulf | Shop"
        ),
        "http://shop.test/poetry": page(
            '<div class="book"><h1>Poetry</h1><p>Browse</p>', "Poetry | Shop"
        ),
    }
    assert learn(pages) == sorted([*BOOKS, ("Beowulf", "")])


def test_short_lists_add_up_to_an_established_pattern():
    pages = {f"http://a.test/list/{n}": listing(BOOKS[n : n + 4]) for n in range(0, 40, 4)}
    assert Run().see(pages).items == sorted(BOOKS)


def test_attribute_values_are_wildcards():
    rows = [(*book, n, book[1].split()[0]) for n, book in enumerate(BOOKS)]
    entry = '<li id="{3}" class="book post-{2} by-{3}"><a href="/{3}">{0}</a> <i>{1}</i></li>'
    assert learn(listing(rows, entry)) == sorted(BOOKS)


@pytest.mark.parametrize("entry", ["<li>{0}, ISBN {2}, {1}</li>", "<li>{0} {2} {1}</li>"])
def test_a_typed_wildcard_finds_where_values_end(entry):
    items = [*BOOKS, ("Eats, Shoots, Leaves", "Lynne Truss"), ("Apollo 13", "Lovell, Jim")]
    rows = [(*book, f"0-14-{2000 + 37 * n}-{'X17'[n % 3]}") for n, book in enumerate(items)]
    assert learn(listing(rows, entry)) == sorted(items)


@pytest.mark.parametrize("render", [shop, listing])
def test_the_same_value_may_stand_in_two_fields(render):
    items = [("Black Sabbath", "Black Sabbath"), *BOOKS, ("Led Zeppelin", "Led Zeppelin")]
    assert learn(render(items), items[:2]) == sorted(items)


@pytest.mark.parametrize("render", [shop, listing])
def test_fields_that_no_seed_tells_apart_are_not_guessed(render):
    items = [("Black Sabbath", "Black Sabbath"), ("Led Zeppelin", "Led Zeppelin"), *BOOKS]
    assert set(learn(render(items), items[:2])) <= set(items)


@each_kind
def test_one_wrong_seed_among_five(kind):
    wrong = (PRICED[7][0], PRICED[8][1], PRICED[7][2])
    assert learn(site(kind, PRICED), [wrong, *PRICED[:4]]) == sorted(PRICED)


def test_a_site_of_junk_gives_nothing():
    authors = [author for _, author in BOOKS]
    mixed = [(title, authors[n - 7]) for n, (title, _) in enumerate(BOOKS)]
    junk = {"http://junk.test/": listing([*BOOKS[:2], *mixed[2:]])}
    assert learn(junk | shop(BOOKS), BOOKS[:5]) == sorted(BOOKS)


@each_kind
def test_one_seed_is_enough(kind):
    assert set(PRICED[::6]) <= set(learn(site(kind, PRICED), PRICED[:1])) <= set(PRICED)


def test_one_seed_that_stands_in_two_places_gives_nothing_wrong():
    def render(title, author):
        editor = author if (title, author) in BOOKS[::2] else author[::-1].title()
        credits = f"<p>Editor: <i>{editor}</i></p><p>Author: <b>{author}</b></p>"
        return page(f"<h1>{title}</h1>{credits}", title)

    assert learn(shop(BOOKS, render=render), BOOKS[:1]) == sorted(BOOKS[::2])


def test_one_seed_that_fits_two_columns_of_a_list_gives_nothing():
    rows = [(title, author, BOOKS[-n][1]) for n, (title, author) in enumerate(BOOKS)]
    pages = {"http://a.test/": listing(rows, TRIPLE)}
    assert "specificity" in failed_tests(pages, BOOKS[:1])


def test_a_pattern_is_split_between_the_branches_where_it_holds():
    entry = '<li class="row"><b>{}</b> <span>{}</span></li>'
    pages = {
        "http://a.test/hours/all": listing([(f"{n}:00", f"{n}:30") for n in range(90)], entry),
        "http://a.test/novels/all": listing(BOOKS[:20], entry),
        "http://a.test/poems/all": listing(BOOKS[20:], entry),
    }
    _, induction = study(pages, BOOKS[18:22])
    assert {c.rule.url_prefix for c in induction.accepted} == {"/novels/", "/poems/"}


def test_rejections_name_the_failed_test():
    entry = "<li>{} - {}</li>"
    assert failed_tests({"http://a.test/": listing(BOOKS[2:])}) == {"support"}
    apart = {
        "http://a.test/novels": listing([BOOKS[0], *BOOKS[10:20]], entry),
        "http://a.test/poems": listing([BOOKS[1], *BOOKS[20:]], entry),
    }
    assert "specificity" in failed_tests(apart)
    assert "frequency" in failed_tests(shop(BOOKS[:1]), BOOKS[:1])
    hours = [(f"{n}:00", f"{n}:30") for n in range(30)]
    assert "shape" in failed_tests({"http://a.test/": listing([*SEEDS, *hours])})


@each_kind
def test_saved_patterns_read_new_pages_without_seeds(kind):
    data = saved(kind)
    assert [rule["kind"] for rule in data["rules"]] == [kind]
    book = Rulebook.from_dict(data)
    new = [(*item, f"${20 + n}.50") for n, item in enumerate(books(12, seed=5))]
    pages = (Page(read_document(html, url)) for url, html in site(kind, new).items())
    assert [seen.reading.values for one in pages for seen in read_with(book, one)] == new
    assert json.loads(json.dumps(book.to_dict())) == data


@pytest.mark.parametrize(
    ("path", "value", "cause"),
    [
        (["format"], "other", "not saved patterns"),
        (["version"], 3, "version 3"),
        (["fields"], ["title", "author"], "reads 3 fields, but 2"),
        (["rules", 0, "kind"], "xpath", r"rules\[0\].kind is 'xpath'"),
        (["rules", 0, "confidence"], "high", "confidence must be a number"),
        (["rules", 0, "examples"], [], "needs examples"),
        (["rules", 0, "pattern", "slots", 0, "text"], "(", "no regular expression"),
        (["rules", 0, "pattern", "slots", 0], {}, r"slots\[0\] lacks 'closes'"),
    ],
)
def test_bad_saved_patterns_are_refused_with_the_cause(path, value, cause):
    data = holder = saved("sequence")
    for key in path[:-1]:
        holder = holder[key]
    holder[path[-1]] = value
    with pytest.raises(PatternError, match=cause):
        Rulebook.from_dict(data)


@pytest.mark.parametrize("kind", ["anchors", "sequence"])
def test_damaged_patterns_are_refused_or_can_be_applied(kind):
    rng, text = random.Random(0), json.dumps(saved(kind))
    url, html = next(iter(site(kind, PRICED).items()))
    refused = 0
    for _ in range(150):
        data = holder = json.loads(text)
        while True:
            key = rng.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
            if not (holder[key] and isinstance(holder[key], dict | list)) or rng.random() < 0.1:
                break
            holder = holder[key]
        holder[key] = rng.choice([None, -1, "", "x", [], {}, True])
        try:
            read_with(Rulebook.from_dict(data), Page(read_document(html, url)))
        except PatternError:
            refused += 1
    assert refused > 100


def test_a_saved_pattern_may_take_a_custom_element_for_a_line():
    slots = (
        Slot(0, ("p", "x-title"), (("book",), ()), True, "(?P<f0>.+?)"),
        Slot(1, ("x-author",), ((),), True, "(?P<f1>.+?)"),
    )
    pattern = SequencePattern(slots, ends_line=True, examples=tuple(BOOKS[:2]))
    entry = '<p class="book"><x-title>{}</x-title> <x-author>{}</x-author> new</p>'
    shelf = Page(read_document("".join(entry.format(*book) for book in BOOKS)))
    assert [reading.values for reading in pattern.read(shelf)] == BOOKS
