"""Lists as frameworks, design systems and other scripts write them."""

import pytest
from parsel import Selector

from listings.pages import CARD, NAMES, URL, column, each, grid, page, table_of, texts
from scrapy_depta import Template

MAKERS = ["Ada Obi", "Ben Roth", "Cy Young", "Di Marsh", "Eli Stone", "Flo Reyes"]
HEADERS = ["Product", "Maker", "Stock", "Price"]
ROWS = [[name, MAKERS[n], str(3 * n), f"${n + 3}.00"] for n, name in enumerate(NAMES)]
JOB = '<li class="job"><a href="/j/{n}">{name} maker</a><span class="town">Town {n}</span></li>'


def read(main):
    """The table, which its stored template must give again."""
    table = table_of(main)
    again = Template.from_dict(table.template.to_dict()).apply(page(main), url=URL)
    assert again.rows == table.rows
    return table


def cells(row, cell="<div>{}</div>"):
    return "".join(cell.format(value or "") for value in row)


def bare_grid(rows, head=""):
    return f'<div class="grid grid-cols-4">{head}{"".join(map(cells, rows))}</div>'


def values(table):
    return [list(row.values()) for row in table.rows]


@pytest.mark.parametrize("head", ["<div>{}</div>", '<div class="font-bold">{}</div>'])
def test_bare_cells_make_rows_under_their_header(head):
    table = read(bare_grid(ROWS, cells(HEADERS, head)))
    assert (table.columns, values(table)) == (["product", "maker", "stock", "price"], ROWS)


@pytest.mark.parametrize("blank", range(4))
def test_blank_bare_cells_hold_their_places(blank):
    rows = [list(row) for row in ROWS]
    rows[2][blank] = rows[3][blank] = None
    assert values(read(bare_grid(rows))) == rows
    assert values(table_of(bare_grid(ROWS)).template.apply(page(bare_grid(rows)))) == rows


def test_bare_cells_are_read_on_a_last_page_and_never_shifted():
    template = table_of(bare_grid(ROWS)).template
    assert values(template.apply(page(bare_grid(ROWS[:1])))) == ROWS[:1]
    assert template.apply(page(bare_grid(ROWS, "<div>New this week</div>"))) is None


@pytest.mark.parametrize("head", ["", cells(HEADERS)])
def test_bare_cells_export_as_xpaths(head):
    xpaths = table_of(bare_grid(ROWS, head)).xpaths()
    records = Selector(page(bare_grid(ROWS, head))).xpath(xpaths.records)
    assert [[r.xpath(x).get() for x in xpaths.columns.values()] for r in records] == ROWS


def test_names_set_in_a_grid_stay_a_row_each():
    names = NAMES + MAKERS
    assert column(read(bare_grid([names])), "title") == names


def test_an_aria_grid_is_named_by_headers_in_another_row_group():
    head = cells(HEADERS, '<div role="columnheader">{}</div>')
    body = "".join(f'<div role="row">{cells(row)}</div>' for row in ROWS)
    table = read(
        f'<div role="grid"><div role="rowgroup"><div role="row">{head}</div></div>'
        f'<div class="viewport"><div role="rowgroup">{body}</div></div></div>'
    )
    assert (table.columns, values(table)) == (["product", "maker", "stock", "price"], ROWS)


def test_cells_name_themselves_in_a_table_without_headers():
    row = '<tr><td data-label="Product">{name}</td><td data-label="In stock">{n}</td></tr>'
    assert read(f"<table>{each(row)}</table>").columns == ["product", "in_stock"]


def test_utility_and_hashed_classes_name_nothing():
    card = (
        '<div class="group relative flex"><a class="css-1x9k2lq" href="/p/{n}">{name}</a>'
        '<div class="flex justify-end"><p class="text-sm italic">Glaze {n}</p></div>'
        '<p class="Card_brand__Zq81x">Studio {n}</p><b class="absolute top-2">Lot {n}</b></div>'
    )
    assert read(grid(card)).columns == ["title", "link", "text", "brand", "text_2"]


def test_custom_elements_name_their_values_and_icon_fonts_give_none():
    card = (
        '<shop-card><a href="/p/{n}">{name}</a><mat-icon aria-hidden="true">place</mat-icon>'
        '<shop-location>Town {n}</shop-location><span slot="author">Maker {n}</span>'
        '<div><span class="sr-only">Now at</span><b>{price}</b></div>'
        '<i class="material-symbols-outlined">chevron_right</i></shop-card>'
    )
    assert read(grid(card)).columns == ["title", "link", "location", "author", "price"]


