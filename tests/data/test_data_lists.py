import random

import pytest

from harvest_core.data.lists import list_at, list_showing, lists_in, main_list
from harvest_core.data.totals import StatedTotal, stated_total, total_of
from harvest_core.data.values import Data
from harvest_core.page.document import read_document
from tests.data.api_shapes import SHAPES, books, options, title, user, variants


def data(value):
    return [Data("json", value)]


def titles(listed):
    return listed and [record["title"] for record in listed.records]


def first(count, start=0):
    return [title(n) for n in range(start, start + count)]


def page(body, heading="Books"):
    return read_document(f"<title>{heading}</title><body>{body}</body>", "https://shop.test/")


def cards(records):
    return "".join(
        f"<div><a href='{b['url']}'>{b['title']}</a> {b['price']}</div>" for b in records
    )


LINKS = [{"id": n, "title": title(n), "href": f"/c/{n}"} for n in range(80)]
PROSE = "<p>" + "A long account of how these came to be written and printed. " * 80 + "</p>"


@pytest.mark.parametrize("name", SHAPES)
@pytest.mark.parametrize("size", [12, 3])
def test_the_records_and_the_total_of_an_api(name, size):
    around, total = SHAPES[name]
    listed = main_list(data(around(books(size))))
    assert titles(listed) == first(size)
    assert total_of(listed) == total


@pytest.mark.parametrize("name", SHAPES)
@pytest.mark.parametrize("size", [0, 1, 5])
def test_later_answers_are_read_at_the_same_place(name, size):
    around, total = SHAPES[name]
    place = main_list(data(around(books(12)))).place
    listed = list_at(data(around(books(size, 12))), place)
    assert titles(listed) == first(size, 12)
    assert listed.length == size
    assert total_of(listed) == total or not size


@pytest.mark.parametrize(
    "name", [n for n in SHAPES if not n.startswith(("keyed", "beside", "col"))]
)
def test_a_narrow_search_is_a_list_of_one_and_an_empty_one_is_no_list(name):
    around, _ = SHAPES[name]
    assert titles(main_list(data(around(books(1))))) == first(1)
    assert name in ("algolia", "world bank") or main_list(data(around([]))) is None


@pytest.mark.parametrize("name", SHAPES)
@pytest.mark.parametrize(
    "body",
    [
        {"error": {"code": 429, "message": "Slow down"}},
        {"errors": [{"message": "No", "path": ["books"]}], "data": None},
        {"detail": "Invalid page."},
        {"success": False, "data": [], "results": [], "items": []},
        [{"errorCode": "EXPIRED", "message": "Session expired"}],
    ],
)
def test_an_error_is_not_an_empty_list(name, body):
    assert list_at(data(body), main_list(data(SHAPES[name][0](books(12)))).place) is None


def test_null_for_the_array_is_an_empty_list():
    place = main_list(data({"items": books(5)})).place
    assert list_at(data({"items": None}), place).records == []


BOOK = {**books(1)[0], "sku": "B-1", "description": "A tale.", "publisher": "P", "year": 1999}


