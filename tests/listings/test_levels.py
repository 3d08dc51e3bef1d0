"""Which parts of a page are its records, where the markup suggests other parts."""

import pytest

from listings.pages import CARD, NAMES, URL, column, each, grid, page, table_of, texts
from scrapy_depta import Template, extract
from scrapy_depta.tables.layouts import Layouts

MAKERS = ["Ann Lee", "Bob Ray", "Cy Young", "Di Fox", "Ed Poe", "Flo Hart"]
TOWNS = ["Oslo", "Lima", "Bern", "Riga", "Doha", "Kiev"]
PRICES = [f"${n + 11}.50" for n in range(6)]
NOTES = [f"The {name} has been in daily use since it left the shed." for name in NAMES]
THINGS = [list(thing) for thing in zip(NAMES, MAKERS, PRICES, strict=True)]
HEAD = ["Thing", "Maker", "Cost"]


def row(cells, tag="td"):
    return f"<tr>{''.join(f'<{tag}>{cell}</{tag}>' for cell in cells)}</tr>"


def table(rows, head=HEAD):
    return f"<table>{row(head, 'th') if head else ''}{''.join(rows)}</table>"


def wide(text, span=3):
    return f"<tr><td colspan={span}>{text}</td></tr>"


def values(found):
    return [list(record.values()) for record in found.rows]


def read(main):
    """The table, which its stored template must give again."""
    found = table_of(main)
    again = Template.from_dict(found.template.to_dict()).apply(page(main), url=URL)
    assert again.rows == found.rows
    assert found.xpaths().columns.keys() == found.kinds.keys()
    return found


SECOND_ROWS = [
    wide("{}"),
    "<tr><td></td><td colspan=2>{}</td></tr>",
    "<tr><td>Notes</td><td colspan=2>{}</td></tr>",
    wide("{}") + wide("<hr>"),
    wide("{}", "100%"),
]


@pytest.mark.parametrize("second", SECOND_ROWS)
@pytest.mark.parametrize("having", [range(6), (0, 1, 3, 4), (1, 4)])
def test_a_second_row_belongs_to_the_row_above(second, having):
    found = read(table(row(THINGS[n]) + second.format(NOTES[n]) * (n in having) for n in range(6)))
    assert column(found, "thing") == NAMES
    notes = [[text for text in texts(record) if text in NOTES] for record in found.rows]
    assert notes == [[NOTES[n]] * (n in having) for n in range(6)]


@pytest.mark.parametrize("ends", [(wide("Things 1 to 6"), ""), ("", wide('<a href="?p=2">»</a>'))])
def test_a_caption_or_a_pager_shifts_no_second_row(ends):
    rows = [row(thing) + wide(note) for thing, note in zip(THINGS, NOTES, strict=True)]
    found = read(table([ends[0], *rows, ends[1]]))
    assert values(found) == [[*thing, note] for thing, note in zip(THINGS, NOTES, strict=True)]


def test_a_wide_row_above_each_part_is_a_section_also_among_second_rows():
    heads = [wide(f"<b>{TOWNS[n]}</b>") * (n % 3 == 0) for n in range(6)]
    for notes in ([""] * 6, map(wide, NOTES)):
        found = read(table(map("".join, zip(heads, map(row, THINGS), notes, strict=True))))
        assert column(found, "section") == ["Oslo"] * 3 + ["Riga"] * 3


def test_two_full_rows_make_a_record_under_two_headers():
    seconds = [[str(n + 30), f"2021-04-1{n}", TOWNS[n]] for n in range(6)]
    rows = [row(first) + row(second) for first, second in zip(THINGS, seconds, strict=True)]
    found = read(table([row(["Left", "Made", "Town"], "th"), *rows]))
    assert found.columns == ["thing", "maker", "cost", "left", "made", "town"]
    assert values(found) == [first + second for first, second in zip(THINGS, seconds, strict=True)]


