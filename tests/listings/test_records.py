"""Which parts of a page are its records."""

import pytest

from listings.pages import CARD, NAMES, URL, column, each, grid, page, table_of, texts
from scrapy_depta import PageError, extract, extract_all

LINK = '<a href="/p/{n}">{name}</a>'
PRICES = [f"${n + 11}.50" for n in range(6)]


def bands(*cells):
    """Three records side by side, each of their fields in a row of its own."""
    rows = [
        f"<tr>{each(cell, NAMES[start : start + 3])}</tr>" for start in (0, 3) for cell in cells
    ]
    return f"<table>{''.join(rows)}</table>"


SHAPES = {
    "cards": grid(),
    "several siblings": f"<div>{each(f'<h3>{LINK}</h3><p>All about {{name}}s.</p>')}</div>",
    "definitions": f"<dl>{each(f'<dt>{LINK}</dt><dd>{{price}}</dd>')}</dl>",
    "two rows each": "<table>"
    + each(f"<tr><td>{LINK}</td><td>{{price}}</td></tr><tr><td colspan=2>No. {{n}}</td></tr>")
    + "</table>",
    "grid rows with a lone last card": "".join(
        f'<div class="row">{each(CARD, part)}</div>' for part in (NAMES[:5], NAMES[5:])
    ),
    "non-contiguous": bands(
        '<td><a href="/p/{n}"><img src="/{n}.jpg"></a></td>', f"<td>{LINK}</td>", "<td>{price}</td>"
    ),
    "flat between rules": each(f"<b>{{price}}</b> {LINK}<br>No. {{n}}", between="<hr>"),
    "flat lines": f"<div>{each(f'{LINK} - {{price}}<br>')}</div>",
    "stripes": "<div>"
    + "".join(
        each(CARD.replace("card", ("light", "dark")[n % 2]), [name]) for n, name in enumerate(NAMES)
    )
    + "</div>",
    "one set off by a wrapper": "<div class=grid>"
    + each(CARD, NAMES[:2])
    + f"<blockquote>{each(CARD, NAMES[2:3])}</blockquote>"
    + each(CARD, NAMES[3:])
    + "</div>",
    "an advertisement among them": "<div class=grid>"
    + each(CARD, NAMES[:3])
    + '<div class="card"><iframe></iframe><small>Advertisement</small></div>'
    + each(CARD, NAMES[3:])
    + "</div>",
}


@pytest.mark.parametrize("main", SHAPES.values(), ids=SHAPES)
def test_each_record_is_one_row_and_the_template_finds_them_again(main):
    table = table_of(main)
    assert column(table, "title") == NAMES
    assert column(table, "link") == [f"https://shop.example/p/{n}" for n in range(6)]
    assert table.template.apply(page(main), url=URL).rows == table.rows


def test_lines_of_plain_text():
    books = [f"The story of the {name.lower()}" for name in NAMES]
    table = extract(f"<h1>Read</h1><p>{'<br>'.join(books)}</p>")
    assert [texts(row) for row in table.rows] == [[book] for book in books]


def test_a_list_under_headings_is_one_table_with_a_section_column():
    parts = {"Kitchen": NAMES[:3], "Hall": NAMES[3:4], "Garden": NAMES[4:]}
    table = table_of("".join(f"<h2>{h}</h2>{grid(names=names)}" for h, names in parts.items()))
    assert column(table, "title") == NAMES
    assert column(table, "section") == ["Kitchen"] * 3 + ["Hall"] + ["Garden"] * 2


def test_each_reply_in_a_thread_is_a_row_without_its_own_replies():
    def post(n, *replies):
        inner = f'<ul class="replies">{"".join(replies)}</ul>' if replies else ""
        return (
            f'<li class="post"><a class="author" href="/u/{n}">user{n}</a>'
            f"<time>{n + 1} May 2020</time>"
            f'<div class="body">Remark number {n} on this matter</div>{inner}</li>'
        )

    table = table_of(f"<ul>{post(0, post(1, post(2)), post(3))}{post(4)}{post(5, post(6))}</ul>")
    assert [texts(row) for row in table.rows] == [
        [f"user{n}", f"{n + 1} May 2020", f"Remark number {n} on this matter"] for n in range(7)
    ]


def test_spanning_cells_fill_the_rows_below_and_shift_nothing():
    table = table_of(
        "<table><tr><th>Room</th><th>Thing</th><th>Count</th><th>Weight</th></tr>"
        "<tr><td rowspan=2>Kitchen</td><td>Kettle</td><td>1</td><td>20</td></tr>"
        "<tr><td>Jug</td><td>2</td><td>30</td></tr>"
        "<tr><td>Hall</td><td colspan=2>Stool</td><td>40</td></tr>"
        "<tr><td>Yard</td><td>Pan</td><td></td><td>50</td></tr></table>"
    )
    assert table.columns == ["room", "thing", "count", "weight"]
    assert [list(row.values()) for row in table.rows] == [
        ["Kitchen", "Kettle", "1", "20"],
        ["Kitchen", "Jug", "2", "30"],
        ["Hall", "Stool", None, "40"],
        ["Yard", "Pan", None, "50"],
    ]


