"""Which fields a site's detail pages give."""

import json

import pytest

from harvest_core.details import Aligner, link_column, read_page

FRAME = """<html><body><header><h1>Pot shop</h1><p>Basket: {n} items</p></header>
<nav><ul><li>Next: pot {n}</li></ul></nav><div>{body}</div>
<div class="related"><p>Also bought: pot {n}0</p></div>
<div><p>Note: we ship daily</p><p>Every pot is packed by hand in our own workshop.</p></div>
<footer>Served in: {n} ms</footer></body></html>"""


def fields(*bodies, row=None):
    pages = [
        read_page(FRAME.format(n=n, body=body), f"http://a/pot/{n}")
        for n, body in enumerate(bodies)
    ]
    aligner = Aligner()
    for page in pages:
        aligner.study(page)
    return [aligner.fields(page, row or {}) for page in pages]


@pytest.mark.parametrize(
    ("whole", "pair"),
    [
        ("<dl>{}</dl>", "<dt>{}</dt><dd>{}</dd>"),
        ("<dl>{}</dl>", "<div><dt>{}:</dt><dd>{}</dd></div>"),
        ("<table>{}</table>", "<tr><th>{}</th><td>{}</td></tr>"),
        ("<table>{}</table>", "<tr><td>{}</td><td>{}</td></tr>"),
        ("<table><tr>{}</tr></table>", "<th>{}:</th><td>{}</td>"),
        ("<table><tr>{}</tr></table>", "<td><b>{}</b></td><td>{}</td>"),
        ("<ul>{}</ul>", "<li>{}: {}</li>"),
        ("<p>{}</p>", "{}: {}<br>"),
        ("<p>{}</p>", "<b>{}:</b> <a href='/x'>{}</a> "),
        ("<div>{}</div>", "<div><div>{}:</div><div>{}</div></div>"),
        ("<div>{}</div>", "<div><span class='spec-label'>{}</span><span>{}</span></div>"),
        ("<div itemscope>{}</div>", "<span itemprop='{}'>{}</span>"),
    ],
)
def test_labels_name_the_values_wherever_they_stand(whole, pair):
    records = [
        {"glaze": "blue", "size": "1 l", "maker": "Ann"},
        {"size": "2 l", "maker": "Ann"},
        {"maker": "Ann", "glaze": "red", "size": "3 l"},
    ]
    bodies = [
        whole.format("".join(pair.format(k.title(), v) for k, v in record.items()))
        for record in records
    ]
    assert fields(*bodies) == records


def test_a_blank_does_not_take_what_follows():
    body = "<p>Size: {}</p><p>Glaze: {}</p><p>Sold out</p>"
    first, _ = fields(body.format("", ""), body.format("2 l", "red"))
    assert first == {"size": None, "glaze": None}


def test_the_heading_and_the_main_text():
    texts = ["Be warned: this pot pours faster than any other we sell.", "A round pot " * 4 + "."]
    found = fields(*(f"<h2>Pot {n}</h2><p>{text}</p>" for n, text in enumerate(texts)))
    assert found == [{"heading": f"Pot {n}", "description": t} for n, t in enumerate(texts)]


def test_a_table_of_other_records_gives_nothing():
    offers = "<table><tr><th>Shop<th>Price<tr><td>Ann<td>{0}<tr><td>Bo<td>{0}</table>"
    found = fields(*(f"<p>Size: {n}</p>{offers.format(n)}" for n in "12"))
    assert found == [{"size": "1"}, {"size": "2"}]


@pytest.mark.parametrize(
    "other",
    [
        "<dl><dt>Mug {0}, now $4<dd>Buy</dl>",
        "<table><tr><th>{0}.5<td>7</table>",
        "<div><p>Care of pot {0} includes:</p></div>",
    ],
)
def test_offers_numbers_and_lead_ins_are_no_labels(other):
    found = fields(*(f"<p>Size: {n}</p>{other.format(n)}" for n in "12"))
    assert found == [{"size": "1"}, {"size": "2"}]


def test_an_error_page_is_no_record():
    pots = [f"<h2>Pot {n}</h2><p>Size: {n}</p>" for n in range(8)]
    *_, bare, error = fields(*pots, "<h2>Betty</h2>", "<h2>Log in</h2>", row={"title": "Betty"})
    assert (bare, error) == ({"heading": "Betty"}, None)


def test_a_rows_own_columns_are_kept_even_if_they_come_late():
    aligner = Aligner()
    assert aligner.columns([{"size": 1}], [{"size": "S", "glaze": "red"}]) == [
        {"detail_size": "S", "glaze": "red"}
    ]
    assert aligner.columns([{"glaze": 1}], [{"glaze": "blue"}]) == [
        {"detail_size": None, "detail_glaze": "blue"}
    ]


def test_the_link_of_rows_that_a_spider_parsed():
    rows = [
        {"image": f"http://a/{n}.jpg", "shop": "http://a/", "url": f"http://a/{n}"} for n in "12"
    ]
    assert link_column(rows) == "url"