@pytest.mark.parametrize(
    "value",
    [
        BOOK,
        {"product": {**BOOK, "variants": variants(BOOK)}},
        {
            **BOOK,
            "images": [{"src": f"/i/{n}.jpg", "alt": f"The cover, view {n}"} for n in range(9)],
        },
        {**BOOK, "owner": user(1), "contributors": [user(2), user(3)]},
        {**BOOK, "prizes": {"total": 51, "highlighted": [{"name": title(n)} for n in range(9)]}},
        {"book": BOOK, "similarBooks": books(20)},
        {"book": BOOK, "authors": [{"name": f"Author {n}", "id": n} for n in range(3)]},
        {"errors": [{"message": "Not allowed here", "code": 403}, {"message": "Nor", "code": 1}]},
        [{"errorCode": "EXPIRED", "message": "Session expired"}],
        {"results": [], "total": 0, "bestsellers": books(8)},
        {"products": [], "facets": [{"name": "Genre", "values": options(20)}]},
        {"version": 3, "locales": options(9), "currencies": options(30), "flags": options(7)},
        {"en": {"yes": "Yes", "no": "No"}, "de": {"yes": "Ja", "no": "Nein"}},
        {"type": "Polygon", "coordinates": [[[n, n + 1] for n in range(50)]]},
        {"productName": "Desk", "sku": "D", "price": 3, "size": "L", "ean": 1, "mm": 9, "kg": 2}
        | {"colours": [{"id": n, "text": f"A shade of oak, no. {n}"} for n in range(5)]},
        {
            "data": [],
            "meta": {"total": 0, "publishers": [{"title": t, "count": 0} for t in first(9)]},
        },
        [{"command": "insert", "data": "<ul>" + "<li>A book</li>" * 20 + "</ul>"}],
        [{"command": "settings", "settings": {"a": n}, "merge": bool(n)} for n in range(3)],
        {"id": 7, "status": "paid", "subtotal": 18.5, "items": books(3)},
        {"ride": {"ride_id": 4, **dict.fromkeys("abcdef", "x"), "charges": books(2)}},
        {
            f"text{c}": {"message": f"Please try {c} again", "hint": f"Shown by {c}"}
            for c in "abcdef"
        }
        | {"bye": {"message": "Do come again soon", "hint": "Shown last"}},
        [],
        7,
    ],
)
def test_answers_with_no_main_list(value):
    assert main_list(data(value)) is None


@pytest.mark.parametrize("key", ["countries", "categories", "images", "suggestions"])
def test_a_list_that_is_the_whole_answer_is_the_main_one(key):
    countries = [{"code": f"C{n}", "name": f"Land {n}"} for n in range(5)]
    assert main_list(data({"status": "ok", key: countries})).records == countries


def test_groups_are_joined_and_named():
    shelves = [{"id": n, "name": f"Shelf {n}", "books": books(4, 4 * n)} for n in range(50)]
    listed = main_list(data({"shelves": shelves}))
    assert titles(listed) == first(200)
    assert [one["group"] for one in listed.records[3:5]] == ["Shelf 0", "Shelf 1"]
    later = list_at(data({"shelves": shelves[7:8], "total": 90}), listed.place)
    assert (later.records[0]["group"], total_of(later)) == ("Shelf 7", 90)
    assert list_at(data({"shelves": []}), listed.place).records == []


@pytest.mark.parametrize("days", [("2024-05-01", "2024-05-02"), ("monday", "tuesday", "friday")])
def test_groups_named_by_their_keys(days):
    listed = main_list(data({day: books(3, 3 * n) for n, day in enumerate(days)}))
    assert [one["group"] for one in listed.records] == [day for day in days for _ in range(3)]


def test_sibling_arrays_of_one_kind_are_groups():
    listed = main_list(data({"status": "ok", "coming": books(3), "past": books(9, 3)}))
    assert titles(listed) == first(12)
    assert [one["group"] for one in listed.records[2:4]] == ["coming", "past"]
    later = data({"status": "ok", "coming": [], "past": books(2)})
    assert titles(list_at(later, listed.place)) == first(2)
    assert titles(main_list(data({"top": books(3), "items": books(9, 3), "total": 12}))) == first(
        12
    )


@pytest.mark.parametrize(
    "value",
    [
        {"items": books(9), "bestsellers": books(3, 20)},
        {"books": books(9), "similar": books(3, 20)},
        {"books": books(9), "liked": books(3)},
        {"books": books(9), "paid": books(3, 20), "total": 80},
        {"books": books(9), "paid": books(3, 20), "offset": 0},
        {"books": books(9), "writers": [{"id": n, "title": "Dr"} for n in range(3)]},
        {"books": books(9), "events": []},
    ],
)
def test_siblings_that_are_no_groups(value):
    assert titles(main_list(data(value))) == first(9)


