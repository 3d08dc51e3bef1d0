"""Items from several pages of a site, and what comparing the pages shows."""

import random
from dataclasses import dataclass

import pytest
from scrapy.http import HtmlResponse, Response

from scrapy_depta import HintError, PageError, extract_item, extract_items
from scrapy_depta.fields.mapping import FieldMap, Pick
from scrapy_depta.fields.schema import schema_of
from scrapy_depta.items.sheet import read_sheet
from scrapy_depta.items.site.reading import MAX_SAMPLE, SiteItems

WORDS = ["Amber", "Birch", "Cedar", "Dune", "Elder", "Fern", "Gorse", "Heath", "Iris", "Juniper"]
TEXT = "is made by hand in a small workshop, and is sent out in a plain box within the week."
NONE = {"title": None, "price": None, "sku": None}


def name(n):
    return f"{WORDS[n % 10]} {WORDS[n // 10 % 10]} Lamp"


def page(n, body, title=None, host="shop.test"):
    html = (
        f"<html><head><title>{title or name(n)} | Lights</title></head><body>"
        '<div><a href="/">Home</a> <a href="/help">Help</a> <p>Phone: (212) 555-0100</p></div>'
        f"<div>{body}</div></body></html>"
    )
    return HtmlResponse(f"http://{host}/p/{n}", body=html, encoding="utf-8")


def lamp(n, more="", **options):
    body = (
        f'<h1>{name(n)}</h1><p class="price">£{n + 20}.00</p>'
        f"<dl><dt>SKU</dt><dd>L-{n + 100}</dd><dt>Brand</dt><dd>Lumo</dd>{more}</dl>"
        f"<p>The {name(n)} {TEXT}</p>"
    )
    return page(n, body, **options)


def redesigned(n, **options):
    body = (
        f"<h2>{name(n)}</h2><table><tr><td>Item number:</td><td>L-{n + 100}</td></tr>"
        f"<tr><td>Our price:</td><td>£{n + 20}.00</td></tr></table>"
    )
    return page(n, body, **options)


def item(n):
    return {"title": name(n), "price": f"£{n + 20}.00", "sku": f"L-{n + 100}"}


def column(pages, field, *others):
    return [row[field] for row in extract_items(pages, fields=[field, *others])]


def studied(pages, fields=NONE, mapping=None, examples=()):
    site = SiteItems(schema_of(list(fields)), mapping)
    site.study(list(map(read_sheet, pages)), examples)
    return site


def test_a_constant_text_before_a_changing_one_is_its_label():
    def facts(n):
        pairs = {"Maker": WORDS[n], "Finish": WORDS[9 - n] if n % 3 else "", "Fitting": "E27"}
        cells = "".join(f"<span>{k}</span><span>{v}</span>" for k, v in pairs.items())
        return page(n, f"<h1>{name(n)}</h1><div>{cells}<span>Watts</span><span>{n}</span></div>")

    assert extract_items(map(facts, range(8)), fields="maker,finish,fitting") == [
        {"maker": WORDS[n], "finish": WORDS[9 - n] if n % 3 else None, "fitting": "E27"}
        for n in range(8)
    ]


def test_a_constant_text_above_a_changing_one_is_its_label():
    def grid(n):
        rows = [("Finish", "Shade", "Base"), (WORDS[n], WORDS[n + 1], WORDS[n + 2])]
        html = "".join(f"<div>{''.join(f'<div>{c}</div>' for c in row)}</div>" for row in rows)
        return page(n, f"<h1>{name(n)}</h1><div>{html}</div>")

    assert column(map(grid, range(6)), "shade") == WORDS[1:7]


@pytest.mark.parametrize(
    "facts",
    [
        "<table><tr><th>SKU</th><td>L-{}</td></tr><tr><th>Finish</th><td>{}</td></tr></table>",
        "<dl><dt>SKU</dt><dd>L-{}</dd><dt>Finish</dt><dd>{}</dd></dl>",
    ],
    ids=["table", "terms"],
)
def test_a_label_with_a_blank_cell_does_not_take_the_next_text(facts):
    finishes = [WORDS[n] if n % 3 else None for n in range(9)]

    def finished(n):
        box = facts.format(n, finishes[n] or "")
        return page(n, f"<h1>{name(n)}</h1>{box}<p>{WORDS[9 - n]} works</p>")

    assert column(map(finished, range(9)), "finish") == finishes


