"""Perfect and approximate typing, and what is said of each type."""

import random

import pytest

from harvest_core.page import read_document
from scrapy_dipre.page_types.approximate_typing import approximate_typing
from scrapy_dipre.page_types.outline import read_outline
from scrapy_dipre.page_types.page_kinds import PageKinds
from scrapy_dipre.page_types.perfect_typing import (
    FROM,
    HAS,
    TO,
    LinkGraph,
    TypedLink,
    greatest_fixpoint,
    perfect_typing,
    renumbered,
)
from scrapy_dipre.page_types.site_model import model_site, type_pages
from scrapy_dipre.page_types.url_patterns import url_families, url_patterns


def outline(path, html):
    return read_outline(read_document(html, f"http://a.test{path}"))


def random_graph(seed):
    chance = random.Random(seed)
    size = chance.randrange(1, 25)
    links = [
        (chance.randrange(size), chance.choice("aab"), chance.randrange(size))
        for _ in range(chance.randrange(2 * size))
    ]
    return LinkGraph([["x"] * (chance.random() < 0.2) for _ in range(size)], links)


def test_the_two_objects_of_the_paper():
    graph = LinkGraph([(), ()], [(0, "a", 1)])
    rules = [frozenset([TypedLink(TO, "a", 1)]), frozenset([TypedLink(FROM, "a", 0)])]
    assert greatest_fixpoint(graph, rules) == [{0}, {1}]
    assert perfect_typing(graph) == [0, 1]
    typing = approximate_typing(graph, [0, 1])
    assert (typing.rules, typing.excess, typing.deficit) == (rules, [0, 0], [0, 0])
    assert approximate_typing(graph, [0, 1], max_types=1).excess == [1, 1]


def test_a_cycle_satisfies_a_rule_that_needs_itself_and_a_chain_does_not():
    graph = LinkGraph([()] * 4, [(0, "next", 1), (1, "next", 0), (2, "next", 3)])
    assert greatest_fixpoint(graph, [frozenset([TypedLink(TO, "next", 0)])]) == [{0, 1}]


@pytest.mark.parametrize("seed", range(100))
def test_the_perfect_typing_is_that_of_plain_iteration_and_satisfies_its_rules(seed):
    graph = random_graph(seed)
    pages, types = range(len(graph)), [0] * len(graph)
    for _ in pages:
        types = renumbered([(types[page], graph.typed_links(page, types)) for page in pages])
    assert perfect_typing(graph) == types
    rules = [graph.typed_links(types.index(kind), types) for kind in range(max(types) + 1)]
    extents = greatest_fixpoint(graph, rules)
    assert all(page in extents[types[page]] for page in pages)
    assert len(approximate_typing(graph, types, max_types=3).rules) <= 3


def test_a_missing_link_is_a_deficit_and_an_odd_one_an_excess():
    usual = list("abcdefgh")
    graph = LinkGraph([usual] * 5 + [usual[1:], [*usual, "z"], list("uvw")], [])
    typing = approximate_typing(graph, perfect_typing(graph))
    assert typing.types == [0] * 7 + [1]
    assert typing.deficit == [0, 0, 0, 0, 0, 1, 0, 0]
    assert typing.excess == [0, 0, 0, 0, 0, 0, 1, 0]


@pytest.mark.parametrize(("citing", "types"), [(2, 2), (3, 3)])
def test_links_that_only_two_pages_share_make_no_type(citing, types):
    links = [(page, place, 10) for page in range(citing) for place in "abcd"]
    links += [(page, "home", 10) for page in range(10)]
    graph = LinkGraph([["title", "text"]] * 10 + [["menu", "logo"]], links)
    assert len(approximate_typing(graph, perfect_typing(graph)).rules) == types


def test_a_page_may_have_two_roles():
    player, actor = ["team", "goals"], ["film", "agent"]
    graph = LinkGraph([player] * 5 + [actor] * 5 + [player + actor], [])
    typing = approximate_typing(graph, perfect_typing(graph), max_types=2)
    assert {TypedLink(HAS, value) for value in player} == typing.rules[0]
    assert {typing.types[10], *typing.roles[10]} == {0, 1}
    assert sum(typing.excess) == sum(typing.deficit) == 0


