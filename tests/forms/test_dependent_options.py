"""Selects that are empty until a parent is chosen, and that no result page fills."""

import json
from collections import Counter
from urllib.parse import parse_qsl, urlsplit

import pytest
from scrapy.http import HtmlResponse, TextResponse

from forms.library import deepweb
from forms.shop import FACETS, Shop
from harness import Reply
from listings.test_rendering import needs_chromium
from scrapy_deepweb.planning import Query
from scrapy_deepweb.sources import find_search_form
from scrapy_deepweb.sources.lookups import lookups_of
from scrapy_deepweb.sources.option_lists import options_in

ROOMS = "".join(f"<option>{room}</option>" for room in FACETS["room"])


def form(parent="", child="", script="", options="", hidden="", method="get"):
    return (
        f'<form action="/shop" method="{method}">{hidden}'
        f'<select name="room" id="room" {parent}><option value="">Any</option>{ROOMS}</select>'
        '<select name="finish"><option value="">Any</option><option>raw</option></select>'
        f'<select name="wood" id="wood" {child}><option value="">Any</option>{options}</select>'
        f"<button>Search</button></form><script>{script}</script>"
    )


def guesses(**parts):
    page = HtmlResponse("http://shop.test/find", body=form(**parts), encoding="utf-8")
    search, query = find_search_form(page), Query().where("room", ("hall",))
    sent = (one.request(search, query) for one in lookups_of(search).get("wood", ()))
    return [
        f"{s.method} {s.url.removeprefix('http://shop.test')} {s.body.decode()}".strip()
        for s in sent
    ]


def on_change(body):
    return {"script": f"$('#room').on('change', function () {{ {body} }});"}


FILL = "function (data) { $('#wood').html(data) }"


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        ({"parent": 'hx-get="/woods" hx-target="#wood"'}, "GET /woods?room=hall"),
        ({"child": 'hx-get="/woods" hx-trigger="change from:#room"'}, "GET /woods?wood=&room=hall"),
        ({"child": 'data-parent="room" data-url="/rooms/{id}/woods"'}, "GET /rooms/hall/woods"),
        ({"child": 'data-depends="#room" data-source="/woods?in="'}, "GET /woods?in=hall"),
        ({"parent": 'data-url="/rooms/:room/woods.json"'}, "GET /rooms/hall/woods.json"),
        ({"parent": 'onchange="this.form.submit()"'}, "GET /shop?room=hall&finish=&wood="),
        (on_change(f"$.get('/woods/' + $(this).val() + '/all', {FILL})"), "GET /woods/hall/all"),
        (on_change(f"$.getJSON('woods.php', {{r: this.value}}, {FILL})"), "GET /woods.php?r=hall"),
        (
            on_change(f"$.ajax({{type: 'POST', url: '/w', data: 'rid=' + id, success: {FILL}}})"),
            "POST /w rid=hall",
        ),
        (
            {
                "script": "roomSelect.addEventListener('change', async e => { const found = await "
                "fetch(`/api/woods?of=${encodeURIComponent(e.target.value)}&n=9`); woodSelect.x })"
            },
            "GET /api/woods?of=hall&n=9",
        ),
        (
            {
                "parent": 'onchange="load(this.value)"',
                "script": "function load(v) { x.onload = () => { byId('wood').innerHTML = x.text };"
                "x.open('GET', 'list.aspx?r=' + v); }",
            },
            "GET /list.aspx?r=hall",
        ),
    ],
)
def test_the_request_is_read_from_the_page(parts, expected):
    assert guesses(**parts)[0] == expected


@pytest.mark.parametrize(
    "parts",
    [
        on_change(f"$.post('/cart/add', {{room: this.value}}, {FILL})"),
        on_change(f"$.get('/settings/save?room=' + this.value, {FILL})"),
        on_change("fetch('/track?room=' + this.value)"),
        {"script": f"$.get('/woods', {FILL})"},
    ],
)
def test_a_request_that_acts_or_fills_nothing_on_a_choice_is_not_sent(parts):
    assert guesses(**parts) == []


