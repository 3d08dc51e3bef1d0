"""Reading and changing the values that a request carries."""

import json
from urllib.parse import quote

import pytest

from harvest_core.pager.parameters import REMOVED, is_a_write, parameters_of, with_parameters
from harvest_core.pager.submission import Submission

URL = "https://shop.test/api"


def get(rest):
    return Submission("GET", URL + rest)


def post(body, content_type=None):
    text = body if isinstance(body, str) else json.dumps(body)
    return Submission("POST", URL, text.encode(), content_type)


def multipart(**fields):
    head = '--b\r\nContent-Disposition: form-data; name="{}"\r\n\r\n{}\r\n'
    body = "".join(head.format(*pair) for pair in fields.items())
    return post(body + "--b--\r\n", "multipart/form-data; boundary=b")


def variables(value):
    return get("?op=List&variables=" + quote(json.dumps(value, separators=(",", ":")), safe=""))


@pytest.mark.parametrize(
    ("before", "place", "new", "after"),
    [
        (get("?t=K%F6ln+x&page=1&z"), ("query", "page"), "2", get("?t=K%F6ln+x&page=2&z")),
        (get("?page[number]=1"), ("query", "page[number]"), "2", get("?page[number]=2")),
        (get(""), ("query", "after"), "a+b=", get("?after=a%2Bb%3D")),
        (get("?tag=a&x=1&tag=b"), ("query", "tag", 1), "c", get("?tag=a&tag=c&x=1")),
        (get("/page/1/"), ("path", 2), "2", get("/page/2/")),
        (post("a=1&page=1"), ("form", "page"), "2", post("a=1&page=2")),
        (multipart(a=1, page=1), ("form", "page"), "2", multipart(a=1, page=2)),
        (multipart(a=1), ("form", "page"), "2", multipart(a=1, page=2)),
        (post('{"q":"é","from":0}'), ("json", "from"), 10, post('{"q":"é","from":10}')),
        (post({"q": 1}), ("json", "vars", "at"), "x", post({"q": 1, "vars": {"at": "x"}})),
        (variables({"n": 5}), ("query", "variables", "at"), "x", variables({"n": 5, "at": "x"})),
        (
            post({"requests": [{"params": "query=&page=0"}]}),
            ("json", "requests", 0, "params", "page"),
            "1",
            post({"requests": [{"params": "query=&page=1"}]}),
        ),
    ],
)
def test_one_value_changes_and_all_else_stays(before, place, new, after):
    assert with_parameters(before, {place: new}) == after
    assert parameters_of(after) == parameters_of(before) | {place: new}
    assert place not in parameters_of(with_parameters(after, {place: REMOVED}))


def test_base64_and_a_filter_are_single_values():
    found = parameters_of(post({"cursor": "YWJj==", "filter": "kind=oak"}))
    assert (found["json", "cursor"], found["json", "filter"]) == ("YWJj==", "kind=oak")


@pytest.mark.parametrize(
    ("sent", "expected"),
    [
        (post({"query": "mutation Add($id: ID) { add(id: $id) { id } }"}), True),
        (post([{"query": "{ a }"}, {"query": "# x\nfragment F on A { a }\nmutation { b }"}]), True),
        (post({"operationName": "AddToCartMutation", "variables": {}}), True),
        (post("mutation { b }", "application/graphql"), True),
        (get("?query=mutation%7Bb%7D"), True),
        (post({"query": "query { genes { mutation { name } } }"}), False),
        (post({"query": "mutation rates"}), False),
    ],
)
def test_a_mutation_is_known(sent, expected):
    assert is_a_write(sent) is expected
