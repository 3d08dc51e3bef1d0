"""Records that look like headers or strangers, and later pages that differ from the first."""

import pytest

from listings.pages import CARD, NAMES, URL, column, each, grid, page, table_of

PEOPLE = [
    [name, city, str(20 + n)]
    for n, (name, city) in enumerate(
        zip(
            ["Ann Lee", "Bob Ray", "Cy Young", "Di Fox", "Ed Poe"],
            ["Oslo", "Lima", "Bern", "Riga", "Doha"],
            strict=True,
        )
    )
]
HEAD = ["Name", "City", "Age"]


def row(cells, cell="<td>{}</td>"):
    return f"<tr>{''.join(c if c.startswith('<t') else cell.format(c) for c in cells)}</tr>"


def table(rows, head=HEAD, cell="<th>{}</th>"):
    return f"<table>{row(head, cell) if head else ''}{''.join(map(row, rows))}</table>"


def values(found):
    return [[value or "" for value in record.values()] for record in found.rows]


def later(first, second):
    return table_of(first).template.apply(page(second), url=URL)


@pytest.mark.parametrize("head", [HEAD, None])
@pytest.mark.parametrize(
    "odd", [["Zed Om", "Nice", "unknown"], ["Zed Om", "", ""], ["Total", "7", "9"]]
)
@pytest.mark.parametrize("place", [0, 2])
def test_an_odd_row_of_a_table_is_a_record(head, odd, place):
    rows = [*PEOPLE[:place], odd, *PEOPLE[place:]]
    assert values(table_of(table(rows, head))) == rows
    assert values(later(table(PEOPLE, head), table(rows, head))) == rows


def test_a_row_of_header_cells_among_the_records_is_one_of_them():
    rows = [*PEOPLE[:2], [f"<th>{cell}</th>" for cell in PEOPLE[2]], *PEOPLE[3:]]
    assert values(table_of(table(rows))) == PEOPLE


@pytest.mark.parametrize("price", ["", '<span class="cost">Sold out</span>'])
def test_a_first_card_without_a_price_is_no_header(price):
    first = each(CARD.replace('<span class="cost">{price}</span>', price), NAMES[:1])
    assert column(table_of(f"<div>{first}{each(CARD, NAMES[1:])}</div>"), "title") == NAMES


@pytest.mark.parametrize(
    ("usual", "other"), [("instock item", "soldout item"), ("card", "card-featured")]
)
def test_a_record_with_another_class_on_a_later_page_is_kept(usual, other):
    def card(classes, names):
        return each(CARD.replace('"card"', f'"{classes}"'), names)

    first = f"<div id=all>{card(usual, NAMES)}</div>"
    for mixed in (card(other, NAMES[:1]) + card(usual, NAMES[1:]), card(other, NAMES)):
        assert column(later(first, f"<div id=all>{mixed}</div>"), "title") == NAMES


def test_bold_cells_and_a_row_of_divs_are_headers_too():
    years = table(PEOPLE, ["Who", "Where", "2020"], "<td><b>{}</b></td>")
    assert table_of(years).columns == ["who", "where", "2020"]
    rows = ["".join(f'<div class="cell">{c}</div>' for c in cells) for cells in [HEAD, *PEOPLE]]
    found = table_of("".join(f'<div class="row">{cells}</div>' for cells in rows))
    assert (found.columns, values(found)) == (["name", "city", "age"], PEOPLE)


def test_a_second_table_is_read_by_its_own_headers():
    swapped = table([[city, name, age] for name, city, age in PEOPLE[3:]], ["City", "Name", "Age"])
    assert values(table_of(table(PEOPLE[:3]) + swapped)) == PEOPLE
    stock = table([["Jug", "Clay", "3"], ["Pan", "Iron", "4"]], ["Thing", "Made of", "Left"])
    assert values(table_of(table(PEOPLE) + stock)) == PEOPLE
    assert values(later(table(PEOPLE), table(PEOPLE) + stock)) == PEOPLE