def test_a_neighbour_does_not_slide_into_the_place_of_a_missing_value():
    days = [f"{n + 1} May 2024" if n % 3 else None for n in range(9)]

    def event(n):
        cells = "".join(f"<li>{text}</li>" for text in (days[n], f"£{n + 5}.00", WORDS[n]) if text)
        return page(n, f"<h1>{name(n)}</h1><ul>{cells}</ul>")

    rows = extract_items(map(event, range(9)), fields="date,price")
    assert rows == [{"date": days[n], "price": f"£{n + 5}.00"} for n in range(9)]


def test_a_labelled_constant_is_kept_and_the_sites_own_is_not():
    rows = extract_items(map(lamp, range(6)), fields="brand,phone")
    assert rows == [{"brand": "Lumo", "phone": None}] * 6


def test_a_heading_that_all_pages_have_is_not_their_title():
    pages = [page(n, f"<h1>Lamp Finder</h1><h2>{name(n)}</h2>", "Lamp Finder") for n in range(5)]
    assert column(pages, "title") == list(map(name, range(5)))


def test_a_title_loses_what_the_markup_adds_to_every_heading():
    pages = [page(n, f"<h1>{name(n)} <span>at a glance</span></h1>", "Lamps") for n in range(5)]
    assert column(pages, "title") == list(map(name, range(5)))


@pytest.mark.parametrize("seed", range(3))
def test_layouts_and_sites_may_come_in_any_order(seed):
    numbers = random.Random(seed).sample(range(14), 14)
    pages = [
        (lamp if n % 3 else redesigned)(n, host="shop.test" if n % 4 else "other.test")
        for n in numbers
    ]
    assert extract_items(pages, fields=list(NONE)) == list(map(item, numbers))


def test_a_field_and_a_layout_that_come_after_the_sample_are_found():
    last = MAX_SAMPLE + 2
    pages = [*map(lamp, range(last)), lamp(last, "<dt>Colour</dt><dd>Red</dd>"), redesigned(77)]
    *_, late, other = extract_items(iter(pages), fields=[*NONE, "colour"])
    assert (late, other) == (item(last) | {"colour": "Red"}, item(77) | {"colour": None})


@pytest.mark.parametrize(
    "body",
    [
        "<h1>Page not found</h1>",
        '<h1>Welcome back</h1><form><input name="user"><input type="password"></form>',
        "<h1>Tuotetta ei löytynyt</h1><p>Palaa etusivulle ja yritä myöhemmin uudelleen.</p>",
    ],
)
def test_a_page_about_no_record_keeps_its_place_and_does_not_fit(body):
    stray = page(3, body, "Lights")
    pages = [*map(lamp, range(3)), stray, *map(lamp, range(4, 7))]
    assert extract_items(pages, fields=list(NONE)) == [
        NONE if n == 3 else item(n) for n in range(7)
    ]
    site = studied(map(lamp, range(5)))
    before = site.mapping
    assert not site.read(read_sheet(stray)).fits
    assert site.mapping == before


def test_an_unreadable_page_is_named():
    with pytest.raises(PageError, match=r"page 2 http://shop\.test/a\.pdf"):
        extract_items([lamp(0), Response("http://shop.test/a.pdf", body=b"%PDF")], fields="title")


def test_one_page_is_not_taken_for_several():
    with pytest.raises(TypeError, match="extract_item"):
        extract_items("<h1>Lamp</h1>", fields="title")


def test_a_mapping_reads_later_pages_in_another_run():
    mapping = studied(map(lamp, range(5))).mapping
    site = SiteItems(schema_of(list(NONE)), mapping)
    assert [site.read(read_sheet(lamp(n))).values for n in (8, 9)] == [item(8), item(9)]
    assert site.mapping == mapping
    assert site.read(read_sheet(redesigned(7))).values == item(7)
    assert site.mapping.picks["sku"][0] == mapping.picks["sku"][0]


