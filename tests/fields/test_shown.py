"""What is read from that which a page shows, with no help from structured data."""

import json
import pickle
from pathlib import Path

import pytest

from harvest_core.page.document import read_document
from harvest_core.page.folding import fold
from scrapy_depta import extract_item
from scrapy_depta.fields.values.shapes import is_same_value
from scrapy_depta.items.shown.candidates import MAX_CANDIDATES, shown_on

PAGES = sorted((Path(__file__).parent / "item_pages").glob("*.html"))
URL = "https://shop.example/things/oak-desk"
PROSE = "It is made of oak from our own woods, and will outlast the house that it stands in."


def shown(body, title="Oak desk | Shop", url=URL):
    document = read_document(f"<title>{title}</title><body>{body}</body>", url)
    return {one.source: one for one in shown_on(document)[0]}


def item(body, fields, url=URL):
    html = f"<title>Oak desk | Shop</title><body><h1>Oak desk</h1>{body}</body>"
    return extract_item(html, url=url, fields=fields)


def is_accepted(value, accepted):
    text = " ".join(map(str, value)) if isinstance(value, list) else str(value)
    return any(fold(text) == fold(one) or is_same_value(one, value) for one in accepted)


def test_pages_of_many_kinds_give_their_fields_and_hardly_any_other():
    right, wanted, invented, absent = 0, 0, 0, 0
    for path in PAGES:
        head, _, html = path.read_text().partition("\n")
        known = json.loads(head.strip("<!-> "))
        row = extract_item(html, url=known["url"], fields=list(known["truth"]))
        found = [is_accepted(row[name], its) for name, its in known["truth"].items() if its]
        lacking = [row[name] for name, its in known["truth"].items() if not its]
        assert sum(found) >= len(found) / 2, (path.name, row)
        right, wanted = right + sum(found), wanted + len(found)
        invented, absent = invented + len(lacking) - lacking.count(None), absent + len(lacking)
    assert right / wanted >= 0.85
    assert invented / absent <= 0.08


@pytest.mark.parametrize(
    "body",
    [
        "<dl><dt>Finish</dt><dd>Waxed</dd></dl>",
        "<p>Colour: Brown | Finish: Waxed</p>",
        "<p><b>Finish</b> Waxed<br><b>Legs</b> Four</p>",
        "<div><h4>Finish</h4><p>Waxed</p></div>",
        "<ul><li><span>Waxed</span><span>Finish</span></li><li><span>Oak</span><span>Wood</span>",
        "<div><i class=a>Wood</i><p class=b>Oak</p><i class=a>Finish</i><p class=b>Waxed</p></div>",
        "<table><tr><td><b>Wood</b><td><b>Finish</b><tr><td>Oak<td>Waxed</table>",
        "<table><tr><td><b>Finish</b><td>&nbsp;<td>Waxed</table>",
        "<p><img src='/i/a.png' alt='Finish'> Waxed</p>",
        "<p><a href='/finish/waxed'>Waxed</a></p>",
        "<table><tr><th>Finish<td>Waxed<sup><a href='#n1'>[1]</a></sup><i hidden>W1</i></table>",
    ],
)
def test_a_label_names_its_value(body):
    assert item(body, ["finish"]) == {"finish": "Waxed"}


@pytest.mark.parametrize(
    "body",
    [
        "<p><b>Finish:</b></p><p><b>Wood:</b> Oak</p>",
        "<dl><dt>Finish</dt><dd>N/A</dd></dl>",
        "<form><label>Finish</label><input><label>Wood</label><input></form>",
        "<footer><p>Finish: Waxed</p></footer>",
        "<div class='related'><p>Finish: Waxed</p></div>",
    ],
)
def test_a_blank_label_or_one_of_something_else_gives_nothing(body):
    assert item(body, ["finish"]) == {"finish": None}


def test_cards_of_other_things_give_nothing():
    card = "<div class=c><a href='/x/{0}/y'>Lamp {0}</a><span class=price>£{0}0</span></div>"
    assert item(f"<div>{''.join(map(card.format, '123'))}</div>", ["price"]) == {"price": None}


def test_the_footer_is_the_subjects_only_on_a_home_page():
    footer = "<footer><p>Phone: 0113 555 0100</p></footer>"
    assert item(footer, ["phone"]) == {"phone": None}
    for home in ("https://shop.example/", "https://shop.example/index.html"):
        assert item(footer, ["phone"], home) == {"phone": "0113 555 0100"}


