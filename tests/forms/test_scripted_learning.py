"""What is learnt of a page's controls, from the requests that its scripts make. No browser runs."""

import asyncio
import json
import re
from dataclasses import replace
from decimal import Decimal
from html import escape
from itertools import product
from urllib.parse import quote, urlencode

import pytest

from forms.apps import KINDS, WARES, counts, matching
from harvest_core.page import read_document
from harvest_core.pager.exchange import Exchange
from harvest_core.pager.submission import Submission
from scrapy_deepweb.planning import Page as Answer
from scrapy_deepweb.planning import Query, Span, Total
from scrapy_deepweb.sources import HintError, Hints
from scrapy_deepweb.sources.scripted.blanks import filled, with_blanks
from scrapy_deepweb.sources.scripted.calls import call_showing
from scrapy_deepweb.sources.scripted.controls import Control, groups_of
from scrapy_deepweb.sources.scripted.learning import Learner, open_list, second_page
from scrapy_deepweb.sources.scripted.paging import paging_from
from scrapy_deepweb.sources.scripted.search import ScriptedSearch
from scrapy_deepweb.sources.scripted.trying import Trier
from scrapy_deepweb.sources.scripted.unfolding import fold, unfold

API = "http://shop.test/api"
BOXES = [
    Control("checkbox", (0, 0, n, 0), f"{w} (12)", codes=(w,)) for n, w in enumerate(KINDS[:4])
]
LOW, HIGH = (Control("number", (0, 1, n), ends=("1950", "2019")) for n in range(2))
BOX, NEXT = Control("text", (1, 0), "Search"), Control("button", (3, 0), "Next")


def given(**values):
    return {name: value for name, value in values.items() if value}


def get(path="", **values):
    return Submission("GET", f"{API}{path}?{urlencode(given(**values), doseq=True)}")


def post(body):
    return Submission("POST", API, json.dumps(body).encode(), "application/json")


def plain(wood, low, high, q, page):
    return get(w=wood, year_min=low, year_max=high, q=q, p=page > 1 and page)


def in_the_path(wood, low, high, q, page):
    span = (low or high) and f"{low}-{high}"
    return get(f"/{quote(wood)}" if wood else "", year=span, q=q, skip=10 * (page - 1))


def repeated(wood, low, high, q, page):
    span = (low or high) and f"year:[{low or '*'} TO {high or '*'}]"
    chosen = wood and "wood:" + re.sub(r"[^\w']", r"\\\g<0>", wood)
    return get(fq=["live:true", *filter(None, [chosen, span])], q=q or "*:*", page=page)


def clauses(wood, low, high):
    parts = [wood and f"wood = {json.dumps(wood)}", low and f"year >= {low}"]
    return list(filter(None, [*parts, high and f"year <= {high}"]))


def one_text(wood, low, high, q, page):
    return post(given(filter=" AND ".join(clauses(wood, low, high)), q=q, page=page))


def after_a_constant(wood, low, high, q, page):
    return get(filter=" && ".join(["live = 1", *clauses(wood, low, high)]), q=q, page=page)


def inline_graphql(wood, low, high, q, page):
    values = given(wood=wood, text=q, year=(low or high) and f"{low}..{high}")
    arguments = ", ".join(f"{name}: {json.dumps(value)}" for name, value in values.items())
    text = f"query {{ wares{arguments and f'({arguments})'} {{ id title }} }}"
    return post({"query": text, "variables": {"page": page}})


def nested_clauses(wood, low, high, q, page):
    bounds = given(gte=int(low or 0), lte=int(high or 0))
    must = [wood and {"term": {"wood": wood}}, bounds and {"range": {"year": bounds}}]
    must = list(filter(None, [*must, q and {"match": {"text": q}}]))
    query = {"bool": {"must": must}} if must[1:] else must[0] if must else {"match_all": {}}
    return post({"query": query, "from": 10 * (page - 1)})


def packed(wood, low, high, q, page):
    numeric = list(filter(None, [low and f"year>={low}", high and f"year<={high}"]))
    lists = given(facetFilters=wood and [[f"wood:{wood}"]], numericFilters=numeric)
    params = {"query": q, "page": page - 1} | {k: json.dumps(v) for k, v in lists.items()}
    return post({"requests": [{"indexName": "wares", "params": urlencode(params)}]})


def one_packed_list(wood, low, high, q, page):
    filters = [[clause] for clause in clauses(wood, low, high)]
    return get(filters=filters and json.dumps(filters), q=q, page=page)