def test_an_edited_mapping_is_followed():
    edited = FieldMap({"sku": (Pick('label "Brand"'),), "price": ()}, frozenset({"sku", "price"}))
    site = studied(map(lamp, range(5)), mapping=edited)
    assert site.read(read_sheet(lamp(6))).values == {"title": name(6), "price": None, "sku": "Lumo"}


def test_an_example_outranks_names_on_whichever_page_has_it():
    pages = [lamp(n, f"<dt>Since</dt><dd>{n + 1} March 2021</dd>") for n in range(6)]
    rows = extract_items(pages, example={"brand": "L-104", "day": "2021-03-05", "cost": 24})
    assert rows[1] == {"brand": "L-101", "day": "2 March 2021", "cost": "£21.00"}


def test_the_error_names_the_value_that_no_page_has():
    example = {"title": name(1), "sku": "X-9"}
    with pytest.raises(HintError, match=r"example's sku 'X-9'$"):
        extract_items(map(lamp, range(3)), example=example)
    with pytest.raises(HintError, match=r"example's sku 'X-9'$"):
        extract_item(lamp(1), example=example)


@pytest.mark.parametrize("mark", ["…", " [...]", "… Read more"])
def test_a_text_that_a_list_cuts_short_leads_to_the_whole(mark):
    rows = [{"blurb": f"The {name(n)} is made by hand in a{mark}"} for n in range(4)]
    site = studied(map(lamp, range(4)), ["blurb"], examples=rows)
    assert site.read(read_sheet(lamp(7))).values == {"blurb": f"The {name(7)} {TEXT}"}
    assert not site.mapping.fixed


def test_values_have_the_declared_types():
    @dataclass
    class Lamp:
        title: str
        price: float

    assert extract_items([lamp(0), lamp(1)], fields=Lamp)[1] == {"title": name(1), "price": 21.0}


def test_with_no_fields_all_pages_have_the_same_keys_and_none_of_the_sites():
    rows = extract_items(lamp(n, "<dt>Shade</dt><dd>Silk</dd>" * (n % 2)) for n in range(6))
    assert {tuple(row) for row in rows} == {tuple(rows[0])}
    assert rows[0].items() >= (item(0) | {"brand": "Lumo", "shade": None}).items()
    assert rows[1]["shade"] == "Silk"
    assert "555-0100" not in str(rows)


def test_the_pages_of_one_record_keep_what_they_share():
    fields = [*NONE, "description", "image"]
    picture = '</dl><img src="/lamp.jpg" width="600" height="600"><dl>'
    pages = [lamp(1, f"<dt>Size</dt><dd>{size}</dd>{picture}") for size in (1, 1, 2, 3, 4, 5)]
    alone = extract_item(pages[0], fields=fields)
    assert None not in alone.values()
    assert extract_items(pages, fields=fields) == [alone] * 6


def test_a_short_record_with_a_box_to_sign_in_is_a_record():
    text = f"<p>The {name(1)} {TEXT * 4}</p>"
    body = f'<h1>{name(1)}</h1>{text}<form><input name="user"><input type="password"></form>'
    assert extract_item(page(1, body), fields="title") == {"title": name(1)}


def test_a_stored_mapping_takes_no_furniture_for_a_missing_field():
    fields = [*NONE, "phone"]
    site = SiteItems(schema_of(fields), studied(map(lamp, range(5)), fields).mapping)
    assert {site.read(read_sheet(lamp(n))).values["phone"] for n in range(12)} == {None}


def test_a_label_may_follow_its_value():
    def credits(n):
        rows = [(WORDS[n], "Designer"), (WORDS[n + 1], "Maker")]
        html = "".join(f"<div><div>{who} Smith</div><div>{role}</div></div>" for who, role in rows)
        return page(n, f"<h1>{name(n)}</h1><div>{html}</div>")

    assert column(map(credits, range(5)), "designer") == [f"{word} Smith" for word in WORDS[:5]]


def test_brackets_go_from_titles_only_where_nearly_all_have_them():
    def titles(every):
        given = [name(n) + " (Boxed)" * (n % every == 0) for n in range(6)]
        return given, column([page(n, f"<h1>{t}</h1>", t) for n, t in enumerate(given)], "title")

    assert titles(1)[1] == list(map(name, range(6)))
    assert titles(3)[1] == titles(3)[0]