def script(data):
    return f"<script type='application/ld+json'>{json.dumps(data)}</script>"


def test_json_ld_gives_the_thing_that_the_heading_names():
    pot = {
        "@type": "Product",
        "name": "Betty",
        "description": "&lt;p&gt;Round&lt;/p&gt;&lt;p&gt;Brown&lt;/p&gt;",
        "size": "large",
        "brand": {"@id": "#ann"},
        "offers": {"price": 12.5, "availability": "https://schema.org/InStock", "url": "/buy"},
        "additionalProperty": [{"name": "Spout length", "value": "9 cm"}],
        "review": [{"author": "Bo"}],
    }
    others = [
        {"@type": "Product", "name": "Mug", "sku": "7"},
        {"@type": "Organization", "@id": "#ann", "name": "Ann"},
    ]
    body = f"<h2>Betty</h2><p>Size: 2 l</p>{script({'@graph': [*others, pot]})}"
    assert fields(body, "")[0] == {
        "heading": "Betty",
        "size": "2 l",
        "description": "Round\nBrown",
        "brand": "Ann",
        "price": "12.5",
        "availability": "InStock",
        "spout_length": "9 cm",
    }


@pytest.mark.parametrize(
    "text",
    ["", "{", "[" * 100_000, "[1, null]", '{"@type": {"a": 1}}', '{"@type": "WebSite"}'],
    ids=range(6),
)
def test_useless_json_ld_is_passed_over(text):
    body = f"<script type='application/ld+json'>{text}</script><p>Size: "
    assert fields(body + "1", body + "2") == [{"size": "1"}, {"size": "2"}]


def test_json_ld_is_read_as_sites_write_it():
    text = '/* <![CDATA[ */ {"@type": "Product", "version": 1.10, "used": false, "sku": 7,}'
    found = fields(f"<script type='application/ld+json'>{text}</script>", "")[0]
    assert found == {"version": "1.10", "used": "false", "sku": "7"}


def test_a_constant_table_is_kept_unless_it_is_in_a_sidebar():
    rest = "<table><tr><th>Clay<td>red</table><aside><dl><dt>Monday<dd>closed</dl></aside>"
    found = fields(*(f"<p>Size: {n}</p>{rest}" for n in "12"))
    assert found == [{"size": n, "clay": "red"} for n in "12"]


@pytest.mark.parametrize(
    "others",
    [
        "<ul><li><a href='/pot/8'>Mug</a><br>Size: 8</li><li><a href='/pot/9'>Jug</a><br>Size: 9",
        "<h3>You may also like</h3><div><p>Size: 8</p><a href='/mug'>Mug</a></div>",
    ],
)
def test_related_items_need_no_class(others):
    assert fields(*(f"<p>Size: {n}</p>{others}" for n in "12")) == [{"size": "1"}, {"size": "2"}]


def test_values_with_no_end_tags_stay_apart():
    assert fields("<dl><dt>Glaze<dd>red<dd>blue</dl>", "")[0] == {"glaze": ["red", "blue"]}


def test_a_repeat_is_left_out_until_it_differs():
    aligner = Aligner()
    rows = [{"title": "Betty", "city": "Ely"}]
    assert aligner.columns(rows, [{"heading": "Betty", "city": "Ely"}]) == [{}]
    rows = [{"title": "Brown B…", "city": "York"}, {"title": "Jug", "city": "Hull"}]
    found = [{"heading": "Brown Betty", "city": "York"}, {"heading": "Jug"}]
    assert aligner.columns(rows, found) == [{"heading": "Brown Betty"}, {"heading": "Jug"}]


def test_values_that_agree_by_chance_are_no_repeat():
    found = [{"baths": "1"}, {"baths": "2"}]
    assert Aligner().columns([{"beds": "1"}, {"beds": "2"}], found) == found


def test_a_lone_page_is_compared_with_its_list():
    aligner, row = Aligner(), {"title": "Betty"}
    page = read_page(FRAME.format(n=1, body="<h2>Betty</h2><p>Size: 2 l</p>"))
    aligner.study(page)
    aligner.study_frame(read_page(FRAME.format(n=1, body="<h2>Betty</h2>")), [row])
    assert aligner.fields(page, row) == {"heading": "Betty", "size": "2 l"}


STORIES = [
    "A round pot that pours well.",
    "Thrown by hand from the red clay of the river.",
    "Its lid is held by a catch of brass wire.",
    "The glaze turns from green to blue in the kiln.",
    "Made for camping, with a handle that folds away.",
]


def descriptions(*bodies):
    pages = (f"<h2>Pot {'ABCDEFGH'[n]}</h2><p>Size: {n}</p>{b}" for n, b in enumerate(bodies))
    return [found.get("description") for found in fields(*pages)]


