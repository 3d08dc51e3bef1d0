"""What the columns hold and what they are called."""

import random

import pytest

from listings.pages import CARD, NAMES, URL, column, each, grid, page, table_of, texts


def cards(*extras):
    """One card for each piece of extra markup."""
    rows = [
        each(CARD.replace("</div>", extra + "</div>"), [name])
        for name, extra in zip(NAMES, extras, strict=False)
    ]
    return table_of(f'<div class="grid">{"".join(rows)}</div>')


def test_columns_are_named_by_their_kind_of_value():
    card = CARD.replace("</div>", '<img src="/{n}.jpg"><i>{n}1 May 2020</i><del>$9{n}</del></div>')
    assert table_of(grid(card)).rows[1] == {
        "title": "Oak stool",
        "link": "https://shop.example/p/1",
        "price": "$12.50",
        "image": "https://shop.example/1.jpg",
        "date": "11 May 2020",
        "old_price": "$91",
    }


@pytest.mark.parametrize(
    "markup",
    [
        "<p>{}: {}</p>",
        "<b>{}:</b> {}<br>",
        "{}: <i>{}</i><br>",
        "<dl><dt>{}</dt><dd>{}</dd></dl>",
        "<li><b>{}:</b> {}</li>",
        '<div class="fact"><span>{}</span><span>{}</span></div>',
    ],
)
def test_a_label_names_its_column_and_a_missing_one_shifts_nothing(markup):
    facts = [
        {"Maker": "Ash", "Colour": "Red", "Origin": "Peru"},
        {"Maker": "Birch", "Origin": "Chad"},
        {"Colour": "Blue", "Origin": "Fiji"},
        {"Maker": "Cedar", "Colour": "Grey", "Origin": "Oman"},
        {"Maker": "Dale", "Colour": "Pink"},
    ]
    table = cards(*["".join(markup.format(*pair) for pair in fact.items()) for fact in facts])
    assert table.columns[3:] == ["maker", "colour", "origin"]
    for label in ("Maker", "Colour", "Origin"):
        assert column(table, label.lower()) == [fact.get(label) for fact in facts]


def test_siblings_with_the_same_markup_are_told_apart_by_content():
    facts = [
        ("1999", "2h 10m"),
        ("2004", "1h 5m"),
        (None, "3h 1m"),
        ("2011", None),
        ("1987", "1h 9m"),
    ]
    table = cards(*["".join(f"<em>{v}</em>" for v in fact if v) for fact in facts])
    assert [tuple(row.values())[3:] for row in table.rows] == facts


def test_what_repeats_is_one_list_column():
    tags = [["old", "red"], ["new"], [], ["red", "big", "new", "odd"], ["big", "old", "red"]]
    table = cards(*["".join(f'<span class="tag">{t}</span>' for t in some) for some in tags])
    assert column(table, "tag") == [some or None for some in tags]


def test_all_images_are_kept_and_a_lazy_one_has_its_real_address():
    image = '<img src="/blank.gif" data-src="../i/{n}%s.jpg">'
    table = cards(image % "a" + image % "b", image % "a", image % "a" + image % "b" + image % "c")
    assert column(table, "image")[:2] == [
        ["https://shop.example/i/0a.jpg", "https://shop.example/i/0b.jpg"],
        ["https://shop.example/i/1a.jpg"],
    ]


def test_highlights_and_paragraphs_stay_inside_their_value():
    snippets = [
        "A <b>kettle</b> for tea and a <b>kettle</b> for soup",
        "<b>Kettles</b> that whistle",
        "Nothing to see here",
        "The very best <b>kettle</b>",
    ]
    table = cards(*[f'<div class="snippet">{snippet}</div>' for snippet in snippets])
    assert column(table, "snippet") == [s.replace("<b>", "").replace("</b>", "") for s in snippets]
    line = "This one has been with us for a long while, and it has never once let us down at all."
    table = cards(*[f'<div class="body">{f"<p>{line}</p>" * n}</div>' for n in (1, 3, 2, 4)])
    assert column(table, "body") == ["\n".join([line] * n) for n in (1, 3, 2, 4)]


