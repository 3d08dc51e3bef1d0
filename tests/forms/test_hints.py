import json
from decimal import Decimal
from urllib.parse import parse_qsl, urlsplit

import pytest
from scrapy.http import HtmlResponse

from scrapy_deepweb.planning import Choice, Option, Order, Query, Range, Span, Text
from scrapy_deepweb.sources import (
    FormError,
    HintError,
    Hints,
    build_fields,
    choose_search_form,
    query_values,
)

PAGE = """
<form id="in" method="post"><input name="u"><input type="password" name="p">
<button>Go</button></form>
<form id="cars" method="post" action="/cars"><input type="hidden" name="view" value="short">
<select name="make"><option value="9">Whatever<option value="1">Audi<option value="2">Fiat</select>
<input name="a"> price <input name="b"> town <input name="town">
<button name="do" value="1">One</button><button name="do" value="2">Two</button>
<button name="drop">Delete</button></form>"""


def choose(html=PAGE, **hints):
    page = HtmlResponse("http://shop.test/", body=html, encoding="utf-8")
    return choose_search_form(page, Hints.read(**hints))


def sent(form, query=None):
    request = form.fill(query or Query())
    return dict(parse_qsl(request.body.decode() or urlsplit(request.url).query))


@pytest.mark.parametrize(
    "fixed",
    [
        {"make": ["R&D", 2], "n": "a=b"},
        '{"make": ["R&D", 2], "n": "a=b"}',
        "make=R&D&make=2&n=a=b",
        ["make=R&D", "make = 2", "n=a=b"],
        "make=R&D\r\nmake=2\r\nn=a=b\r\n",
    ],
)
def test_every_spelling_gives_the_same_hints(fixed):
    hints = Hints.read(fixed=fixed, cap="50", key=None)
    assert hints == Hints(fixed={"make": ("R&D", "2"), "n": ("a=b",)}, cap=50)
    assert Hints.read(**json.loads(json.dumps(hints.to_dict()))) == hints


@pytest.mark.parametrize(
    ("hints", "message"),
    [
        ({"cap": "0"}, "whole number"),
        ({"colour": "x"}, "The hints are: form, button"),
        ({"fixed": "make"}, "NAME=VALUE"),
        ({"fixed": "{make: 1}"}, "not valid JSON"),
        ({"fixed": "mark=1"}, "no field 'mark'. The fields are: make, a, b, town, view"),
        ({"fixed": "make=Ford"}, "The options are: 9, 1, 2"),
        ({"fixed": "a=cheap", "kinds": "a..b=range"}, "takes a number"),
        ({"kinds": "make=list"}, "The kinds are: choice"),
        ({"kinds": "a=range"}, "both inputs"),
        ({"kinds": "a..c=range"}, "no field 'c'"),
        ({"kinds": "town=choice"}, "has no options"),
        ({"form": "3"}, "2. POST /cars with make, a, b, town"),
        ({"form": "in"}, "password"),
        ({"button": "Delete"}, "may change something"),
        ({"button": "Three"}, "The buttons are: 'One' do"),
    ],
)
def test_bad_hints_name_their_cause(hints, message):
    with pytest.raises(HintError, match=message):
        choose(**{"form": "cars", **hints})


def test_in_doubt_the_forms_are_listed():
    with pytest.raises(FormError, match=r"(?s)form hint.*1\. POST.*password.*2\. POST /cars"):
        choose()


@pytest.mark.parametrize("name", [2, "cars", "#cars", "/cars"])
def test_a_form_and_its_button_are_picked(name):
    assert sent(choose(form=name, button="two"))["do"] == "2"


def test_controls_are_overruled():
    form = choose(
        form=2,
        kinds={"a..b": "dates %d/%m/%Y"},
        any_values="make=Whatever",
        options="town=Rome,Oslo",
    )
    assert form.fields == [
        Choice("make", (Option("1", "Audi"), Option("2", "Fiat"))),
        Choice("town", (Option("Rome", "Rome"), Option("Oslo", "Oslo"))),
        Range("a..b", dates=True),
    ]
    assert sent(form, Query().where("a..b", Span(Decimal(738000)))) == {
        "view": "short",
        "make": "9",
        "a": "29/07/2021",
        "do": "1",
    }
    assert choose(form=2, kinds="make=sort&a..b=ignore").fields == [
        Order("make", ("1", "2")),
        Text("town"),
    ]


def test_a_slice_holds_in_every_query():
    form = choose(form=2, kinds="a..b=range", fixed="make=fiat&a=10&view=full&+api=1")
    assert form.fields == [Range("a..b"), Text("town")]
    wider = Query().where("a..b", Span(Decimal(5), Decimal(20)))
    assert sent(form, wider) == {
        "view": "full",
        "make": "2",
        "a": "10",
        "b": "20",
        "do": "1",
        "api": "1",
    }
    assert sent(form, Query().where("a..b", Span(Decimal(15))))["a"] == "15"


def test_a_slice_of_several_options_is_asked_with_each():
    make = choose(form=2, fixed={"make": ["Audi", "Fiat"]}).fields[0]
    assert (make.required, [option.value for option in make.options]) == (True, ["1", "2"])


def test_fields_without_a_form():
    hints = Hints.read(fixed="town=Rome")
    fields = build_fields({"make": ["a", "b"], "price": "range", "town": "text"}, hints)
    query = Query().where("make", ("b",)).where("price", Span(Decimal("1.50")))
    assert query_values(fields, query, hints) == {
        "town": "Rome",
        "make": "b",
        "price": ("1.5", None),
    }
    with pytest.raises(HintError, match="list of options"):
        build_fields({"make": "select"})
