"""What `scrapy dipre` costs on hard input: big pages with damaged markup, and one very long list.

`repair` crawls a made-up shop whose pages are about 160 KB, once as written properly and once for
each kind of damage. `long` crawls one page of 100,000 records. Each crawl is a process of its own.
"""

import argparse
import csv
import os
import random
import subprocess
import sys
import tempfile
import threading
from functools import cache
from http.server import ThreadingHTTPServer
from pathlib import Path

from relation_crawl import FIELDS, Pages, book, name

SHELF = 24
SETTINGS = ["DOWNLOAD_DELAY=0", "AUTOTHROTTLE_ENABLED=False", "DOWNLOAD_TIMEOUT=600"]
#: What is written, and what stands in its place.
DAMAGE = {
    "clean": [],
    "open div in cards": [("</div></article>", "</article>")],
    "open div in menu": [("</div></nav>", "</nav>"), ("</div></main>", "</main>")],
    "open span in menu": [("</span></li>", "")],
    "nested tiles": [("</div><!-- tile -->", "")],
    "text after the end": [("<footer>", "</body></html><footer>")],
}
LISTS = {
    "table": ("<table>{}</table>", '<tr><td><a href="#{}">{}</a></td><td>{}</td></tr>'),
    "items": ("<ul>{}</ul>", '<li id="b{}"><b class="title">{}</b> by <i class="by">{}</i></li>'),
    "cards": (
        "<div>{}</div>",
        '<div class="card"><h3><a href="#{}">{}</a></h3>{badge}<p class="by">{}</p></div>',
    ),
    "text": ("<div>{}</div>", '<p id="b{}">{} - {}</p>'),
}


def card(number):
    title, author = book(number)
    return (
        f'<li class="product"><article class="card" data-id="{number}"><figure class="photo">'
        f'<img src="/i/{number}.jpg" alt="" loading="lazy"></figure><div class="body">'
        f'<h3 class="title"><a href="/book/{number}">{title}</a></h3><p class="by">{author}</p>'
        f'<div class="price"><span>${number % 40}.50</span></div></div></article></li>'
    )


@cache
def frame():
    """A large menu, tiles and inline scripts, as shops have."""
    rng = random.Random(0)
    menu = "".join(
        f'<div class="column"><h4>{name(rng, 1)}</h4><ul class="menu">'
        + "".join(
            f'<li class="menu-item"><span><a class="link" href="/help/{rng.randrange(12)}">'
            f"{name(rng, 2)}</a></span></li>\n"
            for _ in range(20)
        )
        + "</ul></div>"
        for _ in range(16)
    )
    tiles = "".join(
        f'<div class="tile"><h5>{name(rng, 2)}</h5><div class="inner"><svg viewBox="0 0 24 24">'
        f'<path d="M{" 1.5 2.5" * 20}"/></svg><p>{name(rng, 8)}</p></div></div><!-- tile -->\n'
        for _ in range(100)
    )
    script = "".join(f'track("{name(rng, 3)}", "<div>", {n});\n' for n in range(1700))
    return (
        f"<html><head><title>%s</title><script>{script}</script></head><body>"
        f'<nav><div class="menus">{menu}</div></nav><main><div class="content">%s</div></main>'
        f"<section>{tiles}</section><footer><p>{name(rng, 30)}</p></footer></body></html>"
    )


def shop_page(path, books):
    folder, _, number = path.strip("/").partition("/")
    number = int(number or 0)
    if folder == "book":
        title, author = book(number)
        body = f'<h1>{title}</h1><p class="author">{author}</p><p>{name(random.Random(path), 60)}'
        related = "".join(card((number + 7 * n) % books) for n in range(1, 5))
        return frame() % (title, f'{body}</p><ul class="related">{related}</ul>')
    if folder == "help":
        return frame() % ("Help", f"<h1>Help</h1><p>{name(random.Random(path), 200)}</p>")
    cards = "".join(map(card, range(number * SHELF, min((number + 1) * SHELF, books))))
    more = f'<a href="/shelf/{number + 1}">Next</a>' if (number + 1) * SHELF < books else ""
    return frame() % ("Books", f'<h1>Books</h1><ul class="grid">{cards}</ul>{more}')


def crawl(page, seeds):
    """The items, CPU seconds and megabytes of a crawl of the site that `page` writes."""
    with (
        ThreadingHTTPServer(("127.0.0.1", 0), Pages) as server,
        tempfile.TemporaryDirectory() as at,
    ):
        server.page = lambda path: b"" if path == "/robots.txt" else page(path).encode()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        with Path(at, "seeds.csv").open("w", newline="") as file:
            csv.writer(file).writerows([FIELDS, *map(book, seeds)])
        command = [sys.executable, "-m", "scrapy", "dipre", "--seeds=seeds.csv", "-Oitems.jsonl"]
        command += [f"http://127.0.0.1:{server.server_port}/", *(f"--set={x}" for x in SETTINGS)]
        with subprocess.Popen(command, cwd=at) as process:
            *_, used = os.wait4(process.pid, 0)
        server.shutdown()
        items = Path(at, "items.jsonl").read_bytes().count(b"\n")
    return items, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024


def repair(args):
    books, clean = args.size or 240, None
    for kind in ["clean", *(args.kinds or list(DAMAGE)[1:])]:

        def page(path, changes=DAMAGE[kind]):
            html = shop_page(path, books)
            for change in changes:
                html = html.replace(*change)
            return html

        items, seconds, _ = crawl(page, range(0, books, books // 5))
        clean = clean or seconds
        print(f"{kind:20} {items:,} items, {seconds:.1f} s of CPU, {seconds / clean:.2f} times")


def long(args):
    size = args.size or 100_000
    for kind in args.kinds or LISTS:
        holder, row = LISTS[kind]
        rows = (row.format(n, *book(n), badge="<em>New</em>" * (n % 3 == 0)) for n in range(size))
        html = "<h1>Books</h1>" + holder.format("".join(rows))
        items, seconds, memory = crawl(lambda _, html=html: html, range(7, size, size // 5))
        print(f"{kind:6} {items:,} items, {seconds:.1f} s of CPU, {memory:.0f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=["repair", "long"])
    parser.add_argument("kinds", nargs="*", help="of damage, or of list")
    parser.add_argument("--size", type=int, help="the number of books")
    arguments = parser.parse_args()
    {"repair": repair, "long": long}[arguments.measure](arguments)