@pytest.mark.parametrize(
    "body",
    [
        "<h1><a href='/'>Shop</a></h1><h2>Oak desk</h2>",
        "<h1>Oak desk <small>New</small></h1>",
        "<h1>Furniture</h1><div class='name'>Oak desk</div>",
        "<p>No heading at all</p>",
    ],
)
def test_the_title_is_the_subjects(body):
    assert shown(body)["heading"].values == ["Oak desk"]


def test_a_list_goes_on_through_its_groups():
    body = (
        "<h3>Ingredients</h3><ul><li>2 eggs<li>100 g flour</ul>"
        "<h3>For the top</h3><ul><li>6 plums</ul><h3>Method</h3><ol><li>Bake it.<li>Eat it.</ol>"
    )
    assert item(body, ["ingredients"]) == {"ingredients": ["2 eggs", "100 g flour", "6 plums"]}


def test_the_main_text_leaves_out_what_stands_in_and_around_it():
    body = (
        f"<h1>Oak desk</h1><div><p>{PROSE}</p><p class='advert'>Buy a lamp</p><p>{PROSE}</p></div>"
        f"<div id='comments'><p>{PROSE * 3}</p><p>{PROSE}</p></div>"
    )
    assert shown(body)["main text"].values == [f"{PROSE}\n{PROSE}"]


def test_the_main_text_is_the_whole_run_of_paragraphs_that_stand_loose():
    texts = [PROSE, " ".join([PROSE] * 4), PROSE.replace("oak", "ash")]
    links = "".join(
        f"<p><a href='/x/{n}'>Another thing from the shop {n}</a></p>" for n in range(30)
    )
    body = f"<h1>Oak desk</h1><p>{'</p><p>'.join(texts)}</p><p class='note'>{PROSE}</p>{links}"
    assert shown(body)["main text"].values == ["\n".join(texts)]


@pytest.mark.parametrize(
    ("body", "rating"),
    [
        ("<div class='stars' aria-label='Rated 4.5 out of 5'></div>", "4.5"),
        ("<p class='star-rating Three'></p>", "3"),
        ("<div class='rating'><span style='width: 80%'></span></div>", "4"),
        (f"<p class=stars>{'<i class=on></i>' * 2}{'<i class=off></i>' * 3}</p>", "2"),
        ("<p>" + "".join(f"<i class='star-{n}'></i>" for n in range(1, 6)) + "</p>", None),
        ("<div class='Stars-sc-8mrsjy-2'></div>", None),
    ],
)
def test_stars_are_read_only_where_they_are_clear(body, rating):
    found = shown(f"<h1>Oak desk</h1>{body}").get("stars")
    assert (found and found.values[0]) == rating


def test_raised_cents_and_links_by_their_target():
    body = "<p class=price>£12<sup>99</sup></p><a href='mailto:jo@shop.example'>Write to Jo</a>"
    assert item(body, ["price", "email"]) == {"price": "£12.99", "email": "jo@shop.example"}


def test_sources_stay_the_same_when_a_block_comes_and_goes():
    def sources(number, extra):
        body = (
            f"<h1>Oak desk</h1>{extra}<div class='item-{number} info' id='p{number}'>"
            "<span class=price>£90</span><p>Wood: Oak</p></div>"
        )
        return {s for s, one in shown(body).items() if one.values[0] in ("£90", "Oak")}

    aside = "<aside><div class=info><span class=price>£5</span><p>Wood: Ash</p></div></aside>"
    assert sources(17, "") == sources(2045, aside) == {"div.info > span.price", 'label "Wood"'}


@pytest.mark.parametrize(
    "body",
    [
        "<dl>" + "<dt>Key</dt><dd>value</dd>" * 1000,
        f"<h2>{'x' * 500_000}</h2><ul><li>{'word ' * 200_000}<li>b</ul>",
        "<!--a--><div class=stars><!--b--></div><a href='http://[x'>c</a><img src=a.jpg width=²>",
    ],
    ids=["many", "long", "odd"],
)
def test_what_is_kept_of_a_page_is_small_and_plain(body):
    found = shown(f"<h1>Oak desk</h1>{body}")
    assert 0 < len(found) < MAX_CANDIDATES + 10
    assert len(pickle.dumps(found)) < 500_000