@pytest.mark.parametrize(
    "notice",
    [
        "<div class='buy'><p>Nur noch {n} Stück auf Lager, und weitere sind unterwegs.</p></div>",
        "<div class='buy'><p>Hurry! Only {n} of {name} are left, so order by six today.</p></div>",
        "<div class='availability'><p>{word} are waiting on the shelves of our shop.</p></div>",
        "<p>There are {n} in stock, which leave our workshop within two working days.</p>",
        "<p>Availability: {n} can leave our workshop within two working days.</p>",
        "<div class='description'><p class='stock'>{word} can be sent to you today.</p></div>",
    ],
)
def test_a_notice_of_stock_is_no_description(notice):
    texts, words = [*STORIES[1:], None], ["Two", "Some", "Many", "Few", "Ten"]
    bodies = [
        notice.format(n=n + 2, name=f"Pot {'ABCDE'[n]}", word=words[n]) + f"<p>{text or ''}</p>"
        for n, text in enumerate(texts)
    ]
    assert descriptions(*bodies) == texts


def test_a_notice_that_only_some_pages_have_is_no_description():
    gone = "<div><p>Dit artikel is tijdelijk uitverkocht en kan niet worden besteld.</p></div>"
    assert descriptions(gone, "", gone, "", "") == [None] * 5


def test_a_long_notice_on_one_page_does_not_displace_its_description():
    gone = f"<div class='x'><p>{'Dit artikel kan niet worden besteld. ' * 5}</p></div>"
    bodies = [gone * (n == 1) + f"<div><p>{text}</p></div>" for n, text in enumerate(STORIES[1:])]
    assert descriptions(*bodies) == STORIES[1:]


def test_variants_may_share_a_description():
    texts = [*STORIES[1:], STORIES[1]]
    assert descriptions(*(f"<div><p>{text}</p></div>" for text in texts)) == texts


def test_texts_that_differ_only_in_numbers_describe_where_there_are_no_others():
    texts = [f"A pot for {n} cups, with a spout of {n}5 mm." for n in range(2, 6)]
    assert descriptions(*(f"<p>{text}</p>" for text in texts)) == texts


@pytest.mark.parametrize(
    "opening",
    [
        ["Dear friends: we have fired more pots this year than ever."],
        ["Dear friends: Thank you all."],
        ["Dear friends:", "We have fired more pots this year than ever before."],
        ["We have fired more pots than ever.", "Take note: the kiln is cold for all of this week."],
    ],
)
@pytest.mark.parametrize("saluting", [1, 2, 4])
def test_a_salutation_stays_in_its_text(opening, saluting):
    texts = [[*opening * (n < saluting), text] for n, text in enumerate(STORIES[1:])]
    texts = [[line.replace("ever", f"in {1990 + n}") for line in t] for n, t in enumerate(texts)]
    bodies = (f"<article><p>{'</p><p>'.join(lines)}</p></article>" for lines in texts)
    assert descriptions(*bodies) == ["\n".join(lines) for lines in texts]


def test_json_ld_may_wrap_its_values():
    pot = {
        "@type": "Product",
        "name": [{"@value": "Betty", "@language": "en"}],
        "weight": {"@type": "Number", "@value": 1.5},
        "color": {"@list": ["red", {"@value": "blue"}]},
        "offers": {"availability": {"@id": "https://schema.org/SoldOut"}, "description": "Gone"},
    }
    mug = {"@type": "Product", "name": "Mug"}
    assert fields(f"<h2>Betty</h2>{script([mug, pot])}", "")[0] == {
        "heading": "Betty",
        "weight": "1.5",
        "color": ["red", "blue"],
        "availability": "SoldOut",
        "offer_description": "Gone",
    }


@pytest.mark.parametrize(
    ("markup", "value"),
    [
        ("<link itemprop='x' href='https://schema.org/InStock'>", "InStock"),
        ("<a itemprop='x' href='http://schema.org/InStock'></a>", "InStock"),
        ("<a itemprop='x' href='/ann'>Ann</a>", "Ann"),
        ("<audio itemprop='x' src='/pour.ogg'></audio>", "http://a/pour.ogg"),
        ("<meter itemprop='x' value='4'></meter>", "4"),
        ("<p hidden itemprop='offers' itemscope><meta itemprop='x' content='9'></p>", "9"),
        ("<p hidden itemscope><meta itemprop='x' content='9'></p>", None),
        ("<div class='related'><link itemprop='x' href='/mug'></div>", None),
    ],
)
def test_microdata_has_its_value_where_its_element_keeps_it(markup, value):
    assert fields(f"<div itemscope><p>Size: 1</p>{markup}</div>", "")[0].get("x") == value


def test_a_field_with_several_values_on_one_page_is_a_list_on_all():
    found = [{"glaze": "red"}, {"glaze": ["red", "blue"]}, {"glaze": None}]
    columns = Aligner().columns([{}] * 3, found)
    assert [one["glaze"] for one in columns] == [["red"], ["red", "blue"], None]