def test_a_split_price_is_one_value():
    card = CARD.replace("{price}", "<i>$</i><b>1{n}</b><sup>95</sup>")
    assert column(table_of(grid(card)), "price")[:2] == ["$10.95", "$11.95"]


def test_a_reduced_price_stands_in_the_price_column():
    sale = '<span class="cost"><del>$30.00</del><ins>$2{n}.00</ins></span>'
    rows = each(CARD, NAMES[:4]) + each(
        CARD.replace('<span class="cost">{price}</span>', sale), NAMES[4:]
    )
    table = table_of(f"<div>{rows}</div>")
    assert column(table, "price")[3:] == ["$14.50", "$24.00", "$25.00"]
    assert column(table, "old_price")[3:] == [None, "$30.00", "$30.00"]


def test_buttons_copies_and_joining_words_go_but_constant_data_stays():
    extra = (
        '<span class="sr-only">{name}</span><a href="/p/{n}">Read more</a><button>Buy</button>'
        '<p><span>by</span> <span>Maker {n}</span></p><span class="city">Lyon</span>'
    )
    table = cards(*[extra] * 5)
    assert table.columns == ["title", "link", "price", "author", "city"]


def test_separators_are_trimmed_but_a_minus_sign_is_not():
    table = table_of(
        "<ul>" + each("<li><a href=/p/{n}>{name}</a>, -{n}.5 | <i>No. {n}</i></li>") + "</ul>"
    )
    assert texts(table.rows[2]) == ["Linen apron", "-2.5", "No. 2"]


@pytest.mark.parametrize("seed", range(40))
def test_no_value_is_lost_or_shifted_whatever_is_missing(seed):
    """Each value says which field it is, so a column must hold those of one field only."""
    chance = random.Random(seed)
    styles = [
        '<span class="{f}">{v}</span>',
        "<p>{f}: {v}</p>",
        '<div class="{f}"><b>{v}</b></div>',
        "<div><b>{f}:</b> {v}</div>",
        '<span class="meta {f}">{v}</span>',
    ]
    fields = {f: chance.choice(styles) for f in ("maker", "shade", "origin", "finish")}

    def listing(first, size):
        records = [
            {f: f"{f[::-1]}{chr(97 + n)}" for f in fields if chance.random() < 0.75}
            for n in range(first, first + size)
        ]
        html = "".join(
            f'<li class="item"><h3><a href="/p/{n}">Thing {n}</a></h3>'
            + "".join(fields[f].format(f=f, v=v) for f, v in record.items())
            + "</li>"
            for n, record in enumerate(records, first)
        )
        return records, f"<ul>{html}</ul>"

    records, html = listing(0, 14)
    first = table_of(html)
    more, html = listing(14, chance.choice([1, 2, 10]))
    second = first.template.apply(page(html), url=URL)
    assert second.columns[: len(first.columns)] == first.columns
    homes = {}
    for record, row in zip(records + more, first.rows + second.rows, strict=True):
        assert sorted(texts(row)[1:]) == sorted(record.values())
        for field, value in record.items():
            home = next(name for name, cell in row.items() if cell == value)
            assert homes.setdefault(field, home) == home
    assert len(set(homes.values())) == len(homes)


def test_a_hint_finds_letters_that_the_user_has_no_keys_for():
    towns = grid(names=["Bodø", "Łódź", "Málaga", "Ærøskøbing", "Zürich"])
    assert column(table_of(towns, containing="Bodo"), "title")[0] == "Bodø"
    chosen = table_of(towns, example={"town": "lodz", "cost": "$12.5"})
    assert chosen.rows[1] == {"town": "Łódź", "cost": "$12.50"}


def test_an_example_takes_the_column_that_is_written_its_way():
    card = CARD.replace("</div>", '<b class="rank">{n}</b> <i class="stars">{n}.0</i></div>')
    assert table_of(grid(card), example={"stars": "3.0"}).rows[3] == {"stars": "3.0"}