def test_a_short_feed_that_was_turned_into_json():
    head = dict.fromkeys(["title", "link", "description", "language", "generator", "ttl"], "x")
    items = [{"title": title(n), "link": f"/{n}"} for n in range(2)]
    assert main_list(data({"rss": {"channel": {**head, "item": items}}})).records == items


@pytest.mark.parametrize("key", ["variants", "line_items", "comments"])
@pytest.mark.parametrize("count", [4, 15])
def test_records_with_many_rich_parts_are_no_groups(key, count):
    def parts(n):
        return [{**one, **user(one["id"])} for one in books(count, 100 + 20 * n)]

    records = [{**b, "created": f"2024-01-0{n + 1}", key: parts(n)} for n, b in enumerate(books(8))]
    assert titles(main_list(data({"products": records}))) == first(8)


def test_groups_with_no_name():
    slots = [{"start": 1700000000 + n, "talks": books(3, 3 * n)} for n in range(4)]
    assert titles(main_list(data(slots))) == first(12)


def test_one_of_several_queries_is_read_again():
    def cache(start):
        lists = [None, books(2, 50), books(9, start)]
        return data({"queries": [{"state": {"items": one}} for one in lists]})

    assert titles(list_at(cache(9), main_list(cache(0)).place)) == first(9, 9)


def test_a_feed_of_one_entry():
    head = dict.fromkeys(["id", "title", "link", "language", "author", "generator", "rights"], "x")
    entry = {"title": "News", "link": "/news"}
    assert main_list(data({**head, "tags": options(3), "items": [entry]})).records == [entry]


@pytest.mark.parametrize("own", [{}, {"children": 4, "shared": True}])
def test_a_sparse_record_of_another_type_is_kept(own):
    files = [{"type": "file", "size": 5, "sum": "a", **one} for one in books(6)]
    folder = {"type": "dir", "id": 1, "title": title(6), **own}
    assert titles(main_list(data([*files, folder]))) == first(7)


def test_the_count_of_one_group_is_no_total():
    shelves = [{"name": f"Shelf {n}", "total": 70, "books": books(4, 4 * n)} for n in range(3)]
    listed = main_list(data(shelves))
    assert (len(listed.records), total_of(listed)) == (12, None)


def test_groups_that_say_much_of_themselves():
    channels = [
        {**user(n), "name": f"Channel {n}", "programmes": books(20, 20 * n)} for n in range(4)
    ]
    assert titles(main_list(data({"channels": channels}))) == first(80)


def test_other_kinds_are_left_out_and_sparse_records_kept():
    entries = [{"type": "book", **one} for one in books(8)]
    entries[2:2] = [
        {"type": "ad", "id": 1, "title": "Buy socks", "url": "/socks"},
        {"type": "newsletter", "id": 2, "slot": "middle"},
        {"slot": "top", "size": "wide"},
        None,
    ]
    listed = main_list(
        data([*entries, {"title": title(8)}, {"id": 9, "title": title(9), "isbn": 1}])
    )
    assert (titles(listed), listed.length) == (first(10), 14)


def test_records_that_have_little_in_common():
    records = [{"title": title(n), f"a{n}": 1, f"b{n}": 2, f"c{n}": 3} for n in range(30)]
    assert main_list(data(records)).records == records


def test_a_site_of_advertisements_keeps_them():
    assert titles(main_list(data([{"type": "ad", **one} for one in books(5)]))) == first(5)


def test_what_a_wrapper_says_is_kept():
    entries = [{"id": f"w{n}", "cursor": n, "attributes": b} for n, b in enumerate(books(3))]
    assert main_list(data(entries)).records[0] == {**books(1)[0], "entry_id": "w0"}


def test_a_record_is_not_taken_for_the_wrapper_of_a_larger_part():
    posts = [{"id": n, "title": title(n), "user": user(n)} for n in range(5)]
    assert main_list(data(posts)).records == posts


