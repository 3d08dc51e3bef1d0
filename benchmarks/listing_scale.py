"""What a page of 10,000 records costs beside one of 1,000, from HTML to rows."""

import gc
import random
import time
from statistics import median

from scrapy_depta import extract

RUNS = 7
WORDS = ["oak", "iron", "clay", "linen", "wool", "glass", "copper", "pine", "silk", "tin"]


def card(n, chance):
    tags = "".join(f'<li class="tag">{w}</li>' for w in chance.sample(WORDS, chance.randrange(4)))
    sale = f"<del>${n + 9}.00</del>" if chance.random() < 0.3 else ""
    return (
        f'<div class="card post-{n + 100}"><a href="/p/{n}"><img src="/i/{n}.jpg"></a>'
        f'<h3><a href="/p/{n}">{" ".join(chance.sample(WORDS, 3))}</a></h3><ul>{tags}</ul>'
        f'<p>Maker: {chance.choice(WORDS)}</p>{sale}<span class="price">${n}.50</span></div>'
    )


def row(n, chance):
    cells = [f'<a href="/p/{n}">Lot {n}</a>', chance.choice([*WORDS, ""]), n % 97, f"${n}.50"]
    return "<tr>" + "".join(f"<td>{cell}</td>" for cell in cells) + "</tr>"


def entry(n, chance):
    note = f"<dd>{' '.join(chance.sample(WORDS, 6))}</dd>" if chance.random() < 0.8 else ""
    return f'<dt><a href="/p/{n}">Term {n}</a></dt>{note}'


def section(n, chance):
    start = f'</div><h2>Part {n // 8}</h2><div class="part">' if n % 8 == 0 else ""
    return start + card(n, chance)


SHAPES = {
    "cards": ("<div>{}</div>", card),
    "table": ("<table><tr><th>Lot<th>Made of<th>Bids<th>Price</tr>{}</table>", row),
    "definitions": ("<dl>{}</dl>", entry),
    "sections": ("<main><div>{}</div></main>", section),
}


def page(frame, record, size):
    chance = random.Random(size)
    return "<h1>Lots</h1>" + frame.format("".join(record(n, chance) for n in range(size)))


def seconds(html, size):
    gc.collect()
    start = time.process_time()
    rows = len(extract(html, url="https://shop.example/").rows)
    gc.collect(0)  # freeing the page is part of its cost
    assert rows == size, rows
    return time.process_time() - start


if __name__ == "__main__":
    for name, shape in SHAPES.items():
        pages = {size: page(*shape, size) for size in (1_000, 10_000)}
        # The sizes take turns, so that a busy moment on the machine falls on both.
        runs = [[seconds(html, size) for size, html in pages.items()] for _ in range(RUNS)]
        small, large = map(median, zip(*runs, strict=True))
        print(f"{name:12} {small * 1000:6.0f} ms {large * 1000:6.0f} ms   x{large / small:.1f}")
