"""Runs the accuracy scorers, and fails if a figure is worse than its bound.

The bounds stand just outside the figures in docs/reference/figures.md. Times are left out,
since they depend on the machine's load.
"""

import argparse
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

FORM_FAULTS = ("missed_reachable", "duplicates", "junk", "damaged", "forbidden", "false_claim")
MOST_X_BEST = {"diamonds": 1.06, "january": 1.1, "birds": 1.17, "stops": 1.1, "cities": 1.07}


@dataclass(frozen=True)
class Check:
    command: str
    least: dict[str, float] = field(default_factory=dict)
    most: dict[str, float] = field(default_factory=dict)


CHECKS = [
    Check("cases/run.py short plugins pagers tables forms relations", most={"failed": 0}),
    Check(
        "listings/score.py --runs 1",
        least={"records_f1": 0.985, "cells_f1": 0.975, "sibling_cells_f1": 0.99, "abstains": 0.94},
        most={"repeated_cells": 0.045, "spare_columns": 0.015},
    ),
    Check("listings/score.py --runs 1 check", least={"records_f1": 0.95, "cells_f1": 0.94}),
    Check(
        "embedded/score.py",
        least={"records_f1": 0.955, "cells_f1": 0.945, "abstains": 0.88, "next": 1, "total": 1},
        most={"columns": 15, "errors": 0},
    ),
    Check("embedded/score.py --no-markup", least={"records_f1": 0.92}, most={"errors": 0}),
    Check("fields/score.py lists", least={"f1": 0.93}, most={"invented": 0.015}),
    Check("fields/score.py lists check", least={"f1": 0.835}, most={"invented": 0.03}),
    Check("fields/score.py pages", least={"f1": 0.915}, most={"invented": 0.045}),
    Check("fields/score.py pages check", least={"f1": 0.825}),
    Check("fields/score.py sites", least={"f1": 0.935}, most={"invented": 0}),
    Check("navigation/score.py next", least={"accuracy": 0.985}),
    Check("navigation/score.py form", least={"found": 0.93}, most={"forbidden": 0}),
    Check("relations/score.py", least={"precision": 0.995, "f1": 0.985}, most={"offsite": 0}),
    *(
        Check(f"forms/score.py {site}", most={**dict.fromkeys(FORM_FAULTS, 0), "x_best": x_best})
        for site, x_best in MOST_X_BEST.items()
    ),
]


def score(check: Check, scorers: Path) -> subprocess.CompletedProcess[str]:
    script, *arguments = check.command.split()
    # The scorers look for `scrapy` on the path.
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    command = [sys.executable, str(scorers / script), *arguments]
    # Scrapy would download the public suffix list at the first cookie.
    environment = {**os.environ, "PATH": path, "TLDEXTRACT_PUBLIC_SUFFIX_LIST_URLS": ""}
    return subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True)


def faults_of(check: Check, done: subprocess.CompletedProcess[str]) -> list[str]:
    if done.returncode:
        print(done.stdout, flush=True)
        return [f"{check.command}: exit status {done.returncode}"]
    got = json.loads(done.stdout.splitlines()[-1])
    print(f"{check.command}: {json.dumps(got)}", flush=True)
    beyond = [(name, bound) for name, bound in check.least.items() if got[name] < bound]
    beyond += [(name, bound) for name, bound in check.most.items() if got[name] > bound]
    return [f"{check.command}: {name} is {got[name]}, past {bound}" for name, bound in beyond]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scorers", type=Path, help="the folder with the scorers")
    parser.add_argument("only", nargs="?", default="", help="run the commands that have this text")
    options = parser.parse_args()
    checks = [check for check in CHECKS if options.only in check.command]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        runs = zip(checks, pool.map(lambda one: score(one, options.scorers), checks), strict=True)
        faults = [fault for check, done in runs for fault in faults_of(check, done)]
    print("\n".join(faults) or "Every figure is within its bound.")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
