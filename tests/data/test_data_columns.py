"""From records in JSON to columns."""

import hashlib
import json
from random import Random

import pytest

from data.goods import answer, good, goods, name
from harvest_core.rows.identity import Identity
from scrapy_depta import HarvestError, Template, extract, typed_rows

OWN = ["id", "title", "price", "url"]


def table(more, numbers=range(6)):
    return extract(answer({"products": goods(numbers, more)}))


def extra(more):
    """What the second row has beyond the usual fields."""
    return {key: value for key, value in table(more).rows[1].items() if key not in OWN}


def token(n):
    return hashlib.sha1(str(n).encode()).hexdigest()


def test_values_keep_their_types_and_links_become_absolute():
    found = table(lambda n: {"inStock": n % 2 == 1, "sold": n - 1, "photo": f"/i/{n}.jpg"})
    assert found.rows[1] == {
        "id": 701,
        "title": name(1),
        "price": 11.5,
        "url": "https://shop.example/p/701",
        "in_stock": True,
        "sold": 0,
        "photo": "https://shop.example/i/1.jpg",
    }
    assert (found.kinds["url"], found.kinds["photo"], found.elements) == ("link", "image", [])


@pytest.mark.parametrize(
    ("more", "wanted"),
    [
        (lambda n: {"address": {"city": f"Town {n}"}}, {"city": "Town 1"}),
        (lambda n: {"brand": {"name": f"Maker {n}"}}, {"brand": "Maker 1"}),
        (
            lambda n: {"seller": {"name": f"Shop {n}", "rating": n + 2}},
            {"seller_name": "Shop 1", "seller_rating": 3},
        ),
        (
            lambda n: {"from": {"city": f"A{n}"}, "to": {"city": f"B{n}"}},
            {"from_city": "A1", "to_city": "B1"},
        ),
        (lambda n: {"weight": {"min": n, "max": n + 9}}, {"weight_min": 1, "weight_max": 10}),
        (lambda n: {"tags": ["new", f"t{n}"]}, {"tags": ["new", "t1"]}),
        (
            lambda n: {"tags": [{"id": n + k, "name": f"t{n + k}"} for k in (0, 1)]},
            {"tags": ["t1", "t2"]},
        ),
        (
            lambda n: {"offers": [{"price": n + 2}, {"price": 99}]},
            {"offers_price": 3},
        ),
        (
            lambda n: {"lines": [{"qty": 7, "price": n + 2}, {"qty": 8, "price": 99}]},
            {"lines_qty": [7, 8], "lines_price": [3, 99]},
        ),
        (
            lambda n: {"specs": [{"name": k, "value": f"{k}{n}"} for k in ("Colour", "Fit")]},
            {"colour": "Colour1", "fit": "Fit1"},
        ),
        (
            lambda n: {"votes": [{"name": f"Jo {n}{k}", "value": n + k} for k in (0, 1)]},
            {"votes_name": ["Jo 10", "Jo 11"], "votes_value": [1, 2]},
        ),
        (lambda n: {"text": f"<p>Tea &amp; <b>cake</b></p><p>{n}</p>"}, {"text": "Tea & cake\n1"}),
        (lambda n: {"text": f"List<Cup> & x<{n}"}, {"text": "List<Cup> & x<1"}),
        (lambda n: {"text": f"Use `<b>{n}</b>`\n\n- so"}, {"text": "Use `<b>1</b>`\n\n- so"}),
        (lambda n: {"content": {"rendered": f"<p>Part {n}</p>"}}, {"content": "Part 1"}),
        (lambda n: {"likes": {"+1": n, "-1": n + 3}}, {"likes_plus_1": 1, "likes_minus_1": 4}),
        (lambda n: {"größe": n + 1, "价格": n + 5}, {"grösse": 2, "价格": 6}),
        (lambda n: {"ratio": float("nan") if n == 1 else n}, {"ratio": None}),
    ],
)
def test_nested_values_become_named_columns(more, wanted):
    assert extra(more) == wanted


@pytest.mark.parametrize(
    "more",
    [
        lambda n: {"__typename": "Product", "@type": "Product", "note": None, "tags": []},
        lambda n: {"etag": token(n), "cursor": f"c{n}", "trackingToken": token(-n)},
        lambda n: {"_score": 9.5 - n, "score": 7.123456 - n},
        lambda n: {"_highlightResult": {"title": {"value": f"<em>x</em>{n}", "level": "full"}}},
        lambda n: {"links": {"self": f"https://shop.example/v2/{n}"}},
        lambda n: {"reviews_url": f"https://api.shop.example/products/{n}/reviews"},
        lambda n: {"objectID": str(700 + n), "seo": {"heading": name(n)}},
        lambda n: {"index": {f"word{n}{k}" * (k > 0) or "the": [k] for k in range(30)}},
        lambda n: {"preview": "data:image/png;base64," + token(n)},
    ],
)
def test_plumbing_is_left_out(more):
    assert table(more).columns == OWN


