"""The report of one crawl: what it listens to, how it judges, and when it is written.

It is imported only with HARVEST_REPORT. Each job has a `Section`, which its component makes with
`wiring.report_section`. Nothing here raises into a crawl once it has started, and the page is
written after the feeds.
"""

from __future__ import annotations

import logging
from abc import ABC, abstractmethod
from contextlib import suppress
from datetime import datetime, timezone
from functools import wraps
from typing import TYPE_CHECKING, Any, ClassVar, ParamSpec

from scrapy import signals

from harvest_core.crawl import verdict
from harvest_core.crawl.errors import report_error
from harvest_core.crawl.files import replace_file
from harvest_core.crawl.redaction import Redaction
from harvest_core.crawl.report_file import report_path
from harvest_core.crawl.stats import unread_statuses
from harvest_core.crawl.wiring import one_per_crawler
from harvest_core.errors import HarvestError
from harvest_core.phrases import counted
from harvest_core.report.findings import Figure, Finding, Grade
from harvest_core.report.messages import LogListener
from harvest_core.report.rendering import render_page
from harvest_core.report.scrubbing import Scrubber

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence

    from scrapy.crawler import Crawler
    from scrapy.settings import BaseSettings

    from harvest_core.rows.coverage import Coverage

logger = logging.getLogger(__name__)
P = ParamSpec("P")

MAX_STATS = 200
ROWS_OF_ALL_WORKERS = "harvest/cluster/rows"
HEADLINES = {
    Grade.GOOD: "This run looks good",
    Grade.DOUBTFUL: "This run needs a look",
    Grade.BAD: "This run has problems",
}
REASONS_SHOWN = 2


def harmless(method: Callable[P, None]) -> Callable[P, None]:
    """For what a crawl calls: a fault in the report must not cost an item."""

    @wraps(method)
    def guarded(*args: P.args, **kwargs: P.kwargs) -> None:
        try:
            method(*args, **kwargs)
        except Exception as error:
            logger.debug("Gathering for the report failed", exc_info=True)
            logger.warning("The report lacks a part of the run: %r", error)

    return guarded


class Section(ABC):
    """One job's part of the page. Its template gets it as `section`."""

    title: ClassVar[str]
    template: ClassVar[str]
    has_items: ClassVar[bool] = True

    def __init__(self, crawler: Crawler) -> None:
        report = Report.of(crawler)
        report.sections.append(self)
        self.scrubber = report.scrubber
        self._crawler = crawler

    @property
    def has_rows_elsewhere(self) -> bool:
        """A worker with no rows has not failed if others had them."""
        return bool(self._crawler.stats and self._crawler.stats.get_value(ROWS_OF_ALL_WORKERS))

    @abstractmethod
    def findings(self) -> Iterator[Finding]:
        """What the job achieved, and all that speaks against it."""

    @property
    def is_used(self) -> bool:
        """An add-on may be on in a crawl that has no work for it."""
        return True


