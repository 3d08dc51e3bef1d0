from datetime import date
from decimal import Decimal
from email import message_from_bytes
from urllib.parse import parse_qsl, urlsplit

import pytest
from lxml.html import document_fromstring
from scrapy.http import HtmlResponse

from harvest_core.rows.identity import Identity
from harvest_core.rows.totals import stated_totals
from scrapy_deepweb import find_search_form
from scrapy_deepweb.planning import Choice, Option, Order, Query, Range, Span, Switch, Text, Total
from scrapy_deepweb.sources import FormError

URL = "http://shop.test/cars/?from=menu"
SELECT = '<select name="make"><option value="">Any<option>Audi<option>Fiat</select>'


def find(html, encoding="utf-8"):
    return find_search_form(HtmlResponse(URL, body=html, encoding=encoding))


def search_form(inputs, attributes=""):
    return find(f"<form {attributes}>{inputs}<button>Search</button></form>")


def sent(form, query=None):
    return parse_qsl(urlsplit(form.fill(query or Query()).url).query, keep_blank_values=True)


@pytest.mark.parametrize(
    "other",
    [
        '<form><input name="user"><input type="password" name="p"><button>Go</button></form>',
        f'<form><input name="courriel">{SELECT}<button>OK</button></form>',
        f'<form action="/newsletter"><input name="a">{SELECT}<button>OK</button></form>',
        f'<form><textarea name="t"></textarea>{SELECT}<button>Go</button></form>',
        f'<form><input name="n">{SELECT}<button>In den Warenkorb</button></form>',
        f'<form action="/search/7"><input name="title">{SELECT}<button>Save</button></form>',
        f'<form method="post"><input name="n">{SELECT}<button>OK</button></form>',
        '<form><select name="language"><option>en<option>de</select></form>',
    ],
)
def test_other_forms_are_never_chosen(other):
    assert find(other) is None
    assert find(f'{other}<form id="it"><input name="q"></form>').element.get("id") == "it"


def test_the_form_with_filters_beats_the_site_search():
    html = f"""<form action="/search"><input name="q"></form>
    <form id="it">{SELECT}<input name="min"><input name="max"><button>Anzeigen</button>
    <select name="b"><option>1</select></form>"""
    assert find(html).element.get("id") == "it"


@pytest.mark.parametrize(
    ("option", "value"),
    [
        ('<option value="">-----', ""),
        ('<option value="0">Toutes régions', "0"),
        ('<option value="*">Egal was', "*"),
        ('<option value="-1">Make', "-1"),
        ("<option>All makes", "All makes"),
        ('<option value="99">全部', "99"),
    ],
)
def test_any_is_submitted_in_place_of_the_default(option, value):
    form = search_form(
        f'<label>Make <select name="m">{option}<option selected>Fiat</select></label>'
    )
    assert form.fields == [Choice("m", (Option("Fiat", "Fiat"),))]
    assert sent(form) == [("m", value)]


def test_zero_can_be_a_real_value():
    (doors,) = search_form('<select name="doors"><option>0<option>2</select>').fields
    assert doors.required
    assert len(doors.options) == 2


def test_every_kind_of_control():
    form = search_form(
        """<input type="hidden" name="token" value="t"><input name="q" value="Type here">
        <input type="radio" name="fuel" value="d"> Diesel
        <input type="radio" name="fuel" value="e"> E
        <input type="checkbox" name="c[]" value="1" checked> Red (12)
        <input type="checkbox" name="c[]" value="2"> Blue (3)
        <input type="checkbox" name="new" checked> <input name="off" disabled>
        <input type="number" name="a" step="0.5" value="3"> – <input type="number" name="b">
        <input name="datumVon" placeholder="TT.MM.JJJJ"> <input name="datumBis">
        <select name="sort"><option>new<option>old</select>
        <select name="perPage"><option>10<option>50</select>"""
    )
    assert form.fields == [
        Choice("fuel", (Option("d", "Diesel"), Option("e", "E"))),
        Choice("c[]", (Option("1", "Red"), Option("2", "Blue")), multiple=True),
        Switch("new", "on", ticked=True),
        Order("sort", ("old",)),
        Range("a..b", Decimal("0.1")),
        Range("datumVon..datumBis", dates=True),
        Text("q"),
    ]
    query = (
        Query()
        .where("c[]", ("1", "2"))
        .where("a..b", Span(Decimal("-1.50"), Decimal(100)))
        .where("datumVon..datumBis", Span(Decimal(date(2024, 3, 9).toordinal()), None))
    )
    assert sent(form, query) == [
        *[("token", "t"), ("q", ""), ("c[]", "1"), ("c[]", "2"), ("a", "-1.5"), ("b", "100")],
        *[("datumVon", "09.03.2024"), ("datumBis", ""), ("sort", "new"), ("perPage", "50")],
    ]


