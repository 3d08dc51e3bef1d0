"""Answers that are only a part of a page, and lists that stand in frames."""

import json

import pytest
from scrapy import Request
from scrapy.http import TextResponse

from harness import Reply
from harvest_core.page import read_document
from harvest_core.pager.controls.frames import frames_of
from listings.pages import page
from listings.series import name, ten
from listings.test_rendering import needs_chromium
from scrapy_depta import extract, next_page, next_request

URL = "https://shop.example/list/"
PAGER = '<ul class="pagination"><li><a href="#">One</a></li><li><a href="#">Two</a></li></ul>'
HEAD = "<thead><tr><th>Name</th><th>Price</th><th>Number</th></tr></thead>"
LAYOUTS = {
    "items": ("<ul>{}</ul>", '<li><a href="p/{n}">{name}</a> <b>${n}.50</b></li>'),
    "rows": (
        f'<table id="stock">{HEAD}<tbody>{{}}</tbody></table>',
        '<tr><td><a href="p/{n}">{name}</a></td><td>${n}.50</td><td>{n}</td></tr>',
    ),
    "cards": (
        '<div class="grid">{}</div>',
        '<article class="card"><h3><a href="p/{n}">{name}</a></h3><p class="cost">${n}.50</p>'
        "<ul><li>new</li><li>size {n}</li></ul></article>",
    ),
    "plain": (
        "<div>{}</div>",
        '<div><div><a href="p/{n}">{name}</a></div><div>${n}.50</div></div>',
    ),
    "pairs": ("<dl>{}</dl>", '<dt><a href="p/{n}">{name}</a></dt><dd>${n}.50</dd>'),
}
STREAM = '<turbo-stream action="append" target="x"><template>{}</template></turbo-stream>'
WRAPPINGS = {
    "bare": "".join,
    "with a pager": lambda parts: f"<div><section>{''.join(parts)}</section>{PAGER}</div>",
    "stream": lambda parts: STREAM.format("".join(parts)) + STREAM.format(PAGER),
    "streams": lambda parts: "\n".join(map(STREAM.format, parts)),
    "frame": lambda parts: (
        f"<html><body>\n<turbo-frame>{''.join(parts)}</turbo-frame></body></html>"
    ),
    "json": lambda parts: json.dumps({"data": {"html": "".join(parts), "pager": PAGER}}),
    "array": json.dumps,
    "drupal": lambda parts: json.dumps(
        [
            {"command": "settings", "settings": {"views": "x" * 5000}},
            {"command": "insert", "data": "".join(parts)},
        ]
    ).replace("<", "\\u003C"),
    "script": lambda parts: f"$('#x').append({json.dumps(''.join(parts))});".replace("/", "\\/"),
}


def records(layout, numbers):
    return [LAYOUTS[layout][1].format(n=n, name=name(n)) for n in numbers]


def whole(layout, numbers, pager=""):
    return page(LAYOUTS[layout][0].format("".join(records(layout, numbers))) + pager)


def answer(text, url="https://shop.example/ajax/more?page=2"):
    request = Request(url, headers={"HX-Current-URL": URL})
    return TextResponse(url, body=text.encode(), encoding="utf-8", request=request)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("wrapping", WRAPPINGS)
@pytest.mark.parametrize("numbers", [[20], [20, 21, 22]])
def test_a_fragment_gives_the_rows_that_a_whole_page_would(layout, wrapping, numbers):
    template = extract(whole(layout, range(10)), url=URL).template
    table = template.apply(answer(WRAPPINGS[wrapping](records(layout, numbers))))
    assert table.rows == template.apply(whole(layout, numbers), url=URL).rows
    assert f"{URL}p/20" in table.rows[0].values()


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(
    "text", ["<p>No more results.</p>", PAGER, '<div><a href="/">Top</a></div>']
)
def test_a_fragment_without_records_gives_none(layout, text):
    assert extract(whole(layout, range(10)), url=URL).template.apply(answer(text)) is None


def test_records_that_are_data_stay_data():
    offers = [{"id": n, "title": name(n), "text": f"<p>{name(n + 9)}</p>"} for n in range(3)]
    table = extract(answer(json.dumps({"offers": offers, "links": PAGER * 9})))
    assert [row["id"] for row in table.rows] == [0, 1, 2]
    by_id = extract(answer(json.dumps({"offers": {f"70{o['id']}": o for o in offers}})))
    assert [row["title"] for row in by_id.rows] == list(map(name, range(3)))


def test_the_description_of_one_record_is_no_list():
    job = {f"fact{n}": name(n) for n in range(12)}
    assert extract(answer(json.dumps(job | {"text": "".join(records("items", range(5)))}))) is None


@pytest.mark.parametrize(
    ("around", "at", "expected"),
    [
        ({"next": "/more?page=3"}, "page=2", "page=3"),
        ({"has_more": True}, "page=2", "page=3"),
        ({"has_more": True}, "offset=10", "offset=14"),
        ({"next_cursor": "b7x"}, "cursor=a1", "cursor=b7x"),
        ({"button": '<button data-url="/more?page=3">More</button>'}, "page=2", "page=3"),
        ({"has_more": False}, "page=2", None),
        ({"next": None}, "page=2", None),
    ],
)
def test_the_json_around_a_fragment_leads_on(around, at, expected):
    text = json.dumps({"html": "".join(records("cards", range(4))), **around})
    url = next_page(answer(text, f"https://shop.example/more?{at}"))
    assert url == (expected and f"https://shop.example/more?{expected}")


def test_later_fragments_join_the_same_page():
    text = "".join(records("cards", range(4))) + '<a href="?page=3">Next</a>'
    request = next_request(answer(text))
    assert (request.url, request.headers["HX-Current-URL"]) == (f"{URL}?page=3", URL.encode())


