"""Pagers that are not plain links, and the controls that only look like them."""

import random
from html import escape
from urllib.parse import parse_qsl

import pytest

from harvest_core.pager.controls.choice import next_in_markup
from harvest_core.pager.submission import Submission

SITE = "http://shop.test"
TEAS = "".join(
    f'<li class="tea"><a href="/t/{n}">Green tea no. {n}</a> £{n}</li>' for n in range(5)
)
LIST = f"<ul>{TEAS}</ul>"
STATE = (
    '<input type="hidden" name="__VIEWSTATE" value="s"><input type="hidden" name="__EVENTTARGET">'
)
HIDDEN_PAGE = (
    '<form name="f" method="post"><input type="hidden" name="pageNo" id="at" value="1"></form>'
)


def after(body, at="/teas", posted=None):
    sent = Submission("POST" if posted else "GET", SITE + at, (posted or "").encode())
    return next_in_markup(f"<html><body>{body}</body></html>", sent)


def asked(body, at="/teas", posted=None):
    """The address for a GET, and the fields for a POST."""
    sent = after(body, at, posted)
    if sent and sent.method == "POST":
        return dict(parse_qsl(sent.body.decode()))
    return sent and sent.url.removeprefix(SITE)


def postback(target, argument, label):
    return f"""<a href="javascript:__doPostBack('{target}','{argument}')">{label}</a>"""


def web_form(body):
    return f'<form method="post" action="./teas">{STATE}<input name="search">{body}</form>'


@pytest.mark.parametrize(
    "control",
    [
        '<button data-url="{}">Load more</button>',
        '<a href="#" data-href="{}">Show 20 more teas</a>',
        '<a href="javascript:void(0)" data-endpoint="{}">Next</a>',
        '<div class="js-load-more" data-source="{}"><span>Näytä</span></div>',
        '<div hidden data-next-url="{}"></div>',
        '<input type="hidden" id="next-page" value="{}">',
        """<button onclick="location.href='{}'">Next</button>""",
        """<input type="button" value="Next" onclick="window.location='{}';return false">""",
        """<a href="javascript:more('{}')">More</a>""",
        '<div hx-get="{}" hx-trigger="intersect once"><img src="/wait.gif"></div>',
        '<button data-hx-get="{}">More</button>',
        '<turbo-frame id="next" src="{}" loading="lazy"></turbo-frame>',
        '<div up-defer="reveal" up-href="{}"></div>',
        '<a href="{}" data-remote="true">Show more</a>',
        '<a href="{}" class="load-more">Lisää</a>',
    ],
)
@pytest.mark.parametrize(
    "url", ["/teas?page=2", "/ajax/rows?page=2", "/teas?after=b7x", "/rows?offset=5", "/teas/2"]
)
def test_an_address_in_any_attribute(control, url):
    assert asked(LIST + control.format(url)) == url


@pytest.mark.parametrize(
    ("control", "at", "expected"),
    [
        ('<button data-url="/teas?page=2">Lisää</button>', "/teas", "/teas?page=2"),
        ('<form><input type="hidden" name="p" value="2"><button>Zaidi</button>', "/", "/?p=2"),
        ('<a data-url="/?until=2024-05-01">Load more</a>', "/", "/?until=2024-05-01"),
        ('<button data-url="/more/b7x">Load more</button>', "/teas", "/more/b7x"),
        ('<button data-url="/rows" data-page="2">More</button>', "/teas", "/rows?page=2"),
        ('<button data-url="/rows" data-page="1">More</button>', "/teas", "/rows?page=2"),
        ('<button data-url="/rows" data-page="3">More</button>', "/rows?page=2", "/rows?page=3"),
        ('<button data-url="/r?a=b" data-offset="5">More</button>', "/teas", "/r?a=b&offset=5"),
        ('<button data-url="/p/{page}" data-next-page="2">More</button>', "/", "/p/2"),
        ('<button data-url="/r" data-cursor="b7x">More</button>', "/teas", "/r?cursor=b7x"),
        ('<a href="#" data-page="3">Next</a>', "/teas?p=2", "/teas?p=3"),
        ('<button data-page="2" data-max-pages="2">More</button>', "/teas?p=2", None),
        ('<button data-page="2">Load more</button>', "/teas", None),
        ('<button data-url="/teas?page=1">Next</button>', "/teas?page=3", None),
        ('<button data-url="/rows?page=2">Load more</button>', "/rows?page=2", None),
    ],
)
def test_a_number_counts_where_the_address_can_be_told(control, at, expected):
    assert asked(LIST + control, at) == expected


