"""Odd answers to odd requests give a next request or none, and never an exception."""

import json

from fuzz.generators import fuzz
from harvest_core.pager.data.paging import first_page
from harvest_core.pager.onward import learn_paging, ways_on
from harvest_core.pager.parameters import parameters_of
from harvest_core.pager.submission import Submission
from listings.apis import lamps

NAMES = (
    "next nextPage cursor next_cursor after offset page size limit total totalPages has_more "
    "continue links href rel meta variables query params search_after since_id from to last body"
)
VALUES = [
    *(None, True, False, 0, 1, 2, 10, -1, 1.5, 10**30, "", "0", "1", "²", "tok12==", "\ud800"),
    *("?page=2", "http://[", "//other.test/", "a=1&b=2", '{"page":1}', "{", "next", [], [1], {}),
    *("{ a(first: 10) { b } }", "query($c: ID) { a(after: $c) { b } }"),
]


def odd_object(rng, depth=2):
    return {
        name: odd_object(rng, depth - 1) if depth and rng.random() < 0.25 else rng.choice(VALUES)
        for name in rng.sample(NAMES.split(), rng.randrange(6))
    }


def odd_request(rng):
    pairs = "&".join(f"{k}={v!a}".replace("'", "") for k, v in odd_object(rng, 0).items())
    url = "https://shop.test" + rng.choice(["", "/api", "/page/2/"])
    body = rng.choice([pairs, json.dumps(odd_object(rng)), json.dumps([odd_object(rng)]), "{x"])
    if rng.random() < 0.5:
        return Submission("GET", f"{url}?{pairs}")
    return Submission("POST", url, body.encode(), rng.choice([None, "multipart/form-data"]))


def test_any_way_on_is_a_request_that_can_be_read_and_learnt_from():
    def check(rng):
        text = json.dumps(odd_object(rng) | {"items": lamps(rng.choice([0, 3, 10]))})
        sent = odd_request(rng)
        onward = ways_on(text, sent)
        assert onward.likeliest in (None, *onward.ways)
        for other in [*(way.sent for way in onward.ways[:3]), odd_request(rng)]:
            assert other.url.startswith(("http://", "https://"))
            if paging := learn_paging(sent, other, text):
                ways_on(text, other, paging)
                assert isinstance(parameters_of(first_page(other, paging)), dict)

    fuzz(check, 150)
