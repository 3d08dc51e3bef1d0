"""The learner on small hand-written sites, with no crawl."""

import json
import random
import sqlite3

import pytest
from scrapy.http import HtmlResponse

from scrapy_dipre.patterns.learner import Learner
from scrapy_dipre.patterns.rules import Rule
from scrapy_dipre.patterns.seeds import Relation, Seed
from scrapy_dipre.storage.store import SqliteStore


def name(rng, words):
    syllables = ["ka", "lo", "mi", "ren", "tu", "sha", "vel", "or", "ni", "bra", "do", "fen"]
    return " ".join("".join(rng.choices(syllables, k=3)).title() for _ in range(words))


def books(count, seed=0):
    rng = random.Random(seed)
    return [(name(rng, rng.randint(1, 4)), name(rng, 2)) for _ in range(count)]


BOOKS = books(40)
SEEDS = BOOKS[:3]


def page(body, title="Welcome"):
    menu = "".join(f'<li><a href="#">{entry}</a></li>' for entry in ("Home", "About", "Contact"))
    return f"<html><head><title>{title}</title></head><body><ul>{menu}</ul>{body}</body></html>"


def listing(items, entry="<li><i>{}</i> by {}</li>"):
    return page("<ul>" + "".join(entry.format(*item) for item in items) + "</ul>")


def detail(title, author, extra=""):
    body = f'<div class="book"><h1>{title}</h1><p>In stock</p><b>By:</b> <a>{author}</a></div>'
    return page(body + extra, f"{title} | Shop")


def shop(items, host="shop.test", render=detail):
    return {f"http://{host}/book/{n}": render(*item) for n, item in enumerate(items)}


class Run:
    def __init__(self, seeds=SEEDS, **options):
        fields = tuple(f"field{n}" for n in range(len(seeds[0])))
        relation = Relation(fields, tuple(map(Seed, seeds)))
        self.store = SqliteStore(sqlite3.connect(":memory:"), relation)
        self.learner = Learner(relation, self.store, **options)

    def see(self, pages):
        for url, html in pages.items():
            self.learner.observe(HtmlResponse(url, body=html, encoding="utf-8"))
            list(self.learner.advance())
        return self

    def settle(self):
        list(self.learner.settle())
        return self

    @property
    def found(self):
        found = []
        while item := self.store.released(len(found)):
            found.append(item)
        return found

    @property
    def items(self):
        return sorted(tuple(cell[0] if cell else "" for cell in item.cells) for item in self.found)


def learn(pages, seeds=SEEDS):
    pages = {"http://a.test/books": pages} if isinstance(pages, str) else pages
    return Run(seeds).see(pages).settle().items


@pytest.mark.parametrize(
    "entry",
    [
        "<li>{} - {}</li>",
        "<li>{1}: {0}</li>",
        "<li>“{}” by {}</li>",
        "{} by <em>{}</em><br>",
        "<li><a href='/x'><b>{}</b></a>, {} (1999)</li>",
        "<li><b>{}</b> ({})</li>",
        "<p>The author of {} is {}.</p>",
        "<dt>{}</dt><dd>{}</dd>",
        "<li><h3>{}</h3><!-- c --><script>x()</script><p>Author: {}</p></li>",
    ],
)
def test_list_layouts(entry):
    assert learn(listing(BOOKS, entry)) == sorted(BOOKS)


def test_varying_text_between_fields_is_a_wildcard():
    rng = random.Random(1)
    rows = "".join(
        f"<tr id=r{n}><td>{title}<td>ISBN {rng.getrandbits(40)}<td>{name(rng, 1)}<td>by {author}"
        for n, (title, author) in enumerate(BOOKS)
    )
    assert learn(page(f"<table>{rows}</table>")) == sorted(BOOKS)


def test_an_empty_cell_does_not_shift_its_neighbour_into_the_field():
    rows = [(*book, "Some Publisher") for book in BOOKS] + [("Beowulf", "", "Some Publisher")]
    cells = "".join("<tr><td>{}<td>{}<td>{}".format(*row) for row in rows)
    assert learn(page(f"<table>{cells}</table>")) == sorted([*BOOKS, ("Beowulf", "")])


def test_three_fields_in_one_text():
    items = [(*book, str(1900 + n)) for n, book in enumerate(BOOKS)]
    assert learn(listing(items, "<li>{} / {} ({})</li>"), items[:3]) == sorted(items)


def test_the_delimiter_may_stand_in_a_value():
    items = [*BOOKS, ("Death by Water", "Kenzaburo Oe"), ("Catch-22", "Joseph Heller")]
    assert learn(listing(items, "<li>{} by {}</li>")) == sorted(items)
    assert learn(listing(items, "<li>{} - {}</li>")) == sorted(items)


def test_a_remark_after_the_last_value_is_left_out():
    html = listing([*BOOKS, ("Middlemarch", "George Eliot (twice)")])
    assert learn(html) == sorted([*BOOKS, ("Middlemarch", "George Eliot")])