def test_the_list_itself_may_name_its_next_page():
    assert asked(f'<ul data-next="/rows?page=2">{TEAS}</ul>') == "/rows?page=2"
    assert asked(f'<ul data-url="/rows?page=1">{TEAS}</ul>') is None
    last = (
        '<li class="tea" hx-get="?page=2" hx-trigger="revealed"><a href="/t/9">Black tea</a></li>'
    )
    assert asked(f"<ul>{TEAS}{last}</ul>") == "/teas?page=2"


def test_htmx_sends_its_values_and_headers():
    body = f"""<div hx-headers='{{"X-Token": "t"}}' hx-target="#rows">
    <input id="q" name="q" value="é">{LIST}
    <button hx-VERB="/contacts" hx-vals='{{"page": 2}}' hx-include="#q">More</button></div>"""
    assert asked(body.replace("VERB", "get")) == "/contacts?q=%C3%A9&page=2"
    assert asked(body.replace("VERB", "post")) == {"q": "é", "page": "2"}
    assert dict(after(body.replace("VERB", "get")).headers) == {
        "HX-Request": "true",
        "HX-Current-URL": f"{SITE}/teas",
        "HX-Target": "rows",
        "X-Token": "t",
    }


def test_only_another_address_is_asked_as_a_script_would():
    button = LIST + '<button data-url="{}?page=2">More</button>'
    assert "X-Requested-With" in dict(after(button.format("/rows")).headers)
    assert "X-Requested-With" not in dict(after(button.format("/teas")).headers)


@pytest.mark.parametrize(
    ("pager", "expected"),
    [
        ('<form><button name="page" value="2">Next</button></form>', "/teas?page=2"),
        (
            '<form action="/rows" method="post"><input type="hidden" name="offset" value="5">'
            '<input type="submit" value="More"></form>',
            {"offset": "5"},
        ),
        (
            '<form method="post" id="f"></form><button form="f" name="to" value="n">›</button>',
            {"to": "n"},
        ),
        (
            '<form><select name="page"><option>1<option selected>2<option>3</select></form>',
            "/teas?page=3",
        ),
        ('<form><select name="page"><option>1<option selected>2</select></form>', None),
        (
            '<select class="pages" onchange="location=this.value"><option value="/a">Page 1'
            '<option value="/a?page=2">Page 2</select>',
            "/a?page=2",
        ),
        (
            HIDDEN_PAGE + '<p><b>1</b> <a href="javascript:go(2)">2</a></p><script>'
            "function go(n) { document.f.pageNo.value = n; document.f.submit() }</script>",
            {"pageNo": "2"},
        ),
        (
            HIDDEN_PAGE
            + """<a href="#" onclick="turn('2'); return false">Next</a><script>
            var turn = function(at) { if (at) { $("#at").val(at); }
            $("form").submit(); }</script>""",
            {"pageNo": "2"},
        ),
        (
            HIDDEN_PAGE.replace("1", "2") + '<a href="#" onclick="document.f.submit()">Next</a>',
            {"pageNo": "2"},
        ),
        (HIDDEN_PAGE + '<a href="javascript:goPage(2)">Next</a>', {"pageNo": "2"}),
        (
            '<a href="javascript:go(2)">Next</a>'
            '<script>function go(page) { location.href = "?kind=a&page=" + page; }</script>',
            "/teas?kind=a&page=2",
        ),
        (
            '<a href="javascript:go(2)">Next</a>'
            '<script>function go(page) { location.href = "?page=" + page + filters; }</script>',
            None,
        ),
        (
            """<form method="post" id="f"><a href="#" onclick="mojarra.jsfcljs(
            document.getElementById('f'),{'f:next':'f:next'},'');return false">Next</a></form>""",
            {"f:next": "f:next"},
        ),
    ],
)
def test_forms_and_the_scripts_that_submit_them(pager, expected):
    assert asked(LIST + pager) == expected


