"""Values that only the markup has, and what stands with a value without being part of it."""

import json

import pytest

from harness import read_jsonl
from listings.pages import CARD, NAMES, URL, column, each, page, table_of
from scrapy_depta import Template

GRADES = [2, 5, 1, 4, 3, 4]
TICKS = [True, False, False, True, True, False]
WORDS = ["Zero", "One", "Two", "Three", "Four", "Five"]
PLAIN = ["title", "link", "price"]


def cards(extras, attributes=("",) * 6):
    rows = [
        each(CARD, [name]).replace("</div>", f"{extra}</div>").replace("<div", f"<div {own}", 1)
        for name, extra, own in zip(NAMES, extras, attributes, strict=False)
    ]
    return f"<div class='grid'>{''.join(rows)}</div>"


def table(cells, header="Lid", name="<a href='/p/{n}'>{name}</a>"):
    cells = [cell if cell.startswith("<td") else f"<td>{cell}</td>" for cell in cells]
    rows = [
        f"<tr><td>{each(name, [own])}</td><td>{len(own)} cm</td>{cell}</tr>"
        for own, cell in zip(NAMES, cells, strict=True)
    ]
    return f"<table><tr><th>Pot</th><th>Width</th><th>{header}</th></tr>{''.join(rows)}</table>"


def stars(lit, unlit, around="<div class='stars'>{}</div>"):
    return lambda n: around.format(lit * n + unlit * (5 - n))


RATINGS = {
    "word": lambda n: f"<p class='star-rating {WORDS[n]}'>{'<i class=icon-star></i>' * 5}</p>",
    "digit": lambda n: f"<span class='allstar{n}'></span>",
    "with text": lambda n: f"<p class='stars stars-{n}'>{n * 7 + 10} reviews</p>",
    "wrapped": lambda n: f"<div class='meta'><span class='score s-{n}'></span></div>",
    "attribute": lambda n: f"<div class='widget' data-rating='{n}'></div>",
    "font": stars("<i class='fas fa-star'></i>", "<i class='far fa-star'></i>", "{}"),
    "lit only": stars("<i class='fa fa-star'></i>", ""),
    "glyphs": stars("<span class='on'>★</span>", "<span>★</span>"),
    "symbols": stars("<svg><use href='#full'/></svg>", "<svg><use href='#empty'/></svg>"),
    "colours": stars(
        "<svg class='text-yellow-400'><path d='M1 1'/></svg>",
        "<svg class='text-gray-300'><path d='M1 1'/></svg>",
        "<div class='flex'>{} <span>rated by buyers</span></div>",
    ),
    "inline colours": stars("<i style='color:#111'></i>", "<i style='color:#999'></i>"),
    "unnamed": stars("<div class='voll'></div>", "<div class='leer'></div>", "<div>{}</div>"),
    "pictures": stars("<img src='/star.png'>", ""),
    "items": stars("<li class='y'><i></i></li>", "<li><i></i></li>", "<ul class='rate'>{}</ul>"),
}


@pytest.mark.parametrize("draw", RATINGS.values(), ids=RATINGS)
def test_a_drawn_rating_is_a_number_on_every_page(draw):
    found = table_of(cards(map(draw, GRADES)))
    assert column(found, "rating") == list(map(str, GRADES))
    template = Template.from_dict(json.loads(json.dumps(found.template.to_dict())))
    assert column(template.apply(page(cards(map(draw, [5, 5]))), url=URL), "rating") == ["5", "5"]


def test_half_a_star():
    full, half, empty = (f"<i class='fa fa-star{end}'></i>" for end in ("", "-half-o", "-o"))
    rows = [full * n + half * (n < 3) + empty * (5 - n - (n < 3)) for n in GRADES]
    assert column(table_of(cards(rows)), "rating") == ["2.5", "5", "1.5", "4", "3", "4"]


def test_a_bar_gives_its_width():
    bars = [f"<div class='rating'><span style='width: {20 * n}%'></span></div>" for n in GRADES]
    assert column(table_of(cards(bars)), "rating") == [f"{20 * n}%" for n in GRADES]


@pytest.mark.parametrize(
    ("yes", "no", "words"),
    [
        ("<i class='bi bi-check'></i>", "<i class='bi bi-x'></i>", ("check", "x")),
        ("<span class='ja'></span>", "<span class='nein'></span>", ("ja", "nein")),
        ("<svg><use href='#ok'/></svg>", "<svg><use href='#off'/></svg>", ("ok", "off")),
        ("<svg><title>Yes</title></svg>", "<svg><title>No</title></svg>", ("yes", "no")),
        ("<td class='yes'></td>", "<td class='no'></td>", ("yes", "no")),
        ("<i class='fa fa-check'></i>", "", ("check", None)),
        ("<input type=checkbox checked>", "<input type=checkbox>", ("checked", None)),
    ],
)
def test_a_column_of_ticks(yes, no, words):
    found = table_of(table([yes if tick else no for tick in TICKS]))
    assert column(found, "lid") == [words[not tick] for tick in TICKS]


