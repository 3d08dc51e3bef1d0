"""Templates on later pages: reuse, growth, changed layouts, storage and steering."""

import io
import json

import pytest
from lxml import etree

from harvest_core.page import read_document
from listings.pages import CARD, NAMES, URL, column, each, grid, page, table_of
from scrapy_depta import HintError, Template, TemplateError
from scrapy_depta.tables import Hint, LayoutMismatchError, Layouts
from scrapy_depta.tables.catalogue import entry_of, layout_of, read_entries, write_entries

OTHERS = ["Glass vase", "Tin cup", "Silk scarf", "Pine box"]
REDESIGN = (
    '<article class="tile"><b class="amount">{price}</b><a href="/p/{n}">{name}</a></article>'
)


def read(layouts, main, url=URL):
    return layouts.read(read_document(page(main), url))


def stored(layouts, edit=lambda entry: None):
    data = json.loads(write_entries(map(entry_of, layouts.layouts)))
    edit(data["templates"][0])
    loaded = Layouts()
    for entry in read_entries(json.dumps(data).encode()):
        loaded.add(layout_of(entry))
    return loaded


@pytest.fixture
def layouts():
    learnt = Layouts()
    assert read(learnt, grid()).outcome == "learnt"
    return learnt


def test_a_last_page_with_one_record_has_the_same_columns(layouts):
    reading = read(layouts, grid(names=["Tin cup"]))
    assert reading.outcome == "reused"
    assert reading.table.rows == [
        {"title": "Tin cup", "link": "https://shop.example/p/0", "price": "$11.50"}
    ]


def test_a_page_without_records_has_no_table(layouts):
    assert read(layouts, "<p>Nothing here.</p>").outcome == "no_list"


def test_a_new_field_adds_a_column_and_leaves_the_template_as_it_was():
    template = table_of(grid()).template
    table = template.apply(page(grid(CARD.replace("<h3>", '<i class="badge">New {n}</i><h3>'))))
    assert table.columns == ["title", "link", "price", "badge"]
    assert list(template.kinds) == ["title", "link", "price"]


def test_a_copy_becomes_a_column_once_it_differs():
    card = CARD.replace("</div>", '<span class="member">%s</span></div>')
    first = table_of(grid(card % "{price}"))
    assert first.columns == ["title", "link", "price"]
    second = first.template.apply(page(grid(card % "$5.0{n}")))
    assert list(second.rows[1].values())[2:] == ["$12.50", "$5.01"]


def rename(entry):
    entry["columns"][0]["name"] = "product"


@pytest.mark.parametrize(
    "main",
    [
        f"<section>{each(REDESIGN, OTHERS)}</section>",
        grid(CARD.replace("h3", "h4"), OTHERS),
        grid(CARD.replace('<span class="cost">{price}</span>', "<p>{price}</p>"), OTHERS),
    ],
)
def test_a_changed_layout_is_relearnt_under_the_same_names(layouts, main):
    reading = read(stored(layouts, rename), main)
    assert reading.outcome == "relearnt"
    assert reading.reason
    assert reading.table.columns == ["product", "link", "price"]
    assert column(reading.table, "product") == OTHERS


@pytest.mark.parametrize("head", ["", "<tr><th>{}</th><th>{}</th><th>{}</th></tr>"])
def test_swapped_columns_are_never_read_shifted(head):
    def rows(*order):
        cells = {"Thing": "{name}", "Cost": "{price}", "Added": "2020-05-1{n}"}
        row = "".join(f"<td>{cells[name]}</td>" for name in order)
        return f"<table>{head.format(*order)}{each(f'<tr>{row}</tr>')}</table>"

    layouts = Layouts()
    first = read(layouts, rows("Thing", "Cost", "Added")).table
    assert first.template.apply(page(rows("Thing", "Added", "Cost"))) is None
    second = read(layouts, rows("Thing", "Added", "Cost"))
    assert (second.outcome, second.table.rows) == ("relearnt", first.rows)


def test_each_layout_of_a_site_keeps_its_own_template(layouts):
    posts = f"<ol>{each('<li><a href=/n/{n}>On the {name}</a> <i>1{n} May 2020</i></li>')}</ol>"
    assert read(layouts, posts, "https://shop.example/news/").outcome == "learnt"
    assert read(layouts, grid(names=OTHERS)).outcome == "reused"
    assert read(layouts, grid(), "https://other.example/list/").outcome == "learnt"


def test_a_known_list_does_not_hide_a_larger_one_beside_it(layouts):
    products = f"<section>{each(REDESIGN, [f'Fine thing {n}' for n in range(30)])}</section>"
    assert len(read(layouts, grid(names=NAMES[:2]) + products).table.rows) == 30


def test_a_stored_template_reads_the_same_and_takes_edits(layouts):
    assert read(stored(layouts), grid()).table.rows == read(layouts, grid()).table.rows

    def edit(entry):
        rename(entry)
        entry["columns"] = [entry["columns"][2], entry["columns"][0]]

    assert read(stored(layouts, edit), grid()).table.columns == ["price", "product"]