@pytest.mark.parametrize(
    "section",
    [
        "<details><summary>{}</summary>{}</details>",
        '<h3><a href="#">{}</a></h3><div style="display:none"><p>Open daily.</p>{}</div>',
        '<div class="panel"><div><h4>{}</h4></div><div><div><div>{}</div></div></div></div>',
    ],
)
@pytest.mark.parametrize("sizes", [[2] * 12, [1, 3, 1, 1, 2, 1, 1, 2]])
def test_an_accordion_of_tables_gives_their_rows(section, sizes):
    parts = [
        [[f"{name} {part}", *rest] for name, *rest in THINGS[:n]] for part, n in enumerate(sizes)
    ]
    found = read(
        "".join(section.format(f"Hall {n}", table(map(row, p))) for n, p in enumerate(parts))
    )
    assert values(found) == [
        [*thing, f"Hall {n}"] for n, part in enumerate(parts) for thing in part
    ]


def test_cards_with_a_table_each_stay_cards():
    sizes = table([row(["Small", "{n}"]), row(["Large", "1{n}"])], ["Size", "Left"])
    assert column(read(grid(CARD.replace("</div>", f"{sizes}</div>"))), "title") == NAMES


@pytest.mark.parametrize(
    ("holder", "pair"),
    [
        ("table", "<tr><th>{}</th><td>{}</td></tr>"),
        ("table", "<tr><td>{}</td><td>{}</td></tr>"),
        ("dl", "<dt>{}</dt><dd>{}</dd>"),
        ("ul", "<li><span>{}</span><span>{}</span></li>"),
    ],
)
@pytest.mark.parametrize("count", [2, 6])
@pytest.mark.parametrize("are_apart", [True, False])
def test_labels_that_come_round_again_are_the_fields_of_records(holder, pair, count, are_apart):
    wanted = [[*THINGS[n], TOWNS[n]] for n in range(count)]
    records = ["".join(map(pair.format, [*HEAD, "Town"], thing)) for thing in wanted]
    found = read(f"<{holder}>{(f'</{holder}><{holder}>' * are_apart).join(records)}</{holder}>")
    assert (found.columns, values(found)) == (["thing", "maker", "cost", "town"], wanted)


@pytest.mark.parametrize("sizes", [[1, 2, 3, 1, 2, 3], [5, 4, 6, 5, 4, 6]])
def test_a_table_in_a_cell_gives_lists_under_its_own_headers(sizes):
    parts = [[[f"{TOWNS[k]} {n}", str(k + 1)] for k in range(size)] for n, size in enumerate(sizes)]
    inner = [table(map(row, lines), ["Shop", "Left"]) for lines in parts]
    found = read(table([row([*THINGS[n], inner[n]]) for n in range(6)], [*HEAD, "Stock"]))
    assert column(found, "thing") == NAMES
    assert column(found, "shop") == [[shop for shop, _ in lines] for lines in parts]
    assert column(found, "left") == [[left for _, left in lines] for lines in parts]


def test_the_same_names_at_other_prices_are_no_labels():
    item = "<li><span>{name}</span><span>%s{n}.00</span></li>"
    found = read("".join(f"<h2>Shop {n}</h2><ul>{each(item % f'${n}')}</ul>" for n in (1, 2)))
    assert [record[0] for record in values(found)] == NAMES * 2


def test_a_row_of_bare_text_among_second_rows_breaks_nothing():
    rows = [row(thing) + wide(note) for thing, note in zip(THINGS, NOTES, strict=True)]
    assert column(read(table([*rows, "<tr>The end</tr>"])), "thing") == NAMES


def turned(head, things, tag="th"):
    rows = zip(head, zip(*things, strict=True), strict=True)
    return table([f"<tr><{tag}>{name}</{tag}>{row(cells)[4:]}" for name, cells in rows], None)