def test_a_custom_element_in_a_sentence_is_part_of_it():
    notes = ["Made of {} by hand", "{} throughout", "Light, as it is {}"]
    notes += ["In {} with brass", "{} that ages well", "Oiled {}"]
    cards = [
        each(CARD.replace("</div>", f"<p>{note.format('<x-term>ash {n}</x-term>')}</p></div>"), [n])
        for n, note in zip(NAMES, notes, strict=True)
    ]
    assert texts(read(f"<div>{''.join(cards)}</div>").rows[0])[2:] == ["Made of ash 0 by hand"]


@pytest.mark.parametrize(
    "filler",
    [
        CARD.format(n="", name="Loading…", price="&nbsp;") * 4,
        CARD.format(n="", name="&zwnj;", price="&#8203;") * 4,
        CARD.format(n="{{ id }}", name="{{ name }}", price="{{ price }}"),
        '<div class="card promo"><h3><a href="/news">Join our newsletter</a></h3></div>',
    ],
)
def test_placeholders_and_promotions_are_no_records(filler):
    main = f'<div class="grid">{each(CARD, NAMES[:3])}{filler}{each(CARD, NAMES[3:])}</div>'
    assert column(read(main), "title") == NAMES
    assert column(table_of(grid()).template.apply(page(main)), "title") == NAMES


def test_records_that_only_sound_like_fillers_stay():
    names = [*NAMES, "Loading…", "{{ braces }}"]
    assert column(read(grid(names=names)), "title") == names
    offer = each(CARD.replace('"card"', '"card promo"'), ["Tin cup"])
    assert len(read(f"<div>{each(CARD)}{offer}</div>").rows) == 7


@pytest.mark.parametrize(
    ("title", "price", "date", "first"),
    [
        (
            "إبريق {n}",
            "&rlm;{n}50 ر.س.&rlm;",
            "1{n} مارس 2024",
            ["إبريق 0", "050 ر.س.", "10 مارس 2024"],
        ),
        (
            "{name}の<ruby>話<rp>(</rp><rt>はなし</rt><rp>)</rp></ruby>",
            "1,{n}80<small>円</small>(税込)",
            "3月1{n}日",
            ["Copper kettleの話", "1,080円(税込)", "3月10日"],
        ),
    ],
)
def test_other_scripts(title, price, date, first):
    card = f'<div><h3><a href="/p/{{n}}">{title}</a></h3><p>{price}</p><time>{date}</time></div>'
    row = read(grid(card)).rows[0]
    assert [row["title"], row["price"], row["date"]] == first


@pytest.mark.parametrize("size", [2, 3])
def test_a_short_list(size):
    assert column(read(grid(names=NAMES[:size])), "title") == NAMES[:size]


def side_list(item):
    return f'<div class="w-64">{each(item, [f"Kitchen things {n}" for n in range(40)])}</div>'


@pytest.mark.parametrize(
    "facet",
    [
        '<div><a href="/c/{n}">{name}</a> <span>({n})</span></div>',
        '<div><input type="checkbox"><label>{name}</label><span>{n}</span></div>',
    ],
)
def test_a_short_list_wins_over_longer_facets(facet):
    assert len(read(f"{side_list(facet)}<ul>{each(JOB, NAMES[:4])}</ul>").rows) == 4


def test_counted_names_with_no_other_list_and_titles_with_years_are_no_facets():
    assert len(read(side_list('<div><a href="/c/{n}">{name}</a> ({n})</div>')).rows) == 40
    films = side_list('<div><a href="/f/{n}">{name}</a> (1984)</div>')
    assert len(read(f"{films}<ul>{each(JOB, NAMES[:4])}</ul>").rows) == 40


def test_posts_win_over_a_longer_archive_of_links():
    archive = side_list('<div><a href="/a/{n}">Notes on the {name}</a></div>')
    assert len(read(f"{grid(names=NAMES[:3])}<h3>Archive</h3>{archive}").rows) == 3


