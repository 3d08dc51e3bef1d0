"""What learning a relation costs: beside a plain crawl, as items add up, and in memory.

`crawl` runs a spider that follows links, with and without the middleware, each time as a process
of its own, and compares their CPU time. The sites are made up, or with `--sites` they are a
folder that holds `seeds.csv` and `pages/SITE/*.html`. They are served by a proxy on loopback, so
no link leads outside. `scale` drives the learner and its store directly.
"""

import argparse
import csv
import os
import random
import resource
import subprocess
import sys
import tempfile
import threading
import time
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

from scrapy.http import HtmlResponse

from harvest_core.crawl.state import State
from scrapy_dipre.patterns.learner import Learner
from scrapy_dipre.patterns.seeds import Relation, Seed
from scrapy_dipre.storage.store import SqliteStore

FIELDS = ("title", "author")
SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
WINDOW = 1000
SPIDER = """
from scrapy import Spider
from scrapy.linkextractors import LinkExtractor

class Follower(Spider):
    name = "follower"
    start_urls = {urls}
    links = LinkExtractor(allow=r"^http://[^/]+[.]example/item/[^/?]+$")

    def parse(self, response):
        yield from response.follow_all(self.links.extract_links(response))
"""
SETTINGS = [
    'SPIDER_MIDDLEWARES={"scrapy_dipre.DipreMiddleware": 600}',
    "LOG_LEVEL=ERROR",
    "TELNETCONSOLE_ENABLED=False",
    "REMOTE_CONTROL_ENABLED=False",
]


def name(rng, words):
    return " ".join("".join(rng.choices(SYLLABLES, k=3)).title() for _ in range(words))


def book(number):
    rng = random.Random(number)
    return name(rng, rng.randint(2, 4)), name(rng, 2)


def page(title, body):
    menu = "".join(f'<li><a href="/{entry}">{entry}</a>' for entry in ("Home", "About", "Help"))
    return f"<html><head><title>{title}</title></head><body><ul>{menu}</ul>{body}</body></html>"


def book_page(number):
    title, author = book(number)
    return page(f"{title} | Shop", f"<h1>{title}</h1><p>In stock</p><b>By:</b> <a>{author}</a>")


def prose_page(number):
    """Holds no item, so it stays in the index and is searched for every known one."""
    return page("News", f"<p>{name(random.Random(-number), 40)}</p>")


def made_up_sites(count):
    """Two shops that share some books. One page in five is prose."""
    return {
        f"shop{shop}.example": {
            f"{n}.html": (prose_page if n % 5 == 4 else book_page)(n).encode()
            for n in range(shop * count // 4, shop * count // 4 + count // 2)
        }
        for shop in range(2)
    }


def saved_sites(folder):
    return {
        f"{site.name}.example": {path.name: path.read_bytes() for path in sorted(site.iterdir())}
        for site in sorted((folder / "pages").iterdir())
    }


class Pages(BaseHTTPRequestHandler):
    """Answers with what its server's `page` gives for a request's target."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        body = self.server.page(self.path)
        self.send_response(200 if body else 404)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def proxied_page(sites, target):
    url = urlsplit(target)
    pages = sites.get(url.hostname, {})
    if url.path == "/":
        return "".join(f'<p><a href="/item/{file}">open</a>' for file in pages).encode()
    return pages.get(url.path.removeprefix("/item/"), b"")


def cpu_of_crawl(work, port, settings):
    env = {key: value for key, value in os.environ.items() if not key.lower().endswith("_proxy")}
    env["http_proxy"] = env["https_proxy"] = f"http://127.0.0.1:{port}"
    command = [sys.executable, "-m", "scrapy", "runspider", "follower.py", "-O", "items.jsonl"]
    command += [f"--set={setting}" for setting in settings]
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run(command, cwd=work, env=env, check=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def crawl(args):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Pages)
    sites = saved_sites(args.sites) if args.sites else made_up_sites(args.pages or 3000)
    server.page = partial(proxied_page, sites)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        urls = [f"http://{host}/" for host in sites]
        (work / "follower.py").write_text(SPIDER.format(urls=urls))
        seeds = args.sites.resolve() / "seeds.csv" if args.sites else work / "seeds.csv"
        if not args.sites:
            with seeds.open("w", newline="") as file:
                csv.writer(file).writerows([FIELDS, *map(book, (0, 100, 200, 300, 400))])
        plain = cpu_of_crawl(work, server.server_port, SETTINGS[1:])
        learning = cpu_of_crawl(work, server.server_port, [*SETTINGS, f"DIPRE_SEEDS={seeds}"])
        items = (work / "items.jsonl").read_bytes().count(b"\n")
    server.shutdown()
    print(f"{sum(map(len, sites.values())):,} pages, {items:,} items")
    print(f"CPU: {plain:.1f} s without, {learning:.1f} s with, {learning / plain:.2f} times")


def scale(args):
    """Each round is four pages with a new item each and one page of prose."""
    with tempfile.TemporaryDirectory() as folder:
        state = State(Path(folder, "state.sqlite"))
        relation = Relation(FIELDS, tuple(Seed(book(n)) for n in range(4)))
        learner = Learner(relation, SqliteStore(state.db, relation))
        pages = args.pages or 127_500
        costs, spent = [], 0.0
        for n in range(pages):
            html = (prose_page if n % 5 == 4 else book_page)(n)
            response = HtmlResponse(f"http://shop.example/item/{n}", body=html, encoding="utf-8")
            start = time.process_time()
            learner.observe(response)
            for _ in learner.advance():
                state.db.commit()
            state.db.commit()
            spent += time.process_time() - start
            if (n + 1) % WINDOW == 0:
                costs.append((learner.counts["items"], 1000 * spent / WINDOW))
                spent = 0.0
        list(learner.settle())
        state.close()
        disk = Path(folder, "state.sqlite").stat().st_size
    early, late = ((part[0][0], sum(c for _, c in part) / 3) for part in (costs[1:4], costs[-3:]))
    for items, cost in (early, late):
        print(f"from {items:,} items: {cost:.2f} ms of CPU a page")
    print(f"growth: {late[1] / early[1]:.2f} times")
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{pages:,} pages: {memory:.0f} MB of memory, {disk / 1e6:.0f} MB on disk")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=["crawl", "scale"])
    parser.add_argument("--sites", type=Path)
    parser.add_argument("--pages", type=int)
    arguments = parser.parse_args()
    {"crawl": crawl, "scale": scale}[arguments.measure](arguments)