@pytest.mark.parametrize("tag", ["th", "td"])
def test_headers_down_the_first_column_make_each_column_a_record(tag):
    things = [[*thing, f"{n + 2} kg"] for n, thing in enumerate(THINGS)]
    found = read(turned([*HEAD, "Weight"], things, tag))
    assert (found.columns, values(found)) == (["thing", "maker", "cost", "weight"], things)
    others = turned([*HEAD, "Height"], things, tag)
    assert found.template.apply(page(others)) is None


def test_a_table_with_a_header_for_each_row_is_not_turned():
    rows = [f"<tr><th>{name}</th>{row(rest)[4:]}" for name, *rest in THINGS]
    assert values(read(table(rows))) == THINGS


def test_a_cell_stands_in_each_column_that_it_spans():
    rows = [row([name, maker, maker + "son", cost]) for name, maker, cost in THINGS]
    head = ["Thing", "Maker", "Seller", "Cost"]
    template = table_of(table(rows, head)).template
    rows[2] = "<tr><td>Cap</td><td colspan=2>Gus Ott</td><td>$3.00</td></tr>"
    for found in (read(table(rows, head)), template.apply(page(table(rows, head)))):
        assert values(found)[2] == ["Cap", "Gus Ott", "Gus Ott", "$3.00"]


@pytest.mark.parametrize(
    "group", ["<div><h3>{}</h3><ul>{}</ul></div>", "<h2>{}</h2><ol>{}</ol>", "<h2>{}</h2>{}"]
)
def test_an_index_gives_a_row_for_each_link(group):
    link = '<a href="/{name}">{name}</a>'
    link = f"<li>{link}</li>" if "l>" in group else f"{link}<br>"
    names = {
        c: [f"{c}{end}" for end in ("ab", "el", "ix")[: n % 3 + 1]]
        for n, c in enumerate("BDFGKLMN")
    }
    found = read("".join(group.format(letter, each(link, own)) for letter, own in names.items()))
    assert [texts(record) for record in found.rows] == [[n, c] for c in names for n in names[c]]


@pytest.mark.parametrize(
    "opening",
    [
        '<div style="display:grid; grid-template-columns: 2fr repeat(2, minmax(0, 1fr))">',
        '<div class="grid md:grid-cols-3">',
        '<div style="display:grid; grid-template: auto / 1fr 1fr 1fr">',
        "<style>.all {grid-template-columns: auto auto 9em}</style><div class=all>",
    ],
)
def test_a_grid_of_words_has_the_columns_that_its_style_gives(opening):
    things = [list(thing) for thing in zip(NAMES, TOWNS, MAKERS, strict=True)]
    cells = "".join(f"<div>{cell}</div>" for thing in things for cell in thing)
    assert values(read(f"{opening}{cells}</div>")) == things


def test_a_cell_that_spans_columns_of_a_grid_shifts_nothing():
    cells = ["".join(f"<div>{cell}</div>" for cell in thing) for thing in THINGS]
    cells[3] = '<div style="grid-column: span 2">Own make</div><div>$1.00</div>'
    wanted = [*THINGS[:3], ["Own make", "Own make", "$1.00"], *THINGS[4:]]
    assert values(read(f"<div>{''.join(cells)}</div>")) == wanted


COUNTS = [[town, f"{1200 + 311 * n:,}", f"{n + 2}.5"] for n, town in enumerate(TOWNS)]
ALL, HALVES = ["Kokku", "11,865", "30.0"], [["Osa", "4,533", "10.5"], ["Osa", "7,332", "19.5"]]


@pytest.mark.parametrize(
    "rows",
    [[*COUNTS, ALL], [ALL, *COUNTS], [*COUNTS[:3], HALVES[0], *COUNTS[3:], HALVES[1], ALL]],
)
def test_a_row_of_sums_is_no_record_whatever_it_is_called(rows):
    assert values(read(table(map(row, rows)))) == COUNTS


@pytest.mark.parametrize(
    "rows",
    [
        [*COUNTS, ["Kokku", "11,866", "31.0"]],
        [[TOWNS[n], str(v)] for n, v in enumerate([1, 2, 3, 6])],
        [[TOWNS[n], str(v)] for n, v in enumerate([40, 20, 10, 5, 3, 2])],
    ],
)
def test_a_large_row_and_a_sum_by_chance_are_records(rows):
    assert values(read(table(map(row, rows), HEAD[: len(rows[0])]))) == rows


