"""The next request of a list in data: guessed from one answer, or learnt from two requests."""

import json
from itertools import islice

import pytest
from scrapy import Request
from scrapy.http import HtmlResponse, TextResponse

from harvest_core.pager.data.paging import first_page, paging_from
from harvest_core.pager.onward import learn_paging, next_submission
from harvest_core.pager.submission import Submission
from listings.apis import APIS, answer, lamps
from listings.pages import page
from listings.series import cards, onward, ten
from scrapy_depta import extract, next_page, next_request

URL = "https://shop.test/api"
#: Only the crawl of `scrapy records` probes a list that shows no sign of going on.
WITH_NO_SIGN = {"unasked_pages_from_zero", "address_under_any_name"}
#: These refuse a wrong guess, which ends a spider that has no errback for it.
STRICT = {"unasked_skip"}


def reply_to(request, name, count=27):
    reply = answer(APIS[name][0], lamps(count), request.url, request.body)
    headers = {key: str(value) for key, value in reply.headers.items()}
    return TextResponse(
        request.url, reply.status, headers, reply.body, encoding="utf-8", request=request
    )


def responses(name):
    _, query, body = APIS[name]
    request = Request(URL + query, method="POST" if body else "GET", body=body)
    while request and (response := reply_to(request, name)).status == 200:
        yield response
        request = next_request(response)


@pytest.mark.parametrize("name", sorted(set(APIS) - WITH_NO_SIGN - STRICT))
def test_next_request_reaches_every_record_and_ends(name):
    read = list(islice(responses(name), 12))
    rows = [row for response in read if (table := extract(response)) for row in table.rows]
    assert {row["title"] for row in rows} == {one["title"] for one in lamps(27)}
    assert len(read) < 12


@pytest.mark.parametrize(
    ("query", "around", "expected"),
    [
        ("", {}, None),
        ("?page=2", {}, "?page=3"),
        ("?page=2&per_page=20", {}, None),
        ("?page=2", {"total": 20}, None),
        ("?page=2", {"totalPages": 2}, None),
        ("?page=0", {"totalPages": 2}, "?page=1"),
        ("?page=1", {"hasMore": False, "total": 50}, None),
        ("?offset=10", {"total": 20}, None),
        ("?offset=10", {"total": 21}, "?offset=20"),
        ("?from=2020&to=2024", {}, None),
        ("?max=1000&updated_after=Zzzzzz", {}, None),
        ("?after=1", {}, "?after=1009"),
        ("?cursor=abc", {"total": 50}, None),
        ("?cursor=abc", {"cursor": "abc", "next_cursor": None}, None),
        ("?cursor=abc", {"prev_cursor": "a", "next_cursor": "/x+="}, "?cursor=%2Fx%2B%3D"),
        ("?max_id=9", {"next_max_id": 5}, "?max_id=5"),
        ("", {"total": 50, "offset": 0, "next": 10}, "?offset=10"),
        ("", {"meta": {"current_page": 1, "next_page": 2}}, "?page=2"),
        ("", {"paging": {"next": {"after": "x1"}}}, "?after=x1"),
        ("", {"next": "http://shop.test/api?page=2"}, "?page=2"),
        ("", {"link": [{"relation": "next", "url": "?at=2"}]}, "?at=2"),
        ("", {"links": [{"rel": "self", "href": "?at=1"}, {"rel": "next", "href": "?a"}]}, "?a"),
        ("", {"next_update": "/soon"}, None),
    ],
)
def test_the_next_page_of_ten_records(query, around, expected):
    text = json.dumps({"items": lamps(10), **around})
    assert next_page(text, url=URL + query) == (expected and URL + expected)


def test_a_post_has_no_next_url_and_a_mutation_no_next_request():
    response = next(responses("relay"))
    assert (next_page(response), next_request(response).method) == (None, "POST")
    body = response.request.body.replace(b"query L", b"mutation L")
    assert next_request(response.replace(request=response.request.replace(body=body))) is None


def test_a_relay_list_is_read_backwards_if_it_was_asked_for_so():
    query = "query L($b: String) { lamps(last: $n, before: $b) { nodes { id } } }"
    sent = Submission("POST", URL, json.dumps({"query": query, "variables": {"n": 10}}).encode())
    info = {"hasNextPage": False, "endCursor": "z", "hasPreviousPage": True, "startCursor": "a"}
    text = json.dumps({"data": {"lamps": {"nodes": lamps(10), "pageInfo": info}}})
    assert json.loads(next_submission(text, sent).body)["variables"] == {"n": 10, "b": "a"}


@pytest.mark.parametrize(
    ("first", "second", "third", "start"),
    [
        ("?s=1&t=1700000000", "?s=2&t=1700000009", "?s=3&t=1700000009", "?s=1&t=1700000009"),
        ("?q=a", "?q=a&ab=10", "?q=a&ab=20", "?q=a&ab=0"),
        ("?show=10", "?show=30", "?show=50", "?show=10"),
        ("", "?weiter=tok0", "?weiter=tok1", ""),
        ("", "?nach=1009", "?nach=1019", ""),
        ("/p/1", "/p/2", "/p/3", "/p/1"),
    ],
)
def test_paging_is_learnt_under_any_name(first, second, third, start):
    one, two = (json.dumps({"items": lamps(10, 1000 + 10 * n), "x": f"tok{n}"}) for n in (0, 1))
    first, second = Submission("GET", URL + first), Submission("GET", URL + second)
    paging = paging_from(json.loads(json.dumps(learn_paging(first, second, one))))
    assert next_submission(two, second, paging).url == URL + third
    assert first_page(second, paging).url == URL + start


def test_a_clock_is_no_paging():
    first, second = (
        Submission("GET", f"{URL}?t={time}") for time in (1700000000001, 1700000000002)
    )
    assert learn_paging(first, second, json.dumps(lamps(10))) == ()


def test_next_request_keeps_what_is_the_users():
    own = {"cookiejar": 2, "proxy": "http://proxy.test", "kind": "lamps"}
    request = Request(
        URL,
        print,
        errback=repr,
        cb_kwargs={"kind": 1},
        headers={"X-Key": "k", "If-None-Match": "v1"},
        meta={**own, "retry_times": 2, "download_latency": 1, "depth": 4},
    )
    following = next_request(reply_to(request, "django"), meta={"new": 1}, priority=5)
    assert (following.callback, following.errback, following.priority) == (print, repr, 5)
    assert (following.cb_kwargs, list(following.headers)) == ({"kind": 1}, [b"X-Key"])
    assert {k: v for k, v in following.meta.items() if "depta" not in k} == {**own, "new": 1}


def test_no_credential_goes_to_another_site():
    headers = {"Authorization": "Bearer k", "Cookie": "a=b", "X-Key": "k"}
    request = Request(URL + "?api_key=k", headers=headers, meta={"http_pass": "k"})
    text = json.dumps({"items": lamps(10), "next": "https://other.test/api?page=2"})
    following = next_request(
        TextResponse(request.url, body=text, encoding="utf-8", request=request)
    )
    assert (following.url, following.headers) == ("https://other.test/api?page=2", {})
    assert "http_pass" not in following.meta


def test_a_response_needs_no_request():
    response = HtmlResponse(
        "https://shop.test/", body=page(cards(ten(1)) + onward(1)), encoding="utf-8"
    )
    assert next_request(response).url == "https://shop.test/?page=2"
