"""What typing 50,000 pages costs beside typing 5,000, from outlines to the described model."""

import gc
import random
import time

from scrapy_dipre.page_types.outline import Outline
from scrapy_dipre.page_types.site_model import model_site, type_pages

RUNS = 3
SITE = "https://shop.example"


def shop(size):
    """A chain of list pages, products with random optional parts and cross-links, and makers."""
    chance = random.Random(size)
    lists, makers = size // 25, size // 50
    products = size - lists - makers - 1
    menu = {"nav a": (f"{SITE}/",)}
    yield Outline(f"{SITE}/", {**menu, "div.start a": (f"{SITE}/list/0",)}, ("h1", "div.start"))
    for n in range(lists):
        links = {
            "ul.results h3 a": tuple(f"{SITE}/product/{m}" for m in range(n, products, lists)),
            "div.pager a": (f"{SITE}/list/{n - 1}", f"{SITE}/list/{n + 1}"),
        }
        yield Outline(f"{SITE}/list/{n}", menu | links, ("h1", "ul.results", "div.pager"))
    for n in range(makers):
        yield Outline(f"{SITE}/maker/{n}", menu, ("h1", "dl.address"))
    for n in range(products):
        links = {"table.facts td a": (f"{SITE}/maker/{chance.randrange(makers)}",)}
        if chance.random() < 0.7:
            links["ul.related li a"] = tuple(
                f"{SITE}/product/{chance.randrange(products)}" for _ in range(3)
            )
        extras = [name for name in ("div.sale", "div.reviews") if chance.random() < 0.3]
        blocks = ("h1", *["p"] * chance.randint(1, 4), "table.facts", *extras)
        yield Outline(f"{SITE}/product/{n}", menu | links, blocks)


def seconds(size):
    pages, times = list(shop(size)), []
    for _ in range(RUNS):
        gc.collect()
        start = time.process_time()
        model = model_site(type_pages(pages))
        times.append(time.process_time() - start)
    counts = [kind.count for kind in model.types]
    print(f"{size:,} pages: {min(times):.2f} s, {model.perfect_types:,} perfect types, {counts}")
    return min(times)


if __name__ == "__main__":
    small, large = seconds(5_000), seconds(50_000)
    print(f"ratio: {large / small:.1f}")