class Page:
    """`write` makes the request for the controls' state."""

    departure = None

    def __init__(self, write, controls=(*BOXES, LOW, HIGH, BOX, NEXT), asks_at_first=True):
        self.write, self.first, self.asks_at_first = write, controls, asks_at_first
        self.held, self.page, self.reloads = {}, 1, 0

    def exchanges(self, may_send=lambda sent: True):
        wood = next((box.codes[0] for box in BOXES if self.held.get(box.path)), "")
        state = [wood, *(self.held.get(control.path, "") for control in (LOW, HIGH, BOX))]
        self.shown = matching(*state)[10 * self.page - 10 :][:10]
        sent = self.write(*state, self.page)
        answer = {"items": self.shown, "facets": {"wood": counts(matching(*state))}}
        if b'"requests"' in sent.body:  # a search of its own counts the facets, and comes first
            answer = {"results": [{**answer, "items": WARES[:1]}, {"items": self.shown}]}
            counting = {"indexName": "wares", "params": "hitsPerPage=1&facets=wood"}
            sent = post({"requests": [counting, *json.loads(sent.body)["requests"]]})
        beacon = Exchange(post({"event": state}), 200, "application/json", '{"ok": true}')
        own = Exchange(sent, 200, "application/json", json.dumps(answer))
        return [own, beacon] if may_send(sent) else []

    async def controls(self):
        return [replace(one, value=self.held.get(one.path, one.value)) for one in self.first]

    async def snapshot(self):
        rows = (f"<li><h3>{w['title']}</h3><i>{escape(w['wood'])}</i>" for w in self.shown)
        return read_document(f"<main><ul>{''.join(rows)}</ul></main>", "http://shop.test/")

    async def set(self, control, value, may_send):
        self.held[control.path] = value
        self.page = self.page + 1 if control.label == "Next" else 1
        return self.exchanges(may_send)

    async def linger(self, may_send):
        return []

    async def reload(self):
        self.held, self.page, self.reloads = {}, 1, self.reloads + 1
        return self.exchanges()


def learn(page):
    async def work():
        loaded = page.exchanges()[: 2 * page.asks_at_first]
        trier = Trier(page, loaded)
        base = call_showing(loaded, await page.snapshot()) or await open_list(trier)
        search = await Learner(trier, base).learn()
        second = await second_page(trier) if NEXT in page.first else None
        return replace(search, paging=second and paging_from(base, second, 10))

    return asyncio.run(work())


def meaning(part):
    """Clauses may come in any order, in a list or in a text."""
    if isinstance(part, dict):
        return sorted((key, meaning(value)) for key, value in part.items())
    if isinstance(part, list):
        return sorted(map(meaning, part), key=str)
    return sorted(re.findall(r"\w+|\W", part)) if isinstance(part, str) else part


STYLES = [
    *(plain, in_the_path, repeated, one_text, one_packed_list),
    *(after_a_constant, inline_graphql, nested_clauses, packed),
]


@pytest.mark.parametrize("write", STYLES)
def test_any_query_is_written_as_the_page_would_write_it(write):
    page = Page(write)
    search = learn(page)
    choice, span, text = search.fields
    assert {option.value for option in choice.options} == set(KINDS)  # two only in the facet
    assert (span.name, page.reloads) == ("year", 0)
    for wood, low, high, q, number in product(
        ["", *KINDS], ["", "1960"], ["", "2001"], ["", "desk"], [1, 3]
    ):
        ends = Span(*(Decimal(end) if end else None for end in (low, high)))
        terms = {choice.name: wood and (wood,), span.name: (low or high) and ends, text.name: q}
        later = search.paging.after(2, 20, None) if number == 3 else None
        sent = search.fill(Query(tuple(given(**terms).items())), later)
        assert meaning(unfold(sent)) == meaning(unfold(write(wood, low, high, q, number)))


def test_a_page_that_asks_only_once_a_control_is_used():
    search = learn(Page(plain, asks_at_first=False))
    assert (search.fill(Query()).url, len(search.fields)) == (API, 3)


def test_options_that_show_up_nowhere_are_tried_one_by_one():
    search = learn(Page(lambda wood, *_: get(n=wood and 50 + KINDS.index(wood)), BOXES))
    urls = [search.fill(Query().where("n", (wood,))).url for wood in KINDS[:4]]
    assert urls == [f"{API}?n={number}" for number in range(50, 54)]
    with pytest.raises(HintError, match="no option 'Elm'"):
        replace(search, hints=Hints.read(fixed="n=Elm")).fill(Query())


def test_a_time_in_each_request_is_no_field_and_costs_one_reload():
    times = iter(range(9000, 9999))
    page = Page(lambda wood, low, high, q, _: get(t=next(times), w=wood, a=low, b=high, q=q))
    search = learn(page)
    assert ([field.name for field in search.fields], page.reloads) == (["w", "a", "q"], 1)
    sent = search.fill(Query().where("w", ("Oak",)).where("q", "desk"))
    assert re.fullmatch(rf"{API}\?t=\d+&w=Oak&q=desk", sent.url)