@pytest.mark.parametrize("top", ["th", "td"])
@pytest.mark.parametrize("cell", ["{}", '<a href="?by={0}">{0}</a>'])
def test_a_header_that_comes_again_is_no_record(top, cell):
    head = [cell.format(name) for name in ["Ese", "Tegija", "Hind"]]
    things = [[f"{name} {n}", *rest] for n in range(3) for name, *rest in THINGS]
    rows = [row(head) * (n in (6, 12)) + row(thing) for n, thing in enumerate(things)]
    found = read(table([row(head, top), *rows], None))
    assert (found.columns, values(found)) == (["ese", "tegija", "hind"], things)


@pytest.mark.parametrize(
    ("strip", "names"),
    [
        ("<section>{}<button>‹</button><button>›</button></section>", TOWNS[:4]),
        ('<section aria-roledescription="carousel">{}</section>', TOWNS[:4]),
        ('<section style="overflow-x: auto">{}</section>', TOWNS[:4]),
        ("<section>{}</section>", NAMES[:4]),
        ('<section style="overflow-x: auto">{}</section>', TOWNS + MAKERS[:1]),
    ],
)
def test_a_strip_of_the_same_cards_is_no_part_of_the_list(strip, names):
    main = f"<section>{grid()}</section>"
    both = strip.format(grid(names=names)) + main
    assert column(read(both), "title") == NAMES
    if "aria" not in strip:
        assert column(table_of(main).template.apply(page(both)), "title") == NAMES


def categories(count):
    links = (f'<li><a href="/c/{n}">Department no. {n}</a></li>' for n in range(count))
    return f"<ul>{''.join(links)}</ul>"


@pytest.mark.parametrize("side", ["<aside>{}</aside>", '<div class="left">{}</div>'])
@pytest.mark.parametrize("count", [40, 400])
def test_a_few_products_win_over_a_long_sidebar(side, count):
    cards = grid(CARD.replace("<h3>", '<img src="/{n}.jpg"><h3>'), NAMES[:3])
    found = extract(f"<h1>Shop</h1>{side.format(categories(count))}{cards}", url=URL)
    assert column(found, "title") == NAMES[:3]


def test_an_index_wins_over_a_few_teasers():
    teasers = grid(CARD.replace("{price}", "New"), NAMES[:3])
    assert len(table_of(categories(200) + teasers).rows) == 200


STORY = (
    '<li><h3><a href="/news/{n}">{name}</a></h3><p class="teaser">How the {name} came to be made'
    " in our town.</p><time>1{n} May 2020</time></li>"
)
LEAD = (
    '<div class="{}"><a href="{}"><h2>Tin cup</h2></a><div><span>Top story</span>'
    "<div>Why nobody here drinks from a tin cup any more.</div><b>20 May 2020</b></div></div>"
)


def test_a_story_set_off_above_the_list_is_its_first_row():
    found = read(LEAD.format("big", "/news/9") + f"<ul>{each(STORY)}</ul>")
    assert column(found, "title") == ["Tin cup", *NAMES]
    assert found.rows[0] == {
        "title": "Tin cup",
        "link": "https://shop.example/news/9",
        "teaser": "Why nobody here drinks from a tin cup any more.",
        "date": "20 May 2020",
    }


@pytest.mark.parametrize("box", [("big", "/news/2"), ("big", "/shop/cups/9"), ("promo", "/news/9")])
def test_a_box_that_repeats_a_story_or_leads_elsewhere_is_no_row(box):
    assert column(read(LEAD.format(*box) + f"<ul>{each(STORY)}</ul>"), "title") == NAMES


def searched(notice, sought="zebra"):
    return page(f'<form><input name=q value="{sought}"></form><p>{notice}</p><h2>…</h2>{grid()}')


