"""How many rows of `scrapy deepweb --details` have the right detail fields, and the peak memory.

A row is right if its page did not fail, and every field that the page shows has the data's value
under the page's label. A field that the list shows too may stand in the list's column instead.
Trac is started with `uv run`, which installs what its script declares.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from form_crawl import run, serving

SHOWN_MISTAKES = 3


def value_of(row, label, list_column):
    """What the page gave, or else the list."""
    for column in (f"detail_{label}", label, list_column):
        if row.get(column) is not None:
            return row[column]
    return None


def score(name, folder, usage, truth, list_columns):
    """`truth` has each record's fields by the last part of its link."""
    right, wrong, columns = 0, Counter(), Counter()
    with (folder / "rows.jsonl").open(encoding="utf-8") as lines:
        for row in map(json.loads, lines):
            columns.update(column for column, value in row.items() if value is not None)
            expected = truth[row["link"].rpartition("/")[2]] | {"_detail_error": None}
            mistakes = [
                label
                for label, value in expected.items()
                if value_of(row, label, list_columns.get(label)) != (value or None)
            ]
            wrong.update(mistakes)
            right += not mistakes
            if any(wrong[label] <= SHOWN_MISTAKES for label in mistakes):
                print("wrong:", mistakes, row, expected, file=sys.stderr)
    print(
        f"{name}: {right:,} of {usage['rows']:,} rows right ({right / usage['rows']:.2%}); "
        f"the site has {len(truth):,}; peak {usage['MB']:.0f} MB; {usage['seconds']:.0f} s\n"
        f"  wrong fields: {dict(wrong)}\n  filled columns: {dict(columns)}",
        flush=True,
    )


def trac(sites, folder):
    command = ["uv", "run", "--quiet", sites / "apps" / "trac_airports.py", "0", folder]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            usage = run(folder, "deepweb", server.stdout.readline().strip(), "--details")
        finally:
            server.terminate()
    tickets = map(json.loads, (folder / "truth.jsonl").read_text("utf-8").splitlines())
    labels = ("priority", "component", "keywords", "description")
    truth = {
        str(ticket["id"]): {label: " ".join(ticket[label].split()) for label in labels}
        | {"reported_by": "survey", "owned_by": None}
        for ticket in tickets
    }
    score("trac", folder, usage, truth, {})


def stops(sites, folder):
    with serving(sites, "stops") as (url, _):
        usage = run(folder, "deepweb", url, "--details")
    import serve

    truth = {
        row["id"]: {label.lower(): value for label, value in row.items()}
        for row in serve.Site(sites, "stops").rows
    }
    score("stops", folder, usage, truth, {"long": "lon"})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sites", type=Path, help="the folder with serve.py and its tables")
    parser.add_argument("--only", choices=["trac", "stops"])
    options = parser.parse_args()
    for site in (trac, stops):
        if options.only in (None, site.__name__):
            with tempfile.TemporaryDirectory() as work:
                site(options.sites.resolve(), Path(work))
