"""Seeded makers of odd pages and damaged data, and the loop that feeds them to a reader.

`FUZZ_SEEDS=1000:6000 pytest tests/fuzz` tries other seeds, and more of them.
"""

import copy
import json
import os
import random
import re
import traceback

import pytest
from scrapy.http import HtmlResponse

from harvest_core.page.boxes import BOX, HIDDEN

URL = "http://shop.test/list?page=1"
TEXTS = [
    "", " ", "\n", "\xa0", "\u200b", "\ufeff", "\u202e", "\x00", "\x01", "\x0b", "\x1c", "\x85",
    "\ud800", "\uffff", "&#0;", "&#1;", "&#xD800;", "&#x110000;", "&#xFFFE;", "&amp", "<", "]]>",
    "'", '"', "a'b\"c", "\\", "{x}", "%s", "(", "[", "*", "_", ":", "::", "-", "|", "İ", "ß", "ǅ",
    "ﬁ", "e\u0301", "\u0301", "😀", "名前：", "²", "①", "½", "٣", "１２", "0", "-1", "007", "1e999",
    "nan", "inf", "9" * 30, "9" * 400, "9" * 5000, "1,2,3.4.5", "1.", "$", "$²", "€ 1.234,5", "5%",
    "0000-00-00", "2024-02-30", "31/12/9999", "0001-01-01", "99:99", "Feb 30, 2020", "Price:",
    "Size: ", "Next", "»", "Page ² of ³", "1-10 of " + "9" * 5000, "0 results", "No results found",
    "Showing 5-1 of 0", "1.5k results", "Search", "any", "(all)", "(_)", "min", "max", "_url",
]  # fmt: skip
URLS = [
    "", "#", "?", "//", "///", "http://", "http://[", "//[::1", "http://[x]/", "http://a:b/",
    "http://shop.test:99999/", "http://℀.test/", "http://" + "a" * 70 + ".test/", "http://.test",
    "javascript:go(2)", "javascript:__doPostBack('a','Page$2')", "mailto:a", "data:,", "\\\\a",
    "/%", "/%ff?%ff=%00", "/a b", "/\n", "../../..", "?page=2", "?page=²", "?page=-1", "?page=&&=",
    "?page=" + "9" * 5000, "/page/2/", "/list/٣", "http://u:p@shop.test/", "HTTP://[?a=1",
]  # fmt: skip
TAGS = [
    "a", "a", "b", "i", "p", "p", "br", "hr", "div", "div", "span", "ul", "li", "li", "dl", "dt",
    "dd", "table", "tbody", "tr", "tr", "td", "td", "th", "caption", "h1", "h2", "img", "picture",
    "source", "time", "meta", "base", "link", "form", "input", "select", "option", "optgroup",
    "label", "button", "textarea", "fieldset", "legend", "nav", "header", "main", "article",
    "noscript", "template", "script", "svg", "details", "html", "body", "title", "o:p", "x-y",
    "a.b", "é", "a:b:c", "h1'", "a[0]", "and", "text",
]  # fmt: skip
ATTRIBUTES = [
    "class", "class", "class", "id", "name", "value", "type", "title", "alt", "content", "datetime",
    "style", "hidden", "aria-hidden", "aria-label", "aria-current", "role", "rel", "colspan",
    "rowspan", "itemprop", "itemscope", "itemtype", "property", "for", "form", "min", "max", "step",
    "maxlength", "placeholder", "selected", "checked", "disabled", "multiple", "method", "enctype",
    "accept-charset", "lang", "data-label", "data-id", "@click", ":a", "a:b", "{x}", "{a}b", "é",
    "1", "\x01", "a'b", "xmlns", "xmlns:a",
]  # fmt: skip
ADDRESSES = ["href", "href", "src", "srcset", "data-src", "action", "formaction", "onclick"]
KEYWORDS = [
    "next", "pagination", "active", "menu", "price", "item", "checkbox", "radio", "hidden",
    "submit", "image", "number", "date", "range", "post", "true", "2", "3", "hex", "idna", "rot13",
    "utf-16", "unicode_escape", "md:w-1/2", "display:none", "background:url(",
]  # fmt: skip
VALUES = [
    None, True, False, 0, 1, -1, 2, 7, 10**30, 1.5, float("nan"), float("inf"), "", " ", "x", "(",
    "\x00", "\ud800", "{", "a:b", "*", "//*", "//@id", "$x", "f()", "a:b()", "1", "text of 1",
    [], [[]], [None], [0], [9], [""], ["x", "y"], [{}], [[1, 2]], {}, {"x": 1}, {"1": []},
]  # fmt: skip
BOOKS = [
    ("Dune Rising", "Ada Frost"), ("Cold Harbour", "Ben Okri"), ("Night Train", "Cy Twombly"),
    ("Salt Roads", "Di Morris"), ("Paper Moon", "Eli Whitney"), ("Iron Gate", "Flo Ballard"),
]  # fmt: skip
LAYOUTS = [
    (
        '<h2>New</h2><ul class="books">@</ul>',
        '<li class="book"><a href="/b/{n}"><img src="/{n}.png"></a><h3><a href="/b/{n}">{t}</a>'
        '</h3><p><b>By:</b> <i>{a}</i></p><span class="price">${n}9.50</span><time>2020-01-1{n}'
        '</time><ul><li><a href="/t/{n}">t{n}</a></li><li><a href="/t/x">x</a></li></ul></li>',
    ),
    (
        "<table><tr><th>Title</th><th>Author</th><th>Sold</th></tr>@</table>",
        '<tr><td><a href="/b?id={n}">{t}</a></td><td>{a}</td><td>1,{n}00</td></tr>',
    ),
    ("<dl>@</dl>", '<dt><a href="/b/{n}">{t}</a></dt><dd>{a}</dd><dd>Year: 199{n}</dd>'),
    ("<div>@</div>", '<b>{t}</b> by {a}, <a href="/b/{n}">199{n}</a><br>'),
    (
        "<main>@</main>",
        '<section><h2>Shelf {n}</h2><div class="c" itemscope><b itemprop="name">{t}</b><p>{a}</p>'
        '<div class="c"><b>{a}</b><p>A reply about {t}</p></div></div></section>',
    ),
]
OURS = re.compile(r"/(?=harvest_core/|scrapy_d)")
FORM = (
    '<form action="/search"><label for="q">Title</label><input id="q" name="q"><select name="kind">'
    '<option value="">Any</option><option>Poems</option><option>Plays</option></select><input '
    'type="number" name="min_price" min="0" step="1"><input type="number" name="max_price" '
    'max="90"><input type="date" name="from"><input type="date" name="to" value="2020-01-01">'
    '<select name="year_from"><option>1990</option><option>2000</option></select><select '
    'name="year_to"><option>1990</option><option>2000</option></select><select name="per_page">'
    '<option>10</option><option>50</option></select><input type="checkbox" name="new">New'
    "<button>Search</button></form>"
)
PAGER = (
    '<p>Showing 1-6 of 60 results</p><div class="pagination"><b>1</b><a href="?page=2">2</a>'
    '<a href="?page=3">3</a><a href="?page=2">Next</a></div>'
)
MARKED = {
    "@type": "Book",
    "name": "Dune Rising",
    "author": [{"@type": "Person", "name": "Ada Frost"}],
    "offers": {"@type": "Offer", "price": 9.5, "url": "/b/0"},
}


