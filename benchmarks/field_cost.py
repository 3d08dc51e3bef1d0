"""What naming the fields adds to the time of `extract`, and what an item costs.

    python benchmarks/field_cost.py ../shared [lists] [pages] [sites]

Times are the processor's. Each of the two calls that are compared has a process of its own, so
that neither fills the other's caches, and has read one other page first.
"""

import argparse
import gc
import multiprocessing
import sys
import time
from importlib import import_module
from pathlib import Path
from statistics import median

from scrapy_depta import extract, extract_item, extract_items

#: For each part of the scorer, a call and the call that it is measured against.
CALLS = {
    "lists": (lambda pages, fields: extract(pages[0], fields=fields), lambda p, _: extract(p[0])),
    "pages": (lambda pages, fields: extract_item(pages[0], fields=fields), None),
    "sites": (lambda pages, fields: extract_items(pages, fields=fields), None),
}


def parse(pages, _fields):
    return [page.selector for page in pages]


def seconds(part, side, pages, fields):
    """The pages came through a pipe, so they are not parsed yet."""
    gc.collect()
    gc.freeze()
    start = time.process_time()
    (CALLS[part][side] or parse)(pages, fields)
    return time.process_time() - start


def measure(part, cases):
    """For each case but the first, both sides' seconds on first sight, and again at once."""
    with multiprocessing.Pool(1) as one, multiprocessing.Pool(1) as other:
        times = [
            [
                [pool.apply(seconds, (part, side, *case)) for side, pool in enumerate((one, other))]
                for _ in range(2)
            ]
            for case in cases
        ]
    return zip(*times[1:], strict=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("shared", type=Path, help="the scorers' folder")
    parser.add_argument("parts", nargs="*", help=", ".join(CALLS))
    options = parser.parse_args()
    folder = options.shared / "fields"
    sys.path.insert(0, str(folder))
    scorer = import_module("score")
    for part in options.parts or CALLS:
        lines = [one for one in scorer.read_lines(folder / "cases.jsonl") if one["part"] == part]
        read = (scorer.lists if part == "lists" else scorer.items)(folder, lines)
        cases = [([page.replace() for page in pages], sorted(names)) for _, pages, names in read]
        against = "plain extract" if part == "lists" else "parsing"
        for sight, pairs in zip(("first sight", "seen before"), measure(part, cases), strict=True):
            own, base = map(sum, zip(*pairs, strict=True))
            print(
                f"{part}, {sight}: {1000 * own / sum(len(pages) for pages, _ in cases[1:]):.0f} ms "
                f"a page, {own / base:.2f} times {against}; "
                f"the median case {median(a / b for a, b in pairs):.2f} times"
            )


if __name__ == "__main__":
    main()