@pytest.mark.parametrize("notice", ["검색 결과가 없습니다.", "Päringule zebra vasteid ei leitud."])
def test_what_an_empty_search_offers_instead_is_no_list(notice):
    assert extract(searched(notice), url=f"{URL}?q=zebra") is None


@pytest.mark.parametrize(
    ("notice", "sought"),
    [
        ("Päring: kettle", "kettle"),
        ("Otsisite: zebra", "zebra"),
        ("zebra: 6", "zebra"),
        ("There are no hidden fees.", "zebra"),
    ],
)
def test_results_under_a_sentence_and_a_heading_are_a_list(notice, sought):
    assert column(extract(searched(notice, sought), url=f"{URL}?q={sought}"), "title") == NAMES


@pytest.mark.parametrize(("query", "is_list"), [("", True), ("?q=fine", True), ("?q=zebra", False)])
def test_a_notice_in_another_section_hides_no_list(query, is_list):
    cards = grid(CARD.replace("</div>", "<p>A fine {name} for every day of the week</p></div>"))
    html = page(f"<section><h2>Makers</h2><p>No results.</p></section><h2>Goods</h2>{cards}")
    assert (extract(html, url=URL + query) is not None) == is_list


def test_a_known_layout_does_not_read_what_an_empty_search_offers():
    layouts = Layouts()
    assert layouts.read(page(grid())).outcome == "learnt"
    assert layouts.read(searched("商品が見つかりません")).outcome == "no_list"


def test_columns_of_words_that_change_places_are_noticed():
    def bare(*columns):
        return table(map(row, zip(*columns, PRICES, strict=True)), None)

    template = table_of(bare(NOTES, TOWNS)).template
    assert template.apply(page(bare(NOTES[::-1], MAKERS))) is not None
    assert template.apply(page(bare(TOWNS, NOTES))) is None


SECONDS = [[f"2021-04-1{n}", TOWNS[n], f"Shed {NAMES[n]}"] for n in range(6)]
PAIRS = [first + second for first, second in zip(THINGS, SECONDS, strict=True)]
PLAIN_HEADS = [row(["Ese", "Tegija", "Hind"]), row(["Tehtud", "Linn", "Koht"])]


def in_two_rows(records, top="", end="", mark=lambda n: ""):
    def marked(cells, n):
        return row(cells).replace("<tr>", f"<tr class='{mark(n)}'>") if cells else ""

    rows = [marked(one[:3], n) + marked(one[3:], n) for n, one in enumerate(records)]
    return table([top, *rows, end], None)


@pytest.mark.parametrize("heads", [0, 1, 2])
@pytest.mark.parametrize("end", ["", wide("Page 1 of 3"), row(["Total", "", "$99.00"])])
@pytest.mark.parametrize("mark", [lambda n: "", lambda n: "ab"[n % 2]], ids=["plain", "striped"])
def test_no_header_or_footer_shifts_records_of_two_full_rows(heads, end, mark):
    top = "".join(PLAIN_HEADS[:heads])
    found = read(in_two_rows(PAIRS, top, end, mark))
    assert values(found) == PAIRS
    assert heads < 2 or found.columns == ["ese", "tegija", "hind", "tehtud", "linn", "koht"]
    later = page(in_two_rows(PAIRS[4:5], top, end, mark))
    assert values(found.template.apply(later)) == PAIRS[4:5]


def test_a_missing_second_row_shifts_no_record():
    records = [*PAIRS[:2], THINGS[2], *PAIRS[3:]]
    wanted = [*PAIRS[:2], THINGS[2] + [None] * 3, *PAIRS[3:]]
    template = table_of(in_two_rows(PAIRS, PLAIN_HEADS[0])).template
    assert values(template.apply(page(in_two_rows(records, PLAIN_HEADS[0])))) == wanted
    assert values(read(in_two_rows(records + PAIRS, PLAIN_HEADS[0]))) == wanted + PAIRS