def test_a_key_that_the_record_lacks_becomes_a_field():
    rates = {code: {"buy": n + 1, "sell": n + 2} for n, code in enumerate(["EUR", "USD", "JPY"])}
    assert main_list(data(rates)).records[0] == {"key": "EUR", "buy": 1, "sell": 2}


def test_rows_with_no_header():
    listed = main_list(data({"data": [[title(n), n] for n in range(4)]}))
    assert listed.records[1] == {"column_1": title(1), "column_2": 1}


def test_a_cache_is_read_whatever_the_arguments_in_its_keys():
    def cache(n):
        return {"ROOT_QUERY": {f'search({{"page":{n}}})': {"items": books(6, 6 * n)}}}

    assert titles(list_at(data(cache(1)), main_list(data(cache(0))).place)) == first(6, 6)


@pytest.mark.parametrize(
    ("beside", "total"),
    [
        ({"total": "1,240"}, StatedTotal(1240)),
        ({"page": 1, "total": 24, "records": 240}, StatedTotal(240)),
        ({"page": 20, "total": 20, "records": 240}, None),
        ({"pages": 24, "ms": 237}, None),
        ({"pages": 3, "per_page": 24}, None),
        ({"total": 10}, StatedTotal(10)),
        ({"total": "1,000+"}, StatedTotal(1000, at_least=True)),
        ({"total": {"value": 10000, "relation": "gte"}}, StatedTotal(10000, at_least=True)),
        ({"total_count": 90, "incomplete_results": True}, StatedTotal(90, at_least=True)),
        ({"estimatedTotalHits": 90}, StatedTotal(90, approximate=True)),
        ({"nbHits": 90, "exhaustiveNbHits": False}, StatedTotal(90, approximate=True)),
        ({"nbHits": 90, "exhaustive": {"nbHits": False}}, StatedTotal(90, approximate=True)),
        ({"count": 10, "next": None, "previous": None}, StatedTotal(10)),
        ({"count": 10, "next": None, "previous": "/?page=1"}, None),
        ({"count": 10}, None),
        ({"count": 25, "start": 50}, None),
        ({"total": 10, "has_more": True}, None),
        ({"total": 10, "totalPages": 4}, None),
        ({"total": 0}, None),
        ({"total": -1}, None),
        ({"total": True}, None),
        ({"totalPages": 40, "pageCount": 40, "itemsPerPage": 50}, None),
        ({"pages": {"current": 1, "total": 40}}, None),
        ({"page": {"current": 1, "total": 40}}, None),
        ({"total": 40, "currency": "EUR"}, None),
        ({"totalViews": 900, "commentCount": 40}, None),
        ({"total": 900, "totalResults": 40}, None),
        ({"facets": {"genre": {"total": 40}}, "cart": {"total": 40}}, None),
    ],
)
def test_what_is_a_total(beside, total):
    assert stated_total(main_list(data({"items": books(10), **beside}))) == total


def test_a_total_beyond_the_count_of_the_page():
    answer = {"data": {"count": 5, "items": books(5)}, "meta": {"total": 80}}
    assert total_of(main_list(data(answer))) == 80


def test_rows_of_another_form_are_not_an_empty_table():
    place = main_list(data(SHAPES["datasette"][0](books(5)))).place
    assert list_at(data({"rows": books(5)}), place) is None


@pytest.mark.parametrize(
    "around", ["<div class=filter-results>{}</div>", "<main><div class=facets-left>{}</div></main>"]
)
def test_a_list_whose_class_names_its_filters(around):
    assert list_showing(data(books(12)), page(around.format(cards(books(12))))).shown == 1


def test_the_page_decides_between_lists():
    state = data({"cached": {"results": books(40, 50), "total": 99}, "shelf": books(12)})
    listed = main_list(state, page(cards(books(12))))
    assert (titles(listed), listed.shown) == (first(12), 1)


