"""What a form crawl costs beside a hand-written spider, and the memory that a large one takes.

The hand-written spider is given the very pages that the crawl read, all at once, and has only to
apply its XPaths. Each crawl is a process of its own; the server runs in this one.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager
from pathlib import Path
from statistics import median

SETTINGS = [
    "DOWNLOAD_DELAY=0",
    "AUTOTHROTTLE_ENABLED=False",
    "CONCURRENT_REQUESTS_PER_DOMAIN=8",
    "LOG_LEVEL=WARNING",
    "TELNETCONSOLE_ENABLED=False",
    "REMOTE_CONTROL_ENABLED=False",
]
BY_HAND = """
import json, pathlib, scrapy

class Diamonds(scrapy.Spider):
    name = "diamonds"
    start_urls = json.loads(pathlib.Path("pages.json").read_text())
    seen = set()

    def parse(self, response):
        for card in response.xpath("//div[@class='card']"):
            link = response.urljoin(card.xpath("h3/a/@href").get())
            if link not in self.seen:
                self.seen.add(link)
                yield {
                    "link": link,
                    "carat": card.xpath("h3/a/text()").get(),
                    "cut": card.xpath("ul/li[1]/b/text()").get(),
                    "colour": card.xpath("ul/li[2]/b/text()").get(),
                    "clarity": card.xpath("ul/li[3]/b/text()").get(),
                    "price": card.xpath("span[@class='price']/text()").get(),
                }
"""


@contextmanager
def serving(sites, name):
    """Yields the form's URL, and the list that collects the URLs asked for."""
    sys.path.insert(0, str(sites))
    import serve

    server, pages = serve.Server(serve.Site(sites, name)), []

    class Recording(serve.Handler):
        def do_GET(self):
            if self.path != "/robots.txt":
                pages.append(server.url + self.path[1:])
            super().do_GET()

    server.RequestHandlerClass = Recording
    threading.Thread(target=server.serve_forever, daemon=True).start()
    try:
        yield server.url, pages
    finally:
        server.shutdown()


# A child's peak memory starts at its parent's, and this process holds the site's whole table.
MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stderr=subprocess.DEVNULL)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
"""


def run(folder, *arguments):
    command = [sys.executable, "-c", MEASURE, sys.executable, "-m", "scrapy", *arguments]
    command += ["-O", "rows.jsonl", *(word for one in SETTINGS for word in ("-s", one))]
    began = time.monotonic()
    cpu, megabytes = map(float, subprocess.check_output(command, cwd=folder).split())
    seconds = time.monotonic() - began
    with (folder / "rows.jsonl").open("rb") as rows:
        return {"seconds": seconds, "cpu": cpu, "MB": megabytes, "rows": sum(1 for _ in rows)}


def show(name, runs):
    middle = {key: median(one[key] for one in runs) for key in runs[0]}
    print(name, json.dumps({key: round(value, 1) for key, value in middle.items()}), flush=True)
    return middle


def diamonds(sites, folder, runs):
    (folder / "by_hand.py").write_text(BY_HAND)
    ours, by_hand = [], []
    with serving(sites, "diamonds") as (url, pages):
        for _ in range(runs):
            pages.clear()
            ours.append(run(folder, "deepweb", url) | {"pages": len(pages)})
            (folder / "pages.json").write_text(json.dumps(pages))
            pages.clear()
            by_hand.append(run(folder, "runspider", "by_hand.py") | {"pages": len(pages)})
    one, other = show("diamonds, deepweb", ours), show("diamonds, by hand", by_hand)
    print(*(f"{key}: {one[key] / other[key]:.2f} times;" for key in ("seconds", "cpu")))


def year(sites, folder):
    with serving(sites, "year") as (url, pages):
        for name in ("year, with a state", "year, replayed from it"):
            pages.clear()
            show(name, [run(folder, "deepweb", url, "--state", "year.db") | {"pages": len(pages)}])
    print(f"state: {(folder / 'year.db').stat().st_size / 2**20:.0f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sites", type=Path, help="the folder with serve.py and its tables")
    parser.add_argument("--only", choices=["diamonds", "year"])
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        if options.only != "year":
            diamonds(options.sites.resolve(), Path(work), options.runs)
        if options.only != "diamonds":
            year(options.sites.resolve(), Path(work))
