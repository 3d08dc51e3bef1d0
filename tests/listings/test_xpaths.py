import pytest
from scrapy.http import HtmlResponse

from scrapy_depta import extract

TEAS = ["Assam Gold", "Sencha Green", "Milk Oolong", "Earl Grey", "Silver Needle", "Red Bush"]


def page(body):
    html = f"<html><body><h1>Teas</h1><main>{body}</main></body></html>"
    return HtmlResponse("http://shop.test/teas/", body=html, encoding="utf-8")


def each(markup, first=0):
    return "".join(markup(n, f"{tea} {n}") for n, tea in enumerate(TEAS, first))


def link(n, tea):
    return f'<a href="t{n}">{tea}</a>'


def cards(first):
    def card(n, tea):
        image = f'src="/{n}.jpg"' if n % 3 == 0 else f'src="/blank.gif" data-src="/{n}.jpg"'
        note = f'<p class="note">Only {n + 2} left</p>' * (n % 2)
        tags = "".join(
            f'<a class="tag" href="/g{n + k}">kind {n + k}</a> ' for k in range(n % 3 + 1)
        )
        return (
            f'<li class="tea"><img {image}><h2>{link(n, tea)}</h2>{note}'
            f'<span class="price">${n + 3}.50</span><div class="tags">{tags}</div></li>'
        )

    return f"<ul>{each(card, first)}</ul>"


def totalled_table(first):
    rows = each(lambda n, tea: f"<tr><td>{tea}</td><td>{n + 10}</td><td>${n}.20</td></tr>", first)
    return (
        f"<table><tr><th>Tea</th><th>Stock</th><th>Price</th></tr>{rows}"
        "<tr><td>Total</td><td>75</td><td>$16.20</td></tr></table>"
    )


def spanning_cells(first):
    def row(n, tea):
        estate = f'<td rowspan="2">Estate {n}</td>' * (n % 2 == 0)
        return f"<tr>{estate}<td>{link(n, tea)}</td><td>${n}.20</td></tr>"

    return f"<table><tr><th>Estate</th><th>Tea</th><th>Price</th></tr>{each(row, first)}</table>"


def runs(first):
    def run(n, tea):
        note = f'<p class="note">Picked by hand in week {n} of the year</p>' * (n % 3 > 0)
        return f'<h3>{link(n, tea)}</h3>{note}<div class="price">${n}.10</div>'

    return each(run, first)


def labels(first):
    def item(n, tea):
        origin = f"<b>Origin:</b> Hill {n}<br>" * (n % 3 > 0)
        return f"<li><h3>{link(n, tea)}</h3>{origin}<b>Weight:</b> {n + 1}00 g<br></li>"

    return f"<ul>{each(item, first)}</ul>"


def sections(first):
    def items(start):
        return each(lambda n, tea: f"<li>{link(n, tea)} <i>${n}.30</i></li>", start)

    return "".join(f"<h2>Shelf {n}</h2><ul>{items(10 * n)}</ul>" for n in (first, first + 1))


def bands(first):
    def band(numbers):
        names = "".join(f"<td>{link(n, TEAS[n % 6] + str(n))}</td>" for n in numbers)
        prices = "".join(f"<td><b>${n}.99</b></td>" for n in numbers)
        return f"<tr>{names}</tr><tr>{prices}</tr>"

    return f"<table>{''.join(band(range(n, n + 3)) for n in range(first, first + 9, 3))}</table>"


def pasted(xpaths, response):
    spider = {}
    exec(str(xpaths), spider)
    return list(spider["parse"](None, response))


@pytest.mark.parametrize(
    "layout", [cards, totalled_table, spanning_cells, runs, labels, sections, bands]
)
def test_the_callback_gives_the_rows_of_this_page_and_the_next(layout):
    table = extract(page(layout(0)))
    xpaths = table.xpaths()
    assert len(table.rows) >= len(TEAS)
    assert xpaths.inexact == ()
    assert pasted(xpaths, page(layout(0))) == table.rows
    assert pasted(xpaths, page(layout(8))) == table.template.apply(page(layout(8))).rows


def test_cells_go_by_their_column_number_under_the_chosen_names():
    table = extract(page(totalled_table(0)))
    xpaths = table.with_columns({table.columns[2]: "cost"}).xpaths()
    assert xpaths.columns == {"cost": "normalize-space(td[3])"}


def test_a_column_that_xpath_cannot_give_is_reported():
    def item(n, tea):
        price = f'<span class="price">${n + 10}<sup>50</sup></span>'  # the table adds the point
        return f'<li class="tea"><h2>{link(n, tea)}</h2>{price}</li>'

    response = page(f"<ul>{each(item)}</ul>")
    table = extract(response)
    xpaths = table.xpaths()
    rows = pasted(xpaths, response)
    differing = [n for n in table.columns if [r[n] for r in rows] != [r[n] for r in table.rows]]
    assert list(xpaths.inexact) == differing == ["price"]
    assert str(xpaths).count("# Inexact") == 1


@pytest.mark.parametrize("text", ["it's", 'a "b"', "'\"", "a\\", "{0} {}", "x\nraise SystemExit"])
def test_text_from_the_page_stays_text(text):
    def item(n, tea):
        return f"<li><h3>{link(n, tea)}</h3><p>Size {text}: {n + 1}00 g</p></li>"

    response = page(f"<ul>{each(item)}</ul>")
    table = extract(response)
    table = table.with_columns({name: name + text for name in table.columns})
    assert pasted(table.xpaths(), response) == table.rows


@pytest.mark.parametrize(
    "line",
    [
        "{link} by Estate {n}<br>",
        "Lot {n}: {link}<br>",
        "<b>{link}</b><br>Lot {n}<hr>",
        "{tea}, by the pound<br>",
    ],
)
def test_records_of_flat_text(line):
    response = page(each(lambda n, tea: line.format(link=link(n, tea), n=n, tea=tea)))
    table = extract(response, containing=TEAS[1])
    assert pasted(table.xpaths(), response) == table.rows
