import json
from urllib.parse import parse_qsl

import pytest
from lxml.html import document_fromstring
from scrapy.http import HtmlResponse

from harvest_core.rows.totals import stated_totals
from scrapy_deepweb.planning import Blank, Option, Query, Total
from scrapy_deepweb.results.reader import ResultReader
from scrapy_deepweb.sources import HintError, Hints, find_search_form, follow

TOWNS = ["Rome", "Oslo", "Lima", "Bern", "Kyiv", "Doha", "Riga", "Baku", "Apia", "Suva"]
FORM = '<form action="/find"><input name="q"><button>Search</button></form>'


def page(body):
    html = f"<html><body><h1>Towns</h1>{body}</body></html>"
    return HtmlResponse("http://atlas.test/find", body=html, encoding="utf-8")


def table(numbers, link="/town/{n}"):
    rows = "".join(
        f'<tr><td><a href="{link.format(n=n)}">{TOWNS[n]}</a></td><td>{n * 731 + 90}</td>'
        f"<td>Land of {TOWNS[n - 1]}</td></tr>"
        for n in numbers
    )
    return f"<table><tr><th>Name</th><th>People</th><th>Land</th></tr>{rows}</table>"


def cards(numbers, link="/town/{n}"):
    items = "".join(
        f'<div class="hit"><h3><a href="{link.format(n=n)}">{TOWNS[n]}</a></h3>'
        f'<p class="land">Land of {TOWNS[n - 1]}</p>'
        f'<span class="people">{n * 731 + 90}</span></div>'
        for n in numbers
    )
    return f'<div class="results">{items}</div>'


def reader(form=FORM, **hints):
    return ResultReader(find_search_form(page(form)), page(form), Hints.read(**hints))


def ids(answer):
    return [row.id.removeprefix("http://atlas.test") for row in answer.rows]


@pytest.mark.parametrize(
    ("text", "shown", "total"),
    [
        ("Showing 1 - 24 of 55 items", 24, 55),
        ("1-11 of 107", 11, 107),
        ("1 - 20 of 28488", 20, 28488),
        ("Threads 1 to 20 of 201", 20, 201),
        ("Results 11 to 19 of 19", 9, 19),
        ("Viewing 1–10 out of 1,966 events", 10, 1966),
        ("Results 128 EVENTS", 10, 128),
        ("177 Fashion Stores in Mykonos - Page 1 of 12", 12, 177),
        ("Zeige Themen 1 bis 30 von 17190", 30, 17190),
        ("1 - 10 von 21 Produkten", 10, 21),
        ("Artikel 1 - 28 von 74", 28, 74),
        ("5 messages • Page 1 sur 1", 5, 5),
        ("Resultados 31 - 60 de 384", 30, 384),
        ("Mostrando 1 a 9 de 57", 9, 57),
        ("(557 artikelen)", 24, 557),
        ("Новости 1 - 20 из 175", 20, 175),
        ("Melihat 30 topik - 1 sampai 30 (dari total 591)", 30, 591),
        ("共 2页26条", 20, 26),
        ("Displaying products 1 - 12 of 12 results", 12, 12),
        ("Items 1 to 26 of 26 on page 1 of 1", 26, 26),
        ("61,495 Result(s)", 20, 61495),
        ("9237 results in Patio Lawn and Garden", 20, 9237),
        ("68310 annonces", 20, 68310),
        ("43 320 объявлений", 20, 43320),
        ("18件中1-18件を表示", 18, 18),
        ("1 to 10 of 57 entries (filtered from 1,000 total entries)", 10, 57),
        ("5 results for 2020 (31 ms)", 5, 5),
        ("Showing 1 to 1 of 1 entries", 1, 1),
        ("1 result", 1, 1),
        ("Page 1 of 242", 20, None),
        ("Seite 1 von 573", 20, None),
        ("Página 1 de 76", 20, None),
        ("Pagina 1 di 65", 20, None),
        ("Страница 1 из 26", 20, None),
        ("Results 1 - 20", 20, None),
        ("Results 1 - 20, page 1 of 40", 20, None),
        ("240 artikelen per pagina", 20, None),
        ("0 Artikel", 20, None),
        ("999+", 20, None),
        ("Friday, 8 January 2016", 20, None),
        ("2016 annonces", 20, 2016),
    ],
)
def test_totals(text, shown, total):
    root = document_fromstring(f"<p>{text}</p><ul><li>Rome</li></ul>")
    found = [statement.total for statement in stated_totals(root, root.xpath("//li"), shown)]
    assert found == ([Total(total)] if total else [])