def test_markup_that_cuts_through_values():
    marked = [(f"<b>{title[:2]}</b>{title[2:]}", author) for title, author in BOOKS]
    assert learn(listing(marked, "<li>{} - {}</li>")) == sorted(BOOKS)


def test_cards_with_optional_parts_are_read_as_columns():
    cards = "".join(
        f'<div class="card"><h3>{title}</h3>'
        + '<p class="sale">On sale now</p>' * (n % 2)
        + f'<p class="stars">{n % 5} stars</p>' * (n % 3 == 0)
        + f'<p class="author">{author}</p></div>'
        for n, (title, author) in enumerate(BOOKS)
    )
    run = Run().see({"http://a.test/": page(f"<main>{cards}</main>")}).settle()
    assert run.items == sorted(BOOKS)
    assert run.learner.counts["patterns/columns"] == 1


def test_another_field_in_a_missing_field_s_place_is_not_taken():
    def card(title, value, role="author"):
        return f'<div class="card"><h3>{title}</h3><p class="field {role}">{value}</p></div>'

    html = page("".join(card(*book) for book in BOOKS) + card("Beowulf", "Some Press", "press"))
    assert learn(html) == sorted(BOOKS)


def test_matching_is_folded_and_the_page_s_text_is_emitted():
    items = [("Gödel, Escher, Bach", "D. R. Hofstadter"), ("Why Me?", "C.S. Lewis"), *BOOKS]
    seeds = [("godel escher bach", "DR HOFSTADTER"), ("why  me", "C. S. Lewis")]
    assert learn(listing(items), seeds) == sorted(items)


def test_a_value_inside_a_longer_word_is_no_match():
    assert learn(listing([(f"{title}s", author) for title, author in BOOKS])) == []


def test_values_that_differ_only_in_telling_signs_are_two_items():
    items = [*BOOKS, ("Learning C++", "Ann Smith"), ("Learning C#", "Ann Smith")]
    assert learn(listing(items)) == sorted(items)


def test_one_seed_among_several_makes_no_pattern_but_a_lone_seed_does():
    assert learn(listing(BOOKS[2:])) == []
    assert learn(listing(BOOKS), BOOKS[:1]) == sorted(BOOKS)


def test_a_wrong_seed_does_no_harm():
    pages = shop(BOOKS, render=lambda *book: detail(*book, f"<p>Press: <i>{book[1][::-1]}</i></p>"))
    wrong = (BOOKS[5][0], BOOKS[5][1][::-1])
    assert learn(pages, [*SEEDS, wrong]) == sorted(BOOKS)


def test_prose_in_a_list_is_no_item():
    prose = ("this list was last brought up to date some years ago", "hand, with little care taken")
    assert learn(listing([*BOOKS, prose], "<li>{} by {}</li>")) == sorted(BOOKS)


def test_a_loose_pattern_stays_with_its_page_and_the_sequels():
    entry = "<li>{} - {}</li>"
    pages = {
        "http://a.test/films.html": listing(books(10, seed=1), entry),
        "http://a.test/books-2.html": listing(BOOKS[20:], entry),
        "http://a.test/books-1.html": listing(BOOKS[:20], entry),
    }
    assert learn(pages) == sorted(BOOKS)


def test_a_pattern_that_fails_on_the_whole_site_is_split_by_url():
    entry = '<li class="row"><b>{}</b> <span>{}</span></li>'
    hours = [(f"{n}:00", f"{n}:30") for n in range(90)]
    pages = {
        "http://a.test/hours/all": listing(hours, entry),
        "http://a.test/books/old": listing(BOOKS[20:], entry),
        "http://a.test/books/new": listing(BOOKS[:20], entry),
    }
    assert learn(pages) == sorted(BOOKS)


@pytest.mark.parametrize("order", range(4))
def test_items_lead_from_site_to_site_in_any_order(order):
    pages = {
        "http://a.test/": listing(BOOKS[:12]),
        **shop(BOOKS[10:30]),
        "http://c.test/": listing(BOOKS[28:], "<li>{1}: <cite>{0}</cite></li>"),
        "http://unrelated.test/": listing(books(10, seed=2)),
    }
    shuffled = dict(random.Random(order).sample(list(pages.items()), len(pages)))
    assert learn(shuffled) == sorted(BOOKS)


def test_lists_and_detail_pages_of_one_site_give_each_item_once():
    lists = {f"http://shop.test/list/{n}": listing(BOOKS[n : n + 10]) for n in (0, 10, 20)}
    assert learn(lists | shop(BOOKS[5:])) == sorted(BOOKS)


def test_an_established_pattern_does_not_wait_for_the_end():
    assert Run().see(shop(BOOKS)).items == sorted(BOOKS)
    assert Run(SEEDS[:2]).see(shop(BOOKS)).items == []


def test_boxes_of_other_items_on_detail_pages_are_ignored():
    def render(title, author):
        others = [*random.Random(title).sample(BOOKS, 3), ("Gift Card", "Our Shop")]
        box = "".join("<li><i>{}</i> by {}</li>".format(*other) for other in others)
        return detail(title, author, f"<h2>Customers also bought</h2><ul>{box}</ul>")

    assert learn(shop(BOOKS, render=render)) == sorted(BOOKS)