def test_numbers_that_mark_no_page_go_by_the_request():
    buttons = "".join(f'<button name="page" value="{n}">{n}</button>' for n in (1, 2, 3))
    body = f'{LIST}<form method="post">{buttons}</form>'
    assert [asked(body, posted=f"page={n}") for n in (1, 2, 3)] == [
        {"page": "2"},
        {"page": "3"},
        None,
    ]


@pytest.mark.parametrize("kind", ["grid", "links", "buttons"])
def test_postbacks_lead_through_every_window_of_numbers(kind):
    def control(n, label):
        if kind == "buttons":
            return f'<input type="submit" name="dp$ctl{n}" value="{label}">'
        return postback(*(("grid", f"Page${n}") if kind == "grid" else (f"dp$ctl{n}", "")), label)

    for current in range(1, 10):
        start = (current - 1) // 3 * 3 + 1
        cells = [control(start - 1, "...")] * (start > 1)
        cells += (
            f"<span>{n}</span>" if n == current else control(n, n) for n in range(start, start + 3)
        )
        cells += [control(start + 3, "...")] * (start < 7)
        fields = asked(web_form(f"{LIST}<div>{' '.join(cells)}</div>"))
        if current == 9:
            assert fields is None
        else:
            assert {f"Page${current + 1}", f"dp$ctl{current + 1}"} & {*fields, *fields.values()}


@pytest.mark.parametrize(
    ("control", "pressed"),
    [
        (
            postback("gvRegister", "Page$2", "2"),
            {"__EVENTTARGET": "gvRegister", "__EVENTARGUMENT": "Page$2"},
        ),
        (postback("c$lnkNext", "", "Next"), {"__EVENTTARGET": "c$lnkNext"}),
        (
            """<input type="image" src="r.gif" onclick="__doPostBack('g','Page$Next')">""",
            {"__EVENTTARGET": "g", "__EVENTARGUMENT": "Page$Next"},
        ),
        (
            '<input type="image" name="c$imgNext" src="r.gif">',
            {"c$imgNext.x": "1", "c$imgNext.y": "1"},
        ),
        ('<input type="submit" name="c$b2" value="Next &gt;">', {"c$b2": "Next >"}),
    ],
)
def test_next_in_a_form_that_spans_the_page(control, pressed):
    last = postback("g", "Page$Last", "&gt;&gt;")
    assert asked(web_form(LIST + control + last)) == {"__VIEWSTATE": "s", **pressed}