@pytest.mark.parametrize(
    "text", ["About 1,234 results", "ca. 1.234 Treffer", "約1,234件", "~1234 hits"]
)
def test_an_estimate_is_marked(text):
    assert reader().read(page(f"<p>{text}</p>{table(range(6))}")).total == Total(1234, False, True)


def test_a_total_after_the_page_numbers():
    pager = '<p class="paginator"><span>1</span> <a href="?p=2">2</a> 234 towns</p>'
    assert reader().read(page(table(range(6)) + pager)).total == Total(234)


@pytest.mark.parametrize("layout", [table, cards])
def test_lists_down_to_one_row_and_none(layout):
    results = reader()
    alone = results.read(page(layout([7])))
    assert ids(alone) == ["/town/7"]
    assert {"Baku", "5207"} <= set(alone.rows[0].cells.values())
    assert len(results.read(page(layout(range(6)))).rows) == 6
    assert results.read(page(layout([7]))).rows == alone.rows
    assert isinstance(results.read(page("<p>Nothing here</p>")), Blank)


def test_another_layout_is_read_if_it_holds_the_same_records():
    results = reader()
    first = results.read(page(table(range(6))))
    second = results.read(page(cards(range(2, 9))))
    assert ids(second) == [f"/town/{n}" for n in range(2, 9)]
    assert second.rows[0].cells == first.rows[2].cells
    assert not results.doubts


def test_other_lists_on_an_empty_page_are_no_results():
    results = reader()
    results.read(page(table(range(6))))
    assert isinstance(results.read(page(cards(range(6), "/help/{n}"))), Blank)
    assert isinstance(results.read(page(f"<p>No results. Try:</p>{cards(range(6))}")), Blank)


@pytest.mark.parametrize("echo", ["q=o", "_list=q%3Do", "from=search", "pos={n}&sid=ab"])
@pytest.mark.parametrize("link", ["/town/{n}?", "/town?id=7{n}&"])
def test_echoes_that_appear_later_stay_out_of_the_id(link, echo):
    results = reader()
    first = results.read(page(table(range(6), link[:-1])))
    assert ids(results.read(page(table(range(6), link + echo)))) == ids(first)


def test_an_id_column_is_the_key():
    rows = [{"id": n, "name": "Same"} for n in (1, 2, 3)]
    answer = ResultReader().read_rows(rows, total=9, next_url="http://atlas.test/2")
    assert (ids(answer), answer.keyed, answer.total) == (["1", "2", "3"], True, Total(9))
    assert follow(answer.next).url == "http://atlas.test/2"


def test_hints_choose_the_key_and_the_columns():
    results = reader(key="town", example="town=Oslo&people=821")
    row = results.read(page(table(range(6)))).rows[0]
    assert (row.id, row.cells) == ("Rome", {"town": "Rome", "people": "90"})
    with pytest.raises(HintError, match="The columns are: name"):
        reader(key="nme").read(page(table(range(6))))
    with pytest.raises(HintError, match="Paris"):
        reader(containing="Paris").read(page(table(range(6))))


def test_a_restored_reader_goes_on_alike():
    first, second = reader(), reader()
    rows = first.read(page(f"<p>60 results</p>{table(range(6))}")).rows
    revision = first.revision
    second.restore(json.loads(json.dumps(first.to_dict())), rows)
    later = page(f"<p>1 result</p>{table([8])}")
    assert second.read(later) == first.read(later)
    assert second.read(later).total == Total(1)
    assert first.revision == revision > 0