def test_the_search_button_is_pressed_and_no_other():
    form = find(
        f"""<base href="/v2/"><form action="old">{SELECT}<button name="do" value="x">Delete</button>
        <button name="do" value="go" formaction="find?x=1">Find</button></form>"""
    )
    assert form.fill(Query()).url == "http://shop.test/v2/find?make=&do=go"


def test_inputs_outside_the_element_belong_to_the_form():
    assert find(
        f'<form id="search"></form>{SELECT.replace("<select", "<select form=search")}'
    ).fields
    in_table = f'<table><tr><td><form action="/search"></td><td>{SELECT}</td></tr></form></table>'
    assert find(in_table).fields


def test_values_are_sent_in_the_pages_charset():
    form = find('<form action="/search"><select name="o"><option>Köln</select></form>', "cp1252")
    assert form.fill(Query()).url == "http://shop.test/search?o=K%F6ln"


def test_multipart():
    form = search_form(SELECT, 'method="POST" enctype="multipart/form-data"')
    post = form.fill(Query().where("make", ("Fiat",)))
    message = message_from_bytes(f"Content-Type: {post.content_type}\n\n".encode() + post.body)
    (part,) = message.get_payload()
    assert (post.method, post.url) == ("POST", URL)
    assert (part.get_param("name", header="content-disposition"), part.get_payload()) == (
        "make",
        "Fiat",
    )


@pytest.mark.parametrize(
    ("text", "total"),
    [
        ("Showing 1–20 of <b>1,966</b> cars", Total(1966)),
        ("Zeige 1 bis 20 von 17.190", Total(17190)),
        ("318件中1-20件を表示", Total(318)),
        ("43\u00a0320 объявлений", Total(43320)),
        ("177 shops - Page 1 of 900", Total(177)),
        ("1,000+ results", Total(1000, at_least=True)),
        ("More than 500 results", Total(500, at_least=True)),
        ("Seite 1 von 573", None),
        ("240 artikelen per pagina", None),
        ("Cars 1-20", None),
        ("0 Artikel", None),
    ],
)
def test_stated_totals(text, total):
    root = document_fromstring(f"<p>{text}</p><ul><li>Fiat 500</li></ul><p>© 2024</p>")
    statements = stated_totals(root, root.xpath("//li"), shown=20)
    assert (statements[0].total if statements else None) == total


def test_an_id_leaves_out_what_echoes_the_visit_or_the_search():
    rows = [
        {
            "seller": "http://shop.test/seller/1",
            "link": f"http://shop.test/car?make=Fiat&id={car}&pos={place}&PHPSESSID=x",
        }
        for place, car in enumerate([70, 31, 55])
    ]
    identity = Identity.learn(rows, {"seller": "link", "link": "link"}, {"make"})
    assert identity.key(rows[1]) == "http://shop.test/car?id=31"


def test_ids_that_happen_to_count_up_are_kept():
    rows = [{"link": f"http://shop.test/car?id={car}"} for car in (1, 2, 3)]
    assert Identity.learn(rows, {"link": "link"}, ()).key(rows[1]) == rows[1]["link"]


def test_selects_for_a_minimum_and_a_maximum():
    amounts = '<option value="1">€1,000<option value="2" selected>€5,000<option value="3">€9,000'
    form = search_form(
        f"""<select name="priceFrom"><option value="">From{amounts}</select>
        <select name="priceTo"><option value="">To{amounts}</select>
        <select name="min_doors"><option>2<option selected>4</select>"""
    )
    (price,) = form.fields
    assert price.stops == (1000, 5000, 9000)
    query = Query().where(price.name, Span(Decimal(5000)))
    assert sent(form, query) == [("priceFrom", "2"), ("priceTo", ""), ("min_doors", "2")]