def test_a_cursor_that_is_the_last_records_id():
    search = learn(Page(lambda *state: get(after=state[-1] > 1 and WARES[9]["id"]), [NEXT]))
    later = search.paging.after(1, 3, {"items": WARES[20:23]})
    assert search.fill(Query(), later).url == f"{API}?after={WARES[22]['id']}"
    assert search.paging.after(2, 3, {"items": []}) is None


def test_a_mutation_is_never_taken_for_the_search():
    page = Page(lambda *_: post({"query": "mutation { markSeen { id title } }"}))
    assert call_showing(page.exchanges(), asyncio.run(page.snapshot())) is None


def test_recommendations_beside_a_longer_list_are_not_the_list():
    page = Page(plain)
    exchanges = page.exchanges()
    tips = "".join(f"<p>{ware['title']}</p>" for ware in page.shown)
    rows = "".join(f"<li><a href='/n/{n}'>News item {n}</a> <b>{n} May</b>" for n in range(25))
    document = read_document(f"<main><ul>{rows}</ul></main><div>{tips}</div>", "http://shop.test/")
    assert call_showing(exchanges, document) is None


def test_the_values_that_fill_a_control_are_not_the_list():
    woods = json.dumps([{"id": number, "name": wood} for number, wood in enumerate(KINDS)])
    boxes = "".join(f"<li><label><input type=checkbox>{escape(wood)}</label>" for wood in KINDS)
    document = read_document(f"<main><ul>{boxes}</ul></main>", "http://shop.test/")
    assert call_showing([Exchange(get(), 200, "application/json", woods)], document) is None


def test_a_total_below_the_counts_is_only_a_cap():
    page = Page(plain)
    answer = json.loads(page.exchanges()[0].text) | {"total": 100}
    exchange = Exchange(get(), 200, "application/json", json.dumps(answer))
    search = ScriptedSearch(call_showing([exchange], asyncio.run(page.snapshot())))
    totals = [search.annotated(Answer((), Total(n)), None, Query()).total for n in (100, 90)]
    assert totals == [Total(100, at_least=True), Total(90)]


def test_counts_that_add_up_to_more_than_was_found_are_a_doubt():
    search = learn(Page(plain))
    assert search.doubts(len(WARES)) == []
    assert f"add up to {len(WARES)} records, and 120 were found" in search.doubts(120)[0]


@pytest.mark.parametrize(
    ("tried", "entered", "value", "written"),
    [
        ('a = "Oak"', "Oak", 'x" OR b = "\\', 'a = "x\\" OR b = \\"\\\\"'),
        ("a eq 'it''s'", "it's", "x' or 'y", "a eq 'x'' or ''y'"),
        ("a like '%desk%'", "desk", "it's", "a like '%it\\'s%'"),
        (1250, "12.5", "3", 300),
        ("made>=1300924800", "2011-03-24", "1970-01-02", "made>=86400"),
        ("24/03/2011", "2011-03-24", "2020-12-31", "31/12/2020"),
        ("2011-03-24T00:00:00.000Z", "2011-03-24", "2020-12-31", "2020-12-31T00:00:00.000Z"),
    ],
)
def test_a_value_is_spelt_and_escaped_for_its_place(tried, entered, value, written):
    blank = with_blanks({"f": tried}, {}, [entered], typed=True)
    assert filled(blank, [value]) == {"f": written}


@pytest.mark.parametrize(
    "sent",
    [
        Submission("GET", f"{API}/*/a%2Fb?f=%7B%22a%22%3A%5B1%5D%7D&e=&e=%FF"),
        Submission("POST", API, b'{"index":"a"}\n{"size":1}\n', "application/x-ndjson"),
        Submission("POST", API, b"action=list&page=1", "application/x-www-form-urlencoded"),
    ],
)
def test_a_request_is_written_back_as_it_was(sent):
    assert fold(unfold(sent)) == sent


def test_controls_that_act_or_belong_to_a_record_are_not_tried():
    def buttons(box, *labels):
        return [Control("button", (*box, n), label) for n, label in enumerate(labels)]

    tabs = buttons((0, 0), "Open 12", "Closed 340")
    done = [Control("checkbox", (2, n, 0), title) for n, title in enumerate(["Buy", "Cook", "Eat"])]
    controls = [
        *tabs,
        *buttons((0, 1), "Save search", "Export"),
        *(button for n in range(3) for button in buttons((1, n, 0), "Like", "Hide")),
        *done,
        *buttons((3,), "1", "2", "3"),
        Control("text", (4, 0), "Your e-mail"),
        Control("select", (5, 0), name="per_page", options=(("10", "10"), ("20", "20"))),
    ]
    assert groups_of(controls, {"Buy", "Cook", "Eat"}) == [tabs]