def test_a_line_of_facts_and_pairs_in_one_text_are_split():
    def facts(n):
        line = f'<p class="publisher">{WORDS[n]} Press / {1990 + n}</p>'
        return page(n, f"<h1>{name(n)}</h1>{line}<p>Watts: {n + 5} Website: www.l{n}.test</p>")

    rows = extract_items(map(facts, range(5)), fields="publisher,watts,website")
    assert rows[2] == {"publisher": "Cedar Press", "watts": "7", "website": "www.l2.test"}


def test_a_field_does_not_repeat_another_from_a_second_place():
    pages = [lamp(n, f"<dt>Date</dt><dd>{n + 1} May 2024</dd>") for n in range(4)]
    rows = extract_items(pages, fields="date_posted,deadline")
    assert rows[0] == {"date_posted": "1 May 2024", "deadline": None}


def test_labelled_constants_below_the_record_are_kept():
    care = "Wipe it with a dry cloth once a month, and keep it out of bathrooms and of the rain"
    facts = f"<dl><dt>Brand</dt><dd>Lumo</dd><dt>Care</dt><dd>{care}</dd></dl>"
    pages = [page(n, f"<div><h1>{name(n)}</h1><p>£{n + 9}.00</p></div>{facts}") for n in range(6)]
    assert extract_items(pages, fields="brand,care") == [{"brand": "Lumo", "care": care}] * 6


def test_pages_that_each_have_their_own_layout_are_all_read():
    def skinned(n):
        price = f'<p class="{WORDS[n % 10]}-{WORDS[n // 10]} price">£{n + 20}.00</p>'
        return page(n, f"<h1>{name(n)}</h1>{price}")

    count = MAX_SAMPLE + 5
    assert column(map(skinned, range(count)), "price") == [item(n)["price"] for n in range(count)]


def test_a_link_under_every_heading_is_no_value_but_a_notice_of_stock_is():
    parts = "".join(
        f'<div><h3>{h}</h3><a href="/p">more</a></div>' for h in ("Shade", "Base", "Cord")
    )
    pages = [page(n, f"<h1>{name(n)}</h1><p>In stock</p><p>£{n}</p>{parts}") for n in range(6)]
    rows = extract_items(pages, fields="shade,availability")
    assert rows == [{"shade": None, "availability": "InStock"}] * 6


def test_the_category_is_the_last_step_of_the_trail():
    def crumbed(n):
        steps = ["Indoor", "Outdoor"][n % 2], ["Desk", "Wall", "Floor"][n % 3]
        links = (
            f'<li><a href="/category/{"/".join(steps[:i])}">{steps[i - 1]}</a>' for i in (1, 2)
        )
        trail = f'<ol class="breadcrumb"><li><a href="/">Home</a>{"".join(links)}</ol>'
        return page(n, f"{trail}<h1>{name(n)}</h1><p>{name(n)} {TEXT}</p>")

    items = extract_items(map(crumbed, range(6)), fields="category")
    assert [item["category"] for item in items] == ["Desk", "Wall", "Floor"] * 2


def test_the_sites_own_keywords_are_no_tags():
    keywords = '<meta name="keywords" content="lamps,lights,shop">'
    pages = [page(n, f"{keywords}<h1>{name(n)}</h1><p>{name(n)} {TEXT}</p>") for n in range(6)]
    assert extract_items(pages, fields="title,tags")[0] == {"title": name(0), "tags": None}


def test_a_label_does_not_stand_in_for_its_blank_value():
    def fact(kind, label, value):
        cells = f'<div class="label">{label}:</div><div class="value">{value}</div>'
        return f'<div class="{kind} attribute">{cells}</div>'

    people = [f"{word} Quill" if n % 3 else None for n, word in enumerate(WORDS)]
    facts = (
        fact("status", "Status", "Open") + fact("assigned-to", "Assignee", person or "-")
        for person in people
    )
    pages = [page(n, f"<h1>{name(n)}</h1><div>{its}</div>") for n, its in enumerate(facts)]
    assert [item["assignee"] for item in extract_items(pages, fields=["assignee"])] == people
