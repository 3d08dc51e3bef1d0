"""Joined records on the Python manual: a module, its synopsis in the index, and its source file.

The manual (Debian's python3.11-doc) is served on loopback, and `scrapy dipre` crawls it with five
random seeds. The truth is read with XPath: a module's source file is the first one named in the
section that the index links to. Precision is over the items that have all three values.
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from lxml import html

FIELDS = ("module", "synopsis", "source")
SEEDS = 5
MIN_RECALL = 0.9
MIN_PRECISION = 0.95
SOURCE = "ancestor-or-self::section[1]/p[starts-with(strong, 'Source code')]//a"


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *args):
        pass


def text(elements):
    return " ".join(elements[0].text_content().split()) if elements else None


def read_truth(manual):
    """The triples, and how many modules are on a page that names any source file."""
    truth, on_page = set(), 0
    for row in html.parse(manual / "py-modindex.html").xpath("//tr[td/a/code]"):
        path, _, fragment = row.xpath("string(td/a/@href)").partition("#")
        (target,) = html.parse(manual / path).xpath("//*[@id = $name]", name=fragment)
        parts = row.xpath("td/a/code"), row.xpath("td[3]/em"), target.xpath(SOURCE)
        if all(module := tuple(map(text, parts))):
            truth.add(module)
        on_page += bool(module[1] and target.xpath("//p[starts-with(strong, 'Source code')]//a"))
    return truth, on_page


def crawl(url, seeds):
    with tempfile.TemporaryDirectory() as folder:
        given = [dict(zip(FIELDS, seed, strict=True)) for seed in seeds]
        Path(folder, "seeds.json").write_text(json.dumps(given))
        command = ["scrapy", "dipre", url, "--seeds", "seeds.json", "-O", "items.json"]
        command += ["-s", "AUTOTHROTTLE_ENABLED=False", "-s", "DOWNLOAD_DELAY=0"]
        subprocess.run([sys.executable, "-m", *command], cwd=folder, check=False)
        items = json.loads(Path(folder, "items.json").read_bytes())
    return [tuple(str(item[field] or "") for field in FIELDS) for item in items]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--manual", type=Path, default="/usr/share/doc/python3.11/html")
    parser.add_argument("--sets", type=int, default=3, help="how many random sets of seeds")
    parser.add_argument("--first", type=int, default=0, help="the number of the first set")
    parser.add_argument("--errors", action="store_true", help="list wrong and missed modules")
    options = parser.parse_args()
    (truth, on_page), passed = read_truth(options.manual), True
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=options.manual)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        for number in range(options.first, options.first + options.sets):
            seeds = random.Random(number).sample(sorted(truth), SEEDS)
            items = crawl(f"http://127.0.0.1:{server.server_port}/", seeds)
            whole = set(filter(all, items))
            right = len(whole & truth)
            recall, precision = right / len(truth), right / max(len(whole), 1)
            passed &= right / on_page >= MIN_RECALL and precision >= MIN_PRECISION
            print(
                f"set {number} ({', '.join(seed[0] for seed in seeds)}): {right} of {len(truth)}, "
                f"recall {recall:.1%} ({right / on_page:.1%} of {on_page} by whole pages), "
                f"precision {precision:.1%}, {len(items)} items",
                flush=True,
            )
            if options.errors:
                print("  wrong:", sorted(whole - truth))
                print("  missed:", sorted(module[0] for module in truth - whole), flush=True)
        server.shutdown()
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
