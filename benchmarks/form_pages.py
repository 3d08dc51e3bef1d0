"""Result pages used on tables behind a capped form, in memory: form_pages.py FOLDER [SITE ...]

FOLDER has sites.json, serve.py and baselines.py. The planner is told the fields alone, and its
pages include its probes. The baselines are also told the cap and the bounds of each range. The
next visit is to the same table, with the memory of the first.
"""

from __future__ import annotations

import argparse
import importlib
import json
import sys
from decimal import Decimal
from pathlib import Path
from string import Formatter
from typing import Any

from scrapy_deepweb.planning import (
    Answer,
    Ask,
    Blank,
    Choice,
    Cursor,
    Field,
    Memory,
    Option,
    Order,
    Page,
    Planner,
    Range,
    Row,
    Span,
    Text,
    Total,
    write_end,
)


class Search:
    """A site of serve.py, as the planner would see it through its pages."""

    def __init__(self, site: Any) -> None:
        self.site = site
        self.controls = {control["column"]: control for control in site.controls}
        self.fields = {name: self._field(name) for name in self.controls}
        if sort := site.spec.get("sort"):
            self.fields["sort"] = Order("sort", (sort["options"][1][0],))
        self.shown = [name for _, name, _, _ in Formatter().parse(site.spec["row"]) if name]

    def _field(self, name: str) -> Field:
        control = self.controls[name]
        if control["kind"] in ("number", "date"):
            return Range(name, Decimal(control.get("step", 1)), dates=control["kind"] == "date")
        if control["kind"] == "prefix":
            return Text(name)
        labels = enumerate(self.site.options[name])
        options = tuple(Option(self.site.code(control, at), label) for at, label in labels)
        return Choice(name, options, multiple=control["kind"] == "checkboxes")

    def answer(self, ask: Ask) -> Answer:
        site = self.site
        pairs: list[tuple[str, str]] = []
        for name, term in ask.query.without("sort").terms:
            control, field = self.controls[name], self.fields[name]
            if isinstance(term, Span) and isinstance(field, Range):
                ends = (write_end(field, end) for end in (term.low, term.high))
                pairs += zip(control["names"], ends, strict=True)
            elif not isinstance(term, Span):
                pairs += [(control["name"], v) for v in ([term] if isinstance(term, str) else term)]
        matches = site.match(site.parse(pairs))
        listed = (matches[::-1] if ask.query.fixes("sort") else matches)[: site.k]
        if not listed:
            return Blank("no results")
        start = int(ask.cursor.url) if ask.cursor else 0
        stop = start + site.size
        rows = (Row(str(i), {c: site.rows[i][c] for c in self.shown}) for i in listed[start:stop])
        following = Cursor(str(stop)) if stop < len(listed) else None
        return Page(tuple(rows), self._total(len(matches)), following)

    def _total(self, count: int) -> Total | None:
        if self.site.spec["count"] == "none":
            return None
        if self.site.spec["count"] == "capped" and count > self.site.k:
            return Total(self.site.k, at_least=True)
        return Total(int(float(f"{count:.2g}")) if self.site.fault == "rounded" else count)

    def crawl(self, mutual_information: bool, memory: Memory | None = None) -> Planner:
        fields = list(self.fields.values())
        planner = Planner(fields, mutual_information=mutual_information, memory=memory)
        while asks := planner.take(16):
            for ask in asks:
                planner.tell(ask, self.answer(ask))
        return planner


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("sites", nargs="*")
    args = parser.parse_args()
    sys.path.insert(0, str(args.folder))
    serve, baselines = map(importlib.import_module, ("serve", "baselines"))
    specs = json.loads((args.folder / "sites.json").read_text(encoding="utf-8"))

    print("Pages, and in brackets the reachable rows that were missed.")
    titles = ("site", "with MI", "without MI", "next visit", "depth first", "hybrid")
    print("".join(f"{title:>16}" for title in titles))
    for name in args.sites or specs:
        site = serve.Site(args.folder, name)
        planners = [Search(site).crawl(informed) for informed in (True, False)]
        planners.append(Search(site).crawl(True, planners[0].memory()))
        results = [(run.asks, run.rows) for run in map(Planner.progress, planners)]
        for crawler in (baselines.depth_first, baselines.hybrid):
            oracle = baselines.SiteOracle(serve.Site(args.folder, name))
            rows = len(crawler(oracle, oracle.fields).rows)
            results.append((oracle.pages, rows))
        cells = (f"{pages} ({site.spec['reachable'] - rows})" for pages, rows in results)
        print("".join(f"{cell:>16}" for cell in (name, *cells)), flush=True)


if __name__ == "__main__":
    main()