def clean_page(layout):
    frame, record = layout
    records = "".join(record.format(n=n, t=t, a=a) for n, (t, a) in enumerate(BOOKS))
    return f"<html><body><h1>Books</h1>{FORM}{frame.replace('@', records)}{PAGER}</body></html>"


def response(html, url=URL):
    return HtmlResponse(url, body=html.encode(errors="surrogatepass"), encoding="utf-8")


def attribute(rng):
    if rng.random() < 0.3:
        return f' {rng.choice(ADDRESSES)}="{rng.choice(URLS)}"'
    return f' {rng.choice(ATTRIBUTES)}="{rng.choice(rng.choice([TEXTS, KEYWORDS]))}"'


def markup(rng, depth=3):
    if not depth or rng.random() < 0.25:
        return rng.choice(TEXTS)
    tag = rng.choice(TAGS)
    inner = "".join(markup(rng, depth - 1) for _ in range(rng.randrange(4)))
    attributes = "".join(attribute(rng) for _ in range(rng.randrange(3)))
    return f"<{tag}{attributes}>{inner}{f'</{tag}>' * (rng.random() < 0.9)}" * rng.choice([1, 1, 4])


def odd_page(rng):
    """A page from a grammar, or a good page with changes to one place or to every record."""
    if rng.random() < 0.15:
        return markup(rng, 5)
    marked = json.dumps(mutated(rng, rng.choice([MARKED, {"@graph": [MARKED]}])))
    script = f'<script type="application/ld+json">{marked}</script></body>'
    html = clean_page(rng.choice(LAYOUTS)).replace("</body>", script)
    changes = [
        (r"(?<=>)[^<]+", lambda old: rng.choice(TEXTS)),
        (r"(?<=>)(?=<)", lambda old: markup(rng, 2)),
        (r'(?<==")[^"]*', lambda old: rng.choice(rng.choice([TEXTS, URLS, KEYWORDS]))),
        (r"<\w+", lambda old: old + attribute(rng)),
        (r"<\w+", lambda old: "<" + rng.choice(TAGS)),
        (r"</?\w+[^>]*>", lambda old: ""),
        (r"<body>", lambda old: f'<base href="{rng.choice(URLS)}">'),
    ]
    for pattern, change in rng.choices(changes, [4, 3, 4, 4, 2, 2, 1], k=rng.randrange(1, 12)):
        if found := list(re.finditer(pattern, html)):
            place = rng.choice(found)
            old, new = place[0], change(place[0])
            if len(old) > 1 and rng.random() < 0.5:
                html = html.replace(old, new)
            else:
                html = html[: place.start()] + new + html[place.end() :]
    if rng.random() < 0.15:  # as a browser hands it over
        html = re.sub(r"<\w+(?=[ >])", lambda tag: f'{tag[0]} {BOX}="{_box(rng)}"', html)
    return html[: rng.randrange(len(html))] if rng.random() < 0.05 else html


