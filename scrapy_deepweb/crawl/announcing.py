"""Telling the user the plan, the progress and the forms' verdicts."""

from __future__ import annotations

import logging
from collections import Counter
from time import monotonic
from typing import TYPE_CHECKING, Any

from harvest_core.crawl.verdict import Announcer
from harvest_core.phrases import printable
from harvest_core.rows.outcome import Outcome, parts_of

if TYPE_CHECKING:
    from collections.abc import Sequence

    from scrapy.crawler import Crawler

    from harvest_core.crawl.pacing import Pacer
    from scrapy_deepweb.planning import Coverage, Plan, Planner
    from scrapy_deepweb.sources import Hints, Search

logger = logging.getLogger(__name__)


class FormAnnouncer(Announcer):
    def __init__(self, crawler: Crawler, *, has_several: bool) -> None:
        super().__init__(crawler, "deepweb", "DEEPWEB_COVERAGE_FILE")
        self._interval = crawler.settings.getfloat("LOGSTATS_INTERVAL")
        self._logged_at = monotonic()
        self._has_several, self._earlier_rows = has_several, 0

    def resumed(self, pages: int) -> None:
        logger.info("Resuming with the %d pages that earlier runs read", pages)
        assert self._crawler.stats
        self._crawler.stats.inc_value("deepweb/resumed_pages", pages)

    def form_ended(self, outcome: Outcome) -> None:
        self._earlier_rows += outcome.coverage.rows
        if self._has_several and not outcome.is_plan:
            verdict = outcome.coverage.describe(outcome.requests)
            logger.info("%s: %s", printable(outcome.source), verdict)

    def progress(self, planner: Planner, requests: int) -> None:
        now = planner.progress()
        rows = self._earlier_rows + now.rows
        self.set_stats(rows=rows, requests=requests, requests_left=now.pages_left)
        if self._interval and monotonic() - self._logged_at >= self._interval:
            self._logged_at = monotonic()
            left = "no estimate" if now.pages_left is None else f"about {now.pages_left} requests"
            logger.info("Progress: %d rows from %d requests; left: %s", rows, requests, left)

    def publish_forms(self, coverage: Coverage, outcomes: Sequence[Outcome], pacer: Pacer) -> None:
        figures = {
            "rows": coverage.rows,
            "cap": coverage.cap,
            "queries": coverage.queries,
            "requests": pacer.requests,
            "pauses": pacer.pauses or None,
            "stuck_queries": len(coverage.stuck),
            "failed_queries": len(coverage.failed),
        }
        self.set_stats(**figures)
        if len(outcomes) > 1:
            verdicts = Counter(f"forms/{one.coverage.verdict.value}" for one in outcomes)
            self.set_stats(forms=len(outcomes), **verdicts)
        self.publish(coverage, pacer.requests, parts_of(outcomes, "form"))


def describe_plan(search: Search | None, hints: Hints, plan: Plan | None) -> str:
    """With no plan, it shows only what the markup suggests."""
    controls = dict(search.notes) if search else {}
    for name, values in hints.fixed.items():
        controls.setdefault(name, f"fixed at {', '.join(values)}")
    for found in plan.fields if plan else ():
        controls[found["name"]] = _describe_field(found, controls.get(found["name"]))
    width = max(map(len, controls), default=0)
    lines = ["Form: the spider's search_fields"]
    if search:
        lines = [f"{'Form' if search.form else 'List'}: {search.method} {search.action}"]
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
