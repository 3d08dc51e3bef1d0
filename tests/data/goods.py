"""Records as an API gives them, and responses and pages that hold them."""

import json

from scrapy.http import HtmlResponse, TextResponse

API = "https://shop.example/api/products"
PAGE = "https://shop.example/list/"
_MATERIALS = ["Copper", "Oaken", "Linen", "Stone", "Pewter", "Woollen", "Amber"]
_THINGS = ["kettle", "stool", "apron", "pitcher", "skillet", "carpet"]


def name(n):
    return f"{_MATERIALS[n % 7]} {_THINGS[n % 6]} {100 + n}"


def good(n, **more):
    return {"id": 700 + n, "title": name(n), "price": 10.5 + n, "url": f"/p/{700 + n}", **more}


def goods(numbers=range(6), more=lambda n: {}):
    return [good(n, **more(n)) for n in numbers]


def answer(value, url=API, **headers):
    headers = {"Content-Type": "application/json", **headers}
    return TextResponse(url, body=json.dumps(value).encode(), headers=headers)


def cards(records):
    card = (
        '<div class="card"><h3><a href="{url}">{title}</a></h3><b class="cost">${price}0</b></div>'
    )
    return f'<div class="grid">{"".join(card.format(**record) for record in records)}</div>'


def html(records, main=""):
    state = json.dumps({"props": {"pageProps": {"products": records}}, "page": "/list"})
    script = f'<script id="__NEXT_DATA__" type="application/json">{state}</script>'
    return f"<html><body><main><h1>Things</h1>{main}</main>{script}</body></html>"


def web_page(records, main="", url=PAGE):
    return HtmlResponse(url, body=html(records, main).encode(), encoding="utf-8")