@pytest.mark.parametrize(
    "icon",
    [
        '<svg class="lucide lucide-{} h-4 w-4"></svg>',
        '<svg><use href="/sprite.svg#icon-{}"></use></svg>',
        '<svg class="h-4"><path d="M{}"></path></svg>',
        '<i class="fa fa-{} mr-2"></i>',
    ],
)
def test_icons_keep_look_alike_fields_apart(icon):
    def field(name, value):
        return f'<div class="flex">{icon.format(name)}<span>{value}</span></div>' if value else ""

    towns = ["Oslo", None, "Bern", "Rome", "Graz", "Lyon"]
    makers = [*MAKERS[:2], None, *MAKERS[3:]]
    cards = [
        f'<li><a href="/p">{name}</a><div>{field("pin", town)}{field("user", maker)}</div></li>'
        for name, town, maker in zip(NAMES, towns, makers, strict=True)
    ]
    found = [row[-2:] for row in values(read(f"<ul>{''.join(cards)}</ul>"))]
    assert found == [list(pair) for pair in zip(towns, makers, strict=True)]


def test_badges_in_their_own_colours_are_one_list():
    colours = {"oak": "red", "tin": "blue", "wool": "cyan", "clay": "gray"}
    tags = [list(colours)[n % 3 :][: n % 4 + 1] for n in range(6)]
    badge = '<span class="rounded bg-{0}-100 text-{0}-800">{1}</span>'
    cards = [
        f"<li><h3>{name}</h3><div>{''.join(badge.format(colours[t], t) for t in own)}</div></li>"
        for name, own in zip(NAMES, tags, strict=True)
    ]
    assert [row[-1] for row in values(read(f"<ul>{''.join(cards)}</ul>"))] == tags


def test_a_featured_card_with_a_larger_heading_has_the_same_title_column():
    card = '<a href="/p/{n}"><h3>{name}</h3><p>By maker {n}</p></a>'
    main = each(card.replace("h3", "h2"), NAMES[:1]) + each(card, NAMES[1:])
    assert column(read(f"<div>{main}</div>"), "title") == NAMES


def test_a_price_struck_by_a_utility_class_is_the_old_one():
    row = read(grid(CARD.replace("<span", '<span class="line-through">$9{n}</span><span'))).rows[0]
    assert (row["price"], row["old_price"]) == ("$11.50", "$90")


def test_a_declared_shadow_tree_is_read():
    card = f'<x-card><template shadowrootmode="open">{CARD}</template></x-card>'
    assert column(read(grid(card)), "title") == NAMES


def test_a_header_in_a_table_of_its_own_names_the_columns():
    head = f"<table><thead><tr>{cells(HEADERS, '<th>{}</th>')}</tr></thead></table>"
    body = "".join(f"<tr>{cells(row, '<td>{}</td>')}</tr>" for row in ROWS)
    table = read(f"<div>{head}</div><div><table>{body}</table></div>")
    assert table.columns == ["product", "maker", "stock", "price"]


@pytest.mark.parametrize(
    ("small", "large", "times"), [("md:hidden", "hidden md:grid", 1), ("monday", "tuesday", 2)]
)
def test_only_a_list_repeated_for_another_screen_is_read_once(small, large, times):
    main = "".join(f'<div class="{name}">{each(CARD)}</div>' for name in (small, large))
    assert column(read(main), "title") == NAMES * times


@pytest.mark.parametrize("on_sale", [{0}, {1, 4}, {0, 1, 2, 3, 5}])
def test_a_price_struck_out_far_above_its_digits_is_the_old_one(on_sale):
    def amount(number):
        return f'<span class="amount"><bdi><span class="symbol">£</span>{number}.50</bdi></span>'

    def sale(n):
        spoken = '<span class="screen-reader-text">{} £{}.50.</span>'.format
        was, now = spoken("Original price was:", 90 + n), spoken("Current price is:", 20 + n)
        return f"<del>{amount(90 + n)}</del> {was}<ins>{amount(20 + n)}</ins>{now}"

    cards = (
        f'<li class="product"><a href="/p/{n}"><h2>{name}</h2><span class="price">'
        f"{sale(n) if n in on_sale else amount(20 + n)}</span></a></li>"
        for n, name in enumerate(NAMES)
    )
    table = table_of(f"<ul>{''.join(cards)}</ul>")
    assert set(table.columns) == {"title", "link", "price", "old_price"}
    assert column(table, "price") == [f"£{20 + n}.50" for n in range(6)]
    assert column(table, "old_price") == [
        f"£{90 + n}.50" if n in on_sale else None for n in range(6)
    ]