class Report:
    def __init__(self, crawler: Crawler) -> None:
        self.sections: list[Section] = []
        self.scrubber = Scrubber(Redaction.of(crawler))
        self._crawler = crawler
        self._name = getattr(crawler.spider or crawler.spidercls, "name", None) or "crawl"
        self._path = report_path(crawler.settings, self._name)
        self._log = LogListener(crawler, self.scrubber)
        self._log.addFilter(lambda record: record.name != verdict.logger.name)  # it is a finding
        self._started = datetime.now(timezone.utc)
        self._verdicts: list[Finding] = []
        # After a kill or a failed start, the report of an earlier run must not pass for this one's.
        waiting = "It is still running, or it was killed, or it could not start. See its log."
        page = _notice(self._name, "This run has not ended", Finding(Grade.DOUBTFUL, waiting))
        try:
            replace_file(self._path, page)
        except OSError as error:
            raise HarvestError(f"Cannot write {self._path}: {error.strerror}") from None
        crawler.signals.connect(self._listen, signals.spider_opened)
        crawler.signals.connect(self._note_verdict, verdict.verdict_reached)

    @classmethod
    def of(cls, crawler: Crawler) -> Report:
        return one_per_crawler(crawler, cls)

    def _listen(self) -> None:
        logging.getLogger().addHandler(self._log)
        self._crawler.signals.connect(self._write, signals.engine_stopped)  # after the verdicts

    def _note_verdict(self, coverage: Coverage) -> None:
        text = f"Verdict: {coverage.verdict.value.replace('_', ' ')}."
        text = " ".join([text, *coverage.reasons[:REASONS_SHOWN]])
        self._verdicts.append(Finding(Grade.BAD if coverage.is_failure else Grade.GOOD, text))

    def _write(self) -> None:
        logging.getLogger().removeHandler(self._log)
        try:
            replace_file(self._path, self._render())
        except Exception as error:
            logger.debug("Writing the report failed", exc_info=True)
            cause = error.strerror if isinstance(error, OSError) else repr(error)
            report_error(self._crawler, f"Cannot write the report to {self._path}: {cause}")
        else:
            logger.info("Wrote the report to %s", self._path)

    def _render(self) -> bytes:
        assert self._crawler.stats
        stats = self._crawler.stats.get_stats()
        sections = [section for section in self.sections if section.is_used]
        findings = [finding for section in sections for finding in section.findings()]
        findings += [*self._findings(stats, sections), *self._verdicts]
        findings.sort(key=lambda finding: -finding.grade)
        numbers = [(str(name), n) for name, n in stats.items() if isinstance(n, int | float)]
        return render_page(
            self.scrubber,
            name=getattr(self._crawler.spider, "name", self._name),
            started=self._started,
            headline=HEADLINES[findings[0].grade],
            findings=findings,
            figures=self._figures(stats),
            log=self._log,
            sections=sections,
            stats=sorted(numbers)[:MAX_STATS],
        )

    def _findings(self, stats: dict[str, Any], sections: Sequence[Section]) -> Iterator[Finding]:
        if shared := stats.get(ROWS_OF_ALL_WORKERS):
            text = f"This is one worker's share. When it closed, all had {counted(shared, 'row')}."
            yield Finding(Grade.GOOD, text)
        elif not sections:
            yield Finding(Grade.BAD, "No page was read for a listing, a relation or a form.")
        if self._log.errors.count:
            yield Finding(Grade.BAD, self._log.errors.summary("error"), "errors")
        if (reason := stats.get("finish_reason", "no reason given")) not in verdict.RAN_TO_ITS_END:
            yield Finding(Grade.DOUBTFUL, f"The crawl was stopped before its end ({reason}).")
        for status, count in unread_statuses(stats):
            text = f"{counted(count, 'page')} gave HTTP status {status} and went unread."
            yield Finding(Grade.DOUBTFUL, text)
        if self._log.warnings.count:
            yield Finding(Grade.DOUBTFUL, self._log.warnings.summary("warning"), "warnings")

    def _figures(self, stats: dict[str, Any]) -> list[Figure]:
        responses = stats.get("response_received_count", 0)
        errors, warnings = self._log.errors.count, self._log.warnings.count
        seconds = (datetime.now(timezone.utc) - self._started).total_seconds()
        has_items = any(section.has_items for section in self.sections)
        return [
            *[Figure("Items", stats.get("item_scraped_count", 0))] * has_items,
            Figure("Responses", responses - stats.get("robotstxt/response_count", 0)),
            Figure("Time", _duration(seconds)),
            Figure("Errors", errors, Grade.BAD if errors else Grade.GOOD),
            Figure("Warnings", warnings, Grade.DOUBTFUL if warnings else Grade.GOOD),
        ]


def report_failure(settings: BaseSettings, name: str, cause: str) -> None:
    """Write the report of a command that could not run. It has printed the cause already."""
    with suppress(HarvestError, OSError):
        page = _notice(name, "This run failed", Finding(Grade.BAD, cause))
        replace_file(report_path(settings, name), page)


def _notice(name: str, headline: str, finding: Finding) -> bytes:
    started = datetime.now(timezone.utc)
    nothing = dict.fromkeys(("figures", "log", "sections", "stats"), ())
    return render_page(
        Scrubber(), name=name, started=started, headline=headline, findings=[finding], **nothing
    )


def _duration(seconds: float) -> str:
    if seconds < 60:
        return f"{seconds:.1f} s"
    minutes, seconds = divmod(round(seconds), 60)
    return f"{minutes} min {seconds} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"
