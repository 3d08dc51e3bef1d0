"""Fit the weights by which named fields are matched, and write them into the source.

    python benchmarks/fit_fields.py lists [--kinds] [--dry-run]

Cases tagged `check` are scored and never fitted on. `--kinds` also scores each kind of page with
weights that were fitted on the other kinds alone.
"""

from __future__ import annotations

import argparse
import json
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from fitting.model import Case, fit

from scrapy_depta.fields.matching import Weights
from scrapy_depta.fields.priors import PRIORS

ROOT = Path(__file__).absolute().parent.parent
_HEADER = '''"""Where they differ from the priors. Written by `benchmarks/fit_fields.py {}`."""

'''


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", help="a module of benchmarks/fitting")
    parser.add_argument("--cases", type=Path, default=ROOT.parent / "shared" / "fields")
    parser.add_argument("--kinds", action="store_true", help="leave each kind out in turn")
    parser.add_argument("--dry-run", action="store_true", help="do not write the weights")
    args = parser.parse_args()
    sys.path.insert(0, str(args.cases))
    scorer, part = import_module("score"), import_module(f"fitting.{args.part}")
    lines = [x for x in scorer.read_lines(args.cases / "cases.jsonl") if x["part"] == args.part]
    cases = list(part.cases(scorer, args.cases, lines))
    priors = getattr(part, "PRIORS", PRIORS)

    def fitted(without: str = "") -> Weights:
        taught = (case for case in cases if "check" not in case.tags and case.tags[0] != without)
        return fit([choice for case in taught for choice in case.choices], priors)

    known: dict[tuple[str, int], object] = {}

    def counts(case: Case, weights: Weights) -> object:
        if (key := (case.id, id(weights))) not in known:
            known[key] = case.counts(weights)
        return known[key]

    def report(label: str, some: Sequence[Case], by_kind: dict[str, Weights]) -> None:
        scores = [counts(case, by_kind.get(case.tags[0], weights)) for case in some]
        print(f"{label:20}", json.dumps(scorer.summary(scores)))

    weights = fitted()
    if not args.dry_run:
        table = "".join(f'    "{name}": {weight},\n' for name, weight in weights.items())
        source = f"{_HEADER.format(args.part)}WEIGHTS = {{\n{table}}}\n"
        (ROOT / part.TARGET).write_text(source)
    kinds = sorted({case.tags[0] for case in cases})
    report("priors", cases, dict.fromkeys(kinds, priors))
    report("all", cases, {})
    for tag in getattr(part, "TAGS", ()):
        report(f"  {tag}", [case for case in cases if tag in case.tags], {})
    report("check", [case for case in cases if "check" in case.tags], {})
    if args.kinds:
        by_kind = {kind: fitted(without=kind) for kind in kinds}
        report("each kind left out", cases, by_kind)
        shown = [case for case in cases if "check" not in case.tags]  # the rest, only in totals
        for kind in sorted({case.tags[0] for case in shown}):
            report(f"  {kind}", [case for case in shown if case.tags[0] == kind], by_kind)


if __name__ == "__main__":
    main()
