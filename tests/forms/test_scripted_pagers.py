"""Results that come a fragment at a time."""

import json

import pytest

from listings.pages import page
from listings.series import name
from scrapy_deepweb.planning import Answer, Cursor, Page
from scrapy_deepweb.storage.ledger import _ANSWERS

TOWNS = ("Oslo", "Lima", "Rome")
FORM = f"""<form action="/find"><select name="town"><option value="">All
<option>{"<option>".join(TOWNS)}</select><button>Search</button></form>"""
LAMP = '<li class="lamp"><h3><a href="lamps/{}">{}</a></h3><b>${}.00</b> <i>{}</i></li>'
CAP, SIZE = 24, 8
PAGERS = {
    "HX-Request": ('<li hx-get="{}" hx-trigger="revealed">Loading…</li>', str),
    "X-Requested-With": (
        '<button data-url="{}">Load more</button>',
        lambda html: json.dumps({"html": html}),
    ),
}


@pytest.mark.parametrize("header", PAGERS)
def test_a_capped_search_is_read_through_its_fragments(serve, scrapy, header):
    control, wrap = PAGERS[header]

    def results(visit):
        town, number = visit.fields.get("town", ""), int(visit.fields.get("page", 1))
        found = [n for n in range(51) if town in ("", TOWNS[n % 3])]
        shown = found[:CAP][SIZE * (number - 1) : SIZE * number]
        html = "".join(LAMP.format(n, name(n), n + 20, TOWNS[n % 3]) for n in shown)
        has_more = SIZE * number < len(found[:CAP])
        html += control.format(f"/parts/rows?town={town}&page={number + 1}") * has_more
        if visit.path == "/find":
            return page(f"{FORM}<p>{len(found)} results</p><ul>{html}</ul>")
        return wrap(html) if header.lower() in map(str.lower, visit.headers) else None

    site = serve({"/": page(FORM), "/find": results, "/parts/rows": results})
    run = scrapy.run("deepweb", site.url(), "-O", "items.jsonl")
    assert run.status == 0, run.stderr
    links = sorted(item["link"] for item in run.items)
    assert links == sorted(site.url(f"/lamps/{n}") for n in range(51))


@pytest.mark.parametrize("end", ["", "0", "<p>Ei muuta</p>"])
def test_fragments_that_bring_no_pager_are_counted_to_their_end(serve, scrapy, end):
    def results(visit):
        town, number = visit.fields.get("town", ""), int(visit.fields.get("page", 1))
        found = [n for n in range(48) if town in ("", TOWNS[n % 3])]
        shown = found[SIZE * (number - 1) : SIZE * number]
        html = "".join(LAMP.format(n, name(n), n + 20, TOWNS[n % 3]) for n in shown)
        more = f'<button data-url="/rows?town={town}&page=2">Load more</button>'
        return page(f"{FORM}<ul>{html}</ul>{more}") if visit.path == "/find" else html or end

    site = serve({"/": page(FORM), "/find": results, "/rows": results})
    run = scrapy.run("deepweb", site.url(), "-O", "items.jsonl")
    assert (run.status, len(run.items)) == (0, 48), run.stderr


def test_a_stored_cursor_keeps_its_headers():
    answer = Page((), next=Cursor("/rows?page=2", headers=(("HX-Request", "true"),)))
    assert _ANSWERS.load(Answer, json.loads(json.dumps(_ANSWERS.dump(answer)))) == answer