def test_a_tick_before_a_fixed_text():
    lines = [f"<p><i class='icon-{'yes' if tick else 'no'}'></i> With lid</p>" for tick in TICKS]
    assert column(table_of(cards(lines)), "with_lid") == ["yes" if t else "no" for t in TICKS]


def test_two_columns_of_ticks_may_agree():
    cells = ["<td>{0}</td><td>{0}</td>".format("<i class='ok'></i>" * tick) for tick in TICKS]
    found = table_of(table(cells, header="Lid</th><th>Spout"))
    assert column(found, "lid") == column(found, "spout") == ["ok" if t else None for t in TICKS]


def test_icons_side_by_side_in_a_card():
    icon = "<span class='{}'><i class='fa fa-{}'></i></span>".format
    states = [
        ("check" if tick else "times", "check" if tick < n % 2 else "times")
        for n, tick in enumerate(TICKS)
    ]
    found = table_of(cards([icon("handle", one) + icon("spout", other) for one, other in states]))
    assert list(zip(column(found, "handle"), column(found, "spout"), strict=True)) == states


def test_data_attributes():
    own = [f"data-breite='5{n}.25' data-shelf-code='K{n % 2}'" for n in range(6)]
    buttons = [f"<button data-sku='A-{n}7'>Buy</button>" for n in range(6)]
    found = table_of(cards(buttons, own))
    assert list(found.rows[1].items())[3:] == [
        ("breite", "51.25"),
        ("shelf_code", "K1"),
        ("sku", "A-17"),
    ]
    assert not found.xpaths().inexact


def test_data_attributes_of_a_card_in_a_wrapper():
    card = CARD.replace("<div", "<div data-breite='5{n}.25' data-shop-map-lng='8.{n}1'", 1)
    found = table_of(each(f"<div class='col'>{card}</div>"))
    assert (found.rows[1]["breite"], found.rows[1]["shop_map_lng"]) == ("51.25", "8.11")


@pytest.mark.parametrize(
    ("attribute", "extra"),
    [
        ("data-index='2{n}' data-nr='{n}' data-gtm-name='x{n}' data-kind='pot'", ""),
        ("data-id='{n}' data-name='{name}'", ""),
        ("data-info='{{{n}}}' data-to='/q/{n}' data-ref='0e49321d-00c{n}-4334'", ""),
        ("", "<a data-menu='m{n}' href='#'></a><span class='pad-{n}'></span>"),
        ("", "<div class='tint tint-{name}'></div><i class='fa fa-heart'></i>"),
    ],
)
def test_what_serves_scripts_and_styles_is_no_column(attribute, extra):
    parts = [
        [text.format(n=n, name=name) for n, name in enumerate(NAMES)] for text in (extra, attribute)
    ]
    assert table_of(cards(*parts)).columns == PLAIN


def test_stripes_and_buttons_are_no_ticks():
    rows = table([f"<td class='row{n % 2}'></td>" for n in range(6)])
    for n in range(6):
        rows = rows.replace("</td><td>", f"</td><td class='row{n % 2}'>", 1)
    assert "lid" not in table_of(rows).columns
    assert "lid" not in table_of(table(["<i class='fa fa-edit'></i>"] * 6)).columns


@pytest.mark.parametrize("draw", RATINGS.values(), ids=RATINGS)
def test_a_rating_that_was_alike_on_the_first_page_is_read_once_it_differs(draw):
    first = table_of(cards(map(draw, [5] * 6)))
    template = Template.from_dict(json.loads(json.dumps(first.template.to_dict())))
    assert template.apply(page(cards(map(draw, [5] * 4))), url=URL).columns == first.columns
    later = template.apply(page(cards(map(draw, GRADES))), url=URL)
    assert column(later, "rating") == list(map(str, GRADES))
    last = later.template.apply(page(cards(map(draw, [1, 3, 2]))), url=URL)
    assert (last.columns, column(last, "rating")) == (later.columns, ["1", "3", "2"])


