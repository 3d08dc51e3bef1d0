"""Telling the user the plan, the progress and the verdict: in the log, stats and coverage file."""

from __future__ import annotations

import json
import logging
from collections import Counter
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, Any

from scrapy import signals

from harvest_core.crawl.errors import report_error
from harvest_core.crawl.files import replace_file
from harvest_core.crawl.settings import SettingError
from harvest_core.crawl.terminal import printable
from harvest_core.rows.outcome import Outcome, as_file, overall

if TYPE_CHECKING:
    from collections.abc import Sequence

    from scrapy.crawler import Crawler

    from ..planning import Coverage, Plan, Planner
    from ..sources import Hints, SearchForm

logger = logging.getLogger(__name__)

SETTING = "DEEPWEB_COVERAGE_FILE"


class Announcer:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._interval = crawler.settings.getfloat("LOGSTATS_INTERVAL")
        self._logged_at = monotonic()
        self._earlier_rows = 0
        name = crawler.settings[SETTING]
        self._path = Path(str(name)).expanduser() if name else None
        if self._path is None:
            return
        try:  # now, and not after the crawl
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._path.open("a").close()
        except OSError as error:
            raise SettingError(f"{SETTING}: cannot write {name}: {error.strerror}") from None

    def resumed(self, pages: int) -> None:
        logger.info("Resuming with the %d pages that earlier runs read", pages)
        assert self._crawler.stats
        self._crawler.stats.inc_value("deepweb/resumed_pages", pages)

    def form_ended(self, outcome: Outcome) -> None:
        """For one of several forms."""
        self._earlier_rows += outcome.coverage.rows
        if not outcome.is_plan:
            verdict = describe_verdict(outcome.coverage, outcome.requests)
            logger.info("%s: %s", printable(outcome.form), verdict)

    def progress(self, planner: Planner, requests: int) -> None:
        now = planner.progress()
        rows = self._earlier_rows + now.rows
        self._set_stats({"rows": rows, "requests": requests, "requests_left": now.pages_left})
        if self._interval and monotonic() - self._logged_at >= self._interval:
            self._logged_at = monotonic()
            left = "no estimate" if now.pages_left is None else f"about {now.pages_left} requests"
            logger.info("Progress: %d rows from %d requests; left: %s", rows, requests, left)

    def publish(self, outcomes: Sequence[Outcome], requests: int) -> None:
        coverage = overall(outcomes)
        figures: dict[str, Any] = {
            "verdict": coverage.verdict.value,
            "rows": coverage.rows,
            "total": coverage.total,
            "cap": coverage.cap,
            "queries": coverage.queries,
            "requests": requests,
            "stuck_queries": len(coverage.stuck),
            "failed_queries": len(coverage.failed),
        }
        if len(outcomes) > 1:
            verdicts = Counter(f"forms/{one.coverage.verdict.value}" for one in outcomes)
            figures |= {"forms": len(outcomes), **verdicts}
        self._set_stats(figures)
        level = logging.INFO if coverage.verdict.is_success else logging.WARNING
        self._last_words = level, describe_verdict(coverage, requests)
        self._crawler.signals.connect(self._log_verdict, signals.engine_stopped)  # after the stats
        if self._path:
            text = json.dumps(as_file(outcomes, requests), indent=1, ensure_ascii=False)
            try:
                _write(self._path, f"{text}\n".encode(errors="backslashreplace"))
            except OSError as error:
                report_error(self._crawler, f"Cannot write {self._path}: {error.strerror}")

    def _log_verdict(self) -> None:
        logger.log(self._last_words[0], "%s", self._last_words[1])

    def _set_stats(self, figures: dict[str, Any]) -> None:
        assert self._crawler.stats
        for name, value in figures.items():
            if value is None:
                self._crawler.stats.get_stats().pop(f"deepweb/{name}", None)
            else:
                self._crawler.stats.set_value(f"deepweb/{name}", value)


def _write(path: Path, content: bytes) -> None:
    if path.is_file():
        replace_file(path.resolve(), content)  # a full disk leaves the earlier file whole
    else:
        path.write_bytes(content)  # such as /dev/stdout


def describe_verdict(coverage: Coverage, requests: int) -> str:
    words = list(coverage.reasons)
    if coverage.verdict.is_success and coverage.assumptions:
        words += ["Assumed:", *coverage.assumptions]
    figures = f"rows: {coverage.rows}, requests: {requests}"
    return printable(f"Verdict: {coverage.verdict.value} ({figures}). {' '.join(words)}")


def describe_plan(form: SearchForm | None, hints: Hints, plan: Plan | None) -> str:
    """With no plan, it shows only what the markup suggests."""
    controls = dict(form.controls.notes) if form else {}
    for name, values in hints.fixed.items():
        controls.setdefault(name, f"fixed at {', '.join(values)}")
    for found in plan.fields if plan else ():
        controls[found["name"]] = _describe_field(found, controls.get(found["name"]))
    width = max(map(len, controls), default=0)
    lines = [f"Form: {form.method} {form.action}" if form else "Form: the spider's search_fields"]
    lines += ["Controls:", *(f"  {name:{width}}  {text}" for name, text in controls.items())]
    if plan:
        lines += [
            f"Cap: {plan.cap:,} rows a search" if plan.cap else "Cap: none seen",
            f"Records: about {plan.records:,}" if plan.records else "Records: no estimate",
            f"Requests: about {plan.requests:,}" if plan.requests else "Requests: no estimate",
        ]
    return "\n".join(map(printable, lines))


def _describe_field(found: dict[str, Any], note: str | None) -> str:
    parts = [note or found["kind"]]
    for key, value in found.items():
        if key not in ("name", "kind") and not (note and key == "options"):
            parts.append(f"{key.replace('_', ' ')}: {value}")
    return "; ".join(parts)