@pytest.mark.parametrize("cell", ["<th>{}</th>", "<td><b>{}</b></td>", "<td>{}</td>"])
def test_header_and_total_rows_are_not_records(cell):
    head = f"<tr>{cell.format('Thing')}{cell.format('Cost')}</tr>"
    rows = each("<tr><td>{name}</td><td>{price}</td></tr>")
    main = f"<table>{head}{rows}<tr><td>Total</td><td>$84.00</td></tr></table>"
    table = table_of(main)
    assert table.rows == [{"thing": n, "cost": p} for n, p in zip(NAMES, PRICES, strict=True)]
    assert table.template.apply(page(main)).rows == table.rows


def test_a_row_whose_first_cell_is_blank_is_kept():
    rows = each(f"<tr><td>{{n}}</td><td>{LINK}</td></tr>").replace("<td>3</td>", "<td></td>")
    table = table_of(f"<table><tr><th>No</th><th>Thing</th></tr>{rows}</table>")
    assert column(table, "no") == ["0", "1", "2", None, "4", "5"]


def test_equal_records_are_all_kept():
    assert column(table_of(grid(names=NAMES[:2] * 3)), "title") == NAMES[:2] * 3


def test_the_same_cards_in_a_carousel_or_a_sidebar_are_left_out():
    others = grid(names=["Glass vase", "Tin cup", "Silk scarf"])
    html = page(f'{grid()}<section class="related-carousel">{others}</section>', aside=others)
    table = extract(html, url=URL)
    assert column(table, "title") == NAMES
    assert column(table.template.apply(html), "title") == NAMES


PARAGRAPH = "<p>" + "Kettles were first made of copper, and later of iron and steel. " * 5 + "</p>"
NO_LIST = {
    "nothing": "",
    "an article": each("<h2>{name}</h2>" + PARAGRAPH * 2),
    "paragraphs": each(
        "<p>The {name} was made by hand, over many years, in a small shed by the river.</p>"
    ),
    "a search that found nothing": "<p>No results found for your search.</p><ul><li>Check the "
    "spelling</li><li>Use fewer words</li><li>Try another word</li></ul>",
    "a product with its facts": f"{PARAGRAPH}<button>Add to cart</button><table>"
    + each("<tr><th>{name}</th><td>{n} kg</td></tr>")
    + "</table>",
    "one thing's facts": "<dl>" + each("<dt>Fact {n}:</dt><dd>{name}</dd>") + "</dl>",
    "an article with related ones": f"{PARAGRAPH * 6}<h2>Related</h2>{grid(names=NAMES[:3])}",
}


@pytest.mark.parametrize("main", NO_LIST.values(), ids=NO_LIST)
def test_a_page_without_a_main_list_gives_none(main):
    assert table_of(main) is None


def test_the_other_lists_are_available():
    tables = extract_all(page(grid()), url=URL)
    assert [table.rows[0]["title"] for table in tables] == ["Copper kettle", "Help 0"]


def test_what_is_not_html_is_refused_with_the_cause():
    with pytest.raises(PageError, match="got bytes"):
        extract(b"<p>")


def test_a_small_header_beside_each_record_is_part_of_it():
    post = (
        '<div class="top"><span class="date">1{n} May 2020</span> <a href="/r/{n}">#{n}</a></div>'
        '<div class="reply"><div class="who"><a href="/u/{n}">Maker {n}</a></div>'
        f'<div class="content"><p>{"I have had the {name} for a year now. " * 9}</p></div></div>'
    )
    assert column(table_of(grid(post)), "date") == [f"1{n} May 2020" for n in range(6)]


def test_sections_of_mostly_one_record_give_the_records():
    event = (
        '<div class="event"><h4><a href="/e/{n}">{name} fair</a></h4><p class="when"><b>1{n} May'
        '</b></p><div class="where"><span>Hall {n}</span><i>Floor {n}</i></div>'
        "<em>{price}</em></div>"
    )
    sizes = [2, 1, 1, 3, 1, 1, 1, 2, 1, 1]
    days = [
        f"<section><h2>Day {day}</h2><div>{each(event, [f'{x} {day}' for x in NAMES[:size]])}</div>"
        "</section>"
        for day, size in enumerate(sizes)
    ]
    wanted = [f"Day {day}" for day, size in enumerate(sizes) for _ in range(size)]
    assert column(table_of("".join(days)), "section") == wanted


@pytest.mark.parametrize(
    "intro",
    [
        "We found 104 things<br>for your search",
        'You need a reader (free from <a href="/get">its makers</a>) to open these.',
    ],
)
def test_an_introduction_marked_up_like_the_records_is_none(intro):
    item = '<p><a href="/p/{n}">{n}</a> <b>{name}</b> 1{n} May 2020<br>Made in town {n}</p>'
    main = f"<div><p>{intro}</p>{each(item)}</div>"
    table = table_of(main)
    assert column(table, "title") == column(table.template.apply(page(main)), "title") == NAMES