@pytest.mark.parametrize(
    "more",
    [
        lambda n: {"score": 9.5 - n, "token": f"ETH{n}", "highlights": [f"Quiet {n}"]},
        lambda n: {"tracking_number": f"1Z999AA1012345678{n}", "vin": f"1HGCM82633A00435{n}"},
        lambda n: {"currency": "EUR", "used": False, "boxed": False},
        lambda n: {"manual": f"https://shop.example/api/files/{n}/download"},
        lambda n: {"width": n + 1, "poster": f"https://i.example/{n}.jpg"},
        lambda n: {f"measure_{k}": n * k + k for k in range(1, 30)},
    ],
)
def test_real_fields_stay(more):
    assert extra(more) == more(1)


def test_a_picture_is_given_once_in_its_best_size():
    sizes = ("small", "large", "medium")
    found = extra(
        lambda n: {
            "image": {s: {"url": f"https://i.example/{s}/{n}.jpg", "width": len(s)} for s in sizes},
            "logo": f"https://i.example/logo/{n}.png",
        }
    )
    assert found == {
        "image": "https://i.example/large/1.jpg",
        "logo": "https://i.example/logo/1.png",
    }


def test_what_was_empty_constant_or_a_copy_gets_a_column_once_it_differs():
    def fields(n):
        wide = {f"measure_{k}": n * k + k for k in range(1, 15)}
        late = n > 5
        stock = {"open": late and n % 2 == 0}
        return {**wide, "note": "dented" if late else None, "was": 10.5 + n + late, "stock": stock}

    first = table(fields)
    assert not {"note", "was", "open"} & set(first.columns)
    later = first.template.apply(answer({"products": goods(range(6, 12), fields)}))
    assert later.columns == [*first.columns, "note", "was", "open"]
    assert [later.rows[0][key] for key in ("note", "was", "open")] == ["dented", 17.5, True]


def ids(records):
    found = extract(answer({"jobs": records}))
    identity = Identity.learn(found.rows, found.identifying_kinds, ())
    return [identity.key(row) for row in found.rows]


def test_the_records_own_id_names_it():
    assert ids(goods(range(4))) == ["700", "701", "702", "703"]
    jobs = [{"title": name(n), "ownerId": n + 50, "jobId": f"j{n}"} for n in range(4)]
    assert ids(jobs) == ["j0", "j1", "j2", "j3"]
    commits = [{"_id": {"$oid": token(n)}, "title": name(n), "size": n} for n in range(4)]
    assert ids(commits) == [token(n) for n in range(4)]


def test_an_id_that_records_share_or_that_is_anothers_does_not():
    links = [f"https://shop.example/p/{700 + n}" for n in range(4)]
    assert ids([good(n, id=n // 2) for n in range(4)]) == links
    posts = [{"title": name(n), "author": {"id": n + 7}, "url": links[n]} for n in range(4)]
    assert ids(posts) == links


def test_typing_leaves_numbers_and_reads_texts():
    row = typed_rows(table(lambda n: {"fee": f"€{n + 1}.50", "new": n == 1}))[1]
    assert (row["price"], row["new"], row["fee"], row["fee_currency"]) == (11.5, True, 2.5, "€")


def test_data_has_no_xpaths_and_no_dtd():
    found = table(lambda n: {})
    for asking in (found.xpaths, found.template.dtd):
        with pytest.raises(HarvestError, match=r"stand in data \(json/products"):
            asking()


@pytest.mark.parametrize(
    ("headers", "total"),
    [
        ({"X-Total-Count": "240"}, 240),
        ({"x-wp-total": "31"}, 31),
        ({"Content-Range": "items 0-5/66"}, 66),
        ({"Content-Range": "bytes 0-500/9000"}, None),
        ({"Content-Range": "0-5/*"}, None),
    ],
)
def test_a_header_may_state_the_total(headers, total):
    assert extract(answer(goods(), **headers)).total == total


_KEYS = ["id", "name", "value", "url", "image", "price", "*", "", "_", "a/b", "\ud800", "data", "7"]
_PLAIN = [
    None,
    True,
    0,
    1.5,
    1e400,
    "",
    " ",
    "/p",
    "//[",
    "http://[x",
    "<b>\x00</b>",
    "\udc00",
    "a b",
]


def anything(random, depth):
    kind = random.randrange(4) if depth else 0
    if kind == 2:
        return [anything(random, depth - 1) for _ in range(random.randrange(4))]
    if kind == 3:
        return {key: anything(random, depth - 1) for key in random.sample(_KEYS, 4)}
    return random.choice(_PLAIN)


@pytest.mark.parametrize("seed", range(40))
def test_any_records_give_rows_that_a_stored_template_gives_again(seed):
    random = Random(seed)

    def page():
        fields = lambda n: {k: anything(random, 4) for k in ("x", "data", "image", "", "*")}  # noqa: E731
        return answer({"products": goods(more=fields), "total": 60, "page": 1})

    first, second = page(), page()
    found = extract(first, containing=name(1))
    template = Template.from_dict(json.loads(json.dumps(found.template.to_dict())))
    assert template.apply(first).rows == found.rows
    later = template.apply(second)
    assert later.columns[: len(found.columns)] == found.columns
    json.dumps(later.rows, allow_nan=False, ensure_ascii=False).encode()