def test_a_number_that_spans_both_rows_of_a_record():
    rows = [
        f"<tr><td rowspan=2>{n + 1}</td>{row(one[:3])[4:]}{row(one[3:])}"
        for n, one in enumerate(PAIRS)
    ]
    assert values(read(table(rows, None))) == [[str(n + 1), *one] for n, one in enumerate(PAIRS)]


def test_a_note_below_two_full_rows_goes_with_them():
    rows = [row(one[:3]) + row(one[3:]) + wide(NOTES[n]) for n, one in enumerate(PAIRS)]
    assert values(read(table(rows))) == [[*one, NOTES[n]] for n, one in enumerate(PAIRS)]


@pytest.mark.parametrize(("one", "other"), [("${}.50", "Sold out"), ("4{}", "{} kg")])
def test_one_column_that_changes_in_every_other_row_makes_no_pairs(one, other):
    things = [[*two[:2], (one, other)[n % 2].format(n)] for n, two in enumerate(THINGS * 2)]
    assert values(read(table(map(row, things)))) == things


@pytest.mark.parametrize("second", [wide("{}"), row(["", "{}", ""])])
def test_a_header_in_plain_cells_over_rows_with_a_note_each(second):
    rows = [row(thing) + second.format(note) for thing, note in zip(THINGS, NOTES, strict=True)]
    found = read(table([PLAIN_HEADS[0], *rows], None))
    assert values(found) == [[*thing, note] for thing, note in zip(THINGS, NOTES, strict=True)]


def test_a_joined_cell_in_every_other_row_makes_no_second_row():
    towns = [MAKERS[n] if n % 2 else TOWNS[n] for n in range(6)]
    wanted = [[*thing[:2], town, thing[2]] for thing, town in zip(THINGS, towns, strict=True)]
    joined = "<tr><td>{0}</td><td colspan=2>{1}</td><td>{3}</td></tr>".format
    rows = [joined(*one) if n % 2 else row(one) for n, one in enumerate(wanted)]
    assert values(read(table(rows, ["Thing", "Maker", "Seller", "Cost"]))) == wanted


def test_a_table_of_two_columns_keeps_its_rows_around_inner_tables():
    inner = [table(map(row, zip(TOWNS[: n + 1], PRICES, strict=False)), HEAD[1:]) for n in range(6)]
    found = read(table(map(row, zip(NAMES, inner, strict=True)), ["Thing", "Offers"]))
    assert column(found, "thing") == NAMES


def test_values_that_come_again_show_the_columns_of_a_grid_with_no_style():
    things = [[f"{NAMES[n % 6]} {'ab'[n // 6]}", TOWNS[n % 3], MAKERS[n // 6]] for n in range(12)]
    cells = "".join(f"<div>{cell}</div>" for thing in things for cell in thing)
    assert values(read(f"<div>{cells}</div>")) == things


def test_a_list_that_is_set_in_columns_stays_a_list():
    items = "".join(f"<li>{name}</li>" for name in MAKERS + [f"{t} Inn" for t in TOWNS])
    assert len(read(f'<ul style="grid-template-columns: 1fr 1fr 1fr">{items}</ul>').rows) == 12


@pytest.mark.parametrize(
    "last",
    [["Kokku", "11,866", "30.0"], [f"<b>{cell}</b>" for cell in ("Kokku", "98,000", "410.5")]],
)
def test_a_rounded_total_and_a_bold_one_of_all_pages_are_no_records(last):
    assert values(read(table(map(row, [*COUNTS, last])))) == COUNTS


@pytest.mark.parametrize(
    "top",
    ['<h2>Tin cup</h2><a href="/news/9">»</a>', '<a class="title" href="/news/9">Tin cup</a>'],
)
def test_a_lead_story_whose_link_is_no_heading(top):
    lead = f"<div>{top}<p>Why nobody here drinks from a tin cup.</p><b>20 May 2020</b></div>"
    assert column(read(f"{lead}<ul>{each(STORY)}</ul>"), "title") == ["Tin cup", *NAMES]