def test_a_page_that_shows_only_the_first_records():
    listed = main_list(data({"products": books(60)}), page(cards(books(6))))
    assert titles(listed) == first(60)
    assert 0 < listed.shown < 0.2


def test_a_page_that_scripts_will_draw():
    state = {"menu": books(40, 50), "countries": options(200), "products": books(12)}
    assert titles(main_list(data(state), page("<div id=app></div>"))) == first(12)


@pytest.mark.parametrize(
    ("state", "body", "heading"),
    [
        ({"items": books(12)}, f"<nav>{cards(books(12))}</nav>", "Books"),
        ({"posts": books(6)}, PROSE + cards(books(6)), "On printing"),
        ({"book": BOOK, "products": books(12, 5)}, "", BOOK["title"]),
        ({"search": {"results": books(30), "total": 99}}, "Sorry", "Page not found"),
        ({"top": {"items": [{"items": LINKS[n::4]} for n in range(4)]}}, "", "Books"),
        ({"countries": options(200), "footer": books(30)}, "", "Books"),
    ],
)
def test_pages_whose_data_has_no_main_list(state, body, heading):
    assert main_list(data(state), page(body, heading)) is None


def test_the_list_of_what_the_page_is_named_after():
    shelf = {"name": "Sea stories", "id": 1, "slug": "sea", "text": "x", "image": "/i", "rank": 2}
    state = data({"shelf": {**shelf, "books": books(12)}})
    assert titles(main_list(state, page("", "Sea stories | Shop"))) == first(12)


def test_the_response_that_carries_what_is_shown():
    answers = data({"results": books(40, 50), "total": 99}) + data(options(9)) + data(books(12))
    marked = cards(books(12)).replace("Harbour", "<mark>Harbour</mark>")
    filters = "".join(f"<label>{one['label']}</label>" for one in options(9))
    listed = list_showing(answers, page(filters + marked))
    assert (listed.data, listed.shown) == (answers[2], 1)
    assert list_showing(answers[:1], page(filters + marked)) is None


def test_a_list_that_is_shown_as_pictures_is_known_by_its_links():
    links = "".join(f"<a href='{one['url']}'><img src=x></a>" for one in books(12))
    assert titles(list_showing(data(books(12)), page(links))) == first(12)


def test_all_lists_are_offered():
    value = {"menu": options(3), "items": [{**b, "variants": variants(b)} for b in books(4)]}
    assert [len(one.records) for one in lists_in(Data("json", value))] == [3, 4, 24]


def test_parts_shared_many_times_over():
    value = books(3)
    for n in range(30):
        value = [{"name": f"Part {n} {m}", "parts": value} for m in range(4)]
    assert all(len(one.records) <= 4 for one in lists_in(Data("json", value)))


KEYS = ["total", "items", "name", "id", "1", "*", "node", "type", "value", "columns", "next", ""]


def anything(chance, depth):
    kind = chance.randrange(4) if depth else 0
    if kind == 0:
        return chance.choice([None, True, 0, 3, 1e400, "", "ad", "12", "The long title", "/a", "²"])
    if kind == 1:
        return [anything(chance, depth - 1) for _ in range(chance.randrange(5))]
    return {chance.choice(KEYS): anything(chance, depth - 1) for _ in range(chance.randrange(5))}


def test_any_data_is_read_again_at_its_place():
    chance, shown, read = random.Random(1), page("<p>The long title</p>"), 0
    for _ in range(400):
        found, other = data(anything(chance, 5)), data(anything(chance, 5))
        for listed in filter(
            None, [*lists_in(found[0]), main_list(found, shown), main_list(found)]
        ):
            assert list_at(found, listed.place).records == listed.records
            assert (total_of(listed) or listed.length) >= len(listed.records)
            list_at(other, listed.place)
            read += 1
    assert read > 100
