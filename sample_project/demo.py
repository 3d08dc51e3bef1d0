"""Starts the demo site, runs its spiders and shows what they got."""

import json
import os
import subprocess
import sys
from pathlib import Path

from demo_site.data import AIRPORTS
from demo_site.search import CAP
from demo_site.server import serving
from harvest_core.crawl.terminal import Preview
from scrapy_depta.support.cells import read_csv

PROJECT = Path(__file__).resolve().parent
OUTPUT = PROJECT / "output"
JOBS = {
    "whole": "The whole site: from the home page to every record, in the columns asked for",
    "cards": "Listings: paged cards become a table",
    "codes": "Relations: five examples find the rest, in four differently styled lists",
    "search": f"Forms: every record from a search that shows at most {CAP}",
}
COVERAGE_SETTINGS = {"whole": "HARVEST_COVERAGE_FILE", "search": "DEEPWEB_COVERAGE_FILE"}


def crawl(spider, site, directory):
    """Run one spider to SPIDER.csv in a directory, and return its rows."""
    output = directory / f"{spider}.csv"
    command = ["scrapy", "crawl", spider, "-O", str(output), "-L", "WARNING", "-a", f"site={site}"]
    if setting := COVERAGE_SETTINGS.get(spider):
        command += ["-s", f"{setting}={directory / f'{spider}.json'}"]
    environment = {**os.environ, "no_proxy": "127.0.0.1"}
    subprocess.run([sys.executable, "-m", *command], cwd=PROJECT, env=environment, check=True)
    return read_csv(output)


def main():
    OUTPUT.mkdir(exist_ok=True)
    with serving() as site:
        print(f"The demo site, {site}, has {len(AIRPORTS)} airports.")
        for spider, job in JOBS.items():
            print(f"\n{job}\n$ scrapy crawl {spider} -O output/{spider}.csv\n", flush=True)
            rows = crawl(spider, site, OUTPUT)
            preview = Preview(rows=5)
            for row in rows:
                preview.add(row)
            preview.show()
            print(f"... {len(rows)} rows")
            if spider in COVERAGE_SETTINGS:
                coverage = json.loads((OUTPUT / f"{spider}.json").read_text(encoding="utf-8"))
                print(f"Verdict: {coverage['verdict']}. {' '.join(coverage['reasons'])}")
    print(f"\nThe files are in {OUTPUT}")


if __name__ == "__main__":
    main()