def _box(rng):
    left, top = rng.choice([0, 0, 300, -50]), rng.randrange(0, 400, 40)
    width, height = rng.choice([0, 1, 280, 1200]), rng.choice([0, 20, 200, 10**9])
    numbers = left, top, left + width, top + height, 0, 0, int(rng.random() < 0.2)
    return HIDDEN if rng.random() < 0.02 else " ".join(map(str, numbers))


def mutated(rng, data):
    """A copy of JSON data with one member replaced, removed, doubled or renamed."""
    data = copy.deepcopy(data)
    places = list(_places(data))
    holder, key = rng.choice(places)
    chance = rng.random()
    if chance < 0.55:
        holder[key] = copy.deepcopy(rng.choice(VALUES))
    elif chance < 0.75:
        alike = [one[k] for one, k in places if type(one[k]) is type(holder[key])]
        holder[key] = copy.deepcopy(rng.choice(alike))
    elif chance < 0.9:
        del holder[key]
    elif isinstance(holder, list):
        holder.append(holder[key])
    else:
        holder[rng.choice([k for _, k in places if isinstance(k, str)])] = holder.pop(key)
    return data


def _places(data):
    for key in data if isinstance(data, dict) else range(len(data)):
        yield data, key
        if isinstance(data[key], dict | list):
            yield from _places(data[key])


def fuzz(check, rounds):
    """Call `check` with many seeded generators, and name one seed for each place of failure."""
    failures = {}
    for seed in range(*map(int, os.environ.get("FUZZ_SEEDS", f"0:{rounds}").split(":"))):
        try:
            check(random.Random(seed))
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            ours = [frame for frame in frames if OURS.search(frame.filename)] or frames
            place = f"{OURS.split(ours[-1].filename)[-1]}:{ours[-1].lineno}"
            failures.setdefault(place, f"{place}, seed {seed}: {error!a:.140}")
    if failures:
        pytest.fail("\n".join(failures.values()), pytrace=False)
