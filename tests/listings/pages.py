"""Small pages for the tests: a site's frame around some main content."""

from scrapy_depta import extract

URL = "https://shop.example/list/"
NAMES = ["Copper kettle", "Oak stool", "Linen apron", "Clay jug", "Iron pan", "Wool rug"]
MENU = "".join(f'<li><a href="/help/{n}">Help {n}</a></li>' for n in range(12))


def page(main, aside=""):
    return (
        f"<html><body><nav><ul>{MENU}</ul></nav><main><h1>Things</h1>{main}</main>"
        f"<aside>{aside}</aside><footer>All rights reserved</footer></body></html>"
    )


def each(row, names=NAMES, between=""):
    """`row` once for each name, with {name}, {n} and {price} filled in."""
    return between.join(
        row.format(name=name, n=NAMES.index(name) if name in NAMES else n, price=f"${n + 11}.50")
        for n, name in enumerate(names)
    )


CARD = (
    '<div class="card"><h3><a href="/p/{n}">{name}</a></h3><span class="cost">{price}</span></div>'
)


def grid(row=CARD, names=NAMES):
    return f'<div class="grid">{each(row, names)}</div>'


def table_of(main, **hints):
    return extract(page(main), url=URL, **hints)


def column(table, name):
    return [row[name] for row in table.rows]


def texts(row):
    """The row's text values, in order."""
    return [v for v in row.values() if v and not str(v).startswith(("https://", "['https://"))]