def test_a_pinned_template_neither_grows_nor_is_relearnt(layouts):
    pinned = stored(layouts, lambda entry: entry.update(pinned=True))
    before = list(map(entry_of, pinned.layouts))
    with_badge = grid(CARD.replace("<h3>", '<i class="badge">New {n}</i><h3>'))
    assert read(pinned, with_badge).table.columns == ["title", "link", "price"]
    with pytest.raises(LayoutMismatchError, match=r"shop\.example does not fit"):
        read(pinned, f"<section>{each(REDESIGN)}</section>")
    assert list(map(entry_of, pinned.layouts)) == before


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda data: data.update(version=99), "format version 99"),
        (lambda data: data.pop("tree"), "lacks 'tree'"),
        (lambda data: data["records"].update(containers="//div["), "malformed"),
        (lambda data: data["records"].update(width=-1), "records.width must be from 0 to"),
        (lambda data: data["records"].update(extent="x"), "must be column or node or run"),
        (
            lambda data: data["tree"]["children"][0].update(tag=1),
            r"children\[0\].tag must be a text",
        ),
        (lambda data: data["columns"][0].update(name="price"), "two columns are named 'price'"),
        (lambda data: data["columns"][0].update(sources=["text of 99"]), "not in the tree"),
    ],
)
def test_a_bad_template_is_refused_with_the_cause(edit, cause):
    data = table_of(grid()).template.to_dict()
    edit(data)
    with pytest.raises(TemplateError, match=cause):
        Template.from_dict(data)


def test_a_users_notes_inside_a_template_are_passed_over():
    table = table_of(grid())
    data = table.template.to_dict()
    data["columns"][0]["note"] = "checked in May"
    assert Template.from_dict(data).apply(page(grid()), url=URL).rows == table.rows


def test_the_grammar_prints_as_a_dtd():
    extras = ["", "<i>a</i><i>b</i><i>c</i>", "<i>d</i>", "<i>e</i><i>f</i>", ""]
    cards = [
        each(CARD.replace("</div>", f"{x}</div>"), [n]) for n, x in zip(NAMES, extras, strict=False)
    ]
    dtd = table_of(f"<div>{''.join(cards)}</div>").template.dtd()
    assert "<!ELEMENT div (h3, span.cost, i*)>" in dtd
    assert len(etree.DTD(io.StringIO(dtd)).elements()) == 6


def test_some_text_chooses_another_list():
    assert column(table_of(grid(), containing="help 3"), "title")[:2] == ["Help 0", "Help 1"]
    with pytest.raises(HintError, match="no list on the page has the text 'Tin cup'"):
        table_of(grid(), containing="Tin cup")


def test_an_example_chooses_and_names_the_columns():
    table = table_of(grid(), example={"cost": 12.50, "what": "oak stool", "page": "/p/1"})
    assert table.rows[0] == {
        "cost": "$11.50",
        "what": "Copper kettle",
        "page": "https://shop.example/p/0",
    }
    with_badge = grid(CARD.replace("<h3>", '<i class="badge">New {n}</i><h3>'))
    assert table.template.apply(page(with_badge)).columns == ["cost", "what", "page"]


def test_an_example_on_one_page_serves_the_others_and_a_redesign():
    layouts = Layouts(Hint(example={"what": "Oak stool", "cost": "$12.50"}))
    assert read(layouts, grid(names=OTHERS)).outcome == "unmatched"
    assert read(layouts, grid()).outcome == "learnt"
    for main in (grid(names=OTHERS), f"<section>{each(REDESIGN, OTHERS)}</section>"):
        assert read(layouts, main).table.rows[0] == {"what": "Glass vase", "cost": "$11.50"}


def test_a_saved_page_is_not_read_with_another_sites_template_that_fits_by_chance():
    layouts, items = Layouts(), each("<li><a href=/n/{n}>{name}</a> <i>{price}</i></li>")
    read(layouts, f"<ul>{items}</ul>", "file:///a.html")
    scraps = "<ul><li><a href=/terms>Terms</a> <i>$1.00</i></li></ul>"
    reading = read(layouts, scraps + grid(names=OTHERS), "file:///b.html")
    assert (reading.outcome, column(reading.table, "title")) == ("learnt", OTHERS)


@pytest.mark.parametrize("rest", ["<td>{price}</td>", "<td>Ash</td>"])
def test_an_inserted_column_of_a_table_without_headers_takes_no_name(rest):
    def rows(first, names):
        return f"<table>{each(f'<tr>{first}<td>{{name}}</td>{rest}</tr>', names)}</table>"

    layouts = Layouts()
    read(layouts, rows("", NAMES))
    reading = read(layouts, rows("<td>From the workshop at number {n} Mill Lane</td>", OTHERS))
    assert (reading.outcome, column(reading.table, "title")) == ("relearnt", OTHERS)


def test_an_attribute_that_few_records_have_is_read_on_later_pages():
    card = CARD.replace("<span", '<span title="Offer {n}"')
    template = table_of(grid(card)).template
    plain = each(CARD, [f"Fine thing {n}" for n in range(60)])
    main = f'<div class="grid">{each(CARD, NAMES[:1])}{each(card, ["Tin cup"])}{plain}</div>'
    assert "Offer 0" in template.apply(page(main)).rows[1].values()