@pytest.mark.parametrize(
    "control",
    [
        '<button data-url="/teas?page=2" disabled>Load more</button>',
        '<button data-url="/teas?page=2" style="display: none">Load more</button>',
        '<button data-url="http://other.example/teas?page=2">Load more</button>',
        '<button data-url="/comments?page=2">Load more</button>',
        '<section id="comments"><button data-url="/teas?page=2">Load more</button></section>',
        '<div class="carousel"><button data-url="/slides?page=2">Next</button></div>',
        '<button data-url="/teas?facet=brand">Show more</button>',
        '<button data-url="/cart/add?page=2">More</button>',
        '<button data-url="/login?page=2">Load more</button>',
        '<a href="#" data-url="/teas?page=2" data-method="delete">Next</a>',
        '<button hx-post="/teas/7/vote">More</button>',
        '<button hx-delete="/teas?page=2">Next</button>',
        """<button hx-get="/teas" hx-vals="js:{page: next()}">More</button>""",
        '<div hx-get="/weather" hx-trigger="revealed"></div>',
        '<turbo-frame id="user" src="/account" loading="lazy"></turbo-frame>',
        '<form method="post" action="/checkout"><button>Next</button></form>',
        '<form method="post"><button>Continue</button></form>',
        '<form method="post"><input type="hidden" name="step"><button>Next</button></form>',
        '<form method="post"><input type="hidden" name="page" value="2"><p>Did you like it?'
        '<input type="radio" name="a" value="1"></p><button>Next page</button></form>',
        '<form method="post"><input type="hidden" name="page" value="2">'
        '<button name="action" value="delete">Next</button></form>',
        '<form method="post"><input type="password" name="word"><button>Next</button></form>',
        '<form method="post"><select name="qty"><option>1<option>2</select></form>',
        '<form method="post"><input type="hidden" name="page" value="1">'
        '<button onclick="this.form.page.value++">Next</button></form>',
        '<form action="/checkout" method="post"><button name="page" value="2">Next</button></form>',
        web_form('<input type="submit" name="next" title="Next Page" onclick="return false;">'),
        '<form method="post"><input type="hidden" name="csrf" value="t"><button>Dalej</button>',
        '<form method="post"><input type="hidden" name="page" value="1"><button>Poista</button>',
        '<form method="post"><input type="hidden" name="_method" value="DELETE">'
        '<button name="page" value="2">Next</button></form>',
        '<form method="post"><input type="hidden" name="page" value="2"><ul>'
        + '<li><label><input type="checkbox" name="likes"> Green tea</label>' * 3
        + "</ul><button>Weiter</button></form>",
        '<p>1 <option onclick="go(2)">2</option>',
        '<button data-url="/teas?page=1&poista=3">Poista</button>',
        '<button data-url="/teas?page=2&delete=3">Next</button>',
        web_form('<input type="submit" name="Wizard1$Nav$NextButton" value="Next">'),
        web_form(postback("grid", "Select$1", "2")),
        web_form(postback("Calendar1", "V8700", "&gt;")),
        web_form('<a class="aspNetDisabled">Next</a>' + postback("g", "Page$Prev", "&lt;")),
    ],
)
def test_controls_that_turn_no_page(control):
    assert asked(LIST + control) is None


@pytest.mark.parametrize(
    "control", ['<button data-url="/t/{}?page=2">More</button>', postback("r$c{}", "", "›")]
)
def test_what_every_record_has_is_no_pager(control):
    rows = "".join(f"<li><b>Tea {n}</b> {control.format(n)}</li>" for n in range(4))
    assert asked(web_form(f"<ul>{rows}</ul>")) is None


@pytest.mark.parametrize(
    ("heading", "is_pressed"),
    [("Your orders", True), ("Votre panier", False), ("Оформление заказа", False)],
)
def test_a_bare_next_is_not_pressed_in_a_purchase(heading, is_pressed):
    form = '<form method="post"><button name="go" value="on">Next</button></form>'
    assert bool(asked(f"<h1>{heading}</h1>{LIST}{form}")) is is_pressed


@pytest.mark.parametrize(
    ("field", "button", "is_pressed"),
    [
        ('<input type="checkbox" name="id" value="7">', 'name="page" value="2"', True),
        ('<input type="checkbox" name="id" value="7" checked>', 'name="page" value="2"', False),
        ('<input name="amount[]" value="1">', 'name="page" value="2"', True),
        ('<input name="amount[]" value="1">', 'name="go"', False),
        ('<select name="mark[]"><option>1<option>2</select>', 'name="go"', False),
    ],
)
def test_no_answers_for_the_rows_are_sent(field, button, is_pressed):
    rows = LIST.replace("</li>", f"{field}</li>")
    assert bool(asked(f'<form method="post">{rows}<button {button}>Next</button>')) is is_pressed


def test_the_filters_of_a_form_that_spans_the_page_are_no_answers():
    filters = "".join(f'<select name="List{n}"><option>All</select>' for n in range(3))
    assert asked(web_form(filters + LIST + postback("on", "", "Next")))["__EVENTTARGET"] == "on"