@pytest.mark.parametrize("text", ["✓", "Approved", "Re: it"])
@pytest.mark.parametrize("cell", ["{text}", '<a href="/s/{age}">{text}</a>'])
def test_a_column_under_a_header_is_data_even_if_it_never_varies(cell, text):
    found = table_of(
        table([[name, cell.format(age=age, text=text), age] for name, _, age in PEOPLE])
    )
    assert found.rows[0]["city"] == text


def test_a_button_that_reads_differently_on_a_later_page_becomes_a_column():
    card = CARD.replace("</div>", "<button>%s</button></div>")
    assert "Sold out" in later(grid(card % "Buy"), grid(card % "Sold out")).rows[0].values()


def test_a_prefix_of_every_title_stays_in_the_title():
    names = [f"Home Goods: {name}" for name in NAMES]
    assert column(table_of(grid(names=names)), "title") == names


def test_a_reduced_price_that_first_shows_on_a_later_page_is_split():
    found = later(grid(), grid(CARD.replace("{price}", "<del>$99.00</del> <ins>{price}</ins>")))
    assert (found.rows[0]["price"], found.rows[0]["old_price"]) == ("$11.50", "$99.00")


def test_what_came_once_and_then_repeats_becomes_a_list():
    card = CARD.replace("</div>", "<p>%s</p></div>")
    tag = '<span class="tag">%s {n}</span>'
    found = later(grid(card % (tag % "a")), grid(card % (tag % "a" + tag % "b" + tag % "c")))
    assert found.rows[1]["tag"] == ["a 1", "b 1", "c 1"]


def test_an_icon_tells_optional_values_apart():
    def card(n):
        beds = f'<li><i class="fa fa-bed"></i> {n}</li>' if n % 3 else ""
        facts = f'<ul>{beds}<li><i class="fa fa-bath"></i> 1{n}</li></ul></div>'
        return each(CARD.replace("</div>", facts), [NAMES[n]])

    found = table_of(f"<div>{''.join(map(card, range(6)))}</div>")
    assert column(found, "bed") == [None, "1", "2", None, "4", "5"]
    assert column(found, "bath") == [f"1{n}" for n in range(6)]


def test_names_keep_the_vowel_signs_of_their_script():
    assert table_of(table(PEOPLE, ["नाम", "เมือง", "Âge"])).columns == ["नाम", "เมือง", "âge"]


def test_the_attribute_that_completes_a_cut_title_is_named_after_it():
    card = CARD.replace("{name}", "{name} for ...").replace(
        "<h3>", '<img alt="{name} for two"><h3>'
    )
    assert table_of(grid(card)).rows[1]["title_full"] == "Oak stool for two"


def test_two_rows_under_a_header_are_a_list():
    assert values(table_of(table(PEOPLE[:2]))) == PEOPLE[:2]


def test_a_blank_cell_in_a_table_of_divs_shifts_nothing():
    people = [
        [name, "" if city == "Lima" else city, "Main " + city, age] for name, city, age in PEOPLE
    ]
    rows = ["".join(f'<div class="cell">{c}</div>' for c in cells) for cells in people]
    assert values(table_of("".join(f'<div class="row">{cells}</div>' for cells in rows))) == people


def test_a_second_link_to_the_record_is_an_action_in_any_language():
    card = CARD.replace("</div>", '<p><a href="/p/{n}#top">Lue lisää</a></p></div>')
    assert "Lue lisää" not in table_of(grid(card)).rows[0].values()


def test_a_title_set_word_by_word_is_one_value():
    names = ["Jug", "Oak stool", "Old linen apron", "A very old pan"]
    spans = ["".join(f"<span>{word} </span>" for word in name.split()) for name in names]
    assert column(table_of(grid(names=spans)), "title") == names


@pytest.mark.parametrize("joint", [" ", "<br>", "</p><p>"])
def test_one_very_long_record_does_not_hide_its_list(joint):
    card = '<div class="review"><h2><a href="/r/{n}">{name}</a></h2><p>Good, {n} stars</p></div>'
    essay = joint.join(["very good " * 100] * 200)
    table = table_of(f"<div>{each(card).replace('Good, 3 stars', essay)}</div>")
    assert column(table, "title") == NAMES