@pytest.mark.parametrize(
    "answer",
    [
        '<option value="">Choose</option><option value="1">Oak</option><option value=2>Ash',
        '<select name="room"><option>hall</select><select name="wood"><option value=1>Oak'
        "<option value=2>Ash</select>",
        [{"name": "Oak", "id": 1}, {"name": "Ash", "id": 2}],
        {"ok": True, "results": [{"woodId": 1, "text": "Oak"}, {"woodId": 2, "text": "Ash"}]},
        [[1, "Oak"], [2, "Ash"]],
        {"1": "Oak", "2": "Ash"},
        {"html": "<option value=1>Oak</option><option value=2>Ash</option>"},
    ],
)
def test_the_shapes_of_an_answer(answer):
    body = answer if isinstance(answer, str) else json.dumps(answer)
    options = options_in(TextResponse("http://shop.test/", body=body, encoding="utf-8"), "wood")
    assert [(option.value, option.label) for option in options] == [("1", "Oak"), ("2", "Ash")]


class Workshop(Shop):
    """Each room has woods of its own. Results come on a page without the form."""

    count = 123
    parts = (("parent", 'hx-get="/woods" hx-target="#wood"'),)

    def has(self, item, name, value):
        return value == (f"{item['room']}-{item['wood']}" if name == "wood" else item[name])

    def controls(self):
        return ""

    def woods(self, room):
        return "".join(f'<option value="{room}-{wood}">{wood}</option>' for wood in FACETS["wood"])

    def __call__(self, visit):
        if visit.path == "/":
            return form(**dict(self.parts))
        return (
            self.woods(visit.fields["room"]) if visit.path == "/woods" else self.html(visit.target)
        )


class Coded(Workshop):
    """The script has an address that cannot be read, and sends a code that is not the id."""

    parts = (
        (
            "script",
            "const at = ['', 'v2', 'woods'].join('/'); room.onchange = async () => {"
            "const found = await (await fetch(at, {method: 'POST', body: JSON.stringify("
            "{of: room.value})})).json(); wood.length = 1;"
            "for (const {title, ref} of found) wood.add(new Option(title, ref)) }",
        ),
    )

    def __call__(self, visit):
        if visit.path != "/v2/woods":
            return super().__call__(visit)
        room = json.loads(visit.body)["of"]
        woods = [{"id": n, "title": w, "ref": f"{room}-{w}"} for n, w in enumerate(FACETS["wood"])]
        return Reply(json.dumps(woods), headers={"Content-Type": "application/json"})


class PostingBack(Workshop):
    """It takes a wood only with the state of the page that offered it."""

    def form_page(self, room=""):
        hidden = f'<input type="hidden" name="__VIEWSTATE" value="state-{room}">'
        parent = "onchange=\"javascript:setTimeout('__doPostBack(\\'room\\',\\'\\')', 0)\""
        html = form(parent, options=room and self.woods(room), hidden=hidden, method="post")
        return html.replace(f"<option>{room}<", f"<option selected>{room}<")

    def __call__(self, visit):
        fields = visit.fields
        if visit.path == "/" or fields.get("__EVENTTARGET") == "room":
            return self.form_page(fields.get("room", ""))
        if visit.method == "GET":
            return self.html(visit.target)
        if fields["wood"] and fields["__VIEWSTATE"] != f"state-{fields['room']}":
            return Reply("Invalid postback", 500)
        return self.html(f"/shop?{visit.body.decode()}")


def numbers(run):
    return Counter(int(item["_id"].rpartition("/")[2]) for item in run.items)


@pytest.mark.parametrize("kind", [Workshop, PostingBack])
def test_a_crawl_fetches_the_options_that_it_needs(scrapy, serve, kind):
    shop = kind(totals=True)
    run, coverage = deepweb(scrapy, serve(shop).url())
    assert (run.status, coverage["verdict"]) == (0, "complete"), coverage
    assert numbers(run) == Counter(item["id"] for item in shop.items)


@needs_chromium
def test_the_browser_shows_the_request(scrapy, serve):
    shop = Coded(totals=True)
    shop.cap, slice_ = 10, ("--fixed", "room=hall", "--kind", "finish=ignore")
    run, coverage = deepweb(scrapy, serve(shop).url(), "--render", *slice_)
    assert (run.status, coverage["verdict"]) == (0, "complete")
    assert numbers(run) == Counter(item["id"] for item in shop.matches({"room": "hall"}))


def test_each_parent_is_looked_up_once_also_across_runs(scrapy, serve):
    shop = Workshop()
    site = serve(shop)
    assert deepweb(scrapy, site.url(), "--state", "s.db", "--max-requests", 22)[0].status == 3
    run, _ = deepweb(scrapy, site.url(), "--state", "s.db")
    assert (run.status, numbers(run)) == (0, Counter(item["id"] for item in shop.items))
    asked = [dict(parse_qsl(urlsplit(t).query))["room"] for t in site.targets if "/woods" in t]
    assert 1 < len(asked) == len(set(asked))