BUTTON = '<button data-url="/ajax/rows?page={}">Load more</button>'
SENTINEL = '<tr hx-get="/ajax/rows?page={}" hx-trigger="revealed"><td>Loading…</td></tr>'
SITES = {
    "htmx": ("rows", SENTINEL, lambda html, n: html + SENTINEL.format(n + 1) * (n < 4)),
    "htmx, to an empty end": (
        "rows",
        SENTINEL,
        lambda html, n: html and html + SENTINEL.format(n + 1),
    ),
    "json": ("cards", BUTTON, lambda html, n: json.dumps({"html": html, "has_more": n < 4})),
    "counted by a script": ("items", BUTTON, lambda html, n: html),
    "counted, in json": ("items", BUTTON, lambda html, n: json.dumps({"html": html})),
}


@pytest.mark.parametrize("kind", SITES)
def test_a_crawl_joins_the_fragments(serve, scrapy, kind):
    layout, control, wrap = SITES[kind]

    def rows(visit):
        number = int(visit.fields["page"])
        if not {"hx-request", "x-requested-with"} & set(map(str.lower, visit.headers)):
            return Reply(status=400)
        return wrap("".join(records(layout, ten(number, 31))), number)

    first = page(LAYOUTS[layout][0].format("".join(records(layout, ten(1))) + control.format(2)))
    site = serve({"/list/": first, "/ajax/rows": rows})
    run = scrapy.run("records", site.url("/list/"), "-O", "items.jsonl")
    assert run.status == 0, run.stderr
    assert [item["_id"] for item in run.items] == [site.url(f"/list/p/{n}") for n in range(31)]
    assert len({tuple(item) for item in run.items}) == 1


@pytest.mark.parametrize(("note", "status"), [("That is all", 0), ("Something went wrong", 3)])
def test_a_note_in_place_of_records_ends_the_list_unless_it_is_an_error(
    serve, scrapy, note, status
):
    first = whole("rows", range(10), BUTTON.format(2))
    site = serve({"/": first, "/ajax/rows": f"<p>{note}</p>"})
    run = scrapy.run("records", site.url(), "-O", "items.jsonl")
    assert (run.status, len(run.items)) == (status, 10)


def test_frames_come_likeliest_first():
    body = """<iframe src="/menu.html"></iframe><iframe src="/small" width="200"></iframe>
    <iframe src="about:blank" data-src="/stock" style="width: 100%; height: 900px"></iframe>
    <div hx-get="/results" hx-trigger="load"></div><turbo-frame src="/lamps"></turbo-frame>"""
    found = [
        url.removeprefix("https://shop.example")
        for url in frames_of(read_document(page(body), URL))
    ]
    assert found == ["/results", "/stock", "/lamps", "/small", "/menu.html"]


@pytest.mark.parametrize(
    "frame",
    [
        '<iframe src="https://other.example/stock"></iframe>',
        '<iframe src="/ads/top"></iframe>',
        '<iframe src="/embed/7" title="Video player"></iframe>',
        '<iframe src="/stock" width="1" height="1"></iframe>',
        '<div hidden><iframe src="/stock"></iframe></div>',
        '<aside><iframe src="/stock"></iframe></aside>',
        '<iframe src="/logout"></iframe>',
        '<iframe src="http://[broken/"></iframe>',
        '<button hx-get="/stock">Show</button>',
    ],
)
def test_frames_that_hold_no_list(frame):
    assert frames_of(read_document(page(frame), URL)) == []


@pytest.mark.parametrize("numbers", [range(10), [20]])
@pytest.mark.parametrize("is_nested", [True, False])
@pytest.mark.parametrize("labels", [["2", "3", "..."], ["2", "3"], ["Next"]])
def test_a_grid_s_pager_rows_are_no_records(numbers, is_nested, labels):
    links = [f"""<a href="javascript:__doPostBack('g','Page${n}')">{n}</a>""" for n in labels]
    parts = ["<span>1</span>", *links]
    cells = "".join(f"<td>{part}</td>" for part in parts)
    inner = f"<table><tr>{cells}</tr></table>" if is_nested else " ".join(parts)
    pager = f'<tr><td colspan="3">{inner}</td></tr>'

    def grid(numbers):
        rows = "".join(records("rows", numbers))
        head = HEAD.replace("<thead>", "").replace("</thead>", "")
        return page(f'<form method="post"><table>{pager}{head}{rows}{pager}</table></form>')

    table = extract(grid(range(10)), url=URL).template.apply(grid(numbers), url=URL)
    assert [row["name"] for row in table.rows] == list(map(name, numbers))


SPIDER = """
import scrapy
from scrapy_depta import ListingPage, next_request

class Rows(scrapy.Spider):
    name = "rows"

    async def start(self):
        yield scrapy.Request(self.url)

    def parse(self, response):
        yield ListingPage.from_response(response)
        if request := next_request(response):
            yield request
"""


@pytest.mark.parametrize("renders", [False, pytest.param(True, marks=needs_chromium)])
def test_a_spider_s_own_requests_join_the_fragments(serve, scrapy, renders):
    def rows(visit):
        number = int(visit.fields["page"])
        return "".join(records("rows", ten(number))) + SENTINEL.format(number + 1) * (number < 3)

    site = serve({"/list/": whole("rows", ten(1), BUTTON.format(2)), "/ajax/rows": rows})
    settings = {"ADDONS": {"scrapy_depta.Addon": 100}}
    settings |= {"DEPTA_RENDER": True, "DEPTA_URLS": "."} if renders else {}
    run = scrapy.crawl(SPIDER, "-a", f"url={site.url('/list/')}", settings=settings)
    assert [item["_id"] for item in run.items] == [site.url(f"/list/p/{n}") for n in range(30)]
