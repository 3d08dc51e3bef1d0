"""Telling the user the plan, the progress and the verdict on all sites."""

from __future__ import annotations

import logging
import sys
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from harvest_core.crawl import compat
from harvest_core.crawl.pacing import Pacer
from harvest_core.crawl.settings import read_bool
from harvest_core.crawl.verdict import USER_LIMITS, Announcer
from harvest_core.crawl.wiring import report_section
from harvest_core.rows.coverage import Coverage, Doubt, Verdict
from harvest_core.rows.outcome import Outcome, overall
from scrapy_harvest.crawl.plan_text import describe_kinds, describe_plan

if TYPE_CHECKING:
    from collections.abc import Sequence

    from scrapy.crawler import Crawler

    from harvest_core.crawl.output import Output
    from scrapy_harvest.crawl.site_job import SiteJob
    from scrapy_harvest.scouting.scout import Scouted
    from scrapy_harvest.walking.accounts import Account

logger = logging.getLogger(__name__)

_RESUME = "With --state FILE (HARVEST_STATE), running it again goes on from there."
_NO_EXAMPLE = "No record is the example, so the fields went by their names alone. Check it."


class SiteAnnouncer(Announcer):
    def __init__(
        self, crawler: Crawler, sites: Sequence[SiteJob], output: Output, *, has_example: bool
    ) -> None:
        super().__init__(crawler, "harvest", "HARVEST_COVERAGE_FILE")
        self._sites, self._output, self._has_example = sites, output, has_example
        self._pacer, self._is_plan = (
            Pacer.of(crawler),
            read_bool(crawler.settings, "HARVEST_PLAN", False),
        )
        self._section = report_section(crawler, "scrapy_harvest.crawl.report_section.Sites")
        if self._section:
            output.on_row = self._section.add_row
        self._judged: tuple[Coverage, dict[str, Any]] | None = None
        self._is_final = False

    def scouted(self, site: SiteJob, scouted: Scouted, *, shows_kinds: bool) -> None:
        plan = describe_plan(site.name, scouted)
        if shows_kinds and scouted.kinds:
            print(
                describe_kinds(site.name, scouted), file=sys.stdout if self._is_plan else sys.stderr
            )
        if self._is_plan:
            print(plan)
        else:
            logger.info("%s", plan)
            self.set_stats(scouted=True)

    def progress(self, open_tasks: int) -> None:
        self.set_stats(
            rows=self._output.emitted, requests=self._pacer.requests, requests_left=open_tasks
        )

    def judge(self, reason: str, *, is_over: bool) -> Coverage:
        if self._judged and self._is_final:
            return self._output.series.review(self._judged[0])
        stop = None if is_over else self._stop(reason)
        outcomes, parts = [], []
        for site in self._sites:
            coverage, accounts = site.judge(stop)
            outcomes.append(Outcome(site.name, coverage, site.web.requests))
            parts.append({"ways": [_in_file(account, site) for account in accounts]})
            if self._section:
                self._section.add_site(site.name, coverage, accounts)
        coverage = overall(outcomes, "site")
        is_met = any(site.shelf.get("scout", "has_example") for site in self._sites)
        if self._has_example and not is_met and coverage.verdict.is_success:
            coverage = replace(coverage, verdict=Verdict.UNKNOWN, reasons=(_NO_EXAMPLE,))
        each = [
            {"url": one.source, **one.coverage.as_file(one.requests, its)}
            for one, its in zip(outcomes, parts, strict=True)
        ]
        self._judged, self._is_final = (
            (coverage, parts[0] if len(parts) == 1 else {"sites": each}),
            is_over,
        )
        return self._output.series.review(coverage)

    def conclude(self) -> Coverage:
        """Publish what `judge` has found, as the spider closes."""
        lost = Coverage(
            Verdict.UNKNOWN, ("The crawl's state was lost. Run it again.",), self._output.emitted
        )
        coverage, parts = self._judged or (lost, {})
        coverage = self._output.series.review(coverage)
        if coverage.is_failure:  # an earlier run's -O file stays
            compat.skip_empty_feeds(self._crawler)
        self.set_stats(
            rows=coverage.rows, requests=self._pacer.requests, requests_left=None, scouted=None
        )
        self.publish(coverage, self._pacer.requests, parts)
        return coverage

    def _stop(self, reason: str) -> Doubt:
        if spent := self._pacer.spent:
            return Doubt(spent if self._is_plan else f"{spent} {_RESUME}")
        if reason in USER_LIMITS:
            return Doubt(
                f"The crawl was stopped at your limit ({reason}).", Verdict.INCOMPLETE, True
            )
        return Doubt(f"The crawl was stopped before its end ({reason}). {_RESUME}")


def _in_file(account: Account, site: SiteJob) -> dict[str, Any]:
    way = account.its.way
    return {
        "by": way.by.value,
        "url": site.web.clean(way.sample),
        "view": account.its.view or None,
        "read": account.extent,
        "lists": len(account.lists),
        "records": len(account.records),
        "new": account.new,
    }