@pytest.mark.parametrize("first", ["<i class='fa fa-check'></i>", ""])
@pytest.mark.parametrize("later", [["check", "times", "check"], ["times"]])
def test_ticks_that_were_alike_or_blank_are_read_once_they_change(first, later):
    template = table_of(table([first] * 6)).template
    cells = [f"<i class='fa fa-{name}'></i>" for name in (later * 6)[:6]]
    assert column(template.apply(page(table(cells)), url=URL), "lid") == (later * 6)[:6]


def test_an_attribute_that_was_alike_is_read_once_it_changes():
    template = table_of(cards([""] * 6, ["data-brand='Acme'"] * 6)).template
    later = template.apply(page(cards([""] * 2, ["data-brand='Zeno'"] * 2)), url=URL)
    assert column(later, "brand") == ["Zeno"] * 2


def test_a_template_gains_no_mark_later():
    template = table_of(cards([""] * 6)).template
    later = cards(map(RATINGS["font"], GRADES), [f"data-lat='5{n}.1'" for n in range(6)])
    assert template.apply(page(later), url=URL).columns == PLAIN


def test_marks_are_no_part_of_an_id(scrapy):
    ticks = [f"<i class='icon-{'yes' if tick else 'no'}'></i>" for tick in TICKS]
    marked = table(ticks, name="{name}")
    for n in range(6):
        marked = marked.replace("<tr><td>", f"<tr data-id='7{n}'><td>", 1)
    ids = []
    for markup in (table([""] * 6, name="{name}"), marked):
        scrapy.write("a.html", page(markup))
        scrapy.run("records", "a.html", "-O", "o.jsonl")
        rows = read_jsonl(scrapy.directory / "o.jsonl")
        ids.append([row["_id"] for row in rows])
    assert (rows[0]["id"], rows[0]["lid"]) == ("70", "yes")
    assert ids[0] == ids[1]


@pytest.mark.parametrize(
    "image",
    [
        "<img src='/spacer.gif' data-lazy-srcset='/{n}.jpg 300w, /{n}-big.jpg 900w'>",
        "<img src='/grey.png' data-srcset='/{n}.jpg 1x'>",
        "<img src='/blurred/{n}.jpg' data-srcset='/{n}.jpg 1x'>",
        "<img src='/grey.png' data-carousel-photo='/{n}.jpg'>",
        "<picture><source data-srcset='/{n}.jpg'><img src='data:,'></picture>",
        "<img src='/grey.png'><noscript><img src='/{n}.jpg'></noscript>",
        "<img src='/{n}.jpg' srcset='/{n}-small.jpg 1x'>",
    ],
)
def test_a_picture_and_not_its_stand_in(image):
    found = table_of(cards([image.format(n=n) for n in range(6)]))
    assert column(found, "image") == [f"https://shop.example/{n}.jpg" for n in range(6)]


@pytest.mark.parametrize(
    "cell",
    [
        "<span hidden>00{n}</span>{value}",
        "<span class='sortkey'>00{n}</span><b>{value}</b>",
        "<span class='k'>00{n}</span>{value}",
        "{value}<span style='display: none'>00{n}</span>",
    ],
)
@pytest.mark.parametrize("value", ["{n}4 €", "{n},400", "{name} Smith"])
def test_a_header_names_what_its_cells_show(cell, value):
    values = [value.format(n=n + 1, name=WORDS[n]) for n in range(6)]
    cells = [cell.format(n=n + 1, value=own) for n, own in enumerate(values)]
    found = table_of("<style>.k, .z { display: none }</style>" + table(cells))
    assert column(found, "lid") == values


@pytest.mark.parametrize(
    "mark",
    [
        "<sup><a href='#n'>1</a></sup>",
        "<a href='#fn2'>2</a>",
        "<a href='#n'><sup>b</sup></a>",
        "<sup>[note 2]</sup>",
    ],
)
@pytest.mark.parametrize("value", ["{n},400", "Made of {name}"])
def test_a_footnote_is_no_part_of_a_name_or_a_value(mark, value):
    values = [value.format(n=n + 1, name=WORDS[n]) for n in range(6)]
    cells = [own + mark * tick for own, tick in zip(values, TICKS, strict=True)]
    markup = table(cells, header=f"Lid{mark}", name="{name}")
    found = table_of(markup)
    assert column(found, "lid") == values
    assert "link" not in found.kinds.values()
    assert found.template.apply(page(markup), url=URL).rows == found.rows


@pytest.mark.parametrize(
    ("header", "name"), [("Weight<sup>2</sup>", "weight"), ("Lid in cm<sup>2</sup>", "lid_in_cm2")]
)
def test_a_raised_number_in_a_header(header, name):
    assert table_of(table([f"{n}5" for n in range(6)], header)).columns[-1] == name