@pytest.mark.parametrize(
    ("pager", "pressed"),
    [
        (
            '<button name="go" value="p">Previous</button>'
            '<button name="go" value="n">Next</button>',
            {"go": "n"},
        ),
        (
            '<div class="pager"><button name="p" value="1">1</button>'
            '<button name="p" value="2">2</button></div>',
            {"p": "2"},
        ),
        (
            """<a href="javascript:__doPostBack('grid','Page$2')">...</a>""",
            {"__EVENTTARGET": "grid", "__EVENTARGUMENT": "Page$2"},
        ),
    ],
)
def test_pagers_that_are_forms(pager, pressed):
    form = f'<form method="post"><input type="hidden" name="state" value="é">{pager}</form>'
    request = follow(reader().read(page(table(range(6)) + form)).next)
    assert (request.method, request.url) == ("POST", "http://atlas.test/find")
    assert dict(parse_qsl(request.body.decode())) == {"state": "é", **pressed}


@pytest.mark.parametrize(
    "form",
    [
        '<form method="post"><button disabled>Next</button></form>',
        '<form method="post" action="/pay"><button>Next</button></form>',
        '<form method="post"><input name="email"><button>Continue</button></form>',
        '<form method="post"><input name="answer"><button>Next</button></form>',
        '<form method="post"><button>Save and continue</button></form>',
    ],
)
def test_buttons_that_turn_no_page(form):
    assert reader().read(page(table(range(6)) + form)).next is None


def test_options_that_appear_once_a_parent_is_chosen():
    form = """<form action="/find"><select name="land"><option value="">All<option>Peru</select>
    <select name="town" {}><option value="">All{}</select></form>"""
    answer = reader(form.format("disabled", "")).read(
        page(form.format("", "<option>Lima") + table(range(6)))
    )
    assert answer.options == {"town": (Option("Lima", "Lima"),)}


def test_a_dependent_option_is_sent_with_the_view_state_that_offered_it():
    html = """<form method="post" id="search"><input type="hidden" name="__VIEWSTATE" value="{}">
    <select name="land"><option value="">All<option {}>Peru</select>
    <select name="town"><option value="">All{}</select></form>"""
    first = page(html.format("start", "", ""))
    results = ResultReader(find_search_form(first), first)
    results.read(page(html.format("peru", "selected", "<option>Lima") + table(range(6))))
    form = find_search_form(first)
    ResultReader(form, first).restore(json.loads(json.dumps(results.to_dict())))
    peru = Query().where("land", ("Peru",))
    assert form.fill(peru).body == b"__VIEWSTATE=start&land=Peru&town="
    assert form.fill(peru.where("town", ("Lima",))).body == b"__VIEWSTATE=peru&land=Peru&town=Lima"


def test_a_grid_with_its_pager_in_its_last_row():
    def grid(numbers, pager):
        last = f'<tr><td colspan="3"><table><tr>{pager}</tr></table></td></tr></table>'
        return page(f'<form method="post">{table(numbers).replace("</table>", last)}</form>')

    link = """<td><a href="javascript:__doPostBack('grid','Page${0}')">{0}</a></td>"""
    results = reader()
    first = results.read(grid(range(9), "<td><span>1</span></td>" + link.format(2)))
    last = results.read(grid([9], link.format(1) + "<td><span>2</span></td>"), first.next)
    assert ids(first) + ids(last) == [f"/town/{n}" for n in range(10)]
    assert b"Page%242" in follow(first.next).body
    assert last.next is None


def test_a_lone_first_row_keeps_its_id_parameter():
    results = reader('<form action="/find"><input name="id"><input name="q"></form>')
    results.read(page(table([7], "/town?id={n}")))
    assert ids(results.read(page(table([2, 5], "/town?id={n}")))) == ["/town?id=2", "/town?id=5"]