def test_next_page_with_the_title_of_its_first_record():
    title = "A very long title, of a page that is about the teas of the hills"
    link = f'<a href="/teas?from=B">Next page ({title})</a>'
    assert asked(f'<a href="/teas?to=A">Previous page (A)</a>{link}{LIST}') == "/teas?from=B"


def test_the_next_number_goes_before_a_next_that_may_skip_ten():
    pager = f"<b>1</b> {postback('r$c2', '', '2')} {postback('next', '', 'Next')}"
    assert asked(web_form(f"{LIST}<p>{pager}</p>"))["__EVENTTARGET"] == "r$c2"


def test_a_select_that_posts_back():
    select = (
        r"""<select name="ddlPage" onchange="setTimeout('__doPostBack(\'ddlPage\',\'\')', 0)">"""
    )
    fields = asked(web_form(f"{LIST}{select}<option selected>1<option>2</select>"))
    assert (fields["__EVENTTARGET"], fields["ddlPage"]) == ("ddlPage", "2")


def test_a_token_that_changes_makes_no_other_list():
    buttons = "".join(f'<button name="page" value="{n}">{n}</button>' for n in (1, 2, 3))
    body = f'{LIST}<form method="post"><input type="hidden" name="token" value="b">{buttons}</form>'
    assert asked(body, posted="token=a&page=2") == {"token": "b", "page": "3"}


def test_a_fragment_keeps_what_its_page_included():
    fragment = f'{TEAS}<li hx-get="/rows?page=3" hx-include="#q" hx-trigger="revealed"></li>'
    sent = next_in_markup(fragment, Submission("GET", f"{SITE}/rows?page=2&q=green"))
    assert sent.url == f"{SITE}/rows?page=3&q=green"


@pytest.mark.parametrize(
    "control",
    [
        '<form hx-get="/teas" hx-trigger="revealed">@</form>',
        '<form hx-get="/teas">@<button>More</button></form>',
        '<form>@<a hx-get="/teas" hx-include="closest form">Next</a></form>',
        '<div hx-get="/teas" hx-include="find input" hx-trigger="revealed">@</div>',
        """<div hx-headers="js:{t: token()}"><b hx-get="?page=2" hx-include="[">Lisää</b></div>""",
    ],
)
def test_htmx_includes_inputs(control):
    hidden = '<input type="hidden" name="page" value="2">'
    assert asked(LIST + control.replace("@", hidden)) == "/teas?page=2"


def test_a_list_of_comments_may_be_the_page_s_own():
    body = f'{LIST}<button data-url="/rows?page=2">More comments</button>'
    assert asked(f"<h1>Latest comments</h1>{body}") == "/rows?page=2"
    assert asked(f"<h1>Green tea</h1>{body}") is None


def test_odd_controls_give_a_request_or_none():
    names = (
        "data-url data-page data-max hx-get hx-post hx-vals hx-include hx-headers onclick href name"
    )
    values = [
        "", "2", "²", "9" * 5000, "/teas?page=2", "http://[", "//", "[1]", '{"a": {"b": [1]}}',
        "a::text", "closest", "javascript:goPage(2)", "f.page.value=1+1", "location='é'", "page",
        "__doPostBack('g','Page$²')", "?page={page}",
    ]  # fmt: skip
    chance = random.Random(1)
    for _ in range(600):
        tag = chance.choice(["a", "button", "select", "form", "input", "turbo-frame"])
        attributes = (
            f'{n}="{escape(chance.choice(values))}"' for n in chance.sample(names.split(), 3)
        )
        label = chance.choice(["Next", "2", "...", "Load more", "<option>1<option>2"])
        control = f"<{tag} {' '.join(attributes)}>{label}</{tag}>"
        sent = after(web_form(LIST + control) + HIDDEN_PAGE)
        assert sent is None or sent.url.startswith(SITE), control