def test_links_are_labelled_by_their_place():
    page = outline(
        "/",
        """<nav><ul><li class="on"><a href="/a#top">A</a></li></ul></nav>
        <div class="post-12"><h2><a href="/b c">B</a></h2><a href="mailto:x@a.test">x</a></div>
        <div class="post-13"><h2><a href="/c">C</a></h2><a href="#top">up</a></div>
        <a rel="next" href="?p=2">more</a> <a href="http://[">broken</a>""",
    )
    assert page.links == {
        "nav li a": ("http://a.test/a",),
        "div.post h2 a": ("http://a.test/b%20c", "http://a.test/c"),
        "a.next": ("http://a.test/?p=2",),
    }


def test_the_main_blocks_of_a_short_page_are_not_its_frame():
    frame = "<div><h1>Emma</h1><p>A novel in three volumes.</p></div><footer>{}</footer>"
    assert outline("/", frame.format("Small print. " * 6)).blocks == ("h1", "p")


@pytest.mark.parametrize(
    ("paths", "pattern"),
    [
        (["/b/emma.html", "/b/kim.html", "/b/she.html"], "/b/*.html"),
        (["/page-1", "/page-2", "/page-31"], "/page-*"),
        (["/b/emma/", "/b/kim/", "/b/she/"], "/b/*"),
        (["/emma/index.html", "/kim/index.html"], "/*/index.html"),
        (["/item?id=1", "/item?id=2"], "/item?id=*"),
        (["/"], "/"),
    ],
)
def test_url_patterns(paths, pattern):
    urls = [f"http://a.test{path}" for path in paths]
    assert url_patterns(urls, url_families(urls)) == [(pattern, len(urls))]


def shop(shelves, shelf_path, book_path):
    def links(name, paths):
        items = "".join(f'<li><a href="{path}">x</a></li>' for path in paths)
        return f'<ul class="{name}">{items}</ul>'

    menu = '<nav><a href="/">Home</a></nav>'
    yield outline("/", menu + links("shelves", map(shelf_path.format, range(shelves))))
    for n in range(shelves):
        books = [book_path.format(n, m) for m in range(5)]
        pager = links("pager", [shelf_path.format(n + 1)] * (n + 1 < shelves))
        yield outline(shelf_path.format(n), f"{menu}<h1>Shelf</h1>{links('books', books)}{pager}")
        for m, path in enumerate(books):
            yield outline(path, f"{menu}<h1>Book</h1>{'<p>Text</p>' * (m + 1)}<table></table>")


@pytest.mark.parametrize(
    "paths", [("/shelf/{}", "/book/{}-{}"), ("/s{}", "/b{}x{}"), ("/shelf/{}", "/genre{}/{}")]
)
def test_types_follow_the_templates_whatever_the_addresses(paths):
    pages = list(shop(60, *paths))
    model = model_site(type_pages(pages))
    assert [kind.count for kind in model.types] == [300, 60, 1]
    assert (model.types[0].grammar, model.types[0].grammar_matches) == ("(nav, h1, p+, table)", 300)
    assert model == model_site(type_pages(pages[::-1]))


def test_the_first_page_of_a_list_has_the_type_of_the_others():
    def page(number):
        menu = '<nav><a href="/shelf">Shelf</a></nav>'
        pager = f'<p><a href="/shelf?page={number + 1}">Next</a></p>'
        return f"{menu}<h1>Shelf</h1><table></table>{pager}"

    pages = [outline(f"/shelf?page={n}" if n > 1 else "/shelf", page(n)) for n in range(1, 7)]
    (only,) = model_site(type_pages([*pages, outline("/shelf?page=7", page(1))])).types
    assert only.url_patterns == {"/shelf?page=*": 6, "/shelf": 1}


@pytest.mark.parametrize("separator", ["-", "/"])
def test_new_links_take_their_kind_from_their_place_as_well_as_their_address(separator):
    def url(kind, name):
        return f"http://a.test/{kind}{separator}x{name}y"

    def index(names, places):
        return "".join(
            f'<p class="x"><a class="{place}" href="{url(kind, name)}">{kind} {name}</a></p>'
            for name in names
            for place, kind in places
        )

    kinds = PageKinds()
    kinds.observe("http://a.test/", index([0], [("best", "book")]))
    early = kinds.kind_of(url("book", 0))
    kinds.observe("http://a.test/more", index([0, 100, 101], [("new", "book"), ("news", "news")]))
    book, other_book = kinds.kind_of(url("book", 100)), kinds.kind_of(url("book", 101))
    assert early != book == other_book != kinds.kind_of(url("news", 100))
    assert kinds.kind_of(url("book", 0)) == early