def test_a_detail_page_that_lacks_a_field_gives_the_rest():
    def render(title, author):
        rows = [("Author", author)] * bool(author) + [("Publisher", "Some Press")]
        cells = "".join(f"<tr><th>{label}<td>{value}" for label, value in rows)
        return page(f"<h1>{title}</h1><table>{cells}</table>", title)

    items = [*BOOKS, ("Beowulf", "")]
    about = {"http://shop.test/about": page("<h1>About Our Shop</h1><p>Since 1990</p>")}
    assert learn(shop(items, render=render) | about) == sorted(items)


def test_a_field_that_is_constant_over_the_seeds_is_not_read_from_the_menu():
    teams = ["Oak Owls", "Elm Elks", "Fir Foxes", "Ash Ants"]
    players = [(book[1], teams[n // 20]) for n, book in enumerate(books(80))]

    def render(player, team):
        menu = "".join(f"<li><a>{entry}</a></li>" for entry in teams)
        ad = "<div class=ad>Oak Owls</div>"
        return page(f"<ol>{menu}</ol>{ad}<h1>{player}</h1><p class=club>{team}</p>", player)

    assert learn(shop(players, render=render), players[:5]) == sorted(players)


def test_brackets_around_every_seed_are_no_part_of_the_value():
    assert learn(shop([(title, f"({author})") for title, author in BOOKS])) == sorted(BOOKS)


def test_fields_that_share_a_heading():
    pages = shop(BOOKS, render=lambda t, a: page(f"<h1>{t} by {a} ({len(t)} pages)</h1>"))
    assert learn(pages) == sorted(BOOKS)


def test_numbers_match_however_they_are_written():
    cars = [(book[0], f"${20 + n},500.00") for n, book in enumerate(BOOKS)]
    seeds = [(model, f"{20 + n}500") for n, (model, _) in enumerate(cars[:3])]
    assert learn(shop([*cars, ("Prototype", "Call us")]), seeds) == sorted(cars)


def test_co_authors_become_a_list():
    pages = shop([*BOOKS, ("Good Omens", "Terry Pratchett</a> and <a>Neil Gaiman")])
    cells = [item.cells for item in Run().see(pages).settle().found]
    assert (("Good Omens",), ("Terry Pratchett", "Neil Gaiman")) in cells


def test_only_confident_items_are_given_or_become_seeds():
    pages = {"http://a.test/": listing(BOOKS[:20]), "http://b.test/": listing(BOOKS[:1:-1])}
    weak = Run(SEEDS[:2]).see(pages).settle().found
    strong = Run(BOOKS[:5]).see(pages).settle().found
    assert [item.confidence for item in weak[:2]] == [1, 1]
    assert 0.5 < weak[10].confidence < strong[10].confidence < 1
    assert Run(SEEDS[:2], min_confidence=1).see(pages).settle().items == sorted(SEEDS[:2])


def test_the_page_store_is_bounded():
    run = Run(max_pages=10).see(shop(BOOKS[::-1])).settle()
    assert run.items == sorted(BOOKS[:10])
    assert run.learner.counts["pages_evicted"] == 30


def test_rules_survive_json():
    run = Run().see({"http://a.test/": listing(BOOKS), **shop(BOOKS)}).settle()
    rules = [*run.store.rules("a.test"), *run.store.rules("shop.test")]
    assert [rule.pattern.kind for rule in rules] == ["sequence", "anchors"]
    for rule in rules:
        assert vars(Rule.from_dict(json.loads(json.dumps(rule.to_dict())))) == vars(rule)


def test_a_header_in_plain_cells_is_no_item():
    rows = "".join("<tr><td>{}<td>{}".format(*row) for row in [("Field 0", "Field 1"), *BOOKS])
    assert learn(page(f"<table>{rows}</table>")) == sorted(BOOKS)


def test_what_early_pages_share_by_chance_does_not_shut_out_later_ones():
    def render(title, author):
        theme = "old" if (title, author) in BOOKS[:30] else "new"
        return page(f'<div class="{theme}"><h1>{title}</h1><p class="by">{author}</p></div>', title)

    assert learn(shop(BOOKS, render=render)) == sorted(BOOKS)


def test_letters_with_a_stroke_or_ligature_are_found_as_people_type_them():
    written = [("Bodø Days", "Lech Wałęsa"), ("Œuvres", "Søren Kjær"), *BOOKS]
    typed = [("Bodo Days", "Lech Walesa"), ("Oeuvres", "Soren Kjaer")]
    assert learn(listing(written), typed) == sorted(written)


def test_seeds_with_links_are_told_that_only_text_is_read():
    items = [(f"http://a.test/{n}", title) for n, (title, _) in enumerate(BOOKS)]
    run = Run(items[:3]).see({"http://a.test/": listing(items, '<li><a href="{}">{}</a></li>')})
    assert "leave field0 out of the seeds" in run.settle().learner.diagnose().sentences()[0]
