"""Relations made from labelled listing pages, in memory: relation_tables.py FOLDER [ID ...]

FOLDER has cases.jsonl, pages/ and score.py. Each list with its further pages is one site, its
first short text fields are the relation, and a few of its records are the seeds. A value is
right if it folds to the label. Recall is over the records that have every field. An item that
lacks a field is right if the record lacks it too.
"""

from __future__ import annotations

import argparse
import importlib
import json
import random
import re
import sqlite3
import sys
from pathlib import Path
from statistics import fmean
from typing import Any

from scrapy.http import HtmlResponse

from harvest_core.page.folding import fold
from scrapy_dipre.patterns.learner import Learner
from scrapy_dipre.patterns.seeds import Relation, Seed
from scrapy_dipre.storage.store import SqliteStore

MIN_RECORDS = 10
MAX_VALUE_LENGTH = 200
MIN_FILLED = 0.6
ATTRIBUTE = re.compile(r"@[\w-]+\W*$")

Values = tuple[str, ...]


def text_fields(case: dict[str, Any], records: list[dict[str, str]], split: set[str]) -> list[str]:
    """The fields that are short texts of one line, and that most records have."""
    fields = []
    for name, xpath in case["fields"].items():
        values = [record[name] for record in records if name in record]
        usual = len(values) >= MIN_FILLED * len(records) and len(set(values)) > 1
        readable = name not in split and not ATTRIBUTE.search(xpath)
        if usual and readable and fmean(map(len, values)) <= MAX_VALUE_LENGTH:
            fields.append(name)
    return fields


def learn(relation: Relation, pages: list[HtmlResponse]) -> list[tuple[Values, ...]]:
    store = SqliteStore(sqlite3.connect(":memory:"), relation)
    learner = Learner(relation, store)
    for page in pages:
        learner.observe(page)
    list(learner.settle())
    items: list[tuple[Values, ...]] = []
    while found := store.released(len(items)):
        items.append(found.cells)
    return items


def key_of(cells: tuple[Values, ...], truth: set[Values]) -> Values:
    """A label may be a field's first value or all of them."""
    first = tuple(fold(cell[0]) if cell else "" for cell in cells)
    return first if first in truth else tuple(fold(" ".join(cell)) for cell in cells)


def measure(case: dict[str, Any], args: argparse.Namespace) -> dict[str, Any] | None:
    labels = importlib.import_module("score")
    files = sorted(
        (args.folder / "pages").glob(f"{case['id']}.*html.gz"), key=lambda p: len(p.name)
    )
    suffixes = [file.name.removeprefix(case["id"]).removesuffix(".html.gz") for file in files]
    pages = [labels.load(args.folder, case, suffix) for suffix in suffixes]
    pages = [page.replace(url=f"http://site.test/list/{n}") for n, page in enumerate(pages)]
    truths = [labels.truth(case, page) for page in pages]
    fields = text_fields(case, *truths[0])[: args.fields]
    rows = [tuple(record.get(f, "") for f in fields) for records, _ in truths for record in records]
    whole = list(dict.fromkeys(row for row in rows[: len(truths[0][0])] if all(map(fold, row))))
    if len(fields) < 2 or len(whole) < MIN_RECORDS:
        return None
    seeds = tuple(map(Seed, random.Random(args.reseed).sample(whole, args.seeds)))
    truth = {tuple(map(fold, row)) for row in rows}
    items = learn(Relation(tuple(fields), seeds), pages)
    given = {key_of(cells, truth) for cells in items} - {seed.key for seed in seeds}
    wanted = {key for key in truth if all(key)} - {seed.key for seed in seeds}
    if args.show:
        print("wrong:", sorted(given - truth)[:4], "\nmissed:", sorted(wanted - given)[:4])
    return {
        "id": case["id"],
        "precision": round(len(given & truth) / len(given), 3) if given else None,
        "recall": round(len(given & wanted) / len(wanted), 3),
        "partial": sum(not all(key) for key in given),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("only", nargs="*")
    parser.add_argument("--seeds", type=int, default=5, choices=range(1, 6))
    parser.add_argument("--fields", type=int, default=3, help="at most this many")
    parser.add_argument("--reseed", type=int, default=0)
    parser.add_argument("--show", action="store_true", help="print wrong and missed items")
    args = parser.parse_args()
    sys.path.insert(0, str(args.folder))
    results = []
    for line in (args.folder / "cases.jsonl").read_text(encoding="utf-8").splitlines():
        case = json.loads(line)
        chosen = "check" not in case["tags"] and (not args.only or case["id"] in args.only)
        if chosen and case["records"] and (result := measure(case, args)):
            print(json.dumps(result), flush=True)
            results.append(result)
    precisions = [result["precision"] for result in results if result["precision"] is not None]
    summary = {
        "relations": len(results),
        "nothing_learnt": len(results) - len(precisions),
        "precision": round(fmean(precisions or [0]), 3),
        "recall": round(fmean(result["recall"] for result in results), 3),
    }
    print(json.dumps(summary))


if __name__ == "__main__":
    main()
