"""The data that pages embed, in each way that frameworks and hand-written scripts have."""

import json
from base64 import b64encode
from html import escape
from urllib.parse import quote

import pytest

from harvest_core.data.embedded import embedded_data
from harvest_core.data.values import containers
from harvest_core.page import read_document

BOOKS = [{"title": "Emma & Co", "year": 1815}, {"title": 'Bodø\'s "Saga"', "year": 1922}]
TEXT = json.dumps(BOOKS)
QUOTED = json.dumps(TEXT)
LITERAL = r"""[{title: 'Emma \x26 Co', year: 1815, /* } */}, // it's
    {"title": `Bod\u{f8}'s "Saga"`, 'year': 0x782},]"""


def carried(html, *mentioning):
    return {one.carrier: one.value for one in embedded_data(read_document(html), mentioning)}


def script(text, attributes=""):
    return f"<script {attributes}>{text}</script>"


def attribute(name, value, tag="div"):
    return f'<{tag} {name}="{escape(value)}"></{tag}>'


def flight(stream, size=25):
    pieces = (json.dumps([1, stream[n : n + size]]) for n in range(0, len(stream), size))
    return "".join(script(f"self.__next_f.push({piece})") for piece in pieces)


def size_of(value):
    parts = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return 1 + sum(map(size_of, parts))


PAIRS = [[0, {key: [0, part] for key, part in book.items()}] for book in BOOKS]
TABLE = [{"title": 3, "year": 4}, BOOKS[0]["title"], 1815, {"title": 6, "year": 7}]
TABLE += BOOKS[1].values()
TURBO = [{"_1": 2}, "books", ["P", 2]], [[4, 9], {"_5": 6, "_7": 8}]
TURBO[1].extend(
    ["title", BOOKS[0]["title"], "year", 1815, {"_5": 10, "_7": 11}, *BOOKS[1].values()]
)
PAGES = [
    script(TEXT, 'type="application/json"'),
    script(f"<!--{TEXT}-->", 'type="application/json"'),
    script(f'{{"props": {{"state": {QUOTED}}}}}', 'type="application/json" id="__NEXT_DATA__"'),
    script(TEXT.replace("&", "&a;").replace('"', "&q;"), 'type="application/json" id="app-state"'),
    script(f"//<![CDATA[\n{TEXT.replace('&', '&amp;')}\n//]]>", 'type="application/ld+json"'),
    script(f'{{"@graph": {TEXT}}}', 'type="application/ld+json"'),
    "".join(script(json.dumps(x), f'type="text/json" id="book-{x["year"]}"') for x in BOOKS),
    script(f"window.__STATE__ = {TEXT}"),
    script(f"window['state']={TEXT};go()"),
    script(f"var state = window.state || {TEXT};"),
    script(f"const books = {LITERAL};"),
    script(f"var s = {{n: 1 + 2, f: a.b(c), on: !0, u: void 0, r: -x, books: {LITERAL}}}"),
    script(f"new Vue({{data() {{ return {{books: {LITERAL}}} }}, go: () => /[}}']/}})"),
    script(f"$('#t').table({{draw: function(x) {{ if (x) {{ y() }} }}, rows: {LITERAL}}})"),
    script(f"start('#list', {{lang: 'en'}}, true, {TEXT})"),
    script(f"window.s = JSON.parse({QUOTED})"),
    script(f"window.s = JSON.parse('{QUOTED[1:-1].replace(chr(39), chr(92) + chr(39))}')"),
    script(f"window.s = JSON.parse(decodeURIComponent('{quote(TEXT)}'))"),
    script(f"window.s = JSON.parse(atob('{b64encode(TEXT.encode()).decode()}'))"),
    script(quote(TEXT), 'type="application/json" id="RENDER_DATA"'),
    script("".join(f"books.push({json.dumps(book)});" for book in BOOKS)),
    "".join(script(f"books[{n}] = {json.dumps(book)};") for n, book in enumerate(BOOKS)),
    script(f"kit.start(app, el, {{data: [null, {{type: 'data', data: {{books: {LITERAL}}}}}]}})"),
    script(json.dumps({"status": 200, "body": TEXT}), 'type="application/json"'),
    script(
        f"window.__NUXT__=(function(a,b,c,d){{c[0]=d;d.title={json.dumps(BOOKS[0]['title'])};"
        f"d['year']=a;c[1]={json.dumps(BOOKS[1])};return {{data:[{{books:c,x:b}}]}}}}"
        "(1815,void 0,Array(2),{}));"
    ),
    script(json.dumps([["ShallowReactive", 1], [2, 5], *TABLE]), 'type="application/json"'),
    "".join(
        script(f"window.__reactRouterContext.streamController.enqueue({json.dumps(line)});")
        for line in (f"{json.dumps(TURBO[0])}\n", f"P2:{json.dumps(TURBO[1])}\n")
    ),
    flight(f'1:I[5,[],""]\n:HL["/a.css"]\n0:["$","$L1",null,{{"books":"$2"}}]\n2:{TEXT}\n'),
    flight(
        f"0:{json.dumps(['$', 'ul', None, {'children': [['$', '$L1', 'k', x] for x in BOOKS]}])}"
    ),
    attribute("data-page", f'{{"component": "Books", "props": {{"books": {TEXT}}}}}'),
    script(f"window.s = Object.assign(window.s || {{}}, {{books: {TEXT}}})"),
    script(f"new Grid(document.getElementById('x'), {LITERAL})"),
    script(f"(self.q = self.q || []).push(['view_list', 1, {{books: {TEXT}}}])"),
    script(f"$_TSR.router=($R=>$R[0]={{l:$R[1]=[$R[2]={TEXT[1:]}}})($R['tsr'])"),
    script(",\n".join(map(json.dumps, BOOKS)), 'type="application/ld+json"'),
    script(
        "x=function(e,t,m){return m.set(1,2).set(3,4),e.year=t,e.title='Emma & Co',"
        f"{{books:[e,{json.dumps(BOOKS[1])}]}}}}({{}},1815,new Map([]))"
    ),
    attribute(":books", TEXT, "book-list"),
    attribute("x-data", f"{{open: false, books: {LITERAL}}}"),
    attribute("x-data", f"shelf({TEXT})"),
    attribute("x-data", f"{{books: JSON.parse({QUOTED}), go() {{ run(); }}}}"),
    attribute("props", json.dumps({"books": [1, PAIRS]}), "astro-island"),
    "".join(attribute("data-book", json.dumps(book), "li") for book in BOOKS),
]