@pytest.mark.parametrize(
    ("names", "ranges"),
    [
        ("min_a min_b max_a max_b", ["min_a..max_a", "min_b..max_b"]),
        ("size__lte size__gte", ["size__gte..size__lte"]),
        ("size_0 size_1 q", ["size_0..size_1"]),
        ("day day_end", ["day..day_end"]),
        ("c$txtMinPay c$txtMaxPay", ["c$txtMinPay..c$txtMaxPay"]),
        ("min_price max_weight", []),
    ],
)
def test_plain_boxes_pair_up_by_name(names, ranges):
    form = search_form("".join(f'<input name="{name}">' for name in names.split()))
    assert [field.name for field in form.fields if isinstance(field, Range)] == ranges


@pytest.mark.parametrize(
    ("attributes", "written"),
    [
        ('type="date"', "2024-03-09"),
        ('type="datetime-local"', "2024-03-09T23:59"),
        ('placeholder="mm/dd/yyyy"', "03/09/2024"),
        ('placeholder="jj/mm/aaaa"', "09/03/2024"),
        ('data-date-format="dd-mm-yy"', "09-03-2024"),
        ('value="25/12/2020"', "09/03/2024"),
        ('value="12/25/2020"', "03/09/2024"),
        ('value="2020-01-01"', "2024-03-09"),
        ('class="datepicker"', "2024-03-09"),
    ],
)
def test_date_formats(attributes, written):
    form = search_form(f'<input name="from" {attributes}><input name="to" {attributes}>')
    query = Query().where("from..to", Span(None, Decimal(date(2024, 3, 9).toordinal())))
    assert sent(form, query) == [("from", ""), ("to", written)]


def test_controls_that_only_look_like_filters():
    form = find(
        f"""<form id="filters" method="get"><input type="submit" name="rm_make" value="–">
        <select name="make_op"><option value="eq">is<option value="ne" selected>is not</select>
        {SELECT}<input type="submit" name="add" value="+">
        <fieldset><legend>Columns</legend>
        <label><input type="checkbox" name="c" value="1" checked> Make</label>
        <label><input type="checkbox" name="c" value="2"> Price</label></fieldset>
        <select name="g"><option><option>Make<option>Price</select>
        <label>Cars per page <input name="n" value="50"></label>
        <input type="submit" name="go" value="Update"></form>"""
    )
    assert [field.name for field in form.fields] == ["make"]
    rest = [("c", "1"), ("g", ""), ("n", "50"), ("go", "Update")]
    assert sent(form) == [("make_op", "ne"), ("make", ""), *rest]
    fiat = Query().where("make", ("Fiat",))
    assert sent(form, fiat) == [("make_op", "eq"), ("make", "Fiat"), *rest]


def test_a_form_that_spans_the_page():
    form = find(
        f"""<form method="post"><input type="hidden" name="__EVENTTARGET">
        <div><input name="site"><input type="submit" name="top" value="Search"></div>
        <div>{SELECT}<input name="town">
        <a href="javascript:__doPostBack('main$find','')">Search</a></div></form>"""
    )
    assert form.fill(Query()).body == (
        b"__EVENTTARGET=main%24find&site=&make=&town=&__EVENTARGUMENT="
    )


def test_image_buttons_send_a_position():
    form = find(f'<form>{SELECT}<input type="image" name="go" alt="Search"></form>')
    assert sent(form) == [("make", ""), ("go.x", "1"), ("go.y", "1")]


def test_fresh_tokens_leave_the_fields_alone():
    html = '<form action="/search"><input type="hidden" name="t" value="{}">{}</form>'
    form = find(html.format("old", SELECT))
    newer = html.format("new", SELECT.replace("Audi", "Seat"))
    fresh = form.refreshed(HtmlResponse(URL, body=newer, encoding="utf-8"))
    assert (sent(fresh), fresh.fields) == ([("t", "new"), ("make", "")], form.fields)
    with pytest.raises(FormError):
        form.refreshed(HtmlResponse(URL, body="<p>Gone</p>", encoding="utf-8"))
