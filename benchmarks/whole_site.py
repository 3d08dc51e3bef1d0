"""What `scrapy harvest` costs on a large site: its peak memory, and its CPU time a page as it goes.

The site has categories of paged cards, a sitemap, and a page for each record with a field that the
cards lack. It is served on loopback by this process. Needs Linux, for the crawl's figures in /proc.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import pairwise
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

MAX_MEGABYTES = 400
#: A page in the last part of the crawl may cost this many times one in the second.
MAX_GROWTH = 1.3
PARTS, CATEGORIES, PER_PAGE, PER_SITEMAP = 5, 40, 50, 50_000
WORDS = ["oak", "iron", "clay", "linen", "wool", "glass", "copper", "pine", "silk", "tin"]


def title(n):
    return f"{WORDS[n % 10].title()} {WORDS[n // 10 % 10]} lamp, model {n}"


def price(n):
    return f"${n * 7 % 300 + 5}.{n % 90 + 10}"


def address(n):
    return f"/lamps/{WORDS[n % 10]}-lamp-{n}"


def page(heading, body):
    menu = "".join(f'<li><a href="/room/hall-{n}">Hall {n}</a></li>' for n in range(CATEGORIES))
    head = f'<html lang="en"><title>{heading}</title><nav><ul>{menu}</ul></nav>'
    return f"{head}<main><h1>{heading}</h1>{body}</main></html>"


def category(number, at, size):
    members = range(number, size, CATEGORIES)
    cards = "".join(
        f'<div class="card"><h3><a href="{address(n)}">{title(n)}</a></h3>'
        f'<span class="price">{price(n)}</span></div>'
        for n in members[(at - 1) * PER_PAGE : at * PER_PAGE]
    )
    more = f'<a rel="next" href="?page={at + 1}">Next</a>' * (at * PER_PAGE < len(members))
    return page(f"Hall {number}", f'<div class="cards">{cards}</div>{more}')


def record(n, size):
    related = (n + 1) % size
    return page(
        title(n),
        f'<p class="price">{price(n)}</p><dl><dt>SKU</dt><dd>L-{n:06}</dd><dt>Material</dt>'
        f'<dd>{WORDS[n % 10]}</dd></dl><aside><a href="{address(related)}">Next door</a></aside>',
    )


def sitemap(path, size, origin):
    if path == "/sitemap.xml":
        kind, entry = "sitemapindex", "sitemap"
        paths = (f"/sitemap-{start}" for start in range(0, size, PER_SITEMAP))
    else:
        kind, entry, start = "urlset", "url", int(path.rpartition("-")[2])
        paths = map(address, range(start, min(size, start + PER_SITEMAP)))
    entries = "".join(f"<{entry}><loc>{origin}{one}</loc></{entry}>" for one in paths)
    return f"<{kind}>{entries}</{kind}>"


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        url, size, body = urlsplit(self.path), self.server.size, ""
        number = url.path.rpartition("-")[2]
        self.server.requests += 1
        time.sleep(self.server.delay)
        if url.path == "/":
            body = page("Lamps", "<p>Light for every room.</p>")
        elif url.path.startswith("/sitemap"):
            body = sitemap(url.path, size, f"http://{self.headers['Host']}")
        elif url.path.startswith("/room/"):
            body = category(int(number), int(dict(parse_qsl(url.query)).get("page", 1)), size)
        elif url.path.startswith("/lamps/"):
            body = record(int(number), size)
        self.send_response(200 if body else 404)
        self.send_header("Content-Type", "text/xml" if "sitemap" in url.path else "text/html")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *args):
        pass


def serve(size, delay=0):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.size, server.delay, server.requests = size, delay, 0
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server


def cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def crawl(server, fields, folder):
    """Returns the requests and CPU seconds along the way, and the peak memory in MB."""
    command = [sys.executable, "-m", "scrapy", "harvest", f"http://127.0.0.1:{server.server_port}/"]
    command += ["--fields", fields, "-O", "rows.jsonl", "--coverage", "coverage.json"]
    for setting in (
        "DOWNLOAD_DELAY=0",
        "AUTOTHROTTLE_ENABLED=0",
        "CONCURRENT_REQUESTS_PER_DOMAIN=8",
    ):
        command += ["-s", setting]
    process, samples = subprocess.Popen(command, cwd=folder), []
    while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
        samples.append((server.requests, cpu_seconds(process.pid)))
        time.sleep(0.2)
    return samples, ended[2].ru_maxrss / 1024


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--records", type=int, default=100_000)
    parser.add_argument("--fields", default="title,price,sku", help="without sku, only lists")
    args = parser.parse_args()
    server = serve(args.records)
    with tempfile.TemporaryDirectory() as folder:
        samples, megabytes = crawl(server, args.fields, folder)
        with Path(folder, "rows.jsonl").open() as lines:
            titles = [json.loads(line)["title"] for line in lines]
        verdict = json.loads(Path(folder, "coverage.json").read_text())["verdict"]
    # The last few requests are the sitemaps', which are no pages.
    ends = [(server.requests - 10) * part // PARTS for part in range(PARTS + 1)]
    marks = [next(sample for sample in samples if sample[0] >= end) for end in ends]
    costs = [1000 * (b[1] - a[1]) / max(b[0] - a[0], 1) for a, b in pairwise(marks)]
    figures = {
        "is_whole": sorted(titles) == sorted(map(title, range(args.records))),
        "verdict": verdict,
        "requests": server.requests,
        "megabytes": round(megabytes),
        "ms_a_page": [round(cost, 1) for cost in costs],
        "cpu_seconds": round(samples[-1][1]),
    }
    print(json.dumps(figures))
    is_flat = costs[-1] <= MAX_GROWTH * costs[1]
    sys.exit(not (figures["is_whole"] and is_flat and megabytes < MAX_MEGABYTES))


if __name__ == "__main__":
    main()