@pytest.mark.parametrize("mentioning", [(), ("Something", "Emma")])
@pytest.mark.parametrize("html", PAGES, ids=range(len(PAGES)))
def test_each_carrier_gives_the_list(html, mentioning):
    assert BOOKS in [part for _, part in containers(carried(html, *mentioning))]


def test_what_mentions_none_of_the_texts_is_not_decoded():
    assert carried(PAGES[0] + PAGES[7] + PAGES[-1], "Middlemarch") == {}


def test_a_carrier_has_the_same_name_and_shape_for_one_record():
    for many, one in [(PAGES[-1], PAGES[-1].partition("</li>")[0]), (PAGES[21], PAGES[21][:70])]:
        assert carried(one + "</script>") == dict.fromkeys(carried(many), BOOKS[:1])


@pytest.mark.parametrize(
    "bad",
    [
        script(TEXT[:-9], 'type="application/json"'),
        script(f"var cut = {{first: {TEXT}, second: [{{a: 1"),
        script(f"var deep = {'[' * 5000}{']' * 5000}"),
        script(f"var mixed = [{{go: function() {{}}}}, {json.dumps(BOOKS[0])}]"),
        flight('0:["$","$L1",null,{"books":[{"a":1},'),
        attribute("data-x", "{{ a template's own braces, and no data }}"),
    ],
    ids=range(6),
)
def test_what_is_malformed_gives_no_part_and_costs_nothing_else(bad):
    assert carried(bad + script(f"var books = {TEXT}")) == {"books": BOOKS}


def test_flight_has_text_rows_paths_and_marked_values():
    props = {"text": "$2", "price": "$$5", "day": "$D2020-01-02", "no": "$undefined", "n": "$n12"}
    props["same"] = "$3:props:list:1"
    stream = (
        f'2:T5,$1\nø3:["$","p",null,{{"list":[1,2]}}]\n0:["$","$L1",null,{json.dumps(props)}]\n'
    )
    assert list(carried(flight(stream))["flight"].values()) == [
        [{"text": "$1\nø", "price": "$5", "day": "2020-01-02", "no": None, "n": "12", "same": 2}]
    ]


@pytest.mark.parametrize(
    ("root", "one", "many"),
    [
        ("ROOT_QUERY", lambda key: {"__ref": key}, None),
        ("ROOT_QUERY", lambda key: {"type": "id", "id": key, "generated": False}, None),
        ("client:root", lambda key: {"__ref": key}, lambda keys: {"__refs": keys}),
    ],
)
def test_a_normalised_cache_gives_its_answers_though_it_has_circles(root, one, many):
    keys = [f"Book:{n}" for n in range(30)]
    refs = many(keys) if many else list(map(one, keys))
    cache = {key: {"title": key, "author": one("Person:1")} for key in keys}
    cache |= {"Person:1": {"name": "Jo", "books": refs}, root: {'search({"page":2})': refs}}
    state = carried(script(f"window.state = {json.dumps(cache)}"))["state"]
    assert [(x["title"], x["author"]["name"]) for x in state["search"]] == [(k, "Jo") for k in keys]
    assert size_of(state) < 200_000


def test_json_ld_is_sorted_by_type_and_its_references_are_resolved():
    person = {"@type": "Person", "@id": "#jo", "name": "Jo\nMarch"}
    graph = [{"@type": "Book", "url": "/?a=1&copy=2", "author": {"@id": "#jo"}}, person]
    text = json.dumps({"@graph": graph}).replace(r"\n", "\n")
    assert carried(script(text, 'type="application/ld+json"')) == {
        "json-ld Book": [graph[0] | {"author": person}],
        "json-ld Person": [person],
    }


def test_references_that_double_at_each_level_stay_small():
    table = [{"a": n + 1, "b": n + 1} for n in range(100)] + ["end"]
    (value,) = carried(script(json.dumps(table), 'type="application/json" id="data"')).values()
    assert size_of(value) < 200_000
    for _ in range(100):
        value = value["a"]
    assert value == "end"
